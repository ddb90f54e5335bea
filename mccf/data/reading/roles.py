"""Give every column a role: from the options, or else the recipe, or else the evidence."""

from dataclasses import dataclass, replace
from typing import Any

from mccf.data.reading.column_options import column_named, with_exact_names
from mccf.data.reading.evidence import ENOUGH, WORTH_A_MENTION, strongest_objection, weigh
from mccf.data.reading.key_columns import choose_key_columns, holds_item_names
from mccf.data.reading.levels import worded_scales
from mccf.data.reading.options import NO_COLUMN, ROLE, ReadOptions
from mccf.data.reading.profile import ColumnProfile
from mccf.data.reading.table import Column, TextTable
from mccf.data.reading.table_profile import TableProfile, sampled_rows
from mccf.data.recipe import IGNORED, KEY_ROLES, UNDECIDED, ColumnRecipe
from mccf.data.side_roles import SIDE_ROLES
from mccf.errors import MccfError, listing
from mccf.messages import Message, Text, option_name

ROLE_NAMES = {role: declared.label for role, declared in ReadOptions.tagged(ROLE).items()}
# A column that is no key takes the first of these roles for which there is enough evidence.
_OTHER_ROLES = (IGNORED, "attributes", "outcomes", "criteria", "ticks", "text", "segments")
_REASONS_SHOWN = 2


@dataclass(frozen=True)
class Roles:
    """The role of each of a table's columns, with what was learned in finding them."""

    assigned: dict[Column, str]  # a key of ROLE_NAMES for every column. Those that an option lists are in its order
    reasons: dict[Column, str]
    guessed: set[Column]  # those whose role neither an option nor the recipe gave
    suggestions: dict[str, str]  # by role, a sentence on the columns that may have it after all
    item_names: Column | None  # one of the attributes
    profiles: dict[Column, ColumnProfile]
    recipes: dict[Column, ColumnRecipe]  # of the columns that the options' recipe knows
    options: ReadOptions  # with each column under its exact name

    def role_of(self, column: Column) -> str:
        """Return a column's role."""
        return self.assigned[column]

    def having(self, *roles: str) -> list[Column]:
        """Return the columns that have these roles, role by role."""
        return [column for role in roles for column in self.assigned if self.assigned[column] == role]

    @property
    def key_columns(self) -> dict[str, Column]:
        """The user, item, overall, time and weight columns, by role. A role that the file lacks is absent."""
        return {self.assigned[column]: column for column in self.having(*KEY_ROLES)}


def find_roles(table: TextTable, options: ReadOptions) -> Roles:
    """Give each column its role. It raises only for options that don't fit the table."""
    options = with_exact_names(options, table)
    recipes = _recipes_of(table, options)
    assigned, reasons = _given_roles(table, options, recipes)
    profile = _profile(table, options, recipes)
    if len(assigned) < len(table.columns) or options.criteria:
        profile.learn_scales(keep=recipes)
    profiles = {column.column: column for column in profile.columns}
    _refuse_addresses(assigned, profiles)
    guessed = {column for column in table.columns if column not in assigned}

    profile.keys = {role: profiles[column] for column, role in assigned.items() if role in KEY_ROLES}
    open_roles = [role for role in KEY_ROLES if role not in profile.keys and role not in options.closed_roles]
    free = [column for column in profile.columns if column.column in guessed]
    suggestions = choose_key_columns(open_roles, free, profile, options)
    for role, column in profile.keys.items():
        if column.column in guessed:
            assigned[column.column] = role
            reasons[column.column] = _reasons_for(weigh(role, column, profile))

    free = [column for column in free if column.column not in assigned]
    item_names = _find_item_names(free, profile, assigned, recipes)
    for column in free:
        is_names = column.column is item_names
        role, reason = ("attributes", "the items' names") if is_names else _likeliest_role(column, profile)
        if role in options.closed_roles and not is_names:
            role, reason = IGNORED, not_named_in(role)
        assigned[column.column] = role
        reasons[column.column] = reason
    if "criteria" not in options.closed_roles:
        suggestions |= _suggest_criteria([column for column in free if assigned[column.column] == IGNORED], profile)

    if "overall" not in profile.keys and "overall" not in options.closed_roles:
        suggestions |= _suggest_levels(free)

    for outcome in [column for column, role in assigned.items() if role == "outcomes"]:
        profiles[outcome] = _on_its_own_scale(profiles[outcome], table, options, recipes)
    return Roles(assigned, reasons, guessed, suggestions, item_names, profiles, recipes, options)


def not_named_in(role: str) -> str:
    """Return the reason to ignore a column whose role the user has given to others."""
    return "not named in " + option_name(role)


def _recipes_of(table: TextTable, options: ReadOptions) -> dict[Column, ColumnRecipe]:
    if options.remembered is None:
        return {}
    by_heading = {column.name: column for column in table.columns}
    matches = options.remembered.for_headings(table.headings)
    return {by_heading[heading]: recipe for heading, recipe in matches.items()}


