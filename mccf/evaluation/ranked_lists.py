"""Each user's test items in predicted order, and the ranking metrics of those lists at every K at once.

Tied predictions get the expected value over every order of the tie (McSherry and Najork, ECIR 2008).
"""

from functools import cached_property

import numpy as np
import pandas as pd

Terms = dict[str, tuple[np.ndarray, np.ndarray]]  # metric -> (numerators, denominators)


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

    def terms(self, threshold: float, protocol: str, k: int) -> Terms:
        """Each user's part in each metric."""
        depth = np.minimum(self.sizes, k)
        last = np.cumsum(depth) - 1
        return {
            name: (values[last] * counts, counts)
            for name, (values, counts) in self._by_rank(threshold, protocol, k).items()
        }

    def totals(self, threshold: float, protocol: str, deepest: int, min_items: int) -> Terms:
        """The sums of `terms` over users with enough items, for each K from 1 to `deepest`."""
        depth = np.minimum(self.sizes, deepest)
        ends = np.cumsum(depth)
        ranks = np.arange(depth.sum()) - np.repeat(ends - depth, depth)
        totals = {}
        for name, (values, counts) in self._by_rank(threshold, protocol, deepest).items():
            counts = counts & (self.sizes >= min_items)
            values = values * np.repeat(counts, depth)
            ended = np.bincount(depth, values[ends - 1], deepest + 1).cumsum()  # lists shorter than K
            totals[name] = np.bincount(ranks, values, deepest) + ended[:-1], counts.sum()
        right, pairs = (part[self.sizes >= min_items] for part in self.concordance(protocol))
        return totals | {"FCP": (np.array([right.sum()]), pairs.sum())}

    def _by_rank(self, threshold: float, protocol: str, deepest: int) -> Terms:
        """Each metric's value with the list cut at each rank, and whether each user counts in it."""
        relevant_before = np.concatenate(
            [[0], np.cumsum(self.levels >= np.searchsorted(self.truths, threshold), dtype=np.int32)]
        )
        relevant = relevant_before[self.starts + self.sizes] - relevant_before[self.starts]
        passes = self.places < np.count_nonzero(self.predictions >= threshold)

        depth = np.minimum(self.sizes, deepest)
        firsts = np.cumsum(depth) - depth
        rank = np.arange(1, depth.sum() + 1) - np.repeat(firsts, depth)
        list_start = np.repeat(self.starts, depth)
        rows = list_start + rank - 1

        def running(values: np.ndarray) -> np.ndarray:
            total = np.cumsum(values)
            total -= np.repeat(total[firsts] - values[firsts], depth)
            return total

        # Without a tie, each of these is 0 or 1, or a count.
        chance = (relevant_before[rows + 1] - relevant_before[rows]).astype(float)
        above = (relevant_before[rows] - relevant_before[list_start]).astype(float)
        is_first = chance * (above == 0)
        tied = np.flatnonzero(self._in_tie[rows])
        if len(tied):
            chance[tied], above[tied], is_first[tied] = self._expect_ties(rows[tied], list_start[tied], relevant_before)

        all_relevant = np.repeat(np.maximum(relevant, 1), depth)
        reachable = np.minimum(rank, all_relevant)
        discount = 1 / np.log2(np.arange(2, depth.max(initial=0) + 2))
        hits = running(chance * passes[rows])
        precision = hits / np.maximum(running(passes[rows]), 1)
        recall = hits / all_relevant
        gets_any = passes[self.starts]
        wants_any = relevant > 0
        ranked = wants_any if protocol == "paper" else wants_any & (relevant < self.sizes)
        if protocol == "paper":
            precision[np.repeat(~gets_any, depth)] = recall[np.repeat(~wants_any, depth)] = 1
            gets_any = wants_any = np.ones(len(depth), bool)
        return {
            "precision": (precision, gets_any),
            "recall": (recall, wants_any),
            "MAP": (running(chance * (above + 1) / rank) / reachable, ranked),
            "MRR": (running(is_first / rank), ranked),
            "NDCG": (running(chance * discount[rank - 1]) / discount.cumsum()[reachable - 1], ranked),
        }

    @cached_property
    def _in_tie(self) -> np.ndarray:
        return ~(self.opens_tie & np.append(self.opens_tie[1:], True))

    @cached_property
    def _ties(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        starts, sizes = _runs(self.opens_tie)
        log_factorials = np.concatenate([[0], np.log(np.arange(1, sizes.max() + 1)).cumsum()])
        return np.cumsum(self.opens_tie, dtype=np.int32) - 1, starts, sizes, log_factorials

    def _expect_ties(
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

    def concordance(self, protocol: str) -> tuple[np.ndarray, np.ndarray]:
        """For each user: the pairs in the right order, and all pairs whose true ratings differ."""
        right, tied, differing = self._pairs
        return (right if protocol == "paper" else right + tied / 2), differing

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Count pairs without listing them, in one pass for each bit of the number of rating levels.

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
        starts, sizes = _runs(opens[self._in_tie])
        return np.bincount(self.owner[self._in_tie][starts], sizes * (sizes - 1) / 2, len(self.starts))


def _changes(values: np.ndarray) -> np.ndarray:
    changes = np.ones(len(values), bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _runs(opens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = np.flatnonzero(opens)
    return starts, np.diff(starts, append=len(opens))
