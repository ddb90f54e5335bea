"""The benchmark that a subject is compared with: its peers' means, like for like.

Where the subject's reviews fall in other periods than its peers', the peers are weighted to the subject's periods
(direct standardisation). So they are to its mix of a segment, where that mix reverses the comparison.

The means come from sums by month. Those of many peers are everyone's sums less the other items', so the next subject
takes no pass over all the data.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mccf.evaluation.significance import LEVEL
from mccf.insight.means import LARGE_GROUP, MIN_SAMPLE_SIZE, Means, Reviews, Sums, count_people_by, safe_divide
from mccf.insight.measures import Measures
from mccf.insight.memory import remembered
from mccf.insight.mixes import at_the_same_mix, cross_table, mix_differs, small_segments
from mccf.insight.periods import factorize_days
from mccf.insight.subject import Subject

SAME_PERIODS = "same periods"
OTHER_PERIODS = "other periods"
_MONTHS_IN_A_PERIOD = (12, 3, 1)
_MIN_COVERAGE = 0.5  # of the subject's reviews, which must be from years in which the peers have some
_MIN_KEPT = 0.7  # of the coverage and the effective size that years give, for a finer period to be used
_MIN_PEER_REVIEWS = 5  # in a period


@dataclass(frozen=True)
class Reversal:
    """A segment within which the subject compares the other way with its peers, on the target."""

    segment: str
    plain_gap: float
    gap: float  # within the segment's groups
    value: str  # the group of which the subject has most in excess, or "" if too few are in it to say
    share: float
    peer_share: float


@dataclass(frozen=True)
class Benchmark:
    """The peers' means of all the measures, and how they were made comparable."""

    means: Means
    periods: str = ""  # SAME_PERIODS if they were weighted, or OTHER_PERIODS if they should have been and can't be
    reversal: Reversal | None = None


