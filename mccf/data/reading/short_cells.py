"""Split rows of short, unquoted cells with NumPy, as most large files of ratings have.

Such a cell's bytes are held as numbers, which are several times faster to tell apart than text. `007` still differs
from `7`, since the digits are never evaluated.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mccf.data.reading.counting import count
from mccf.data.reading.distinct import distinct_characters, narrowed, seldom_repeat
from mccf.data.reading.table import Column

_SIZES = (1, 2, 4, 8, 16, 24, 32)  # in bytes. A column's cells are padded with zeros to the least that holds them
_LINE_FEED = ord("\n")
_RETURN = ord("\r")
_SAMPLE_ROWS = 2**13


@dataclass(frozen=True)
class ShortCells:
    """Consecutive rows of a file, as an array of padded bytes for each column."""

    columns: list[np.ndarray]
    first_line: int


def split_short_cells(utf8: bytes, delimiter: str, width: int) -> list[np.ndarray] | None:
    """Return each column's cells, or None if a cell is long or quoted, or a row hasn't `width` cells."""
    if not utf8 or b'"' in utf8:
        return None
    last_line_end = b"" if utf8.endswith(b"\n") else b"\n"
    content = np.frombuffer(b"".join([utf8, last_line_end, bytes(_SIZES[-1])]), np.uint8)
    is_line_end = content == _LINE_FEED
    ends = np.flatnonzero(is_line_end | (content == ord(delimiter))).astype(np.int32)
    if len(ends) != width * np.count_nonzero(is_line_end) or not is_line_end[ends[width - 1 :: width]].all():
        return None

    ends = np.ascontiguousarray(ends.reshape(-1, width).T)
    starts = [np.append(np.int32(0), ends[-1, :-1] + 1), *(ends[:-1] + 1)]
    if b"\r" in utf8:
        has_return = content[ends[-1] - 1] == _RETURN
        if np.count_nonzero(has_return) != count(utf8, b"\r"):
            return None
        ends[-1] -= has_return
    lengths = [end - start for start, end in zip(starts, ends, strict=True)]
    if max(map(np.max, lengths)) > _SIZES[-1]:
        return None
    return [_padded(content, *cells) for cells in zip(starts, lengths, strict=True)]


def _padded(content: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    size = _SIZES[np.searchsorted(_SIZES, lengths.max())]
    if size == 1:
        return (content.take(starts) * (lengths > 0)).view("S1")
    windows = np.ndarray(len(content) - size + 1, f"V{size}", content, strides=(1,))
    cells = windows[starts].view(np.uint8)
    masks = np.tril(np.full((size + 1, size), 0xFF, np.uint8), -1)  # row n keeps the first n bytes
    cells &= masks.take(lengths, axis=0).ravel()
    return cells.view(f"S{size}")


def column_of(name: str, parts: list[np.ndarray]) -> Column:
    """Build a column from its cells in consecutive blocks."""
    cells = np.concatenate(parts)
    if cells.itemsize == 1:
        return Column(name, *distinct_characters(cells.tobytes())).cleaned()
    if len(cells) > _SAMPLE_ROWS and seldom_repeat(_texts(cells[:_SAMPLE_ROWS])):
        return Column.from_texts(name, _texts(cells))

    # A long cell is several numbers. Each refines the codes of those before it.
    first, *others = cells.view(f"u{min(cells.itemsize, 8)}").reshape(len(cells), -1).T
    values, codes = _encoded(first)
    values = values[:, None]
    for numbers in others:
        endings, ending_codes = _encoded(numbers)
        pairs, codes = _encoded(codes * np.int64(len(endings)) + ending_codes)
        values = np.column_stack([values[pairs // len(endings)], endings[pairs % len(endings)]])
    texts = _texts(np.ascontiguousarray(values).view(cells.dtype).ravel())
    return Column(name, texts, narrowed(codes, texts)).cleaned()


def _encoded(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    encoded = pa.array(np.ascontiguousarray(numbers)).dictionary_encode()
    return encoded.dictionary.to_numpy(), encoded.indices.to_numpy()


def _texts(cells: np.ndarray) -> pa.Array:
    return pa.chunked_array(pa.array(cells, pa.binary())).cast(pa.large_string()).combine_chunks()
