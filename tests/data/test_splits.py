import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mccf
from mccf.data.reshape import with_test_rows
from mccf.data.splits import Split
from tests.helpers import ratings_frame, small_ratings

FRAME = ratings_frame(200, 30, 10)
WITH_REPEATS = mccf.read_ratings(pd.concat([FRAME, FRAME[:60].assign(date=FRAME["date"][60:120].to_numpy())]))


@given(st.sampled_from(["random", "user", "item", "time"]), st.integers(2, 7), st.integers(0, 99))
def test_no_pair_is_on_both_sides(kind, folds, seed):
    ratings, tested = WITH_REPEATS, 0
    for fold in range(folds):
        train, test = Split(kind, folds, seed).masks(ratings, fold)
        pairs = ratings.users * 100 + ratings.items
        assert test.any() and not set(pairs[train]) & set(pairs[test])
        if kind == "user":
            assert not set(ratings.users[train]) & set(ratings.users[test])
        if kind == "item":
            assert not set(ratings.items[train]) & set(ratings.items[test])
        if kind == "time":
            assert ratings.times[train].max() < ratings.times[test].min()
        tested += test
    assert tested.max() == 1 and (kind == "time" or tested.min() == 1)


def test_the_seed_decides_the_folds():
    first, again, other = (Split(seed=seed).masks(WITH_REPEATS, 0)[1] for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_too_few_ratings_or_no_dates():
    with pytest.raises(mccf.MccfError, match="5 folds need"):
        Split().check(small_ratings(rows=4))
    with pytest.raises(mccf.MccfError, match="at least 11 items, and there are 10"):
        Split("item", 11).check(WITH_REPEATS)
    with pytest.raises(mccf.MccfError, match="needs dates"):
        Split("time").check(mccf.read_ratings(FRAME.drop(columns="date")))


def test_a_published_split_is_taken_as_it_is():
    train, test = mccf.read_ratings(FRAME[:150]), mccf.read_ratings(FRAME[150:])
    joined = with_test_rows(train, test)
    for part, rows in zip((train, test), Split("given").masks(joined, 0), strict=True):
        pd.testing.assert_frame_equal(joined.take(rows).to_frame(), part.to_frame())


def test_the_dense_core_is_what_repeated_filtering_leaves():
    frame = ratings_frame(300, 70, 50)
    expected = frame
    for _ in range(50):
        expected = expected[
            np.minimum(*(expected.groupby(side)[side].transform("size") for side in ("user", "item"))) >= 4
        ]
    core = mccf.read_ratings(frame, min_ratings=4)
    assert core.digest == mccf.read_ratings(expected).digest and f"{len(expected)} of 300" in core.about.notes[-1]
    with pytest.raises(mccf.MccfError, match="Nothing is left"):
        mccf.read_ratings(frame, min_ratings=30)
