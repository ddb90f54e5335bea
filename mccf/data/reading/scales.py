"""Each rating column's scale, and the markers that must not be learned as ratings."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from mccf.data.ids import as_text
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.questions import Answer, Question
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.roles import column_named
from mccf.data.reading.scale_changes import about_scale_changes, find_scale_change
from mccf.data.reading.table import Table
from mccf.data.recipe import ColumnRecipe
from mccf.data.scale import LARGEST_RATING, Scale, usual_scale
from mccf.errors import MccfError, listing

_ASK = "List it in `missing=` if it means unrated, or give `scale=` if it is a real rating."
_WELL_ATTESTED = 30
_USUAL_TOPS = (5, 10, 100)
_RARE = 0.02


@dataclass
class Scales:
    """Settles the rating columns, of which the overall rating is first if there is one.

    A doubtful value is asked about and then left out, so that the questions behind it are found in the same read.
    """

    table: Table
    columns: list[RatingColumn]
    has_overall: bool
    options: ReadOptions
    recipes: list[ColumnRecipe | None]  # of the columns
    scales: list[Scale] = field(default_factory=list)
    is_reversed: list[bool] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def settle(self, times: np.ndarray | None) -> None:
        self.questions += [answers.about_unreadable(self.table) for answers in self.columns if answers.unreadable.any()]
        self._stated = stated_scales(
            self.table, [answers.name for answers in self.columns], self.has_overall, self.options
        )
        self._given = [stated or self._remembered_scale(index) for index, stated in enumerate(self._stated)]
        self._drop_minus_one()
        self._doubt_zeros()
        for index in self._open():
            self._doubt_far_values(index)
        if times is not None and self.options.given_or_remembered("scale_change") != "keep":
            self._mend_scale_changes(times)
        for index in range(len(self.columns)):
            self.scales.append(self._scale_of(index))
        self._reverse()

    def _remembered_scale(self, index: int) -> Scale | None:
        known = self.recipes[index]
        worded = self.columns[index].worded
        if known is None or (worded and worded.levels != known.levels):
            return None
        return known.scale

    def _open(self) -> list[int]:
        """The columns whose scale must come from their values."""
        return [index for index, answers in enumerate(self.columns) if not self._given[index] and not answers.worded]

    def _drop_minus_one(self) -> None:
        """-1 is unrated where it is the only negative value and 0 never occurs."""
        values = np.unique(np.concatenate([answers.distinct for answers in self.columns]))
        given = self._given[0]
        if values[values < 0].tolist() != [-1]:
            return
        if (given is not None and given.low <= -1) or (given is None and values.tolist() == [-1, 0, 1]):
            return
        if given is None and (0 in values or values[-1] <= 1):
            having = [answers for answers in self.columns if -1 in answers.numbers]
            where = self.table.locate(having[0].column, having[0].numbers == -1)
            real = {answers.name: [-1, max(answers.distinct[-1], 1)] for answers in having}
            self.questions.append(Question(f"{where}. {_ASK}", _unrated_or_real(["-1"], real)))
        else:
            self.notes.append("-1 was read as unrated. If it is a real rating, give `scale=`.")
        self.columns = [answers.without(answers.numbers == -1) for answers in self.columns]

    def _doubt_zeros(self) -> None:
        doubtful = [index for index in self._open() if self._zero_is_doubtful(index)]
        if not doubtful:
            return
        first, *others = having = [self.columns[index] for index in doubtful]
        also = (
            f" So {'has' if len(others) == 1 else 'have'} {listing((a.name for a in others), most=8)}."
            if others
            else ""
        )
        real = {answers.name: [0, _usual_scale(answers).high] for answers in having}
        self.questions.append(
            Question(
                f"{self.table.locate(first.column, first.numbers == 0)}, which may mean unrated.{also} {_ASK}",
                _unrated_or_real(["0"], real),
            )
        )
        for index, answers in zip(doubtful, having, strict=True):
            self.columns[index] = answers.without(answers.numbers == 0)

    def _zero_is_doubtful(self, index: int) -> bool:
        answers = self.columns[index]
        values = answers.distinct
        if not len(values) or values[0] != 0 or not 3 < values[-1] <= 20:
            return False
        zeros = answers.count(answers.numbers == 0)
        # Far more zeros than ones is no way that opinions fall.
        is_a_spike = zeros >= max(0.1 * answers.count(), 10, 5 * answers.count(answers.numbers == values[1]))
        if self.has_overall and index == 0:
            return is_a_spike
        if not self.has_overall:
            return is_a_spike or values[-1] <= 5 or any(0 not in other.numbers for other in self.columns)
        overall = self.columns[0]
        if given := self._given[0]:
            return given.low > 0
        overall_is_alike = 0 in overall.numbers and _usual_scale(overall).high == _usual_scale(answers).high
        return is_a_spike or not overall_is_alike or self._zero_is_doubtful(0)

    def _doubt_far_values(self, index: int) -> None:
        """A 44 or a -99 among star ratings is a typo or a marker, not the end of the scale."""
        answers = self.columns[index]
        values = answers.distinct
        too_large = np.abs(answers.numbers) > LARGEST_RATING
        if too_large.any():
            raise MccfError(
                f"{self.table.locate(answers.column, too_large)}, but a rating lies within {LARGEST_RATING:,} of 0. "
                "Correct it, or list it in `missing=` if it means unrated."
            )
        if len(values) < 3:
            return
        cut = int(np.argmax(np.diff(values))) + 1
        gap = values[cut] - values[cut - 1]
        for usual, stray in ((values[:cut], values[cut:]), (values[cut:], values[:cut])):
            width = max(np.ptp(usual), 4)
            attested = answers.count(np.isin(answers.numbers, usual)) >= _WELL_ATTESTED
            plausible = np.abs(usual).max() > 20 and stray.min() >= 0 and stray.max() <= 100
            least_gap = width if attested else 1.25 * width + 1
            if len(usual) > len(stray) and not plausible and gap >= least_gap:
                why = f"far from its other values ({usual[0]:g} to {usual[-1]:g})"
                self._doubt(index, np.isin(answers.numbers, stray), why)
                return

    def _mend_scale_changes(self, times: np.ndarray) -> None:
        is_asked_for = self.options.given_or_remembered("scale_change") == "rescale"
        changes = []
        for index, stated in enumerate(self._stated):
            if (is_asked_for or not stated) and (change := find_scale_change(self.columns[index], times)):
                changes.append(change)
                self.columns[index] = change.rescaled()
                self.notes.append(f"{change}. Both parts were put on {change.wide}.")
        if changes and not is_asked_for:
            self.questions.append(about_scale_changes(changes))

    def _scale_of(self, index: int) -> Scale:
        scale = self._given[index] or self._inferred(index)
        answers = self.columns[index]
        outside = (answers.numbers < scale.low) | (answers.numbers > scale.high)
        if outside.any():
            self._doubt(index, outside, f"outside the scale {scale}")
        return scale

    def _inferred(self, index: int) -> Scale:
        answers = self.columns[index]
        first = next(iter(self.scales), None) if self.has_overall else self._common_scale()
        if answers.worded:
            return Scale(1.0, float(answers.worded.size))
        if not answers.count():
            return first or usual_scale(1, 5)
        if answers.top:
            return Scale(min(1.0, answers.distinct[0]), answers.top)
        own = _usual_scale(answers.without(_beyond_a_usual_top(answers, first)))
        if first is None:
            return own
        outside = answers.count((answers.numbers < first.low) | (answers.numbers > first.high))
        if not outside:
            is_attested = answers.count() >= _WELL_ATTESTED and len(answers.distinct) > 2
            is_narrower = own.span <= 0.55 * first.span and own.low >= first.low and own.high < first.high
            # Tens beside a percentage need few rows to show.
            return own if is_narrower and (is_attested or first.high >= 10 * own.high) else first
        if outside < 0.01 * answers.count() and answers.distinct[0] >= first.low:
            return first  # so few are typos or markers, which are asked about
        return own

    def _common_scale(self) -> Scale | None:
        """With no overall rating to go by, the scale of most of the criteria."""
        scales = sorted(_usual_scale(answers) for answers in self.columns if answers.count() and not answers.worded)
        return max(reversed(scales), key=scales.count, default=None)

    def _doubt(self, index: int, flagged: np.ndarray, why: str) -> None:
        answers = self.columns[index]
        values = np.unique(answers.numbers[flagged])
        choices = _unrated_or_real([as_text(value) for value in values], {answers.name: list(_usual_scale(answers))})
        # `missing=` holds for every column, so it is no way on where another has such ratings.
        is_a_rating_elsewhere = any(
            other is not answers and other.count(np.isin(other.numbers, values)) and not _is_rare(other, values)
            for other in self.columns
        )
        text = f"{self.table.locate(answers.column, flagged)}, {why}. Correct it if it is a typo. {_ASK}"
        self.questions.append(Question(text, choices[1:] if is_a_rating_elsewhere or len(values) > 8 else choices))
        self.columns[index] = answers.without(flagged)

    def _reverse(self) -> None:
        """`reverse=` adds to the columns that the recipe reverses, and [] forgets them."""
        named = [column_named(self.table, name, "reverse").name for name in self.options.reverse or ()]
        rated = [answers.name for answers in self.columns]
        if unrated := [name for name in named if name not in rated]:
            raise MccfError(f"`reverse=` names {unrated[0]!r}, which is not a column of ratings.")
        for index, (answers, known) in enumerate(zip(self.columns, self.recipes, strict=True)):
            is_remembered = known is not None and known.reverse and self.options.reverse != []
            self.is_reversed.append(is_remembered or answers.name in named)
            if self.is_reversed[index]:
                self.columns[index] = replace(answers, numbers=self.scales[index].mirror(answers.numbers))


def stated_scales(table: Table, names: list[str], has_overall: bool, options: ReadOptions) -> list[Scale | None]:
    """The scale that `scale=` gives each of these rating columns, of which any overall rating is the first."""
    if isinstance(options.scale, Mapping):
        whole = {name and column_named(table, name, "scale").name: pair for name, pair in options.scale.items()}
        options = replace(options, scale=whole)
    # With no overall rating, a plain scale is every criterion's.
    return [options.scale_of(name, is_overall=index == 0 or not has_overall) for index, name in enumerate(names)]


def _unrated_or_real(values: list[str], scales: dict[str, list[float]]) -> tuple[Answer, ...]:
    shown = " or ".join(values)
    ends = {name: [float(end) for end in pair] for name, pair in scales.items()}
    return Answer(f"{shown} means unrated", {"missing": values}), Answer(f"{shown} is a real rating", {"scale": ends})


def _is_rare(answers: RatingColumn, values: np.ndarray) -> bool:
    """Whether these values lie beyond all the column's others, as markers do."""
    others = np.setdiff1d(answers.distinct, values)
    return bool(len(others)) and bool(((values > others[-1] + 1) | (values < others[0])).all())


def _beyond_a_usual_top(answers: RatingColumn, first: Scale | None) -> np.ndarray:
    """One 8 among a hundred stars is more likely a typo than the sign of a scale to 10."""
    total = answers.count()
    for top in _USUAL_TOPS:
        beyond = answers.numbers > top
        strays = answers.count(beyond)
        top_is_common = answers.count((answers.numbers > 0.75 * top) & ~beyond) >= 4 * strays
        fits_the_first = first is not None and first.high > top and answers.distinct[-1] <= first.high
        if strays and total >= 15 and strays <= max(1, _RARE * total) and top_is_common:
            return beyond & (not fits_the_first or total >= _WELL_ATTESTED)
    return np.zeros(len(answers.numbers), bool)


def _usual_scale(answers: RatingColumn) -> Scale:
    least, most = answers.distinct[[0, -1]].tolist()
    return usual_scale(least, most, answers.count(answers.numbers == most) >= _WELL_ATTESTED)
