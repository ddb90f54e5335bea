"""Read ratings again: with further options, or together with the rows of a later export."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.columns import disambiguate_names, name_key
from mccf.data.ids import as_text
from mccf.data.ratings import ANONYMOUS, Ratings
from mccf.data.reading.files import Source
from mccf.data.reading.options import ReadOptions, by_column
from mccf.data.reading.proposal import ignored_columns
from mccf.data.reading.reader import ONLY_ITEM, ReadResult, errors_about, read_table, with_items
from mccf.data.reading.roles import not_named_in
from mccf.data.reading.table import table_from_frame
from mccf.data.recipe import IGNORED, KEY_ROLES, LIST_ROLES, UNDECIDED, ColumnRecipe, Recipe
from mccf.data.side_roles import SIDE_ROLES
from mccf.data.side_tables import Snapshot
from mccf.errors import MccfError
from mccf.messages import Text


@dataclass(frozen=True)
class FlatRatings:
    """Ratings as one flat table, with the recipe by which each of its columns came from a file."""

    frame: pd.DataFrame
    recipes: dict[str, ColumnRecipe]  # by the frame's column names

    @classmethod
    def of(cls, ratings: Ratings, side_roles: Collection[str] = tuple(SIDE_ROLES)) -> "FlatRatings":
        """Flatten ratings. They, not their recipe, say which columns there are, since they may have been changed."""
        # Each dict is by role and label.
        values: dict[tuple[str, str], Any] = {}
        scales = {("overall", "overall"): ratings.scale}
        for position, criterion in enumerate(ratings.criteria):
            values["criteria", criterion] = ratings.criteria_values[:, position]
            scales["criteria", criterion] = ratings.criteria_scales[position]
        for role, snapshot in ratings.side_snapshots(side_roles).items():
            for side_column, cells in snapshot.frame().items():
                values[role, str(side_column)] = cells.array
        for role, key_cells in _key_columns(ratings).items():
            values[role, role] = key_cells
        remembered = {(column.role, column.label): column for column in ratings.recipe.columns}

        labels = [ratings.time_column if role == "time" else as_text(label) for role, label in values]
        columns = {}
        recipes = {}
        for name, (role, label) in zip(disambiguate_names(labels, (), "column"), values, strict=True):
            columns[name] = values[role, label]
            recipe = remembered.get((role, label), ColumnRecipe(label, label, role))
            recipes[name] = replace(recipe, scale=scales.get((role, label)))
        return cls(pd.DataFrame(columns), recipes)

    def names(self, *roles: str) -> list[str]:
        """Return the frame's columns that have any of these roles."""
        return [name for name, recipe in self.recipes.items() if recipe.role in roles]

    def name(self, key_role: str) -> str | None:
        """Return the frame's column that has this key role, if there is one."""
        return next(iter(self.names(key_role)), None)


def _key_columns(ratings: Ratings) -> dict[str, np.ndarray | pd.api.extensions.ExtensionArray]:
    user_ids = ratings.user_ids
    if ratings.about.anonymous:  # their numbers are ours, and hold only within one reading
        user_ids = user_ids.where(~user_ids.str.startswith(ANONYMOUS))
    columns = {}
    if "user" in ratings.about.roles or user_ids.notna().any():
        columns["user"] = user_ids.take(ratings.users).array
    if "item" in ratings.about.roles or ratings.item_ids[:2].tolist() != [ONLY_ITEM]:
        columns["item"] = ratings.item_ids.take(ratings.items).array
    if ratings.has_overall:
        columns["overall"] = ratings.overall
    if ratings.times is not None:
        columns["time"] = ratings.times
    if ratings.weights is not None:
        columns["weight"] = ratings.weights
    return columns


def reread(ratings: Ratings, name: str, options: ReadOptions, items: Source | None) -> Ratings:
    """Apply options to ratings as if to their file. What the options leave open stays as it is."""
    if not options.given() and items is None:
        return ratings
    if options.recipe is not None:
        raise MccfError(Text("{recipe} says how to read a file, and {name} has been read already.", name=name))
    options = _without_redundant_options(options, ratings)
    carried, dropped = _unnamed_side_data(ratings, options)
    rows = FlatRatings.of(ratings, SIDE_ROLES.keys() - {*carried, *dropped})

    unread_columns = []
    for column in ratings.recipe.columns:
        if column.role in dropped or (column.role == "ticks" and "segments" in dropped):
            unread_columns.append(replace(column, role=IGNORED, reason=not_named_in(column.role)))
        elif not column.is_used or column.role in ("attributes", "ticks", *carried):
            unread_columns.append(column)
    with errors_about(name):
        reading = read_rows(rows, ratings, replace(ratings.recipe, columns=unread_columns), options, carried)

    new_ratings = reading.ratings
    set_aside = Counter(ratings.about.set_aside) + Counter(new_ratings.about.set_aside)
    new_ratings = replace(
        new_ratings,
        about=replace(new_ratings.about, set_aside=dict(set_aside), first_lines=ratings.about.first_lines),
        held_out=None if ratings.held_out is None else ratings.held_out[reading.rows],
    )
    if items is not None:
        return with_items(new_ratings, items, options)
    if options.attributes:
        return replace(new_ratings, item_info=ratings.item_info.combine_first(new_ratings.item_info))
    return replace(new_ratings, item_info=ratings.item_info)


