"""The training loop of the small networks, which are NumPy arrays and compute their own gradients.

`ordinal`'s head, `hybrid`'s ranker and the multi-task network each supply their batches and a gradient function.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from mccf.nets.optimisers import RULES, RowOptimiser
from mccf.storage.files import Arrays

Batch = TypeVar("Batch")
# By the weights' names. A table's entry is a pair: the rows that the batch read, and a gradient for each.
Gradients = dict[str, Any]

_STEPS_BETWEEN_REPORTS = 200
_ONLY_ROW = np.zeros(1, np.int64)


class Trainer:
    """Trains a float32 copy of a network with Adam. `weights` holds that copy, by name.

    `weight_decay` has, for some of the names, the factor of the weights that is added to their gradient.
    `tables` names the embedding tables. With any, the steps are those of torch's SparseAdam.
    """

    def __init__(self, initial: Arrays, weight_decay: Arrays | None = None, tables: Sequence[str] = ()) -> None:
        # All other weights are views of one vector, so that one call updates them.
        dense = {name: array for name, array in initial.items() if name not in tables}
        self._dense_names = list(dense)
        self._flat = _flatten(dense.values())
        self.weights = {name: initial[name].astype(np.float32) for name in tables}
        start = 0
        for name, array in dense.items():
            self.weights[name] = self._flat[start : start + array.size].reshape(array.shape)
            start += array.size

        self._flat_decay = None
        if weight_decay:
            factors = (np.broadcast_to(weight_decay.get(name, 0), array.shape) for name, array in dense.items())
            self._flat_decay = _flatten(factors)

        self._dense_optimiser = RowOptimiser(self._flat[None], RULES["adam"], lazy=bool(tables))
        self._table_optimisers = {name: RowOptimiser(self.weights[name], RULES["adam"], lazy=True) for name in tables}
        self._steps = 0

    def train(
        self, batches: Iterable[Batch], rates: Iterable[float], compute_gradients: Callable[[Arrays, Batch], Gradients]
    ) -> None:
        """Take a step for each batch, at its learning rate. A later call goes on from there."""
        for batch, rate in zip(batches, rates, strict=True):
            gradients = compute_gradients(self.weights, batch)
            rule = replace(RULES["adam"], rate=rate)
            self._steps += 1

            for name, optimiser in self._table_optimisers.items():
                rows, row_gradients = gradients[name]
                optimiser.rule = rule
                optimiser.update(np.ascontiguousarray(rows), self._steps, row_gradients, 0)

            flat_gradient = _flatten(gradients[name] for name in self._dense_names)
            if self._flat_decay is not None:
                flat_gradient += self._flat_decay * self._flat
            self._dense_optimiser.rule = rule
            self._dense_optimiser.update(_ONLY_ROW, self._steps, flat_gradient[None], 0)


def shuffled_batches(n_rows: int, batch_size: int, steps: int, random: np.random.Generator) -> np.ndarray:
    """Return the row numbers of each step's batch. Each epoch takes the rows in a new order."""
    n_draws = steps * batch_size
    epochs = [random.permutation(n_rows) for _ in range(n_draws // n_rows + 1)]
    return np.concatenate(epochs)[:n_draws].reshape(steps, batch_size)


def linear_decay(rate: float, steps: int, report: Callable[[float], None] | None = None) -> Iterator[float]:
    """Yield each step's learning rate, falling evenly to 0. `report` hears now and then of the share that is done."""
    for step in range(steps):
        fraction = step / steps
        if report and step % _STEPS_BETWEEN_REPORTS == 0:
            report(fraction)
        yield rate * (1 - fraction)


def warm_up() -> None:
    """Compile the optimiser, or load it from its cache."""
    trainer = Trainer({"weight": np.zeros(1)})
    trainer.train([None], [0.0], lambda weights, batch: weights)


def _flatten(arrays: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([array.ravel() for array in arrays], dtype=np.float32)
