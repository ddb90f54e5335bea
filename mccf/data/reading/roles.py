"""Give every column a role, or a reason to be ignored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from mccf.data.ids import as_text
from mccf.data.reading import names
from mccf.data.reading.contents import Contents
from mccf.data.reading.key_columns import could_be, describes, likely, which_column
from mccf.data.reading.options import NO_COLUMN, ROLE, ReadOptions
from mccf.data.reading.questions import Question
from mccf.data.reading.rating_column import worded_scales
from mccf.data.reading.rules import ANOTHER_DATE, Case, family_word, rule_for
from mccf.data.reading.table import Column, Table
from mccf.data.recipe import IGNORED, KEY_ROLES, UNDECIDED, ColumnRecipe
from mccf.data.side_roles import SIDE_ROLES
from mccf.errors import MccfError, listing

ROLE_NAMES = {role: declared.label for role, declared in ReadOptions.tagged(ROLE).items()}
_SHORTEST_START = 4


@dataclass(frozen=True)
class Roles:
    assigned: dict[Column, str]  # a key of ROLE_NAMES for every column. Those that an option lists are in its order
    ignored: dict[Column, str]  # the reasons
    item_names: Column | None  # one of the attributes
    contents: dict[Column, Contents]
    questions: list[Question]
    recipes: dict[Column, ColumnRecipe]  # of the columns that the options' recipe knows

    def role_of(self, column: Column) -> str:
        return self.assigned[column]

    def having(self, role: str) -> list[Column]:
        return [column for column, own in self.assigned.items() if own == role]

    @property
    def columns(self) -> dict[str, Column]:
        """The key columns by role. A role that the file lacks is absent."""
        return {role: column for role in KEY_ROLES for column in self.having(role)}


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
    """Give each column its role: from the options, or else the recipe, or else its name and cells.

    It raises only for options that don't fit the table. Doubts are in the result's `questions`.
    """
    recipes = _recipes_of(table, options)
    worded = worded_scales(table, options, recipes)
    contents = {
        column: Contents(column, options.missing_in(recipes.get(column)), worded.get(column))
        for column in table.columns
    }
    named = _named_in(options, table)
    ignored = {column: "named in `ignore=`" for column, role in named.items() if role == IGNORED}
    assigned = dict(named)
    for column, known in recipes.items():
        if column not in named and known.role != UNDECIDED:
            assigned[column], reason = _remembered_role(known, options)
            if reason:
                ignored[column] = reason
    _refuse_addresses(assigned, contents)

    questions = []
    keys = {role: column for column, role in assigned.items() if role in KEY_ROLES}
    closed = options.closed_roles
    unnamed = []
    rivals = []
    for role in KEY_ROLES:
        if role not in keys and role not in closed:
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
    item_names = next((column for column in recipes if column not in named and _holds_names(recipes[column])), None)
    if item_names is None and "item" in keys:
        item_names = next((it.column for it in rest if _names_items(it, keys["item"])), None)
    overall = contents[keys["overall"]] if "overall" in keys else None
    family = family_word(overall, [it for column, it in contents.items() if column not in (*named, *keys.values())])
    for it in rest:
        if it.column is item_names:
            assigned[it.column] = "attributes"
            continue
        _, role, reason = rule_for(Case(it, overall, keys.get("user"), keys.get("item"), family))
        if role in closed:
            role, reason = IGNORED, not_named_in(role)
        assigned[it.column] = role
        if role == IGNORED:
            ignored[it.column] = reason

    dates = [it.column for it in rest if ignored.get(it.column) == ANOTHER_DATE]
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

    for column in [column for column, role in assigned.items() if role == "outcomes"]:
        # An outcome's words have a scale of their own, whatever those of the ratings are.
        alone = worded_scales(replace(table, columns=[column]), ReadOptions(missing=contents[column].missing), recipes)
        contents[column] = replace(contents[column], worded=alone.get(column))
    in_order = {column: assigned[column] for column in (*named, *recipes, *assigned)}
    return Roles(in_order, ignored, item_names, contents, questions, recipes)


def not_named_in(role: str) -> str:
    """The reason to ignore a column whose role the user has given to others."""
    return f"not named in `{role}=`"


def _recipes_of(table: Table, options: ReadOptions) -> dict[Column, ColumnRecipe]:
    if options.recipe is None:
        return {}
    by_heading = {column.name: column for column in table.columns}
    matches = options.recipe.for_headings([column.name for column in table.columns])
    return {by_heading[heading]: known for heading, known in matches.items()}


def _remembered_role(known: ColumnRecipe, options: ReadOptions) -> tuple[str, str]:
    """The role in the recipe, unless the options give that role to other columns, and any reason to ignore it."""
    if known.role == IGNORED:
        return IGNORED, known.reason
    if known.role in options.given() and not _holds_names(known):
        return IGNORED, not_named_in(known.role)
    return known.role, ""


def _holds_names(known: ColumnRecipe) -> bool:
    return (known.role, known.label) == ("attributes", "name")


def with_role(options: Mapping[str, Any], roles: Roles, column: Column, role: str) -> dict[str, Any]:
    """The reading options under which this column has this role, and as little else as possible changes."""
    changed = dict(options)
    before = roles.role_of(column)
    if before == role:
        return changed
    if before in KEY_ROLES:
        changed[before] = NO_COLUMN
    elif changed.get(before) is not None:
        changed[before] = [other.name for other in _listed(options, roles, before) if other is not column]
    if before == "criteria" and changed.get("reverse"):
        changed["reverse"] = [name for name in changed["reverse"] if name != column.name]
    if role in KEY_ROLES:
        changed[role] = column.name
    else:
        changed[role] = [other.name for other in [*_listed(options, roles, role), column]]
    return changed


def _listed(options: Mapping[str, Any], roles: Roles, role: str) -> list[Column]:
    """The columns that the role's option must name to keep things as they are."""
    if role == "ignore":
        return [column for column in roles.having(role) if column.name in (options.get(role) or ())]
    return [column for column in roles.having(role) if column is not roles.item_names]


def _named_in(options: ReadOptions, table: Table) -> dict[Column, str]:
    has_none_column = any(column.name == NO_COLUMN for column in table.columns)
    given = [(role, getattr(options, role)) for role in KEY_ROLES]
    given = [(role, name) for role, name in given if name is not None and (name != NO_COLUMN or has_none_column)]
    given += [(role, name) for role, listed in options.lists().items() for name in listed]
    assigned: dict[Column, str] = {}
    for role, name in given:
        column = column_named(table, name, role)
        if column in assigned:
            raise MccfError(f"Column {column.name!r} is given two roles. Each column can have one.")
        assigned[column] = role
    return assigned


def _refuse_addresses(assigned: dict[Column, str], contents: dict[Column, Contents]) -> None:
    for column, role in assigned.items():
        if role in ("attributes", *SIDE_ROLES) and contents[column].holds_addresses:
            raise MccfError(
                f"Column {column.name!r} holds e-mail or IP addresses, which are never kept in `{role}=`. "
                "Leave it out with `ignore=`."
            )


def _names_items(it: Contents, item: Column) -> bool:
    is_called_so = names.claim("item", it.name) or names.words(it.name) == ["name"]
    has_repeats = len(item.values) < len(item.codes) or names.claim("item", it.name)
    return (
        bool(is_called_so and has_repeats) and not it.is_numeric and len(item.values) > 1 and describes(it.column, item)
    )