def _unnamed_side_data(ratings: Ratings, options: ReadOptions) -> tuple[dict[str, Snapshot], list[str]]:
    """Sort out the side tables of which the options name no column, and which therefore need not be read again.

    Return those that stay as they are, by role, and the roles that the options give to other columns.
    """
    prefixes = tuple(name_key(ratings.recipe.label_of(name)) for name in _named_columns(options))
    carried = {}
    dropped = []
    for role, snapshot in ratings.side_snapshots().items():
        is_all_there_is = role == "text" and not (ratings.has_overall or ratings.criteria)
        if is_all_there_is or any(name_key(column).startswith(prefixes) for column in snapshot.columns):
            continue
        if role in options.side_columns():
            dropped.append(role)
        else:
            carried[role] = snapshot
    return carried, dropped


def _without_redundant_options(options: ReadOptions, ratings: Ratings) -> ReadOptions:
    """Drop an option such as `user="Gast"` that only says again how the file was read."""
    headings = ratings.about.roles
    return ReadOptions.of({name: value for name, value in options.given().items() if value != headings.get(name)})


def _named_columns(options: ReadOptions) -> list[str]:
    named = [getattr(options, role) for role in KEY_ROLES if getattr(options, role)]
    for columns in options.columns_by_role().values():
        named += columns
    for value in options.given().values():
        if isinstance(value, Mapping):
            named += filter(None, value)
    return named


def read_rows(
    rows: FlatRatings,
    source: Ratings,
    base_recipe: Recipe,
    options: ReadOptions,
    carried: Mapping[str, Snapshot] | None = None,
) -> ReadResult:
    """Build ratings from rows, which take their name and notes from the source.

    `base_recipe` is their recipe without the rows' columns. The result's `set_aside` tells only of this reading.
    """
    cells = {}
    columns = []
    for name, column_recipe in rows.recipes.items():
        levels = column_recipe.levels if _names_a_level(options, column_recipe) else {}
        cells[name] = _as_in_the_file(rows.frame[name], column_recipe, levels)
        columns.append(replace(column_recipe, heading=name, levels=levels, missing=[], is_tick_box=False))
    has_undecided = bool(rows.names(UNDECIDED))
    closed_roles = [*KEY_ROLES, "response_id", *(base_recipe.closed_roles if has_undecided else LIST_ROLES)]
    # The files were checked for a change of scale and for duplicates when they were first read.
    file_options = {"missing": base_recipe.file_options.get("missing", []), "scale_change": "keep"}
    file_options["duplicates"] = "keep"
    following = options.with_recipe(Recipe(columns, closed_roles, file_options))
    table = table_from_frame(pd.DataFrame(cells))
    # An option may name a column by its label, or by its heading in the file.
    headed = [replace(column, first_heading=rows.recipes[column.name].heading) for column in table.columns]
    table = replace(table, columns=headed)
    reading = read_table(table, following, source.about.name, carried)

    new_ratings = reading.ratings
    read_columns = [
        _with_original_heading(column, rows.recipes[column.heading]) for column in new_ratings.recipe.columns
    ]
    given = options.with_recipe(base_recipe)
    recipe = replace(
        base_recipe,
        columns=read_columns + base_recipe.columns,
        closed_roles=given.closed_roles,
        file_options=given.file_options(),
    )
    outdated = source.recipe.assumptions() + new_ratings.recipe.assumptions()
    notes = [note for note in source.about.notes + new_ratings.about.notes if note not in outdated]
    about = replace(
        source.about,
        roles={column.role: column.heading for column in recipe.having(*KEY_ROLES)},
        ignored=ignored_columns(recipe),
        set_aside=new_ratings.about.set_aside,
        anonymous=new_ratings.about.anonymous,
        notes=list(dict.fromkeys(recipe.assumptions() + notes)),
        suggestions={role: text for role, text in source.about.suggestions.items() if role not in options.given()},
    )
    return replace(reading, ratings=replace(new_ratings, about=about, recipe=recipe))


def _names_a_level(options: ReadOptions, recipe: ColumnRecipe) -> bool:
    """Tell whether an option names one of the column's worded answers."""
    lists = [*by_column(options.levels or ()).values(), *by_column(options.missing or ()).values()]
    return any(word.lower() in recipe.levels for words in lists for word in words)


def _as_in_the_file(values: pd.Series, recipe: ColumnRecipe, levels: dict[str, int]) -> pd.Series:
    """Undo a reversal, and put these levels back into words, so that an option means what it would for the file."""
    if recipe.reverse and recipe.scale:
        values = pd.Series(recipe.scale.mirror(values.to_numpy()))
    if not levels:
        return values
    words = values.map({float(number): answer for answer, number in levels.items()})
    return words.astype(object).fillna(values)


def _with_original_heading(new_recipe: ColumnRecipe, original: ColumnRecipe) -> ColumnRecipe:
    """Return a column's new recipe under the heading that it has in the file, with what was known of it before."""
    missing = list(dict.fromkeys(original.missing + new_recipe.missing))
    return replace(
        original,
        label=new_recipe.label,
        role=new_recipe.role,
        reason=original.reason if new_recipe.role == original.role else new_recipe.reason,
        scale=new_recipe.scale,
        levels=new_recipe.levels or original.levels,
        missing=missing,
        reverse=new_recipe.reverse,
    )
