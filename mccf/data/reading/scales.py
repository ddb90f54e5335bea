"""Work out each rating column's scale, and ask about values that may not be ratings.

Such a value may mark "unrated", be a typo, or show that the scale changed partway, as when five stars become ten.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mccf.data.ids import as_text
from mccf.data.reading.options import OVERALL_SCALE, ReadOptions
from mccf.data.reading.questions import Answer, Question
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.roles import column_named
from mccf.data.reading.table import Column, TextTable
from mccf.data.recipe import ColumnRecipe
from mccf.data.scale import LARGEST_RATING, Scale, usual_scale
from mccf.errors import MccfError, listing
from mccf.messages import Message, Text

_UNRATED_OR_REAL = Text("List it in {missing} if it means unrated, or give {scale} if it is a real rating.")
_ENOUGH_RATINGS = 30  # to trust what they show of a scale
_USUAL_TOPS = (5, 10, 100)
_MOST_OUTLIERS = 0.02  # as a share of the ratings
_MOST_MARKERS = 8

_NARROW_TOPS = (5, 7, 10)  # of a scale that may have been widened
_FEWEST_NARROW_ROWS = 15
_FEWEST_ABOVE = 5
_LEAST_SHARE_ABOVE = 0.15
_SIGNIFICANCE = 1e-7  # the chance of so long a run of low ratings, if the scale never changed


class ScaleResolver:
    """Settles the scales of the rating columns, of which the overall rating is the first if there is one.

    After `resolve`, `columns` holds the cleaned ratings, and `scales` and `is_reversed` have an entry for each.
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
        self.questions: list[Question] = []
        self.notes: list[str] = []
        self._table = table
        self._options = options
        self._recipes = recipes
        self._stated = self._stated_scales()
        # The scales that an option or the recipe fixes. The others come from the values.
        self._fixed = [stated or self._remembered_scale(index) for index, stated in enumerate(self._stated)]

    def resolve(self, times: np.ndarray | None) -> None:
        """Find the scales, and collect the questions and notes. `times` has each row's time, if there are any."""
        for column in self.columns:
            if column.unreadable.any():
                self.questions.append(column.question_about_unreadable(self._table))
        self._drop_minus_one()
        self._ask_about_zeros()
        for index in self._unscaled():
            self._ask_about_outliers(index)
        if times is not None and self._options.given_or_remembered("scale_change") != "keep":
            self._rescale_changes(times)
        for index in range(len(self.columns)):
            self.scales.append(self._checked_scale(index))
        self._reverse()

    def _stated_scales(self) -> list[Scale | None]:
        """Return the scale that the `scale` option gives each column."""
        options = self._options
        if isinstance(options.scale, Mapping):
            by_heading = {}
            for name, pair in options.scale.items():
                heading = name if name == OVERALL_SCALE else column_named(self._table, name, "scale").name
                by_heading[heading] = pair
            options = replace(options, scale=by_heading)
        scales = []
        for index, column in enumerate(self.columns):
            # With no overall rating, a lone pair is every criterion's scale.
            scales.append(options.scale_of(column.name, is_overall=index == 0 or not self.has_overall))
        return scales

    def _remembered_scale(self, index: int) -> Scale | None:
        recipe = self._recipes[index]
        worded = self.columns[index].worded
        if recipe is None or (worded and worded.levels != recipe.levels):
            return None
        return recipe.scale

    def _unscaled(self) -> list[int]:
        """Return the positions of the columns whose scale must come from their values."""
        return [index for index, column in enumerate(self.columns) if not (self._fixed[index] or column.worded)]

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
            self.questions.append(self._question_about_minus_one())
        else:
            self.notes.append(Message("-1 was read as unrated.", Text("If it is a real rating, give {scale}.")))
        self.columns = [column.without(column.numbers == -1) for column in self.columns]

    def _question_about_minus_one(self) -> Question:
        columns = [column for column in self.columns if -1 in column.numbers]
        place = self._table.locate(columns[0].column, columns[0].numbers == -1)
        scales_if_real = {column.name: [-1, max(column.distinct[-1], 1)] for column in columns}
        return Question(Message(f"{place}.", _UNRATED_OR_REAL), _unrated_or_real(["-1"], scales_if_real))

    def _ask_about_zeros(self) -> None:
        doubtful = [index for index in self._unscaled() if self._zero_is_doubtful(index)]
        if not doubtful:
            return
        columns = [self.columns[index] for index in doubtful]
        first, *others = columns
        cause = f"{self._table.locate(first.column, first.numbers == 0)}, which may mean unrated."
        if others:
            verb = "has" if len(others) == 1 else "have"
            cause += f" So {verb} {listing([other.name for other in others], most=8)}."
        scales_if_real = {column.name: [0, _usual_scale(column).high] for column in columns}
        self.questions.append(Question(Message(cause, _UNRATED_OR_REAL), _unrated_or_real(["0"], scales_if_real)))
        for index, column in zip(doubtful, columns, strict=True):
            self.columns[index] = column.without(column.numbers == 0)

    def _zero_is_doubtful(self, index: int) -> bool:
        column = self.columns[index]
        values = column.distinct
        if not len(values) or values[0] != 0 or not 3 < values[-1] <= 20:
            return False
        zeros = column.count(column.numbers == 0)
        next_lowest = column.count(column.numbers == values[1])
        # Opinions never fall so that there are far more zeros than ones.
        is_a_spike = zeros >= max(0.1 * column.count(), 10, 5 * next_lowest)
        if not self.has_overall:
            others_lack_zero = any(0 not in other.numbers for other in self.columns)
            return is_a_spike or values[-1] <= 5 or others_lack_zero
        if index == 0:
            return is_a_spike

        overall_scale = self._fixed[0]
        if overall_scale:
            return overall_scale.low > 0
        overall = self.columns[0]
        overall_is_alike = 0 in overall.numbers and _usual_scale(overall).high == _usual_scale(column).high
        return is_a_spike or not overall_is_alike or self._zero_is_doubtful(0)

    def _ask_about_outliers(self, index: int) -> None:
        """Ask about a 44 or a -99 among star ratings, which is a typo or a marker and not the end of the scale."""
        column = self.columns[index]
        too_large = np.abs(column.numbers) > LARGEST_RATING
        if too_large.any():
            raise MccfError(
                f"{self._table.locate(column.column, too_large)}, but a rating lies within {LARGEST_RATING:,} of 0.",
                Text("Correct it, or list it in {missing} if it means unrated."),
            )
        values = column.distinct
        if len(values) < 3:
            return
        cut = int(np.argmax(np.diff(values))) + 1  # at the widest gap
        gap = values[cut] - values[cut - 1]
        lower = values[:cut]
        upper = values[cut:]
        for usual, outliers in ((lower, upper), (upper, lower)):
            if _are_outliers(column, usual, outliers, gap):
                reason = f"far from its other values ({usual[0]:g} to {usual[-1]:g})"
                self._ask_about_values(index, np.isin(column.numbers, outliers), reason)
                return

    def _rescale_changes(self, times: np.ndarray) -> None:
        is_asked_for = self._options.given_or_remembered("scale_change") == "rescale"
        changes = []
        for index, stated in enumerate(self._stated):
            if stated and not is_asked_for:
                continue
            change = _find_scale_change(self.columns[index], times)
            if change:
                changes.append(change)
                self.columns[index] = change.rescaled()
                self.notes.append(f"{change}. Both parts were put on {change.wide}.")
        if changes and not is_asked_for:
            self.questions.append(_question_about_scale_changes(changes))

    def _checked_scale(self, index: int) -> Scale:
        """Return a column's scale, and ask about any values outside it."""
        scale = self._fixed[index] or self._inferred_scale(index)
        is_outside = _is_outside(self.columns[index], scale)
        if is_outside.any():
            self._ask_about_values(index, is_outside, f"outside the scale {scale}")
        return scale

    def _inferred_scale(self, index: int) -> Scale:
        """Return the scale that a column's values suggest. It shares the main scale unless they show otherwise."""
        column = self.columns[index]
        main = self._main_scale()
        if column.worded:
            return Scale(1.0, float(column.worded.size))
        if not column.count():
            return main or usual_scale(1, 5)
        if column.top:
            return Scale(min(1.0, column.distinct[0]), column.top)
        apparent = _usual_scale(column.without(_beyond_a_usual_top(column, main)))
        if main is None:
            return apparent
        outside = column.count(_is_outside(column, main))
        if not outside:
            return apparent if _is_plainly_narrower(column, apparent, main) else main
        if outside < 0.01 * column.count() and column.distinct[0] >= main.low:
            return main  # so few are typos or markers, which are asked about
        return apparent

    def _main_scale(self) -> Scale | None:
        """Return the overall rating's scale once it is settled, or with no overall rating, that of most criteria."""
        if self.has_overall:
            return self.scales[0] if self.scales else None
        numeric = [column for column in self.columns if column.count() and not column.worded]
        scales = sorted(map(_usual_scale, numeric), reverse=True)
        return max(scales, key=scales.count, default=None)

    def _ask_about_values(self, index: int, flagged: np.ndarray, reason: str) -> None:
        """Ask about a column's flagged values, and leave them out for now."""
        column = self.columns[index]
        values = np.unique(column.numbers[flagged])
        unrated, real = _unrated_or_real(list(map(as_text, values)), {column.name: list(_usual_scale(column))})
        # `missing` holds for every column, so it is no answer where another has such ratings.
        is_a_rating_elsewhere = any(_has_as_ratings(other, values) for other in self.columns if other is not column)
        answers = (real,) if is_a_rating_elsewhere or len(values) > _MOST_MARKERS else (unrated, real)
        cause = f"{self._table.locate(column.column, flagged)}, {reason}."
        self.questions.append(Question(Message(cause, "Correct it if it is a typo.", _UNRATED_OR_REAL), answers))
        self.columns[index] = column.without(flagged)

    def _reverse(self) -> None:
        """Turn scales round. The `reverse` option adds to the recipe's reversed columns, and [] forgets those."""
        named = [column_named(self._table, name, "reverse").name for name in self._options.reverse or ()]
        rated = [column.name for column in self.columns]
        for name in named:
            if name not in rated:
                raise MccfError(Text("{reverse} names {name!r}, which is not a column of ratings.", name=name))
        follows_recipe = self._options.reverse != []
        for index, (column, recipe) in enumerate(zip(self.columns, self._recipes, strict=True)):
            is_remembered = follows_recipe and recipe is not None and recipe.reverse
            is_reversed = is_remembered or column.name in named
            self.is_reversed.append(is_reversed)
            if is_reversed:
                self.columns[index] = replace(column, numbers=self.scales[index].mirror(column.numbers))


