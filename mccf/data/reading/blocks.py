"""A file of any size as a series of tables, so that memory doesn't follow its length."""

import gzip
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from mccf.data.reading.delimited import count, count_line_ends, find_dialect, parse_rows
from mccf.data.reading.files import as_frame, decoded
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.reader import open_table
from mccf.data.reading.table import Table, table_from_frame
from mccf.errors import MccfError

BLOCK_BYTES = 2**24
_PARQUET_ROWS = 2**19
Wanted = Callable[[], Mapping[str, bool]]  # as `parse_rows` takes it


def read_blocks(path: Path, options: ReadOptions, wanted: Wanted = dict) -> Iterator[tuple[Table, float]]:
    """Each table, with the share of the file that has been read.

    `wanted` may name the columns that later tables need.
    """
    try:
        if path.is_dir():
            raise MccfError("It is a folder, not a file.")
        with path.open("rb") as file:
            size, packed = path.stat().st_size, file.peek(2).startswith(b"\x1f\x8b")
            stream = gzip.GzipFile(fileobj=file) if packed else file
            start = stream.read(BLOCK_BYTES)
            stream.seek(0)
            if start.startswith(b"PAR1") and not packed:
                yield from _parquet_blocks(path)
            elif len(start) < BLOCK_BYTES or start.startswith((b"PK", b"PAR1", b"\xd0\xcf", b"{")):
                yield open_table(path, options), 1.0
            else:
                # Whole lines, and in UTF-16 whole pairs of bytes, so that no character is cut.
                end = max(start.rfind(b"\n"), start.rfind(b"\r"))
                sample = start[: end - end % 2 if b"\0" in start[:100] else end]
                encoding = decoded(sample, options.encoding).encoding
                utf8 = pa.transcoding_input_stream(pa.PythonFile(stream, "r"), encoding, "utf_8")
                yield from ((table, file.tell() / size) for table in _text_blocks(utf8, wanted))
    except UnicodeError as error:
        raise MccfError("Its text changes encoding partway. Give the right one in `encoding=`.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error, pa.ArrowException) as error:
        raise MccfError("It is damaged or incomplete.") from error
    except OSError as error:
        raise MccfError(f"It can't be read: {error.strerror}.") from error


def _text_blocks(stream: Any, wanted: Wanted) -> Iterator[Table]:
    dialect, lines, rest = None, 0, b""
    while (more := stream.read(BLOCK_BYTES)) or rest:
        block = rest + more if dialect else more.removeprefix(BOM_UTF8)
        end = _last_row_end(block) if more else len(block)
        utf8, rest = block[:end], block[end:]
        if not end and len(more) < BLOCK_BYTES:
            continue  # the last line has no line end
        if not end:
            raise MccfError(f"Line {lines + 1} is longer than {BLOCK_BYTES:,} bytes.")
        dialect = dialect or find_dialect(utf8)
        finish = parse_rows(utf8, dialect, 0 if lines else dialect.header_line, lines, wanted())
        yield finish().without_filler()
        lines += count_line_ends(utf8)


def _last_row_end(block: bytes) -> int:
    """Just past the last line end that is not inside quotes, looking back a hundred lines at most."""
    mark = b"\n" if b"\n" in block else b"\r"
    end = last = block.rfind(mark) + 1
    quotes = count(block, b'"') - block.count(b'"', end) if b'"' in block else 0
    for _ in range(100):
        if quotes % 2 == 0:
            return end or last
        previous = block.rfind(mark, 0, end - 1) + 1
        quotes, end = quotes - block.count(b'"', previous, end), previous
    return last


def _parquet_blocks(path: Path) -> Iterator[tuple[Table, float]]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        rows = 0
        for batch in file.iter_batches(_PARQUET_ROWS):
            table = table_from_frame(as_frame(batch))
            table, rows = replace(table, lines=table.lines + rows), rows + len(table)
            yield table.without_filler(), rows / file.metadata.num_rows
