"""One user and item on their way through the paper's two networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from mccf.data.order import criteria_order
from mccf.models.estimates import Pairs, estimate_all, on_scales
from mccf.models.paper.dmccf import Dmccf, DmccfSettings
from mccf.nets.layers import Layer


@dataclass(frozen=True, eq=False)
class Tower:
    """`values` has each layer's units, from the input to the output.

    `flows` has a matrix for each step: what a unit (column) adds to a unit of the next layer (row).
    """

    values: list[np.ndarray]
    flows: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class Trace:
    """Criteria stand in the data's order. Ratings are on their own scales, and clipped as any prediction is."""

    criteria_network: Tower
    overall_network: Tower
    criteria: dict[str, float]
    overall: float


def trace(model: Dmccf, user: str, item: str) -> Trace:
    trainset = model.trainset
    pair = Pairs(trainset.user_codes(pd.Index([user])), trainset.item_codes(pd.Index([item])))
    tables = model.arrays["ids"]
    joined = np.concatenate([tables["tables.0.weight"][pair.users[0]], tables["tables.1.weight"][pair.items[0]]])
    first = _run(model.layers("ids"), joined.astype(float))
    z_scores = (first.values[-1] - model.arrays["mean"]) * model.arrays["inverse_deviation"]
    second = _run(model.layers("overall"), z_scores)

    # The networks hold the criteria in the order of their names.
    order = np.argsort(criteria_order(trainset.criteria))
    first = Tower([*first.values[:-1], first.values[-1][order]], [*first.flows[:-1], first.flows[-1][order]])
    second = Tower([second.values[0][order], *second.values[1:]], [second.flows[0][:, order], *second.flows[1:]])

    predicted = on_scales(model, estimate_all(model, pair))
    criteria = {name: float(predicted[name][0]) for name in trainset.criteria}
    return Trace(first, second, criteria, float(predicted["overall"][0]))


def blank_trace(criteria: Sequence[str]) -> Trace:
    """The shape of the paper's networks before any training: every number is NaN."""
    settings = DmccfSettings()
    first = _blank([2 * settings.embedding_size, *settings.criteria_layers, len(criteria)])
    second = _blank([len(criteria), *settings.overall_layers, 1])
    return Trace(first, second, dict.fromkeys(criteria, np.nan), np.nan)


def _run(layers: list[Layer], inputs: np.ndarray) -> Tower:
    values = [inputs]
    flows = []
    for layer in layers:
        flows.append(layer.weights * values[-1])
        values.append(np.maximum(flows[-1].sum(axis=1) + layer.biases, 0))
    return Tower(values, flows)


def _blank(widths: list[int]) -> Tower:
    return Tower(
        [np.full(width, np.nan) for width in widths],
        [np.full((outputs, inputs), np.nan) for inputs, outputs in pairwise(widths)],
    )
