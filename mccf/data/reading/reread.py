"""Read ratings again: with further options, or together with the rows of a later export."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mccf.data.columns import name_key, names_apart
from mccf.data.ids import as_text
from mccf.data.ratings import Ratings
from mccf.data.reading.files import Source
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.reader import ANONYMOUS, ONLY_ITEM, Reading, naming, read_table, with_items
from mccf.data.reading.roles import not_named_in
from mccf.data.reading.table import table_from_frame
from mccf.data.recipe import IGNORED, KEY_ROLES, LIST_ROLES, UNDECIDED, ColumnRecipe, Recipe
from mccf.data.side_roles import SIDE_ROLES
from mccf.data.side_tables import Snapshot


@dataclass(frozen=True)
class Rows:
    """Ratings as one flat table, with the recipe by which each of its columns came from a file."""

    frame: pd.DataFrame
    recipes: dict[str, ColumnRecipe]  # by the frame's column names

    @classmethod
    def of(cls, ratings: Ratings, side_roles: Collection[str] = tuple(SIDE_ROLES)) -> "Rows":
        """The ratings say which columns there are, since they may have been changed after they were read."""
        values = {("criteria", name): ratings.criteria_values[:, i] for i, name in enumerate(ratings.criteria)}
        for role, snapshot in ratings.side_snapshots(side_roles).items():
            values |= {(role, str(name)): cells.array for name, cells in snapshot.frame().items()}
        values |= {(role, role): cells for role, cells in _key_columns(ratings).items()}

        labels = [ratings.time_column if role == "time" else as_text(label) for role, label in values]
        names = names_apart(labels, (), "column")
        scales = {("criteria", name): ratings.criteria_scales[i] for i, name in enumerate(ratings.criteria)}
        scales["overall", "overall"] = ratings.scale
        known = {(column.role, column.label): column for column in ratings.recipe.columns}
        recipes = {}
        for name, (role, label) in zip(names, values, strict=True):
            recipe = known.get((role, label), ColumnRecipe(label, label, role))
            recipes[name] = replace(recipe, scale=scales.get((role, label)))
        return cls(pd.DataFrame(dict(zip(names, values.values(), strict=True))), recipes)

    def names(self, *roles: str) -> list[str]:
        return [name for name, recipe in self.recipes.items() if recipe.role in roles]

    def name(self, key_role: str) -> str | None:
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
    return columns


def reread(ratings: Ratings, name: str, options: ReadOptions, items: Source | None) -> Ratings:
    """Apply options to ratings as if to their file. What the options leave open stays as it is."""
    if not options.given() and items is None:
        return ratings
    options = _without_own_headings(options, ratings)
    named = [name_key(column) for column in _named_columns(options)]
    carried = {}  # tables that stay as they are, and so need not be read
    dropped = []
    for role, snapshot in ratings.side_snapshots().items():
        is_touched = any(name_key(column).startswith(tuple(named)) for column in snapshot.columns)
        if not is_touched and role in options.side_columns():
            dropped.append(role)
        elif not is_touched:
            carried[role] = snapshot
    rows = Rows.of(ratings, SIDE_ROLES.keys() - {*carried, *dropped})

    others = []
    for column in ratings.recipe.columns:
        if column.role in dropped:
            others.append(replace(column, role=IGNORED, reason=not_named_in(column.role)))
        elif not column.is_used or column.role in ("attributes", *carried):
            others.append(column)
    with naming(name):
        reading = read_rows(rows, ratings, replace(ratings.recipe, columns=others), options, carried)

    again = reading.ratings
    set_aside = Counter(ratings.about.set_aside) + Counter(again.about.set_aside)
    again = replace(
        again,
        about=replace(again.about, set_aside=dict(set_aside), first_lines=ratings.about.first_lines),
        held_out=None if ratings.held_out is None else ratings.held_out[reading.rows],
    )
    if items is not None:
        return with_items(again, items, options)
    info = ratings.item_info.combine_first(again.item_info) if options.attributes else ratings.item_info
    return replace(again, item_info=info)


def _without_own_headings(options: ReadOptions, ratings: Ratings) -> ReadOptions:
    """Drop an option such as `user="Gast"` that only says again how the file was read."""
    given = options.given()
    return ReadOptions.of({name: given[name] for name in given if given[name] != ratings.about.roles.get(name)})


def _named_columns(options: ReadOptions) -> list[str]:
    keys = [getattr(options, role) for role in KEY_ROLES if getattr(options, role)]
    return keys + [column for columns in options.lists().values() for column in columns]


def read_rows(
    rows: Rows, source: Ratings, rest: Recipe, options: ReadOptions, carried: Mapping[str, Snapshot] | None = None
) -> Reading:
    """Build ratings from rows, which take their name and notes from the source.

    `rest` is their recipe without the rows' columns. The result's `set_aside` tells only of this reading.
    """
    cells = {}
    columns = []
    for name, known in rows.recipes.items():
        levels = known.levels if _speaks_of_words(options, known) else {}
        cells[name] = _as_in_the_file(rows.frame[name], known, levels)
        columns.append(replace(known, heading=name, levels=levels, missing=[]))
    has_undecided = bool(rows.names(UNDECIDED))
    closed_roles = [*KEY_ROLES, "response_id", *(rest.closed_roles if has_undecided else LIST_ROLES)]
    # The files were checked for a change of scale when they were first read.
    file_options = {"missing": rest.file_options.get("missing", []), "scale_change": "keep"}
    following = options.following(Recipe(columns, closed_roles, file_options))
    reading = read_table(table_from_frame(pd.DataFrame(cells)), following, source.about.name, carried)

    again = reading.ratings
    read = [_under_its_heading(column, rows.recipes[column.heading]) for column in again.recipe.columns]
    given = options.following(rest)
    recipe = replace(
        rest, columns=read + rest.columns, closed_roles=given.closed_roles, file_options=given.file_options()
    )
    outdated = source.recipe.assumptions() + again.recipe.assumptions()
    notes = [note for note in source.about.notes + again.about.notes if note not in outdated]
    ignored = {column.heading or "(unnamed)": column.reason for column in recipe.columns if not column.is_used}
    about = replace(
        source.about,
        roles={column.role: column.heading for column in recipe.having(*KEY_ROLES)},
        ignored=ignored,
        set_aside=again.about.set_aside,
        anonymous=again.about.anonymous,
        notes=list(dict.fromkeys(recipe.assumptions() + notes)),
    )
    return replace(reading, ratings=replace(again, about=about, recipe=recipe))


def _speaks_of_words(options: ReadOptions, recipe: ColumnRecipe) -> bool:
    """Whether an option names one of the column's worded answers."""
    return any(word.lower() in recipe.levels for word in [*(options.levels or ()), *(options.missing or ())])


def _as_in_the_file(values: pd.Series, recipe: ColumnRecipe, levels: dict[str, int]) -> pd.Series:
    """Undo a reversal, and put these levels back into words, so that an option means what it would for the file."""
    if recipe.reverse and recipe.scale:
        values = pd.Series(recipe.scale.mirror(values.to_numpy()))
    if not levels:
        return values
    words = values.map({float(number): answer for answer, number in levels.items()})
    return words.astype(object).fillna(values)


def _under_its_heading(read: ColumnRecipe, original: ColumnRecipe) -> ColumnRecipe:
    missing = list(dict.fromkeys(original.missing + read.missing))
    return replace(read, heading=original.heading, levels=read.levels or original.levels, missing=missing)
