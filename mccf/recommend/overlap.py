"""Describing what two items have in common: their attributes, and the people who rated both."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.ids import as_text
from mccf.data.places import common_ending, is_place
from mccf.data.ratings import Ratings
from mccf.data.reading.headings import parse_heading
from mccf.errors import counted

_MIN_COMMON_RATERS = 2  # one person who chose both is an accident
_PRICE_TOLERANCE = 0.2  # of the higher price
_NUMBER_TOLERANCE = 0.25  # of the attribute's standard deviation
_MIN_PLACES_IN_AN_AREA = 3  # fewer may end alike by chance, as Cardiff Wales and New South Wales do
_MAX_ATTRIBUTES_NAMED = 2

# The attributes to compare. With each comes the area that holds every candidate and so goes without saying, or "".
Attributes = dict[str, str]


@dataclass(frozen=True)
class Overlap:
    """What two items have in common, as phrases such as "also in Seattle"."""

    facts: list[str]
    strength: float  # about 1 for each fact


class Habit(NamedTuple):
    """The items in a person's history that share a place or other text value with a listed item."""

    items: tuple[int, ...]
    sentence: str


class OverlapFinder:
    """A finder of what items have in common. `items` is an item table, whose row positions are the item codes."""

    def __init__(self, ratings: Ratings, items: pd.DataFrame) -> None:
        self._ratings = ratings
        self.is_implicit = ratings.is_implicit
        self._items = items
        self._values = {str(name): items[name].to_numpy() for name in items.columns[1:]}
        self._deviations = items.select_dtypes("float").std()
        self._is_area_cache: dict[tuple[str, str], bool] = {}

    def distinguishing_attributes(self, candidates: np.ndarray) -> Attributes:
        """Return the attributes on which the candidates differ. A value that they all share sets none apart."""
        attributes = {}
        for name in self._values:
            values = self._items[name].iloc[candidates].drop_duplicates()
            if len(values) > 1:
                are_places = is_place(name) and values.dtype.kind != "f"
                attributes[name] = reduce(common_ending, values.fillna("")) if are_places else ""
        return attributes

    def overlaps(
        self, anchors: np.ndarray, items: np.ndarray, attributes: Attributes, excluded_user: str | None = None
    ) -> list[list[Overlap]]:
        """Return for each anchor item what each of `items` has in common with it."""
        raters_by_item = [self._raters(item) for item in items]
        raters = np.concatenate(raters_by_item)
        rated_positions = np.repeat(np.arange(len(items)), list(map(len, raters_by_item)))
        overlaps = []
        for anchor in anchors:
            rated_anchor = np.zeros(self._ratings.n_users + 1, bool)  # the last entry is for an unknown id
            rated_anchor[self._raters(anchor)] = True
            if excluded_user is not None:
                rated_anchor[self._ratings.user_ids.get_indexer([excluded_user])] = False
            common_raters = np.bincount(rated_positions[rated_anchor[raters]], minlength=len(items))
            pairs = zip(items, common_raters.tolist(), strict=True)
            overlaps.append([self._overlap(anchor, item, count, attributes) for item, count in pairs])
        return overlaps

    def habit(self, rated_items: np.ndarray, item: int, attributes: Attributes, pronoun: str) -> Habit | None:
        """Find the first text attribute that an item shares with some of the items that a person liked, if any."""
        for attribute, obvious_area in attributes.items():
            value = self._values[attribute][item]
            if not isinstance(value, str):
                continue
            rated_values = self._values[attribute][rated_items]
            shared = {
                other: self._shared_text(attribute, value, other, obvious_area) for other in dict.fromkeys(rated_values)
            }
            is_alike = [bool(shared.get(other)) for other in rated_values]
            group = tuple(rated_items[is_alike].tolist())
            if not group:
                continue
            count = counted(len(group), self._ratings.about.item_noun)
            verb = "chose" if self.is_implicit else "liked"
            if is_place(attribute):
                widest_area = min(filter(None, shared.values()), key=len)
                return Habit(group, f"In {widest_area}, where {pronoun} {verb} {count} before.")
            return Habit(group, f"The same {inline_label(attribute)} ({value}) as {count} that {pronoun} {verb}.")
        return None

    def describe(self, anchor: int, items: np.ndarray) -> list[str]:
        """Return a sentence for each item on what it has in common with the anchor."""
        if not len(items):
            return []
        all_attributes = dict.fromkeys(self._values, "")
        (overlaps,) = self.overlaps(np.array([anchor]), items, all_attributes)
        texts = [", ".join(overlap.facts) or "little in common" for overlap in overlaps]
        return [f"{text[0].upper()}{text[1:]}." for text in texts]

    def _overlap(self, anchor: int, item: int, common_raters: int, attributes: Attributes) -> Overlap:
        facts: list[str] = []
        strength = 0.0
        for attribute, obvious_area in attributes.items():
            fact = self._shared_fact(attribute, anchor, item, obvious_area)
            if fact and len(facts) < _MAX_ATTRIBUTES_NAMED:
                facts.append(fact)
                is_number = attribute in self._deviations
                strength += 0.5 if is_number else 1.0  # similar numbers are common, so they say less
        if common_raters >= _MIN_COMMON_RATERS:
            facts.append(f"{common_raters:,} {self._ratings.about.user_noun}s chose both")
            cosine = common_raters / np.sqrt(len(self._raters(anchor)) * len(self._raters(item)))
            strength += 1 + cosine
        return Overlap(facts, strength)

    def _shared_fact(self, attribute: str, anchor: int, item: int, obvious_area: str) -> str:
        """Say how two items are alike on one attribute, or return "" if they are not."""
        anchor_value, value = self._values[attribute][[anchor, item]]
        if pd.isna(anchor_value) or pd.isna(value):
            return ""
        is_number = isinstance(value, float)
        if is_place(attribute) and not is_number:
            area = self._shared_text(attribute, value, anchor_value, obvious_area)
            return f"also in {area}" if area else ""
        is_price = is_number and parse_heading(attribute).has("price")
        label = "price" if is_price else inline_label(attribute)
        if value == anchor_value:
            return f"the same {label} ({as_text(value)})"
        if not is_number:
            return ""
        if is_price:
            tolerance = _PRICE_TOLERANCE * max(value, anchor_value)
        else:
            tolerance = _NUMBER_TOLERANCE * self._deviations[attribute]
        if abs(value - anchor_value) <= tolerance:
            return f"a like {label} ({as_text(value)} against {as_text(anchor_value)})"
        return ""

    def _shared_text(self, attribute: str, first: str, second: object, obvious_area: str) -> str:
        """Return the text that both values are, or the area that holds both places, or ""."""
        if first == second:
            return first
        if not isinstance(second, str) or not is_place(attribute):
            return ""
        ending = common_ending(first, second)
        if not ending or obvious_area.endswith(ending):
            return ""
        return ending if self._is_area(attribute, ending) else ""

    def _is_area(self, attribute: str, ending: str) -> bool:
        """Return whether enough places end in these words for them to name an area."""
        key = (attribute, ending)
        if key not in self._is_area_cache:
            places = self._items[attribute].dropna().unique()
            n_inside = sum(f" {place}".endswith(f" {ending}") for place in places)
            self._is_area_cache[key] = n_inside >= _MIN_PLACES_IN_AN_AREA
        return self._is_area_cache[key]

    def _raters(self, item: int) -> np.ndarray:
        users, starts = self._raters_by_item
        return users[starts[item] : starts[item + 1]]

    @cached_property
    def _raters_by_item(self) -> tuple[np.ndarray, np.ndarray]:
        """The users who rated each item, one item after another, and where each item's start."""
        ratings = self._ratings
        codes = self._items.index.get_indexer(ratings.item_ids)[ratings.items]
        rows = np.flatnonzero((codes >= 0) & ~ratings.is_repeat)
        rows = rows[np.argsort(codes[rows])]
        starts = np.searchsorted(codes[rows], np.arange(len(self._items) + 1))
        return ratings.users[rows], starts


def inline_label(column: str) -> str:
    """Return a column's name as it stands inside a sentence. A name with capitals keeps them."""
    return criterion_label(column).lower() if column.islower() else column
