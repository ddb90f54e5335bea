"""Six optimisers that update only the rows that a batch touches, and give torch.optim's result.

A dense optimiser also changes the rows that a batch leaves alone: their state decays, and under Adam
and Adamax they coast on their momentum. Here a row's missed steps are made up when it is next read.
"""

import math
from dataclasses import dataclass

import numpy as np

from mccf.compiled import inner, jit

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
    "adam": Rule(ADAM, 0.001, 0.9, 0.999, 1e-8),
    "adamax": Rule(ADAMAX, 0.002, 0.9, 0.999),
    "adagrad": Rule(ADAGRAD, 0.01),
    "adadelta": Rule(ADADELTA, 1.0, 0.95, 0.95),
    "rmsprop": Rule(RMSPROP, 0.001, second_decay=0.9),
    "sgd": Rule(SGD, 0.01),
}

# A coasting plan: the step it starts after, the steps it covers, its centre, its error, then its terms.
_TERMS = 10
_PLAN = 4 + _TERMS
_AHEAD = 8


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Starting on a cache line, which NumPy's own arrays don't, so that no vector load straddles two."""
    flat = np.zeros(math.prod(shape) + 16, dtype)
    start = -flat.ctypes.data % 64 // dtype.itemsize
    return flat[start : start + math.prod(shape)].reshape(shape)


class Rows:
    """A matrix of weights, trained in place, with each row's optimiser state."""

    def __init__(self, weights: np.ndarray, rule: Rule, lazy: bool = False, longest_idle: int = 1) -> None:
        """`lazy` skips the missed steps, as torch's SparseAdam does. `longest_idle` only sizes caches."""
        self.weights, self.rule, self.lazy = weights, rule, lazy
        self.state = aligned_zeros((len(weights), 2, weights.shape[1]), weights.dtype)
        self.current_to = np.zeros(len(weights), np.int64)
        self.first_use = np.full(len(weights), -1, np.int32)
        self.plans = np.full((longest_idle, _PLAN), -1.0)
        self.decays = (np.array([rule.first_decay, rule.second_decay]) ** np.arange(longest_idle)[:, None]).astype(
            weights.dtype
        )
        # A coast is about 0.01 long, so this share of it is below a weight's own rounding.
        tolerance = 1e-7 if weights.dtype == np.float32 else 1e-13
        self.constants = np.array([rule.rate, rule.first_decay, rule.second_decay, rule.epsilon, tolerance])

    def catch_up(self, rows: np.ndarray, steps: int) -> None:
        """Bring the rows to where they would be after `steps` dense steps."""
        if not self.lazy:
            _catch_up(
                self.rule.kind,
                self.constants,
                self.weights,
                self.state,
                self.current_to,
                self.plans,
                self.decays,
                rows,
                steps,
            )

    def read(self, rows: np.ndarray, steps: int, into: np.ndarray, column: int) -> None:
        self.catch_up(rows, steps)
        _gather(self.weights, rows, into, column)

    def update(self, rows: np.ndarray, step: int, gradients: np.ndarray, column: int) -> None:
        """Take step number `step`. Row i's gradient starts at `gradients[i, column]`, and is used up."""
        rule, rate, epsilon = self.rule, self.rule.rate, self.rule.epsilon
        if rule.kind in (ADAM, ADAMAX):
            rate /= 1 - rule.first_decay**step
        if rule.kind == ADAM:
            correction = math.sqrt(1 - rule.second_decay**step)
            rate, epsilon = rate * correction, epsilon * (1 if self.lazy else correction)
        first, second = rule.first_decay, rule.second_decay
        numbers = np.array([rate, first, 1 - first, second, 1 - second, epsilon], self.weights.dtype)
        _update(
            rule.kind,
            numbers,
            self.weights,
            self.state,
            self.current_to,
            self.first_use,
            rows,
            step,
            gradients,
            column,
        )


@jit
def _gather(weights: np.ndarray, rows: np.ndarray, into: np.ndarray, column: int) -> None:
    for position in range(len(rows)):
        source, target = weights[rows[position]], into[position, column:]
        for i in range(len(source)):
            target[i] = source[i]


