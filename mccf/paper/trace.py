"""Trace one user and item through the paper's two networks, recording every unit's value."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from mccf.data.order import criteria_order
from mccf.models.estimator import Pairs, estimate_all, on_scales
from mccf.models.paper.dmccf import Dmccf, DmccfSettings
from mccf.nets.layers import Layer


@dataclass(frozen=True, eq=False)
class Activations:
    """What one input does to a network."""

    values: list[np.ndarray]  # of each layer's units, from the input to the output
    contributions: list[np.ndarray]  # for each step, what a unit (column) adds to a unit of the next layer (row)


@dataclass(frozen=True, eq=False)
class Trace:
    """The activations of both networks, and the ratings that they predict.

    Criteria stand in the data's order. Ratings are on their own scales, and clipped as any prediction is.
    """

    criteria_network: Activations
    overall_network: Activations
    criteria: dict[str, float]
    overall: float


def trace(model: Dmccf, user: str, item: str) -> Trace:
    """Run a fitted model's networks on one user and item."""
    trainset = model.trainset
    pair = Pairs(trainset.user_codes(pd.Index([user])), trainset.item_codes(pd.Index([item])))
    embeddings = model.arrays["ids"]
    user_vector = embeddings["tables.0.weight"][pair.users[0]]
    item_vector = embeddings["tables.1.weight"][pair.items[0]]
    inputs = np.concatenate([user_vector, item_vector]).astype(float)

    criteria_network = _forward(model.layers("ids"), inputs)
    z_scores = (criteria_network.values[-1] - model.arrays["mean"]) * model.arrays["inverse_deviation"]
    overall_network = _forward(model.layers("overall"), z_scores)

    # The networks hold the criteria in the order of their names, so put them back in the data's order.
    order = np.argsort(criteria_order(trainset.criteria))
    criteria_network.values[-1] = criteria_network.values[-1][order]
    criteria_network.contributions[-1] = criteria_network.contributions[-1][order]
    overall_network.values[0] = overall_network.values[0][order]
    overall_network.contributions[0] = overall_network.contributions[0][:, order]

    predicted = on_scales(model, estimate_all(model, pair))
    criteria = {name: float(predicted[name][0]) for name in trainset.criteria}
    return Trace(criteria_network, overall_network, criteria, float(predicted["overall"][0]))


def blank_trace(criteria: Sequence[str]) -> Trace:
    """Return a trace with the shape of the paper's networks, in which every number is NaN."""
    settings = DmccfSettings()
    criteria_network = _blank([2 * settings.embedding_size, *settings.criteria_layers, len(criteria)])
    overall_network = _blank([len(criteria), *settings.overall_layers, 1])
    return Trace(criteria_network, overall_network, dict.fromkeys(criteria, np.nan), np.nan)


def _forward(layers: list[Layer], inputs: np.ndarray) -> Activations:
    """Pass the inputs through layers of ReLUs."""
    values = [inputs]
    contributions = []
    for layer in layers:
        weighted = layer.weights * values[-1]
        contributions.append(weighted)
        values.append(np.maximum(weighted.sum(axis=1) + layer.biases, 0))
    return Activations(values, contributions)


def _blank(widths: list[int]) -> Activations:
    values = [np.full(width, np.nan) for width in widths]
    contributions = [np.full((outputs, inputs), np.nan) for inputs, outputs in pairwise(widths)]
    return Activations(values, contributions)
