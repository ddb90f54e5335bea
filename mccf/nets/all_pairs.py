"""A network run on every pair of some users and all items, compiled.

A few dozen pairs at a time go through all the layers, so no array of pairs by units is ever made.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mccf.compiled import aligned_zeros, inner, kernel
from mccf.nets.lanes import LANES, add, load, maximum, multiply_add, repeated, sigmoid, store
from mccf.nets.layers import Layer

_ITEMS_IN_CACHE = 256
_GROUP = 4  # units that are summed side by side, so that each input is loaded once for all of them


class SharedInputs(NamedTuple):
    """Inputs that several users have in common. Their part of the first layer is computed once for adjacent users."""

    values: np.ndarray  # inputs x rows x items
    row_of_user: np.ndarray
    weights: np.ndarray  # units x inputs


def on_all_pairs(
    layers: Sequence[Layer],
    user_parts: np.ndarray,
    item_parts: np.ndarray,
    inputs: np.ndarray | None = None,
    shared: SharedInputs | None = None,
) -> np.ndarray:
    """Return the last layer's outputs for every pair, as units x users x items.

    The first layer reads each pair's `inputs`, and adds the user's part and the item's to its sums.
    Their shapes are inputs x users x items, users x units, and units x items.
    """
    users = len(user_parts)
    units, items = item_parts.shape
    inputs = np.empty((0, users, items)) if inputs is None else inputs
    shared = shared or SharedInputs(np.empty((0, 1, items)), np.zeros(users, int), np.empty((units, 0)))
    shapes = np.array([layer.weights.shape for layer in layers])
    layers_connect = list(shapes[:, 1]) == [len(inputs), *shapes[:-1, 0]]
    n_shared, n_rows, _ = shared.values.shape
    shared_fit = shared.weights.shape == (units, n_shared) and shared.values.shape[2] == items
    if not (layers_connect and shared_fit) or shapes[0, 0] != units or inputs.shape[1:] != (users, items):
        raise ValueError("The layers don't fit their inputs.")  # the compiled loop would read past an array's end

    width = max(items, LANES)
    outputs = np.empty((shapes[-1, 0], users, width), np.float32)
    _run(
        shapes,
        np.array([layer.is_logistic for layer in layers]),
        np.concatenate([_in_groups(layer.weights) for layer in layers]),
        np.concatenate([_in_groups(layer.biases[:, None]) for layer in layers]),
        np.concatenate([_in_groups(layer.floors[:, None]) for layer in layers]),
        _padded(user_parts + layers[0].biases, _whole_groups(units)),
        _in_runs(_padded(item_parts, width)),
        _padded(inputs, width),
        _padded(shared.values, width),
        np.arange(n_rows)[shared.row_of_user].reshape(users),  # which checks the rows
        _in_groups(shared.weights),
        aligned_zeros((_ITEMS_IN_CACHE // LANES, _whole_groups(units), LANES), np.dtype(np.float32)),
        aligned_zeros((2, (shapes.max() + _GROUP) * LANES), np.dtype(np.float32)),
        outputs,
    )
    return outputs[:, :, :items]


def warm_up() -> None:
    """Compile the kernel, or load it from its cache."""
    on_all_pairs([Layer.of_parts(np.zeros(1))], np.ones((1, 1)), np.ones((1, 1)))


def _whole_groups(units: int) -> int:
    """Round a number of units up to a multiple of the group's size."""
    return units + -units % _GROUP


def _padded(array: np.ndarray, width: int) -> np.ndarray:
    """Return the array as float32, with its last axis padded with zeros to this width."""
    if array.shape[-1] == width:
        return np.require(array, np.float32, ["C", "W"])
    wide = np.zeros((*array.shape[:-1], width), np.float32)
    wide[..., : array.shape[-1]] = array
    return wide


def _in_groups(weights: np.ndarray) -> np.ndarray:
    """Flatten weights in the order in which they are read: by group of units, then by input, then by unit."""
    units, inputs = weights.shape
    n_groups = math.ceil(units / _GROUP)
    by_input = _padded(weights.T, n_groups * _GROUP).reshape(inputs, n_groups, _GROUP)
    return by_input.swapaxes(0, 1).ravel()


def _in_runs(item_parts: np.ndarray) -> np.ndarray:
    """Arrange the items' parts as they are read: by run of items, then by unit. The last two runs may overlap."""
    units, items = item_parts.shape
    n_runs = math.ceil(items / LANES)
    n_whole = items // LANES
    whole_runs = item_parts[:, : n_whole * LANES].reshape(units, n_whole, LANES)
    runs = aligned_zeros((n_runs, _whole_groups(units), LANES), item_parts.dtype)
    runs[-1, :units] = item_parts[:, -LANES:]
    runs[:n_whole, :units] = whole_runs.swapaxes(0, 1)
    return runs


