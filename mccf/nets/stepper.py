"""Training steps of a Tower, by the compiled passes and optimisers in place of torch's."""

import numpy as np

from mccf.compiled import aligned_zeros
from mccf.nets.backprop import backward, forward
from mccf.nets.layers import sigmoid
from mccf.nets.optimisers import RowOptimiser, Rule
from mccf.nets.towers import Tower

_MIN_BUFFER_ROWS = 256  # that `outputs` takes at once, however small the batches
_ONLY_ROW = np.zeros(1, np.int64)


class Stepper:
    """Trains a tower in place. Its embeddings lag behind until `catch_up` or a step reads them."""

    def __init__(self, tower: Tower, rule: Rule, batch_size: int, lazy: bool = False, longest_idle: int = 1) -> None:
        self.tower = tower
        self.steps = 0
        self.widths = np.array(tower.widths)
        self.parameters = tower.flat.numpy()
        self.layers = RowOptimiser(self.parameters[None], rule)
        embeddings = [array for name, array in tower.arrays().items() if name.startswith("tables")]
        self.tables = [RowOptimiser(weights, rule, lazy, longest_idle) for weights in embeddings]

        dtype = self.parameters.dtype
        self.buffer_rows = max(batch_size, _MIN_BUFFER_ROWS)
        self.gradient = aligned_zeros(self.parameters.shape, dtype)
        joined_rows = self.buffer_rows if self.tables else 0
        self.joined, self.joined_gradient = aligned_zeros((2, joined_rows, tower.widths[0]), dtype)
        cells = self.buffer_rows * sum(tower.widths[1:])
        padding = -cells % 16  # so that each buffer starts on a cache line
        self.scratch = aligned_zeros((3, cells + padding), dtype)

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
        """Bring every embedding up to date with the steps that it has missed."""
        for table in self.tables:
            table.catch_up(np.arange(len(table.weights)), self.steps)

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """Return the tower's outputs for any number of inputs, without learning."""
        sums = np.empty((len(inputs), self.widths[-1]), self.parameters.dtype)
        for start in range(0, len(inputs), self.buffer_rows):
            rows = slice(start, start + self.buffer_rows)
            features, _ = self._features(inputs[rows])
            sums[rows], _ = forward(self.widths, self.parameters, features, self.scratch[0])
        output_biases = self.parameters[-self.widths[-1] :]
        sums += output_biases
        return sigmoid(sums) if self.tower.probability else np.maximum(sums, 0)

    def _features(self, inputs: np.ndarray) -> tuple[np.ndarray, list[tuple[RowOptimiser, np.ndarray, int]]]:
        """Return the first layer's input, and for each table the rows that were read and their first column in it."""
        if not self.tables:
            return inputs, []
        ids = np.ascontiguousarray(inputs.T)
        joined = self.joined[: len(inputs)]
        lookups = []
        for index, table in enumerate(self.tables):
            rows = ids[index]
            column = index * table.weights.shape[1]
            table.read(rows, self.steps, joined, column)
            lookups.append((table, rows, column))
        return joined, lookups
