"""Compare the recent reviews with earlier ones, like for like.

If the reviews move from one item to another, each item is compared with itself. If the ratings vary with the time of
year, each month is compared with the same month.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mccf.evaluation.significance import LEVEL
from mccf.insight.change_points import MIN_CHANGE, ChangePoint, before_and_after, find_change_points, search_periods
from mccf.insight.means import MIN_SAMPLE_SIZE, Estimate, Reviews, are_significant, label_differences
from mccf.insight.mixes import at_the_same_mix, can_compare_within, centred, cross_table, mix_differs
from mccf.insight.seasons import Season, find_season, months_that_matter

ITEMS = "items"
SEASONS = "seasons"
_VERDICTS = ("falling", "steady", "rising")
_QUARTERS = 4  # of the reviews in order of time, whose mixes of items are compared


@dataclass(frozen=True, eq=False)
class Trend:
    """A comparison of the reviews from `date` on with those of a baseline period. Arrays have an entry per column."""

    changes: list[ChangePoint]  # in order
    date: pd.Timestamp  # of the last change, or with none, the middle of the reviews
    baseline_start: pd.Timestamp
    baseline_end: pd.Timestamp
    before: np.ndarray  # at the same mix as `after`
    after: np.ndarray
    change: Estimate
    verdicts: np.ndarray
    plain_before: np.ndarray
    plain_after: np.ndarray
    within: tuple[str, ...] = ()  # what is held the same: ITEMS, SEASONS, or both
    within_segment: str | None = None  # and a segment, whose mix would reverse the change
    is_across_items: bool = False  # the items differ, and too few have reviews on both sides
    segment_mix: tuple[str, float] | None = None  # a segment whose mix makes most of the change, and that part
    season: Season | None = None

    @property
    def mix(self) -> np.ndarray:
        """The part of the plain means' change that is only a change of mix."""
        return self.plain_after - self.plain_before - self.change.value

    def compared_periods(self, times: np.ndarray) -> list[np.ndarray]:
        """Return two masks of these times: those from `date` on, and those of the baseline period."""
        is_recent = times >= self.date.to_datetime64()
        from_start = times >= self.baseline_start.to_datetime64()
        before_end = times < self.baseline_end.to_datetime64()
        return [is_recent, from_start & before_end]


def find_trend(
    reviews: Reviews, times: np.ndarray, has_target: bool, segments: Mapping[str, np.ndarray]
) -> Trend | None:
    """Compare the recent reviews with earlier ones, or return None if too few have dates.

    Any target is column 0. `segments` has each review's code, from 0, for the segments whose mix may have changed.
    """
    is_dated = ~np.isnat(times)
    if not is_dated.all():
        reviews = reviews.take(is_dated)
        times = times[is_dated]
        segments = {name: codes[is_dated] for name, codes in segments.items()}
    if reviews.n_people < 2 * MIN_SAMPLE_SIZE or not reviews.n_columns:
        return None

    periods = search_periods(times)
    items = reviews.items if reviews.items is not None and _mix_changes(reviews.items, periods[0]) else None
    first_column = reviews.select_columns([0])
    if items is not None and can_compare_within(items):
        first_column = centred(first_column, items)
    months = months_that_matter(first_column, times)

    for within, strata in _choices_of_strata(items, months):
        trend = _compare(reviews, times, periods, strata, has_target)
        if trend is not None:
            trend = _with_segments(trend, reviews, times, periods, strata, segments) if has_target else trend
            season = None if months is None else find_season(first_column, times, trend.changes)
            is_across_items = items is not None and ITEMS not in within
            return replace(trend, within=within, is_across_items=is_across_items, season=season)
    return None


def _mix_changes(items: np.ndarray, periods: np.ndarray) -> bool:
    if not np.ptp(items):
        return False
    sizes = np.bincount(periods)
    quarter_of_period = (sizes.cumsum() - sizes / 2) * _QUARTERS // len(periods)
    return mix_differs(cross_table(items, quarter_of_period.astype(np.int8)[periods], _QUARTERS))


def _choices_of_strata(
    items: np.ndarray | None, months: np.ndarray | None
) -> list[tuple[tuple[str, ...], np.ndarray | None]]:
    """Return what could be held the same, with each review's stratum, from the most to nothing."""
    choices: list[tuple[tuple[str, ...], np.ndarray | None]] = []
    if items is not None and months is not None:
        choices.append(((ITEMS, SEASONS), _crossed(items, months)))
    choices += [((ITEMS,), items), ((SEASONS,), months)]
    return [
        *((within, strata) for within, strata in choices if strata is not None and can_compare_within(strata)),
        ((), None),
    ]


