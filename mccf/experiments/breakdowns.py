"""A comparison's figures taken apart: by slice of the test ratings, and by user."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mccf.data.summary import bands, binned
from mccf.errors import check_choice
from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.influence import Fold
from mccf.evaluation.run import Run
from mccf.evaluation.slices import SLICES, pooled

if TYPE_CHECKING:
    from mccf.experiments.comparison import Comparison

_BANDS = {"user history": ("users", [0, 1, 2, 5]), "item popularity": ("items", [0, 1, 10, 50, 200])}
_ROWS_KEPT = 1_500_000
_COUNTS_KEPT = 10
Slice = tuple[str, list[Fold]]  # its name, and its part of each fold that has any


def sliced(
    results: "Comparison", by: str, metric: Metric, config: EvalConfig, among: Iterable[str] | None = None
) -> pd.DataFrame:
    """A row a slice and a column a method that can have the metric, after a column with the slice's size."""
    check_choice("slice", by, SLICES)
    figures = {}
    sizes = pd.Series(dtype=int)
    for method in results.runs if among is None else among:
        runs = results.runs_for(method, metric)
        if not runs or not runs[0].scorer.allows(metric):
            continue
        values = {}
        counts = {}
        for name, parts in results.slicer.parts(runs, by):
            values[name] = metric.pool([part.scorer.measure(metric, config) for part in parts]).value
            counts[name] = sum(len(part.scorer.users) for part in parts)
        figures[method] = pd.Series(values)
        sizes = max(sizes, pd.Series(counts), key=lambda own: own.sum())
    return pd.concat([sizes.rename("ratings"), pd.DataFrame(figures)], axis=1).rename_axis(by)


class Slicer:
    """Cuts runs into slices of their test ratings. It remembers as many as fit, so that a slider need not cut again."""

    def __init__(self, results: "Comparison") -> None:
        self.results = results
        self._counted = lru_cache(_COUNTS_KEPT)(self._count_in_training)
        self._remembered = lru_cache(_ROWS_KEPT // len(results.ratings))(lambda runs, by: list(self._cut(runs, by)))

    def parts(self, runs: list[Run], by: str) -> Iterable[Slice]:
        if len(self.results.ratings) > _ROWS_KEPT:
            return self._cut(runs, by)
        return self._remembered(tuple(runs), by)

    def _cut(self, runs: Sequence[Run], by: str) -> Iterator[Slice]:
        codes, levels = pd.factorize(self._levels(list(runs), by), sort=True)
        by_run = np.split(codes, np.cumsum([len(run.arrays["truth"]) for run in runs])[:-1])
        for code, level in enumerate(levels):
            parts = (run.scorer.part(np.flatnonzero(own == code)) for run, own in zip(runs, by_run, strict=True))
            folds = [Fold(run.job["seed"], part) for run, part in zip(runs, parts, strict=True) if part]
            yield level if isinstance(level, str) else f"{level:g}", folds

    def _levels(self, runs: list[Run], by: str) -> Any:
        if by == "true rating":
            return binned(pooled(runs, "truth"), *self.results.ratings.scale)
        side, starts = _BANDS[by]
        return bands(np.concatenate([self._history(run, side) for run in runs]), starts)

    def _history(self, run: Run, side: str) -> np.ndarray:
        stored = run.arrays.get(f"{side.removesuffix('s')}_history")
        if stored is not None:
            return stored
        return self._counted(side, run.job["seed"], run.job["fold"])[run.arrays[side]]  # top-N runs keep fewer

    def _count_in_training(self, side: str, seed: int, fold: int) -> np.ndarray:
        (split,) = (split for split in self.results.experiment.splits if split.seed == seed)
        train, _ = split.masks(self.results.ratings, fold)
        return np.bincount(getattr(self.results.ratings, side), train).astype(int)


def user_figures(results: "Comparison", method: str, metric: Metric, config: EvalConfig) -> np.ndarray:
    """A figure for each user code, NaN for a user who has none."""
    seen = config.keeping(metric.depends_on)
    scorers = (run.scorer for run in results.runs_for(method, metric))
    defined = [scorer for scorer in scorers if scorer.measure(metric, seen).n]
    return metric.by_user(defined, seen, results.ratings.n_users)


def by_user(results: "Comparison", metrics: list[Metric], config: EvalConfig) -> pd.DataFrame:
    """A row a method and tested user."""
    n_users = results.ratings.n_users
    frames = []
    for method, runs in results.runs.items():
        counts = np.bincount(pooled(runs, "users"), minlength=n_users)
        tested = np.flatnonzero(counts)
        columns = {"method": method, "user": results.ratings.user_ids.take(tested), "ratings": counts[tested]}
        for metric in metrics:
            columns[metric.name] = user_figures(results, method, metric, config)[tested]
        frames.append(pd.DataFrame(columns))
    return results.with_settings(pd.concat(frames, ignore_index=True))
