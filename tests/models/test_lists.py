"""Lists: hybrid's scores, among, include_rated, similar, and updates without a refit."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import mccf
from mccf.models.registry import METHODS, model_class
from tests.helpers import quick_model, ratings_frame

FRAME = ratings_frame()
every_method = pytest.mark.parametrize("name", METHODS)
learning_methods = pytest.mark.parametrize("name", [name for name in METHODS if model_class(name).takes_new_ratings])


@cache
def fitted(name):
    return quick_model(name).fit(FRAME)


def with_rows(frame, *rows):
    added = pd.DataFrame(rows, columns=["user", "item", "overall"]).assign(date=pd.Timestamp("2026-01-06"))
    return pd.concat([frame, added.assign(rooms=added["overall"], food=added["overall"])])


@cache
def towns():
    """People stay in one town of 30, and too seldom for ratings alone to link its hotels. Dear hotels are better."""
    random = np.random.default_rng(0)
    price = random.uniform(50, 400, 600)
    items = pd.DataFrame({"item": range(600), "town": [f"Town{n // 20}" for n in range(600)], "price": price})
    user = np.repeat(np.arange(1_500), 2)
    item = 20 * random.integers(30, size=1_500)[user] + random.integers(20, size=len(user))
    overall = np.clip(np.round(2 + price[item] / 130 + random.normal(0, 0.5, len(user))), 1, 5)
    return pd.DataFrame({"user": user, "item": item, "overall": overall}), items


@cache
def fitted_on_towns(name):
    frame, items = towns()
    return quick_model(name).fit(mccf.read_ratings(frame[frame["item"] % 10 > 0], items=items))


def test_hybrid_predicts_as_ordinal_does():
    hybrid, ordinal = (mccf.make_model(name, inner_folds=3).fit(FRAME) for name in ("hybrid", "ordinal"))
    for ask in ("predict", "probabilities"):
        predicted, expected = (getattr(model, ask)(FRAME["user"], "103") for model in (hybrid, ordinal))
        pd.testing.assert_frame_equal(predicted, expected, check_exact=True)
    pd.testing.assert_frame_equal(hybrid.recommend(["7", "new"], rank_by="rating"), ordinal.recommend(["7", "new"]))


@pytest.mark.parametrize("n_ratings", [0, 1, 3])
def test_hybrids_score_is_a_chance_of_picking_times_one_of_liking_less_the_risk(n_ratings):
    now = with_rows(FRAME, *(("new", item, 5) for item in ["101", "102", "103"][:n_ratings])) if n_ratings else FRAME
    model = fitted("hybrid").update(now)
    listed = model.recommend("new", k=99)
    levels = model.probabilities("new", listed["item"])
    liking = levels[[4, 5]].sum(axis=1)
    caution = model.settings.caution / n_ratings**2 if n_ratings else 0
    merit = np.maximum(liking - caution * levels[[1, 2]].sum(axis=1), 0.02 * liking)
    assert (listed["score"] / merit).sum() == pytest.approx(1, abs=0.01)


def test_hybrid_follows_a_new_guest_to_their_town_and_prefers_its_good_hotels():
    price = towns()[1]["price"]
    listed = fitted_on_towns("hybrid").recommend_for({"item": [41], "overall": [5]}, k=8)["item"].astype(int)
    assert (listed // 20 == 2).all() and price[listed].mean() > price[40:60].mean() + 30


def test_hybrids_similar_items_share_the_town():
    assert (fitted_on_towns("hybrid").similar(41, k=8)["item"].astype(int) // 20 == 2).all()


def test_ordinal_predicts_a_new_item_from_its_attributes(tmp_path):
    frame, items = towns()
    test = frame[frame["item"] % 10 == 0]
    fitted_on_towns("ordinal").save(tmp_path / "model.mccf")
    predicted = mccf.load_model(tmp_path / "model.mccf").predict(test["user"], test["item"])["expected"]
    truth = 2 + items["price"][test["item"]].to_numpy() / 130
    assert np.abs(predicted - truth).mean() < 0.2 < np.abs(truth - truth.mean()).mean() / 3


def test_attributes_that_tell_nothing_change_nothing():
    frame, items = towns()
    noise = items.assign(price=np.random.default_rng(1).permutation(items["price"]))[["item", "price"]]
    predicted, expected = (
        quick_model("ordinal").fit(ratings).predict(frame["user"], frame["item"])
        for ratings in (mccf.read_ratings(frame, items=noise), frame)
    )
    pd.testing.assert_frame_equal(predicted, expected, check_exact=True)


@every_method
def test_among_keeps_the_order_and_include_rated_adds_the_rated(name):
    model = fitted(name)
    whole = model.recommend("7", k=99)
    some = whole["item"][1::3].tolist()
    rated = FRAME.loc[FRAME["user"] == "7", "item"].tolist()
    assert model.recommend("7", among=[*some[::-1], *rated, "unknown"])["item"].tolist() == some
    everything = model.recommend("7", k=99, include_rated=True)
    assert sorted(everything["item"]) == sorted([*whole["item"], *rated])
    assert everything.loc[~everything["item"].isin(rated), "item"].tolist() == whole["item"].tolist()
    assert model.recommend("7", among=[]).empty


def test_similar_items_against_sets():
    raters = FRAME.groupby("item")["user"].agg(set)
    cosines = raters.map(
        lambda users: len(users & raters["103"]) / np.sqrt((len(users) + 5) * (len(raters["103"]) + 5))
    )
    actual = fitted("svd").similar(103, k=5).set_index("item")["score"]
    np.testing.assert_allclose(actual, cosines[actual.index])
    np.testing.assert_allclose(actual, cosines.drop("103").nlargest(5))


@every_method
def test_after_an_update_no_list_holds_what_was_rated_since(name, tmp_path):
    model = fitted(name)
    before = model.recommend(["7", "new"], k=99)
    best = before.groupby("user").head(2)
    now = with_rows(FRAME, *best[["user", "item"]].assign(overall=1).to_numpy())
    model.update(now).save(tmp_path / "newer.mccf")
    newer = mccf.load_model(tmp_path / "newer.mccf")
    after = newer.recommend(["7", "new"], k=99)
    assert len(after) == len(before) - 4 and after.merge(best, on=["user", "item"]).empty
    assert len(newer.recommend("another stranger", k=99)) == 25
    pd.testing.assert_frame_equal(model.recommend(["7", "new"], k=99), before, check_exact=True)
    assert model.update(FRAME) is model and newer.update(now) is newer


@learning_methods
def test_an_update_takes_in_new_people_and_items_and_lets_go_of_removed_ones(name):
    fans = FRAME.loc[FRAME["item"] == "103", "user"]
    now = with_rows(FRAME[FRAME["item"] != "110"], *((fan, "0 first", 5) for fan in fans), ("new", "103", 5))
    newer, refitted = fitted(name).update(now), quick_model(name).fit(now)
    listed, expected = (model.recommend("new", k=99).set_index("item")["score"] for model in (newer, refitted))
    assert set(listed.index) == set(expected.index) == set(now["item"]) - {"103"}
    least = 0.5 if name == "hybrid" else 0.7  # these picks are random, so a refitted ranker learns other noise
    assert listed.corr(expected) > least and newer.similar("103", k=1)["item"].item() == "0 first"
    if name != "popular":
        assert "0 first" in listed.index[:8]


@pytest.mark.parametrize("name", ["hybrid", "ordinal"])
def test_new_low_ratings_lower_their_item_and_their_author(name):
    now = with_rows(
        FRAME, *((f"new {n}", "103", 1) for n in range(40)), *(("grump", str(n), 1) for n in range(110, 120))
    )
    before, after = (
        model.predict(["anyone", "grump"], ["103", "104"])["expected"]
        for model in (fitted(name), fitted(name).update(now))
    )
    assert (after < before - 0.5).all()


def test_an_update_sees_changed_and_missing_attributes():
    frame, items = towns()
    frame = frame[frame["item"] % 10 > 0]
    model = fitted_on_towns("hybrid")
    moved = model.update(
        mccf.read_ratings(frame, items=items.assign(town=items["town"].mask(items["item"] == 41, "Town9")))
    )
    assert (moved.similar(41, k=18)["item"].astype(int) // 20 == 9).sum() >= 9
    assert np.isfinite(model.update(frame).recommend(["1", "new"])["score"]).all()


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: fitted("hybrid").update(FRAME.drop(columns="food")), "other criteria"),
        (lambda: fitted("hybrid").update(FRAME.assign(overall=2 * FRAME["overall"])), "outside this model's scale"),
        (lambda: fitted("svd").update(FRAME.assign(item="x" + FRAME["item"])), "none of its items"),
        (lambda: fitted("svd").recommend("7", among=["x"]), "none of the items"),
        (lambda: fitted("svd").recommend("7", rank_by="chance"), "hybrid can"),
        (lambda: fitted("popular").recommend("7", rank_by="rating"), "predicts no ratings"),
        (lambda: fitted("hybrid").recommend("7", rank_by="ratings"), "Did you mean 'rating'"),
        (lambda: fitted("hybrid").similar("x"), "no item 'x'"),
    ],
)
def test_mistakes_are_named(ask, words):
    with pytest.raises(mccf.MccfError, match=words):
        ask()


def test_hybrid_serves_strangers_and_newcomers_on_data_that_has_none():
    """Everyone has twenty ratings, all within one of two circles of items, whose first items are the most chosen."""
    random = np.random.default_rng(0)
    appeal = 1 / np.arange(2, 62)
    rows = [
        (user, 60 * (user % 2) + item, 4 + random.integers(2))
        for user in range(300)
        for item in random.choice(60, 20, replace=False, p=appeal / appeal.sum())
    ]
    model = quick_model("hybrid").fit(pd.DataFrame(rows, columns=["user", "item", "overall"]))
    assert (model.recommend("stranger")["item"].astype(int) % 60 < 8).all()
    assert model.recommend_for({"item": [70], "overall": [5]}, k=5)["item"].astype(int).between(60, 68).all()


@pytest.mark.parametrize("name", ["svd", "ordinal", "hybrid", "dmccf"])
def test_lists_made_in_threads_are_the_single_lists_in_the_order_asked(name, monkeypatch):
    monkeypatch.setattr("mccf.models.scoring._SCORES_AT_ONCE", 1)
    ratings = mccf.read_ratings(ratings_frame(rows=400, users=500, items=8))  # most have one rating, and many a twin
    model = quick_model(name).fit(ratings)
    users = ["nobody", *ratings.user_ids[::-1]]
    together = model.recommend(users, 3)
    assert together["user"].unique().tolist() == users
    alone = pd.concat([model.recommend(user, 3) for user in users[::5]], ignore_index=True)
    pd.testing.assert_frame_equal(together[together["user"].isin(users[::5])].reset_index(drop=True), alone, atol=1e-4)


def test_only_people_with_the_very_same_rating_share_a_list():
    alike = {"overall": 4, "rooms": 4, "food": 4}
    people = {"ann": alike, "bob": alike | {"food": 1}, "cat": alike, "dan": alike | {"food": None}, "eve": alike}
    frame = ratings_frame(rows=400, users=100, items=8)
    added = pd.DataFrame([{"user": user, **stars} for user, stars in people.items()]).assign(item=frame["item"][0])
    model = quick_model("ordinal").fit(pd.concat([frame, added]))
    users = ["eve", "nobody", "bob", "ann", "dan", "cat"]
    together = model.recommend(users, 3)
    alone = pd.concat([model.recommend(user, 3) for user in users], ignore_index=True)
    pd.testing.assert_frame_equal(together, alone, atol=1e-6, rtol=0)
    assert together.groupby("user")["score"].max()[["ann", "bob", "dan"]].round(4).nunique() == 3
