"""What every fitted model knows of its training data: the ids, the scales and who rated what."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ids import pack_ids, unpack_ids
from mccf.data.ratings import Ratings
from mccf.data.scale import Scale
from mccf.storage.files import Arrays

STRANGER = -1


@dataclass(frozen=True, eq=False)
class Trainset:
    user_ids: pd.Index
    item_ids: pd.Index
    scale: Scale
    criteria: list[str]
    criteria_scales: list[Scale]
    user_starts: np.ndarray
    rated_items: np.ndarray
    rated_overall: np.ndarray
    item_counts: np.ndarray

    @classmethod
    def of(cls, ratings: Ratings) -> "Trainset":
        return cls(
            ratings.user_ids,
            ratings.item_ids,
            ratings.scale,
            ratings.criteria,
            ratings.criteria_scales,
            ratings.user_starts,
            ratings.items,
            ratings.overall,
            np.bincount(ratings.items, minlength=ratings.n_items),
        )

    def with_users(self, ratings: Ratings | None) -> "Trainset":
        """The same items, with these people in place of the training users."""
        if ratings is None:
            return replace(self, user_ids=self.user_ids[:0])
        return replace(Trainset.of(ratings), item_counts=self.item_counts)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    def user_codes(self, ids: pd.Index) -> np.ndarray:
        return self.user_ids.get_indexer(ids)

    def item_codes(self, ids: pd.Index) -> np.ndarray:
        return self.item_ids.get_indexer(ids)

    @cached_property
    def tie_rank(self) -> np.ndarray:
        """Each item's place when scores tie: more ratings first, then the lower id."""
        return np.argsort(np.argsort(-self.item_counts, kind="stable"))

    def history_sizes(self, users: np.ndarray) -> np.ndarray:
        return np.where(users == STRANGER, 0, self.user_starts[users + 1] - self.user_starts[users])

    def history(self, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each training rating of each user: the user's position in `users`, and the rating's row."""
        sizes = self.history_sizes(users)
        owner = np.repeat(np.arange(len(users)), sizes)
        return owner, np.arange(len(owner)) + (self.user_starts[users] - (np.cumsum(sizes) - sizes))[owner]

    def history_groups(self, users: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return equal_sized_groups(self.user_starts[users], self.history_sizes(users))

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        header = {"scale": self.scale, "criteria": self.criteria, "criteria_scales": self.criteria_scales}
        rows = {name: getattr(self, name) for name in _ARRAYS}
        return header, rows | pack_ids("user_ids", self.user_ids) | pack_ids("item_ids", self.item_ids)

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: Arrays) -> "Trainset":
        return cls(
            unpack_ids("user_ids", arrays),
            unpack_ids("item_ids", arrays),
            Scale(*header["scale"]),
            header["criteria"],
            [Scale(*scale) for scale in header["criteria_scales"]],
            *(arrays[name] for name in _ARRAYS),
        )


_ARRAYS = ("user_starts", "rated_items", "rated_overall", "item_counts")
_ROWS_AT_ONCE = 2**18


def codes_within(used: np.ndarray, size: int) -> np.ndarray:
    """For each of `size` codes, its code in a model that was fitted on the rows with these."""
    seen = np.bincount(used, minlength=size) > 0
    return np.where(seen, np.cumsum(seen, dtype=np.int32) - 1, STRANGER)


def equal_sized_groups(starts: np.ndarray, sizes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Ragged groups of rows as dense batches: which groups a batch holds, and a matrix of their rows.

    Empty ones are skipped.
    """
    order = np.argsort(sizes, kind="stable")
    for same in np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
        if len(same) and (size := sizes[same[0]]):
            at_once = max(1, _ROWS_AT_ONCE // size)
            for first in range(0, len(same), at_once):
                groups = same[first : first + at_once]
                yield groups, starts[groups, None] + np.arange(size)


def with_stranger(rows: np.ndarray) -> np.ndarray:
    """Add the last row, of zeros, which the code -1 reads."""
    return np.concatenate([rows, np.zeros((1, *rows.shape[1:]), rows.dtype)])
