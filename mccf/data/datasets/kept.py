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
    """What is recorded about a data set that the user added."""

    name: str
    changed: float  # when it was kept or last appended to, in Unix time
    options: dict[str, Any] = field(default_factory=dict)  # that its latest file was read with
    files: list[str] = field(default_factory=list)  # the names of the files that it came from
    earlier_names: list[str] = field(default_factory=list)
    earlier_digests: list[str] = field(default_factory=list)  # of its versions before an append, and of their cuts
    format: int = _FORMAT

    @classmethod
    def load(cls, folder: Path) -> "Kept":
        """Read a folder's record. Without a sound one, the data set goes by its folder's name."""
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
        record = read_record(path, dict[str, Any]) or {}
        version = record.get("format")
        if isinstance(version, int) and version > _FORMAT:
            raise MccfError(f"{path} was written by a newer mccf (format {version}). Upgrade to change this data set.")


def datasets_dir() -> Path:
    return cache_dir() / "datasets"


@contextmanager
def changing_data_sets() -> Iterator[None]:
    """Hold the lock on all data sets. Readers need none, since each file is replaced whole."""
    lock = datasets_dir() / ".keep.lock"
    with writing(lock), FileLock(lock):
        yield


def modified(path: Path) -> float:
    """Return when a file was last written, in Unix time, or 0 if it is absent."""
    nanoseconds, _ = file_version(path) or (0, 0)
    return nanoseconds / 1e9


def as_date(seconds: float) -> str:
    """Return the local day of a Unix time, or nothing for one that the calendar lacks."""
    try:
        return datetime.fromtimestamp(seconds, UTC).astimezone().date().isoformat()
    except (OverflowError, ValueError, OSError):
        return ""


def tidy_name(name: str) -> str:
    """Normalise a data set's name, or refuse one that can't be used.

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
