"""Means and their differences, with 95% intervals. One person's reviews count as one piece of evidence."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mccf.data.blockwise import in_threads
from mccf.data.grouping import group_sums
from mccf.evaluation.significance import LEVEL, holm, student
from mccf.insight.gate import OPEN, Gate

FEWEST_PEOPLE = 10  # for advice, a benchmark or a verdict
_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Estimate:
    """Figures with their standard errors and degrees of freedom. What is unknown is NaN."""

    value: np.ndarray
    error: np.ndarray
    freedom: np.ndarray

    @cached_property
    def reach(self) -> np.ndarray:
        freedoms, positions = np.unique(np.round(self.freedom, 1), return_inverse=True)  # the quantile is slow
        return student(np.zeros(len(freedoms)), freedoms)[1][positions] * self.error

    @property
    def low(self) -> np.ndarray:
        return self.value - self.reach

    @property
    def high(self) -> np.ndarray:
        return self.value + self.reach

    @property
    def p(self) -> np.ndarray:
        """Of a two-sided test against 0."""
        return student(ratio(np.abs(self.value), self.error), self.freedom)[0]

    def minus(self, other: "Estimate", covariance: np.ndarray | float = 0.0) -> "Estimate":
        """Welch's difference."""
        apart = self.error**2 + other.error**2
        freedom = ratio(apart**2, ratio(self.error**4, self.freedom) + ratio(other.error**4, other.freedom))
        variance = np.maximum(apart - 2 * covariance, apart * 1e-6)
        return Estimate(self.value - other.value, np.sqrt(variance), freedom)

    def times(self, other: "Estimate") -> "Estimate":
        """The product of independent estimates, to first order."""
        own_part = Estimate(self.value, np.abs(other.value) * self.error, self.freedom)
        other_part = Estimate(other.value, np.abs(self.value) * other.error, other.freedom)
        spread = own_part.minus(other_part)
        return Estimate(self.value * other.value, spread.error, spread.freedom)

    def only(self, known: np.ndarray) -> "Estimate":
        return Estimate(*(np.where(known, part, np.nan) for part in (self.value, self.error, self.freedom)))

    def take(self, positions: object) -> "Estimate":
        return Estimate(*(np.take(part, positions, axis=-1) for part in (self.value, self.error, self.freedom)))  # type: ignore[call-overload]


@dataclass(frozen=True)
class Means(Estimate):
    reviews: np.ndarray
    people: np.ndarray
    users: np.ndarray  # whose reviews each row of `influence` sums up
    influence: np.ndarray  # a person's part in the error

    def columns(self, columns: list[int]) -> "Means":
        figures = (self.value, self.error, self.freedom, self.reviews, self.people)
        value, error, freedom, reviews, people = (figure[columns] for figure in figures)
        return Means(value, error, freedom, reviews, people, self.users, self.influence[:, columns])

    def without(self, cells: np.ndarray) -> "Means":
        """Blank these means. The counts stay."""
        known = self.only(~cells)
        return replace(self, value=known.value, error=known.error, freedom=known.freedom)

    def against(self, other: "Means") -> Estimate:
        """These means minus the other's, allowing for people who are in both."""
        _, own, theirs = np.intersect1d(self.users, other.users, assume_unique=True, return_indices=True)
        return self.minus(other, (self.influence[own] * other.influence[theirs]).sum(axis=0))


