"""Turn names, model objects and classes in a user's file into the methods of a comparison, and make their jobs."""

import ast
import copy
import sys
import traceback
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from mccf.data.overall import check_overall
from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.errors import MccfError, check_by_name, check_choice, whole_number
from mccf.evaluation.base import Metric
from mccf.evaluation.choice import MetricLike, check_criteria, find_metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.top_n_scorer import check_depth
from mccf.evaluation.variants import original
from mccf.experiments.spec import ExperimentSpec
from mccf.jobs.fingerprint import Fingerprint
from mccf.jobs.job import FIT, FOLD, TOP_N, TRIAL, Job, UserModelJob
from mccf.jobs.stamp import current_stamp
from mccf.jobs.syntax import code_digest
from mccf.messages import Text, option_name
from mccf.models.base import Model, is_built_in
from mccf.models.cost import cost_of
from mccf.models.registry import DEFAULT_METHODS, METHODS, model_class
from mccf.models.surprise.adapter import SurpriseAlgorithm
from mccf.settings import as_choices, format_settings

MAX_TRIALS = 1_000
RATING_OBJECTIVE = "RMSE"
LIST_OBJECTIVE = "catalogue_recall"
_NOT_OBJECTIVES = ("novelty", "coverage", "regret", "found_rating")  # a useless list can be the best by each of these
_EFFORT_BY_KIND = {FOLD: 1, FIT: 1.25, TOP_N: 2}
_BASE_ATTRIBUTES = vars(Model()).keys()  # every model has these, so they say nothing of a user's
# A user's class without a version gets a random one, which lasts as long as the class does.
_random_versions: "WeakKeyDictionary[type, str]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class NamedClass:
    """A class that the person running mccf named on the command line."""

    model_class: Any  # from Python, it may be a model
    reference: str  # FILE:CLASS


NamedClasses = Mapping[str, NamedClass]


@dataclass(frozen=True)
class Tuning:
    """The budget of a search for settings, and the metric that it optimises."""

    trials: int
    objective: Metric
    k: int | None = None
    threshold: float | None = None
    validation: str | None = None  # where the ratings that score the trials came from, if they were given

    @property
    def metric(self) -> str:
        """The objective's name."""
        return self.objective.name

    @property
    def is_users_metric(self) -> bool:
        """Whether the objective is a user's code, which no ticket can hold."""
        return not type(original(self.objective)).__module__.startswith("mccf.")

    def scoring(self, ratings: Ratings) -> dict[str, Any]:
        """Return what decides a trial's score. What the metric doesn't read, or is the default, is left out."""
        usual = EvalConfig(threshold=ratings.scale.default_threshold)
        scoring: dict[str, Any] = {"metric": self.metric}
        for name, value in (("k", self.k), ("threshold", self.threshold)):
            if name in self.objective.depends_on and value not in (None, getattr(usual, name)):
                scoring[name] = value
        if self.is_users_metric:
            scoring["metric_code"] = Fingerprint(self.objective).digest
        return scoring


