"""Whole-catalogue top-N metrics, from stored ranks and lists."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from mccf.errors import MccfError
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.metrics import Measurement

LIST_LENGTH = 100
UNRANKED = np.iinfo(np.int32).max  # an item that was not in the training rows can't be recommended


def check_depth(k: int, n_items: int) -> None:
    if min(k, n_items) > LIST_LENGTH:
        raise MccfError(f"Top-N jobs keep each user's best {LIST_LENGTH} items, so k can't be {k}.")


@dataclass(frozen=True, eq=False)
class TopNScorer:
    users: np.ndarray  # one entry for each distinct test pair
    truth: np.ndarray
    ranks: np.ndarray  # from 1, among all the items that the user has not rated in training
    lists: np.ndarray  # the test users' distinct top lists, as item codes, padded with -1
    n_items: int

    @cached_property
    def figures(self) -> Callable[[EvalConfig], dict[str, Measurement]]:
        return lru_cache(1024)(self._figures)

    def _figures(self, config: EvalConfig) -> dict[str, Measurement]:
        check_depth(config.k, self.n_items)
        terms = {name: self.terms(name, config) for name in ("catalogue_recall", "catalogue_NDCG")}
        figures = {name: Measurement.ratio(values.sum(), counts.sum()) for name, (_, values, counts) in terms.items()}
        return figures | {"coverage": Measurement.ratio(np.count_nonzero(self._best_ranks <= config.k), self.n_items)}

    def terms(self, metric: str, config: EvalConfig) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        users, owner, sizes = self._owners
        wanted = self.truth >= config.threshold
        relevant = np.bincount(owner, wanted).astype(int)
        hit = wanted & (self.ranks <= config.k)
        counts = (relevant > 0) & (sizes >= config.min_items)
        if metric == "catalogue_recall":
            values = np.bincount(owner, hit) / np.maximum(relevant, 1)
        else:
            depth = np.clip(relevant, 1, config.k)
            best = np.cumsum(1 / np.log2(np.arange(depth.max()) + 2))[depth - 1]
            values = np.bincount(owner[hit], 1 / np.log2(self.ranks[hit] + 1), len(users)) / best
        return users[counts], values[counts], counts[counts]

    @cached_property
    def _owners(self) -> tuple[np.ndarray, ...]:
        return np.unique(self.users, return_inverse=True, return_counts=True)

    @cached_property
    def _best_ranks(self) -> np.ndarray:
        best = np.full(self.lists.max(initial=0) + 2, UNRANKED)
        for rank in range(self.lists.shape[1], 0, -1):
            best[self.lists[:, rank - 1]] = rank
        return best[:-1]
