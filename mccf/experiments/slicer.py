"""Cut runs' test ratings into slices: by the user's history, the item's popularity, the true rating or a segment."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mccf.data.summary import bands, binned
from mccf.errors import check_choice
from mccf.evaluation.influence import Fold
from mccf.evaluation.run import Run
from mccf.evaluation.slices import SLICES, pooled
from mccf.experiments.experiment import Experiment

# For each way to slice by a count of training ratings: whose ratings are counted, and where each band starts.
_BANDS = {
    "user history": ("users", [0, 1, 2, 5]),
    "item popularity": ("items", [0, 1, 10, 50, 200]),
}
_CACHED_ROWS = 1_500_000
_CACHED_COUNTS = 10
_MOST_VALUES = 30  # of a segment


class Slice(NamedTuple):
    """A slice of the test ratings, with its part of each fold that has any."""

    name: str
    folds: list[Fold]


class Slicer:
    """Cuts runs into slices. It caches as many as fit, so that moving a slider need not cut them again."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._ratings = experiment.ratings
        self._training_counts = lru_cache(_CACHED_COUNTS)(self._count_training_ratings)
        self._cached_slices = lru_cache(_CACHED_ROWS // len(self._ratings))(self._cut_all)

    @property
    def choices(self) -> list[str]:
        """The ways to slice: those that all data has, and then the segments."""
        return list(dict.fromkeys([*SLICES, *self._ratings.side_columns()["segments"]]))

    def find(self, by: str) -> str:
        """Check a way to slice, which may have dashes for spaces."""
        by = by if by in self.choices or not isinstance(by, str) else by.replace("-", " ")
        check_choice("slice", by, self.choices)
        return by

    def slices(self, runs: list[Run], by: str) -> Iterable[Slice]:
        """Return the slices of these runs. On large data they come one at a time, and are not cached."""
        if len(self._ratings) > _CACHED_ROWS:
            return self._cut(runs, by)
        return self._cached_slices(tuple(runs), by)

    def codes(self, runs: Sequence[Run], by: str) -> tuple[list[str], list[np.ndarray]]:
        """Return the names of the slices that have any ratings, and for each run its ratings' positions in those."""
        codes, levels = pd.factorize(self._level_of_each_rating(list(runs), by), sort=True)
        names = [level if isinstance(level, str) else f"{level:g}" for level in levels]
        run_ends = np.cumsum([len(run.arrays["truth"]) for run in runs])
        return names, np.split(codes, run_ends[:-1])

    def _cut_all(self, runs: Sequence[Run], by: str) -> list[Slice]:
        return list(self._cut(runs, by))

    def _cut(self, runs: Sequence[Run], by: str) -> Iterator[Slice]:
        names, codes_by_run = self.codes(runs, by)
        for code, name in enumerate(names):
            folds = []
            for run, run_codes in zip(runs, codes_by_run, strict=True):
                scorer = run.scorer.part(np.flatnonzero(run_codes == code))
                if scorer:
                    folds.append(Fold(run.job["seed"], scorer))
            yield Slice(name, folds)

    def _level_of_each_rating(self, runs: list[Run], by: str) -> Any:
        if by == "true rating":
            return binned(pooled(runs, "truth"), *self._ratings.scale)
        if by not in _BANDS:
            return self._segment(by).take(pooled(runs, "rows"))
        side, band_starts = _BANDS[by]
        history = np.concatenate([self._history(run, side) for run in runs])
        return bands(history, band_starts)

    def _segment(self, name: str) -> pd.Categorical:
        """Return each rating's value of a segment. Blanks and the rarest values get a slice each."""
        values = self._ratings.segments[name].astype("category")
        commonest = values.value_counts().index[:_MOST_VALUES]
        kept = [value for value in values.cat.categories if value in commonest]
        codes = pd.Index(kept).get_indexer(values)
        codes = np.select([values.isna(), codes < 0], [len(kept) + 1, len(kept)], codes)
        return pd.Categorical.from_codes(codes, list(dict.fromkeys([*map(str, kept), "(all others)", "(left blank)"])))

    def _history(self, run: Run, side: str) -> np.ndarray:
        """Return how many training ratings the user, or the item, of each test rating has."""
        stored = run.arrays.get(f"{side.removesuffix('s')}_history")
        if stored is not None:
            return stored
        counts = self._training_counts(side, run.job["seed"], run.job["fold"])  # top-N runs don't store them all
        return counts[run.arrays[side]]

    def _count_training_ratings(self, side: str, seed: int, fold: int) -> np.ndarray:
        split = next(split for split in self._experiment.splits if split.seed == seed)
        is_training, _ = split.masks(self._ratings, fold)
        return np.bincount(getattr(self._ratings, side), is_training).astype(int)
