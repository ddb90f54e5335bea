"""Items' names, and filters on their attributes."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ids import as_ids, as_text
from mccf.data.ratings import Ratings
from mccf.errors import MccfError, check_choice

Where = Mapping[str, Any]


def item_table(ratings: Ratings, ids: pd.Index | None = None) -> pd.DataFrame:
    """A row an item: its name (or else its id), then its attributes."""
    ids = ratings.item_ids if ids is None else ids
    table = ratings.item_info.reindex(ids)
    names = table.pop("name").astype("str").fillna(ids.to_series()) if "name" in table else ids.to_series()
    return pd.concat([names.rename("name"), table], axis=1)


def find_name(what: str, name: str, choices: list[str]) -> str:
    """The choice with this name, in any letter case, with spaces or underscores."""
    by_key = {choice.casefold().replace(" ", "_"): choice for choice in choices}
    found = name if name in choices else by_key.get(str(name).casefold().replace(" ", "_"), name)
    if not choices:
        raise MccfError(f"This data has no {what} {name!r}, nor any other.")
    check_choice(what, found, choices)
    return found


def matching(items: pd.DataFrame, where: Where | None) -> np.ndarray:
    """Which items pass every filter. An item that lacks the attribute doesn't.

    A filter is a value, a list of values, or for numbers a (low, high) pair in which None is no limit.
    Text that is no item's whole value matches as a part of one, so "Seattle" finds "Seattle Washington".
    """
    passing = np.ones(len(items), bool)
    for name, wanted in (where or {}).items():
        column = items[find_name("item attribute", name, list(items.columns))]
        is_range = isinstance(wanted, tuple) and len(wanted) == 2 and not any(isinstance(end, str) for end in wanted)
        if is_range and column.dtype.kind != "f":
            raise MccfError(f"{name} is text, so it has no range.")
        if is_range:
            low, high = wanted
            passing &= column.between(-np.inf if low is None else low, np.inf if high is None else high).to_numpy()
            continue
        texts = pd.Series(as_ids(column)).str.casefold()
        found = np.zeros(len(items), bool)
        for value in as_ids(wanted).str.casefold():
            whole = texts == value
            if whole.any() or column.dtype.kind == "f":
                found |= whole.to_numpy()
            else:
                found |= texts.str.contains(value, regex=False).to_numpy()
        passing &= found
    return passing


def parse_filters(texts: Sequence[str]) -> dict[str, Any]:
    """Filters as the command takes them.

    >>> parse_filters(["place=Rome", "place=Oslo", "price>=50", "price<=90"])
    {'place': ['Rome', 'Oslo'], 'price': (50.0, 90.0)}
    """
    filters: dict[str, Any] = {}
    for text in texts:
        match = re.fullmatch(r"\s*(.+?)\s*(?:=\s*(.+?)|([<>])(=?)\s*(-?\d+\.?\d*))\s*", text)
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
