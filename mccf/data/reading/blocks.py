"""A file of any size as a series of tables, so that memory doesn't follow its length."""

import gzip
import io
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from mccf.data.reading.delimited import find_dialect, read_rows
from mccf.data.reading.files import as_frame, decoded, open_tables
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.reader import choose_sheet
from mccf.data.reading.table import Table, table_from_frame
from mccf.errors import MccfError

BLOCK_BYTES = 2**24
_PARQUET_ROWS = 2**19


def read_blocks(
    path: Path, options: ReadOptions, wanted: Callable[[], Collection[str]] = tuple
) -> Iterator[tuple[Table, float]]:
    """Each table, with the share of the file that has been read. `wanted` may name the columns that later tables need."""
    try:
        if path.is_dir():
            raise MccfError("It is a folder, not a file.")
        with path.open("rb") as file:
            size, packed = path.stat().st_size, file.peek(2).startswith(b"\x1f\x8b")
            stream = gzip.open(file) if packed else file
            start = stream.read(BLOCK_BYTES)
            stream.seek(0)
            if start.startswith(b"PAR1") and not packed:
                yield from _parquet_blocks(path)
            elif len(start) < BLOCK_BYTES or start.startswith((b"PK", b"PAR1", b"\xd0\xcf", b"{")):
                yield choose_sheet(open_tables(path, options.encoding), options), 1.0
            else:
                # Whole lines, and in UTF-16 whole pairs of bytes, so that no character is cut.
                end = max(start.rfind(b"\n"), start.rfind(b"\r"))
                sample = start[: end - end % 2 if b"\0" in start[:100] else end]
                text = io.TextIOWrapper(stream, decoded(sample, options.encoding).encoding, newline="")
                yield from ((table, file.tell() / size) for table in _text_blocks(text, wanted))
    except UnicodeError as error:
        raise MccfError("Its text changes encoding partway. Give the right one in `encoding=`.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error, pa.ArrowException) as error:
        raise MccfError("It is damaged or incomplete.") from error
    except OSError as error:
        raise MccfError(f"It can't be read: {error.strerror}.") from error


def _text_blocks(text: io.TextIOWrapper, wanted: Callable[[], Collection[str]]) -> Iterator[Table]:
    dialect, lines = None, 0
    while block := text.read(BLOCK_BYTES) + text.readline(BLOCK_BYTES):
        open_quote = '"' in block and block.count('"') % 2
        for _ in range(100):  # a quoted cell may run over the block's end
            if open_quote:
                block += (line := text.readline(BLOCK_BYTES))
                open_quote = line and line.count('"') % 2 == 0
        utf8 = block.removeprefix("\ufeff").encode()
        dialect = dialect or find_dialect(utf8)
        yield read_rows(utf8, dialect, 0 if lines else dialect.header_line, lines, wanted()).without_filler()
        lines += utf8.count(b"\n") or utf8.count(b"\r")


def _parquet_blocks(path: Path) -> Iterator[tuple[Table, float]]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        rows = 0
        for batch in file.iter_batches(_PARQUET_ROWS):
            table = table_from_frame(as_frame(batch))
            table, rows = replace(table, lines=table.lines + rows), rows + len(table)
            yield table.without_filler(), rows / file.metadata.num_rows
