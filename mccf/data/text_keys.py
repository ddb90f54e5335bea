"""Numbers that stand for texts, since NumPy sorts numbers several times faster than Arrow sorts or hashes text."""

from os.path import commonprefix

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.blockwise import fill_in_blocks, text_buffers

_FIRST_BYTES = np.array([2**64 - 2 ** (64 - 8 * kept) for kept in range(9)], np.uint64)
_PREFIX_SAMPLE = 1_000
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


def sort_keys(texts: pa.Array) -> np.ndarray:
    """Return eight bytes of each text, after any prefix that all share. A lower key is an earlier text."""
    offsets, utf8 = text_buffers(texts)
    prefix = commonprefix(texts[:_PREFIX_SAMPLE].to_pylist())  # noqa: RUF071
    while prefix and not pc.all(pc.starts_with(texts, prefix)).as_py():
        prefix = prefix[: len(prefix) // 2]
    skipped = len(prefix.encode())
    keys = fill_in_blocks(
        (len(texts),), np.uint64, lambda rows: _eight_bytes(offsets[rows.start : rows.stop + 1], utf8, skipped)
    )
    return _shortened(keys)


def hashes(texts: pa.Array) -> np.ndarray:
    """Hash each text's first and last eight bytes. The high bits are the best mixed."""
    offsets, utf8 = text_buffers(texts)

    def of_block(rows: slice) -> np.ndarray:
        bounds = offsets[rows.start : rows.stop + 1]
        head = _eight_bytes(bounds, utf8, 0) * _HASH_MULTIPLIER
        tail = _eight_bytes(bounds, utf8, np.maximum(np.diff(bounds) - 8, 0))
        mixed = (head ^ (head >> 32) ^ tail) * _HASH_MULTIPLIER
        return (mixed ^ (mixed >> 32)) * _HASH_MULTIPLIER

    return fill_in_blocks((len(texts),), np.uint64, of_block)


def _shortened(keys: np.ndarray) -> np.ndarray:
    """Drop each byte's leading bits that never vary, as four of a digit's don't. Short keys sort faster."""
    varying = int(np.bitwise_or.reduce(keys) ^ np.bitwise_and.reduce(keys))
    widths = [byte.bit_length() for byte in varying.to_bytes(8, "big")]

    def of_block(rows: slice) -> np.ndarray:
        short = np.zeros(rows.stop - rows.start, np.uint64)
        for shift, width in zip(range(56, -8, -8), widths, strict=True):
            short <<= width
            short |= (keys[rows] >> shift) & (2**width - 1)
        return short

    return fill_in_blocks(keys.shape, np.uint64, of_block)


def _eight_bytes(bounds: np.ndarray, utf8: np.ndarray, skipped: int | np.ndarray) -> np.ndarray:
    """Read eight bytes of each text as a big-endian number, with zeros past the text's end."""
    padded = np.concatenate([utf8[bounds[0] : bounds[-1]], np.zeros(8, np.uint8)])
    from_each_byte = np.ndarray(len(padded) - 7, ">u8", padded, strides=1)
    starts = np.minimum(bounds[:-1] + skipped, bounds[1:])
    return from_each_byte[starts - bounds[0]] & _FIRST_BYTES.take(np.minimum(bounds[1:] - starts, 8))
