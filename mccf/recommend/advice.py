"""The records of a recommendation list: whom it is for, how it was ranked, and the answer that users get."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mccf.data.attributes import find_name, pareto_front
from mccf.data.ratings import Ratings
from mccf.data.reading.headings import parse_heading, words
from mccf.models.base import Model
from mccf.models.newcomers import NEWCOMER
from mccf.recommend.weights import override_weights


@dataclass(frozen=True, eq=False)
class Person:
    """A known or a new user, with a model that can score items for them."""

    id: str
    model: Model
    code: int  # their user code in that model
    history: Ratings | None  # with the model's item codes
    weights: dict[str, float]  # by criterion, as their ratings suggest; they sum to 1
    notes: list[str]

    @property
    def pronoun(self) -> str:
        """The word for them in a sentence: "you" for a new person, who is taken to be the reader."""
        return "you" if self.id == NEWCOMER else "they"

    @property
    def weight_vector(self) -> np.ndarray:
        """Their weights, in the order of the model's criteria."""
        return np.array(list(self.weights.values()))


@dataclass(frozen=True, eq=False)
class Ranking:
    """The candidates for one person, the best first, and how they came to be in that order."""

    person: Person
    model: Model  # the one whose scores give the order
    include_rated: bool
    requested_weights: np.ndarray  # NaN where the person's own weight stands
    items: np.ndarray
    criteria: np.ndarray  # the expected ratings, with a row for each of `items`
    unweighted_ranks: np.ndarray  # each item's rank under the person's own weights

    @property
    def has_requested_weights(self) -> bool:
        """Whether any weight was given in place of the person's own."""
        return not np.isnan(self.requested_weights).all()

    @property
    def weights(self) -> np.ndarray:
        """The weights in use."""
        return override_weights(self.person.weight_vector, self.requested_weights)

    @property
    def is_weighted(self) -> bool:
        """Whether given weights adjust the model's scores."""
        return self.has_requested_weights and bool(self.weights.any())


@dataclass(frozen=True, eq=False)
class Advice:
    """One person's list.

    Attributes
    ----------
    items
        The list, with a row per item.
    candidates
        All the items that qualify, with the same columns but no rank or reason.
    weights
        The weights in use, as shares by criterion.
    notes
        What to know about this list, such as why it is short.
    rank_by, is_weighted
        What `score` is: a "chance", a "rating", or None for the method's own score; and whether weights adjust it.
    ordered_by
        A sentence on what the list is ranked by.
    order
        That sentence, and any caveat about it.
    threshold
        The rating that counts as liked.
    averages
        By criterion, the mean over the candidates, with which the reasons compare an item.
    """

    items: pd.DataFrame
    candidates: pd.DataFrame
    weights: dict[str, float]
    notes: list[str]
    rank_by: str | None
    is_weighted: bool
    ordered_by: str
    order: str
    threshold: float
    averages: dict[str, float]

    def pareto(self, x: str, y: str) -> pd.DataFrame:
        """Return the candidates, with a column `unbeaten` for the Pareto front: those that nothing beats on both.

        Of a price or a distance, less is better.
        """
        x, y = self.axes(x, y)
        points = self.candidates.dropna(subset=[x, y])
        is_unbeaten = pareto_front(self._merit(points, x), self._merit(points, y))
        return points.assign(unbeaten=is_unbeaten)

    def axes(self, *names: str) -> list[str]:
        """Return the numeric columns of `candidates` that a user means by these names."""
        numeric = [name for name, column in self.candidates.items() if column.dtype.kind in "fi"]
        return [find_name("criterion or numeric attribute", name, numeric) for name in names]

    def _merit(self, points: pd.DataFrame, column: str) -> np.ndarray:
        """Return a column with the sign that makes more better."""
        values = points[column].to_numpy()
        is_criterion = column in self.weights
        return -values if less_is_better(column) and not is_criterion else values


def less_is_better(attribute: str) -> bool:
    """Return whether an attribute is named like a price or a distance."""
    return parse_heading(attribute).has("price") or "distance" in words(attribute)
