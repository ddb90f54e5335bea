"""Events as arrays, and the numbering of their ids."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.ids import pack_ids, unpack_ids
from mccf.data.reading.table import Column
from mccf.storage import Arrays


@dataclass(frozen=True)
class Log:
    """A stretch of a log. Ids are codes from 0, in order of first appearance, and a skill is -1 where there is none."""

    users: np.ndarray
    items: np.ndarray
    skills: np.ndarray
    outcomes: np.ndarray
    times: np.ndarray  # NaN where there is none
    lines: np.ndarray

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: slice | np.ndarray) -> "Log":
        return Log(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __add__(self, other: "Log") -> "Log":
        return (
            Log(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))
            if len(self)
            else other
        )

    @classmethod
    def empty(cls) -> "Log":
        return cls(*(np.empty(0, kind) for kind in (np.int32, np.int32, np.int32, np.int8, float, np.int64)))


@dataclass(frozen=True)
class Events:
    """What a learner is told: everything but the outcomes."""

    users: np.ndarray
    items: np.ndarray
    skills: np.ndarray
    rates: np.ndarray  # the user's and the item's success rate when the event was predicted, 0.5 before any history

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: slice) -> "Events":
        return Events(self.users[rows], self.items[rows], self.skills[rows], self.rates[rows])


class Numbering:
    """Codes for ids, which stay the same from block to block and from day to day."""

    def __init__(self, ids: Any = None) -> None:
        self.ids = pa.array([], pa.large_string()) if ids is None else ids

    def __len__(self) -> int:
        return len(self.ids)

    def codes(self, column: Column) -> np.ndarray:
        """An empty cell is -1."""
        values = column.values.cast(pa.large_string())
        # Only the block's ids are hashed into a table; the known ones are looked up in it.
        found = pc.index_in(self.ids, values).fill_null(-1).to_numpy()
        codes = np.full(len(values), -1, np.int32)
        codes[found[found >= 0]] = np.flatnonzero(found >= 0)
        is_new = (codes < 0) & ~column.is_empty
        if is_new.any():
            new = pd.unique(column.codes[is_new[column.codes]])
            codes[new] = len(self) + np.arange(len(new))
            self.ids = pa.concat_arrays([self.ids, values.take(new)])
        return codes[column.codes]

    def stored(self, name: str) -> Arrays:
        return pack_ids(name, self.ids)

    @classmethod
    def restore(cls, name: str, arrays: Arrays) -> "Numbering":
        return cls(pa.chunked_array(pa.array(unpack_ids(name, arrays), pa.large_string())).combine_chunks())


def grown(array: np.ndarray, rows: int, fill: float = 0) -> np.ndarray:
    """The array with room for at least this many rows. It grows by half, so that growing stays cheap."""
    if rows <= len(array):
        return array
    larger = np.zeros((max(rows, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger
