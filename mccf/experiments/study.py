"""A study: the experiments that one file describes, all checked before any of them trains."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mccf.data.datasets.catalogue import entries, read_ratings, read_test_ratings
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.evaluation.base import Metric
from mccf.evaluation.choice import choose_metrics
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.cutoffs import AtK, at_each_k
from mccf.evaluation.top_n_scorer import check_depth
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment, split_data
from mccf.experiments.methods import MethodSpec, method_specs
from mccf.experiments.outside import outside_runs
from mccf.experiments.outside_files import sources_by_fold
from mccf.experiments.study_file import DATA_KEYS, READING_KEYS, SHARED_KEYS, TEST_KEYS, check_keys, naming, parse_study
from mccf.experiments.tuning import tuned
from mccf.storage.files import PathLike
from mccf.storage.inputs import protect

_LARGEST_FILE = 1_000_000  # bytes
_FIT_TIME = "fit_seconds"


@dataclass(frozen=True, eq=False)
class Part:
    """The study on one data set."""

    name: str
    experiment: Experiment
    config: EvalConfig
    predictions: dict[str, str]  # by row, a path that may have {fold} in it
    has_lists: bool


@dataclass(frozen=True, eq=False)
class Study:
    path: Path
    content: bytes
    title: str
    parts: list[Part]
    columns: list[Metric | str]  # the only text is "fit_seconds"


def load_study(path: PathLike) -> Study:
    path = Path(path).expanduser()
    content = _read(path)
    protect(path)
    with naming(str(path)):
        try:
            keys = parse_study(content.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise MccfError("A study is a TOML file in UTF-8, and this is not.") from error
        parts: dict[str, Part] = {}
        for number, entry in enumerate(keys["data"], 1):
            with naming(f"`data` entry {number}"):
                check_keys(entry, DATA_KEYS)
                if "source" not in entry and "name" not in entry:
                    raise MccfError("It needs a `source`: a data set's name, or a path.")
            name = entry.get("name") or Path(entry.get("source", "")).name
            if name in parts:
                raise MccfError(f"Two entries of `data` are called {name!r}. Give each its own `name`.")
            with naming(f"For {name}"):
                parts[name] = _part(name, entry, keys, path.parent)
        with naming("`metrics`"):
            columns = _columns(keys.get("metrics"), list(parts.values()))
    return Study(path, content, keys.get("title", path.stem), list(parts.values()), columns)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise MccfError(f"Can't read {path}: {error.strerror or error}.") from error
    if len(content) > _LARGEST_FILE:
        raise MccfError(f"{path} is too large to be a study. A study is a short TOML file that names its data.")
    return content


def _columns(given: str | list[str] | None, parts: list[Part]) -> list[Metric | str]:
    with_lists = [part for part in parts if part.has_lists]
    if given is None:
        given = [metric.name for metric in choose_metrics(None, bool(with_lists))]
    names = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
    metrics = choose_metrics([name for name in names if name != _FIT_TIME], bool(with_lists))
    for metric in metrics:
        if isinstance(metric, AtK) and metric.needs_catalogue:
            for part in with_lists:
                check_depth(metric.k, part.experiment.ratings.n_items)
    columns: list[Metric | str] = [*metrics]
    if _FIT_TIME in names:
        columns.insert(names.index(_FIT_TIME), _FIT_TIME)
    return at_each_k(columns, parts[0].config)


def _part(name: str, entry: Mapping[str, Any], study: Mapping[str, Any], folder: Path) -> Part:
    keys = {key: value for key, value in {**study, **entry}.items() if key in SHARED_KEYS}
    methods = _methods(keys)
    with naming("`data`"):
        train = _ratings({"source": name, **entry}, folder)
    with naming("`test`"):
        test = _test_ratings(keys.get("test"), entry, train, folder)
    kind = keys.get("split", "random")
    ratings, split = split_data(train, test, kind, keys.get("folds", 5), keys.get("seed", 42), keys.get("holdout"))
    experiment = Experiment(ratings, methods, split, keys.get("repeats", 1))
    with naming("`top_n`"):
        experiment = Experiment(ratings, methods, split, experiment.repeats, keys.get("top_n", False))
    predictions = {row: _beside(folder, file) for row, file in keys.get("predictions", {}).items()}
    outside = {}
    for row, file in predictions.items():
        with naming(f"`predictions.{row}`"):
            if any(row == spec.name for spec in methods):
                raise MccfError("A method has this name too. Give the predictions another.")
            protect(*files_of(experiment, file))
            outside[row] = outside_runs(experiment, file)
    so_far = Comparison(experiment, outside)
    view = {key: study[key] for key in ("k", "protocol", "min_items") if key in study}
    config = so_far.config(threshold=keys.get("threshold"), **view)
    return Part(name, experiment, config, predictions, bool(experiment.with_lists or so_far.top_n_runs))


def files_of(experiment: Experiment, predictions: str) -> list[str]:
    return [file for file, _ in sources_by_fold(experiment, predictions)]


def _methods(keys: Mapping[str, Any]) -> list[MethodSpec]:
    names = keys.get("methods")
    with naming("`methods`"):
        if ".py:" in str(names):
            raise MccfError("A study file never runs code. For your own model's results, give `predictions`.")
        if not method_specs(names):
            raise MccfError("Name at least one method.")
    with naming("`settings`"):
        specs = method_specs(names, keys.get("settings"))
    with naming("`tune` and `tune_for`"):
        return tuned(specs, keys.get("tune"), keys.get("tune_for"))


def _ratings(entry: Mapping[str, Any], folder: Path) -> Ratings:
    options = {key: value for key, value in entry.items() if key in READING_KEYS}
    if "items" in options:
        options["items"] = _beside(folder, options["items"])
    return read_ratings(_name_or_path(folder, entry["source"]), **options)


def _name_or_path(folder: Path, source: str) -> str:
    path = _beside(folder, source)
    is_a_name = not os.path.isfile(path) and source in entries(events=True)  # noqa: PTH113 (never raises)
    return source if is_a_name else path


def _test_ratings(
    test: str | dict[str, Any] | None, entry: Mapping[str, Any], train: Ratings, folder: Path
) -> Ratings | None:
    """A bare path is read as its data set is, but whole."""
    if test is None:
        return None
    if isinstance(test, str):
        inherited = {key: entry[key] for key in entry if key in READING_KEYS and key not in ("items", "min_ratings")}
        return read_test_ratings(_name_or_path(folder, test), train, **inherited)
    check_keys(test, TEST_KEYS)
    if "source" not in test:
        raise MccfError("It needs a `source`.")
    return _ratings(test, folder)


def _beside(folder: Path, path: str) -> str:
    return str(folder.absolute() / os.path.expanduser(path))  # noqa: PTH111 (never raises)
