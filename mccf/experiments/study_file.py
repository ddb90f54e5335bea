"""Read a study file, and check that each of its keys is known and holds the right kind of value."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mccf.data.reading.options import DataOptions
from mccf.errors import MccfError, check_choice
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