@dataclass(frozen=True, eq=False)
class MethodSpec:
    """A row of a comparison: its name, and an unfitted model that holds its settings."""

    name: str
    model: Model
    reference: str = ""  # what the command takes for it, if anything
    tuning: Tuning | None = None

    @property
    def is_built_in(self) -> bool:
        """Whether the method is built in, and not a user's."""
        return is_built_in(self.model)

    @property
    def method_label(self) -> str:
        """The method's display name, whatever the row is called. A subclass doesn't inherit one."""
        return vars(type(self.model)).get("label") or str(self.model)

    @property
    def has_alias(self) -> bool:
        """Whether the user gave the row a name other than its method's."""
        return self.name != str(self.model)

    @property
    def label(self) -> str:
        """The row's display name. An alias stays as it is, and any other name shows the changed settings."""
        label = self.name if self.has_alias else self.method_label
        remarks = []
        if self.changes and not self.has_alias:
            remarks.append(format_settings(self.changes))
        if self.tuning:
            remarks.append("tuned")
        return f"{label} ({', '.join(remarks)})" if remarks else label

    @cached_property
    def search_space(self) -> dict[str, dict[str, Any]]:
        """The ranges of the settings that a search may change, which are those that the user did not give."""
        given = {*self.model.settings.changed(), *self._constructor_keywords}
        space = self.model.settings.search_space(str(self.model))
        return {name: search for name, search in space.items() if name not in given}

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that differ from their defaults, and the plain keywords of a constructor of the user's."""
        changes = {}
        if _has_custom_constructor(type(self.model)):
            for name, value in self._constructor_keywords.items():
                if isinstance(value, int | float | str | tuple):
                    changes[name] = value
        return changes | self.model.settings.changed()

    @property
    def fixed_settings(self) -> dict[str, Any]:
        """The changes, and also the settings that the user kept out of the search by giving their defaults."""
        settings = self.model.settings
        searchable = settings.search_space(str(self.model))
        fixed = {name: getattr(settings, name) for name in searchable if name not in self.search_space}
        return self.changes | fixed

    @property
    def is_cached(self) -> bool:
        """Whether the results stay in the cache, which for a user's model takes a `version`."""
        return self.is_built_in or self._version is not None

    def job(self, ratings: Ratings, kind: str, seed: int, split: Split | None = None, fold: int | None = None) -> Job:
        """Make one job of this method."""
        return self.jobs(ratings, [(kind, seed, split, fold)])[0]

    def jobs(self, ratings: Ratings, parts: Iterable[tuple[str, int, Split | None, int | None]]) -> list[Job]:
        """Make a job for each of the parts, which are a kind, a seed, a split and a fold."""
        check_overall(ratings, "Training")
        method, settings = self._identity
        cost = cost_of(self.model, ratings)
        shared: dict[str, Any] = {
            "data": ratings.digest,
            "method": method,
            "settings": settings,
            "stamp": current_stamp(TRIAL if self.tuning else FOLD, method),
            "tuning": self._search(ratings),
            "side_data": ratings.side_digest(self.model.reads),
            "data_name": ratings.about.title,
            "reads": list(self.model.reads),
            "memory": cost.memory,
        }
        job_class = UserModelJob if self.has_users_code else Job
        if self.has_users_code:
            shared["model"] = copy.copy(self.model)
            shared["model"]._objective = self.tuning and self.tuning.objective

        method_effort = METHODS[method].effort if self.is_built_in else 1
        fit_effort = method_effort * max(len(ratings), 5_000) / 100_000
        trials = self.tuning.trials if self.tuning else 0
        search_effort = (fit_effort + cost.seconds) * trials
        jobs = []
        for kind, seed, split, fold in parts:
            effort = fit_effort * _EFFORT_BY_KIND[kind] + cost.seconds + search_effort
            stored_split = None if split is None else split.stored()
            jobs.append(job_class(kind=kind, seed=seed, split=stored_split, fold=fold, effort=effort, **shared))
        return jobs

    @property
    def has_users_code(self) -> bool:
        """Whether its jobs run a user's model or metric."""
        return not self.is_built_in or bool(self.tuning and self.tuning.is_users_metric)

    def _search(self, ratings: Ratings) -> dict[str, Any] | None:
        """All that the runner needs for the search, so that it loads no model."""
        if self.tuning is None:
            return None
        defaults = {name: getattr(self.model.settings, name) for name in self.search_space}
        return {
            "trials": self.tuning.trials,
            **self.tuning.scoring(ratings),
            "lower_is_better": self.tuning.objective.lower_is_better,
            "space": self.search_space,
            "defaults": defaults,
        }

    @property
    def _constructor_keywords(self) -> dict[str, Any]:
        _, keywords = self.model._arguments
        return keywords

    @property
    def _user_object(self) -> Any:
        """The object that the user made: a model, or the Surprise algorithm inside our adapter."""
        return self.model.algorithm if isinstance(self.model, SurpriseAlgorithm) else self.model

    @property
    def _version(self) -> object:
        """The version that the user gave. An inherited one doesn't count, since a subclass is other code."""
        instance = self._user_object
        class_version = vars(type(instance)).get("version")
        return vars(instance).get("version", class_version)

    @cached_property
    def _identity(self) -> tuple[str, dict[str, Any]]:
        """The method and the settings that go into the keys of its jobs."""
        if self.is_built_in:
            return self.model.name, self.model.settings.changed()
        instance = self._user_object
        user_class = type(instance)
        attributes = {name: value for name, value in vars(instance).items() if name not in _BASE_ATTRIBUTES}
        module, _, source_hash = user_class.__module__.partition(" ")  # as `_import_file` names it
        version = self._version
        if version is None:
            version = _random_versions.setdefault(user_class, uuid.uuid4().hex[:12])
        identity = {
            "version": version,
            "state": Fingerprint(user_class, attributes).digest,
            "source": source_hash,
            **vars(self.model.settings),
        }
        settings = {name: repr(value) for name, value in identity.items()}
        return f"{module}.{user_class.__qualname__}", settings


