"""Each user's test items in predicted order, and what stands at each rank of those lists.

Tied predictions get the expected value over every order of the tie (McSherry and Najork, ECIR 2008).
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

ByRank = tuple[np.ndarray, np.ndarray]  # a figure for each rank of each list, and whether each list counts
Formula = Callable[["Ranks"], ByRank]


class RankedLists:
    """Each user's test items, sorted by falling prediction and then by rising true rating."""

    def __init__(self, users: np.ndarray, truth: np.ndarray, prediction: np.ndarray) -> None:
        """`users` are codes."""
        levels, self.truths = pd.factorize(truth, sort=True)
        negated, prediction_ranks = np.unique(-prediction, return_inverse=True)
        self.predictions = -negated
        level_bits = len(self.truths).bit_length()
        rank_bits = len(negated).bit_length()
        user_bits = int(users.max(initial=0)).bit_length()
        if user_bits + rank_bits + level_bits < 64:
            # Sorting one packed key is several times faster than sorting by three.
            keys = ((users.astype(np.int64) << rank_bits | prediction_ranks) << level_bits) | levels
            keys.sort()
            levels = keys & (2**level_bits - 1)
            prediction_ranks = (keys >> level_bits) & (2**rank_bits - 1)
            users = keys >> (level_bits + rank_bits)
        else:
            order = np.lexsort((levels, prediction_ranks, users))
            users = users[order]
            prediction_ranks = prediction_ranks[order]
            levels = levels[order]
        self.levels = levels.astype(np.int32)
        self.prediction_ranks = prediction_ranks.astype(np.int32)
        self.starts_list = _differs_from_previous(users)
        self.starts_tie = self.starts_list | _differs_from_previous(self.prediction_ranks)
        self.starts, self.sizes = _run_bounds(self.starts_list)
        self.users = users[self.starts]
        self.list_of_row = np.repeat(np.arange(len(self.starts), dtype=np.int32), self.sizes)

    @cached_property
    def in_tie(self) -> np.ndarray:
        """Whether each row shares its prediction with another of its list."""
        return ~(self.starts_tie & np.append(self.starts_tie[1:], True))

    @cached_property
    def _ties(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        starts, sizes = _run_bounds(self.starts_tie)
        logs = np.log(np.arange(1, sizes.max() + 1))
        log_factorials = np.concatenate([[0], logs.cumsum()])
        tie_of_row = np.cumsum(self.starts_tie, dtype=np.int32) - 1
        return tie_of_row, starts, sizes, log_factorials

    def expect_ties(
        self, rows: np.ndarray, list_start: np.ndarray, relevant_before: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Return three expected values over all the orders of each row's tie.

        They are the chance that the rank holds a relevant item, the relevant items above it if it does, and the chance
        that it holds the list's first relevant item.
        """
        tie_of, starts, sizes, log_factorial = self._ties
        start = starts[tie_of[rows]]
        size = sizes[tie_of[rows]]
        ahead = rows - start
        inside = relevant_before[start + size] - relevant_before[start]
        earlier = relevant_before[start] - relevant_before[list_start]

        # The chance of being first is hypergeometric: all the items ahead in the tie must be irrelevant.
        is_first = np.zeros(len(rows))
        possible = np.flatnonzero((earlier == 0) & (inside > 0) & (ahead <= size - inside))
        n = size[possible]
        r = inside[possible]
        a = ahead[possible]
        log_chance = log_factorial[n - r] - log_factorial[n - r - a] + log_factorial[n - a - 1] - log_factorial[n]
        is_first[possible] = r * np.exp(log_chance)

        relevance = inside / size
        relevant_above = earlier + ahead * (inside - 1) / (size - 1)
        return relevance, relevant_above, is_first

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each user, the pairs with different true ratings that are concordant, that are tied, and in all.

        They are counted without being listed, in one pass for each bit of the number of rating levels.
        Two levels are told apart by their highest differing bit. So from the top bit down, count the
        pairs within each group that the bit separates, then split the groups on it, keeping the order.
        """
        users = len(self.starts)
        concordant = np.zeros(users)
        differing = np.zeros(users)
        levels = self.levels
        starts = self.starts
        sizes = self.sizes
        list_of_row = np.arange(users)
        level_bits = (len(self.truths) - 1).bit_length() if users else 0
        for bit in reversed(range(level_bits)):
            high = (levels & (1 << bit)) != 0
            highs_so_far = np.cumsum(high, dtype=np.int64)
            before = highs_so_far[starts] - high[starts]
            highs = highs_so_far[starts + sizes - 1] - before
            lows = sizes - highs
            highs_so_far *= ~high
            concordant += np.bincount(list_of_row, np.add.reduceat(highs_so_far, starts) - lows * before, users)
            differing += np.bincount(list_of_row, highs * lows, users)
            if bit:
                levels = np.concatenate([levels[~high], levels[high]])
                sizes = np.concatenate([lows, highs])
                list_of_row = np.tile(list_of_row, 2)[sizes > 0]
                sizes = sizes[sizes > 0]
                starts = np.cumsum(sizes) - sizes
        starts_level = self.starts_tie | _differs_from_previous(self.levels)
        tied = self._pairs_within(self.starts_tie) - self._pairs_within(starts_level)
        return concordant, tied, differing

    def _pairs_within(self, is_start: np.ndarray) -> np.ndarray:
        """Count each list's pairs of tied rows that lie within one run."""
        starts, sizes = _run_bounds(is_start[self.in_tie])
        list_of_run = self.list_of_row[self.in_tie][starts]
        return np.bincount(list_of_run, sizes * (sizes - 1) / 2, len(self.starts))


class Ranks:
    """The lists down to `deepest`, end to end. Arrays have an entry for each rank, or where it says so, each list."""

    def __init__(self, lists: RankedLists, threshold: float, protocol: str, deepest: int) -> None:
        self.protocol = protocol
        self.deepest = deepest
        is_relevant = lists.levels >= np.searchsorted(lists.truths, threshold)
        relevant_before = np.concatenate([[0], np.cumsum(is_relevant, dtype=np.int32)])

        # For each list: its relevant items, whether its order is judged, and where its ranks lie.
        self.relevant = relevant_before[lists.starts + lists.sizes] - relevant_before[lists.starts]
        self.is_judged = self.relevant > 0
        if protocol != "paper":
            self.is_judged &= self.relevant < lists.sizes
        self.depth = np.minimum(lists.sizes, deepest)
        self.lasts = np.cumsum(self.depth) - 1
        self.firsts = self.lasts + 1 - self.depth

        self.rank = np.arange(1, self.depth.sum() + 1) - np.repeat(self.firsts, self.depth)
        list_start = np.repeat(lists.starts, self.depth)
        rows = list_start + self.rank - 1
        passing_predictions = np.count_nonzero(lists.predictions >= threshold)
        self.is_recommended = lists.prediction_ranks[rows] < passing_predictions
        self.all_relevant = np.repeat(np.maximum(self.relevant, 1), self.depth)  # at least 1, to divide by
        self.ideal_hits = np.minimum(self.rank, self.all_relevant)  # the relevant items so far in the best order

        # Whether the item is relevant, how many relevant ones are above it, and whether it is the first of them.
        # In a tie these are expected values.
        self.relevance = is_relevant[rows].astype(float)
        self.relevant_above = (relevant_before[rows] - relevant_before[list_start]).astype(float)
        self.is_first = self.relevance * (self.relevant_above == 0)
        tied = np.flatnonzero(lists.in_tie[rows])
        if len(tied):
            expected = lists.expect_ties(rows[tied], list_start[tied], relevant_before)
            self.relevance[tied], self.relevant_above[tied], self.is_first[tied] = expected

    @cached_property
    def hits(self) -> np.ndarray:
        """The items so far that are both relevant and recommended."""
        return self.cumulative(self.relevance * self.is_recommended)

    def cumulative(self, values: np.ndarray) -> np.ndarray:
        """Return the running sum down each list."""
        total = np.cumsum(values)
        total -= np.repeat(total[self.firsts] - values[self.firsts], self.depth)
        return total

    def where_defined(self, values: np.ndarray, defined: np.ndarray) -> ByRank:
        """Leave out each list whose figure is undefined, or under the paper's protocol count it as perfect."""
        if self.protocol == "paper":
            return np.where(np.repeat(defined, self.depth), values, 1), np.ones(len(defined), bool)
        return values, defined

    def sum_by_k(self, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
        """Sum the counted lists' figures, for each K from 1 to `deepest`."""
        values = values * np.repeat(counted, self.depth)
        ended = np.bincount(self.depth, values[self.lasts], self.deepest + 1).cumsum()  # lists shorter than K
        return np.bincount(self.rank, values, self.deepest + 1)[1:] + ended[:-1]


def _differs_from_previous(values: np.ndarray) -> np.ndarray:
    changes = np.ones(len(values), bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _run_bounds(is_start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each run starts, and its length."""
    starts = np.flatnonzero(is_start)
    return starts, np.diff(starts, append=len(is_start))


def discounts(depth: int) -> np.ndarray:
    """Return NDCG's weight for each rank down to this depth."""
    return 1 / np.log2(np.arange(2, depth + 2))
