"""Any Surprise algorithm as a Model, so that it can join a comparison."""

import copy
from typing import Any

import numpy as np

from mccf.context import Artifact, Context
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.models.base import Estimates, Model, Pairs
from mccf.models.surprise.bridge import to_surprise
from mccf.storage.files import Arrays


class SurpriseAlgorithm(Model):
    """It sees the ratings on their own scale, and predicts pair by pair through its own `predict`."""

    def __init__(self, algorithm: Any) -> None:
        from surprise import AlgoBase

        if not isinstance(algorithm, AlgoBase):
            raise MccfError(
                f"A method is a name, an mccf.Model or a Surprise algorithm, not a {type(algorithm).__name__}."
            )
        super().__init__()
        self.algorithm_object = algorithm

    def learn(self, ratings: Ratings, context: Context) -> Arrays:
        self.fitted = copy.deepcopy(self.algorithm_object)
        if getattr(self.fitted, "random_state", 0) is None:
            self.fitted.random_state = self.seed
        self.fitted.verbose = False
        rows = to_surprise(ratings, ratings.overall, ratings.scale)
        rows._raw2inner_id_users.update(enumerate(range(ratings.n_users)))
        rows._raw2inner_id_items.update(enumerate(range(ratings.n_items)))
        self.fitted.fit(rows)
        return {}

    def estimate(self, pairs: Pairs) -> Estimates:
        codes = zip(pairs.users.tolist(), pairs.items.tolist(), strict=True)
        return Estimates(np.array([self.fitted.predict(user, item, clip=False).est for user, item in codes], float))

    def stored(self) -> Artifact:
        raise MccfError("A Surprise object is code, not data, so it can't be saved as an mccf model.")
