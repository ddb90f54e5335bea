"""Work on millions of rows a block at a time, on all cores. A block's intermediate arrays stay in the cache."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from functools import reduce
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

Part = TypeVar("Part")
Result = TypeVar("Result")
_BLOCK_ROWS = 2**15
_FEWEST_THREADED_BLOCKS = 8


def in_threads(work: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """As `map`, on all cores. It reads an iterator only a few parts ahead, so that they are not all in memory."""
    if isinstance(parts, Sized) and len(parts) < 2:
        yield from map(work, parts)
        return
    ahead = len(parts) if isinstance(parts, Sized) else 2 * pa.cpu_count()
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        started: deque[Future[Result]] = deque()
        for part in parts:
            started.append(threads.submit(work, part))
            if len(started) > ahead:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def filled(shape: tuple[int, ...], dtype: Any, block_of: Callable[[slice], Any]) -> np.ndarray:
    """An array whose every block of rows is `block_of(rows)`."""
    array = np.empty(shape, dtype)

    def fill(rows: slice) -> None:
        array[rows] = block_of(rows)

    _each_block(fill, len(array))
    return array


def taken(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """As `values[positions]`."""
    return filled(positions.shape, values.dtype, lambda rows: values.take(positions[rows]))


def code_counts(codes: np.ndarray, size: int) -> np.ndarray:
    """As `np.bincount`, which would first copy all the codes to 64 bits."""
    blocks = np.array_split(codes, 1 + len(codes) // max(_BLOCK_ROWS, 8 * size))
    return reduce(np.add, (np.bincount(block, minlength=size) for block in blocks))


def texts_taken(texts: pa.Array, positions: np.ndarray) -> pa.Array:
    """As `texts.take(positions)`, with the 64-bit offsets that pandas holds."""
    offsets, utf8 = text_buffers(texts)
    widths = np.diff(offsets)
    if len(widths) and widths.min() == widths.max() > 0:  # as most ids are, and then NumPy is four times faster
        width = int(widths[0])
        content = taken(utf8[offsets[0] : offsets[-1]].view(f"V{width}"), positions).view(np.uint8)
        bounds = np.arange(0, len(content) + 1, width, dtype=np.int64)
        return pa.LargeStringArray.from_buffers(len(positions), pa.py_buffer(bounds), pa.py_buffer(content))
    blocks = _each_block(lambda rows: texts.take(positions[rows]).cast(pa.large_string()), len(positions))
    return pa.chunked_array(blocks, pa.large_string()).combine_chunks()


def text_buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each text starts and the last one ends, and the bytes."""
    _, offsets, utf8 = texts.buffers()
    kind = np.dtype(np.int64 if pa.types.is_large_string(texts.type) else np.int32)
    bounds = np.frombuffer(offsets, kind, len(texts) + 1, texts.offset * kind.itemsize)
    return bounds, np.frombuffer(utf8 or b"", np.uint8)


def _each_block(work: Callable[[slice], Any], length: int) -> list[Any]:
    blocks = [slice(start, min(start + _BLOCK_ROWS, length)) for start in range(0, length, _BLOCK_ROWS)]
    if len(blocks) < _FEWEST_THREADED_BLOCKS:
        return [work(rows) for rows in blocks]
    return list(in_threads(work, blocks))
