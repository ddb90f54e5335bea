"""Regressions of the rating on whether a review mentions a theme, controlling for the review's length.

Unhappy people write more, and so mention every theme more often. So a cubic in the log length is first partialled
out of both the rating and the mention.
"""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from mccf.insight.means import Estimate, Reviews, count_people, safe_divide

_MIN_PEOPLE_A_SIDE = 5  # who mention the theme, and who don't


def theme_effects(ratings: Reviews, lengths: np.ndarray, mentions: Iterable[np.ndarray]) -> Estimate:
    """Estimate each theme's effect on the one column of `ratings`. `mentions` has a mask of reviews for each theme."""
    is_rated = ~np.isnan(ratings.values[:, 0])
    ratings = ratings.take(is_rated)
    basis = _cubic_basis(np.log(lengths[is_rated]))
    target = _partial_out(basis, ratings.values[:, 0])
    rows = [_effect(ratings, target, basis, is_mentioned[is_rated]) for is_mentioned in mentions]
    effects, standard_errors, dof = np.reshape(rows, (-1, 3)).T
    return Estimate(effects, standard_errors, dof)


def word_effects(ratings: np.ndarray, lengths: np.ndarray, review_words: sparse.csc_array) -> Estimate:
    """Estimate the effects of thousands of words at once, with ordinary least-squares errors."""
    basis = _cubic_basis(np.log(lengths))
    target = _partial_out(basis, ratings)
    counts = review_words.sum(axis=0)
    explained_by_length = ((basis @ review_words) ** 2).sum(axis=0)
    sums_of_squares = counts - explained_by_length
    effects = safe_divide(target @ review_words, sums_of_squares)
    standard_errors = np.sqrt(safe_divide(target.var(), sums_of_squares))
    return Estimate(effects, standard_errors, counts.astype(float))


def _cubic_basis(values: np.ndarray) -> np.ndarray:
    """Return orthonormal rows that span the cubics in these values."""
    if not len(values):
        return np.zeros((0, 0))
    powers = np.vander(values - values.mean(), 4).T
    eigenvalues, eigenvectors = np.linalg.eigh(powers @ powers.T)
    is_kept = eigenvalues > 1e-9 * eigenvalues[-1]
    whitening = eigenvectors[:, is_kept] / np.sqrt(eigenvalues[is_kept])
    return whitening.T @ powers


def _partial_out(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the residuals of a regression of the values on an orthonormal basis."""
    return values - values @ basis.T @ basis


def _effect(
    ratings: Reviews, target: np.ndarray, basis: np.ndarray, is_mentioned: np.ndarray
) -> tuple[float, float, float]:
    """Return one theme's effect, its standard error and its degrees of freedom, or NaN for each."""
    mentioning = count_people(ratings.users[is_mentioned])
    not_mentioning = count_people(ratings.users[~is_mentioned])
    people = min(mentioning, not_mentioning)
    mention = is_mentioned - basis @ is_mentioned @ basis
    sum_of_squares = mention @ mention
    if people < _MIN_PEOPLE_A_SIDE or not ratings.gate.passes(people) or sum_of_squares < 1e-6:
        return np.nan, np.nan, np.nan
    effect = mention @ target / sum_of_squares
    residuals = target - effect * mention

    influence = np.bincount(ratings.person_codes, mention * residuals)
    clustered_variance = influence @ influence / sum_of_squares**2 * people / (people - 1)
    # A handful of reviews can agree by chance, so the error is never less than ordinary least squares gives.
    residual_dof = len(target) - len(basis) - 1
    ordinary_variance = residuals @ residuals / residual_dof / sum_of_squares
    standard_error = np.sqrt(max(clustered_variance, ordinary_variance, 1e-18))
    return effect, standard_error, people - 1.0
