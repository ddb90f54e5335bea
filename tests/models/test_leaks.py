"""Attributes that are made from ratings reach no model, and honest ones do."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mccf
from mccf.data.splits import Split
from mccf.models.leaks import leaky_attributes
from mccf.report.study.folds import fold_files
from tests.helpers import quick_model, real_data


def hotels(seed=0, n_items=150, rows=2_500):
    """Reviews, and honest facts that go with the hotels' quality and popularity as real ones do."""
    random = np.random.default_rng(seed)
    quality = random.normal(size=n_items)
    popularity = random.lognormal(0, 0.8, n_items)
    item = random.choice(n_items, rows, p=popularity / popularity.sum())
    overall, food = (
        np.clip(np.round(3.6 + 0.6 * level[item] + random.normal(0, 0.9, rows)), 1, 5)
        for level in (quality, random.normal(size=n_items))
    )
    reviews = pd.DataFrame({"user": np.arange(rows), "item": item.astype(str), "overall": overall, "food": food})
    facts = {
        "price": np.exp(4.5 + 0.3 * quality + random.normal(0, 0.3, n_items)).round(),
        "stars": np.clip(np.round(3 + 0.6 * quality + random.normal(0, 0.6, n_items)), 1, 5),
        "town": np.array(list("ABCDEF"))[np.digitize(quality + random.normal(size=n_items), [-2, -1, 0, 1, 2])],
        "beds": (50 * popularity * random.lognormal(0, 0.8, n_items)).round(),
        "has_pool": quality + random.normal(size=n_items) > 1,
        "average_price": random.normal(100, 10, n_items),
        "age_rating": random.choice(["G", "PG", "R"], n_items),
    }
    return reviews, pd.DataFrame(facts, np.arange(n_items).astype(str))


REVIEWS, FACTS = hotels()
RATINGS = mccf.read_ratings(REVIEWS)
BY_ITEM = REVIEWS.groupby("item")["overall"]
MEAN = BY_ITEM.mean()
COUNT = BY_ITEM.size()
LEAKS = {
    "mean": MEAN,
    "whole stars": MEAN.round(),
    "out of ten, as text": (2 * MEAN).map("{:.1f}/10".format).str.replace(".", ","),
    "words": pd.cut(MEAN, [0, 3, 4, 5], labels=["Poor", "Good", "Superb"]),
    "badge": MEAN > 4,
    "median": BY_ITEM.median(),
    "spread": BY_ITEM.std(),
    "criterion": REVIEWS.groupby("item")["food"].mean().round(1),
    "rank": MEAN.rank(ascending=False, method="first").map("#{:.0f} of 150".format),
    "rank in town": MEAN.groupby(FACTS["town"]).rank(ascending=False, method="first"),
    "share liked": (REVIEWS["overall"] >= 4).groupby(REVIEWS["item"]).mean().map("{:.0%}".format),
    "count": COUNT,
    "count as text": (COUNT * 100).map("{:,} reviews".format),
    "count of the worst": (REVIEWS["overall"] == 1).groupby(REVIEWS["item"]).sum(),
    "with blanks": MEAN.where(COUNT > 8),
}
SCRAPED = replace(RATINGS, item_info=FACTS.assign(x=MEAN.round(1), y=COUNT))


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_known_by_its_cells(kind):
    assert list(leaky_attributes(replace(RATINGS, item_info=FACTS.assign(x=LEAKS[kind])))) == ["x"]


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.sampled_from([(40, 4_000), (150, 2_500), (1_000, 3_000)]), st.floats(0.01, 100))
def test_honest_facts_stay_and_any_rescaled_mean_goes(seed, shape, factor):
    reviews, facts = hotels(seed, *shape)
    facts["x"] = 7 - factor * reviews.groupby("item")["overall"].mean().round(1)
    assert list(leaky_attributes(replace(mccf.read_ratings(reviews), item_info=facts))) == ["x"]


def test_a_sites_figures_are_known_from_a_sample_of_its_reviews():
    assert list(leaky_attributes(SCRAPED.take(np.arange(0, len(SCRAPED), 2)))) == ["x", "y"]


@pytest.mark.parametrize("name", ["avg_rating", "hotelAverageScore", "Number of reviews", "review_count", "reviews"])
def test_with_too_few_items_a_leak_is_known_by_its_name(name):
    few = replace(RATINGS.take(RATINGS.items < 3), item_info=FACTS.assign(**{name: 1.0}))
    assert leaky_attributes(few) == {name: "by its name"}


def test_real_prices_and_places_stay():
    real_data("tripadvisor")
    ratings = mccf.read_ratings("tripadvisor")
    assert not leaky_attributes(ratings) and not leaky_attributes(ratings.take(np.arange(0, len(ratings), 10)))


@pytest.mark.parametrize("route", ["columns", "items file", "in place"])
def test_no_route_brings_a_leak_to_a_fit_and_lists_still_filter_by_it(route, caplog):
    facts = FACTS[["price"]].assign(x=MEAN.round(1))
    if route == "columns":
        ratings = mccf.read_ratings(REVIEWS.join(facts, on="item"), attributes=["price", "x"])
    else:
        ratings = mccf.read_ratings(
            REVIEWS, items=facts[["price"] if route == "in place" else ["price", "x"]].reset_index(names="item")
        )
        if route == "in place":
            ratings.item_info["x"] = facts["x"]
    model = quick_model("ordinal").fit(ratings)
    honest = quick_model("ordinal").fit(replace(ratings, item_info=ratings.item_info[["price"]]))
    pd.testing.assert_frame_equal(model.recommend("1"), honest.recommend("1"))
    assert "no model gets x (it follows the mean rating)" in caplog.text
    advisor = mccf.Advisor(model, ratings)
    assert advisor.model is model and advisor.advise("1", where={"x": (None, 3)}).items["x"].max() <= 3


def test_a_comparison_keeps_leaks_from_a_users_model_and_says_so_once(caplog):
    class Peeks(mccf.Model):
        def learn(self, ratings, context):
            self.diagnostics["columns"] = list(ratings.item_info)
            return {}

        def estimate(self, pairs):
            return mccf.Estimates(np.full(len(pairs), 3.0))

    results = mccf.compare(SCRAPED, [Peeks()], folds=2, split="item", progress=False)
    assert [run.diagnostics["columns"] for run in results._comparison.runs["Peeks"]] == [list(FACTS)] * 2
    assert list(results.withheld) == ["x", "y"] and caplog.text.count("no model gets") == 1
    assert "Kept from the models, as made from ratings: x, y." in results.to_markdown()
    assert mccf.fit(SCRAPED, Peeks(), progress=False).diagnostics["columns"] == list(FACTS)
    assert caplog.text.count("no model gets") == 2


def test_exported_folds_hold_no_leak():
    for _, make in fold_files(SCRAPED, Split(folds=2)):
        assert not {"x", "y"} & set(make().splitlines()[0].split(","))
