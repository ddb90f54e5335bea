import zipfile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import mccf
from mccf.cli.main import cli
from mccf.models.registry import METHODS

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    [(f"guest-{user:02}", f"h{item:02}") for user in range(60) for item in RANDOM.choice(25, 8, replace=False)],
    columns=["user", "item"],
).assign(**{name: RANDOM.integers(1, 6, 480) for name in ("overall", "food", "view")})
ITEMS = pd.DataFrame({"item": [f"h{item:02}" for item in range(26)], "town": ["Ayr", "Bath"] * 13})
NEW_ROWS = pd.DataFrame({"user": ["guest-01", "newcomer"], "item": ["h99", "h03"], "overall": 5, "food": 4, "view": 3})
QUICK = {"max_epochs": 2, "epochs": 2, "inner_folds": 2}


def quick(name):
    settings = mccf.make_model(name).settings
    return mccf.make_model(name, **{key: value for key, value in QUICK.items() if hasattr(settings, key)})


def content(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def run(*words):
    result = CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("name", METHODS)
def test_an_erased_person_is_gone_from_the_file(name, tmp_path):
    path = tmp_path / "model.mccf"
    model = quick(name).fit(ROWS)
    model.save(path)
    assert b"guest-07" in content(path)
    mccf.load_model(path).erase("guest-07").save(path)
    assert b"guest-07" not in content(path)

    erased = mccf.load_model(path)
    assert len(erased.trainset.rated_items) == len(ROWS) - 8
    their_list, strangers_list = (erased.recommend(user, k=5)["item"].tolist() for user in ("guest-07", "nobody"))
    assert their_list == strangers_list
    if not model.takes_new_ratings and name != "criteria-knn":  # which loses a neighbour
        pd.testing.assert_frame_equal(erased.recommend("guest-30", k=3), model.recommend("guest-30", k=3))


@pytest.mark.parametrize("name", METHODS)
def test_new_rows_alone_equal_an_update_with_all_rows(name):
    model = quick(name).fit(ROWS)
    added = model.add(NEW_ROWS)
    updated = model.update(pd.concat([ROWS, NEW_ROWS]))
    users = ["guest-01", "newcomer", "guest-02"]
    pd.testing.assert_frame_equal(added.recommend(users, k=30), updated.recommend(users, k=30))
    assert "h03" not in set(added.recommend("newcomer", k=30)["item"])
    assert added.add(NEW_ROWS) is added


def test_exclude_for_everyone_and_for_each_person():
    model = quick("ease").fit(ROWS)
    users = ["guest-01", "guest-02"]
    full = model.recommend(users, k=25)
    first = full.groupby("user").head(1)
    each = model.recommend(users, k=3, exclude=first[["user", "item"]])
    assert each["item"].tolist() == full.query("2 <= rank <= 4")["item"].tolist()
    everyone = model.recommend(users, k=3, exclude=first["item"].tolist())
    assert everyone["item"].tolist() == full[~full["item"].isin(first["item"])].groupby("user").head(3)["item"].tolist()


@pytest.mark.parametrize("name", ["ordinal", "hybrid"])
def test_an_item_with_attributes_and_no_ratings_is_listed(name, tmp_path):
    quick(name).fit(mccf.read_ratings(ROWS, items=ITEMS)).save(tmp_path / "model.mccf")
    model = mccf.load_model(tmp_path / "model.mccf")
    for current in (model, model.add(NEW_ROWS), model.erase("guest-05")):
        items = mccf.Advisor(current).advise("guest-02", k=30, where={"town": "Bath"}).items
        assert "h25" in set(items["item"]) and np.isfinite(items["score"]).all()


def test_one_file_goes_from_a_tuned_fit_through_updates_to_lists(tmp_path):
    data, new, model = tmp_path / "all.csv", tmp_path / "new.csv", tmp_path / "model.mccf"
    ROWS.to_csv(data, index=False)
    NEW_ROWS.to_csv(new, index=False)
    said = run("fit", data, "--method", "ease", "--tune", 2, "--output", model)
    assert "480 ratings, 60 users, 25 items" in said and "in 2 trials" in said
    data.unlink()
    assert "482 ratings" in run("update", model, new)
    assert "474 ratings" in run("update", model, "--erase", "guest-07")
    listed = run("recommend", "--model", model, "--user", "newcomer", "-k", 30, "--exclude", "h04", "--format", "csv")
    assert "h05" in listed and "h04" not in listed

    before = model.read_bytes()
    new.write_text("user,item,overall,food,view\nguest-01,h01,77,1,1\n")
    assert CliRunner().invoke(cli, ["update", str(model), str(new)]).exit_code == 1
    assert model.read_bytes() == before
