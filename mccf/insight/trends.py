"""Is it getting better? When ratings changed, by how much, and with which criteria.

Every boundary between periods is tried as the date of a change. Worsley's bound (Biometrika 69, 1982) allows for
that search. Both sides of a change are searched again, and "now" starts at the last one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mccf.data.grouping import group_sums
from mccf.evaluation.significance import LEVEL, student
from mccf.insight.means import FEWEST_PEOPLE, Estimate, Reviews, are_clear, ratio, standings

_MOST_PERIODS = 130
_MOST_CHARTED = 24
_LEAST_SIDE = 0.03  # of the reviews
_LEAST_CHANGE = 0.02  # of the scale; large data makes far smaller ones clear
_MOST_TRIED = 4  # columns
_LEAST_SCORE = 1.96  # below it no test passes
_LATER_LEVEL = 0.01
_AS_GOOD = 4.0  # in squared standard errors: such a date fits about as well as the best
_VERDICTS = ("falling", "steady", "rising")


class Change(NamedTuple):
    date: np.datetime64
    column: int
    size: float


@dataclass(frozen=True, eq=False)
class Trend:
    """The reviews from `date` on, against those from `earlier[0]` up to `earlier[1]`. Arrays have an entry a column."""

    changes: list[Change]  # in order; with none, `date` is in the middle
    date: pd.Timestamp
    earlier: tuple[pd.Timestamp, pd.Timestamp]
    before: np.ndarray
    after: np.ndarray
    change: Estimate
    verdicts: np.ndarray

    def sides(self, times: np.ndarray) -> list[np.ndarray]:
        """Which of these times are after, and which before."""
        start, end = (date.to_datetime64() for date in self.earlier)
        return [times >= self.date.to_datetime64(), (times >= start) & (times < end)]


def find_trend(reviews: Reviews, times: np.ndarray, has_target: bool) -> Trend | None:
    """Any target is the first column. None if too few reviews have dates."""
    dated = ~np.isnat(times)
    if not dated.all():
        reviews = reviews.take(dated)
        times = times[dated]
    if reviews.people < 2 * FEWEST_PEOPLE:
        return None
    changes = _changes(reviews, times, has_target)
    dates = [change.date for change in changes] or _middle(reviews, times)
    if not dates:
        return None

    phases = np.searchsorted(np.array(dates, times.dtype), times, "right")
    after = reviews.take(phases == len(dates)).means
    earlier = [reviews.take(phases == phase).means for phase in range(len(dates))]
    leading = changes[0].column if changes else 0
    # After several changes, the period that is least like now tells the story.
    phase = int(np.nan_to_num([abs(own.value[leading] - after.value[leading]) for own in earlier]).argmax())
    before = earlier[phase]
    is_known = reviews.gate.passes(np.minimum(before.people, after.people))
    change = after.against(before).only(is_known)

    is_clear = are_clear(change.p) & (np.abs(change.value) >= _LEAST_CHANGE * reviews.spans) & bool(changes)
    is_clear[leading] = bool(changes)
    ends = [pd.Timestamp(date) for date in (times.min(), *dates)]
    return Trend(
        changes=changes,
        date=ends[-1],
        earlier=(ends[phase], ends[phase + 1]),
        before=np.where(is_known, before.value, np.nan),
        after=np.where(is_known, after.value, np.nan),
        change=change,
        verdicts=standings(change.value, is_clear, _VERDICTS),
    )


def charted_periods(times: np.ndarray) -> tuple[np.ndarray, pd.Index, pd.Index]:
    """Each time's period, and the periods' labels and starts. They are the finest that leave enough reviews in each."""
    day_codes, days = _days(times)
    is_brief = len(days) > 0 and days.max() - days.min() < pd.Timedelta(days=90)
    for length in "WM" if is_brief else "MQY":
        merged, periods = pd.factorize(days.to_period(length))
        codes = merged[day_codes]
        if 0 < len(periods) <= _MOST_CHARTED and np.median(np.bincount(codes)) >= 2 * FEWEST_PEOPLE:
            break
    labels = periods.start_time.strftime("%Y-%m-%d") if length == "W" else periods.astype(str)
    return codes, labels, periods.start_time


def shown_periods(reviews: Reviews, codes: np.ndarray, people: np.ndarray, totals: list[np.ndarray]) -> np.ndarray:
    """Which periods' figures pass the gate, and give no hidden period away. It has a row a period, as `people` has.

    `totals` are masks of the reviews: the stretches whose means are shown too, besides the mean of them all.
    """
    is_shown = reviews.gate.passes(people)
    if not reviews.gate.hides(people).any():
        return is_shown
    for in_total in [*totals, np.ones(len(reviews), bool)]:
        is_inside = np.bincount(codes[~in_total], minlength=len(people)) == 0
        # A period that is withheld already counts as hidden, with all its people.
        sizes = np.where(is_shown, people, np.minimum(people, 1)) * is_inside[:, None]
        is_shown &= ~reviews.take(in_total).complements(sizes, codes[in_total])
    return is_shown


def history(
    reviews: Reviews, times: np.ndarray, names: list[str], ends: np.ndarray, trend: Trend | None
) -> tuple[pd.DataFrame, bool]:
    """Each period's means, and whether any are hidden."""
    dated = ~np.isnat(times)
    reviews = reviews.take(dated)
    codes, labels, starts = charted_periods(times[dated])
    means = reviews.means_by(codes, len(labels))
    is_shown = shown_periods(reviews, codes, means.people, [] if trend is None else trend.sides(times[dated]))
    frame = pd.DataFrame(
        {
            "period": labels.repeat(len(names)),
            "start": starts.repeat(len(names)),
            "measure": names * len(labels),
            "score": means.value.ravel(),
            "low": np.maximum(means.low, ends[0]).ravel(),
            "high": np.minimum(means.high, ends[1]).ravel(),
            "reviews": means.reviews.ravel(),
        }
    )
    return frame[is_shown.ravel()].reset_index(drop=True), bool(reviews.gate.hides(means.people).any())


