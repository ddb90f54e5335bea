"""Small JSON files of bookkeeping, which are checked against a dataclass when they are read."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mccf.storage.disk import retry_while_locked
from mccf.storage.files import DamagedFile, replacing

Record = TypeVar("Record")


def write_json(path: Path, content: Any) -> None:
    """Write plain values as JSON, atomically."""
    with replacing(path) as draft:
        draft.write_text(json.dumps(content), encoding="utf-8")


def read_record(path: Path, record_type: type[Record]) -> Record | None:
    """Return the file's record, or None if the file can't be opened. Raise DamagedFile if it doesn't fit the type."""
    try:
        # Python's parser, unlike msgspec's, takes the NaN that a diverged fit may report.
        content = json.loads(retry_while_locked(path.read_bytes))
        record = msgspec.convert(content, record_type)
    except OSError:
        return None
    except (msgspec.ValidationError, ValueError, TypeError, RecursionError) as error:
        raise DamagedFile(f"{path} is damaged.") from error
    if _has_unknown_keys(content, record):
        raise DamagedFile(f"{path} is damaged.")
    return record


def _has_unknown_keys(content: Any, record: Any) -> bool:
    """Tell whether msgspec dropped a key, as it does for a dataclass. A damaged key would give way to a default."""
    if not is_dataclass(record):
        return False
    names = {field.name for field in fields(record)}
    if not names.issuperset(content):
        return True
    return any(_has_unknown_keys(content[key], getattr(record, key)) for key in content)
