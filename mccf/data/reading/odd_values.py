"""Find values that may be no ratings: codes for "unrated" such as 0, 6 or 99, and slips such as an 8 among stars."""

import numpy as np

from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.table_profile import mean_standing
from mccf.data.scale import Scale, usual_scale

ENOUGH_RATINGS = 30  # to trust what they show of a scale
_USUAL_TOPS = (5, 10, 100)
_TOPS_BEFORE_A_CODE = (5, 7, 10)  # a survey may use the next number for "not applicable"
_MOST_OUTLIERS = 0.02  # as a share of the ratings
_MOST_ROWS_COMPARED = 20_000
_CLEAR = 2.0  # in standard errors


def apparent_scale(column: RatingColumn) -> Scale:
    """Return the usual scale that holds a column's ratings."""
    least, most = column.distinct[[0, -1]].tolist()
    if most == 50 and not (column.distinct % 5).any() and least > 0:  # five bubbles, as TripAdvisor's pages code them
        return Scale(10.0, 50.0)
    return usual_scale(least, most, column.count(column.numbers == most) >= ENOUGH_RATINGS)


def far_values(column: RatingColumn) -> np.ndarray:
    """Flag a 44 or a 99 among star ratings, which is a typo or a code and not the end of the scale."""
    values = column.distinct
    if len(values) >= 3:
        cut = int(np.argmax(np.diff(values))) + 1  # at the widest gap
        gap = values[cut] - values[cut - 1]
        for usual, outliers in ((values[:cut], values[cut:]), (values[cut:], values[:cut])):
            if _are_far(column, usual, outliers, gap):
                return np.isin(column.numbers, outliers)
    return np.zeros(len(column.numbers), bool)


def _are_far(column: RatingColumn, usual: np.ndarray, outliers: np.ndarray, gap: float) -> bool:
    may_be_percentages = np.abs(usual).max() > 20 and outliers.min() >= 0 and outliers.max() <= 100
    if len(usual) <= len(outliers) or may_be_percentages:
        return False
    n_usual = column.count(np.isin(column.numbers, usual))
    # With 1 to 5 all in use, an 8 or a 9 with nothing between is a code too.
    is_after_five = usual.tolist()[-5:] == [1, 2, 3, 4, 5] and outliers.min() >= 8
    is_after_five &= column.count(np.isin(column.numbers, outliers)) > 1
    width = 3 if is_after_five else max(np.ptp(usual), 4)
    return bool(gap >= (width if n_usual >= ENOUGH_RATINGS else 1.25 * max(width, 4) + 1))


def beyond_a_usual_top(column: RatingColumn, main: Scale | None) -> np.ndarray:
    """Flag a few values above a usual top. One 8 among a hundred stars is likelier a typo than a scale to 10."""
    total = column.count()
    for top in _USUAL_TOPS:
        is_beyond = column.numbers > top
        beyond = column.count(is_beyond)
        near_top = column.count((column.numbers > 0.75 * top) & ~is_beyond)
        are_few = 0 < beyond <= max(1, _MOST_OUTLIERS * total)
        if are_few and total >= 15 and near_top >= 4 * beyond:
            fits_main_scale = main is not None and main.high > top and column.distinct[-1] <= main.high
            if fits_main_scale and total < ENOUGH_RATINGS:
                break
            return is_beyond
    return np.zeros(len(column.numbers), bool)


def stray_fractions(column: RatingColumn) -> np.ndarray:
    """Flag a lone 0.4 below ratings that otherwise run from 1, in whole or half steps."""
    is_stray = (column.numbers > 0) & (column.numbers < 1) & (column.numbers != 0.5)
    others = column.without(is_stray)
    are_few = column.count(is_stray) <= max(1, 0.01 * column.count()) and others.count() >= 10
    return is_stray & (are_few and not (others.distinct % 0.5).any() and others.distinct[-1] > 2)


def has_doubtful_zeros(column: RatingColumn, columns: list[RatingColumn], main_starts_at_one: bool) -> bool:
    """Tell whether a column's zeros may mean unrated. `columns` are all the rating columns, this one included."""
    values = column.distinct
    if len(values) < 2 or values[0] != 0 or not 3 < values[-1] <= 20 or 0 in column.labels:
        return False
    if (values % 0.5).any() and column.count(column.numbers == 0) <= 0.01 * column.count():
        return False  # marks with decimals can be anything
    zeros = column.count(column.numbers == 0)
    ones = column.count(column.numbers == values[1])
    lead = _lead_over([column], 0, values[1:3], columns)
    if lead > _CLEAR:  # those who gave 0 think better of the rest than those who gave the next lowest
        return True
    is_a_spike = zeros >= max(0.1 * column.count(), 10, 5 * ones)
    is_stray = zeros <= 0.01 * column.count() and 5 * zeros <= ones
    is_five_stars = values[-1] == 5 or column.count() < ENOUGH_RATINGS
    if main_starts_at_one and (is_five_stars or values[1] > 2):
        return True
    return lead > -_CLEAR and (is_a_spike or (is_stray and is_five_stars))


def doubtful_top(candidates: list[RatingColumn], columns: list[RatingColumn]) -> tuple[float, list[RatingColumn]]:
    """Return a number such as 6 that may mean "not applicable" after a scale to 5, and the columns that have it."""
    for top in _TOPS_BEFORE_A_CODE:
        code = top + 1
        having = [column for column in candidates if column.is_whole and column.distinct[-1:].tolist() == [code]]
        having = [column for column in having if code not in column.labels and not column.top]
        if sum(column.count(column.numbers == code) for column in having) <= max(1, len(having)):
            continue  # slips
        lead = _lead_over(having, code, np.array([top]), columns)
        ending_before = [column for column in columns if column.distinct[-1:].tolist() == [top] and not column.worded]
        others_end_before = any(column.count(column.numbers == top) >= 10 for column in ending_before)
        if lead < -_CLEAR or (others_end_before and lead < _CLEAR):
            return code, having
    return 0, []


def _lead_over(suspects: list[RatingColumn], code: float, levels: np.ndarray, columns: list[RatingColumn]) -> float:
    """Return by how many standard errors the other ratings are higher beside `code` than beside these levels."""
    rows = slice(None, None, 1 + len(columns[0].column.codes) // _MOST_ROWS_COMPARED)
    beside_code = []
    beside_levels = []
    for suspect in suspects[:10]:
        values = suspect.rows(rows)
        others = [column for column in columns if column is not suspect][:20]
        standing = mean_standing(others, len(values), rows)
        beside_code.append(standing[(values == code) & ~np.isnan(standing)])
        beside_levels.append(standing[np.isin(values, levels) & ~np.isnan(standing)])
    first, second = np.concatenate(beside_code), np.concatenate(beside_levels)
    if min(len(first), len(second)) < 3:
        return 0.0
    error = np.sqrt(np.var(np.append(first, second)) * (1 / len(first) + 1 / len(second)))
    return float((first.mean() - second.mean()) / error) if error else 0.0
