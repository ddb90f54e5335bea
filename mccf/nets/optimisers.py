"""Six optimisers that update only the rows that a batch touches, and give torch.optim's result.

A dense optimiser also changes the rows that a batch leaves alone: their state decays, and under Adam
and Adamax they coast on their momentum. Here a row's missed steps are made up when it is next read.
"""

import math
from dataclasses import dataclass

import numpy as np

from mccf.compiled import aligned_zeros, inner, kernel, multiply_add, prefetch
from mccf.nets.schedule import OPTIMIZERS

ADAM, ADAMAX, ADAGRAD, ADADELTA, RMSPROP, SGD = range(6)


@dataclass(frozen=True)
class Rule:
    kind: int
    rate: float
    first_decay: float = 1.0
    second_decay: float = 1.0
    epsilon: float = 1e-7


# Keras 2.2's defaults, as in the paper's Table 3.
RULES = {
    "adam": Rule(ADAM, OPTIMIZERS["adam"], 0.9, 0.999, 1e-8),
    "adamax": Rule(ADAMAX, OPTIMIZERS["adamax"], 0.9, 0.999),
    "adagrad": Rule(ADAGRAD, OPTIMIZERS["adagrad"]),
    "adadelta": Rule(ADADELTA, OPTIMIZERS["adadelta"], 0.95, 0.95),
    "rmsprop": Rule(RMSPROP, OPTIMIZERS["rmsprop"], second_decay=0.9),
    "sgd": Rule(SGD, OPTIMIZERS["sgd"]),
}

# A coasting plan: the step it starts after, the steps it covers, its centre, its error, then its terms.
_TERMS = 10
_PLAN = 4 + _TERMS
_AHEAD = 3  # rows that are on their way from memory while one is worked on


class RowOptimiser:
    """A matrix of weights, trained in place, with each row's optimiser state."""

    def __init__(self, weights: np.ndarray, rule: Rule, lazy: bool = False, longest_idle: int = 1) -> None:
        """`lazy` skips the missed steps, as torch's SparseAdam does. `longest_idle` only sizes caches."""
        self.weights = weights
        self.rule = rule
        self.lazy = lazy
        self.state = aligned_zeros((len(weights), 2, weights.shape[1]), weights.dtype)
        self.current_to = np.zeros(len(weights), np.int64)
        self.first_use = np.full(len(weights), -1, np.int32)
        self.plans = np.full((1 << (longest_idle - 1).bit_length(), _PLAN), -1.0)
        decays = np.array([rule.first_decay, rule.second_decay]) ** np.arange(longest_idle)[:, None]
        self.decays = decays.astype(weights.dtype)
        self.roots = np.empty_like(weights[0])
        # A coast is about 0.01 long, so this share of it is below a weight's own rounding.
        tolerance = 1e-7 if weights.dtype == np.float32 else 1e-13
        self.constants = np.array([rule.rate, rule.first_decay, rule.second_decay, rule.epsilon, tolerance])

    def catch_up(self, rows: np.ndarray, steps: int) -> None:
        """Bring the rows to where they would be after `steps` dense steps."""
        self.read(rows, steps, self.weights[:0], 0)

    def read(self, rows: np.ndarray, steps: int, into: np.ndarray, column: int) -> None:
        """Catch up, and unless `into` is empty, copy row i to `into[i, column:]`."""
        kind = SGD if self.lazy else self.rule.kind  # SGD has nothing to make up
        memory = self.weights, self.state, self.current_to
        _read(kind, self.constants, *memory, self.plans, self.decays, self.roots, rows, steps, into, column)

    def update(self, rows: np.ndarray, step: int, gradients: np.ndarray, column: int) -> None:
        """Take step number `step`. Row i's gradient starts at `gradients[i, column]`, and is used up."""
        rule = self.rule
        rate = self.rule.rate
        epsilon = self.rule.epsilon
        if rule.kind in (ADAM, ADAMAX):
            rate /= 1 - rule.first_decay**step
        if rule.kind == ADAM:
            correction = math.sqrt(1 - rule.second_decay**step)
            rate = rate * correction
            epsilon = epsilon * (1 if self.lazy else correction)
        numbers = rate, rule.first_decay, rule.second_decay, epsilon
        memory = self.weights, self.state, self.current_to
        _update(rule.kind, *numbers, *memory, self.first_use, rows, step, gradients, column)


