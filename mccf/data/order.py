"""The canonical order of rows and criteria, by which a file's own order changes no result."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.blockwise import take_in_blocks
from mccf.data.text_keys import sort_keys


def criteria_order(criteria: list[str]) -> list[int]:
    """Return the criteria's positions in the order of their names."""
    return sorted(range(len(criteria)), key=lambda column: (criteria[column].casefold(), criteria[column]))


def text_order(texts: pa.Array) -> np.ndarray:
    """Return the order of texts by their bytes. Sorting eight bytes as one number settles most ids quickly."""
    return _sorted_by(sort_keys(texts), lambda rows: [pc.rank(texts.take(rows)).to_numpy()])


def row_order(
    users: np.ndarray, items: np.ndarray, tie_breakers: Callable[[np.ndarray], list[np.ndarray]]
) -> np.ndarray:
    """Return the order by user and item. Rows that share both are sorted by `tie_breakers(rows)`, first key first."""
    keys = users.astype(np.uint64)
    keys *= int(items.max()) + 1
    np.add(keys, items, out=keys, dtype=np.uint64, casting="unsafe")
    return _sorted_by(keys, tie_breakers)


def sorted_with_rows(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort unsigned keys in place, and return them with the row that each came from.

    Where there is room, a key carries its row in its low bits: a sort is several times faster than an argsort.
    """
    row_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + row_bits > 64:
        rows = np.argsort(keys)
        return take_in_blocks(keys, rows), rows
    keys <<= row_bits
    packed_rows = np.arange(len(keys), dtype=np.uint64)
    keys |= packed_rows
    keys.sort()
    np.bitwise_and(keys, 2**row_bits - 1, out=packed_rows)
    keys >>= row_bits
    return keys, packed_rows.view(np.int64)


def _sorted_by(keys: np.ndarray, tie_breakers: Callable[[np.ndarray], list[np.ndarray]]) -> np.ndarray:
    keys, order = sorted_with_rows(keys)
    same = keys[1:] == keys[:-1]
    tied = np.flatnonzero(np.append(same, False) | np.insert(same, 0, False))
    rows = order[tied]
    order[tied] = rows[np.lexsort([*reversed(tie_breakers(rows)), keys[tied]])]
    return order
