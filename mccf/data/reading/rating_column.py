"""A column's cells as ratings: numbers, worded levels, and ways to say "unrated"."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.reading import names
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.questions import Answer, Question
from mccf.data.reading.table import Column, Table
from mccf.data.reading.worded import NO_OPINION, WordedScale, find_worded_scales
from mccf.data.recipe import ColumnRecipe
from mccf.errors import listing

_MOST_WORDINGS = 40
_MOST_LABELLED = 250
_MOST_MARKERS = 8
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_OUT_OF = re.compile(rf"(?:rated )?{_NUMBER} ?(?:/|out of|of) ?(\d+)(?: stars?)?")
_LABELLED = re.compile(rf"{_NUMBER} ?(?:stars?|★|%|[-–=:.)] ?[^\W\d]\D*|\(\D+\))|\D+ \({_NUMBER}\)")


@dataclass(frozen=True, eq=False)
class RatingColumn:
    """Each array has an entry for each distinct value of the column."""

    column: Column
    numbers: np.ndarray  # NaN where unrated or unreadable
    unreadable: np.ndarray
    worded: WordedScale | None = None
    top: float | None = None  # of the scale, where cells state it, as in 4/5

    @classmethod
    def parse(cls, column: Column, missing: Sequence[str] = (), worded: WordedScale | None = None) -> "RatingColumn":
        numbers = column.numbers
        top = None
        unrated = column.is_unanswered
        if worded or (np.isnan(numbers) & ~unrated).any():
            unrated = unrated | _is_among(column, NO_OPINION)
            if worded:
                levels = [worded.levels.get(value.lower(), np.nan) for value in column.values.to_pylist()]
                numbers = np.where(np.isnan(levels), numbers, levels)
                unrated &= np.isnan(levels)
            elif len(column.values) <= _MOST_LABELLED:
                numbers, top = _with_labelled(column)
        if missing:
            markers = Column.from_texts("", pa.array(missing, pa.string()))
            unrated = unrated | np.isin(column.numbers, markers.numbers) | _is_among(column, missing)
        return cls(column, np.where(unrated, np.nan, numbers), np.isnan(numbers) & ~unrated, worded, top)

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def distinct(self) -> np.ndarray:
        """The ratings that occur, in ascending order."""
        return np.unique(self.numbers[~np.isnan(self.numbers)])

    def count(self, flagged: np.ndarray | None = None) -> int:
        """How many rows hold a flagged value, or by default a rating."""
        return int(self.column.counts[~np.isnan(self.numbers) if flagged is None else flagged].sum())

    @property
    def mostly_numbers(self) -> bool:
        return self.count() > self.count(self.unreadable)

    def rows(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        codes = self.column.codes
        return self.numbers.take(codes[rows] if isinstance(rows, slice) else codes.take(rows))

    def take(self, rows: np.ndarray) -> "RatingColumn":
        """Some rows. Unlike `Column.take`, it keeps every value."""
        return replace(self, column=replace(self.column, codes=self.column.codes[rows], lines=None))

    def without(self, flagged: np.ndarray) -> "RatingColumn":
        return replace(self, numbers=np.where(flagged, np.nan, self.numbers))

    def about_unreadable(self, table: Table) -> Question:
        found = self.column.values.filter(self.unreadable)[: _MOST_MARKERS + 1].to_pylist()
        opening = f"{table.locate(self.column, self.unreadable)}, which is not a rating."
        if not self.mostly_numbers:
            words = listing(found, most=_MOST_MARKERS)
            return Question(f"{opening} If its words ({words}) are ratings, give them from worst to best in `levels=`.")
        others = f" It also has {listing(found[1:], most=_MOST_MARKERS - 1)}." if len(found) > 1 else ""
        answers = (Answer(f"Read {listing(found)} as unrated", {"missing": found}),)
        return Question(
            f"{opening}{others} Correct it, or list it in `missing=` if it means unrated.",
            answers if len(found) <= _MOST_MARKERS else (),
        )


def worded_scales(
    table: Table, options: ReadOptions, recipes: Mapping[Column, ColumnRecipe]
) -> dict[Column, WordedScale]:
    """The scale of each worded column: from `levels=`, or else the recipe, the file's own key or the usual scales."""
    given = WordedScale.in_order(options.given_or_remembered("levels") or ())
    scales = {}
    open_columns = {}
    for column in table.columns:
        if len(column.values) > _MOST_WORDINGS:
            continue
        known = recipes.get(column)
        answers = _worded_answers(column, options.missing_in(known))
        if known and known.levels and _is_among(column, known.levels).any():
            size = known.scale.high if known.scale else max(known.levels.values())
            scales[column] = WordedScale(known.levels, int(size))
            if options.levels is None and answers.keys() <= known.levels.keys():
                continue

        # Levels may be numbers in another order, or a word such as "None".
        if 2 * column.counts[_is_among(column, given.levels)].sum() > column.counts[~column.is_unanswered].sum():
            scales[column] = given
        elif column.name in table.levels and answers:
            scales[column] = WordedScale.in_order(_worst_first(table.levels[column.name]))
        elif answers and np.isnan(column.numbers).all() and not _asks_for_no_verdict(column.name):
            # An answer that nobody gave before may lengthen the scale, which must still hold the earlier ones.
            open_columns[column] = dict.fromkeys(known.levels if known else (), 1) | answers

    for column, usual in zip(open_columns, find_worded_scales(list(open_columns.values())), strict=True):
        if usual:
            scales[column] = usual
    return _shared_with_siblings(scales, recipes)


