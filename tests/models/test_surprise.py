"""The methods that are built on Surprise, against Surprise and scikit-learn themselves."""

import numpy as np
import pandas as pd
import pytest
import surprise
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

import mccf
from tests.helpers import ratings_frame, small_ratings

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


@pytest.mark.parametrize(
    ("regression", "oracle"),
    [
        ("linear", LinearRegression()),
        ("random-forest", RandomForestRegressor(30, max_depth=8, min_samples_leaf=5, random_state=0)),
    ],
)
def test_criteria_svd_is_a_model_a_criterion_then_a_regression(regression, oracle):
    frame = small_ratings().to_frame()
    predicted = (
        mccf.make_model("criteria-svd", base="baseline", regression=regression)
        .fit(frame)
        .predict(frame["user"], frame["item"])
    )
    parts = [
        mccf.make_model("baseline").fit(frame[["user", "item"]].assign(overall=frame[name]))
        for name in ("food", "rooms")
    ]
    criteria = np.column_stack([part.predict(frame["user"], frame["item"])["overall"] for part in parts])
    np.testing.assert_allclose(predicted[["food", "rooms"]], criteria, atol=1e-9)
    expected = oracle.fit(frame[["food", "rooms"]].to_numpy(), frame["overall"]).predict(criteria)
    np.testing.assert_allclose(predicted["overall"], expected.clip(1, 5), atol=1e-9)
