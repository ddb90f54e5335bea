"""Parse a column's cells as ratings: numbers, worded levels, and ways to say "unrated"."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.reading.table import Column, is_number
from mccf.data.reading.worded import WordedScale, direction_of, gives_no_opinion
from mccf.data.reading.wrapped import Unwrapped, unwrap_numbers

MOST_WORDINGS = 250  # a column with more distinct values is numbers or free text
_KEY_IN_HEADING = re.compile(
    r"\b(\d\d?)\s*(?:[=:(–-]|is|being|means)\s*([^\d,;()\[\]]+?)(?=\s+(?:and|to)\b|[\d,;()\[\]]|$)"
)
_TOP_IN_HEADING = re.compile(r"(?:[(\[]|scale (?:of |from )?)[01] ?(?:-|–|to) ?(\d\d?|100)\b|out of (\d\d?|100)\b")


@dataclass(frozen=True, eq=False)
class RatingColumn:
    """A column parsed as ratings. Each array has an entry for each distinct value of the column."""

    column: Column
    numbers: np.ndarray  # NaN where unrated or unreadable
    unreadable: np.ndarray
    worded: WordedScale | None = None
    top: float | None = None  # of the scale, where the cells or the heading state it, as in 4/5
    labels: Mapping[float, str] = field(default_factory=dict)  # of its numbers, as in "1 - Poor"
    says_rating: bool = False  # the text around its numbers does, as in "4 stars"
    is_lettered: bool = False  # its numbers are those of a, b, c and so on

    @classmethod
    def parse(cls, column: Column, missing: Sequence[str] = (), worded: WordedScale | None = None) -> "RatingColumn":
        """Parse a column, in which the `missing` cells mean unrated, and `worded` gives words their numbers."""
        parsed = Unwrapped(column.numbers)
        is_unrated = column.is_unanswered
        has_words = (np.isnan(column.numbers) & ~is_unrated).any()
        if (has_words or worded) and len(column.values) <= MOST_WORDINGS:
            is_unrated = is_unrated | _gives_no_opinion(column)
            parsed = parsed if worded else unwrap_numbers(column)
        numbers = parsed.numbers
        if worded:
            levels = [worded.levels.get(value.lower(), np.nan) for value in column.values.to_pylist()]
            numbers = np.where(np.isnan(levels), numbers, levels)
            is_unrated = is_unrated & np.isnan(levels)

        all_labels = {**column.labels, **parsed.labels}
        labels = {number: label for number, label in all_labels.items() if not gives_no_opinion(label.lower())}
        is_unrated = is_unrated | np.isin(numbers, list(all_labels.keys() - labels.keys()))
        if missing:
            markers = Column.from_texts("", pa.array(missing, pa.string()))
            is_unrated = is_unrated | np.isin(parsed.numbers, markers.numbers) | is_among(column, missing)
        unreadable = np.isnan(numbers) & ~is_unrated

        shift = _shift_to_labels(labels)
        numbers = np.where(is_unrated, np.nan, numbers + shift)
        labels = {number + shift: label for number, label in labels.items()}
        top = parsed.top or _top_in_heading(column, numbers)
        return cls(column, numbers, unreadable, worded, top, labels, parsed.says_rating, parsed.is_lettered)

    @property
    def name(self) -> str:
        """The column's heading."""
        return self.column.name

    @cached_property
    def distinct(self) -> np.ndarray:
        """The ratings that occur, in ascending order."""
        return np.unique(self.numbers[~np.isnan(self.numbers)])

    @property
    def is_whole(self) -> bool:
        """Whether all its ratings are whole numbers."""
        return not (self.distinct % 1).any()

    def count(self, flagged: np.ndarray | None = None) -> int:
        """Count the rows that hold a flagged value, or by default a rating."""
        if flagged is None:
            flagged = ~np.isnan(self.numbers)
        return int(self.column.counts[flagged].sum())

    @property
    def direction(self) -> int:
        """By its labels or a key in its heading, such as "1 = best": 1 if more is better, -1 if less is, or else 0."""
        keys = _KEY_IN_HEADING.findall(self.column.question or self.name)
        in_heading = {float(number): label.strip(" .?*") for number, label in keys}
        return 1 if self.worded else direction_of(self.labels or in_heading)

    def rows(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the rating on each of these rows, or NaN."""
        codes = self.column.codes
        return self.numbers.take(codes[rows] if isinstance(rows, slice) else codes.take(rows))

    def take(self, rows: np.ndarray) -> "RatingColumn":
        """Return the column with only these rows. Unlike `Column.take`, it keeps every value."""
        column = replace(self.column, codes=self.column.codes[rows], lines=None)
        return replace(self, column=column)

    def without(self, flagged: np.ndarray) -> "RatingColumn":
        """Return the column with the flagged values read as unrated."""
        return replace(self, numbers=np.where(flagged, np.nan, self.numbers))

    def without_likely_codes(self) -> "RatingColumn":
        """Return the column without the values that often mean unrated, for weighing evidence before that is known."""
        if self.worded or not self.count():
            return self
        numbers = self.numbers
        is_code = np.isin(numbers, (97, 98, 99, 999, 9999)) & (self.count((numbers > 11) & (numbers < 97)) == 0)
        is_code |= (numbers < 0) & (len(self.distinct[self.distinct < 0]) == 1)
        largest = np.nanmax(numbers, where=~is_code, initial=0)
        is_code |= (numbers == 0) & (4 <= largest <= 11)
        if self.is_whole and 4 <= largest <= 11:
            is_code |= (numbers == 6) & (largest == 6)
            is_code |= (numbers >= 8) & (self.count((numbers > 5) & (numbers < 8)) == 0) & (1 in numbers)
        return self.without(is_code)


def worded_answers(column: Column, missing: Sequence[str]) -> dict[str, int]:
    """Count each answer, in lower case, that is neither a number nor a way to say "unrated"."""
    is_unrated = column.is_unanswered | _gives_no_opinion(column) | is_among(column, missing)
    is_word = np.isnan(column.numbers) & ~is_unrated
    counts: Counter[str] = Counter()
    for answer, count in zip(column.values.filter(is_word).to_pylist(), column.counts[is_word], strict=True):
        counts[answer.lower()] += int(count)
    return {answer: count for answer, count in counts.items() if count}


def is_among(column: Column, texts: Iterable[str]) -> np.ndarray:
    """For each value, tell whether it is one of the texts, in any letter case."""
    wanted = pa.array([text.lower() for text in texts], column.values.type)
    return np.asarray(pc.is_in(pc.utf8_lower(column.values), wanted))


def _gives_no_opinion(column: Column) -> np.ndarray:
    cells = column.values.to_pylist()
    return np.array([len(cell) < 60 and gives_no_opinion(cell.lower()) for cell in cells], bool)


def _shift_to_labels(labels: Mapping[float, str]) -> float:
    """Return what to add to codes whose labels are other numbers, as when 0 to 10 is stored as 1 to 11."""
    shifts = [float(label) - code for code, label in labels.items() if label.isdecimal() and is_number(label)]
    return shifts[0] if len(shifts) > 2 and len(set(shifts)) == 1 else 0.0


def _top_in_heading(column: Column, numbers: np.ndarray) -> float | None:
    stated = _TOP_IN_HEADING.search((column.question or column.name).lower())
    top = float(stated[1] or stated[2]) if stated else 0
    return top if top > 2 and not (numbers > top).any() else None
