"""Items' names, and filters on their attributes."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from mccf.data.columns import name_key
from mccf.data.ids import as_ids, as_text
from mccf.data.places import is_place, without_repeats
from mccf.data.ratings import Ratings
from mccf.errors import MccfError, check_choice, counted, listing
from mccf.messages import Text

Where = Mapping[str, Any]
_WORD_START = r"(?<![^\W_])"
_WORD_END = r"(?![^\W_])"
_FILTER = re.compile(
    r"\s*(?P<name>.+?)\s*(?:=\s*(?P<value>.+?)|(?P<side>[<>])(?P<inclusive>=?)\s*(?P<number>-?(?:\d+\.?\d*|\.\d+)))\s*"
)
_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")


def item_table(ratings: Ratings, ids: pd.Index | None = None) -> pd.DataFrame:
    """Return a row for each item, as people read it: its name, then its attributes."""
    ids = ratings.item_ids if ids is None else ids
    table = ratings.item_info.reindex(ids)
    noun = ratings.about.item_noun
    names = ids.to_series().astype("str")
    is_number = names.str.isdecimal()
    if "name" in table:
        stand_ins = names.mask(is_number, f"Unnamed {noun} " + names)
        names = table.pop("name").astype("str").fillna(stand_ins)
    else:
        names = names.mask(is_number, f"{noun.capitalize()} " + names)
    for attribute in table.columns:
        if is_place(str(attribute)) and table[attribute].dtype.kind != "f":
            tidy = {place: without_repeats(str(place)) for place in table[attribute].dropna().unique()}
            table[attribute] = table[attribute].map(tidy).astype("str")
    table.insert(0, "name", names)
    return table


def find_item(items: pd.DataFrame, item: Any, noun: str) -> int:
    """Return the row of an `item_table` that has this id, or else this name or part of one."""
    text = as_text(item)
    named = np.asarray(items.index == text)
    if not named.any():
        named = matching(items, {"name": text})
    if not named.any():
        raise MccfError(f"No {noun} has the id or name {text!r}.")
    if named.sum() > 1:
        choices = []
        for item_id, name in items["name"][named].items():
            choices.append(item_id if name == item_id else f"{item_id}: {name}")
        cause = f"{counted(named.sum(), noun)} have a name like {text!r}."
        raise MccfError(cause, f"Give one's id: {listing(choices, most=8)}.")
    return int(named.argmax())


def find_name(what: str, name: str, choices: list[str]) -> str:
    """Return the choice with this name, in any letter case, with spaces or underscores."""
    if not choices:
        raise MccfError(f"This data has no {what} {name!r}, nor any other.")
    by_key = {name_key(choice).replace(" ", "_"): choice for choice in choices}
    if name not in choices:
        name = by_key.get(name_key(name).replace(" ", "_"), name)
    check_choice(what, name, choices)
    return name


def matching(items: pd.DataFrame, where: Where | None) -> np.ndarray:
    """Return which items pass every filter. An item that lacks the attribute doesn't.

    A filter is a value, a list of values, or for numbers a (low, high) pair in which None is no limit.
    `_matching_values` says how text is found.
    """
    if not isinstance(where, Mapping | None):
        example = {"place": "Rome", "price": (None, 90)}
        raise MccfError(Text("{where} takes a dict, such as {example}, not {given!r}.", example=example, given=where))
    passing = np.ones(len(items), bool)
    for name, wanted in (where or {}).items():
        column = items[find_name("item attribute", name, list(items.columns))]
        passes = _matching_numbers if column.dtype.kind in "fiu" else _matching_texts
        passing &= passes(column, wanted) & column.notna().to_numpy()
    return passing


def _is_range(wanted: Any) -> bool:
    return isinstance(wanted, tuple) and len(wanted) == 2 and not any(isinstance(end, str) for end in wanted)


def _matching_numbers(column: pd.Series, wanted: Any) -> np.ndarray:
    numbers = column.to_numpy(float, na_value=np.nan)
    if not _is_range(wanted):
        # By value, so that "90.50" finds 90.5.
        return np.isin(numbers, [_as_number(text.removeprefix("=")) for text in as_ids(wanted)])
    if not all(isinstance(end, Real | Decimal | None) for end in wanted):
        raise MccfError(f"Each end of a range of {column.name} is a number or None, unlike in {wanted!r}.")
    low = -math.inf if wanted[0] is None else float(wanted[0])
    high = math.inf if wanted[1] is None else float(wanted[1])
    return (low <= numbers) & (numbers <= high)


def _as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _matching_texts(column: pd.Series, wanted: Any) -> np.ndarray:
    if _is_range(wanted):
        raise MccfError(f"{column.name} is text, so it has no range.")
    codes, distinct = pd.factorize(as_ids(column))
    values = [_folded(value) for value in distinct]
    is_match = np.zeros(len(values), bool)
    for text in as_ids(wanted):
        is_match |= _matching_values(values, _folded(text), is_place(str(column.name)))
    return is_match[codes]


def _matching_values(values: list[str], text: str, are_places: bool) -> np.ndarray:
    """Mark the values that equal the text, or else hold its words, or else hold words that start so.

    A place also holds the places within it, so "Bali" finds "Ubud Bali", while "Economy" leaves "Premium Economy"
    alone. After "=", only a whole value will do.
    """
    if are_places:
        text = without_repeats(text)
    is_equal = np.array([value == text for value in values], bool)
    if not text or (is_equal.any() and not are_places):
        return is_equal
    if text.startswith("="):
        return is_equal | np.array([value == text[1:].strip() for value in values], bool)
    # A script without capitals may well have no spaces between its words either.
    patterns = [re.escape(text)]
    if text.islower() or text.isascii():
        at_word_start = _WORD_START + re.escape(text)
        patterns = [at_word_start + _WORD_END, at_word_start]
    for pattern in map(re.compile, patterns):
        is_match = np.array([bool(pattern.search(value)) for value in values], bool)
        if is_match.any():
            break
    return is_match


def _folded(text: str) -> str:
    """Drop capitals, and the accents of Latin letters."""
    return normalize("NFC", _ACCENTS.sub("", normalize("NFD", text.casefold())))


def parse_filters(texts: Sequence[str]) -> dict[str, Any]:
    """Parse filters as the command takes them.

    >>> parse_filters(["place=Rome", "place=Oslo", "price>=50", "price<=90"])
    {'place': ['Rome', 'Oslo'], 'price': (50.0, 90.0)}
    """
    filters: dict[str, Any] = {}
    for text in texts:
        match = _FILTER.fullmatch(text)
        if match is None:
            raise _bad_filter(text)
        name = match["name"]
        other_kind = tuple if match["value"] else list
        if isinstance(filters.get(name), other_kind):
            raise _bad_filter(text)
        if match["value"]:
            filters.setdefault(name, []).append(match["value"])
        else:
            filters[name] = _narrowed(filters.get(name, (None, None)), match)
    return filters


def _bad_filter(text: str) -> MccfError:
    template = "{where} takes NAME=VALUE, or NAME<=NUMBER with any of < <= > >=, and one kind for a name: {text!r}."
    return MccfError(Text(template, text=text))


def _narrowed(
    bounds: tuple[float | None, float | None], comparison: re.Match[str]
) -> tuple[float | None, float | None]:
    """Return the inclusive bounds with one end set by a comparison such as `price<90`."""
    low, high = bounds
    limit = float(comparison["number"])
    is_upper = comparison["side"] == "<"
    if not comparison["inclusive"]:
        limit = math.nextafter(limit, -math.inf if is_upper else math.inf)
    return (low, limit) if is_upper else (limit, high)


def filter_texts(where: Where) -> list[str]:
    """Write filters as the command takes them.

    >>> filter_texts({"place": ["Rome"], "price": (None, 90.0)})
    ['place=Rome', 'price<=90']
    """
    texts = []
    for name, wanted in where.items():
        signs = [">=", "<="] if isinstance(wanted, tuple) else ["="] * len(wanted)
        for sign, value in zip(signs, wanted, strict=True):
            if value is not None:
                texts.append(f"{name}{sign}{as_text(value)}")
    return texts


def pareto_front(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Mark the points that no other beats on both axes, where higher is better and a tie beats nothing.

    >>> pareto_front(np.array([1, 2, 2, 3]), np.array([3, 2, 1, 0])).tolist()
    [True, True, False, True]
    """
    points, inverse = np.unique(-np.column_stack([x, y]).astype(float), axis=0, return_inverse=True)
    best_before = np.minimum.accumulate(np.append(np.inf, points[:, 1]))[:-1]
    return (points[:, 1] < best_before)[inverse.ravel()]
