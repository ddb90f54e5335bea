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


@given(st.sampled_from(["random", "user", "item", "time", "per-user"]), st.integers(2, 7), st.integers(0, 99))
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
    assert tested.max() == 1 and (kind in ("time", "per-user") or tested.min() == 1)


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


@pytest.mark.parametrize("column", ["overall", "food"])
def test_test_rows_on_another_scale_are_refused(column):
    test = mccf.read_ratings(FRAME.assign(**{column: 2 * FRAME[column]}), scale={column: (1, 10)})
    with pytest.raises(mccf.MccfError, match=f"'{column}' are not on the training scale"):
        with_test_rows(mccf.read_ratings(FRAME), test)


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


SPARSE = mccf.read_ratings(pd.concat([FRAME[:70], FRAME[:20].assign(date=FRAME["date"][100:120].to_numpy())]))
ITEMS_RATED = SPARSE.to_frame().groupby("user")["item"].nunique()


def sides(ratings, split, fold=0):
    return [ratings.to_frame(times=True)[rows] for rows in split.masks(ratings, fold)]


def test_per_user_deals_each_users_items_evenly():
    counts = []
    for fold in range(3):
        train, test = sides(SPARSE, Split("per-user", 3), fold)
        assert set(test["user"]) <= set(train["user"]) and len(train) + len(test) == len(SPARSE)
        counts.append(test.groupby("user")["item"].nunique())
    counts = pd.concat(counts, axis=1).fillna(0)
    assert counts.sum(axis=1).to_dict() == ITEMS_RATED[ITEMS_RATED > 1].to_dict() != ITEMS_RATED.to_dict()
    assert (counts.max(axis=1) - counts.min(axis=1)).max() == 1 and np.ptp(counts.sum().to_numpy()) <= 1


def test_leave_one_out_tests_the_latest_or_a_random_rating():
    split = Split("leave-one-out")
    train, test = sides(SPARSE, split)
    latest = SPARSE.to_frame(times=True).groupby("user")["time"].max()
    assert split.folds == 1 and list(zip(test["user"], test["time"], strict=True)) == list(
        latest[ITEMS_RATED > 1].items()
    )
    assert train.merge(test, on=["user", "item"]).empty and set(train["user"]) == set(ITEMS_RATED.index)
    undated = mccf.read_ratings(FRAME.drop(columns="date"))
    first, second = (sides(undated, Split("leave-one-out", seed=seed))[1] for seed in (1, 2))
    assert first["user"].tolist() == second["user"].tolist() and first["item"].tolist() != second["item"].tolist()


@pytest.mark.parametrize("kind", ["random", "user", "item", "time", "per-user"])
def test_a_holdout_tests_its_share(kind):
    split = Split(kind, holdout=0.3)
    train, test = sides(mccf.read_ratings(FRAME), split)
    assert split.folds == 1 and len(test) / len(FRAME) == pytest.approx(0.3, abs=0.04)
    if kind in ("user", "item"):
        assert not set(train[kind]) & set(test[kind])
    if kind == "time":
        assert train["time"].max() < test["time"].min()
    train, test = sides(WITH_REPEATS, split)
    assert train.merge(test, on=["user", "item"]).empty


def test_stored_and_inner_splits():
    assert Split().stored() == {"kind": "random", "folds": 5, "seed": 42}
    assert Split(**Split("user", holdout=0.1).stored()) == Split("user", holdout=0.1)
    assert Split("given").inner(1) == Split("random", holdout=0.2)
    assert Split("time", holdout=0.5).inner(3) == Split("time", 3)
    assert Split("leave-one-out").inner(1) == Split("leave-one-out")


def test_splits_that_cannot_be_cut():
    for holdout in (0, 1, 20, "0.2", float("nan")):
        with pytest.raises(mccf.MccfError, match="between 0 and 1"):
            Split(holdout=holdout)
    with pytest.raises(mccf.MccfError, match="no share to choose"):
        Split("leave-one-out", holdout=0.2)
    for kind in ("per-user", "leave-one-out"):
        with pytest.raises(mccf.MccfError, match="at least two items"):
            Split(kind).check(mccf.read_ratings(FRAME.drop_duplicates("user")))
