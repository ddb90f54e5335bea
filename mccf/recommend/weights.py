"""How much each criterion counts, for everyone and for one person, and what other weights do to a list."""

import numpy as np

from mccf.data.ratings import Ratings
from mccf.data.scale import to_stars
from mccf.models.base import Model

# A person's weights move halfway from everyone's once their criteria have varied by this many squared stars.
_PULL = 12.0
_MOST_ROWS = 200_000
# What a whole scale of a criterion is worth, at a weight of 1, where scores are not ratings.
_DEVIATIONS_PER_SCALE = 10
_LOG_CHANCE_PER_SCALE = 16
_LEAST_CHANCE = 1e-30


class Weigher:
    """Regresses the overall rating on the criteria, with every scale as 1 to 5."""

    def __init__(self, ratings: Ratings) -> None:
        self.scale = ratings.scale
        self.scales = ratings.criteria_scales
        rows = slice(None, None, 1 + len(ratings) // _MOST_ROWS)
        stars = to_stars(ratings.criteria_values[rows], self.scales)
        self.centre = np.nansum(stars, axis=0) / np.maximum((~np.isnan(stars)).sum(axis=0), 1)
        self.overall_centre = to_stars(ratings.overall, self.scale).mean()
        even = np.full(len(self.scales), 1 / max(len(self.scales), 1))
        self.everyone = self._regress(ratings.overall[rows], ratings.criteria_values[rows], even)

    def shares(self, overall: np.ndarray, criteria: np.ndarray) -> np.ndarray:
        """One person's weights, drawn toward everyone's. They sum to 1."""
        weights = np.maximum(self._regress(overall, criteria, self.everyone), 0.005)
        return weights / weights.sum()

    def _regress(self, overall: np.ndarray, criteria: np.ndarray, prior: np.ndarray) -> np.ndarray:
        x = to_stars(criteria, self.scales) - self.centre
        y = to_stars(overall, self.scale) - self.overall_centre
        rated = ~np.isnan(x)
        # A blank criterion is taken to be as far from usual as the rest of its row.
        x = np.where(rated, x, np.nansum(x, axis=1, keepdims=True) / np.maximum(rated.sum(axis=1, keepdims=True), 1))
        x = x[rated.any(axis=1)]
        y = y[rated.any(axis=1)]
        return prior + np.linalg.solve(x.T @ x + _PULL * np.eye(len(prior)), x.T @ (y - x @ prior))


def reweighted(
    model: Model, scores: np.ndarray, items: np.ndarray, gaps: np.ndarray, own: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """The scores of `items` when the `chosen` weights replace the person's `own`.

    `scores` are the model's, for every item. `gaps` has a row for each of `items`: each criterion's distance from
    its average, as a share of its scale. Raising one weight can only raise the list's mean on that criterion.
    """
    total = chosen.sum()
    if not total or np.array_equal(own, chosen) or not np.isfinite(scores).any():
        return scores[items]
    usual = scores[np.isfinite(scores)]
    if not model.ranks_by_chance:
        unit = model.trainset.scale.span if model.predicts_ratings else _DEVIATIONS_PER_SCALE * usual.std()
        return usual.mean() + (scores[items] - usual.mean() + unit * gaps @ (chosen - own)) / total
    # A chance is no sum of criteria, so taking one out of it would reward items for being bad at that one.
    gained = np.maximum(chosen / total - own, 0)
    centre = np.log(np.maximum(usual, _LEAST_CHANCE)).mean()
    logs = np.log(np.maximum(scores[items], _LEAST_CHANCE))
    return np.exp(centre + (logs - centre) / max(total, 1) + _LOG_CHANCE_PER_SCALE * gaps @ gained)
