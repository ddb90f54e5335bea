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
    for groups, rows in equal_sized_groups(starts[:-1], np.diff(starts)):
        x = vectors.take(others[rows], axis=0)
        y = targets[rows][..., None]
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
