"""Read a file of any size as a series of tables, so that memory doesn't grow with its length."""

import gzip
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import pyarrow as pa

from mccf.data.reading.decoding import Transcoder
from mccf.data.reading.delimited import parse_block, split_blocks
from mccf.data.reading.files import GZIP_MARK, PARQUET_MARK
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.parquet import parquet_blocks
from mccf.data.reading.records import is_json
from mccf.data.reading.sheets import open_table
from mccf.data.reading.statistical import is_statistical
from mccf.data.reading.table import TextTable
from mccf.errors import MccfError

BLOCK_BYTES = 2**24
Wanted = Callable[[], Mapping[str, bool]]  # as `parse_block` takes it


def read_blocks(path: Path, options: ReadOptions, wanted: Wanted = dict) -> Iterator[tuple[TextTable, float]]:
    """Yield each table, with the share of the file that has been read.

    `wanted` may name the columns that later tables need.
    """
    try:
        if path.is_dir():
            raise MccfError("It is a folder, not a file.")
        with path.open("rb") as file:
            size = path.stat().st_size
            is_gzipped = file.peek(2).startswith(GZIP_MARK)
            stream = gzip.GzipFile(fileobj=file) if is_gzipped else file
            start = stream.read(BLOCK_BYTES)
            stream.seek(0)
            is_binary = is_statistical(start) or start.startswith((b"PK", PARQUET_MARK, b"\xd0\xcf"))  # or a workbook
            if start.startswith(PARQUET_MARK) and not is_gzipped:
                yield from parquet_blocks(path)
            elif len(start) < BLOCK_BYTES or is_binary or is_json(start):
                yield open_table(path, options), 1.0
            else:
                pieces = Transcoder(options.encoding).pieces(stream, BLOCK_BYTES)
                for block in split_blocks(pieces, BLOCK_BYTES, options.header):
                    yield parse_block(block, wanted()).without_filler(), file.tell() / size
    except (gzip.BadGzipFile, EOFError, zlib.error, pa.ArrowException) as error:
        raise MccfError("It is damaged or incomplete.") from error
    except OSError as error:
        raise MccfError(f"It can't be read: {error.strerror}.") from error