@jit
def _update(
    kind: int,
    numbers: np.ndarray,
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
    for position in range(len(rows)):
        row = rows[position]
        if first_use[row] < 0:
            first_use[row] = position
        else:
            total, part = gradients[first_use[row], column:], gradients[position, column:]
            for i in range(width):
                total[i] += part[i]

    rate, keep1, take1, keep2, take2, epsilon = (
        numbers[0],
        numbers[1],
        numbers[2],
        numbers[3],
        numbers[4],
        numbers[5],
    )
    for position in range(len(rows)):
        row = rows[position]
        if first_use[row] < 0:
            continue
        first_use[row], current_to[row] = -1, step
        w, m, v, g = weights[row], state[row, 0], state[row, 1], gradients[position, column:]
        if kind == ADAM:
            for i in range(width):
                m[i] = keep1 * m[i] + take1 * g[i]
                v[i] = keep2 * v[i] + take2 * g[i] * g[i]
                w[i] -= rate * m[i] / (np.sqrt(v[i]) + epsilon)
        elif kind == ADAMAX:
            for i in range(width):
                m[i] = keep1 * m[i] + take1 * g[i]
                v[i] = max(keep2 * v[i], abs(g[i]) + epsilon)
                w[i] -= rate * m[i] / v[i]
        elif kind == ADADELTA:
            for i in range(width):
                v[i] = keep2 * v[i] + take2 * g[i] * g[i]
                move = np.sqrt((m[i] + epsilon) / (v[i] + epsilon)) * g[i]
                m[i] = keep1 * m[i] + take1 * move * move
                w[i] -= rate * move
        elif kind == SGD:
            for i in range(width):
                w[i] -= rate * g[i]
        else:
            share = keep2 if kind == ADAGRAD else take2  # Adagrad keeps all of the sum, and adds all
            for i in range(width):
                v[i] = keep2 * v[i] + share * g[i] * g[i]
                w[i] -= rate * g[i] / (np.sqrt(v[i]) + epsilon)


@jit
def _catch_up(
    kind: int,
    constants: np.ndarray,
    weights: np.ndarray,
    state: np.ndarray,
    current_to: np.ndarray,
    plans: np.ndarray,
    decays: np.ndarray,
    rows: np.ndarray,
    steps: int,
) -> None:
    if kind in (SGD, ADAGRAD):
        return
    number = weights.dtype.type
    log1, log2 = math.log(constants[1]), math.log(constants[2])
    # Past this many steps, what is left of a coast is within the tolerance.
    horizon = int(math.log(constants[4] / 10) / log1) if kind in (ADAM, ADAMAX) else 0
    roots = np.empty(weights.shape[1], weights.dtype)
    for position, row in enumerate(rows):
        if position % _AHEAD == 0:
            # Reading from each cache line of the next rows overlaps the waits for memory. The sum only keeps the reads.
            found = number(0)
            for coming in rows[position : position + _AHEAD]:
                found += number(current_to[coming])
                for i in range(0, weights.shape[1], 16):
                    found += weights[coming, i] + state[coming, 0, i] + state[coming, 1, i]
            roots[0] = found
        since = current_to[row]
        idle, current_to[row] = steps - since, steps
        if idle == 0 or since == 0:  # a row that was never trained has no state
            current_to[row] = steps if since else 0
            continue
        w, m, v = weights[row], state[row, 0], state[row, 1]
        if kind == ADAM:
            _coast_adam(
                constants, w, m, v, since, min(idle, horizon), plans[np.uint32(since) % np.uint32(len(plans))], roots
            )
        elif kind == ADAMAX:
            _coast_adamax(constants, w, m, v, since, min(idle, horizon))
        if idle < len(decays):
            decay1, decay2 = decays[idle, 0], decays[idle, 1]
        else:
            decay1, decay2 = number(math.exp(idle * log1)), number(math.exp(idle * log2))
        floor = number(constants[3] if kind == ADAMAX else 0)
        for i in range(len(w)):
            m[i] *= decay1
            v[i] = max(v[i] * decay2, floor)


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
        plan[0], plan[2] = since, _adam_step(constants, since, 10)[1]
    for j in range(int(plan[1]) + 1, idle + 1):
        term, shift = _adam_step(constants, since, j)
        for k in range(_TERMS):
            plan[4 + k] += term
            term *= 1 - shift / plan[2]
        plan[3] += abs(term) * max(1.0, plan[2] / shift)
    plan[1] = idle

    if plan[3] <= constants[4] * plan[4]:
        centre, one = number(plan[2]), number(1)
        t0, t1, t2, t3, t4 = (
            number(plan[4]),
            number(plan[5]),
            number(plan[6]),
            number(plan[7]),
            number(plan[8]),
        )
        t5, t6, t7, t8, t9 = (
            number(plan[9]),
            number(plan[10]),
            number(plan[11]),
            number(plan[12]),
            number(plan[13]),
        )
        for i in range(len(w)):
            inverse = one / (np.sqrt(v[i]) + centre)
            y = centre * inverse
            tail = t5 + y * (t6 + y * (t7 + y * (t8 + y * t9)))
            w[i] -= m[i] * inverse * (t0 + y * (t1 + y * (t2 + y * (t3 + y * (t4 + y * tail)))))
        return

    for i in range(len(w)):
        roots[i] = np.sqrt(v[i])
    rate, beta1, beta2, epsilon = constants[0], constants[1], constants[2], constants[3]
    start1, start2, decay1, decay2 = beta1 ** float(since), beta2 ** float(since), 1.0, 1.0
    for _ in range(idle):
        decay1, decay2 = decay1 * beta1, decay2 * beta2
        stretch = math.sqrt(1 / decay2 - start2)
        size, offset = number(rate * decay1 * stretch / (1 - start1 * decay1)), number(epsilon * stretch)
        for i in range(len(w)):
            w[i] -= size * m[i] / (roots[i] + offset)


@inner
def _adam_step(constants: np.ndarray, since: int, j: int) -> tuple[float, float]:
    """a_j and e_j."""
    rate, beta1, beta2, epsilon = constants[0], constants[1], constants[2], constants[3]
    stretch = math.sqrt(beta2 ** float(-j) - beta2 ** float(since))
    return rate * beta1 ** float(j) * stretch / (1 - beta1 ** float(since + j)), epsilon * stretch


@inner
def _coast_adamax(constants: np.ndarray, w: np.ndarray, m: np.ndarray, v: np.ndarray, since: int, idle: int) -> None:
    number = w.dtype.type
    rate, beta1, beta2, floor = constants[0], constants[1], constants[2], number(constants[3])
    start1, decay1, decay2 = beta1 ** float(since), 1.0, 1.0
    for _ in range(idle):
        decay1, decay2 = decay1 * beta1, decay2 * beta2
        size, shrink = number(rate * decay1 / (1 - start1 * decay1)), number(decay2)
        for i in range(len(w)):
            w[i] -= size * m[i] / max(shrink * v[i], floor)
