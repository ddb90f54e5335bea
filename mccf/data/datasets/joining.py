"""Ratings followed by a later export of them, in which the rows that both hold count once.

Rows are matched one to one, so three equal rows in the export against two that are here make one new row.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mccf.data.columns import name_key
from mccf.data.ids import as_text
from mccf.data.old_ids import without_marks
from mccf.data.order import criteria_order, row_order
from mccf.data.ratings import Ratings
from mccf.data.reading.reader import ANONYMOUS
from mccf.data.scale import Scale
from mccf.data.side_roles import SIDE_ROLES
from mccf.data.side_tables import SideTable, Snapshot
from mccf.data.spec import DataSpec
from mccf.errors import MccfError

_ENOUGH_TO_SHOW_A_SCALE = 30  # ratings; fewer may well miss its top


@dataclass(frozen=True)
class Joined:
    ratings: Ratings
    known: int  # rows of the export that were here already
    doubtful: int  # those of them with neither user nor date, which may be other people's equal answers


@dataclass(frozen=True)
class _Stack:
    """One part of the old rows and then of the new, in the columns of both."""

    frame: pd.DataFrame
    shared: list[str]  # the columns that both have

    @classmethod
    def of(cls, old: pd.DataFrame, new: pd.DataFrame) -> "_Stack":
        new = _spelt_as(new, old)
        shared = [name for name in old.columns if name in new.columns]
        return cls(pd.concat([old, new], ignore_index=True), shared)


def join(old: Ratings, new: Ratings, overlap: bool = True) -> Joined:
    """A row that both hold keeps its values, and the export fills its blanks. Without `overlap`, every row is new."""
    _check_roles(old, new)
    scales = _criteria_scales(old, new)
    main = _Stack.of(_main_columns(old), _main_columns(new))
    criteria = _Stack.of(*(pd.DataFrame(one.criteria_values, columns=one.criteria) for one in (old, new)))
    side = {role: _Stack.of(_side_columns(old, role), _side_columns(new, role)) for role in SIDE_ROLES}

    pairs = _same_rows(main, criteria, list(side.values()), len(old)) if overlap else np.empty((0, 2), int)
    untraceable = main.frame.reindex(columns=["user", "time"]).isna().all(axis=1).to_numpy()
    for _, texts in side["text"].frame.items():  # two people don't write the same sentence
        untraceable = untraceable & ~(texts.astype("str").str.len() > 30).to_numpy()
    ratings = _assemble(
        replace(old, item_info=_attributes(old.item_info, new.item_info)),
        _merged(main, pairs),
        _merged(criteria, pairs),
        scales,
        {role: _merged(stack, pairs) for role, stack in side.items() if len(stack.frame.columns)},
    )
    return Joined(ratings, len(pairs), int(untraceable[pairs[:, 1]].sum()))


def _check_roles(old: Ratings, new: Ratings) -> None:
    """Rows that lack one of these could never be matched with rows that have it."""
    for role in ("user", "item", "overall"):
        if _has(old, role) != _has(new, role):
            having, lacking = (old, new) if _has(old, role) else (new, old)
            raise MccfError(
                f"{having.about.name} has a column for the {role}, and {lacking.about.name} has none. "
                f"Read both alike with `{role}=`, or keep the file as a data set of its own."
            )


def _has(ratings: Ratings, role: str) -> bool:
    return ratings.has_overall if role == "overall" else role in ratings.about.roles


def _criteria_scales(old: Ratings, new: Ratings) -> dict[str, Scale]:
    """By `name_key`. The scales that are here stay, and the export must fit them."""
    _check_scale("The overall rating", new.overall, new.scale, old.scale)
    scales = {name_key(name): scale for name, scale in zip(old.criteria, old.criteria_scales, strict=True)}
    reversed_names = {name_key(name) for name in new.spec.options.get("reverse", [])}
    for name, values, scale in zip(new.criteria, new.criteria_values.T, new.criteria_scales, strict=True):
        wanted = scales.setdefault(name_key(name), scale)
        if name_key(name) in reversed_names and scale != wanted:
            raise MccfError(f"{name!r} was reversed on {scale}, and the data set's scale is {wanted}. Give `scale=`.")
        _check_scale(repr(name), values, scale, wanted)
    return scales


def _check_scale(what: str, values: np.ndarray, found: Scale, wanted: Scale) -> None:
    rated = values[~np.isnan(values)]
    if ((rated < wanted.low) | (rated > wanted.high)).any():
        raise MccfError(
            f"{what} runs from {rated.min():g} to {rated.max():g} in the file, and the data set's scale is {wanted}. "
            "Give any values that mean unrated in `missing=`, or keep the file as a data set of its own."
        )
    if found.high != wanted.high and len(rated) >= _ENOUGH_TO_SHOW_A_SCALE:
        raise MccfError(
            f"{what} seems to be on a scale of {found} in the file, and the data set's is {wanted}. "
            "If the scale has not changed, give it in `scale=`."
        )


def _main_columns(ratings: Ratings) -> pd.DataFrame:
    # One-off users are numbered within each file, so their numbers say nothing.
    named = ratings.user_ids.where(~ratings.user_ids.str.startswith(ANONYMOUS))
    columns = {
        "user": without_marks(named).take(ratings.users),
        "item": without_marks(ratings.item_ids).take(ratings.items),
        "overall": ratings.overall,
    }
    if ratings.times is not None:
        columns["time"] = ratings.times
    return pd.DataFrame(columns)


def _side_columns(ratings: Ratings, role: str) -> pd.DataFrame:
    """With NaN for every blank, and without categories, which differ from file to file."""
    frame = ratings.side[role].aligned().frame()
    return frame if SIDE_ROLES[role].dtype == "float64" else frame.astype("str").replace("", np.nan)


def _spelt_as(frame: pd.DataFrame, model: pd.DataFrame) -> pd.DataFrame:
    spellings = {name_key(name): name for name in model.columns if name not in frame.columns}
    return frame.rename(columns=lambda name: spellings.pop(name_key(name), name))


def _same_rows(main: _Stack, criteria: _Stack, side: list[_Stack], first_new: int) -> np.ndarray:
    """Pairs of an old row and the new row that repeats it."""
    everything = pd.concat([stack.frame[stack.shared] for stack in (main, criteria, *side)], axis=1, ignore_index=True)
    equal = _pair_off(everything, first_new)
    if "time" not in main.shared:
        return equal
    # A user and a date tell a review even after its text was edited, or a blank was filled in.
    rest = main.frame.drop(index=equal.ravel()).dropna(subset=["user", "time"])
    edited = _pair_off(rest, first_new)
    values = criteria.frame.to_numpy(float)
    disagree = np.abs(values[edited[:, 0]] - values[edited[:, 1]]) > 0
    return np.concatenate([equal, edited[~disagree.any(axis=1)]])


def _pair_off(keys: pd.DataFrame, first_new: int) -> np.ndarray:
    """The nth old row with some values goes with the nth new row that has them."""
    kinds = keys.groupby(list(keys.columns), dropna=False, sort=False).ngroup()
    rows = pd.DataFrame({"kind": kinds, "row": keys.index, "is_new": keys.index >= first_new})
    rows["turn"] = rows.groupby(["kind", "is_new"]).cumcount()
    pairs = rows[~rows["is_new"]].merge(rows[rows["is_new"]], on=["kind", "turn"], suffixes=("_old", "_new"))
    return pairs[["row_old", "row_new"]].to_numpy(int)


def _merged(stack: _Stack, pairs: np.ndarray) -> pd.DataFrame:
    old_rows, new_rows = pairs.T
    repeated = stack.frame.take(new_rows).set_axis(old_rows)
    return stack.frame.drop(index=new_rows).fillna(repeated).reset_index(drop=True)


def _attributes(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The export's values win, since names and prices change."""
    if not old.empty:
        old = old[old.index == without_marks(old.index.astype("str"))]
    if old.empty or new.empty:
        return new if old.empty else old
    new = _spelt_as(new, old)
    both = pd.concat([old, new])
    for name in both.columns:
        if pd.api.types.is_object_dtype(both[name]):  # numbers in one file, and words in the other
            both[name] = both[name].map(as_text, na_action="ignore").astype("str")
    return both.groupby(level=0).last()


def _assemble(
    old: Ratings, main: pd.DataFrame, criteria: pd.DataFrame, scales: dict[str, Scale], side: dict[str, pd.DataFrame]
) -> Ratings:
    """In the reader's order of rows, so that the result is what reading one whole export would give."""
    users, user_ids = pd.factorize(main["user"], sort=True)
    items, item_ids = pd.factorize(main["item"], sort=True)
    anonymous = int((users < 0).sum())
    users[users < 0] = len(user_ids)
    names = list(criteria.columns)
    values = criteria.to_numpy(float)
    overall = main["overall"].to_numpy()
    times = main["time"].to_numpy("datetime64[s]") if "time" in main else None
    snapshots = {role: Snapshot.of(_in_own_type(frame, role)) for role, frame in side.items()}

    def tie_breakers(rows: np.ndarray) -> list[np.ndarray]:
        keys = [] if times is None else [times.view(np.int64)[rows]]
        keys += [overall[rows], *(values[rows, column] for column in criteria_order(names))]
        return keys + [snapshots[role].take(rows).row_hashes() for role in sorted(snapshots)]

    order = row_order(users, items, tie_breakers)
    users = users[order]
    users[len(users) - anonymous :] += np.arange(anonymous)
    one_off_ids = pd.Index([f"{ANONYMOUS}{number + 1}" for number in range(anonymous)], dtype="str")
    return replace(
        old,
        users=users.astype(np.int32),
        items=items[order].astype(np.int32),
        user_ids=user_ids.append(one_off_ids),
        item_ids=item_ids,
        overall=overall[order],
        criteria=names,
        criteria_values=values[order],
        criteria_scales=[scales[name_key(name)] for name in names],
        times=None if times is None else times[order],
        held_out=None,
        side={role: SideTable(snapshot.take(order)) for role, snapshot in snapshots.items()},
        about=replace(old.about, anonymous=anonymous),
        spec=DataSpec(),
    )


def _in_own_type(frame: pd.DataFrame, role: str) -> pd.DataFrame:
    dtype = SIDE_ROLES[role].dtype
    return (frame.fillna("") if dtype == "str" else frame).astype(dtype)
