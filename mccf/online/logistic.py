"""The `logistic` learner: logistic regression on the user's and the item's success rate."""

import math

import numpy as np

from mccf.compiled import inner, jit
from mccf.online.events import Events
from mccf.online.learner import BuiltInLearner

_LEARNING_RATE = 0.01


class Logistic(BuiltInLearner):
    """p = sigmoid(w . rates + b), by SGD at 0.01, an event at a time, as River's `LogisticRegression` does."""

    def __init__(self) -> None:
        self.state = {"weights": np.zeros(3)}

    def replay(self, events: Events, outcomes: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Predict each group of events, then learn from it."""
        return _replay(self.state["weights"], events.rates, outcomes, ends)


@inner
def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))


@jit
def _replay(weights: np.ndarray, rates: np.ndarray, outcomes: np.ndarray, ends: np.ndarray) -> np.ndarray:
    predictions = np.empty(len(rates))
    user_weight = weights[0]
    item_weight = weights[1]
    bias = weights[2]
    start = 0
    for group in range(len(ends) + 1):
        is_revealed = group < len(ends)
        end = ends[group] if is_revealed else len(rates)
        for row in range(start, end):
            predictions[row] = _sigmoid(user_weight * rates[row, 0] + item_weight * rates[row, 1] + bias)
        if not is_revealed:
            break
        for row in range(start, end):
            probability = predictions[row]
            if row > start:  # the weights have moved since
                probability = _sigmoid(user_weight * rates[row, 0] + item_weight * rates[row, 1] + bias)
            step = _LEARNING_RATE * (outcomes[row] - probability)
            user_weight += step * rates[row, 0]
            item_weight += step * rates[row, 1]
            bias += step
        start = end
    weights[0] = user_weight
    weights[1] = item_weight
    weights[2] = bias
    return predictions
