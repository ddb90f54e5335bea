"""Each rating column's scale, and the markers that must not be learned as ratings."""

from collections.abc import Mapping

import numpy as np

from mccf.data.reading.options import ReadOptions
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.roles import column_named
from mccf.data.reading.table import Table
from mccf.data.scale import LARGEST_RATING, Scale, usual_scale
from mccf.errors import MccfError

_ASK = "List it in `missing=` if it means unrated, or give `scale=` if it is a real rating."
_WELL_ATTESTED = 30


def drop_minus_one(table: Table, columns: list[RatingColumn], options: ReadOptions) -> list[RatingColumn]:
    """-1 is unrated where it is the only negative value and 0 never occurs. The overall rating is first."""
    values = np.unique(np.concatenate([answers.distinct for answers in columns]))
    if options.missing is not None or values[values < 0].tolist() != [-1]:
        return columns
    given = options.scale_of(columns[0].column.name, is_overall=True)
    if given is not None and given.low <= -1:
        return columns
    if given is None and values.tolist() == [-1, 0, 1]:
        return columns
    if given is None and (0 in values or values[-1] <= 1):
        doubtful = next(answers for answers in columns if -1 in answers.numbers)
        raise MccfError(f"{table.locate(doubtful.column, doubtful.numbers == -1)}. {_ASK}")
    return [answers.without(-1) for answers in columns]


def find_scales(table: Table, columns: list[RatingColumn], options: ReadOptions) -> list[Scale]:
    """A scale for each column. The overall rating is first."""
    if isinstance(options.scale, Mapping):
        for name in filter(None, options.scale):
            column_named(table, name, "scale")
    scales: list[Scale] = []
    for answers in columns:
        scale = options.scale_of(answers.column.name, is_overall=not scales)
        if scale is None and answers.worded:
            scale = Scale(1.0, float(len(options.levels or ())))
        if scale is None:
            scale = _criterion_scale(table, answers, scales[0], options) if scales else _infer(table, answers)
        outside = (answers.numbers < scale.low) | (answers.numbers > scale.high)
        if outside.any():
            raise MccfError(f"{table.locate(answers.column, outside)}, outside the scale {scale}. {_ASK}")
        scales.append(scale)
    return scales


def _criterion_scale(table: Table, answers: RatingColumn, overall: Scale, options: ReadOptions) -> Scale:
    values = answers.distinct
    if not len(values):
        return overall
    outside = answers.count((answers.numbers < overall.low) | (answers.numbers > overall.high))
    if not outside:
        own = _usual_scale(answers)
        narrower = answers.count() >= _WELL_ATTESTED and len(values) > 2 and own.span <= 0.55 * overall.span
        return own if narrower and own.low >= overall.low and own.high < overall.high else overall
    if outside < 0.01 * answers.count():
        return overall  # so few are typos or markers, which the caller reports
    own = _infer(table, answers)
    if own == (0, overall.high) and overall.low == 1 and options.missing is None:
        return overall  # 0 is a usual marker, and the overall rating never has it
    return own


def _infer(table: Table, answers: RatingColumn) -> Scale:
    _check_no_stray(table, answers)
    too_large = np.abs(answers.numbers) > LARGEST_RATING
    if too_large.any():
        raise MccfError(
            f"{table.locate(answers.column, too_large)}, but a rating lies within {LARGEST_RATING:,} of 0. "
            "Correct it, or list it in `missing=` if it means unrated."
        )
    return _usual_scale(answers)


def _check_no_stray(table: Table, answers: RatingColumn) -> None:
    """A 44 or a -99 among star ratings is a typo or a marker, not the end of the scale."""
    values = answers.distinct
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
            where = table.locate(answers.column, np.isin(answers.numbers, stray))
            raise MccfError(f"{where}, far from its other values ({usual[0]:g} to {usual[-1]:g}). {_ASK}")


def _usual_scale(answers: RatingColumn) -> Scale:
    least, most = answers.distinct[[0, -1]].tolist()
    return usual_scale(least, most, answers.count(answers.numbers == most) >= _WELL_ATTESTED)
