"""How much each criterion counts toward the overall rating: for everyone, and for one person."""

import numpy as np

from mccf.data.ratings import Ratings
from mccf.data.scale import to_stars

# A person's weights move halfway from everyone's once their criteria have varied by this many squared stars.
_PULL = 12.0
_MOST_ROWS = 200_000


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
