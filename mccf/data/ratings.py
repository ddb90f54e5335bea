"""The one table type."""

import hashlib
import io
import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.about import About
from mccf.data.columns import names_apart
from mccf.data.ids import pack_ids, unpack_ids
from mccf.data.scale import Scale
from mccf.storage.files import Arrays, PathLike, read_arrays, write_arrays


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """Who rated what, overall and on each criterion.

    Rows are in one canonical order, by user and then item (see `mccf.data.order`). `users` and
    `items` are positions in `user_ids` and `item_ids`, each of which has at least one row.
    """

    users: np.ndarray
    items: np.ndarray
    user_ids: pd.Index
    item_ids: pd.Index
    overall: np.ndarray
    scale: Scale
    criteria: list[str]
    criteria_values: np.ndarray  # a column a criterion, NaN where unrated
    criteria_scales: list[Scale]
    times: np.ndarray | None = None  # datetime64[s], NaT where unknown
    held_out: np.ndarray | None = None  # the test rows of a published split
    item_info: pd.DataFrame = field(default_factory=pd.DataFrame)  # indexed by item id
    about: About = field(default_factory=About)

    def __len__(self) -> int:
        return len(self.overall)

    def __repr__(self) -> str:
        return (
            f"<Ratings {self.about.title}: {len(self):,} ratings, {self.n_users:,} users, "
            f"{self.n_items:,} items, {len(self.criteria)} criteria, scale {self.scale}>"
        )

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @cached_property
    def user_starts(self) -> np.ndarray:
        """User u's rows run from `user_starts[u]` up to `user_starts[u + 1]`."""
        return np.concatenate([[0], np.cumsum(np.bincount(self.users, minlength=self.n_users))])

    @cached_property
    def is_repeat(self) -> np.ndarray:
        """Whether each row is a further rating of an item by the same user."""
        same = (self.users[1:] == self.users[:-1]) & (self.items[1:] == self.items[:-1])
        return np.concatenate([[False], same])

    @cached_property
    def digest(self) -> str:
        """A hash of every value that can change a result."""
        digest = hashlib.sha256(json.dumps(self._schema()).encode())
        for name, array in self._arrays().items():
            digest.update(f"{name}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).data.cast("B") if array.size else b"")
        return digest.hexdigest()[:32]

    def take(self, rows: np.ndarray) -> "Ratings":
        """The rows of a mask or of ascending positions, without the ids that they don't use."""
        users, user_ids = _recode(self.users[rows], self.user_ids)
        items, item_ids = _recode(self.items[rows], self.item_ids)
        return replace(
            self,
            users=users,
            items=items,
            user_ids=user_ids,
            item_ids=item_ids,
            overall=self.overall[rows],
            criteria_values=self.criteria_values[rows],
            times=None if self.times is None else self.times[rows],
            held_out=None if self.held_out is None else self.held_out[rows],
        )

    def with_criteria(self, columns: list[int]) -> "Ratings":
        return replace(
            self,
            criteria=[self.criteria[column] for column in columns],
            criteria_scales=[self.criteria_scales[column] for column in columns],
            criteria_values=self.criteria_values[:, columns],
        )

    @property
    def time_column(self) -> str:
        """What `to_frame` calls the dates. A criterion keeps its own name, which is part of the digest."""
        return names_apart(["time"], self.criteria, "date")[0]

    def to_frame(self, times: bool = False) -> pd.DataFrame:
        """Columns user, item, overall, then one a criterion, then `time_column` if asked for and known."""
        columns = {
            "user": self.user_ids.take(self.users),
            "item": self.item_ids.take(self.items),
            "overall": self.overall,
            **dict(zip(self.criteria, self.criteria_values.T, strict=True)),
        }
        if times and self.times is not None:
            columns[self.time_column] = self.times
        return pd.DataFrame(columns)

    def save(self, path: PathLike) -> None:
        item_info = np.frombuffer(self.item_info.to_parquet(), np.uint8)
        header = {**self._schema(), "about": asdict(self.about)}
        write_arrays(path, "ratings", header, {**self._arrays(), "item_info": item_info})

    @classmethod
    def load(cls, path: PathLike) -> "Ratings":
        header, arrays = read_arrays(path, "ratings")
        return cls(
            users=arrays["users"],
            items=arrays["items"],
            user_ids=unpack_ids("user_ids", arrays),
            item_ids=unpack_ids("item_ids", arrays),
            overall=arrays["overall"],
            scale=Scale(*header["scale"]),
            criteria=header["criteria"],
            criteria_values=arrays["criteria_values"],
            criteria_scales=[Scale(*scale) for scale in header["criteria_scales"]],
            times=arrays["seconds"].view("datetime64[s]") if "seconds" in arrays else None,
            held_out=arrays.get("held_out"),
            item_info=pd.read_parquet(io.BytesIO(arrays["item_info"].tobytes())),
            about=About(**header["about"]),
        )

    def _schema(self) -> dict[str, Any]:
        return {"scale": self.scale, "criteria": self.criteria, "criteria_scales": self.criteria_scales}

    def _arrays(self) -> Arrays:
        return {
            "users": self.users,
            "items": self.items,
            **pack_ids("user_ids", self.user_ids),
            **pack_ids("item_ids", self.item_ids),
            "overall": self.overall,
            "criteria_values": self.criteria_values,
            **({} if self.times is None else {"seconds": self.times.view(np.int64)}),
            **({} if self.held_out is None else {"held_out": self.held_out}),
        }


def _recode(codes: np.ndarray, ids: pd.Index) -> tuple[np.ndarray, pd.Index]:
    if len(codes) < len(ids) // 100:  # a few rows of a large table
        kept, codes = np.unique(codes, return_inverse=True)
        return codes.astype(np.int32), ids.take(kept)
    used = np.zeros(len(ids), bool)
    used[codes] = True
    return (np.cumsum(used, dtype=np.int32) - 1)[codes], ids[used]
