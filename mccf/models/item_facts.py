"""Items' attributes as numbers. Nothing here looks at a rating."""

from typing import Any

import numpy as np
import pandas as pd

_MOST_WORDS = 20  # of one cell


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fiu"


def value_codes(column: pd.Series) -> np.ndarray:
    """One code for each distinct text, in any letter case, and -1 for a blank.

    >>> value_codes(pd.Series(["Rome", "Oslo", None, "ROME"])).tolist()
    [1, 0, -1, 1]
    """
    return pd.factorize(_folded(column).replace("", None), sort=True)[0]


def value_matrix(column: pd.Series) -> Any:
    """A sparse 1 for each item's value."""
    codes = value_codes(column)
    return _shared_by_two(np.flatnonzero(codes >= 0), codes[codes >= 0], len(column))


def word_matrix(column: pd.Series) -> Any:
    """A sparse 1 for each word of each item, so that "Bali Indonesia" and "Java Indonesia" have something in common.

    >>> word_matrix(pd.Series(["Bali, Indonesia", "Java indonesia", "Rome"])).toarray().tolist()
    [[1.0], [1.0], [0.0]]
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    cells = pc.split_pattern_regex(pa.array(_folded(column), pa.large_string()), r"[^\pL\pN\pM]+")
    cells = pc.list_slice(cells, 0, _MOST_WORDS)
    words = pd.Series(pc.list_flatten(cells), dtype="str")
    is_word = (words != "").to_numpy()
    items = np.asarray(pc.list_parent_indices(cells))
    return _shared_by_two(items[is_word], pd.factorize(words[is_word], sort=True)[0], len(column))


def quantiles(column: pd.Series) -> np.ndarray:
    """Each number's place among the others, from 0 to 1, so that units and outliers don't matter. Blanks are NaN."""
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    return ((numbers.rank() - 0.5) / max(numbers.count(), 1)).to_numpy()


def _folded(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip().str.lower()


def _shared_by_two(items: np.ndarray, terms: np.ndarray, n_items: int) -> Any:
    """A term that only one item has says nothing about any other."""
    from scipy import sparse

    shape = (n_items, terms.max(initial=-1) + 1)
    matrix = sparse.csr_array((np.ones(len(items), np.float32), (items, terms)), shape).sign()
    return matrix[:, np.flatnonzero(matrix.sum(axis=0) > 1)]
