"""CSV, TSV and their relatives."""

import csv
import io
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from mccf.data.ids import as_text
from mccf.data.reading.limits import check_shape
from mccf.data.reading.table import (
    HEADER_SEARCH_ROWS,
    Column,
    Table,
    find_header,
    table_from_rows,
    usual_width,
)
from mccf.errors import MccfError

_DELIMITERS = ",;\t|"
_END = "\x03"


def read_delimited(utf8: bytes) -> Table:
    line_count = (utf8.count(b"\n") or utf8.count(b"\r")) + (not utf8.endswith((b"\n", b"\r")))
    check_shape(rows=line_count - 1)
    sample = list(islice(_lines(utf8), 10 * HEADER_SEARCH_ROWS))
    delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(sample, candidate))
    head = list(islice(_rows(utf8, delimiter), HEADER_SEARCH_ROWS))
    header = find_header([cells for _, cells in head])
    header_line, names = head[header]
    # A separator at the end of each row leaves empty cells past the header's end.
    padded = names + [""] * (usual_width(cells for _, cells in head[header:]) - len(names))
    if not any(cell.strip() for _, cells in head[header + 1 :] for cell in cells[len(names) :]):
        names = padded
    if f'{delimiter} "'.encode() not in utf8:
        table = _read_regular(utf8, delimiter, names, header_line)
        if table is not None and len(table) == line_count - header_line:
            return table
    return table_from_rows(names, islice(_rows(utf8, delimiter), header + 1, None), "line")


def _read_regular(utf8: bytes, delimiter: str, names: list[str], header_line: int) -> Table | None:
    """Arrow is many times faster than the csv module, but only reads full rows, a line each."""
    keys = [str(position) for position in range(len(names))]
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(utf8),
            pyarrow.csv.ReadOptions(skip_rows=header_line, column_names=keys, block_size=2**22),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        ).columns
    except pa.ArrowInvalid:
        return None
    lines = np.arange(len(parsed[0]), dtype=np.int32) + header_line + 1
    return Table([Column.from_texts(as_text(name), parsed.pop(0)) for name in names], lines)


def _lines(utf8: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(utf8), encoding="utf-8", newline="")


def _rows(utf8: bytes, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    # An open quote would swallow the rest of the file in silence, and the end marker with it.
    reader = csv.reader(chain(_lines(utf8), [_END]), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                break
            yield line, cells
            line = reader.line_num + 1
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
