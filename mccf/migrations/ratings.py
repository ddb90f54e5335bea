"""Upgrade a stored data set to today's format."""

import ast
import re
from pathlib import Path
from typing import Any

from mccf import messages
from mccf.context import Artifact
from mccf.data.columns import name_key
from mccf.data.ids import as_text, pack_ids, renamed_ids, unpack_ids
from mccf.data.side_storage import pack_frame, unpack_frame
from mccf.migrations.ids import id_changes
from mccf.storage.files import Arrays, DamagedFile, PathLike
from mccf.storage.records import read_record

Header = dict[str, Any]

_QUOTED = r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""  # text as `repr` writes it
_OPTION = r"`(\w+)=`"
_UNDECIDED_REASONS = ("empty", "the same on every row")
# The reading options of release 0.3.0.
_KEY_ROLES = ("user", "item", "overall", "time")
_LIST_ROLES = ("criteria", "attributes", "segments", "outcomes", "text")
_FILE_OPTIONS = ("missing", "levels", "dates", "bad_dates", "scale_change", "sheet", "encoding", "header")


def upgrade_ratings(header: Header, arrays: Arrays, path: PathLike) -> Artifact:
    """Return the header and arrays of the file at `path` in today's format."""
    if header["format"] < 2:
        header = _from_format_1(header)
    if header["format"] < 3:
        header, arrays = _from_format_2(header, arrays, Path(path))
    return header, arrays


def _from_format_1(header: Header) -> Header:
    """Format 1 had no side tables, held the command's flags, and listed attributes among the ignored columns."""
    about = dict(header["about"])
    about.pop("arguments", None)
    reasons = about["ignored"].items()
    about["ignored"] = {name: reason for name, reason in reasons if not reason.startswith("kept as an attr")}
    return header | {"about": about, "side": {}}


def _from_format_2(header: Header, arrays: Arrays, path: Path) -> Artifact:
    """Format 2 had no recipe, held its messages as finished prose, and could hold the ids of release 0.2.0."""
    about = dict(header["about"])
    about["ignored"] = {name: _as_message(reason, "; ", "; ") for name, reason in about["ignored"].items()}
    about["notes"] = [_as_message(note, r"(?<=\.) (?=[A-Z])", " ") for note in about["notes"]]
    recipe = _recipe(header, about["ignored"], _recorded_options(path))
    original_ids, arrays = _normalise_ids(arrays)
    original_ids = original_ids or header.get("old_spellings", {})
    return header | {"about": about, "recipe": recipe, "original_ids": original_ids}, arrays


def _as_message(prose: str, boundary: str, separator: str) -> str | list[Any]:
    """Return prose as a stored message. After the first clause, each one that names an option is a remedy."""
    cause, *clauses = re.split(boundary, prose)
    message = _with_options(cause)
    for clause in clauses:
        if re.search(_OPTION, clause):
            message = messages.Message(message, _with_options(clause), separator=separator)
        else:
            message += separator + clause
    return messages.to_json(message)


def _with_options(prose: str) -> messages.Text:
    pieces = re.split(_OPTION, prose)  # every second one is an option's keyword
    pieces[1::2] = map(messages.option_name, pieces[1::2])
    return messages.joined(pieces, "")


def _recorded_options(path: Path) -> dict[str, Any]:
    """Return the options that a kept data set was read with, which stood only in the record beside it."""
    try:
        record = read_record(path.with_name("kept.json"), dict[str, Any]) or {}
    except DamagedFile:
        return {}
    options = record.get("options")
    if not isinstance(options, dict):
        return {}
    for name in ("missing", "levels"):
        if isinstance(options.get(name), list):
            options[name] = [as_text(value) for value in options[name]]
    return {name: value for name, value in options.items() if value is not None}


def _recipe(header: Header, ignored: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Reconstruct the recipe from the columns' roles, the notes and the recorded options."""
    about = header["about"]
    notes = about["notes"]
    columns = [_column(heading, role, role) for role, heading in about["roles"].items() if role != "overall"]
    if "overall" in about["roles"]:
        columns.append(_rating_column(about["roles"]["overall"], "overall", "overall", header["scale"], notes))
    for label, scale in zip(header["criteria"], header["criteria_scales"], strict=True):
        columns.append(_rating_column(label.removesuffix(" (criterion)"), label, "criteria", scale, notes))
    for role, table in header["side"].items():
        columns += [_column(name, name, role) for name in table["columns"]]
    for name, reason in ignored.items():
        role = "undecided" if reason in _UNDECIDED_REASONS else "ignore"
        columns.append(_column(name, name, role) | {"reason": reason})
    for column in columns:
        column["missing"] = list(options.get("missing", ()))

    closed_roles = [role for role in _KEY_ROLES if options.get(role) == "none"]
    closed_roles += [role for role in _LIST_ROLES if role in options]
    return {
        "columns": columns,
        "closed_roles": closed_roles,
        "file_options": {name: options[name] for name in _FILE_OPTIONS if name in options},
        "response_id": None,
        "min_ratings": about.get("min_ratings", 1),
    }


def _column(heading: str, label: str, role: str) -> dict[str, Any]:
    return {
        "heading": heading,
        "label": label,
        "role": role,
        "reason": "",
        "scale": None,
        "levels": {},
        "reverse": False,
    }


def _rating_column(heading: str, label: str, role: str, scale: list[float], notes: list[str]) -> dict[str, Any]:
    details = {"scale": scale, "levels": _noted_levels(notes, *scale), "reverse": _is_noted_reversed(notes, heading)}
    return _column(heading, label, role) | details


def _is_noted_reversed(notes: list[str], heading: str) -> bool:
    for note in notes:
        match = re.match(f"{_QUOTED} was reversed, ", note)
        if match and name_key(ast.literal_eval(match[1])) == name_key(heading):
            return True
    return False


def _noted_levels(notes: list[str], low: float, high: float) -> dict[str, int]:
    """Return all the worded answers that fit a scale, since the notes don't say which columns were worded."""
    levels: dict[str, int] = {}
    for note in notes:
        if note.startswith("In worded ratings, "):
            numbered = re.findall(rf"(\d+) is {_QUOTED}", note)
            noted = {ast.literal_eval(answer): int(number) for number, answer in numbered}
            if low == 1 and max(noted.values(), default=0) <= high:
                levels |= noted
    return levels


def _normalise_ids(arrays: Arrays) -> tuple[dict[str, dict[str, str]], Arrays]:
    """Return `Ratings.original_ids`, and the arrays with today's ids."""
    user_ids = unpack_ids("user_ids", arrays)
    item_ids = unpack_ids("item_ids", arrays)
    item_info = unpack_frame(arrays["item_info"])
    unrated_items = item_info.index[~item_info.index.isin(item_ids)]
    user_changes = id_changes(user_ids, user_ids[:0])
    item_changes = id_changes(item_ids, unrated_items)
    if not user_changes and not item_changes:
        return {}, arrays

    arrays = arrays | pack_ids("user_ids", renamed_ids(user_ids, user_changes))
    arrays |= pack_ids("item_ids", renamed_ids(item_ids, item_changes))
    arrays["item_info"] = pack_frame(item_info.rename(index=item_changes))
    original_ids = {
        "user_ids": {new: old for old, new in user_changes.items()},
        "item_ids": {new: old for old, new in item_changes.items()},
    }
    return original_ids, arrays