def methods_of(spec: ExperimentSpec, classes: NamedClasses | None = None) -> list[MethodSpec]:
    """Return a specification's methods, checked, with their settings and their budget of trials."""
    methods = method_specs(spec.methods, spec.settings, classes)
    return with_tuning(methods, spec)


def method_specs(
    methods: Any = None, settings: Mapping[str, Mapping[str, Any]] | None = None, classes: NamedClasses | None = None
) -> list[MethodSpec]:
    """Check names, `alias=name`, models and Surprise algorithms, given in a list or in a dict by row name.

    A name is that of a built-in method or of one of the `classes`. No text that is given here loads any code.
    """
    if settings is None:
        settings = {}
    check_by_name(Text("{settings}"), settings, "{'svd': {'n_factors': 20}}")
    specs: dict[str, MethodSpec] = {}
    for name, method in _rows(methods):
        if name is None and isinstance(method, str):
            alias, method = _split_alias(method)
            name = alias or method
            if not alias and name in specs:  # as in "svd,all"
                continue
        spec = _method_spec(name, method, settings.get(str(name), {}), classes or {})
        if spec.name in specs:
            raise MccfError(f"Two methods are called {spec.name!r}.", "Name them, as in {'small': ..., 'large': ...}.")
        specs[spec.name] = spec
    for name in settings:
        check_choice("method to set", name, specs)
    return list(specs.values())


def _rows(methods: Any) -> list[tuple[Any, Any]]:
    """Return each method with its row's name, which is None unless the methods came in a dict."""
    methods = as_choices(methods, DEFAULT_METHODS)
    if isinstance(methods, Mapping):
        return list(methods.items())
    rows = []
    for method in methods:
        if isinstance(method, str) and method == "all":
            rows += [(None, name) for name in METHODS]
        else:
            rows.append((None, method))
    return rows


def _split_alias(text: str) -> tuple[str, str]:
    alias, _, name = text.rpartition("=")
    return alias.strip(), name.strip()


def _method_spec(name: Any, method: Any, settings: Mapping[str, Any], classes: NamedClasses) -> MethodSpec:
    check_by_name(f"The settings of {name}", settings, "{'n_factors': 20}")
    if "seed" in settings:
        raise MccfError("The seed belongs to the whole comparison.", Text("Give it in {seed}."))
    reference = ""
    if isinstance(method, str):
        check_choice("method", method, [*METHODS, *classes])
        if method in classes:
            reference = classes[method].reference
            method = classes[method].model_class
        else:
            method = model_class(method)
    if isinstance(method, type):
        method = _instantiate(method, settings)
    elif settings:
        raise MccfError("Give a model object its settings when you make it.")
    model = method if isinstance(method, Model) else SurpriseAlgorithm(method)
    if is_built_in(model):
        reference = model.name
    return MethodSpec(str(name or model), model, reference)


def _has_custom_constructor(cls: type) -> bool:
    return not issubclass(cls, Model) or cls.__init__ is not Model.__init__


def _instantiate(cls: type, settings: Mapping[str, Any]) -> Any:
    if not _has_custom_constructor(cls):
        return cls(**settings)
    # A user's constructor says nothing of its types, so the 8 of --set is taken for a number.
    keywords = {name: _as_literal(value) for name, value in settings.items()}
    try:
        return cls(**keywords)
    except TypeError as error:
        raise MccfError(f"{cls.__name__} can't be made with these settings: {error}") from error


def _as_literal(value: Any) -> Any:
    """Return the Python value that a text spells, or else the value as it is."""
    if not isinstance(value, str):
        return value
    if value in ("true", "false"):
        return value == "true"
    try:
        return ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value


