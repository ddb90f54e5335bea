"""Centre the overall rating and the criteria on their means, and fit user and item biases to the result.

The centred table has the overall rating in its first column, and counts in stars, whatever each column's scale.
"""

import numpy as np

from mccf.data.ratings import Ratings
from mccf.data.scale import FIVE_STARS
from mccf.models.equal_ratings import exact_mean, varies
from mccf.models.estimator import Estimates
from mccf.storage.files import Arrays


def centring_of(ratings: Ratings) -> Arrays:
    """Return each column's mean, and the size of a star on its scale.

    A column that never varies has stars of size 0, so it is predicted exactly. A blank one gets its scale's middle.
    """
    means = []
    stars = []
    scales = [ratings.scale, *ratings.criteria_scales]
    for column, scale in zip(_table(ratings).T, scales, strict=True):
        rated = column[~np.isnan(column)]
        means.append(exact_mean(rated if len(rated) else np.array(scale)))
        stars.append(scale.span / FIVE_STARS.span if varies(rated) else 0)
    return {"means": np.array(means, float), "stars": np.array(stars, float)}


def centred(ratings: Ratings, centring: Arrays) -> np.ndarray:
    """Return the centred table of these ratings. A blank is NaN."""
    star_sizes = np.where(centring["stars"] > 0, centring["stars"], np.inf)
    return (_table(ratings) - centring["means"]) / star_sizes


def slice_shares(ratings: Ratings, criteria_share: float) -> np.ndarray:
    """Return each column's share of a loss. The criteria split theirs evenly."""
    n_criteria = len(ratings.criteria)
    return np.append(1 - criteria_share, np.full(n_criteria, criteria_share / n_criteria))


def as_estimates(table: np.ndarray, centring: Arrays) -> Estimates:
    """Put a centred table back on the ratings' scales."""
    values = centring["means"] + centring["stars"] * table
    return Estimates(values[:, 0], criteria=values[:, 1:])


def as_overall(values: np.ndarray, centring: Arrays) -> np.ndarray:
    """Put centred overall ratings back on their scale."""
    return centring["means"][0] + centring["stars"][0] * values.astype(float)


def refit_biases(
    biases: np.ndarray, groups: np.ndarray, residuals: np.ndarray, is_rated: np.ndarray, penalty: float
) -> None:
    """Take one step of alternating least squares for the users' or the items' biases, on each column.

    `groups` has each row's user or item. `biases` and `residuals` change in place, and a blank's residual stays 0.
    """
    for column in range(residuals.shape[1]):
        counts = np.bincount(groups, is_rated[:, column], len(biases))
        sums = np.bincount(groups, residuals[:, column], len(biases))
        change = (sums - penalty * biases[:, column]) / (counts + penalty)
        biases[:, column] += change
        residuals[:, column] -= change[groups] * is_rated[:, column]


def _table(ratings: Ratings) -> np.ndarray:
    return np.column_stack([ratings.overall, ratings.criteria_values]).astype(float)
