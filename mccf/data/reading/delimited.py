"""Parse CSV, TSV and their relatives, in blocks of whole rows, and refuse a stray quote that would swallow rows."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from mccf.data.reading.counting import count, count_line_ends
from mccf.data.reading.distinct import seldom_repeat
from mccf.data.reading.headers import HEADER_SEARCH_ROWS, Header, bare_name, find_header
from mccf.data.reading.short_cells import ShortCells, split_short_cells
from mccf.data.reading.table import Column, TextTable, is_filled, is_number, is_word, table_from_rows, usual_width
from mccf.errors import MccfError

_DELIMITERS = ",;\t|"
_DOUBLE_COLON = "\x1f"  # stands for MovieLens' "::", since the parsers take one character
_SPACED_RATING = re.compile(r"\w+ \w+( -?[\d.]+)+\s*")
_DOUBLE_COLON_ROW = re.compile(r"[^,;\t|:]+::[^:].*::")
_END_MARKER = "\x03"
_LINE_END = re.compile(r"\r\n|\r|\n")
_QUOTE_ADVICE = 'Close or remove the quote. One that belongs to the text is written twice, in a quoted cell: "32"" TV".'


@dataclass(frozen=True)
class Dialect:
    """How a file is laid out: its delimiter and its header."""

    delimiter: str
    header: Header
    header_line: int  # the last line before the data


@dataclass(frozen=True)
class Block:
    """Whole rows of a file. Each block can be parsed on its own."""

    utf8: bytes
    dialect: Dialect
    lines_before: int
    is_last: bool

    @property
    def header_lines(self) -> int:
        """How many of this block's lines come before the data."""
        return 0 if self.lines_before else self.dialect.header_line


def split_blocks(pieces: Iterator[bytes], size: int, has_header: bool | None) -> Iterator[Block]:
    """Yield a block for about each piece of `size` bytes. The first one decides the dialect."""
    dialect = None
    lines = 0
    rest = b""
    piece: bytes | None = next(pieces, b"")
    while piece is not None:
        text = rest + piece
        piece = next(pieces, None)
        is_last = piece is None
        delimiter = dialect.delimiter if dialect else _find_delimiter(text)
        text = _with_single_delimiter(text, delimiter)
        end = len(text) if is_last else last_row_end(text, delimiter)
        utf8 = text[:end]
        rest = text[end:]
        if end or is_last:
            dialect = dialect or _find_dialect(utf8, delimiter, has_header)
            yield Block(utf8, dialect, lines, is_last)
            lines += count_line_ends(utf8)
        elif len(rest) > 2 * size:
            raise MccfError(f"On line {lines + 1}, a quote is never closed or a row runs past {size:,} bytes.")


def parse_block(block: Block, wanted: Mapping[str, bool] | None = None) -> TextTable:
    """Parse a block. `wanted` names the only columns to parse, and says of each whether its values repeat."""
    if not wanted:
        return _parse_columns(block, lambda name: True, lambda name, texts: True)
    return _parse_columns(block, lambda name: name in wanted, lambda name, texts: wanted[name])


def parse_part(block: Block) -> TextTable | ShortCells:
    """Parse a block for `join_parts`, which looks for repeats among ids and reviews once, in all blocks."""
    rows = block.utf8[_header_bytes(block) :]
    columns = split_short_cells(rows, block.dialect.delimiter, len(block.dialect.header.names))
    if columns is not None:
        return ShortCells(columns, block.lines_before + block.header_lines + 1)
    return _parse_columns(block, lambda name: True, lambda name, texts: not seldom_repeat(texts))


def _header_bytes(block: Block) -> int:
    return sum(len(line.encode()) for line in islice(_lines(block.utf8), block.header_lines))


def _find_delimiter(utf8: bytes) -> str:
    sample = list(islice(_lines(utf8), 10 * HEADER_SEARCH_ROWS))
    filled = [line for line in sample if line.strip()]
    # Only where the first cell ends in it, or an IPv6 address or a review would pass for it.
    if filled and all(map(_DOUBLE_COLON_ROW.match, filled[:HEADER_SEARCH_ROWS])):
        return _DOUBLE_COLON
    if len(filled) > 1 and all(map(_SPACED_RATING.fullmatch, filled[1:])):
        return " "
    return max(_DELIMITERS, key=lambda candidate: _regularity(sample, candidate))


