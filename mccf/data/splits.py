"""Which rows are held out in which fold."""

from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np

from mccf.data.ratings import TEST, Ratings
from mccf.errors import MccfError, check_choice, counted, whole_number
from mccf.messages import Text

MAX_FOLDS = 100
MAX_SEED = 2**32 - 1
SPLITS = {
    "random": "random folds",
    "time": "the past predicting the future",
    "user": "users held out whole",
    "item": "items held out whole",
    "per-user": "each user's ratings split apart",
    "leave-one-out": "one rating of each user left out",
    "given": "the given test file",
}
ONE_FOLD = ("leave-one-out", "given")  # these say for themselves how much is held out
_VALIDATION_SHARE = 0.2
Masks = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Split:
    """A way to cut ratings into folds. A user's repeat ratings of an item are never on both sides.

    `time` cuts the dated rows into folds + 1 periods, and tests each period but the first on all before it.
    `per-user` and `leave-one-out` never test a user who rated only one item.
    With `holdout` there is one fold, which tests that share.
    """

    kind: str = "random"
    folds: int = 5
    seed: int = 42
    holdout: float | None = None

    def __post_init__(self) -> None:
        check_choice("split", self.kind, SPLITS)
        if self.holdout is not None:
            object.__setattr__(self, "holdout", self._checked_holdout())
        if self.kind in ONE_FOLD or self.holdout is not None:
            folds = 1
        else:
            fewest = 1 if self.kind == "time" else 2
            folds = whole_number("folds", self.folds, fewest, MAX_FOLDS)
        object.__setattr__(self, "folds", folds)
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0, MAX_SEED))

    def _checked_holdout(self) -> float:
        if self.kind in ONE_FOLD:
            raise MccfError(f"With {SPLITS[self.kind]}, there is no share to choose.", Text("Leave out {holdout}."))
        if not isinstance(self.holdout, Real) or not 0 < float(self.holdout) < 1:
            template = "{holdout} is the share to test, between 0 and 1, such as 0.2, not {given!r}."
            raise MccfError(Text(template, given=self.holdout))
        return float(self.holdout)

    @property
    def description(self) -> str:
        """The split in a caption's words, without the seed.

        >>> Split().description, Split("user", holdout=0.2).description
        ('5 folds', '20% holdout, users held out whole')
        """
        if self.kind in ONE_FOLD:
            return SPLITS[self.kind]
        size = counted(self.folds, "fold") if self.holdout is None else f"{self.holdout * 100:g}% holdout"
        return size if self.kind == "random" else f"{size}, {SPLITS[self.kind]}"

    def stored(self) -> dict[str, Any]:
        """Return what goes into a job and its key. `Split(**stored)` gives the split back."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def inner(self, folds: int) -> "Split":
        """Return a split of the same kind, for choosing settings inside a fold's training rows."""
        kind = "random" if self.kind == "given" else self.kind
        is_holdout = folds == 1 and kind not in ONE_FOLD
        return Split(kind, folds, self.seed, _VALIDATION_SHARE if is_holdout else None)

    def check(self, ratings: Ratings) -> None:
        """Refuse ratings that are too few for this split."""
        if self.kind in ("random", "user", "item"):
            self._count_groups(ratings)
        else:
            for fold in range(self.folds if self.kind == "time" else 1):
                self.masks(ratings, fold)

    def masks(self, ratings: Ratings, fold: int) -> Masks:
        """Return the masks of the fold's training rows and test rows."""
        if self.kind == "given":
            if ratings.held_out is None:
                raise MccfError(Text("The given split needs a file of test ratings in {test}."))
            return ratings.held_out == 0, ratings.held_out == TEST
        pairs = np.cumsum(~ratings.is_repeat) - 1
        if self.kind == "time":
            return self._by_time(ratings, pairs, fold)
        if self.kind == "per-user":
            return self._per_user(ratings, pairs, fold)
        if self.kind == "leave-one-out":
            return self._leave_one_out(ratings, pairs)
        shuffled = self._permutation(self._count_groups(ratings))
        if self.holdout is None:
            is_tested = shuffled % self.folds == fold
        else:
            is_tested = shuffled < self._holdout_size(len(shuffled))
        groups = {"random": pairs, "user": ratings.users, "item": ratings.items}[self.kind]
        test = is_tested[groups]
        return ~test, test

    def _permutation(self, count: int) -> np.ndarray:
        return np.random.default_rng(self.seed).permutation(count)

    def _holdout_size(self, count: Any) -> Any:
        """Return how many of so many a holdout tests. Each side gets at least one."""
        return np.clip(np.floor(count * self.holdout + 0.5), 1, count - 1).astype(int)

    def _count_groups(self, ratings: Ratings) -> int:
        """Count the users, items or pairs that are shared out among the folds, and refuse too few."""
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
        if self.holdout is not None and count < 2:
            raise MccfError(f"A holdout needs at least 2 {what}, and there is only {count}.")
        if count < self.folds:
            raise MccfError(
                f"{self.folds} folds need at least {self.folds} {what}, and there are {count}. Use fewer folds."
            )
        return count

    def _by_time(self, ratings: Ratings, pairs: np.ndarray, fold: int) -> Masks:
        if ratings.times is None or np.isnat(ratings.times).all():
            raise MccfError("A split by time needs dates, and this data has none.", Text("If it has, give {time}."))
        dated = np.sort(ratings.times[~np.isnat(ratings.times)])
        cuts = np.append(dated, dated[-1] + np.timedelta64(1, "s"))
        if self.holdout is None:
            periods = self.folds + 1
            start = cuts[(fold + 1) * len(dated) // periods]
            end = cuts[(fold + 2) * len(dated) // periods]
        else:
            start = cuts[len(dated) - self._holdout_size(len(dated))]
            end = cuts[-1]
        train = ratings.times < start
        seen = np.bincount(pairs, train) > 0
        test = (ratings.times >= start) & (ratings.times < end) & ~seen[pairs]
        if not train.any() or not test.any():
            if self.holdout is not None:
                raise MccfError(f"There are too few different dates to hold out the latest {self.holdout * 100:g}%.")
            raise MccfError(f"There are too few different dates for {self.folds} folds by time. Use fewer folds.")
        return train, test

    def _per_user(self, ratings: Ratings, pairs: np.ndarray, fold: int) -> Masks:
        user_of_pair = ratings.users[~ratings.is_repeat]
        sizes = self._items_per_user(ratings)[user_of_pair]
        shuffled = np.lexsort((self._permutation(len(user_of_pair)), user_of_pair))
        testable = shuffled[sizes[shuffled] > 1]  # user by user, and at random within each
        if len(testable) < self.folds:
            raise MccfError(
                f"{self.folds} folds need at least {self.folds} ratings from users who rated several items, "
                f"and there are {len(testable)}. Use fewer folds."
            )
        if self.holdout is None:
            tested = testable[fold :: self.folds]
        else:
            places = np.arange(len(testable)) - np.searchsorted(user_of_pair[testable], user_of_pair[testable])
            tested = testable[places < self._holdout_size(sizes[testable])]
        test = np.isin(pairs, tested)
        return ~test, test

    def _leave_one_out(self, ratings: Ratings, pairs: np.ndarray) -> Masks:
        """Test each user's latest rating, with ties settled at random. Its repeats are on neither side."""
        keys = [self._permutation(len(ratings))]
        if ratings.times is not None:
            keys.append(ratings.times.astype(np.int64))  # an undated row comes before all the dates
        order = np.lexsort((*keys, ratings.users))
        is_users_last = np.append(np.diff(ratings.users[order]) != 0, True)
        latest = order[is_users_last]
        test = np.zeros(len(ratings), bool)
        test[latest] = self._items_per_user(ratings)[ratings.users[latest]] > 1
        return ~np.isin(pairs, pairs[test]), test

    def _items_per_user(self, ratings: Ratings) -> np.ndarray:
        """Count the items that each user rated, and refuse data in which nobody rated two."""
        counts = np.bincount(ratings.users[~ratings.is_repeat])
        if counts.max() < 2:
            raise MccfError(
                f"The {self.kind} split tests users who rated at least two items, and there are none.",
                Text("Choose another {split}."),
            )
        return counts
