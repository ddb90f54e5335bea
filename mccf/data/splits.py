"""Which rows are held out in which fold."""

from dataclasses import dataclass

import numpy as np

from mccf.data.ratings import Ratings
from mccf.errors import MccfError, check_choice, whole_number

MAX_FOLDS = 100
MAX_SEED = 2**32 - 1
SPLITS = {
    "random": "random folds",
    "time": "the past predicting the future",
    "user": "users held out whole",
    "item": "items held out whole",
    "given": "the given test file",
}


@dataclass(frozen=True)
class Split:
    """In every kind that we cut, a user's repeat ratings of an item are never on both sides.

    `time` cuts the dated rows into folds + 1 periods, and tests each period but the first on all before it.
    """

    kind: str = "random"
    folds: int = 5
    seed: int = 42

    def __post_init__(self) -> None:
        check_choice("split", self.kind, SPLITS)
        if self.kind == "given":
            folds = 1
        else:
            fewest = 1 if self.kind == "time" else 2
            folds = whole_number("folds", self.folds, fewest, MAX_FOLDS)
        object.__setattr__(self, "folds", folds)
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0, MAX_SEED))

    def check(self, ratings: Ratings) -> None:
        if self.kind in ("random", "user", "item"):
            self._count_groups(ratings)
        else:
            for fold in range(self.folds):
                self.masks(ratings, fold)

    def masks(self, ratings: Ratings, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """The fold's training rows and test rows."""
        if self.kind == "given":
            if ratings.held_out is None:
                raise MccfError("The given split needs a file of test ratings in `test=`.")
            return ~ratings.held_out, ratings.held_out
        pairs = np.cumsum(~ratings.is_repeat) - 1
        if self.kind == "time":
            return self._by_time(ratings, pairs, fold)
        folds = np.random.default_rng(self.seed).permutation(self._count_groups(ratings)) % self.folds
        groups = {"random": pairs, "user": ratings.users, "item": ratings.items}[self.kind]
        test = (folds == fold)[groups]
        return ~test, test

    def _count_groups(self, ratings: Ratings) -> int:
        pairs = len(ratings) - int(np.count_nonzero(ratings.is_repeat))
        if self.kind == "user":
            count = ratings.n_users
            what = "users"
        elif self.kind == "item":
            count = ratings.n_items
            what = "items"
        else:
            count = pairs
            what = "ratings of different pairs"
        if count < self.folds:
            raise MccfError(
                f"{self.folds} folds need at least {self.folds} {what}, and there are {count}. Use fewer folds."
            )
        return count

    def _by_time(self, ratings: Ratings, pairs: np.ndarray, fold: int) -> tuple[np.ndarray, np.ndarray]:
        if ratings.times is None or np.isnat(ratings.times).all():
            raise MccfError("A split by time needs dates, and this data has none. If it has, give `time=`.")
        dated = np.sort(ratings.times[~np.isnat(ratings.times)])
        cuts = np.append(dated, dated[-1] + np.timedelta64(1, "s"))
        start, end = cuts[np.array([fold + 1, fold + 2]) * len(dated) // (self.folds + 1)]
        train = ratings.times < start
        seen = np.bincount(pairs, train) > 0
        test = (ratings.times >= start) & (ratings.times < end) & ~seen[pairs]
        if not train.any() or not test.any():
            raise MccfError(f"There are too few different dates for {self.folds} folds by time. Use fewer folds.")
        return train, test
