"""A learner's scores, pooled and by window, in memory that doesn't grow with the log."""

import math

import numpy as np

from mccf.compiled import kernel
from mccf.storage.files import Arrays

_FINE_BINS = 2**18
_WINDOW_BINS = 1024
_CALIBRATION_BINS = 100
_WINDOWS = 200
_FIRST_WINDOW = 50
_FLOOR = 1e-15


class Tally:
    """The log's length isn't known in advance, so whenever the windows run out, neighbours merge."""

    def __init__(self) -> None:
        self.events = 0
        self.window = _FIRST_WINDOW
        self.fine = np.zeros((_FINE_BINS, 2), np.uint32)  # failures and successes by predicted chance
        self.coarse = np.zeros((_WINDOWS, _WINDOW_BINS, 2), np.int64)
        self.sums = np.zeros((_WINDOWS, 2))  # right answers, log loss

    def add(self, predictions: np.ndarray, outcomes: np.ndarray) -> None:
        while self.events + len(outcomes) > self.window * _WINDOWS:
            self.window *= 2
            for array in (self.coarse, self.sums):
                array[: _WINDOWS // 2] = array[::2] + array[1::2]
                array[_WINDOWS // 2 :] = 0
        _add(self.fine, self.coarse, self.sums, self.events, self.window, predictions, outcomes)
        self.events += len(outcomes)

    def by_window(self) -> Arrays:
        used = -(-self.events // self.window)
        counts = np.einsum("wbc->wc", self.coarse[:used])
        right, loss = self.sums[:used].T
        events = counts.sum(axis=1)
        return {
            "events": events,
            "successes": counts[:, 1],
            "accuracy": right / events,
            "AUC": auc(self.coarse[:used]),
            "log_loss": loss / events,
        }

    def pooled(self) -> dict[str, float]:
        right, loss = self.sums.sum(axis=0) / self.events
        return {"events": self.events, "accuracy": float(right), "AUC": float(auc(self.fine)), "log_loss": float(loss)}

    def calibration(self) -> np.ndarray:
        """For each of a hundred bins: the mean predicted chance, the share of successes, and the events."""
        used = np.flatnonzero(self.fine.any(axis=1))
        chance = (used + 0.5) / _FINE_BINS
        counts = self.fine[used].astype(float)
        bins = (chance * _CALIBRATION_BINS).astype(int)
        events = np.bincount(bins, counts.sum(axis=1))
        stated = np.bincount(bins, chance * counts.sum(axis=1))
        successes = np.bincount(bins, counts[:, 1])
        filled = events > 0
        return np.column_stack([stated[filled] / events[filled], successes[filled] / events[filled], events[filled]])


def auc(histograms: np.ndarray) -> np.ndarray:
    """From failures and successes by rising bin. A pair in one bin counts half, and one class alone has no AUC."""
    failures = histograms[..., 0].astype(float)
    successes = histograms[..., 1].astype(float)
    pairs = failures.sum(axis=-1) * successes.sum(axis=-1)
    return (successes * (failures.cumsum(axis=-1) - failures / 2)).sum(axis=-1) / np.where(pairs, pairs, np.nan)


@kernel
def _add(
    fine: np.ndarray,
    coarse: np.ndarray,
    sums: np.ndarray,
    before: int,
    size: int,
    predictions: np.ndarray,
    outcomes: np.ndarray,
) -> None:
    start = 0
    while start < len(outcomes):
        window = (before + start) // size
        end = min((window + 1) * size - before, len(outcomes))
        histogram = coarse[window]
        right = 0
        loss = 0.0
        likelihood = 1.0
        for row in range(start, end):
            chance = predictions[row]
            outcome = outcomes[row]
            cell = min(int(chance * _FINE_BINS), _FINE_BINS - 1)
            fine[cell, outcome] += 1
            histogram[cell // (_FINE_BINS // _WINDOW_BINS), outcome] += 1
            right += (chance >= 0.5) == outcome
            likelihood *= max(outcome * chance + (1 - outcome) * (1 - chance), _FLOOR)
            if likelihood < 1e-250:  # one logarithm serves hundreds of events
                loss -= math.log(likelihood)
                likelihood = 1.0
        sums[window, 0] += right
        sums[window, 1] += loss - math.log(likelihood)
        start = end
