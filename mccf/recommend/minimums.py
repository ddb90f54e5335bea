"""Many people's lists under minimums, without predicting every criterion of every item for each of them."""

import numpy as np
import pandas as pd

from mccf.models.base import Model
from mccf.models.estimates import Pairs
from mccf.models.scoring import score_blocks
from mccf.ranking import top_k
from mccf.recommend.criteria import Criteria

_DEEPER = 3  # times as far down a list at each step


def lists_with_minimums(
    model: Model,
    user_ids: pd.Index,
    k: int,
    allowed: np.ndarray,
    include_rated: bool,
    criteria: Criteria,
    floors: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """As `top_lists`, with only the items whose criteria reach the floors for that person."""
    users = model.trainset.user_codes(user_ids)
    lists = []
    for start, scores in score_blocks(model, users, include_rated, user_ids):
        scores[:, ~allowed] = -np.inf
        passed = _passing_scores(model, users[start : start + len(scores)], scores, k, criteria, floors)
        owner, *rest = top_k(passed, k, model.trainset.tie_rank)
        lists.append((owner + start, *rest))
    return tuple(np.concatenate(column) for column in zip(*lists, strict=True))


def _passing_scores(
    model: Model, users: np.ndarray, unchecked: np.ndarray, k: int, criteria: Criteria, floors: np.ndarray
) -> np.ndarray:
    """Go down each list until k items have passed. The rest get -inf."""
    passed = np.full_like(unchecked, -np.inf)
    short = np.arange(len(users))
    depth = 2 * k
    while len(short):
        owner, _, items, scores = top_k(unchecked[short], depth, model.trainset.tie_rank)
        if not len(items):
            break
        rows = short[owner]
        passes = (criteria.expected(model, Pairs(users[rows], items)) >= floors).all(axis=1)
        passed[rows[passes], items[passes]] = scores[passes]
        unchecked[rows, items] = -np.inf
        short = short[np.isfinite(passed[short]).sum(axis=1) < k]
        depth *= _DEEPER
    return passed
