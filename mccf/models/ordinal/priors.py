"""Priors from item attributes, for items that have few ratings or none.

An item's effects and shapes are drawn toward a ridge regression on its attributes, in place of toward zero.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.models.item_features import is_numeric, quantiles, value_matrix, word_matrix
from mccf.models.ordinal.features import ITEM_PRIOR
from mccf.models.trainset import with_cold_row
from mccf.storage.files import Arrays

_MAX_TERMS = 1_000
_KNOTS = 6
_NUMBER_WEIGHT = 3.0  # a number's few columns get a lighter penalty than the many words
_PENALTIES = 2.0 ** np.arange(0, 11)
_MIN_ITEMS = 20
_MIN_GAIN = 0.02  # of the squared error; less than this may be luck


@dataclass(frozen=True)
class AttributePriors:
    """The regression of items' effects and shapes on their attributes."""

    design: Any  # a sparse row for each rated item, then for each of `cold_items`
    cold_items: pd.Index  # the ids that have attributes but no ratings
    noise_ratio: float  # the variance of a rating's noise over that of an item's effect
    penalty: float

    @classmethod
    def with_penalty(cls, ratings: Ratings, shared: Arrays, penalty: float) -> "AttributePriors":
        """Set up the regression with a known penalty."""
        cold_items = ratings.item_info.index.difference(ratings.item_ids).astype("str")
        attributes = ratings.item_info.reindex(ratings.item_ids.append(cold_items))
        _, item_variance, noise_variance = shared["covariances"][:, 0, 0]
        design = _design_matrix(attributes, ratings.n_items)
        return cls(design, cold_items, noise_variance / item_variance, penalty)

    @classmethod
    def tuned(cls, ratings: Ratings, shared: Arrays, item_arrays: Arrays) -> "AttributePriors | None":
        """Choose the penalty by generalised cross-validation. Return None if the attributes predict nothing."""
        if ratings.n_items < _MIN_ITEMS or ratings.item_info.empty:
            return None
        priors = cls.with_penalty(ratings, shared, 0)
        counts = np.bincount(ratings.items)
        gram, moments, total_squares = priors._normal_equations(item_arrays, counts, np.ones(len(counts), bool))

        eigenvalues, directions = np.linalg.eigh(gram)
        eigenvalues = np.maximum(eigenvalues, 0)
        inverses = 1 / (eigenvalues + _PENALTIES[:, None])
        projections = directions.T @ moments[:, 0]
        explained = (2 * inverses - eigenvalues * inverses**2) @ projections**2
        degrees_of_freedom = inverses @ eigenvalues
        errors = (total_squares - explained) / (1 - degrees_of_freedom / len(counts)) ** 2
        if errors.min() < (1 - _MIN_GAIN) * total_squares:
            return replace(priors, penalty=float(_PENALTIES[errors.argmin()]))
        return None

    def predict(self, item_arrays: Arrays, counts: np.ndarray, is_training: np.ndarray) -> np.ndarray:
        """Fit on the rated items in the mask, and return the prior means for every row of the design."""
        from scipy.linalg import solve

        gram, moments, _ = self._normal_equations(item_arrays, counts, is_training)
        ridge = self.penalty * np.eye(len(gram))
        prior_means = self.design @ solve(gram + ridge, moments, assume_a="pos")
        mean_over_ratings = counts @ prior_means[: len(counts)] / counts.sum()
        return prior_means - mean_over_ratings

    def blend(self, item_arrays: Arrays, counts: np.ndarray, prior_means: np.ndarray) -> Arrays:
        """Return the items' arrays, with what each item's own ratings leave open filled in from the prior means."""
        n_effects = item_arrays["effects"].shape[1]
        effects, shapes = np.hsplit(prior_means[: len(counts)], [n_effects])
        priors = {"effects": effects, "shapes": shapes}
        blended = dict(item_arrays)
        for name, reliability in self._reliabilities(counts).items():
            from_prior = (1 - reliability)[:, None] * priors[name]
            blended[name] = item_arrays[name] + with_cold_row(from_prior)
        return blended

    def _reliabilities(self, counts: np.ndarray) -> Arrays:
        """Return the share of its own mean that each item keeps after shrinkage."""
        return {
            "effects": counts / (counts + self.noise_ratio),
            "shapes": counts / (counts + ITEM_PRIOR),
        }

    def _normal_equations(
        self, item_arrays: Arrays, counts: np.ndarray, is_training: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Return X'WX and X'WY of the centred, weighted regression, and the overall effect's sum of squares."""
        unshrunk = [
            item_arrays[name][:-1] / np.maximum(reliability, 1e-9)[:, None]
            for name, reliability in self._reliabilities(counts).items()
        ]
        targets = np.hstack(unshrunk)
        # Errors are paid by the rating, so a busy item counts for more than its reliability alone would give it.
        weights = counts / (counts + self.noise_ratio + 2 * counts.mean())
        weights = weights / weights.mean() * is_training + 1e-12
        targets -= np.average(targets, axis=0, weights=weights)

        design = self.design[: len(counts)]
        weighted = design.multiply(weights[:, None]).tocsr()
        column_sums = weighted.sum(axis=0)
        centring = np.outer(column_sums, column_sums / weights.sum())
        gram = (design.T @ weighted).toarray() - centring
        return gram, weighted.T @ targets, weights @ targets[:, 0] ** 2


def _design_matrix(attributes: pd.DataFrame, n_rated: int) -> Any:
    """Encode each number as a linear spline, and text by the values and words that most of the rated items share."""
    from scipy import sparse

    blocks = [sparse.csr_array((len(attributes), 1))]  # so that there is a column, whatever the attributes are
    for _, column in sorted(attributes.items(), key=lambda named: str(named[0])):
        if is_numeric(column):
            positions = quantiles(column)[:, None] * (_KNOTS - 1)
            distances = np.abs(positions - np.arange(_KNOTS))
            spline = np.nan_to_num(np.maximum(1 - distances, 0))
            blocks.append(sparse.csr_array(_NUMBER_WEIGHT * spline))
        else:
            blocks += [value_matrix(column), word_matrix(column)]
    design = sparse.hstack(blocks, "csr", dtype=float)
    commonest = np.argsort(-design[:n_rated].sum(axis=0), kind="stable")
    return design[:, commonest[:_MAX_TERMS]]
