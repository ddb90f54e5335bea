"""Show one user's held-out ratings beside the predictions that were made without them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.attributes import item_table
from mccf.data.ids import as_text
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.run import Run

# By whether the item was relevant, and whether it was recommended.
_OUTCOMES = np.array([["rightly left out", "false alarm"], ["missed", "hit"]])


def held_out(ratings: Ratings, by_method: Mapping[str, list[Run]], user: Any, config: EvalConfig) -> pd.DataFrame:
    """Return a row for each method and held-out rating of a user, with the prediction and its outcome."""
    user_id = as_text(user)
    (user_code,) = ratings.user_ids.get_indexer([user_id])
    if user_code < 0:
        raise MccfError(f"{user_id!r} is an unknown {ratings.about.user_noun}, with no held-out ratings.")

    records = []
    for method, runs in by_method.items():
        for run in runs:
            fold = run.job["fold"] + 1
            for values in _test_rows(run, user_code, config):
                records.append((method, fold, *values))
    frame = pd.DataFrame(records, columns=["method", "fold", "row", "truth", "expected", "outcome"])

    item_codes = ratings.items[frame["row"].to_numpy(int)]
    item_ids = ratings.item_ids.take(item_codes)
    names = item_table(ratings, item_ids.unique())["name"]
    frame.insert(3, "item", item_ids)
    frame.insert(4, "name", names.reindex(item_ids).to_numpy())
    return frame


def _test_rows(run: Run, user_code: int, config: EvalConfig) -> list[tuple[Any, ...]]:
    """Return the row number, true rating, expected rating and outcome of each of a user's test ratings."""
    start, stop = np.searchsorted(run.arrays["users"], [user_code, user_code + 1])
    rows = run.arrays["rows"][start:stop]
    truth = run.arrays["truth"][start:stop]
    expected = run.arrays["expected"][start:stop]
    scores = run.arrays.get("score", run.arrays["expected"])[start:stop]

    best_first = np.argsort(-scores, kind="stable")  # ties stay in the order of item ids
    positions = np.argsort(best_first)
    is_recommended = (positions < config.k) & (expected >= config.threshold)
    is_relevant = truth >= config.threshold
    outcomes = _OUTCOMES[is_relevant.astype(int), is_recommended.astype(int)]
    return list(zip(rows, truth, expected, outcomes.tolist(), strict=True))
