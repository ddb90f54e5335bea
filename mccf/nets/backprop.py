"""A tower's forward and backward pass under MAE loss or cross-entropy, in one compiled call. Autograd
checks it in the tests.

Activations are held a row a unit, so that every loop runs along the batch however narrow the layer.
"""

import numpy as np

from mccf.compiled import jit


@jit
def _add_bias_and_rectify(values: np.ndarray, bias: np.ndarray) -> None:
    zero = values.dtype.type(0)
    for unit in range(values.shape[0]):
        shift = bias[unit]
        for row in range(values.shape[1]):
            value = values[unit, row] + shift
            values[unit, row] = zero if value <= zero else value


@jit
def _pass_through_relu(errors: np.ndarray, values: np.ndarray) -> None:
    zero = errors.dtype.type(0)
    for unit in range(errors.shape[0]):
        own, fired = errors[unit], values[unit]
        for row in range(len(own)):
            error = own[row]
            own[row] = error if fired[row] > zero else zero


@jit
def _absolute_error(outputs: np.ndarray, targets: np.ndarray, errors: np.ndarray) -> float:
    """The mean over rated cells. Its gradient goes into `errors`."""
    rated = 0
    for row in range(targets.shape[0]):
        for unit in range(targets.shape[1]):
            rated += targets[row, unit] == targets[row, unit]
    share, loss = 1 / max(rated, 1), 0.0
    for unit in range(targets.shape[1]):
        for row in range(targets.shape[0]):
            target = targets[row, unit]
            miss = outputs[unit, row] - target
            errors[unit, row] = share * ((miss > 0) - (miss < 0))
            loss += abs(miss) if target == target else 0.0
    return loss * share


@jit
def _cross_entropy(logits: np.ndarray, bias: float, targets: np.ndarray, errors: np.ndarray) -> float:
    loss = 0.0
    for row in range(len(targets)):
        logit = logits[0, row] + bias
        errors[0, row] = (1 / (1 + np.exp(-logit)) - targets[row, 0]) / len(targets)
        loss += max(logit, 0) + np.log1p(np.exp(-abs(logit))) - targets[row, 0] * logit
    return loss / len(targets)


@jit
def _block(flat: np.ndarray, start: int, rows: int, columns: int) -> np.ndarray:
    return flat[start : start + rows * columns].reshape(rows, columns)


@jit
def backpropagate(
    widths: np.ndarray,
    parameters: np.ndarray,
    gradient: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    scratch: np.ndarray,
    into_inputs: bool,
    probability: bool,
) -> float:
    """Fill `gradient` and return the loss. With `into_inputs`, the inputs become their own gradient."""
    batch, depth = len(inputs), len(widths) - 1
    activations, errors = scratch[0], scratch[1]
    ones = np.ones(batch, inputs.dtype)
    weights_at = units_at = 0
    for layer in range(depth):
        below, width = widths[layer], widths[layer + 1]
        weight, values = (
            _block(parameters, weights_at, width, below),
            _block(activations, units_at, width, batch),
        )
        if layer == 0:
            np.dot(weight, inputs.T, values)
        else:
            np.dot(weight, _block(activations, units_at - below * batch, below, batch), values)
        if layer < depth - 1 or not probability:
            _add_bias_and_rectify(values, parameters[weights_at + width * below :])
        weights_at += width * (below + 1)
        units_at += width * batch

    last = units_at - widths[depth] * batch
    outputs, error = (
        _block(activations, last, widths[depth], batch),
        _block(errors, last, widths[depth], batch),
    )
    loss = (
        _cross_entropy(outputs, parameters[-1], targets, error)
        if probability
        else _absolute_error(outputs, targets, error)
    )

    for layer in range(depth - 1, -1, -1):
        below, width = widths[layer], widths[layer + 1]
        weights_at -= width * (below + 1)
        units_at -= width * batch
        weight, error = _block(parameters, weights_at, width, below), _block(errors, units_at, width, batch)
        weight_gradient = _block(gradient, weights_at, width, below)
        if layer < depth - 1 or not probability:
            _pass_through_relu(error, _block(activations, units_at, width, batch))
        np.dot(error, ones, gradient[weights_at + width * below : weights_at + width * (below + 1)])
        if layer > 0:
            np.dot(error, _block(activations, units_at - below * batch, below, batch).T, weight_gradient)
            np.dot(weight.T, error, _block(errors, units_at - below * batch, below, batch))
        else:
            np.dot(error, inputs, weight_gradient)
            if into_inputs:
                np.dot(error.T, weight, inputs)
    return loss
