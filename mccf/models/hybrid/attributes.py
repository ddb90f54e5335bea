"""The item attributes that the hybrid model's ranker reads: which columns are chosen, and how they are encoded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.models.item_features import is_numeric, quantiles, value_codes, word_matrix

_MAX_COLUMNS_OF_A_KIND = 3
_MAX_GROUPS = 2_000
_MAX_PAIRS = 50_000
# Measures how alike, or how far apart, the two items of each pair are.
_PairMeasure = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Attributes:
    """The chosen attributes of the rated items, by kind."""

    groups: list[np.ndarray]  # each item's code among the commonest values, or -1
    words: list[Any]  # sparse rows of length 1, in which rare words count most
    numbers: np.ndarray  # attributes x items, as quantiles from 0 to 1

    @classmethod
    def encode(cls, ratings: Ratings, columns: dict[str, list[str]]) -> "Attributes":
        """Encode the columns that `choose_columns` gave. One that has gone since the fit is blank."""
        table = _attribute_table(ratings)

        def encode_each(kind: str, encoder: Callable[[pd.Series], Any]) -> list[Any]:
            chosen = table.reindex(columns=columns[kind])
            return [encoder(column) for _, column in chosen.items()]

        numbers = np.reshape(encode_each("numbers", quantiles), (-1, len(table)))
        return cls(
            groups=encode_each("groups", _group_codes),
            words=encode_each("words", _idf_vectors),
            numbers=numbers.astype(np.float32),
        )


def choose_columns(ratings: Ratings) -> dict[str, list[str]]:
    """Choose, for each kind, the few attributes in which one user's items are most alike.

    Pairs of items that one user rated are compared with the same items paired at random.
    """
    next_row_is_same_user = (np.diff(ratings.users) == 0) & ~ratings.is_repeat[1:]
    rows = np.flatnonzero(next_row_is_same_user)
    rows = rows[:: 1 + len(rows) // _MAX_PAIRS]
    items = ratings.items[rows]
    partners = ratings.items[rows + 1]
    random_partners = np.random.default_rng(0).permutation(partners)

    z_scores: dict[str, dict[str, float]] = {"groups": {}, "words": {}, "numbers": {}}
    for name, column in _attribute_table(ratings).items():
        for kind, measure in _pair_measures(column).items():
            differences = np.nan_to_num(measure(items, partners) - measure(items, random_partners))
            if differences.any():
                z_scores[kind][name] = abs(differences.sum()) / np.linalg.norm(differences)

    chosen = {}
    for kind, by_name in z_scores.items():
        weakest_first = sorted(by_name, key=by_name.__getitem__)
        chosen[kind] = sorted(weakest_first[-_MAX_COLUMNS_OF_A_KIND:])
    return chosen


def _pair_measures(column: pd.Series) -> dict[str, _PairMeasure]:
    """Return a measure of pairs for each kind that the column can be read as."""
    if is_numeric(column):
        ranks = quantiles(column)
        return {"numbers": lambda left, right: np.abs(ranks[left] - ranks[right])}
    codes = _group_codes(column)
    words = _idf_vectors(column)

    def same_group(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        is_same = (codes[left] == codes[right]) & (codes[left] >= 0)
        return is_same.astype(float)

    def cosine(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return words[left].multiply(words[right]).sum(axis=1)

    return {"groups": same_group, "words": cosine}


def _attribute_table(ratings: Ratings) -> pd.DataFrame:
    return ratings.item_info.rename(columns=str).reindex(ratings.item_ids)


def _group_codes(column: pd.Series) -> np.ndarray:
    """Number the values from the commonest down. Values such as names, which few items share, make no groups."""
    codes = value_codes(column)
    sizes = np.bincount(codes[codes >= 0])
    if 2 * len(sizes) > sizes.sum():
        return np.full(len(codes), -1)
    commonest_first = np.argsort(-sizes, kind="stable")
    rank_of_code = np.append(np.argsort(commonest_first), -1)  # the last is for a blank, whose code is -1
    ranks = rank_of_code[codes]
    return np.where(ranks < _MAX_GROUPS, ranks, -1)


def _idf_vectors(column: pd.Series) -> Any:
    """Return each item's words as a sparse unit vector, weighted by inverse document frequency."""
    words = word_matrix(column)
    idf = np.log(len(column) / words.sum(axis=0))
    words = words.multiply(idf).tocsr()
    norms = np.sqrt(words.power(2).sum(axis=1))
    inverse_norms = 1 / np.maximum(norms, 1e-6)
    return words.multiply(inverse_norms[:, None]).tocsr().astype(np.float32)
