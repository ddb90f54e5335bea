"""The covariance matrix of ratings with missing values, and bootstrap errors for statistics of that matrix.

A draw weighs people at random (Rubin's Bayesian bootstrap, Annals of Statistics 9, 1981). Between draws, each missing
value is imputed afresh from its review's other answers (Tanner and Wong's data augmentation, JASA 82, 1987). So every
answer is used, the draws widen with what is missing, and blanks that depend on the other answers cause no bias.

Several Markov chains run side by side, so arrays of values here are indexed by chain, column and row.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mccf.data.grouping import group_sums
from mccf.insight.means import Reviews

_DRAWS = 400
_MIN_DRAWS = 64
_CHAINS = 8
_CELLS_AT_ONCE = 200_000  # within the processor's cache
_SUBSAMPLE_ROWS = 3_000
_SUBSAMPLE_PEOPLE = 400
_BUCKETS = 1_000
_MAX_COLUMNS_IN_ONE_PRODUCT = 20  # up to which all the columns' products fit in memory
_MAX_COLUMNS_FOR_ALL_DRAWS = 40
_AVERAGED_EM_STEPS = 4


class Bootstrap(NamedTuple):
    """An estimated covariance matrix, and the bootstrap errors of statistics that are computed from it."""

    covariance: np.ndarray
    errors: np.ndarray  # a row per draw: how far the statistics fell from their mean


def bootstrap_covariance(reviews: Reviews, statistics: Callable[[np.ndarray], np.ndarray]) -> Bootstrap:
    """Estimate the covariance of standardised columns, and bootstrap some statistics of it.

    `statistics` turns a stack of covariance matrices into a row of figures for each.
    """
    random = np.random.default_rng(0)
    n_columns = reviews.n_columns
    sample = _subsample(reviews, random)
    affordable_draws = _DRAWS * _MAX_COLUMNS_FOR_ALL_DRAWS // max(n_columns, _MAX_COLUMNS_FOR_ALL_DRAWS)
    n_draws = max(_MIN_DRAWS, affordable_draws)

    covariance_sum = np.zeros((n_columns, n_columns))
    batches = []
    for covariances in _draw_covariances(sample, n_draws, random):
        covariance_sum += covariances.sum(axis=0)
        batches.append(statistics(covariances))
    draws = np.concatenate(batches)
    mean_covariance = covariance_sum / len(draws)

    if not np.isnan(reviews.values).any():
        covariance = np.cov(reviews.values, rowvar=False, bias=True, aweights=reviews.weights)
    elif sample is reviews:
        covariance = mean_covariance
    else:
        covariance = _stochastic_em(reviews, mean_covariance, random)

    # The bootstrap is too sure of itself when there are few people to a column.
    effective_people = sample.n_people * sample.efficiency
    small_sample_factor = (effective_people + 2 * n_columns) / max(effective_people - n_columns, 1)
    error_scale = math.sqrt(small_sample_factor * sample.n_people / reviews.n_people)
    errors = (draws - draws.mean(axis=0)) * error_scale
    return Bootstrap(covariance, errors)


def _subsample(reviews: Reviews, random: np.random.Generator) -> Reviews:
    """Return the reviews of a sample of the people, or all the reviews if they are few.

    Errors shrink with the root of the people, so a few thousand reviews show them as well as a million.
    """
    n_people = reviews.n_people
    n_rows = max(_SUBSAMPLE_ROWS, 10 * reviews.n_columns)
    sample_size = max(_SUBSAMPLE_PEOPLE, n_rows * n_people // len(reviews))
    if 2 * sample_size > n_people:
        return reviews
    # The sample runs evenly along the people by their number of reviews, so that the busy ones get their share.
    activity = np.bincount(reviews.person_codes) + random.random(n_people)
    places = (np.arange(sample_size) + 0.5) * n_people / sample_size
    sampled_people = np.argsort(activity)[places.astype(int)]
    is_sampled = np.zeros(n_people, bool)
    is_sampled[sampled_people] = True
    return reviews.take(is_sampled[reviews.person_codes])


def _draw_covariances(reviews: Reviews, n_draws: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield stacks of bootstrap covariance matrices, at least `n_draws` in all."""
    missing = _missing_rows(reviews)
    if not missing and reviews.n_columns <= _MAX_COLUMNS_IN_ONE_PRODUCT:
        yield _draw_in_one_product(reviews, n_draws, random)
        return
    chains_that_fit = max(1, _CELLS_AT_ONCE // reviews.values.size)
    n_chains = min(_CHAINS if missing else n_draws, chains_that_fit)
    values = _start_chain(reviews)
    if missing:
        values = np.repeat(values, n_chains, axis=0)
    n_steps = math.ceil(n_draws / n_chains)
    for step in range(-_burn_in_steps(reviews), n_steps):
        person_weights = random.standard_exponential((n_chains, reviews.n_people))
        mean, covariance = _weighted_moments(values, person_weights[:, reviews.person_codes] * reviews.row_weights)
        if missing:
            _impute(values, missing, mean, covariance, reviews.n_people, random)
        if step >= 0:
            yield covariance


def _draw_in_one_product(reviews: Reviews, n_draws: int, random: np.random.Generator) -> np.ndarray:
    """Make every draw at once, for complete data. People are dealt into buckets, and a draw weighs the buckets."""
    shuffled_people = random.permutation(reviews.n_people)
    buckets = shuffled_people[reviews.person_codes] % _BUCKETS
    # With a leading column of ones, the products also give the total weight and the means.
    columns = np.vstack([np.ones(len(reviews)), reviews.values.T])
    products = columns[:, None] * (columns * reviews.row_weights)[None]
    products_by_row = products.reshape(-1, len(reviews)).T
    bucket_sums = group_sums(products_by_row, buckets, buckets.max() + 1)

    weights = random.standard_exponential((n_draws, len(bucket_sums)))
    moments = (weights @ bucket_sums).reshape(n_draws, len(columns), -1)
    moments /= moments[:, :1, :1]
    products_of_means = moments[:, 1:, :1] * moments[:, :1, 1:]
    return moments[:, 1:, 1:] - products_of_means


def _stochastic_em(reviews: Reviews, start: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Estimate the covariance of all the reviews by stochastic EM, starting from a sample's."""
    missing = _missing_rows(reviews)
    values = _start_chain(reviews)
    weights = reviews.row_weights[None]
    mean = np.zeros((1, len(start)))
    covariance = start[None]
    burn_in = _burn_in_steps(reviews)
    estimates = []
    for step in range(burn_in + _AVERAGED_EM_STEPS):
        _impute(values, missing, mean, covariance, reviews.n_people, random)
        if step >= 2:  # by now the imputed answers agree with each other
            mean, covariance = _weighted_moments(values, weights)
        if step >= burn_in:
            estimates.append(covariance[0])
    return np.mean(estimates, axis=0)


def _start_chain(reviews: Reviews) -> np.ndarray:
    """Return one chain's values, in which each missing one starts at the mean, 0."""
    return np.nan_to_num(reviews.values.T, copy=True)[None]


def _missing_rows(reviews: Reviews) -> dict[int, np.ndarray]:
    """Return the rows with a missing value, for each column that has any."""
    is_missing = np.isnan(reviews.values)
    columns = np.flatnonzero(is_missing.any(axis=0)).tolist()
    return {column: np.flatnonzero(is_missing[:, column]) for column in columns}


def _burn_in_steps(reviews: Reviews) -> int:
    """Return how many steps a chain takes to forget its start. Each forgets about the share that is answered."""
    missing_shares = np.isnan(reviews.values).mean(axis=0)
    answered_share = 1 - missing_shares.max()
    return 0 if answered_share == 1 else math.ceil(4 + 4 / answered_share)


def _weighted_moments(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each chain's weighted mean and covariance."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    weighted = values * shares[:, None, :]
    mean = weighted.sum(axis=2)
    second_moments = weighted @ values.swapaxes(1, 2)
    covariance = second_moments - mean[:, :, None] * mean[:, None, :]
    return mean, covariance


def _impute(
    values: np.ndarray,
    missing: dict[int, np.ndarray],
    mean: np.ndarray,
    covariance: np.ndarray,
    n_people: int,
    random: np.random.Generator,
) -> None:
    """Draw each missing value from its regression on the other columns, in place."""
    n_columns = values.shape[1]
    # The ridge is as from one more person with unrelated answers, so that twin columns leave an inverse.
    ridge = np.eye(n_columns) / n_people
    precision = np.linalg.inv(covariance + ridge)
    variance_correction = n_people / max(n_people - 2 * n_columns, n_people / 2)  # a fit's residuals are too small
    for column, rows in missing.items():
        residual_precision = precision[:, column, column, None]
        coefficients = precision[:, column] / residual_precision
        combined = coefficients[:, None, :] @ values
        offset = (coefficients * mean).sum(axis=1, keepdims=True)
        residuals = combined[:, 0, rows] - offset
        noise_deviation = np.sqrt(variance_correction / residual_precision)
        noise = random.standard_normal(residuals.shape) * noise_deviation
        values[:, column, rows] += noise - residuals
