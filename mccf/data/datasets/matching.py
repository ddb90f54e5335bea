"""Find the rows of a later export that a data set holds already.

Rows are paired one to one, in passes from the surest evidence to the weakest. So three equal rows in the export
against two in the data set leave one new row.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mccf.data.datasets.stacking import Stack
from mccf.data.reading.reread import FlatRatings
from mccf.data.recipe import RATING_ROLES, UNDECIDED

_LONG_TEXT = 30  # characters; two people don't write the same sentence
_LUCK = 1e-6  # of other people giving a run of answers in the same order
_MINUTE = 60
_DAY = 86_400


@dataclass(frozen=True)
class Matches:
    """Each array has a line for each pair: the row of the data set, and the row of the export that repeats it."""

    by_id: np.ndarray
    sure: np.ndarray  # by their order, or by cells that name a person or a moment
    alike: np.ndarray  # equal, with nothing to tell them from another person's equal answers
    near: np.ndarray  # equal but for a few cells


def find_matches(stack: Stack) -> Matches:
    """Pair the export's rows with the data set's rows that they repeat."""
    rows = _candidate_rows(stack)
    first_new = int(np.searchsorted(rows, stack.first_new))
    if not first_new:
        return Matches(_joined([]), _joined([]), _joined([]), _joined([]))
    candidates = FlatRatings(stack.rows.frame.take(rows).reset_index(drop=True), stack.rows.recipes)
    matches = _Matcher(candidates, stack.shared, first_new, stack.ids.take(rows)).matches()
    return Matches(rows[matches.by_id], rows[matches.sure], rows[matches.alike], rows[matches.near])


def _candidate_rows(stack: Stack) -> np.ndarray:
    """Return the rows that could match. Only an id or a long text ties a row to one of a far-off date."""
    frame = stack.rows.frame
    name = stack.rows.name("time")
    if name not in stack.shared or frame[name][stack.first_new :].hasnans:
        return np.arange(len(frame))
    exported = frame[name][stack.first_new :]
    margin = pd.Timedelta(days=2)
    is_far = (frame[name] < exported.min() - margin) | (frame[name] > exported.max() + margin)
    return np.flatnonzero(~is_far | stack.ids.notna() | _has_long_text(stack.rows))


def _has_long_text(rows: FlatRatings) -> np.ndarray:
    has_long_text = np.zeros(len(rows.frame), bool)
    for name in rows.names("text"):
        has_long_text |= (rows.frame[name].str.len() > _LONG_TEXT).to_numpy()
    return has_long_text


class _Matcher:
    """`stacked` has the data set's rows and then the export's. Only the `shared` columns are compared."""

    def __init__(self, stacked: FlatRatings, shared: list[str], first_new: int, ids: pd.Series) -> None:
        self.frame = stacked.frame
        compared = {name: stacked.recipes[name] for name in shared if stacked.recipes[name].role != UNDECIDED}
        self.columns = FlatRatings(self.frame, compared)
        self.ids = ids
        self.is_new = np.arange(len(self.frame)) >= first_new
        self.is_free = np.ones(len(self.frame), bool)
        self.has_id = ids.notna().to_numpy()
        self._hashes: dict[tuple[str, bool], np.ndarray] = {}

    def matches(self) -> Matches:
        by_id = self._by_id()
        is_telling = self._has_user | self._has_clock_time | self._has_long_text
        in_order = self._overlap_in_order()
        if len(in_order):
            # That is where the files overlap, so any other nameless rows are equal only by chance.
            self.is_free &= is_telling
        equal = self._pair_by_cells(self._key(self.columns.recipes))
        is_sure = is_telling[equal[:, 1]]
        sure = _joined([in_order, equal[is_sure], self._same_review()])
        return Matches(by_id, sure, equal[~is_sure], self._near())

    def _by_id(self) -> np.ndarray:
        if not self.has_id.any():
            return _joined([])
        ids = _hashed(self.ids, "id")
        # One response may rate several items, in a row each.
        keys = [ids + self._key(self.columns.recipes), ids + self._key(self.columns.names("item")), ids]
        keys.append(_hashed(self.ids.str.lstrip("0"), "id"))  # as a spreadsheet leaves them
        return _joined([self._pair(key, self.has_id, self.has_id) for key in keys])

    def _overlap_in_order(self) -> np.ndarray:
        """Pair the rows if one side goes on where the other ends, or repeats one of its ends, row for row."""
        if self.has_id.any():
            return _joined([])
        key = self._key(self.columns.recipes)
        old = np.flatnonzero(~self.is_new)
        new = np.flatnonzero(self.is_new)
        oldest_first = _longest_overlap(key[old], key[new])
        newest_first = _longest_overlap(key[new], key[old])
        shorter = min(len(old), len(new))
        runs = [
            (old[len(old) - oldest_first :], new[:oldest_first]),
            (old[:newest_first], new[len(new) - newest_first :]),
            (old[:shorter], new[:shorter]),
            (old[-shorter:], new[-shorter:]),
        ]
        runs = [run for run in runs if np.array_equal(key[run[0]], key[run[1]])]
        old_rows, new_rows = max(runs, key=lambda run: len(run[0]))

        # A sorted file repeats a row many times over, which is no further evidence.
        answers = pd.Series(key[new_rows])
        answers = answers[answers != answers.shift(fill_value=0)]
        keys = pd.Series(key)
        shares = answers.map(keys[keys.isin(answers)].value_counts()) / len(key)
        if np.log(shares).sum() >= np.log(_LUCK):
            return _joined([])
        self.is_free[old_rows] = self.is_free[new_rows] = False
        return np.column_stack([old_rows, new_rows])

    def _same_review(self) -> np.ndarray:
        """The same person, item, date and ratings make one review, even if its text or status has changed."""
        is_dated = self._has_user & self._has_date
        key = self._key(self.columns.names("user", "item", "time"))
        ratings = self.columns.names(*RATING_ROLES)
        equal = self._pair_by_cells(key + self._key(ratings), is_dated)

        filled_in = self._pair_by_cells(key, is_dated)
        before, after = (self.frame[ratings].take(rows).to_numpy(float) for rows in filled_in.T)
        disagree = (np.abs(before - after) > 0).any(axis=1)
        self.is_free[filled_in[disagree].ravel()] = True
        return _joined([equal, filled_in[~disagree]])

    def _near(self) -> np.ndarray:
        """Pair rows that a spreadsheet, a workflow or their author may have changed between the two exports."""
        if not self._may_match():
            return _joined([])
        names = self.columns.names
        everything = self._loose_key(self.columns.recipes)
        pairs = [self._pair_by_cells(everything)]

        # Equal but for one part, where the rest still tells whose row it is.
        is_unique = ~pd.DataFrame({"key": everything, "is_new": self.is_new}).duplicated(keep=False).to_numpy()
        by_date_alone = self._has_date & (is_unique.mean() > 0.9)
        by_moment = self._has_clock_time | self._has_long_text
        for part, is_telling in (
            (names("segments"), by_moment | by_date_alone),
            (names(*RATING_ROLES, "outcomes"), by_moment),
            (names("user"), by_moment),
            (names("time"), self._has_long_text),
        ):
            if part:
                pairs.append(self._pair_by_cells(everything - self._loose_key(part), is_telling))

        person_and_item = self._loose_key(names("user", "item"))
        if not names("time"):
            return _joined([*pairs, self._pair_by_cells(person_and_item, self._has_user)])
        moment = _hashed(self._seconds // self._shared_resolution, "moment")
        pairs.append(self._pair_by_cells(person_and_item + moment, self._has_clock_time))
        # Counting days from noon as well finds a time that another zone has moved across midnight.
        for offset in (0, _DAY // 2):
            day = _hashed((self._seconds + offset) // _DAY, "day")
            pairs.append(self._pair_by_cells(person_and_item + day, self._has_user))
        return _joined(pairs)

    def _may_match(self) -> bool:
        """Whether each side has a row left, and one of them has no response id."""
        has_both_sides = self.is_free[self.is_new].any() and self.is_free[~self.is_new].any()
        return bool(has_both_sides and not self.has_id[self.is_free].all())

    def _pair_by_cells(self, key: np.ndarray, is_eligible: np.ndarray | bool = True) -> np.ndarray:
        """Rows with different response ids are never paired."""
        with_id = is_eligible & self.has_id
        without_id = is_eligible & ~self.has_id
        return _joined([self._pair(key, without_id, with_id | without_id), self._pair(key, with_id, without_id)])

    def _pair(self, key: np.ndarray, may_be_old: np.ndarray, may_be_new: np.ndarray) -> np.ndarray:
        """Pair the nth free old row that has a key with the nth free new row that has it."""
        new_rows = np.flatnonzero(self.is_free & self.is_new & may_be_new)
        if not len(new_rows):
            return _joined([])
        old_rows = np.flatnonzero(self.is_free & ~self.is_new & may_be_old)
        old_rows = old_rows[pd.Index(key[old_rows]).isin(key[new_rows])]
        sides = []
        for rows in (old_rows, new_rows):
            side = pd.DataFrame({"key": key[rows], "row": rows})
            sides.append(side.assign(turn=side.groupby("key").cumcount()))
        pairs = sides[0].merge(sides[1], on=["key", "turn"])[["row_x", "row_y"]].to_numpy(np.intp)
        self.is_free[pairs.ravel()] = False
        return pairs

    def _key(self, names: Iterable[str], loose: bool = False) -> np.ndarray:
        """A hash of each row's cells in these columns. It is a sum, so a column can be added or taken away."""
        key = np.zeros(len(self.frame), np.uint64)
        for name in names:
            is_loose = loose and self.columns.recipes[name].role not in (*RATING_ROLES, "outcomes")
            if (name, is_loose) not in self._hashes:
                self._hashes[name, is_loose] = _hashed(self._loosened(name) if is_loose else self.frame[name], name)
            key += self._hashes[name, is_loose]
        return key

    def _loose_key(self, names: Iterable[str]) -> np.ndarray:
        return self._key(names, loose=True)

    def _loosened(self, name: str) -> pd.Series | np.ndarray:
        if self.columns.recipes[name].role == "time":
            return self._seconds // self._shared_resolution
        codes, distinct = pd.factorize(self.frame[name], use_na_sentinel=False)
        return pd.factorize(loose_spelling(pd.Series(distinct)))[0][codes]

    @cached_property
    def _seconds(self) -> np.ndarray:
        """Each row's time as a number, or 0 if it has none."""
        name = self.columns.name("time")
        if name is None:
            return np.zeros(len(self.frame), np.int64)
        return np.where(self._has_date, self.frame[name].to_numpy("datetime64[s]").view(np.int64), 0)

    @cached_property
    def _shared_resolution(self) -> int:
        """The seconds to which both sides keep their times. A spreadsheet often drops the seconds or the hours."""
        sides = (self._seconds[self.is_new], self._seconds[~self.is_new])
        return next(unit for unit in (_DAY, _MINUTE, 1) if any(not (side % unit).any() for side in sides))

    @cached_property
    def _has_user(self) -> np.ndarray:
        return self.frame[self.columns.names("user")].notna().any(axis=1).to_numpy()

    @cached_property
    def _has_date(self) -> np.ndarray:
        return self.frame[self.columns.names("time")].notna().any(axis=1).to_numpy()

    @cached_property
    def _has_clock_time(self) -> np.ndarray:
        """A date in another time zone is on a quarter hour, and tells no more than the day."""
        is_off_the_quarter = self._seconds % (15 * _MINUTE) != 0
        sides = (is_off_the_quarter[self.is_new], is_off_the_quarter[~self.is_new])
        return self._has_date & all(side.mean() > 0.5 for side in sides)

    @cached_property
    def _has_long_text(self) -> np.ndarray:
        return _has_long_text(self.columns)


