"""The scorer of a fold's predicted ratings, which also ranks each user's test items.

Most users have a single test item. Those *singletons* need no sorting, and are handled apart.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.ranked_lists import ByRank, Formula, RankedLists, Ranks
from mccf.evaluation.scorers import Scorer, weak_lru_cache

_USUAL_DEPTH = 50
_BLOCK_ROWS = 200_000
Formulas = tuple[Formula, ...]


class RankTerm(NamedTuple):
    """A user's part in a sum: `slope` times how far their figure by the formula lies from `centre`."""

    formula: Formula
    slope: float = 1.0
    centre: float = 0.0


class ListScorer(Scorer):
    """A fold's test ratings. `score` orders them, and `prediction` is None for a method that only ranks."""

    def __init__(self, arrays: Mapping[str, np.ndarray], rows: np.ndarray | None = None) -> None:
        super().__init__(arrays, rows)
        self.prediction = self.arrays.get("overall")
        self.expected = self.arrays["expected"]
        self.score = self.arrays.get("score", self.expected)
        self._sums_by_k = weak_lru_cache(self._sum_by_k, 256)
        self._figures_at_k = weak_lru_cache(self._compute_figures_at_k, 1)

    @cached_property
    def longest(self) -> int:
        """The most test items that any user has."""
        return max(int(lists.sizes.max(initial=1)) for lists in self.list_blocks)

    @cached_property
    def _is_singleton(self) -> np.ndarray:
        """Whether each rating is its user's only one."""
        order = np.argsort(self.users, kind="stable")  # one pass, if they are in order already
        users = self.users.take(order)
        differs = np.concatenate([[True], users[1:] != users[:-1], [True]])
        is_singleton = np.empty(len(users), bool)
        is_singleton[order] = differs[:-1] & differs[1:]
        return is_singleton

    def allows(self, metric: Metric) -> bool:
        if metric.needs_criteria and "criteria" not in self.arrays:
            return False
        return self.prediction is not None or not metric.needs_ratings

    @property
    def criteria(self) -> list[str]:
        """The criteria's names, in the order of the columns of `criteria_truth` and `criteria_prediction`."""
        return self.arrays["criteria_names"].tolist()

    @property
    def criteria_truth(self) -> np.ndarray:
        """The true criteria of each test rating, with NaN where one was not rated."""
        return self.arrays["criteria_truth"]

    @property
    def criteria_prediction(self) -> np.ndarray:
        """The predicted criteria of each test rating."""
        return self.arrays["criteria"]

    def part(self, rows: np.ndarray) -> "ListScorer | None":
        """Return a scorer of only the ratings at these positions, or None for none."""
        if not len(rows):
            return None
        return ListScorer(self.arrays, rows)

    def user_lists(self, min_items: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Yield each user, with their true ratings and scores from the best score down."""
        # Ties are in a fixed random order: the rows' own order may say something about the truth.
        tie_breakers = np.random.default_rng(0).permutation(len(self.users))
        order = np.lexsort((tie_breakers, -self.score, self.users))
        truth = self.truth[order]
        score = self.score[order]
        users, starts, sizes = np.unique(self.users[order], return_index=True, return_counts=True)
        for user, start, size in zip(users, starts, sizes, strict=True):
            if size >= min_items:
                rows = slice(start, start + size)
                yield user, truth[rows], score[rows]

    @cached_property
    def list_blocks(self) -> list[RankedLists]:
        """The lists of two items or more, in blocks that fit the processor's cache, which halves the time."""
        rows = np.flatnonzero(~self._is_singleton)
        n_blocks = 1 + len(rows) // _BLOCK_ROWS
        block_of_row = (self.users[rows] % n_blocks).astype(np.uint16)
        by_block = rows[np.argsort(block_of_row, kind="stable")]
        blocks = np.split(by_block, np.bincount(block_of_row).cumsum()[:-1])
        return [RankedLists(*self._columns_at(block)) for block in blocks]

    def _columns_at(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.users.take(rows), self.truth.take(rows), self.score.take(rows)

    def rank_totals(self, formulas: Formulas, config: EvalConfig) -> dict[Formula, tuple[float, int]]:
        """Return, for each formula, the sum of its figures at K and the number of users that it counts."""
        k = min(config.k, self.longest)
        deepest = min(max(k, _USUAL_DEPTH), self.longest)
        sums = self._sums_by_k(formulas, config.threshold, config.protocol, config.min_items, deepest)
        return {formula: (by_k[k - 1], count) for formula, (by_k, count) in sums.items()}

    def _sum_by_k(
        self, formulas: Formulas, threshold: float, protocol: str, min_items: int, deepest: int
    ) -> dict[Formula, tuple[np.ndarray, int]]:
        sums = {formula: np.zeros(deepest) for formula in formulas}
        counts = dict.fromkeys(formulas, 0)
        for lists in self.list_blocks:
            ranks = Ranks(lists, threshold, protocol, deepest)
            long_enough = lists.sizes >= min_items
            for formula in formulas:
                values, counted = formula(ranks)
                counted = counted & long_enough
                sums[formula] += ranks.sum_by_k(values, counted)
                counts[formula] += counted.sum()
        if min_items == 1:
            kinds = self._singleton_kinds(threshold)
            users_of_kind = np.array([np.count_nonzero(kinds == kind) for kind in range(4)])
            for formula in formulas:
                values, counted = _singleton_figures(formula, protocol)
                sums[formula] += users_of_kind @ (values * counted)
                counts[formula] += users_of_kind[counted].sum()
        return {formula: (sums[formula], counts[formula]) for formula in formulas}

    def rank_terms(
        self, terms: Sequence[RankTerm], formulas: Formulas, config: EvalConfig
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the users whom any term counts, and each one's sum of the terms at K."""
        users, figures = self._figures_at_k(formulas, config)
        sums, counted = _summed(terms, figures)
        users = users[counted]
        sums = sums[counted]
        singleton_figures = {formula: _singleton_figures(formula, config.protocol) for formula in formulas}
        by_kind, kind_counts = _summed(terms, singleton_figures)
        if config.min_items > 1 or not kind_counts.any():
            return users, sums
        singleton_users, _, _ = self._singletons
        kinds = self._singleton_kinds(config.threshold)
        rows = np.flatnonzero(kind_counts.take(kinds))
        singleton_sums = by_kind.take(kinds.take(rows))
        return np.concatenate([users, singleton_users.take(rows)]), np.concatenate([sums, singleton_sums])

    def _compute_figures_at_k(self, formulas: Formulas, config: EvalConfig) -> tuple[np.ndarray, dict[Formula, ByRank]]:
        """Return the blocks' users, and for each formula each user's figure at K and whether it counts."""
        figures: dict[Formula, list[ByRank]] = {formula: [] for formula in formulas}
        for lists in self.list_blocks:
            ranks = Ranks(lists, config.threshold, config.protocol, min(config.k, self.longest))
            for formula in formulas:
                values, counted = formula(ranks)
                figures[formula].append((values[ranks.lasts], counted & (lists.sizes >= config.min_items)))
        joined = {}
        for formula, by_block in figures.items():
            values_by_block, counted_by_block = zip(*by_block, strict=True)
            joined[formula] = np.concatenate(values_by_block), np.concatenate(counted_by_block)
        users = np.concatenate([lists.users for lists in self.list_blocks])
        return users, joined

    @cached_property
    def _singletons(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._columns_at(np.flatnonzero(self._is_singleton))

    def _singleton_kinds(self, threshold: float) -> np.ndarray:
        """Sort singletons into four kinds: relevant or not, and recommended or not."""
        _, truth, score = self._singletons
        return 2 * (truth >= threshold).view(np.uint8) + (score >= threshold)


def _summed(terms: Sequence[RankTerm], figures: Mapping[Formula, ByRank]) -> ByRank:
    sums: Any = 0.0
    any_counts: Any = False
    for formula, slope, centre in terms:
        values, counted = figures[formula]
        sums = sums + np.where(counted, slope * (values - centre), 0)
        any_counts = any_counts | counted
    return sums, any_counts


@lru_cache(64)
def _singleton_figures(formula: Formula, protocol: str) -> ByRank:
    is_relevant = np.array([0.0, 0, 1, 1])
    is_recommended = np.array([0.0, 1, 0, 1])
    one_of_each_kind = RankedLists(np.arange(4), is_relevant, is_recommended)
    return formula(Ranks(one_of_each_kind, 1, protocol, 1))
