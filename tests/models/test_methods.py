"""Each method against an independent account of it."""

import numpy as np
import pandas as pd
import pytest
import surprise
import torch
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

import mccf
from mccf.data.datasets.demo import make_demo
from mccf.data.splits import Split
from mccf.evaluation.slices import calibration_error, reliability
from mccf.nets.towers import Tower
from tests.helpers import quick_model, ratings_frame, real_data, small_ratings

# Each user rates the items in order of id, so that Surprise numbers them as we do and draws the same start.
DENSE_START = pd.concat(
    [
        pd.DataFrame({"user": "0", "item": np.arange(100, 125).astype(str), "overall": 3.0}),
        ratings_frame().query("user != '0'"),
    ]
)
ORIGINALS = {
    "svd": lambda: surprise.SVD(random_state=3),
    "svdpp": lambda: surprise.SVDpp(random_state=3, cache_ratings=True),
    "baseline": lambda: surprise.BaselineOnly(verbose=False),
    "slope-one": surprise.SlopeOne,
    "knn": lambda: surprise.KNNBaseline(
        k=4, min_k=2, sim_options={"name": "pearson_baseline", "user_based": False}, verbose=False
    ),
}


@pytest.mark.parametrize("name", ORIGINALS)
def test_our_arrays_predict_what_surprise_does(name):
    ratings = mccf.read_ratings(DENSE_START)
    rows = surprise.Dataset.load_from_df(ratings.to_frame().iloc[:, :3], surprise.Reader(rating_scale=(1, 5)))
    theirs = ORIGINALS[name]().fit(rows.build_full_trainset())
    ours = mccf.make_model(name, seed=3, **({"k": 4, "min_k": 2} if name == "knn" else {})).fit(ratings)
    pairs = pd.MultiIndex.from_product([[*ratings.user_ids, "new"], [*ratings.item_ids, "new"]]).to_frame(index=False)
    expected = [theirs.predict(user, item).est for user, item in pairs.to_numpy()]
    np.testing.assert_allclose(ours.predict(pairs[0], pairs[1])["overall"], expected, atol=1e-9)


def test_slope_one_keeps_half_stars():
    frame = pd.DataFrame({"user": ["u1", "u1", "u2"], "item": ["a", "b", "b"], "overall": [4.5, 3, 3]})
    assert mccf.make_model("slope-one").fit(frame).predict("u2", "a")["overall"].item() == 4.5


def test_the_yardsticks_are_medians_and_counts():
    frame = ratings_frame()
    medians = frame.groupby("item")[["overall", "rooms", "food"]].median()
    np.testing.assert_array_equal(
        quick_model("item-median").fit(frame).predict("x", medians.index)[medians.columns], medians
    )
    assert quick_model("constant").fit(frame).predict("x", "y")["overall"].item() == frame["overall"].median()
    assert (
        quick_model("popular").fit(frame).recommend("x", 25)["score"].tolist() == frame["item"].value_counts().tolist()
    )


def test_the_papers_networks_have_its_sizes_and_the_mean_vector_for_strangers():
    def widths(model, tower):
        return [
            len(weight)
            for name, weight in model.arrays[tower].items()
            if name.startswith("layers") and "weight" in name
        ]

    dmccf, single = (mccf.make_model(name, max_epochs=1).fit(small_ratings()) for name in ("dmccf", "single-dnn"))
    assert (widths(dmccf, "ids"), widths(dmccf, "overall")) == ([128, 64, 32, 16, 8, 2], [64, 32, 16, 8, 1])
    assert widths(single, "ids") == [512, 256, 128, 64, 32, 16, 8, 1]
    for model, size in ((dmccf, 64), (single, 256)):
        users = model.arrays["ids"]["tables.0.weight"]
        assert users.shape == (61, size) and users[:-1].std() == pytest.approx(0.05, abs=0.003)
        for table in (users, model.arrays["ids"]["tables.1.weight"]):
            np.testing.assert_allclose(table[-1], table[:-1].mean(axis=0), atol=1e-7)


def test_a_user_seen_only_in_a_networks_validation_rows_is_a_stranger():
    ratings = mccf.read_ratings(ratings_frame().assign(user=range(600)))
    model = quick_model("single-dnn").fit(ratings)
    users = model.arrays["ids"]["tables.0.weight"]
    untrained = model.validation_rows(600)
    assert untrained.any() and (users[:-1][untrained] == users[-1]).all()
    np.testing.assert_allclose(users[-1], users[:-1][~untrained].mean(axis=0), atol=1e-7)


