"""Model files of format 1, in which the state is flat and a dot in a name marks a group."""

from typing import Any

import numpy as np

from mccf.data.ids import pack_ids, unpack_ids
from mccf.data.order import criteria_order
from mccf.models.registry import METHODS
from mccf.models.trainset import TRAINSET_ARRAYS
from mccf.storage.files import Arrays


def from_format_1(header: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    """The header as format 2 has it. Any array that this needs is added to `arrays`."""
    own = header["method"] not in METHODS
    state: dict[str, Any] = {}
    for stored in [name for name in arrays if name.startswith("learned.")]:
        name = stored.removeprefix("learned.")
        group, _, member = name.partition(".")
        if member and not own:
            state.setdefault(group, {"dict": {}})["dict"][member] = {"array": stored}
        else:
            state[name] = {"array": stored}
    trainset = {name: {"array": name} for name in arrays if not name.startswith("learned.")}
    if header["method"] == "criteria-svd":
        for column in filter(str.isdigit, list(state)):
            state[column] = _criterion(header, arrays, int(column), state[column]["dict"])
    return header | {
        "method": header["method"].rpartition(".")[2],
        "own": own,
        "trainset": {"scales": header["known"] | {"digest": "", "has_old_numbers": True}, "arrays": {"dict": trainset}},
        "state": {"dict": state},
    }


def _criterion(header: dict[str, Any], arrays: Arrays, column: int, group: dict[str, Any]) -> dict[str, Any]:
    """One criterion's arrays as a model of its own."""
    codes = {side: group.pop(side) for side in ("users", "items")}
    trainset = {name: group.pop(name) for name in TRAINSET_ARRAYS}
    for side, name in (("users", "user_ids"), ("items", "item_ids")):
        ids = unpack_ids(name, arrays)[np.flatnonzero(arrays[codes[side]["array"]] >= 0)]
        for part, array in pack_ids(name, ids).items():
            arrays[f"{column}.{part}"] = array
            trainset[part] = {"array": f"{column}.{part}"}
    known = header["known"]
    settings = header["settings"]
    scale = known["criteria_scales"][criteria_order(known["criteria"])[column]]
    model = {
        "method": settings["base"],
        "own": False,
        "seed": header["seed"],
        "settings": {"n_factors": settings["n_factors"]} if settings["base"] in ("svd", "svdpp") else {},
        "diagnostics": {},
        "trainset": {
            "scales": {"scale": scale, "criteria": [], "criteria_scales": [], "digest": ""},
            "arrays": {"dict": trainset},
        },
        "state": {"dict": group},
    }
    return {"dict": {"model": {"model": model}, **codes}}
