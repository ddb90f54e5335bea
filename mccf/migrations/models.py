"""Upgrade a saved model to today's format. `models/artifact.py` describes the tree in its header."""

from typing import Any

import numpy as np
import pandas as pd

from mccf.context import Artifact
from mccf.data.ids import pack_ids, unpack_ids
from mccf.data.order import criteria_order
from mccf.migrations.ids import normalised_ids, number_aliases
from mccf.storage.files import Arrays

Header = dict[str, Any]
Node = dict[str, Any]

_FORMAT_1_TRAINSET_ARRAYS = ("user_starts", "rated_items", "rated_overall", "item_counts")
_FORMAT_1_METHODS = (
    "svd",
    "svdpp",
    "slope-one",
    "baseline",
    "knn",
    "single-dnn",
    "dmccf",
    "ordinal",
    "criteria-svd",
    "graph-filter",
    "constant",
    "item-median",
    "popular",
)
_FORMAT_2_USER_FEATURES = 8  # of hybrid's ranker
_FORMAT_2_GRAPH_FEATURES = 6


def upgrade_model(header: Header, arrays: Arrays) -> Artifact:
    """Return the header and arrays in today's format. Those that were given may be changed."""
    if header["format"] < 2:
        header = _from_format_1(header, arrays)
    if header["format"] < 3:
        _from_format_2(header, arrays)
    return header, arrays


def _from_format_1(header: Header, arrays: Arrays) -> Header:
    """Format 1 had no tree. Its arrays were flat, and a dot in a name marked a group."""
    is_custom = header["method"] not in _FORMAT_1_METHODS
    state: dict[str, Node] = {}
    trainset_arrays = {}
    for array_name in arrays:
        node = {"array": array_name}
        name = array_name.removeprefix("learned.")
        group, _, member = name.partition(".")
        if name == array_name:
            trainset_arrays[name] = node
        elif member and not is_custom:
            state.setdefault(group, {"dict": {}})["dict"][member] = node
        else:
            state[name] = node
    if header["method"] == "criteria-svd":
        for column in filter(str.isdigit, list(state)):
            state[column] = _criterion_model(header, arrays, int(column), state[column]["dict"])

    trainset_header = header["known"] | {"digest": "", "has_old_numbers": True}
    return header | {
        "method": header["method"].rpartition(".")[2],
        "own": is_custom,
        "trainset": {"scales": trainset_header, "arrays": {"dict": trainset_arrays}},
        "state": {"dict": state},
    }


def _criterion_model(header: Header, arrays: Arrays, column: int, group: dict[str, Node]) -> Node:
    """Turn one criterion's group of arrays into a nested model, and add that model's ids to `arrays`."""
    codes = {side: group.pop(side) for side in ("users", "items")}
    trainset_arrays = {name: group.pop(name) for name in _FORMAT_1_TRAINSET_ARRAYS}
    for side, name in (("users", "user_ids"), ("items", "item_ids")):
        has_rating = arrays[codes[side]["array"]] >= 0
        ids = unpack_ids(name, arrays)[np.flatnonzero(has_rating)]
        for part, array in pack_ids(name, ids).items():
            arrays[f"{column}.{part}"] = array
            trainset_arrays[part] = {"array": f"{column}.{part}"}

    base = header["settings"]["base"]
    position = criteria_order(header["known"]["criteria"])[column]
    scale = header["known"]["criteria_scales"][position]
    model = {
        "method": base,
        "own": False,
        "seed": header["seed"],
        "settings": {"n_factors": header["settings"]["n_factors"]} if base in ("svd", "svdpp") else {},
        "diagnostics": {},
        "trainset": {
            "scales": {"scale": scale, "criteria": [], "criteria_scales": [], "digest": ""},
            "arrays": {"dict": trainset_arrays},
        },
        "state": {"dict": group},
    }
    return {"dict": {"model": {"model": model}, **codes}}


def _from_format_2(model: Header, arrays: Arrays) -> None:
    """Format 2 could hold the ids of release 0.2.0. Convert them in place, in this model and all that it contains."""
    if "trainset" in model:
        trainset_header = model["trainset"]["scales"]
        nodes = model["trainset"]["arrays"]["dict"]
        user_ids = _normalise_ids("user_ids", nodes, arrays)
        item_ids = _normalise_ids("item_ids", nodes, arrays)
        if "later_items" in nodes:
            _normalise_ids("later_ids", nodes, arrays)
        if trainset_header.pop("has_old_numbers", False):
            trainset_header["user_aliases"] = number_aliases(user_ids)
            trainset_header["item_aliases"] = number_aliases(item_ids)
    if model["method"] == "hybrid" and not model["own"]:
        _add_tastes(model, arrays)
    _convert_state(model["state"], arrays)


def _add_tastes(hybrid: Header, arrays: Arrays) -> None:
    """Give `hybrid` today's two features of taste with no weight, and no caution, so that its lists stay the same."""
    hybrid["settings"]["caution"] = 0.0
    state = hybrid["state"]["dict"]
    items = state["items"]["dict"]
    first_layer = state["chooser"]["dict"]["first"]["array"]
    clues = items["clues"]["array"]
    n_items, n_item_features = arrays[clues].shape
    position = _FORMAT_2_USER_FEATURES + n_item_features + _FORMAT_2_GRAPH_FEATURES
    arrays[first_layer] = np.insert(arrays[first_layer], [position, position], 0, axis=0)
    tastes = {"inward": np.zeros((n_items, 1), np.float32), "outward": np.zeros((1, n_items), np.float32)}
    arrays |= {f"{clues}.{name}": array for name, array in tastes.items()}
    items["tastes"] = {"dict": {name: {"array": f"{clues}.{name}"} for name in tastes}}


def _convert_state(node: Node, arrays: Arrays) -> None:
    """Convert the ids in nested models, and those of the unrated items that `ordinal` has priors for."""
    if "model" in node:
        _from_format_2(node["model"], arrays)
    children = node.get("dict", {})
    priors = children.get("priors", {}).get("dict", {})
    if "ids_utf8" in priors:
        _normalise_ids("ids", priors, arrays)
    for child in [*children.values(), *node.get("list", [])]:
        _convert_state(child, arrays)


def _normalise_ids(name: str, nodes: dict[str, Node], arrays: Arrays) -> pd.Index:
    """Replace, in `arrays`, the ids that these nodes hold under `name`. Return the new ids."""
    array_names = {part: nodes[part]["array"] for part in (f"{name}_utf8", f"{name}_offsets")}
    packed = {part: arrays[array_name] for part, array_name in array_names.items()}
    ids = normalised_ids(unpack_ids(name, packed))
    for part, array in pack_ids(name, ids).items():
        arrays[array_names[part]] = array
    return ids
