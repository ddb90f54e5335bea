"""Parquet files, whose size on disk says little of their size in memory."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.reading import limits
from mccf.data.reading.table import Table, table_from_frame
from mccf.errors import MccfError

_BATCH_ROWS = 2**19
_BATCH_BYTES = 2**27
_NULLABLE_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}  # narrower ones survive as floats
_VALUE_BYTES = {"BOOLEAN": 1, "INT64": 8, "DOUBLE": 8, "INT96": 12}  # the others take 4, if only for an offset


def read_parquet(content: bytes) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(content))
        layout = file.metadata
        limits.check_shape(layout.num_rows, layout.num_columns)
        limits.check_size(sum(layout.row_group(g).total_byte_size for g in range(layout.num_row_groups)))
        size = 0
        for part in _unpacked_sizes(pa.BufferReader(content), layout):
            size += part
            limits.check_size(size)
        frame = _as_frame(file.read())
    except (pa.ArrowException, OSError) as error:
        raise MccfError("It is a damaged or incomplete Parquet file.") from error
    return table_from_frame(frame)


def parquet_blocks(path: Path) -> Iterator[tuple[Table, float]]:
    """Each table, with the share of the file that has been read."""
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        total = file.metadata.num_rows
        size = sum(_unpacked_sizes(path, file.metadata))
        rows = 0
        for batch in file.iter_batches(min(_BATCH_ROWS, 1 + total * _BATCH_BYTES // (size + 1))):
            table = table_from_frame(_as_frame(batch))
            table = replace(table, lines=table.lines + rows)
            rows += len(table)
            yield table.without_filler(), rows / total


def _as_frame(arrow: Any) -> pd.DataFrame:
    """With nullable integers, or one missing id would turn long ids into rounded floats."""
    return arrow.to_pandas(types_mapper=_NULLABLE_INTEGERS.get)


def _unpacked_sizes(source: Any, layout: Any) -> Iterator[int]:
    """Parts of the size with every repeat written out, found without writing any out."""
    from pyarrow.parquet import ParquetFile

    for position in range(layout.num_columns):
        column = layout.schema.column(position)
        chunks = [layout.row_group(group).column(position) for group in range(layout.num_row_groups)]
        yield sum(chunk.num_values for chunk in chunks) * max(column.length, _VALUE_BYTES.get(column.physical_type, 4))
        if column.physical_type != "BYTE_ARRAY":
            continue
        # Arrow can't keep these as a dictionary, so they are written out a few at a time.
        has_deltas = any(encoding.startswith("DELTA") for chunk in chunks for encoding in chunk.encodings)
        with ParquetFile(source, metadata=layout, read_dictionary=None if has_deltas else [column.path]) as file:
            groups = range(layout.num_row_groups)
            for batch in file.reader.iter_batches(256 if has_deltas else _BATCH_ROWS, groups, [position]):
                yield _text_bytes(batch.column(0))


def _text_bytes(array: pa.Array) -> int:
    if isinstance(array, pa.DictionaryArray):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) else array.nbytes
