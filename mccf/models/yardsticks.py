"""Methods with nothing personal in them, which show what a figure is worth."""

import numpy as np
import pandas as pd

from mccf.context import Context
from mccf.data.ratings import Ratings
from mccf.models.base import BuiltIn, State
from mccf.models.estimates import Estimates, Pairs


class Constant(BuiltIn):
    """Always the training median, which is the one answer with the least absolute error.

    >>> Constant().fit("demo").predict("anyone", "anything")["overall"].item()
    4.0
    """

    name = "constant"
    label = "Constant"
    takes_new_users = True

    def learn(self, ratings: Ratings, context: Context) -> State:
        frame = pd.DataFrame(np.column_stack([ratings.overall, ratings.criteria_values]))
        middles = pd.Series(np.mean([ratings.scale, *ratings.criteria_scales], axis=1))
        everyone = frame.median().fillna(middles)  # a criterion that nobody rated gets its scale's middle
        return {"medians": np.vstack([self._by_item(frame, ratings).fillna(everyone), everyone])}

    def estimate(self, pairs: Pairs) -> Estimates:
        medians = self.arrays["medians"][pairs.items]
        return Estimates(medians[:, 0], criteria=medians[:, 1:])

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        return np.tile(self.arrays["medians"][:-1, 0], (len(users), 1))

    def _by_item(self, frame: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
        return pd.DataFrame(np.nan, range(ratings.n_items), frame.columns)


class ItemMedian(Constant):
    """Each item's median rating, overall and on each criterion. An unknown item gets the training median.

    >>> ItemMedian().fit("demo").predict("anyone", "h001")["overall"].item() in (1, 2, 3, 4, 5)
    True
    """

    name = "item-median"
    label = "Item median"

    def _by_item(self, frame: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
        return frame.groupby(ratings.items).median()


class Popular(BuiltIn):
    """The items with the most ratings first, for everyone. It predicts no ratings.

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
        return Estimates(np.append(self.trainset.item_counts, 0.0)[pairs.items])

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        return np.tile(self.trainset.item_counts.astype(float), (len(users), 1))
