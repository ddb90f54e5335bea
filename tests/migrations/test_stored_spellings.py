"""Ids and names that 0.2.0 spelled otherwise. That release wrote the fixtures, and gave the expected values."""

import json
from dataclasses import replace
from decimal import Decimal

import pandas as pd
import pytest

import mccf
from mccf.data.attributes import item_table, matching
from mccf.data.datasets import catalogue
from mccf.data.ids import unpack_ids
from mccf.data.reshape import with_test_rows
from mccf.migrations.ids import id_changes, normalised_ids, number_aliases
from mccf.storage.files import read_arrays, write_arrays
from tests.data.appending import append
from tests.helpers import FIXTURES, QUICK

FOLDER = FIXTURES / "format-1" / "spellings"
EXPORT = FOLDER / "export.csv"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
ITEMS = ["The Ox", "The Pen", "Sea View", "Sea View (other spelling)", "Le Coq", "Inn"]
METHODS = ["baseline", "criteria-svd"]


@pytest.fixture
def stored():
    return mccf.Ratings.load(FOLDER / "ratings.npz")


def mark_as_format_2(path, kind):
    header, arrays = read_arrays(path, kind)
    if kind == "ratings":
        header["about"]["notes"] = []
    write_arrays(path, kind, header | {"format": 2}, arrays)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("user", ["Al Roe", "Al\u00a0Roe"])
def test_a_model_predicts_as_it_did(method, user):
    predicted = mccf.load_model(FOLDER / f"{method}.mccf").predict(user, ITEMS)
    for column, values in EXPECTED[method].items():
        assert predicted[column].tolist() == pytest.approx(values, abs=1e-4)


def test_a_list_can_be_kept_to_such_items():
    model = mccf.load_model(FOLDER / "baseline.mccf")
    listed = model.recommend("Bo\u202f Ng", among=["The\u00a0Ox", "Le Coq"], include_rated=True)
    assert sorted(listed["item"]) == ["Le Coq", "The Ox"]


def test_a_data_set_keeps_the_digest_that_its_runs_go_by(stored, tmp_path):
    stored.save(tmp_path / "again.npz")
    for ratings in (stored, mccf.Ratings.load(tmp_path / "again.npz")):
        assert sorted(ratings.item_ids) == sorted(ITEMS) and "Bo Ng" in ratings.user_ids
        assert ratings.digest == EXPECTED["digest"]
        assert ratings.take(ratings.overall > 2).digest == EXPECTED["part_digest"]


def test_files_of_format_2_may_hold_the_old_spellings_too(tmp_path):
    ratings = mccf.read_ratings(pd.DataFrame({"user": ["al", "bo"], "item": ["a", "b"], "overall": [1, 5]}))
    ids = pd.Index(["Inn", "The\u00a0Ox"])
    prices = pd.DataFrame({"price": [10.0, 20.0, 30.0]}, [*ids, "Le\u00a0Coq"])
    old = replace(ratings, item_ids=ids, item_info=prices)
    old.save(tmp_path / "ratings.npz")
    mccf.make_model("item-median").fit(old).save(tmp_path / "model.mccf")
    # Today's files are taken as they are.
    assert mccf.Ratings.load(tmp_path / "ratings.npz").item_ids.equals(ids)
    assert mccf.load_model(tmp_path / "model.mccf").trainset.item_ids.equals(ids)
    mark_as_format_2(tmp_path / "ratings.npz", "ratings")
    mark_as_format_2(tmp_path / "model.mccf", "model")

    opened = mccf.Ratings.load(tmp_path / "ratings.npz")
    assert opened.item_info["price"].to_dict() == {"Inn": 10, "The Ox": 20, "Le Coq": 30}
    assert (opened.digest, opened.side_digest(["attributes"])) == (old.digest, old.side_digest(["attributes"]))
    assert mccf.load_model(tmp_path / "model.mccf").predict("al", opened.item_ids)["overall"].tolist() == [1, 5]


