"""The choices on a page. The URL is their truth, and this module alone reads and writes it.

The session holds a copy, because a click that comes right after another still carries the URL from before both.
The copy is read afresh whenever the browser arrives from somewhere: a load, a link, Back or Forward.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

Query = dict[str, list[str]]

# These follow the user from page to page.
_SHARED = ("data", "k", "threshold", "protocol", "min_items")
# These still make sense on another data set.
_DATA_INDEPENDENT = (
    "protocol",
    "table",
    "tab",
    "method",
    "rival",
    "top",
    "log",
    "learners",
    "batch",
    "smoothing",
    "rank_by",
)
_DATA_INDEPENDENT_PREFIXES = ("success", "log ")  # how the event log is read


@dataclass
class _Visits:
    page: str = ""
    queries: dict[str, Query] = field(default_factory=dict)  # by page, as it was last seen


def _visits() -> _Visits:
    return st.session_state.setdefault("visits", _Visits())


def _query() -> Query:
    visits = _visits()
    return visits.queries[visits.page]


def _address() -> Query:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def follow(page: str) -> bool:
    """Start a run of a page, and return whether the last run was of another. Call this first."""
    visits = _visits()
    has_moved = page != visits.page
    context = get_script_run_ctx()
    if has_moved or (context is not None and context.is_history_navigation):
        visits.page = page
        visits.queries[page] = _address()
    _publish()
    return has_moved


def _publish() -> None:
    if _address() != _query():
        st.query_params.from_dict(_query())


def values(name: str) -> list[str]:
    """Return all the values of a choice."""
    return _query().get(name, [])


def value(name: str) -> str | None:
    """Return a choice's last value, or None if it has none."""
    return values(name)[-1] if values(name) else None


def update(choices: Mapping[str, Sequence[str]], forgetting: Sequence[str] = ()) -> None:
    """Set choices, as one step of the browser's history. `forgetting` drops those whose names start so."""
    query = _query()
    for name in list(query):
        if name.startswith(tuple(forgetting)):
            del query[name]
    for name, texts in choices.items():
        if texts:
            query[name] = list(texts)
        else:
            query.pop(name, None)
    _publish()


def switch_data(name: str) -> None:
    """Open another data set, and drop the choices that were about the last one."""
    visits = _visits()
    visits.queries[visits.page] = {"data": [name], **_data_independent(_query())}
    _publish()


def query_for(page: str) -> Query:
    """Return the query of a link to a page: the shared choices as they are, and its own as they were left."""
    now = _query()
    last = _visits().queries.get(page, {})
    if last.get("data") != now.get("data"):
        last = _data_independent(last)
    of_the_page = {name: texts for name, texts in last.items() if name not in _SHARED}
    return _only(now, _SHARED) | of_the_page


def _data_independent(query: Query) -> Query:
    of_the_log = [name for name in query if name.startswith(_DATA_INDEPENDENT_PREFIXES)]
    return _only(query, [*_DATA_INDEPENDENT, *of_the_log])


def _only(query: Query, names: Sequence[str]) -> Query:
    return {name: query[name] for name in names if name in query}
