"""The menu "Saved": the data set's named views, and the labels of its criteria."""

from dataclasses import replace
from typing import Any

import streamlit as st

from mccf.api.views import as_view, view_name, with_view
from mccf.dashboard.improve.controls import Query, split_in_url
from mccf.dashboard.shared import url
from mccf.dashboard.shared.text import plain, problem
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.attributes import find_item, item_table
from mccf.data.datasets.saved_work import SavedWork, change_saved_work
from mccf.errors import MccfError
from mccf.insight.findings import Findings

_KEPT_CHOICES = ("data", "tab")  # when a view is opened


def saved_menu(space: Workspace, query: Query, findings: Findings) -> None:
    """Draw the views to open, the form that saves this one, and the form that changes a label."""
    with st.popover("Saved", icon=":material/bookmark:"):
        for name, view in query.saved.views.items():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button(plain(name), key=f"open view {name}", on_click=_open, args=(space, view))
                st.button("Remove", key=f"remove view {name}", type="tertiary", on_click=_remove, args=(space, name))
        try:
            _view_form(space, query)
            if findings.measures.criteria:
                _label_form(space, findings)
        except MccfError as error:
            problem(error)


def _view_form(space: Workspace, query: Query) -> None:
    with st.form("save view", border=False, clear_on_submit=True):
        typed = st.text_input("Name this view", placeholder="Spring, families", width=320)
        if not st.form_submit_button("Save the view"):
            return
    name = view_name(typed)
    asked = replace(
        query, by=split_in_url(space, query) if url.value("by") else None, title=url.value("title"), words={}
    )
    view = as_view(with_view(asked.keywords(), query.saved, None))

    def add(work: SavedWork) -> SavedWork:
        if work.views.get(name, view) != view:
            raise MccfError(f"There is already a view called {name!r}. Remove it first, or choose another name.")
        return replace(work, views=work.views | {name: view})

    change_saved_work(space.ratings, add)
    st.rerun()


def _label_form(space: Workspace, findings: Findings) -> None:
    with st.form("save label", border=False, clear_on_submit=True):
        criterion = st.selectbox("Criterion", findings.measures.criteria, format_func=findings.label, width=320)
        label = " ".join(st.text_input("Call it", placeholder="Leave empty for its usual label", width=320).split())
        if not st.form_submit_button("Save the label"):
            return

    def relabel(work: SavedWork) -> SavedWork:
        others = {name: text for name, text in work.labels.items() if space.ratings.recipe.label_of(name) != criterion}
        return replace(work, labels=others | {criterion: label} if label else others)

    change_saved_work(space.ratings, relabel)
    st.rerun()


def _remove(space: Workspace, name: str) -> None:
    def remove(work: SavedWork) -> SavedWork:
        return replace(work, views={other: view for other, view in work.views.items() if other != name})

    change_saved_work(space.ratings, remove)


def _open(space: Workspace, view: dict[str, Any]) -> None:
    """Set the page's controls to a view."""
    items = space.remember(item_table)
    choices = {name: url.values(name) for name in _KEPT_CHOICES}
    for name, value in view.items():
        if name != "where":
            choices[name] = [str(part) for part in (value if isinstance(value, list) else [value])]
    for name in choices.keys() & {"item", "rivals"}:
        choices[name] = [_item_id(items, item) for item in choices[name]]
    filters = view.get("where", {})
    for column, wanted in filters.items():
        if isinstance(wanted, dict):
            choices |= {f"{column} {end}": [repr(limit)] for end, limit in wanted.items()}
        else:
            choices[f"{column} is"] = wanted
    is_a_group = any(column not in space.ratings.segments for column in filters)
    choices["scope"] = ["one" if "item" in view else "group" if is_a_group else "all"]
    url.update(choices, forgetting=[""])


def _item_id(items: Any, item: str) -> str:
    """Return the id of an item that a view may know by its name. For one that is gone, the control says so."""
    try:
        return str(items.index[find_item(items, item, "item")])
    except MccfError:
        return item
