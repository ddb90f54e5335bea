"""Read a study file, and check that each of its keys is known and holds the right kind of value."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mccf.data.reading.options import DataOptions
from mccf.data.spec import IN_MEMORY, DataSpec
from mccf.errors import MccfError, check_choice
from mccf.evaluation.config import EvalConfig
from mccf.experiments.experiment import Experiment
from mccf.experiments.spec import ExperimentSpec, ViewSpec
from mccf.messages import worded
from mccf.options import Kind, String

_LARGEST_FILE = 1_000_000  # bytes
_MACHINE_KEYS = ("jobs", "cluster")


class _DataSets(Kind):
    """One data set or several, each a source or a table."""

    description = "a name or a path, a list of them, or [[data]] tables"
    toml_types = (str, list, dict)

    def check_toml(self, key: str, value: Any) -> None:
        entries = value if isinstance(value, list) else [value]
        if not all(isinstance(entry, str | dict) for entry in entries):
            raise MccfError(f"`{key}` must be {self.description}, not {value!r}.")


# These stand at the top for every data set, or in a data set's table for that one.
_SHARED_KEYS = ExperimentSpec.toml_keys() | {"threshold": ViewSpec.toml_keys()["threshold"]}
_STUDY_KEYS = _SHARED_KEYS | {"title": String(), "data": _DataSets()} | ViewSpec.toml_keys()
_TEST_KEYS = {"source": String()} | DataOptions.toml_keys()
_DATA_KEYS = {"name": String()} | _TEST_KEYS | _SHARED_KEYS


@contextmanager
def error_place(place: str) -> Iterator[None]:
    """Open any error with its place in the file, and word the options that it names as keys."""
    try:
        yield
    except MccfError as error:
        message = worded(error, option=lambda keyword: f"`{keyword}`")
        raise MccfError(f"{place}: {message}") from error


def read_study_file(path: Path) -> bytes:
    """Return a study file's content, refusing a file that is too large to be one."""
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise MccfError(f"Can't read {path}: {error.strerror or error}.") from error
    if len(content) > _LARGEST_FILE:
        raise MccfError(f"{path} is too large to be a study.", "A study is a short TOML file that names its data.")
    return content


def parse_study(text: str) -> dict[str, Any]:
    """Return a study's checked keys, with `data` as a list of tables."""
    try:
        keys = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MccfError(f"This is not valid TOML: {error}.") from error
    if "ratings" in keys and "data" not in keys:  # as `compare` calls it
        keys["data"] = keys.pop("ratings")
    _check_keys(keys, _STUDY_KEYS)

    entries = keys.get("data", [])
    if not isinstance(entries, list):
        entries = [entries]
    if not entries:
        raise MccfError('A study needs `data`, such as data = ["demo"].')
    tables = [{"source": entry} if isinstance(entry, str) else entry for entry in entries]
    for number, table in enumerate(tables, 1):
        with error_place(f"`data` entry {number}"):
            _check_data_table(table)
    return keys | {"data": tables}


def _check_data_table(table: Mapping[str, Any]) -> None:
    for key in table:
        if key in _STUDY_KEYS and key not in _DATA_KEYS:
            raise MccfError(f"`{key}` is for the whole study.", "Move it above the first table of the file.")
    _check_keys(table, _DATA_KEYS)
    if "source" not in table and "name" not in table:
        raise MccfError("It needs a `source`: a data set's name, or a path.")


def check_test_table(table: Mapping[str, Any]) -> None:
    """Check the table that gives a test file its own reading options."""
    _check_keys(table, _TEST_KEYS)
    if "source" not in table:
        raise MccfError("It needs a `source`.")


def _check_keys(keys: Mapping[str, Any], kinds: Mapping[str, Kind]) -> None:
    for key, value in keys.items():
        if key in _MACHINE_KEYS:
            raise MccfError(f"`{key}` is no part of a study, since it changes no result.", "Give it when you run one.")
        check_choice("key", key, kinds)
        kinds[key].check_toml(key, value)


def study_text(experiment: Experiment, config: EvalConfig, metrics: list[str]) -> str:
    """The study file that repeats this view of the experiment. It names no code, so only our methods are in it."""
    ours = [spec for spec in experiment.able if spec.is_ours]
    split = experiment.split
    keys: dict[str, Any] = {"methods": {spec.name: spec.reference for spec in ours}}
    if all(spec.name == spec.reference for spec in ours):
        keys["methods"] = list(keys["methods"])
    if tunings := [spec.tuning for spec in ours if spec.tuning]:
        keys["tune"] = tunings[0].trials
        if len({tuning.metric for tuning in tunings}) == 1:
            keys["tune_for"] = tunings[0].metric
    if split.kind != "given":
        keys["split"] = split.kind
        keys |= {"folds": split.folds} if split.holdout is None else {"holdout": split.holdout}
    keys |= {"seed": split.seed, "repeats": experiment.repeats}
    keys["top_n"] = [spec.name for spec in ours if spec.name in experiment.with_lists] or False
    keys |= {"metrics": metrics, "k": config.k, "protocol": config.protocol, "min_items": config.min_items}
    parts = [_lines(keys)]
    if len(ours) < len(experiment.able):
        parts.insert(0, "# Your own models are left out, since a study file never runs code.")
    parts += [f"[settings.{_key(spec.name)}]\n{_lines(spec.changes)}" for spec in ours if spec.changes]
    parts.append("[[data]]\n" + _lines(_data_keys(experiment.ratings.spec) | {"threshold": config.threshold}))
    return "\n\n".join(parts) + "\n"


def _data_keys(spec: DataSpec) -> dict[str, Any]:
    keys = {"source": "YOUR FILE" if spec.source == IN_MEMORY else spec.source, **spec.options}
    if spec.items is not None:
        keys["items"] = spec.items
    if spec.min_ratings > 1:
        keys["min_ratings"] = spec.min_ratings
    if spec.test is not None:
        keys["test"] = _data_keys(spec.test)
    return keys


def _lines(keys: Mapping[str, Any], between: str = "\n") -> str:
    return between.join(f"{_key(key)} = {_value(value)}" for key, value in keys.items())


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + _lines(value, ", ") + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_value, value)) + "]"
    # TOML's numbers, truth values and text are JSON's, but it forbids a bare DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
