"""Hand Ratings to scikit-surprise, so that our baselines are the ones that other papers print."""

import gc
from collections import defaultdict
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.data.scale import FIVE_STARS, Scale
from mccf.errors import listing
from mccf.models.base import BuiltIn


class SurpriseModel(BuiltIn):
    """Fitted by Surprise, and then run from arrays taken out of the fitted algorithm."""

    way_to_speed_up: ClassVar[str] = "Keep fewer ratings of the busiest users, or use svd."

    def _memory(self, ratings: Ratings) -> float:
        return super()._memory(ratings) + 250 * len(ratings) + 200 * ratings.n_users  # Surprise's lists of tuples

    def seconds_per_pair(self) -> float:
        """A fit's processor time for each pair of ratings by one user, if it visits those."""
        return 0.0

    def _seconds(self, ratings: Ratings) -> float:
        return self.seconds_per_pair() * history_pairs(np.diff(ratings.user_starts))

    def _why_slow(self, ratings: Ratings) -> str:
        return f"{long_histories(ratings)} {self.way_to_speed_up}"

    def _warm_up(self) -> None:
        import surprise  # noqa: F401


def history_pairs(history_sizes: np.ndarray) -> float:
    """How many ordered pairs of ratings have the same user."""
    return float(np.square(history_sizes, dtype=float).sum())


def long_histories(ratings: Ratings) -> str:
    """The cause of a slow fit, for a message."""
    sizes = np.diff(ratings.user_starts)
    busiest = listing([ratings.user_ids[sizes.argmax()]])
    return f"The time grows with the square of each user's number of ratings, and user {busiest} has {sizes.max():,}."


def working_scale(scale: Scale) -> Scale:
    """Surprise's defaults suit star-like scales, and its SGD diverges on 0 to 100. Others become 1 to 5."""
    return scale if 2 <= scale.span <= 12 else FIVE_STARS


def rescale(values: np.ndarray, source: Scale, target: Scale) -> np.ndarray:
    return values if source == target else target.low + (values - source.low) * (target.span / source.span)


def to_surprise(ratings: Ratings, values: np.ndarray, scale: Scale, with_ids: bool = False) -> Any:
    """Surprise's Trainset of these values, whose inner ids are our codes. Our own methods need no raw ids."""
    from surprise import Trainset

    collecting = gc.isenabled()
    gc.disable()  # it would walk the millions of new tuples again and again
    try:
        by_item = np.argsort(ratings.items, kind="stable")
        item_starts = np.searchsorted(ratings.items[by_item], np.arange(ratings.n_items + 1))
        result = Trainset(
            _grouped(ratings.items, values, ratings.user_starts),
            _grouped(ratings.users[by_item], values[by_item], item_starts),
            ratings.n_users,
            ratings.n_items,
            len(ratings),
            tuple(scale),
            _codes_by_id(ratings.user_ids) if with_ids else {},
            _codes_by_id(ratings.item_ids) if with_ids else {},
        )
    finally:
        if collecting:
            gc.enable()
    return result


def _codes_by_id(ids: pd.Index) -> dict[str, int]:
    return {raw: code for code, raw in enumerate(ids.tolist())}


def _grouped(others: np.ndarray, values: np.ndarray, starts: np.ndarray) -> dict[int, list[tuple[int, float]]]:
    pairs = list(zip(others.tolist(), values.tolist(), strict=True))
    return defaultdict(list, enumerate(pairs[start:end] for start, end in pairwise(starts.tolist())))
