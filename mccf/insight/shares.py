"""The shares that survey reports quote: top two boxes and the Net Promoter Score."""

from dataclasses import replace

import numpy as np

from mccf.insight.means import Means, Reviews, safe_divide

_MIN_SCALE_STEPS = 3
_MAX_SCALE_STEPS = 12
_Z_95 = 1.959964
_LOWEST_PROMOTER = 9
_HIGHEST_DETRACTOR = 6


def top_two_share(reviews: Reviews, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return each column's share of answers within a point of the top of its scale, from `low` to `high`.

    It is NaN on a scale that is too short or too long for boxes.
    """
    in_top_two = reviews.values >= high - 1
    share = safe_divide(in_top_two.sum(axis=0), reviews.means.reviews)
    steps = high - low
    has_boxes = (steps >= _MIN_SCALE_STEPS) & (steps <= _MAX_SCALE_STEPS)
    is_shown = reviews.gate.passes(reviews.means.people)
    return np.where(has_boxes & is_shown, share, np.nan)


def wilson_interval(share: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the ends of Wilson's 95% confidence interval for a share of `count` answers."""
    weight = _Z_95**2 / count
    centre = (share + weight / 2) / (1 + weight)
    spread = np.sqrt(weight * share * (1 - share) + weight**2 / 4)
    margin = spread / (1 + weight)
    low = np.clip(centre - margin, 0, share)
    high = np.clip(centre + margin, share, 1)
    return low, high


def net_promoter_score(reviews: Reviews) -> Means:
    """Return each column's NPS, for answers from 0 to 10: the percentage of 9s and 10s, less that of 0 to 6."""
    answers = reviews.values
    bands = [
        answers >= _LOWEST_PROMOTER,
        answers > _HIGHEST_DETRACTOR,
        answers <= _HIGHEST_DETRACTOR,
    ]
    points = np.select(bands, [100, 0, -100], np.nan)
    spans = np.full(reviews.n_columns, 200.0)
    return replace(reviews, values=points, spans=spans).means
