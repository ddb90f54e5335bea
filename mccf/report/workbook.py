"""An answer as an Excel workbook, whose numbers are numbers and whose text stays text."""

import io
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from mccf.report.answer import Answer, Block, Bullets, Facts, KeyFigures, Sentence, SheetChart, Table
from mccf.report.columns import Column, Interval, Number, Words, row_formats
from mccf.report.grid import LONGEST_UNWRAPPED
from mccf.report.sheet_charts import add_chart
from mccf.report.terminal import printable

_OPTIONS = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
_HEADER_STYLE = {"bold": True, "bottom": 2, "bg_color": "#E3EEF5", "text_wrap": True, "valign": "bottom"}
_NARROWEST_COLUMN = 12  # characters
_WIDEST_COLUMN = 48
_SUMMARY_NAME_WIDTH = 22
_SUMMARY_TEXT_WIDTH = 105
_LINE_HEIGHT = 15  # points
_A4 = 9  # Excel's code for the size of paper

# Excel's limits
_LONGEST_CELL = 32_767  # UTF-16 units
_TALLEST_ROW = 409
_EARLIEST_YEAR = 1900
_RESERVED_SHEET_NAME = "history"  # kept for tracked changes


@dataclass(frozen=True)
class Sheet:
    """A table as it is written to a worksheet."""

    name: str
    frame: pd.DataFrame
    header: list[str]
    number_format: Callable[[int, str], str]  # Excel's, by the row's position and the column's name
    caption: str = ""
    bold_rows: Collection[int] = ()
    chart: SheetChart | None = None


def answer_workbook(answer: Answer) -> bytes:
    """Return the answer as an Excel file: a summary of its text, then a sheet for each table that has a title."""
    summary = []
    sheets = []
    for block in answer.blocks():
        summary += _summary_lines(block)
        if isinstance(block, Table) and block.title and len(block.frame):
            sheets.append(_sheet(block))
    summary.sort(key=lambda line: line[0] != "Answer")  # which comes first
    return workbook(answer.title, summary, answer.labels, sheets)


def _summary_lines(block: Block) -> list[tuple[str, str]]:
    match block:
        case Sentence() if block.topic and block.text:
            return [(block.topic, block.text)]
        case Bullets() if block.topic:
            return [(block.topic, text) for text in block.texts]
        case KeyFigures():
            return [(figure.name, figure.in_full) for figure in block.figures]
        case Facts():
            return list(block.texts.items())
    return []


def _sheet(table: Table) -> Sheet:
    """Return the table's whole frame, with the headings, labels and formats of its columns."""
    frame = table.frame.drop(columns=list(table.not_in_sheet))
    if table.hide_empty:
        is_filled = frame.notna() & frame.ne("")
        frame = frame.loc[:, is_filled.any()]

    columns = _columns_by_key(table)
    header = []
    formats = {}
    labelled = {}
    for key in frame.columns:
        column = columns.get(key)
        header.append(_sheet_heading(key, column))
        if isinstance(column, Number):
            formats[key] = row_formats(frame, column.format)
        elif isinstance(column, Words):
            labelled[key] = frame[key].map(column.text_of)

    def number_format(row: int, key: str) -> str:
        return excel_format(formats[key][row]) if key in formats else "General"

    marked = table.columns[0].best if table.columns else ()
    bold_rows = {row for row, label in enumerate(frame.index) if label in marked}
    caption = table.caption_text()
    return Sheet(table.title, frame.assign(**labelled), header, number_format, caption, bold_rows, table.chart)


def _columns_by_key(table: Table) -> dict[str, Column]:
    """Return the first description of each of the frame's columns that has one. An interval describes two."""
    columns: list[Column] = []
    for column in table.columns:
        columns += column.ends() if isinstance(column, Interval) else [column]
    return {column.source: column for column in reversed(columns) if isinstance(column.source, str)}


def _sheet_heading(key: str, column: Column | None) -> str:
    if column is not None:
        return column.sheet_heading or column.heading
    words = str(key).replace("_", " ")
    return words[:1].upper() + words[1:]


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


