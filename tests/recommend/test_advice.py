from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.linalg import sqrtm

import mccf
from mccf.data.attributes import pareto_front
from mccf.data.datasets.demo import make_demo
from mccf.recommend.people import search_users
from mccf.recommend.weights import Weigher
from tests.helpers import quick_model, ratings_frame

DEMO = make_demo()


@cache
def advisor(method="ordinal"):
    return mccf.Advisor(quick_model(method).fit(DEMO.ratings), DEMO.ratings)


@pytest.mark.parametrize("method", ["ordinal", "svd", "dmccf", "graph-filter"])
def test_untouched_it_is_the_models_list_and_a_weight_moves_it(method):
    plain = advisor(method).advise("g0007").items
    assert plain["item"].tolist() == advisor(method).model.recommend("g0007")["item"].tolist()
    assert plain["reason"].str.len().min() > 10
    located = advisor(method).advise("g0007", weights={"Location": 10**6})
    best_located = located.candidates["location"].nlargest(10)
    np.testing.assert_allclose(located.items["location"], best_located, atol=1e-4)
    # DMCCF's criteria are nearly one number, so its own list is the best located already.
    assert method == "dmccf" or best_located.mean() > plain["location"].mean() + 0.01
    usual, moved = (set(advisor(method).advise(weights=own).items["item"]) for own in (None, {"location": 3}))
    assert method != "ordinal" or len(moved - usual) >= 3


def test_filters_and_minimums_apply_before_the_cut():
    everything = advisor().advise("g0007", k=999).items
    options = {"where": {"place": ["averlyn", "Hyssel"], "price_usd": (None, 170)}, "minimums": {"rooms": 3.5}}
    expected = everything.query("place in ['Averlyn', 'Hyssel Bay'] and price_usd <= 170 and rooms >= 3.5")[
        "item"
    ].tolist()
    assert advisor().advise("g0007", k=3, **options).items["item"].tolist() == expected[:3] and len(expected) > 3
    assert f"Only {len(expected)} unrated hotels" in advisor().advise("g0007", k=99, **options).notes[0]
    assert advisor().advise(where={"place": "Nowhere"}).items.empty


def test_an_unknown_id_is_said_to_be_unknown():
    advice = advisor().advise("nobody")
    assert "unknown guest" in advice.notes[0] and advice.items["item"].equals(advisor().advise().items["item"])


def test_the_chance_and_the_reason_come_from_the_model():
    best = advisor().advise("g0007", threshold=5).items.iloc[0]
    assert best["chance"] == pytest.approx(advisor().model.probabilities("g0007", best["item"])[5].item())
    gaps = best[DEMO.ratings.criteria] - DEMO.ratings.criteria_values.mean(axis=0)
    leading = (gaps * pd.Series(advisor().person("g0007").weights)).astype(float).idxmax()
    assert best["reason"].startswith(f"Lifted by {leading.replace('_', ' ')} ({gaps[leading]:+.2f})")


def test_the_past_stay_behind_a_recommendation_is_named():
    frame = pd.DataFrame(
        {"user": np.repeat(range(200), 2), "item": ["sea", "sand", "peak", "snow"] * 100, "overall": 5}
    )
    frame = pd.concat([frame, ratings_frame()[["user", "item", "overall"]].assign(user=lambda f: "x" + f["user"])])
    own = mccf.Advisor(quick_model("graph-filter").fit(frame), frame)
    reasons = own.advise(ratings={"item": ["sea", "peak"], "overall": [5, 4]}, k=2).items.set_index("item")["reason"]
    assert reasons.to_dict() == {"sand": "Your 5 for sea points to it.", "snow": "Your 4 for peak points to it."}


def test_two_glowing_reviews_do_not_outrank_two_hundred_nearly_as_good():
    frame = DEMO.ratings.to_frame()
    stars = [5, 5] + [5, 5, 5, 5, 4] * 40
    extra = pd.DataFrame(
        {"user": [f"n{n}" for n in range(202)], "item": ["few"] * 2 + ["many"] * 200}
        | dict.fromkeys(frame.columns[2:], stars)
    )
    ranks = quick_model("ordinal").fit(pd.concat([frame, extra])).recommend("new", k=999).set_index("item")["rank"]
    assert ranks["many"] < ranks["few"]


