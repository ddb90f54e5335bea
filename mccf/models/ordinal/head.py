"""The ordinal model's head, which turns features into a probability for each level of each rating.

A cut lies between two levels of a rating, and the head predicts P(rating >= cut) for every cut:

    logit = threshold + (x W)[the cut's rating] + relu(x A + a) B

The first two terms are ordinal logistic regression. The hidden layer bends it where the data insists, and its
penalty fades as the data grows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mccf.nets.layers import sigmoid
from mccf.storage.files import Arrays

HIDDEN_UNITS = 32
_BATCH_SIZE = 256
_EPOCHS = 16
_MIN_STEPS = 200
_MAX_STEPS = 4_000
_LEARNING_RATE = 0.01
_MIN_DEVIATION = 1e-5  # a feature with less counts as constant
_MAX_LEVELS = 201
_MAX_CUTS = 16


@dataclass(frozen=True)
class Levels:
    """One rating column's levels, and the cuts between them that the head predicts.

    A fine scale has fewer cuts than levels. `spread` interpolates from the cuts' probabilities to P(rating >= level)
    for every level above the lowest. Its first row is for the certainty of reaching the lowest level.
    """

    values: np.ndarray
    cuts: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, ratings: np.ndarray, fallback: float) -> "Levels":
        """Find the levels of a column of ratings. One that is all blank has the single level `fallback`."""
        ratings = np.sort(ratings[~np.isnan(ratings)])
        if not len(ratings):
            ratings = np.array([fallback])
        values = _distinct_or_quantiles(ratings, _MAX_LEVELS)
        cuts = values[1:]
        if len(cuts) > _MAX_CUTS:
            rounded = values[np.searchsorted(values, ratings)]
            cuts = _distinct_or_quantiles(rounded, _MAX_CUTS + 1)[1:]

        # Between two cuts, the levels share the probability as they do over all ratings.
        ratings_below = np.searchsorted(ratings, values[1:])
        knots = [0, *np.searchsorted(ratings, cuts), len(ratings)]
        unit_vectors = np.eye(len(knots))[:-1]
        spread = [np.interp(ratings_below, knots, unit) for unit in unit_vectors]
        return cls(values, cuts, np.array(spread))

    def mean_weights(self) -> tuple[float, np.ndarray]:
        """Return the intercept and the weights that turn the cuts' probabilities into the mean rating."""
        weights = self.spread @ np.diff(self.values)
        return self.values[0] + weights[0], weights[1:]

    def weights_of_at_least(self, threshold: float) -> tuple[float, np.ndarray]:
        """Return the intercept and the weights that turn the cuts' probabilities into P(rating >= threshold).

        If no rating reaches the threshold, the highest level stands in for it.
        """
        level = int(np.searchsorted(self.values, threshold - 1e-9))
        level = min(level, len(self.values) - 1)
        if level == 0:
            return 1.0, np.zeros(len(self.cuts))
        weights = self.spread[:, level - 1]
        return weights[0], weights[1:]

    def mean(self, cut_probabilities: np.ndarray) -> np.ndarray:
        """Return each row's expected rating."""
        intercept, weights = self.mean_weights()
        return intercept + cut_probabilities @ weights

    def median(self, cut_probabilities: np.ndarray) -> np.ndarray:
        """Return each row's median level."""
        has_every_cut = len(self.cuts) == len(self.values) - 1  # then sorting would change no count
        at_least = cut_probabilities if has_every_cut else self._at_least(cut_probabilities)
        return self.values[np.count_nonzero(at_least > 0.5, axis=1)]

    def probabilities(self, cut_probabilities: np.ndarray) -> np.ndarray:
        """Return each row's probability of each level."""
        at_least = self._at_least(cut_probabilities)
        return np.maximum(-np.diff(at_least, axis=1, prepend=1, append=0), 0)

    def _at_least(self, cut_probabilities: np.ndarray) -> np.ndarray:
        """Return P(rating >= level) for the levels above the lowest."""
        descending = -np.sort(-cut_probabilities, axis=1)  # this mends cuts whose probabilities cross
        return self.spread[0] + descending @ self.spread[1:]


def _distinct_or_quantiles(ordered: np.ndarray, limit: int) -> np.ndarray:
    """Return the distinct values, or if there are more than `limit`, evenly spaced quantiles with both ends."""
    distinct = np.unique(ordered)
    if len(distinct) <= limit:
        return distinct
    positions = np.linspace(0, len(ordered) - 1, limit).astype(int)
    return np.unique(ordered[positions])


class Penalties(NamedTuple):
    """The ridge penalties on the head's linear weights and on its hidden layer."""

    linear: float
    hidden: float


