"""Convert a fitted model to plain data, and back.

The header is a tree. A model has its class's name, its settings, its trainset and its state. Each node of the state is
a dict with one key: "model", "dict" or "list" for a branch, "value" for a number or text, and "array" or "tensor" for
the name of a stored array. At the top are also the provenance, and for a final model the ratings that it knows.
"""

import ast
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from mccf.context import Artifact
from mccf.data.ratings import Ratings, pack_ratings
from mccf.errors import MccfError
from mccf.models.estimator import AnyModel, Estimator, Pairs, as_array, estimate_all, is_tensor
from mccf.models.trainset import COLD, Trainset
from mccf.storage.files import Arrays

Header = dict[str, Any]
Node = dict[str, Any]

_PROBE_PAIRS = 200
_STANDARD_ATTRIBUTES = vars(Estimator()).keys()


class UnsavableModel(MccfError):
    """The model works, but no file of data would give it back."""


def to_artifact(model: Estimator) -> Artifact:
    """Return the header and the arrays of a fitted model. Refuse one that they would not give back."""
    writer = _Writer()
    header = writer.write_model(model)
    if any(is_custom for _, is_custom in writer.classes):
        _check_round_trip(model, header, writer)
    header["provenance"] = model.provenance
    if model._data is None:
        return header, writer.arrays
    header["data"], data_arrays = pack_ratings(model._data)
    return header, writer.arrays | {f"data.{name}": array for name, array in data_arrays.items()}


def from_artifact(header: Header, arrays: Arrays, find_class: Callable[[str, bool], type[AnyModel]]) -> AnyModel:
    """Make the model that `to_artifact` described. `find_class(name, is_custom)` gives each class that it names."""
    model = _Reader(arrays, find_class).read_model(header)
    model.provenance = header.get("provenance", {})
    if "data" in header:
        data_arrays = {name.removeprefix("data."): array for name, array in arrays.items() if name.startswith("data.")}
        model._data = Ratings.restored(header["data"], data_arrays)
    return model


def pack_state(state: dict[str, Any], model: Estimator) -> Artifact:
    """Return the header and the arrays of what a model has learned, which must hold no other model."""
    writer = _Writer()
    return {"state": writer.write_node(state, "arrays", model)}, writer.arrays


def unpack_state(header: Header, arrays: Arrays) -> dict[str, Any]:
    """Return the state that `pack_state` described."""
    return _Reader(arrays, lambda name, is_custom: Estimator).read_node(header["state"], None)


class _Writer:
    """Builds the tree, and collects the arrays and the classes that it names."""

    def __init__(self) -> None:
        self.arrays: Arrays = {}
        self.classes: dict[tuple[str, bool], type[Estimator]] = {}  # by name, and whether the class is a user's

    def write_model(self, model: Estimator, outer_trainset: Trainset | None = None) -> Header:
        is_custom = not model._is_built_in
        name = type(model).__name__ if is_custom else model.name
        self.classes[name, is_custom] = type(model)
        header = {
            "method": name,
            "own": is_custom,
            "seed": model.seed,
            "settings": asdict(model.settings),
            "diagnostics": model.diagnostics,
        }
        if type(model).__init__ is not Estimator.__init__:
            header["arguments"] = _arguments_as_literal(model)
        if model.trainset is not outer_trainset:
            scales, arrays = model.trainset.stored()
            header["trainset"] = {"scales": scales, "arrays": self.write_node(arrays, "the training data", model)}
        header["state"] = self.write_node(model.arrays, "arrays", model)
        return header

    def write_node(self, value: Any, location: str, model: Estimator) -> Node:
        """Describe one value of a model's state. `location` names it in an error."""
        if isinstance(value, Estimator):
            return {"model": self.write_model(value, model.trainset)}
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            by_key = {}
            for key, entry in value.items():
                by_key[key] = self.write_node(entry, f"{location}[{key!r}]", model)
            return {"dict": by_key}
        if isinstance(value, list | tuple):
            in_order = []
            for index, entry in enumerate(value):
                in_order.append(self.write_node(entry, f"{location}[{index}]", model))
            return {"list": in_order}
        if isinstance(value, np.generic):
            return {"value": value.item()}
        if isinstance(value, bool | int | float | str | None):
            return {"value": value}
        if is_tensor(value):
            return {"tensor": self._add_array(value)}
        if isinstance(value, np.ndarray) and value.dtype != object:
            return {"array": self._add_array(value)}
        raise UnsavableModel(
            f"{model} can't be saved: its {location} is a {type(value).__name__}. A file holds arrays, tensors, "
            "numbers, text and fitted models, in lists and in dicts by name.",
            "For a torch module, return its state_dict().",
        )

    def _add_array(self, values: Any) -> str:
        name = f"learned.{len(self.arrays)}"
        self.arrays[name] = as_array(values)
        return name


