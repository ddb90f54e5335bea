"""Is a difference real? Paired tests, clustered by user, since one user's ratings are not independent.

Every metric is a smooth function of sums over users. So to first order its error is a sum of one
independent term a user, the user's *influence*, and the variance of a difference between two methods
is the sum of the squared differences of influences. It is the limit of a bootstrap by user.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from mccf.evaluation.config import EvalConfig
from mccf.evaluation.metrics import BETAS, f_score

LEVEL = 0.05
_USERS_AT_ONCE = 4096


class Influence(NamedTuple):
    value: float
    by_user: np.ndarray
    counted: np.ndarray  # whether each user has a part in the value


class _Part(NamedTuple):
    """One fold's figure, and what each of these users adds to its error."""

    value: float
    users: np.ndarray
    errors: np.ndarray


def influence(scorers: Sequence[Any], metric: str, config: EvalConfig, n_users: int) -> Influence | None:
    """For the mean of the metric over the folds in which it is defined."""
    folds = [_fold_part(scorer, metric, config) for scorer in scorers if scorer.figures(config)[metric].n]
    if not folds:
        return None
    by_user = np.zeros(n_users)
    counted = np.zeros(n_users, bool)
    for fold in folds:
        np.add.at(by_user, fold.users, fold.errors)
        counted[fold.users] = True
    return Influence(sum(fold.value for fold in folds) / len(folds), by_user / len(folds), counted)


def _fold_part(scorer: Any, metric: str, config: EvalConfig) -> _Part:
    if metric in BETAS:
        precision, recall = (_fold_part(scorer, name, config) for name in ("precision", "recall"))
        p = precision.value
        r = recall.value
        weight = BETAS[metric] ** 2
        slope = (1 + weight) / (weight * p + r) ** 2 if p or r else 0.0
        errors = np.concatenate([slope * r**2 * precision.errors, slope * weight * p**2 * recall.errors])
        return _Part(f_score(p, r, BETAS[metric]), np.concatenate([precision.users, recall.users]), errors)
    users, numerators, denominators = scorer.terms(metric, config)
    value = float(numerators.sum() / (total := denominators.sum()))
    errors = (numerators - value * denominators) / total
    if metric == "RMSE" and value:
        value, errors = math.sqrt(value), errors / (2 * math.sqrt(value))
    return _Part(value, users, errors)


def pairwise(influences: Mapping[str, Influence]) -> dict[str, Any]:
    """A row a pair, as columns: the difference a - b, its 95% interval, and p after and before Holm's correction."""
    pairs = list(combinations(influences, 2))
    first, second = np.triu_indices(len(influences), 1)
    values = np.array([own.value for own in influences.values()])
    difference = values[first] - values[second]
    (error, users) = _spreads(list(influences.values()))[:, first, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.where(users > 1, np.sqrt(error * users / (users - 1)), np.nan)
        t = np.where((np.abs(difference) < 1e-12) & (users > 1), 0, np.abs(difference) / error)
    p, reach = student(t, users - 1)
    return {
        "a": [a for a, _ in pairs],
        "b": [b for _, b in pairs],
        "difference": difference,
        "low": difference - reach * error,
        "high": difference + reach * error,
        "p": holm(p),
        "p_unadjusted": p,
        "users": users.astype(int),
    }


def _spreads(influences: list[Influence]) -> np.ndarray:
    """For each two methods: the sum of their squared differences of influence, and the users that either counts."""
    squares, shared = np.zeros((2, len(influences), len(influences)))
    for start in range(0, len(influences[0].by_user) if influences else 0, _USERS_AT_ONCE):
        block = slice(start, start + _USERS_AT_ONCE)
        counted = np.array([own.counted[block] for own in influences])
        if counted.any():
            # Against the first method, so that what all share does not drown their differences in rounding.
            parts = np.array([own.by_user[block] for own in influences]) - influences[0].by_user[block]
            squares += parts @ parts.T
            shared += (ones := counted.astype(np.float32)) @ ones.T
    apart = np.add.outer(squares.diagonal(), squares.diagonal()) - 2 * squares
    return np.array([np.maximum(apart, 0), np.add.outer(shared.diagonal(), shared.diagonal()) - shared])


def student(t: np.ndarray, freedom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two-sided p-values, and the 95% interval's half-width in standard errors."""
    if (freedom < 30).any():
        from scipy.special import stdtr, stdtrit

        return 2 * stdtr(freedom, -t), stdtrit(freedom, 1 - LEVEL / 2)
    # With many users t is nearly normal (Wallace, 1959), which spares a page the import of SciPy.
    shrink = (8 * freedom + 1) / (8 * freedom + 3)
    z = shrink * np.sqrt(freedom * np.log1p(t**2 / freedom))
    reach = np.sqrt(freedom * np.expm1((NormalDist().inv_cdf(1 - LEVEL / 2) / shrink) ** 2 / freedom))
    return np.array([math.erfc(value / math.sqrt(2)) for value in z]), reach


def holm(p: np.ndarray) -> np.ndarray:
    """
    >>> holm(np.array([0.01, 0.04, 0.03])).tolist()
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * (np.count_nonzero(~np.isnan(p)) - np.arange(len(p))))
    return np.minimum(adjusted, 1)
