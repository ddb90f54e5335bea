"""The record beside a kept data set: its name, its date, and how it came to be.

A data set's folder never changes, and a name is only text in this record, so no name decides a path.
"""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from mccf.errors import MccfError
from mccf.storage.files import DamagedFile, cache_dir, file_version, writing
from mccf.storage.records import read_record, write_json

RATINGS_FILE = "ratings.npz"
RECORD_FILE = "kept.json"
_FORMAT = 1
_LONGEST_NAME = 80


@dataclass(frozen=True)
class Kept:
    name: str
    changed: float  # when it was kept or last appended to, in Unix time
    options: dict[str, Any] = field(default_factory=dict)  # that its latest file was read with
    files: list[str] = field(default_factory=list)  # the names of the files that it came from
    earlier_names: list[str] = field(default_factory=list)
    earlier_digests: list[str] = field(default_factory=list)  # of its versions before an append, and of their cuts
    format: int = _FORMAT

    @classmethod
    def load(cls, folder: Path) -> "Kept":
        """An upload of 0.2.0 has no record. It goes by its folder's name, as does one whose record is damaged."""
        with suppress(DamagedFile):
            record = read_record(folder / RECORD_FILE, cls)
            if record is not None:
                return record
        return cls(folder.name, modified(folder / RATINGS_FILE))

    def save(self, folder: Path) -> None:
        _refuse_newer(folder / RECORD_FILE)
        write_json(folder / RECORD_FILE, asdict(self))


def _refuse_newer(path: Path) -> None:
    with suppress(DamagedFile):
        found = (read_record(path, dict[str, Any]) or {}).get("format")
        if isinstance(found, int) and found > _FORMAT:
            raise MccfError(f"{path} was written by a newer mccf (format {found}). Upgrade to change this data set.")


def datasets_dir() -> Path:
    return cache_dir() / "datasets"


@contextmanager
def changing_data_sets() -> Iterator[None]:
    """One change at a time, across tabs and processes. Readers need no lock, since each file is replaced whole."""
    lock = datasets_dir() / ".keep.lock"
    with writing(lock), FileLock(lock):
        yield


def modified(path: Path) -> float:
    nanoseconds, _ = file_version(path) or (0, 0)
    return nanoseconds / 1e9


def as_date(seconds: float) -> str:
    """The local day, or nothing for a time that the calendar lacks."""
    try:
        return datetime.fromtimestamp(seconds, UTC).astimezone().date().isoformat()
    except (OverflowError, ValueError, OSError):
        return ""


def tidy_name(name: str) -> str:
    """
    >>> tidy_name("  Guests,   spring ")
    'Guests, spring'
    """
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= _LONGEST_NAME:
        raise MccfError(f"A data set's name needs 1 to {_LONGEST_NAME} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise MccfError("A data set's name can't hold control characters.")
    if name.startswith(("-", "~")):
        raise MccfError("A data set's name can't start with - or ~, which a command takes for an option or a folder.")
    return name