class _Reader:
    """Makes the models and values that a tree describes."""

    def __init__(self, arrays: Arrays, find_class: Callable[[str, bool], type[Estimator]]) -> None:
        self.arrays = arrays
        self.find_class = find_class

    def read_model(self, header: Header, trainset: Trainset | None = None) -> Any:
        """Make a model. One with no trainset of its own shares that of the model around it."""
        model_class = self.find_class(header["method"], header["own"])
        if "arguments" in header:
            arguments, keywords = ast.literal_eval(header["arguments"])
            model = model_class(*arguments, **keywords)
        else:
            model = model_class(**header["settings"])
        model.seed = header["seed"]
        model.diagnostics = header["diagnostics"]
        if "trainset" in header:
            trainset_arrays = self.read_node(header["trainset"]["arrays"], None)
            trainset = Trainset.restore(header["trainset"]["scales"], trainset_arrays)
        model._trainset = trainset
        model.arrays = self.read_node(header["state"], trainset)
        model._rebuild()
        return model

    def read_node(self, node: Node, trainset: Trainset | None) -> Any:
        if "model" in node:
            return self.read_model(node["model"], trainset)
        if "dict" in node:
            return {key: self.read_node(entry, trainset) for key, entry in node["dict"].items()}
        if "list" in node:
            return [self.read_node(entry, trainset) for entry in node["list"]]
        if "tensor" in node:
            import torch

            return torch.tensor(self.arrays[node["tensor"]])
        if "array" in node:
            return self.arrays[node["array"]]
        return node["value"]


def _arguments_as_literal(model: Estimator) -> str:
    text = repr(model._arguments)
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError) as error:
        raise UnsavableModel(
            f"{model} can't be saved: it was made with an argument that is not a plain number, text or list of them."
        ) from error
    return text


def _check_round_trip(model: Estimator, header: Header, writer: _Writer) -> None:
    """Open the model again and compare its answers, since a user's model may keep weights outside `arrays`."""
    random = np.random.default_rng(0)
    users = random.integers(len(model.trainset.user_ids), size=_PROBE_PAIRS)
    users[0] = COLD
    items = random.integers(model.trainset.n_items, size=_PROBE_PAIRS)
    pairs = Pairs(users, items)
    before = estimate_all(model, pairs)
    try:
        reopened = from_artifact(header, writer.arrays, lambda name, is_custom: writer.classes[name, is_custom])
        after = estimate_all(reopened, pairs)
    except Exception as error:
        raise _round_trip_error(model, f"fails with {type(error).__name__}: {error}") from error
    for name, values in vars(before).items():
        if values is not None and not np.allclose(values, getattr(after, name), atol=1e-5):
            raise _round_trip_error(model, "predicts something else")


def _round_trip_error(model: Estimator, symptom: str) -> UnsavableModel:
    unsaved = ", ".join(f"self.{name}" for name in vars(model) if name not in _STANDARD_ATTRIBUTES)
    return UnsavableModel(
        f"{model} can't be saved: opened again, it {symptom}. "
        f"A file holds only what learn returns, and not {unsaved or 'anything else'}.",
        "Return the weights, as in {'net': net.state_dict()}, and make the rest from self.arrays in _rebuild.",
    )