def _unrated_or_real(values: list[str], scales_if_real: dict[str, list[float]]) -> tuple[Answer, Answer]:
    shown = " or ".join(values)
    scales = {name: list(map(float, ends)) for name, ends in scales_if_real.items()}
    unrated = Answer(f"{shown} means unrated", {"missing": values})
    real = Answer(f"{shown} is a real rating", {"scale": scales})
    return unrated, real


def _usual_scale(column: RatingColumn) -> Scale:
    least, most = column.distinct[[0, -1]].tolist()
    top_is_common = column.count(column.numbers == most) >= _ENOUGH_RATINGS
    return usual_scale(least, most, top_is_common)


def _is_outside(column: RatingColumn, scale: Scale) -> np.ndarray:
    return (column.numbers < scale.low) | (column.numbers > scale.high)


def _is_plainly_narrower(column: RatingColumn, apparent: Scale, main: Scale) -> bool:
    """Tell whether a column that fits the main scale is on a narrower one all the same."""
    is_within = apparent.low >= main.low and apparent.high < main.high
    is_narrower = is_within and apparent.span <= 0.55 * main.span
    has_enough_ratings = column.count() >= _ENOUGH_RATINGS and len(column.distinct) > 2
    # Marks out of ten beside a percentage need few rows to show.
    return is_narrower and (has_enough_ratings or main.high >= 10 * apparent.high)


