"""Surprise's item-to-item methods. Both hold a matrix of every pair of items."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mccf.context import Context
from mccf.data.ratings import Ratings
from mccf.data.scale import Scale
from mccf.errors import MccfError
from mccf.messages import method_name
from mccf.models.base import Model, State
from mccf.models.equal_ratings import exact_mean
from mccf.models.estimator import Estimates, Pairs
from mccf.models.surprise.bridge import SurpriseModel, to_surprise
from mccf.models.surprise.factors import BaselineSettings, BiasedFactors
from mccf.models.trainset import COLD, Trainset
from mccf.settings import setting
from mccf.storage.files import Arrays

_SECONDS_PER_PAIR = 2e-8  # where the matrix of items is too large for the processor's cache


@dataclass(frozen=True)
class KnnSettings(BaselineSettings):
    """The settings of `knn`."""

    k: int = setting(40, "The most neighbours in one prediction", 1, label="Most neighbours", search=(5, 200))
    min_k: int = setting(
        1, "With fewer neighbours than this, predict the baseline", 1, label="Fewest neighbours", search=(1, 20)
    )
    shrinkage: int = setting(100, "Shrinks similarities that rest on few common users", search=(10, 2_000))


class SlopeOne(SurpriseModel):
    """The user's mean, plus how far this item is on average above those they rated: r = mu_u + mean_j dev(i, j).

    Lemire and Maclachlan, SDM 2005. Fitted by Surprise's `SlopeOne`.

    >>> len(SlopeOne().fit("demo").recommend("g0001", k=5))
    5
    """

    name = "slope-one"
    label = "SlopeOne"
    takes_new_users = True

    def _memory(self, ratings: Ratings) -> float:
        return super()._memory(ratings) + 18 * ratings.n_items**2

    def seconds_per_pair(self) -> float:
        return _SECONDS_PER_PAIR

    def learn(self, ratings: Ratings, context: Context) -> State:
        import surprise

        # Surprise casts ratings to C ints and so drops half stars. The method is linear, so magnify them.
        magnification = 2.0 ** np.floor(np.log2(2**30 / ratings.scale.span))
        values = np.round((ratings.overall - ratings.scale.low) * magnification)
        scale = Scale(0, ratings.scale.span * magnification)
        fitted = surprise.SlopeOne().fit(to_surprise(ratings, values, scale))
        linked = fitted.freq > 0
        fitted.dev[~linked] = 0
        fitted.dev /= magnification
        return {"mean": exact_mean(ratings.overall), "linked": linked, "deviation": fitted.dev}

    def estimate(self, pairs: Pairs) -> Estimates:
        expected = np.full(len(pairs), self.arrays["mean"])
        for batch, rows in _history_batches(self.trainset, pairs):
            cells = pairs.items[batch, None], self.trainset.rated_items[rows]
            n_linked = np.maximum(self.arrays["linked"][cells].sum(axis=1), 1)
            mean_deviations = self.arrays["deviation"][cells].sum(axis=1) / n_linked
            user_means = exact_mean(self.trainset.rated_overall[rows], axis=1)
            expected[batch] = user_means + mean_deviations
        return Estimates(expected)


class Knn(BiasedFactors):
    """The baseline, plus the user's residuals on the k most similar items that they rated.

    r = b_ui + sum_j s_ij (r_uj - b_uj) / sum_j s_ij, with s the shrunk correlation of residuals.
    Koren, "Factor in the neighbors", TKDD 2010. Fitted by Surprise's item-based `KNNBaseline`.

    >>> len(Knn(k=20).fit("demo").recommend("g0001", k=5))
    5
    """

    name = "knn"
    label = "KNN with baseline"
    Options = KnnSettings
    takes_new_users = True

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        return Model._score_items(self, users)  # pair by pair, since each has its own neighbours

    def user_penalty(self) -> float:
        return self.settings.reg_u

    def _memory(self, ratings: Ratings) -> float:
        return super()._memory(ratings) + 40 * ratings.n_items**2

    def seconds_per_pair(self) -> float:
        return _SECONDS_PER_PAIR

    def algorithm(self) -> Any:
        from surprise import KNNBaseline

        similarity = {"name": "pearson_baseline", "user_based": False, "shrinkage": self.settings.shrinkage}
        return KNNBaseline(sim_options=similarity, bsl_options=self.settings.bsl_options, verbose=False)

    def zero_effects(self, ratings: Ratings) -> Arrays:
        return super().zero_effects(ratings) | {"similarity": np.zeros((ratings.n_items, ratings.n_items))}

    def fit_effects(self, ratings: Ratings) -> Arrays:
        try:
            return super().fit_effects(ratings)
        except ZeroDivisionError as error:
            raise MccfError(
                method_name("knn")
                + " can't correlate two items whose common users all gave exactly the baseline's estimate.",
                "Use baseline or slope-one.",
            ) from error

    def extra_arrays(self, fitted: Any) -> Arrays:
        return {"similarity": np.fmax(fitted.sim, 0, out=fitted.sim)}  # only similar items count

    def estimate(self, pairs: Pairs) -> Estimates:
        trainset = self.trainset
        expected = super().estimate(pairs).expected
        for batch, rows in _history_batches(trainset, pairs):
            weights = self.arrays["similarity"][pairs.items[batch, None], trainset.rated_items[rows]]
            if rows.shape[1] > self.settings.k:
                nearest = np.argsort(-weights, axis=1, kind="stable")[:, : self.settings.k]
                weights = np.take_along_axis(weights, nearest, 1)
                rows = np.take_along_axis(rows, nearest, 1)
            baselines = self.baselines(pairs.users[batch, None], trainset.rated_items[rows])
            residuals = trainset.rated_overall[rows] - baselines
            weighted_sums = (weights * residuals).sum(axis=1)
            total_weights = weights.sum(axis=1)
            has_enough = np.count_nonzero(weights, axis=1) >= self.settings.min_k
            expected[batch[has_enough]] += weighted_sums[has_enough] / total_weights[has_enough]
        return Estimates(expected)


def _history_batches(trainset: Trainset, pairs: Pairs) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the known pairs in batches whose users have equally long histories, with those histories' rows."""
    users = np.where(pairs.items == COLD, COLD, pairs.users)
    return trainset.history_batches(users)
