"""Join a file's blocks into one table, without ever holding its review text twice."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import blake2b
from itertools import chain, groupby
from typing import cast

import numpy as np
import pyarrow as pa

from mccf.data.blockwise import text_buffers
from mccf.data.reading import limits
from mccf.data.reading.headers import Header
from mccf.data.reading.short_cells import ShortCells, column_of
from mccf.data.reading.table import Column, TextTable, is_prose
from mccf.machine import parallel_map

_MOST_LEVELS = 200


def join_parts(parts: Iterable[TextTable | ShortCells], header: Header) -> TextTable:
    """Concatenate the parsed blocks of a delimited file."""

    tables = _as_tables(parts, header)
    first = next(tables)
    second = next(tables, None)
    if second is None:
        return first
    tables = chain([first, second], tables)
    del first, second  # so that their text is freed as it is joined
    return join_tables(tables)


def _as_tables(parts: Iterable[TextTable | ShortCells], header: Header) -> Iterator[TextTable]:
    """Yield the tables, and one for each run of short cells."""
    for kind, run in groupby(parts, type):
        if kind is ShortCells:
            yield header.applied(_join_short_cells(cast(Iterator[ShortCells], run), header.names))
        else:
            yield from cast(Iterator[TextTable], run)


def _join_short_cells(run: Iterator[ShortCells], names: list[str]) -> TextTable:
    blocks = []
    for block in run:
        blocks.append(block)
        limits.check_rows_so_far(block.first_line - blocks[0].first_line)

    def join(position: int) -> Column:
        return _with_counts(column_of(names[position], [block.columns[position] for block in blocks]))

    # The widest first, since they take the longest.
    positions = sorted(range(len(names)), key=lambda position: -blocks[0].columns[position].itemsize)
    columns = dict(zip(positions, parallel_map(join, positions), strict=True))
    lines = np.arange(len(columns[0].codes), dtype=np.int32) + blocks[0].first_line
    return TextTable([columns[position] for position in range(len(names))], lines)


def join_tables(blocks: Iterable[TextTable]) -> TextTable:
    """Concatenate the rows of tables that have the same columns."""
    parts: list[list[Column]] = []
    lines = []
    notes: list[str] = []
    for block in blocks:
        parts = parts or [[] for _ in block.columns]
        for column_parts, column in zip(parts, block.columns, strict=True):
            column_parts.append(column)
        lines.append(block.lines)
        notes = block.notes
        limits.check_rows_so_far(sum(map(len, lines)))
        if any(is_prose(column.values) for column in block.columns):
            pa.default_memory_pool().release_unused()
    columns = list(parallel_map(_join_column, parts))
    pa.default_memory_pool().release_unused()
    return TextTable(columns, np.concatenate(lines), notes=notes)


def _join_column(parts: list[Column]) -> Column:
    """Concatenate a column's parts. This empties `parts`, so that their memory is freed early."""
    if any(is_prose(part.values) for part in parts):
        return _join_prose(parts)
    column = Column.joined(parts)
    parts.clear()
    return _with_counts(column)


def _with_counts(column: Column) -> Column:
    if len(column.values) <= _MOST_LEVELS:
        _ = column.counts  # those of ratings are needed soon, and here each column has a thread
    return column


def _join_prose(parts: list[Column]) -> Column:
    starts = np.cumsum([0, *(len(part.values) for part in parts)])
    shifted_codes = (part.codes + np.int32(start) for part, start in zip(parts, starts, strict=False))
    codes = np.concatenate(list(shifted_codes), dtype=np.int32)
    chunks = [part.values.cast(pa.large_string()) for part in parts]
    column = replace(parts[0], values=pa.array([], pa.large_string()), codes=codes)
    parts.clear()

    first_copies = _first_copies(chunks)
    is_first = first_copies == np.arange(len(first_copies), dtype=np.int32)
    positions = (np.cumsum(is_first, dtype=np.int32) - 1)[first_copies]
    values = _move_texts(chunks, np.split(is_first, starts[1:-1]))
    return replace(column, values=values, codes=positions[codes])


def _first_copies(chunks: list[pa.Array]) -> np.ndarray:
    """Return where each text first occurs, by its digest. Arrow's own search would copy the texts twice more."""
    digests = np.concatenate([_digests(chunk) for chunk in chunks])
    order = np.argsort(digests, kind="stable").astype(np.int32)
    digests.sort()
    is_new = np.append(True, digests[1:] != digests[:-1])
    first_copies = np.empty_like(order)
    first_copies[order] = order[is_new][np.cumsum(is_new, dtype=np.int32) - 1]
    return first_copies


def _digests(texts: pa.Array) -> np.ndarray:
    encoded = texts.cast(pa.large_binary()).to_pylist()
    return np.array([blake2b(text, digest_size=16).digest() for text in encoded], "S16")


def _move_texts(chunks: list[pa.Array], kept: list[np.ndarray]) -> pa.Array:
    """Move the kept texts into one array. Each chunk is freed once copied, and unwritten pages take no memory."""
    utf8 = np.empty(sum(chunk.nbytes for chunk in chunks), np.uint8)
    offsets = [np.zeros(1, np.int64)]
    size = 0
    for is_kept in kept:
        texts = chunks.pop(0).filter(is_kept)
        if len(texts):
            bounds, content = text_buffers(texts)
            content = content[bounds[0] : bounds[-1]]
            utf8[size : size + len(content)] = content
            offsets.append(bounds[1:] - bounds[0] + size)
            size += len(content)
        pa.default_memory_pool().release_unused()
    ends = np.concatenate(offsets)
    return pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(utf8[:size]))
