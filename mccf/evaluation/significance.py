"""Is a difference real? Paired t-tests that count two kinds of luck: which test ratings were drawn, and the seed.

The first is the sum of the squared differences of the clusters' influences, which is the limit of a bootstrap by
cluster. With repeats, the second is the variance of the mean of the repeats' differences.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from mccf.evaluation.influence import Influence

LEVEL = 0.05
_CLUSTERS_AT_ONCE = 16_384


def margin(figure: Influence) -> float:
    """Return the half-width of the 95% interval of one method's figure."""
    squares = np.array([figure.by_cluster @ figure.by_cluster])
    clusters = np.array([np.count_nonzero(figure.counted)])
    error, freedom = _standard_errors(squares, clusters, [list(figure.by_seed.values())])
    _, critical = student(np.zeros(1), freedom)
    return float(critical[0] * error[0])


def pairwise(influences: Mapping[str, Influence]) -> dict[str, Any]:
    """Test each pair of methods.

    The columns hold the difference a - b, its 95% interval, and p after and before Holm's correction.
    """
    pairs = list(combinations(influences, 2))
    figures = list(influences.values())
    first, second = np.triu_indices(len(figures), 1)
    values = np.array([figure.value for figure in figures])
    difference = values[first] - values[second]
    squares = _squared_differences([figure.by_cluster for figure in figures])[first, second]
    clusters = _counted_by_either([figure.counted for figure in figures])[first, second]
    by_seed = [_differences_by_seed(influences[a], influences[b]) for a, b in pairs]
    tests = t_tests(difference, squares, clusters, by_seed)
    return {
        "a": [a for a, _ in pairs],
        "b": [b for _, b in pairs],
        "difference": difference,
        "low": difference - tests["margin"],
        "high": difference + tests["margin"],
        "p": holm(tests["p"]),
        "p_unadjusted": tests["p"],
        "users": _counted_by_either([figure.counted_users for figure in figures])[first, second],
        "clusters": clusters,
    }


def t_tests(
    difference: np.ndarray, squares: np.ndarray, clusters: np.ndarray, by_seed: Sequence[Sequence[float]]
) -> dict[str, np.ndarray]:
    """Return each `difference`, the `margin` of its 95% interval, and its uncorrected `p`.

    `squares` sums the squared influences of the `clusters`, and `by_seed` has each repeat's own difference.
    """
    error, freedom = _standard_errors(squares, clusters, by_seed)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.abs(difference) / error
    is_exact_tie = (np.abs(difference) < 1e-12) & (clusters > 1)
    t[is_exact_tie] = 0
    p, critical = student(t, freedom)
    return {"difference": difference, "margin": critical * error, "p": p}


def _differences_by_seed(first: Influence, second: Influence) -> list[float]:
    return [value - second.by_seed[seed] for seed, value in first.by_seed.items() if seed in second.by_seed]


def _standard_errors(
    squares: np.ndarray, clusters: np.ndarray, by_seed: Sequence[Sequence[float]]
) -> tuple[np.ndarray, np.ndarray]:
    """Return each standard error, and its degrees of freedom by Satterthwaite's rule."""
    seed_variance = np.array([_variance_of_mean(values) for values in by_seed])
    seed_freedom = np.array([max(len(values) - 1, 1) for values in by_seed])
    with np.errstate(divide="ignore", invalid="ignore"):
        cluster_variance = np.where(clusters > 1, squares * clusters / (clusters - 1), np.nan)
        variance = cluster_variance + seed_variance
        seed_share = np.where(variance > 0, seed_variance / variance, 0)
        freedom = 1 / ((1 - seed_share) ** 2 / (clusters - 1) + seed_share**2 / seed_freedom)
    return np.sqrt(variance), freedom


def _variance_of_mean(values: Sequence[float]) -> float:
    if len(values) < 2:
        return 0.0
    return float(np.var(values, ddof=1) / len(values))


def _squared_differences(influences: list[np.ndarray]) -> np.ndarray:
    """Sum the squared differences of influence, for each two methods."""
    products = np.zeros((len(influences), len(influences)))
    for block in _blocks(influences):
        # Against the first method, so that what all share does not drown their differences in rounding.
        parts = np.array([of_method[block] for of_method in influences]) - influences[0][block]
        products += parts @ parts.T
    squares = products.diagonal()
    return np.maximum(np.add.outer(squares, squares) - 2 * products, 0)


def _counted_by_either(masks: list[np.ndarray]) -> np.ndarray:
    """Return the size of the union of each two masks."""
    shared = np.zeros((len(masks), len(masks)), int)
    for block in _blocks(masks):
        ones = np.array([mask[block] for mask in masks], np.float32)
        shared += (ones @ ones.T).astype(int)
    return np.add.outer(shared.diagonal(), shared.diagonal()) - shared


def _blocks(arrays: list[np.ndarray]) -> list[slice]:
    length = len(arrays[0]) if arrays else 0
    return [slice(start, start + _CLUSTERS_AT_ONCE) for start in range(0, length, _CLUSTERS_AT_ONCE)]


def student(t: np.ndarray, freedom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return two-sided p-values, and the 95% interval's half-width in standard errors."""
    from scipy.special import stdtr, stdtrit  # slow to load

    return 2 * stdtr(freedom, -t), stdtrit(freedom, 1 - LEVEL / 2)


def holm(p: np.ndarray) -> np.ndarray:
    """Correct p-values for multiple tests by Holm's method.

    >>> holm(np.array([0.01, 0.04, 0.03])).tolist()
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    tests_left = np.count_nonzero(~np.isnan(p)) - np.arange(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * tests_left)
    return np.minimum(adjusted, 1)
