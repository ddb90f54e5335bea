"""What columns' names say about their roles."""

import io

import numpy as np
import pandas as pd
import pytest

import mccf
from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.recommend.advisor import Advisor
from mccf.recommend.people import past_ratings
from mccf.report.study.folds import fold_files
from tests.helpers import ratings_frame

OURS = ["user", "item", "overall", "expected", "rank", "score", "time", "date", "name", "chance", "reviews", "reason"]
OURS += ["unbeaten", "Overall"]


def with_food_called(name):
    frame = ratings_frame().rename(columns={"user": "guest", "item": "hotel", "overall": "stars", "date": "when"})
    frame = frame.assign(food=2 * frame["food"]).rename(columns={"food": name})
    return mccf.read_ratings(frame, criteria=["rooms", name])


def assert_same_cells(found, expected):
    assert found.columns.is_unique
    pd.testing.assert_frame_equal(found.set_axis(expected.columns, axis=1), expected)


@pytest.mark.parametrize("name", OURS)
def test_a_criterion_with_one_of_our_names_overwrites_nothing(name):
    def tables(ratings):
        model = mccf.make_model("item-median").fit(ratings)
        advisor = Advisor(model, ratings)
        advice = advisor.advise("7")
        return [
            mccf.read_ratings(ratings, missing=[99]).to_frame(times=True),
            *(pd.read_csv(io.StringIO(make())) for _, make in fold_files(ratings, Split(folds=2))),
            past_ratings(ratings, "7"),
            model.recommend("7"),
            advice.items.drop(columns="reason"),
            advice.pareto(*advisor.criteria_columns.values()),
        ]

    for found, expected in zip(tables(with_food_called(name)), tables(with_food_called("food")), strict=True):
        assert_same_cells(found, expected)


def test_a_stored_criterion_called_time_keeps_its_name_and_digest(tmp_path):
    text = {"user": ["a", "b"], "item": "Ox", "overall": [4, 2], "time": [5, 1], "date": ["2024-03-25", "2024-03-26"]}
    mccf.read_ratings(pd.DataFrame(text)).save(tmp_path / "ratings.npz")
    stored = Ratings.load(tmp_path / "ratings.npz")
    assert stored.digest == "3bdb752d57faadfe5b284ed1dc5c2dd4"  # as 0.2.0 gives it
    assert list(stored.to_frame(times=True)) == ["user", "item", "overall", "time", "time (date)"]
    assert mccf.read_ratings(stored.to_frame(times=True)).digest == stored.digest


def test_a_renamed_criterion_does_not_take_the_name_of_another():
    frame = ratings_frame().rename(columns={"rooms": "score", "food": "score (criterion)"})
    ratings = mccf.read_ratings(frame, criteria=["score", "score (criterion)"])
    assert ratings.criteria == ["score (criterion 2)", "score (criterion)"]


def test_attributes_with_our_names_are_all_kept():
    names = ["name", "rank", "rank (attribute)", "unbeaten", "food"]
    items = pd.DataFrame({"item": np.arange(100, 125), "title": "Inn"} | {name: f"my {name}" for name in names})
    ratings = mccf.read_ratings(ratings_frame(), items=items)
    advice = Advisor(mccf.make_model("item-median").fit(ratings), ratings).advise("7")
    first = advice.pareto("rooms", "food").iloc[0]
    assert first["name"] == "Inn"
    assert {f"my {name}" for name in names} <= set(first)
