"""A second reading and a test file follow the recipe of the first reading."""

import pandas as pd
import pytest

import mccf
from mccf.data.datasets.catalogue import read_test_ratings
from mccf.data.ratings import SIDE_DATA
from mccf.data.reading.options import merge_options
from tests.data.appending import keep
from tests.helpers import ratings_frame, real_data

WORDS = {1: "Very dissatisfied", 2: "Dissatisfied", 3: "Neutral", 4: "Satisfied", 5: "Very satisfied"}
NUMBERS = ratings_frame()
FRAME = NUMBERS.rename(columns={"user": "Gast"}).assign(
    Gast=NUMBERS["user"].mask(NUMBERS.index % 7 == 0, ""),
    rooms=NUMBERS["rooms"].map(WORDS),
    wait=NUMBERS["food"][::-1].to_numpy(),
    trip=["work", "family"] * 300,
)
FIRST = {"user": "Gast", "reverse": ["wait"], "scale": {"overall": (0, 6), "food": (1, 7)}}


@pytest.mark.parametrize(
    "later",
    [
        {"missing": ["5"], "ignore": ["rooms"]},
        {"missing": ["Satisfied"]},
        {"scale": {"wait": (1, 10)}},
        {"scale": (0, 10)},
        {"reverse": ["wait", "food"]},
        {"reverse": []},
        {"levels": list(WORDS.values())[::-1]},
        {"ignore": ["rooms", "trip"]},
        {"segments": []},
        {"time": "none"},
        {"user": "Gast", "min_ratings": 5},
    ],
    ids=str,
)
def test_further_options_give_what_the_file_would(later):
    first = FIRST | {"scale": {"": (0, 6), "food": (1, 7), "wait": (1, 5)}}
    expected = mccf.read_ratings(FRAME, **merge_options(first, later))
    for source in (keep("a", FRAME, **first), mccf.read_ratings(FRAME, **first)):
        again = mccf.read_ratings(source, **later)
        pd.testing.assert_frame_equal(again.to_frame(times=True), expected.to_frame(times=True))
        assert (again.digest, again.side_digest(SIDE_DATA)) == (expected.digest, expected.side_digest(SIDE_DATA))
        assert (again.about.set_aside, again.about.roles) == (expected.about.set_aside, expected.about.roles)
        assert again.about.ignored.keys() == expected.about.ignored.keys()


def test_rows_that_a_second_reading_drops_are_reported():
    assert mccf.read_ratings("demo", missing=["5"]).about.set_aside == {"no overall rating": 9_400}


def test_a_public_data_set_keeps_its_own_markers_beside_those_that_are_given():
    real_data("lounges")
    usual = mccf.read_ratings("lounges")
    assert mccf.read_ratings("lounges", missing=["99"]).digest == usual.digest


def test_a_saved_file_keeps_the_recipe(tmp_path):
    ratings = mccf.read_ratings(FRAME, **FIRST)
    ratings.save(tmp_path / "ratings.npz")
    assert mccf.Ratings.load(tmp_path / "ratings.npz").recipe == ratings.recipe


def test_a_test_file_has_the_levels_and_directions_of_the_training_file():
    train = mccf.read_ratings(FRAME, **FIRST)
    without_neutral = FRAME[FRAME["rooms"] != "Neutral"]
    assert mccf.read_ratings(without_neutral, **FIRST).criteria_scales[0] == (1, 4)
    test = read_test_ratings(without_neutral, train)
    assert test.digest == mccf.read_ratings(without_neutral, levels=WORDS.values(), **FIRST).digest
