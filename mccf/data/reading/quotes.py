"""Quotes that run over lines: real text with line breaks, or a stray quote that would swallow rows."""

import csv
import re

from mccf.data.reading.table import is_number, is_word
from mccf.errors import MccfError

LINE_END = re.compile(r"\r\n|\r|\n")
QUOTE_ADVICE = 'Close or remove the quote. One that belongs to the text is written twice, in a quoted cell: "32"" TV".'


def check_quotes(cells: list[str], lines: list[str], first_line: int, delimiter: str, width: int) -> None:
    """Refuse a row of several `lines` that a stray quote has made out of several rows."""
    if _closes_mid_cell(lines, delimiter) or _holds_rows(cells, lines[0], delimiter, width):
        raise MccfError(
            f"On line {first_line}, a stray quote opens a cell that would swallow the rows "
            f"up to line {first_line + len(lines) - 1}. {QUOTE_ADVICE}"
        )


def _closes_mid_cell(lines: list[str], delimiter: str) -> bool:
    # A space after the closing quote is only untidy.
    tidy = [re.sub('" +', '"', line) if '" ' in line else line for line in lines]
    try:
        next(csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return False


def _holds_rows(cells: list[str], first_line: str, delimiter: str, width: int) -> bool:
    """Whether the lines would make two full rows or more without the quotes. A row's own cells can make one."""
    rows: list[list[str]] = [[]]
    for cell in cells:
        if "\n" in cell or "\r" in cell:
            first, *others = (line.split(delimiter) for line in LINE_END.split(cell))
            rows[-1] += first
            rows += others
        else:
            rows[-1].append(cell)
    full = [row for row in rows if len(row) >= width and not any(row[width:])]
    if len(full) < 2:
        return False
    # Prose has a space after its commas. Rows have none, unless the file is typed that way.
    if f"{delimiter} " not in first_line.partition('"')[0] and delimiter != "\t":
        full = [row for row in full if not any(cell.startswith(" ") for cell in row[1:])]
    numeric = [position for position, cell in enumerate(cells) if is_number(cell.strip())]
    if numeric and len(cells) == width:
        full = [row for row in full if not all(is_word(row[position].strip()) for position in numeric)]
    return len(full) >= 2


def last_row_end(block: bytes, delimiter: str) -> int:
    """Just past the last line end that is not inside quotes, or 0. The block starts with a row."""
    mark = b"\n" if b"\n" in block else b"\r"
    end = block.rfind(mark) + 1
    if b'"' not in block:
        return end
    single = block.replace(b'""', b"  ")  # a doubled quote neither opens nor closes a cell
    while _is_inside_quotes(single, end, delimiter):
        end = block.rfind(mark, 0, single.rfind(b'"', 0, end)) + 1
    return end


def _is_inside_quotes(text: bytes, position: int, delimiter: str) -> bool:
    """A quote in mid-cell closes the cell or is plain text, so none is open after it. Later ones take turns."""
    inside = False
    while (position := text.rfind(b'"', 0, position)) >= 0:
        before = position - 1
        while before >= 0 and text[before] == ord(" "):
            before -= 1
        if before >= 0 and chr(text[before]) not in (delimiter, "\r", "\n"):
            break
        inside = not inside
    return inside