def workbook(title: str, summary: list[tuple[str, str]], labels: Mapping[str, str], sheets: Iterable[Sheet]) -> bytes:
    """Return an Excel file with a summary of named lines, and then the sheets, each under the `labels`."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, _OPTIONS) as book:
        book.set_properties({"title": printable(title)})
        writer = _Writer(book)
        writer.write_summary(title, summary)
        for sheet in sheets:
            writer.write_sheet(sheet, labels)
    return file.getvalue()


class _Writer:
    """Adds worksheets to a workbook, and makes each cell style once."""

    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self._book = book
        self._styles: dict[str, Any] = {}

    def write_summary(self, title: str, lines: list[tuple[str, str]]) -> None:
        """Add the first worksheet, with a name and a text in each row."""
        worksheet = self._add_worksheet("Summary")
        worksheet.hide_gridlines(2)
        worksheet.set_column(0, 0, _SUMMARY_NAME_WIDTH)
        worksheet.set_column(1, 1, _SUMMARY_TEXT_WIDTH)
        _write_text(worksheet, 0, 0, title, self._style(bold=True, font_size=14))
        for row, (name, text) in enumerate(lines, start=2):
            _write_text(worksheet, row, 0, name, self._style(bold=True, text_wrap=True, valign="top"))
            _write_text(worksheet, row, 1, text, self._style(text_wrap=True, valign="top"))
            worksheet.set_row(row, _summary_row_height(name, text))

    def write_sheet(self, sheet: Sheet, labels: Mapping[str, str]) -> None:
        """Add a worksheet with the labels, the table and its caption."""
        worksheet = self._add_worksheet(sheet.name)
        for row, (name, text) in enumerate(labels.items()):
            _write_text(worksheet, row, 0, name, self._style(bold=True))
            _write_text(worksheet, row, 1, text, self._style())

        header_row = len(labels) + 1
        for column in range(len(sheet.header)):
            self._write_column(worksheet, sheet, header_row, column)
        last_row = header_row + len(sheet.frame)
        _write_text(worksheet, last_row + 2, 0, sheet.caption, self._style(italic=True))

        worksheet.set_row(header_row, 3 * _LINE_HEIGHT)
        worksheet.freeze_panes(header_row + 1, 1)
        worksheet.autofilter(header_row, 0, last_row, len(sheet.header) - 1)
        worksheet.repeat_rows(0, header_row)
        if sheet.chart and {sheet.chart.category, *sheet.chart.values} <= set(sheet.frame.columns):
            add_chart(self._book, worksheet, sheet.chart, sheet.frame, header_row)

    def _write_column(self, worksheet: Any, sheet: Sheet, header_row: int, column: int) -> None:
        values = sheet.frame.iloc[:, column]
        is_figure = values.dtype.kind in "fiuM"
        header_style = self._style(**_HEADER_STYLE, align="right" if is_figure else "left")
        _write_text(worksheet, header_row, column, sheet.header[column], header_style)
        worksheet.set_column(column, column, _NARROWEST_COLUMN if is_figure else _text_width(values))
        key = str(values.name)
        for row, value in enumerate(values):
            number_format = sheet.number_format(row, key)
            self._write_cell(worksheet, header_row + 1 + row, column, value, number_format, row in sheet.bold_rows)

    def _write_cell(self, worksheet: Any, row: int, column: int, value: Any, number_format: str, bold: bool) -> None:
        if pd.isna(value):
            return
        if isinstance(value, bool | np.bool_):
            worksheet.write_boolean(row, column, bool(value), self._style(bold=bold))
        elif isinstance(value, datetime) and value.year >= _EARLIEST_YEAR:
            worksheet.write_datetime(row, column, value, self._style(num_format="yyyy-mm-dd", bold=bold))
        elif isinstance(value, Real) and math.isfinite(value):
            worksheet.write_number(row, column, value, self._style(num_format=number_format, bold=bold))
        else:
            text = str(value)
            _write_text(worksheet, row, column, text, self._style(bold=bold, text_wrap=len(text) > LONGEST_UNWRAPPED))

    def _add_worksheet(self, name: str) -> Any:
        if name.casefold() == _RESERVED_SHEET_NAME:
            name += " table"
        worksheet = self._book.add_worksheet(name)
        worksheet.set_paper(_A4)
        worksheet.set_landscape()
        worksheet.fit_to_pages(1, 0)
        return worksheet

    def _style(self, **properties: Any) -> Any:
        key = repr(properties)
        if key not in self._styles:
            self._styles[key] = self._book.add_format(properties)
        return self._styles[key]


def _summary_row_height(name: str, text: str) -> int:
    """Return the height that the wrapped texts need, since not every spreadsheet fits a row to them."""
    name_lines = math.ceil(len(name) / _SUMMARY_NAME_WIDTH)
    text_lines = math.ceil(len(text) / _SUMMARY_TEXT_WIDTH)
    lines = max(name_lines, text_lines, 1)
    return min(lines * _LINE_HEIGHT + 3, _TALLEST_ROW)


def _text_width(values: pd.Series) -> int:
    """Return the width of a column of text. Prose gets a wide one, and wraps."""
    longest = max(len(str(value)) for value in values)
    widest = LONGEST_UNWRAPPED if longest > LONGEST_UNWRAPPED else _WIDEST_COLUMN
    return min(max(longest + 2, _NARROWEST_COLUMN), widest)


def _cut_to_a_cell(text: str) -> str:
    encoded = text.encode("utf-16-le", "replace")
    if len(encoded) < 2 * _LONGEST_CELL:
        return text
    return encoded[: 2 * (_LONGEST_CELL - 1)].decode("utf-16-le", "ignore") + "…"


def _write_text(worksheet: Any, row: int, column: int, text: str, style: Any) -> None:
    text = _cut_to_a_cell(printable(text))
    if text.startswith("<r>") and text.endswith("</r>"):
        text += " "  # XlsxWriter would take it for its own rich text, and write it as XML
    if text:
        worksheet.write_string(row, column, text, style)
