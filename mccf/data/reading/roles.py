"""Give every column a role, or a reason to be ignored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from mccf.data.ids import as_text
from mccf.data.reading import names
from mccf.data.reading.contents import ColumnProfile
from mccf.data.reading.key_columns import could_be, describes, likely, which_column
from mccf.data.reading.options import NO_COLUMN, ROLE, ReadOptions
from mccf.data.reading.questions import Question
from mccf.data.reading.rating_column import worded_scales
from mccf.data.reading.rules import ANOTHER_DATE, Case, family_word, rule_for
from mccf.data.reading.table import Column, TextTable
from mccf.data.recipe import IGNORED, KEY_ROLES, UNDECIDED, ColumnRecipe
from mccf.data.side_roles import SIDE_ROLES
from mccf.errors import MccfError, listing
from mccf.messages import Text, option_name

ROLE_NAMES = {role: declared.label for role, declared in ReadOptions.tagged(ROLE).items()}
_SHORTEST_PREFIX = 4  # that may stand for a column's name


@dataclass(frozen=True)
class Roles:
    """The role of each of a table's columns, with what was learned in finding them."""

    assigned: dict[Column, str]  # a key of ROLE_NAMES for every column. Those that an option lists are in its order
    ignored: dict[Column, str]  # the reasons
    item_names: Column | None  # one of the attributes
    contents: dict[Column, ColumnProfile]
    questions: list[Question]
    recipes: dict[Column, ColumnRecipe]  # of the columns that the options' recipe knows

    def role_of(self, column: Column) -> str:
        """Return a column's role."""
        return self.assigned[column]

    def having(self, role: str) -> list[Column]:
        """Return the columns that have this role."""
        return [column for column in self.assigned if self.assigned[column] == role]

    @property
    def key_columns(self) -> dict[str, Column]:
        """The user, item, overall and time columns, by role. A role that the file lacks is absent."""
        by_role = {role: column for column, role in self.assigned.items()}
        return {role: by_role[role] for role in KEY_ROLES if role in by_role}


def column_named(table: TextTable, name: str, option: str) -> Column:
    """Return the column that an option names: exactly, in any letter case, or by a prefix that no other name has."""
    wanted = as_text(name)
    matches = [column for column in table.columns if column.name == wanted]
    if not matches:
        matches = [column for column in table.columns if column.name.casefold() == wanted.casefold()]
    if not matches and len(wanted) >= _SHORTEST_PREFIX:
        matches = [column for column in table.columns if column.name.casefold().startswith(wanted.casefold())]
    if len(matches) != 1:
        problem = "heads several columns" if matches else "is not a column"
        cause = option_name(option) + f" names {wanted!r}, which {problem}."
        raise MccfError(cause, f"The columns are {listing(table.headings)}.")
    return matches[0]


def find_roles(table: TextTable, options: ReadOptions) -> Roles:
    """Give each column its role: from the options, or else the recipe, or else its name and cells.

    It raises only for options that don't fit the table. Doubts are in the result's `questions`.
    """
    return _RoleFinder(table, options).find()