@kernel
def _update(
    kind: int,
    rate: float,
    first_decay: float,
    second_decay: float,
    epsilon: float,
    weights: np.ndarray,
    state: np.ndarray,
    current_to: np.ndarray,
    first_use: np.ndarray,
    rows: np.ndarray,
    step: int,
    gradients: np.ndarray,
    column: int,
) -> None:
    width = weights.shape[1]
    number = weights.dtype.type
    for position in range(len(rows)):
        row = rows[position]
        if first_use[row] < 0:
            first_use[row] = position
        else:
            total = gradients[first_use[row], column:]
            part = gradients[position, column:]
            for i in range(width):
                total[i] += part[i]
    size = number(rate)
    floor = number(epsilon)
    keep1 = number(first_decay)
    keep2 = number(second_decay)
    take1 = number(1 - first_decay)
    take2 = number(1 if kind == ADAGRAD else 1 - second_decay)
    for position in range(len(rows)):
        if position + _AHEAD < len(rows):
            _fetch(weights, state, rows[position + _AHEAD])
        row = rows[position]
        if first_use[row] < 0:
            continue
        first_use[row] = -1
        current_to[row] = step
        w = weights[row]
        m = state[row, 0]
        v = state[row, 1]
        g = gradients[position, column:]
        if kind == ADAM:
            for i in range(width):
                m[i] = keep1 * m[i] + take1 * g[i]
                v[i] = keep2 * v[i] + take2 * g[i] * g[i]
                w[i] -= size * m[i] / (np.sqrt(v[i]) + floor)
        elif kind == ADAMAX:
            for i in range(width):
                m[i] = keep1 * m[i] + take1 * g[i]
                v[i] = max(keep2 * v[i], abs(g[i]) + floor)
                w[i] -= size * m[i] / v[i]
        elif kind == ADADELTA:
            for i in range(width):
                v[i] = keep2 * v[i] + take2 * g[i] * g[i]
                move = np.sqrt((m[i] + floor) / (v[i] + floor)) * g[i]
                m[i] = keep1 * m[i] + take1 * move * move
                w[i] -= size * move
        elif kind == SGD:
            for i in range(width):
                w[i] -= size * g[i]
        else:
            for i in range(width):
                v[i] = keep2 * v[i] + take2 * g[i] * g[i]
                w[i] -= size * g[i] / (np.sqrt(v[i]) + floor)


@inner
def _fetch(weights: np.ndarray, state: np.ndarray, row: int) -> None:
    width = weights.shape[1]
    for i in range(0, width, 16):
        prefetch(weights, row * width + i)
        prefetch(state, 2 * (row * width + i))
        prefetch(state, 2 * (row * width + i) + 16)


@kernel
def _read(
    kind: int,
    constants: np.ndarray,
    weights: np.ndarray,
    state: np.ndarray,
    current_to: np.ndarray,
    plans: np.ndarray,
    decays: np.ndarray,
    roots: np.ndarray,
    rows: np.ndarray,
    steps: int,
    into: np.ndarray,
    column: int,
) -> None:
    number = weights.dtype.type
    log1 = math.log(constants[1])
    log2 = math.log(constants[2])
    # Past this many steps, what is left of a coast is within the tolerance.
    horizon = int(math.log(constants[4] / 10) / log1) if kind in (ADAM, ADAMAX) else 0
    floor = number(constants[3] if kind == ADAMAX else 0)
    for position in range(len(rows)):
        if position + _AHEAD < len(rows):
            _fetch(weights, state, rows[position + _AHEAD])
            prefetch(current_to, rows[min(position + 3 * _AHEAD, len(rows) - 1)])
            plan = (current_to[rows[position + _AHEAD]] & (len(plans) - 1)) * _PLAN
            prefetch(plans, plan)
            prefetch(plans, plan + _PLAN - 1)
        row = rows[position]
        w = weights[row]
        m = state[row, 0]
        v = state[row, 1]
        since = current_to[row]
        if 0 < since < steps and kind not in (SGD, ADAGRAD):  # a row that was never trained has no state
            idle = steps - since
            current_to[row] = steps
            if kind == ADAM:
                _coast_adam(constants, w, m, v, since, min(idle, horizon), plans[since & (len(plans) - 1)], roots)
            elif kind == ADAMAX:
                _coast_adamax(constants, w, m, v, since, min(idle, horizon))
            if idle < len(decays):
                decay1 = decays[idle, 0]
                decay2 = decays[idle, 1]
            else:
                decay1 = number(math.exp(idle * log1))
                decay2 = number(math.exp(idle * log2))
            for i in range(len(w)):
                m[i] *= decay1
                v[i] = max(v[i] * decay2, floor)
        if len(into):
            target = into[position, column:]
            for i in range(len(w)):
                target[i] = w[i]


