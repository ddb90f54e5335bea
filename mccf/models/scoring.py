"""A fitted model's scores for the whole catalogue, and the lists that follow from them."""

import copy
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from mccf.data.ids import as_ids
from mccf.data.order import criteria_order
from mccf.data.ratings import Ratings
from mccf.errors import MccfError, check_choice, listing
from mccf.models.estimates import Pairs, spread
from mccf.models.trainset import STRANGER
from mccf.ranking import top_k

if TYPE_CHECKING:
    from mccf.models.base import Model

AnyModel = TypeVar("AnyModel", bound="Model")
_SCORES_AT_ONCE = 2**19
_BLOCKS_IN_A_PART = 2
RANKINGS = ("chance", "rating")


def score_items(model: "Model", users: np.ndarray) -> np.ndarray:
    """A row a user and a column an item, rated or not."""
    return _in_own_precision(model, users).astype(float, copy=False)


def _in_own_precision(model: "Model", users: np.ndarray) -> np.ndarray:
    """32-bit scores stay so, since ranking them takes half the time."""
    scores = np.asarray(model._score_items(users))
    return np.require(scores, np.float32 if scores.dtype == np.float32 else float, ["W", "O"])


def ranked_by(model: "Model", rank_by: str | None) -> "Model":
    """The model whose scores give this order. None is the method's own."""
    if rank_by is None:
        return model
    check_choice("ranking", rank_by, RANKINGS)
    if rank_by == "chance":
        if not model.ranks_by_chance:
            raise MccfError(f"{model} can't rank by the chance of picking and liking an item. hybrid can.")
        return model
    if not model.predicts_ratings:
        raise MccfError(f"{model} predicts no ratings, so it can't rank by them.")
    return model._by_rating()


def allowed_items(model: "Model", among: Any) -> np.ndarray | None:
    """A mask of these items. One that the model has never seen can't be scored, and is skipped."""
    if among is None:
        return None
    ids = as_ids(among)
    allowed = model.trainset.item_ids.isin(ids)
    if len(ids) and not allowed.any():
        raise MccfError(f"The model knows none of the items in `among=`: {listing(ids, most=5)}.")
    return allowed


def newly_rated(model: "Model", user_id: str) -> np.ndarray:
    """The codes of the items that this person has rated since the fit of a model that can't learn from them."""
    later = model.trainset.rated_since
    return np.empty(0, int) if later is None else later.by(as_ids(user_id))[1]


def score_blocks(
    model: "Model",
    users: np.ndarray,
    include_rated: bool = False,
    user_ids: pd.Index | None = None,
    include_removed: bool = False,
) -> Iterator[tuple[int, np.ndarray]]:
    """Scores for a block of users at a time, with its start. An item that the user has rated, or that is gone, is -inf.

    With `user_ids`, that also holds for what strangers have rated since the fit.
    """
    trainset = model.trainset
    if trainset.rated_since and user_ids is None:
        user_ids = trainset.user_ids.take(users).where(users != STRANGER)
    size = _block_size(model)
    of_strangers = score_items(model, np.array([STRANGER])) if (users == STRANGER).any() else None
    for start in range(0, len(users), size):
        block = users[start : start + size]
        is_known = block != STRANGER
        if of_strangers is None or is_known.all():
            scores = _in_own_precision(model, block)
        else:
            scores = np.repeat(of_strangers, len(block), axis=0)
            if is_known.any():
                scores[is_known] = score_items(model, block[is_known])
        if not include_rated:
            owner, rows = trainset.history(block)
            scores[owner, trainset.rated_items[rows]] = -np.inf
            if trainset.rated_since and user_ids is not None:
                scores[trainset.rated_since.by(user_ids[start : start + size])] = -np.inf
        if not include_removed:
            scores[:, trainset.removed_items] = -np.inf
        yield start, scores


def top_lists(
    model: "Model",
    users: np.ndarray,
    k: int,
    allowed: np.ndarray | None = None,
    include_rated: bool = False,
    user_ids: pd.Index | None = None,
) -> tuple[np.ndarray, ...]:
    """The lists as four columns: the user's position in `users`, rank, item code and score."""
    trainset = model.trainset
    order = trainset.alike_together(users)

    def lists_of(positions: np.ndarray) -> list[tuple[np.ndarray, ...]]:
        lists = []
        ids = None if user_ids is None or not trainset.rated_since else user_ids.take(positions)
        for start, scores in score_blocks(model, users[positions], include_rated, ids):
            if allowed is not None:
                scores[:, ~allowed] = -np.inf
            owner, *rest = top_k(scores, k, trainset.tie_rank)
            lists.append((positions[owner + start], *rest))
        return lists

    size = _BLOCKS_IN_A_PART * _block_size(model)
    parts = spread(model, lists_of, [order[start : start + size] for start in range(0, len(users), size)])
    no_codes = np.empty(0, int)
    lists = [(no_codes, no_codes, no_codes, np.empty(0)), *(block for part in parts for block in part)]
    columns = [np.concatenate(column) for column in zip(*lists, strict=True)]
    as_asked = np.argsort(columns[0], kind="stable")
    return tuple(column[as_asked] for column in columns)


def scores_of_pairs(model: "Model", pairs: Pairs) -> np.ndarray:
    """For a method that scores whole catalogues and no single pairs. An unknown item gets 0."""
    users, position = np.unique(pairs.users, return_inverse=True)
    known = np.flatnonzero(pairs.items != STRANGER)
    known = known[np.argsort(position[known], kind="stable")]
    scores = np.zeros(len(pairs))
    for start, block in score_blocks(model, users, include_rated=True, include_removed=True):
        chosen = known[slice(*np.searchsorted(position[known], [start, start + len(block)]))]
        scores[chosen] = block[position[chosen] - start, pairs.items[chosen]]
    return scores


def _block_size(model: "Model") -> int:
    return max(16, _SCORES_AT_ONCE // model.trainset.n_items)


def with_users(model: AnyModel, ratings: Ratings | None) -> AnyModel:
    """A copy of the model whose users are the people in these ratings, which have its item codes."""
    other = copy.copy(model)
    other._trainset = model.trainset.with_users(ratings)
    if ratings is None:
        return other
    if not model.takes_new_users:
        raise MccfError(f"{model} can't take in new people without retraining. hybrid and ordinal can.")
    other.arrays = model.arrays | model._learn_users(ratings.with_criteria(criteria_order(ratings.criteria)))
    other._rebuild()
    return other