class _RoleFinder:
    """Assigns roles in steps, each of which only takes columns that the earlier ones left."""

    def __init__(self, table: TextTable, options: ReadOptions) -> None:
        self.table = table
        self.options = options
        self.closed_roles = options.closed_roles
        self.recipes = _recipes_of(table, options)
        worded = worded_scales(table, options, self.recipes)
        self.contents = {}
        for column in table.columns:
            missing = options.missing_in(self.recipes.get(column))
            self.contents[column] = ColumnProfile(column, missing, worded.get(column))
        self.named = _named_columns(table, options)
        self.assigned: dict[Column, str] = {}
        self.ignored: dict[Column, str] = {}
        self.keys: dict[str, Column] = {}
        self.questions: list[Question] = []

    def find(self) -> Roles:
        self._follow_options()
        self._follow_recipe()
        self._refuse_addresses()
        unfilled_roles = self._find_key_columns()

        remaining = [contents for column, contents in self.contents.items() if column not in self.assigned]
        item_names = self._find_item_names(remaining)
        self._apply_rules(remaining, item_names)
        if "time" in unfilled_roles:
            unfilled_roles.remove("time")
            self._use_only_date(remaining)
        for role in unfilled_roles:
            self._ask_for_key_column(role, remaining)
        self._reword_outcomes()

        ordered_columns = (*self.named, *self.recipes, *self.assigned)
        assigned = {column: self.assigned[column] for column in ordered_columns}
        return Roles(assigned, self.ignored, item_names, self.contents, self.questions, self.recipes)

    def _assign(self, column: Column, role: str, reason: str = "") -> None:
        self.assigned[column] = role
        if role == IGNORED and reason:
            self.ignored[column] = reason
        if role in KEY_ROLES:
            self.keys[role] = column

    @property
    def _overall(self) -> ColumnProfile | None:
        return self.contents[self.keys["overall"]] if "overall" in self.keys else None

    def _follow_options(self) -> None:
        for column, role in self.named.items():
            self._assign(column, role, Text("named in {ignore}"))

    def _follow_recipe(self) -> None:
        """Give columns their roles from the recipe, unless the options give such a role to other columns."""
        given = self.options.given()
        for column, recipe in self.recipes.items():
            if column in self.named or recipe.role == UNDECIDED:
                continue
            if recipe.role != IGNORED and recipe.role in given and not _holds_item_names(recipe):
                self._assign(column, IGNORED, not_named_in(recipe.role))
            else:
                self._assign(column, recipe.role, recipe.reason)

    def _refuse_addresses(self) -> None:
        for column, role in self.assigned.items():
            if role in ("attributes", *SIDE_ROLES) and self.contents[column].holds_addresses:
                cause = Text(
                    "Column {name!r} holds e-mail or IP addresses, which are never kept in {role}.",
                    name=column.name,
                    role=option_name(role),
                )
                raise MccfError(cause, Text("Leave it out with {ignore}."))

    def _find_key_columns(self) -> list[str]:
        """Fill the open key roles from the columns' names, and return those that no name suits."""
        unfilled_roles = []
        runners_up: list[Column] = []
        for role in KEY_ROLES:
            if role in self.keys or role in self.closed_roles:
                continue
            taken = {*self.assigned, *runners_up}
            free = [contents for column, contents in self.contents.items() if column not in taken]
            candidates = likely(role, free, self.keys.get("user"))
            if not candidates:
                unfilled_roles.append(role)
                continue
            self._assign(candidates[0], role)  # even if there are several, since the other questions need one
            if len(candidates) > 1:
                runners_up += candidates[1:]
                self.questions.append(which_column(role, candidates, are_named=True))
        return unfilled_roles

    def _find_item_names(self, remaining: list[ColumnProfile]) -> Column | None:
        for column, recipe in self.recipes.items():
            if column not in self.named and _holds_item_names(recipe):
                return column
        if "item" in self.keys:
            for contents in remaining:
                if _names_items(contents, self.keys["item"]):
                    return contents.column
        return None

    def _apply_rules(self, remaining: list[ColumnProfile], item_names: Column | None) -> None:
        settled = {*self.named, *self.keys.values()}
        others = [contents for column, contents in self.contents.items() if column not in settled]
        family = family_word(self._overall, others)
        for contents in remaining:
            if contents.column is item_names:
                self._assign(contents.column, "attributes")
                continue
            rule = rule_for(Case(contents, self._overall, self.keys.get("user"), self.keys.get("item"), family))
            if rule.role in self.closed_roles:
                self._assign(contents.column, IGNORED, not_named_in(rule.role))
            else:
                self._assign(contents.column, rule.role, rule.reason)

    def _use_only_date(self, remaining: list[ColumnProfile]) -> None:
        """Make the only column of dates the time, whatever its name."""
        dates = [contents.column for contents in remaining if self.ignored.get(contents.column) == ANOTHER_DATE]
        if len(dates) == 1:
            del self.ignored[dates[0]]
            self._assign(dates[0], "time")

    def _ask_for_key_column(self, role: str, remaining: list[ColumnProfile]) -> None:
        """Ask about a role that no name suits, if some column's cells do."""
        candidates = []
        other_ratings = []
        for contents in remaining:
            present_role = self.assigned[contents.column]
            if could_be(role, contents, present_role, self.keys.get("user"), self._overall):
                candidates.append(contents.column)
            elif role == "overall" and present_role == "criteria":
                other_ratings.append(contents.column)
        if candidates:
            self.questions.append(which_column(role, candidates + other_ratings, are_named=False))

    def _reword_outcomes(self) -> None:
        """Give each outcome's words a scale of their own, whatever those of the ratings are."""
        for column, role in self.assigned.items():
            if role == "outcomes":
                contents = self.contents[column]
                alone = replace(self.table, columns=[column])
                scales = worded_scales(alone, ReadOptions(missing=contents.missing), self.recipes)
                self.contents[column] = replace(contents, worded=scales.get(column))


