"""The canonical order of rows and criteria, by which a file's own order changes no result."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def criteria_order(criteria: list[str]) -> list[int]:
    return sorted(range(len(criteria)), key=lambda column: (criteria[column].casefold(), criteria[column]))


def text_order(texts: pa.Array) -> np.ndarray:
    """By their bytes. The first eight are sorted as one number, which is several times faster and settles most ids."""
    heads = pc.ascii_rpad(pc.binary_slice(texts.cast(pa.binary()), 0, 8).view(pa.string()), 8, "\0")
    keys = np.frombuffer(heads.buffers()[2], ">u8", len(heads)).astype(np.uint64)
    return _sorted_by(keys, lambda rows: [pc.rank(texts.take(rows)).to_numpy()])


def row_order(
    users: np.ndarray, items: np.ndarray, tie_breakers: Callable[[np.ndarray], list[np.ndarray]]
) -> np.ndarray:
    """Sort by user and item. Rows that share both are sorted by `tie_breakers(rows)`, first key first."""
    return _sorted_by(users.astype(np.int64) * (int(items.max()) + 1) + items, tie_breakers)


def _sorted_by(keys: np.ndarray, tie_breakers: Callable[[np.ndarray], list[np.ndarray]]) -> np.ndarray:
    order = np.argsort(keys)
    same = np.diff(keys[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.insert(same, 0, False))
    rows = order[tied]
    order[tied] = rows[np.lexsort([*reversed(tie_breakers(rows)), keys[rows]])]
    return order
