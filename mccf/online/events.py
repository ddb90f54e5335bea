"""Events as arrays."""

from dataclasses import dataclass

import numpy as np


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
        return Log(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: "Log") -> "Log":
        if not len(self):
            return other
        return Log(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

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


def grown(array: np.ndarray, rows: int, fill: float = 0) -> np.ndarray:
    """The array with room for at least this many rows. It grows by half, so that growing stays cheap."""
    if rows <= len(array):
        return array
    larger = np.zeros((max(rows, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger
