"""Which item to show first."""

from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.insight.measures import is_verdict

_MOST_REVIEWED = 20
_FEWEST_REVIEWS = 30


def telling_item(ratings: Ratings) -> str:
    """Of the most reviewed items, the one with the clearest weak spot: a criterion that matters, and lags the rest."""
    counts = np.bincount(ratings.items[~ratings.is_repeat])  # of people
    candidates = np.argsort(-counts, kind="stable")[:_MOST_REVIEWED]
    candidates = candidates[counts[candidates] >= min(counts.max(), _FEWEST_REVIEWS)]
    values = pd.DataFrame(ratings.criteria_values[:, [not is_verdict(name) for name in ratings.criteria]])
    rows = np.isin(ratings.items, candidates)
    gaps = ((values.mean() - values[rows].groupby(ratings.items[rows]).mean()) / values.std()).loc[candidates]
    stands_out = gaps.sub(gaps.median(axis=1), axis=0).clip(upper=gaps)
    weights: Any = 1
    if ratings.has_overall:
        weights = values.assign(overall=ratings.overall).corr()["overall"].drop("overall").clip(lower=0) ** 2
    clearness = (stands_out * weights).max(axis=1).fillna(0) * np.sqrt(counts[candidates])
    return ratings.item_ids[clearness.idxmax()]
