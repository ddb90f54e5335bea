"""One fold's predictions as metrics read them. A scorer sorts once and remembers, so a slider costs almost nothing."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from mccf.data.scale import Scale
from mccf.errors import MccfError
from mccf.evaluation.base import UNDEFINED, Measurement, Metric, Terms
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.ranked_lists import ByRank, Formula, Lists, Ranks
from mccf.ranking import LIST_LENGTH, UNRANKED
from mccf.storage.files import Arrays

_USUAL_DEPTH = 50
_BLOCK_ROWS = 200_000
_ABOUT_EACH_PAIR = ("rows", "users", "items", "truth", "ranks", "user_history", "item_history")
_NOT_BY_ROW = ("levels",)
Formulas = tuple[Formula, ...]


class Scorer:
    """`arrays` are the run's. They are read-only, so that one metric can't spoil them for the next."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = {name: _read_only(values) for name, values in arrays.items()}
        self.users = self.arrays["users"]
        self.truth = self.arrays["truth"]
        self._remembered = lru_cache(8192)(self._measure)

    def measure(self, metric: Metric, config: EvalConfig) -> Measurement:
        return self._remembered(metric, config.keeping(metric.depends_on))

    def allows(self, metric: Metric) -> bool:
        """Whether the run holds what the metric reads."""
        return True

    def _measure(self, metric: Metric, config: EvalConfig) -> Measurement:
        if not self.allows(metric):
            return UNDEFINED
        found: Any = metric.measure(self, config)
        try:
            value, n = found
            return Measurement(float(value), int(n))
        except (TypeError, ValueError):
            raise MccfError(f"{metric.name}.measure must return two numbers: the figure and its count.") from None


class NoPredictions(Scorer):
    """The test ratings of a method that only gave top lists, which don't order the test items that they leave out."""

    longest = 1

    def allows(self, metric: Metric) -> bool:
        return False


class ListScorer(Scorer):
    """Each user's test items. `score` orders them, and `prediction` is None for a method that only ranks."""

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays)
        self.prediction = self.arrays.get("overall")
        self.expected = self.arrays["expected"]
        self.score = self.arrays.get("score", self.expected)
        sizes = np.bincount(self.users)
        self.longest = int(sizes.max())
        self._alone = sizes[self.users] == 1
        self._sums_by_k = lru_cache(256)(self._sum_by_k)
        self.rank_terms = lru_cache(1)(self._rank_terms)

    def allows(self, metric: Metric) -> bool:
        return self.prediction is not None or not metric.needs_ratings

    def part(self, rows: np.ndarray) -> "ListScorer | None":
        """As if only the ratings at these positions were tested. None if there are none."""
        if not len(rows):
            return None
        return ListScorer({name: own if name in _NOT_BY_ROW else own[rows] for name, own in self.arrays.items()})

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
            users_of_kind = np.bincount(self._lone_kinds(threshold), minlength=4)
            for formula in formulas:
                values, counted = _lone_figures(formula, protocol)
                sums[formula] += users_of_kind @ (values * counted)
                counts[formula] += users_of_kind[counted].sum()
        return {formula: (sums[formula], counts[formula]) for formula in formulas}

    def _rank_terms(self, formulas: Formulas, config: EvalConfig) -> dict[Formula, Terms]:
        """For each formula, the users that it counts and their figures at K."""
        parts: dict[Formula, list[Terms]] = {formula: [] for formula in formulas}
        for lists in self.longer_lists:
            ranks = Ranks(lists, config.threshold, config.protocol, min(config.k, self.longest))
            for formula in formulas:
                values, counted = formula(ranks)
                kept = counted & (lists.sizes >= config.min_items)
                parts[formula].append((lists.users[kept], values[ranks.lasts[kept]], counted[kept]))
        if config.min_items == 1:
            users, _, _ = self._lone_rows
            kinds = self._lone_kinds(config.threshold)
            for formula in formulas:
                values, counted = _lone_figures(formula, config.protocol)
                if counted.any():
                    rows = np.flatnonzero(counted.take(kinds))
                    parts[formula].append((users.take(rows), values.take(kinds.take(rows)), np.ones(len(rows), bool)))
        return {formula: join_terms(own) for formula, own in parts.items()}

    @cached_property
    def _lone_rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.users[self._alone], self.truth[self._alone], self.score[self._alone]

    def _lone_kinds(self, threshold: float) -> np.ndarray:
        """Most users have one test item, and such a list is one of four kinds: relevant or not, recommended or not."""
        _, truth, score = self._lone_rows
        return 2 * (truth >= threshold).view(np.uint8) + (score >= threshold)


@lru_cache(64)
def _lone_figures(formula: Formula, protocol: str) -> ByRank:
    one_of_each_kind = Lists(np.arange(4), np.array([0.0, 0, 1, 1]), np.array([0.0, 1, 0, 1]))
    return formula(Ranks(one_of_each_kind, 1, protocol, 1))


