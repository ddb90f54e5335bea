"""CSV, TSV and their relatives."""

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
from mccf.data.reading.quotes import LINE_END, QUOTE_ADVICE, check_quotes, last_row_end
from mccf.data.reading.table import Column, Table, table_from_rows, usual_width
from mccf.errors import MccfError

_DELIMITERS = ",;\t|"
_DOUBLE_COLON = "\x1f"  # stands for MovieLens' "::", since the parsers take one character
_SPACED_RATING = re.compile(r"\w+ \w+( -?[\d.]+)+\s*")
_END = "\x03"


@dataclass(frozen=True)
class Dialect:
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
        return 0 if self.lines_before else self.dialect.header_line


def split_blocks(pieces: Iterator[bytes], size: int, has_header: bool | None) -> Iterator[Block]:
    """A block for about each piece of `size` bytes. The first one decides the dialect."""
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


def parse_block(block: Block, wanted: Mapping[str, bool] | None = None) -> Table:
    """`wanted` names the only columns that the caller needs, and says of each whether its values repeat."""
    if not wanted:
        return _parsed(block, lambda name: True, lambda name, texts: True)
    return _parsed(block, lambda name: name in wanted, lambda name, texts: wanted[name])


def parse_part(block: Block) -> Table:
    """For `join_tables`, which tells ids and reviews apart once, for all blocks."""
    return _parsed(block, lambda name: True, lambda name, texts: not seldom_repeat(texts))


def _find_delimiter(utf8: bytes) -> str:
    sample = list(islice(_lines(utf8), 10 * HEADER_SEARCH_ROWS))
    filled = [line for line in sample if line.strip()]
    # Only where the first cell ends in it, or an IPv6 address or a review would pass for it.
    if filled and all(re.match(r"[^,;\t|:]+::[^:].*::", line) for line in filled[:HEADER_SEARCH_ROWS]):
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
        last_line = line + len(LINE_END.findall(",".join(cells)))
    width = len(header.names)
    # A separator at the end of each row leaves empty cells past the header's end.
    if not any(cell.strip() for cells in rows[header.end :] for cell in cells[width:]):
        unnamed = usual_width(rows[max(header.end - 1, 0) :]) - width
        header = replace(header, names=header.names + [""] * unnamed)
    return Dialect(delimiter, header, last_line)


def _parsed(block: Block, is_wanted: Callable[[str], bool], repeats: Callable[[str, pa.Array], bool]) -> Table:
    header = block.dialect.header
    last_skipped = block.lines_before + block.header_lines
    positions = [position for position, name in enumerate(header.names) if is_wanted(bare_name(name))]
    cells = _regular_cells(block, positions)
    if cells is None:
        every_row = _rows(block.utf8, block.dialect.delimiter, block.lines_before, len(header.names))
        rows = ((line, row) for line, row in every_row if line > last_skipped)
        return header.applied(table_from_rows(header.names, rows, "line"))
    columns = []
    for position in positions:
        name = header.names[position]
        texts = cells[str(position)]
        columns.append(Column.from_texts(name, texts, repeats(bare_name(name), texts)))
    return header.applied(Table(columns, np.arange(len(cells), dtype=np.int32) + (last_skipped + 1)))


def _regular_cells(block: Block, positions: list[int]) -> pa.Table | None:
    """These columns, named by position, or None if Arrow can't read the text.

    Arrow is many times faster than the csv module, but only reads full rows, a line each, with tidy quotes.
    """
    utf8 = block.utf8
    delimiter = block.dialect.delimiter
    skip = block.header_lines
    keys = [str(position) for position in range(len(block.dialect.header.names))]
    header_bytes = sum(len(line.encode()) for line in islice(_lines(utf8), skip))
    quoted = utf8.find(b'"', header_bytes) >= 0
    if quoted and (count(utf8, b'"') % 2 or count(utf8, f'{delimiter} "'.encode())):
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
    """Each row with the line on which it starts. `width` is the header's, once that is known."""
    # An open quote would swallow the rest of the file in silence, and the end marker with it.
    reader = csv.reader(chain(_lines(utf8), [_END]), delimiter=delimiter, skipinitialspace=True)
    raw_lines = _lines(utf8)  # catches up with the reader only at a row of several lines
    raw_position = 0
    start = 0
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                break
            end = reader.line_num
            if end - start > 1:
                lines = list(islice(raw_lines, start - raw_position, end - raw_position))
                raw_position = end
                check_quotes(cells, lines, lines_before + start + 1, delimiter, width or len(cells))
            yield lines_before + start + 1, cells
            start = end
    except csv.Error:
        pass
    raise MccfError(
        f"On line {lines_before + start + 1}, a quote is never closed or a cell runs past 131,072 characters. "
        f"{QUOTE_ADVICE}"
    )


def _regularity(sample: list[str], delimiter: str) -> tuple[int, int]:
    """How many rows the delimiter cuts into equally many cells, and how many cells that is."""
    try:
        rows = list(csv.reader(sample, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return 0, 0
    width = usual_width(row for row in rows if len(row) > 1)
    return sum(len(row) > 1 for row in rows) + sum(len(row) == width > 1 for row in rows), width
