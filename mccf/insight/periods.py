"""Grouping dated reviews into calendar periods, and the history of their means."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mccf.insight.means import MIN_SAMPLE_SIZE, Reviews

_MAX_CHART_PERIODS = 24


class Periods(NamedTuple):
    """Calendar periods in order, and the one that each review falls in."""

    codes: np.ndarray
    labels: pd.Index
    starts: pd.Index


class History(NamedTuple):
    """The means over time, with a row per period and measure."""

    table: pd.DataFrame
    has_hidden_periods: bool


def factorize_days(times: np.ndarray) -> tuple[np.ndarray, pd.DatetimeIndex]:
    """Return each time's day as a code, and the distinct days in order."""
    day_numbers = times.astype("datetime64[s]", copy=False).view(np.int64) // 86_400
    first_day = day_numbers.min() if len(times) else 0
    day_numbers -= first_day
    is_present = np.bincount(day_numbers) > 0
    days = np.flatnonzero(is_present) + first_day
    codes = day_numbers if is_present.all() else (is_present.cumsum() - 1)[day_numbers]
    return codes, pd.DatetimeIndex(days.view("datetime64[D]"))


def chart_periods(times: np.ndarray) -> Periods:
    """Group times into weeks, months, quarters or years: the finest that leave enough reviews in each."""
    day_codes, days = factorize_days(times)
    is_brief = len(days) > 0 and days.max() - days.min() < pd.Timedelta(days=90)
    frequencies = "WM" if is_brief else "MQY"
    for frequency in frequencies:
        period_of_day, periods = pd.factorize(days.to_period(frequency))
        codes = period_of_day[day_codes]
        fits_a_chart = 0 < len(periods) <= _MAX_CHART_PERIODS
        if fits_a_chart and np.median(np.bincount(codes)) >= 2 * MIN_SAMPLE_SIZE:
            break
    starts = periods.start_time
    labels = starts.strftime("%Y-%m-%d") if frequency == "W" else periods.astype(str)
    return Periods(codes, labels, starts)


def shown_periods(reviews: Reviews, codes: np.ndarray, people: np.ndarray, subtotals: list[np.ndarray]) -> np.ndarray:
    """Return a mask of the figures that pass the gate, and give no hidden period away.

    `people` and the mask have a row per period and a column per measure. `subtotals` are masks of the reviews: the
    stretches whose means are shown too, besides the mean of them all.
    """
    is_shown = reviews.gate.passes(people)
    if not reviews.gate.hides(people).any():
        return is_shown
    everything = np.ones(len(reviews), bool)
    for in_total in [*subtotals, everything]:
        is_wholly_inside = np.bincount(codes[~in_total], minlength=len(people)) == 0
        # A period that is withheld already counts as hidden, with all its people.
        sizes = np.where(is_shown, people, np.minimum(people, 1))
        sizes = sizes * is_wholly_inside[:, None]
        is_shown &= ~reviews.take(in_total).complementary_cells(sizes, codes[in_total])
    return is_shown


def find_history(
    reviews: Reviews, times: np.ndarray, names: list[str], bounds: np.ndarray, subtotals: list[np.ndarray]
) -> History:
    """Compute each period's means. `names` and `bounds` are the columns', and `subtotals` is as for `shown_periods`."""
    is_dated = ~np.isnat(times)
    reviews = reviews.take(is_dated)
    periods = chart_periods(times[is_dated])
    means = reviews.means_by(periods.codes, len(periods.labels))
    subtotals = [in_total[is_dated] for in_total in subtotals]
    is_shown = shown_periods(reviews, periods.codes, means.people, subtotals)
    scale_low, scale_high = bounds
    columns = {
        "period": periods.labels.repeat(len(names)),
        "start": periods.starts.repeat(len(names)),
        "measure": names * len(periods.labels),
        "score": means.value.ravel(),
        "low": np.maximum(means.low, scale_low).ravel(),
        "high": np.minimum(means.high, scale_high).ravel(),
        "reviews": means.reviews.ravel(),
    }
    table = pd.DataFrame(columns)[is_shown.ravel()]
    has_hidden_periods = bool(reviews.gate.hides(means.people).any())
    return History(table.reset_index(drop=True), has_hidden_periods)
