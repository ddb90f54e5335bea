"""Which rows are held out in which fold."""

from dataclasses import dataclass

import numpy as np

from mccf.data.ratings import Ratings
from mccf.errors import MccfError, whole_number

MAX_FOLDS = 100
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Split:
    """Seeded random folds. A user's repeat ratings of one item always share a fold."""

    folds: int = 5
    seed: int = 42

    def __post_init__(self) -> None:
        object.__setattr__(self, "folds", whole_number("folds", self.folds, 2, MAX_FOLDS))
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0, MAX_SEED))

    def check(self, ratings: Ratings) -> None:
        pairs = len(ratings) - int(ratings.is_repeat.sum())
        if pairs < self.folds:
            raise MccfError(
                f"{self.folds} folds need at least {self.folds} ratings of different user-item pairs, "
                f"and there are {pairs}. Use fewer folds or more ratings."
            )

    def masks(self, ratings: Ratings, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """The fold's training rows and test rows."""
        self.check(ratings)
        pair = np.cumsum(~ratings.is_repeat) - 1
        test = (np.random.default_rng(self.seed).permutation(pair[-1] + 1) % self.folds == fold)[pair]
        return ~test, test
