"""The covariance of ratings with blanks, and draws that show how sure it is.

A draw weighs people at random (Rubin's Bayesian bootstrap, Annals of Statistics 9, 1981). Between draws, each blank
is filled afresh from its review's other answers (Tanner and Wong's data augmentation, JASA 82, 1987). So every answer
is used, the draws widen with what is missing, and blanks that depend on the other answers cause no bias.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mccf.data.grouping import group_sums
from mccf.insight.means import Reviews

_DRAWS = 400
_FEWEST_DRAWS = 64
_CHAINS = 8
_CELLS_AT_ONCE = 200_000  # within the processor's cache
_SAMPLE_ROWS = 3_000
_SAMPLE_PEOPLE = 400
_TEAMS = 1_000
_NARROW = 20  # columns, up to which all their products fit in memory
_WIDE = 40  # columns, past which draws are fewer


class Resampled(NamedTuple):
    covariance: np.ndarray
    errors: np.ndarray  # a row a draw: how far the statistics fell from their mean


def resample(reviews: Reviews, statistics: Callable[[np.ndarray], np.ndarray]) -> Resampled:
    """`statistics` turns a stack of covariance matrices into a row each. The columns have mean 0 and variance 1."""
    random = np.random.default_rng(0)
    width = reviews.values.shape[1]
    sample = _sample(reviews, random)
    wanted = max(_FEWEST_DRAWS, _DRAWS * _WIDE // max(width, _WIDE))
    total = np.zeros((width, width))
    found = []
    for draws in _draws(sample, wanted, random):
        total += draws.sum(axis=0)
        found.append(statistics(draws))
    drawn = np.concatenate(found)

    if not np.isnan(reviews.values).any():
        covariance = np.cov(reviews.values, rowvar=False, bias=True)
    elif sample is reviews:
        covariance = total / len(drawn)
    else:
        covariance = _settled(reviews, total / len(drawn), random)
    # The bootstrap is too sure of itself when there are few people to a column.
    small_sample = (sample.people + 2 * width) / max(sample.people - width, 1)
    stretch = math.sqrt(small_sample * sample.people / reviews.people)
    return Resampled(covariance, (drawn - drawn.mean(axis=0)) * stretch)


def _sample(reviews: Reviews, random: np.random.Generator) -> Reviews:
    """Errors shrink with the root of the people, so a few thousand reviews show them as well as a million."""
    rows = max(_SAMPLE_ROWS, 10 * reviews.values.shape[1])
    wanted = max(_SAMPLE_PEOPLE, rows * reviews.people // len(reviews))
    if 2 * wanted > reviews.people:
        return reviews
    # Evenly along the people by their number of reviews, so that the busy ones get their share.
    by_activity = np.argsort(np.bincount(reviews.persons) + random.random(reviews.people))
    chosen = np.zeros(reviews.people, bool)
    chosen[by_activity[((np.arange(wanted) + 0.5) * reviews.people / wanted).astype(int)]] = True
    return reviews.take(chosen[reviews.persons])


def _draws(reviews: Reviews, wanted: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    blanks = _blanks(reviews)
    if not blanks and reviews.values.shape[1] <= _NARROW:
        yield _draws_at_once(reviews, wanted, random)
        return
    at_once = max(1, _CELLS_AT_ONCE // reviews.values.size)
    chains = min(_CHAINS if blanks else wanted, at_once)
    values = np.nan_to_num(reviews.values.T, copy=True)[None]
    if blanks:
        values = np.repeat(values, chains, axis=0)
    for step in range(-_warm_up(reviews), math.ceil(wanted / chains)):
        weights = random.standard_exponential((chains, reviews.people))[:, reviews.persons]
        mean, covariance = _moments(values, weights)
        if blanks:
            _fill(values, blanks, mean, covariance, reviews.people, random)
        if step >= 0:
            yield covariance


def _draws_at_once(reviews: Reviews, wanted: int, random: np.random.Generator) -> np.ndarray:
    """With nothing to fill, people are dealt into teams, and one product weighs these in every draw."""
    teams = random.permutation(reviews.people)[reviews.persons] % _TEAMS
    columns = np.vstack([np.ones(len(reviews)), reviews.values.T])
    products = (columns[:, None] * columns[None]).reshape(-1, len(reviews)).T
    by_team = group_sums(products, teams, teams.max() + 1)
    moments = (random.standard_exponential((wanted, len(by_team))) @ by_team).reshape(wanted, len(columns), -1)
    moments /= moments[:, :1, :1]
    return moments[:, 1:, 1:] - moments[:, 1:, :1] * moments[:, :1, 1:]


def _settled(reviews: Reviews, start: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """All the reviews' covariance by stochastic EM, from a sample's."""
    blanks = _blanks(reviews)
    values = np.nan_to_num(reviews.values.T, copy=True)[None]
    weights = np.ones((1, len(reviews)))
    mean = np.zeros((1, len(start)))
    covariance = start[None]
    steps = _warm_up(reviews)
    later = []
    for step in range(steps + 4):
        _fill(values, blanks, mean, covariance, reviews.people, random)
        if step >= 2:  # by now the filled answers agree with each other
            mean, covariance = _moments(values, weights)
        if step >= steps:
            later.append(covariance[0])
    return np.mean(later, axis=0)


def _blanks(reviews: Reviews) -> dict[int, np.ndarray]:
    is_blank = np.isnan(reviews.values)
    return {int(column): np.flatnonzero(is_blank[:, column]) for column in np.flatnonzero(is_blank.any(axis=0))}


def _warm_up(reviews: Reviews) -> int:
    """Each step forgets the start by about the share of answers that are given."""
    answered = 1 - np.isnan(reviews.values).mean(axis=0).max()
    return 0 if answered == 1 else math.ceil(4 + 4 / answered)


def _moments(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each chain. `values` is by chain, column and row."""
    weighted = values * (weights / weights.sum(axis=1, keepdims=True))[:, None, :]
    mean = weighted.sum(axis=2)
    return mean, weighted @ values.swapaxes(1, 2) - mean[:, :, None] * mean[:, None, :]


def _fill(
    values: np.ndarray,
    blanks: dict[int, np.ndarray],
    mean: np.ndarray,
    covariance: np.ndarray,
    people: int,
    random: np.random.Generator,
) -> None:
    """Draw each blank from its regression on the other columns, in place."""
    width = values.shape[1]
    # As from one more person with unrelated answers, so that twin columns leave an inverse.
    precision = np.linalg.inv(covariance + np.eye(width) / people)
    unbiased = people / max(people - 2 * width, people / 2)  # a fit's residuals are too small
    for column, rows in blanks.items():
        own = precision[:, column, column, None]
        slopes = precision[:, column] / own
        residuals = (slopes[:, None, :] @ values)[:, 0, rows] - (slopes * mean).sum(axis=1, keepdims=True)
        noise = random.standard_normal(residuals.shape) * np.sqrt(unbiased / own)
        values[:, column, rows] += noise - residuals