def test_weights_start_from_everyones_and_follow_a_long_history():
    weigher, criteria = Weigher(DEMO.ratings), np.random.default_rng(0).integers(1, 6, (60, 7)).astype(float)
    np.testing.assert_allclose(weigher.shares(np.empty(0), criteria[:0]), DEMO.weights, atol=0.04)
    few, many = (weigher.shares(criteria[:n, 2], criteria[:n])[2] for n in (2, 60))
    assert DEMO.weights["location"] < few < 0.4 < 0.7 < many


def test_everyones_lists_are_the_single_lists():
    lists = pd.concat(advisor().everyone(k=3, where={"place": "Galdoro"}))
    assert len(lists) == 3 * DEMO.ratings.n_users
    assert (
        lists[lists["user"] == "g0007"]["name"].tolist()
        == advisor().advise("g0007", 3, where={"place": "Galdoro"}).items["name"].tolist()
    )


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=12))
def test_the_pareto_front_against_all_pairs(points):
    expected = [not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points) for p in points]
    assert pareto_front(*np.reshape(points, (-1, 2)).T).tolist() == expected


def test_the_cheapest_is_on_the_front_against_price():
    points = advisor().advise().pareto("price_usd", "rooms")
    assert points.sort_values(["price_usd", "rooms"], ascending=[True, False])["unbeaten"].iloc[0]


def test_a_search_puts_the_exact_id_before_longer_histories():
    ratings = mccf.read_ratings(pd.DataFrame({"user": ["1", "10", "10", "2"], "item": list("abcd"), "overall": 3}))
    assert list(search_users(ratings, "1").items()) == [("1", 1), ("10", 2)] and list(
        search_users(ratings, most=1)
    ) == ["10"]


def test_importance_recovers_the_demos_planted_weights():
    found = mccf.improve("demo").table.set_index("criterion")["importance"]
    assert found.corr(DEMO.weights) > 0.97 and found.sum() == pytest.approx(1)
    assert (found.idxmax(), found.idxmin()) == (DEMO.weights.idxmax(), DEMO.weights.idxmin())


def test_importance_is_johnsons_relative_weight():
    frame = DEMO.ratings.to_frame()
    scores = (frame.iloc[:, 2:] - frame.iloc[:, 2:].mean()) / frame.iloc[:, 2:].std()
    root = sqrtm(scores.iloc[:, 1:].corr())
    slopes = np.linalg.lstsq(scores.iloc[:, 1:] @ np.linalg.inv(root), scores["overall"])[0]
    found = mccf.improve("demo").table.set_index("criterion").loc[DEMO.ratings.criteria]
    np.testing.assert_allclose(found["importance"], (weights := root**2 @ slopes**2) / weights.sum(), atol=1e-9)
    assert (found["importance_low"] < found["importance"]).all() and (
        found["importance"] < found["importance_high"]
    ).all()


def test_a_weak_important_criterion_comes_first():
    frame = ratings_frame(900, 300, 5)
    frame.loc[frame["item"] == "101", "food"] = (frame["food"] - 2).clip(lower=1)
    found = mccf.improve(frame, 101)
    first, own = found.table.iloc[0], frame["item"] == "101"
    assert (first["criterion"], first["score"], first["peers"]) == (
        "food",
        pytest.approx(frame["food"][own].mean()),
        pytest.approx(frame["food"][~own].mean()),
    )
    assert "Food first" in found.advice and "not a cause" in found.advice and len(found.over_time) > 1


def test_an_anonymous_survey_of_one_place_and_too_few_reviews():
    survey = ratings_frame().assign(spa=5, food=lambda f: f["food"][::2])[["overall", "rooms", "food", "spa"]]
    table = mccf.improve(survey).table.set_index("criterion")
    assert table["peers"].isna().all() and table.loc["spa", "importance"] == 0 and table.loc["food", "reviews"] == 300
    assert "too few" in mccf.improve(survey[:4]).advice and "too few" in mccf.improve(survey[:1]).advice


def test_a_scores_interval_is_students():
    frame = ratings_frame()
    row = mccf.improve(frame, "101").table.set_index("criterion").loc["food"]
    interval = stats.ttest_1samp(frame.loc[frame["item"] == "101", "food"], 0).confidence_interval()
    assert (row["score_low"], row["score_high"]) == pytest.approx(interval, abs=1e-3)
