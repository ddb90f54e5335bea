"""The criteria's part in a list: their expected ratings, a person's weights, and minimum ratings."""

from collections.abc import Mapping
from numbers import Real

import numpy as np
import pandas as pd

from mccf.data.attributes import find_name
from mccf.data.ratings import Ratings
from mccf.data.scale import LARGEST_RATING
from mccf.errors import MccfError
from mccf.models.base import Model
from mccf.models.estimator import Estimates, Pairs, clipped_criteria, estimate_all
from mccf.ranking import top_k
from mccf.recommend.weights import WeightEstimator

_PRIOR_RATINGS = 10  # an item's mean is shrunk toward everyone's as if by this many ratings
_DEPTH_GROWTH = 3  # how many times as far down a list each round of the search for minimums looks


class Criteria:
    """The expected ratings of the criteria: the model's predictions, or if it makes none, each item's means.

    `ratings` must have the model's criteria, in its order.
    """

    def __init__(self, model: Model, ratings: Ratings) -> None:
        trainset = model.trainset
        self.names = trainset.criteria
        self.spans = np.array([scale.span for scale in trainset.criteria_scales])
        self._weight_estimator = WeightEstimator(ratings)

        item_codes = trainset.item_codes(ratings.item_ids)[ratings.items]
        by_item = pd.DataFrame(ratings.criteria_values).groupby(item_codes)
        all_items = range(trainset.n_items)
        sums = by_item.sum().reindex(all_items, fill_value=0).to_numpy(float)
        counts = by_item.count().reindex(all_items, fill_value=0).to_numpy(float)
        self.averages = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        self._item_means = (sums + _PRIOR_RATINGS * self.averages) / (counts + _PRIOR_RATINGS)

        self.are_predicted = False
        if model.predicts_ratings and self.names:
            one_pair = Pairs(np.zeros(1, int), np.zeros(1, int))
            self.are_predicted = _predicted_criteria(estimate_all(model, one_pair)) is not None

    def expected(self, model: Model, pairs: Pairs, estimates: Estimates | None = None) -> np.ndarray:
        """Return the expected ratings, with a row per pair. Pass the model's `estimates` if they are at hand."""
        if self.are_predicted:
            predicted = _predicted_criteria(estimates or estimate_all(model, pairs))
            if predicted is not None:
                return clipped_criteria(model, predicted)
        return self._item_means[pairs.items]

    def gaps(self, values: np.ndarray) -> np.ndarray:
        """Return each rating's distance from its criterion's average, as a share of the scale."""
        return (values - self.averages) / self.spans

    def personal_weights(self, history: Ratings | None, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Estimate a person's weights from some rows of their history. With no history, they are everyone's."""
        if history is None:
            return self._weight_estimator.weights(np.empty(0), np.empty((0, len(self.names))))
        return self._weight_estimator.weights(history.overall[rows], history.criteria_values[rows])

    def parse_weights(self, weights: Mapping[str, float] | None) -> np.ndarray:
        """Check a user's weights, and return them in the criteria's order, with NaN for those not given."""
        values = self._as_vector(weights, "weight", np.nan)
        if (values < 0).any():
            raise MccfError("Weights can't be negative.")
        return values

    def parse_minimums(self, minimums: Mapping[str, float] | None) -> np.ndarray:
        """Check a user's minimums, and return them in the criteria's order, with -inf for those not given."""
        return self._as_vector(minimums, "minimum", -np.inf)

    def scores_above_minimums(
        self, model: Model, users: np.ndarray, scores: np.ndarray, k: int, minimums: np.ndarray
    ) -> np.ndarray:
        """Keep the scores of at least each user's best k items that reach the minimums, and set the rest to -inf.

        It goes down each user's list until k items have passed, which spares predicting every criterion of every
        item. `scores` has a row per user, and is overwritten.
        """
        passed = np.full_like(scores, -np.inf)
        unfinished = np.arange(len(users))
        depth = 2 * k
        while len(unfinished):
            positions, _, items, item_scores = top_k(scores[unfinished], depth, model.trainset.tie_rank)
            if not len(items):
                break
            rows = unfinished[positions]
            expected = self.expected(model, Pairs(users[rows], items))
            passes = (expected >= minimums).all(axis=1)
            passed[rows[passes], items[passes]] = item_scores[passes]
            scores[rows, items] = -np.inf  # so that the next round looks further down
            n_passed = np.isfinite(passed[unfinished]).sum(axis=1)
            unfinished = unfinished[n_passed < k]
            depth *= _DEPTH_GROWTH
        return passed

    def _as_vector(self, by_name: Mapping[str, float] | None, noun: str, default: float) -> np.ndarray:
        values = np.full(len(self.names), default)
        for name, value in (by_name or {}).items():
            if not isinstance(value, Real) or not abs(value) <= LARGEST_RATING:
                raise MccfError(f"The {noun} of {name} must be a number within {LARGEST_RATING:,} of 0, not {value!r}.")
            criterion = find_name("criterion", name, self.names)
            values[self.names.index(criterion)] = value
        return values


def _predicted_criteria(estimates: Estimates) -> np.ndarray | None:
    """Return a model's expected criteria, or else its best guesses, or None if it has neither."""
    return estimates.criteria if estimates.criteria_means is None else estimates.criteria_means
