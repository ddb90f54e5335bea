"""EASE, a linear autoencoder of who rated what, in closed form."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ratings import Ratings
from mccf.data.scale import FIVE_STARS, to_stars
from mccf.messages import Message
from mccf.models.base import BuiltIn, State
from mccf.models.estimator import Estimates, Pairs
from mccf.models.scoring import scores_of_pairs
from mccf.settings import Settings, setting

_SECONDS_PER_CUBED_ITEM = 5e-11


@dataclass(frozen=True)
class EaseSettings(Settings):
    """The settings of `ease`."""

    ridge: float = setting(300.0, "Shrinks the weights between items", 0.01, search=(10.0, 5_000.0))
    rating_power: float = setting(
        0.0, "A rating counts as its share of five stars to this power, so at 0 all count alike", 0, 10, search=(0, 3)
    )


class Ease(BuiltIn):
    """Each item is regressed on all the others, over who rated what. A user's scores are x B.

    B minimises |X - X B|^2 + ridge |B|^2 with a zero diagonal. With P = (X'X + ridge I)^-1, that is
    B_ij = -P_ij / P_jj. It predicts no ratings. A cold user's scores are all 0, so their list is by popularity.

    Steck, "Embarrassingly shallow autoencoders for sparse data", WWW 2019.

    >>> Ease().fit("demo").recommend("g0001", k=3).columns.tolist()
    ['user', 'rank', 'item', 'score']
    """

    name = "ease"
    label = "EASE"
    Options = EaseSettings
    predicts_ratings = False
    takes_new_users = True

    def _memory(self, ratings: Ratings) -> float:
        return super()._memory(ratings) + 24 * ratings.n_items**2

    def _seconds(self, ratings: Ratings) -> float:
        return _SECONDS_PER_CUBED_ITEM * ratings.n_items**3

    def _why_slow(self, ratings: Ratings) -> str:
        return Message(
            f"It inverts a matrix of all {ratings.n_items:,} items.", "Keep fewer items, or use graph-filter."
        )

    def _warm_up(self) -> None:
        import scipy.linalg
        import scipy.sparse  # noqa: F401

    def learn(self, ratings: Ratings, context: Context) -> State:
        from scipy.linalg import cho_factor, lapack

        interactions = self._interactions(np.arange(ratings.n_users))
        gram = (interactions.T @ interactions).toarray(order="F")
        gram[np.diag_indices_from(gram)] += self.settings.ridge
        context.report(Progress(0.2, "inverting"))
        factor, _ = cho_factor(gram, overwrite_a=True)
        inverse, _ = lapack.dpotri(factor, overwrite_c=True)  # it fills only the upper triangle
        upper = np.triu(inverse, 1).astype(np.float32)
        weights = np.add(upper, upper.T, order="C")
        weights /= -np.diag(inverse)
        return {"weights": weights}

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        return self._interactions(users).astype(np.float32) @ self.arrays["weights"]

    def estimate(self, pairs: Pairs) -> Estimates:
        return Estimates(scores_of_pairs(self, pairs))

    def _interactions(self, users: np.ndarray) -> Any:
        """Return these users' rows of X. An item that was rated again counts once, at the mean of its ratings."""
        from scipy.sparse import csr_array

        trainset = self.trainset
        positions, rows = trainset.history(users)
        keys = positions * trainset.n_items + trainset.rated_items[rows]
        cells, cell_of_rating = np.unique(keys, return_inverse=True)
        stars = to_stars(trainset.rated_overall[rows], trainset.scale)
        mean_stars = np.bincount(cell_of_rating, stars) / np.bincount(cell_of_rating)
        strengths = (mean_stars / FIVE_STARS.high) ** self.settings.rating_power
        coordinates = np.divmod(cells, trainset.n_items)
        return csr_array((strengths, coordinates), shape=(len(users), trainset.n_items))
