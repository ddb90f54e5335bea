"""Change-point detection: when the ratings changed, and by how much.

Every boundary between periods is tried as a change point. Worsley's bound (Biometrika 69, 1982) allows for that
search. Both sides of a change are searched again (binary segmentation), and "now" starts at the last change.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mccf.data.grouping import group_sums
from mccf.evaluation.significance import LEVEL, student
from mccf.insight.means import MIN_SAMPLE_SIZE, Estimate, Reviews, are_significant, label_differences, safe_divide
from mccf.insight.periods import factorize_days

_MAX_PERIODS = 130  # months or quarters; a third as many of any other length
_MIN_SIDE_SHARE = 0.03  # of the reviews, on each side of a change
_MIN_CHANGE = 0.02  # of the scale; large data makes far smaller ones significant
_MAX_COLUMNS_TRIED = 4
_MIN_Z_SCORE = 1.96  # below it no test passes
_FURTHER_CHANGE_LEVEL = 0.01
_EQUAL_FIT_MARGIN = 4.0  # in squared standard errors: such a date fits about as well as the best
_NEAR_NEW_YEAR = np.timedelta64(100, "D")
_VERDICTS = ("falling", "steady", "rising")


class ChangePoint(NamedTuple):
    """The date from which one column's mean differs, and by how much."""

    date: np.datetime64
    column: int
    size: float


@dataclass(frozen=True, eq=False)
class Trend:
    """A comparison of the reviews from `date` on with those of a baseline period. Arrays have an entry per column."""

    changes: list[ChangePoint]  # in order
    date: pd.Timestamp  # of the last change, or with none, the middle of the reviews
    baseline_start: pd.Timestamp
    baseline_end: pd.Timestamp
    before: np.ndarray
    after: np.ndarray
    change: Estimate
    verdicts: np.ndarray

    def compared_periods(self, times: np.ndarray) -> list[np.ndarray]:
        """Return two masks of these times: those from `date` on, and those of the baseline period."""
        is_recent = times >= self.date.to_datetime64()
        from_start = times >= self.baseline_start.to_datetime64()
        before_end = times < self.baseline_end.to_datetime64()
        return [is_recent, from_start & before_end]


def find_trend(reviews: Reviews, times: np.ndarray, has_target: bool) -> Trend | None:
    """Compare the recent reviews with earlier ones, or return None if too few have dates. Any target is column 0."""
    is_dated = ~np.isnat(times)
    if not is_dated.all():
        reviews = reviews.take(is_dated)
        times = times[is_dated]
    if reviews.n_people < 2 * MIN_SAMPLE_SIZE:
        return None
    changes = _find_change_points(reviews, times, has_target)
    dates = [change.date for change in changes] or _middle_date(times)
    if not dates:
        return None

    phases = np.searchsorted(np.array(dates, times.dtype), times, "right")
    after = reviews.take(phases == len(dates)).means
    earlier_phases = [reviews.take(phases == phase).means for phase in range(len(dates))]
    column = changes[0].column if changes else 0
    # After several changes, the phase that is least like now tells the story.
    distances = [abs(means.value[column] - after.value[column]) for means in earlier_phases]
    baseline = int(np.nan_to_num(distances).argmax())
    before = earlier_phases[baseline]
    is_shown = reviews.gate.passes(np.minimum(before.people, after.people))
    change = after.difference_from(before).where(is_shown)

    has_changed = np.zeros(reviews.n_columns, bool)
    if changes:
        is_large = np.abs(change.value) >= _MIN_CHANGE * reviews.spans
        has_changed = are_significant(change.p_value) & is_large
        has_changed[column] = True
    phase_starts = [pd.Timestamp(date) for date in (times.min(), *dates)]
    return Trend(
        changes=changes,
        date=phase_starts[-1],
        baseline_start=phase_starts[baseline],
        baseline_end=phase_starts[baseline + 1],
        before=np.where(is_shown, before.value, np.nan),
        after=np.where(is_shown, after.value, np.nan),
        change=change,
        verdicts=label_differences(change.value, has_changed, _VERDICTS),
    )


def _find_change_points(reviews: Reviews, times: np.ndarray, has_target: bool) -> list[ChangePoint]:
    """Return the target's change points if it has any, or else those of the criterion with the clearest."""
    n_columns = reviews.n_columns
    levels = np.full(n_columns, LEVEL / n_columns)
    if has_target and n_columns > 1:  # the target gets half of the significance level
        levels[0] = LEVEL / 2
        levels[1:] = LEVEL / 2 / (n_columns - 1)
    codes, starts = _search_periods(times)
    z_scores, _ = _scan_boundaries(reviews, codes, len(starts))
    strongest = np.nan_to_num(z_scores).max(axis=0, initial=0)
    if has_target:
        strongest[0] = np.inf
    for column in np.argsort(-strongest)[:_MAX_COLUMNS_TRIED]:
        if strongest[column] < _MIN_Z_SCORE:
            break
        series = _TimeSeries(reviews.select_columns([column]), times, int(column))
        change = series.best_change(levels[column])
        if change is not None:
            return series.all_changes_around(change)
    return []


