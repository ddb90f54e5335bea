"""The methods of a comparison, however they were given: by name, as objects, or as classes in a file."""

import ast
import hashlib
import sys
import traceback
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from mccf.data.overall import check_overall
from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.errors import MccfError, check_by_name, check_choice
from mccf.evaluation.choice import find_metric
from mccf.jobs.fingerprint import Fingerprint
from mccf.jobs.job import FIT, FOLD, TOP_N, TRIAL, Job, OwnJob
from mccf.jobs.stamp import current_stamp
from mccf.models.base import Model, is_built_in
from mccf.models.cost import cost_of
from mccf.models.registry import DEFAULT_METHODS, METHODS, model_class
from mccf.models.surprise.adapter import SurpriseAlgorithm
from mccf.settings import as_choices, spelled_out

_EFFORT_BY_KIND = {FOLD: 1, FIT: 1.25, TOP_N: 2}
_OF_EVERY_MODEL = vars(Model()).keys()
_stand_ins_for_a_version: "WeakKeyDictionary[type, str]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class NamedClass:
    """A class that the person running mccf named on the command line."""

    kind: type
    reference: str  # FILE:CLASS


NamedClasses = Mapping[str, NamedClass]


@dataclass(frozen=True)
class Tuning:
    trials: int
    metric: str


@dataclass(frozen=True, eq=False)
class MethodSpec:
    """A row of the table: a name, and an unfitted model that holds the settings."""

    name: str
    model: Model
    reference: str = ""  # what the command takes for it, if anything
    tuning: Tuning | None = None

    @property
    def is_ours(self) -> bool:
        return is_built_in(self.model)

    @property
    def method_label(self) -> str:
        return vars(type(self.model)).get("label") or str(self.model)

    @property
    def has_alias(self) -> bool:
        return self.name != str(self.model)

    @property
    def label(self) -> str:
        """An alias stays as it is. Any other name shows the settings that were changed."""
        label = self.name if self.has_alias else self.method_label
        remarks = [spelled_out(self.changes)] if self.changes and not self.has_alias else []
        if self.tuning:
            remarks.append("tuned")
        return f"{label} ({', '.join(remarks)})" if remarks else label

    @cached_property
    def space(self) -> dict[str, dict[str, Any]]:
        """What a search may change: the settings with a range, but for those that the user gave."""
        given = self.model.settings.changed().keys() | self.model._arguments[1].keys()
        space = type(self.model.settings).search_space(str(self.model))
        return {name: search for name, search in space.items() if name not in given}

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that differ from their defaults, and the plain keywords of a constructor of the user's."""
        keywords = {} if type(self.model).__init__ is Model.__init__ else self.model._arguments[1]
        plain = {name: value for name, value in keywords.items() if isinstance(value, int | float | str | tuple)}
        return plain | self.model.settings.changed()

    @property
    def is_cached(self) -> bool:
        """Only a class's own version counts: a subclass of a versioned class is other code."""
        return self.is_ours or self._version is not None

    def job(self, ratings: Ratings, kind: str, seed: int, split: Split | None = None, fold: int | None = None) -> Job:
        return self.jobs(ratings, [(kind, seed, split, fold)])[0]

    def jobs(self, ratings: Ratings, parts: Iterable[tuple[str, int, Split | None, int | None]]) -> list[Job]:
        """A job for each kind, seed, split and fold."""
        check_overall(ratings, "Training")
        method, settings = self._identity
        cost = cost_of(self.model, ratings)
        effort = (METHODS[method].effort if self.is_ours else 1) * max(len(ratings), 5_000) / 100_000
        shared: dict[str, Any] = {
            "data": ratings.digest,
            "method": method,
            "settings": settings,
            "stamp": current_stamp(TRIAL if self.tuning else FOLD, method),
            "tuning": self._search,
            "side_data": ratings.side_digest(self.model.reads),
            "data_name": ratings.about.title,
            "reads": list(self.model.reads),
            "memory": cost.memory,
        }
        trials = self.tuning.trials if self.tuning else 0
        if not self.is_ours:
            shared["model"] = self.model
        return [
            (Job if self.is_ours else OwnJob)(
                kind=kind,
                seed=seed,
                split=None if split is None else split.stored(),
                fold=fold,
                effort=effort * _EFFORT_BY_KIND[kind] + cost.seconds + (effort + cost.seconds) * trials,
                **shared,
            )
            for kind, seed, split, fold in parts
        ]

    @property
    def _search(self) -> dict[str, Any] | None:
        """All that the runner needs, so that it loads no model."""
        if self.tuning is None:
            return None
        return vars(self.tuning) | {
            "lower_is_better": find_metric(self.tuning.metric).lower_is_better,
            "space": self.space,
            "defaults": {name: getattr(self.model.settings, name) for name in self.space},
        }

    @property
    def _users_object(self) -> Any:
        return self.model.algorithm if isinstance(self.model, SurpriseAlgorithm) else self.model

    @property
    def _version(self) -> object:
        own = self._users_object
        return vars(own).get("version", vars(type(own)).get("version"))

    @cached_property
    def _identity(self) -> tuple[str, dict[str, Any]]:
        """The method and the settings of its jobs."""
        if self.is_ours:
            return self.model.name, self.model.settings.changed()
        own = self._users_object
        attributes = {name: value for name, value in vars(own).items() if name not in _OF_EVERY_MODEL}
        hashed = Fingerprint(type(own), attributes).digest
        module, _, source_hash = type(own).__module__.partition(" ")
        version = self._version
        if version is None:
            version = _stand_ins_for_a_version.setdefault(type(own), uuid.uuid4().hex[:12])
        described = {"version": version, "state": hashed, "source": source_hash, **vars(self.model.settings)}
        return f"{module}.{type(own).__qualname__}", {name: repr(value) for name, value in described.items()}


