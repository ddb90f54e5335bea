"""A trained network as plain arrays. This module loads neither torch nor Numba."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Layer(NamedTuple):
    """A dense layer and its activation."""

    weights: np.ndarray  # units x inputs
    biases: np.ndarray
    is_rectified: np.ndarray | bool = True  # for all units, or for each
    is_logistic: bool = False  # a sigmoid follows

    @classmethod
    def of_parts(cls, biases: np.ndarray) -> "Layer":
        """Make a first layer for `on_all_pairs` that only adds the user's part to the item's."""
        return cls(np.empty((len(biases), 0)), biases)

    @property
    def floors(self) -> np.ndarray:
        """The least value of each unit: 0 after a ReLU, and otherwise minus infinity."""
        return np.where(self.is_rectified, np.zeros_like(self.biases), -np.inf)


def forward(layers: Iterable[Layer], values: np.ndarray) -> np.ndarray:
    """Run the layers on `values`, which has a row for each example."""
    for layer in layers:
        values = values @ layer.weights.T.astype(values.dtype)
        values += layer.biases
        np.maximum(values, layer.floors, out=values)
        if layer.is_logistic:
            values = sigmoid(values)
    return values


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Return the logistic function of the logits, by way of tanh, which never overflows."""
    probabilities = logits / 2
    np.tanh(probabilities, out=probabilities)
    probabilities += 1
    probabilities /= 2
    return probabilities
