"""Change a kept data set in one step, and keep the version before it so that the change can be undone.

The earlier version is a file beside the ratings, which their header names. So whenever a change is interrupted, the
folder holds either the old ratings with their earlier version, or the new ones with theirs.
"""

import re
import shutil
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from mccf.data.datasets.kept import RATINGS_FILE, RECORD_FILE, datasets_dir
from mccf.data.datasets.responses import Responses
from mccf.errors import MccfError
from mccf.storage.disk import discard, rename
from mccf.storage.files import read_arrays, replacing, writing
from mccf.storage.inputs import release_input

_VERSION = r"[0-9a-f]{32}\.npz"
_DRAFT = r"\.[0-9a-f]{32}\.part"


@dataclass(frozen=True)
class LastChange:
    description: str  # such as "the append of june.csv"
    earlier_file: str


def last_change(folder: Path) -> LastChange | None:
    """Return the change that can be undone, if there is one."""
    with suppress(MccfError, KeyError, TypeError):
        header, _ = read_arrays(folder / RATINGS_FILE, "ratings", header_only=True)
        change = LastChange(**header["last_change"])
        if re.fullmatch(_VERSION, change.earlier_file) and (folder / change.earlier_file).is_file():
            return change
    return None


def store_version(folder: Path, responses: Responses, description: str) -> None:
    path = folder / RATINGS_FILE
    change = LastChange(description, f"{uuid.uuid4().hex}.npz")
    try:
        with replacing(folder / change.earlier_file) as draft:
            shutil.copyfile(path, draft)
        release_input(path)
        responses.save(path, last_change=asdict(change))
    finally:
        discard_leftovers(folder)


def restore_version(folder: Path, change: LastChange) -> None:
    path = folder / RATINGS_FILE
    with writing(path):
        rename(folder / change.earlier_file, path)
        path.touch()  # so that open pages notice
    discard_leftovers(folder)


def versions_and_drafts(folder: Path) -> list[Path]:
    """The earlier versions in a data set's folder, and the drafts of any change that was killed."""
    return sorted(path for path in folder.glob("*") if re.fullmatch(f"{_VERSION}|{_DRAFT}", path.name))


def discard_leftovers(folder: Path) -> None:
    """Delete every draft, and every earlier version that can't be restored. The caller holds the lock."""
    change = last_change(folder)
    for path in versions_and_drafts(folder):
        if change is None or path.name != change.earlier_file:
            discard(path)


def discard_unfinished_data_sets() -> None:
    """Delete what an add left when it was killed, which no name would reach. The caller holds the lock."""
    for record in datasets_dir().glob(f"*/{RECORD_FILE}"):
        if not record.with_name(RATINGS_FILE).exists():
            discard_leftovers(record.parent)
            discard(record)
