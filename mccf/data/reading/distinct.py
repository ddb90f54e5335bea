"""Dictionary-encode a column of text, by whichever of three ways is fastest for it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.blockwise import take_in_blocks, text_buffers
from mccf.data.order import sorted_with_rows
from mccf.data.text_keys import hashes

_MANY_ROWS = 2**18
_SAMPLE_ROWS = 2**13
_SMALL_SAMPLE_ROWS = 64
_LONGEST_ID = 80  # in bytes, on average


def distinct(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Return the distinct texts, in the order of their first rows, and each row's position among them."""
    if len(texts) > _MANY_ROWS and texts.nbytes < _LONGEST_ID * len(texts) and seldom_repeat(texts):
        return _by_sorting(texts)
    if len(texts) > _SAMPLE_ROWS and pc.max(pc.binary_length(texts)).as_py() == 1:
        return _by_byte(texts)
    return _by_hash_table(texts)


def seldom_repeat(texts: pa.Array) -> bool:
    """Tell from a sample whether nearly all the texts differ. A few rows settle it for a column of ratings."""
    return _few_repeats(texts[:_SMALL_SAMPLE_ROWS], 0.5) and _few_repeats(texts[:_SAMPLE_ROWS], 0.025)


def _few_repeats(sample: pa.Array, share: float) -> bool:
    return len(sample.unique()) > (1 - share) * len(sample)


def _by_hash_table(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    encoded = texts.dictionary_encode()
    return encoded.dictionary, narrowed(encoded.indices.to_numpy(), encoded.dictionary)


def _by_byte(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    offsets, utf8 = text_buffers(texts)
    characters = utf8[offsets[0] : offsets[-1]]
    if len(characters) < len(texts):
        characters = utf8.take(offsets[:-1], mode="clip") * (offsets[1:] > offsets[:-1])
    values, codes = distinct_characters(characters.tobytes())
    return values.cast(texts.type), codes


def distinct_characters(row_bytes: bytes) -> tuple[pa.Array, np.ndarray]:
    """Encode texts of one character, as most ratings are, without hashing. A zero byte stands for a blank."""
    present = [byte for byte in range(128) if byte in row_bytes]
    present.sort(key=row_bytes.find)
    byte_to_code = bytes.maketrans(bytes(present), bytes(range(len(present))))
    codes = np.frombuffer(row_bytes.translate(byte_to_code), np.int8)
    values = pa.array([chr(byte) if byte else "" for byte in present], pa.large_string())
    return values, narrowed(codes, values)


def narrowed(codes: np.ndarray, values: pa.Array) -> np.ndarray:
    """Return the codes in a narrow type, since a column of ratings needs only a byte a row."""
    return codes.astype(np.int8 if len(values) < 100 else np.int32)


def _by_sorting(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Encode millions of ids, whose hash table would be far larger than the processor's cache."""
    first_rows = _first_rows_by_hash(texts)
    is_repeat = first_rows != np.arange(len(texts), dtype=np.int32)
    is_collision = np.asarray(pc.not_equal(texts.filter(is_repeat), texts.take(first_rows[is_repeat])))
    # Where different texts share a hash, those that are unlike the first are matched among themselves.
    collisions = np.flatnonzero(is_repeat)[is_collision]
    _, codes = _by_hash_table(texts.take(collisions))
    new_rows = collisions[np.unique(codes, return_index=True)[1]]
    first_rows[collisions] = new_rows[codes]
    is_repeat[new_rows] = False
    code_of_first_row = np.cumsum(~is_repeat, dtype=np.int32) - 1
    return texts.filter(~is_repeat), take_in_blocks(code_of_first_row, first_rows)


def _first_rows_by_hash(texts: pa.Array) -> np.ndarray:
    """For each row, return the first row whose text has the same hash."""
    keys = hashes(texts)
    keys >>= len(texts).bit_length()  # makes room for the row's number
    keys, rows = sorted_with_rows(keys)
    repeats = np.flatnonzero(keys[1:] == keys[:-1]) + 1
    del keys
    opens_run = np.diff(repeats, prepend=-1) > 1
    run_starts = np.maximum.accumulate((repeats - 1) * opens_run)
    first_rows = np.arange(len(texts), dtype=np.int32)
    first_rows[rows[repeats]] = rows[run_starts]
    return first_rows
