"""The shares that survey reports quote: top two boxes and the Net Promoter Score."""

from dataclasses import replace

import numpy as np

from mccf.insight.means import Means, Reviews, ratio

_FEWEST_STEPS = 3
_MOST_STEPS = 12
_NORMAL = 1.959964
_PROMOTER = 9
_DETRACTOR = 6


def top_two(reviews: Reviews, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Each column's share of answers within a point of the top. It is NaN on a scale too short or long for boxes."""
    share = ratio((reviews.values >= high - 1).sum(axis=0), reviews.means.reviews)
    has_boxes = (high - low >= _FEWEST_STEPS) & (high - low <= _MOST_STEPS)
    return np.where(has_boxes & reviews.gate.passes(reviews.means.people), share, np.nan)


def wilson(share: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for a share."""
    weight = _NORMAL**2 / count
    centre = (share + weight / 2) / (1 + weight)
    reach = np.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return np.clip(centre - reach, 0, share), np.clip(centre + reach, share, 1)


def net_promoters(reviews: Reviews) -> Means:
    """For answers from 0 to 10: the percentage of 9s and 10s, less that of 0 to 6."""
    values = reviews.values
    points = np.select([values >= _PROMOTER, values > _DETRACTOR, values <= _DETRACTOR], [100, 0, -100], np.nan)
    return replace(reviews, values=points, spans=np.full(values.shape[1], 200.0)).means
