import numpy as np

import mccf
from mccf.data.datasets.demo import make_demo
from mccf.data.splits import Split


def test_it_is_labelled_and_has_long_histories():
    ratings = mccf.read_ratings("demo")
    assert len(ratings) == 20_000 and "synthetic" in repr(ratings)
    assert (np.diff(ratings.user_starts) >= 30).sum() > 100
    assert ratings.item_info["name"].is_unique and make_demo(seed=1).ratings.digest != ratings.digest


def test_svd_finds_tastes_that_the_baseline_cannot():
    ratings = mccf.read_ratings("demo")
    train, test = (ratings.take(rows) for rows in Split().masks(ratings, 0))
    test = test.to_frame()
    svd, baseline = (
        (mccf.make_model(name).fit(train).predict(test["user"], test["item"])["overall"] - test["overall"]).abs().mean()
        for name in ("svd", "baseline")
    )
    assert svd < baseline - 0.03


def test_each_hotels_planted_strengths_can_be_recovered():
    demo = make_demo()
    found = demo.ratings.to_frame().groupby("item")[demo.ratings.criteria].mean()
    # What sets a criterion apart from the hotel's general quality.
    found, planted = (table.sub(table.mean(axis=1), axis=0) for table in (found, demo.strengths))
    assert found.corrwith(planted).min() > 0.8
