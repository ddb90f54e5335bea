"""What people do with `Ratings` in their own code."""

import numpy as np
import pandas as pd
import pytest

import mccf
from tests.helpers import small_ratings


@pytest.mark.parametrize("positions", [[300, 5, -1, 200], np.array([599, 200, 300, 5], np.uint16)])
def test_rows_keep_their_order_whatever_the_order_of_the_positions(positions):
    ratings = small_ratings()
    wanted = np.zeros(len(ratings), bool)
    wanted[positions] = True
    assert ratings.take(positions).digest == ratings.take(wanted).digest


def test_no_rows_cannot_be_fitted():
    nothing = small_ratings().take([])
    assert len(nothing.is_repeat) == 0
    with pytest.raises(mccf.MccfError, match="no ratings to learn from"):
        mccf.make_model("baseline").fit(nothing)


def test_one_part_of_the_side_data_needs_a_list():
    with pytest.raises(mccf.MccfError, match=r"as in \['text'\]"):
        small_ratings().keeping("text")


def test_attributes_of_mixed_types_are_refused_on_saving(tmp_path):
    frame = pd.DataFrame({"user": "al", "item": ["a", "b"], "overall": [1, 5]})
    ratings = mccf.read_ratings(frame, items=frame[["item"]].assign(price=[1, 2]))
    ratings.item_info["price"] = [1, "free"]
    with pytest.raises(mccf.MccfError, match="values of one type"):
        ratings.save(tmp_path / "ratings.npz")


@pytest.mark.parametrize("given", [{"Ox": 5}, {"item": ["Ox"], "overall": [5, 4]}, 5])
def test_a_newcomers_ratings_must_make_a_table(given):
    with pytest.raises(mccf.MccfError, match="dict of equally long columns"):
        mccf.make_model("popular").fit(small_ratings()).recommend_for(given)