def method_specs(
    methods: Any = None, settings: Mapping[str, Mapping[str, Any]] | None = None, classes: NamedClasses | None = None
) -> list[MethodSpec]:
    """Take names, `alias=name`, models and Surprise algorithms, as a list or as a mapping from row names.

    A name is one of ours or one of the `classes`. No text that is given here loads any code.
    """
    settings = {} if settings is None else settings
    check_by_name("`settings=`", settings, "{'svd': {'n_factors': 20}}")
    methods = as_choices(methods, DEFAULT_METHODS)
    if not isinstance(methods, Mapping):
        methods = [one for own in methods for one in (METHODS if isinstance(own, str) and own == "all" else [own])]
    named = methods.items() if isinstance(methods, Mapping) else [(None, method) for method in methods]
    found: dict[str, MethodSpec] = {}
    for name, method in named:
        if name is None and isinstance(method, str):
            alias, _, method = (part.strip() for part in method.rpartition("="))
            name = alias or method
            if not alias and name in found:
                continue
        spec = _spec(name, method, settings.get(str(name), {}), classes or {})
        if spec.name in found:
            raise MccfError(f"Two methods are called {spec.name!r}. Name them, as in {{'small': ..., 'large': ...}}.")
        found[spec.name] = spec
    for name in settings:
        check_choice("method to set", name, found)
    return list(found.values())


def _spec(name: Any, method: Any, settings: Mapping[str, Any], classes: NamedClasses) -> MethodSpec:
    check_by_name(f"The settings of {name}", settings, "{'n_factors': 20}")
    if "seed" in settings:
        raise MccfError("The seed belongs to the whole comparison. Give it in `seed=`.")
    reference = ""
    if isinstance(method, str):
        check_choice("method", method, [*METHODS, *classes])
        reference = classes[method].reference if method in classes else ""
        method = classes[method].kind if method in classes else model_class(method)
    if isinstance(method, type):
        method = _instance(method, settings)
    elif settings:
        raise MccfError("Give a model object its settings when you make it.")
    model = method if isinstance(method, Model) else SurpriseAlgorithm(method)
    return MethodSpec(str(name or model), model, model.name if is_built_in(model) else reference)


def _instance(kind: type, settings: Mapping[str, Any]) -> Any:
    if issubclass(kind, Model) and kind.__init__ is Model.__init__:
        return kind(**settings)
    try:
        return kind(**{name: _as_python(value) for name, value in settings.items()})
    except TypeError as error:
        raise MccfError(f"{kind.__name__} can't be made with these settings: {error}") from error


def _as_python(value: Any) -> Any:
    """A constructor of the user's says nothing of its types, so `--set`'s 8 is a number."""
    with suppress(ValueError, SyntaxError):
        return {"true": True, "false": False}[value] if value in ("true", "false") else ast.literal_eval(value)
    return value


def import_classes(entries: Iterable[str]) -> tuple[list[str], dict[str, NamedClass]]:
    """Load each `[NAME=]FILE.py:CLASS`, which runs that file. Only the command line's own words may come here.

    Returns the entries with just a name in place of each of those, and the classes by these names.
    """
    names = []
    classes = {}
    for entry in entries:
        if ".py:" not in entry:
            names.append(entry)
            continue
        alias, _, reference = entry.partition("=") if "=" in entry else ("", "", entry)
        file, _, class_name = reference.strip().rpartition(":")
        kind = getattr(_import_file(Path(file).expanduser()), class_name, None)
        if not isinstance(kind, type):
            raise MccfError(f"{file} has no class {class_name!r}.")
        name = alias.strip() or vars(kind).get("name") or class_name
        if name in METHODS or name in classes:
            raise MccfError(f"The name {name!r} is taken. Give your class another, as in mine={reference}.")
        names.append(name)
        classes[name] = NamedClass(kind, reference.strip())
    return names, classes


def _import_file(path: Path) -> ModuleType:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise MccfError(f"Can't read {path}: {error.strerror}.") from error
    # With its hash in its name, the module shadows no other, and an edit makes its jobs new ones.
    name = f"{path.stem.replace(' ', '_').replace('.', '_')} {hashlib.sha256(source).hexdigest()[:12]}"
    if name not in sys.modules:
        module = ModuleType(name)
        module.__file__ = str(path.resolve())
        sys.modules[name] = module
        sys.path.append(str(path.resolve().parent))  # for the files that it imports in turn
        try:
            exec(compile(source, module.__file__, "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            theirs = error.__traceback__ and error.__traceback__.tb_next
            raise MccfError(
                f"{path} can't be loaded:\n{''.join(traceback.format_exception(None, error, theirs))}"
            ) from error
    return sys.modules[name]