def _crossed(strata: np.ndarray | None, codes: np.ndarray) -> np.ndarray:
    return codes if strata is None else pd.factorize(strata.astype(np.int64) * (int(codes.max()) + 1) + codes)[0]


def _compare(
    reviews: Reviews,
    times: np.ndarray,
    periods: tuple[np.ndarray, np.ndarray],
    strata: np.ndarray | None,
    has_target: bool,
) -> Trend | None:
    """Find the changes within these strata, and compare around the last. Return None if the sides share too few."""
    changes = find_change_points(reviews, times, periods, strata, has_target)
    dates = [change.date for change in changes] or _middle_date(*periods)
    if not dates:
        return None
    column = changes[0].column if changes else 0
    # After several changes, the phase that is least like now tells the story.
    distances = np.abs(np.cumsum([change.size for change in reversed(changes)] or [0]))[::-1]
    baseline = int(distances.argmax())
    phase_starts = [times.min(), *dates]
    is_after = times >= dates[-1]
    is_compared = is_after | ((times >= phase_starts[baseline]) & (times < phase_starts[baseline + 1]))

    compared = reviews.take(is_compared)
    plain_sides = sides = before_and_after(compared, None, is_after[is_compared])
    if strata is not None:
        sides = before_and_after(compared, strata[is_compared], is_after[is_compared])
    if sides is None or plain_sides is None:
        return None
    before, after = sides
    is_shown = reviews.gate.passes(np.minimum(before.people, after.people))
    change = after.difference_from(before).where(is_shown)

    has_changed = np.zeros(reviews.n_columns, bool)
    if changes:
        is_large = np.abs(change.value) >= MIN_CHANGE * reviews.spans
        has_changed = are_significant(change.p_value) & is_large
        has_changed[column] = True
    shown_means = [np.where(is_shown, means.value, np.nan) for means in (*sides, *plain_sides)]
    return Trend(
        changes=changes,
        date=pd.Timestamp(dates[-1]),
        baseline_start=pd.Timestamp(phase_starts[baseline]),
        baseline_end=pd.Timestamp(phase_starts[baseline + 1]),
        before=shown_means[0],
        after=shown_means[1],
        change=change,
        verdicts=label_differences(change.value, has_changed, _VERDICTS),
        plain_before=shown_means[2],
        plain_after=shown_means[3],
    )


def _with_segments(
    trend: Trend,
    reviews: Reviews,
    times: np.ndarray,
    periods: tuple[np.ndarray, np.ndarray],
    strata: np.ndarray | None,
    segments: Mapping[str, np.ndarray],
) -> Trend:
    """Note a segment whose mix makes most of the target's change. If it reverses the change, compare within it."""
    if trend.verdicts[0] not in ("falling", "rising"):
        return trend
    is_after, is_before = trend.compared_periods(times)
    is_compared = (is_after | is_before) & reviews.sample_mask()
    target = reviews.select_columns([0]).take(is_compared)
    change = trend.change.value[0]
    changes_within = {}
    for name, codes in segments.items():
        if mix_differs(cross_table(codes[is_compared], is_after[is_compared], 2)):
            crossed = _crossed(None if strata is None else strata[is_compared], codes[is_compared])
            if sides := at_the_same_mix(target, crossed, is_after[is_compared]):
                changes_within[name] = sides[1].difference_from(sides[0])
    shares_left = {name: within.value.item() / change for name, within in changes_within.items()}
    if not min(shares_left.values(), default=1) < 0.5:
        return trend
    name = min(shares_left, key=shares_left.__getitem__)
    is_reversed = shares_left[name] < 0 and changes_within[name].p_value.item() < LEVEL
    if is_reversed and (within := _compare(reviews, times, periods, _crossed(strata, segments[name]), True)):
        return replace(within, within_segment=name)
    return replace(trend, segment_mix=(name, change - changes_within[name].value.item()))


def _middle_date(codes: np.ndarray, starts: np.ndarray) -> list[np.datetime64]:
    """Return the boundary that halves the reviews best, or an empty list if a half would be too small."""
    reviews_before = np.bincount(codes).cumsum()[:-1]
    smaller_side = np.minimum(reviews_before, len(codes) - reviews_before)
    if smaller_side.max(initial=0) < MIN_SAMPLE_SIZE:
        return []
    return [starts[1 + smaller_side.argmax()]]
