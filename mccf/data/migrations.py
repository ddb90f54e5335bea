"""Bring the header of stored ratings up to the present format."""

import ast
import re
from dataclasses import asdict
from typing import Any

from mccf.data.columns import name_key
from mccf.data.recipe import IGNORED, UNDECIDED, ColumnRecipe, Recipe
from mccf.data.scale import Scale

Header = dict[str, Any]

_QUOTED = r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""  # text as `repr` writes it


def upgrade_ratings(header: Header) -> Header:
    if header["format"] < 2:
        header = _from_format_1(header)
    if header["format"] < 3:
        header = _from_format_2(header)
    return header


def _from_format_1(header: Header) -> Header:
    """Format 1 had no side tables, held the command's flags, and listed attributes among the ignored columns."""
    about = {name: value for name, value in header["about"].items() if name != "arguments"}
    about["ignored"] = {name: why for name, why in about["ignored"].items() if not why.startswith("kept as an attr")}
    return {**header, "about": about, "side": {}}


def _from_format_2(header: Header) -> Header:
    """Format 2 had no recipe. Its notes tell which columns were reversed, and how worded answers were numbered."""
    about = header["about"]

    def rating_column(heading: str, label: str, role: str, ends: list[float]) -> ColumnRecipe:
        scale = Scale(*ends)
        levels = _noted_levels(about["notes"], scale)
        is_reversed = name_key(heading) in _noted_reversals(about["notes"])
        return ColumnRecipe(heading, label, role, scale=scale, levels=levels, reverse=is_reversed)

    columns = [ColumnRecipe(heading, role, role) for role, heading in about["roles"].items() if role != "overall"]
    if "overall" in about["roles"]:
        columns.append(rating_column(about["roles"]["overall"], "overall", "overall", header["scale"]))
    for label, ends in zip(header["criteria"], header["criteria_scales"], strict=True):
        columns.append(rating_column(label.removesuffix(" (criterion)"), label, "criteria", ends))
    for role, table in header["side"].items():
        columns += [ColumnRecipe(name, name, role) for name in table["columns"]]
    for name, reason in about["ignored"].items():
        role = UNDECIDED if reason in ("empty", "the same on every row") else IGNORED
        columns.append(ColumnRecipe(name, name, role, reason))
    return {**header, "recipe": asdict(Recipe(columns, min_ratings=about.get("min_ratings", 1)))}


def _noted_reversals(notes: list[str]) -> set[str]:
    matches = (re.match(f"{_QUOTED} was reversed, ", note) for note in notes)
    return {name_key(ast.literal_eval(match[1])) for match in matches if match}


def _noted_levels(notes: list[str], scale: Scale) -> dict[str, int]:
    """The notes don't say which columns were worded, so a column gets all the levels that fit its scale."""
    levels: dict[str, int] = {}
    for note in notes:
        if note.startswith("In worded ratings, "):
            numbered = re.findall(rf"(\d+) is {_QUOTED}", note)
            noted = {ast.literal_eval(answer): int(number) for number, answer in numbered}
            if scale.low == 1 and max(noted.values(), default=0) <= scale.high:
                levels |= noted
    return levels
