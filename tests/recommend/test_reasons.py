"""Each claim in a reason is checked against the ratings, and against the list that comes back without them."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mccf
from mccf.report.lists.cards import list_cards
from tests.helpers import quick_model, ratings_frame

TOWNS = ["Hull", "York", "Bath", "Ely", "Rye"]
ITEMS = pd.DataFrame(
    {
        "item": [f"i{number}" for number in range(60)],
        "name": [f"Inn {number}" for number in range(60)],
        "town": np.repeat(TOWNS, 12),
        "price": np.tile(np.arange(50.0, 290, 20), 5),
    }
).set_index("item")
HISTORY = pd.DataFrame({"item": ["i1", "i2", "i15", "i30"], "overall": [5, 1, 4, 2]})


@cache
def reviews():
    """Most people keep to one town."""
    random = np.random.default_rng(0)
    users = np.repeat(np.arange(900), 4)
    towns = np.where(random.random(len(users)) < 0.85, users % 5, random.integers(0, 5, len(users)))
    items = 12 * towns + random.integers(0, 12, len(users))
    frame = pd.DataFrame({"user": users, "item": ITEMS.index[items]})
    for name in ("rooms", "food"):
        frame[name] = random.normal(random.normal(3.8, 0.5, 60)[items], 0.8).round().clip(1, 5)
    return frame.assign(overall=np.ceil((frame["rooms"] + frame["food"]) / 2)).drop_duplicates(["user", "item"])


@cache
def advisor(method):
    ratings = mccf.read_ratings(reviews(), items=ITEMS.reset_index())
    return mccf.Advisor(quick_model(method).fit(ratings), ratings)


@pytest.mark.parametrize(
    "options",
    [{}, {"where": {"town": ["York", "Rye"]}}, {"weights": {"food": 1}}, {"where": {"price": (100, 200)}}],
)
@pytest.mark.parametrize("method", ["hybrid", "graph-filter"])
def test_a_past_rating_is_named_only_if_its_facts_hold_and_the_item_falls_without_it(method, options):
    advice = advisor(method).advise(ratings=HISTORY, **options)
    choosers = reviews().groupby("item")["user"].agg(set)
    checked = 0
    for row in advice.items.itertuples():
        if named := re.match(r"Like Inn (\d+), which you rated (\d)", row.reason):
            past = f"i{named[1]}"
            assert HISTORY.set_index("item")["overall"][past] == int(named[2]) >= 4
            assert ("also in" in row.reason) == (ITEMS["town"][past] == row.town)
            prices = sorted([ITEMS["price"][past], row.price])
            assert (" price (" in row.reason) == (prices[0] >= 0.8 * prices[1])
            both = len(choosers[past] & choosers[row.item])
            assert (f" {both} users chose both" in row.reason) == (both >= 2)
            without = HISTORY[HISTORY["item"] != past]
        elif named := re.match(r"In (\w+), where you liked (\d)", row.reason):
            is_in_town = ITEMS["town"][HISTORY["item"]].to_numpy() == row.town
            without = HISTORY[~(is_in_town & (HISTORY["overall"] >= 4))]
            assert (named[1], int(named[2])) == (row.town, len(HISTORY) - len(without))
        else:
            continue
        again = advisor(method).advise(ratings=without, k=99, among=advice.candidates["item"], **options).items
        assert again.set_index("item")["rank"][row.item] > row.rank
        checked += 1
    assert checked


def test_what_all_the_candidates_share_is_no_reason():
    reasons = advisor("hybrid").advise(ratings=HISTORY, where={"town": "Hull"}).items["reason"]
    assert len(reasons) == 10 and not reasons.str.contains("Hull").any()


def test_an_area_is_a_reason_unless_it_holds_every_candidate():
    wards = ITEMS.assign(town=[f"Ward{number} {town}" for number, town in enumerate(ITEMS["town"])])
    ratings = mccf.read_ratings(reviews(), items=wards.reset_index())
    graph_filter = mccf.Advisor(quick_model("graph-filter").fit(ratings), ratings)
    assert graph_filter.advise(ratings=HISTORY).items["reason"].str.contains("n Hull").any()
    assert not graph_filter.advise(ratings=HISTORY, where={"town": "Hull"}).items["reason"].str.contains("Hull").any()


def test_a_list_that_is_the_same_for_everyone_names_no_rating():
    reasons = advisor("popular").advise(ratings=HISTORY).items["reason"]
    assert not reasons.str.contains("you").any() and reasons[0].startswith("Often chosen: number 1 ")


def test_criteria_are_compared_with_the_other_candidates():
    advice = advisor("ordinal").advise(where={"town": "York"}, weights={"rooms": 1, "food": 0})
    gap = advice.items["rooms"][0] - advice.candidates["rooms"].mean()
    assert advice.items["reason"][0].endswith(f"Predicted above the rest for rooms ({gap:+.2f}).")
    assert not advice.items["reason"].str.contains("food").any()


def test_the_weights_are_credited_with_exactly_what_they_lift():
    plain = advisor("hybrid").advise(k=99).items.set_index("item")["rank"]
    moved = advisor("hybrid").advise(weights={"food": 3}).items
    before = plain[moved["item"]].to_numpy()
    stated = moved["reason"].str.extract(r"lift it from number (\d+)")[0].astype(float)
    np.testing.assert_array_equal(stated, np.where(before > moved["rank"], before, np.nan))
    assert stated.notna().any()


def test_with_no_weight_at_all_no_criterion_is_named():
    advice = advisor("hybrid").advise(weights={"rooms": 0, "food": 0})
    assert advice.items["item"].equals(advisor("hybrid").advise().items["item"])
    assert not advice.items["reason"].str.contains("rooms|food|weights").any()
    assert "Every weight is 0" in advice.notes[0]


def test_without_attributes_a_reason_counts_who_chose_both():
    pairs = pd.DataFrame({"user": np.repeat(range(20), 2), "item": ["sea", "sand", "peak", "snow"] * 10})
    others = ratings_frame()[["user", "item", "overall"]]
    frame = pd.concat([pairs.assign(overall=5), others.assign(user="x" + others["user"])])
    graph_filter = mccf.Advisor(quick_model("graph-filter").fit(frame), frame)
    items = graph_filter.advise(ratings={"item": ["sea", "peak"], "overall": [5, 4]}, k=2).items
    assert dict(zip(items["item"], items["reason"], strict=True)) == {
        "sand": "Like sea, which you rated 5: 10 users chose both.",
        "snow": "Like peak, which you rated 4: 10 users chose both.",
    }


def test_a_disliked_stay_is_no_reason_to_go_back():
    advice = advisor("hybrid").advise(ratings={"item": ["i1", "i2"], "overall": [1, 1]})
    assert (advice.items["town"] == "Hull").any() and not advice.items["reason"].str.contains("Hull").any()


def test_a_chip_points_the_way_that_its_reason_says():
    advice = advisor("hybrid").advise(k=12, where={"town": "York"})
    cards = list_cards(advisor("hybrid"), advice).split('class="mccf-card"')[1:]
    claims = [(card, *claim) for card in cards for claim in re.findall(r"(rooms|food) \(([+-])", card)]
    assert len(claims) > 10
    for card, criterion, sign in claims:
        assert re.search(rf"{criterion.capitalize()} [\d.]+ {'▲' if sign == '+' else '▼'}", card)