def forward(head: Arrays, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first layer's outputs and each cut's probability.

    The first layer has the rectified hidden units, and then a linear unit for each rating.
    """
    units = features @ head["first"] + head["first_bias"]
    hidden = units[:, :HIDDEN_UNITS]
    np.maximum(hidden, 0, out=hidden)
    return units, sigmoid(units @ head["second"] + head["thresholds"])


def gradients(head: Arrays, features: np.ndarray, targets: np.ndarray, loss_weights: np.ndarray) -> Arrays:
    """Return the gradients of the weighted sum of each cut's cross-entropy."""
    units, probabilities = forward(head, features)
    errors = (probabilities - targets) * loss_weights
    unit_errors = errors @ head["second"].T
    unit_errors[:, :HIDDEN_UNITS] *= units[:, :HIDDEN_UNITS] > 0
    return {
        "first": features.T @ unit_errors,
        "first_bias": unit_errors.sum(axis=0),
        "second": units.T @ errors,
        "thresholds": errors.sum(axis=0),
    }


def fit_head(
    features: np.ndarray,
    targets: np.ndarray,
    rating_of_cut: np.ndarray,
    feature_scales: np.ndarray,
    penalties: Penalties,
    has_hidden_layer: bool,
    seed: int,
    report: Callable[[float], None],
) -> Arrays:
    """Train the head, and return its weights.

    `targets` has a column for each cut: whether the row's rating clears it, or NaN if that rating is blank.
    In training, each feature is standardised to the deviation that `feature_scales` gives it.
    """
    from mccf.nets.descent import Trainer, linear_decay, shuffled_batches  # Numba is slow to load

    n_rows, n_features = features.shape
    means = features.mean(axis=0)
    deviations = features.std(axis=0)
    multipliers = feature_scales / np.maximum(deviations, _MIN_DEVIATION)
    multipliers = np.where(deviations > _MIN_DEVIATION, multipliers, 0).astype(np.float32)
    features = (features - means) * multipliers

    is_rated = ~np.isnan(targets)
    targets = np.where(is_rated, targets, 0).astype(np.float32)
    loss_weights = (is_rated * _cut_weights(rating_of_cut) / _BATCH_SIZE).astype(np.float32)
    base_rates = (targets.sum(axis=0) + 0.5) / (is_rated.sum(axis=0) + 1)
    examples = [np.ascontiguousarray(array) for array in (features, targets, loss_weights)]

    def batch_gradients(head: Arrays, rows: np.ndarray) -> Arrays:
        batch = [array.take(rows, axis=0) for array in examples]
        by_name = gradients(head, *batch)
        by_name["second"][HIDDEN_UNITS:] = 0  # each linear unit stays wired to its own rating's cuts
        return by_name

    random = np.random.default_rng(seed)
    initial = _initial_head(n_features, rating_of_cut, base_rates, has_hidden_layer, random)
    is_hidden = np.arange(len(initial["first_bias"])) < HIDDEN_UNITS
    weight_decay = {
        "first": np.where(is_hidden, penalties.hidden, penalties.linear) / n_rows,
        "second": is_hidden[:, None] * penalties.hidden / n_rows,
    }
    steps = min(max(_EPOCHS * n_rows // _BATCH_SIZE, _MIN_STEPS), _MAX_STEPS)
    batches = shuffled_batches(n_rows, _BATCH_SIZE, steps, random)
    trainer = Trainer(initial, weight_decay)
    trainer.train(batches, linear_decay(_LEARNING_RATE, steps, report), batch_gradients)

    # Fold the standardisation into the first layer, so that the head takes features as they come.
    head = {name: array.astype(float) for name, array in trainer.weights.items()}
    head["first"] *= multipliers[:, None]
    head["first_bias"] -= means @ head["first"]
    return head


def _cut_weights(rating_of_cut: np.ndarray) -> np.ndarray:
    """Weigh the cuts in the loss. Rating 0, the overall one, counts as much as all the criteria together."""
    n_criteria = rating_of_cut.max(initial=0)
    rating_weights = np.where(rating_of_cut == 0, 1, 1 / max(n_criteria, 1))
    cuts_of_rating = np.bincount(rating_of_cut)[rating_of_cut]
    return rating_weights / cuts_of_rating * 4  # so that each cut of five stars has a weight of 1


def _initial_head(
    n_features: int,
    rating_of_cut: np.ndarray,
    base_rates: np.ndarray,
    has_hidden_layer: bool,
    random: np.random.Generator,
) -> Arrays:
    """Return a head that predicts each cut's base rate. Hidden units that start at 0 never learn."""
    n_ratings = rating_of_cut.max(initial=0) + 1
    n_units = HIDDEN_UNITS + n_ratings
    is_hidden = np.arange(n_units) < HIDDEN_UNITS
    first = random.normal(0, 0.5 / math.sqrt(n_features), (n_features, n_units))
    hidden_to_cuts = np.zeros((HIDDEN_UNITS, len(rating_of_cut)))
    linear_to_cuts = np.arange(n_ratings)[:, None] == rating_of_cut
    return {
        "first": first * is_hidden * has_hidden_layer,
        "first_bias": np.zeros(n_units),
        "second": np.vstack([hidden_to_cuts, linear_to_cuts]),
        "thresholds": np.log(base_rates / (1 - base_rates)),
    }
