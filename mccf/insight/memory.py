"""Remember what every question about a large data set needs, so that the next one takes no pass over all its rows."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from mccf.data.ratings import Ratings

Value = TypeVar("Value")
_FEWEST_ROWS = 50_000  # below which nothing is worth remembering
_MOST_ENTRIES = 24
_entries: WeakKeyDictionary[Ratings, OrderedDict[Hashable, Any]] = WeakKeyDictionary()
_lock = Lock()


def remembered(ratings: Ratings, key: Hashable, compute: Callable[[], Value]) -> Value:
    """Return `compute()`, which must depend on nothing but the ratings and the key, and must not hold the ratings."""
    if len(ratings) < _FEWEST_ROWS:
        return compute()
    with _lock:
        entries = _entries.setdefault(ratings, OrderedDict())
        if key in entries:
            entries.move_to_end(key)
            return entries[key]
    value = compute()
    with _lock:
        entries[key] = value
        while len(entries) > _MOST_ENTRIES:
            entries.popitem(last=False)
    return value
