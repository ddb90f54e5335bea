"""Means and their differences, with 95% confidence intervals.

Standard errors are clustered by person, so that one person's reviews count as one piece of evidence. Survey
weights count in every mean and error, and the degrees of freedom follow Kish's effective number of people.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mccf.data.grouping import group_sums
from mccf.evaluation.significance import LEVEL, holm, student
from mccf.insight.gate import OPEN, Gate
from mccf.machine import parallel_map

MIN_SAMPLE_SIZE = 10  # people, for advice, a benchmark or a verdict
LARGE_GROUP = 500_000  # reviews. Its means are still exact, but its errors come from a sample
TOO_FEW = "too few to tell"
_SAME_WITHIN = 0.05  # of the scale: a difference whose whole interval is this close to 0 is level
_SAMPLED_ROWS = 50_000  # at least, of each large group
_MIN_SAMPLED_PEOPLE = 100
_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Estimate:
    """An array of estimates, with their standard errors and degrees of freedom. What is unknown is NaN."""

    value: np.ndarray
    standard_error: np.ndarray
    dof: np.ndarray  # degrees of freedom

    @staticmethod
    def stack(estimates: list["Estimate"]) -> "Estimate":
        """Stack estimates as the rows of one."""
        return Estimate(
            np.array([estimate.value for estimate in estimates]),
            np.array([estimate.standard_error for estimate in estimates]),
            np.array([estimate.dof for estimate in estimates]),
        )

    @cached_property
    def margin(self) -> np.ndarray:
        """The margin of error: half the width of the 95% confidence interval."""
        # The t quantile is slow, so it is computed once for each distinct number.
        distinct_dof, positions = np.unique(np.round(self.dof, 1), return_inverse=True)
        _, quantiles = student(np.zeros(len(distinct_dof)), distinct_dof)
        return quantiles[positions] * self.standard_error

    @property
    def low(self) -> np.ndarray:
        """The lower end of the 95% confidence interval."""
        return self.value - self.margin

    @property
    def high(self) -> np.ndarray:
        """The upper end of the 95% confidence interval."""
        return self.value + self.margin

    @property
    def p_value(self) -> np.ndarray:
        """The p-value of a two-sided t-test against 0."""
        t_statistic = safe_divide(np.abs(self.value), self.standard_error)
        p_value, _ = student(t_statistic, self.dof)
        return p_value

    def minus(self, other: "Estimate", covariance: np.ndarray | float = 0.0) -> "Estimate":
        """Return the difference of two estimates, with Welch's degrees of freedom."""
        summed_variance = self.standard_error**2 + other.standard_error**2
        first_term = safe_divide(self.standard_error**4, self.dof)
        second_term = safe_divide(other.standard_error**4, other.dof)
        dof = safe_divide(summed_variance**2, first_term + second_term)
        variance = np.maximum(summed_variance - 2 * covariance, summed_variance * 1e-6)
        return Estimate(self.value - other.value, np.sqrt(variance), dof)

    def times(self, other: "Estimate") -> "Estimate":
        """Return the product of two independent estimates, with its standard error by the delta method."""
        first = Estimate(self.value, np.abs(other.value) * self.standard_error, self.dof)
        second = Estimate(other.value, np.abs(self.value) * other.standard_error, other.dof)
        combined = first.minus(second)  # independent errors add up in a product as they do in a difference
        return Estimate(self.value * other.value, combined.standard_error, combined.dof)

    def apply(self, function: Callable[[np.ndarray], np.ndarray]) -> "Estimate":
        """Apply a function that selects or rearranges entries to all three arrays."""
        return Estimate(function(self.value), function(self.standard_error), function(self.dof))

    def where(self, is_known: np.ndarray) -> "Estimate":
        """Return these estimates with NaN wherever `is_known` is false."""
        return self.apply(lambda array: np.where(is_known, array, np.nan))

    def take(self, index: Any) -> "Estimate":
        """Return the estimates at a NumPy index."""
        return self.apply(lambda array: array[index])


class Sums(NamedTuple):
    """The number of answers, their total weight and their weighted sum, by group and measure."""

    reviews: np.ndarray
    weight: np.ndarray
    total: np.ndarray

    @property
    def means(self) -> np.ndarray:
        return safe_divide(self.total, self.weight)