def test_ordinals_priors_find_an_unrated_item_of_format_2(tmp_path):
    ratings = mccf.read_ratings("demo")
    ratings = ratings.take(ratings.items != 0)
    unrated = ratings.item_info.index.difference(ratings.item_ids)[0]
    old = replace(ratings, item_info=ratings.item_info.rename(index={unrated: "The\u00a0Ox"}))
    model = mccf.make_model("ordinal", **QUICK["ordinal"]).fit(old.take(old.users % 4 == 0))
    model.save(tmp_path / "model.mccf")
    mark_as_format_2(tmp_path / "model.mccf", "model")
    priors = mccf.load_model(tmp_path / "model.mccf").arrays["priors"]
    assert "The Ox" in unpack_ids("ids", priors)


def test_an_unrated_item_gives_way_to_a_rated_one():
    spellings = id_changes(pd.Index(["a\u00a0b"]), pd.Index(["a b", "c"]))
    assert spellings == {"a\u00a0b": "a b", "a b": "a b (other spelling)"}


def test_attributes_stay_with_their_items(stored):
    assert stored.item_info.loc[ITEMS].squeeze().tolist() == [10, 20, 30, 40, 50, 60]
    table = item_table(stored)
    assert table.index[matching(table, {"price eur": (None, 10)})].tolist() == ["The Ox"]


def test_advice_knows_the_persons_history(stored):
    advisor = mccf.Advisor(mccf.load_model(FOLDER / "criteria-svd.mccf"), stored)
    assert advisor.news == "" and len(advisor.person("Al\u00a0Roe").history) == 4


def test_appending_the_same_export_adds_nothing(stored):
    export = mccf.read_ratings(EXPORT)
    change = append(catalogue.keep(stored), EXPORT)
    assert change.new_rows == 0 and change.shown.criteria == stored.criteria
    assert change.shown.to_frame().to_numpy().tolist() == export.to_frame().to_numpy().tolist()
    assert sorted(change.shown.item_info.index) == change.shown.item_ids.tolist()


def test_a_test_file_has_the_same_people_and_criteria(stored):
    both = with_test_rows(stored, mccf.read_ratings(EXPORT))
    assert (both.n_users, both.n_items) == (stored.n_users, stored.n_items)
    assert both.to_frame().notna().all(axis=None)


@pytest.mark.parametrize("method", METHODS)
def test_a_model_takes_an_update_from_its_file(method):
    model = mccf.load_model(FOLDER / f"{method}.mccf")
    assert "The Ox" in model.recommend("Al Roe")["item"].tolist()
    export = pd.read_csv(EXPORT)
    newer = model.update(pd.concat([export, export[:1].assign(item="The\u00a0Ox")]))
    assert "The Ox" not in newer.recommend("Al Roe")["item"].tolist()


def test_a_newcomers_criteria_are_read(stored):
    advisor = mccf.Advisor(mccf.make_model("item-median").fit(stored), stored)
    person = advisor.person(ratings={"item": ["The\u00a0Ox"], "overall": [5], "room view": [2], "room size": [4]})
    assert person.history.criteria_values.tolist() == [[4, 2]]


def test_learners_resume_with_the_same_people():
    export = pd.read_csv(EXPORT)
    log = export.assign(outcome=export["overall"] > 2)[["user", "item", "outcome"]]
    log = log[~log["item"].str.startswith("Sea")]
    resumed = mccf.replay(log, ["logistic"], resume=FOLDER / "learners.npz", progress=False)
    assert resumed.table()["log_loss"].item() == pytest.approx(EXPECTED["resumed"])


def test_decimals_and_large_floats_find_their_ids(tmp_path):
    users = [Decimal(f"{number}.00") for number in (1, 1, 2, 2, 3, 3)]
    mccf.load_model(FOLDER / "numbers.mccf").save(tmp_path / "again.mccf")
    for path in (FOLDER / "numbers.mccf", tmp_path / "again.mccf"):
        predicted = mccf.load_model(path).predict(users, [1e17, 2e17] * 3)
        assert predicted["expected"].tolist() == pytest.approx(EXPECTED["numbers"], abs=1e-4)


def test_text_that_no_number_gave_has_no_other_spelling():
    assert number_aliases(pd.Index(["1.10", "1.2", "100000000000000001"])) == {}


def test_any_number_of_spellings_stay_apart():
    ids = normalised_ids(pd.Index(["a\u00a0b", "a\u2007b", "a\u202fb"]))
    assert ids.tolist() == ["a b", "a b (other spelling)", "a b (other spelling 2)"]
