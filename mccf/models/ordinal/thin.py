"""Users and items with less history than the head knows how to read.

With little history, most features shrink to their usual value. The amounts of history don't: where every item has
dozens of ratings, a new item's lie up to 50 deviations below the rest, and the head's answer there means nothing.
So a thin history's amounts are raised to the least that the head has seen plenty of. All others stay as they are.

Amounts are a row a user or item, and their first column is log(1 + the number of ratings).
"""

import numpy as np

from mccf.storage.files import Arrays

_FEWEST_RATINGS = 3
_SHARE_BELOW_THE_FLOORS = 0.02


def fit_floors(whose: str, amounts: np.ndarray) -> Arrays:
    """From the amounts in the rows that the head learned from: which histories are thin, and what they get."""
    fewest_seen = _counts(amounts).min()
    return {
        f"{whose}_thin_below": np.array(max(fewest_seen, _FEWEST_RATINGS)),
        f"{whose}_floors": np.quantile(amounts, _SHARE_BELOW_THE_FLOORS, axis=0),
    }


def raised(whose: str, amounts: np.ndarray, shared: Arrays) -> np.ndarray:
    """The amounts as the head should see them. There are no floors until it has learned, or in a file from 0.2.0."""
    if f"{whose}_floors" not in shared:
        return amounts
    is_thin = _counts(amounts) < shared[f"{whose}_thin_below"]
    return np.where(is_thin[:, None], np.maximum(amounts, shared[f"{whose}_floors"]), amounts)


def within(amounts: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Amounts grow as ratings come in. The head knows no more about larger ones than about smaller."""
    return np.minimum(amounts, seen.max(axis=0)).clip(seen.min(axis=0))


def _counts(amounts: np.ndarray) -> np.ndarray:
    return np.rint(np.expm1(amounts[:, 0]))
