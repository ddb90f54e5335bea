"""Some people's ratings, in the form that the clues read."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from mccf.data.ratings import Ratings
from mccf.data.scale import to_stars


@dataclass(frozen=True)
class Histories:
    """The ratings of users 0 to `size` - 1, some of whom may have none."""

    size: int
    owner: np.ndarray
    items: np.ndarray
    stars: np.ndarray  # on 1 to 5
    periods: np.ndarray  # -1 where unknown

    def __getitem__(self, rows: np.ndarray) -> "Histories":
        return Histories(self.size, self.owner[rows], self.items[rows], self.stars[rows], self.periods[rows])

    @classmethod
    def of(cls, ratings: Ratings, periods: np.ndarray) -> "Histories":
        return cls(ratings.n_users, ratings.users, ratings.items, to_stars(ratings.overall, ratings.scale), periods)

    @property
    def lengths(self) -> np.ndarray:
        return np.bincount(self.owner, minlength=self.size)

    @property
    def verdicts(self) -> np.ndarray:
        """Above 0 for a rating that shows liking, and below for any other."""
        return (self.stars - 3.5) / 2

    def shares(self, columns: np.ndarray, width: int, values: Any = 1.0) -> Any:
        """A sparse row a user: the share of their history in each column. Rows in column -1 are left out."""
        known = columns >= 0
        weights = values / self.lengths[self.owner]
        return sparse.csr_array((weights[known], (self.owner[known], columns[known])), (self.size, width), np.float32)
