"""The paper's single-rating baseline: one network from ids to the overall rating."""

from dataclasses import dataclass

import numpy as np

from mccf.context import Context
from mccf.data.ratings import Ratings
from mccf.data.scale import to_stars
from mccf.models.base import State
from mccf.models.estimator import Estimates
from mccf.models.paper.network import Network, constant_columns
from mccf.nets.schedule import MAX_RISE_HELP, Schedule
from mccf.settings import setting


@dataclass(frozen=True)
class SingleDnnSettings(Schedule):
    """The settings of `single-dnn`."""

    # It overfits within a few epochs and doesn't recover, so waiting out the patience would be most of its time.
    max_rise: float = setting(0.015, MAX_RISE_HELP, 0, 1)
    embedding_size: int = setting(256, "The length of each user's and item's vector", 1, 4_096, search=(4, 256))
    layers: tuple[int, ...] = setting(
        (512, 256, 128, 64, 32, 16, 8),
        "The hidden layers' widths",
        1,
        8_192,
        search=[(32, 16, 8), (128, 64, 32, 16, 8), (512, 256, 128, 64, 32, 16, 8)],
    )


class SingleDnn(Network):
    """One deep network from ids straight to the overall rating: r = f([p_u, q_i]), under MAE loss.

    The baseline of Nassar, Jafar and Rahhal, Knowledge-Based Systems 187 (2020) 104811.

    >>> len(SingleDnn(embedding_size=8, layers=(16, 8), max_epochs=1).fit("demo").recommend("g0001"))
    10
    """

    name = "single-dnn"
    label = "Single DNN"
    Options = SingleDnnSettings

    def learn(self, ratings: Ratings, context: Context) -> State:
        overall = ratings.overall[:, None]
        stars = to_stars(overall, ratings.scale)
        weights = self.train_on_ids("Single network", ratings, self.settings.layers, stars, context, (0, 1))
        return {"ids": weights} | constant_columns("overall", overall)

    def estimates_from(self, outputs: np.ndarray) -> Estimates:
        overall = self.to_ratings("overall", outputs, [self.trainset.scale])
        return Estimates(overall[:, 0])
