"""The paper's model."""

from dataclasses import dataclass

import numpy as np

from mccf.context import Context
from mccf.data.order import criteria_order
from mccf.data.ratings import Ratings
from mccf.data.scale import to_stars
from mccf.models.base import State
from mccf.models.estimates import Estimates
from mccf.models.paper.network import Network, constant_columns
from mccf.nets.layers import Layer, forward
from mccf.nets.schedule import Schedule
from mccf.settings import setting

_ROWS_FOR_WEIGHTS = 2_000


@dataclass(frozen=True)
class DmccfSettings(Schedule):
    embedding_size: int = setting(64, "The length of each user's and item's vector", 1, 4_096, search=(4, 128))
    criteria_layers: tuple[int, ...] = setting(
        (128, 64, 32, 16, 8),
        "The criteria network's hidden widths",
        1,
        8_192,
        search=[(16, 8), (64, 32, 16, 8), (128, 64, 32, 16, 8)],
    )
    overall_layers: tuple[int, ...] = setting((64, 32, 16, 8), "The overall network's hidden widths", 1, 8_192)


class Dmccf(Network):
    """Deep multi-criteria collaborative filtering: two networks, trained apart and chained to predict.

    The criteria network learns c = f([p_u, q_i]). The overall network learns r = g(z(c)) from the
    true criteria, z-scored. A prediction is g(z(f([p_u, q_i]))). Both use MAE loss.

    Nassar, Jafar and Rahhal, Knowledge-Based Systems 187 (2020) 104811.

    >>> Dmccf(max_epochs=2).fit("demo").predict("g0001", "h001").columns.tolist()[2:6]
    ['overall', 'expected', 'value', 'rooms']
    """

    name = "dmccf"
    label = "DMCCF"
    Options = DmccfSettings
    needs_criteria = True

    def learn(self, ratings: Ratings, context: Context) -> State:
        criteria = to_stars(ratings.criteria_values, ratings.criteria_scales)
        rated = ~np.isnan(criteria)
        counts = np.maximum(rated.sum(axis=0), 1)
        mean = np.where(rated.any(axis=0), np.nansum(criteria, axis=0) / counts, 3)
        deviation = np.sqrt(np.nansum((criteria - mean) ** 2, axis=0) / counts)
        # A criterion that never varies tells the overall network nothing, so its z-score is always 0.
        self.arrays = {
            "mean": mean,
            "inverse_deviation": np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > 1e-9),
            "ever_rated": rated.any(axis=0),
        }
        self.arrays |= constant_columns("overall", ratings.overall[:, None])
        self.arrays |= constant_columns("criteria", ratings.criteria_values)
        hidden = self.settings.criteria_layers
        self.arrays |= self.train_on_ids("Criteria network", ratings, hidden, criteria, context, (0, 0.7))

        title = "Overall network"
        widths = [len(ratings.criteria), *self.settings.overall_layers, 1]
        inputs = np.ascontiguousarray(self._z_scores(criteria), np.float32)
        overall = to_stars(ratings.overall, ratings.scale)[:, None]
        part = context.reuse(
            {"part": title, "widths": widths, "seed": self.seed, **self.schedule(), "lazy_embeddings": False},
            lambda: self.train(title, widths, [], inputs, overall, context, (0.7, 1)),
        )
        self.arrays |= self.adopt("overall", title, part)
        self.diagnostics["criteria_weights"] = self._weights(ratings, np.where(rated, criteria, mean))
        return self.arrays

    def chain(self, outputs: np.ndarray) -> Estimates:
        stars = np.where(self.arrays["ever_rated"], outputs, self.arrays["mean"])
        scales = [self.trainset.criteria_scales[column] for column in criteria_order(self.trainset.criteria)]
        overall = forward(self.layers("overall"), self._z_scores(outputs))
        return Estimates(
            self.on_own_scales("overall", overall, [self.trainset.scale])[:, 0],
            criteria=self.on_own_scales("criteria", stars, scales),
        )

    def overall_stars(self, outputs: np.ndarray) -> np.ndarray:
        from mccf.nets.all_pairs import on_all_pairs  # Numba is slow to load

        first, *later = self.layers("overall")
        weights = first.weights * self.arrays["inverse_deviation"]
        on_stars = Layer(weights, first.biases - weights @ self.arrays["mean"])
        _, users, items = outputs.shape
        units = len(weights)
        return on_all_pairs([on_stars, *later], np.zeros((users, units)), np.zeros((units, items)), outputs)[0]

    def _z_scores(self, stars: np.ndarray) -> np.ndarray:
        """A blank criterion enters as its training mean."""
        scores = (stars - self.arrays["mean"]) * self.arrays["inverse_deviation"]
        scores[np.isnan(scores)] = 0
        return scores

    def _weights(self, ratings: Ratings, criteria: np.ndarray) -> dict[str, float]:
        """How far the overall network's answer moves, on average, for one star more on each criterion."""
        sample = criteria[:: 1 + len(criteria) // _ROWS_FOR_WEIGHTS]
        layers = self.layers("overall")
        weights = {}
        for name, star in zip(ratings.criteria, np.eye(criteria.shape[1]), strict=True):
            lower = np.where(star, np.minimum(sample, 4), sample)
            below, above = (forward(layers, self._z_scores(values)) for values in (lower, lower + star))
            weights[name] = float((above - below).mean())
        return weights
