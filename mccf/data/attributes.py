"""Items' names, and filters on their attributes."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import product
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

Where = Mapping[str, Any]
_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")


def item_table(ratings: Ratings, ids: pd.Index | None = None) -> pd.DataFrame:
    """A row an item, as people read it: its name, then its attributes."""
    ids = ratings.item_ids if ids is None else ids
    table = ratings.item_info.reindex(ids)
    noun = ratings.about.item_noun
    names = ids.to_series().astype("str")
    is_number = names.str.isdecimal()
    if "name" in table:
        names = table.pop("name").astype("str").fillna(names.mask(is_number, f"Unnamed {noun} " + names))
    else:
        names = names.mask(is_number, f"{noun.capitalize()} " + names)
    for attribute in table.columns:
        if is_place(str(attribute)) and table[attribute].dtype.kind != "f":
            tidy = {place: without_repeats(str(place)) for place in table[attribute].dropna().unique()}
            table[attribute] = table[attribute].map(tidy).astype("str")
    return pd.concat([names.rename("name"), table], axis=1)


def find_item(items: pd.DataFrame, item: Any, noun: str) -> int:
    """The row of an `item_table` with this id, or else this name or part of one."""
    text = as_text(item)
    named = np.asarray(items.index == text)
    if not named.any():
        named = matching(items, {"name": text})
    if not named.any():
        raise MccfError(f"No {noun} has the id or name {text!r}.")
    if named.sum() > 1:
        choices = [own_id if name == own_id else f"{own_id}: {name}" for own_id, name in items["name"][named].items()]
        raise MccfError(
            f"{counted(named.sum(), noun)} have a name like {text!r}. Give one's id: {listing(choices, most=8)}."
        )
    return int(named.argmax())


def find_name(what: str, name: str, choices: list[str]) -> str:
    """The choice with this name, in any letter case, with spaces or underscores."""
    if not choices:
        raise MccfError(f"This data has no {what} {name!r}, nor any other.")
    by_key = {name_key(choice).replace(" ", "_"): choice for choice in choices}
    found = name if name in choices else by_key.get(name_key(name).replace(" ", "_"), name)
    check_choice(what, found, choices)
    return found


def matching(items: pd.DataFrame, where: Where | None) -> np.ndarray:
    """Which items pass every filter. An item that lacks the attribute doesn't.

    A filter is a value, a list of values, or for numbers a (low, high) pair in which None is no limit.
    `_matching_values` says how text is found.
    """
    if not isinstance(where, Mapping | None):
        raise MccfError(f"`where=` takes a dict, such as {{'place': 'Rome', 'price': (None, 90)}}, not {where!r}.")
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
    found = np.zeros(len(values), bool)
    for text in as_ids(wanted):
        found |= _matching_values(values, _folded(text), is_place(str(column.name)))
    return found[codes]


def _matching_values(values: list[str], text: str, are_places: bool) -> np.ndarray:
    """The values that are the text, or else hold its words, or else hold words that start so.

    A place also holds the places within it, so "Bali" finds "Ubud Bali", while "Economy" leaves "Premium Economy"
    alone. After "=", only a whole value will do.
    """
    if are_places:
        text = without_repeats(text)
    whole = np.array([value == text for value in values], bool)
    if not text or (whole.any() and not are_places):
        return whole
    if text.startswith("="):
        return whole | np.array([value == text[1:].strip() for value in values], bool)
    # A script without capitals may well have no spaces between its words either.
    start = r"(?<![^\W_])" if text.islower() or text.isascii() else ""
    for end in (r"(?![^\W_])" if start else "", ""):
        pattern = re.compile(start + re.escape(text) + end)
        found = np.array([bool(pattern.search(value)) for value in values], bool)
        if found.any():
            break
    return found


def _folded(text: str) -> str:
    """Without capitals or the accents of Latin letters."""
    return normalize("NFC", _ACCENTS.sub("", normalize("NFD", text.casefold())))


def parse_filters(texts: Sequence[str]) -> dict[str, Any]:
    """Filters as the command takes them.

    >>> parse_filters(["place=Rome", "place=Oslo", "price>=50", "price<=90"])
    {'place': ['Rome', 'Oslo'], 'price': (50.0, 90.0)}
    """
    filters: dict[str, Any] = {}
    for text in texts:
        match = re.fullmatch(r"\s*(.+?)\s*(?:=\s*(.+?)|([<>])(=?)\s*(-?(?:\d+\.?\d*|\.\d+)))\s*", text)
        if not match or isinstance(filters.get(match[1]), tuple if match[2] else list):
            raise MccfError(
                f"`where=` takes NAME=VALUE, or NAME<=NUMBER with any of < <= > >=, and one kind for a name: {text!r}."
            )
        name, value, side, inclusive, number = match.groups()
        if value:
            filters.setdefault(name, []).append(value)
        else:
            low, high = filters.get(name, (None, None))
            limit = float(number)
            if not inclusive:
                limit = math.nextafter(limit, -math.inf if side == "<" else math.inf)
            filters[name] = (low, limit) if side == "<" else (limit, high)
    return filters


def filter_texts(where: Where) -> list[str]:
    """
    >>> filter_texts({"place": ["Rome"], "price": (None, 90.0)})
    ['place=Rome', 'price<=90']
    """
    texts = []
    for name, wanted in where.items():
        conditions = zip((">=", "<="), wanted, strict=True) if isinstance(wanted, tuple) else product("=", wanted)
        texts += [f"{name}{sign}{as_text(value)}" for sign, value in conditions if value is not None]
    return texts


def pareto_front(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Which points nothing beats on both, where higher is better. Equal points don't beat each other.

    >>> pareto_front(np.array([1, 2, 2, 3]), np.array([3, 2, 1, 0])).tolist()
    [True, True, False, True]
    """
    points, inverse = np.unique(-np.column_stack([x, y]).astype(float), axis=0, return_inverse=True)
    best_before = np.minimum.accumulate(np.append(np.inf, points[:, 1]))[:-1]
    return (points[:, 1] < best_before)[inverse.ravel()]
