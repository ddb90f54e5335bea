"""Each user's test items in predicted order, and what stands at each rank of those lists.

Tied predictions get the expected value over every order of the tie (McSherry and Najork, ECIR 2008).
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

ByRank = tuple[np.ndarray, np.ndarray]  # a figure for each rank of each list, and whether each list counts
Formula = Callable[["Ranks"], ByRank]


class Lists:
    def __init__(self, users: np.ndarray, truth: np.ndarray, prediction: np.ndarray) -> None:
        """`users` are codes. Rows are sorted by user, then falling prediction, then rising truth."""
        levels, self.truths = pd.factorize(truth, sort=True)
        falling, places = np.unique(-prediction, return_inverse=True)
        self.predictions = -falling
        level_bits = len(self.truths).bit_length()
        place_bits = len(falling).bit_length()
        if int(users.max(initial=0)).bit_length() + place_bits + level_bits < 64:
            # Sorting one packed key is several times faster than sorting by three.
            keys = ((users.astype(np.int64) << place_bits | places) << level_bits) | levels
            keys.sort()
            levels = keys & (2**level_bits - 1)
            places = (keys >> level_bits) & (2**place_bits - 1)
            users = keys >> (level_bits + place_bits)
        else:
            order = np.lexsort((levels, places, users))
            users = users[order]
            places = places[order]
            levels = levels[order]
        self.levels = levels.astype(np.int32)
        self.places = places.astype(np.int32)
        self.opens_list = _changes(users)
        self.opens_tie = self.opens_list | _changes(self.places)
        self.starts, self.sizes = _runs(self.opens_list)
        self.users = users[self.starts]
        self.owner = np.repeat(np.arange(len(self.starts), dtype=np.int32), self.sizes)

    @cached_property
    def in_tie(self) -> np.ndarray:
        return ~(self.opens_tie & np.append(self.opens_tie[1:], True))

    @cached_property
    def _ties(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        starts, sizes = _runs(self.opens_tie)
        log_factorials = np.concatenate([[0], np.log(np.arange(1, sizes.max() + 1)).cumsum()])
        return np.cumsum(self.opens_tie, dtype=np.int32) - 1, starts, sizes, log_factorials

    def expect_ties(
        self, rows: np.ndarray, list_start: np.ndarray, relevant_before: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Over all orders of a tie: the chance that a rank holds a relevant item, the relevant items
        above it if it does, and the chance that it holds the list's first."""
        tie_of, starts, sizes, log_factorial = self._ties
        start = starts[tie_of[rows]]
        size = sizes[tie_of[rows]]
        ahead = rows - start
        inside = relevant_before[start + size] - relevant_before[start]
        earlier = relevant_before[start] - relevant_before[list_start]
        is_first = np.zeros(len(rows))
        can = np.flatnonzero((earlier == 0) & (inside > 0) & (ahead <= size - inside))
        n = size[can]
        r = inside[can]
        a = ahead[can]
        is_first[can] = r * np.exp(
            log_factorial[n - r] - log_factorial[n - r - a] + log_factorial[n - a - 1] - log_factorial[n]
        )
        return inside / size, earlier + ahead * (inside - 1) / (size - 1), is_first

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each user, of the pairs whose true ratings differ: those in the right order, those tied, and all.

        They are counted without being listed, in one pass for each bit of the number of rating levels.
        Two levels are told apart by their highest differing bit. So from the top bit down, count the
        pairs within each group that the bit separates, then split the groups on it, keeping the order.
        """
        users = len(self.starts)
        right = np.zeros(users)
        differing = np.zeros(users)
        levels = self.levels
        starts = self.starts
        sizes = self.sizes
        owner = np.arange(users)
        for bit in reversed(range(max(len(self.truths) - 1, 0).bit_length() if users else 0)):
            high = (levels & (1 << bit)) != 0
            highs_so_far = np.cumsum(high, dtype=np.int64)
            before = highs_so_far[starts] - high[starts]
            highs = highs_so_far[starts + sizes - 1] - before
            lows = sizes - highs
            highs_so_far *= ~high
            right += np.bincount(owner, np.add.reduceat(highs_so_far, starts) - lows * before, users)
            differing += np.bincount(owner, highs * lows, users)
            if bit:
                levels = np.concatenate([levels[~high], levels[high]])
                sizes = np.concatenate([lows, highs])
                owner = np.tile(owner, 2)[sizes > 0]
                sizes = sizes[sizes > 0]
                starts = np.cumsum(sizes) - sizes
        tied = self._pairs_within(self.opens_tie) - self._pairs_within(self.opens_tie | _changes(self.levels))
        return right, tied, differing

    def _pairs_within(self, opens: np.ndarray) -> np.ndarray:
        starts, sizes = _runs(opens[self.in_tie])
        return np.bincount(self.owner[self.in_tie][starts], sizes * (sizes - 1) / 2, len(self.starts))


class Ranks:
    """The lists down to `deepest`, end to end. Arrays have an entry for each rank, or where it says so, each list."""

    def __init__(self, lists: Lists, threshold: float, protocol: str, deepest: int) -> None:
        self.protocol = protocol
        self.deepest = deepest
        is_relevant = lists.levels >= np.searchsorted(lists.truths, threshold)
        relevant_before = np.concatenate([[0], np.cumsum(is_relevant, dtype=np.int32)])

        # For each list: its relevant items, whether its order is judged, and where its ranks lie.
        self.relevant = relevant_before[lists.starts + lists.sizes] - relevant_before[lists.starts]
        self.rankable = self.relevant > 0
        if protocol != "paper":
            self.rankable &= self.relevant < lists.sizes
        self.depth = np.minimum(lists.sizes, deepest)
        self.lasts = np.cumsum(self.depth) - 1
        self.firsts = self.lasts + 1 - self.depth

        self.rank = np.arange(1, self.depth.sum() + 1) - np.repeat(self.firsts, self.depth)
        list_start = np.repeat(lists.starts, self.depth)
        rows = list_start + self.rank - 1
        self.passes = lists.places[rows] < np.count_nonzero(lists.predictions >= threshold)  # it is recommended
        self.all_relevant = np.repeat(np.maximum(self.relevant, 1), self.depth)  # at least 1, to divide by
        self.reachable = np.minimum(self.rank, self.all_relevant)  # the relevant items so far in the best order

        # Whether the item is relevant, how many relevant ones are above it, and whether it is the first of them.
        # In a tie these are expected values.
        self.chance = is_relevant[rows].astype(float)
        self.above = (relevant_before[rows] - relevant_before[list_start]).astype(float)
        self.is_first = self.chance * (self.above == 0)
        tied = np.flatnonzero(lists.in_tie[rows])
        if len(tied):
            expected = lists.expect_ties(rows[tied], list_start[tied], relevant_before)
            self.chance[tied], self.above[tied], self.is_first[tied] = expected

    @cached_property
    def hits(self) -> np.ndarray:
        """The items so far that are both relevant and recommended."""
        return self.running(self.chance * self.passes)

    def running(self, values: np.ndarray) -> np.ndarray:
        """Sums down each list."""
        total = np.cumsum(values)
        total -= np.repeat(total[self.firsts] - values[self.firsts], self.depth)
        return total

    def where_defined(self, values: np.ndarray, defined: np.ndarray) -> ByRank:
        """A list whose figure is undefined is left out, or under the paper's protocol counts as perfect."""
        if self.protocol == "paper":
            return np.where(np.repeat(defined, self.depth), values, 1), np.ones(len(defined), bool)
        return values, defined

    def sum_by_k(self, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
        """The sum of the counted lists' figures, for each K from 1 to `deepest`."""
        values = values * np.repeat(counted, self.depth)
        ended = np.bincount(self.depth, values[self.lasts], self.deepest + 1).cumsum()  # lists shorter than K
        return np.bincount(self.rank, values, self.deepest + 1)[1:] + ended[:-1]


def _changes(values: np.ndarray) -> np.ndarray:
    changes = np.ones(len(values), bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _runs(opens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = np.flatnonzero(opens)
    return starts, np.diff(starts, append=len(opens))


def discounts(depth: int) -> np.ndarray:
    """NDCG's weight for each rank down to this depth."""
    return 1 / np.log2(np.arange(2, depth + 2))