def _with_single_delimiter(utf8: bytes, delimiter: str) -> bytes:
    return utf8.replace(b"::", delimiter.encode()) if delimiter == _DOUBLE_COLON else utf8


def _find_dialect(utf8: bytes, delimiter: str, has_header: bool | None) -> Dialect:
    head = list(islice(_rows(utf8, delimiter), HEADER_SEARCH_ROWS))
    rows = [cells for _, cells in head]
    header = find_header(rows, has_header)
    last_line = 0
    if header.end:
        line, cells = head[header.end - 1]
        last_line = line + len(_LINE_END.findall(",".join(cells)))
    width = len(header.names)
    # A separator at the end of each row leaves empty cells past the header's end.
    if not any(is_filled(cells[width:]) for cells in rows[header.end :]):
        last_header_row = max(header.end - 1, 0)
        unnamed = usual_width(rows[last_header_row:]) - width
        header = replace(header, names=header.names + [""] * unnamed)
    return Dialect(delimiter, header, last_line)


def _parse_columns(
    block: Block, is_wanted: Callable[[str], bool], repeats: Callable[[str, pa.Array], bool]
) -> TextTable:
    header = block.dialect.header
    last_skipped = block.lines_before + block.header_lines
    positions = [position for position, name in enumerate(header.names) if is_wanted(bare_name(name))]
    cells = _parse_with_arrow(block, positions)
    if cells is None:
        every_row = _rows(block.utf8, block.dialect.delimiter, block.lines_before, len(header.names))
        rows = ((line, row) for line, row in every_row if line > last_skipped)
        return header.applied(table_from_rows(header.names, rows, "line"))
    columns = []
    for position in positions:
        name = header.names[position]
        texts = cells[str(position)]
        columns.append(Column.from_texts(name, texts, repeats(bare_name(name), texts)))
    lines = np.arange(len(cells), dtype=np.int32) + (last_skipped + 1)
    return header.applied(TextTable(columns, lines))


