"""Comparing like with like: within strata, such as hotels, seasons or kinds of guest, whose mix may differ.

A difference of means splits into a part within the strata and a part that is only their mix (Kitagawa, JASA 50, 1955).
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.data.reading.headings import names_an_outcome
from mccf.insight.means import MIN_SAMPLE_SIZE, Means, Reviews, safe_divide

_MIX_LEVEL = 0.01
_MIN_REPEAT_SHARE = 0.5  # of the reviews, which must follow another of their stratum
_MIN_OVERLAP = 0.2  # of what the plain comparison knows, which the one within strata must keep
_MAX_SEGMENT_VALUES = 12
_OPINION = re.compile("approv|outlook|opinion|sentiment|satisf", re.IGNORECASE)
_MAX_SEGMENTS = 30


def chi_square_p_value(statistic: float, dof: float) -> float:
    """Return the chance of so large a statistic, by Wilson and Hilferty's approximation. SciPy is slow to load."""
    from math import erfc

    if dof < 1:
        return 1.0
    variance = 2 / (9 * dof)
    z_score = ((statistic / dof) ** (1 / 3) - 1 + variance) / variance**0.5
    return erfc(z_score / 2**0.5) / 2


def mix_differs(counts: np.ndarray) -> bool:
    """Tell whether the rows of a table of counts differ in their mix by more than chance, by Pearson's test."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    statistic = float(((counts - expected) ** 2 / expected).sum())
    return chi_square_p_value(statistic, (counts.shape[0] - 1) * (counts.shape[1] - 1)) < _MIX_LEVEL


def cross_table(rows: np.ndarray, columns: np.ndarray, n_columns: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Count or weigh the reviews by two codes."""
    n_rows = int(rows.max(initial=0)) + 1
    cells = rows.astype(np.intp) * n_columns + columns
    return np.bincount(cells, weights, n_rows * n_columns).reshape(n_rows, n_columns)


def repeat_share(strata: np.ndarray) -> float:
    """Return the share of the reviews' degrees of freedom that is left once each stratum has its own mean."""
    return 1 - np.count_nonzero(np.bincount(strata)) / max(len(strata), 1)


def can_compare_within(strata: np.ndarray) -> bool:
    """Tell whether the strata have enough reviews each for comparisons within them."""
    return repeat_share(strata) >= _MIN_REPEAT_SHARE


def stratum_means(reviews: Reviews, strata: np.ndarray) -> np.ndarray:
    """Return each stratum's means, with 0 where it has no answer."""
    return np.nan_to_num(reviews.sums_by(strata, int(strata.max(initial=0)) + 1).means)


def centred(reviews: Reviews, strata: np.ndarray, means: np.ndarray | None = None) -> Reviews:
    """Return each answer's deviation from its stratum's mean."""
    means = stratum_means(reviews, strata) if means is None else means
    deviations = np.ascontiguousarray(means.T).take(strata, axis=1)
    np.subtract(reviews.values.T, deviations, out=deviations)
    return replace(reviews, values=deviations.T)


def at_the_same_mix(reviews: Reviews, strata: np.ndarray, is_second: np.ndarray) -> tuple[Means, Means] | None:
    """Return the means of two sides as if each had the same mix of strata, or None if they share too few.

    A stratum counts by the harmonic mean of its two sizes, so the difference is that of a fixed-effects regression.
    """
    sides = is_second.astype(np.intp)
    sizes = cross_table(strata, sides, 2, reviews.weights)
    common_size = np.nan_to_num(safe_divide(sizes.prod(axis=1), sizes.sum(axis=1)))
    plain_size = sizes.sum(axis=0).prod() / max(sizes.sum(), 1e-300)
    if not common_size.sum() > _MIN_OVERLAP * plain_size:
        return None

    sums = reviews.sums_by(strata, len(sizes))
    has_answers = sums.weight > 0
    common_mean = safe_divide(common_size @ np.nan_to_num(sums.means), common_size @ has_answers)
    factors = np.nan_to_num(safe_divide(common_size[:, None], sizes))[strata, sides]
    levelled = centred(reviews, strata, np.nan_to_num(sums.means - common_mean))
    widening = 1 / np.sqrt(max(repeat_share(strata[factors > 0]), 0.5))  # each stratum's mean was fitted too
    first, second = (levelled.reweighted(factors * (sides == side)).means for side in (0, 1))
    if min(first.people.max(), second.people.max()) < MIN_SAMPLE_SIZE:
        return None
    return _widened(first, widening), _widened(second, widening)


def _widened(means: Means, factor: float) -> Means:
    return replace(means, standard_error=means.standard_error * factor, influence=means.influence * factor)


def small_segments(ratings: Ratings) -> dict[str, pd.Categorical]:
    """Return the segments that have few enough values to compare within.

    An opinion, such as "would recommend", moves with the rating, so a change in its mix explains nothing.
    """
    facts = [str(name) for name in ratings.segments if not (names_an_outcome(name) or _OPINION.search(name))]
    segments = {name: pd.Categorical(ratings.segments[name]) for name in facts}
    small = [(name, values) for name, values in segments.items() if 1 < len(values.categories) <= _MAX_SEGMENT_VALUES]
    return dict(small[:_MAX_SEGMENTS])
