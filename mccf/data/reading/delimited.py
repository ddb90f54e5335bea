"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from mccf.data.ids import as_text
from mccf.data.reading.limits import check_shape
from mccf.data.reading.table import HEADER_SEARCH_ROWS, Column, Table, find_header, table_from_rows, usual_width
from mccf.errors import MccfError

_DELIMITERS = ",;\t|"
_END = "\x03"
_BYTES_IN_CACHE = 2**20


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    names: list[str]
    header_line: int


def parse_delimited(utf8: bytes) -> Callable[[], Table]:
    check_shape(rows=_line_count(utf8) - 1)
    dialect = find_dialect(utf8)
    return parse_rows(utf8, dialect, skip=dialect.header_line)


def find_dialect(utf8: bytes) -> Dialect:
    sample = list(islice(_lines(utf8), 10 * HEADER_SEARCH_ROWS))
    delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(sample, candidate))
    head = list(islice(_rows(utf8, delimiter), HEADER_SEARCH_ROWS))
    header = find_header([cells for _, cells in head])
    line, names = head[header]
    last_line = line + len(re.findall(r"\r\n|\r|\n", ",".join(names)))
    # A separator at the end of each row leaves empty cells past the header's end.
    if not any(cell.strip() for _, cells in head[header + 1 :] for cell in cells[len(names) :]):
        names = names + [""] * (usual_width(cells for _, cells in head[header:]) - len(names))
    return Dialect(delimiter, [as_text(name) for name in names], last_line)


def parse_rows(
    utf8: bytes, dialect: Dialect, skip: int, lines_before: int = 0, wanted: Mapping[str, bool] | None = None
) -> Callable[[], Table]:
    """The rows after the first `skip` lines, as a last step to call, so that the caller can let go of the text first.

    `wanted` names the only columns that the caller needs, and says of each whether its values repeat.
    """
    names = {str(i): name for i, name in enumerate(dialect.names) if not wanted or name in wanted}
    if texts := _parse_regular(utf8, dialect, skip, list(names)):
        return partial(_encoded, texts, names, lines_before + skip + 1, wanted or {})
    rows = ((line, cells) for line, cells in _rows(utf8, dialect.delimiter, lines_before) if line > lines_before + skip)
    return partial(table_from_rows, dialect.names, rows, "line")


def _parse_regular(utf8: bytes, dialect: Dialect, skip: int, needed: list[str]) -> dict[str, pa.ChunkedArray] | None:
    """Arrow is many times faster than the csv module, but only reads full rows, a line each, with tidy quotes."""
    keys, quoted = [str(position) for position in range(len(dialect.names))], b'"' in utf8
    if quoted and (count(utf8, b'"') % 2 or count(utf8, f'{dialect.delimiter} "'.encode())):
        return None
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(utf8),
            pyarrow.csv.ReadOptions(skip_rows=skip, column_names=keys, block_size=2**22),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=quoted and '"',
                ignore_empty_lines=False,
                newlines_in_values=quoted,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), include_columns=needed),
        )
    except pa.ArrowInvalid:
        return None
    if quoted and len(parsed) != _line_count(utf8) - skip:
        return None
    return dict(zip(needed, parsed.columns, strict=True))


def _encoded(
    texts: dict[str, pa.ChunkedArray], names: dict[str, str], first_line: int, wanted: Mapping[str, bool]
) -> Table:
    lines = np.arange(len(next(iter(texts.values()))), dtype=np.int32) + first_line

    def encode(key: str) -> Column:
        column = Column.from_texts(names[key], texts.pop(key), wanted.get(names[key], True))
        if not wanted:  # a whole file's text is going, and Arrow would hold on to its memory
            pa.default_memory_pool().release_unused()
        return column

    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        # Narrow columns first: they are gone by the time that millions of ids need their hash table.
        pending = {key: threads.submit(encode, key) for key in sorted(names, key=lambda key: texts[key].nbytes)}
    return Table([pending[key].result() for key in names], lines)


def count(utf8: bytes, marks: bytes) -> int:
    """As `bytes.count` for marks that can't overlap, and about ten times faster."""
    content, found = np.frombuffer(utf8, np.uint8), 0
    for start in range(0, len(content), _BYTES_IN_CACHE):
        piece = content[start : start + _BYTES_IN_CACHE + len(marks) - 1]
        matches = (piece[i : max(len(piece) - len(marks) + 1, 0) + i] == mark for i, mark in enumerate(marks))
        found += int(np.count_nonzero(reduce(np.logical_and, matches)))
    return found


def count_line_ends(utf8: bytes) -> int:
    return count(utf8, b"\n") or count(utf8, b"\r")


def _line_count(utf8: bytes) -> int:
    return count_line_ends(utf8) + (not utf8.endswith((b"\n", b"\r")))


def _lines(utf8: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(utf8), encoding="utf-8", newline="")


def _rows(utf8: bytes, delimiter: str, lines_before: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    # An open quote would swallow the rest of the file in silence, and the end marker with it.
    reader = csv.reader(chain(_lines(utf8), [_END]), delimiter=delimiter, skipinitialspace=True)
    line = lines_before + 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                break
            yield line, cells
            line = lines_before + reader.line_num + 1
    except csv.Error:
        pass
    raise MccfError(f"On line {line}, a quote is never closed or a cell runs past 131,072 characters.")


def _regularity(sample: list[str], delimiter: str) -> tuple[int, int]:
    """How many rows the delimiter cuts into equally many cells, and how many cells that is."""
    try:
        rows = list(csv.reader(sample, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return 0, 0
    width = usual_width(row for row in rows if len(row) > 1)
    return sum(len(row) > 1 for row in rows) + sum(len(row) == width > 1 for row in rows), width
