"""Is a difference real? Paired tests, clustered by user, since one user's ratings are not independent.

Every metric is a smooth function of sums over users. So to first order its error is a sum of one
independent term a user, the user's *influence*, and the variance of a difference between two methods
is the sum of the squared differences of influences. It is the limit of a bootstrap by user.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from mccf.errors import MccfError
from mccf.evaluation.base import Linearised, Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.scorers import Scorer

LEVEL = 0.05
_USERS_AT_ONCE = 16_384


class Influence(NamedTuple):
    value: float
    by_user: np.ndarray
    counted: np.ndarray  # whether each user has a part in the value


def influence(scorers: Sequence[Scorer], metric: Metric, config: EvalConfig, n_users: int) -> Influence | None:
    """For the mean of the metric over the folds in which it is defined."""
    defined = [scorer for scorer in scorers if scorer.measure(metric, config).n]
    if not defined:
        return None
    total = 0.0
    by_user = np.zeros(n_users)
    counted = np.zeros(n_users, bool)
    for scorer in defined:
        value, users, errors = _linearised(scorer, metric, config)
        total += value
        np.add.at(by_user, users, errors)
        counted[users] = True
    by_user /= len(defined)
    return Influence(total / len(defined), by_user, counted)


def _linearised(scorer: Scorer, metric: Metric, config: EvalConfig) -> Linearised:
    found = metric.linearise(scorer, config)
    if not math.isclose(found.value, scorer.measure(metric, config).value, rel_tol=1e-5, abs_tol=1e-7):
        raise MccfError(
            f"{metric.name}'s terms don't add up to its figure, so a test of them would mislead. Set testable = False."
        )
    return found


def margin(own: Influence) -> float:
    """The half-width of the 95% interval of one method's figure."""
    users = np.count_nonzero(own.counted)
    if users < 2:
        return math.nan
    _, reach = student(np.zeros(1), np.array([users - 1]))
    return float(reach[0] * math.sqrt(own.by_user @ own.by_user * users / (users - 1)))


def pairwise(influences: Mapping[str, Influence]) -> dict[str, Any]:
    """A row a pair, as columns: the difference a - b, its 95% interval, and p after and before Holm's correction."""
    pairs = list(combinations(influences, 2))
    first, second = np.triu_indices(len(influences), 1)
    values = np.array([own.value for own in influences.values()])
    difference = values[first] - values[second]
    error, users = _spreads(list(influences.values()))[:, first, second]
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
            ones = counted.astype(np.float32)
            shared += ones @ ones.T
    apart = np.add.outer(squares.diagonal(), squares.diagonal()) - 2 * squares
    return np.array([np.maximum(apart, 0), np.add.outer(shared.diagonal(), shared.diagonal()) - shared])


def student(t: np.ndarray, freedom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two-sided p-values, and the 95% interval's half-width in standard errors."""
    from scipy.special import stdtr, stdtrit  # slow to load

    return 2 * stdtr(freedom, -t), stdtrit(freedom, 1 - LEVEL / 2)


def holm(p: np.ndarray) -> np.ndarray:
    """
    >>> holm(np.array([0.01, 0.04, 0.03])).tolist()
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * (np.count_nonzero(~np.isnan(p)) - np.arange(len(p))))
    return np.minimum(adjusted, 1)
