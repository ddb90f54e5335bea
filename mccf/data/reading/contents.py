"""Profile a column by what its cells look like."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.reading import names
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.table import Column
from mccf.data.reading.vocabulary import YES_AND_NO
from mccf.data.reading.worded import WordedScale

_SAMPLE_SIZE = 2_000
_MOST_EXCEPTIONS = 0.03
_FIRST_ROWS = 200_000
_EMAIL = r"^[^@\s]+@[^@\s]+\.\w+$"
_IP_ADDRESS = r"^(\d{1,3}(\.(\d{1,3}|\*|x+)){3}|[0-9a-f]{1,4}(:[0-9a-f]{0,4}){3,7})$"
_LINK = r"^(https?://|www\.|/[\w-]+/)\S*$"
_DATE = (
    r"^(\d{4}-\d\d(-\d\d.*)?|\d\d?[-/.]\d\d?[-/.]\d{2,4}( .*)?|(\d\d?\w* )?[a-z]{3,9}\.?[ -](\d\d?\w*,? )?(19|20)\d\d)$"
)
_NESTED = r"^[\[{].*[\]}]$"
_PROPER_NAME = r"^\p{Lu}[\pL'’.-]*( \p{Lu}[\pL'’.-]*){0,3}$"


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """A column's profile. Of one with many distinct values, such as reviews, only a sample is looked at."""

    column: Column
    missing: list[str]  # the cells that mean unrated
    worded: WordedScale | None = None

    @property
    def name(self) -> str:
        """The column's heading."""
        return self.column.name

    @cached_property
    def words(self) -> set[str]:
        """The words of the heading."""
        return set(names.words(self.name))

    def is_about(self, nouns: frozenset[str]) -> bool:
        """Tell whether one of the nouns is the heading's subject."""
        return names.is_about(self.name, nouns)

    @cached_property
    def ratings(self) -> RatingColumn:
        """The column parsed as ratings."""
        return RatingColumn.parse(self.column, self.missing, self.worded)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most cells are numbers or worded ratings."""
        if self._sample is self.column:
            return self.ratings.mostly_numbers
        return RatingColumn.parse(self._sample, self.missing).mostly_numbers

    @cached_property
    def n_filled(self) -> int:
        """How many cells are filled."""
        return int(self.column.counts[~self.column.is_empty].sum())

    @cached_property
    def n_distinct(self) -> int:
        """How many distinct values the filled cells have."""
        return int(np.count_nonzero(~self.column.is_empty))

    @property
    def is_blank(self) -> bool:
        """Whether no cell holds an answer."""
        return not len(self._texts)

    @cached_property
    def is_yes_or_no(self) -> bool:
        """Whether the cells, as they stand and whatever the options say, are all yes and no, or 1 and 0."""
        if self.n_distinct > 12 or self.is_blank:
            return False
        numbers = self.column.numbers[~self.column.is_unanswered]
        in_words = all(text.lower() in YES_AND_NO for text in self._texts.to_pylist())
        return in_words or (set(numbers) <= {0, 1} and 0 in numbers)

    @cached_property
    def holds_addresses(self) -> bool:
        """Whether it holds e-mail or IP addresses. A few are enough, since the rest may be "anonymous"."""
        return self._share(f"{_EMAIL}|{_IP_ADDRESS}") > 0.2

    @property
    def holds_links(self) -> bool:
        """Whether most values are web addresses."""
        return self._share(_LINK) > 0.8

    @property
    def holds_dates(self) -> bool:
        """Whether most values look like dates."""
        return self._share(_DATE) > 0.8

    @property
    def holds_lists(self) -> bool:
        """Whether most values are lists or objects in brackets."""
        return self._share(_NESTED) > 0.8

    @property
    def holds_proper_names(self) -> bool:
        """Whether most values are a few capitalised words."""
        return self._share(_PROPER_NAME, ignore_case=False) > 0.8

    @cached_property
    def holds_sentences(self) -> bool:
        """Whether the values are long and mostly different, unlike a survey's long but fixed answers."""
        if self.is_blank or (2 * self.n_distinct <= self.n_filled and self.n_distinct < 200):
            return False
        spaces = np.mean(pc.count_substring(self._texts, " "))
        unspaced_script = self._share(r"[\p{Han}\p{Hiragana}\p{Thai}]{8}") > 0.5
        return bool(spaces >= 4 or unspaced_script)

    def correlation(self, other: "ColumnProfile | None") -> float:
        """Return the correlation with another column of ratings, or 0 if there is no telling."""
        if other is None:
            return 0.0
        rows = slice(None, None, 1 + len(self.column.codes) // _FIRST_ROWS)
        pairs = np.stack([self.ratings.rows(rows), other.ratings.rows(rows)])
        pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
        both_vary = pairs.shape[1] > 2 and np.ptp(pairs, axis=1).all()
        return float(np.corrcoef(pairs)[0, 1]) if both_vary else 0.0

    @cached_property
    def _sample(self) -> Column:
        values = self.column.values
        if len(values) <= _SAMPLE_SIZE:
            return self.column
        values_sample = values.take(np.linspace(0, len(values) - 1, _SAMPLE_SIZE).astype(int))
        return Column(self.name, values_sample, np.arange(_SAMPLE_SIZE))

    @cached_property
    def _texts(self) -> pa.Array:
        return self._sample.values.filter(~self._sample.is_unanswered)

    def _share(self, pattern: str, ignore_case: bool = True) -> float:
        if self.is_blank:
            return 0.0
        return float(np.mean(pc.match_substring_regex(self._texts, pattern, ignore_case=ignore_case)))


def is_constant_within(values: np.ndarray, groups: np.ndarray) -> bool:
    """Tell whether all the rows of each group have the same value."""
    one_of_each = np.empty(int(groups.max(initial=0)) + 1, values.dtype)
    one_of_each[groups] = values
    return np.array_equal(one_of_each[groups], values)


def is_fixed_by(column: Column, owner: Column | None, fewest_repeats: int) -> bool:
    """Tell whether each owner has one value, as a hotel has one town, but for blanks and a few exceptions."""
    if owner is None or len(owner.codes) - len(owner.values) < fewest_repeats:
        return False
    if _varies_plainly(column, owner):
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


def commonest_rows(column: Column, owner: Column) -> tuple[np.ndarray, np.ndarray]:
    """Return the owners that have a value, and for each a row with its commonest one."""
    return _commonest(column, owner, _filled_rows(column, owner))[:2]


def _filled_rows(column: Column, owner: Column, rows: slice = slice(None)) -> np.ndarray:
    return np.flatnonzero(~(column.rows_with(column.is_empty, rows) | owner.rows_with(owner.is_empty, rows)))


def _varies_plainly(column: Column, owner: Column) -> bool:
    """Tell from the first rows whether owners have several values, which settles nearly every large column."""
    rows = _filled_rows(column, owner, slice(_FIRST_ROWS))
    owners = owner.codes.take(rows).astype(np.intp)
    values = column.codes.take(rows).astype(np.int32)
    if len(rows) < _SAMPLE_SIZE:
        return False
    last = np.full(owners.max() + 1, -1, np.int32)
    last[owners] = values
    first = last.copy()
    first[owners[::-1]] = values[::-1]
    is_rated = last >= 0
    exceptions = np.count_nonzero((values != first[owners]) & (values != last[owners])) + np.count_nonzero(
        first != last
    )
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
