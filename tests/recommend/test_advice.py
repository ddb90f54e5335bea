"""Lists from `Advisor`: their order, weights, filters and predictions."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mccf
from mccf.data.attributes import pareto_front
from mccf.data.datasets.demo import make_demo
from mccf.recommend.list_counter import ListCounter
from mccf.recommend.people import search_users
from mccf.recommend.weights import WeightEstimator
from mccf.report.lists.charts import list_chart
from tests.helpers import quick_model

DEMO = make_demo()


@cache
def advisor(method="ordinal"):
    return mccf.Advisor(quick_model(method).fit(DEMO.ratings), DEMO.ratings)


@pytest.mark.parametrize("method", ["hybrid", "ordinal", "svd", "dmccf", "graph-filter"])
def test_untouched_it_is_the_models_list_and_a_weight_moves_it(method):
    plain = advisor(method).advise("g0007").items
    assert plain["item"].tolist() == advisor(method).model.recommend("g0007")["item"].tolist()
    assert plain["reason"].str.len().min() > 10
    located = advisor(method).advise("g0007", weights={"Location": 10**6})
    best_located = located.candidates["location"].nlargest(10)
    np.testing.assert_allclose(located.items["location"], best_located, atol=1e-4)
    # DMCCF's criteria are nearly one number, so its own list is the best located already.
    assert method == "dmccf" or best_located.mean() > plain["location"].mean() + 0.005
    usual, moved = (set(advisor(method).advise(weights=weights).items["item"]) for weights in (None, {"location": 3}))
    assert method not in ("hybrid", "ordinal") or len(moved - usual) >= 3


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


def test_the_chance_comes_from_the_model():
    best = advisor().advise("g0007", threshold=5).items.iloc[0]
    assert best["chance"] == pytest.approx(advisor().model.probabilities("g0007", best["item"])[5].item())


@pytest.mark.parametrize("rank_by", ["chance", "rating"])
def test_the_options_give_the_models_own_list(rank_by):
    hybrid = advisor("hybrid")
    rated = hybrid.ratings.to_frame().query("user == 'g0007'")["item"].tolist()
    options = {"among": [*rated, "h010", "h011", "gone"], "include_rated": True, "rank_by": rank_by}
    items = hybrid.advise("g0007", 99, **options).items
    assert items["item"].tolist() == hybrid.model.recommend("g0007", 99, **options)["item"].tolist()
    assert set(items["item"]) == {*rated, "h010", "h011"}
    assert items["reason"].str.startswith("They rated it").tolist() == items["item"].isin(rated).tolist()
    by_rating = hybrid.advise(ratings={"item": ["h001"], "overall": [5]}, rank_by=rank_by)
    assert by_rating.items["expected"].is_monotonic_decreasing == (rank_by == "rating")
    assert rank_by in by_rating.order.split(".")[0]


@pytest.mark.parametrize("rank_by", ["chance", "rating"])
def test_a_slider_at_its_end_reorders_the_list_toward_its_criterion(rank_by):
    plain = advisor("hybrid").advise("g0007", rank_by=rank_by).items
    moved = advisor("hybrid").advise("g0007", rank_by=rank_by, weights={"location": 1}).items
    assert (moved["item"] != plain["item"]).sum() >= 3
    assert moved["location"].mean() > plain["location"].mean()


@pytest.mark.parametrize("method", ["hybrid", "ordinal", "graph-filter"])
@pytest.mark.parametrize("user", ["g0001", "g0007", None])
def test_a_criterions_mean_in_the_list_follows_its_weight(method, user):
    usual = advisor(method).advise(user)
    for criterion, weight in usual.weights.items():
        lists = [advisor(method).advise(user, weights={criterion: moved}).items for moved in (0, weight / 2, 1)]
        means = [items[criterion].mean() for items in (*lists[:2], usual.items, lists[2])]
        assert (np.diff(means) > -1e-9).all(), criterion


@pytest.mark.parametrize("options", [{}, {"rank_by": "rating"}, {"weights": {"rooms": 1}}])
def test_the_charts_bars_fall_as_the_list_does(options):
    bars = list_chart(advisor("hybrid"), advisor("hybrid").advise("g0007", **options)).data[0].x
    assert list(bars) == sorted(bars, reverse=True) and bars[0] > bars[-1]


def test_variety_counts_the_lists_and_what_two_users_share():
    assert advisor("popular").variety() == (1_000, 1, 1)
    model = quick_model("graph-filter").fit(DEMO.ratings.take(DEMO.ratings.users < 60))
    lists = model.recommend(model.trainset.user_ids, include_rated=True).groupby("user")["item"].agg(tuple)
    shared = [len(set(one) & set(other)) / 10 for one, other in combinations(lists, 2)]
    assert mccf.Advisor(model).variety() == pytest.approx((len(lists), lists.nunique(), np.mean(shared)))


def test_the_users_without_a_list_are_counted():
    lists = ListCounter(advisor(), advisor().everyone(3, among=["h001"]))
    raters = DEMO.ratings.to_frame().query("item == 'h001'")["user"].nunique()
    assert pd.concat(lists)["user"].nunique() == len(advisor().user_ids) - raters
    assert f"qualifies for {raters:,} of" in lists.note


def test_lowering_a_weight_rewards_no_item_for_being_bad():
    hybrid = advisor("hybrid")
    nearly_none = dict.fromkeys(DEMO.ratings.criteria, 0) | {"location": 0.01}
    moved = hybrid.advise("g0007", weights=nearly_none).items
    assert moved["location"].mean() > hybrid.advise("g0007").items["location"].mean()


def test_predictions_below_the_threshold_are_marked_and_stay_in_place():
    hybrid = advisor("hybrid")
    plain = hybrid.advise("g0007").items
    threshold = plain["expected"].median()
    advice = hybrid.advise("g0007", threshold=threshold)
    assert advice.items["item"].equals(plain["item"])
    assert advice.items["below_threshold"].tolist() == (plain["expected"] < threshold).tolist()


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("ordinal", {"rank_by": "chance"}, "hybrid can"),
        ("graph-filter", {"rank_by": "rating"}, "predicts no ratings"),
        ("hybrid", {"rank_by": "luck"}, "Unknown ranking"),
        ("hybrid", {"among": ["gone"]}, "knows none"),
        ("hybrid", {"threshold": 9}, "from 1 to 5"),
        ("hybrid", {"threshold": "high"}, "from 1 to 5"),
        ("hybrid", {"weights": {"rooms": -1}}, "negative"),
    ],
)
def test_what_can_not_be_asked_is_refused(method, options, message):
    with pytest.raises(mccf.MccfError, match=message):
        advisor(method).advise("g0007", **options)


def test_similar_items_are_the_models_and_follow_the_filters():
    hybrid = advisor("hybrid")
    everything = hybrid.similar("plover inn", 999)
    assert everything["item"].tolist() == hybrid.model.similar("h001", 999)["item"].tolist()
    near = hybrid.similar("h001", 3, where={"place": "Dunmarrow"})
    assert near["item"].tolist() == everything.query("place == 'Dunmarrow'")["item"].tolist()[:3]
    assert near["reason"].str.startswith("Also in Dunmarrow").all()
    assert hybrid.similar("h001", where={"place": "Nowhere"}).empty
    for item, message in (("Inn", "Give one's id"), ("Nowhere", "No hotel has")):
        with pytest.raises(mccf.MccfError, match=message):
            hybrid.similar(item)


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
    estimator = WeightEstimator(DEMO.ratings)
    criteria = np.random.default_rng(0).integers(1, 6, (60, 7)).astype(float)
    np.testing.assert_allclose(estimator.weights(np.empty(0), criteria[:0]), DEMO.weights, atol=0.04)
    few, many = (estimator.weights(criteria[:n, 2], criteria[:n])[2] for n in (2, 60))
    assert DEMO.weights["location"] < few < 0.4 < 0.7 < many


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("ordinal", {"where": {"place": "Galdoro"}}),
        ("hybrid", {"minimums": {"rooms": 4.6}}),
        ("hybrid", {"minimums": {"value": 4.3}, "rank_by": "rating", "include_rated": True}),
        ("svd", {"minimums": {"location": 4.4}, "among": DEMO.ratings.item_ids[:99]}),
    ],
)
def test_everyones_lists_are_the_single_lists(method, options):
    lists = pd.concat(advisor(method).everyone(k=3, **options))
    assert set(lists["method"]) == {method}
    assert lists["item"].tolist() != pd.concat(advisor(method).everyone(k=3))["item"].tolist()
    for user in DEMO.ratings.user_ids[::100]:
        single = advisor(method).advise(user, 3, **options).items
        assert lists[lists["user"] == user]["name"].tolist() == single["name"].tolist()


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=12))
def test_the_pareto_front_against_all_pairs(points):
    expected = [not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points) for p in points]
    assert pareto_front(*np.reshape(points, (-1, 2)).T).tolist() == expected


def test_the_cheapest_is_on_the_front_against_price():
    points = advisor().advise().pareto("price_usd", "rooms")
    assert points.sort_values(["price_usd", "rooms"], ascending=[True, False])["unbeaten"].iloc[0]


def test_a_search_puts_the_exact_id_before_longer_histories():
    ratings = mccf.read_ratings(pd.DataFrame({"user": ["1", "10", "10", "2"], "item": list("abcd"), "overall": 3}))
    assert list(search_users(ratings, "1").items()) == [("1", 1), ("10", 2)]
    assert list(search_users(ratings, most=1)) == ["10"]


@pytest.mark.parametrize(("method", "n_sentences"), [("hybrid", 2), ("svd", 1), ("graph-filter", 2)])
def test_what_a_list_is_ordered_by_is_the_first_sentence_of_its_order(method, n_sentences):
    advice = advisor(method).advise("g0007")
    assert advice.order.startswith(advice.ordered_by)
    assert (advice.ordered_by.count("."), advice.order.count(".")) == (1, n_sentences)
