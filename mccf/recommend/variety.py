"""How personal a model's lists are: how far they differ from one user to the next."""

from typing import NamedTuple

import numpy as np

from mccf.data.about import About
from mccf.errors import counted
from mccf.models.base import BuiltIn, Model
from mccf.models.scoring import top_lists
from mccf.ranking import shared_between_lists

_LIST_LENGTH = 10
_MOST_USERS = 1_000
_FEWEST_USERS = 20
_MOST_PAIRS = 4_000_000
_MOST_PAIRS_OF_OWN_MODEL = 100_000  # which may predict one pair at a time
_HARDLY_PERSONAL = 0.8  # the share of a list that another has too


class Variety(NamedTuple):
    """The top lists of a sample of users, compared with each other. Lists in another order count as different."""

    users: int
    distinct_lists: int
    shared: float  # the share of a list's items that another user's list has too

    @property
    def is_hardly_personal(self) -> bool:
        return self.shared >= _HARDLY_PERSONAL

    def describe(self, about: About) -> str:
        """Say it in words."""
        opening = "These lists are hardly personal. " if self.is_hardly_personal else ""
        lists = counted(self.distinct_lists, "different list") if self.distinct_lists > 1 else "the same list"
        return (
            f"{opening}This method gives {counted(self.users, about.user_noun)} {lists}, "
            f"and two of them share {self.shared:.0%} of their top {_LIST_LENGTH} on average."
        )


def measure_variety(model: Model) -> Variety | None:
    """Compare the lists of evenly spaced users. Rated items stay in, or any method would seem a little personal."""
    trainset = model.trainset
    n_users = len(trainset.user_ids)
    most_pairs = _MOST_PAIRS if isinstance(model, BuiltIn) else _MOST_PAIRS_OF_OWN_MODEL
    n_sampled = min(n_users, _MOST_USERS, max(most_pairs // trainset.n_items, _FEWEST_USERS))
    if n_sampled < 2 or trainset.n_items <= 2 * _LIST_LENGTH:  # any two lists would then overlap
        return None
    users = np.arange(n_sampled) * n_users // n_sampled
    positions, ranks, items, _ = top_lists(model, users, _LIST_LENGTH, include_rated=True)
    lists = np.full((n_sampled, _LIST_LENGTH), -1)
    lists[positions, ranks - 1] = items
    distinct, counts = np.unique(lists, axis=0, return_counts=True)
    return Variety(n_sampled, len(distinct), shared_between_lists(distinct, counts))