@dataclass(frozen=True)
class _TimeSeries:
    """One column's dated reviews."""

    reviews: Reviews
    times: np.ndarray
    column: int

    def between(self, start: np.datetime64 | None, end: np.datetime64 | None) -> "_TimeSeries":
        """Return the reviews from `start` up to, but not including, `end`. None leaves that side open."""
        is_inside = np.ones(len(self.times), bool)
        if start is not None:
            is_inside &= self.times >= start
        if end is not None:
            is_inside &= self.times < end
        return _TimeSeries(self.reviews.take(is_inside), self.times[is_inside], self.column)

    def best_change(self, level: float) -> ChangePoint | None:
        """Return the single change point that fits best, if it is large and significant at this level."""
        codes, starts = _search_periods(self.times)
        boundaries = starts[1:]
        z_scores, shares = _scan_boundaries(self.reviews, codes, len(starts))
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
        before = self.between(None, best_date).reviews.means
        after = self.between(best_date, None).reviews.means
        has_enough_people = np.minimum(before.people, after.people) >= _min_people_a_side(self.reviews)
        difference = after.difference_from(before).where(has_enough_people)
        if _worsley_p_value(_as_z_score(difference), tried_shares) >= level:
            return None
        size = difference.value.item()
        if abs(size) < _MIN_CHANGE * self.reviews.spans.item():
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


def _search_periods(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each review's period, and when the periods start. They are days, or as fine as their number allows."""
    day_codes, days = factorize_days(times)
    for frequency in "DWMQY":
        period_of_day, periods = pd.factorize(days.to_period(frequency))
        limit = _MAX_PERIODS if frequency in "MQ" else _MAX_PERIODS // 3
        if len(periods) <= limit:
            break
    starts = periods.start_time.to_numpy().astype(times.dtype)
    return period_of_day[day_codes], starts


def _scan_boundaries(reviews: Reviews, codes: np.ndarray, n_periods: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the CUSUM z-scores, and the shares of the answers that come earlier, by boundary and column.

    A z-score is NaN where either side of the boundary is too small.
    """

    def sum_before_each_boundary(values: np.ndarray) -> np.ndarray:
        return group_sums(values, codes, n_periods).cumsum(axis=0)[:-1]

    is_answered = ~np.isnan(reviews.values)
    answers = is_answered.sum(axis=0)
    means = safe_divide(reviews.values.sum(axis=0, where=is_answered), answers)
    residuals = reviews.values - means
    residuals[~is_answered] = 0

    answers_before = sum_before_each_boundary(is_answered)
    shares = safe_divide(answers_before, answers)
    variance = (residuals**2).sum(axis=0) * shares * (1 - shares)
    z_scores = safe_divide(np.abs(sum_before_each_boundary(residuals)), np.sqrt(variance))

    smaller_side = np.minimum(answers_before, answers - answers_before)
    min_side = np.maximum(_min_people_a_side(reviews), _MIN_SIDE_SHARE * answers)
    return np.where(smaller_side >= min_side, z_scores, np.nan), shares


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
    from scipy.special import ndtri  # slow to load

    p_value = np.nan_to_num(difference.p_value[0], nan=1)
    return float(-ndtri(np.clip(p_value, 1e-300, 1) / 2))


def _prefer_new_year(dates: np.ndarray, best: np.datetime64) -> np.datetime64:
    """Return a 1 January among these dates if one is close to the best date, or else the best date."""
    is_new_year = dates == dates.astype("datetime64[Y]")
    is_close = np.abs(dates - best) < _NEAR_NEW_YEAR
    new_years = dates[is_new_year & is_close]
    return new_years[0] if len(new_years) else best


def _middle_date(times: np.ndarray) -> list[np.datetime64]:
    """Return the boundary that halves the reviews best, or an empty list if a half would be too small."""
    codes, starts = _search_periods(times)
    reviews_before = np.bincount(codes).cumsum()[:-1]
    smaller_side = np.minimum(reviews_before, len(times) - reviews_before)
    if smaller_side.max(initial=0) < MIN_SAMPLE_SIZE:
        return []
    return [starts[1 + smaller_side.argmax()]]
