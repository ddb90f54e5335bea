"""Any Surprise algorithm as a Model, so that it can join a comparison."""

import copy
from typing import Any

import numpy as np
import pandas as pd

from mccf.context import Context
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.models.base import Model, State
from mccf.models.estimates import Estimates, Pairs
from mccf.models.surprise.bridge import to_surprise
from mccf.models.trainset import STRANGER


class SurpriseAlgorithm(Model):
    """It sees the ratings on their own scale and under their own ids, and predicts pair by pair."""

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


def _raw_ids(codes: np.ndarray, given: pd.Index | None, known: pd.Index) -> list[str]:
    return (known.take(codes).where(codes != STRANGER, "") if given is None else given).tolist()
