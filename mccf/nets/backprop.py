"""A tower's forward and backward pass as compiled loops. Autograd checks them in the tests.

A few steps into training, most ReLUs fire for all of a batch or for none of it, and so are linear in it.
A layer's errors are then exactly `basis @ mix`, where the basis has a column only for each output and each
switching unit above, and the backward products shrink to that width. In the first layer most units do
switch, but for few examples, which are corrected one by one. Where neither pays, the pass is the plain one.
"""

import numpy as np

from mccf.compiled import inner, jit, multiply_add, trailing_zeros

_THIN = 8  # up to this many rows, BLAS is quicker a row at a time, since it then copies nothing
# The costs of a correction and of a new column, against their shares of a plain product.
_CORRECTION_COST = 4
_COLUMN_COST = 3
_PLAIN, _WIDENED, _CORRECTED = range(3)  # plain: the basis holds the errors themselves
# For a bare 0 or 1, Numba would compile the callee once more.
_START = np.int64(0)
_ONE = np.int64(1)


@inner
def _block(flat: np.ndarray, start: int, rows: int, columns: int) -> np.ndarray:
    return flat[start : start + rows * columns].reshape(rows, columns)


@inner
def _thin_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    product = np.empty((len(left), right.shape[1]), left.dtype)
    rows = 1 if len(left) <= _THIN else len(left)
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
    rated = 0
    loss = 0.0
    for example in range(targets.shape[0]):
        for unit in range(targets.shape[1]):
            rated += targets[example, unit] == targets[example, unit]
    share = 1 / max(rated, 1)
    for example in range(targets.shape[0]):
        for unit in range(targets.shape[1]):
            total = sums[example, unit] + bias[unit]
            target = targets[example, unit]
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
    zero = errors.dtype.type(0)
    one = errors.dtype.type(1)
    for i in range(len(errors)):
        errors[i] *= one if values[i] > zero else zero  # a conditional store is four times slower on AMD


@inner
def _widen(basis: np.ndarray, mix: np.ndarray, values: np.ndarray, silences: np.ndarray, wider: np.ndarray) -> None:
    """Copy the basis, and give each switching unit's errors a column of their own. `mix` has rows to spare."""
    batch, rank = basis.shape
    picks = np.zeros((rank, len(mix)), mix.dtype)
    units = np.empty(len(mix), np.int64)
    column = rank
    for unit in range(mix.shape[1]):
        if 0 < silences[unit] < batch:
            for k in range(rank):
                picks[k, column] = mix[k, unit]
                mix[k, unit] = 0
            mix[column, unit] = 1
            units[column] = unit
            column = column + 1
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
    batch, below = inputs.shape
    width = len(weight)
    weight_gradient = _block(gradient, _START, width, below)
    for first in range(0, width, 64):  # a bit for each, and few enough weights to stay in the processor's cache
        units = np.uint64(min(64, width - first))
        live = np.uint64(0)
        for bit in range(units):
            live |= np.uint64(silences[first + bit] < batch) << bit
        for example in range(batch):
            silent = np.uint64(0)
            outputs = values[example, first:]
            for bit in range(units):
                silent |= np.uint64(outputs[bit] <= 0) << bit
            silent &= live
            while silent:
                unit = first + np.int64(trailing_zeros(silent))
                silent = silent & (silent - np.uint64(1))
                error = basis.dtype.type(0)
                for k in range(basis.shape[1]):
                    error -= basis[example, k] * mix[k, unit]
                gradient[width * below + unit] += error
                for i in range(below):
                    weight_gradient[unit, i] = multiply_add(error, inputs[example, i], weight_gradient[unit, i])
                for i in range(below):
                    input_gradient[example, i] = multiply_add(error, weight[unit, i], input_gradient[example, i])


