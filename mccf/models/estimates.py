"""What a model is asked, what it answers, and how an answer is checked and put on the rating scales."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mccf.data.order import criteria_order
from mccf.errors import MccfError
from mccf.machine import Part, Result, on_all_cores

if TYPE_CHECKING:
    from mccf.models.base import Model

_PAIRS_AT_ONCE = 2**13


@dataclass(frozen=True)
class Pairs:
    """Codes of users and items. -1 is one that was not in the training rows, and indexes a last row.

    The ids behind the codes are there wherever a code may be -1.
    """

    users: np.ndarray
    items: np.ndarray
    times: np.ndarray | None = None
    user_ids: pd.Index | None = None
    item_ids: pd.Index | None = None

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: slice | np.ndarray) -> "Pairs":
        columns: list[Any] = [None if column is None else column[rows] for column in vars(self).values()]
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


def as_array(values: Any) -> np.ndarray:
    return values.detach().cpu().numpy() if is_tensor(values) else np.asarray(values)


def is_tensor(value: object) -> bool:
    """Without loading torch."""
    return any(kind.__name__ == "Tensor" and kind.__module__ == "torch" for kind in type(value).__mro__)


def spread(model: "Model", work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """Work on a model's answers in parts: on all cores, if its code is known to allow that."""
    return on_all_cores(work, parts) if model._answers_in_threads else [work(part) for part in parts]


def estimate_all(model: "Model", pairs: Pairs) -> Estimates:
    """Ask a block at a time, and refuse an answer that is not a number for each pair."""
    blocks = [vars(_checked_estimate(model, pairs[rows])) for rows in _blocks(pairs)]
    given = [name for name, values in blocks[0].items() if values is not None]
    return Estimates(**{name: np.concatenate([block[name] for block in blocks]) for name in given})


def predictions(model: "Model", pairs: Pairs) -> dict[str, np.ndarray]:
    """As `on_scales` of `estimate_all`, but on all cores."""
    blocks = spread(model, lambda rows: on_scales(model, _checked_estimate(model, pairs[rows])), _blocks(pairs))
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def _blocks(pairs: Pairs) -> list[slice]:
    return [slice(start, start + _PAIRS_AT_ONCE) for start in range(0, max(len(pairs), 1), _PAIRS_AT_ONCE)]


def _checked_estimate(model: "Model", pairs: Pairs) -> Estimates:
    answer = model.estimate(pairs)
    if not isinstance(answer, Estimates):
        raise MccfError(f"{model}.estimate must return mccf.Estimates, not {type(answer).__name__}.")
    given = {name: values for name, values in vars(answer).items() if values is not None}
    for name, values in given.items():
        shape = (len(pairs), len(model.trainset.criteria)) if name.startswith("criteria") else (len(pairs),)
        if values.shape != shape:
            raise MccfError(f"{model} gave `{name}` in the shape {values.shape}, where {shape} belongs.")
        if values.dtype.kind not in "fiub" or np.isnan(values).any():
            raise MccfError(f"{model} gave no number for some of its {name} predictions.")
    return Estimates(**{name: values.astype(float, copy=False) for name, values in given.items()})


def on_scales(model: "Model", estimates: Estimates) -> dict[str, np.ndarray]:
    """The columns of `Model.predict`: overall, expected, then any criteria in the data's own order."""
    trainset = model.trainset
    overall = estimates.expected if estimates.overall is None else estimates.overall
    columns = {"overall": np.clip(overall, *trainset.scale), "expected": np.clip(estimates.expected, *trainset.scale)}
    if estimates.criteria is not None:
        columns |= dict(zip(trainset.criteria, clipped_criteria(model, estimates.criteria).T, strict=True))
    return columns


def clipped_criteria(model: "Model", criteria: np.ndarray) -> np.ndarray:
    """In the data's own order, each within its scale."""
    trainset = model.trainset
    low, high = np.reshape(trainset.criteria_scales, (-1, 2)).T
    return np.clip(criteria[:, np.argsort(criteria_order(trainset.criteria))], low, high)


def distribution(model: "Model", pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """The rating levels, and each pair's probability of each."""
    if not model.predicts_probabilities:
        raise MccfError(f"{model} gives no probabilities. ordinal does.")
    return model._distribution(pairs)
