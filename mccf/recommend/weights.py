"""The criteria's weights: estimating a person's own, and rescoring items under other weights."""

import numpy as np

from mccf.data.ratings import Ratings
from mccf.data.scale import to_stars
from mccf.models.base import Model

# A person's weights move halfway from everyone's once their criteria have varied by this many squared stars.
_RIDGE_PENALTY = 12.0
_MAX_ROWS = 200_000
_MIN_WEIGHT = 0.005
# What a whole scale of a criterion is worth, at a weight of 1, where scores are not ratings.
_DEVIATIONS_PER_SCALE = 10
_LOG_CHANCE_PER_SCALE = 16
_MIN_CHANCE = 1e-30


class WeightEstimator:
    """A ridge regression of a person's overall ratings on their criteria, shrunk toward everyone's weights.

    Every scale is first mapped to 1 to 5 stars.
    """

    def __init__(self, ratings: Ratings) -> None:
        self._overall_scale = ratings.scale
        self._criteria_scales = ratings.criteria_scales
        step = 1 + len(ratings) // _MAX_ROWS
        overall = ratings.overall[::step]
        criteria = ratings.criteria_values[::step]
        self._criteria_means = _mean_of_answers(to_stars(criteria, self._criteria_scales), axis=0)
        self._overall_mean = to_stars(ratings.overall, self._overall_scale).mean()
        n_criteria = len(self._criteria_scales)
        equal_weights = np.full(n_criteria, 1 / max(n_criteria, 1))
        self._pooled_weights = self._regress(overall, criteria, equal_weights)

    def weights(self, overall: np.ndarray, criteria: np.ndarray) -> np.ndarray:
        """Estimate one person's weights from their ratings. They are positive, and sum to 1."""
        slopes = self._regress(overall, criteria, self._pooled_weights)
        weights = np.maximum(slopes, _MIN_WEIGHT)
        return weights / weights.sum()

    def _regress(self, overall: np.ndarray, criteria: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """Return the slopes of a ridge regression whose penalty pulls toward `prior`."""
        features = to_stars(criteria, self._criteria_scales) - self._criteria_means
        target = to_stars(overall, self._overall_scale) - self._overall_mean
        is_answered = ~np.isnan(features)
        # A blank criterion is taken to be as far from usual as the rest of its row.
        row_means = _mean_of_answers(features, axis=1)
        features = np.where(is_answered, features, row_means[:, None])
        has_answers = is_answered.any(axis=1)
        features = features[has_answers]
        residuals = target[has_answers] - features @ prior
        gram = features.T @ features + _RIDGE_PENALTY * np.eye(len(prior))
        return prior + np.linalg.solve(gram, features.T @ residuals)


def override_weights(personal: np.ndarray, requested: np.ndarray) -> np.ndarray:
    """Return the requested weights, with the person's own wherever those are NaN."""
    return np.where(np.isnan(requested), personal, requested)


def rescore(
    model: Model, scores: np.ndarray, items: np.ndarray, gaps: np.ndarray, personal: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the scores of `items` when `weights` replace the `personal` ones.

    `scores` are the model's, for every item. `gaps` has a row for each of `items`: each criterion's distance from
    its average, as a share of its scale. The list's mean on a criterion can only follow that one's weight.
    """
    total = weights.sum()
    is_scored = np.isfinite(scores)
    if not total or np.array_equal(personal, weights) or not is_scored.any():
        return scores[items]
    all_scores = scores[is_scored]

    if model.ranks_by_chance:
        mean_log = np.log(np.maximum(all_scores, _MIN_CHANCE)).mean()
        logs = np.log(np.maximum(scores[items], _MIN_CHANCE))
        adjustment = _change_in_log_chance(logs, gaps, personal, weights)
        return np.exp(mean_log + (logs - mean_log + adjustment) / max(total, 1))

    unit = model.trainset.scale.span if model.predicts_ratings else _DEVIATIONS_PER_SCALE * all_scores.std()
    mean_score = all_scores.mean()
    adjustment = unit * gaps @ (weights - personal)
    return mean_score + (scores[items] - mean_score + adjustment) / total


def _change_in_log_chance(logs: np.ndarray, gaps: np.ndarray, personal: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return what the weights add to each item's log chance.

    A chance is no sum of criteria. So a lowered weight takes out only what the chance owes to the criteria, since
    more would reward items for being bad.
    """
    # Where several weights have been lowered, those that are left gain. One alone can't bring the sum below this.
    least_total = 1 - personal.max()
    changes = weights * max(least_total / weights.sum(), 1) - personal
    quality = gaps @ personal
    quality -= quality.sum() / max(len(quality), 1)
    slope = np.clip(quality @ logs / (quality @ quality + 1e-12), 0, _LOG_CHANCE_PER_SCALE)
    return gaps @ (changes * np.where(changes > 0, _LOG_CHANCE_PER_SCALE, slope))


def _mean_of_answers(values: np.ndarray, axis: int) -> np.ndarray:
    """Return the means without the NaNs, and 0 where there is nothing else."""
    counts = (~np.isnan(values)).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.maximum(counts, 1)