class TopNScorer(Scorer):
    """Whole-catalogue lists. `users`, `truth` and `ranks` have an entry for each distinct test pair."""

    def __init__(self, arrays: Arrays, n_items: int, scale: Scale, depth: int = UNRANKED) -> None:
        super().__init__(arrays)
        self.ranks = self.arrays["ranks"]  # from 1, among all the items that the user has not rated in training
        self.lists = self.arrays["lists"]  # the test users' distinct top lists, as item codes, padded with -1
        self.n_items = n_items
        self.scale = scale
        self.depth = depth
        self.test_users, self._owner, self._sizes = np.unique(self.users, return_inverse=True, return_counts=True)
        self._relevant = lru_cache(1)(self._count_relevant)
        self._users_who_like = lru_cache(256)(self._count_users_who_like)

    def _measure(self, metric: Metric, config: EvalConfig) -> Measurement:
        check_depth(config.k, self.n_items)
        if "k" in metric.depends_on and config.k > self.depth:
            return UNDEFINED
        return super()._measure(metric, config)

    def sum_by_user(self, values: np.ndarray) -> np.ndarray:
        """From a value for each test pair, a sum for each of `test_users`."""
        return np.bincount(self._owner, values)

    def is_hit(self, config: EvalConfig) -> np.ndarray:
        """Whether each test pair is relevant and in its user's top K."""
        return (self.truth >= config.threshold) & (self.ranks <= config.k)

    def hits(self, config: EvalConfig) -> np.ndarray:
        """How many hits each of `test_users` has."""
        return self.sum_by_user(self.is_hit(config))

    def relevant(self, config: EvalConfig) -> np.ndarray:
        """How many relevant test items each of `test_users` has."""
        return self._relevant(config.threshold)

    def _count_relevant(self, threshold: float) -> np.ndarray:
        return np.bincount(self._owner[self.truth >= threshold], minlength=len(self.test_users))

    def users_who_like(self, config: EvalConfig) -> int:
        """How many users have a relevant test item, and enough items."""
        return self._users_who_like(config.threshold, config.min_items)

    def _count_users_who_like(self, threshold: float, min_items: int) -> int:
        return int(np.count_nonzero((self._highest >= threshold) & (self._sizes >= min_items)))

    @cached_property
    def _highest(self) -> np.ndarray:
        highest = np.full(len(self.test_users), self.truth.min(initial=0))
        np.maximum.at(highest, self._owner, self.truth)
        return highest

    @cached_property
    def is_disliked(self) -> np.ndarray:
        """Whether each test pair is rated below the middle of the scale."""
        return self.truth < (self.scale.low + self.scale.high) / 2

    @cached_property
    def disliked(self) -> np.ndarray:
        """How many such items each of `test_users` has."""
        return self.sum_by_user(self.is_disliked)

    @cached_property
    def reached(self) -> "TopNScorer | None":
        """The users with a test item in their longest list. No other has a hit at any K, and they are often few."""
        is_reached = self.sum_by_user(self.ranks <= LIST_LENGTH) > 0
        return self.part(np.flatnonzero(is_reached[self._owner]))

    def has_enough_items(self, config: EvalConfig) -> np.ndarray:
        """Whether each of `test_users` has `min_items` test items."""
        return self._sizes >= config.min_items

    def mean_terms(self, values: np.ndarray, config: EvalConfig, among: np.ndarray | None = None) -> Terms:
        """The terms of a mean over some users, by default those with a relevant test item, if they have enough."""
        if among is None:
            among = self.relevant(config) > 0
        kept = among & self.has_enough_items(config)
        return self.test_users[kept], values[kept], kept[kept]

    @cached_property
    def list_of_user(self) -> np.ndarray:
        """For each of `test_users`, their row of `lists`."""
        rows = np.empty(len(self.test_users), int)
        rows[self._owner] = self.arrays["list_of_pair"]
        return rows

    @cached_property
    def returning(self) -> "TopNScorer | None":
        """The users who have ratings in training. None if there are none, or the run doesn't say."""
        return self._people(has_history=True)

    @cached_property
    def strangers(self) -> "TopNScorer | None":
        """As `returning`, for the other users."""
        return self._people(has_history=False)

    def _people(self, has_history: bool) -> "TopNScorer | None":
        if "user_history" not in self.arrays:  # a run from 0.2.0
            return None
        return self.part(np.flatnonzero((self.arrays["user_history"] > 0) == has_history))

    def part(self, rows: np.ndarray) -> "TopNScorer | None":
        """As if only the pairs at these positions were tested. They keep their ranks. None if there are none."""
        if not len(rows):
            return None
        if len(rows) == len(self.users):
            return self
        own = {name: self.arrays[name][rows] for name in _ABOUT_EACH_PAIR if name in self.arrays}
        used_lists, own["list_of_pair"] = np.unique(self.arrays["list_of_pair"][rows], return_inverse=True)
        own["lists"] = self.lists[used_lists]
        return TopNScorer(self.arrays | own, self.n_items, self.scale, self.depth)

    @cached_property
    def best_ranks(self) -> np.ndarray:
        """The best place that each item has in any list."""
        best = np.full(self.lists.max(initial=0) + 2, UNRANKED)  # the padding lands in the spare last cell
        for rank in range(self.lists.shape[1], 0, -1):
            best[self.lists[:, rank - 1]] = rank
        return best[:-1]


def check_depth(k: int, n_items: int) -> None:
    if min(k, n_items) > LIST_LENGTH:
        raise MccfError(f"Top-N jobs keep each user's best {LIST_LENGTH} items, so k can't be {k}.")


def join_terms(parts: list[Terms]) -> Terms:
    users, numerators, denominators = map(np.concatenate, zip(*parts, strict=True))
    return users, numerators, denominators


def _read_only(values: np.ndarray) -> np.ndarray:
    view = values.view()
    view.flags.writeable = False
    return view
