"""What every method must do. A method that joins the registry is picked up here by itself."""

import json
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mccf
from mccf.models.checks import sample_ratings
from mccf.models.registry import METHODS, model_class
from tests.helpers import quick_model, ratings_frame, small_ratings, written

FRAME = ratings_frame()
every_method = pytest.mark.parametrize("name", METHODS)
RATING_METHODS = [name for name in METHODS if model_class(name).predicts_ratings]
rating_methods = pytest.mark.parametrize("name", RATING_METHODS)
LONGER = {"dmccf": {"max_epochs": 60, "batch_size": 64}, "single-dnn": {"max_epochs": 60, "batch_size": 64}}


@cache
def fitted(name):
    return quick_model(name, **LONGER.get(name, {})).fit(FRAME)


def lists(model):
    return model.recommend([*FRAME["user"].unique()[:9], "stranger"], k=5)


@every_method
def test_the_checks_that_users_get(name):
    mccf.check_model(quick_model(name, **LONGER.get(name, {})))


@every_method
def test_a_saved_model_keeps_its_settings(name, tmp_path):
    fitted(name).save(tmp_path / "model.mccf")
    assert mccf.load_model(tmp_path / "model.mccf").settings == fitted(name).settings


@every_method
def test_the_seed_fixes_the_result_whatever_the_order_of_rows_and_columns(name):
    again = quick_model(name, **LONGER.get(name, {})).fit(FRAME.iloc[::-1, ::-1])
    pd.testing.assert_frame_equal(lists(again), lists(fitted(name)), check_exact=True, check_like=True)


@every_method
def test_a_list_holds_unrated_items_once_and_best_first(name):
    everything = fitted(name).recommend(FRAME["user"], k=99)
    assert len(everything) == 60 * 25 - len(FRAME) and everything.merge(FRAME, on=["user", "item"]).empty
    assert not everything.duplicated(["user", "item"]).any()
    assert (everything.groupby("user")["score"].diff().dropna() <= 0).all()
    assert (everything["rank"] == everything.groupby("user").cumcount() + 1).all()
    if fitted(name).predicts_ratings:
        by_rating = fitted(name).recommend(FRAME["user"], k=99, rank_by="rating")
        np.testing.assert_allclose(by_rating["score"].clip(1, 5), by_rating["expected"], atol=1e-4)
        assert by_rating.equals(everything) != fitted(name).ranks_by_chance


@rating_methods
def test_predictions(name):
    model = fitted(name)
    predicted = model.predict([7, "7", 7.0, "new", "newer", "7"], [103, "103", 103, "103", "103", "unknown"])
    assert predicted.columns[:4].tolist() == ["user", "item", "overall", "expected"]
    assert predicted.columns[4:].tolist() in ([], ["rooms", "food"]) and predicted["user"][0] == "7"
    values = predicted.iloc[:, 2:].to_numpy()
    np.testing.assert_allclose(values[[0, 0, 3]], values[[1, 2, 4]], atol=1e-12)
    assert ((values >= 1) & (values <= 5)).all() and model.predict([], []).empty


@rating_methods
@pytest.mark.parametrize(("stretch", "low"), [(25, 0), (1, -2)])
def test_another_scale_gives_the_same_predictions_on_that_scale(name, stretch, low):
    frame = FRAME.copy()
    frame[["overall", "rooms", "food"]] = (frame[["overall", "rooms", "food"]] - 1) * stretch + low
    moved = quick_model(name, **LONGER.get(name, {})).fit(frame).predict(frame["user"], frame["item"])["expected"]
    np.testing.assert_allclose(
        (moved - low) / stretch + 1, fitted(name).predict(frame["user"], frame["item"])["expected"], atol=0.02
    )


def test_ordinal_on_items_with_one_or_two_ratings():
    """Some other methods, such as an item's median, take one rating at its word."""
    frame = sample_ratings().to_frame()
    code = frame["item"].astype(int)
    test = frame[(code % 5 == 0) & (frame.groupby("item").cumcount() > code % 2)]
    errors = {}
    for name in ("ordinal", "constant", "baseline"):
        predicted = quick_model(name).fit(frame.drop(test.index)).predict(test["user"], test["item"])["overall"]
        errors[name] = np.abs(predicted - test["overall"].to_numpy()).mean()
    assert errors["ordinal"] <= 1.1 * max(errors["constant"], errors["baseline"])


AWKWARD = {
    "40 ratings": lambda: ratings_frame(40),
    "2 ratings": lambda: ratings_frame(2),
    "a constant and a blank criterion": lambda: mccf.read_ratings(
        FRAME.assign(food=5, spa=np.nan), criteria=["rooms", "food", "spa"]
    ),
    "half blank": lambda: FRAME.assign(food=FRAME["food"][::2], rooms=FRAME["rooms"][::3]),
    "all the same": lambda: FRAME.assign(overall=4, rooms=4, food=4),
    "one item and no users": lambda: FRAME[["overall", "rooms"]],
    "repeats": lambda: pd.concat([FRAME[:80], FRAME[:80].assign(overall=2)]),
    "a fine scale": lambda: FRAME.assign(overall=np.random.default_rng(0).uniform(0, 100, len(FRAME))),
}


