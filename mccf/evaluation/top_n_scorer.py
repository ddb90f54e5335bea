"""A fold's whole-catalogue lists, as metrics read them."""

from functools import cached_property

import numpy as np

from mccf.data.scale import Scale
from mccf.errors import MccfError
from mccf.evaluation.base import UNDEFINED, Measurement, Metric, Terms
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.scorers import Scorer, weak_lru_cache
from mccf.ranking import LIST_LENGTH, UNRANKED
from mccf.storage.files import Arrays

_ARRAYS_BY_PAIR = ("rows", "users", "items", "truth", "ranks", "user_history", "item_history")


class TopNScorer(Scorer):
    """Whole-catalogue lists. `users`, `truth` and `ranks` have an entry for each distinct test pair."""

    def __init__(self, arrays: Arrays, n_items: int, scale: Scale, depth: int = UNRANKED) -> None:
        super().__init__(arrays)
        self.ranks = self.arrays["ranks"]  # from 1, among all the items that the user has not rated in training
        self.lists = self.arrays["lists"]  # the test users' distinct top lists, as item codes, padded with -1
        self.n_items = n_items
        self.scale = scale
        self.depth = depth
        self.test_users, self._user_of_pair, self._sizes = np.unique(
            self.users, return_inverse=True, return_counts=True
        )
        self._relevant = weak_lru_cache(self._count_relevant, 1)
        self._users_with_relevant = weak_lru_cache(self._count_users_with_relevant, 256)

    def _measure(self, metric: Metric, config: EvalConfig) -> Measurement:
        check_depth(config.k, self.n_items)
        if "k" in metric.depends_on and config.k > self.depth:
            return UNDEFINED
        return super()._measure(metric, config)

    def sum_by_user(self, values: np.ndarray) -> np.ndarray:
        """Sum a value of each test pair for each of `test_users`."""
        return np.bincount(self._user_of_pair, values)

    def is_hit(self, config: EvalConfig) -> np.ndarray:
        """Whether each test pair is relevant and in its user's top K."""
        return (self.truth >= config.threshold) & (self.ranks <= config.k)

    def hits(self, config: EvalConfig) -> np.ndarray:
        """Count the hits of each of `test_users`."""
        return self.sum_by_user(self.is_hit(config))

    def relevant(self, config: EvalConfig) -> np.ndarray:
        """Count the relevant test items of each of `test_users`."""
        return self._relevant(config.threshold)

    def _count_relevant(self, threshold: float) -> np.ndarray:
        return np.bincount(self._user_of_pair[self.truth >= threshold], minlength=len(self.test_users))

    def users_with_relevant(self, config: EvalConfig) -> int:
        """Count the users who have a relevant test item, and at least `min_items` test items."""
        return self._users_with_relevant(config.threshold, config.min_items)

    def _count_users_with_relevant(self, threshold: float, min_items: int) -> int:
        has_relevant = self._best_ratings >= threshold
        return int(np.count_nonzero(has_relevant & (self._sizes >= min_items)))

    @cached_property
    def _best_ratings(self) -> np.ndarray:
        best = np.full(len(self.test_users), self.truth.min(initial=0))
        np.maximum.at(best, self._user_of_pair, self.truth)
        return best

    @cached_property
    def is_disliked(self) -> np.ndarray:
        """Whether each test pair is rated below the middle of the scale."""
        return self.truth < (self.scale.low + self.scale.high) / 2

    @cached_property
    def disliked(self) -> np.ndarray:
        """The number of disliked test items of each of `test_users`."""
        return self.sum_by_user(self.is_disliked)

    @cached_property
    def with_hits(self) -> "TopNScorer | None":
        """The part for users with a test item in their longest list. No other has a hit at any K."""
        has_hit = self.sum_by_user(self.ranks <= LIST_LENGTH) > 0
        return self.part(np.flatnonzero(has_hit[self._user_of_pair]))

    def has_enough_items(self, config: EvalConfig) -> np.ndarray:
        """Whether each of `test_users` has `min_items` test items."""
        return self._sizes >= config.min_items

    def mean_terms(self, values: np.ndarray, config: EvalConfig, among: np.ndarray | None = None) -> Terms:
        """Return the terms of a mean over users: by default those with a relevant test item, and enough items."""
        if among is None:
            among = self.relevant(config) > 0
        kept = among & self.has_enough_items(config)
        return self.test_users[kept], values[kept], kept[kept]

    @cached_property
    def list_of_user(self) -> np.ndarray:
        """For each of `test_users`, their row of `lists`."""
        rows = np.empty(len(self.test_users), int)
        rows[self._user_of_pair] = self.arrays["list_of_pair"]
        return rows

    @cached_property
    def returning(self) -> "TopNScorer | None":
        """The part for users with ratings in training, or None if there are none or the run doesn't say."""
        return self._users_by_history(has_history=True)

    @cached_property
    def cold_users(self) -> "TopNScorer | None":
        """The part for cold users, who have no ratings in training. None as for `returning`."""
        return self._users_by_history(has_history=False)

    def _users_by_history(self, has_history: bool) -> "TopNScorer | None":
        if "user_history" not in self.arrays:  # not every stored run has it
            return None
        is_returning = self.arrays["user_history"] > 0
        return self.part(np.flatnonzero(is_returning == has_history))

    def part(self, rows: np.ndarray) -> "TopNScorer | None":
        """Return a scorer of only the pairs at these positions, which keep their ranks, or None for none."""
        if not len(rows):
            return None
        if len(rows) == len(self.users):
            return self
        arrays = {name: self.arrays[name][rows] for name in _ARRAYS_BY_PAIR if name in self.arrays}
        used_lists, list_of_pair = np.unique(self.arrays["list_of_pair"][rows], return_inverse=True)
        arrays["list_of_pair"] = list_of_pair
        arrays["lists"] = self.lists[used_lists]
        return TopNScorer({**self.arrays, **arrays}, self.n_items, self.scale, self.depth)

    @cached_property
    def best_ranks(self) -> np.ndarray:
        """The best place that each item has in any list."""
        best = np.full(self.lists.max(initial=0) + 2, UNRANKED)  # the padding lands in the spare last cell
        for rank in range(self.lists.shape[1], 0, -1):
            best[self.lists[:, rank - 1]] = rank
        return best[:-1]


def check_depth(k: int, n_items: int) -> None:
    """Refuse a K that is longer than the stored lists."""
    if min(k, n_items) > LIST_LENGTH:
        raise MccfError(f"Top-N jobs keep each user's best {LIST_LENGTH} items, so k can't be {k}.")
