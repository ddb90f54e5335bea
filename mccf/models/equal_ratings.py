"""Helpers with which equal ratings give exactly that rating.

A prediction that rounding leaves a hair below it would miss a threshold that it should reach.
"""

import numpy as np


def varies(values: np.ndarray) -> bool:
    """Tell whether the ratings that are not blank differ at all."""
    rated = values[~np.isnan(values)]
    return bool(len(rated) and rated.min() < rated.max())


def exact_mean(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    """Return the mean, clipped to the range of the values, from which rounding may push it.

    >>> values = np.full(3, 3.7)
    >>> values.mean().item(), exact_mean(values).item()
    (3.7000000000000006, 3.7)
    """
    clipped = np.clip(values.mean(axis), values.min(axis), values.max(axis))
    return np.asarray(clipped)
