"""Paired tests of two methods' MAE or RMSE in every slice at once, clustered by user.

They equal those from `influence.py`, which takes one slice at a time and has a number for every user in each.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mccf.evaluation.base import Metric, RatingMetric
from mccf.evaluation.influence import Fold, Sampling
from mccf.evaluation.metrics import METRICS
from mccf.evaluation.significance import t_tests


class PairedLosses(NamedTuple):
    """Two methods' losses on the same test ratings of one fold."""

    seed: int
    first: np.ndarray
    second: np.ndarray
    regular_rows: np.ndarray  # the positions of the ratings whose user has other test ratings, in any fold
    regular_users: np.ndarray  # the users of those


def paired_losses(
    first: Sequence[Fold], second: Sequence[Fold], metric: Metric, sampling: Sampling
) -> list[PairedLosses] | None:
    """Return the losses by fold, or None if these methods, this metric or this split need the general test."""
    if metric not in (METRICS["MAE"], METRICS["RMSE"]) or sampling.folds_share_no_cluster:
        return None
    assert isinstance(metric, RatingMetric)
    is_regular = np.bincount(np.concatenate([fold.scorer.users for fold in first])) > 1
    losses = []
    for (seed, ours), (_, theirs) in zip(first, second, strict=True):
        are_same_rows = np.array_equal(ours.arrays["rows"], theirs.arrays["rows"])
        if not (are_same_rows and ours.allows(metric) and theirs.allows(metric)):
            return None
        rows = np.flatnonzero(is_regular[ours.users])
        losses.append(PairedLosses(seed, metric._losses(ours), metric._losses(theirs), rows, ours.users[rows]))
    return losses


def slice_differences(
    folds: Sequence[PairedLosses], codes_by_fold: Sequence[np.ndarray], n_slices: int, metric: Metric
) -> dict[str, Any]:
    """Test the first method minus the second in each slice, none of which may be empty. See `t_tests`."""
    from scipy import sparse  # slow to load

    power = 0.5 if metric is METRICS["RMSE"] else 1.0
    differences = []
    squares = np.zeros(n_slices)
    clusters = np.zeros(n_slices, int)
    of_regulars = []
    for fold, codes in zip(folds, codes_by_fold, strict=True):
        sizes = np.bincount(codes, minlength=n_slices)
        first_values, errors = _linearised(fold.first, codes, sizes, power)
        second_values, second_errors = _linearised(fold.second, codes, sizes, power)
        differences.append(np.where(sizes > 0, first_values - second_values, np.nan))
        errors -= second_errors

        # A user's only rating is a cluster by itself. The other users' errors have to be summed first.
        regular_codes = codes[fold.regular_rows]
        of_regulars.append((errors[fold.regular_rows], fold.regular_users, regular_codes))
        errors[fold.regular_rows] = 0
        squares += np.bincount(codes, np.square(errors, out=errors), n_slices)
        clusters += sizes - np.bincount(regular_codes, minlength=n_slices)

    errors, users, codes = map(np.concatenate, zip(*of_regulars, strict=True))
    by_user = sparse.csr_array((errors, (users, codes)), (users.max(initial=0) + 1, n_slices))
    squares += np.bincount(by_user.indices, by_user.data**2, n_slices)
    clusters += np.bincount(by_user.indices, minlength=n_slices)

    by_fold = np.array(differences)
    squares /= np.count_nonzero(~np.isnan(by_fold), axis=0) ** 2  # the figure is a mean over folds
    seeds = np.array([fold.seed for fold in folds])
    by_seed = [_means_by_seed(of_slice, seeds) for of_slice in by_fold.T]
    return t_tests(np.nanmean(by_fold, axis=0), squares, clusters, by_seed)


def _linearised(
    losses: np.ndarray, codes: np.ndarray, sizes: np.ndarray, power: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each slice's figure, which is a power of its mean loss, and each rating's part in that figure's error."""
    sizes = np.maximum(sizes, 1)
    means = np.bincount(codes, losses, len(sizes)) / sizes
    slopes = power * np.where(means > 0, means, 1) ** (power - 1)
    errors = losses - means.take(codes)
    errors *= (slopes / sizes).take(codes)
    return means**power, errors


def _means_by_seed(values: np.ndarray, seeds: np.ndarray) -> list[float]:
    is_defined = ~np.isnan(values)
    return [values[is_defined & (seeds == seed)].mean() for seed in np.unique(seeds[is_defined])]
