"""Small JSON files of bookkeeping, read back as dataclasses. A damaged one is never taken at its word."""

import json
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from mccf.storage.disk import patiently
from mccf.storage.files import DamagedFile, replacing

Record = TypeVar("Record")


def write_json(path: Path, content: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content), encoding="utf-8")


def read_record(path: Path, shape: type[Record]) -> Record | None:
    """None if the file can't be opened. It is damaged unless it fits the dataclass's annotations."""
    try:
        return _shaped(json.loads(patiently(path.read_bytes)), shape)
    except OSError:
        return None
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise DamagedFile(f"{path} is damaged.") from error


def _shaped(value: Any, shape: Any) -> Any:
    if is_dataclass(shape) and isinstance(shape, type) and isinstance(value, dict):
        shapes = {field.name: field.type for field in fields(shape)}
        return shape(**{name: _shaped(entry, shapes[name]) for name, entry in value.items()})
    if not _fits(value, shape):
        raise TypeError(f"Expected {shape}.")
    return value


def _fits(value: Any, shape: Any) -> bool:
    """
    >>> _fits({"a": [1, 2.5]}, dict[str, list[float]] | None), _fits(["1"], list[int]), _fits(float("nan"), float)
    (True, False, False)
    """
    container = get_origin(shape)
    parts = get_args(shape)
    if container is UnionType:
        return any(_fits(value, part) for part in parts)
    if container is list:
        return isinstance(value, list) and all(_fits(entry, parts[0]) for entry in value)
    if container is dict:
        return isinstance(value, dict) and all(_fits(entry, parts[1]) for entry in value.values())
    if shape is float:
        return type(value) in (int, float) and abs(value) <= sys.float_info.max
    return shape is Any or type(value) is shape