def _are_outliers(column: RatingColumn, usual: np.ndarray, outliers: np.ndarray, gap: float) -> bool:
    """Tell whether the values on one side of a gap are too few and too far from the rest to be ratings."""
    may_be_percentages = np.abs(usual).max() > 20 and outliers.min() >= 0 and outliers.max() <= 100
    if len(usual) <= len(outliers) or may_be_percentages:
        return False
    width = max(np.ptp(usual), 4)
    has_enough_ratings = column.count(np.isin(column.numbers, usual)) >= _ENOUGH_RATINGS
    least_gap = width if has_enough_ratings else 1.25 * width + 1
    return gap >= least_gap


def _has_as_ratings(column: RatingColumn, values: np.ndarray) -> bool:
    """Tell whether a column holds these values, and not only beyond all its others, as it would hold markers."""
    if not column.count(np.isin(column.numbers, values)):
        return False
    others = np.setdiff1d(column.distinct, values)
    if not len(others):
        return True
    is_beyond = (values > others[-1] + 1) | (values < others[0])
    return not is_beyond.all()


def _beyond_a_usual_top(column: RatingColumn, main: Scale | None) -> np.ndarray:
    """Flag a few values above a usual top. One 8 among a hundred stars is likelier a typo than a scale to 10."""
    total = column.count()
    for top in _USUAL_TOPS:
        is_beyond = column.numbers > top
        beyond = column.count(is_beyond)
        near_top = column.count((column.numbers > 0.75 * top) & ~is_beyond)
        are_few = 0 < beyond <= max(1, _MOST_OUTLIERS * total)
        if are_few and total >= 15 and near_top >= 4 * beyond:
            fits_main_scale = main is not None and main.high > top and column.distinct[-1] <= main.high
            if fits_main_scale and total < _ENOUGH_RATINGS:
                break
            return is_beyond
    return np.zeros(len(column.numbers), bool)


