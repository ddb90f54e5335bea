"""A trained network as plain arrays. This module loads neither torch nor Numba."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Layer(NamedTuple):
    weights: np.ndarray  # a row a unit
    biases: np.ndarray
    is_rectified: np.ndarray | bool = True  # for all units, or for each
    is_logistic: bool = False  # a sigmoid follows

    @classmethod
    def of_parts(cls, biases: np.ndarray) -> "Layer":
        """A first layer that reads nothing but the user's part and the item's."""
        return cls(np.empty((len(biases), 0)), biases)

    @property
    def floors(self) -> np.ndarray:
        """The least value of each unit."""
        return np.where(self.is_rectified, np.zeros_like(self.biases), -np.inf)


def forward(layers: Iterable[Layer], values: np.ndarray) -> np.ndarray:
    """`values` and the result have a row a case."""
    for layer in layers:
        values = values @ layer.weights.T.astype(values.dtype)
        values += layer.biases
        np.maximum(values, layer.floors, out=values)
        if layer.is_logistic:
            values = sigmoid(values)
    return values


def sigmoid(logits: np.ndarray) -> np.ndarray:
    chances = logits / 2
    np.tanh(chances, out=chances)
    chances += 1
    chances /= 2
    return chances
