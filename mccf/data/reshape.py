"""Ratings made from other ratings: a dense core, or several files joined."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mccf.data.columns import name_key
from mccf.data.order import row_order
from mccf.data.ratings import ANONYMOUS, VALIDATION, Ratings
from mccf.data.side_roles import SIDE_ROLES
from mccf.data.side_tables import SideTable
from mccf.data.spec import DataSpec
from mccf.errors import MccfError, counted, whole_number
from mccf.messages import Text


def dense_core(ratings: Ratings, least: int) -> Ratings:
    """Return the k-core: drop users and items with fewer than `least` ratings, until none is left."""
    if whole_number("min_ratings", least, 1) == 1:
        return ratings
    rows = np.arange(len(ratings))
    while len(rows):
        users = ratings.users[rows]
        items = ratings.items[rows]
        enough = (np.bincount(users)[users] >= least) & (np.bincount(items)[items] >= least)
        if enough.all():
            break
        rows = rows[enough]
    if not len(rows):
        raise MccfError(
            f"Nothing is left of {ratings.about.name} once every user and item must have {least} ratings.",
            Text("Lower {min_ratings}."),
        )
    if len(rows) == len(ratings) and ratings.about.min_ratings >= least:
        return ratings
    core = ratings.take(rows)
    about = replace(
        ratings.about,
        anonymous=0,
        min_ratings=max(least, ratings.about.min_ratings),
        set_aside={
            **ratings.about.set_aside,
            f"user or item with fewer than {least} ratings": len(ratings) - len(core),
        },
        notes=[
            *ratings.about.notes,
            f"With at least {least} ratings each, {len(core):,} of {len(ratings):,} ratings are left, "
            f"from {counted(core.n_users, 'user')} on {counted(core.n_items, 'item')}.",
        ],
    )
    # A spec thins the training file alone, so it can't tell of a core that was cut with the test rows in.
    spec = DataSpec()
    if ratings.spec.test is None:
        spec = replace(ratings.spec, min_ratings=max(int(least), ratings.spec.min_ratings))
    return replace(core, about=about, spec=spec)


def with_test_rows(train: Ratings, test: Ratings) -> Ratings:
    """Join training and test ratings into one table, in which `held_out` marks the test rows."""
    joined, is_test = _joined(train, test, "test")
    return _with_note_of_shared_pairs(
        replace(joined, held_out=is_test, spec=replace(train.spec, test=test.spec)), is_test
    )


def with_validation_rows(ratings: Ratings, validation: Ratings) -> Ratings:
    """Add the ratings that score the trials of a search. `held_out` marks them, beside any test rows."""
    joined, is_validation = _joined(ratings, validation, "validation")
    marks = np.where(is_validation, VALIDATION, 0).astype(np.int8)
    if ratings.held_out is not None:
        marks[~is_validation] = ratings.held_out
    return _with_note_of_shared_pairs(replace(joined, held_out=marks), is_validation)


def with_new_rows(old: Ratings, new: Ratings) -> Ratings:
    """Add later ratings, and their items' attributes. A row that is there already is not added again."""
    joined, is_new = _joined(old, new, f"new {new.digest[:8]}")
    rows = pd.DataFrame(joined.criteria_values).assign(user=joined.users, item=joined.items, overall=joined.overall)
    rows = rows.assign(time=joined.times)[joined.is_repeat | np.roll(joined.is_repeat, -1)]
    keys = pd.util.hash_pandas_object(rows, index=False)
    is_kept = np.ones(len(joined), bool)
    is_kept[keys.index[is_new[keys.index] & keys.isin(keys[~is_new[keys.index]])]] = False
    return replace(joined.take(is_kept), item_info=later_attributes(old, new))


def later_attributes(old: Ratings, new: Ratings) -> pd.DataFrame:
    """Return the items' attributes, with the new ones in place of the old wherever there are any."""
    if old.item_info.empty or new.item_info.empty:
        return old.item_info if new.item_info.empty else new.item_info
    columns = dict.fromkeys([*old.item_info, *new.item_info])
    return new.item_info.combine_first(old.item_info)[list(columns)]


def _with_note_of_shared_pairs(joined: Ratings, is_second: np.ndarray) -> Ratings:
    shared = int((joined.is_repeat[1:] & np.diff(is_second)).sum())
    if not shared:
        return joined
    note = f"{shared:,} user-item pairs are in both files, so their test ratings are not unseen."
    return replace(joined, about=replace(joined.about, notes=[*joined.about.notes, note]))


def _joined(train: Ratings, test: Ratings, part: str) -> tuple[Ratings, np.ndarray]:
    """Join two sets of ratings in the first one's columns. Also return a mask of the second one's rows."""
    test_criteria = dict(zip(map(name_key, test.criteria), test.criteria_values.T, strict=True))
    criteria = np.full((len(test), len(train.criteria)), np.nan)
    for column, name in enumerate(train.criteria):
        criteria[:, column] = test_criteria.get(name_key(name), np.nan)
    tested = [test.overall, *criteria.T]
    scales = [train.scale, *train.criteria_scales]
    for name, values, scale in zip(["overall", *train.criteria], tested, scales, strict=True):
        if ((values < scale.low) | (values > scale.high)).any():
            raise MccfError(
                f"The {part.split()[0]} ratings of {name!r} are not on the training scale, {scale}.",
                Text("Give both one {scale}."),
            )

    # One-off users are numbered within each file, and are not the same people.
    test_users = test.user_ids.where(~test.user_ids.str.startswith(ANONYMOUS), test.user_ids + f" ({part})")
    users, user_ids = _joint_codes(train.users, train.user_ids, test.users, test_users)
    items, item_ids = _joint_codes(train.items, train.item_ids, test.items, test.item_ids)
    order = row_order(users, items, lambda rows: [rows])
    times = None
    if train.times is not None:
        undated = np.full(len(test), np.datetime64("NaT", "s"))
        times = np.concatenate([train.times, undated if test.times is None else test.times])[order]
    weights = None
    if train.weights is not None:
        weights = np.append(train.weights, np.ones(len(test)) if test.weights is None else test.weights)[order]
    side = {}
    for role, snapshot in train.side_snapshots().items():
        both = snapshot.followed_by(test.side[role].aligned(), SIDE_ROLES[role].dtype)
        side[role] = SideTable(both.take(order))
    joined = replace(
        train,
        users=users[order],
        items=items[order],
        user_ids=user_ids,
        item_ids=item_ids,
        overall=np.concatenate([train.overall, test.overall])[order],
        criteria_values=np.concatenate([train.criteria_values, criteria])[order],
        times=times,
        weights=weights,
        held_out=None,
        side=side,
    )
    return joined, order >= len(train)


def _joint_codes(
    first: np.ndarray, first_ids: pd.Index, second: np.ndarray, second_ids: pd.Index
) -> tuple[np.ndarray, pd.Index]:
    """Return the codes of both sets of rows into their joint, sorted ids."""
    codes, ids = pd.factorize(first_ids.append(second_ids), sort=True)
    return codes[np.concatenate([first, second + len(first_ids)])].astype(np.int32), ids