def _worded_answers(column: Column, missing: Sequence[str]) -> dict[str, int]:
    """Count each answer that is neither a number nor a way to say "unrated"."""
    is_word = np.isnan(column.numbers) & ~column.is_unanswered & ~_is_among(column, [*NO_OPINION, *missing])
    counts: Counter[str] = Counter()
    for answer, count in zip(column.values.filter(is_word).to_pylist(), column.counts[is_word], strict=True):
        counts[answer.lower()] += int(count)
    return {answer: count for answer, count in counts.items() if count}


def _shared_with_siblings(
    scales: dict[Column, WordedScale], recipes: Mapping[Column, ColumnRecipe]
) -> dict[Column, WordedScale]:
    """Columns that were worded alike stay so when one of them gains a level."""
    shared = dict(scales)
    earlier = {column: recipes[column].levels for column in scales if column in recipes}
    for column, levels in earlier.items():
        if levels and scales[column].levels.keys() > levels.keys():
            siblings = [other for other in earlier if earlier[other] == scales[other].levels == levels]
            shared |= dict.fromkeys(siblings, scales[column])
    return shared


def _worst_first(levels: list[str]) -> list[str]:
    """A key may number its answers from the best.

    >>> _worst_first(["Excellent", "Good", "Poor"]), _worst_first(["Gut", "Mau"])
    (['Poor', 'Good', 'Excellent'], ['Gut', 'Mau'])
    """
    (usual,) = find_worded_scales([{level.lower(): 1 for level in levels}])
    if usual and usual.levels.get(levels[0].lower(), 0) > usual.levels.get(levels[-1].lower(), usual.size):
        return levels[::-1]
    return levels


def _asks_for_no_verdict(name: str) -> bool:
    return bool({"often", "frequency", "frequently", "important", "importance", "sentiment"} & {*names.all_words(name)})


def _with_labelled(column: Column) -> tuple[np.ndarray, float | None]:
    """Numbers that come with words, as in "4 stars", "4/5" and "5 - Excellent", and the top that they all state."""
    numbers = column.numbers.copy()
    fractions = {}
    for index, value in enumerate(column.values.to_pylist()):
        if match := _OUT_OF.fullmatch(value.lower()):
            fractions[index] = float(match[1].replace(",", ".")), float(match[2])
        elif match := _LABELLED.fullmatch(value.lower()):
            numbers[index] = float((match[1] or match[2]).replace(",", "."))
        elif re.fullmatch("[★⭐]+☆*", value):
            numbers[index] = len(value.rstrip("☆"))
    tops = {top for _, top in fractions.values()}
    if len(tops) != 1 or not 2 <= min(tops) <= 100:  # 3/5 beside 3/10 is unreadable, and 03/2024 is a month
        return numbers, None
    numbers[list(fractions)] = [number for number, _ in fractions.values()]
    return numbers, tops.pop()


def _is_among(column: Column, texts: Iterable[str]) -> np.ndarray:
    """For each value, whether it is one of the texts, in any letter case."""
    wanted = pa.array([text.lower() for text in texts], column.values.type)
    return np.asarray(pc.is_in(pc.utf8_lower(column.values), wanted))
