"""Change-point detection: when the ratings changed.

Every boundary between periods is tried as a change point. Worsley's bound (Biometrika 69, 1982) allows for that
search. Both sides of a change are searched again (binary segmentation). With strata, only changes within them count.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from mccf.evaluation.significance import LEVEL, student
from mccf.insight.means import LARGE_GROUP, MIN_SAMPLE_SIZE, Estimate, Means, Reviews, safe_divide
from mccf.insight.mixes import at_the_same_mix, centred, cross_table
from mccf.insight.periods import factorize_days

_MAX_PERIODS = 130  # months or quarters; a third as many of any other length
_MIN_SIDE_SHARE = 0.03  # of the reviews, on each side of a change
MIN_CHANGE = 0.02  # of the scale; large data makes far smaller ones significant
_MAX_COLUMNS_TRIED = 4
_MIN_Z_SCORE = 1.96  # below it no test passes
_FURTHER_CHANGE_LEVEL = 0.01
_EQUAL_FIT_MARGIN = 4.0  # in squared standard errors: such a date fits about as well as the best
_NEAR_NEW_YEAR = np.timedelta64(100, "D")


class ChangePoint(NamedTuple):
    """The date from which one column's mean differs, and by how much."""

    date: np.datetime64
    column: int
    size: float


def find_change_points(
    reviews: Reviews,
    times: np.ndarray,
    periods: tuple[np.ndarray, np.ndarray],
    strata: np.ndarray | None,
    has_target: bool,
) -> list[ChangePoint]:
    """Return the target's change points if it has any, or else those of the criterion with the clearest."""
    n_columns = reviews.n_columns
    levels = np.full(n_columns, LEVEL / n_columns)
    if has_target and n_columns > 1:  # the target gets half of the significance level
        levels[0] = LEVEL / 2
        levels[1:] = LEVEL / 2 / (n_columns - 1)
    codes, starts = periods
    z_scores, shares = _scan_boundaries(reviews, strata, codes, len(starts))
    strongest = np.nan_to_num(z_scores).max(axis=0, initial=0)
    order = np.lexsort([-strongest, np.arange(n_columns) >= has_target])
    for column in order[strongest[order] >= _MIN_Z_SCORE][:_MAX_COLUMNS_TRIED]:
        if _worsley_p_value(strongest[column], shares[~np.isnan(z_scores[:, column]), column]) >= levels[column]:
            continue
        series = _TimeSeries(reviews.select_columns([column]), times, strata, int(column))
        change = series.best_change(levels[column])
        if change is not None:
            return series.all_changes_around(change)
    return []


@dataclass(frozen=True)
class _TimeSeries:
    """One column's dated reviews."""

    reviews: Reviews
    times: np.ndarray
    strata: np.ndarray | None
    column: int

    def between(self, start: np.datetime64 | None, end: np.datetime64 | None) -> "_TimeSeries":
        """Return the reviews from `start` up to, but not including, `end`. None leaves that side open."""
        is_inside = np.ones(len(self.times), bool)
        if start is not None:
            is_inside &= self.times >= start
        if end is not None:
            is_inside &= self.times < end
        strata = None if self.strata is None else self.strata[is_inside]
        return _TimeSeries(self.reviews.take(is_inside), self.times[is_inside], strata, self.column)

    def best_change(self, level: float) -> ChangePoint | None:
        """Return the single change point that fits best, if it is large and significant at this level."""
        codes, starts = search_periods(self.times)
        boundaries = starts[1:]
        z_scores, shares = _scan_boundaries(self.reviews, self.strata, codes, len(starts))
        z_scores = z_scores[:, 0]
        is_tried = ~np.isnan(z_scores)
        if not is_tried.any():
            return None
        tried_shares = shares[is_tried, 0]
        best_score = np.nanmax(z_scores)
        if _worsley_p_value(best_score, tried_shares) >= level:
            return None

        # The scan took each review for a person, and both sides for equally varied, so test again without that.
        best_date = boundaries[np.nanargmax(z_scores)]
        sides = before_and_after(self.reviews, self.strata, self.times >= best_date)
        if sides is None:
            return None
        before, after = sides
        has_enough_people = np.minimum(before.people, after.people) >= _min_people_a_side(self.reviews)
        difference = after.difference_from(before).where(has_enough_people)
        if _worsley_p_value(_as_z_score(difference), tried_shares) >= level:
            return None
        size = difference.value.item()
        if abs(size) < MIN_CHANGE * self.reviews.spans.item():
            return None

        fits_as_well = z_scores**2 >= best_score**2 - _EQUAL_FIT_MARGIN
        date = _prefer_new_year(boundaries[fits_as_well], best_date)
        return ChangePoint(date, self.column, size)

    def all_changes_around(self, change: ChangePoint) -> list[ChangePoint]:
        """Return this change point, and any before or after it, in order."""
        earlier = self.between(None, change.date)._further_changes()
        later = self.between(change.date, None)._further_changes()
        if not earlier and not later:
            return [change]
        # The others pulled its date and size off, or were all there was to it.
        start = earlier[-1].date if earlier else None
        end = later[0].date if later else None
        refitted = self.between(start, end).best_change(LEVEL)
        if refitted is None:
            return [*earlier, *later]
        return [*earlier, refitted, *later]

    def _further_changes(self) -> list[ChangePoint]:
        change = self.best_change(_FURTHER_CHANGE_LEVEL)
        return [] if change is None else self.all_changes_around(change)