@inner
def _coast_adam(
    constants: np.ndarray,
    w: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    since: int,
    idle: int,
    plan: np.ndarray,
    roots: np.ndarray,
) -> None:
    """Idle step j moves a weight by m a_j / (s + e_j), where s = sqrt(v), and a_j and e_j are common to all.

    The e_j lie close to a centre e. With y = e / (s + e), the sum over j is then m / (s + e) times a
    short power series in y, whose terms, sum_j a_j (1 - e_j / e)^k, serve every row idle since the
    same step. In the first hundred or so steps the series' error bound is too wide, and we sum directly.
    """
    number = w.dtype.type
    if plan[0] != since or plan[1] > idle:
        for k in range(_PLAN):
            plan[k] = 0
        plan[0] = since
        plan[2] = _adam_step(constants, since, 10)[1]
    for j in range(int(plan[1]) + 1, idle + 1):
        term, shift = _adam_step(constants, since, j)
        for k in range(_TERMS):
            plan[4 + k] += term
            term *= 1 - shift / plan[2]
        plan[3] += abs(term) * max(1.0, plan[2] / shift)
    plan[1] = idle

    if plan[3] <= constants[4] * plan[4]:
        centre = number(plan[2])
        one = number(1)
        t0 = number(plan[4])
        t1 = number(plan[5])
        t2 = number(plan[6])
        t3 = number(plan[7])
        t4 = number(plan[8])
        t5 = number(plan[9])
        t6 = number(plan[10])
        t7 = number(plan[11])
        t8 = number(plan[12])
        t9 = number(plan[13])
        for i in range(len(w)):
            inverse = one / (np.sqrt(v[i]) + centre)
            y = centre * inverse
            series = t9
            for coefficient in (t8, t7, t6, t5, t4, t3, t2, t1, t0):
                series = multiply_add(series, y, coefficient)
            w[i] -= m[i] * inverse * series
        return

    for i in range(len(w)):
        roots[i] = np.sqrt(v[i])
    rate = constants[0]
    beta1 = constants[1]
    beta2 = constants[2]
    epsilon = constants[3]
    start1 = beta1 ** float(since)
    start2 = beta2 ** float(since)
    decay1 = 1.0
    decay2 = 1.0
    for _ in range(idle):
        decay1 = decay1 * beta1
        decay2 = decay2 * beta2
        stretch = math.sqrt(1 / decay2 - start2)
        size = number(rate * decay1 * stretch / (1 - start1 * decay1))
        offset = number(epsilon * stretch)
        for i in range(len(w)):
            w[i] -= size * m[i] / (roots[i] + offset)


@inner
def _adam_step(constants: np.ndarray, since: int, j: int) -> tuple[float, float]:
    """a_j and e_j."""
    rate = constants[0]
    beta1 = constants[1]
    beta2 = constants[2]
    epsilon = constants[3]
    stretch = math.sqrt(beta2 ** float(-j) - beta2 ** float(since))
    return rate * beta1 ** float(j) * stretch / (1 - beta1 ** float(since + j)), epsilon * stretch


@inner
def _coast_adamax(constants: np.ndarray, w: np.ndarray, m: np.ndarray, v: np.ndarray, since: int, idle: int) -> None:
    number = w.dtype.type
    rate = constants[0]
    beta1 = constants[1]
    beta2 = constants[2]
    floor = number(constants[3])
    start1 = beta1 ** float(since)
    decay1 = 1.0
    decay2 = 1.0
    for _ in range(idle):
        decay1 = decay1 * beta1
        decay2 = decay2 * beta2
        size = number(rate * decay1 / (1 - start1 * decay1))
        shrink = number(decay2)
        for i in range(len(w)):
            w[i] -= size * m[i] / max(shrink * v[i], floor)
