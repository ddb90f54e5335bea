"""Lay the rows of a later export below those of a data set, in the same columns and on the same scales."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mccf.data.columns import disambiguate_names, name_key
from mccf.data.datasets.rescaling import Rescaling
from mccf.data.datasets.responses import Responses
from mccf.data.ratings import duplicate_ids
from mccf.data.reading.reread import FlatRatings
from mccf.data.reading.roles import ROLE_NAMES
from mccf.data.recipe import IGNORED, KEY_ROLES, RATING_ROLES, UNDECIDED, ColumnRecipe
from mccf.errors import MccfError
from mccf.messages import Text

_NUMERIC_ROLES = (*RATING_ROLES, "outcomes")


@dataclass(frozen=True)
class Stack:
    """The data set's rows and then the export's, each in the order of their files. Every blank is NaN."""

    rows: FlatRatings
    ids: pd.Series  # the response ids
    first_new: int
    lines: np.ndarray  # of the export's rows
    shared: list[str]  # the columns that both have
    new_columns: list[ColumnRecipe]  # the export's
    notes: list[str]

    @classmethod
    def of(cls, old: Responses, new: Responses, other_scale: str | None) -> "Stack":
        old_rows, old_ids = _in_file_order(old)
        new_rows, new_ids = _in_file_order(new)
        new_rows = _renamed(new_rows, old_rows)
        _settle_undecided(old_rows, new_rows, new)
        rescaling = Rescaling(old_rows, new_rows, other_scale)
        rescaling.apply()
        notes = rescaling.notes + _restore_zeros(old_rows, new_rows)

        shared = [name for name in old_rows.recipes if name in new_rows.recipes]
        recipes = old_rows.recipes | new_rows.recipes
        for name in shared:  # an export of numbers doesn't undo what the words mean
            recipes[name] = replace(recipes[name], levels=recipes[name].levels or old_rows.recipes[name].levels)
        frame = pd.concat([old_rows.frame, new_rows.frame], ignore_index=True)
        ids = pd.concat([old_ids, new_ids], ignore_index=True)
        return cls(
            rows=FlatRatings(frame, recipes),
            ids=ids,
            first_new=len(old.ratings),
            lines=np.sort(new.lines),
            shared=shared,
            new_columns=list(new_rows.recipes.values()),
            notes=list(dict.fromkeys(notes)),
        )


def _in_file_order(responses: Responses) -> tuple[FlatRatings, pd.Series]:
    rows = FlatRatings.of(responses.ratings)
    recipe = responses.ratings.recipe
    for column in recipe.having(UNDECIDED):
        if column.heading in responses.undecided:
            (name,) = disambiguate_names([column.heading], rows.recipes, "column")
            rows.frame[name] = responses.undecided[column.heading]
            rows.recipes[name] = column

    for name in rows.names("segments", "text", UNDECIDED):  # categories differ from file to file
        rows.frame[name] = _as_strings(rows.frame[name])
    for name in rows.names("user", "item"):
        duplicates = duplicate_ids(responses.ratings, rows.recipes[name].role)
        if duplicates:
            rows.frame[name] = rows.frame[name].replace(duplicates)

    places = {column.heading: place for place, column in enumerate(recipe.columns)}
    names = sorted(rows.recipes, key=lambda name: places.get(rows.recipes[name].heading, len(places)))
    order = np.argsort(responses.lines, kind="stable")
    frame = rows.frame[names].take(order).reset_index(drop=True)
    ids = pd.Series(np.nan, frame.index, "str") if responses.ids is None else responses.ids.take(order)
    return FlatRatings(frame, {name: rows.recipes[name] for name in names}), ids


def _as_strings(cells: pd.Series) -> pd.Series:
    """Return the cells as plain text, with NaN for every blank."""
    if isinstance(cells.dtype, pd.CategoricalDtype):  # far quicker than `astype`
        categories = cells.cat.categories.astype("str").array
        cells = pd.Series(categories.take(cells.cat.codes.to_numpy(), allow_fill=True))
    return cells.astype("str").replace("", np.nan)


def _renamed(new: FlatRatings, old: FlatRatings) -> FlatRatings:
    """Give the export's columns the data set's names: a key column by its role, and any other by its heading."""
    old_names = {recipe.identity: name for name, recipe in old.recipes.items()}
    names: dict[str, str] = {}
    for name, recipe in new.recipes.items():
        (free_name,) = disambiguate_names([name], [*old.recipes, *names.values()], "file")
        names[name] = old_names.pop(recipe.identity, free_name)
    return FlatRatings(new.frame.rename(columns=names), {names[name]: recipe for name, recipe in new.recipes.items()})


def _settle_undecided(old: FlatRatings, new: FlatRatings, export: Responses) -> None:
    """Give the data set's undecided columns the roles that the export shows. No other role may change."""
    in_export = {name_key(column.heading): column for column in export.ratings.recipe.columns}
    for name, before in list(old.recipes.items()):
        after = new.recipes.get(name) or in_export.get(name_key(before.heading))
        if after is None or after.role == before.role:
            continue
        if before.role != UNDECIDED:
            if after.role != IGNORED:
                raise MccfError(
                    f"Column {before.heading!r} has the role {_role_name(before)} in the data set, and "
                    f"{_role_name(after)} in the file.",
                    Text("Read it alike, or leave it out with {ignore}."),
                )
        elif after.role in (IGNORED, *KEY_ROLES):
            del old.recipes[name], old.frame[name]
        else:
            old.recipes[name] = after
            if after.role in _NUMERIC_ROLES:
                old.frame[name] = _as_numbers(old.frame[name], after)


def _role_name(recipe: ColumnRecipe) -> str:
    return ROLE_NAMES.get(recipe.role, recipe.role).lower()


def _as_numbers(cells: pd.Series, recipe: ColumnRecipe) -> np.ndarray:
    cells = cells.mask(cells.isin(recipe.missing))
    numbers = cells.str.lower().map(recipe.levels).fillna(pd.to_numeric(cells, errors="coerce")).to_numpy(float)
    return recipe.scale.mirror(numbers) if recipe.reverse and recipe.scale else numbers


def _restore_zeros(old: FlatRatings, new: FlatRatings) -> list[str]:
    """Pad the ids that a spreadsheet has read as numbers, if the other side shows the width that they all had."""
    notes = []
    for name in old.names("user", "item"):
        for padded, bare in ((old, new), (new, old)):
            width = _padded_width(padded.frame[name].dropna())
            ids = bare.frame[name].dropna()
            are_numbers = width and ids.str.fullmatch(f"0|[1-9][0-9]{{0,{width - 1}}}").all()
            if are_numbers and len(short := ids[ids.str.len() < width]):
                bare.frame[name] = bare.frame[name].str.zfill(width)
                first = short.iloc[0]
                heading = bare.recipes[name].heading
                notes.append(f"Ids in {heading!r} had lost their zeros, so {first} is read as {first.zfill(width)}.")
    return notes


def _padded_width(ids: pd.Series) -> int:
    """The width of ids that are all digits and padded with zeros, or else 0."""
    if not ids.str.startswith("0").any():
        return 0
    width = len(ids.iloc[0])
    return width if ids.str.fullmatch(f"[0-9]{{{width}}}").all() else 0
