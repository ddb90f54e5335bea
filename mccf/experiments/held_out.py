"""Was it right? One user's held-out ratings beside the predictions that were made without them."""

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
    """A row a method and rating. Tied predictions are listed in the order of item ids."""
    (code,) = ratings.user_ids.get_indexer([as_text(user)])
    if code < 0:
        raise MccfError(f"{as_text(user)!r} is an unknown {ratings.about.user_noun}, with no held-out ratings.")
    found = []
    for method, runs in by_method.items():
        for run in runs:
            own = slice(*np.searchsorted(run.arrays["users"], [code, code + 1]))
            rows, truth, expected = (run.arrays[name][own] for name in ("rows", "truth", "expected"))
            places = np.argsort(np.argsort(-run.arrays.get("score", run.arrays["expected"])[own], kind="stable"))
            recommended = (places < config.k) & (expected >= config.threshold)
            outcomes = _OUTCOMES[(truth >= config.threshold).astype(int), recommended.astype(int)]
            for values in zip(rows, truth, expected, outcomes.tolist(), strict=True):
                found.append((method, run.job["fold"] + 1, *values))
    frame = pd.DataFrame(found, columns=["method", "fold", "row", "truth", "expected", "outcome"])
    ids = ratings.item_ids.take(ratings.items[frame["row"].to_numpy(int)])
    frame.insert(3, "item", ids)
    frame.insert(4, "name", item_table(ratings, ids.unique())["name"].reindex(ids).to_numpy())
    return frame
