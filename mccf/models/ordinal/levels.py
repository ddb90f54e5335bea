"""A rating column's levels, and the cuts between them that the head predicts."""

from dataclasses import dataclass

import numpy as np

_MOST_LEVELS = 201
_MOST_CUTS = 16


@dataclass(frozen=True)
class Levels:
    """The head gives P(rating >= cut) for each cut. `spread` carries that to every level above the lowest."""

    values: np.ndarray
    cuts: np.ndarray
    spread: np.ndarray  # its first row is for the certainty of the lowest level

    @classmethod
    def of(cls, ratings: np.ndarray, fallback: float) -> "Levels":
        ratings = np.sort(ratings[~np.isnan(ratings)]) if not np.isnan(ratings).all() else np.array([fallback])
        values = _at_most(ratings, _MOST_LEVELS)
        cuts = (
            values[1:]
            if len(values) <= _MOST_CUTS + 1
            else np.intersect1d(_at_most(values[np.searchsorted(values, ratings)], _MOST_CUTS + 1)[1:], values)
        )
        # Between two cuts, the levels share the probability as they do over all ratings.
        below = np.searchsorted(ratings, values[1:])
        knots = [0, *np.searchsorted(ratings, cuts), len(ratings)]
        return cls(values, cuts, np.array([np.interp(below, knots, unit) for unit in np.eye(len(knots))[:-1]]))

    def mean_weights(self) -> tuple[float, np.ndarray]:
        """The mean rating is this constant, plus the cuts' chances weighted so."""
        weights = self.spread @ np.diff(self.values)
        return self.values[0] + weights[0], weights[1:]

    def weights_of_at_least(self, threshold: float) -> tuple[float, np.ndarray]:
        """P(rating >= threshold) is this constant, plus the cuts' chances weighted so.

        If no rating reaches the threshold, the highest level stands in for it.
        """
        level = int(np.searchsorted(self.values, threshold - 1e-9))
        if level == 0 or len(self.values) == 1:
            return 1.0, np.zeros(len(self.cuts))
        weights = self.spread[:, min(level, len(self.values) - 1) - 1]
        return weights[0], weights[1:]

    def mean(self, chances: np.ndarray) -> np.ndarray:
        base, weights = self.mean_weights()
        return base + chances @ weights

    def at_least(self, chances: np.ndarray) -> np.ndarray:
        """P(rating >= level) for the levels above the lowest. Sorting mends cuts whose chances cross."""
        return self.spread[0] + -np.sort(-chances, axis=1) @ self.spread[1:]

    def median(self, chances: np.ndarray) -> np.ndarray:
        has_every_cut = len(self.cuts) == len(self.values) - 1  # then sorting would change no count
        at_least = chances if has_every_cut else self.at_least(chances)
        return self.values[np.count_nonzero(at_least > 0.5, axis=1)]

    def probabilities(self, chances: np.ndarray) -> np.ndarray:
        return np.maximum(-np.diff(self.at_least(chances), axis=1, prepend=1, append=0), 0)


def _at_most(ordered: np.ndarray, count: int) -> np.ndarray:
    """The distinct values, or if there are more than `count`, evenly spaced quantiles with both ends."""
    distinct = np.unique(ordered)
    return (
        distinct if len(distinct) <= count else np.unique(ordered[np.linspace(0, len(ordered) - 1, count).astype(int)])
    )