@dataclass(frozen=True)
class _ScaleChange:
    """A column whose first or last rows are on a narrower scale than the rest."""

    ratings: RatingColumn
    is_narrow: np.ndarray  # for each row
    narrow: Scale
    wide: Scale
    day: np.datetime64
    widens: bool

    def __str__(self) -> str:
        before, after = (self.narrow, self.wide) if self.widens else (self.wide, self.narrow)
        return f"{self.ratings.name!r} is on {before} until about {self.day}, and then on {after}"

    def rescaled(self) -> RatingColumn:
        """Return the column with its narrow part stretched onto the wide scale, end to end."""
        column = self.ratings.column
        numbers = self.ratings.numbers
        # Each value gets a stretched twin, to which the narrow rows point.
        values = pa.concat_arrays([column.values, column.values])
        twinned = np.append(numbers, self.narrow.stretch(numbers, self.wide))
        codes = column.codes + len(numbers) * self.is_narrow.astype(np.int32)
        is_used = np.bincount(codes, minlength=len(twinned)) > 0
        return replace(
            self.ratings,
            column=Column(column.name, values, codes),
            numbers=np.where(is_used, twinned, np.nan),
            unreadable=np.tile(self.ratings.unreadable, 2),
        )


def _find_scale_change(column: RatingColumn, times: np.ndarray) -> _ScaleChange | None:
    """Look for first or last rows that stay within a narrower scale for longer than chance allows."""
    tops = [top for top in _NARROW_TOPS if column.count(column.numbers > top) >= _FEWEST_ABOVE]
    if not tops or column.worded:
        return None
    values = column.rows()
    is_usable = ~np.isnan(values) & ~np.isnat(times)
    for top in tops:
        times_above = times[is_usable & (values > top)]
        if len(times_above) < _FEWEST_ABOVE:
            continue
        for widens, edge in ((True, times_above.min()), (False, times_above.max())):
            is_narrow = is_usable & (times < edge if widens else times > edge)
            narrow_rows = np.count_nonzero(is_narrow)
            share_above = len(times_above) / (np.count_nonzero(is_usable) - narrow_rows)
            has_enough_rows = narrow_rows >= _FEWEST_NARROW_ROWS and share_above >= _LEAST_SHARE_ABOVE
            if has_enough_rows and (1 - share_above) ** narrow_rows < _SIGNIFICANCE:
                rest = values[~is_narrow & ~np.isnan(values)]
                narrow = Scale(min(1.0, values[is_narrow].min()), float(top))
                wide = usual_scale(rest.min(), rest.max())
                return _ScaleChange(column, is_narrow, narrow, wide, edge.astype("datetime64[D]"), widens)
    return None


def _question_about_scale_changes(changes: list[_ScaleChange]) -> Question:
    cause = f"Column {'; '.join(map(str, changes))}."
    remedy = Text(
        "Set {scale_change} to rescale to map each part onto the wider scale, or to keep if the scale never changed."
    )
    answers = (
        Answer("Map both parts onto one scale", {"scale_change": "rescale"}),
        Answer("It never changed", {"scale_change": "keep"}),
    )
    return Question(Message(cause, remedy), answers)
