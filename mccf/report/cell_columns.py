"""Columns of words, figures and intervals, and a grid of those that hold something."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from mccf.data.ids import as_text
from mccf.report.grid import UNDEFINED, Cell, Grid

Column = tuple[str, list[Cell]]

SCORE = ".2f"
SHARE = ".0%"
_INTERVAL = "95% interval"


def filled_grid(columns: list[Column], sentences: list[str]) -> Grid:
    first, *others = columns
    filled = [first, *(column for column in others if any(map(_is_filled, column[1])))]
    rows = [list(row) for row in zip(*(cells for _, cells in filled), strict=True)]
    return Grid([name for name, _ in filled], rows, " ".join(sentences))


def _is_filled(cell: Cell) -> bool:
    return cell.text != UNDEFINED if cell.numeric else cell.text != ""


def words(name: str, values: Iterable[Any]) -> Column:
    return name, [Cell(as_text(value) if pd.notna(value) else "") for value in values]


def counts(name: str, values: pd.Series) -> Column:
    return figures(name, values, ",.0f")


def figures(name: str, values: pd.Series, spelling: str | list[str] = SCORE) -> Column:
    """`spelling` is a format, or one for each row."""
    rows = zip(values, _for_each(values, spelling), strict=True)
    return name, [Cell(f"{value:{form}}" if pd.notna(value) else UNDEFINED, True) for value, form in rows]


def intervals(lows: pd.Series, highs: pd.Series, spelling: str | list[str] = SCORE) -> Column:
    rows = zip(lows, highs, _for_each(lows, spelling), strict=True)
    texts = [f"{low:{form}} to {high:{form}}" if pd.notna(low) else UNDEFINED for low, high, form in rows]
    return _INTERVAL, [Cell(text, True) for text in texts]


def _for_each(values: pd.Series, spelling: str | list[str]) -> list[str]:
    return [spelling] * len(values) if isinstance(spelling, str) else spelling


def signed(spelling: str) -> str:
    return f"+z{spelling}"