@dataclass(frozen=True)
class Reviews:
    """Some rows of the ratings: a column a measure, NaN where blank. Each person's rows are adjacent.

    A mean of too few people to pass the gate is NaN, whichever rows are taken and however they are grouped.
    """

    values: np.ndarray
    users: np.ndarray
    spans: np.ndarray  # of each column's scale
    gate: Gate = OPEN

    def __len__(self) -> int:
        return len(self.users)

    def take(self, rows: np.ndarray) -> "Reviews":
        """Columns stay contiguous, which makes sums down them several times faster."""
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Reviews(self.values.T.take(positions, axis=1).T, self.users[positions], self.spans, self.gate)

    def columns(self, columns: list[int]) -> "Reviews":
        if columns == list(range(len(self.spans))):
            return self
        return Reviews(self.values.T[columns].T, self.users, self.spans[columns], self.gate)

    @cached_property
    def persons(self) -> np.ndarray:
        """Each row's person, counted from 0."""
        return np.cumsum(_changes(self.users)) - 1

    @property
    def people(self) -> int:
        return int(self.persons[-1]) + 1 if len(self) else 0

    @cached_property
    def means(self) -> Means:
        found = self.means_by(np.zeros(len(self), int), 1)
        figures = (found.value, found.error, found.freedom, found.reviews, found.people)
        value, error, freedom, reviews, people = (figure[0] for figure in figures)
        return Means(value, error, freedom, reviews, people, found.users, found.influence)

    def means_by(self, groups: np.ndarray, count: int) -> Means:
        """A row a group. With one review a person, the intervals are Student's."""
        ordered = self
        if count > 1:
            order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")  # small types sort in one pass
            ordered = self.take(order)
            groups = groups[order]
        users = ordered.users
        starts = _changes(users) | _changes(groups)
        owners = groups[starts]
        persons = np.cumsum(starts) - 1
        own = [0] if count == 1 else owners  # each person's group; a single one is broadcast
        width = len(self.spans)
        mean, error, reviews, people = np.empty((4, count, width))
        influence = np.empty((width, len(owners))).T

        def fill(columns: slice) -> None:
            values = ordered.values[:, columns]
            is_given = ~np.isnan(values)
            answers = group_sums(is_given, persons, len(owners))
            totals = group_sums(np.where(is_given, values, 0), persons, len(owners))
            reviews[:, columns] = own_reviews = group_sums(answers, owners, count)
            people[:, columns] = own_people = group_sums(answers > 0, owners, count)
            mean[:, columns] = own_mean = ratio(group_sums(totals, owners, count), own_reviews)
            weight = np.sqrt(own_people / np.maximum(own_people - 1, 1)) / np.maximum(own_reviews, 1)
            answers *= np.nan_to_num(own_mean).T[:, own].T
            totals -= answers
            totals *= weight.T[:, own].T
            influence[:, columns] = totals
            error[:, columns] = np.sqrt(group_sums(np.square(totals, out=totals), owners, count))

        at_once = max(1, _CELLS_AT_ONCE // max(len(self), 1))
        blocks = [slice(first, first + at_once) for first in range(0, width, at_once)]
        list(in_threads(fill, blocks))

        # Unanimous answers are no proof that the next will agree: count one as a step away.
        errors = np.where(error > 1e-12 * self.spans, error, ratio(self.spans / 4, people))
        freedom = np.where(people > 1, people - 1, np.nan)
        errors[np.isnan(freedom)] = np.nan
        means = Means(mean, errors, freedom, reviews.astype(int), people.astype(int), users[starts], influence)
        return means.without(self.gate.hides(people))

    def complements(self, people: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The groups' means that would give a hidden one away, beside the mean of all these reviews."""
        return self.gate.complements(people, groups, self.users, self.values)


def count_people(users: np.ndarray) -> int:
    """Each person's rows are adjacent."""
    return int(np.count_nonzero(_changes(users)))


def people_by(groups: np.ndarray, users: np.ndarray, count: int) -> np.ndarray:
    """How many people each group has."""
    memberships = np.unique(users.astype(np.int64) * count + groups)
    return np.bincount(memberships % max(count, 1), minlength=count)


def ratio(numerator: np.ndarray | float, denominator: np.ndarray | float) -> np.ndarray:
    """NaN where the denominator is not positive."""
    return numerator / np.where(np.greater(denominator, 0), denominator, np.nan)


def are_clear(p: np.ndarray, level: float = LEVEL) -> np.ndarray:
    """Which of these tests pass, with this chance that any passes by luck."""
    return holm(p.ravel()).reshape(p.shape) < level


def standings(difference: np.ndarray, clear: np.ndarray, words: tuple[str, str, str]) -> np.ndarray:
    """One of the words for below, level and above, or "" where the difference is unknown."""
    below, level, above = words
    return np.select([np.isnan(difference), ~clear, difference < 0], ["", level, below], above)


def _changes(codes: np.ndarray) -> np.ndarray:
    return np.diff(codes, prepend=-1) != 0
