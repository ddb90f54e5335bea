"""Two methods head to head on one metric: which is ahead overall, for how many users, and in which slices."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.influence import Influence, influence
from mccf.evaluation.significance import pairwise
from mccf.evaluation.slice_differences import PairedLosses, paired_losses, slice_differences
from mccf.evaluation.slices import SLICES
from mccf.experiments.breakdowns import user_scores
from mccf.experiments.comparison import Comparison
from mccf.experiments.paired_tests import folds_of, pair_tests
from mccf.machine import parallel_map

_LEVEL_WITHIN = 1e-9


class Lead(NamedTuple):
    """How much better the first method is than the second, whichever way the metric runs."""

    lead: float
    margin: float  # half the width of its 95% interval
    p: float


class Wins(NamedTuple):
    """The numbers of users for whom the first method is better, neither is, and the second is."""

    first: int
    level: int
    second: int


@dataclass(frozen=True)
class HeadToHead:
    """Two methods of a comparison, set against each other on one metric."""

    comparison: Comparison
    first: str
    second: str
    metric: Metric
    config: EvalConfig

    def overall(self) -> Lead:
        """Return the lead over all test ratings. Its p is corrected for all the pairs of the comparison."""
        pairs = pair_tests(self.comparison, self.metric, self.config)
        both = {self.first, self.second}
        pair = next(pair for pair in pairs.to_dict("records") if {pair["a"], pair["b"]} == both)
        return self._lead(pair)

    def wins(self) -> Wins:
        """Count the wins among the users who have a score under both methods."""
        return self.comparison.cached(HeadToHead._count_wins, self._cache_key())

    def leads(self, by: str) -> pd.DataFrame:
        """Return a row with the fields of `Lead` for each slice in which both methods have a score."""
        return self.comparison.cached(HeadToHead._all_slice_leads, self._cache_key())[by].copy()

    @property
    def _sign(self) -> int:
        return -1 if self.metric.lower_is_better else 1

    def _cache_key(self) -> "HeadToHead":
        """Return this pair without the options that its metric ignores."""
        return replace(self, config=self.config.keeping(self.metric.depends_on))

    def _count_wins(self) -> Wins:
        scores_of = partial(user_scores, self.comparison, metric=self.metric, config=self.config)
        first, second = parallel_map(scores_of, [self.first, self.second])
        leads = self._sign * (first - second)
        return Wins(
            first=int(np.sum(leads > _LEVEL_WITHIN)),
            level=int(np.sum(abs(leads) <= _LEVEL_WITHIN)),
            second=int(np.sum(leads < -_LEVEL_WITHIN)),
        )

    def _all_slice_leads(self) -> dict[str, pd.DataFrame]:
        first = folds_of(self.comparison, self.first, self.metric)
        second = folds_of(self.comparison, self.second, self.metric)
        losses = paired_losses(first, second, self.metric, self.comparison.sampling)
        if losses is None:
            return {by: self._leads_from_influences(by) for by in SLICES}
        return dict(zip(SLICES, parallel_map(partial(self._leads_from_losses, losses), SLICES), strict=True))

    def _leads_from_losses(self, losses: list[PairedLosses], by: str) -> pd.DataFrame:
        names, codes = self.comparison.slicer.codes(self.comparison.runs_for(self.first, self.metric), by)
        tests = slice_differences(losses, codes, len(names), self.metric)
        return pd.DataFrame(
            {"lead": self._sign * tests["difference"], "margin": tests["margin"], "p": tests["p"]}, names
        )

    def _leads_from_influences(self, by: str) -> pd.DataFrame:
        # Both were tested on the same ratings, so their slices are the same.
        slices = zip(self._influences(self.first, by), self._influences(self.second, by), strict=True)
        leads = {}
        for (name, first), (_, second) in slices:
            if first and second:
                columns = pairwise({self.first: first, self.second: second})
                leads[name] = self._lead({key: values[0] for key, values in columns.items()})
        return pd.DataFrame(leads.values(), list(leads), list(Lead._fields))

    def _influences(self, method: str, by: str) -> Iterator[tuple[str, Influence | None]]:
        """Yield one slice's influences at a time, since each has a number for every user."""
        runs = self.comparison.runs_for(method, self.metric)
        for name, folds in self.comparison.slicer.slices(runs, by):
            yield name, influence(folds, self.metric, self.config, self.comparison.sampling)

    def _lead(self, pair: dict[Any, Any]) -> Lead:
        """Turn the test of a minus b into the first method's lead."""
        difference = float(pair["difference"])
        sign = self._sign if pair["a"] == self.first else -self._sign
        return Lead(sign * difference, float(pair["high"]) - difference, float(pair["p"]))