@dataclass(frozen=True)
class Means(Estimate):
    """Estimated means, with how many reviews and people each rests on."""

    reviews: np.ndarray
    people: np.ndarray
    weight: np.ndarray  # of all the answers. Without survey weights, their number
    users: np.ndarray  # whose reviews each row of `influence` sums up
    influence: np.ndarray  # each person's term of the standard error, with a column per measure

    @property
    def effective_people(self) -> np.ndarray:
        """The number of people with equal weights who would be as good as these."""
        return np.where(np.isnan(self.dof), self.people, self.dof + 1)

    def scaled_up(self, sums: Sums) -> "Means":
        """Return the means of a whole group, given its sums and these means of a sample of its people."""
        share = np.nan_to_num(safe_divide(self.reviews, sums.reviews), nan=1)
        root = np.sqrt(share)
        return replace(
            self,
            value=sums.means,
            standard_error=self.standard_error * root,
            dof=safe_divide(self.dof, share),
            reviews=sums.reviews.astype(int),
            people=np.nan_to_num(safe_divide(self.people, share)).astype(int),
            weight=sums.weight,
            influence=self.influence * root.reshape(-1, root.shape[-1])[0],
        )

    def can_stand_for(self, sums: Sums) -> bool:
        """Tell whether these means of a sample have enough people in each cell, or else all of them."""
        return bool(((self.people >= _MIN_SAMPLED_PEOPLE) | (self.reviews == sums.reviews)).all())

    def of_group(self, group: int) -> "Means":
        """Return one group's means, as if its people were in no other."""
        return replace(self._select(group), users=self.users[:0], influence=self.influence[:0])

    def select_columns(self, columns: list[int]) -> "Means":
        """Return the means of some measures. It is for means of a single group."""
        return replace(self._select(columns), influence=self.influence[:, columns])

    def blanked(self, cells: np.ndarray) -> "Means":
        """Return these means with NaN in some cells. The counts stay."""
        kept = self.where(~cells)
        return replace(self, value=kept.value, standard_error=kept.standard_error, dof=kept.dof)

    def difference_from(self, other: "Means") -> Estimate:
        """Return these means minus the other's, allowing for people who are in both."""
        _, rows, other_rows = np.intersect1d(self.users, other.users, assume_unique=True, return_indices=True)
        covariance = (self.influence[rows] * other.influence[other_rows]).sum(axis=0)
        return self.minus(other, covariance)

    def _select(self, index: int | list[int]) -> "Means":
        return replace(
            self,
            value=self.value[index],
            standard_error=self.standard_error[index],
            dof=self.dof[index],
            reviews=self.reviews[index],
            people=self.people[index],
            weight=self.weight[index],
        )


