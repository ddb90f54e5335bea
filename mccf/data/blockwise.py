"""Array operations on millions of rows, done a block at a time on all cores so that temporaries stay in the cache."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa

from mccf.machine import parallel_map

_BLOCK_ROWS = 2**15
_MIN_BLOCKS_FOR_THREADS = 8
_FEW_CODES = 12


def fill_in_blocks(shape: tuple[int, ...], dtype: Any, compute_block: Callable[[slice], Any]) -> np.ndarray:
    """Build an array whose every block of rows is `compute_block(rows)`."""
    array = np.empty(shape, dtype)

    def fill(rows: slice) -> None:
        array[rows] = compute_block(rows)

    _map_blocks(fill, len(array))
    return array


def take_in_blocks(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return `values[positions]`."""
    return fill_in_blocks(positions.shape, values.dtype, lambda rows: values.take(positions[rows]))


def code_counts(codes: np.ndarray, size: int) -> np.ndarray:
    """Count each code, as `np.bincount` does, but without first copying all the codes to 64 bits."""
    if codes.itemsize == 1 and size <= _FEW_CODES:  # a comparison takes dozens of bytes at once
        return np.array([np.count_nonzero(codes == code) for code in range(size)], np.int64)
    block_rows = max(_BLOCK_ROWS, 8 * size)
    blocks = np.array_split(codes, 1 + len(codes) // block_rows)
    counts = (np.bincount(block, minlength=size) for block in blocks)
    return reduce(np.add, counts)


def take_texts(texts: pa.Array, positions: np.ndarray) -> pa.Array:
    """Return `texts.take(positions)`, with the 64-bit offsets that pandas holds."""
    offsets, utf8 = text_buffers(texts)
    widths = np.diff(offsets)
    has_one_width = len(widths) > 0 and widths.min() == widths.max() > 0
    if has_one_width:  # as most ids do, and then NumPy is four times faster
        width = int(widths[0])
        records = utf8[offsets[0] : offsets[-1]].view(f"V{width}")
        new_utf8 = take_in_blocks(records, positions).view(np.uint8)
        new_offsets = np.arange(0, len(new_utf8) + 1, width, dtype=np.int64)
        return pa.LargeStringArray.from_buffers(len(positions), pa.py_buffer(new_offsets), pa.py_buffer(new_utf8))

    def take_block(rows: slice) -> pa.Array:
        return texts.take(positions[rows]).cast(pa.large_string())

    blocks = _map_blocks(take_block, len(positions))
    return pa.chunked_array(blocks, pa.large_string()).combine_chunks()


def text_buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return an Arrow string array's offsets, of which there is one more than texts, and its UTF-8 bytes."""
    _, offset_buffer, utf8_buffer = texts.buffers()
    offset_type = np.dtype(np.int64 if pa.types.is_large_string(texts.type) else np.int32)
    offsets = np.frombuffer(offset_buffer, offset_type, len(texts) + 1, texts.offset * offset_type.itemsize)
    return offsets, np.frombuffer(utf8_buffer or b"", np.uint8)


def _map_blocks(work: Callable[[slice], Any], length: int) -> list[Any]:
    starts = range(0, length, _BLOCK_ROWS)
    blocks = [slice(start, min(start + _BLOCK_ROWS, length)) for start in starts]
    if len(blocks) < _MIN_BLOCKS_FOR_THREADS:
        return [work(rows) for rows in blocks]
    return list(parallel_map(work, blocks))