def _changes(reviews: Reviews, times: np.ndarray, has_target: bool) -> list[Change]:
    """Those of the target if it has any, or else of the criterion with the clearest. Half the level is the target's."""
    width = len(reviews.spans)
    levels = np.full(width, LEVEL / width)
    if has_target and width > 1:
        levels = np.array([LEVEL / 2, *[LEVEL / 2 / (width - 1)] * (width - 1)])
    codes, starts = _periods(times)
    strongest = np.nan_to_num(_scan(reviews, codes, len(starts))[0]).max(axis=0, initial=0)
    if has_target:
        strongest[0] = np.inf
    for column in np.argsort(-strongest)[:_MOST_TRIED]:
        if strongest[column] < _LEAST_SCORE:
            break
        series = _Series(reviews.columns([column]), times, int(column))
        if (change := series.change(levels[column])) is not None:
            return series.with_neighbours(change)
    return []


@dataclass(frozen=True)
class _Series:
    """One column's dated reviews."""

    reviews: Reviews
    times: np.ndarray
    column: int

    def between(self, start: np.datetime64 | None, end: np.datetime64 | None) -> "_Series":
        rows = np.ones(len(self.times), bool)
        if start is not None:
            rows &= self.times >= start
        if end is not None:
            rows &= self.times < end
        return _Series(self.reviews.take(rows), self.times[rows], self.column)

    def change(self, level: float) -> Change | None:
        codes, starts = _periods(self.times)
        scores, shares = (found[:, 0] for found in _scan(self.reviews, codes, len(starts)))
        tried = ~np.isnan(scores)
        if not tried.any() or _searched_p(np.nanmax(scores), shares[tried]) >= level:
            return None
        best = starts[1:][np.nanargmax(scores)]
        before = self.between(None, best).reviews.means
        after = self.between(best, None).reviews.means
        size = after.against(before).only(np.minimum(before.people, after.people) >= _fewest(self.reviews))
        # The scan took each review for a person, and both sides for equally varied.
        if _searched_p(_normal_score(size), shares[tried]) >= level:
            return None
        if abs(size.value.item()) < _LEAST_CHANGE * self.reviews.spans.item():
            return None
        as_good = starts[1:][scores**2 >= np.nanmax(scores) ** 2 - _AS_GOOD]
        return Change(_plainest(as_good, best), self.column, size.value.item())

    def with_neighbours(self, change: Change) -> list[Change]:
        """This change, and any before or after it, in order."""
        earlier, later = (
            [] if (own := side.change(_LATER_LEVEL)) is None else side.with_neighbours(own)
            for side in (self.between(None, change.date), self.between(change.date, None))
        )
        if not earlier and not later:
            return [change]
        # The others pulled its date and size off, or were all there was to it.
        again = self.between(earlier[-1].date if earlier else None, later[0].date if later else None).change(LEVEL)
        return [*earlier, *([] if again is None else [again]), *later]


