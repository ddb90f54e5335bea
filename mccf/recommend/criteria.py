"""What a list knows of the criteria: the model's predictions, or where it makes none, each item's reviews."""

from collections.abc import Mapping
from numbers import Real

import numpy as np
import pandas as pd

from mccf.data.attributes import find_name
from mccf.data.ratings import Ratings
from mccf.data.scale import LARGEST_RATING
from mccf.errors import MccfError
from mccf.models.base import Model
from mccf.models.estimates import Estimates, Pairs, clipped_criteria, estimate_all
from mccf.recommend.weights import Weigher

_PRIOR_RATINGS = 10  # an item's plain criterion mean is drawn toward everyone's as if by this many


class Criteria:
    """`ratings` have the model's criteria, in its order."""

    def __init__(self, model: Model, ratings: Ratings) -> None:
        trainset = model.trainset
        self.names = trainset.criteria
        self.spans = np.array([scale.span for scale in trainset.criteria_scales])
        self._weigher = Weigher(ratings)
        item_codes = trainset.item_codes(ratings.item_ids)[ratings.items]
        by_item = pd.DataFrame(ratings.criteria_values).groupby(item_codes)
        sums = by_item.sum().reindex(range(trainset.n_items), fill_value=0).to_numpy(float)
        counts = by_item.count().reindex(range(trainset.n_items), fill_value=0).to_numpy(float)
        self.averages = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        self._item_means = (sums + _PRIOR_RATINGS * self.averages) / (counts + _PRIOR_RATINGS)
        self.are_predicted = False
        if model.predicts_ratings and self.names:
            one_pair = Pairs(np.zeros(1, int), np.zeros(1, int))
            self.are_predicted = _predicted(estimate_all(model, one_pair)) is not None

    def expected(self, model: Model, pairs: Pairs, estimates: Estimates | None = None) -> np.ndarray:
        """A row a pair. `estimates` are the model's for these pairs, if they are at hand."""
        predicted = _predicted(estimates or estimate_all(model, pairs)) if self.are_predicted else None
        return self._item_means[pairs.items] if predicted is None else clipped_criteria(model, predicted)

    def gaps(self, values: np.ndarray) -> np.ndarray:
        return (values - self.averages) / self.spans

    def own_weights(self, history: Ratings | None, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        if history is None:
            return self._weigher.shares(np.empty(0), np.empty((0, len(self.names))))
        return self._weigher.shares(history.overall[rows], history.criteria_values[rows])

    def asked(self, given: Mapping[str, float] | None, what: str, otherwise: float) -> np.ndarray:
        """A user's numbers by criterion, in the criteria's order."""
        values = np.full(len(self.names), otherwise)
        for name, value in (given or {}).items():
            if not isinstance(value, Real) or not abs(value) <= LARGEST_RATING:
                raise MccfError(f"The {what} of {name} must be a number within {LARGEST_RATING:,} of 0, not {value!r}.")
            values[self.names.index(find_name("criterion", name, self.names))] = value
        return values


def _predicted(estimates: Estimates) -> np.ndarray | None:
    return estimates.criteria if estimates.criteria_means is None else estimates.criteria_means
