"""The shares that survey reports quote: of each answer, of the top two boxes, and the Net Promoter Score."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mccf.insight.means import Means, Reviews, safe_divide
from mccf.machine import parallel_map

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
    weight = np.count_nonzero(in_top_two, axis=0) if reviews.weights is None else reviews.weights @ in_top_two
    share = safe_divide(weight, reviews.means.weight)
    steps = high - low
    has_boxes = (steps >= _MIN_SCALE_STEPS) & (steps <= _MAX_SCALE_STEPS)
    is_shown = reviews.gate.passes(reviews.means.people)
    return np.where(has_boxes & is_shown, share, np.nan)


def answer_shares(reviews: Reviews, low: np.ndarray, high: np.ndarray) -> pd.DataFrame:
    """Return the share of answers at each level, with a row per column. A level off a column's scale is NaN.

    Answers on a long or a fine scale are rounded to the nearest of about ten levels.
    """

    def shares_in(column: int) -> pd.Series:
        codes, values = pd.factorize(reviews.values[:, column], use_na_sentinel=False)
        weights = pd.Series(np.bincount(codes, reviews.weights, len(values)), values, float)
        weights = weights[weights.index.notna()]
        levels = _levels(weights.index.to_numpy(float), low[column], high[column])
        nearest = np.abs(weights.index.to_numpy(float)[:, None] - levels).argmin(axis=1)
        shares = safe_divide(np.bincount(nearest, weights, len(levels)), weights.sum())
        return pd.Series(shares if reviews.gate.passes(people[column]) else np.nan, levels)

    people = reviews.means.people
    table = pd.DataFrame(list(parallel_map(shares_in, range(reviews.n_columns)))).sort_index(axis=1)
    return table.set_axis([int(level) if level % 1 == 0 else level for level in table.columns], axis=1)


def _levels(answers: np.ndarray, low: float, high: float) -> np.ndarray:
    """Return a scale's whole or half points, if they are few and the answers keep to them, or else its tenths."""
    for step in (1, 0.5):
        if (high - low) / step <= _MAX_SCALE_STEPS and not ((np.append(answers, high) - low) % step).any():
            return np.arange(low, high + step / 2, step)
    has_few_points = high - low <= _MAX_SCALE_STEPS and high - low >= _MIN_SCALE_STEPS and not (high - low) % 1
    return np.arange(low, high + 0.5) if has_few_points else np.linspace(low, high, 11).round(6)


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