@dataclass(frozen=True)
class Peers:
    """Some items' reviews, to compare a subject's with."""

    scope: Subject
    measures: Measures
    items: np.ndarray  # a mask
    since: pd.Timestamp | None

    def benchmark(self, rows: np.ndarray) -> Benchmark:
        """Return the benchmark for the reviews in these rows."""
        month_factors, periods = self.month_factors(rows)
        reversal = self._find_reversal(rows, month_factors)
        if reversal is None:
            return Benchmark(self._means(month_factors), periods)
        peer_rows = self.scope.rows(self.items, self.since)
        peers = self.measures.reviews.take(peer_rows)
        factors = month_factors[self.months[peer_rows]]
        groups = small_segments(self.scope.ratings)[reversal.segment].codes + 1
        wanted = np.bincount(groups[rows], self.measures.reviews.take(rows).weights, groups.max() + 1)
        present = np.bincount(groups[peer_rows], peers.row_weights * factors, len(wanted))
        is_large = self.scope.gate.passes(count_people_by(groups[peer_rows], peers.users, len(wanted)))
        factors *= np.nan_to_num(safe_divide(wanted * is_large, present))[groups[peer_rows]]
        return Benchmark(peers.reweighted(factors).means, periods, reversal)

    @cached_property
    def months(self) -> np.ndarray:
        """Each review's month, counted from a January before the first. Undated reviews have month 0."""
        ratings = self.scope.ratings
        return remembered(ratings, "months", lambda: _month_codes(ratings.times, len(ratings)))

    @cached_property
    def _n_months(self) -> int:
        return remembered(self.scope.ratings, "number of months", lambda: int(self.months.max()) + 1)

    @cached_property
    def _are_many(self) -> bool:
        reviews, _ = self.scope.item_sizes(self.since)
        return bool(reviews[self.items].sum() > max(LARGE_GROUP, reviews.sum() / 2))

    @cached_property
    def _sampled_rows(self) -> np.ndarray:
        """The peers' rows, or if they are many, those of a sample of the people."""
        if not self._are_many:
            return self.scope.rows(self.items, self.since)
        everyone = self.scope.remember(("sample", self.since), self._sample_everyone)
        return everyone[self.items[self.scope.ratings.items[everyone]]]

    def _sample_everyone(self) -> np.ndarray:
        rows = self.scope.passing_rows(self.since)
        return rows[self.measures.select(rows, []).sample_mask()]

    @cached_property
    def _sample(self) -> Reviews:
        return self.measures.reviews.take(self._sampled_rows)

    @cached_property
    def _sums_by_month(self) -> Sums:
        def sums_of(rows: np.ndarray) -> np.ndarray:
            return np.array(self.measures.reviews.take(rows).sums_by(self.months[rows], self._n_months))

        if not self._are_many:
            return self._sample.sums_by(self.months[self._sampled_rows], self._n_months)
        key = ("sums by month", self.measures.version, self.since)
        everyone = self.scope.remember(key, lambda: sums_of(self.scope.passing_rows(self.since)))
        reviews, _ = self.scope.item_sizes(self.since)
        return Sums(*(everyone - sums_of(self.scope.ungated_rows(~self.items & (reviews > 0), self.since))))

    def _means(self, month_factors: np.ndarray) -> Means:
        def means_of(reviews: Reviews, rows: np.ndarray) -> Means:
            is_unweighted = (month_factors == 1).all()
            return reviews.means if is_unweighted else reviews.reweighted(month_factors[self.months[rows]]).means

        means = means_of(self._sample, self._sampled_rows)
        if not self._are_many:
            return means
        reviews, weight, total = self._sums_by_month
        sums = Sums((month_factors > 0) @ reviews, month_factors @ weight, month_factors @ total)
        if means.can_stand_for(sums):
            return means.scaled_up(sums)
        rows = self.scope.rows(self.items, self.since)
        return means_of(self.measures.reviews.take(rows), rows)

    def month_factors(self, rows: np.ndarray) -> tuple[np.ndarray, str]:
        """Return the factor by which each month's reviews are weighted to match these rows, and what that means."""
        unweighted = np.ones(self._n_months)
        if self._n_months == 1 or not len(rows) or not len(self._sampled_rows) or not self.measures.names:
            return unweighted, ""
        weights = self.scope.ratings.weights
        counts = np.bincount(self.months[rows], minlength=self._n_months)
        wanted = counts if weights is None else np.bincount(self.months[rows], weights[rows], self._n_months)
        by_month = [counts, wanted, self._sums_by_month.reviews.max(axis=1), self._sums_by_month.weight.max(axis=1)]
        min_reviews = max(_MIN_PEER_REVIEWS, self.scope.gate.min_people)

        differs = False
        choices = []
        for length in _MONTHS_IN_A_PERIOD:
            periods = np.arange(self._n_months) // length
            counts, wanted, peer_counts, present = (np.bincount(periods, values) for values in by_month)
            differs |= mix_differs(np.array([counts, peer_counts]))
            shares = wanted * (peer_counts >= min_reviews) / wanted.sum()
            effective_size = shares.sum() ** 2 / max(np.nansum(safe_divide(shares**2, peer_counts)), 1e-300)
            choices.append((shares.sum(), effective_size, np.nan_to_num(safe_divide(shares, present))[periods]))
        if not differs:
            return unweighted, ""
        yearly_coverage, yearly_size, _ = choices[0]
        if yearly_coverage < _MIN_COVERAGE or yearly_size < MIN_SAMPLE_SIZE:
            return unweighted, OTHER_PERIODS
        usable = [
            factors
            for coverage, size, factors in choices
            if coverage >= 0.95 * yearly_coverage and (size >= _MIN_KEPT * yearly_size or size >= 4 * len(rows))
        ]
        return usable[-1], SAME_PERIODS

    def _find_reversal(self, rows: np.ndarray, month_factors: np.ndarray) -> Reversal | None:
        """Return the segment that most clearly reverses a significant gap in the target, if any does."""
        segments = small_segments(self.scope.ratings)
        if self.measures.target is None or not segments or not len(rows) or not len(self._sampled_rows):
            return None
        both_rows = np.sort(np.concatenate([rows, self._sampled_rows]))
        is_subject = ~self.items[self.scope.ratings.items[both_rows]]
        factors = np.where(is_subject, 1, month_factors[self.months[both_rows]])
        both = self.measures.select(both_rows, [self.measures.target]).reweighted(factors)
        both_rows, is_subject = both_rows[factors > 0], is_subject[factors > 0]
        # Each side's weights count as much as its reviews do, as the comparison within groups assumes.
        totals = np.bincount(is_subject, both.row_weights, 2)
        both = replace(
            both, weights=both.row_weights * safe_divide(np.bincount(is_subject, None, 2), totals)[is_subject * 1]
        )
        plain = both.take(is_subject).means.difference_from(both.take(~is_subject).means)
        if not plain.p_value.item() < LEVEL:
            return None

        reversals = {}
        for name, segment in segments.items():
            groups = segment.codes[both_rows].astype(np.intp) + 1  # a blank is group 0
            sides = (
                at_the_same_mix(both, groups, is_subject) if mix_differs(cross_table(groups, is_subject, 2)) else None
            )
            if sides is None:
                continue
            gap = sides[1].difference_from(sides[0])
            if gap.value.item() * plain.value.item() < 0 and gap.p_value.item() < LEVEL / len(segments):
                excess = self._largest_excess(both, groups, is_subject, ["", *map(str, segment.categories)])
                reversals[gap.p_value.item()] = Reversal(name, plain.value.item(), gap.value.item(), *excess)
        return reversals[min(reversals)] if reversals else None

    def _largest_excess(
        self, reviews: Reviews, groups: np.ndarray, is_subject: np.ndarray, names: list[str]
    ) -> tuple[str, float, float]:
        """Return the group of which the subject has most in excess, with its share and the peers'."""
        sizes = cross_table(groups, is_subject, 2, reviews.weights)
        peer_shares, shares = (sizes / sizes.sum(axis=0)).T
        group = int(np.argmax(shares - peer_shares))
        people = len(np.unique(reviews.users[is_subject & (groups == group)]))
        return names[group] if self.scope.gate.passes(people) else "", shares[group], peer_shares[group]


def _month_codes(times: np.ndarray | None, n_reviews: int) -> np.ndarray:
    codes = np.zeros(n_reviews, np.int16)
    if times is not None and not np.isnat(times).all():
        is_dated = ~np.isnat(times)
        day_codes, days = factorize_days(times[is_dated])
        month_of_day = 12 * (days.year - days.year.min() + 1) + days.month - 1
        codes[is_dated] = month_of_day.to_numpy(np.int16)[day_codes]
    return codes
