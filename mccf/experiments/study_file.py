"""The keys of a study file: reading and checking them, and writing them for an experiment."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from mccf.data.reading.options import ReadOptions
from mccf.data.side_roles import SIDE_ROLES
from mccf.data.spec import IN_MEMORY, DataSpec
from mccf.errors import MccfError, check_choice
from mccf.evaluation.config import EvalConfig
from mccf.experiments.experiment import Experiment


class Kind(NamedTuple):
    """What a key's value may be, and for a list or a table, its entries."""

    types: tuple[type, ...]
    wording: str
    entries: tuple[type, ...] = ()


_TEXT = Kind((str,), "text in quotes")
_WHOLE = Kind((int,), "a whole number")
_NUMBER = Kind((int, float), "a number")
_NAMES = Kind((str, list), "a name or a list of names", (str,))
_VALUES = Kind((str, int, float, list), "a value or a list of values", (str, int, float))

READING_KEYS = dict.fromkeys(ReadOptions.keywords(), _TEXT)
READING_KEYS |= dict.fromkeys(["criteria", "attributes", "ignore", "reverse", *SIDE_ROLES], _NAMES)
READING_KEYS |= {
    "missing": _VALUES,
    "levels": _VALUES,
    "scale": Kind((str, list, dict), "a pair such as [1, 5], or a table of pairs by column"),
    "header": Kind((bool,), "true or false"),
    "items": _TEXT,
    "min_ratings": _WHOLE,
}
# These stand at the top for every data set, and in a data set's own table for that one.
SHARED_KEYS = {
    "methods": Kind((str, list, dict), '"all", a list of names, or a table of names by alias', (str,)),
    "settings": Kind((dict,), "a table for each method, such as [settings.svd]", (dict,)),
    "tune": _WHOLE,
    "tune_for": _TEXT,
    "split": _TEXT,
    "folds": _WHOLE,
    "holdout": _NUMBER,
    "seed": _WHOLE,
    "repeats": _WHOLE,
    "top_n": Kind((bool, str, list), "true, false or a list of methods", (str,)),
    "threshold": _NUMBER,
    "test": Kind((str, dict), "a path, or a table with a source and reading options"),
    "predictions": Kind((dict,), "a table of paths by row name", (str,)),
}
_DATA = Kind((str, list, dict), "a name or a path, a list of them, or [[data]] tables", (str, dict))
STUDY_KEYS = SHARED_KEYS | {
    "title": _TEXT,
    "data": _DATA._replace(entries=()),
    "metrics": _NAMES,
    "k": Kind((int, list), "a whole number or a list of them", (int,)),
    "protocol": _TEXT,
    "min_items": _WHOLE,
}
TEST_KEYS = {"source": _TEXT} | READING_KEYS
DATA_KEYS = {"name": _TEXT} | TEST_KEYS | SHARED_KEYS
_OF_THE_MACHINE = ("jobs", "cluster")


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Say where in the file an error lies. An option in its message is a key here, not a command's option."""
    try:
        yield
    except MccfError as error:
        message = re.sub(r"`(\w+)=`", r"`\1`", str(error))
        raise MccfError(f"{place}: {message}") from error


def parse_study(text: str) -> dict[str, Any]:
    """The file's keys, each of the right kind, with `data` as a list of tables."""
    try:
        keys = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MccfError(f"This is not valid TOML: {error}.") from error
    if "ratings" in keys and "data" not in keys:  # as `compare` calls it
        keys["data"] = keys.pop("ratings")
    check_keys(keys, STUDY_KEYS)
    entries = keys.get("data", [])
    entries = entries if isinstance(entries, list) else [entries]
    if not entries:
        raise MccfError('A study needs `data`, such as data = ["demo"].')
    _check_kind("data", entries, _DATA)
    return keys | {"data": [{"source": entry} if isinstance(entry, str) else entry for entry in entries]}


def check_keys(keys: Mapping[str, Any], kinds: Mapping[str, Kind]) -> None:
    for key, value in keys.items():
        if key in _OF_THE_MACHINE:
            raise MccfError(f"`{key}` is no part of a study, since it changes no result. Give it when you run one.")
        if key in STUDY_KEYS and key not in kinds and kinds is DATA_KEYS:
            raise MccfError(f"`{key}` is for the whole study. Move it above the first table of the file.")
        check_choice("key", key, kinds)
        _check_kind(key, value, kinds[key])


def _check_kind(key: str, value: Any, kind: Kind) -> None:
    entries = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    has_misfit = kind.entries and any(type(entry) not in kind.entries for entry in entries)
    if type(value) not in kind.types or has_misfit:
        raise MccfError(f"`{key}` must be {kind.wording}, not {value!r}.")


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
