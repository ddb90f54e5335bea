"""A fitted model as data: a tree in the file's header, whose leaves name its arrays."""

import ast
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from mccf.context import Artifact
from mccf.errors import MccfError
from mccf.models.base import Model, is_built_in
from mccf.models.estimates import Pairs, as_array, estimate_all, is_tensor
from mccf.models.format_1 import from_format_1
from mccf.models.registry import METHODS, model_class
from mccf.models.trainset import STRANGER, Trainset
from mccf.storage.files import Arrays, DamagedFile, PathLike, read_arrays, write_arrays

_PROBE_PAIRS = 200
_OF_EVERY_MODEL = vars(Model()).keys()


class UnsavableModel(MccfError):
    """The model works, but no file of data would give it back."""


def save_model(model: Model, path: PathLike) -> None:
    write_arrays(path, "model", *to_artifact(model))


def load_model(path: PathLike, *classes: type[Model]) -> Model:
    """Open a file that `Model.save` wrote. It holds only data, and never decides what code runs.

    Parameters
    ----------
    path
        The file.
    *classes
        For a model of your own: its class, and those of any of your models inside it.

    Returns
    -------
    The fitted model.

    Raises
    ------
    MccfError
        If the file is damaged, or holds a model of a class that was not given.

    Examples
    --------
    >>> import mccf
    >>> path = getfixture("tmp_path") / "baseline.mccf"
    >>> mccf.make_model("baseline").fit("demo").save(path)
    >>> load_model(path)
    <Baseline fitted {}>
    """
    if not all(isinstance(given, type) and issubclass(given, Model) for given in classes):
        raise MccfError("After the path, give the model's class, as in load_model(path, MyModel).")
    header, arrays = read_arrays(path, "model")
    try:
        tree = from_format_1(header, arrays) if header["format"] == 1 else header
        model = _Reader(arrays, classes).model(tree)
    except (KeyError, TypeError, SyntaxError) as error:
        if classes:  # their class may have changed since, and the traceback shows where
            raise MccfError(f"{path} doesn't fit this class: {type(error).__name__}: {error}") from error
        raise DamagedFile(f"{path} is damaged: part of the model is missing.") from error
    if classes and type(model) not in classes:
        raise MccfError(f"{path} holds {model}, not {classes[0].__name__}.")
    return model


def to_artifact(model: Model) -> Artifact:
    writer = _Writer()
    header = writer.model(model)
    if writer.classes:
        _check_round_trip(model, header, writer)
    return header, writer.arrays


class _Writer:
    def __init__(self) -> None:
        self.arrays: Arrays = {}
        self.classes: list[type[Model]] = []  # the user's own

    def model(self, model: Model, parent: Trainset | None = None) -> dict[str, Any]:
        header = {
            "method": model.name if is_built_in(model) else type(model).__name__,
            "own": not is_built_in(model),
            "seed": model.seed,
            "settings": asdict(model.settings),
            "diagnostics": model.diagnostics,
        }
        if not is_built_in(model):
            self.classes.append(type(model))
        if type(model).__init__ is not Model.__init__:
            header["arguments"] = _as_literal(model)
        if model.trainset is not parent:
            scales, arrays = model.trainset.stored()
            header["trainset"] = {"scales": scales, "arrays": self.node(arrays, "the training data", model)}
        header["state"] = self.node(model.arrays, "arrays", model)
        return header

    def node(self, value: Any, where: str, owner: Model) -> dict[str, Any]:
        if isinstance(value, Model):
            return {"model": self.model(value, owner.trainset)}
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {"dict": {key: self.node(entry, f"{where}[{key!r}]", owner) for key, entry in value.items()}}
        if isinstance(value, list | tuple):
            return {"list": [self.node(entry, f"{where}[{index}]", owner) for index, entry in enumerate(value)]}
        if isinstance(value, np.generic):
            return {"value": value.item()}
        if isinstance(value, bool | int | float | str | None):
            return {"value": value}
        if is_tensor(value) or (isinstance(value, np.ndarray) and value.dtype != object):
            name = f"learned.{len(self.arrays)}"
            self.arrays[name] = as_array(value)
            return {"tensor" if is_tensor(value) else "array": name}
        raise UnsavableModel(
            f"{owner} can't be saved: its {where} is a {type(value).__name__}. A file holds arrays, tensors, numbers, "
            "text and fitted models, in lists and in dicts by name. For a torch module, return its state_dict()."
        )


class _Reader:
    def __init__(self, arrays: Arrays, classes: Iterable[type[Model]]) -> None:
        self.arrays = arrays
        self.classes = {given.__name__: given for given in classes}

    def model(self, header: dict[str, Any], trainset: Trainset | None = None) -> Model:
        kind = self._class(header["method"], header["own"])
        if "arguments" in header:
            arguments, keywords = ast.literal_eval(header["arguments"])
            model = kind(*arguments, **keywords)
        else:
            model = kind(**header["settings"])
        model.seed = header["seed"]
        model.diagnostics = header["diagnostics"]
        if "trainset" in header:
            trainset = Trainset.restore(header["trainset"]["scales"], self.node(header["trainset"]["arrays"], None))
        model._trainset = trainset
        model.arrays = self.node(header["state"], trainset)
        model._rebuild()
        return model

    def node(self, node: dict[str, Any], trainset: Trainset | None) -> Any:
        if "model" in node:
            return self.model(node["model"], trainset)
        if "dict" in node:
            return {key: self.node(entry, trainset) for key, entry in node["dict"].items()}
        if "list" in node:
            return [self.node(entry, trainset) for entry in node["list"]]
        if "tensor" in node:
            import torch

            return torch.tensor(self.arrays[node["tensor"]])
        return self.arrays[node["array"]] if "array" in node else node["value"]

    def _class(self, method: str, own: bool) -> type[Model]:
        if not own and method in METHODS:
            return model_class(method)
        if method not in self.classes:
            raise MccfError(
                f"This file holds a model of the class {method[:60]!r}, which is not mccf's. Give that class, "
                "as in mccf.load_model(path, MyModel) or --method my_models.py:MyModel."
            )
        return self.classes[method]


def _as_literal(model: Model) -> str:
    text = repr(model._arguments)
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError) as error:
        raise UnsavableModel(
            f"{model} can't be saved: it was made with an argument that is not a plain number, text or list of them."
        ) from error
    return text


def _check_round_trip(model: Model, header: dict[str, Any], writer: _Writer) -> None:
    """A user's model may keep weights where no file reaches them. Only opening it again can tell."""
    random = np.random.default_rng(0)
    users = random.integers(len(model.trainset.user_ids), size=_PROBE_PAIRS)
    users[0] = STRANGER
    pairs = Pairs(users, random.integers(model.trainset.n_items, size=_PROBE_PAIRS))
    before = vars(estimate_all(model, pairs))
    try:
        after = vars(estimate_all(_Reader(writer.arrays, writer.classes).model(header), pairs))
    except Exception as error:
        raise _unsavable(model, f"fails with {type(error).__name__}: {error}") from error
    if not all(np.allclose(values, after[name], atol=1e-5) for name, values in before.items() if values is not None):
        raise _unsavable(model, "predicts something else")


def _unsavable(model: Model, symptom: str) -> UnsavableModel:
    elsewhere = ", ".join(f"self.{name}" for name in vars(model) if name not in _OF_EVERY_MODEL)
    return UnsavableModel(
        f"{model} can't be saved: opened again, it {symptom}. A file holds only what learn returns, and not "
        f"{elsewhere or 'anything else'}. Return the weights, as in {{'net': net.state_dict()}}, "
        "and make the rest from self.arrays in _rebuild."
    )
