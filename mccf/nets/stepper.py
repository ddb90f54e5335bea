"""One training step of a Tower, on the fast path."""

import numpy as np
import torch

from mccf.nets.backprop import backpropagate
from mccf.nets.optimisers import Rows, Rule, aligned_zeros
from mccf.nets.towers import Tower

_ONLY_ROW = np.zeros(1, np.int64)


class Stepper:
    """Trains the tower in place. Its embeddings lag behind until `catch_up` or a step reads them."""

    def __init__(self, tower: Tower, rule: Rule, batch_size: int, lazy: bool = False, longest_idle: int = 1) -> None:
        self.tower, self.steps = tower, 0
        self.widths = np.array(tower.widths)
        self.parameters = tower.flat.numpy()
        self.layers = Rows(self.parameters[None], rule)
        embeddings = [array for name, array in tower.arrays().items() if name.startswith("tables")]
        self.tables = [Rows(weights, rule, lazy, longest_idle) for weights in embeddings]
        kind, room = self.parameters.dtype, batch_size * sum(tower.widths[1:])
        self.gradient = aligned_zeros(self.parameters.shape, kind)
        self.joined, self.joined_gradient = aligned_zeros((2, batch_size * bool(self.tables), tower.widths[0]), kind)
        self.scratch = aligned_zeros((3, room + -room % 16), kind)

    def step(self, inputs: np.ndarray, targets: np.ndarray) -> float:
        """Learn from one batch, in which NaN targets are unrated, and return its loss."""
        lookups = []
        if self.tables:
            ids, inputs = np.ascontiguousarray(inputs.T), self.joined[: len(inputs)]
            width = inputs.shape[1] // len(self.tables)
            lookups = [(table, ids[index], index * width) for index, table in enumerate(self.tables)]
        for table, rows, column in lookups:
            table.read(rows, self.steps, inputs, column)
        loss = backpropagate(
            self.widths,
            self.parameters,
            self.gradient,
            inputs,
            self.joined_gradient[: len(inputs)],
            targets,
            self.scratch,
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
        for table, rows in zip(self.tables, inputs.T, strict=False):
            table.catch_up(np.ascontiguousarray(rows), self.steps)
        with torch.inference_mode():
            return np.concatenate([self.tower(block).numpy() for block in torch.from_numpy(inputs).split(4096)])
