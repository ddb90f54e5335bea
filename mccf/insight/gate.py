"""The one rule that keeps small groups from being shown, lest their people be recognised."""

from dataclasses import dataclass
from typing import Any

import numpy as np

MIN_PEOPLE = 5


@dataclass(frozen=True)
class Gate:
    """A group's scores and words are shown only if it has `min_people` distinct people."""

    min_people: int = MIN_PEOPLE

    @property
    def label(self) -> str:
        """What stands in place of a hidden group's figures."""
        return f"under {self.min_people}, not shown"

    def passes(self, people: Any) -> Any:
        """Whether a group of this many people may be shown. It takes a count, or an array of them."""
        return people >= self.min_people

    def hides(self, people: Any) -> Any:
        """Whether there is such a group, and it may not be shown."""
        return (people > 0) & (people < self.min_people)

    def complements(
        self, people: np.ndarray, groups: np.ndarray, users: np.ndarray, values: np.ndarray | None = None
    ) -> np.ndarray:
        """Find the cells to withhold besides the hidden ones, so that subtraction from the total reveals no one.

        The total less the shown groups is the remainder. If that holds a hidden group and is itself too small,
        the smallest shown group joins it. Statistical offices call this complementary suppression.

        `people` and the result have a row a group and a column a measure. The other arguments have a row for each
        review in the total: its group or -1, its author, and its answers.
        """
        is_shown = self.passes(people)
        is_hidden = self.hides(people)
        withheld = np.zeros(people.shape, bool)
        for column in np.flatnonzero(is_hidden.any(axis=0) & is_shown.any(axis=0)):
            in_remainder = ~np.append(is_shown[:, column], False)[groups]
            if values is not None:
                in_remainder &= ~np.isnan(values[:, column])
            if self.hides(len(np.unique(users[in_remainder]))):
                smallest = np.where(is_shown[:, column], people[:, column], np.inf).argmin()
                withheld[smallest, column] = True
        return withheld


OPEN = Gate(1)