def not_named_in(role: str) -> str:
    """Return the reason to ignore a column whose role the user has given to others."""
    return "not named in " + option_name(role)


def _recipes_of(table: TextTable, options: ReadOptions) -> dict[Column, ColumnRecipe]:
    if options.recipe is None:
        return {}
    by_heading = {column.name: column for column in table.columns}
    matches = options.recipe.for_headings(table.headings)
    return {by_heading[heading]: recipe for heading, recipe in matches.items()}


def _named_columns(table: TextTable, options: ReadOptions) -> dict[Column, str]:
    """Return the role of each column that an option names."""
    names_by_role: dict[str, Any] = {}
    for role in KEY_ROLES:
        name = getattr(options, role)
        means_no_column = name == NO_COLUMN and NO_COLUMN not in table.headings
        if name is not None and not means_no_column:
            names_by_role[role] = [name]
    names_by_role |= options.columns_by_role()

    assigned: dict[Column, str] = {}
    for role, listed in names_by_role.items():
        for name in listed:
            column = column_named(table, name, role)
            if column in assigned:
                raise MccfError(f"Column {column.name!r} is given two roles. Each column can have one.")
            assigned[column] = role
    return assigned


def _holds_item_names(recipe: ColumnRecipe) -> bool:
    return recipe.role == "attributes" and recipe.label == "name"


def _names_items(contents: ColumnProfile, item: Column) -> bool:
    """Tell whether a column holds the names of the items whose ids are in `item`."""
    is_named_for_items = names.claim("item", contents.name) > 0
    items_repeat = len(item.values) < len(item.codes)
    # Where no item has two rows, a bare "name" may as well be the reviewer's.
    is_bare_name = names.words(contents.name) == ["name"] and items_repeat
    if not (is_named_for_items or is_bare_name):
        return False
    return not contents.is_numeric and len(item.values) > 1 and describes(contents.column, item)


def with_role(options: Mapping[str, Any], roles: Roles, column: Column, role: str) -> dict[str, Any]:
    """Return the reading options under which this column has this role, and as little else as possible changes."""
    changed = dict(options)
    old_role = roles.role_of(column)
    if old_role == role:
        return changed
    if old_role in KEY_ROLES:
        changed[old_role] = NO_COLUMN
    elif changed.get(old_role) is not None:
        changed[old_role] = [other.name for other in _columns_to_list(options, roles, old_role) if other is not column]
    if old_role == "criteria" and changed.get("reverse"):
        changed["reverse"] = [name for name in changed["reverse"] if name != column.name]
    if role in KEY_ROLES:
        changed[role] = column.name
    else:
        changed[role] = [other.name for other in [*_columns_to_list(options, roles, role), column]]
    return changed


def _columns_to_list(options: Mapping[str, Any], roles: Roles, role: str) -> list[Column]:
    """Return the columns that a role's option must name to keep things as they are."""
    if role == IGNORED:
        listed = options.get(role) or ()
        return [column for column in roles.having(role) if column.name in listed]
    return [column for column in roles.having(role) if column is not roles.item_names]