@jit
def forward(
    widths: np.ndarray, parameters: np.ndarray, inputs: np.ndarray, activations: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The last layer's sums without its bias, and each hidden unit's silences. `activations` gets every layer's."""
    batch = len(inputs)
    depth = len(widths) - 1
    silences = np.zeros((depth, widths.max()), np.int32)
    weights_at = 0
    units_at = 0
    values = inputs
    for layer in range(depth):
        below = widths[layer]
        width = widths[layer + 1]
        lower = values
        values = _block(activations, units_at, batch, width)
        np.dot(lower, _block(parameters, weights_at, width, below).T, values)
        if layer < depth - 1:
            _rectify(values, parameters[weights_at + width * below :], silences[layer])
        weights_at += width * (below + 1)
        units_at += width * batch
    return values, silences


@inner
def _choose_form(rank: int, batch: int, silences: np.ndarray, correctable: bool) -> tuple[int, int]:
    """The cheapest way to take errors of this rank through a layer's ReLUs, and the columns that it adds."""
    width = len(silences)
    switching = 0
    exceptions = 0
    for unit in range(width):
        switching += 0 < silences[unit] < batch
        exceptions += silences[unit] * (silences[unit] < batch)
    plain = batch * width
    widened = (rank + _COLUMN_COST * switching) * (batch + width)
    if correctable and rank * (batch + width) + _CORRECTION_COST * exceptions < min(plain, widened):
        return _CORRECTED, 0
    return (_WIDENED, switching) if widened < plain else (_PLAIN, 0)


@inner
def _without_dead_units(mix: np.ndarray, silences: np.ndarray, batch: int, spare_rows: int) -> np.ndarray:
    live = np.zeros((len(mix) + spare_rows, mix.shape[1]), mix.dtype)
    for k in range(len(mix)):
        for unit in range(mix.shape[1]):
            live[k, unit] = mix[k, unit] if silences[unit] < batch else 0
    return live


@inner
def _layer_gradient(
    basis: np.ndarray, mix: np.ndarray, plain: bool, lower: np.ndarray, weight: np.ndarray, gradient: np.ndarray
) -> np.ndarray:
    """Write the gradient of the weights and then the biases, and return the mix for the layer below."""
    batch, rank = basis.shape
    width, below = weight.shape
    kind = basis.dtype
    of_weights = _block(gradient, _START, width, below)
    of_biases = _block(gradient, width * below, _ONE, width)
    ones = np.ones((1, batch), kind)
    if plain:
        np.dot(basis.T, lower, of_weights)
        np.dot(ones, basis, of_biases)
        return weight
    across = np.empty((rank, batch), kind)
    for k in range(rank):
        for example in range(batch):
            across[k, example] = basis[example, k]
    np.dot(mix.T, _thin_product(across, lower), of_weights)
    np.dot(_thin_product(ones, basis), mix, of_biases)
    return _thin_product(mix, weight)


@jit
def backward(
    widths: np.ndarray,
    parameters: np.ndarray,
    gradient: np.ndarray,
    inputs: np.ndarray,
    input_gradient: np.ndarray,
    targets: np.ndarray,
    scratch: np.ndarray,
    all_silences: np.ndarray,
    probability: bool,
) -> float:
    """After `forward` into `scratch[0]`: fill `gradient`, and `input_gradient` unless it is empty. Return the loss."""
    batch = len(inputs)
    last = len(widths) - 2
    weights_at = len(parameters)
    activations = scratch[0]
    errors = scratch[1]
    spare = scratch[2]
    units_at = batch * widths[1:].sum()
    basis = _block(activations, units_at - targets.size, batch, widths[-1])
    mix = basis  # unread until the last layer replaces it
    loss = _loss(basis, parameters[-widths[-1] :], targets, probability)
    form = _PLAIN
    for layer in range(last, -1, -1):
        below = widths[layer]
        width = widths[layer + 1]
        weights_at -= width * (below + 1)
        units_at -= width * batch
        values = _block(activations, units_at, batch, width)
        silences = all_silences[layer, :width]
        into_inputs = layer == 0 and len(input_gradient) > 0
        if layer < last:
            form, added = _choose_form(len(mix), batch, silences, into_inputs)
            narrower = basis
            if form == _PLAIN or added:
                errors, spare = spare, errors
                basis = _block(errors, _START, batch, width if form == _PLAIN else len(mix) + added)
            if form == _PLAIN:
                np.dot(narrower, mix, basis)
                _pass_through_relu(errors[: batch * width], activations[units_at:])
            else:
                mix = _without_dead_units(mix, silences, batch, added)
                if added:
                    _widen(narrower, mix, values, silences, basis)
        lower = _block(activations, units_at - below * batch, batch, below) if layer else inputs
        weight = _block(parameters, weights_at, width, below)
        lower_mix = _layer_gradient(basis, mix, form == _PLAIN, lower, weight, gradient[weights_at:])
        if into_inputs:
            np.dot(basis, lower_mix, input_gradient)
            if form == _CORRECTED:
                _correct(basis, mix, values, silences, inputs, weight, gradient, input_gradient)
        mix = lower_mix
    return loss
