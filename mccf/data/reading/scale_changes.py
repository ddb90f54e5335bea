"""A scale that changes partway, as when a site goes from five stars to ten."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mccf.data.reading.questions import Answer, Question
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.table import Column
from mccf.data.scale import Scale, usual_scale

_NARROW_TOPS = (5, 7, 10)
_FEWEST_ROWS = 15
_FEWEST_ABOVE = 5
_LEAST_SHARE_ABOVE = 0.15
_LUCK = 1e-7  # of so long a run of low ratings, if the scale never changed


@dataclass(frozen=True)
class ScaleChange:
    answers: RatingColumn
    is_narrow: np.ndarray  # for each row
    narrow: Scale
    wide: Scale
    day: np.datetime64
    widens: bool

    def __str__(self) -> str:
        before, after = (self.narrow, self.wide) if self.widens else (self.wide, self.narrow)
        return f"{self.answers.name!r} is on {before} until about {self.day}, and then on {after}"

    def rescaled(self) -> RatingColumn:
        """With the narrow part stretched onto the wide scale, end to end."""
        column = self.answers.column
        numbers = self.answers.numbers
        stretched = self.narrow.stretch(numbers, self.wide)
        codes = column.codes + len(numbers) * self.is_narrow.astype(np.int32)
        is_used = np.bincount(codes, minlength=2 * len(numbers)) > 0
        return replace(
            self.answers,
            column=Column(column.name, pa.concat_arrays([column.values, column.values]), codes),
            numbers=np.where(is_used, np.append(numbers, stretched), np.nan),
            unreadable=np.tile(self.answers.unreadable, 2),
        )


def find_scale_change(answers: RatingColumn, times: np.ndarray) -> ScaleChange | None:
    """Whether the first or the last rows stay within a narrower scale for longer than luck allows."""
    tops = [top for top in _NARROW_TOPS if answers.count(answers.numbers > top) >= _FEWEST_ABOVE]
    if not tops or answers.worded:
        return None
    values = answers.rows()
    is_usable = ~np.isnan(values) & ~np.isnat(times)
    for top in tops:
        above = times[is_usable & (values > top)]
        if len(above) < _FEWEST_ABOVE:
            continue
        for widens, edge in ((True, above.min()), (False, above.max())):
            is_narrow = is_usable & (times < edge if widens else times > edge)
            rows = np.count_nonzero(is_narrow)
            share = len(above) / (np.count_nonzero(is_usable) - rows)
            if rows >= _FEWEST_ROWS and share >= _LEAST_SHARE_ABOVE and (1 - share) ** rows < _LUCK:
                rest = values[~is_narrow & ~np.isnan(values)]
                narrow = Scale(min(1.0, values[is_narrow].min()), float(top))
                wide = usual_scale(rest.min(), rest.max())
                return ScaleChange(answers, is_narrow, narrow, wide, edge.astype("datetime64[D]"), widens)
    return None


def about_scale_changes(changes: list[ScaleChange]) -> Question:
    return Question(
        f"Column {'; '.join(map(str, changes))}. Set `scale_change=` to rescale to map each part onto the wider "
        "scale, or to keep if the scale never changed.",
        (
            Answer("Map both parts onto one scale", {"scale_change": "rescale"}),
            Answer("It never changed", {"scale_change": "keep"}),
        ),
    )
