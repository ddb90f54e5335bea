"""Means and their differences, with 95% confidence intervals.

Standard errors are clustered by person, so that one person's reviews count as one piece of evidence.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mccf.data.grouping import group_sums
from mccf.evaluation.significance import LEVEL, holm, student
from mccf.insight.gate import OPEN, Gate
from mccf.machine import parallel_map

MIN_SAMPLE_SIZE = 10  # people, for advice, a benchmark or a verdict
_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Estimate:
    """An array of estimates, with their standard errors and degrees of freedom. What is unknown is NaN."""

    value: np.ndarray
    standard_error: np.ndarray
    dof: np.ndarray  # degrees of freedom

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


@dataclass(frozen=True)
class Means(Estimate):
    """Estimated means, with how many reviews and people each rests on."""

    reviews: np.ndarray
    people: np.ndarray
    users: np.ndarray  # whose reviews each row of `influence` sums up
    influence: np.ndarray  # each person's term of the standard error, with a column per measure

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

    @property
    def n_people(self) -> int:
        """The number of distinct people."""
        return int(self.person_codes[-1]) + 1 if len(self) else 0

    @cached_property
    def person_codes(self) -> np.ndarray:
        """Each row's person, counted from 0."""
        return np.cumsum(starts_a_run(self.users)) - 1

    def take(self, rows: np.ndarray) -> "Reviews":
        """Return some rows, given as positions or as a mask."""
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows
        # Columns stay contiguous, which makes sums down them several times faster.
        values = self.values.T.take(positions, axis=1).T
        return Reviews(values, self.users[positions], self.spans, self.gate)

    def select_columns(self, columns: list[int]) -> "Reviews":
        """Return some measures, given by position."""
        if columns == list(range(self.n_columns)):
            return self
        values = self.values.T[columns].T
        return Reviews(values, self.users, self.spans[columns], self.gate)

    @cached_property
    def means(self) -> Means:
        """Each column's mean over all the rows."""
        one_group = np.zeros(len(self), int)
        return self.means_by(one_group, 1)._select(0)

    def means_by(self, groups: np.ndarray, n_groups: int) -> Means:
        """Return each column's means, with a row per group. With one review a person, the intervals are Student's."""
        ordered = self
        if n_groups > 1:
            small_codes = groups.astype(np.min_scalar_type(n_groups))  # small types sort in one pass
            order = np.argsort(small_codes, kind="stable")
            ordered = self.take(order)
            groups = groups[order]

        # A cluster is one person's rows in one group.
        starts_a_cluster = starts_a_run(ordered.users) | starts_a_run(groups)
        clusters = np.cumsum(starts_a_cluster) - 1
        cluster_groups = groups[starts_a_cluster]
        n_clusters = len(cluster_groups)
        lookup = [0] if n_groups == 1 else cluster_groups  # a single group's row is broadcast

        mean, error, reviews, people = np.empty((4, n_groups, self.n_columns))
        influence = np.empty((self.n_columns, n_clusters)).T

        def fill(block: slice) -> None:
            values = ordered.values[:, block]
            is_answered = ~np.isnan(values)
            counts = group_sums(is_answered, clusters, n_clusters)
            sums = group_sums(np.where(is_answered, values, 0), clusters, n_clusters)

            block_reviews = group_sums(counts, cluster_groups, n_groups)
            block_people = group_sums(counts > 0, cluster_groups, n_groups)
            block_mean = safe_divide(group_sums(sums, cluster_groups, n_groups), block_reviews)
            reviews[:, block] = block_reviews
            people[:, block] = block_people
            mean[:, block] = block_mean

            # A cluster's influence is the scaled sum of its residuals. The arrays are large, so they are reused.
            correction = np.sqrt(block_people / np.maximum(block_people - 1, 1))
            weight = correction / np.maximum(block_reviews, 1)
            counts *= np.nan_to_num(block_mean).T[:, lookup].T
            sums -= counts
            sums *= weight.T[:, lookup].T
            influence[:, block] = sums
            squares = np.square(sums, out=sums)
            error[:, block] = np.sqrt(group_sums(squares, cluster_groups, n_groups))

        block_width = max(1, _CELLS_AT_ONCE // max(len(self), 1))
        blocks = [slice(first, first + block_width) for first in range(0, self.n_columns, block_width)]
        list(parallel_map(fill, blocks))

        # Unanimous answers are no proof that the next will agree: count one as a step away.
        unanimous_error = safe_divide(self.spans / 4, people)
        standard_error = np.where(error > 1e-12 * self.spans, error, unanimous_error)
        dof = np.where(people > 1, people - 1, np.nan)
        standard_error[np.isnan(dof)] = np.nan
        means = Means(
            value=mean,
            standard_error=standard_error,
            dof=dof,
            reviews=reviews.astype(int),
            people=people.astype(int),
            users=ordered.users[starts_a_cluster],
            influence=influence,
        )
        return means.blanked(self.gate.hides(people))

    def complementary_cells(self, people: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Find the groups' means that would give a hidden one away, beside the mean of all these reviews."""
        return self.gate.complementary_cells(people, groups, self.users, self.values)


def starts_a_run(codes: np.ndarray) -> np.ndarray:
    """Return a mask of the codes that differ from the one before."""
    return np.diff(codes, prepend=-1) != 0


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
