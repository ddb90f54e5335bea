"""Many small ridge regressions at once."""

import numpy as np

from mccf.models.trainset import equal_sized_groups


def ridge_by_group(
    starts: np.ndarray, vectors: np.ndarray, others: np.ndarray, targets: np.ndarray, penalty: float
) -> np.ndarray:
    """For each run of rows, the ridge regression of `targets` on `vectors[others]`."""
    width = vectors.shape[1]
    solutions = np.zeros((len(starts) - 1, width))
    for groups, rows in equal_sized_groups(starts[:-1], np.diff(starts)):
        x = vectors.take(others[rows], axis=0)
        y = targets[rows][..., None]
        across = x.transpose(0, 2, 1)
        if rows.shape[1] < width:  # the dual form solves the smaller system
            solutions[groups] = (across @ np.linalg.solve(x @ across + penalty * np.eye(rows.shape[1]), y))[..., 0]
        else:
            solutions[groups] = np.linalg.solve(across @ x + penalty * np.eye(width), across @ y)[..., 0]
    return solutions
