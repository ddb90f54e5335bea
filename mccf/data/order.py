"""The canonical order of rows and criteria, by which a file's own order changes no result."""

from collections.abc import Callable

import numpy as np


def criteria_order(criteria: list[str]) -> list[int]:
    return sorted(range(len(criteria)), key=lambda column: (criteria[column].casefold(), criteria[column]))


def row_order(
    users: np.ndarray, items: np.ndarray, tie_breakers: Callable[[np.ndarray], list[np.ndarray]]
) -> np.ndarray:
    """Sort by user and item. Rows that share both are sorted by `tie_breakers(rows)`, first key first."""
    pairs = users.astype(np.int64) * (int(items.max()) + 1) + items
    order = np.argsort(pairs)
    same = np.diff(pairs[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.insert(same, 0, False))
    rows = order[tied]
    order[tied] = rows[np.lexsort([*reversed(tie_breakers(rows)), pairs[rows]])]
    return order
