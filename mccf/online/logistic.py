"""Logistic regression on the two rates."""

import math

import numpy as np

from mccf.compiled import jit
from mccf.online.events import Events
from mccf.online.learner import BuiltIn

_RATE = 0.01


class Logistic(BuiltIn):
    """p = sigmoid(w . rates + b), by SGD at 0.01, an event at a time, as River's `LogisticRegression` does."""

    def __init__(self) -> None:
        self.state = {"weights": np.zeros(3)}

    def replay(self, events: Events, outcomes: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return _replay(self.state["weights"], events.rates, outcomes, ends)


@jit
def _replay(weights: np.ndarray, rates: np.ndarray, outcomes: np.ndarray, ends: np.ndarray) -> np.ndarray:
    predictions = np.empty(len(rates))
    user = weights[0]
    item = weights[1]
    bias = weights[2]
    start = 0
    for group in range(len(ends) + 1):
        end = ends[group] if group < len(ends) else len(rates)
        for row in range(start, end):
            predictions[row] = 1 / (1 + math.exp(-(user * rates[row, 0] + item * rates[row, 1] + bias)))
        for row in range(start, end if group < len(ends) else start):
            chance = predictions[row]
            if row > start:  # the weights have moved since
                chance = 1 / (1 + math.exp(-(user * rates[row, 0] + item * rates[row, 1] + bias)))
            step = _RATE * (outcomes[row] - chance)
            user += step * rates[row, 0]
            item += step * rates[row, 1]
            bias += step
        start = end
    weights[0] = user
    weights[1] = item
    weights[2] = bias
    return predictions
