"""What two items have in common: their attributes, and the people who chose both."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.ids import as_text
from mccf.data.places import common_ending, is_place
from mccf.data.ratings import Ratings
from mccf.data.reading.names import words
from mccf.data.reading.vocabulary import PRICE_WORDS
from mccf.errors import counted

_FEWEST_IN_COMMON = 2  # one person who chose both is an accident
_LIKE_PRICE = 0.2  # of the higher one
_LIKE_NUMBER = 0.25  # of the attribute's deviation
_PLACES_IN_AN_AREA = 3  # fewer may end alike by chance, as Cardiff Wales and New South Wales do
_MOST_ATTRIBUTES = 2  # that one sentence names

Attributes = dict[str, str]  # those to look at, each with any area that goes without saying


@dataclass(frozen=True)
class Link:
    facts: list[str]
    strength: float  # about 1 for each fact


class Likeness:
    """`items` is an item table, whose rows' positions are the item codes here."""

    def __init__(self, ratings: Ratings, items: pd.DataFrame) -> None:
        self._ratings = ratings
        self._items = items
        self._values = {str(name): column.to_numpy() for name, column in items.iloc[:, 1:].items()}
        self._deviations = items.select_dtypes("float").std()
        self._is_area: dict[tuple[str, str], bool] = {}

    def telling_attributes(self, candidates: np.ndarray) -> Attributes:
        """A value that all the candidates share sets none of them apart, and nor does an area that holds them all."""
        telling = {}
        for name in self._values:
            values = self._items[name].iloc[candidates].drop_duplicates()
            if len(values) > 1:
                are_places = is_place(name) and values.dtype.kind != "f"
                telling[name] = reduce(common_ending, values.fillna("")) if are_places else ""
        return telling

    def links(
        self, anchors: np.ndarray, items: np.ndarray, attributes: Attributes, but_user: str | None = None
    ) -> list[list[Link]]:
        """For each anchor, what each item has in common with it."""
        choosers = [self._choosers(item) for item in items]
        owner = np.repeat(np.arange(len(items)), [len(own) for own in choosers])
        users = np.concatenate(choosers)
        links = []
        for anchor in anchors:
            chose_anchor = np.zeros(self._ratings.n_users + 1, bool)  # the last stands for an unknown id
            chose_anchor[self._choosers(anchor)] = True
            if but_user is not None:
                chose_anchor[self._ratings.user_ids.get_indexer([but_user])] = False
            both = np.bincount(owner[chose_anchor[users]], minlength=len(items)).tolist()
            links.append([self._link(anchor, item, count, attributes) for item, count in zip(items, both, strict=True)])
        return links

    def familiar(self, rated: np.ndarray, item: int, attributes: Attributes, who: str) -> tuple[tuple[int, ...], str]:
        """The rated items with which the item shares a place or other text value, and a sentence that says so."""
        for attribute, obvious in attributes.items():
            values = self._values[attribute]
            own = values[item]
            if not isinstance(own, str):
                continue
            theirs = values[rated]
            shared = {value: self._common_value(attribute, own, value, obvious) for value in dict.fromkeys(theirs)}
            group = tuple(int(code) for code, value in zip(rated, theirs, strict=True) if shared.get(value))
            if not group:
                continue
            how_many = counted(len(group), self._ratings.about.item_noun)
            if is_place(attribute):
                widest = min(filter(None, shared.values()), key=len)
                return group, f"In {widest}, where {who} have chosen {how_many} before."
            return group, f"The same {in_a_sentence(attribute)} ({own}) as {how_many} that {who} chose."
        return (), ""

    def in_words(self, anchor: int, items: np.ndarray) -> list[str]:
        """A sentence for each item on what it has in common with the anchor."""
        if not len(items):
            return []
        (links,) = self.links(np.array([anchor]), items, dict.fromkeys(self._values, ""))
        texts = [", ".join(link.facts) or "little in common" for link in links]
        return [f"{text[0].upper()}{text[1:]}." for text in texts]

    def _link(self, anchor: int, item: int, both: int, attributes: Attributes) -> Link:
        found = {name: self._shared(name, anchor, item, obvious) for name, obvious in attributes.items()}
        shared = [(name, fact) for name, fact in found.items() if fact][:_MOST_ATTRIBUTES]
        facts = [fact for _, fact in shared]
        # Like numbers are common, so they say less.
        strength = sum(0.5 if name in self._deviations else 1.0 for name, _ in shared)
        if both >= _FEWEST_IN_COMMON:
            facts.append(f"{both:,} {self._ratings.about.user_noun}s chose both")
            strength += 1 + both / np.sqrt(len(self._choosers(anchor)) * len(self._choosers(item)))
        return Link(facts, strength)

    def _shared(self, attribute: str, anchor: int, item: int, obvious: str) -> str:
        theirs, own = self._values[attribute][[anchor, item]]
        if pd.isna(theirs) or pd.isna(own):
            return ""
        is_number = isinstance(own, float)
        if is_place(attribute) and not is_number:
            area = self._common_value(attribute, own, theirs, obvious)
            return f"also in {area}" if area else ""
        is_price = is_number and not PRICE_WORDS.isdisjoint(words(attribute))
        label = "price" if is_price else in_a_sentence(attribute)
        if own == theirs:
            return f"the same {label} ({as_text(own)})"
        if not is_number:
            return ""
        reach = _LIKE_PRICE * max(own, theirs) if is_price else _LIKE_NUMBER * self._deviations[attribute]
        return f"a like {label} ({as_text(own)} against {as_text(theirs)})" if abs(own - theirs) <= reach else ""

    def _common_value(self, attribute: str, first: str, second: object, obvious: str) -> str:
        """The text that both have, or the area that holds both places, or nothing."""
        if first == second:
            return first
        if not isinstance(second, str) or not is_place(attribute):
            return ""
        ending = common_ending(first, second)
        if not ending or obvious.endswith(ending):
            return ""
        if (attribute, ending) not in self._is_area:
            places = self._items[attribute].dropna().unique()
            within = sum(f" {place}".endswith(f" {ending}") for place in places)
            self._is_area[attribute, ending] = within >= _PLACES_IN_AN_AREA
        return ending if self._is_area[attribute, ending] else ""

    def _choosers(self, item: int) -> np.ndarray:
        users, starts = self._users_by_item
        return users[starts[item] : starts[item + 1]]

    @cached_property
    def _users_by_item(self) -> tuple[np.ndarray, np.ndarray]:
        ratings = self._ratings
        codes = self._items.index.get_indexer(ratings.item_ids)[ratings.items]
        rows = np.flatnonzero((codes >= 0) & ~ratings.is_repeat)
        rows = rows[np.argsort(codes[rows])]
        return ratings.users[rows], np.searchsorted(codes[rows], np.arange(len(self._items) + 1))


def in_a_sentence(column: str) -> str:
    return criterion_label(column).lower() if column.islower() else column
