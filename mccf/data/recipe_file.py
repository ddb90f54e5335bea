"""A recipe as a TOML file, which people save, edit and give to the reader."""

import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from mccf.data.ids import as_text
from mccf.data.recipe import IGNORED, KEY_ROLES, LIST_ROLES, UNDECIDED, ColumnRecipe, Recipe
from mccf.data.scale_text import parse_scale
from mccf.errors import MccfError, check_choice
from mccf.messages import Text
from mccf.storage.files import PathLike, replacing

_FORMAT = 1
_ROLES = (*KEY_ROLES, *LIST_ROLES, IGNORED, UNDECIDED)
_OPENING = f"""# How mccf reads a file. Edit it, and give it as --recipe FILE or recipe="FILE".
# A column's role is one of: {", ".join(_ROLES[:-1])}.
# It may have a label, a scale = "1 to 5", levels = ["poor", "good"], missing = [0, "n/a"] and reverse = true.
"""


class _Column(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    heading: str
    role: str
    label: str = ""
    scale: str | tuple[float, float] = ""
    levels: dict[str, int] | list[str] = {}
    missing: list[str | int | float] = []
    reverse: bool = False
    separator: str = ""
    tick_box: bool = False


class _File(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    format: int
    response_id: str | None = None
    closed_roles: list[str] = []
    options: dict[str, Any] = {}
    column: list[_Column] = []


def recipe_text(recipe: Recipe) -> str:
    """Return a recipe as TOML, with its columns in the order of their file."""
    tables = []
    for column in recipe.file_columns:
        has_own_label = column.role in LIST_ROLES and column.label != column.heading
        entry = _Column(
            heading=column.heading,
            role=column.role,
            label=column.label if has_own_label else "",
            scale=" to ".join(map(as_text, column.scale or ())),
            levels=_levels_entry(column.levels),
            missing=list(column.missing),
            reverse=column.reverse,
            separator=column.separator,
            tick_box=column.is_tick_box,
        )
        tables.append("\n[[column]]\n" + _as_toml(entry).replace("\n[levels]\n", "[column.levels]\n"))
    top = _File(_FORMAT, recipe.response_id, recipe.closed_roles, recipe.file_options)
    return _OPENING + _as_toml(top) + "".join(tables)


def _levels_entry(levels: dict[str, int]) -> dict[str, int] | list[str]:
    """Return the answers from the worst, with their numbers unless those are simply 1, 2 and so on."""
    answers = sorted(levels, key=levels.__getitem__)
    is_plain = bool(levels) and sorted(levels.values()) == list(range(1, len(levels) + 1))
    return answers if is_plain else {answer: levels[answer] for answer in answers}


def _as_toml(record: msgspec.Struct) -> str:
    return tomli_w.dumps(msgspec.to_builtins(record))


def save_recipe(recipe: Recipe, path: PathLike) -> None:
    """Write a recipe to a file, whole or not at all."""
    with replacing(Path(path).expanduser()) as draft:
        draft.write_text(recipe_text(recipe), encoding="utf-8")


def load_recipe(path: PathLike) -> Recipe:
    """Open a recipe's file."""
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise MccfError(
            Text("{recipe} names {path!r}, which can't be read: {why}.", path=str(path), why=error.strerror)
        ) from error
    return parse_recipe(content, Path(path).name)


def parse_recipe(content: bytes, name: str) -> Recipe:
    """Return the recipe in a file's content, or say what is wrong with it."""
    try:
        stored = msgspec.convert(tomllib.loads(content.decode("utf-8-sig")), _File)
        if stored.format > _FORMAT:
            raise MccfError("It is from a newer release of mccf.")
        columns = [_column_recipe(column, position) for position, column in enumerate(stored.column)]
        _check_no_repeats(columns)
    except (ValueError, msgspec.ValidationError) as error:  # an MccfError is a ValueError too
        raise MccfError(f"The recipe {name} can't be used. {str(error).rstrip('.')}.") from error
    return Recipe(columns, stored.closed_roles, stored.options, stored.response_id)


def _column_recipe(column: _Column, position: int) -> ColumnRecipe:
    check_choice(f"role of {column.heading!r}:", column.role, _ROLES)
    levels = column.levels
    if isinstance(levels, list):
        levels = {answer: number for number, answer in enumerate(levels, 1)}
    return ColumnRecipe(
        heading=column.heading,
        label=column.role if column.role in KEY_ROLES else column.label or column.heading,
        role=column.role,
        reason="as the recipe says",
        scale=parse_scale(column.scale) if column.scale else None,
        levels={answer.lower(): number for answer, number in levels.items()},
        missing=list(map(as_text, column.missing)),
        reverse=column.reverse,
        separator=column.separator,
        is_tick_box=column.tick_box,
        position=position,
    )


def _check_no_repeats(columns: list[ColumnRecipe]) -> None:
    for role, count in Counter(column.role for column in columns).items():
        if role in KEY_ROLES and count > 1:
            raise MccfError(f"{count} columns have the role {role!r}, which only one can have.")
    for heading, count in Counter(column.heading for column in columns).items():
        if heading and count > 1:
            raise MccfError(f"The column {heading!r} is there {count} times.")
