"""Estimate the memory and time of a fit, and refuse one that can't run, before any work is done.

A user with n ratings has n² pairs.

`svdpp`
    Estimated time: 1.3 ns x `n_epochs` x (`n_factors` + 2) for each pair. Memory grows with: (users + items) x
    `n_factors`.
`knn`, `slope-one`
    Estimated time: 20 ns for each pair. Memory grows with: items².
`criteria-svd` with one of those as its `base`
    Estimated time: The base's time for each criterion. Memory grows with: As its base.
`multi-task`
    Estimated time: No estimate. It grows with the number of ratings. Memory grows with: (users + items) x
    `embedding_size`.
`tensor`
    Estimated time: 5 ns x ratings x (criteria + 1) x `n_factors` x `sweeps`. Memory grows with: (users + items) x
    `n_factors`.
`criteria-knn`
    Estimated time: 5 ns x (criteria + 1) for each pair of raters of an item, spent in prediction. Memory grows
    with: Ratings x criteria.
`ease`
    Estimated time: 0.05 ns x items³. Memory grows with: 24 bytes x items².
"""

from typing import NamedTuple

import numpy as np

from mccf.data.overall import check_overall
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.machine import LONG_FIT_SECONDS, check_memory, check_time, rough_time
from mccf.messages import Message, method_name
from mccf.models.estimator import Estimator, about_model


class Cost(NamedTuple):
    """The estimated cost of one fit."""

    memory: float  # the most bytes that a fit holds
    seconds: float  # of the work that grows faster than the ratings do


def cost_of(model: Estimator, ratings: Ratings) -> Cost:
    """Estimate the cost of fitting a model on these ratings."""
    return Cost(model._memory(ratings), model._seconds(ratings))


def learns_from_choices(model: Estimator) -> bool:
    """Tell whether a method can make lists from data without ratings. A user's own is trusted to."""
    return model.ranks_by_chance or not model.predicts_ratings or not model._is_built_in


def check_can_fit(model: Estimator, ratings: Ratings) -> None:
    """Refuse data that the method can't learn from, or not on this machine."""
    if not len(ratings):
        raise MccfError("There are no ratings to learn from.")
    check_overall(ratings, "Training")
    if model.needs_criteria and np.isnan(ratings.criteria_values).all():
        raise MccfError(about_model(model, "learns from criteria ratings, and this data has none."))
    if ratings.is_implicit and not learns_from_choices(model):
        raise MccfError(about_model(model, "predicts ratings, and this data has only choices."), "Try hybrid or ease.")
    cost = cost_of(model, ratings)
    name = method_name(str(model))
    sizes = f"{ratings.n_users:,} users and {ratings.n_items:,} items"
    check_memory(cost.memory, f"On {sizes}, " + name)
    if cost.seconds:
        check_time(cost.seconds, "A fit of " + name, model._why_slow(ratings))


def slow_fit_warning(model: Estimator, ratings: Ratings, name: str) -> str:
    """Return a warning to show before a fit that will take long, or "" for a quick one."""
    seconds = cost_of(model, ratings).seconds
    if seconds <= LONG_FIT_SECONDS:
        return ""
    cause = "A fit of " + method_name(name) + f" on all these ratings takes about {rough_time(seconds)}."
    return Message(cause, model._why_slow(ratings))


def warm_up(model: Estimator) -> None:
    """Pay for imports and compilation now, so that a fit's clock leaves them out."""
    model._warm_up()
