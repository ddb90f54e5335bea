"""Minibatch training for a small model that works out its own gradients."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mccf.nets.optimisers import RULES, RowOptimiser

_STEPS_BETWEEN_REPORTS = 200


def shuffled_batches(rows: int, size: int, steps: int, random: np.random.Generator) -> np.ndarray:
    """The rows of each step's batch, in a new order for each epoch."""
    order = np.concatenate([random.permutation(rows) for _ in range(steps * size // rows + 1)])
    return order[: steps * size].reshape(steps, size)


def descend(
    weights: np.ndarray,
    gradient: Callable[[np.ndarray], np.ndarray],
    batches: np.ndarray,
    rate: float,
    report: Callable[[float], None] = lambda fraction: None,
) -> None:
    """Train the weights in place with Adam, whose rate falls evenly to 0."""
    optimiser = RowOptimiser(weights.reshape(1, -1), RULES["adam"])
    only_row = np.zeros(1, np.int64)
    for step, batch in enumerate(batches):
        fraction = step / len(batches)
        optimiser.rule = replace(optimiser.rule, rate=rate * (1 - fraction))
        optimiser.update(only_row, step + 1, gradient(batch).reshape(1, -1), 0)
        if step % _STEPS_BETWEEN_REPORTS == 0:
            report(fraction)
