"""What a fit will cost, and whether it can run at all. Both are known before any work is done."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mccf.data.overall import check_overall
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.machine import LONG_FIT_SECONDS, check_memory, check_time, rough_time

if TYPE_CHECKING:
    from mccf.models.base import Model


class Cost(NamedTuple):
    memory: float  # the most bytes that a fit holds
    seconds: float  # of the work that grows faster than the ratings do


def cost_of(model: "Model", ratings: Ratings) -> Cost:
    return Cost(model._memory(ratings), model._seconds(ratings))


def check_suits(model: "Model", ratings: Ratings) -> None:
    """Refuse data that the method can't learn from, or not on this machine."""
    if not len(ratings):
        raise MccfError("There are no ratings to learn from.")
    check_overall(ratings, "Training")
    if model.needs_criteria and np.isnan(ratings.criteria_values).all():
        raise MccfError(f"{model} learns from criteria ratings, and this data has none.")
    cost = cost_of(model, ratings)
    check_memory(cost.memory, f"On {ratings.n_users:,} users and {ratings.n_items:,} items, {model}")
    if cost.seconds:
        check_time(cost.seconds, f"A fit of {model}", model._why_slow(ratings))


def caution(model: "Model", ratings: Ratings, name: str) -> str:
    """What to say before training if a fit will take long, and otherwise nothing."""
    seconds = cost_of(model, ratings).seconds
    if seconds <= LONG_FIT_SECONDS:
        return ""
    return f"A fit of {name} on all these ratings takes about {rough_time(seconds)}. {model._why_slow(ratings)}".strip()


def warm_up(model: "Model") -> None:
    """Pay for imports and compilation now, so that a fit's clock leaves them out."""
    model._warm_up()
