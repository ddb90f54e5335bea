"""Surprise's BaselineOnly, SVD and SVD++. Each predicts mean + user bias + item bias + user . item."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mccf.context import Context
from mccf.data.ratings import Ratings
from mccf.data.scale import Scale
from mccf.models.base import State
from mccf.models.equal_ratings import exact_mean, varies
from mccf.models.estimator import Estimates, Pairs
from mccf.models.ridge import ridge_by_group
from mccf.models.surprise.bridge import SurpriseModel, rescale, to_surprise, working_scale
from mccf.models.trainset import with_cold_row
from mccf.settings import Settings, setting
from mccf.storage.files import Arrays

_SECONDS_PER_FACTOR_STEP = 1.3e-9


@dataclass(frozen=True)
class BaselineSettings(Settings):
    """The settings of `baseline`."""

    n_epochs: int = setting(10, "Rounds of alternating least squares for the biases", 1, 10_000, label="Epochs")
    reg_u: float = setting(15.0, "Shrinks user biases toward 0", label="User penalty", search=(0.3, 100))
    reg_i: float = setting(10.0, "Shrinks item biases toward 0", label="Item penalty", search=(0.3, 100))

    @property
    def bsl_options(self) -> dict[str, float]:
        """These settings as Surprise takes them."""
        return {"n_epochs": self.n_epochs, "reg_u": self.reg_u, "reg_i": self.reg_i}


@dataclass(frozen=True)
class SvdSettings(Settings):
    """The settings of `svd`."""

    n_factors: int = setting(
        100, "The length of each user's and item's vector", 1, 4_096, label="Factors", search=(2, 200)
    )
    n_epochs: int = setting(20, "Passes of stochastic gradient descent", 1, 10_000, label="Epochs", search=(10, 60))
    lr_all: float = setting(0.005, "The learning rate", 0, 10, label="Learning rate", search=(0.002, 0.03))
    reg_all: float = setting(0.02, "The weight of the L2 penalty", label="Penalty", search=(0.01, 1))


@dataclass(frozen=True)
class SvdPlusPlusSettings(SvdSettings):
    """The settings of `svdpp`, which has defaults of its own."""

    n_factors: int = setting(
        20, "The length of each user's and item's vector", 1, 4_096, label="Factors", search=(2, 40)
    )
    lr_all: float = setting(0.007, "The learning rate", 0, 10, label="Learning rate", search=(0.002, 0.03))


class BiasedFactors(SurpriseModel):
    """The base of the methods that predict r = mu + b_u + b_i + p_u . q_i, with vectors of any length, or none."""

    user_tables = ("user_bias", "user_vectors")

    def algorithm(self) -> Any:
        """Return the unfitted Surprise algorithm."""
        raise NotImplementedError

    def fit_algorithm(self, ratings: Ratings, values: np.ndarray, scale: Scale) -> Any:
        """Fit on these values in place of the overall ratings, and return an object with Surprise's `bu` and `bi`."""
        return self.algorithm().fit(to_surprise(ratings, values, scale))

    def user_penalty(self) -> float:
        """Return the ridge penalty on a new user's bias and vector."""
        raise NotImplementedError

    def vectors(self, fitted: Any, ratings: Ratings) -> tuple[np.ndarray, np.ndarray]:
        """Return the users' and the items' vectors from the fitted algorithm."""
        return np.empty((ratings.n_users, 0)), np.empty((ratings.n_items, 0))

    def extra_arrays(self, fitted: Any) -> Arrays:
        """Return any other arrays that the method keeps from the fitted algorithm."""
        return {}

    def _memory(self, ratings: Ratings) -> float:
        n_weights = (ratings.n_users + ratings.n_items) * getattr(self.settings, "n_factors", 0)
        return super()._memory(ratings) + 16 * n_weights

    def learn(self, ratings: Ratings, context: Context) -> State:
        # From equal ratings, Surprise would keep its random start and its rounding, or divide by zero.
        effects = self.fit_effects(ratings) if varies(ratings.overall) else self.zero_effects(ratings)
        return {"mean": exact_mean(ratings.overall)} | effects

    def zero_effects(self, ratings: Ratings) -> Arrays:
        """Return biases and vectors with which every prediction is the mean."""
        return {
            "user_bias": np.zeros(ratings.n_users + 1),
            "item_bias": np.zeros(ratings.n_items + 1),
            "user_vectors": np.empty((ratings.n_users + 1, 0)),
            "item_vectors": np.empty((ratings.n_items + 1, 0)),
        }

    def fit_effects(self, ratings: Ratings) -> Arrays:
        """Fit the biases and vectors on the working scale, and return them on the ratings' own."""
        scale = working_scale(ratings.scale)
        values = rescale(ratings.overall, ratings.scale, scale)
        fitted = self.fit_algorithm(ratings, values, scale)
        stretch = ratings.scale.span / scale.span
        user_vectors, item_vectors = self.vectors(fitted, ratings)
        return {
            "user_bias": with_cold_row(stretch * np.asarray(fitted.bu)),
            "item_bias": with_cold_row(stretch * np.asarray(fitted.bi)),
            "user_vectors": with_cold_row(user_vectors),
            "item_vectors": with_cold_row(stretch * item_vectors),
            **self.extra_arrays(fitted),
        }

    def _learn_users(self, ratings: Ratings) -> Arrays:
        """Regress each user's residuals on the fixed items. For the biases alone, that is Surprise's own last step."""
        stretch = ratings.scale.span / working_scale(ratings.scale).span
        item_biases = self.arrays["item_bias"][ratings.items]
        residuals = (ratings.overall - self.arrays["mean"] - item_biases) / stretch
        item_vectors = self.arrays["item_vectors"] / stretch
        features = np.column_stack([np.ones(len(item_vectors)), item_vectors])
        penalty = self.user_penalty() + 1e-9
        coefficients = with_cold_row(ridge_by_group(ratings.user_starts, features, ratings.items, residuals, penalty))
        return {"user_bias": stretch * coefficients[:, 0], "user_vectors": coefficients[:, 1:]}

    def baselines(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Return mu + b_u + b_i for these codes."""
        return self.arrays["mean"] + self.arrays["user_bias"][users] + self.arrays["item_bias"][items]

    def estimate(self, pairs: Pairs) -> Estimates:
        user_vectors = self.arrays["user_vectors"][pairs.users]
        item_vectors = self.arrays["item_vectors"][pairs.items]
        interactions = np.einsum("ij,ij->i", user_vectors, item_vectors)
        return Estimates(self.baselines(pairs.users, pairs.items) + interactions)

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        scores = self.arrays["user_vectors"][users] @ self.arrays["item_vectors"][:-1].T
        scores += self.arrays["item_bias"][:-1]
        scores += self.arrays["mean"] + self.arrays["user_bias"][users, None]
        return scores


class Baseline(BiasedFactors):
    """The mean, plus how far the user and the item each lie from it: r = mu + b_u + b_i.

    Koren, "Factor in the neighbors", TKDD 2010. Fitted by Surprise's `BaselineOnly`.

    >>> Baseline().fit("demo").recommend("g0001", k=3)["rank"].tolist()
    [1, 2, 3]
    """

    name = "baseline"
    label = "Baseline estimates"
    Options = BaselineSettings
    takes_new_users = True

    def algorithm(self) -> Any:
        from surprise import BaselineOnly

        return BaselineOnly(self.settings.bsl_options, verbose=False)

    def user_penalty(self) -> float:
        return self.settings.reg_u


class Svd(BiasedFactors):
    """Matrix factorisation with biases: r = mu + b_u + b_i + p_u . q_i.

    Koren, Bell and Volinsky, IEEE Computer 2009. It takes the steps of Surprise's `SVD`, from the same start.

    >>> Svd(n_factors=10).fit("demo").predict("g0001", "h001").columns.tolist()
    ['user', 'item', 'overall', 'expected']
    """

    name = "svd"
    label = "SVD"
    Options = SvdSettings
    takes_new_users = True

    def _warm_up(self) -> None:
        from mccf.models.surprise.descent import Factors

        Factors.start(1, 1, 1, 0).descend(np.zeros(1), np.zeros(1), np.zeros(1), 0, 0)

    def fit_algorithm(self, ratings: Ratings, values: np.ndarray, scale: Scale) -> Any:
        from mccf.models.surprise.descent import Factors  # Numba is slow to load

        factors = Factors.start(ratings.n_users, ratings.n_items, self.settings.n_factors, self.seed)
        residuals = values.astype(float) - values.mean()
        for _ in range(self.settings.n_epochs):
            factors.descend(ratings.users, ratings.items, residuals, self.settings.lr_all, self.settings.reg_all)
        return factors

    def user_penalty(self) -> float:
        # Stopping SGD early shrinks a user about as this ridge does.
        return 1 / max(self.settings.lr_all * self.settings.n_epochs, 1e-9)

    def vectors(self, fitted: Any, ratings: Ratings) -> tuple[np.ndarray, np.ndarray]:
        return fitted.pu, fitted.qi


class SvdPlusPlus(BiasedFactors):
    """SVD in which the items that a user has rated add to their vector: p_u + sum_j y_j / sqrt(|I_u|).

    Koren, "Factorization meets the neighborhood", KDD 2008. Fitted by Surprise's `SVDpp`.

    >>> len(SvdPlusPlus(n_epochs=1).fit("demo").recommend("g0001"))
    10
    """

    name = "svdpp"
    label = "SVD++"
    Options = SvdPlusPlusSettings
    speed_remedy = "Keep fewer ratings of the busiest users, give it fewer epochs or factors, or use svd."

    def seconds_per_pair(self) -> float:
        # Each rating's step moves a vector for every item that its user rated. The loop itself costs two factors.
        return _SECONDS_PER_FACTOR_STEP * self.settings.n_epochs * (self.settings.n_factors + 2)

    def algorithm(self) -> Any:
        from surprise import SVDpp

        return SVDpp(**vars(self.settings), cache_ratings=True, random_state=self.seed)

    def vectors(self, fitted: Any, ratings: Ratings) -> tuple[np.ndarray, np.ndarray]:
        implicit_sums = np.add.reduceat(fitted.yj[ratings.items], ratings.user_starts[:-1])
        history_sizes = np.diff(ratings.user_starts)
        return fitted.pu + implicit_sums / np.sqrt(history_sizes)[:, None], fitted.qi
