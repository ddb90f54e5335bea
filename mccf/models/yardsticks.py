"""Non-personalised baselines, which show what another method's figures are worth."""

import numpy as np
import pandas as pd

from mccf.context import Context
from mccf.data.ratings import Ratings
from mccf.models.base import BuiltIn, State
from mccf.models.estimator import Estimates, Pairs


class Constant(BuiltIn):
    """Always predict the training median, which is the one answer with the least absolute error.

    >>> Constant().fit("demo").predict("anyone", "anything")["overall"].item()
    4.0
    """

    name = "constant"
    label = "Constant"
    takes_new_users = True

    def learn(self, ratings: Ratings, context: Context) -> State:
        frame = pd.DataFrame(np.column_stack([ratings.overall, ratings.criteria_values]))
        scale_middles = pd.Series(np.mean([ratings.scale, *ratings.criteria_scales], axis=1))
        global_medians = frame.median().fillna(scale_middles)  # for a criterion that nobody rated
        item_medians = self._item_medians(frame, ratings).fillna(global_medians)
        return {"medians": np.vstack([item_medians, global_medians])}  # the last row is for cold items

    def estimate(self, pairs: Pairs) -> Estimates:
        medians = self.arrays["medians"][pairs.items]
        return Estimates(medians[:, 0], criteria=medians[:, 1:])

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        return np.tile(self.arrays["medians"][:-1, 0], (len(users), 1))

    def _item_medians(self, frame: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
        """Return a row of medians for each item, with NaN wherever the global median applies."""
        return pd.DataFrame(np.nan, range(ratings.n_items), frame.columns)


class ItemMedian(Constant):
    """Predict each item's median rating, overall and on each criterion. A cold item gets the training median.

    >>> ItemMedian().fit("demo").predict("anyone", "h001")["overall"].item() in (1, 2, 3, 4, 5)
    True
    """

    name = "item-median"
    label = "Item median"

    def _item_medians(self, frame: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
        return frame.groupby(ratings.items).median()


class Popular(BuiltIn):
    """List the items with the most ratings first, for everyone. It predicts no ratings.

    >>> Popular().fit("demo").recommend("anyone", k=3)["score"].is_monotonic_decreasing
    True
    """

    name = "popular"
    label = "Most popular"
    predicts_ratings = False
    takes_new_users = True
    takes_new_ratings = True

    def learn(self, ratings: Ratings, context: Context) -> State:
        return {}

    def estimate(self, pairs: Pairs) -> Estimates:
        counts = np.append(self.trainset.item_counts, 0.0)  # the last entry is for cold items
        return Estimates(counts[pairs.items])

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        return np.tile(self.trainset.item_counts.astype(float), (len(users), 1))
