"""What an item's attributes say of its ratings, before it has any and while it has few.

An item's effect is drawn toward a ridge regression on its attributes, in place of toward zero.
"""

from typing import Any

import numpy as np
import pandas as pd

from mccf.models.item_facts import is_numeric, quantiles, value_matrix, word_matrix

_MOST_TERMS = 500
_KNOTS = 6
_NUMBER_WEIGHT = 3.0  # a number's few columns get a lighter penalty than the many words
_PENALTIES = 2.0 ** np.arange(0, 11)
_FEWEST_ITEMS = 20
_LEAST_GAIN = 0.02  # of the squared error; less than this may be luck


def expected_from_attributes(attributes: pd.DataFrame, means: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
    """A prediction of `means` for every row of `attributes`, whose first rows are the rated items'.

    The penalty is chosen by generalised cross-validation on the first column. None if attributes tell nothing.
    """
    rated = len(means)
    if rated < _FEWEST_ITEMS or attributes.empty:
        return None
    design = _design(attributes, rated)
    known = design[:rated]
    centre = weights @ known / weights.sum()
    means = means - weights @ means / weights.sum()
    weighted = known.multiply(weights[:, None]).tocsr()
    gram = (known.T @ weighted).toarray() - weights.sum() * np.outer(centre, centre)
    strengths, directions = np.linalg.eigh(gram)
    strengths = np.maximum(strengths, 0)
    projections = directions.T @ (weighted.T @ means)

    total = weights @ means[:, 0] ** 2
    inverses = 1 / (strengths + _PENALTIES[:, None])
    explained = (2 * inverses - strengths * inverses**2) @ projections[:, 0] ** 2
    errors = (total - explained) / (1 - inverses @ strengths / rated) ** 2
    if not errors.min() < (1 - _LEAST_GAIN) * total:
        return None
    return design @ (directions @ (inverses[errors.argmin(), :, None] * projections))


def _design(attributes: pd.DataFrame, rated: int) -> Any:
    """A smooth curve for each number, and the values and words that most rated items share."""
    from scipy import sparse

    parts = []
    for _, column in sorted(attributes.items(), key=lambda named: str(named[0])):
        if is_numeric(column):
            distances = np.abs(quantiles(column)[:, None] * (_KNOTS - 1) - np.arange(_KNOTS))
            parts.append(sparse.csr_array(_NUMBER_WEIGHT * np.nan_to_num(np.maximum(1 - distances, 0))))
        else:
            parts += [value_matrix(column), word_matrix(column)]
    design = sparse.hstack(parts, "csr", dtype=float)
    return design[:, np.argsort(-design[:rated].sum(axis=0), kind="stable")[:_MOST_TERMS]]
