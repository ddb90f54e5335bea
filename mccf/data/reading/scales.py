"""Work out each rating column's scale and direction, and what to do about values that may not be ratings.

A cell that can't be a rating is left unrated, with a note. The read stops with a question only where a value could
be read in two ways, and one of them would show a wrong number.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from mccf.data.ids import as_text
from mccf.data.reading import odd_values
from mccf.data.reading.column_options import column_named
from mccf.data.reading.odd_values import ENOUGH_RATINGS, apparent_scale
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.questions import Answer, Question
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.scale_change import find_scale_change, question_about_scale_changes
from mccf.data.reading.table import TextTable
from mccf.data.reading.table_profile import correlation, mean_standing
from mccf.data.recipe import ColumnRecipe
from mccf.data.scale import LARGEST_RATING, Scale, usual_scale
from mccf.errors import MccfError, counted, listing
from mccf.messages import Message, Text

_UNRATED_OR_REAL = Text("List it in {missing} if it means unrated, or give {scale} if it is a real rating.")
_MOST_MARKERS = 8
_PLAIN_CODES = (97, 98, 99, 999, 9999, -7, -8, -9, -77, -88, -98)  # among small ratings, these are never typos
_OPPOSED = -0.3  # a correlation
_MOST_ROWS_COMPARED = 20_000


class ScaleResolver:
    """Settles the scales of the rating columns, of which the overall rating is the first if there is one.

    After `resolve`, `columns` holds the cleaned ratings. `scales`, `is_reversed` and `codes` have an entry for each.
    A doubtful value is asked about and then left out, so that the questions behind it are found in the same read.
    """

    def __init__(
        self,
        table: TextTable,
        columns: list[RatingColumn],
        has_overall: bool,
        options: ReadOptions,
        recipes: list[ColumnRecipe | None],
    ) -> None:
        self.columns = columns
        self.has_overall = has_overall
        self.scales: list[Scale] = []
        self.is_reversed: list[bool] = []
        self.codes: list[list[str]] = [[] for _ in columns]  # the cells that were found to mean unrated
        self.questions: list[Question] = []
        self.notes: list[str] = []
        self._table = table
        self._options = options
        self._recipes = recipes
        self._left_unrated: list[tuple[int, str]] = []  # for each kind of cell, their number and the first one's place
        # With no overall rating, a lone pair is every criterion's scale.
        self._stated = [options.scale_of(c.name, index == 0 or not has_overall) for index, c in enumerate(columns)]
        # The scales that an option or the recipe fixes. The others come from the values.
        self._fixed = [stated or self._remembered_scale(index) for index, stated in enumerate(self._stated)]

    def resolve(self, times: np.ndarray | None, outcomes: list[RatingColumn]) -> None:
        """Find the scales, and collect the questions and notes. `outcomes` are those on which more is surely better."""
        if not self.columns:
            return
        for index in range(len(self.columns)):
            self._handle_unreadable(index)
        self._drop_minus_one()
        for index in self._unscaled():
            self._handle_odd_values(index)
        self._ask_about_codes()
        if times is not None and self._options.given_or_remembered("scale_change") != "keep":
            self._rescale_changes(times)
        for index in range(len(self.columns)):
            self.scales.append(self._checked_scale(index))
        self._reverse()
        self._ask_about_direction(outcomes)
        if self._left_unrated:
            cells = counted(sum(count for count, _ in self._left_unrated), "cell")
            cause = f"Left {cells} unrated that can't be a rating on its scale. {self._left_unrated[0][1]}."
            self.notes.append(Message(cause, Text("If such cells are ratings, give {scale} or {levels}.")))

    def _remembered_scale(self, index: int) -> Scale | None:
        recipe = self._recipes[index]
        worded = self.columns[index].worded
        if recipe is None or (worded and worded.levels != recipe.levels):
            return None
        return recipe.scale

    def _unscaled(self) -> list[int]:
        """Return the positions of the columns whose scale must come from their values."""
        return [
            index
            for index, column in enumerate(self.columns)
            if not (self._fixed[index] or column.worded or column.is_lettered)
        ]

    def _is_overall(self, index: int) -> bool:
        return self.has_overall and index == 0

    def _leave_unrated(self, index: int, flagged: np.ndarray) -> None:
        column = self.columns[index]
        if column.count(flagged):
            self._left_unrated.append((column.count(flagged), self._table.locate(column.column, flagged)))
            self.columns[index] = column.without(flagged)

    # Cells that are no ratings

    def _handle_unreadable(self, index: int) -> None:
        column = self.columns[index]
        if not column.count(column.unreadable):
            return
        cells = column.column.values.filter(column.unreadable)
        cause = f"{self._table.locate(column.column, column.unreadable)}, which is not a rating."
        shown = cells[: _MOST_MARKERS + 1].to_pylist()
        has_a_digit = pc.any(pc.match_substring_regex(cells, r"\d")).as_py()
        if column.count() < column.count(column.unreadable):
            words = listing(shown, most=_MOST_MARKERS)
            remedy = Text("If its words ({words}) are ratings, give them from worst to best in {levels}.", words=words)
            self.questions.append(Question(Message(cause, remedy)))
        elif self._is_overall(index) and has_a_digit and not column.worded and len(cells) <= _MOST_MARKERS:
            # A slip in the overall rating would cost its whole row.
            message = Message(cause, Text("Correct it, or list it in {missing} if it means unrated."))
            answer = Answer(f"Leave {listing(shown)} unrated", {"missing": {column.name: shown}})
            self.questions.append(Question(message, (answer,)))
        else:
            self._leave_unrated(index, column.unreadable)

    def _drop_minus_one(self) -> None:
        """Read -1 as unrated where it is the only negative value, and ask where it may be a rating."""
        values = np.unique(np.concatenate([column.distinct for column in self.columns]))
        if values[values < 0].tolist() != [-1]:
            return
        fixed = self._fixed[0]
        is_a_rating = values.tolist() == [-1, 0, 1] if fixed is None else fixed.low <= -1
        if is_a_rating:
            return
        if fixed is None and (0 in values or values[-1] <= 1):
            having = [index for index, column in enumerate(self.columns) if -1 in column.numbers]
            self._ask_about_value(-1, having, "which may mean unrated")
        else:
            self.notes.append(Message("-1 was read as unrated.", Text("If it is a real rating, give {scale}.")))
            self.columns = [column.without(column.numbers == -1) for column in self.columns]

    def _handle_odd_values(self, index: int) -> None:
        column = self.columns[index]
        too_large = np.abs(column.numbers) > LARGEST_RATING
        if too_large.any():
            raise MccfError(
                f"{self._table.locate(column.column, too_large)}, but a rating lies within {LARGEST_RATING:,} of 0.",
                Text("Correct it, or list it in {missing} if it means unrated."),
            )
        self._leave_unrated(index, odd_values.stray_fractions(column))
        labelled = _labelled_scale(column)
        is_far = _is_outside(column, labelled) if labelled else odd_values.far_values(column)
        values = np.unique(column.numbers[is_far])
        are_codes = labelled is not None or np.isin(values, _PLAIN_CODES).all()
        if self._is_overall(index) and not are_codes:
            usual = column.without(is_far).distinct
            self._ask_about_values(index, is_far, f"far from its other values ({usual[0]:g} to {usual[-1]:g})")
        else:
            self._leave_unrated(index, is_far)
            self.codes[index] = list(map(as_text, values)) if are_codes else []

    # Values that may be ratings or codes

    def _ask_about_codes(self) -> None:
        """Ask what 0 means, and a 6 after a scale to 5."""
        unscaled = self._unscaled()
        code, having = odd_values.doubtful_top([self.columns[index] for index in unscaled], self.columns)
        with_code = [index for index in unscaled if self.columns[index] in having]
        starts_at_one = self._main_starts_at_one()
        with_zeros = []
        for index in unscaled:
            beside_ones = starts_at_one and not self._is_overall(index)
            if odd_values.has_doubtful_zeros(self.columns[index], self.columns, beside_ones):
                with_zeros.append(index)
        if with_zeros:  # what 0 means in one column, it means in those on the same scale
            tops = {self.columns[index].distinct[-1] for index in with_zeros}
            zeroed = [index for index in unscaled if 0 in self.columns[index].numbers]
            alike = [index for index in zeroed if self.columns[index].distinct[-1] in tops]
            if self.has_overall and 0 not in with_zeros and len(with_zeros) < len(alike) / 2:
                alike = with_zeros
            self._ask_about_value(0, alike, "which may mean unrated", without=code)
        if with_code:
            self._ask_about_value(code, with_code, f"which may mean unrated after a scale to {code - 1:g}")

    def _main_starts_at_one(self) -> bool:
        """Tell whether the overall rating, or else some criterion, shows that the file's scales have no 0."""
        if self.has_overall:
            fixed = self._fixed[0]
            return fixed.low > 0 if fixed else 0 not in self.columns[0].numbers
        return any(0 not in column.numbers and column.count() and not column.worded for column in self.columns)

    def _ask_about_value(self, value: float, indexes: list[int], doubt: str, without: float = 0) -> None:
        """Ask about one value in several columns. `without` is another in doubt, which no answer here may settle."""
        columns = [self.columns[index] for index in indexes]
        first, *others = columns
        cause = f"{self._table.locate(first.column, first.numbers == value)}, {doubt}."
        if others:
            verb = "has" if len(others) == 1 else "have"
            cause += f" So {verb} {listing([other.name for other in others], most=4)}."
        sure = [column.without(column.numbers == (without or np.nan)) for column in columns]
        scales = {column.name: _scale_with(column, value) for column in sure}
        self.questions.append(Question(Message(cause, _UNRATED_OR_REAL), _unrated_or_real([value], scales)))
        for index, column in zip(indexes, columns, strict=True):
            self.columns[index] = column.without(column.numbers == value)

    def _ask_about_values(self, index: int, flagged: np.ndarray, reason: str) -> None:
        """Ask about a column's flagged values, and leave them out for now."""
        column = self.columns[index]
        values = np.unique(column.numbers[flagged]).tolist()
        answers = _unrated_or_real(values, {column.name: apparent_scale(column)})
        cause = f"{self._table.locate(column.column, flagged)}, {reason}."
        self.questions.append(Question(Message(cause, "Correct it if it is a typo.", _UNRATED_OR_REAL), answers))
        self.columns[index] = column.without(flagged)

    # Scales

    def _rescale_changes(self, times: np.ndarray) -> None:
        is_asked_for = self._options.given_or_remembered("scale_change") == "rescale"
        # A scale by column may be the answer to another question, which must not settle this one.
        is_settled = not is_asked_for and not isinstance(self._options.scale, Mapping)
        changes = []
        for index, stated in enumerate(self._stated):
            change = None if stated and is_settled else find_scale_change(self.columns[index], times)
            if change:
                changes.append(change)
                self.columns[index] = change.rescaled()
                self.notes.append(f"{change}. Both parts were put on {change.wide}.")
        if changes and not is_asked_for:
            self.questions.append(question_about_scale_changes(changes))

    def _checked_scale(self, index: int) -> Scale:
        """Return a column's scale, and deal with any values outside it."""
        scale = self._fixed[index] or self._inferred_scale(index)
        is_outside = _is_outside(self.columns[index], scale)
        if is_outside.any() and (self._fixed[index] or self._is_overall(index)):
            self._ask_about_values(index, is_outside, f"outside the scale {scale}")
        else:
            self._leave_unrated(index, is_outside)
        return scale

    def _inferred_scale(self, index: int) -> Scale:
        """Return the scale that a column's values suggest. It shares the main scale unless they show otherwise."""
        column = self.columns[index]
        main = self._main_scale()
        if column.worded:
            return Scale(1.0, float(column.worded.size))
        if not column.count():
            return main or usual_scale(1, 5)
        if column.is_lettered:
            return Scale(1.0, max([2.0, *column.labels]))
        stated = Scale(min(1.0, column.distinct[0]), column.top) if column.top else _labelled_scale(column)
        if stated:
            return stated
        apparent = apparent_scale(column.without(odd_values.beyond_a_usual_top(column, main)))
        if main is None:
            return apparent
        outside = column.count(_is_outside(column, main))
        if not outside:
            return apparent if _is_plainly_narrower(column, apparent, main) else main
        if outside < 0.01 * column.count() and column.distinct[0] >= main.low:
            return main  # so few are typos or codes
        return apparent

    def _main_scale(self) -> Scale | None:
        """Return the overall rating's scale once it is settled, or with no overall rating, that of most criteria."""
        if self.has_overall:
            return self.scales[0] if self.scales else None
        numeric = [column for column in self.columns if column.count() and not column.worded]
        scales = sorted(map(apparent_scale, numeric), reverse=True)
        return max(scales, key=scales.count, default=None)

    # Direction

    def _reverse(self) -> None:
        """Turn scales round. `reverse` adds to those that the recipe or the labels turn, and [] forgets those."""
        named = [column_named(self._table, name, "reverse").name for name in self._options.reverse or ()]
        rated = [column.name for column in self.columns]
        for name in named:
            if name not in rated:
                raise MccfError(Text("{reverse} names {name!r}, which is not a column of ratings.", name=name))
        # Lettered answers whose words we don't know run the same way as the others.
        letters_run_from_best = sum(column.direction for column in self.columns if column.is_lettered) < 0
        for index, (column, recipe) in enumerate(zip(self.columns, self._recipes, strict=True)):
            by_itself = column.direction < 0 or (column.is_lettered and not column.direction and letters_run_from_best)
            if recipe and (recipe.scale or recipe.reverse):
                by_itself = recipe.reverse
            is_reversed = column.name in named or (by_itself and self._options.reverse != [])
            self.is_reversed.append(is_reversed)
            if is_reversed:
                self.columns[index] = replace(column, numbers=self.scales[index].mirror(column.numbers))

    def _ask_about_direction(self, outcomes: list[RatingColumn]) -> None:
        """Ask whether 1 is the best, if the ratings fall where an outcome or a worded overall rating rises."""
        anchors = outcomes + [column for column in self.columns[: self.has_overall] if column.worded]
        states = zip(self.columns, self.is_reversed, self._recipes, strict=True)
        numeric = [column for column, is_reversed, recipe in states if not (column.worded or is_reversed or recipe)]
        if not anchors or not numeric or self._options.reverse == []:
            return
        rows = slice(None, None, 1 + len(self._table) // _MOST_ROWS_COMPARED)
        standing = mean_standing(anchors, len(numeric[0].rows(rows)), rows)
        opposed = []
        for column in numeric:
            agreement, n_rows = correlation(column.rows(rows), standing)
            if n_rows >= ENOUGH_RATINGS and agreement < min(_OPPOSED, -3 / np.sqrt(n_rows)):
                opposed.append(column.name)
        overall_is_opposed = self.has_overall and self.columns[0].name in opposed
        if not (overall_is_opposed or len(opposed) > max(len(self.columns) / 2, 1)):
            return
        falling = [column.name for column in numeric if correlation(column.rows(rows), standing)[0] < 0]
        message = Message(
            f"The lowest number may be the best answer in {listing(falling, most=4)}: "
            f"they fall where {anchors[0].name!r} rises.",
            Text('If so, name them in {reverse}. If the highest is the best, give it an empty list, or "".'),
        )
        turned = Answer("The lowest is the best", {"reverse": [*(self._options.reverse or ()), *falling]})
        self.questions.append(Question(message, (turned, Answer("The highest is the best", {"reverse": []}))))


def _unrated_or_real(values: list[float], scales_if_real: dict[str, Scale]) -> tuple[Answer, Answer]:
    """Return the two answers about these values. Each bears only on the columns that were asked about."""
    cells = list(map(as_text, values))
    shown = listing(cells, most=_MOST_MARKERS).replace("'", "")
    unrated = Answer(f"Leave {shown} unrated", {"missing": dict.fromkeys(scales_if_real, cells)})
    scales = {name: list(scale) for name, scale in scales_if_real.items()}
    return unrated, Answer(f"{shown} is a real rating", {"scale": scales})


def _scale_with(column: RatingColumn, value: float) -> Scale:
    """Return a column's scale if one of its values is a real rating, and so one of the scale's ends."""
    if value > 0:
        return Scale(float(min(column.distinct[0], 1)), float(value))
    return Scale(float(value), max(apparent_scale(column).high, 1.0))


def _labelled_scale(column: RatingColumn) -> Scale | None:
    """Return the scale from the lowest labelled number to the highest, if the file labels them apart from its cells."""
    if len(column.labels) < 2 or not column.column.labels:
        return None
    scale = Scale(min(column.labels), max(column.labels))
    return scale if column.count(_is_outside(column, scale)) < 0.2 * column.count() else None


def _is_outside(column: RatingColumn, scale: Scale) -> np.ndarray:
    return (column.numbers < scale.low) | (column.numbers > scale.high)


def _is_plainly_narrower(column: RatingColumn, apparent: Scale, main: Scale) -> bool:
    """Tell whether a column that fits the main scale is on a narrower one all the same."""
    is_within = apparent.low >= main.low and apparent.high < main.high
    is_narrower = is_within and apparent.span <= 0.55 * main.span
    has_enough_ratings = column.count() >= ENOUGH_RATINGS and len(column.distinct) > 2
    # Marks out of ten beside a percentage need few rows to show.
    return is_narrower and (has_enough_ratings or main.high >= 10 * apparent.high)
