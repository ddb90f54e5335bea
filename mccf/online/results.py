"""The results of a replay: pooled scores, learning curves, calibration and predictions."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mccf.errors import MccfError, check_choice, counted, whole_number
from mccf.evaluation.slices import reliability
from mccf.online.registry import BASE_RATE
from mccf.storage.files import Arrays, read_arrays

SCORES = ("accuracy", "AUC", "log_loss")
_WINDOW_COLUMNS = ("events", "successes", *SCORES)
Windows = Mapping[str, Mapping[str, Any]]  # by learner and then by column, a value for each window


@dataclass(eq=False, repr=False)
class Replay:
    """What `mccf.replay` returns."""

    header: dict[str, Any]
    arrays: Arrays
    _load_rows: Callable[[], pd.DataFrame] | None = None
    notes: list[str] = field(default_factory=list)
    learners: dict[str, Any] = field(default_factory=dict)  # the trained copies of the user's own, by name

    def __repr__(self) -> str:
        return "\n".join([repr(self.table()), *self.left_out()])

    @classmethod
    def load(cls, path: Path) -> "Replay":
        """Open a cached replay."""
        return cls(*read_arrays(path, "replay"))

    def table(self, base_rate: bool = False) -> pd.DataFrame:
        """Return each learner's events, accuracy, AUC and log_loss over all events, and the base rate's if asked."""
        rows = dict(self.header["pooled"])
        if base_rate:
            events, successes = _window_counts(self.windows)
            scores = _base_rate_scores(events.sum(keepdims=True), successes.sum(keepdims=True))
            rows[BASE_RATE] = {"events": int(events.sum())}
            rows[BASE_RATE] |= {name: score.item() for name, score in scores.items()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("learner")

    @property
    def windows(self) -> Windows:
        """Each learner's numbers of events and successes, and its scores, in each window of the log."""
        windows = {}
        for index, name in enumerate(self.header["pooled"]):
            windows[name] = {column: self.arrays[f"{index}/{column}"] for column in _WINDOW_COLUMNS}
        return windows

    def curves(self, score: str = "AUC", smoothing: int = 1) -> pd.DataFrame:
        """Return a score over time, with a column for each learner, averaged over up to `smoothing` windows."""
        return curves(self.windows, score, smoothing)

    def calibration(self) -> dict[str, pd.DataFrame]:
        """Return, for each learner, how its predicted probabilities compare with the share of successes."""
        return {
            name: reliability(*self.arrays[f"{index}/calibration"].T)
            for index, name in enumerate(self.header["pooled"])
        }

    @property
    def predictions(self) -> pd.DataFrame:
        """A column a learner and a row an event, in the file's order. A cached replay computes them when asked."""
        return self.rows.drop(columns=["line", "outcome"])

    @property
    def outcomes(self) -> pd.Series:
        """Each event's outcome, in the order of `predictions`."""
        return self.rows["outcome"]

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Each event's line in the file, its outcome and its predictions."""
        if self._load_rows is None:
            raise MccfError("This replay kept no predictions.", "Run it with keep=True.")
        return self._load_rows().sort_values("line", kind="stable", ignore_index=True)

    def left_out(self) -> list[str]:
        """Return sentences on how the log was read: the threshold, and what was merged, not used or set aside."""
        sentences = [*self.notes, *self.header["diagnostics"].get("notes", [])]
        for reason, rows in self.header["set_aside"].items():
            sentences.append(f"Set aside {counted(rows, 'row')}: {reason}.")
        return sentences


def curves(windows: Windows, score: str, smoothing: int = 1) -> pd.DataFrame:
    """Return a column for each learner and one for the base rate, indexed by the event at the middle of each window.

    Smoothing averages up to that many windows, equally many on both sides, so it shifts nothing.
    """
    check_choice("score", score, SCORES)
    smoothing = whole_number("smoothing", smoothing, 0)
    events, successes = _window_counts(windows)
    positions = np.arange(len(events))
    distance_to_an_end = np.minimum(positions, positions[::-1])
    radius = np.minimum(smoothing // 2, distance_to_an_end)
    distances = np.abs(positions[:, None] - positions)
    weights = (distances <= radius[:, None]) * events

    smoothed = {}
    for name, scores in {**windows, BASE_RATE: _base_rate_scores(events, successes)}.items():
        values = np.asarray(scores[score], float)
        total_weights = weights @ ~np.isnan(values)
        smoothed[name] = weights @ np.nan_to_num(values) / np.where(total_weights, total_weights, np.nan)
    midpoints = events.cumsum() - events / 2
    return pd.DataFrame(smoothed, pd.Index(midpoints, name="event"))


def _window_counts(windows: Windows) -> tuple[np.ndarray, np.ndarray]:
    """Return each window's numbers of events and of successes, which are the same for all learners."""
    first_learner = next(iter(windows.values()))
    return np.asarray(first_learner["events"], float), np.asarray(first_learner["successes"], float)


def _base_rate_scores(events: np.ndarray, successes: np.ndarray) -> Arrays:
    """Return each window's scores for the baseline that always predicts the whole log's share of successes."""
    base_rate = min(max(successes.sum() / events.sum(), 1e-15), 1 - 1e-15)
    shares = successes / events
    has_both_outcomes = (shares > 0) & (shares < 1)
    return {
        "accuracy": shares if base_rate >= 0.5 else 1 - shares,
        "AUC": np.where(has_both_outcomes, 0.5, np.nan),
        "log_loss": -shares * math.log(base_rate) - (1 - shares) * math.log(1 - base_rate),
    }
