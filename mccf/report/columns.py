"""Descriptions of a table's columns: which values each shows, under what heading, and in which format."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, TypeAlias

import pandas as pd

from mccf.data.ids import as_text
from mccf.report.grid import UNDEFINED, Cell

# The name of one of the frame's columns. A series with the frame's index is shown too, but is in no data file.
Source: TypeAlias = str | pd.Series
# A format specification such as ".2f", or a series with the frame's index that holds one for each row.
Format: TypeAlias = str | pd.Series

SCORE = ".2f"
SHARE = ".0%"
COUNT = ",.0f"


def signed(number_format: Any) -> Any:
    """Return the format, or the series of formats, with a sign in front and no negative zero.

    >>> format(-0.001, signed(".2f"))
    '+0.00'
    """
    return "+z" + number_format


@dataclass(frozen=True, eq=False)
class Column:
    """The base of all kinds of column: where its values come from, its heading, and its marks."""

    source: Source
    heading: str
    _: KW_ONLY
    help: str = ""  # shown when the pointer rests on the heading
    on_screen: bool = True  # if not, this only describes the column for the workbook
    sheet_heading: str = ""  # in the workbook, where it differs
    best: Collection[Hashable] = ()  # the index labels of the rows to mark
    tied: Collection[Hashable] = ()  # those that can't be told from the best

    def cells(self, frame: pd.DataFrame) -> list[Cell]:
        """Return a cell for each row of the frame, with its marks."""
        cells = self._unmarked_cells(frame)
        best = set(self.best)
        tied = set(self.tied)
        if not best and not tied:
            return cells
        rows = zip(frame.index, cells, strict=True)
        return [replace(cell, best=row in best, tied=row in tied) for row, cell in rows]

    def _unmarked_cells(self, frame: pd.DataFrame) -> list[Cell]:
        """Return the formatted value of each row. Each kind of column defines this."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Words(Column):
    """A column of text. `label` turns each value into what people read, such as a method's name into its label."""

    label: Callable[[Any], str] = as_text

    def _unmarked_cells(self, frame: pd.DataFrame) -> list[Cell]:
        return [Cell(self.text_of(value)) for value in _values(frame, self.source)]

    def text_of(self, value: Any) -> str:
        """Return the value's label, or nothing if it is missing."""
        return "" if _is_missing(value) else self.label(value)


@dataclass(frozen=True, eq=False)
class Number(Column):
    """A column of numbers. With `spread`, each is shown as mean ± spread."""

    format: Format = SCORE
    _: KW_ONLY
    spread: Source | None = None

    def _unmarked_cells(self, frame: pd.DataFrame) -> list[Cell]:
        formats = row_formats(frame, self.format)
        values = _values(frame, self.source)
        texts = list(map(_number_text, values, formats))
        spreads = [""] * len(texts)
        if self.spread is not None:
            spreads = list(map(_spread_text, _values(frame, self.spread), formats))
        return [Cell(text, True, spread) for text, spread in zip(texts, spreads, strict=True)]


@dataclass(frozen=True, eq=False)
class Count(Number):
    """A column of whole numbers, such as 1,204."""

    format: Format = COUNT


@dataclass(frozen=True, eq=False)
class Share(Number):
    """A column of fractions, shown as percentages."""

    format: Format = SHARE


@dataclass(frozen=True, eq=False)
class Interval(Column):
    """Two columns, shown as one: "3.10 to 3.40". `source` is the lower end.

    The workbook has a column for each end, headed "95% low" and "95% high" after any `sheet_heading`.
    """

    high: Source
    format: Format = SCORE
    _: KW_ONLY
    heading: str = "95% interval"
    end_headings: tuple[str, str] = ("95% low", "95% high")

    def _unmarked_cells(self, frame: pd.DataFrame) -> list[Cell]:
        lows = _values(frame, self.source)
        highs = _values(frame, self.high)
        texts = list(map(_interval_text, lows, highs, row_formats(frame, self.format)))
        return [Cell(text, numeric=True) for text in texts]

    def ends(self) -> list[Number]:
        """Return the two ends as columns of their own."""
        prefix = f"{self.sheet_heading}, " if self.sheet_heading else ""
        low_heading, high_heading = self.end_headings
        return [
            Number(self.source, prefix + low_heading, self.format),
            Number(self.high, prefix + high_heading, self.format),
        ]


@dataclass(frozen=True, eq=False)
class Mixed(Column):
    """A column whose values are each formatted by their type: text, whole numbers, or decimals with `digits`."""

    digits: int = 4

    def _unmarked_cells(self, frame: pd.DataFrame) -> list[Cell]:
        return [Cell.of(value, self.digits) for value in _values(frame, self.source)]


def row_formats(frame: pd.DataFrame, number_format: Format) -> list[str]:
    """Return the format of each row of the frame."""
    if isinstance(number_format, str):
        return [number_format] * len(frame)
    return _values(frame, number_format)


def _values(frame: pd.DataFrame, source: Source) -> list[Any]:
    if not isinstance(source, pd.Series):
        return frame[source].tolist()
    if source.index.equals(frame.index):
        return source.tolist()
    return source.loc[frame.index].tolist()


def _is_missing(value: Any) -> bool:
    return not isinstance(value, list | tuple | dict) and bool(pd.isna(value))


def _number_text(value: Any, number_format: str) -> str:
    return UNDEFINED if _is_missing(value) else format(value, number_format)


def _spread_text(spread: Any, number_format: str) -> str:
    return "" if _is_missing(spread) else format(spread, number_format.removeprefix("+"))


def _interval_text(low: Any, high: Any, number_format: str) -> str:
    return UNDEFINED if _is_missing(low) else f"{low:{number_format}} to {high:{number_format}}"
