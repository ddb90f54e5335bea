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
from mccf.messages import Message
from mccf.models.base import BuiltIn


class SurpriseModel(BuiltIn):
    """A method that Surprise fits, and that then predicts from arrays taken out of the fitted algorithm."""

    speed_remedy: ClassVar[str] = "Keep fewer ratings of the busiest users, or use svd."

    def _memory(self, ratings: Ratings) -> float:
        return super()._memory(ratings) + 250 * len(ratings) + 200 * ratings.n_users  # Surprise's lists of tuples

    def seconds_per_pair(self) -> float:
        """Return a fit's processor time for each pair of ratings by one user, or 0 if it doesn't visit those."""
        return 0.0

    def _seconds(self, ratings: Ratings) -> float:
        return self.seconds_per_pair() * count_history_pairs(np.diff(ratings.user_starts))

    def _why_slow(self, ratings: Ratings) -> str:
        return Message(long_history_cause(ratings), self.speed_remedy)

    def _warm_up(self) -> None:
        import surprise  # noqa: F401


def count_history_pairs(history_sizes: np.ndarray) -> float:
    """Count the ordered pairs of ratings that have the same user."""
    return float(np.square(history_sizes, dtype=float).sum())


def long_history_cause(ratings: Ratings) -> str:
    """Return a sentence that names the busiest user as the cause of a slow fit."""
    sizes = np.diff(ratings.user_starts)
    busiest = listing([ratings.user_ids[sizes.argmax()]])
    return f"The time grows with the square of each user's number of ratings, and user {busiest} has {sizes.max():,}."


def working_scale(scale: Scale) -> Scale:
    """Return the scale to fit on. Surprise's defaults suit star-like scales, and its SGD diverges on 0 to 100."""
    return scale if 2 <= scale.span <= 12 else FIVE_STARS


def rescale(values: np.ndarray, source: Scale, target: Scale) -> np.ndarray:
    """Map values linearly from one scale to another."""
    if source == target:
        return values
    return target.low + (values - source.low) * (target.span / source.span)


def to_surprise(ratings: Ratings, values: np.ndarray, scale: Scale, with_ids: bool = False) -> Any:
    """Return Surprise's Trainset of these values, whose inner ids are our codes. Our own methods need no raw ids."""
    from surprise import Trainset

    was_collecting = gc.isenabled()
    gc.disable()  # it would walk the millions of new tuples again and again
    try:
        by_item = np.argsort(ratings.items, kind="stable")
        item_starts = np.searchsorted(ratings.items[by_item], np.arange(ratings.n_items + 1))
        return Trainset(
            ur=_grouped(ratings.items, values, ratings.user_starts),
            ir=_grouped(ratings.users[by_item], values[by_item], item_starts),
            n_users=ratings.n_users,
            n_items=ratings.n_items,
            n_ratings=len(ratings),
            rating_scale=tuple(scale),
            raw2inner_id_users=_codes_by_id(ratings.user_ids) if with_ids else {},
            raw2inner_id_items=_codes_by_id(ratings.item_ids) if with_ids else {},
        )
    finally:
        if was_collecting:
            gc.enable()


def _codes_by_id(ids: pd.Index) -> dict[str, int]:
    return {raw: code for code, raw in enumerate(ids.tolist())}


def _grouped(codes: np.ndarray, values: np.ndarray, starts: np.ndarray) -> dict[int, list[tuple[int, float]]]:
    """Return the (code, value) pairs of each run of rows, by the run's number."""
    pairs = list(zip(codes.tolist(), values.tolist(), strict=True))
    groups = (pairs[start:end] for start, end in pairwise(starts.tolist()))
    return defaultdict(list, enumerate(groups))
