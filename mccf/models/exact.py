"""Equal ratings must give exactly that rating: a prediction a hair below it misses a threshold that it should reach."""

import numpy as np


def varies(values: np.ndarray) -> bool:
    """Whether the ratings that are not blank differ at all."""
    rated = values[~np.isnan(values)]
    return bool(len(rated) and rated.min() < rated.max())


def exact_mean(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    """The mean, kept within the values, which rounding alone doesn't do.

    >>> values = np.full(3, 3.7)
    >>> values.mean().item(), exact_mean(values).item()
    (3.7000000000000006, 3.7)
    """
    return np.asarray(np.clip(values.mean(axis), values.min(axis), values.max(axis)))
