"""One fold's predictions as metrics read them. A scorer remembers its figures, so a slider costs almost nothing."""

import weakref
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from mccf.errors import MccfError
from mccf.evaluation.base import UNDEFINED, Measurement, Metric, Terms
from mccf.evaluation.config import EvalConfig
from mccf.storage.files import Arrays

_NOT_BY_ROW = ("levels", "criteria_names")


class Scorer:
    """A run's arrays, which are read-only so that one metric can't spoil them for the next."""

    def __init__(self, arrays: Mapping[str, np.ndarray], rows: np.ndarray | None = None) -> None:
        self.arrays = _LazyRows(arrays, rows)
        self.users = self.arrays["users"]
        self.truth = self.arrays["truth"]
        self._cached_measure = weak_lru_cache(self._measure, 8192)

    def measure(self, metric: Metric, config: EvalConfig) -> Measurement:
        """Return a metric's figure, which is computed once for each view that the metric can tell apart."""
        return self._cached_measure(metric, config.keeping(metric.depends_on))

    def allows(self, metric: Metric) -> bool:
        """Whether the run holds what the metric reads."""
        return True

    def _measure(self, metric: Metric, config: EvalConfig) -> Measurement:
        if not self.allows(metric):
            return UNDEFINED
        measured: Any = metric.measure(self, config)
        try:
            value, n = measured
            return Measurement(float(value), int(n))
        except (TypeError, ValueError):
            raise MccfError(f"{metric.name}.measure must return two numbers: the figure and its count.") from None


class NoPredictions(Scorer):
    """The test ratings of a method that only gave top lists, which don't order the test items that they leave out."""

    longest = 1

    def allows(self, metric: Metric) -> bool:
        return False


def join_terms(parts: list[Terms]) -> Terms:
    """Concatenate several sets of terms."""
    users, numerators, denominators = map(np.concatenate, zip(*parts, strict=True))
    return users, numerators, denominators


def weak_lru_cache(method: Callable[..., Any], size: int) -> Callable[..., Any]:
    """Cache a bound method without keeping its object alive, so that a large slice is freed at once."""
    weak: Any = weakref.WeakMethod(method)
    return lru_cache(size)(lambda *arguments: weak()(*arguments))


class _LazyRows(Mapping[str, np.ndarray]):
    """A run's arrays, or some rows of them, which are only taken from an array that is read."""

    def __init__(self, arrays: Mapping[str, np.ndarray], rows: np.ndarray | None) -> None:
        self._arrays = arrays
        self._rows = rows
        self._taken: Arrays = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._taken:
            array = self._arrays[name].view()
            if self._rows is not None and name not in _NOT_BY_ROW:
                array = array.take(self._rows, axis=0)
            array.flags.writeable = False
            self._taken[name] = array
        return self._taken[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)
