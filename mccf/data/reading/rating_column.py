"""Parse a column's cells as ratings: numbers, worded levels, and ways to say "unrated"."""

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
from mccf.data.reading.table import Column, TextTable
from mccf.data.reading.worded import NO_OPINION, WordedScale, find_worded_scales
from mccf.data.recipe import ColumnRecipe
from mccf.errors import listing
from mccf.messages import Message, Text

_MOST_WORDINGS = 40
_MOST_LABELLED = 250
_MOST_MARKERS = 8
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_OUT_OF = re.compile(rf"(?:rated )?{_NUMBER} ?(?:/|out of|of) ?(\d+)(?: stars?)?")
_LABELLED = re.compile(rf"{_NUMBER} ?(?:stars?|★|%|[-–=:.)] ?[^\W\d]\D*|\(\D+\))|\D+ \({_NUMBER}\)")
_STARS = re.compile("[★⭐]+☆*")
_NO_VERDICT_WORDS = {"often", "frequency", "frequently", "important", "importance", "sentiment"}


@dataclass(frozen=True, eq=False)
class RatingColumn:
    """A column parsed as ratings. Each array has an entry for each distinct value of the column."""

    column: Column
    numbers: np.ndarray  # NaN where unrated or unreadable
    unreadable: np.ndarray
    worded: WordedScale | None = None
    top: float | None = None  # of the scale, where cells state it, as in 4/5

    @classmethod
    def parse(cls, column: Column, missing: Sequence[str] = (), worded: WordedScale | None = None) -> "RatingColumn":
        """Parse a column, in which the `missing` cells mean unrated, and `worded` gives words their numbers."""
        numbers = column.numbers
        top = None
        is_unrated = column.is_unanswered
        has_words = (np.isnan(numbers) & ~is_unrated).any()
        if worded or has_words:
            is_unrated = is_unrated | _is_among(column, NO_OPINION)
        if worded:
            levels = [worded.levels.get(value.lower(), np.nan) for value in column.values.to_pylist()]
            numbers = np.where(np.isnan(levels), numbers, levels)
            is_unrated &= np.isnan(levels)
        elif has_words and len(column.values) <= _MOST_LABELLED:
            numbers, top = _parse_labelled(column)
        if missing:
            markers = Column.from_texts("", pa.array(missing, pa.string()))
            is_unrated = is_unrated | np.isin(column.numbers, markers.numbers) | _is_among(column, missing)
        unreadable = np.isnan(numbers) & ~is_unrated
        return cls(column, np.where(is_unrated, np.nan, numbers), unreadable, worded, top)

    @property
    def name(self) -> str:
        """The column's heading."""
        return self.column.name

    @property
    def distinct(self) -> np.ndarray:
        """The ratings that occur, in ascending order."""
        return np.unique(self.numbers[~np.isnan(self.numbers)])

    def count(self, flagged: np.ndarray | None = None) -> int:
        """Count the rows that hold a flagged value, or by default a rating."""
        if flagged is None:
            flagged = ~np.isnan(self.numbers)
        return int(self.column.counts[flagged].sum())

    @property
    def mostly_numbers(self) -> bool:
        """Whether more rows hold a rating than something unreadable."""
        return self.count() > self.count(self.unreadable)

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

    def question_about_unreadable(self, table: TextTable) -> Question:
        """Ask what the cells that are not ratings mean."""
        values = self.column.values.filter(self.unreadable)[: _MOST_MARKERS + 1].to_pylist()
        cause = f"{table.locate(self.column, self.unreadable)}, which is not a rating."
        if not self.mostly_numbers:
            words = listing(values, most=_MOST_MARKERS)
            remedy = Text("If its words ({words}) are ratings, give them from worst to best in {levels}.", words=words)
            return Question(Message(cause, remedy))
        if len(values) > 1:
            cause += f" It also has {listing(values[1:], most=_MOST_MARKERS - 1)}."
        message = Message(cause, Text("Correct it, or list it in {missing} if it means unrated."))
        if len(values) > _MOST_MARKERS:
            return Question(message)
        return Question(message, (Answer(f"Read {listing(values)} as unrated", {"missing": values}),))


