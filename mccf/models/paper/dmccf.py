"""DMCCF, the paper's model: one network predicts the criteria, and another the overall rating from those."""

from dataclasses import dataclass, fields

import numpy as np

from mccf.context import Context
from mccf.data.order import criteria_order
from mccf.data.ratings import Ratings
from mccf.data.scale import to_stars
from mccf.models.base import State
from mccf.models.estimator import Estimates
from mccf.models.paper.network import Network, constant_columns
from mccf.nets.layers import Layer, forward
from mccf.nets.schedule import Schedule
from mccf.settings import setting
from mccf.storage.files import Arrays

_ROWS_FOR_WEIGHTS = 2_000
_MIDDLE_STARS = 3
_CRITERIA_SHARE_OF_FIT = 0.7


@dataclass(frozen=True)
class DmccfSettings(Schedule):
    """The settings of `dmccf`."""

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
        self.arrays = _standardisation(criteria)
        self.arrays |= constant_columns("overall", ratings.overall[:, None])
        self.arrays |= constant_columns("criteria", ratings.criteria_values)
        self.arrays["ids"] = self.train_on_ids(
            "Criteria network", ratings, self.settings.criteria_layers, criteria, context, (0, _CRITERIA_SHARE_OF_FIT)
        )
        self.arrays["overall"] = self._train_overall_network(ratings, criteria, context)
        self.diagnostics["criteria_weights"] = self._criteria_weights(ratings.criteria, criteria)
        return self.arrays

    def estimates_from(self, outputs: np.ndarray) -> Estimates:
        trainset = self.trainset
        overall_stars = forward(self.layers("overall"), self._z_scores(outputs))
        overall = self.to_ratings("overall", overall_stars, [trainset.scale])
        criteria_stars = np.where(self.arrays["ever_rated"], outputs, self.arrays["mean"])
        scales = [trainset.criteria_scales[column] for column in criteria_order(trainset.criteria)]
        return Estimates(overall[:, 0], criteria=self.to_ratings("criteria", criteria_stars, scales))

    def overall_stars(self, outputs: np.ndarray) -> np.ndarray:
        from mccf.nets.all_pairs import on_all_pairs  # Numba is slow to load

        # Z-scoring is linear, so it is folded into the first layer.
        first, *later = self.layers("overall")
        weights = first.weights * self.arrays["inverse_deviation"]
        first_on_stars = Layer(weights, first.biases - weights @ self.arrays["mean"])
        _, n_users, n_items = outputs.shape
        no_user_parts = np.zeros((n_users, len(weights)))
        no_item_parts = np.zeros((len(weights), n_items))
        return on_all_pairs([first_on_stars, *later], no_user_parts, no_item_parts, outputs)[0]

    def _train_overall_network(self, ratings: Ratings, criteria: np.ndarray, context: Context) -> Arrays:
        """Return the overall network's weights. It reads no ids, so other fits on these rows may share it."""
        title = "Overall network"
        widths = [len(ratings.criteria), *self.settings.overall_layers, 1]
        inputs = np.ascontiguousarray(self._z_scores(criteria), np.float32)
        targets = to_stars(ratings.overall, ratings.scale)[:, None]
        schedule = {field.name: getattr(self.settings, field.name) for field in fields(Schedule)}
        description = {"part": title, "widths": widths, "seed": self.seed, **schedule, "lazy_embeddings": False}
        outcome, weights = context.reuse(
            description,
            lambda: self.train_tower(title, widths, [], inputs, targets, context, (_CRITERIA_SHARE_OF_FIT, 1)),
        )
        self.record_outcome(title, outcome)
        return weights

    def _z_scores(self, stars: np.ndarray) -> np.ndarray:
        """Standardise the criteria. A blank one enters as its training mean."""
        scores = (stars - self.arrays["mean"]) * self.arrays["inverse_deviation"]
        scores[np.isnan(scores)] = 0
        return scores

    def _criteria_weights(self, names: list[str], criteria: np.ndarray) -> dict[str, float]:
        """Return how far the overall network's answer moves, on average, for one star more on each criterion."""
        step = 1 + len(criteria) // _ROWS_FOR_WEIGHTS
        sample = np.where(np.isnan(criteria), self.arrays["mean"], criteria)[::step]
        layers = self.layers("overall")
        weights = {}
        for name, one_star in zip(names, np.eye(len(names)), strict=True):
            lower = np.where(one_star, np.minimum(sample, 4), sample)  # so that one star more is still on the scale
            before = forward(layers, self._z_scores(lower))
            after = forward(layers, self._z_scores(lower + one_star))
            weights[name] = float((after - before).mean())
        return weights


def _standardisation(criteria: np.ndarray) -> State:
    """Return each criterion's mean and inverse standard deviation, and whether anyone rated it."""
    is_rated = ~np.isnan(criteria)
    ever_rated = is_rated.any(axis=0)
    counts = np.maximum(is_rated.sum(axis=0), 1)
    mean = np.where(ever_rated, np.nansum(criteria, axis=0) / counts, _MIDDLE_STARS)
    variance = np.nansum((criteria - mean) ** 2, axis=0) / counts
    deviation = np.sqrt(variance)
    # A criterion that never varies tells the overall network nothing, so its z-score is always 0.
    inverse_deviation = np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > 1e-9)
    return {"mean": mean, "inverse_deviation": inverse_deviation, "ever_rated": ever_rated}
