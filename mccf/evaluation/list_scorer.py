"""A fold's predicted ratings, and each user's test items in their order. They are sorted once."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.ranked_lists import ByRank, Formula, Lists, Ranks
from mccf.evaluation.scorers import Scorer, remembering

_USUAL_DEPTH = 50
_BLOCK_ROWS = 200_000
Formulas = tuple[Formula, ...]


class RankTerm(NamedTuple):
    """A user's part in a sum: `slope` times how far their figure by the formula lies from `centre`."""

    formula: Formula
    slope: float = 1.0
    centre: float = 0.0


class ListScorer(Scorer):
    """Each user's test items. `score` orders them, and `prediction` is None for a method that only ranks."""

    def __init__(self, arrays: Mapping[str, np.ndarray], rows: np.ndarray | None = None) -> None:
        super().__init__(arrays, rows)
        self.prediction = self.arrays.get("overall")
        self.expected = self.arrays["expected"]
        self.score = self.arrays.get("score", self.expected)
        self._sums_by_k = remembering(self._sum_by_k, 256)
        self._figures_at_k = remembering(self._figure_longer_lists, 1)

    @cached_property
    def longest(self) -> int:
        return max(int(lists.sizes.max(initial=1)) for lists in self.longer_lists)

    @cached_property
    def _alone(self) -> np.ndarray:
        """Whether each rating is its user's only one."""
        order = np.argsort(self.users, kind="stable")  # one pass, if they are in order already
        users = self.users.take(order)
        differs = np.concatenate([[True], users[1:] != users[:-1], [True]])
        alone = np.empty(len(users), bool)
        alone[order] = differs[:-1] & differs[1:]
        return alone

    def allows(self, metric: Metric) -> bool:
        return self.prediction is not None or not metric.needs_ratings

    def part(self, rows: np.ndarray) -> "ListScorer | None":
        """As if only the ratings at these positions were tested. None if there are none."""
        if not len(rows):
            return None
        return ListScorer(self.arrays, rows)

    def user_lists(self, min_items: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Each user, with their true ratings and scores from the best score down."""
        # Ties are in a fixed random order: the rows' own order may say something about the truth.
        lots = np.random.default_rng(0).permutation(len(self.users))
        order = np.lexsort((lots, -self.score, self.users))
        truth = self.truth[order]
        score = self.score[order]
        for user, start, size in zip(*np.unique(self.users[order], return_index=True, return_counts=True), strict=True):
            if size >= min_items:
                yield user, truth[start : start + size], score[start : start + size]

    @cached_property
    def longer_lists(self) -> list[Lists]:
        """Those of two items or more, in blocks that fit the processor's cache, which halves the time for millions."""
        rows = np.flatnonzero(~self._alone)
        block = (self.users[rows] % (1 + len(rows) // _BLOCK_ROWS)).astype(np.uint16)
        blocks = np.split(rows[np.argsort(block, kind="stable")], np.bincount(block).cumsum()[:-1])
        return [Lists(self.users.take(own), self.truth.take(own), self.score.take(own)) for own in blocks]

    def rank_totals(self, formulas: Formulas, config: EvalConfig) -> dict[Formula, tuple[float, int]]:
        """For each formula, the sum of its figures at K, and the users that it counts."""
        k = min(config.k, self.longest)
        deepest = min(max(k, _USUAL_DEPTH), self.longest)
        sums = self._sums_by_k(formulas, config.threshold, config.protocol, config.min_items, deepest)
        return {formula: (by_k[k - 1], count) for formula, (by_k, count) in sums.items()}

    def _sum_by_k(
        self, formulas: Formulas, threshold: float, protocol: str, min_items: int, deepest: int
    ) -> dict[Formula, tuple[np.ndarray, int]]:
        sums = {formula: np.zeros(deepest) for formula in formulas}
        counts = dict.fromkeys(formulas, 0)
        for lists in self.longer_lists:
            ranks = Ranks(lists, threshold, protocol, deepest)
            long_enough = lists.sizes >= min_items
            for formula in formulas:
                values, counted = formula(ranks)
                counted = counted & long_enough
                sums[formula] += ranks.sum_by_k(values, counted)
                counts[formula] += counted.sum()
        if min_items == 1:
            kinds = self._lone_kinds(threshold)
            users_of_kind = np.array([np.count_nonzero(kinds == kind) for kind in range(4)])
            for formula in formulas:
                values, counted = _lone_figures(formula, protocol)
                sums[formula] += users_of_kind @ (values * counted)
                counts[formula] += users_of_kind[counted].sum()
        return {formula: (sums[formula], counts[formula]) for formula in formulas}

    def rank_terms(
        self, terms: Sequence[RankTerm], formulas: Formulas, config: EvalConfig
    ) -> tuple[np.ndarray, np.ndarray]:
        """The users whom any of the terms counts, and each one's sum at K. The terms are among `formulas`."""
        users, figures = self._figures_at_k(formulas, config)
        sums, counted = _summed(terms, figures)
        users = users[counted]
        sums = sums[counted]
        by_kind, kind_counts = _summed(terms, {own: _lone_figures(own, config.protocol) for own in formulas})
        if config.min_items > 1 or not kind_counts.any():
            return users, sums
        lone_users, _, _ = self._lone_rows
        kinds = self._lone_kinds(config.threshold)
        rows = np.flatnonzero(kind_counts.take(kinds))
        return np.concatenate([users, lone_users.take(rows)]), np.concatenate([sums, by_kind.take(kinds.take(rows))])

    def _figure_longer_lists(self, formulas: Formulas, config: EvalConfig) -> tuple[np.ndarray, dict[Formula, ByRank]]:
        """Their users, and for each formula each one's figure at K and whether it counts."""
        figures: dict[Formula, list[ByRank]] = {formula: [] for formula in formulas}
        for lists in self.longer_lists:
            ranks = Ranks(lists, config.threshold, config.protocol, min(config.k, self.longest))
            for formula in formulas:
                values, counted = formula(ranks)
                figures[formula].append((values[ranks.lasts], counted & (lists.sizes >= config.min_items)))
        joined = {
            formula: (np.concatenate([values for values, _ in own]), np.concatenate([counted for _, counted in own]))
            for formula, own in figures.items()
        }
        return np.concatenate([lists.users for lists in self.longer_lists]), joined

    @cached_property
    def _lone_rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = np.flatnonzero(self._alone)
        return self.users.take(rows), self.truth.take(rows), self.score.take(rows)

    def _lone_kinds(self, threshold: float) -> np.ndarray:
        """Most users have one test item, and such a list is one of four kinds: relevant or not, recommended or not."""
        _, truth, score = self._lone_rows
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
def _lone_figures(formula: Formula, protocol: str) -> ByRank:
    one_of_each_kind = Lists(np.arange(4), np.array([0.0, 0, 1, 1]), np.array([0.0, 1, 0, 1]))
    return formula(Ranks(one_of_each_kind, 1, protocol, 1))
