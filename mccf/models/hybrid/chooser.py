"""From clues to the chance that each item is a person's next pick.

logit = x w + relu(x A + a) b, and a softmax over the items that the person has not rated. Without the hidden layer
this is McFadden's conditional logit (1974). The hidden layer lets one clue matter more when another holds.
"""

import math
from dataclasses import dataclass

import numpy as np

from mccf.nets.layers import Layer
from mccf.storage.files import Arrays

HIDDEN = 16
_BATCH = 64
_EPOCHS = 10
_FEWEST_STEPS = 150
_RATE = 0.02
_LINEAR_PENALTY = 10.0
_HIDDEN_PENALTY = 15.0


@dataclass(frozen=True)
class Choices:
    """Picks to learn from. Each is the first of its row, and the rest are a sample of what was passed over."""

    clues: np.ndarray  # choices x items x clues
    offsets: np.ndarray  # the log of how many items each sampled one stands for
    weights: np.ndarray


def logits(chooser: Arrays, of_users: np.ndarray, of_items: np.ndarray, of_pairs: np.ndarray) -> np.ndarray:
    """A row a user. The clues are users x clues, items x clues, and clues x users x items."""
    from mccf.nets.all_pairs import on_all_pairs  # Numba is slow to load

    ends = np.cumsum([of_users.shape[1], of_items.shape[1]])
    user_weights, item_weights, pair_weights = np.split(chooser["first"], ends)
    first = Layer(pair_weights.T, chooser["bias"], is_rectified=np.arange(HIDDEN + 1) < HIDDEN)
    second = Layer(chooser["second"][None], np.zeros(1), is_rectified=False)
    return on_all_pairs([first, second], of_users @ user_weights, item_weights.T @ of_items.T, of_pairs)[0]


def gradients(chooser: Arrays, choices: Choices) -> Arrays:
    """Of the weighted sum of each pick's negative log chance."""
    clues = choices.clues.reshape(-1, choices.clues.shape[2])
    units = clues @ chooser["first"] + chooser["bias"]
    is_open = (units > 0) | (np.arange(HIDDEN + 1) == HIDDEN)
    units *= is_open
    scores = (units @ chooser["second"]).reshape(choices.offsets.shape) + choices.offsets
    errors = np.exp(scores - scores.max(axis=1, keepdims=True))
    errors /= errors.sum(axis=1, keepdims=True)
    errors[:, 0] -= 1
    errors = (errors * choices.weights[:, None]).ravel()
    back = is_open * errors[:, None]
    return {
        "first": clues.T @ back * chooser["second"],
        "bias": errors @ is_open * chooser["second"],
        "second": errors @ units,
    }


def fit_chooser(choices: Choices, seed: int) -> Arrays:
    from mccf.nets.descent import descend, shuffled_batches  # Numba is slow to load

    random = np.random.default_rng(seed)
    count, _, width = choices.clues.shape
    sample = choices.clues[:: 1 + count // 2_000].reshape(-1, width)
    centre = sample.mean(axis=0, dtype=float)
    spread = sample.std(axis=0, dtype=float)
    stretch = np.where(spread > 1e-4, 1 / np.maximum(spread, 1e-4), 0)
    clues = (choices.clues - centre.astype(np.float32)) * stretch.astype(np.float32)
    weights = (choices.weights / choices.weights.mean() / _BATCH).astype(np.float32)

    # One matrix holds the first layer, then its bias, then the second layer. Its last column is the linear unit.
    is_hidden = np.arange(HIDDEN + 1) < HIDDEN
    packed = (random.normal(0, 0.5 / math.sqrt(width), (width + 2, HIDDEN + 1)) * is_hidden).astype(np.float32)
    packed[-1, HIDDEN] = 1
    chooser = {"first": packed[:-2], "bias": packed[-2], "second": packed[-1]}
    decay = (np.where(is_hidden, _HIDDEN_PENALTY, _LINEAR_PENALTY) / count).astype(np.float32)

    def gradient(batch: np.ndarray) -> np.ndarray:
        found = gradients(chooser, Choices(clues[batch], choices.offsets[batch], weights[batch]))
        change = np.vstack(list(found.values())) + decay * packed
        change[-1, HIDDEN] = 0
        return change

    steps = max(_EPOCHS * count // _BATCH, _FEWEST_STEPS)
    descend(packed, gradient, shuffled_batches(count, _BATCH, steps, random), _RATE)

    first = chooser["first"] * stretch[:, None]  # so that it takes clues as they come
    bias = chooser["bias"] - centre @ first
    return {"first": first.astype(np.float32), "bias": bias.astype(np.float32), "second": chooser["second"].copy()}
