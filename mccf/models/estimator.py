"""What a method implements: an `Estimator` is asked about `Pairs` and answers with `Estimates`.

The functions below ask in blocks, check the answers, and clip them to the rating scales.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd

from mccf.context import Context
from mccf.data.order import criteria_order
from mccf.data.ratings import SIDE_DATA, Ratings
from mccf.data.splits import MAX_SEED
from mccf.errors import MccfError, NotFittedError, whole_number
from mccf.machine import Part, Result, parallel_map
from mccf.messages import Text, method_name
from mccf.models.trainset import Trainset
from mccf.settings import Settings

State = dict[str, Any]  # arrays, tensors, numbers and fitted models, in dicts and lists of any depth
AnyModel = TypeVar("AnyModel", bound="Estimator")

_PAIRS_AT_ONCE = 2**13


@dataclass(frozen=True)
class Pairs:
    """The codes of user-item pairs to predict.

    The code -1 is a cold user or item, which was not in the training rows. As an index, it reads an array's last row.
    Wherever a code may be -1, `user_ids` and `item_ids` hold the ids behind the codes.
    For a model that reads segments, `segments` has each pair's, in the categories of training, and NaN where unknown.
    """

    users: np.ndarray
    items: np.ndarray
    times: np.ndarray | None = None
    user_ids: pd.Index | None = None
    item_ids: pd.Index | None = None
    segments: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: slice | np.ndarray) -> "Pairs":
        *arrays, segments = vars(self).values()
        columns: list[Any] = [None if column is None else column[rows] for column in arrays]
        columns.append(None if segments is None else segments.iloc[rows].reset_index(drop=True))
        return Pairs(*columns)


@dataclass(frozen=True)
class Estimates:
    """What `Model.estimate` returns: a value for each pair that it was asked about, unclipped.

    Parameters
    ----------
    expected
        The mean rating, which RMSE and ranking read. For a model that only ranks, its scores.
    overall
        The best guess, which MAE reads, if it is not the mean.
    criteria
        The best guess at each criterion: a column each, in the order that `learn` was given.
    criteria_means
        Each criterion's mean, if that is not the best guess.

    Examples
    --------
    Arrays, lists and tensors will do.

    >>> Estimates([4, 3.5]).expected
    array([4. , 3.5])
    """

    expected: np.ndarray
    overall: np.ndarray | None = None
    criteria: np.ndarray | None = None
    criteria_means: np.ndarray | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            values = getattr(self, field.name)
            if values is not None:
                object.__setattr__(self, field.name, as_array(values))


class Estimator:
    """The mathematics of a method, which works on integer codes, and the flags that say what it can do.

    Methods subclass `Model`, which adds the public interface to this, and whose docstring explains the flags.
    """

    name: ClassVar[str] = ""
    label: ClassVar[str] = ""
    Options: ClassVar[type[Settings]] = Settings
    version: ClassVar[object] = None
    reads: ClassVar[tuple[str, ...]] = SIDE_DATA
    needs_criteria: ClassVar[bool] = False
    predicts_ratings: ClassVar[bool] = True
    predicts_probabilities: ClassVar[bool] = False  # then it has `_distribution`
    clips_before_ranking: ClassVar[bool] = False  # test items are then ranked by the clipped rating, as Surprise's are
    takes_new_users: ClassVar[bool] = False  # then it has `_learn_users`, or reads all it needs from `trainset`
    takes_new_ratings: ClassVar[bool] = False  # then it has `_update`, or reads all it needs from `trainset`
    ranks_by_chance: ClassVar[bool] = False  # its lists' scores are chances, and `_by_rating` gives the other order

    seed: int
    settings: Any
    arrays: State
    diagnostics: dict[str, Any]
    provenance: dict[str, Any]
    _data: Ratings | None  # all that a final model was fitted on or has taken in, with the items' attributes
    _objective: Any  # a user's metric that its settings are being tuned for
    _trainset: Trainset | None
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        """Keep the constructor's arguments, so that a subclass with any constructor can be saved and made again."""
        model = super().__new__(cls)
        model._arguments = (arguments, keywords)
        model.seed = 0
        model.settings = Settings()
        model.arrays = {}
        model.diagnostics = {}
        model.provenance = {}
        model._data = None
        model._objective = None
        model._trainset = None
        return model

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        self.seed = whole_number("seed", seed, 0, MAX_SEED)
        self.settings = self.Options.parse(str(self), settings)

    def __str__(self) -> str:
        return vars(type(self)).get("name") or type(self).__name__  # an inherited name is another method's

    def __repr__(self) -> str:
        state = "fitted" if self._trainset else "unfitted"
        return f"<{type(self).__name__} {state} {self.settings.changed()}>"

    def learn(self, ratings: Ratings, context: Context) -> State:
        """Return all that is learned, which becomes `self.arrays` and is what `save` writes.

        `ratings.users` and `ratings.items` are codes from 0. Criteria come sorted by name.
        """
        raise NotImplementedError(f"{self} needs a method learn(self, ratings, context).")

    def estimate(self, pairs: Pairs) -> Estimates:
        """Return predictions for `pairs.users` and `pairs.items`, in which -1 is one that `learn` never saw."""
        raise NotImplementedError(f"{self} needs a method estimate(self, pairs).")

    @property
    def trainset(self) -> Trainset:
        """The ids, the scales and who rated what, as they were at the fit."""
        if self._trainset is None:
            raise NotFittedError("This model is not fitted yet. Call fit(ratings) first.")
        return self._trainset

    # A subclass may override the rest.

    def _rebuild(self) -> None:
        """Make what `estimate` needs from `self.arrays`, such as a torch module. It runs after a fit and a load."""

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        """Return each user's score for every item. Override it where there is a faster way than pair by pair."""
        items = np.arange(self.trainset.n_items)
        pairs = Pairs(np.repeat(users, len(items)), np.tile(items, len(users)))
        return estimate_all(self, pairs).expected.reshape(len(users), -1)

    def _rating_details(self) -> list[np.ndarray] | None:
        """Return the columns that it reads of each training rating, apart from the item and the overall rating.

        None means that it knows more about users than their ratings, so two users can never share a list.
        """
        return None

    def _learn_users(self, ratings: Ratings) -> State:
        """Return the entries of `self.arrays` that describe these users in place of the training users."""
        return {}

    def _update(self, ratings: Ratings, previous: np.ndarray) -> State:
        """Return the entries of `self.arrays` that these ratings change. `previous` has each item's old code, or -1."""
        return {}

    def _without_users(self, is_kept: np.ndarray) -> State:
        """Return the entries of `self.arrays` without some users' rows. Only built-in methods are asked."""
        raise NotImplementedError

    def _with_unrated_items(self, ratings: Ratings, n_rated: int) -> State | None:
        """Return the entries of `self.arrays` that also cover the items from `n_rated` on, or None if it can't."""
        return None

    def _by_rating(self) -> "Estimator":
        """Return the model whose lists are in the order of this one's predicted ratings."""
        return self

    def _similarities(self, item: int) -> np.ndarray:
        """Return each item's similarity to this one, from 0 to 1."""
        return self.trainset.audience_cosines(item)

    def _distribution(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        """Return the rating levels, and each pair's probability of each."""
        raise NotImplementedError(f"{self} needs a method _distribution(self, pairs).")

    @property
    def _is_built_in(self) -> bool:
        """Whether the class is one of mccf's own methods."""
        return False

    @property
    def _answers_in_threads(self) -> bool:
        """Whether several threads may ask it at once. A user's code is not known to allow that."""
        return self._is_built_in

    @property
    def _uses_attributes(self) -> bool:
        """Whether the fit is known to rest on item attributes, so that an update must not go without them."""
        return False

    def _memory(self, ratings: Ratings) -> float:
        """Estimate the most bytes that a fit holds. This decides refusals and the number of workers."""
        return len(ratings) * (150 + 40 * len(ratings.criteria))

    def _seconds(self, ratings: Ratings) -> float:
        """Estimate how long a fit takes, if that grows faster than the ratings do."""
        return 0.0

    def _why_slow(self, ratings: Ratings) -> str:
        """Explain what makes `_seconds` large and how to lower it, in whole sentences."""
        return ""

    def _warm_up(self) -> None:
        """Load the libraries and compile the loops that a fit needs."""
        import torch  # noqa: F401


def about_model(model: Estimator, predicate: str) -> Text:
    """Return a sentence that opens with the model's name, which the pages show as its label."""
    return method_name(str(model)) + " " + predicate


def as_array(values: Any) -> np.ndarray:
    """Return an array, list or tensor as a NumPy array."""
    return values.detach().cpu().numpy() if is_tensor(values) else np.asarray(values)


def is_tensor(value: object) -> bool:
    """Tell whether a value is a torch tensor, without loading torch."""
    return any(base.__name__ == "Tensor" and base.__module__ == "torch" for base in type(value).__mro__)


def map_parts(model: Estimator, work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """Apply `work` to each part: on all cores if the model is thread-safe, and otherwise in turn."""
    if model._answers_in_threads:
        return list(parallel_map(work, parts))
    return [work(part) for part in parts]


def estimate_all(model: Estimator, pairs: Pairs) -> Estimates:
    """Return the unclipped estimates for any number of pairs. Refuse an answer that is not a number for each pair."""
    blocks = [_given_fields(_checked_estimate(model, pairs[rows])) for rows in _blocks(pairs)]
    return Estimates(**_concatenated(blocks))


def predictions(model: Estimator, pairs: Pairs) -> dict[str, np.ndarray]:
    """Return the clipped columns of `Model.predict`, computed on all cores."""

    def predict_block(rows: slice) -> dict[str, np.ndarray]:
        return on_scales(model, _checked_estimate(model, pairs[rows]))

    return _concatenated(map_parts(model, predict_block, _blocks(pairs)))


def on_scales(model: Estimator, estimates: Estimates) -> dict[str, np.ndarray]:
    """Clip estimates to their scales, as the columns overall, expected, and any criteria in the data's order."""
    trainset = model.trainset
    overall = estimates.expected if estimates.overall is None else estimates.overall
    columns = {
        "overall": np.clip(overall, *trainset.scale),
        "expected": np.clip(estimates.expected, *trainset.scale),
    }
    if estimates.criteria is not None:
        criteria = clipped_criteria(model, estimates.criteria)
        columns.update(zip(trainset.criteria, criteria.T, strict=True))
    return columns


def clipped_criteria(model: Estimator, criteria: np.ndarray) -> np.ndarray:
    """Put estimated criteria into the data's order, and clip each to its scale."""
    trainset = model.trainset
    low, high = np.reshape(trainset.criteria_scales, (-1, 2)).T
    data_order = np.argsort(criteria_order(trainset.criteria))
    return np.clip(criteria[:, data_order], low, high)


def distribution(model: Estimator, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Return the rating levels, and each pair's probability of each."""
    if not model.predicts_probabilities:
        raise MccfError(about_model(model, "gives no probabilities."), "ordinal does.")
    return model._distribution(pairs)


def _blocks(pairs: Pairs) -> list[slice]:
    """Cut the pairs into blocks. There is always one, so that no pairs still give the right columns."""
    starts = range(0, max(len(pairs), 1), _PAIRS_AT_ONCE)
    return [slice(start, start + _PAIRS_AT_ONCE) for start in starts]


def _concatenated(blocks: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    columns = {}
    for name in blocks[0]:
        columns[name] = np.concatenate([block[name] for block in blocks])
    return columns


def _given_fields(estimates: Estimates) -> dict[str, np.ndarray]:
    return {name: values for name, values in vars(estimates).items() if values is not None}


def _checked_estimate(model: Estimator, pairs: Pairs) -> Estimates:
    if model.trainset.segments:
        pairs = replace(pairs, segments=model.trainset.coded_segments(pairs.segments, len(pairs)))
    answer = model.estimate(pairs)
    if not isinstance(answer, Estimates):
        raise MccfError(f"{model}.estimate must return mccf.Estimates, not {type(answer).__name__}.")
    checked = {}
    for name, values in _given_fields(answer).items():
        shape = (len(pairs), len(model.trainset.criteria)) if name.startswith("criteria") else (len(pairs),)
        if values.shape != shape:
            raise MccfError(about_model(model, f"gave `{name}` in the shape {values.shape}, where {shape} belongs."))
        if values.dtype.kind not in "fiub" or np.isnan(values).any():
            raise MccfError(about_model(model, f"gave no number for some of its {name} predictions."))
        checked[name] = values.astype(float, copy=False)
    return Estimates(**checked)
