"""A tower's forward and backward pass in one compiled call. Autograd checks it in the tests.

A few steps into training, most ReLUs fire for all of a batch or for none of it, and so are linear in it.
A layer's errors are then exactly `basis @ mix`, where the basis has a column only for each output and each
switching unit above, and the backward products shrink to that width. In the first layer most units do
switch, but for few examples, which are corrected one by one. Where neither pays, the pass is the plain one.
"""

import numpy as np

from mccf.compiled import inner, jit, multiply_add, trailing_zeros

_THIN = 8  # up to this many rows, BLAS is quicker a row at a time, since it then copies nothing
_CORRECTION_COST = 4  # of one example's correction to one unit, against its share of a plain product


@inner
def _block(flat: np.ndarray, start: int, rows: int, columns: int) -> np.ndarray:
    return flat[start : start + rows * columns].reshape(rows, columns)


@inner
def _thin_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    product, rows = np.empty((len(left), right.shape[1]), left.dtype), 1 if len(left) <= _THIN else len(left)
    for row in range(0, len(left), rows):
        np.dot(left[row : row + rows], right, product[row : row + rows])
    return product


@inner
def _rectify(values: np.ndarray, bias: np.ndarray, silences: np.ndarray) -> None:
    """Add the bias, apply the ReLU, and count the examples for which each unit is silent."""
    zero = values.dtype.type(0)
    for example in range(values.shape[0]):
        for unit in range(values.shape[1]):
            value = values[example, unit] + bias[unit]
            values[example, unit] = zero if value <= zero else value
            silences[unit] += value <= zero


@inner
def _loss(sums: np.ndarray, bias: np.ndarray, targets: np.ndarray, probability: bool) -> float:
    """The mean over rated cells: cross-entropy of a sigmoid, or MAE of a ReLU. The sums become its gradient."""
    rated, loss = 0, 0.0
    for example in range(targets.shape[0]):
        for unit in range(targets.shape[1]):
            rated += targets[example, unit] == targets[example, unit]
    share = 1 / max(rated, 1)
    for example in range(targets.shape[0]):
        for unit in range(targets.shape[1]):
            total, target = sums[example, unit] + bias[unit], targets[example, unit]
            miss = (0.0 if total <= 0 else total) - target
            if probability:
                odds = np.exp(-abs(total))
                sums[example, unit] = share * ((1 if total > 0 else odds) / (1 + odds) - target)
                loss += miss + target * (1 - total) + np.log1p(odds)
            else:
                sums[example, unit] = share * (((miss > 0) - (miss < 0)) * (total > 0))
                loss += abs(miss) if target == target else 0.0
    return loss * share


@inner
def _pass_through_relu(errors: np.ndarray, values: np.ndarray) -> None:
    zero, one = errors.dtype.type(0), errors.dtype.type(1)
    for i in range(len(errors)):
        errors[i] *= one if values[i] > zero else zero  # a conditional store is four times slower on AMD


@inner
def _widen(basis: np.ndarray, mix: np.ndarray, values: np.ndarray, silences: np.ndarray, wider: np.ndarray) -> None:
    """Copy the basis, and give each switching unit's errors a column of their own. `mix` has rows to spare."""
    batch, rank = basis.shape
    picks, units = np.zeros((rank, len(mix)), mix.dtype), np.empty(len(mix), np.int64)
    column = rank
    for unit in range(mix.shape[1]):
        if 0 < silences[unit] < batch:
            for k in range(rank):
                picks[k, column], mix[k, unit] = mix[k, unit], 0
            mix[column, unit], units[column], column = 1, unit, column + 1
    for k in range(rank):
        picks[k, k] = 1
    np.dot(basis, picks, wider)
    for example in range(batch):
        for column in range(rank, len(mix)):
            wider[example, column] *= values[example, units[column]] > 0


