"""Find a scale that changes partway, as when five stars become ten."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mccf.data.reading.questions import Answer, Question
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.table import Column
from mccf.data.scale import Scale, usual_scale
from mccf.messages import Message, Text

_NARROW_TOPS = (5, 7, 10)  # of a scale that may have been widened
_FEWEST_NARROW_ROWS = 15
_FEWEST_ABOVE = 5
_LEAST_SHARE_ABOVE = 0.15
_SIGNIFICANCE = 1e-7  # the chance of so long a run of low ratings, if the scale never changed


@dataclass(frozen=True)
class ScaleChange:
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


def find_scale_change(column: RatingColumn, times: np.ndarray) -> ScaleChange | None:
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
                return ScaleChange(column, is_narrow, narrow, wide, edge.astype("datetime64[D]"), widens)
    return None


def question_about_scale_changes(changes: list[ScaleChange]) -> Question:
    """Ask whether the scale really changed."""
    cause = f"Column {'; '.join(map(str, changes))}."
    remedy = Text(
        "Set {scale_change} to rescale to map each part onto the wider scale, or to keep if the scale never changed."
    )
    answers = (
        Answer("Map both parts onto one scale", {"scale_change": "rescale"}),
        Answer("It never changed", {"scale_change": "keep"}),
    )
    return Question(Message(cause, remedy), answers)
