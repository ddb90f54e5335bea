"""A tower's forward and backward pass under MAE loss or cross-entropy, in one compiled call. Autograd
checks it in the tests.

Activations are held a row a unit, so that every loop runs along the batch however narrow the layer.
A hidden unit that fires for nothing in the batch has no part in any later product, so it is left out of them.
"""

import numpy as np

from mccf.compiled import inner, jit


@inner
def _rectify(values: np.ndarray, bias: np.ndarray, live: np.ndarray, keep_all: bool) -> int:
    """Add the bias, apply the ReLU, and move the units that fire to the top. `live` gets their numbers."""
    zero, count = values.dtype.type(0), 0
    for unit in range(len(values)):
        row, shift = values[unit], bias[unit]
        for i in range(len(row)):
            value = row[i] + shift
            row[i] = zero if value <= zero else value
        first = 0
        while first < len(row) and row[first] == zero:
            first += 1
        if first < len(row) or keep_all or (count == 0 and unit == len(values) - 1):
            if count < unit:
                target = values[count]
                for i in range(len(row)):
                    target[i] = row[i]
            live[count], count = unit, count + 1
    return count


@inner
def _pass_through_relu(errors: np.ndarray, values: np.ndarray) -> None:
    zero, one = errors.dtype.type(0), errors.dtype.type(1)
    for i in range(len(errors)):
        errors[i] *= one if values[i] > zero else zero  # a conditional store is four times slower on AMD


@inner
def _copy_live(weight: np.ndarray, part: np.ndarray, rows: np.ndarray, columns: np.ndarray, back: bool) -> None:
    """Between a whole matrix and the part of it with these rows and columns."""
    for position in range(len(part)):
        whole, own = weight[rows[position]], part[position]
        if len(own) == len(whole):
            source, target = (own, whole) if back else (whole, own)
            for i in range(len(own)):
                target[i] = source[i]
        elif back:
            for i in range(len(own)):
                whole[columns[i]] = own[i]
        else:
            for i in range(len(own)):
                own[i] = whole[columns[i]]


@inner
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


@inner
def _cross_entropy(logits: np.ndarray, bias: float, targets: np.ndarray, errors: np.ndarray) -> float:
    loss = 0.0
    for row in range(len(targets)):
        logit = logits[0, row] + bias
        errors[0, row] = (1 / (1 + np.exp(-logit)) - targets[row, 0]) / len(targets)
        loss += max(logit, 0) + np.log1p(np.exp(-abs(logit))) - targets[row, 0] * logit
    return loss / len(targets)


@inner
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
    activations, errors, spare = scratch[0], scratch[1], scratch[2]
    ones, everything = np.ones(batch, inputs.dtype), np.arange(widths.max()).astype(np.uint32)
    live, counts = np.empty((depth + 1, len(everything)), np.uint32), widths.copy()
    weights_at = units_at = 0
    for layer in range(depth):
        below, width = widths[layer], widths[layer + 1]
        weight, values = _block(parameters, weights_at, width, below), _block(activations, units_at, width, batch)
        if layer == 0:
            np.dot(weight, inputs.T, values)
        else:
            part = _block(spare, 0, width, counts[layer])
            _copy_live(weight, part, everything, live[layer], np.False_)
            np.dot(part, _block(activations, units_at - below * batch, counts[layer], batch), values)
        if layer < depth - 1 or not probability:
            counts[layer + 1] = _rectify(
                values, parameters[weights_at + width * below :], live[layer + 1], layer == depth - 1
            )
        else:
            live[depth, 0] = 0
        weights_at += width * (below + 1)
        units_at += width * batch

    last = units_at - widths[depth] * batch
    outputs, error = _block(activations, last, widths[depth], batch), _block(errors, last, widths[depth], batch)
    loss = (
        _cross_entropy(outputs, parameters[-1], targets, error)
        if probability
        else _absolute_error(outputs, targets, error)
    )

    gradient.fill(0)
    for layer in range(depth - 1, -1, -1):
        below, width, rows, columns = widths[layer], widths[layer + 1], counts[layer + 1], counts[layer]
        weights_at -= width * (below + 1)
        units_at -= width * batch
        if layer < depth - 1 or not probability:
            _pass_through_relu(errors[units_at : units_at + rows * batch], activations[units_at:])
        error, part = _block(errors, units_at, rows, batch), _block(spare, 0, rows, columns)
        np.dot(error, ones, spare[:rows])
        for position in range(rows):
            gradient[weights_at + width * below + live[layer + 1, position]] = spare[position]
        if layer > 0:
            np.dot(error, _block(activations, units_at - below * batch, columns, batch).T, part)
        else:
            np.dot(error, inputs, part)
        _copy_live(_block(gradient, weights_at, width, below), part, live[layer + 1], live[layer], np.True_)
        if layer > 0 or into_inputs:
            _copy_live(_block(parameters, weights_at, width, below), part, live[layer + 1], live[layer], np.False_)
        if layer > 0:
            np.dot(part.T, error, _block(errors, units_at - below * batch, columns, batch))
        elif into_inputs:
            np.dot(error.T, part, inputs)
    return loss
