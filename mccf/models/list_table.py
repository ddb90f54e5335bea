"""The table that `Model.recommend` gives. People whom a model can't tell apart share the work."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mccf.models.estimates import Pairs, predictions
from mccf.models.scoring import top_lists
from mccf.models.trainset import rows_of

if TYPE_CHECKING:
    from mccf.models.base import Model


def list_table(
    model: "Model", ranker: "Model", user_ids: pd.Index, k: int, allowed: np.ndarray | None, include_rated: bool
) -> pd.DataFrame:
    """The lists are in the order of `ranker`'s scores, and the predicted ratings are `model`'s."""
    trainset = model.trainset
    users = trainset.user_codes(user_ids)
    distinct, same_as = np.unique(_first_twins(model, users), return_inverse=True)
    users = users[distinct]
    distinct_ids = user_ids.take(distinct)
    owner, rank, items, scores = top_lists(ranker, users, k, allowed, include_rated, distinct_ids)
    pairs = Pairs(users[owner], items, None, distinct_ids.take(owner), trainset.item_ids.take(items))
    columns = {"user": pairs.user_ids, "rank": rank, "item": pairs.item_ids, "score": scores}
    if model.predicts_ratings:
        columns |= predictions(model, pairs)
    table = pd.DataFrame(columns, copy=False)
    if len(distinct) == len(user_ids):
        return table
    person, rows = rows_of(np.searchsorted(owner, np.arange(len(distinct) + 1)), same_as)
    return table.take(rows).reset_index(drop=True).assign(user=user_ids.take(person))


def _first_twins(model: "Model", users: np.ndarray) -> np.ndarray:
    """For each user, the position of the first who has the very same single rating, or else their own."""
    trainset = model.trainset
    twins = np.arange(len(users))
    details = model._rating_details()
    if details is None:
        return twins
    singles = np.flatnonzero(trainset.history_sizes(users) == 1)
    if len(singles) < 2:
        return twins
    rows = trainset.user_starts[users[singles]]
    keys = np.column_stack([own[rows] for own in (trainset.rated_items, trainset.rated_overall, *details)])
    as_bytes = np.ascontiguousarray(keys).view(f"V{keys[0].nbytes}")[:, 0]
    _, firsts, kinds = np.unique(as_bytes, return_index=True, return_inverse=True)
    twins[singles] = singles[firsts[kinds]]
    return twins
