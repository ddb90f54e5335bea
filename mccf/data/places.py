"""Places as files write them: a run of words from the district to the region, often with no commas."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from mccf.data.reading.headings import words

_PLACE_WORDS = {"place", "city", "town", "location", "region", "country", "state", "province", "county", "district"}
_PLACE_WORDS |= {"address", "area", "destination", "neighbourhood", "neighborhood", "island"}
_MOST_WORDS = 12  # a longer text is prose
# One word twice at the very start is a name, such as Bora Bora.
_SAID_TWICE = re.compile(r"(?<!\S)(?!^(\w+) \1\b)(\w+(?: \w+){0,3}),? \2(?![^\s,])")
_ENDS_AS_IT_BEGAN = re.compile(r"^((\w+(?: \w+){0,3}) .+?),? \2$")


@lru_cache(maxsize=256)
def is_place(attribute: str) -> bool:
    """Whether an attribute's name says that it holds places.

    >>> is_place("Home town"), is_place("cabin")
    (True, False)
    """
    return not _PLACE_WORDS.isdisjoint(words(attribute))


def without_repeats(place: str) -> str:
    """Drop the words that a place's name says twice.

    >>> without_repeats("Chuo Tokyo Tokyo Prefecture Kanto"), without_repeats("New York City New York")
    ('Chuo Tokyo Prefecture Kanto', 'New York City')
    >>> without_repeats("Hong Kong Hong Kong Region"), without_repeats("Bora Bora Society Islands")
    ('Hong Kong Region', 'Bora Bora Society Islands')
    """
    return _ENDS_AS_IT_BEGAN.sub(r"\1", _SAID_TWICE.sub(r"\2", place))


def shared_phrases(values: Iterable[str]) -> list[str]:
    """List what someone might type to find several values: each shared word, and the longest phrase.

    >>> shared_phrases(["Ponce Puerto Rico", "Rincon Puerto Rico", "Berlin"])
    ['Puerto', 'Puerto Rico', 'Rico']
    """
    values_by_phrase = defaultdict(set)
    for value in values:
        parts = value.split()[:_MOST_WORDS]
        for start in range(len(parts)):
            for end in range(start + 1, len(parts) + 1):
                values_by_phrase[" ".join(parts[start:end]).strip(",;")].add(value)
    shared = [phrase for phrase, holding in values_by_phrase.items() if len(holding) > 1 and len(phrase) > 2]
    longest = {frozenset(values_by_phrase[phrase]): phrase for phrase in sorted(shared, key=len)}
    return sorted({*longest.values(), *(phrase for phrase in shared if " " not in phrase)})


def common_ending(first: str, second: str) -> str:
    """Return the words with which both places end.

    >>> common_ending("Ubud Bali", "Nusa Dua Bali"), common_ending("Rome", "Jerome")
    ('Bali', '')
    """
    ending: list[str] = []
    for one, other in zip(reversed(first.split()), reversed(second.split()), strict=False):
        if one != other:
            break
        ending.insert(0, one)
    return " ".join(ending)
