"""Read JSON Lines and JSON arrays of objects, with a column for each leaf of a nested object."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mccf.data.reading import limits
from mccf.data.reading.table import TextTable, table_from_frame
from mccf.errors import MccfError

_Path: TypeAlias = tuple[str, ...]
_START = re.compile(rb"(\xef\xbb\xbf)?\s*(\{|\[\s*[{\]\r\n])")
# Keys that say nothing without their parent's.
_VAGUE_KEYS = {"id", "key", "code", "name", "title", "label", "type", "value", "score", "rating", "stars", "count"}
_VAGUE_KEYS |= {"answer", "text", "comment", "$oid", "$date"}


def is_json(start: bytes) -> bool:
    """Tell from a file's first bytes whether it is JSON or JSON Lines."""
    return _START.match(start) is not None


def read_json(utf8: bytes) -> dict[str, TextTable]:
    """Return a JSON file's tables. An object that wraps lists of records gives one for each, by its key."""
    try:
        return _tables(utf8)
    except RecursionError as error:
        raise MccfError("Its JSON is nested too deeply.") from error


def _tables(utf8: bytes) -> dict[str, TextTable]:
    try:
        document = None if _has_second_record(utf8) else json.loads(utf8)
    except ValueError as error:
        raise MccfError(f"On line {getattr(error, 'lineno', 1)}, it is not valid JSON or JSON Lines.") from error
    if document is None:
        limits.check_shape(rows=utf8.count(b"\n"))
        return {"": _table(_json_lines(utf8), "line")}
    if isinstance(document, list):
        return {"": _table(enumerate(document, 1), "record")}
    lists = {key: value for key, value in document.items() if _holds_objects(value) and not _as_object(value)}
    lists = lists or {"": [document]}
    return {key: _table(enumerate(records, 1), "record") for key, records in lists.items()}


def _has_second_record(utf8: bytes) -> bool:
    """Tell whether a line holds a whole object and more follows, as in JSON Lines."""
    return re.match(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*[^\s,\]}]", utf8) is not None


def _json_lines(utf8: bytes) -> Iterator[tuple[int, Any]]:
    for line, text in enumerate(io.TextIOWrapper(io.BytesIO(utf8), "utf-8"), 1):
        if text.strip():
            try:
                yield line, json.loads(text)
            except ValueError as error:
                raise MccfError(f"JSON Lines has one object on each line, and line {line} is not one.") from error


def _table(records: Iterable[tuple[int, Any]], line_word: str) -> TextTable:
    cells: dict[_Path, list[Any]] = {}
    lines: list[int] = []
    for line, record in records:
        if not isinstance(record, dict):
            raise MccfError(f"A row of JSON is an object, and {line_word} {line} is not one.")
        for path, value in dict(_leaves(record, ())).items():
            column = cells.setdefault(path, [])
            if len(column) < len(lines):
                column += [None] * (len(lines) - len(column))
            column.append(value)
        lines.append(line)
        limits.check_shape(len(lines), len(cells))

    paths = _column_paths(cells)
    columns = (pd.Series(cells.pop(path), dtype=object) for path in paths)
    frame = pd.DataFrame(dict(enumerate(columns)))
    frame = frame.reindex(pd.RangeIndex(len(lines))).set_axis(_leaf_names(paths), axis="columns")
    return TextTable(table_from_frame(frame).columns, np.array(lines, np.int32), line_word)


def _column_paths(cells: dict[_Path, list[Any]]) -> list[_Path]:
    """Return the paths that become columns. An object that is null in some records is no column of its own."""
    parents: set[_Path] = set()
    for path in cells:
        parents.update(path[:depth] for depth in range(len(path)))
    paths = []
    for path, values in cells.items():
        if path not in parents or any(value is not None for value in values):
            paths.append(path)
    return paths


def _leaves(record: dict[str, Any], path: _Path) -> Iterator[tuple[_Path, Any]]:
    """Yield each value of a nested record with the path of keys that leads to it."""
    for key, value in record.items():
        if isinstance(value, list):
            value = _as_object(value) or value or None
        if isinstance(value, dict):
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key), value


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(entry, dict) for entry in value)


def _as_object(entries: list[Any]) -> dict[str, Any]:
    """Convert a list of named numbers to one object. Any other list gives an empty one.

    >>> _as_object([{"aspect": "food", "score": 4}, {"score": 2, "aspect": "staff"}])
    {'food': 4, 'staff': 2}
    """
    if not _holds_objects(entries):
        return {}
    named = {}
    for entry in entries:
        labels = [value for value in entry.values() if isinstance(value, str)]
        numbers = [value for value in entry.values() if value is None or isinstance(value, int | float)]
        is_named_number = len(entry) == 2 and len(labels) == len(numbers) == 1
        if not is_named_number or labels[0] in named:
            return {}
        named[labels[0]] = numbers[0]
    return named


def _leaf_names(paths: list[_Path]) -> list[str]:
    """Name each column by the shortest end of its path that is clear and unique.

    >>> _leaf_names([("user", "id"), ("ratings", "food"), ("ratings", "wifi"), ("has", "wifi")])
    ['user.id', 'food', 'ratings.wifi', 'has.wifi']
    """
    short_names = [".".join(path[-2:]) if _is_vague(path) else path[-1] for path in paths]
    uses = Counter(name.casefold() for name in short_names)
    names = []
    for name, path in zip(short_names, paths, strict=True):
        is_unique = uses[name.casefold()] == 1
        names.append(name if is_unique else ".".join(path))
    return names


def _is_vague(path: _Path) -> bool:
    """Tell whether a path's last key says nothing without its parent's."""
    key = path[-1].casefold()
    parent = path[-2].casefold() if len(path) > 1 else ""
    # Among ratings, "value" is value for money.
    if key == "value" and parent.endswith(("ratings", "scores")):
        return False
    return key in _VAGUE_KEYS or key.isdigit()
