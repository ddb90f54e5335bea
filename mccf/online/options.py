"""The options for reading an event log, and the checks that refuse one which would have no effect.

Each is declared once, as a field of `LogOptions`. The command's flags, the Online page's fields and `help(replay)`
follow from that. The command imports this module on starting, so it imports nothing heavy.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mccf.data.reading.options import NO_COLUMN, PARSING, ColumnName, ReadOptions, column_flags
from mccf.errors import MccfError
from mccf.messages import option_name
from mccf.options import Options, option

# An option's tags, beside the ratings reader's PARSING.
ROLE = "log role"  # it names the column of one part of an event
OPTIONAL = "optional"  # a log need not have that column, and "none" leaves it out
OUTCOMES_ONLY = "outcomes only"  # ratings have no use for it

_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}  # inside Excel's and OpenDocument's zip files


def _as_for_ratings(name: str, *tags: str) -> Any:
    """Declare an option that the reader of ratings has too, in the same words."""
    declared = ReadOptions.declared()[name]
    return option(declared.kind, declared.help, label=declared.label, flags=declared.flags, tags=tags)


def _log_column(role: str, description: str, *tags: str) -> Any:
    """Declare a column that only a log of outcomes has."""
    help_text = f"The {description}, if its name is unusual."
    return option(ColumnName(), help_text, flags=column_flags(role), tags=[ROLE, OUTCOMES_ONLY, *tags])


@dataclass(frozen=True)
class LogOptions(Options):
    """How to read an event log. An option left as None is worked out from the file."""

    noun = "reading option"

    user: str | None = _as_for_ratings("user", ROLE)
    item: str | None = _as_for_ratings("item", ROLE)
    outcome: str | None = _log_column("outcome", "outcome column")
    skill: str | None = _log_column("skill", "skill column", OPTIONAL)
    time: str | None = _as_for_ratings("time", ROLE, OPTIONAL)
    event: str | None = _log_column("event", "column of event ids", OPTIONAL)
    overall: str | None = _as_for_ratings("overall")
    dates: str | None = _as_for_ratings("dates")
    sheet: str | None = _as_for_ratings("sheet", PARSING)
    encoding: str | None = _as_for_ratings("encoding", PARSING)


def parsing_options(given: Mapping[str, Any]) -> ReadOptions:
    """Return the options that decide a file's cells, as the readers of files take them."""
    return ReadOptions.of({name: given.get(name) for name in LogOptions.tagged(PARSING)})


def ratings_options(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options as the reader of ratings takes them, and refuse those that are for a log of outcomes."""
    outcomes_only = LogOptions.tagged(OUTCOMES_ONLY)
    _refuse(given, dict.fromkeys(outcomes_only, "is for a log of outcomes"), f"{name} is read as ratings")
    return {keyword: value for keyword, value in given.items() if keyword not in outcomes_only}


def check_for_outcomes(name: str, given: Mapping[str, Any], threshold: float | None) -> None:
    """Refuse the options that are for ratings."""
    purposes = {"threshold": "turns ratings into outcomes", "overall": "names a column of ratings"}
    _refuse({**given, "threshold": threshold}, purposes, f"{name} holds outcomes of 0 and 1")


def check_for_stored_ratings(name: str, given: Mapping[str, Any]) -> None:
    """Refuse the options that are for reading a file."""
    _refuse_formats(given, ["sheet", "encoding", "dates"], f"{name} has already been read")


def check_for_untimed_log(given: Mapping[str, Any]) -> None:
    """Refuse an order of dates."""
    _refuse_formats(given, ["dates"], "this log is read with no time column")


def check_for_format(name: str, path: Path | None, given: Mapping[str, Any]) -> None:
    """Refuse the options that are for another kind of file. `path` is None for a table in memory."""
    import zipfile  # slow to load

    if path is None:
        _refuse_formats(given, ["sheet", "encoding"], f"{name} is not read from a file")
        return
    with suppress(OSError, zipfile.BadZipFile):  # the reader says what is wrong with such a file
        with path.open("rb") as file:
            signature = file.read(4)
        is_zip = signature.startswith(b"PK")
        is_workbook = signature.startswith(b"\xd0\xcf")
        if is_zip:
            with zipfile.ZipFile(path) as archive:
                is_workbook = not _WORKBOOK_MEMBERS.isdisjoint(archive.namelist())

        if signature == b"PAR1":
            _refuse_formats(given, ["sheet", "encoding"], f"{name} is a Parquet file")
        elif is_workbook:
            _refuse_formats(given, ["encoding"], f"{name} is a workbook")
        elif not is_zip:
            _refuse_formats(given, ["sheet"], f"{name} has no sheets")


def _refuse_formats(given: Mapping[str, Any], keywords: Iterable[str], reason: str) -> None:
    purposes = {"dates": "says how dates are written", "sheet": "is for workbooks", "encoding": "is for text files"}
    _refuse(given, {keyword: purposes[keyword] for keyword in keywords}, reason)


def _refuse(given: Mapping[str, Any], purposes: Mapping[str, str], reason: str) -> None:
    """Raise if any option in `purposes` is given. `reason` says what the input is, as in "demo has no sheets"."""
    for keyword, purpose in purposes.items():
        value = given.get(keyword)
        asks_for_no_column = value == NO_COLUMN and keyword in LogOptions.tagged(OPTIONAL)
        if value is not None and not asks_for_no_column:
            raise MccfError(option_name(keyword) + f" {purpose}, but {reason}.", "Leave it out.")
