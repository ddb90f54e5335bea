"""A workbook whose numbers are numbers, and whose text stays text."""

import io
import math
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from mccf.report.answer import Answer, Block, Bullets, Facts, KeyFigures, Sentence, Table
from mccf.report.columns import Column, Interval, Number, Words, row_formats
from mccf.report.grid import LONGEST_UNWRAPPED
from mccf.report.terminal import printable

_OPTIONS = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
_HEADER = {"bold": True, "bottom": 2, "bg_color": "#E3EEF5", "text_wrap": True, "valign": "bottom"}
_NARROWEST = 12
_WIDEST = 48
_LONGEST_CELL = 32_767  # Excel's limit, in UTF-16 units
_SUMMARY_WIDTHS = (22, 105)
_LINE_HEIGHT = 15
_TALLEST_ROW = 409  # Excel's limit
_EARLIEST_YEAR = 1900  # Excel has no dates before it
_A4 = 9
_RESERVED_SHEET_NAME = "history"  # Excel keeps it for tracked changes


@dataclass(frozen=True)
class Sheet:
    name: str
    frame: pd.DataFrame
    header: list[str]
    number_format: Callable[[int, str], str]  # by row and column
    caption: str = ""
    bold_rows: Collection[int] = ()


def answer_workbook(answer: Answer) -> bytes:
    """Return the answer as an Excel file: a summary of its text, then a sheet for each table that has a title."""
    blocks = list(answer.blocks())
    summary = [line for block in blocks for line in _summary_lines(block)]
    tables = [block for block in blocks if isinstance(block, Table) and block.title and len(block.frame)]
    labels = dict(tables[0].labels) if tables else {}
    return workbook(answer.title, summary, labels, map(_sheet, tables))


def _summary_lines(block: Block) -> list[tuple[str, str]]:
    match block:
        case Sentence() if block.topic and block.text:
            return [(block.topic, str(block.text))]
        case Bullets() if block.topic:
            return [(block.topic, str(text)) for text in block.texts]
        case KeyFigures():
            return [(figure.name, figure.in_full) for figure in block.figures]
        case Facts():
            return list(block.texts.items())
    return []


def _sheet(table: Table) -> Sheet:
    frame = table.frame.drop(columns=list(table.not_in_sheet), errors="ignore")
    if table.hide_empty:
        frame = frame.loc[:, (frame.notna() & frame.ne("")).any()]
    described: dict[str, Column] = {}
    for column in table.columns:
        for part in column.ends() if isinstance(column, Interval) else [column]:
            if isinstance(part.source, str) and part.source in frame:
                described.setdefault(part.source, part)
    formats = {
        name: row_formats(frame, column.format) for name, column in described.items() if isinstance(column, Number)
    }
    worded = {name: frame[name].map(column.text_of) for name, column in described.items() if isinstance(column, Words)}
    header = [
        described[name].sheet_heading or described[name].heading if name in described else str(name) for name in frame
    ]
    bold = {row for row, label in enumerate(frame.index) if table.columns and label in table.columns[0].best}

    def number_format(row: int, name: str) -> str:
        return excel_format(formats[name][row]) if name in formats else "General"

    return Sheet(table.title, frame.assign(**worded), header, number_format, table.caption_text(), bold)


def excel_format(number_format: str) -> str:
    """Return the Excel number format that shows what a Python format specification does.

    >>> excel_format(",.0f"), excel_format("+z.1%"), excel_format("g")
    ('#,##0', '+0.0%;-0.0%;0.0%', 'General')
    """
    parts = re.fullmatch(r"(\+?)z?(,?)\.(\d+)([f%])", number_format)
    if parts is None:
        return "General"
    sign, thousands, decimals, kind = parts.groups()
    digits = "#,##0" if thousands else "0"
    if int(decimals):
        digits += "." + "0" * int(decimals)
    if kind == "%":
        digits += "%"
    return f"+{digits};-{digits};{digits}" if sign else digits


