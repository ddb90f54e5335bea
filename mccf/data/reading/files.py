"""Open a file of any supported format as tables of text."""

import gzip
import io
import json
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from mccf.data.ids import as_text
from mccf.data.reading import limits
from mccf.data.reading.decoding import FORMATS, Transcoder
from mccf.data.reading.delimited import parse_delimited
from mccf.data.reading.table import HEADER_SEARCH_ROWS, Table, find_header, table_from_frame, table_from_rows
from mccf.errors import MccfError
from mccf.storage.files import PathLike

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FILES = {b"\x89PNG": "a PNG image", b"\xff\xd8\xff": "a JPEG image", b"%PDF": "a PDF document"}
_NULLABLE_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}  # narrower ones survive as floats


@dataclass(frozen=True)
class Upload:
    """A file's content with its name, which is only ever shown and never decides a path."""

    name: str
    content: bytes


Source: TypeAlias = PathLike | Upload | pd.DataFrame


def source_name(source: Source) -> str:
    if isinstance(source, pd.DataFrame):
        return "DataFrame"
    return source.name if isinstance(source, Upload) else Path(source).name or str(source)


def open_tables(source: Source, encoding: str | None = None) -> dict[str, Table]:
    """The file's tables by sheet name. Formats without sheets give one, named ""."""
    if isinstance(source, pd.DataFrame):
        tables = {"": table_from_frame(source)}
    else:
        tables = _parse(_unpacked(source), source_name(source), encoding)
    return {sheet: table.without_filler() for sheet, table in tables.items()}


def _unpacked(source: PathLike | Upload) -> bytes:
    try:
        if isinstance(source, Upload):
            content = source.content
        else:
            path = Path(source).expanduser()
            if path.is_dir():
                raise MccfError("It is a folder, not a file.")
            limits.check_size(path.stat().st_size)
            content = path.read_bytes()
        if not content.startswith(b"\x1f\x8b"):
            return content
        with gzip.open(io.BytesIO(content)) as packed:
            # Measure first, so that a small file which unpacks without end is refused in no memory.
            limits.check_size(packed.seek(limits.MAX_BYTES + 1))
        return gzip.decompress(content)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise MccfError("It is a damaged or incomplete gzip file.") from error
    except OSError as error:
        raise MccfError(f"It can't be read: {error.strerror}.") from error


def _parse(content: bytes, name: str, encoding: str | None) -> dict[str, Table]:
    if content.startswith(_WORKBOOK_MARKS):
        return _read_workbook(content)
    if content.startswith(b"PAR1"):
        return {"": _read_parquet(content)}
    for mark, kind in _OTHER_FILES.items():
        if content.startswith(mark):
            raise MccfError(f"It is {kind}, not a table. {FORMATS}")
    transcoder = Transcoder(encoding)
    utf8 = transcoder.whole(content)
    del content
    if utf8[:100].lstrip().startswith((b"{", b"[{", b"[\n", b"[\r")):
        return {"": replace(_read_json_lines(utf8), notes=transcoder.notes)}
    finish = parse_delimited(utf8)
    del utf8
    table = finish()
    if ".inter" in name.lower() or all(":" in column.name for column in table.columns):
        # RecBole and MCRecKit head each column with name:type.
        table = replace(table, columns=[replace(c, name=c.name.split(":")[0]) for c in table.columns])
    return {"": replace(table, notes=transcoder.notes)}


def _read_workbook(content: bytes) -> dict[str, Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    tables = {}
    try:
        if content.startswith(b"PK"):
            unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist())
            limits.check_size(unpacked, limits.MAX_WORKBOOK_BYTES)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in workbook.sheet_names:
            cells = _cells(workbook, sheet)
            rows = [(line, list(map(as_text, row))) for line, row in enumerate(cells, 1) if any(row) or 0 in row]
            if any(any(row) for _, row in rows[:HEADER_SEARCH_ROWS]):
                header = find_header([row for _, row in rows[:HEADER_SEARCH_ROWS]])
                tables[sheet] = table_from_rows(rows[header][1], rows[header + 1 :], "row")
    except (CalamineError, zipfile.BadZipFile) as error:
        raise MccfError(f"It is a zip archive, or a damaged or locked workbook. {FORMATS}") from error
    if not tables:
        raise MccfError("It is empty.")
    return tables


def _cells(workbook: Any, name: str) -> list[list[Any]]:
    """A cell that is merged down its column, as one hotel's name over its reviews is, holds for each of its rows."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in OpenDocument files
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        merged = []
    cells = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merged:
        if left != right:
            continue
        for row in cells[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = cells[top][left]
    return cells


def _read_parquet(content: bytes) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(content))
        layout = file.metadata
        limits.check_shape(layout.num_rows, layout.num_columns)
        limits.check_size(sum(layout.row_group(g).total_byte_size for g in range(layout.num_row_groups)))
        frame = as_frame(file.read())
    except (pa.ArrowException, OSError) as error:
        raise MccfError("It is a damaged or incomplete Parquet file.") from error
    return table_from_frame(frame)


def as_frame(arrow: Any) -> pd.DataFrame:
    """With nullable integers, or one missing id would turn long ids into rounded floats."""
    return arrow.to_pandas(types_mapper=_NULLABLE_INTEGERS.get)


def _read_json_lines(utf8: bytes) -> Table:
    limits.check_shape(rows=utf8.count(b"\n"))
    records = []
    lines = []
    names = set()
    for line, text in enumerate(utf8.splitlines(), 1):
        if not text.strip():
            continue
        try:
            record = json.loads(text)
            names.update(record.keys())
        except (ValueError, AttributeError, RecursionError) as error:
            raise MccfError(f"JSON Lines has one object on each line, and line {line} is not one.") from error
        limits.check_shape(columns=len(names))
        records.append(record)
        lines.append(line)
    return Table(table_from_frame(pd.DataFrame(records, dtype=object)).columns, pd.Index(lines).to_numpy())
