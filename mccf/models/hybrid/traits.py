"""Which item attributes the chooser reads, and in what form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.models.item_facts import is_numeric, quantiles, value_codes, word_matrix

_MOST_OF_A_KIND = 3
_MOST_GROUPS = 2_000
_MOST_PAIRS = 50_000


@dataclass(frozen=True)
class Traits:
    groups: list[np.ndarray]  # each item's code among the commonest values, or -1
    words: list[Any]  # sparse rows of length 1, in which rare words count most
    numbers: np.ndarray  # a row an attribute, from 0 to 1

    @classmethod
    def of(cls, ratings: Ratings, columns: dict[str, list[str]]) -> "Traits":
        """A column that has gone since the fit is blank."""
        table = ratings.item_info.rename(columns=str).reindex(ratings.item_ids)

        def each(kind: str) -> list[pd.Series]:
            return [column for _, column in table.reindex(columns=columns[kind]).items()]

        return cls(
            [_groups(column) for column in each("groups")],
            [_weighted_words(column) for column in each("words")],
            np.reshape([quantiles(column) for column in each("numbers")], (-1, len(table))).astype(np.float32),
        )


def choose_columns(ratings: Ratings) -> dict[str, list[str]]:
    """Of each kind, the few attributes in which one person's items are most alike."""
    neighbours = np.flatnonzero((np.diff(ratings.users) == 0) & ~ratings.is_repeat[1:])
    neighbours = neighbours[:: 1 + len(neighbours) // _MOST_PAIRS]
    first = ratings.items[neighbours]
    second = ratings.items[neighbours + 1]
    unrelated = np.random.default_rng(0).permutation(second)
    likeness: dict[str, dict[str, float]] = {"groups": {}, "words": {}, "numbers": {}}

    def weigh(kind: str, name: str, together: np.ndarray, apart: np.ndarray) -> None:
        differences = np.nan_to_num(together - apart)
        if differences.any():
            likeness[kind][name] = abs(differences.sum()) / np.linalg.norm(differences)

    for name, column in ratings.item_info.rename(columns=str).reindex(ratings.item_ids).items():
        if is_numeric(column):
            places = quantiles(column)
            weigh("numbers", name, *(np.abs(places[first] - places[other]) for other in (second, unrelated)))
            continue
        codes = _groups(column)
        weigh(
            "groups",
            name,
            *((codes[first] == codes[other]) * (codes[first] >= 0) * 1.0 for other in (second, unrelated)),
        )
        words = _weighted_words(column)
        weigh("words", name, *(words[first].multiply(words[other]).sum(axis=1) for other in (second, unrelated)))
    return {kind: sorted(sorted(found, key=found.__getitem__)[-_MOST_OF_A_KIND:]) for kind, found in likeness.items()}


def _groups(column: pd.Series) -> np.ndarray:
    """Values such as names, which few items share, make no groups."""
    codes = value_codes(column)
    sizes = np.bincount(codes[codes >= 0])
    if 2 * len(sizes) > sizes.sum():
        return np.full(len(codes), -1)
    places = np.append(np.argsort(np.argsort(-sizes, kind="stable")), -1)[codes]
    return np.where(places < _MOST_GROUPS, places, -1)


def _weighted_words(column: pd.Series) -> Any:
    words = word_matrix(column)
    words = words.multiply(np.log(len(column) / words.sum(axis=0))).tocsr()
    lengths = np.sqrt(words.power(2).sum(axis=1))
    return words.multiply(1 / np.maximum(lengths, 1e-6)[:, None]).tocsr().astype(np.float32)