@inner
def _correct(
    basis: np.ndarray,
    mix: np.ndarray,
    values: np.ndarray,
    silences: np.ndarray,
    inputs: np.ndarray,
    weight: np.ndarray,
    gradient: np.ndarray,
    input_gradient: np.ndarray,
) -> None:
    """Take back what the first layer's units got from the examples for which they were silent."""
    (batch, below), width = inputs.shape, len(weight)
    weight_gradient = _block(gradient, np.int64(0), width, below)
    for first in range(0, width, 64):  # a bit for each, and few enough weights to stay in the processor's cache
        units = np.uint64(min(64, width - first))
        live = np.uint64(0)
        for bit in range(units):
            live |= np.uint64(silences[first + bit] < batch) << bit
        for example in range(batch):
            silent, outputs = np.uint64(0), values[example, first:]
            for bit in range(units):
                silent |= np.uint64(outputs[bit] <= 0) << bit
            silent &= live
            while silent:
                unit, silent = first + np.int64(trailing_zeros(silent)), silent & (silent - np.uint64(1))
                error = basis.dtype.type(0)
                for k in range(basis.shape[1]):
                    error -= basis[example, k] * mix[k, unit]
                gradient[width * below + unit] += error
                for i in range(below):
                    weight_gradient[unit, i] = multiply_add(error, inputs[example, i], weight_gradient[unit, i])
                for i in range(below):
                    input_gradient[example, i] = multiply_add(error, weight[unit, i], input_gradient[example, i])


@jit
def backpropagate(
    widths: np.ndarray,
    parameters: np.ndarray,
    gradient: np.ndarray,
    inputs: np.ndarray,
    input_gradient: np.ndarray,
    targets: np.ndarray,
    scratch: np.ndarray,
    probability: bool,
) -> float:
    """Fill `gradient`, and `input_gradient` unless it is empty, and return the loss."""
    batch, depth, kind, origin = len(inputs), len(widths) - 1, inputs.dtype, np.int64(0)
    activations, errors, spare = scratch[0], scratch[1], scratch[2]
    all_silences, ones = np.zeros((depth, widths.max()), np.int32), np.ones((1, batch), kind)
    weights_at, units_at, values = 0, 0, inputs
    for layer in range(depth):
        below, width, lower = widths[layer], widths[layer + 1], values
        values, bias = _block(activations, units_at, batch, width), parameters[weights_at + width * below :]
        np.dot(lower, _block(parameters, weights_at, width, below).T, values)
        if layer < depth - 1:
            _rectify(values, bias, all_silences[layer])
        weights_at += width * (below + 1)
        units_at += width * batch
    loss = _loss(values, bias, targets, probability)

    basis = mix = values
    plain, corrected = True, False  # plain: the basis holds the errors themselves
    for layer in range(depth - 1, -1, -1):
        below, width, rank, silences = widths[layer], widths[layer + 1], basis.shape[1], all_silences[layer]
        weights_at -= width * (below + 1)
        units_at -= width * batch
        values = _block(activations, units_at, batch, width)
        if layer < depth - 1:
            switching = exceptions = 0
            for unit in range(width):
                switching += 0 < silences[unit] < batch
                exceptions += silences[unit] * (silences[unit] < batch)
            costs = batch * width, (rank + switching) * (batch + width)
            corrected = layer == 0 and len(input_gradient) > 0
            corrected &= rank * (batch + width) + _CORRECTION_COST * exceptions < min(costs)
            plain, added = not corrected and costs[0] <= costs[1], 0 if corrected else switching
            if plain or added:
                errors, spare = spare, errors
            if plain:
                basis, narrower = _block(errors, origin, batch, width), basis
                np.dot(narrower, mix, basis)
                _pass_through_relu(errors[: batch * width], activations[units_at:])
            else:
                mix, unmasked = np.zeros((rank + added, width), kind), mix
                for k in range(rank):
                    for unit in range(width):
                        mix[k, unit] = unmasked[k, unit] if silences[unit] < batch else 0
                if added:
                    basis, narrower = _block(errors, origin, batch, rank + added), basis
                    _widen(narrower, mix, values, silences, basis)

        lower = _block(activations, units_at - below * batch, batch, below) if layer else inputs
        weight, weight_gradient = (
            _block(parameters, weights_at, width, below),
            _block(gradient, weights_at, width, below),
        )
        bias_gradient, rank = _block(gradient, weights_at + width * below, origin + 1, width), basis.shape[1]
        if plain:
            np.dot(basis.T, lower, weight_gradient)
            np.dot(ones, basis, bias_gradient)
            lower_mix = weight
        else:
            across, totals = np.empty((rank, batch), kind), np.empty((1, rank), kind)
            for k in range(rank):
                for example in range(batch):
                    across[k, example] = basis[example, k]
            np.dot(mix.T, _thin_product(across, lower), weight_gradient)
            np.dot(ones, basis, totals)
            np.dot(totals, mix, bias_gradient)
            lower_mix = _thin_product(mix, weight)
        if layer == 0 and len(input_gradient):
            np.dot(basis, lower_mix, input_gradient)
            if corrected:
                _correct(basis, mix, values, silences, inputs, weight, gradient, input_gradient)
        mix = lower_mix
    return loss
