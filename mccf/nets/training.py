"""The one training loop: shuffled batches, early stopping, and restarts of a dead network."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from mccf.errors import MccfError
from mccf.nets.optimisers import RULES
from mccf.nets.schedule import Schedule
from mccf.nets.stepper import Stepper
from mccf.nets.towers import Tower
from mccf.storage.files import Arrays

_STEPS_BETWEEN_REPORTS = 16
_STEPS_TO_COME_ALIVE = 16  # an output that the others' training will wake has woken by then
_PROBE_ROWS = 1024


@dataclass(frozen=True)
class Examples:
    inputs: np.ndarray  # ids for a tower with tables, features for one without
    targets: np.ndarray  # NaN where unrated
    validation: np.ndarray  # a mask of the rows that only decide when to stop


@dataclass
class Training:
    """A run so far. `weights` are the best epoch's."""

    restarts: int = 0
    curve: list[tuple[float, float]] = field(default_factory=list)
    weights: Arrays = field(default_factory=dict)
    dead: bool = False
    fraction: float = 0.0


def train(
    widths: Sequence[int],
    table_sizes: Sequence[int],
    examples: Examples,
    schedule: Schedule,
    seed: Sequence[int],
    report: Callable[[Training], None],
) -> Training:
    """Train a tower. An output that is 0 for every input never recovers, so such a run starts again."""
    with one_thread_without_denormals():
        for restarts in range(schedule.max_restarts + 1):
            random = np.random.default_rng([*seed, restarts])
            tower = Tower(widths, table_sizes, int(random.integers(2**62)))
            training = Training(restarts)
            for _ in _epochs(tower, examples, schedule, random, training):
                report(training)
                if training.dead and restarts < schedule.max_restarts:
                    break
            if not training.dead:
                break
    return training


@cache
def warm_up() -> None:
    """Compile the kernels, or load them from their cache."""
    examples = Examples(np.zeros((2, 2), np.int64), np.ones((2, 1), np.float32), np.zeros(2, bool))
    train([2, 1], [1, 1], examples, Schedule(max_epochs=1, max_restarts=0), [0], lambda training: None)


def _epochs(
    tower: Tower, examples: Examples, schedule: Schedule, random: np.random.Generator, training: Training
) -> Iterator[None]:
    """Train until the validation loss stalls, keeping `training` up to date and pausing now and then."""
    held_out = np.flatnonzero(examples.validation)
    rows = np.flatnonzero(~examples.validation)
    if not len(held_out):
        held_out = rows
    batch_size = min(schedule.batch_size, len(rows))
    rule = RULES[schedule.optimizer]
    rule = replace(rule, rate=schedule.learning_rate or rule.rate)
    stepper = Stepper(tower, rule, batch_size, schedule.lazy_embeddings, 2 * math.ceil(len(rows) / batch_size))
    trained = [
        np.bincount(ids, minlength=len(table.weights)) > 0
        for table, ids in zip(stepper.tables, examples.inputs[rows].T, strict=False)
    ]
    has_targets = ~np.isnan(examples.targets[rows]).all(axis=0)

    best_loss = math.inf
    best_epoch = 0

    def is_dead(inputs: np.ndarray) -> bool:
        return bool((has_targets & ~stepper.outputs(inputs[:_PROBE_ROWS]).any(axis=0)).any())

    for epoch in range(schedule.max_epochs):
        order = random.permutation(rows)
        total = 0.0
        inputs = examples.inputs.take(order, axis=0)
        targets = examples.targets.take(order, axis=0)
        for step, start in enumerate(range(0, len(order), batch_size)):
            batch = slice(start, start + batch_size)
            total += stepper.step(inputs[batch], targets[batch]) * len(targets[batch])
            if (epoch, step) == (0, _STEPS_TO_COME_ALIVE):
                training.dead = is_dead(inputs)
            if step % _STEPS_BETWEEN_REPORTS == 0:
                likely_epochs = min(schedule.max_epochs, best_epoch + schedule.patience + 1)
                training.fraction = (epoch + start / len(order)) / likely_epochs
                yield

        # Validation rows have strangers too, and must meet them as predictions will.
        stepper.catch_up()
        for table, is_trained in zip(stepper.tables, trained, strict=True):
            _stand_in_for_strangers(table.weights, is_trained)
        outputs = stepper.outputs(examples.inputs[held_out])
        truth = examples.targets[held_out]
        loss = float(np.abs(outputs - truth)[~np.isnan(truth)].mean(dtype=np.float64))
        if not math.isfinite(loss + total):
            raise MccfError(
                f"Training diverged in epoch {epoch + 1}: the loss is not a number. Lower the learning rate."
            )
        training.curve.append((total / len(order), loss))
        if loss < best_loss - schedule.min_gain:
            best_loss = loss
            best_epoch = epoch
            for name, array in tower.arrays().items():
                np.copyto(training.weights.setdefault(name, np.empty_like(array)), array)
            training.dead = is_dead(inputs)
        yield
        if epoch - best_epoch >= schedule.patience:
            return


def _stand_in_for_strangers(vectors: np.ndarray, is_trained: np.ndarray) -> None:
    """Give untrained rows the mean trained vector. Trained vectors drift together, so zero is far from them all."""
    vectors[~is_trained] = is_trained.astype(vectors.dtype) @ vectors / np.count_nonzero(is_trained)


@contextmanager
def one_thread_without_denormals() -> Iterator[None]:
    """One thread makes results the same for any number of workers.

    Denormals are slow, and idle state decays into them.
    """
    import scipy.linalg.cython_blas  # noqa: F401 (Numba's BLAS must be loaded before it can be limited)

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
