"""The training of the paper's towers: shuffled batches, early stopping, and restarts of a dead network."""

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
from mccf.nets.schedule import EarlyStopping, Schedule
from mccf.nets.stepper import Stepper
from mccf.nets.towers import Tower
from mccf.storage.files import Arrays

_STEPS_BETWEEN_REPORTS = 16
_STEPS_TO_COME_ALIVE = 16  # an output that the others' training will wake has woken by then
_PROBE_ROWS = 1024


@dataclass(frozen=True)
class Examples:
    """The rows that a tower learns from."""

    inputs: np.ndarray  # ids for a tower with tables, features for one without
    targets: np.ndarray  # NaN where unrated
    validation: np.ndarray  # a mask of the rows that only decide when to stop


@dataclass
class Training:
    """The state of a training run so far. `weights` are the best epoch's."""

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
    train_rows = np.flatnonzero(~examples.validation)
    validation_rows = np.flatnonzero(examples.validation)
    if not len(validation_rows):
        validation_rows = train_rows
    batch_size = min(schedule.batch_size, len(train_rows))
    batch_starts = range(0, len(train_rows), batch_size)
    rule = RULES[schedule.optimizer]
    rule = replace(rule, rate=schedule.learning_rate or rule.rate)
    stepper = Stepper(tower, rule, batch_size, schedule.lazy_embeddings, longest_idle=2 * len(batch_starts))
    stopping = EarlyStopping(schedule.patience, schedule.min_gain, schedule.max_rise)
    trained_masks = [
        np.bincount(ids, minlength=len(table.weights)) > 0
        for table, ids in zip(stepper.tables, examples.inputs[train_rows].T, strict=False)
    ]
    has_targets = ~np.isnan(examples.targets[train_rows]).all(axis=0)

    def has_dead_output(inputs: np.ndarray) -> bool:
        ever_fires = stepper.outputs(inputs[:_PROBE_ROWS]).any(axis=0)
        return bool((has_targets & ~ever_fires).any())

    for epoch in range(schedule.max_epochs):
        order = random.permutation(train_rows)
        inputs = examples.inputs.take(order, axis=0)
        targets = examples.targets.take(order, axis=0)
        total_loss = 0.0
        for step, start in enumerate(batch_starts):
            batch = slice(start, start + batch_size)
            batch_loss = stepper.step(inputs[batch], targets[batch])
            total_loss += batch_loss * len(targets[batch])
            if epoch == 0 and step == _STEPS_TO_COME_ALIVE:
                training.dead = has_dead_output(inputs)
            if step % _STEPS_BETWEEN_REPORTS == 0:
                likely_epochs = min(schedule.max_epochs, stopping.best_epoch + schedule.patience + 1)
                training.fraction = (epoch + start / len(order)) / likely_epochs
                yield

        # Validation rows have cold users and items too, and must treat them as predictions will.
        stepper.catch_up()
        for table, is_trained in zip(stepper.tables, trained_masks, strict=True):
            _fill_cold_rows(table.weights, is_trained)
        outputs = stepper.outputs(examples.inputs[validation_rows])
        validation_loss = _mean_absolute_error(outputs, examples.targets[validation_rows])
        if not math.isfinite(validation_loss + total_loss):
            raise MccfError(
                f"Training diverged in epoch {epoch + 1}: the loss is not a number. Lower the learning rate."
            )

        training.curve.append((total_loss / len(order), validation_loss))
        if stopping.record(epoch, validation_loss):
            for name, array in tower.arrays().items():
                best_array = training.weights.setdefault(name, np.empty_like(array))
                np.copyto(best_array, array)
            training.dead = has_dead_output(inputs)
        yield
        if stopping.should_stop(epoch):
            return


def _mean_absolute_error(outputs: np.ndarray, targets: np.ndarray) -> float:
    errors = np.abs(outputs - targets)
    is_rated = ~np.isnan(targets)
    return float(errors[is_rated].mean(dtype=np.float64))


def _fill_cold_rows(vectors: np.ndarray, is_trained: np.ndarray) -> None:
    """Give untrained rows the mean trained vector. Trained vectors drift together, so zero is far from them all."""
    total = is_trained.astype(vectors.dtype) @ vectors
    vectors[~is_trained] = total / np.count_nonzero(is_trained)


@contextmanager
def one_thread_without_denormals() -> Iterator[None]:
    """Limit torch and BLAS to one thread, and round denormal numbers to zero.

    One thread makes results the same for any number of workers. Denormals are slow, and idle state decays into them.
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
