"""A network run on every pair of some users and all items, compiled.

A few dozen pairs at a time go through all the layers, so no array of pairs by units is ever made.
"""

from collections.abc import Sequence

import numpy as np

from mccf.compiled import aligned_zeros, kernel
from mccf.nets.lanes import LANES, add, load, maximum, multiply_add, repeated, sigmoid, store
from mccf.nets.layers import Layer

_ITEMS_IN_CACHE = 512
_GROUP = 4  # units that are summed side by side, so that each input is loaded once for all of them


def on_all_pairs(
    layers: Sequence[Layer], user_parts: np.ndarray, item_parts: np.ndarray, inputs: np.ndarray | None = None
) -> np.ndarray:
    """The last layer's units, as units x users x items.

    The first layer reads each pair's `inputs`, and adds the user's part and the item's to its sums.
    Their shapes are inputs x users x items, users x units, and units x items.
    """
    users = len(user_parts)
    units, items = item_parts.shape
    inputs = np.empty((0, users, items)) if inputs is None else inputs
    shapes = np.array([layer.weights.shape for layer in layers])
    reads = [len(inputs), *shapes[:-1, 0]]
    if list(shapes[:, 1]) != reads or shapes[0, 0] != units or inputs.shape[1:] != (users, items):
        raise ValueError("The layers don't fit their inputs.")  # the compiled loop would read past an array's end

    width = max(items, LANES)
    outputs = np.empty((shapes[-1, 0], users, width), np.float32)
    _run(
        shapes,
        np.array([layer.is_logistic for layer in layers]),
        np.concatenate([_in_groups(layer.weights) for layer in layers]),
        np.concatenate([_in_groups(layer.biases[:, None]) for layer in layers]),
        np.concatenate([_in_groups(layer.floors[:, None]) for layer in layers]),
        _widened(user_parts + layers[0].biases, units + -units % _GROUP),
        _in_runs(_widened(item_parts, width)),
        _widened(inputs, width),
        aligned_zeros((2, (shapes.max() + _GROUP) * LANES), np.dtype(np.float32)),
        outputs,
    )
    return outputs[:, :, :items]


def warm_up() -> None:
    on_all_pairs([Layer.of_parts(np.zeros(1))], np.ones((1, 1)), np.ones((1, 1)))


def _widened(array: np.ndarray, width: int) -> np.ndarray:
    """With zeros at the end of its last axis."""
    if array.shape[-1] == width:
        return np.require(array, np.float32, ["C", "W"])
    wide = np.zeros((*array.shape[:-1], width), np.float32)
    wide[..., : array.shape[-1]] = array
    return wide


def _in_groups(weights: np.ndarray) -> np.ndarray:
    """Flat, in the order in which they are read: by group of units, then by input, then by unit."""
    units, inputs = weights.shape
    groups = -(-units // _GROUP)
    return _widened(weights.T, groups * _GROUP).reshape(inputs, groups, _GROUP).swapaxes(0, 1).ravel()


def _in_runs(item_parts: np.ndarray) -> np.ndarray:
    """In the order in which they are read: by run of items, then by unit. The last run overlaps the one before it."""
    units, items = item_parts.shape
    whole = items // LANES
    runs = aligned_zeros((-(-items // LANES), units + -units % _GROUP, LANES), item_parts.dtype)
    runs[-1, :units] = item_parts[:, -LANES:]
    runs[:whole, :units] = item_parts[:, : whole * LANES].reshape(units, whole, LANES).swapaxes(0, 1)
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
    scratch: np.ndarray,
    outputs: np.ndarray,
) -> None:
    last_units, users, items = outputs.shape
    for first_item in range(0, items, _ITEMS_IN_CACHE):
        for user in range(users):
            for wanted in range(first_item, min(first_item + _ITEMS_IN_CACHE, items), LANES):
                item = min(wanted, items - LANES)
                run = item_parts[wanted // LANES]
                below = scratch[0]
                above = scratch[1]
                for source in range(len(inputs)):
                    store(below, source * LANES, load(inputs, (source * users + user) * items + item))
                weight = np.uint64(0)  # unsigned, or each read would check for a negative index
                bias = 0
                for layer in range(len(shapes)):
                    for unit in range(0, shapes[layer, 0], _GROUP):
                        if layer == 0:
                            own = user_parts[user, unit:]
                            a = add(repeated(own[0]), load(run, unit * LANES))
                            b = add(repeated(own[1]), load(run, (unit + 1) * LANES))
                            c = add(repeated(own[2]), load(run, (unit + 2) * LANES))
                            d = add(repeated(own[3]), load(run, (unit + 3) * LANES))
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