@dataclass(frozen=True)
class Reviews:
    """Some rows of the ratings, with a column per measure and NaN for a blank. Each person's rows are adjacent.

    A mean of too few people to pass the gate is NaN, whichever rows are taken and however they are grouped.
    """

    values: np.ndarray
    users: np.ndarray
    spans: np.ndarray  # the width of each column's scale
    gate: Gate = OPEN
    weights: np.ndarray | None = None  # each row's survey weight
    items: np.ndarray | None = None

    @classmethod
    def of_column(cls, values: np.ndarray, users: np.ndarray, gate: Gate = OPEN) -> "Reviews":
        """Make reviews with a single measure, whose scale doesn't matter."""
        return cls(values[:, None], users, np.ones(1), gate)

    def __len__(self) -> int:
        return len(self.users)

    @property
    def n_columns(self) -> int:
        """The number of measures."""
        return len(self.spans)

    @cached_property
    def n_people(self) -> int:
        """The number of distinct people."""
        return count_people(self.users)

    @property
    def row_weights(self) -> np.ndarray:
        """Each row's weight, which is 1 without survey weights."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def efficiency(self) -> float:
        """Kish's effective number of reviews, as a share of their number."""
        if self.weights is None or not self.weights.any():
            return 1.0
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights) / len(self))

    @cached_property
    def person_codes(self) -> np.ndarray:
        """Each row's person, counted from 0."""
        return np.cumsum(starts_a_run(self.users)) - 1

    def take(self, rows: np.ndarray) -> "Reviews":
        """Return some rows, given as distinct positions in order, or as a mask."""
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows
        return self if len(positions) == len(self) else self._reordered(positions)

    def _reordered(self, positions: np.ndarray) -> "Reviews":
        return replace(
            self,
            values=self.values.T.take(positions, axis=1).T,  # contiguous columns sum several times faster
            users=self.users[positions],
            weights=None if self.weights is None else self.weights[positions],
            items=None if self.items is None else self.items[positions],
        )

    def sample_mask(self, n_rows: int = _SAMPLED_ROWS) -> np.ndarray:
        """Return a mask of the rows of an even sample of the people: at least about `n_rows`, or else all."""
        return self.users & _skipped_bits(np.array(len(self)), n_rows) == 0

    def reweighted(self, factors: np.ndarray) -> "Reviews":
        """Return the reviews with their weights multiplied, and without those that then count for nothing."""
        return replace(self, weights=self.row_weights * factors).take(factors > 0)

    def select_columns(self, columns: list[int]) -> "Reviews":
        """Return some measures, given by position."""
        if columns == list(range(self.n_columns)):
            return self
        is_a_run = bool(columns) and columns == list(range(columns[0], columns[-1] + 1))
        index = slice(columns[0], columns[-1] + 1) if is_a_run else columns  # a slice is no copy
        selected = replace(self, values=self.values.T[index].T, spans=self.spans[index])
        if "means" in vars(self):  # they are known, and need not be computed again
            vars(selected)["means"] = self.means.select_columns(columns)
        return selected

    def sums_by(self, groups: np.ndarray, n_groups: int) -> Sums:
        """Return each column's sums, with a row per group."""
        groups = groups.astype(np.intp, copy=False)
        sums = np.empty((3, n_groups, self.n_columns))

        def add_up(values: np.ndarray | None) -> np.ndarray:
            if n_groups == 1:
                return np.array(len(self) if values is None else values.sum())
            return np.bincount(groups, values, n_groups)

        def count_and_weigh(is_answered: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
            counts = add_up(is_answered)
            if self.weights is None:
                return counts, counts
            return counts, add_up(self.weights if is_answered is None else self.weights * is_answered)

        if_complete = count_and_weigh(None)

        def fill(column: int) -> None:
            values = self.values[:, column]
            is_blank = np.isnan(values)
            reviews, weight = if_complete
            if is_blank.any():
                values = np.where(is_blank, 0, values)
                reviews, weight = count_and_weigh(~is_blank)
            total = add_up(values if self.weights is None else values * self.weights)
            sums[0, :, column], sums[1, :, column], sums[2, :, column] = reviews, weight, total

        each = parallel_map if len(self) > LARGE_GROUP else map
        list(each(fill, range(self.n_columns)))
        return Sums(*sums)

    @cached_property
    def means(self) -> Means:
        """Each column's mean over all the rows."""
        one_group = np.zeros(len(self), int)
        return self.means_by(one_group, 1)._select(0)

    def means_by(self, groups: np.ndarray, n_groups: int) -> Means:
        """Return each column's means, with a row per group. With one review a person, the intervals are Student's."""
        means = self._means_from_a_sample(groups, n_groups) if len(self) > LARGE_GROUP else None
        means = means or self._clustered_means(groups, n_groups)
        return means.blanked(self.gate.hides(means.people))

    def _means_from_a_sample(self, groups: np.ndarray, n_groups: int) -> Means | None:
        """Return exact means, with errors from a sample of each large group's people, or None if that is no help."""
        skipped_bits = _skipped_bits(np.bincount(groups, minlength=n_groups), _SAMPLED_ROWS)
        if not skipped_bits.any():
            return None
        rows = np.flatnonzero(self.users & skipped_bits[groups if n_groups > 1 else 0] == 0)
        sample = self.take(rows)._clustered_means(groups[rows], n_groups)
        sums = self.sums_by(groups, n_groups)
        return sample.scaled_up(sums) if sample.can_stand_for(sums) else None

    def _clustered_means(self, groups: np.ndarray, n_groups: int) -> Means:
        ordered = self
        if n_groups > 1:
            small_codes = groups.astype(np.min_scalar_type(n_groups))  # small types sort in one pass
            order = np.argsort(small_codes, kind="stable")
            ordered = self._reordered(order)
            groups = groups[order]

        # A cluster is one person's rows in one group.
        starts_a_cluster = starts_a_run(ordered.users) | starts_a_run(groups)
        clusters = np.cumsum(starts_a_cluster) - 1
        cluster_groups = groups[starts_a_cluster]
        n_clusters = len(cluster_groups)
        lookup = [0] if n_groups == 1 else cluster_groups  # a single group's row is broadcast

        mean, error, reviews, people, weight, effective_people = np.empty((6, n_groups, self.n_columns))
        influence = np.empty((self.n_columns, n_clusters)).T

        def fill(block: slice) -> None:
            values = ordered.values[:, block]
            is_answered = ~np.isnan(values)
            values = np.where(is_answered, values, 0)
            counts = group_sums(is_answered, clusters, n_clusters)
            reviews[:, block] = weight[:, block] = group_sums(counts, cluster_groups, n_groups)
            people[:, block] = effective_people[:, block] = group_sums(counts > 0, cluster_groups, n_groups)
            if ordered.weights is not None:
                values *= ordered.weights[:, None]
                weights = group_sums(is_answered * ordered.weights[:, None], clusters, n_clusters)
                weight[:, block] = group_sums(weights, cluster_groups, n_groups)
                effective_people[:, block] = _kish(weights / np.maximum(counts, 1), cluster_groups, n_groups)
                counts = weights
            sums = group_sums(values, clusters, n_clusters)
            mean[:, block] = safe_divide(group_sums(sums, cluster_groups, n_groups), weight[:, block])

            # A cluster's influence is the scaled sum of its residuals. The arrays are large, so they are reused.
            size = effective_people[:, block]
            correction = np.sqrt(size / np.maximum(size - 1, 1))
            counts *= np.nan_to_num(mean[:, block]).T[:, lookup].T
            sums -= counts
            sums *= np.nan_to_num(safe_divide(correction, weight[:, block])).T[:, lookup].T
            influence[:, block] = sums
            squares = np.square(sums, out=sums)
            error[:, block] = np.sqrt(group_sums(squares, cluster_groups, n_groups))

        block_width = max(1, _CELLS_AT_ONCE // max(len(self), 1))
        blocks = [slice(first, first + block_width) for first in range(0, self.n_columns, block_width)]
        list(parallel_map(fill, blocks))

        # Unanimous answers are no proof that the next will agree: count one as a step away.
        unanimous_error = safe_divide(self.spans / 4, effective_people)
        standard_error = np.where(error > 1e-12 * self.spans, error, unanimous_error)
        dof = np.where(people > 1, np.maximum(effective_people - 1, 1), np.nan)
        standard_error[np.isnan(dof)] = np.nan
        return Means(
            value=mean,
            standard_error=standard_error,
            dof=dof,
            reviews=reviews.astype(int),
            people=people.astype(int),
            weight=weight,
            users=ordered.users[starts_a_cluster],
            influence=influence,
        )

    def complementary_cells(self, people: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Find the groups' means that would give a hidden one away, beside the mean of all these reviews."""
        return self.gate.complementary_cells(people, groups, self.users, self.values)


def _kish(weights: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """Return each group's effective size: its total weight squared, over the sum of its squared weights."""
    squared_total = group_sums(weights, groups, n_groups) ** 2
    return np.nan_to_num(safe_divide(squared_total, group_sums(weights**2, groups, n_groups)))


def _skipped_bits(n_rows: np.ndarray, n_wanted: int) -> np.ndarray:
    """Return the low bits that a user's code must lack, so that at least about `n_wanted` of the rows are left."""
    halvings = np.log2(np.maximum(n_rows / n_wanted, 1)).astype(np.int32)
    return (1 << halvings) - 1


def starts_a_run(codes: np.ndarray) -> np.ndarray:
    """Return a mask of the codes that differ from the one before."""
    starts = np.ones(len(codes), bool)
    np.not_equal(codes[1:], codes[:-1], out=starts[1:])
    return starts


def count_people(users: np.ndarray) -> int:
    """Count the distinct users, given that each one's rows are adjacent."""
    return int(np.count_nonzero(starts_a_run(users)))


def count_people_by(groups: np.ndarray, users: np.ndarray, n_groups: int) -> np.ndarray:
    """Count the distinct users in each group."""
    memberships = np.unique(users.astype(np.int64) * n_groups + groups)
    return np.bincount(memberships % max(n_groups, 1), minlength=n_groups)


def safe_divide(numerator: np.ndarray | float, denominator: np.ndarray | float) -> np.ndarray:
    """Divide, with NaN as the result wherever the denominator is not positive."""
    is_positive = np.greater(denominator, 0)
    return numerator / np.where(is_positive, denominator, np.nan)


def are_significant(p_values: np.ndarray) -> np.ndarray:
    """Return which tests are significant at 5%, after Holm's correction over all of them."""
    adjusted = holm(p_values.ravel())
    return adjusted.reshape(p_values.shape) < LEVEL


def label_differences(difference: np.ndarray, is_significant: np.ndarray, labels: tuple[str, str, str]) -> np.ndarray:
    """Label each difference with one of the words for below, level and above, or with "" if it is unknown."""
    below, level, above = labels
    conditions = [np.isnan(difference), ~is_significant, difference < 0]
    return np.select(conditions, ["", level, below], above)


def label_standings(
    gap: Estimate, is_significant: np.ndarray, labels: tuple[str, str, str], spans: np.ndarray | float
) -> np.ndarray:
    """Label each gap as `label_differences` does, but as level only if its interval rules out any gap that matters."""
    reach = np.abs(gap.value) + gap.margin
    is_unsure = ~is_significant & ~np.isnan(gap.value) & ~(reach <= _SAME_WITHIN * spans)
    return np.where(is_unsure, TOO_FEW, label_differences(gap.value, is_significant, labels))
