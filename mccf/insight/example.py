"""Choosing the item that the pages show first, as an example of what advice looks like."""

from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.insight.measures import is_value_for_money

_MAX_CANDIDATES = 20
_MIN_REVIEWERS = 30


def example_item(ratings: Ratings) -> str:
    """Return the id of the much-reviewed item with the clearest weak spot: a criterion that matters, and lags."""
    reviewers = np.bincount(ratings.items[~ratings.is_repeat])
    candidates = np.argsort(-reviewers, kind="stable")[:_MAX_CANDIDATES]
    min_reviewers = min(reviewers.max(), _MIN_REVIEWERS)
    candidates = candidates[reviewers[candidates] >= min_reviewers]

    is_fixable = [not is_value_for_money(name) for name in ratings.criteria]
    scores = pd.DataFrame(ratings.criteria_values[:, is_fixable])
    rows = np.isin(ratings.items, candidates)
    item_means = scores[rows].groupby(ratings.items[rows]).mean()
    shortfall = ((scores.mean() - item_means) / scores.std()).loc[candidates]
    # A weak spot lags the other items, and also the item's other criteria.
    weakness = shortfall.sub(shortfall.median(axis=1), axis=0).clip(upper=shortfall)

    weights: Any = 1
    if ratings.has_overall:
        correlations = scores.assign(overall=ratings.overall).corr()["overall"]
        weights = correlations.drop("overall").clip(lower=0) ** 2
    worst_weakness = (weakness * weights).max(axis=1).fillna(0)
    evidence = worst_weakness * np.sqrt(reviewers[candidates])
    return ratings.item_ids[evidence.idxmax()]
