"""What an item's attributes say of its ratings, before it has any and while it has few.

An item's effects and shapes are drawn toward a ridge regression on its attributes, in place of toward zero.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.models.item_facts import is_numeric, quantiles, value_matrix, word_matrix
from mccf.models.ordinal.features import ITEM_PRIOR
from mccf.models.trainset import with_stranger
from mccf.storage.files import Arrays

_MOST_TERMS = 1_000
_KNOTS = 6
_NUMBER_WEIGHT = 3.0  # a number's few columns get a lighter penalty than the many words
_PENALTIES = 2.0 ** np.arange(0, 11)
_FEWEST_ITEMS = 20
_LEAST_GAIN = 0.02  # of the squared error; less than this may be luck


@dataclass(frozen=True)
class Priors:
    design: Any  # a sparse row for each rated item, then for each of `unrated`
    unrated: pd.Index
    noise_ratio: float  # the variance of a rating's noise over that of an item's effect
    penalty: float

    @classmethod
    def of(cls, ratings: Ratings, shared: Arrays, penalty: float) -> "Priors":
        unrated = ratings.item_info.index.difference(ratings.item_ids).astype("str")
        design = _design(ratings.item_info.reindex(ratings.item_ids.append(unrated)), ratings.n_items)
        _, of_items, of_noise = shared["covariances"][:, 0, 0]
        return cls(design, unrated, of_noise / of_items, penalty)

    @classmethod
    def if_telling(cls, ratings: Ratings, shared: Arrays, side: Arrays) -> "Priors | None":
        """With the penalty that generalised cross-validation picks, or None if the attributes tell nothing."""
        if ratings.n_items < _FEWEST_ITEMS or ratings.item_info.empty:
            return None
        priors = cls.of(ratings, shared, 0)
        counts = np.bincount(ratings.items)
        gram, moments, total = priors._normal_equations(side, counts, np.ones(len(counts), bool))
        strengths, directions = np.linalg.eigh(gram)
        strengths = np.maximum(strengths, 0)
        inverses = 1 / (strengths + _PENALTIES[:, None])
        explained = (2 * inverses - strengths * inverses**2) @ (directions.T @ moments[:, 0]) ** 2
        errors = (total - explained) / (1 - inverses @ strengths / len(counts)) ** 2
        if not errors.min() < (1 - _LEAST_GAIN) * total:
            return None
        return replace(priors, penalty=float(_PENALTIES[errors.argmin()]))

    def expected(self, side: Arrays, counts: np.ndarray, teaching: np.ndarray) -> np.ndarray:
        """The effects and shapes that attributes predict for each row of the design, learned from the masked items."""
        from scipy.linalg import solve

        gram, moments, _ = self._normal_equations(side, counts, teaching)
        expected = self.design @ solve(gram + self.penalty * np.eye(len(gram)), moments, assume_a="pos")
        return expected - counts @ expected[: len(counts)] / counts.sum()

    def blended(self, side: Arrays, counts: np.ndarray, expected: np.ndarray) -> Arrays:
        """The items' side, with what each item's own ratings leave open filled in from `expected`."""
        parts = np.hsplit(expected[: len(counts)], [side["effects"].shape[1]])
        return side | {
            name: side[name] + with_stranger((1 - share)[:, None] * part)
            for (name, share), part in zip(self._reliabilities(counts).items(), parts, strict=True)
        }

    def _reliabilities(self, counts: np.ndarray) -> Arrays:
        """The share of its own mean that an item keeps."""
        return {"effects": counts / (counts + self.noise_ratio), "shapes": counts / (counts + ITEM_PRIOR)}

    def _normal_equations(
        self, side: Arrays, counts: np.ndarray, teaching: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Of the centred, weighted regression, and the overall effect's sum of squares."""
        reliabilities = self._reliabilities(counts)
        means = np.hstack([side[name][:-1] / np.maximum(share, 1e-9)[:, None] for name, share in reliabilities.items()])
        # Errors are paid by the rating, so a busy item counts for more than its reliability alone would give it.
        weights = counts / (counts + self.noise_ratio + 2 * counts.mean())
        weights = weights / weights.mean() * teaching + 1e-12
        means -= np.average(means, axis=0, weights=weights)
        known = self.design[: len(counts)]
        weighted = known.multiply(weights[:, None]).tocsr()
        sums = weighted.sum(axis=0)
        gram = (known.T @ weighted).toarray() - np.outer(sums, sums / weights.sum())
        return gram, weighted.T @ means, weights @ means[:, 0] ** 2


def _design(attributes: pd.DataFrame, rated: int) -> Any:
    """A smooth curve for each number, and the values and words that most of the rated items share."""
    from scipy import sparse

    parts = [sparse.csr_array((len(attributes), 1))]  # so that there is a column, whatever the attributes are
    for _, column in sorted(attributes.items(), key=lambda named: str(named[0])):
        if is_numeric(column):
            distances = np.abs(quantiles(column)[:, None] * (_KNOTS - 1) - np.arange(_KNOTS))
            parts.append(sparse.csr_array(_NUMBER_WEIGHT * np.nan_to_num(np.maximum(1 - distances, 0))))
        else:
            parts += [value_matrix(column), word_matrix(column)]
    design = sparse.hstack(parts, "csr", dtype=float)
    return design[:, np.argsort(-design[:rated].sum(axis=0), kind="stable")[:_MOST_TERMS]]
