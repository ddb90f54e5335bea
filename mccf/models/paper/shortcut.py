"""Run a tower on all pairs as if its later layers were linear, and check that they were.

Past the first layer, most trained towers have units that are on for every pair or off for every pair. Such layers
multiply out to one. A bound proves it of most units, and the others are computed as a check.
"""

import numpy as np

from mccf.nets.all_pairs import on_all_pairs
from mccf.nets.layers import Layer

_FEWEST_USERS = 16  # the bounds cost as much as a few users do


def tower_on_all_pairs(layers: list[Layer], user_parts: np.ndarray, item_parts: np.ndarray) -> np.ndarray:
    """As `on_all_pairs` up to rounding, for ReLU layers with no other inputs."""
    first, *later = layers
    if len(user_parts) < _FEWEST_USERS or not later:
        return on_all_pairs(layers, user_parts, item_parts)
    shortcut = multiplied_out(later, user_parts + first.biases, item_parts)
    if 2 * _cost(shortcut) > _cost(later):
        return on_all_pairs(layers, user_parts, item_parts)
    found = on_all_pairs([first, *shortcut], user_parts, item_parts)
    outputs = found[1:]
    is_mistaken = found[0].any(axis=1)
    if is_mistaken.any():
        outputs[:, is_mistaken] = on_all_pairs(layers, user_parts[is_mistaken], item_parts)
    return outputs


def multiplied_out(layers: list[Layer], user_parts: np.ndarray, item_parts: np.ndarray) -> list[Layer]:
    """Two layers to replace these, which read relu(user part + item part).

    Each unit is taken to be on or off as it is for a typical pair. The first output is 0 where that holds, and the
    others are then right.
    """
    centre = item_parts.mean(axis=1)
    at_centre = np.maximum(user_parts + centre, 0)
    # From there, an item moves each input by a share of its deviation, or by all of it if the input is always on.
    deviations = item_parts - centre[:, None]
    is_always_on = (user_parts.min(axis=0) + item_parts.min(axis=1) >= 0)[:, None]
    doubts = np.where(is_always_on, 0, np.abs(deviations) / 2)
    moves = np.where(is_always_on, deviations, deviations / 2)

    whole = np.eye(len(centre), len(centre) + 1)  # the layers so far, with the biases as the last column
    checks = []
    for layer in layers:
        whole = layer.weights @ whole
        whole[:, -1] += layer.biases
        sums = at_centre @ whole[:, :-1].T + whole[:, -1]
        is_on = sums.mean(axis=0) > 0
        signs = np.where(is_on, -1, 1)  # so that a wrong guess comes out positive
        signed = whole * signs[:, None]
        weights = signed[:, :-1].astype(np.float32)
        most = (sums * signs).max(axis=0) + (weights @ moves + np.abs(weights) @ doubts).max(axis=1)
        checks.append(signed[most > 0])
        whole *= is_on[:, None]

    rows = np.concatenate([*checks, whole])
    n_checks = len(rows) - len(whole)
    summary = np.vstack([np.arange(len(rows)) < n_checks, np.eye(len(rows))[n_checks:]])
    return [Layer(rows[:, :-1], rows[:, -1]), Layer(summary, np.zeros(len(summary)))]


def _cost(layers: list[Layer]) -> int:
    return sum(layer.weights.size for layer in layers)
