from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import mccf
from mccf.data.datasets import demo as demo_module
from mccf.data.datasets.demo import make_demo
from mccf.data.splits import Split
from mccf.experiments.plan import Plan
from mccf.insight.example import example_item
from mccf.jobs.job import FIT
from mccf.models.registry import METHODS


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


def with_side_data():
    ratings = make_demo().ratings
    return ratings.to_frame().join(ratings.segments).join(ratings.outcomes)


def test_its_segments_and_comments_change_neither_its_ratings_nor_any_methods_job():
    ratings = make_demo().ratings
    assert ratings.digest == "1ebd38e9b3d090325ba7982550a5f9ed"
    for name in METHODS:
        spec = Plan().method_spec(name, {})
        assert spec.job(ratings, FIT, 0).key == spec.job(replace(ratings, side={}), FIT, 0).key, name


def test_the_trip_decides_what_drives_the_rating():
    criteria = make_demo().ratings.criteria
    drivers = {}
    for trip, stays in with_side_data().groupby("trip"):
        slopes = np.linalg.lstsq(stays[criteria].assign(constant=1), stays["overall"])[0][:-1]
        drivers[trip] = criteria[slopes.argmax()]
    assert drivers == {"Business": "service", "Family": "rooms", "Leisure": "value"}


def test_members_score_higher_and_the_way_of_booking_makes_no_difference():
    stays = with_side_data()
    means = stays.groupby("loyalty")["overall"].mean()
    assert means["Member"] > means["Not a member"] + 0.3
    assert stats.f_oneway(*(own for _, own in stays.groupby("booked")["overall"])).pvalue > 0.5


def test_the_likelihood_to_recommend_runs_from_0_to_10_and_follows_the_rating():
    stays = with_side_data()
    assert set(stays["likelihood_to_recommend"]) == set(range(11))
    assert 0.6 < stays["likelihood_to_recommend"].corr(stays["overall"]) < 0.9


def test_comments_are_written_only_when_they_are_used(monkeypatch):
    monkeypatch.setattr(demo_module, "write_comments", lambda *_: 1 / 0)
    ratings = make_demo.__wrapped__(size=2_000).ratings
    assert ratings.take(ratings.overall < 3).side_columns()["text"] == ["synthetic_comment"]
    assert ratings.keeping(["attributes"]).side_digest(["attributes"])
    with pytest.raises(ZeroDivisionError):
        len(ratings.texts)


def test_a_comments_tone_follows_the_stays_own_criteria():
    ratings = make_demo().ratings
    stays, comments = ratings.to_frame(), ratings.texts["synthetic_comment"]
    assert 0.2 < (comments == "").mean() < 0.4
    for criterion, praise, blame in [("service", "attentive", "rude"), ("cleanliness", "spotless", "filthy")]:
        pleased, displeased = (stays[criterion][comments.str.contains(word)].mean() for word in (praise, blame))
        assert pleased > 4.5 and displeased < 2.5


def test_the_planted_themes_are_found_and_of_those_only_the_troubles_hurt():
    mentions = make_demo().comments().mentions
    table = mccf.themes("demo")
    comments = make_demo().ratings.texts["synthetic_comment"].str.lower()
    planted = []
    for words in table["words"]:
        likeness = mentions.corrwith(comments.str.contains(rf"\b(?:{'|'.join(words)})s?\b"))
        planted.append(likeness.idxmax() if likeness.max() > 0.8 else None)
    found = table.assign(planted=planted).dropna(subset="planted")
    assert set(found["planted"][found["flagged"] & (found["effect"] < -0.5)]) == {"building work", "fees"}
    assert found["planted"].nunique() >= 12


def test_the_hotel_shown_first_has_building_work_which_grows():
    demo = make_demo()
    hotel = example_item(demo.ratings)
    assert hotel in demo.comments().troubled["building work"]
    worst = mccf.themes("demo", hotel).iloc[0]
    assert "drilling" in worst["words"] and worst["flagged"] and worst["share"] > 3 * worst["peers"]
    by_year = demo.comments().mentions["building work"].groupby(demo.ratings.times.astype("datetime64[Y]")).mean()
    assert by_year.iloc[-1] > 2 * by_year.iloc[0]