def test_dmccf_predicts_as_its_two_modules_chained():
    frame = ratings_frame()
    model = quick_model("dmccf", max_epochs=40, batch_size=64).fit(frame)
    criteria, overall = Tower([128, 128, 64, 32, 16, 8, 2], [61, 26], 0), Tower([2, 64, 32, 16, 8, 1], [], 0)
    for tower, name in ((criteria, "ids"), (overall, "overall")):
        tower.load_state_dict({key: torch.from_numpy(array) for key, array in model.arrays[name].items()})
    ids = np.column_stack([model.trainset.user_codes(frame["user"]), model.trainset.item_codes(frame["item"])])
    true = frame[["food", "rooms"]].to_numpy(np.float32)
    with torch.no_grad():
        predicted = criteria(torch.from_numpy(ids))
        chained = overall((predicted - torch.from_numpy(true.mean(0))) / torch.from_numpy(true.std(0)))
    found = model.predict(frame["user"], frame["item"])
    np.testing.assert_allclose(found[["food", "rooms"]], predicted.clip(1, 5), atol=1e-4)
    np.testing.assert_allclose(found["overall"], chained[:, 0].clip(1, 5), atol=1e-4)
    assert found["overall"].corr(frame["overall"]) > 0.6


@pytest.mark.parametrize(
    ("regression", "oracle"),
    [
        ("linear", LinearRegression()),
        ("random-forest", RandomForestRegressor(30, max_depth=8, min_samples_leaf=5, random_state=0)),
    ],
)
def test_criteria_svd_is_a_model_a_criterion_then_a_regression(regression, oracle):
    frame = small_ratings().to_frame()
    found = (
        mccf.make_model("criteria-svd", base="baseline", regression=regression)
        .fit(frame)
        .predict(frame["user"], frame["item"])
    )
    parts = [
        mccf.make_model("baseline").fit(frame[["user", "item"]].assign(overall=frame[name]))
        for name in ("food", "rooms")
    ]
    criteria = np.column_stack([part.predict(frame["user"], frame["item"])["overall"] for part in parts])
    np.testing.assert_allclose(found[["food", "rooms"]], criteria, atol=1e-9)
    expected = oracle.fit(frame[["food", "rooms"]].to_numpy(), frame["overall"]).predict(criteria)
    np.testing.assert_allclose(found["overall"], expected.clip(1, 5), atol=1e-9)


def test_the_graph_filter_keeps_people_in_their_own_town():
    towns = [
        ratings_frame(300, seed=n).assign(
            user=lambda f, n=n: f"{n}-" + f["user"], item=lambda f, n=n: f"{n}-" + f["item"]
        )
        for n in range(3)
    ]
    found = quick_model("graph-filter").fit(frame := pd.concat(towns)).recommend(frame["user"], k=5)
    assert (found["user"].str[0] == found["item"].str[0]).mean() > 0.97


def test_ordinal_on_the_demo():
    demo = make_demo()
    train, test = (demo.ratings.take(rows) for rows in Split().masks(demo.ratings, 0))
    model, test = quick_model("ordinal").fit(train), test.to_frame()
    found, chances = model.predict(test["user"], test["item"]), model.probabilities(test["user"], test["item"])
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_allclose(chances @ chances.columns, found["expected"], atol=1e-9)
    assert ((chances.cumsum(axis=1) >= 0.5).idxmax(axis=1) == found["overall"]).all()
    assert (
        calibration_error(reliability(chances[[4, 5]].sum(axis=1).to_numpy(), test["overall"].to_numpy() >= 4)) < 0.03
    )
    svd = quick_model("svd").fit(train).predict(test["user"], test["item"])["expected"]
    assert ((found["expected"] - test["overall"]) ** 2).mean() < ((svd - test["overall"]) ** 2).mean()
    # It knows a well-placed hotel from a clean one.
    hotels = mccf.Advisor(model, demo.ratings).advise().candidates.set_index("item")
    assert (hotels["location"] - hotels["cleanliness"]).corr(
        demo.strengths["location"] - demo.strengths["cleanliness"]
    ) > 0.8


def test_the_headline_figures_on_a_real_fold():
    ratings = mccf.read_ratings(real_data("tripadvisor") / "ratings.csv")
    train, test = (ratings.take(rows) for rows in Split().masks(ratings, 0))
    test = test.to_frame()
    for name, least, most in (
        ("svd", 0.795, 0.82),
        ("slope-one", 0.9, 0.93),
        ("ordinal", 0.69, 0.72),
        ("dmccf", 0.72, 0.79),
    ):
        predicted = mccf.make_model(name).fit(train).predict(test["user"], test["item"])["overall"]
        assert least < (predicted - test["overall"]).abs().mean() < most, name


@pytest.mark.parametrize("name", ["ordinal", "dmccf"])
def test_a_new_restaurant_is_predicted_near_the_usual_rating(name):
    ratings = mccf.read_ratings(real_data("opentable") / "ratings.csv")
    is_new = ratings.items % 5 == 0
    test = ratings.take(is_new).to_frame()
    errors = {}
    for method in (name, "constant", "baseline"):
        predicted = mccf.make_model(method).fit(ratings.take(~is_new)).predict(test["user"], test["item"])
        errors[method] = (predicted["overall"] - test["overall"]).abs().mean()
    assert errors[name] <= 1.1 * max(errors["constant"], errors["baseline"])
