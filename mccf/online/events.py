"""Events as arrays: as they are read from a log, and as a learner is shown them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Log:
    """Some events of a log. Ids are codes from 0, in order of first appearance; a skill is -1 where there is none."""

    users: np.ndarray
    items: np.ndarray
    skills: np.ndarray
    outcomes: np.ndarray
    times: np.ndarray  # NaN where there is none
    lines: np.ndarray  # in the file

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: slice | np.ndarray) -> "Log":
        return Log(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: "Log") -> "Log":
        if not len(self):
            return other
        column_pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Log(*map(np.concatenate, column_pairs))

    @classmethod
    def empty(cls) -> "Log":
        """Return a log with no events."""
        dtypes = (np.int32, np.int32, np.int32, np.int8, np.float64, np.int64)
        return cls(*(np.empty(0, dtype) for dtype in dtypes))


@dataclass(frozen=True)
class Events:
    """Events as a learner is shown them: everything but the outcomes."""

    users: np.ndarray
    items: np.ndarray
    skills: np.ndarray
    rates: np.ndarray  # the user's and the item's success rate when the event was predicted, 0.5 before any history

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: slice) -> "Events":
        return Events(self.users[rows], self.items[rows], self.skills[rows], self.rates[rows])


def grow_to_fit(array: np.ndarray, rows: int, fill: float = 0) -> np.ndarray:
    """Return the array with room for at least this many rows. It grows by half, so that growing stays cheap."""
    if rows <= len(array):
        return array
    capacity = max(rows, len(array) * 3 // 2)
    larger = np.zeros((capacity, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger
