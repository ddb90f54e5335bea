"""Tell whether one column fixes another, as a hotel fixes its town."""

import numpy as np
import pyarrow.compute as pc

from mccf.data.reading.table import Column

_MOST_EXCEPTIONS = 0.03
_FIRST_ROWS = (10_000, 200_000)
_FEWEST_FIRST_ROWS = 2_000


def is_constant_within(values: np.ndarray, groups: np.ndarray) -> bool:
    """Tell whether all the rows of each group have the same value."""
    one_of_each = np.empty(int(groups.max(initial=0)) + 1, values.dtype)
    one_of_each[groups] = values
    return np.array_equal(one_of_each[groups], values)


def is_fixed_by(column: Column, owner: Column | None, fewest_repeats: int) -> bool:
    """Tell whether each owner has one value, as a hotel has one town, but for blanks and a few exceptions."""
    if owner is None or len(owner.codes) - len(owner.values) < fewest_repeats:
        return False
    if any(_varies_plainly(column, owner, n_rows) for n_rows in _FIRST_ROWS):
        return False
    filled = _filled_rows(column, owner)
    owners, _, counts = _commonest(column, owner, filled)
    repeats = len(filled) - len(owners)
    exceptions = len(filled) - counts.sum()
    if exceptions > max(1, _MOST_EXCEPTIONS * repeats):
        return False
    # Where nearly every row has the same value, it is no news that an owner's rows do.
    others = len(filled) - np.bincount(column.codes[filled]).max(initial=0)
    return repeats >= fewest_repeats and others > 0 and exceptions <= 0.1 * others


def is_noted_once_for(column: Column, owner: Column) -> bool:
    """Tell whether a column is filled only once for each owner, as in a sheet that gives a shop's address once."""
    filled = _filled_rows(column, owner)
    if not 0 < 2 * len(filled) < len(owner.codes):
        return False
    _, rows_of_owners = np.unique(owner.codes, return_counts=True)
    share_filled = len(filled) / len(owner.codes)
    owners_by_chance = np.sum(1 - (1 - share_filled) ** rows_of_owners)
    repeats_by_chance = len(filled) - owners_by_chance
    repeats = len(filled) - len(np.unique(owner.codes[filled]))
    return bool(repeats_by_chance >= 15 and repeats <= 0.2 * repeats_by_chance)


def commonest_rows(column: Column, owner: Column) -> tuple[np.ndarray, np.ndarray]:
    """Return the owners that have a value, and for each a row with its commonest one."""
    return _commonest(column, owner, _filled_rows(column, owner))[:2]


def _filled_rows(column: Column, owner: Column, rows: slice = slice(None)) -> np.ndarray:
    return np.flatnonzero(~(column.rows_with(column.is_empty, rows) | owner.rows_with(owner.is_empty, rows)))


def _varies_plainly(column: Column, owner: Column, n_rows: int) -> bool:
    """Tell from the first rows whether owners have several values, which settles nearly every large column."""
    rows = _filled_rows(column, owner, slice(n_rows))
    owners = owner.codes.take(rows).astype(np.intp)
    values = column.codes.take(rows).astype(np.int32)
    if len(rows) < _FEWEST_FIRST_ROWS:
        return False
    last = np.full(owners.max() + 1, -1, np.int32)
    last[owners] = values
    first = last.copy()
    first[owners[::-1]] = values[::-1]
    is_rated = last >= 0
    is_a_third_value = (values != first[owners]) & (values != last[owners])
    exceptions = np.count_nonzero(is_a_third_value) + np.count_nonzero(first != last)
    return bool(exceptions > max(20, 5 * _MOST_EXCEPTIONS * (len(rows) - np.count_nonzero(is_rated))))


def _commonest(column: Column, owner: Column, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return owners, a row with each one's commonest value, and its count. Ties go to the commoner in all."""
    pairs = owner.codes[rows].astype(np.int64) * len(column.values) + column.codes[rows]
    pairs, firsts, counts = np.unique(pairs, return_index=True, return_counts=True)
    owners, values = np.divmod(pairs, len(column.values))
    alphabetical = np.asarray(pc.rank(column.values))
    order = np.lexsort((alphabetical[values], -column.counts[values], -counts, owners))
    best = order[np.diff(owners[order], prepend=-1) > 0]
    return owners[best], rows[firsts[best]], counts[best]