def _parse_with_arrow(block: Block, positions: list[int]) -> pa.Table | None:
    """Parse these columns with Arrow, naming them by position, or return None if it can't read the text.

    Arrow is many times faster than the csv module, but only reads full rows, a line each, with tidy quotes.
    """
    utf8 = block.utf8
    delimiter = block.dialect.delimiter
    skip = block.header_lines
    keys = [str(position) for position in range(len(block.dialect.header.names))]
    quoted = utf8.find(b'"', _header_bytes(block)) >= 0
    if quoted and _has_untidy_quotes(utf8, delimiter):
        return None
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(utf8),
            pyarrow.csv.ReadOptions(skip_rows=skip, column_names=keys, block_size=len(utf8) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char='"' if quoted else False,
                ignore_empty_lines=False,
                newlines_in_values=quoted,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                include_columns=[keys[position] for position in positions],
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if quoted and len(cells) != _line_count(utf8) - skip:
        return None  # a quote runs over lines, and only `_rows` can tell whether it should
    return cells if len(cells) else None


def _has_untidy_quotes(utf8: bytes, delimiter: str) -> bool:
    is_unbalanced = count(utf8, b'"') % 2 == 1
    space_before_quote = f'{delimiter} "'.encode()
    return is_unbalanced or count(utf8, space_before_quote) > 0


def _line_count(utf8: bytes) -> int:
    lines = count_line_ends(utf8)
    if not utf8.endswith((b"\n", b"\r")):
        lines += 1
    return lines


def _lines(utf8: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(utf8), encoding="utf-8", newline="")


def _rows(
    utf8: bytes, delimiter: str, lines_before: int = 0, width: int | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the line on which it starts. `width` is the header's, once that is known."""
    # An open quote would swallow the rest of the file in silence, and the end marker with it.
    reader = csv.reader(chain(_lines(utf8), [_END_MARKER]), delimiter=delimiter, skipinitialspace=True)
    raw_lines = _lines(utf8)  # catches up with the reader only at a row of several lines
    raw_position = 0
    start = 0
    try:
        for cells in reader:
            if cells == [_END_MARKER]:
                return
            if cells and cells[-1].endswith(_END_MARKER):
                break
            end = reader.line_num
            if end - start > 1:
                lines = list(islice(raw_lines, start - raw_position, end - raw_position))
                raw_position = end
                _check_quotes(cells, lines, lines_before + start + 1, delimiter, width or len(cells))
            yield lines_before + start + 1, cells
            start = end
    except csv.Error:
        pass
    raise MccfError(
        f"On line {lines_before + start + 1}, a quote is never closed or a cell runs past 131,072 characters.",
        _QUOTE_ADVICE,
    )


def _regularity(sample: list[str], delimiter: str) -> tuple[int, int]:
    """Score a delimiter by how many rows it cuts, and cuts equally, and then by their number of cells."""
    try:
        rows = list(csv.reader(sample, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return 0, 0
    cut_rows = [row for row in rows if len(row) > 1]
    width = usual_width(cut_rows)
    regular_rows = [row for row in cut_rows if len(row) == width]
    return len(cut_rows) + len(regular_rows), width


def _check_quotes(cells: list[str], lines: list[str], first_line: int, delimiter: str, width: int) -> None:
    """Refuse a row of several `lines` that a stray quote has made out of several rows."""
    if _closes_mid_cell(lines, delimiter) or _holds_rows(cells, lines[0], delimiter, width):
        raise MccfError(
            f"On line {first_line}, a stray quote opens a cell that would swallow the rows "
            f"up to line {first_line + len(lines) - 1}.",
            _QUOTE_ADVICE,
        )


def _closes_mid_cell(lines: list[str], delimiter: str) -> bool:
    """Tell whether the closing quote is followed by more text in its cell."""
    # A space after the closing quote is only untidy.
    tidy = [re.sub('" +', '"', line) if '" ' in line else line for line in lines]
    try:
        next(csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return False


def _holds_rows(cells: list[str], first_line: str, delimiter: str, width: int) -> bool:
    """Tell whether the lines would make two full rows or more without the quotes. A row's own cells can make one."""
    rows = _rows_without_quotes(cells, delimiter)
    full_rows = [row for row in rows if len(row) >= width and not any(row[width:])]
    if len(full_rows) < 2:
        return False
    # Prose has a space after its commas. Rows have none, unless the file is typed that way.
    before_quote = first_line.partition('"')[0]
    if f"{delimiter} " not in before_quote and delimiter != "\t":
        full_rows = [row for row in full_rows if not _has_spaced_cell(row)]
    numeric = [position for position, cell in enumerate(cells) if is_number(cell.strip())]
    if numeric and len(cells) == width:
        full_rows = [row for row in full_rows if not _has_words_at(row, numeric)]
    return len(full_rows) >= 2


def _rows_without_quotes(cells: list[str], delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = [[]]
    for cell in cells:
        if "\n" in cell or "\r" in cell:
            first, *others = (line.split(delimiter) for line in _LINE_END.split(cell))
            rows[-1] += first
            rows += others
        else:
            rows[-1].append(cell)
    return rows


def _has_spaced_cell(row: list[str]) -> bool:
    return any(cell.startswith(" ") for cell in row[1:])


def _has_words_at(row: list[str], positions: list[int]) -> bool:
    return all(is_word(row[position].strip()) for position in positions)


def last_row_end(block: bytes, delimiter: str) -> int:
    """Return the position just past the last line end outside quotes, or 0. The block starts with a row."""
    mark = b"\n" if b"\n" in block else b"\r"
    end = block.rfind(mark) + 1
    if b'"' not in block:
        return end
    undoubled = block.replace(b'""', b"  ")  # a doubled quote neither opens nor closes a cell
    while _is_inside_quotes(undoubled, end, delimiter):
        last_quote = undoubled.rfind(b'"', 0, end)
        end = block.rfind(mark, 0, last_quote) + 1
    return end


def _is_inside_quotes(text: bytes, position: int, delimiter: str) -> bool:
    """Tell whether a quote is open at this position, by walking back through the quotes before it.

    A quote in mid-cell closes the cell or is plain text, so none is open after it. Later ones open and close in turn.
    """
    inside = False
    quote = text.rfind(b'"', 0, position)
    while quote >= 0:
        before = quote - 1
        while before >= 0 and text[before] == ord(" "):
            before -= 1
        if before >= 0 and chr(text[before]) not in (delimiter, "\r", "\n"):
            break
        inside = not inside
        quote = text.rfind(b'"', 0, quote)
    return inside