def search_periods(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each review's period, and when the periods start. They are days, or as fine as their number allows."""
    day_codes, days = factorize_days(times)
    for frequency in "DWMQY":
        period_of_day, periods = pd.factorize(days.to_period(frequency))
        limit = _MAX_PERIODS if frequency in "MQ" else _MAX_PERIODS // 3
        if len(periods) <= limit:
            break
    starts = periods.start_time.to_numpy().astype(times.dtype)
    return period_of_day[day_codes], starts


def before_and_after(reviews: Reviews, strata: np.ndarray | None, is_after: np.ndarray) -> tuple[Means, Means] | None:
    """Return the means of the two sides: at the same mix of any strata, or None if they share too few of those."""
    if strata is not None:
        return at_the_same_mix(reviews, strata, is_after)
    if len(reviews) > LARGE_GROUP:  # spares two copies. So many people's overlap hardly changes the errors
        means = reviews.means_by(is_after.astype(np.intp), 2)
        return means.of_group(0), means.of_group(1)
    return reviews.take(~is_after).means, reviews.take(is_after).means


def _scan_boundaries(
    reviews: Reviews, strata: np.ndarray | None, codes: np.ndarray, n_periods: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the CUSUM z-scores, and the shares of the answers that come earlier, by boundary and column.

    A z-score is NaN where either side of the boundary is too small.
    """
    if strata is not None:
        reviews = centred(reviews, strata)
    sums = reviews.sums_by(codes, n_periods)
    answers = sums.reviews.sum(axis=0)
    means = np.nan_to_num(safe_divide(sums.total.sum(axis=0), sums.weight.sum(axis=0)))
    residuals_before = (sums.total - sums.weight * means).cumsum(axis=0)[:-1]
    answers_before = sums.reviews.cumsum(axis=0)[:-1]
    shares = safe_divide(answers_before, answers)

    sample = reviews.take(reviews.sample_mask()) if len(reviews) > LARGE_GROUP else reviews
    residuals = (sample.values - means) * sample.row_weights[:, None]
    sum_of_squares = np.nansum(residuals**2, axis=0) * len(reviews) / max(len(sample), 1)
    balance = shares * (1 - shares) if strata is None else _balance_within(strata, codes, n_periods)[:, None]
    z_scores = safe_divide(np.abs(residuals_before), np.sqrt(sum_of_squares * balance))

    smaller_side = np.minimum(answers_before, answers - answers_before)
    min_side = np.maximum(_min_people_a_side(reviews), _MIN_SIDE_SHARE * answers)
    return np.where(smaller_side >= min_side, z_scores, np.nan), shares


def _balance_within(strata: np.ndarray, codes: np.ndarray, n_periods: int) -> np.ndarray:
    """Return for each boundary the share before times the share after, averaged over the strata."""
    counts_before = cross_table(strata, codes, n_periods).cumsum(axis=1)
    sizes = counts_before[:, -1:]
    products = counts_before[:, :-1] * (sizes - counts_before[:, :-1]) / np.maximum(sizes, 1)
    return products.sum(axis=0) / max(len(strata) - np.count_nonzero(sizes), 1)


def _min_people_a_side(reviews: Reviews) -> int:
    return max(MIN_SAMPLE_SIZE, reviews.gate.min_people)


def _worsley_p_value(z_score: float, shares: np.ndarray) -> float:
    """Return an upper bound on the chance of this z-score at any of the boundaries, if nothing changed."""
    odds = shares / (1 - shares)
    neighbour_correlations = np.sqrt(np.minimum(odds[:-1] / odds[1:], 1))
    angles = np.arccos(neighbour_correlations)
    single_p_value, _ = student(np.array(z_score), np.array(1e9))
    search_penalty = np.exp(-(z_score**2) / 2) * angles.sum() / np.pi
    return float(single_p_value + search_penalty)


def _as_z_score(difference: Estimate) -> float:
    """Return the z-score that has the same p-value as this difference's t-test."""
    p_value = np.nan_to_num(difference.p_value[0], nan=1)
    return -NormalDist().inv_cdf(float(np.clip(p_value, 1e-300, 1)) / 2)


def _prefer_new_year(dates: np.ndarray, best: np.datetime64) -> np.datetime64:
    """Return a 1 January among these dates if one is close to the best date, or else the best date."""
    is_new_year = dates == dates.astype("datetime64[Y]")
    is_close = np.abs(dates - best) < _NEAR_NEW_YEAR
    new_years = dates[is_new_year & is_close]
    return new_years[0] if len(new_years) else best
