"""Solve many small ridge regressions at once."""

import numpy as np

from mccf.models.trainset import equal_sized_groups


def ridge_by_group(
    starts: np.ndarray, vectors: np.ndarray, others: np.ndarray, targets: np.ndarray, penalty: float
) -> np.ndarray:
    """Return, for each group of rows, the coefficients of the ridge regression of `targets` on `vectors[others]`.

    Group g's rows run from `starts[g]` up to `starts[g + 1]`.
    """
    n_features = vectors.shape[1]
    coefficients = np.zeros((len(starts) - 1, n_features))
    for groups, rows in equal_sized_groups(starts[:-1], _rounded_up(np.diff(starts))):
        is_padding = rows >= starts[groups + 1, None]
        x = vectors.take(others.take(rows, mode="clip"), axis=0)
        x[is_padding] = 0  # such a row changes no coefficient
        y = np.where(is_padding, 0, targets.take(rows, mode="clip"))[..., None]
        x_transposed = x.transpose(0, 2, 1)
        n_rows = rows.shape[1]
        if n_rows < n_features:  # the dual form solves the smaller system
            kernel = x @ x_transposed + penalty * np.eye(n_rows)
            solution = x_transposed @ np.linalg.solve(kernel, y)
        else:
            gram = x_transposed @ x + penalty * np.eye(n_features)
            solution = np.linalg.solve(gram, x_transposed @ y)
        coefficients[groups] = solution[..., 0]
    return coefficients


def _rounded_up(sizes: np.ndarray) -> np.ndarray:
    """Round sizes up to three significant bits, so that a few batches hold all the groups.

    >>> _rounded_up(np.array([0, 7, 9, 100])).tolist()
    [0, 7, 10, 112]
    """
    _, n_bits = np.frexp(sizes)
    steps = 1 << np.maximum(n_bits - 3, 0)
    return sizes + -sizes % steps