def _longest_overlap(first: np.ndarray, second: np.ndarray) -> int:
    """Count the most keys that both end the first array and begin the second, by Karp and Rabin's rolling hash.

    >>> _longest_overlap(np.array([7, 1, 2, 1, 2], np.uint64), np.array([1, 2, 1, 2, 9, 9], np.uint64))
    4
    """
    length = min(len(first), len(second))
    powers = np.cumprod(np.full(length, 1_000_003, np.uint64))  # they wrap round, as a hash may
    ends = np.cumsum((first[-length:] * powers)[::-1]) * np.uint64(1_000_003)
    beginnings = np.cumsum(second[:length] * powers) * powers[::-1]
    return int(np.flatnonzero(ends == beginnings).max(initial=-1)) + 1


def loose_spelling(texts: pd.Series) -> pd.Series:
    """Drop what a spreadsheet or another encoding may change: case, punctuation, accents and leading zeros.

    >>> loose_spelling(pd.Series(["007", "Très bien!", "Tr?s bien", "很好"])).tolist()
    ['7', 'trsbien', 'trsbien', '很好']
    """
    plain = texts.str.lower().str.replace("[^a-z0-9]+", "", regex=True)
    is_mostly_latin = 2 * plain.str.len() > texts.str.len()
    return plain.where(is_mostly_latin, texts).str.lstrip("0")


def _hashed(values: pd.Series | np.ndarray, salt: str) -> np.ndarray:
    codes = pd.factorize(values, use_na_sentinel=False)[0].astype(np.uint64)
    return pd.util.hash_array(codes + pd.util.hash_array(np.array([salt], object)))


def _joined(pairs: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty((0, 2), np.intp), *pairs])
