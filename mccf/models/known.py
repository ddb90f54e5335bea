"""What every fitted model knows of its training data: the ids, the scales and who rated what."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ids import pack_ids, unpack_ids
from mccf.data.ratings import Ratings
from mccf.data.scale import Scale
from mccf.storage import Arrays

STRANGER = -1


@dataclass(frozen=True, eq=False)
class Known:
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
    def of(cls, ratings: Ratings) -> "Known":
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

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        header = {"scale": self.scale, "criteria": self.criteria, "criteria_scales": self.criteria_scales}
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return header, arrays | pack_ids("user_ids", self.user_ids) | pack_ids("item_ids", self.item_ids)

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: Arrays) -> "Known":
        return cls(
            unpack_ids("user_ids", arrays),
            unpack_ids("item_ids", arrays),
            Scale(*header["scale"]),
            header["criteria"],
            [Scale(*scale) for scale in header["criteria_scales"]],
            *(arrays[name] for name in _ARRAYS),
        )


_ARRAYS = ("user_starts", "rated_items", "rated_overall", "item_counts")