def workbook(title: str, summary: list[tuple[str, str]], labels: dict[str, str], sheets: Iterable[Sheet]) -> bytes:
    """A summary of labelled lines, then the tables, each under the `labels` that say what it is about."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, _OPTIONS) as book:
        book.set_properties({"title": printable(title)})
        writer = _Writer(book)
        writer.summary(title, summary)
        for sheet in sheets:
            writer.table(sheet, labels)
    return file.getvalue()


class _Writer:
    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self._book = book
        self._styles: dict[str, Any] = {}

    def summary(self, title: str, lines: list[tuple[str, str]]) -> None:
        page = self._page("Summary")
        page.hide_gridlines(2)
        for column, width in enumerate(_SUMMARY_WIDTHS):
            page.set_column(column, column, width)
        _write_text(page, 0, 0, title, self._style(bold=True, font_size=14))
        for row, (name, text) in enumerate(lines, 2):
            _write_text(page, row, 0, name, self._style(bold=True, text_wrap=True, valign="top"))
            _write_text(page, row, 1, text, self._style(text_wrap=True, valign="top"))
            # Not every spreadsheet fits a row to its wrapped text.
            height = max(math.ceil(len(name) / _SUMMARY_WIDTHS[0]), math.ceil(len(text) / _SUMMARY_WIDTHS[1]), 1)
            page.set_row(row, min(height * _LINE_HEIGHT + 3, _TALLEST_ROW))

    def table(self, sheet: Sheet, labels: dict[str, str]) -> None:
        page = self._page(sheet.name)
        for row, (name, text) in enumerate(labels.items()):
            _write_text(page, row, 0, name, self._style(bold=True))
            _write_text(page, row, 1, text, self._style())
        top = len(labels) + 1
        for column, ((name, values), heading) in enumerate(zip(sheet.frame.items(), sheet.header, strict=True)):
            is_figure = values.dtype.kind in "fiuM"
            _write_text(page, top, column, heading, self._style(**_HEADER, align="right" if is_figure else "left"))
            longest = 0 if is_figure else max(len(str(value)) for value in values)
            widest = LONGEST_UNWRAPPED if longest > LONGEST_UNWRAPPED else _WIDEST
            page.set_column(column, column, min(max(longest + 2, _NARROWEST), widest))
            for row, value in enumerate(values):
                number_format = sheet.number_format(row, str(name))
                self._cell(page, top + 1 + row, column, value, number_format, row in sheet.bold_rows)
        last = top + len(sheet.frame)
        _write_text(page, last + 2, 0, sheet.caption, self._style(italic=True))
        page.set_row(top, 3 * _LINE_HEIGHT)
        page.freeze_panes(top + 1, 1)
        page.autofilter(top, 0, last, len(sheet.header) - 1)
        page.repeat_rows(0, top)

    def _cell(self, page: Any, row: int, column: int, value: Any, number_format: str, bold: bool) -> None:
        if pd.isna(value):
            return
        if isinstance(value, bool | np.bool_):
            page.write_boolean(row, column, bool(value), self._style(bold=bold))
        elif isinstance(value, datetime) and value.year >= _EARLIEST_YEAR:
            page.write_datetime(row, column, value, self._style(num_format="yyyy-mm-dd", bold=bold))
        elif isinstance(value, Real) and math.isfinite(value):
            page.write_number(row, column, value, self._style(num_format=number_format, bold=bold))
        else:
            is_prose = len(str(value)) > LONGEST_UNWRAPPED
            _write_text(page, row, column, str(value), self._style(bold=bold, text_wrap=is_prose))

    def _page(self, name: str) -> Any:
        page = self._book.add_worksheet(f"{name} table" if name.casefold() == _RESERVED_SHEET_NAME else name)
        page.set_paper(_A4)
        page.set_landscape()
        page.fit_to_pages(1, 0)
        return page

    def _style(self, **properties: Any) -> Any:
        key = repr(properties)
        if key not in self._styles:
            self._styles[key] = self._book.add_format(properties)
        return self._styles[key]


def _within_a_cell(text: str) -> str:
    units = text.encode("utf-16-le", "replace")
    if len(units) < 2 * _LONGEST_CELL:
        return text
    return units[: 2 * (_LONGEST_CELL - 1)].decode("utf-16-le", "ignore") + "…"


def _write_text(page: Any, row: int, column: int, text: str, style: Any) -> None:
    text = _within_a_cell(printable(text))
    if text.startswith("<r>") and text.endswith("</r>"):
        text += " "  # XlsxWriter would take it for its own rich text, and write it as XML
    if text:
        page.write_string(row, column, text, style)
