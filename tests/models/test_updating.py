"""What an update keeps, and what it stops listing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mccf
from mccf.models.registry import METHODS
from tests.helpers import quick_model, ratings_frame

OLD = ratings_frame(rows=900, items=40)
ALL = pd.concat([OLD, OLD[:5].assign(user="fresh")])
_MEANS = OLD.groupby("item")["overall"].mean()
ITEMS = pd.DataFrame({"price": 50 * _MEANS + np.random.default_rng(0).normal(0, 20, 40), "town": ["A", "B"] * 20})
ITEMS.loc["unrated"] = [300, "A"]
ITEMS = ITEMS.reset_index()


def reopened(model, folder):
    model.save(folder / "model.mccf")
    return mccf.load_model(folder / "model.mccf")


@pytest.fixture(scope="module", params=["ordinal", "hybrid"])
def described(request):
    return mccf.make_model(request.param, inner_folds=3).fit(mccf.read_ratings(OLD, items=ITEMS))


@pytest.mark.parametrize("items", [None, ITEMS[:10], ITEMS[["item", "town"]], ITEMS.assign(beds=range(41))])
def test_attributes_that_an_update_lacks_stay_as_they_were(described, items, tmp_path):
    model = reopened(described, tmp_path)
    assert model.update(mccf.read_ratings(OLD, items=items)) is model
    expected = model.update(mccf.read_ratings(ALL, items=ITEMS))
    newer = model.update(mccf.read_ratings(ALL, items=items))
    pd.testing.assert_frame_equal(newer.recommend(["1", "fresh"]), expected.recommend(["1", "fresh"]))
    dear, unknown = newer.predict("1", ["unrated", "unknown"])["expected"]
    assert dear > unknown


def test_a_model_that_stored_no_attributes_asks_for_them(described):
    earlier = described.update(mccf.read_ratings(ALL, items=ITEMS))
    earlier._trainset = replace(earlier.trainset, attributes=None)
    assert earlier.update(ALL) is earlier
    with pytest.raises(mccf.MccfError, match="Give the items file"):
        earlier.update(OLD)
    assert list(earlier.update(mccf.read_ratings(OLD, items=ITEMS)).trainset.attributes) == ["price", "town"]


@pytest.mark.parametrize("name", METHODS)
def test_no_method_lists_a_removed_item(name, tmp_path):
    model = quick_model(name).fit(OLD)
    gone = model.recommend("new", k=1)["item"].item()
    rest = OLD[OLD["item"] != gone]
    newer = reopened(model.update(rest), tmp_path)
    advisor = mccf.Advisor(newer, rest)
    lists = [
        newer.recommend(["1", "new"], k=99, include_rated=True),
        newer.similar(rest["item"].iloc[0], k=99),
        advisor.advise("1", k=99).items,
        *advisor.everyone(k=99, minimums={"food": 1}),
    ]
    if model.takes_new_users:
        lists.append(newer.recommend_for(rest[:3].drop(columns="user"), k=99))
    assert all(len(table) and gone not in set(table["item"]) for table in lists)
    assert gone in set(newer.update(OLD).recommend("new", k=99)["item"])


def test_removed_items_are_news():
    advisor = mccf.Advisor(quick_model("svd").fit(OLD), OLD[OLD["item"] != "100"])
    assert advisor.news == "svd no longer lists 1 item whose ratings have gone."


def test_ordinal_gives_a_new_item_the_usual_rating_though_rare_items_are_rated_low():
    random = np.random.default_rng(0)
    popularity = random.lognormal(0, 1.2, 800)
    item = random.choice(800, 4_000, p=popularity / popularity.sum())
    overall = np.clip(np.round(3.3 + 0.4 * np.log(popularity[item]) + random.normal(0, 0.8, 4_000)), 1, 5)
    frame = pd.DataFrame({"user": np.arange(4_000), "item": item, "overall": overall})
    model = quick_model("ordinal").fit(frame)
    for each in (model, model.update(frame[1:])):
        assert each.predict("new", "new")["expected"].item() == pytest.approx(overall.mean(), abs=0.1)
