"""Count who gets a list while everyone's lists are written, so that nobody is left out in silence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from mccf.errors import counted
from mccf.recommend.advisor import Advisor


@dataclass
class ListCounter:
    """The frames of `Advisor.everyone`, passed on as they are."""

    advisor: Advisor
    frames: Iterable[pd.DataFrame]
    n_lists: int = 0

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for frame in self.frames:
            self.n_lists += int((frame["rank"] == 1).sum())
            yield frame

    @property
    def note(self) -> str:
        """Once all the frames have passed: how many users have no list, or "" if all have one."""
        about = self.advisor.ratings.about
        n_users = len(self.advisor.user_ids)
        if self.n_lists == n_users:
            return ""
        users = f"{n_users - self.n_lists:,} of {counted(n_users, about.user_noun)}"
        return f"No {about.item_noun} qualifies for {users}, so they have no list."