def with_tuning(methods: list[MethodSpec], spec: ExperimentSpec) -> list[MethodSpec]:
    """Give the same number of trials to each method that has settings to search."""
    trials = whole_number(Text("{tune}"), spec.tune or 0, 0, MAX_TRIALS)
    if not trials:
        for name in ("tune_for", "tune_k", "tune_threshold", "validation"):
            if getattr(spec, name) is not None:
                raise MccfError(Text("{option} needs a number of trials in {tune}.", option=option_name(name)))
        return methods
    metric = find_metric(spec.tune_for) if spec.tune_for else None
    if metric is not None:
        metric.check()
        if not is_objective(metric):
            cause = f"Useless lists can have the best {metric.name}, so it is nothing to tune for."
            raise MccfError(cause, f"Try {LIST_OBJECTIVE}.")
    EvalConfig(spec.tune_k or EvalConfig.k, spec.tune_threshold or 0)  # which checks them
    validation = None
    if spec.validation is not None:
        validation = str(spec.validation) if isinstance(spec.validation, str | Path) else "VALIDATION"

    budgeted = []
    for method in methods:
        if method.search_space:
            tuning = Tuning(trials, _objective(method.model, metric), spec.tune_k, spec.tune_threshold, validation)
            method = replace(method, tuning=tuning)
        budgeted.append(method)
    return budgeted


def check_tuning(tuning: Tuning, ratings: Ratings) -> None:
    """Refuse a search whose trials could get no score on these ratings."""
    check_criteria(tuning.objective, ratings.criteria)
    if tuning.threshold is not None and not ratings.scale.low <= tuning.threshold <= ratings.scale.high:
        raise MccfError(f"The threshold {tuning.threshold:g} is outside the rating scale, {ratings.scale}.")
    if tuning.objective.needs_catalogue:
        check_depth(getattr(tuning.objective, "k", tuning.k or EvalConfig.k), ratings.n_items)


def is_objective(metric: MetricLike) -> bool:
    """Return whether a search may optimise this metric."""
    return original(find_metric(metric)).name not in _NOT_OBJECTIVES


def default_objective(model: Model) -> str:
    """Return the metric by which a method is judged unless the user names one."""
    is_for_lists = model.ranks_by_chance or not model.predicts_ratings
    return LIST_OBJECTIVE if is_for_lists else RATING_OBJECTIVE


def _objective(model: Model, metric: Metric | None) -> Metric:
    """Return the metric to tune for. A method that predicts nothing of what it reads keeps its default."""
    if metric is None or (metric.needs_ratings and not model.predicts_ratings):
        return find_metric(default_objective(model))
    if metric.needs_criteria and is_built_in(model) and not METHODS[model.name].predicts_criteria:
        return find_metric(default_objective(model))
    return metric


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
        alias, reference = entry.split("=", 1) if "=" in entry else ("", entry)
        reference = reference.strip()
        file, _, class_name = reference.rpartition(":")
        module = _import_file(Path(file).expanduser())
        user_class = getattr(module, class_name, None)
        if not isinstance(user_class, type):
            raise MccfError(f"{file} has no class {class_name!r}.")
        name = alias.strip() or vars(user_class).get("name") or class_name
        if name in METHODS or name in classes:
            raise MccfError(f"The name {name!r} is taken.", f"Give your class another, as in mine={reference}.")
        names.append(name)
        classes[name] = NamedClass(user_class, reference)
    return names, classes


def import_only_classes(flag: str, entries: Iterable[str]) -> dict[str, NamedClass]:
    """Load the classes that an option names, each as `[NAME=]FILE.py:CLASS`."""
    for entry in entries:
        if ".py:" not in entry:
            raise MccfError(f"{flag} takes NAME=FILE.py:CLASS, not {entry!r}.")
    return import_classes(entries)[1]


def _import_file(path: Path) -> ModuleType:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise MccfError(f"Can't read {path}: {error.strerror}.") from error
    file = str(path.resolve())
    try:
        code = compile(source, file, "exec")
    except Exception as error:
        raise _load_error(path, error) from error
    # With its hash in its name, the module shadows no other, and an edit to its code makes its jobs new ones.
    stem = path.stem.replace(" ", "_").replace(".", "_")
    name = f"{stem} {code_digest(source)[:12]}"
    if name in sys.modules:
        return sys.modules[name]

    module = ModuleType(name)
    module.__file__ = file
    sys.modules[name] = module
    sys.path.append(str(path.resolve().parent))  # for the files that it imports in turn
    try:
        exec(code, vars(module))
    except Exception as error:
        del sys.modules[name]
        raise _load_error(path, error) from error
    return sys.modules[name]


def _load_error(path: Path, error: Exception) -> MccfError:
    """Return the error for a user's file that failed, with the traceback of their code alone."""
    user_frames = error.__traceback__ and error.__traceback__.tb_next
    details = "".join(traceback.format_exception(None, error, user_frames))
    return MccfError(f"{path} can't be loaded:\n{details}")
