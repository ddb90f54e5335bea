"""The hybrid model's ranker, which turns features into the probability that each item is a user's next pick.

logit = x w + relu(x A + a) b, and a softmax over the items that the user has not rated. Without the hidden layer
this is McFadden's conditional logit (1974). The hidden layer lets one feature matter more when another holds.

The first layer has the rectified hidden units, and then one linear unit, which is x w.
"""

import math
from dataclasses import dataclass

import numpy as np

from mccf.nets.layers import Layer
from mccf.storage.files import Arrays

HIDDEN_UNITS = 16
_IS_HIDDEN = np.arange(HIDDEN_UNITS + 1) < HIDDEN_UNITS
_LINEAR_UNIT = HIDDEN_UNITS
_BATCH_SIZE = 64
_EPOCHS = 10
_MIN_STEPS = 150
_LEARNING_RATE = 0.02
_LINEAR_PENALTY = 3.0
_HIDDEN_PENALTY = 4.0
_CHOICES_FOR_SCALING = 2_000
_MIN_DEVIATION = 1e-4  # a feature with less counts as constant


@dataclass(frozen=True)
class Choices:
    """Training examples. Each has candidates: first the item that was picked, then a sample of negatives."""

    features: np.ndarray  # choices x candidates x features
    offsets: np.ndarray  # the log of how many items each candidate stands for
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: np.ndarray) -> "Choices":
        return Choices(self.features[rows], self.offsets[rows], self.weights[rows])

    @classmethod
    def concatenate(cls, parts: list["Choices"]) -> "Choices":
        """Join several sets of choices into one."""
        return cls(
            np.concatenate([part.features for part in parts]),
            np.concatenate([part.offsets for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )


@dataclass(frozen=True)
class PairFeatures:
    """The features of some users' pairs with all items. Users with the same single rating differ only by its date."""

    undated: np.ndarray  # features x distinct histories x items
    row_of_user: np.ndarray
    dated: np.ndarray  # features x users x items

    def of_pairs(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Return these pairs' features, along a new last axis."""
        features = np.concatenate([self.undated[:, self.row_of_user[users], items], self.dated[:, users, items]])
        return np.moveaxis(features, 0, -1)


def logits(ranker: Arrays, user_features: np.ndarray, item_features: np.ndarray, pairs: PairFeatures) -> np.ndarray:
    """Return the logits as users x items. The users' and the items' features have a row for each."""
    from mccf.nets.all_pairs import SharedInputs, on_all_pairs  # Numba is slow to load

    ends = np.cumsum([user_features.shape[1], item_features.shape[1], len(pairs.undated)])
    user_weights, item_weights, undated_weights, dated_weights = np.split(ranker["first"], ends)
    user_parts = user_features @ user_weights
    item_parts = item_weights.T @ item_features.T
    layers = [
        Layer(dated_weights.T, ranker["bias"], is_rectified=_IS_HIDDEN),
        Layer(ranker["second"][None], np.zeros(1), is_rectified=False),
    ]
    shared = SharedInputs(pairs.undated, pairs.row_of_user, undated_weights.T)
    return on_all_pairs(layers, user_parts, item_parts, pairs.dated, shared)[0]


def gradients(ranker: Arrays, choices: Choices) -> Arrays:
    """Return the gradients of the weighted sum of each pick's negative log probability."""
    features = choices.features.reshape(-1, choices.features.shape[2])
    units = ranker["first"].T @ features.T  # a row for each unit, since NumPy is slow on short rows
    units += ranker["bias"][:, None]
    is_active = (units > 0).astype(units.dtype)
    is_active[_LINEAR_UNIT] = 1
    units *= is_active
    scores = (ranker["second"] @ units).reshape(choices.offsets.shape) + choices.offsets

    errors = softmax(scores)
    errors[:, 0] -= 1
    errors = (errors * choices.weights[:, None]).ravel()
    unit_errors = is_active * errors
    return {
        "first": (unit_errors @ features).T * ranker["second"],
        "bias": is_active @ errors * ranker["second"],
        "second": units @ errors,
    }


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn each row of scores into probabilities, in place."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def fit_ranker(choices: Choices, seed: int) -> Arrays:
    """Train the ranker on standardised features, and return its weights."""
    from mccf.nets.descent import Trainer, linear_decay, shuffled_batches  # Numba is slow to load

    n_choices, _, n_features = choices.features.shape
    stride = 1 + n_choices // _CHOICES_FOR_SCALING
    sample = choices.features[::stride].reshape(-1, n_features)
    means = sample.mean(axis=0, dtype=float)
    deviations = sample.std(axis=0, dtype=float)
    multipliers = np.where(deviations > _MIN_DEVIATION, 1 / np.maximum(deviations, _MIN_DEVIATION), 0)
    features = choices.features - means.astype(np.float32)
    features *= multipliers.astype(np.float32)
    weights = choices.weights / choices.weights.mean() / _BATCH_SIZE
    standardised = Choices(features, choices.offsets, weights.astype(np.float32))

    def batch_gradients(ranker: Arrays, rows: np.ndarray) -> Arrays:
        by_name = gradients(ranker, standardised[rows])
        by_name["second"][_LINEAR_UNIT] = 0  # that weight stays at 1
        return by_name

    random = np.random.default_rng(seed)
    initial = _initial_ranker(n_features, random)
    unit_decay = np.where(_IS_HIDDEN, _HIDDEN_PENALTY, _LINEAR_PENALTY) / n_choices
    weight_decay = {"first": unit_decay, "bias": unit_decay, "second": unit_decay * _IS_HIDDEN}
    steps = max(_EPOCHS * n_choices // _BATCH_SIZE, _MIN_STEPS)
    batches = shuffled_batches(n_choices, _BATCH_SIZE, steps, random)
    trainer = Trainer(initial, weight_decay)
    trainer.train(batches, linear_decay(_LEARNING_RATE, steps), batch_gradients)

    # Fold the standardisation into the first layer, so that the ranker takes features as they come.
    first = trainer.weights["first"] * multipliers[:, None]
    bias = trainer.weights["bias"] - means @ first
    return {
        "first": first.astype(np.float32),
        "bias": bias.astype(np.float32),
        "second": trainer.weights["second"].copy(),
    }


def _initial_ranker(n_features: int, random: np.random.Generator) -> Arrays:
    shape = n_features + 2, len(_IS_HIDDEN)  # the first layer's rows, then its bias, then the second layer
    draws = random.normal(0, 0.5 / math.sqrt(n_features), shape) * _IS_HIDDEN
    ranker = {"first": draws[:-2], "bias": draws[-2], "second": draws[-1]}
    ranker["second"][_LINEAR_UNIT] = 1
    return ranker
