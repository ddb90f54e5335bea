"""Regressions of the rating on whether a review mentions a theme, controlling for the review's length.

Unhappy people write more, and so mention every theme more often. So a cubic in the log length is first partialled
out of both the rating and the mention.
"""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse

from mccf.insight.means import Estimate, Reviews, count_people, safe_divide
from mccf.insight.mixes import can_compare_within
from mccf.machine import parallel_map

_MIN_PEOPLE_A_SIDE = 5  # who mention the theme, and who don't
_MANY_REVIEWS = 50_000


def theme_effects(ratings: Reviews, lengths: np.ndarray, mentions: Iterable[np.ndarray]) -> Estimate:
    """Estimate each theme's effect on the one column of `ratings`. `mentions` has a mask of reviews for each theme.

    Survey weights count. If `ratings` has items with enough reviews each, the comparison is within items.
    """
    regression = _Regression(ratings)
    controls = regression.controls(lengths)
    return _estimates(lambda is_mentioned: regression.effect(is_mentioned, controls), mentions, len(lengths))


def complaint_effects(ratings: Reviews, lengths: np.ndarray, complaint_lengths: Iterable[np.ndarray]) -> Estimate:
    """Estimate the effects of complaints, given for each theme how many words of each review complain of it.

    A complaint makes its review longer, so only the length of the rest is controlled for.
    """
    regression = _Regression(ratings)

    def effect(own_lengths: np.ndarray) -> tuple[float, float, float]:
        return regression.effect(own_lengths > 0, regression.controls(lengths - own_lengths + 1))

    return _estimates(effect, complaint_lengths, len(lengths))


def _estimates(
    effect: Callable[[np.ndarray], tuple[float, float, float]], each: Iterable[np.ndarray], size: int
) -> Estimate:
    rows = list(parallel_map(effect, each) if size > _MANY_REVIEWS else map(effect, each))
    return Estimate(*np.reshape(rows, (-1, 3)).T)


def word_effects(ratings: np.ndarray, lengths: np.ndarray, review_words: sparse.csc_array) -> Estimate:
    """Estimate the effects of thousands of words at once, with ordinary least-squares errors."""
    basis = _orthonormal(_cubic(lengths))
    target = _partial_out(basis, ratings)
    counts = review_words.sum(axis=0)
    explained_by_length = ((basis @ review_words) ** 2).sum(axis=0)
    sums_of_squares = counts - explained_by_length
    effects = safe_divide(target @ review_words, sums_of_squares)
    standard_errors = np.sqrt(safe_divide(target.var(), sums_of_squares))
    return Estimate(effects, standard_errors, counts.astype(float))


def _cubic(lengths: np.ndarray) -> np.ndarray:
    """Return the powers of the log length, as rows."""
    logs = np.log(lengths, dtype=float)
    logs -= logs.sum() / max(len(logs), 1)
    squares = logs * logs
    return np.array([np.ones(len(logs)), logs, squares, squares * logs])


def _orthonormal(rows: np.ndarray) -> np.ndarray:
    """Return orthonormal rows that span the same space."""
    eigenvalues, eigenvectors = np.linalg.eigh(rows @ rows.T)
    is_kept = eigenvalues > 1e-9 * max(eigenvalues[-1], 1)
    return (eigenvectors[:, is_kept] / np.sqrt(eigenvalues[is_kept])).T @ rows


def _partial_out(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the residuals of a regression of the values on an orthonormal basis."""
    return values - values @ basis.T @ basis


class _Regression:
    """Weighted least squares of some reviews' ratings on one mention at a time, with the controls partialled out."""

    def __init__(self, ratings: Reviews) -> None:
        is_rated = ~np.isnan(ratings.values[:, 0]) & (ratings.row_weights > 0)
        self._rated = slice(None) if is_rated.all() else is_rated
        self._ratings = ratings = ratings.take(is_rated)
        self._weights = ratings.row_weights
        self._roots = np.sqrt(self._weights)
        self._items = np.zeros(len(ratings), np.intp)
        if ratings.items is not None and can_compare_within(ratings.items):
            self._items = np.unique(ratings.items, return_inverse=True)[1]
        self._item_weights = np.bincount(self._items, self._weights)
        self._target = self._within_items(ratings.values[:, 0])

    def controls(self, lengths: np.ndarray) -> np.ndarray:
        """Return an orthonormal basis of the cubics in the log length, within items."""
        return _orthonormal(np.array([self._within_items(power) for power in _cubic(lengths[self._rated])[1:]]))

    def _within_items(self, values: np.ndarray) -> np.ndarray:
        """Return the deviations from each item's mean, scaled for weighted least squares."""
        is_weighted = self._ratings.weights is not None
        means = np.bincount(self._items, values * self._weights if is_weighted else values) / self._item_weights
        deviations = values - means[self._items]
        return deviations * self._roots if is_weighted else deviations

    def effect(self, is_mentioned: np.ndarray, controls: np.ndarray) -> tuple[float, float, float]:
        """Return one theme's effect, its standard error and its degrees of freedom, or NaN for each."""
        ratings = self._ratings
        is_mentioned = is_mentioned[self._rated]
        people = min(count_people(ratings.users[is_mentioned]), count_people(ratings.users[~is_mentioned]))
        if people < _MIN_PEOPLE_A_SIDE or not ratings.gate.passes(people):
            return np.nan, np.nan, np.nan
        target = _partial_out(controls, self._target)
        mention = _partial_out(controls, self._within_items(is_mentioned))
        sum_of_squares = mention @ mention
        residual_dof = len(mention) - len(controls) - len(self._item_weights) - 1
        if sum_of_squares < 1e-6 * self._weights.mean() or residual_dof < 1:
            return np.nan, np.nan, np.nan
        effect = mention @ target / sum_of_squares
        residuals = target - effect * mention

        influence = np.bincount(ratings.person_codes, mention * residuals)
        correction = people / (people - 1) * len(mention) / (len(mention) - len(self._item_weights) + 1)
        clustered_variance = influence @ influence / sum_of_squares**2 * correction
        # A handful of reviews can agree by chance, so the error is never less than ordinary least squares gives.
        ordinary_variance = residuals @ residuals / residual_dof / sum_of_squares
        standard_error = np.sqrt(max(clustered_variance, ordinary_variance, 1e-18))
        return effect, standard_error, max(people * ratings.efficiency - 1.0, 1.0)
