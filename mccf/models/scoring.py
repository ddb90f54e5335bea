"""Score the whole catalogue with a fitted model, and make recommendation lists from the scores."""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ids import as_ids
from mccf.data.order import criteria_order
from mccf.data.ratings import Ratings
from mccf.errors import MccfError, check_choice, listing
from mccf.messages import Text
from mccf.models.estimator import AnyModel, Estimator, Pairs, about_model, map_parts, predictions
from mccf.models.trainset import COLD, ItemsByUser, distinct_rows, rows_of_groups
from mccf.ranking import top_k

Columns = tuple[np.ndarray, ...]

RANKINGS = ("chance", "rating")
_SCORES_AT_ONCE = 2**20
_BLOCKS_IN_A_PART = 2


def ranked_by(model: Estimator, rank_by: str | None) -> Any:
    """Return the model whose scores give the order that `rank_by` names. None keeps the method's own order."""
    if rank_by is None:
        return model
    check_choice("ranking", rank_by, RANKINGS)
    if rank_by == "chance":
        if not model.ranks_by_chance:
            cause = about_model(model, "can't rank by the chance of picking and liking an item.")
            raise MccfError(cause, "hybrid can.")
        return model
    if not model.predicts_ratings:
        raise MccfError(about_model(model, "predicts no ratings, so it can't rank by them."))
    return model._by_rating()


@dataclass(frozen=True)
class Candidates:
    """The items that lists may hold: those in a mask, less what is excluded for each user."""

    allowed: np.ndarray | None = None
    excluded: ItemsByUser | None = None

    @classmethod
    def of(cls, model: Estimator, among: Any = None, exclude: Any = None) -> "Candidates":
        """Check the options of a list. Ids that the model has never seen are skipped."""
        trainset = model.trainset
        candidates = cls()
        if among is not None:
            ids = as_ids(among)
            candidates = cls(trainset.item_ids.isin(ids))
            if len(ids) and not trainset.item_ids.isin(ids).any():
                raise MccfError(Text("The model knows none of the items in {among}: {ids}.", ids=listing(ids, most=5)))
        if exclude is None:
            return candidates
        if not isinstance(exclude, pd.DataFrame | Mapping):
            return candidates.within(~trainset.item_ids.isin(as_ids(exclude)))
        if "user" not in exclude or "item" not in exclude:
            raise MccfError(Text("{exclude} takes item ids, or a table with the columns user and item."))
        pairs = pd.DataFrame(exclude)
        items = trainset.item_codes(as_ids(pairs["item"]))
        users, user_ids = pd.factorize(as_ids(pairs["user"])[items != COLD])
        starts = np.append(0, np.bincount(users).cumsum())
        return cls(candidates.allowed, ItemsByUser(user_ids, starts, items[items != COLD][np.argsort(users)]))

    def within(self, is_allowed: np.ndarray) -> "Candidates":
        """Return those that are also in this mask."""
        if is_allowed.all():
            return self
        return Candidates(is_allowed if self.allowed is None else is_allowed & self.allowed, self.excluded)

    def rule_out(self, scores: np.ndarray, user_ids: pd.Index | None) -> None:
        """Set the scores of all other items to -inf. There is a row of scores for each of the ids."""
        if self.allowed is not None:
            scores[:, ~self.allowed] = -np.inf
        if self.excluded is not None and user_ids is not None:
            scores[self.excluded.of_users(user_ids)] = -np.inf


ALL_ITEMS = Candidates()


def newly_rated(model: Estimator, user_id: str) -> np.ndarray:
    """Return the codes of the items that a user has rated since the fit of a model that can't learn from them."""
    rated_since = model.trainset.rated_since
    if rated_since is None:
        return np.empty(0, int)
    _, items = rated_since.of_users(as_ids(user_id))
    return items


def check_takes_new_users(model: Estimator) -> None:
    """Refuse a method that can't make a list from a new person's ratings. It need not be fitted."""
    if not model.takes_new_users:
        raise MccfError(about_model(model, "can't take in new people without retraining."), "hybrid and ordinal can.")


def with_users(model: AnyModel, ratings: Ratings | None) -> AnyModel:
    """Return a copy of the model whose users are those of these ratings, which must have its item codes."""
    folded_in = copy.copy(model)
    folded_in._trainset = model.trainset.with_users(ratings)
    if ratings is None:
        return folded_in
    check_takes_new_users(model)
    sorted_ratings = ratings.with_criteria(criteria_order(ratings.criteria))
    folded_in.arrays = model.arrays | model._learn_users(sorted_ratings)
    folded_in._rebuild()
    return folded_in