def _given_roles(
    table: TextTable, options: ReadOptions, recipes: dict[Column, ColumnRecipe]
) -> tuple[dict[Column, str], dict[Column, str]]:
    """Return the roles that the options and the recipe give, and their reasons. An option overrules the recipe."""
    assigned = _named_columns(table, options)
    reasons: dict[Column, str] = {column: "named in " + option_name(role) for column, role in assigned.items()}
    given = options.given()
    for column, recipe in recipes.items():
        if column in assigned or recipe.role == UNDECIDED:
            continue
        is_overruled = recipe.role != IGNORED and recipe.role in given and not _are_item_names(recipe)
        assigned[column] = IGNORED if is_overruled else recipe.role
        reasons[column] = not_named_in(recipe.role) if is_overruled else recipe.reason
    return assigned, reasons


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


def _profile(table: TextTable, options: ReadOptions, recipes: dict[Column, ColumnRecipe]) -> TableProfile:
    worded = worded_scales(table, options, recipes)
    rows = sampled_rows(len(table))
    profiles = []
    for column in table.columns:
        sample = column if rows is None else column.sample(rows)
        missing = options.missing_in(column.name, recipes.get(column))
        profiles.append(ColumnProfile(column, sample, missing, worded.get(column)))
    return TableProfile(profiles)


def _refuse_addresses(assigned: dict[Column, str], profiles: dict[Column, ColumnProfile]) -> None:
    for column, role in assigned.items():
        if role in ("attributes", "ticks", *SIDE_ROLES) and profiles[column].holds_addresses:
            cause = Text(
                "Column {name!r} holds e-mail or IP addresses, which are never kept in {role}.",
                name=column.name,
                role=option_name(role),
            )
            raise MccfError(cause, Text("Leave it out with {ignore}."))


def _find_item_names(
    free: list[ColumnProfile], table: TableProfile, assigned: dict[Column, str], recipes: dict[Column, ColumnRecipe]
) -> Column | None:
    for column, recipe in recipes.items():
        if assigned.get(column) == "attributes" and _are_item_names(recipe):
            return column
    return next((column.column for column in free if holds_item_names(column, table)), None)


def _are_item_names(recipe: ColumnRecipe) -> bool:
    return recipe.role == "attributes" and recipe.label == "name"


def _likeliest_role(column: ColumnProfile, table: TableProfile) -> tuple[str, str]:
    """Return the role of a column that is no key, and the reason."""
    for role in _OTHER_ROLES:
        weights = weigh(role, column, table)
        if sum(weights.values()) >= ENOUGH:
            return role, max(weights, key=weights.__getitem__) if role == IGNORED else _reasons_for(weights)
    if not (column.is_numeric or column.could_be_ratings):
        return IGNORED, "too many different values for a segment"
    cause = strongest_objection("criteria", column, table) or "its values don't look like ratings"
    return IGNORED, Message(cause, Text("name it in {criteria} if it is a rating"), separator="; ")


def _reasons_for(weights: dict[str, float]) -> str:
    strongest_first = sorted(weights, key=lambda reason: -weights[reason])
    return "; ".join(reason for reason in strongest_first[:_REASONS_SHOWN] if weights[reason] > 0)


def _suggest_criteria(ignored: list[ColumnProfile], table: TableProfile) -> dict[str, str]:
    near_misses = []
    for column in ignored:
        if WORTH_A_MENTION <= sum(weigh("criteria", column, table).values()) < ENOUGH and column.name:
            near_misses.append(column.name)
    if not near_misses:
        return {}
    cause = f"Left out, though they may be ratings: {listing(near_misses, most=5)}."
    return {"criteria": Message(cause, Text("If they are, name all the criteria in {criteria}."))}


def _suggest_levels(free: list[ColumnProfile]) -> dict[str, str]:
    for column in free:
        if column.holds_unknown_levels:
            return {"overall": unknown_order(column)}
    return {}


def unknown_order(column: ColumnProfile) -> Message:
    """Say that a column's answers can't be put in order, and what to do."""
    answers = listing(filter(None, column.column.values.to_pylist()))
    cause = f"The order of the answers in {column.name!r} is not known: {answers}."
    return Message(cause, Text("If it is the overall rating, give them from worst to best in {levels}."))


def _on_its_own_scale(
    outcome: ColumnProfile, table: TextTable, options: ReadOptions, recipes: dict[Column, ColumnRecipe]
) -> ColumnProfile:
    """Give an outcome's words a scale of their own, whatever those of the ratings are."""
    own_levels, _ = options.levels_in(outcome.name)
    alone = ReadOptions(missing=outcome.missing, levels={outcome.name: own_levels} if own_levels else None)
    scales = worded_scales(replace(table, columns=[outcome.column]), alone, recipes)
    worded = scales.get(outcome.column, outcome.worded if outcome.worded and outcome.worded.is_learned else None)
    return replace(outcome, worded=None if outcome.is_yes_or_no and not own_levels else worded)
