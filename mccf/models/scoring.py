"""A fitted model's scores for the whole catalogue, and the lists that follow from them."""

import copy
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from mccf.data.order import criteria_order
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.models.trainset import STRANGER
from mccf.ranking import top_k

if TYPE_CHECKING:
    from mccf.models.base import Model

AnyModel = TypeVar("AnyModel", bound="Model")
_SCORES_AT_ONCE = 2**19


def score_items(model: "Model", users: np.ndarray) -> np.ndarray:
    """A row a user and a column an item, rated or not."""
    return np.require(model._score_items(users), float, ["W", "O"])


def score_blocks(model: "Model", users: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Scores for a block of users at a time, with its start. An item that the user has rated is -inf."""
    trainset = model.trainset
    size = max(16, _SCORES_AT_ONCE // trainset.n_items)
    of_strangers = score_items(model, np.array([STRANGER])) if (users == STRANGER).any() else None
    for start in range(0, len(users), size):
        block = users[start : start + size]
        is_known = block != STRANGER
        if of_strangers is None or is_known.all():
            scores = score_items(model, block)
        else:
            scores = np.repeat(of_strangers, len(block), axis=0)
            if is_known.any():
                scores[is_known] = score_items(model, block[is_known])
        owner, rows = trainset.history(block)
        scores[owner, trainset.rated_items[rows]] = -np.inf
        yield start, scores


def top_lists(model: "Model", users: np.ndarray, k: int, allowed: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
    """The lists as four columns: the user's position in `users`, rank, item code and score."""
    no_codes = np.empty(0, int)
    lists: list[tuple[np.ndarray, ...]] = [(no_codes, no_codes, no_codes, np.empty(0))]
    for start, scores in score_blocks(model, users):
        if allowed is not None:
            scores[:, ~allowed] = -np.inf
        owner, *rest = top_k(scores, k, model.trainset.tie_rank)
        lists.append((owner + start, *rest))
    return tuple(np.concatenate(column) for column in zip(*lists, strict=True))


def with_users(model: AnyModel, ratings: Ratings | None) -> AnyModel:
    """A copy of the model whose users are the people in these ratings, which have its item codes."""
    other = copy.copy(model)
    other._trainset = model.trainset.with_users(ratings)
    if ratings is None:
        return other
    if not model.takes_new_users:
        raise MccfError(f"{model} can't take in new people without retraining. ordinal can.")
    other.arrays = model.arrays | model._learn_users(ratings.with_criteria(criteria_order(ratings.criteria)))
    other._rebuild()
    return other