@kernel
def _run(
    shapes: np.ndarray,
    is_logistic: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    floors: np.ndarray,
    user_parts: np.ndarray,
    item_parts: np.ndarray,
    inputs: np.ndarray,
    shared: np.ndarray,
    shared_rows: np.ndarray,
    shared_weights: np.ndarray,
    shared_sums: np.ndarray,
    scratch: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """Fill `outputs`. For a run of items, `below` holds a layer's inputs, and `a` to `d` a group of its sums."""
    last_units, users, items = outputs.shape
    for first_item in range(0, items, _ITEMS_IN_CACHE):
        for user in range(users):
            row = shared_rows[user]
            is_new_row = len(shared) > 0 and (user == 0 or row != shared_rows[user - 1])
            for run_start in range(first_item, min(first_item + _ITEMS_IN_CACHE, items), LANES):
                item = min(run_start, items - LANES)
                run = item_parts[run_start // LANES]
                if len(shared):
                    with_shared = shared_sums[(run_start - first_item) // LANES]
                    if is_new_row:
                        _add_shared(run, shared, row * items + item, shared_weights, with_shared)
                    run = with_shared
                below = scratch[0]
                above = scratch[1]
                for source in range(len(inputs)):
                    store(below, source * LANES, load(inputs, (source * users + user) * items + item))
                weight = np.uint64(0)  # unsigned, or each read would check for a negative index
                bias = 0
                for layer in range(len(shapes)):
                    for unit in range(0, shapes[layer, 0], _GROUP):
                        if layer == 0:
                            user_part = user_parts[user, unit:]
                            a = add(repeated(user_part[0]), load(run, unit * LANES))
                            b = add(repeated(user_part[1]), load(run, (unit + 1) * LANES))
                            c = add(repeated(user_part[2]), load(run, (unit + 2) * LANES))
                            d = add(repeated(user_part[3]), load(run, (unit + 3) * LANES))
                        else:
                            a = repeated(biases[bias])
                            b = repeated(biases[bias + 1])
                            c = repeated(biases[bias + 2])
                            d = repeated(biases[bias + 3])
                        for source in range(shapes[layer, 1]):
                            values = load(below, source * LANES)
                            a = multiply_add(repeated(weights[weight]), values, a)
                            b = multiply_add(repeated(weights[weight + np.uint64(1)]), values, b)
                            c = multiply_add(repeated(weights[weight + np.uint64(2)]), values, c)
                            d = multiply_add(repeated(weights[weight + np.uint64(3)]), values, d)
                            weight += np.uint64(_GROUP)
                        store(above, unit * LANES, maximum(a, repeated(floors[bias])))
                        store(above, (unit + 1) * LANES, maximum(b, repeated(floors[bias + 1])))
                        store(above, (unit + 2) * LANES, maximum(c, repeated(floors[bias + 2])))
                        store(above, (unit + 3) * LANES, maximum(d, repeated(floors[bias + 3])))
                        bias += _GROUP
                    if is_logistic[layer]:
                        for unit in range(shapes[layer, 0]):
                            store(above, unit * LANES, sigmoid(load(above, unit * LANES)))
                    below, above = above, below
                for unit in range(last_units):
                    store(outputs, (unit * users + user) * items + item, load(below, unit * LANES))


@inner
def _add_shared(run: np.ndarray, shared: np.ndarray, offset: int, weights: np.ndarray, sums: np.ndarray) -> None:
    """Fill `sums` with a run's item parts plus its weighted shared inputs, the first of which is at `offset`."""
    n_inputs, rows, items = shared.shape
    weight = np.uint64(0)
    for unit in range(0, len(run), _GROUP):
        a = load(run, unit * LANES)
        b = load(run, (unit + 1) * LANES)
        c = load(run, (unit + 2) * LANES)
        d = load(run, (unit + 3) * LANES)
        for source in range(n_inputs):
            values = load(shared, source * rows * items + offset)
            a = multiply_add(repeated(weights[weight]), values, a)
            b = multiply_add(repeated(weights[weight + np.uint64(1)]), values, b)
            c = multiply_add(repeated(weights[weight + np.uint64(2)]), values, c)
            d = multiply_add(repeated(weights[weight + np.uint64(3)]), values, d)
            weight += np.uint64(_GROUP)
        store(sums, unit * LANES, a)
        store(sums, (unit + 1) * LANES, b)
        store(sums, (unit + 2) * LANES, c)
        store(sums, (unit + 3) * LANES, d)
