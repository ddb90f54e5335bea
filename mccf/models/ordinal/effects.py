"""User and item effects, fitted jointly over the overall rating and all criteria.

A row of ratings is y = mean + a_user + b_item + e, with a, b and e normal and a full covariance each.
So one criterion's evidence informs the others, as far as they really move together.
"""

from dataclasses import dataclass

import numpy as np

from mccf.data.grouping import group_sums

_ROUNDS = 12
_JITTER = 1e-4


@dataclass(frozen=True)
class Shrinkage:
    """Along each of these directions, a group of n rows keeps n ratio / (1 + n ratio) of its mean."""

    into: np.ndarray
    back: np.ndarray
    ratios: np.ndarray

    @classmethod
    def between(cls, effect: np.ndarray, noise: np.ndarray) -> "Shrinkage":
        root = np.linalg.cholesky(noise)
        whiten = np.linalg.inv(root)
        ratios, directions = np.linalg.eigh(whiten @ effect @ whiten.T)
        return cls(whiten.T @ directions, (root @ directions).T, np.maximum(ratios, 0))

    def effects(self, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return ((sums @ self.into) * self._variances(counts)) @ self.back

    def uncertainty(self, counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of the groups' posterior covariances."""
        return self.back.T * (weights @ self._variances(counts)) @ self.back

    def _variances(self, counts: np.ndarray) -> np.ndarray:
        return self.ratios / (1 + counts[:, None] * self.ratios)


def fill_blanks(noise: np.ndarray, blank: np.ndarray, covariance: np.ndarray, sweeps: int) -> None:
    """Move each blank cell toward what the rest of its row implies (Gauss-Seidel on the conditional mean)."""
    precision = np.linalg.inv(covariance)
    columns = [(column, np.flatnonzero(blank[:, column])) for column in np.flatnonzero(blank.any(axis=0))]
    for _ in range(sweeps):
        for column, rows in columns:
            noise[rows, column] -= noise[rows] @ precision[column] / precision[column, column]


def fit_effects(
    users: np.ndarray, items: np.ndarray, n_items: int, values: np.ndarray, covariances: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The items' effects, each row's leftover noise, and the covariances of user effects, item effects and noise.

    `values` are centred, and NaN where unrated. Covariances that are not given are learned by EM.
    """
    blank = np.isnan(values)
    eye = np.eye(values.shape[1])
    noise = np.where(blank, 0, values)
    learning = covariances is None
    if covariances is None:
        covariances = np.multiply.outer([0.2, 0.2, 0.6], noise.T @ noise / len(noise)) + _JITTER * eye
    covariances = covariances.copy()
    sides = [(users, np.bincount(users)), (items, np.bincount(items, minlength=n_items))]
    effects = [np.zeros((len(counts), len(eye))) for _, counts in sides]
    for _ in range(_ROUNDS if learning else 3):
        fill_blanks(noise, blank, covariances[2], 1 if learning else 2)
        # A filled cell has none of a real one's scatter, so add that back.
        scatter = np.diag(blank.sum(axis=0) / np.diag(np.linalg.inv(covariances[2])))
        for side in (1, 0):
            (groups, counts) = sides[side]
            shrinkage = Shrinkage.between(covariances[side], covariances[2])
            updated = shrinkage.effects(
                group_sums(noise, groups, len(counts)) + counts[:, None] * effects[side], counts
            )
            noise -= (updated - effects[side]).take(groups, axis=0)
            effects[side] = updated
            if learning:
                # Only repeats tell an effect from noise, so groups count by how many they have.
                weights = np.minimum(counts - 1, 10).clip(0) + 1e-9
                covariances[side] = (
                    updated.T * weights @ updated + shrinkage.uncertainty(counts, weights)
                ) / weights.sum()
                scatter += shrinkage.uncertainty(counts, counts)
        if learning:
            covariances[2] = (noise.T @ noise + scatter) / len(noise) + _JITTER * eye
    return effects[1], noise, covariances
