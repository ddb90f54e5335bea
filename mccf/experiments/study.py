"""Load a study: the experiments that one file describes, all checked before any of them trains."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from mccf.data.datasets.catalogue import entries, read_ratings, read_test_ratings
from mccf.data.ratings import Ratings
from mccf.data.reading.options import DataOptions, ReadOptions
from mccf.errors import MccfError
from mccf.evaluation.base import Metric
from mccf.evaluation.choice import check_criteria, choose_metrics, find_metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.top_n_scorer import check_depth
from mccf.evaluation.variants import AtK, at_each_k
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment, on_published_split
from mccf.experiments.methods import MethodSpec, NamedClasses, method_specs, methods_of
from mccf.experiments.outside import outside_runs
from mccf.experiments.outside_files import prediction_files
from mccf.experiments.scores import FIT_SECONDS, Column
from mccf.experiments.spec import ExperimentSpec, ViewSpec, tuned_as_viewed
from mccf.experiments.study_file import check_test_table, error_place, parse_study, read_study_file
from mccf.settings import as_choices
from mccf.storage.files import PathLike
from mccf.storage.inputs import protect_input

NamedMetrics = Mapping[str, Metric]


class UsersCode(NamedTuple):
    """The models and metrics that the person who runs a study gave, by the names that the study uses."""

    classes: NamedClasses
    metrics: NamedMetrics


@dataclass(frozen=True, eq=False)
class Part:
    """The part of a study that is on one data set."""

    name: str
    experiment: Experiment
    config: EvalConfig
    predictions: dict[str, str]  # by row, a path that may have {fold} in it
    has_lists: bool


@dataclass(frozen=True, eq=False)
class Study:
    """A study file, with its data read and all of it checked."""

    path: Path
    content: bytes
    title: str
    parts: list[Part]
    columns: list[Column]
    code_options: Sequence[str] = ()  # the command's words that bring the user's code


@dataclass(frozen=True, eq=False)
class StudyOutcome:
    """What running a study gave."""

    study: Study
    comparisons: dict[Part, Comparison] = field(default_factory=dict)  # wherever any method gave a result
    failures: dict[str, dict[str, str]] = field(default_factory=dict)  # by data set, and then by method

    def problems(self) -> list[str]:
        """Return a sentence for each method that is missing, or whose figures must be read with care."""
        by_data = dict(self.failures)
        for part, comparison in self.comparisons.items():
            by_data[part.name] = comparison.problems()
        return problem_sentences(by_data)

    @property
    def has_failed_jobs(self) -> bool:
        """Whether any method is missing for another reason than that it doesn't suit the data."""
        for part in self.study.parts:
            missing = self.failures.get(part.name, {})
            if missing.keys() - part.experiment.refusals.keys():
                return True
        return False


def problem_sentences(by_data: Mapping[str, Mapping[str, str]]) -> list[str]:
    """Return a sentence for each problem, which come by data set and then by method."""
    sentences = []
    for data, problems in by_data.items():
        sentences += [f"{data}, {method}: " + problem for method, problem in problems.items()]
    return sentences


def load_study(path: PathLike, classes: NamedClasses | None = None, metrics: NamedMetrics | None = None) -> Study:
    """Read a study file and its data, and check everything that can be checked without training.

    `classes` and `metrics` are the user's own, which the file may name.
    """
    code = UsersCode(classes or {}, metrics or {})
    path = Path(path).expanduser()
    content = read_study_file(path)
    protect_input(path)
    with error_place(str(path)):
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise MccfError("A study is a TOML file in UTF-8, and this is not.") from error
        keys = parse_study(text)
        parts = _load_parts(keys, path.parent, code)
        with error_place("`metrics`"):
            columns = _columns(keys.get("metrics"), parts, code)
    return Study(path, content, keys.get("title", path.stem), parts, columns)


def _load_parts(study_keys: Mapping[str, Any], folder: Path, code: UsersCode) -> list[Part]:
    parts: dict[str, Part] = {}
    for table in study_keys["data"]:
        name = table.get("name") or Path(table.get("source", "")).name
        if name in parts:
            raise MccfError(f"Two entries of `data` are called {name!r}.", "Give each its own `name`.")
        keys = {**study_keys, "source": name, **table}  # a data set's table overrides the top of the file
        with error_place(f"For {name}"):
            parts[name] = _load_part(name, keys, folder, code)
    return list(parts.values())


