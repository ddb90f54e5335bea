"""From features to the chance that each rating clears each cut.

logit = threshold + (x W)[the cut's rating] + relu(x A + a) B. The first two terms are ordinal logistic
regression. The hidden layer bends it where the data insists, and its penalty fades as the data grows.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mccf.nets.layers import sigmoid
from mccf.storage.files import Arrays

HIDDEN = 32
_BATCH = 256
_EPOCHS = 16
_FEWEST_STEPS = 200
_MOST_STEPS = 4_000
_RATE = 0.01


class Penalties(NamedTuple):
    linear: float
    hidden: float


def forward(head: Arrays, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first layer's outputs, of which all but the last, linear ones are rectified, and the chances."""
    units = features @ head["first"] + head["first_bias"]
    np.maximum(units[:, :HIDDEN], 0, out=units[:, :HIDDEN])
    return units, sigmoid(units @ head["second"] + head["thresholds"])


def gradients(head: Arrays, features: np.ndarray, cleared: np.ndarray, weights: np.ndarray) -> Arrays:
    """Of the weighted sum of each cut's cross-entropy."""
    units, chances = forward(head, features)
    errors = (chances - cleared) * weights
    back = errors @ head["second"].T
    back[:, :HIDDEN] *= units[:, :HIDDEN] > 0
    return {
        "first": features.T @ back,
        "first_bias": back.sum(axis=0),
        "second": units.T @ errors,
        "thresholds": errors.sum(axis=0),
    }


def fit_head(
    features: np.ndarray,
    cleared: np.ndarray,
    rating_of_cut: np.ndarray,
    trust: np.ndarray,
    penalties: Penalties,
    bends: bool,
    seed: int,
    report: Callable[[float], None],
) -> Arrays:
    """`cleared` has a column a cut, NaN where its rating is blank. Rating 0, the overall one, counts most.

    Features are scaled to a deviation of `trust`, so the penalty holds back those with little.
    """
    from mccf.nets.descent import descend, shuffled_batches  # Numba is slow to load

    random = np.random.default_rng(seed)
    (rows, width) = features.shape
    ratings = rating_of_cut.max(initial=0) + 1
    centre = features.mean(axis=0)
    spread = features.std(axis=0)
    stretch = np.where(spread > 1e-5, trust / np.maximum(spread, 1e-5), 0).astype(np.float32)
    features = (features - centre) * stretch
    rated = ~np.isnan(cleared)
    cleared = np.where(rated, cleared, 0).astype(np.float32)
    per_cut = np.where(rating_of_cut == 0, 1, 1 / max(ratings - 1, 1)) / np.bincount(rating_of_cut)[rating_of_cut] * 4
    weights = (rated * per_cut / _BATCH).astype(np.float32)
    share = (cleared.sum(axis=0) + 0.5) / (rated.sum(axis=0) + 1)

    is_hidden = np.arange(HIDDEN + ratings) < HIDDEN
    start = {
        "first": random.normal(0, 0.5 / math.sqrt(width), (width, len(is_hidden))) * is_hidden * bends,
        "first_bias": np.zeros(len(is_hidden)),
        "second": np.vstack([np.zeros((HIDDEN, len(share))), np.arange(ratings)[:, None] == rating_of_cut]),
        "thresholds": np.log(share / (1 - share)),
    }
    penalty = {
        "first": np.where(is_hidden, penalties.hidden, penalties.linear) / rows,
        "second": is_hidden[:, None] * penalties.hidden / rows,
    }
    flat = np.concatenate([array.ravel() for array in start.values()]).astype(np.float32)
    ends = np.cumsum([array.size for array in start.values()])
    head = {name: part.reshape(start[name].shape) for name, part in zip(start, np.split(flat, ends), strict=False)}
    decay = np.concatenate([np.broadcast_to(penalty.get(name, 0), start[name].shape).ravel() for name in start]).astype(
        np.float32
    )

    examples = [np.ascontiguousarray(array) for array in (features, cleared, weights)]

    def gradient(batch: np.ndarray) -> np.ndarray:
        found = gradients(head, *(array.take(batch, axis=0) for array in examples))
        found["second"][HIDDEN:] = 0  # each linear unit stays wired to its own rating's cuts
        return np.concatenate([part.ravel() for part in found.values()]) + decay * flat

    steps = min(max(_EPOCHS * rows // _BATCH, _FEWEST_STEPS), _MOST_STEPS)
    descend(flat, gradient, shuffled_batches(rows, _BATCH, steps, random), _RATE, report)

    first = head["first"] * stretch[:, None].astype(float)  # so that it takes features as they come
    return {name: array.astype(float) for name, array in head.items()} | {
        "first": first,
        "first_bias": head["first_bias"] - centre @ first,
    }