def worded_scales(
    table: TextTable, options: ReadOptions, recipes: Mapping[Column, ColumnRecipe]
) -> dict[Column, WordedScale]:
    """Return each worded column's scale: from `levels`, or else the recipe, the file's own key or the usual scales."""
    given = WordedScale.in_order(options.given_or_remembered("levels") or ())
    scales = {}
    unmatched = {}  # the counts of the answers in the columns that are left to the usual scales
    for column in table.columns:
        if len(column.values) > _MOST_WORDINGS:
            continue
        recipe = recipes.get(column)
        remembered = recipe.levels if recipe else {}
        answers = _worded_answers(column, options.missing_in(recipe))
        if recipe and remembered and _is_among(column, remembered).any():
            size = recipe.scale.high if recipe.scale else max(remembered.values())
            scales[column] = WordedScale(remembered, int(size))
            if options.levels is None and answers.keys() <= remembered.keys():
                continue

        if _mostly_uses(column, given):
            scales[column] = given
        elif column.name in table.levels and answers:
            scales[column] = WordedScale.in_order(_worst_first(table.levels[column.name]))
        elif answers and np.isnan(column.numbers).all() and not _asks_for_no_verdict(column.name):
            # An answer that nobody gave before may lengthen the scale, which must still hold the earlier ones.
            unmatched[column] = dict.fromkeys(remembered, 1) | answers

    usual_scales = find_worded_scales(list(unmatched.values()))
    for column, usual in zip(unmatched, usual_scales, strict=True):
        if usual:
            scales[column] = usual
    return _shared_with_siblings(scales, recipes)


def _mostly_uses(column: Column, scale: WordedScale) -> bool:
    """Tell whether most answers are the scale's levels, which may be numbers in another order, or "None"."""
    on_scale = column.counts[_is_among(column, scale.levels)].sum()
    answered = column.counts[~column.is_unanswered].sum()
    return 2 * on_scale > answered


def _worded_answers(column: Column, missing: Sequence[str]) -> dict[str, int]:
    """Count each answer that is neither a number nor a way to say "unrated"."""
    is_unrated = column.is_unanswered | _is_among(column, [*NO_OPINION, *missing])
    is_word = np.isnan(column.numbers) & ~is_unrated
    counts: Counter[str] = Counter()
    for answer, count in zip(column.values.filter(is_word).to_pylist(), column.counts[is_word], strict=True):
        counts[answer.lower()] += int(count)
    return {answer: count for answer, count in counts.items() if count}


def _shared_with_siblings(
    scales: dict[Column, WordedScale], recipes: Mapping[Column, ColumnRecipe]
) -> dict[Column, WordedScale]:
    """Return the scales such that columns that were worded alike stay so when one of them gains a level."""
    shared = dict(scales)
    earlier = {column: recipes[column].levels for column in scales if column in recipes}
    for column, levels in earlier.items():
        if levels and scales[column].levels.keys() > levels.keys():
            siblings = [other for other in earlier if earlier[other] == scales[other].levels == levels]
            shared |= dict.fromkeys(siblings, scales[column])
    return shared


def _worst_first(levels: list[str]) -> list[str]:
    """Return a key's answers from worst to best, since it may number them from the best.

    >>> _worst_first(["Excellent", "Good", "Poor"]), _worst_first(["Gut", "Mau"])
    (['Poor', 'Good', 'Excellent'], ['Gut', 'Mau'])
    """
    (usual,) = find_worded_scales([{level.lower(): 1 for level in levels}])
    if usual is None:
        return levels
    first = usual.levels.get(levels[0].lower(), 0)
    last = usual.levels.get(levels[-1].lower(), usual.size)
    return levels[::-1] if first > last else levels


def _asks_for_no_verdict(heading: str) -> bool:
    """Tell whether a question asks how often or how important, and so not how good."""
    return not _NO_VERDICT_WORDS.isdisjoint(names.all_words(heading))


def _parse_labelled(column: Column) -> tuple[np.ndarray, float | None]:
    """Parse numbers that come with words, as in "4 stars", "4/5" and "5 - Excellent". Return any top that all state."""
    numbers = column.numbers.copy()
    fractions = {}
    for index, value in enumerate(column.values.to_pylist()):
        fraction = _OUT_OF.fullmatch(value.lower())
        labelled = _LABELLED.fullmatch(value.lower())
        if fraction:
            fractions[index] = _decimal(fraction[1]), float(fraction[2])
        elif labelled:
            numbers[index] = _decimal(labelled[1] or labelled[2])
        elif _STARS.fullmatch(value):
            numbers[index] = len(value.rstrip("☆"))
    tops = {top for _, top in fractions.values()}
    if len(tops) != 1 or not 2 <= min(tops) <= 100:  # 3/5 beside 3/10 is unreadable, and 03/2024 is a month
        return numbers, None
    numbers[list(fractions)] = [number for number, _ in fractions.values()]
    return numbers, tops.pop()


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))


def _is_among(column: Column, texts: Iterable[str]) -> np.ndarray:
    """For each value, tell whether it is one of the texts, in any letter case."""
    wanted = pa.array([text.lower() for text in texts], column.values.type)
    return np.asarray(pc.is_in(pc.utf8_lower(column.values), wanted))
