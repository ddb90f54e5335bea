"""What a replay found."""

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
Windows = Mapping[str, Mapping[str, Any]]  # learner -> column -> a value a window


@dataclass(eq=False, repr=False)
class Replay:
    header: dict[str, Any]
    arrays: Arrays
    _rows: Callable[[], pd.DataFrame] | None = None
    notes: list[str] = field(default_factory=list)
    learners: dict[str, Any] = field(default_factory=dict)  # the trained copies of the user's own, by name

    def __repr__(self) -> str:
        return "\n".join([repr(self.table()), *self.left_out()])

    @classmethod
    def load(cls, path: Path) -> "Replay":
        return cls(*read_arrays(path, "replay"))

    def table(self, base_rate: bool = False) -> pd.DataFrame:
        """A row a learner: events, accuracy, AUC and log_loss, pooled over all events."""
        rows = dict(self.header["pooled"])
        if base_rate:
            counts = next(iter(self.windows.values()))
            whole = {name: counts[name].sum(keepdims=True) for name in ("events", "successes")}
            rows[BASE_RATE] = {name: values.item() for name, values in _base_rate(whole).items() if name != "successes"}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("learner")

    @property
    def windows(self) -> Windows:
        columns = ("events", "successes", *SCORES)
        return {
            name: {c: self.arrays[f"{index}/{c}"] for c in columns} for index, name in enumerate(self.header["pooled"])
        }

    def curves(self, score: str = "AUC", smoothing: int = 1) -> pd.DataFrame:
        return curves(self.windows, score, smoothing)

    def calibration(self) -> dict[str, pd.DataFrame]:
        return {
            name: reliability(*self.arrays[f"{index}/calibration"].T)
            for index, name in enumerate(self.header["pooled"])
        }

    @property
    def predictions(self) -> pd.DataFrame:
        """A column a learner and a row an event, in the file's order. A cached replay computes them when asked."""
        return self._kept.drop(columns=["line", "outcome"])

    @property
    def outcomes(self) -> pd.Series:
        return self._kept["outcome"]

    @cached_property
    def _kept(self) -> pd.DataFrame:
        if self._rows is None:
            raise MccfError("This replay kept no predictions. Run it with keep=True.")
        return self._rows().sort_values("line", kind="stable", ignore_index=True)

    def left_out(self) -> list[str]:
        """Sentences on how the log was read: the threshold, and what was merged, not used or set aside."""
        set_aside = [
            f"Set aside {counted(rows, 'row')}: {reason}." for reason, rows in self.header["set_aside"].items()
        ]
        return [*self.notes, *self.header["diagnostics"].get("notes", []), *set_aside]


def curves(windows: Windows, score: str, smoothing: int = 1) -> pd.DataFrame:
    """A column a learner and one for the base rate, by the event at the middle of each window.

    Smoothing averages up to that many windows, equally many on both sides, so it shifts nothing.
    """
    check_choice("score", score, SCORES)
    smoothing = whole_number("smoothing", smoothing, 0)
    counts = {name: np.asarray(next(iter(windows.values()))[name], float) for name in ("events", "successes")}
    events = counts["events"]
    position = np.arange(len(events))
    reach = np.minimum(smoothing // 2, np.minimum(position, position[::-1]))
    near = (np.abs(position[:, None] - position) <= reach[:, None]) * events
    smoothed = {}
    for name, own in {**windows, BASE_RATE: _base_rate(counts)}.items():
        values = np.asarray(own[score], float)
        weights = near @ ~np.isnan(values)
        smoothed[name] = near @ np.nan_to_num(values) / np.where(weights, weights, np.nan)
    return pd.DataFrame(smoothed, pd.Index(events.cumsum() - events / 2, name="event"))


def _base_rate(counts: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The yardstick that always answers with the whole log's share of successes."""
    shares = counts["successes"] / counts["events"]
    rate = min(max(counts["successes"].sum() / counts["events"].sum(), 1e-15), 1 - 1e-15)
    return {
        **counts,
        "accuracy": shares if rate >= 0.5 else 1 - shares,
        "AUC": np.where((shares > 0) & (shares < 1), 0.5, np.nan),
        "log_loss": -shares * math.log(rate) - (1 - shares) * math.log(1 - rate),
    }