def _load_part(name: str, keys: Mapping[str, Any], folder: Path, code: UsersCode) -> Part:
    view = ViewSpec.among(keys)
    spec = tuned_as_viewed(ExperimentSpec.among(keys), view.k, view.threshold)
    methods = _checked_methods(spec, code)
    with error_place("`data`"):
        ratings = _read_data(keys, folder)
    with error_place("`test`"):
        test = _read_test(spec.test, keys, ratings, folder)
    with error_place("`validation`"):
        validation = _read_test(spec.validation, keys, ratings, folder)
    spec = on_published_split(spec, ratings, keys)
    experiment = Experiment.of(replace(spec, top_n=False), methods, ratings, test, validation)
    with error_place("`top_n`"):
        experiment = replace(experiment, top_n=experiment.top_n or spec.top_n)

    predictions = {}
    outside = {}
    for row, file in (spec.predictions or {}).items():
        predictions[row] = _resolve(folder, file)
        with error_place(f"`predictions.{row}`"):
            if any(row == method.name for method in methods):
                raise MccfError("A method has this name too.", "Give the predictions another.")
            protect_input(*prediction_files(experiment, predictions[row]))
            outside[row] = outside_runs(experiment, predictions[row])

    untrained = Comparison(experiment, outside)
    config = untrained.config(**view.config_options)
    has_lists = bool(experiment.with_lists or untrained.top_n_runs)
    return Part(name, experiment, config, predictions, has_lists)


def _checked_methods(spec: ExperimentSpec, code: UsersCode) -> list[MethodSpec]:
    """Return the methods, checking one key at a time so that an error names the key at fault."""
    with error_place("`methods`"):
        if ".py:" in str(spec.methods):
            remedy = "Name your model here, and give its class when you run the study: --method NAME=FILE.py:CLASS."
            raise MccfError("A study file never runs code.", remedy)
        if not method_specs(spec.methods, None, code.classes):
            raise MccfError("Name at least one method.")
    with error_place("`settings`"):
        method_specs(spec.methods, spec.settings, code.classes)
    with error_place("`tune` and `tune_for`"):
        objective = find_metric(spec.tune_for, code.metrics) if spec.tune_for else None
        return methods_of(replace(spec, tune_for=objective), code.classes)


def _columns(metrics: str | list[str] | None, parts: list[Part], code: UsersCode) -> list[Column]:
    """Return the columns of the study's tables. A metric of lists needs lists on at least one data set."""
    with_lists = [part for part in parts if part.has_lists]
    has_lists = bool(with_lists)
    default_names = [metric.name for metric in choose_metrics(None, has_lists)]
    names = as_choices(metrics, [*default_names, *code.metrics])
    chosen = choose_metrics([find_metric(name, code.metrics) for name in names if name != FIT_SECONDS], has_lists)
    all_criteria = [criterion for part in parts for criterion in part.experiment.ratings.criteria]
    for metric in chosen:
        check_criteria(metric, list(dict.fromkeys(all_criteria)))
        if isinstance(metric, AtK) and metric.needs_catalogue:
            for part in with_lists:
                check_depth(metric.k, part.experiment.ratings.n_items)
    columns: list[Column] = list(chosen)
    if FIT_SECONDS in names:
        columns.insert(names.index(FIT_SECONDS), FIT_SECONDS)
    return at_each_k(columns, parts[0].config)


def _read_data(table: Mapping[str, Any], folder: Path) -> Ratings:
    options = {key: value for key, value in table.items() if key in DataOptions.declared()}
    for name in options.keys() & {"items", "recipe"}:
        options[name] = _resolve(folder, options[name])
    return read_ratings(_name_or_path(folder, table["source"]), **options)


def _read_test(
    test: str | dict[str, Any] | None, data_table: Mapping[str, Any], ratings: Ratings, folder: Path
) -> Ratings | None:
    """Read the test ratings, if any. A bare path is read as its data set is, but whole."""
    if test is None:
        return None
    if isinstance(test, dict):
        check_test_table(test)
        return _read_data(test, folder)
    inherited = {key: value for key, value in data_table.items() if key in ReadOptions.declared()}
    return read_test_ratings(_name_or_path(folder, test), ratings, **inherited)


def _name_or_path(folder: Path, source: str) -> str:
    """Return a data set's name as it is, unless a file beside the study has that name."""
    path = _resolve(folder, source)
    is_file = os.path.isfile(path)  # noqa: PTH113 (never raises)
    if not is_file and source in entries(events=True):
        return source
    return path


def _resolve(folder: Path, path: str) -> str:
    return str(folder.absolute() / os.path.expanduser(path))  # noqa: PTH111 (never raises)
