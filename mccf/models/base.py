"""The model contract. Public methods check arguments and map ids; a method supplies only the mathematics."""

import copy
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from mccf.context import Artifact, Context
from mccf.data.datasets.catalogue import read_ratings
from mccf.data.ids import as_ids
from mccf.data.order import criteria_order
from mccf.data.ratings import Ratings
from mccf.data.splits import MAX_SEED
from mccf.errors import MccfError, whole_number
from mccf.machine import check_memory, check_time
from mccf.models.newcomers import read_newcomers
from mccf.models.trainset import STRANGER, Trainset
from mccf.ranking import top_k
from mccf.settings import Settings
from mccf.storage.files import Arrays, PathLike, write_arrays

_PAIRS_AT_ONCE = 2**15
_SCORES_AT_ONCE = 2**19


@dataclass(frozen=True)
class Pairs:
    """Codes of users and items. -1 is one that was not in the training rows, and indexes a last row."""

    users: np.ndarray
    items: np.ndarray
    times: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: slice | np.ndarray) -> "Pairs":
        return Pairs(self.users[rows], self.items[rows], None if self.times is None else self.times[rows])


@dataclass(frozen=True)
class Estimates:
    expected: np.ndarray  # the mean rating, which RMSE and ranking read
    overall: np.ndarray | None = None  # the best guess, which MAE reads, if it is not the mean
    criteria: np.ndarray | None = None  # the best guess at each criterion
    criteria_means: np.ndarray | None = None  # if they are not the best guesses


