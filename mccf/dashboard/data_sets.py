"""Keep, extend, rename and remove data sets."""

import pandas as pd
import streamlit as st

from mccf.api.appending import append
from mccf.api.removal import Removal, is_removable, remove, what_would_go
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.text import in_page_words, plain, problem, table
from mccf.dashboard.shared.workspace import switch_to
from mccf.data.datasets import background, catalogue
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.report.grid import Grid

HAS_UPLOADED = "has uploaded"
_NEWS = "data set news"


def show_news() -> None:
    """What the last press did, once."""
    place = st.container()  # always there, so that what follows keeps its place
    if news := st.session_state.pop(_NEWS, None):
        place.success(in_page_words(news))


def offer_to_keep(ratings: Ratings) -> None:
    """Keep the ratings under a name, or append them to a kept data set, and then open that."""
    kept = {name: entry.label for name, entry in catalogue.entries().items() if entry.origin == "upload"}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name_place = st.container(width=300)
        target = None
        if kept:
            target = widgets.select("append_to", "Or append to", kept, placeholder="No other data set", width=300)
        with name_place:
            name = widgets.text("keep_as", "Name", placeholder="After the file", disabled=target is not None)
        alike = None
        if target is not None:
            choices = {"overlap": "Overlap: the same rows", "new": "All new"}
            alike = widgets.select(
                "alike", "Rows that look alike are", choices, placeholder="Ask if in doubt", width=220
            )
        clicked = st.button("Append and use" if target else "Keep and use this data set", type="primary")
    if not clicked:
        return
    try:
        if target is None:
            target = catalogue.keep(ratings, name or None)
        else:
            st.session_state[_NEWS] = str(
                append(target, ratings, overlap=None if alike is None else alike == "overlap")
            )
    except MccfError as error:
        problem(error)
        return
    st.session_state[HAS_UPLOADED] = True
    switch_to(target)


def manage() -> None:
    entries = {name: entry for name, entry in catalogue.entries(events=True).items() if is_removable(entry)}
    if not entries:
        st.caption("Data sets that you keep or download are listed here.")
        return
    rows = [
        (name, entry.date, entry.title if entry.origin == "upload" else "Download") for name, entry in entries.items()
    ]
    table(Grid.of(pd.DataFrame(rows, columns=["Name", "Date", "From"])))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = widgets.select(
            "manage", "Change", list(entries), placeholder="Choose a data set", resets=["new_name"], width=300
        )
        is_upload = name is not None and entries[name].origin == "upload"
        new_name = widgets.text("new_name", "New name", disabled=not is_upload, width=300)
        renaming = st.button("Rename", disabled=not is_upload)
        removing = st.button("Remove", icon=":material/delete:", disabled=name is None)
    st.caption("To append next month's export, upload it under “Bring your own ratings”.")
    try:
        if renaming and is_upload:
            _rename(name, new_name)
        if removing and name is not None:
            with st.spinner("Looking for its runs and models"):
                removal = what_would_go(name)
            _confirm(removal)
    except MccfError as error:
        problem(error)


def _rename(old: str, wanted: str) -> None:
    new = catalogue.rename(old, wanted)
    following = {choice: [new] for choice in ("data", "manage", "append_to") if url.value(choice) == old}
    url.update(following, forgetting=["new_name"])
    st.session_state[_NEWS] = f"Renamed {old} to {new}."
    st.rerun()


@st.dialog("Remove this data set?")
def _confirm(removal: Removal) -> None:
    """It holds the data set that it names, so no later press can reach another."""
    st.markdown(f"This deletes {plain(removal.contents)} Your own files stay.")
    with st.container(horizontal=True):
        confirmed = st.button("Remove it", type="primary")
        if st.button("Keep it"):
            st.rerun()
    if not confirmed:
        return
    try:
        removed = remove(removal.name, shown=removal)
    except MccfError as error:
        problem(error)
        return
    background.forget(removal.name)
    st.session_state[_NEWS] = f"Removed {removed.contents}"
    if url.value("data") == removal.name:
        switch_to(catalogue.default_name())
    url.update({choice: [] for choice in ("manage", "append_to") if url.value(choice) == removal.name})
    st.rerun()
