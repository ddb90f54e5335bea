"""Run a tower on all pairs as if its later layers were linear, and check that they were.

Past the first layer, most trained towers have units that are on for every pair or off for every pair. Such layers
multiply out to one. A bound proves it of most units, and the others are computed as a check.
"""

import numpy as np

from mccf.nets.all_pairs import on_all_pairs
from mccf.nets.layers import Layer

_MIN_USERS = 16  # the bounds cost as much as a few users do


def tower_on_all_pairs(layers: list[Layer], user_parts: np.ndarray, item_parts: np.ndarray) -> np.ndarray:
    """Return what `on_all_pairs` does, up to rounding, for ReLU layers with no other inputs."""
    first, *later = layers
    if len(user_parts) < _MIN_USERS or not later:
        return on_all_pairs(layers, user_parts, item_parts)
    shortcut = multiplied_out(later, user_parts + first.biases, item_parts)
    if 2 * _cost(shortcut) > _cost(later):
        return on_all_pairs(layers, user_parts, item_parts)
    checked_outputs = on_all_pairs([first, *shortcut], user_parts, item_parts)
    is_mistaken = checked_outputs[0].any(axis=1)
    outputs = checked_outputs[1:]
    if is_mistaken.any():
        outputs[:, is_mistaken] = on_all_pairs(layers, user_parts[is_mistaken], item_parts)
    return outputs


def multiplied_out(layers: list[Layer], user_parts: np.ndarray, item_parts: np.ndarray) -> list[Layer]:
    """Return two layers that replace these, which read relu(user part + item part).

    Each unit is taken to be on or off as it is for a typical pair. The first output is 0 where that holds, and the
    others are then right.
    """
    mean_item = item_parts.mean(axis=1)
    inputs_at_mean = np.maximum(user_parts + mean_item, 0)
    # From there, an item moves an input by all of its deviation if the input is always on, and otherwise by anything
    # from none to all of it. That is a shift by half, give or take a half.
    deviations = item_parts - mean_item[:, None]
    lowest_inputs = user_parts.min(axis=0) + item_parts.min(axis=1)
    is_always_on = (lowest_inputs >= 0)[:, None]
    shifts = np.where(is_always_on, deviations, deviations / 2)
    margins = np.where(is_always_on, 0, np.abs(deviations) / 2)

    n_inputs = len(mean_item)
    product = np.eye(n_inputs, n_inputs + 1)  # of the layers so far, with the biases as the last column
    checks = []
    for layer in layers:
        product = layer.weights @ product
        product[:, -1] += layer.biases
        sums = inputs_at_mean @ product[:, :-1].T + product[:, -1]
        is_on = sums.mean(axis=0) > 0
        signs = np.where(is_on, -1, 1)  # so that a wrong guess comes out positive
        signed = product * signs[:, None]
        weights = signed[:, :-1].astype(np.float32)
        worst_user = (sums * signs).max(axis=0)
        worst_item = (weights @ shifts + np.abs(weights) @ margins).max(axis=1)
        may_be_wrong = worst_user + worst_item > 0
        checks.append(signed[may_be_wrong])
        product *= is_on[:, None]

    # The first new layer computes the checks and the outputs. The second sums the checks, and passes the outputs on.
    units = np.concatenate([*checks, product])
    n_checks = len(units) - len(product)
    is_check = np.arange(len(units)) < n_checks
    summary = np.vstack([is_check, np.eye(len(units))[n_checks:]])
    checking_layer = Layer(units[:, :-1], units[:, -1])
    summing_layer = Layer(summary, np.zeros(len(summary)))
    return [checking_layer, summing_layer]


def _cost(layers: list[Layer]) -> int:
    return sum(layer.weights.size for layer in layers)
