"""Give every column a role, or a reason to be ignored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mccf.data.ids import as_text
from mccf.data.reading import names
from mccf.data.reading.contents import Contents
from mccf.data.reading.key_columns import could_be, describes, likely, which_column
from mccf.data.reading.options import NO_COLUMN, ReadOptions
from mccf.data.reading.questions import Question
from mccf.data.reading.rating_column import worded_scales
from mccf.data.reading.rules import ANOTHER_DATE, Case, family_word, rule_for
from mccf.data.reading.table import Column, Table
from mccf.data.side_roles import SIDE_ROLES
from mccf.errors import MccfError, listing

ROLES = ("user", "item", "overall", "time")  # each has one column at most
ROLE_NAMES = {
    "user": "User",
    "item": "Item",
    "overall": "Overall rating",
    "criteria": "Criterion",
    "time": "Date",
    "attributes": "Item attribute",
    "segments": "Segment",
    "outcomes": "Outcome",
    "text": "Text",
    "ignore": "Ignored",
}
_SHORTEST_START = 4


@dataclass(frozen=True)
class Roles:
    assigned: dict[Column, str]  # a key of ROLE_NAMES for every column. Those that an option lists are in its order
    ignored: dict[Column, str]  # the reasons
    item_names: Column | None  # one of the attributes
    contents: dict[Column, Contents]
    questions: list[Question]

    def role_of(self, column: Column) -> str:
        return self.assigned[column]

    def having(self, role: str) -> list[Column]:
        return [column for column, own in self.assigned.items() if own == role]

    @property
    def columns(self) -> dict[str, Column]:
        """The key columns by role. A role that the file lacks is absent."""
        return {role: column for role in ROLES for column in self.having(role)}


def column_named(table: Table, name: str, option: str) -> Column:
    """By its name, in any letter case, or by a start of it that no other name has."""
    wanted = as_text(name)
    found = [column for column in table.columns if column.name == wanted]
    found = found or [column for column in table.columns if column.name.casefold() == wanted.casefold()]
    if not found and len(wanted) >= _SHORTEST_START:
        found = [column for column in table.columns if column.name.casefold().startswith(wanted.casefold())]
    if len(found) != 1:
        problem = "heads several columns" if found else "is not a column"
        columns = listing(column.name for column in table.columns)
        raise MccfError(f"`{option}=` names {wanted!r}, which {problem}. The columns are {columns}.")
    return found[0]


def find_roles(table: Table, options: ReadOptions) -> Roles:
    """It raises only for options that don't fit the table. Doubts are in the result's `questions`."""
    worded = worded_scales(table, options)
    contents = {column: Contents(column, options, worded.get(column)) for column in table.columns}
    assigned = _named_in(options, table, contents)
    ignored = {column: "named in `ignore=`" for column, role in assigned.items() if role == "ignore"}
    questions = []
    keys = {role: column for column, role in assigned.items() if role in ROLES}
    unnamed = []
    rivals = []
    for role in ROLES:
        if getattr(options, role) is None:
            free = [it for column, it in contents.items() if column not in assigned and column not in rivals]
            found = likely(role, free, keys.get("user"))
            if found:
                keys[role] = found[0]  # if there are several, for now: the other questions need one
                assigned[found[0]] = role
                rivals += found[1:]
            else:
                unnamed.append(role)
            if len(found) > 1:
                questions.append(which_column(role, found, are_named=True))

    rest = [it for column, it in contents.items() if column not in assigned]
    item_names = next((it.column for it in rest if "item" in keys and _names_items(it, keys["item"])), None)
    overall = contents[keys["overall"]] if "overall" in keys else None
    family = family_word(overall, rest)
    lists = options.lists()
    for it in rest:
        if it.column is item_names:
            assigned[it.column] = "attributes"
            continue
        _, role, reason = rule_for(Case(it, overall, keys.get("user"), keys.get("item"), family))
        if role != "ignore" and role in lists:
            role, reason = "ignore", f"not named in `{role}=`"
        assigned[it.column] = role
        if role == "ignore":
            ignored[it.column] = reason

    dates = [column for column, reason in ignored.items() if reason == ANOTHER_DATE]
    if "time" in unnamed and len(dates) == 1:
        assigned[dates[0]] = "time"
        del ignored[dates[0]]
    for role in unnamed:
        possible = [
            it.column
            for it in rest
            if role != "time" and could_be(role, it, assigned[it.column], keys.get("user"), overall)
        ]
        if possible:
            every_rating = [it.column for it in rest if assigned[it.column] == "criteria" and it.column not in possible]
            questions.append(which_column(role, possible + every_rating if role == "overall" else possible, False))
    return Roles(assigned, ignored, item_names, contents, questions)


def with_role(options: Mapping[str, Any], roles: Roles, column: Column, role: str) -> dict[str, Any]:
    """The reading options under which this column has this role, and as little else as possible changes."""
    changed = dict(options)
    before = roles.role_of(column)
    if before == role:
        return changed
    if before in ROLES:
        changed[before] = NO_COLUMN
    elif changed.get(before) is not None:
        changed[before] = [other.name for other in _listed(options, roles, before) if other is not column]
    if before == "criteria" and changed.get("reverse"):
        changed["reverse"] = [name for name in changed["reverse"] if name != column.name]
    if role in ROLES:
        changed[role] = column.name
    else:
        changed[role] = [other.name for other in [*_listed(options, roles, role), column]]
    return changed


def _listed(options: Mapping[str, Any], roles: Roles, role: str) -> list[Column]:
    """The columns that the role's option must name to keep things as they are."""
    if role == "ignore":
        return [column for column in roles.having(role) if column.name in (options.get(role) or ())]
    return [column for column in roles.having(role) if column is not roles.item_names]


def _named_in(options: ReadOptions, table: Table, contents: dict[Column, Contents]) -> dict[Column, str]:
    has_none_column = any(column.name == NO_COLUMN for column in table.columns)
    given = [(role, getattr(options, role)) for role in ROLES]
    given = [(role, name) for role, name in given if name is not None and (name != NO_COLUMN or has_none_column)]
    given += [(role, name) for role, listed in options.lists().items() for name in listed]
    assigned: dict[Column, str] = {}
    for role, name in given:
        column = column_named(table, name, role)
        if column in assigned:
            raise MccfError(f"Column {column.name!r} is given two roles. Each column can have one.")
        if role in ("attributes", *SIDE_ROLES) and contents[column].holds_addresses:
            raise MccfError(f"Column {column.name!r} holds e-mail or IP addresses, which are never kept in `{role}=`.")
        assigned[column] = role
    return assigned


def _names_items(it: Contents, item: Column) -> bool:
    is_called_so = names.claim("item", it.name) or names.words(it.name) == ["name"]
    has_repeats = len(item.values) < len(item.codes) or names.claim("item", it.name)
    return (
        bool(is_called_so and has_repeats) and not it.is_numeric and len(item.values) > 1 and describes(it.column, item)
    )