@every_method
@pytest.mark.parametrize("data", AWKWARD)
def test_awkward_data_gives_finite_answers(name, data):
    ratings = mccf.read_ratings(AWKWARD[data]())
    listed = quick_model(name).fit(ratings).recommend([ratings.user_ids[0], "stranger"], k=3)
    assert len(listed) and np.isfinite(listed.select_dtypes("number")).all().all()


@pytest.mark.parametrize(("rating", "scale"), [(4, (1, 5)), (3.7, (1, 5)), (80, (0, 100))])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in RATING_METHODS),
        ("criteria-svd", {"base": "knn", "regression": "random-forest"}),
        ("criteria-svd", {"base": "slope-one", "regression": "huber"}),
    ],
    ids=str,
)
def test_equal_ratings_give_exactly_that_rating(name, settings, rating, scale, tmp_path):
    ratings = mccf.read_ratings(FRAME.assign(overall=rating, rooms=rating, food=rating), scale=scale)
    quick_model(name, **settings).fit(ratings).save(tmp_path / "model.mccf")
    model = mccf.load_model(tmp_path / "model.mccf")
    predicted = model.predict([*FRAME["user"], "new", "7", "new"], [*FRAME["item"], "103", "new", "new"])
    assert (predicted.iloc[:, 2:] == rating).all().all()
    assert (model.recommend(["7", "new"], rank_by="rating")["score"] == rating).all()


@every_method
def test_without_criteria_a_method_runs_or_says_why_not(name):
    frame = FRAME[["user", "item", "overall"]]
    if model_class(name).needs_criteria:
        with pytest.raises(mccf.MccfError, match="has none"):
            quick_model(name).fit(frame)
    else:
        assert len(quick_model(name).fit(frame).recommend("1", k=2)) == 2


@every_method
def test_a_newcomer_is_served_or_refused_in_words(name):
    model = fitted(name)
    history = FRAME[FRAME["user"] == "7"]
    assert model.recommend_for([], k=4)["item"].tolist() == model.recommend("stranger", k=4)["item"].tolist()
    if not model.takes_new_users:
        with pytest.raises(mccf.MccfError, match="new people"):
            model.recommend_for(history)
        return
    new, known = model.recommend_for(history.drop(columns="user"), k=99), model.recommend("7", k=99)
    assert set(new["user"]) == {"you"} and set(new["item"]) == set(known["item"])
    np.testing.assert_allclose(new["score"], known["score"], atol=0.25 if name == "svd" else 0.01)


ON_THE_BASELINE = pd.DataFrame({"user": list("aabbcd"), "item": list("wxwxyz"), "overall": [4, 4, 4, 4, 3, 5]})


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: mccf.make_model("svdd"), "Did you mean 'svd'"),
        (lambda: mccf.make_model("dmccf", epochs=3), "max_epochs"),
        (lambda: mccf.make_model("dmccf", max_epochs=2.5), "whole number"),
        (lambda: mccf.make_model("dmccf", criteria_layers="8,x"), "width"),
        (lambda: mccf.make_model("svd", lr_all=float("nan")), "must be a number"),
        (lambda: mccf.make_model("svd").predict([1], [2]), "not fitted"),
        (lambda: mccf.make_model("svd", lr_all=9).fit(FRAME), "diverged"),
        (lambda: mccf.make_model("knn").fit(ON_THE_BASELINE), "can't correlate"),
        (lambda: fitted("svd").predict([1, 2], [1, 2, 3]), "2 users and 3 items"),
        (lambda: fitted("svd").recommend([1], k=0), "k must"),
        (lambda: fitted("popular").predict([1], [2]), "predicts no ratings"),
        (lambda: fitted("svd").recommend_for({"item": [100], "overall": [9]}), "outside the scale"),
        (lambda: fitted("svd").recommend_for({"item": ["x"], "overall": [4]}), "knows none"),
    ],
)
def test_mistakes_are_named(make, words):
    with pytest.raises(mccf.MccfError, match=words):
        make()


@pytest.mark.parametrize("name", ["knn", "slope-one"])
def test_too_many_items_are_refused_with_the_figure(name):
    ratings = mccf.read_ratings(pd.DataFrame({"user": "u", "item": range(300_000), "overall": 4}))
    with pytest.raises(mccf.MccfError, match=r"300,000 items.* [\d,]+ GB"):
        mccf.make_model(name).fit(ratings)


def test_a_model_file_that_is_cut_pickled_or_newer_is_refused(tmp_path):
    path = tmp_path / "model.mccf"
    quick_model("constant").fit(small_ratings()).save(path)
    with pytest.raises(mccf.MccfError, match="damaged"):
        mccf.load_model(written(tmp_path, path.read_bytes()[:-99], "cut.mccf"))
    with np.load(path) as stored:
        parts = dict(stored)
    np.savez(tmp_path / "pickled.npz", **parts | {"learned.medians": np.array([{}], object)})
    with pytest.raises(mccf.MccfError, match="damaged"):
        mccf.load_model(tmp_path / "pickled.npz")
    header = json.loads(parts["__header__"].tobytes()) | {"format": 99}
    np.savez(tmp_path / "newer.npz", **parts | {"__header__": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(mccf.MccfError, match="newer"):
        mccf.load_model(tmp_path / "newer.npz")
    assert all(name.endswith(".npy") for name in zipfile.ZipFile(path).namelist())
