"""Stochastic gradient descent for SVD: Surprise's start and steps, compiled. They agree up to rounding."""

from typing import NamedTuple

import numpy as np

from mccf.compiled import inner, kernel, multiply_add

_START_DEVIATION = 0.1


class Factors(NamedTuple):
    """The user and item biases, and the user and item vectors, under Surprise's names."""

    bu: np.ndarray
    bi: np.ndarray
    pu: np.ndarray
    qi: np.ndarray

    @classmethod
    def start(cls, n_users: int, n_items: int, n_factors: int, seed: int) -> "Factors":
        """Return zero biases and random vectors, drawn as Surprise draws them."""
        random = np.random.RandomState(seed)
        user_vectors = random.normal(0, _START_DEVIATION, (n_users, n_factors))
        item_vectors = random.normal(0, _START_DEVIATION, (n_items, n_factors))
        return cls(np.zeros(n_users), np.zeros(n_items), user_vectors, item_vectors)

    def descend(self, users: np.ndarray, items: np.ndarray, residuals: np.ndarray, rate: float, penalty: float) -> None:
        """Run one epoch in place. `residuals` are the ratings less their mean."""
        _epoch(users.astype(np.int32), items.astype(np.int32), residuals, *self, float(rate), float(penalty))


@kernel
def _epoch(
    users: np.ndarray,
    items: np.ndarray,
    residuals: np.ndarray,
    user_biases: np.ndarray,
    item_biases: np.ndarray,
    user_vectors: np.ndarray,
    item_vectors: np.ndarray,
    rate: float,
    penalty: float,
) -> None:
    decay = 1 - rate * penalty
    for row in range(len(users)):
        user = users[row]
        item = items[row]
        p = user_vectors[user]
        q = item_vectors[item]
        error = residuals[row] - user_biases[user] - item_biases[item] - _dot(p, q)
        step = rate * error
        user_biases[user] = decay * user_biases[user] + step
        item_biases[item] = decay * item_biases[item] + step
        for factor in range(len(p)):
            old_p = p[factor]
            p[factor] = multiply_add(step, q[factor], decay * old_p)
            q[factor] = multiply_add(step, old_p, decay * q[factor])


@inner
def _dot(p: np.ndarray, q: np.ndarray) -> float:
    """Return the dot product by four running sums, since a single sum would wait for each addition in turn."""
    first = second = third = fourth = 0.0
    for quarter in range(len(p) // 4):
        at = 4 * quarter
        first = multiply_add(p[at], q[at], first)
        second = multiply_add(p[at + 1], q[at + 1], second)
        third = multiply_add(p[at + 2], q[at + 2], third)
        fourth = multiply_add(p[at + 3], q[at + 3], fourth)
    for at in range(len(p) - len(p) % 4, len(p)):
        first = multiply_add(p[at], q[at], first)
    return (first + second) + (third + fourth)
