"""A file of any size as a series of tables, so that memory doesn't follow its length."""

import gzip
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from mccf.data.reading.counting import count_line_ends
from mccf.data.reading.decoding import Transcoder
from mccf.data.reading.delimited import find_delimiter, find_dialect, parse_rows
from mccf.data.reading.files import as_frame
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.quotes import last_row_end
from mccf.data.reading.sheets import open_table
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
            size = path.stat().st_size
            packed = file.peek(2).startswith(b"\x1f\x8b")
            stream = gzip.GzipFile(fileobj=file) if packed else file
            start = stream.read(BLOCK_BYTES)
            stream.seek(0)
            if start.startswith(b"PAR1") and not packed:
                yield from _parquet_blocks(path)
            elif len(start) < BLOCK_BYTES or start.startswith((b"PK", b"PAR1", b"\xd0\xcf", b"{")):
                yield open_table(path, options), 1.0
            else:
                pieces = Transcoder(options.encoding).pieces(stream, BLOCK_BYTES)
                yield from ((table, file.tell() / size) for table in _text_blocks(pieces, wanted))
    except (gzip.BadGzipFile, EOFError, zlib.error, pa.ArrowException) as error:
        raise MccfError("It is damaged or incomplete.") from error
    except OSError as error:
        raise MccfError(f"It can't be read: {error.strerror}.") from error


def _text_blocks(pieces: Iterator[bytes], wanted: Wanted) -> Iterator[Table]:
    dialect = None
    lines = 0
    rest = b""
    while True:
        more = next(pieces, b"")
        block = rest + more
        if not block:
            return
        delimiter = dialect.delimiter if dialect else find_delimiter(block)
        end = last_row_end(block, delimiter) if more else len(block)
        utf8 = block[:end]
        rest = block[end:]
        if not end and len(rest) > 2 * BLOCK_BYTES:
            raise MccfError(f"On line {lines + 1}, a quote is never closed or a row runs past {BLOCK_BYTES:,} bytes.")
        if not end:
            continue
        dialect = dialect or find_dialect(utf8, delimiter)
        finish = parse_rows(utf8, dialect, 0 if lines else dialect.header_line, lines, wanted())
        yield finish().without_filler()
        lines += count_line_ends(utf8)


def _parquet_blocks(path: Path) -> Iterator[tuple[Table, float]]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        rows = 0
        for batch in file.iter_batches(_PARQUET_ROWS):
            table = table_from_frame(as_frame(batch))
            table = replace(table, lines=table.lines + rows)
            rows += len(table)
            yield table.without_filler(), rows / file.metadata.num_rows
