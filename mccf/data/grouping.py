"""Sums over the rows that share a code."""

import numpy as np


def group_sums(values: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    """Sum the rows of `values` that share a code, for each of `count` codes."""
    if count == 1:
        return values.sum(axis=0, dtype=float, keepdims=True)
    totals = np.empty((values.shape[1], count))
    for total, column in zip(totals, values.T, strict=True):
        total[:] = np.bincount(codes, column, count)
    return totals.T
