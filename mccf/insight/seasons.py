"""Find a dip or a peak that comes in the same months each year. All `Reviews` here have one column."""

from calendar import month_name
from dataclasses import dataclass, replace

import numpy as np

from mccf.insight.change_points import MIN_CHANGE, ChangePoint
from mccf.insight.means import Estimate, Reviews
from mccf.insight.mixes import chi_square_p_value
from mccf.insight.periods import factorize_days

_MIN_SPAN = np.timedelta64(700, "D")  # two years, less the gaps before the first review and after the last
_LEVEL = 0.01
_MIN_REVIEWS_A_YEAR = 10  # in the season, and out of it


@dataclass(frozen=True)
class Season:
    """A run of months that differs from the rest of the year."""

    first_month: int  # January is 0
    n_months: int
    size: float

    def __str__(self) -> str:
        first = month_name[self.first_month + 1]
        last = month_name[(self.first_month + self.n_months - 1) % 12 + 1]
        return f"in {first}" if self.n_months == 1 else f"from {first} to {last}"


def months_that_matter(reviews: Reviews, times: np.ndarray) -> np.ndarray | None:
    """Return each review's month of the year, if there are two years and the ratings vary with it, or else None."""
    if times.max() - times.min() < _MIN_SPAN:
        return None
    is_sampled = reviews.sample_mask()
    sample = replace(reviews.take(is_sampled), weights=None)
    answers = sample.values[~np.isnan(sample.values)]
    if not len(answers) or not np.ptp(answers):
        return None
    sums = sample.sums_by(_months_and_years(times[is_sampled])[0], 12)
    statistic = np.nansum(sums.reviews * (sums.means - answers.mean()) ** 2) / answers.var()
    if chi_square_p_value(statistic, int(np.count_nonzero(sums.reviews)) - 1) >= _LEVEL:
        return None
    return _months_and_years(times)[0]


def find_season(reviews: Reviews, times: np.ndarray, changes: list[ChangePoint]) -> Season | None:
    """Return the run of up to six months that differs most from the rest, if it does so in every year."""
    values = reviews.values.copy()
    for change in changes:
        values[times >= change.date] -= change.size * (change.column == 0)
    months, years = _months_and_years(times)
    sums = replace(reviews, values=values).sums_by(years * 12 + months, 12 * (years.max() + 1))
    counts, weight, total = (array.reshape(-1, 12) for array in sums)

    best, best_fit = None, 0.0
    for first_month in range(12):
        for n_months in range(1, 7):
            is_in = (np.arange(12) - first_month) % 12 < n_months
            has_both = np.minimum(counts @ is_in, counts @ ~is_in) >= _MIN_REVIEWS_A_YEAR
            if has_both.sum() < 2:
                continue
            inside, outside = (total[has_both] @ side / (weight[has_both] @ side) for side in (is_in, ~is_in))
            sizes = 1 / (1 / (counts[has_both] @ is_in) + 1 / (counts[has_both] @ ~is_in))
            gaps = Estimate(inside - outside, np.nanstd(values) / np.sqrt(sizes), sizes)
            size = float(np.average(gaps.value, weights=sizes))
            # It must show in two years by themselves, and no year may clearly lack it.
            recurs = np.count_nonzero(gaps.value * np.sign(size) > 2 * gaps.standard_error) >= 2
            recurs &= bool((gaps.value / (size or 1) > 0.5 - 2 * gaps.standard_error / abs(size or 1)).all())
            if recurs and size**2 * sizes.sum() > best_fit and abs(size) >= 2 * MIN_CHANGE * reviews.spans.item():
                best, best_fit = Season(first_month, n_months, size), size**2 * sizes.sum()
    return best


def _months_and_years(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each time's month of the year and its year, both counted from 0."""
    day_codes, days = factorize_days(times)
    return (days.month.to_numpy(np.intp) - 1)[day_codes], (days.year - days.year.min()).to_numpy(np.intp)[day_codes]