class Model:
    """A recommender. A subclass implements `learn` and `estimate`."""

    name: ClassVar[str] = ""
    label: ClassVar[str] = ""
    Options: ClassVar[type[Settings]] = Settings
    needs_criteria: ClassVar[bool] = False
    predicts_ratings: ClassVar[bool] = True
    version: ClassVar[object] = None  # a class of your own is cached only if it declares one

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        self.seed = whole_number("seed", seed, 0, MAX_SEED)
        self.settings: Any = self.Options.parse(self.name or type(self).__name__, settings)
        self.arrays: Arrays = {}
        self.diagnostics: dict[str, Any] = {}
        self._trainset: Trainset | None = None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {'fitted' if self._trainset else 'unfitted'} {self.settings.changed()}>"

    def learn(self, ratings: Ratings, context: Context) -> Arrays:
        """Return the fitted state. Criteria come in a fixed order, which `estimate` answers in too."""
        raise NotImplementedError

    def estimate(self, pairs: Pairs) -> Estimates:
        """Unclipped predictions from `self.arrays`."""
        raise NotImplementedError

    def score_items(self, users: np.ndarray) -> np.ndarray:
        """A score for every item, a row a user. Override it where there is a faster way than pair by pair."""
        items = np.arange(self.trainset.n_items)
        pairs = Pairs(np.repeat(users, len(items)), np.tile(items, len(users)))
        return np.concatenate([block.expected for block in self.estimate_blocks(pairs)]).reshape(len(users), -1)

    def learn_users(self, ratings: Ratings) -> Arrays:
        """The arrays that describe these people in place of the training users, if that needs no retraining."""
        raise MccfError(f"{self.name} can't take in new people without retraining. ordinal can.")

    def check(self, ratings: Ratings) -> None:
        """Refuse data that this method can't learn from, before any work is done."""
        if self.needs_criteria and np.isnan(ratings.criteria_values).all():
            raise MccfError(f"{self.name} learns from criteria ratings, and this data has none.")
        check_memory(self.memory(ratings), f"On {ratings.n_users:,} users and {ratings.n_items:,} items, {self.name}")
        check_time(
            self.estimated_seconds(ratings), f"A fit of {self.name or type(self).__name__}", self.why_slow(ratings)
        )

    def memory(self, ratings: Ratings) -> float:
        """Roughly the most bytes that a fit holds. It decides refusals and the number of workers."""
        return len(ratings) * (150 + 40 * len(ratings.criteria))

    def estimated_seconds(self, ratings: Ratings) -> float:
        """Roughly how long a fit takes, if that grows faster than the ratings do, and otherwise 0.

        Past a minute the user is told before training, and past an hour `check` refuses.
        """
        return 0.0

    def why_slow(self, ratings: Ratings) -> str:
        """What makes `estimated_seconds` large, and the way on, in whole sentences."""
        return ""

    def warm_up(self) -> None:
        """Load what a fit needs, so that a job's clock leaves out imports and compilation."""

    def distribution(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray] | None:
        """The rating levels and each pair's probability of each, if this method gives them."""
        return None

    @property
    def trainset(self) -> Trainset:
        if self._trainset is None:
            raise MccfError("This model is not fitted yet. Call fit(ratings) first.")
        return self._trainset

    def fit(self, ratings: Any, context: Context | None = None) -> Self:
        """Learn from Ratings, or from anything that `read_ratings` takes."""
        ratings = read_ratings(ratings)
        self.check(ratings)
        fitted = copy.copy(self)  # so that a fit that fails or is cancelled leaves this model as it was
        fitted._trainset = Trainset.of(ratings)
        fitted.diagnostics = {}
        fitted.arrays = fitted.learn(ratings.with_criteria(criteria_order(ratings.criteria)), context or Context())
        if any(array.dtype.kind == "f" and not np.isfinite(array).all() for array in fitted.arrays.values()):
            raise MccfError(f"{self.name} diverged: its weights are not numbers. Lower its learning rate.")
        vars(self).update(vars(fitted))
        return self

    def predict(self, users: Any, items: Any, times: Any = None) -> pd.DataFrame:
        """A row a pair: user, item, overall, expected, then the criteria if this method predicts them."""
        user_ids, item_ids, pairs = self._pairs(users, items, times)
        return pd.DataFrame({"user": user_ids, "item": item_ids, **self.predict_codes(pairs)})

    def _pairs(self, users: Any, items: Any, times: Any) -> tuple[pd.Index, pd.Index, Pairs]:
        user_ids = as_ids(users)
        item_ids = as_ids(items)
        if 1 not in (len(user_ids), len(item_ids)) and len(user_ids) != len(item_ids):
            raise MccfError(f"Give users and items in pairs, not {len(user_ids)} users and {len(item_ids)} items.")
        user_ids = user_ids.repeat(len(item_ids)) if len(user_ids) == 1 else user_ids
        item_ids = item_ids.repeat(len(user_ids)) if len(item_ids) == 1 else item_ids
        if times is not None:
            try:
                dates = pd.to_datetime(pd.Series(times), format="ISO8601", utc=True).dt.tz_localize(None)
                times = np.broadcast_to(dates.to_numpy("datetime64[s]"), len(user_ids))
            except (ValueError, TypeError) as error:
                raise MccfError("times must be one date, such as 2026-05-01, or a date for each pair.") from error
        return (
            user_ids,
            item_ids,
            Pairs(self.trainset.user_codes(user_ids), self.trainset.item_codes(item_ids), times),
        )

    def predict_codes(self, pairs: Pairs) -> dict[str, np.ndarray]:
        """The columns of `predict`, clipped to their scales."""
        trainset = self.trainset
        if not self.predicts_ratings:
            raise MccfError(f"{self.name} ranks items but predicts no ratings. Use recommend.")
        blocks = list(self.estimate_blocks(pairs))
        columns = {
            "overall": np.concatenate([b.expected if b.overall is None else b.overall for b in blocks]),
            "expected": np.concatenate([block.expected for block in blocks]),
        }
        scales = [trainset.scale, trainset.scale]
        if criteria := [block.criteria for block in blocks if block.criteria is not None]:
            in_given_order = np.concatenate(criteria).T[np.argsort(criteria_order(trainset.criteria))]
            columns |= dict(zip(trainset.criteria, in_given_order, strict=True))
            scales += trainset.criteria_scales
        for name, values in columns.items():
            if len(values) != len(pairs) or np.isnan(values).any():
                raise MccfError(
                    f"{self.name or type(self).__name__} gave no number for some of its {name} predictions."
                )
        return {
            name: np.clip(values.astype(float), *scale)
            for (name, values), scale in zip(columns.items(), scales, strict=True)
        }

    def recommend(self, users: Any, k: int = 10) -> pd.DataFrame:
        """Each user's k best unrated items: user, rank, item, score, then the columns of `predict`.

        The score is the unclipped expected rating. Ties go to the item with more ratings, then the lower id.
        """
        trainset = self.trainset
        user_ids = as_ids(users).unique()
        codes = trainset.user_codes(user_ids)
        owner, rank, items, scores = self.rank_codes(codes, whole_number("k", k, 1))
        columns = self.predict_codes(Pairs(codes[owner], items)) if self.predicts_ratings else {}
        head = {"user": user_ids.take(owner), "rank": rank, "item": trainset.item_ids.take(items), "score": scores}
        return pd.DataFrame(head | columns)

    def recommend_for(self, ratings: Any, k: int = 10) -> pd.DataFrame:
        """`recommend` for people who were not in the training data, from their ratings. Nothing is retrained."""
        people, new = read_newcomers(ratings, self.trainset)
        return self.with_users(new).recommend(people, k)

    @property
    def takes_newcomers(self) -> bool:
        return type(self).learn_users is not Model.learn_users

    def with_users(self, ratings: Ratings | None) -> Self:
        """A copy of this model whose users are the people in these ratings, which have its item codes."""
        model = copy.copy(self)
        model._trainset = self.trainset.with_users(ratings)
        if ratings is not None:
            model.arrays = self.arrays | self.learn_users(ratings.with_criteria(criteria_order(ratings.criteria)))
        return model

    def probabilities(self, users: Any, items: Any, times: Any = None) -> pd.DataFrame:
        """A row a pair, and a column for each level of the overall rating."""
        found = self.distribution(self._pairs(users, items, times)[2])
        if found is None:
            raise MccfError(f"{self.name} gives no probabilities. ordinal does.")
        return pd.DataFrame(found[1], columns=found[0])

    def group(self, prefix: str) -> Arrays:
        """The arrays named `prefix.name`, by name."""
        return {n.partition(".")[2]: array for n, array in self.arrays.items() if n.startswith(f"{prefix}.")}

    def rank_codes(self, users: np.ndarray, k: int, allowed: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
        """The lists as four columns: the user's position in `users`, rank, item code and score."""
        lists: list[tuple[np.ndarray, ...]] = [(np.empty(0, int),) * 3 + (np.empty(0),)]
        for start, scores in self.score_blocks(users):
            if allowed is not None:
                scores[:, ~allowed] = -np.inf
            owner, *rest = top_k(scores, k, self.trainset.tie_rank)
            lists.append((owner + start, *rest))
        return tuple(np.concatenate(column) for column in zip(*lists, strict=True))

    def score_blocks(self, users: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Scores for a block of users at a time, with its start. An item that the user has rated is -inf."""
        size = max(16, _SCORES_AT_ONCE // self.trainset.n_items)
        strangers = None
        for start in range(0, len(users), size):
            block = users[start : start + size]
            unknown = block == STRANGER
            if not unknown.any():
                scores = np.require(self.score_items(block), float, ["W", "O"])
            else:
                strangers = self.score_items(np.array([STRANGER])) if strangers is None else strangers
                scores = np.repeat(np.asarray(strangers, float), len(block), axis=0)
                if not unknown.all():
                    scores[~unknown] = self.score_items(block[~unknown])
            owner, rows = self.trainset.history(block)
            scores[owner, self.trainset.rated_items[rows]] = -np.inf
            yield start, scores

    def save(self, path: PathLike) -> None:
        """Write the settings and named arrays to one file, which `mccf.load_model` opens."""
        write_arrays(path, "model", *self.stored())

    def stored(self) -> Artifact:
        known_header, known_arrays = self.trainset.stored()
        # A class of your own must not open as one of ours, whose name it may have inherited.
        method = self.name if type(self).__module__.startswith("mccf.") else type(self).__qualname__
        header = {"method": method, "seed": self.seed, "settings": asdict(self.settings)}
        header |= {"diagnostics": self.diagnostics, "known": known_header}
        return header, known_arrays | {f"learned.{name}": array for name, array in self.arrays.items()}

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        model = cls(seed=header["seed"], **header["settings"])
        model.diagnostics = header["diagnostics"]
        model._trainset = Trainset.restore(header["known"], arrays)
        model.arrays = arrays
        model.arrays = model.group("learned")
        return model

    def estimate_blocks(self, pairs: Pairs) -> Iterator[Estimates]:
        for start in range(0, max(len(pairs), 1), _PAIRS_AT_ONCE):
            yield self.estimate(pairs[start : start + _PAIRS_AT_ONCE])


def with_stranger(rows: np.ndarray, value: float = 0) -> np.ndarray:
    """Add the last row, which the code -1 reads."""
    return np.concatenate([rows, np.full((1, *rows.shape[1:]), value, rows.dtype)])
