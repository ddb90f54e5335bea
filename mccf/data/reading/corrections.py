"""Turn a correction of one column into reading options, under which as little else as possible changes."""

from collections.abc import Mapping
from typing import Any

from mccf.data.reading.options import NO_COLUMN, by_column
from mccf.data.reading.roles import Roles
from mccf.data.reading.table import Column
from mccf.data.recipe import IGNORED, KEY_ROLES, LIST_ROLES, RATING_ROLES
from mccf.data.scale_text import is_a_scale
from mccf.errors import MccfError
from mccf.options import split_commas


def with_role(options: Mapping[str, Any], roles: Roles, column: Column, role: str) -> dict[str, Any]:
    """Return the options under which this column has this role."""
    changed = dict(options)
    old_role = roles.role_of(column)
    if old_role == role:
        return changed
    if old_role in KEY_ROLES:
        changed[old_role] = NO_COLUMN
    elif changed.get(old_role) is not None:
        changed[old_role] = [other.name for other in _columns_to_list(options, roles, old_role) if other is not column]
    if role not in RATING_ROLES and column.name in changed.get("reverse", ()):
        changed = _with_reversed(changed, [name for name in changed["reverse"] if name != column.name])
    if role == "overall" and roles.having("overall") and role != old_role:  # the last one is still a rating
        changed["criteria"] = [other.name for other in roles.having("criteria", "overall") if other is not column]
    if role in KEY_ROLES:
        changed[role] = column.name
    else:
        changed[role] = [other.name for other in [*_columns_to_list(options, roles, role), column]]
    ticks = [other.name for other in roles.having("ticks") if other is not column]
    if role == "segments" and ticks:  # a list of segments would otherwise leave them out
        changed["ticks"] = ticks
    return changed


def _columns_to_list(options: Mapping[str, Any], roles: Roles, role: str) -> list[Column]:
    """Return the columns that a role's option must name to keep things as they are."""
    if role == IGNORED:
        listed = options.get(role) or ()
        return [column for column in roles.having(role) if column.name in listed]
    return [column for column in roles.having(role) if column is not roles.item_names]


def with_label(options: Mapping[str, Any], roles: Roles, column: Column, label: str | None) -> dict[str, Any]:
    """Return the options under which this column has this label, or with none, the one that the reader gives it."""
    if roles.role_of(column) not in LIST_ROLES:
        raise MccfError(f"{column.name!r} goes by its role, and needs no label.")
    return _with_entry(options, "labels", column, (label or "").strip())


def with_answers(options: Mapping[str, Any], roles: Roles, column: Column, text: str | None) -> dict[str, Any]:
    """Return the options under which this column is a rating, on this scale or with these levels from the worst."""
    text = (text or "").strip()
    changed = dict(options)
    if text and roles.role_of(column) not in (*RATING_ROLES, "outcomes"):
        changed = with_role(changed, roles, column, "criteria")
    changed = _with_entry(changed, "scale", column, text if is_a_scale(text) else "")
    return _with_entry(changed, "levels", column, [] if is_a_scale(text) else split_commas(text))


def with_missing(options: Mapping[str, Any], roles: Roles, column: Column, text: str | None) -> dict[str, Any]:
    """Return the options under which these cells mean no answer in this column."""
    return _with_entry(options, "missing", column, split_commas(text or ""))


def with_reversal(options: Mapping[str, Any], roles: Roles, column: Column, is_reversed: bool) -> dict[str, Any]:
    """Return the options under which this column's scale is turned round, or is not."""
    named = list(options.get("reverse", ()))
    if roles.role_of(column) not in RATING_ROLES:
        raise MccfError(f"{column.name!r} holds no ratings, so it can't be reversed.")
    if not is_reversed and column.name not in named:
        cause = f"The file or its recipe says that the lowest number is the best in {column.name!r}."
        raise MccfError(cause, "To read it otherwise, give its answers from worst to best.")
    others = [name for name in named if name != column.name]
    return _with_reversed(options, [*others, column.name] if is_reversed else others)


def _with_reversed(options: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
    """Set `reverse`, or with no names leave it out, since an empty list would turn back what the labels turn."""
    others = {name: value for name, value in options.items() if name != "reverse"}
    return others | {"reverse": names} if names else others


def _with_entry(options: Mapping[str, Any], name: str, column: Column, value: Any) -> dict[str, Any]:
    """Set a column's entry in an option that is given by column. An empty value removes it."""
    entries = by_column(options.get(name) or {})
    entries.pop(column.name, None)
    if value:
        entries[column.name] = value
    changed = {option: given for option, given in options.items() if option != name}
    return changed | {name: entries} if entries else changed
