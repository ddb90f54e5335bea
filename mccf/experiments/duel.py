"""Two methods head to head on one metric. A lead is how much better the first is, whichever way the metric runs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.influence import Influence, influence
from mccf.evaluation.significance import pairwise
from mccf.experiments.breakdowns import user_figures
from mccf.experiments.comparison import Comparison

_SAME = 1e-9


class Lead(NamedTuple):
    lead: float
    margin: float  # half the width of its 95% interval
    p: float


class Wins(NamedTuple):
    """Of the users who have a figure under both methods."""

    first: int
    level: int
    second: int


@dataclass(frozen=True)
class Duel:
    results: Comparison
    first: str
    second: str
    metric: Metric
    config: EvalConfig

    @property
    def _sign(self) -> int:
        return -1 if self.metric.lower_is_better else 1

    def overall(self) -> Lead:
        """Its p is the comparison's own, corrected for all the pairs."""
        pairs = self.results.pairs(self.metric, self.config)
        names = zip(pairs["a"], pairs["b"], strict=True)
        return self._lead(pairs, [set(pair) for pair in names].index({self.first, self.second}))

    def wins(self) -> Wins:
        return self.results.remembered(Duel._wins, self._as_the_metric_sees_it())

    def leads(self, by: str) -> pd.DataFrame:
        """A `Lead` for each slice in which both have a figure."""
        return self.results.remembered(Duel._leads, self._as_the_metric_sees_it(), by).copy()

    def _as_the_metric_sees_it(self) -> "Duel":
        return replace(self, config=self.config.keeping(self.metric.depends_on))

    def _wins(self) -> Wins:
        first, second = (user_figures(self.results, own, self.metric, self.config) for own in (self.first, self.second))
        leads = self._sign * (first - second)
        return Wins(int(np.sum(leads > _SAME)), int(np.sum(abs(leads) <= _SAME)), int(np.sum(leads < -_SAME)))

    def _leads(self, by: str) -> pd.DataFrame:
        # Both were tested on the same ratings, so their slices are the same.
        slices = zip(self._influences(self.first, by), self._influences(self.second, by), strict=True)
        leads = {
            name: self._lead(pairwise({self.first: first, self.second: second}), 0)
            for (name, first), (_, second) in slices
            if first and second
        }
        return pd.DataFrame(leads.values(), list(leads), list(Lead._fields))

    def _influences(self, method: str, by: str) -> Iterator[tuple[str, Influence | None]]:
        """A slice at a time, since each has a number for every user."""
        results = self.results
        for name, parts in results.slicer.parts(results.runs_for(method, self.metric), by):
            yield name, influence(parts, self.metric, self.config, results.sampling)

    def _lead(self, pairs: dict[str, Any], row: int) -> Lead:
        difference = pairs["difference"][row]
        sign = self._sign if pairs["a"][row] == self.first else -self._sign
        return Lead(float(sign * difference), float(pairs["high"][row] - difference), float(pairs["p"][row]))