def _periods(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each review's period, and when the periods start. They are days, or as fine as their number allows."""
    codes, dates = _days(times)
    for length in "DWMQY":
        merged, periods = pd.factorize(dates.to_period(length))
        if len(periods) <= (_MOST_PERIODS if length in "MQ" else _MOST_PERIODS // 3):
            break
    return merged[codes], periods.start_time.to_numpy().astype(times.dtype)


def _days(times: np.ndarray) -> tuple[np.ndarray, pd.DatetimeIndex]:
    codes, days = pd.factorize(times.astype("datetime64[D]").view(np.int64), sort=True)
    return codes, pd.DatetimeIndex(days.view("datetime64[D]"))


def _scan(reviews: Reviews, codes: np.ndarray, periods: int) -> tuple[np.ndarray, np.ndarray]:
    """For each boundary and column: the difference in standard errors, and the share of the answers before it."""
    is_given = ~np.isnan(reviews.values)
    answers = is_given.sum(axis=0)
    residuals = reviews.values - ratio(reviews.values.sum(axis=0, where=is_given), answers)
    residuals[~is_given] = 0
    before = group_sums(is_given, codes, periods).cumsum(axis=0)[:-1]
    shares = ratio(before, answers)
    variance = (residuals**2).sum(axis=0) * shares * (1 - shares)
    scores = ratio(np.abs(group_sums(residuals, codes, periods).cumsum(axis=0)[:-1]), np.sqrt(variance))
    is_enough = np.minimum(before, answers - before) >= np.maximum(_fewest(reviews), _LEAST_SIDE * answers)
    return np.where(is_enough, scores, np.nan), shares


def _fewest(reviews: Reviews) -> int:
    """How many people each side of a change needs."""
    return max(FEWEST_PEOPLE, reviews.gate.min_people)


def _searched_p(score: float, shares: np.ndarray) -> float:
    """At most the chance that luck gives this score at any of these boundaries."""
    odds = shares / (1 - shares)
    angles = np.arccos(np.sqrt(np.minimum(odds[:-1] / odds[1:], 1)))  # of the neighbours' correlations
    single = student(np.array(score), np.array(1e9))[0]
    return float(single + np.exp(-(score**2) / 2) * angles.sum() / np.pi)


def _normal_score(change: Estimate) -> float:
    from scipy.special import ndtri  # slow to load

    return float(-ndtri(np.clip(np.nan_to_num(change.p[0], nan=1), 1e-300, 1) / 2))


def _plainest(dates: np.ndarray, best: np.datetime64) -> np.datetime64:
    """The start of a year, if one close by will do."""
    new_years = dates[(dates == dates.astype("datetime64[Y]")) & (np.abs(dates - best) < np.timedelta64(100, "D"))]
    return new_years[0] if len(new_years) else best


def _middle(reviews: Reviews, times: np.ndarray) -> list[np.datetime64]:
    codes, starts = _periods(times)
    before = np.bincount(codes).cumsum()[:-1]
    smaller_side = np.minimum(before, len(reviews) - before)
    return [starts[1 + smaller_side.argmax()]] if smaller_side.max(initial=0) >= FEWEST_PEOPLE else []
