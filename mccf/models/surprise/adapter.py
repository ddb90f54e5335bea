"""Wrap any Surprise algorithm as a `Model`, so that it can join a comparison."""

import copy
from typing import Any

import numpy as np
import pandas as pd

from mccf.context import Context
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.models.base import Model, State
from mccf.models.estimator import Estimates, Pairs
from mccf.models.surprise.bridge import to_surprise
from mccf.models.trainset import COLD


class SurpriseAlgorithm(Model):
    """A user's Surprise algorithm. It sees the data's own scale and ids, and predicts pair by pair."""

    reads = ()
    clips_before_ranking = True

    def __init__(self, algorithm: Any) -> None:
        from surprise import AlgoBase

        if not isinstance(algorithm, AlgoBase):
            raise MccfError(
                f"A method is a name, an mccf.Model or a Surprise algorithm, not a {type(algorithm).__name__}."
            )
        self.algorithm = algorithm

    def __str__(self) -> str:
        return type(self.algorithm).__name__

    def learn(self, ratings: Ratings, context: Context) -> State:
        fitted = copy.deepcopy(self.algorithm)
        if getattr(fitted, "random_state", 0) is None:
            fitted.random_state = self.seed
        fitted.verbose = False
        fitted.fit(to_surprise(ratings, ratings.overall, ratings.scale, with_ids=True))
        return {"algorithm": fitted}

    def estimate(self, pairs: Pairs) -> Estimates:
        users = _raw_ids(pairs.users, pairs.user_ids, self.trainset.user_ids)
        items = _raw_ids(pairs.items, pairs.item_ids, self.trainset.item_ids)
        predict = self.arrays["algorithm"].predict
        estimates = [predict(user, item, clip=False).est for user, item in zip(users, items, strict=True)]
        return Estimates(np.array(estimates, float))


def _raw_ids(codes: np.ndarray, given_ids: pd.Index | None, known_ids: pd.Index) -> list[str]:
    """Return the ids behind these codes. A cold one whose id was not given becomes "", which Surprise doesn't know."""
    if given_ids is not None:
        return given_ids.tolist()
    return known_ids.take(codes).where(codes != COLD, "").tolist()
