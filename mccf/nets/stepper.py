"""One training step of a Tower, on the fast path."""

import numpy as np

from mccf.compiled import aligned_zeros
from mccf.nets.backprop import backward, forward
from mccf.nets.layers import sigmoid
from mccf.nets.optimisers import RowOptimiser, Rule
from mccf.nets.towers import Tower

_FEWEST_ROWS = 256  # that `outputs` takes at once, however small the batches
_ONLY_ROW = np.zeros(1, np.int64)


class Stepper:
    """Trains the tower in place. Its embeddings lag behind until `catch_up` or a step reads them."""

    def __init__(self, tower: Tower, rule: Rule, batch_size: int, lazy: bool = False, longest_idle: int = 1) -> None:
        self.tower = tower
        self.steps = 0
        self.widths = np.array(tower.widths)
        self.parameters = tower.flat.numpy()
        self.layers = RowOptimiser(self.parameters[None], rule)
        embeddings = [array for name, array in tower.arrays().items() if name.startswith("tables")]
        self.tables = [RowOptimiser(weights, rule, lazy, longest_idle) for weights in embeddings]
        kind = self.parameters.dtype
        self.room = max(batch_size, _FEWEST_ROWS)
        self.gradient = aligned_zeros(self.parameters.shape, kind)
        joined_rows = self.room if self.tables else 0
        self.joined, self.joined_gradient = aligned_zeros((2, joined_rows, tower.widths[0]), kind)
        cells = self.room * sum(tower.widths[1:])
        self.scratch = aligned_zeros((3, cells + -cells % 16), kind)

    def step(self, inputs: np.ndarray, targets: np.ndarray) -> float:
        """Learn from one batch, in which NaN targets are unrated, and return its loss."""
        features, lookups = self._features(inputs)
        _, silences = forward(self.widths, self.parameters, features, self.scratch[0])
        loss = backward(
            self.widths,
            self.parameters,
            self.gradient,
            features,
            self.joined_gradient[: len(inputs)],
            targets,
            self.scratch,
            silences,
            self.tower.probability,
        )
        self.steps += 1
        self.layers.update(_ONLY_ROW, self.steps, self.gradient[None], 0)
        for table, rows, column in lookups:
            table.update(rows, self.steps, self.joined_gradient, column)
        return loss

    def catch_up(self) -> None:
        for table in self.tables:
            table.catch_up(np.arange(len(table.weights)), self.steps)

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        sums = np.empty((len(inputs), self.widths[-1]), self.parameters.dtype)
        for start in range(0, len(inputs), self.room):
            rows = slice(start, start + self.room)
            features, _ = self._features(inputs[rows])
            sums[rows] = forward(self.widths, self.parameters, features, self.scratch[0])[0]
        sums += self.parameters[-self.widths[-1] :]
        return sigmoid(sums) if self.tower.probability else np.maximum(sums, 0)

    def _features(self, inputs: np.ndarray) -> tuple[np.ndarray, list[tuple[RowOptimiser, np.ndarray, int]]]:
        """What the first layer reads, and for each table its rows and the column at which they were put."""
        if not self.tables:
            return inputs, []
        ids = np.ascontiguousarray(inputs.T)
        joined = self.joined[: len(inputs)]
        lookups = [(table, ids[i], i * table.weights.shape[1]) for i, table in enumerate(self.tables)]
        for table, rows, column in lookups:
            table.read(rows, self.steps, joined, column)
        return joined, lookups
