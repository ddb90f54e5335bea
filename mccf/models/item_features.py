"""Encode items' attributes as numeric features. Nothing here looks at a rating."""

from typing import Any

import numpy as np
import pandas as pd

_MOST_WORDS = 20  # of one cell


def is_numeric(column: pd.Series) -> bool:
    """Tell whether an attribute holds numbers."""
    return column.dtype.kind in "fiu"


def value_codes(column: pd.Series) -> np.ndarray:
    """Return one code for each distinct text, in any letter case, and -1 for a blank.

    >>> value_codes(pd.Series(["Rome", "Oslo", None, "ROME"])).tolist()
    [1, 0, -1, 1]
    """
    texts = _lower_case(column).replace("", None)
    codes, _ = pd.factorize(texts, sort=True)
    return codes


def value_matrix(column: pd.Series) -> Any:
    """Return the sparse one-hot encoding of the values that at least two items have."""
    codes = value_codes(column)
    items = np.flatnonzero(codes >= 0)
    return _shared_term_matrix(items, codes[items], len(column))


def word_matrix(column: pd.Series) -> Any:
    """Return a sparse bag of words for each item, so that "Bali Indonesia" and "Java Indonesia" share a feature.

    >>> word_matrix(pd.Series(["Bali, Indonesia", "Java indonesia", "Rome"])).toarray().tolist()
    [[1.0], [1.0], [0.0]]
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = pa.array(_lower_case(column), pa.large_string())
    cells = pc.split_pattern_regex(texts, r"[^\pL\pN\pM]+")
    cells = pc.list_slice(cells, 0, _MOST_WORDS)
    words = pd.Series(pc.list_flatten(cells), dtype="str")
    is_word = (words != "").to_numpy()
    items = np.asarray(pc.list_parent_indices(cells))
    word_codes, _ = pd.factorize(words[is_word], sort=True)
    return _shared_term_matrix(items[is_word], word_codes, len(column))


def quantiles(column: pd.Series) -> np.ndarray:
    """Return each number's quantile, from 0 to 1, so that units and outliers don't matter. Blanks are NaN."""
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    mid_ranks = numbers.rank() - 0.5
    return (mid_ranks / max(numbers.count(), 1)).to_numpy()


def _lower_case(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip().str.lower()


def _shared_term_matrix(items: np.ndarray, terms: np.ndarray, n_items: int) -> Any:
    """Return a sparse 0/1 matrix of items by terms, without the terms of a single item, which relate it to no other."""
    from scipy import sparse

    shape = (n_items, terms.max(initial=-1) + 1)
    ones = np.ones(len(items), np.float32)
    matrix = sparse.csr_array((ones, (items, terms)), shape).sign()
    shared_terms = np.flatnonzero(matrix.sum(axis=0) > 1)
    return matrix[:, shared_terms]
