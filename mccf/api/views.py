"""A view: a question to `improve` that is saved under a name, as plain values."""

from collections.abc import Mapping
from typing import Any

from mccf.data.datasets.saved_work import SavedWork
from mccf.data.ids import as_text
from mccf.errors import MccfError, check_choice
from mccf.insight.gate import MIN_PEOPLE
from mccf.insight.subject import as_list, is_range

_LONGEST_NAME = 80
_RANGE_ENDS = ("from", "up to")


def view_name(name: str) -> str:
    """Return a view's name without stray spaces, or refuse it."""
    name = " ".join(str(name).split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise MccfError(f"A view's name needs 1 to {_LONGEST_NAME} characters.")
    return name


def as_view(question: Mapping[str, Any]) -> dict[str, Any]:
    """Return a question's keywords as values that JSON holds.

    >>> as_view({"item": 7, "rivals": "Elk", "where": {"price": (None, 90), "town": "Ely"}})
    {'item': '7', 'rivals': ['Elk'], 'where': {'price': {'up to': 90.0}, 'town': ['Ely']}}
    """
    view: dict[str, Any] = {}
    for name, value in question.items():
        if name == "where":
            view[name] = {column: _as_filter(wanted) for column, wanted in value.items()}
        elif name in ("rivals", "without"):
            view[name] = [as_text(part) for part in as_list(value)]
        elif name == "min_people":
            view[name] = int(value)
        else:
            view[name] = value.strftime("%Y-%m-%d") if hasattr(value, "strftime") else as_text(value)
    return view


def _as_filter(wanted: Any) -> Any:
    if is_range(wanted):
        return {end: float(limit) for end, limit in zip(_RANGE_ENDS, wanted, strict=True) if limit is not None}
    return [as_text(value) for value in as_list(wanted)]


def with_view(given: Mapping[str, Any], work: SavedWork, view: str | None) -> dict[str, Any]:
    """Return the keywords of a view, if one is named, with those that are given laid over them."""
    question = {name: value for name, value in given.items() if not _is_default(name, value)}
    if view is None:
        return question
    if not work.views:
        raise MccfError(f"There is no view {view!r}, nor any other, with this data.")
    check_choice("view", view, list(work.views))
    saved = dict(work.views[view])
    if "where" in saved:
        filters = saved["where"].items()
        saved["where"] = {
            column: tuple(map(wanted.get, _RANGE_ENDS)) if isinstance(wanted, dict) else wanted
            for column, wanted in filters
        }
    if question.keys() & {"peers", "rivals"}:  # either takes the other's place
        saved = {name: value for name, value in saved.items() if name not in ("peers", "rivals")}
    return saved | question


def _is_default(name: str, value: Any) -> bool:
    if name == "min_people":
        return type(value) is int and value == MIN_PEOPLE
    return value is None or (isinstance(value, list | tuple | dict) and not value)
