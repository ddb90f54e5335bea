"""How well the methods predict, on generated and real data."""

import numpy as np
import pandas as pd
import pytest

import mccf
from mccf.data.datasets.demo import make_demo
from mccf.data.splits import Split
from mccf.evaluation.slices import calibration_error, reliability
from tests.helpers import quick_model, ratings_frame, real_data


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


def test_the_graph_filter_keeps_people_in_their_own_town():
    towns = [
        ratings_frame(300, seed=n).assign(
            user=lambda f, n=n: f"{n}-" + f["user"], item=lambda f, n=n: f"{n}-" + f["item"]
        )
        for n in range(3)
    ]
    listed = quick_model("graph-filter").fit(frame := pd.concat(towns)).recommend(frame["user"], k=5)
    assert (listed["user"].str[0] == listed["item"].str[0]).mean() > 0.97


def test_ordinal_on_the_demo():
    demo = make_demo()
    train, test = (demo.ratings.take(rows) for rows in Split().masks(demo.ratings, 0))
    model, test = quick_model("ordinal").fit(train), test.to_frame()
    predicted, chances = model.predict(test["user"], test["item"]), model.probabilities(test["user"], test["item"])
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_allclose(chances @ chances.columns, predicted["expected"], atol=1e-9)
    assert ((chances.cumsum(axis=1) >= 0.5).idxmax(axis=1) == predicted["overall"]).all()
    assert (
        calibration_error(reliability(chances[[4, 5]].sum(axis=1).to_numpy(), test["overall"].to_numpy() >= 4)) < 0.03
    )
    svd = quick_model("svd").fit(train).predict(test["user"], test["item"])["expected"]
    assert ((predicted["expected"] - test["overall"]) ** 2).mean() < ((svd - test["overall"]) ** 2).mean()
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
