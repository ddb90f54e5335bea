"""Read Parquet files, whose size on disk says little of their size in memory."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.reading import limits
from mccf.data.reading.table import TextTable, table_from_frame
from mccf.errors import MccfError

_BATCH_ROWS = 2**19
_BATCH_BYTES = 2**27
_NULLABLE_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}  # narrower ones survive as floats
_VALUE_BYTES = {"BOOLEAN": 1, "INT64": 8, "DOUBLE": 8, "INT96": 12}  # the others take 4, if only for an offset


def read_parquet(content: bytes) -> TextTable:
    """Read a whole Parquet file, after checking that it unpacks to within the limits."""
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(content))
        metadata = file.metadata
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        limits.check_size(sum(group.total_byte_size for group in groups))
        size = 0
        for part in _unpacked_sizes(pa.BufferReader(content), metadata):
            size += part
            limits.check_size(size)
        frame = _as_frame(file.read())
    except (pa.ArrowException, OSError) as error:
        raise MccfError("It is a damaged or incomplete Parquet file.") from error
    return table_from_frame(frame)


def parquet_blocks(path: Path) -> Iterator[tuple[TextTable, float]]:
    """Yield each batch of rows as a table, with the share of the file that has been read."""
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        total = file.metadata.num_rows
        size = sum(_unpacked_sizes(path, file.metadata))
        rows = 0
        rows_that_fit = 1 + total * _BATCH_BYTES // (size + 1)
        for batch in file.iter_batches(min(_BATCH_ROWS, rows_that_fit)):
            table = table_from_frame(_as_frame(batch))
            table = replace(table, lines=table.lines + rows)
            rows += len(table)
            yield table.without_filler(), rows / total


def _as_frame(arrow: Any) -> pd.DataFrame:
    """Convert to pandas with nullable integers, or one missing id would turn long ids into rounded floats."""
    return arrow.to_pandas(types_mapper=_NULLABLE_INTEGERS.get)


def _unpacked_sizes(source: Any, metadata: Any) -> Iterator[int]:
    """Yield parts of the file's size in memory, with every repeat counted, without unpacking any."""
    from pyarrow.parquet import ParquetFile

    groups = range(metadata.num_row_groups)
    for position in range(metadata.num_columns):
        column = metadata.schema.column(position)
        chunks = [metadata.row_group(group).column(position) for group in groups]
        value_bytes = max(column.length, _VALUE_BYTES.get(column.physical_type, 4))
        yield value_bytes * sum(chunk.num_values for chunk in chunks)
        if column.physical_type != "BYTE_ARRAY":
            continue
        # Arrow can't keep these as a dictionary, so they are written out a few at a time.
        has_deltas = any(map(_has_delta_encoding, chunks))
        as_dictionary = None if has_deltas else [column.path]
        batch_rows = 256 if has_deltas else _BATCH_ROWS
        with ParquetFile(source, metadata=metadata, read_dictionary=as_dictionary) as file:
            for batch in file.reader.iter_batches(batch_rows, groups, [position]):
                yield _text_bytes(batch.column(0))


def _has_delta_encoding(chunk: Any) -> bool:
    return any(encoding.startswith("DELTA") for encoding in chunk.encodings)


def _text_bytes(array: pa.Array) -> int:
    if isinstance(array, pa.DictionaryArray):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) else array.nbytes