def score_blocks(
    model: Estimator,
    users: np.ndarray,
    include_rated: bool = False,
    user_ids: pd.Index | None = None,
    include_removed: bool = False,
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield every item's score for a block of users at a time, after the block's start in `users`.

    An item that the user has rated, or that has been removed, scores -inf. With `user_ids`, that also holds for what
    cold users have rated since the fit.
    """
    trainset = model.trainset
    if trainset.rated_since and user_ids is None:
        user_ids = trainset.user_ids.take(users).where(users != COLD)
    cold_scores = None
    if (users == COLD).any():
        cold_scores = _item_scores(model, np.array([COLD])).astype(float, copy=False)

    block_size = _block_size(model)
    for start in range(0, len(users), block_size):
        block = slice(start, start + block_size)
        scores = _block_scores(model, users[block], cold_scores)
        if not include_rated:
            positions, rows = trainset.history(users[block])
            scores[positions, trainset.rated_items[rows]] = -np.inf
            if trainset.rated_since and user_ids is not None:
                scores[trainset.rated_since.of_users(user_ids[block])] = -np.inf
        if not include_removed:
            scores[:, trainset.removed_items] = -np.inf
        yield start, scores


def scores_of_pairs(model: Estimator, pairs: Pairs) -> np.ndarray:
    """Return the pairs' scores, for a method that can only score whole catalogues. A cold item gets 0."""
    users, user_positions = np.unique(pairs.users, return_inverse=True)
    known = np.flatnonzero(pairs.items != COLD)
    known = known[np.argsort(user_positions[known], kind="stable")]
    sorted_positions = user_positions[known]
    scores = np.zeros(len(pairs))
    for start, block in score_blocks(model, users, include_rated=True, include_removed=True):
        first, end = np.searchsorted(sorted_positions, [start, start + len(block)])
        in_block = known[first:end]
        scores[in_block] = block[user_positions[in_block] - start, pairs.items[in_block]]
    return scores


def top_lists(
    model: Estimator,
    users: np.ndarray,
    k: int,
    candidates: Candidates = ALL_ITEMS,
    include_rated: bool = False,
    user_ids: pd.Index | None = None,
) -> Columns:
    """Return each user's best k items as four columns: the user's position in `users`, rank, item code and score."""
    trainset = model.trainset

    def lists_of(positions: np.ndarray) -> list[Columns]:
        ids = None
        if (trainset.rated_since or candidates.excluded) and user_ids is not None:
            ids = user_ids.take(positions)
        blocks: list[Columns] = []
        for start, scores in score_blocks(model, users[positions], include_rated, ids):
            candidates.rule_out(scores, None if ids is None else ids[start : start + len(scores)])
            rows, ranks, items, best_scores = top_k(scores, k, trainset.tie_rank)
            blocks.append((positions[start + rows], ranks, items, best_scores))
        return blocks

    order = trainset.scoring_order(users)
    part_size = _BLOCKS_IN_A_PART * _block_size(model)
    parts = [order[start : start + part_size] for start in range(0, len(users), part_size)]
    no_codes = np.empty(0, int)
    blocks: list[Columns] = [(no_codes, no_codes, no_codes, np.empty(0))]  # in case there are no users
    for part_blocks in map_parts(model, lists_of, parts):
        blocks += part_blocks

    columns = [np.concatenate(column) for column in zip(*blocks, strict=True)]
    in_given_order = np.argsort(columns[0], kind="stable")
    return tuple(column[in_given_order] for column in columns)


def list_table(
    model: Estimator, ranker: Estimator, user_ids: pd.Index, k: int, candidates: Candidates, include_rated: bool
) -> pd.DataFrame:
    """Return the table of `Model.recommend`, in the order of `ranker`'s scores, with `model`'s predicted ratings.

    Users whom the model can't tell apart get their list from one computation.
    """
    trainset = model.trainset
    users = trainset.user_codes(user_ids)
    equivalents = np.arange(len(users)) if candidates.excluded else _first_equivalents(model, users)
    distinct, list_of_user = np.unique(equivalents, return_inverse=True)
    users = users[distinct]
    distinct_ids = user_ids.take(distinct)

    positions, ranks, items, scores = top_lists(ranker, users, k, candidates, include_rated, distinct_ids)
    pairs = Pairs(users[positions], items, None, distinct_ids.take(positions), trainset.item_ids.take(items))
    columns = {"user": pairs.user_ids, "rank": ranks, "item": pairs.item_ids, "score": scores}
    if model.predicts_ratings:
        columns |= predictions(model, pairs)
    table = pd.DataFrame(columns, copy=False)
    if len(distinct) == len(user_ids):
        return table

    list_starts = np.searchsorted(positions, np.arange(len(distinct) + 1))
    user_positions, rows = rows_of_groups(list_starts, list_of_user)
    table = table.take(rows).reset_index(drop=True)
    return table.assign(user=user_ids.take(user_positions))


def _first_equivalents(model: Estimator, users: np.ndarray) -> np.ndarray:
    """Return, for each user, the position of the first who has the very same single rating, or else their own."""
    trainset = model.trainset
    equivalents = np.arange(len(users))
    details = model._rating_details()
    if details is None:
        return equivalents
    singles = np.flatnonzero(trainset.history_sizes(users) == 1)
    if len(singles) < 2:
        return equivalents

    rows = trainset.user_starts[users[singles]]
    columns = [trainset.rated_items, trainset.rated_overall, *details]
    keys = np.column_stack([column[rows] for column in columns])
    firsts, inverse = distinct_rows(keys)
    equivalents[singles] = singles[firsts[inverse]]
    return equivalents


def _block_size(model: Estimator) -> int:
    return max(16, _SCORES_AT_ONCE // model.trainset.n_items)


def _block_scores(model: Estimator, users: np.ndarray, cold_scores: np.ndarray | None) -> np.ndarray:
    """Return these users' scores. All cold users get `cold_scores`, which are computed only once."""
    is_known = users != COLD
    if cold_scores is None or is_known.all():
        return _item_scores(model, users)
    scores = np.repeat(cold_scores, len(users), axis=0)
    if is_known.any():
        scores[is_known] = _item_scores(model, users[is_known])
    return scores


def _item_scores(model: Estimator, users: np.ndarray) -> np.ndarray:
    """Return every item's score in an array that may be overwritten. 32-bit scores stay so, and rank twice as fast."""
    scores = np.asarray(model._score_items(users))
    dtype = np.float32 if scores.dtype == np.float32 else float
    return np.require(scores, dtype, ["WRITEABLE", "OWNDATA"])
