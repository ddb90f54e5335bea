"""Whom a list is for, what was asked of it, and the answer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mccf.data.attributes import find_name, pareto_front
from mccf.data.ratings import Ratings
from mccf.data.reading.names import words
from mccf.data.reading.vocabulary import PRICE_WORDS
from mccf.models.base import Model


@dataclass(frozen=True, eq=False)
class Person:
    id: str
    model: Model  # the one that knows them
    code: int
    history: Ratings | None  # with the model's item codes
    weights: dict[str, float]  # what their ratings suggest; they sum to 1
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Ranking:
    """The items that qualify for one person, the best first, and how they came to be in that order."""

    person: Person
    model: Model  # the one whose scores give the order
    include_rated: bool
    asked_weights: np.ndarray  # NaN where the person's own stands
    items: np.ndarray
    criteria: np.ndarray  # a row for each of `items`
    unweighted_ranks: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        return in_place_of(np.array(list(self.person.weights.values())), self.asked_weights)


@dataclass(frozen=True, eq=False)
class Advice:
    """`items` is the list. `candidates` has the same columns, but no rank or reason, for all that qualify.

    `order` says in a sentence what the list is ranked by.
    """

    items: pd.DataFrame
    candidates: pd.DataFrame
    weights: dict[str, float]
    notes: list[str]
    order: str
    threshold: float

    def pareto(self, x: str, y: str) -> pd.DataFrame:
        """The candidates, with `unbeaten` for those that nothing beats on both.

        Of a price or a distance, less is better.
        """
        x, y = self.axes(x, y)
        points = self.candidates.dropna(subset=[x, y])
        signs = [-1 if name not in self.weights and less_is_better(name) else 1 for name in (x, y)]
        return points.assign(unbeaten=pareto_front(signs[0] * points[x].to_numpy(), signs[1] * points[y].to_numpy()))

    def axes(self, *names: str) -> list[str]:
        """The columns of `candidates` that a user means by these names."""
        numeric = [name for name, column in self.candidates.items() if column.dtype.kind in "fi"]
        return [find_name("criterion or numeric attribute", name, numeric) for name in names]


def less_is_better(attribute: str) -> bool:
    return bool({*PRICE_WORDS, "distance"}.intersection(words(attribute)))


def in_place_of(usual: np.ndarray, asked: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(asked), usual, asked)


def ranks_by_rating(model: Model) -> bool:
    return model.predicts_ratings and not model.ranks_by_chance
