"""Refuse the options that would have no effect on a replay, so that none is ignored in silence."""

import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mccf.data.reading.options import NO_COLUMN
from mccf.errors import MccfError

_PURPOSES = {
    "threshold": "turns ratings into outcomes",
    "overall": "names a column of ratings",
    "outcome": "is for a log of outcomes",
    "skill": "is for a log of outcomes",
    "event": "is for a log of outcomes",
    "dates": "says how dates are written",
    "sheet": "is for workbooks",
    "encoding": "is for text files",
}
_OPTIONAL_ROLES = ("skill", "event")
_MARKS_OF_WORKBOOKS = {"[Content_Types].xml", "mimetype"}  # inside Excel's and OpenDocument's zip files


def refuse(given: Mapping[str, Any], options: tuple[str, ...], because: str) -> None:
    """Raise if any of these options is given. `because` says what the input is, as in "demo is no file"."""
    for option in options:
        asks_for_nothing = option in _OPTIONAL_ROLES and given.get(option) == NO_COLUMN
        if given.get(option) is not None and not asks_for_nothing:
            raise MccfError(f"`{option}=` {_PURPOSES[option]}, but {because}. Leave it out.")


def check_for_outcomes(name: str, given: Mapping[str, Any]) -> None:
    refuse(given, ("threshold", "overall"), f"{name} holds outcomes of 0 and 1")


def check_for_ratings(name: str, given: Mapping[str, Any]) -> None:
    refuse(given, ("outcome", "skill", "event"), f"{name} is read as ratings")


def check_for_format(name: str, path: Path | None, given: Mapping[str, Any]) -> None:
    """`path` is None for a table in memory."""
    if path is None:
        refuse(given, ("sheet", "encoding"), f"{name} is not read from a file")
        return
    with suppress(OSError, zipfile.BadZipFile):  # the reader says what is wrong with such a file
        with path.open("rb") as file:
            start = file.read(4)
        if start == b"PAR1":
            refuse(given, ("sheet", "encoding"), f"{name} is a Parquet file")
        elif start.startswith(b"\xd0\xcf") or (start.startswith(b"PK") and _is_workbook(path)):
            refuse(given, ("encoding",), f"{name} is a workbook")
        elif not start.startswith(b"PK"):
            refuse(given, ("sheet",), f"{name} has no sheets")


def _is_workbook(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return not _MARKS_OF_WORKBOOKS.isdisjoint(archive.namelist())
