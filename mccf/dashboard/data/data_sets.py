"""Keep, rename and remove data sets, and undo their last change."""

import pandas as pd
import streamlit as st

from mccf.api.appending import undo
from mccf.api.removal import Removal, is_removable, remove, what_would_go
from mccf.dashboard.answer import show_table
from mccf.dashboard.data.draft import discard_files
from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.text import in_page_words, plain, problem
from mccf.dashboard.shared.workspace import switch_to
from mccf.data.datasets import background, catalogue, versions
from mccf.data.datasets.responses import Responses
from mccf.errors import MccfError
from mccf.report.answer import Table

HAS_UPLOADED = "has uploaded"
_NEWS = "data set news"


def show_news() -> None:
    """Show, once, what the last press of a button did."""
    place = st.container()  # always there, so that what follows keeps its place
    news = st.session_state.pop(_NEWS, None)
    if news:
        place.success(in_page_words(news))


def offer_to_keep(responses: Responses) -> None:
    """Offer to keep an upload under a name, and then to open it."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = widgets.text("keep_as", "Name", placeholder="After the file", width=300)
        clicked = st.button("Keep and use this data set", type="primary")
    if not clicked:
        return
    try:
        kept_name = catalogue.keep(responses, name or None)
        discard_files()
        open_with_news(kept_name, "")
    except MccfError as error:
        problem(error)


def open_with_news(name: str, news: str) -> None:
    """Switch to a data set, and show this sentence there."""
    st.session_state[_NEWS] = news
    st.session_state[HAS_UPLOADED] = True
    switch_to(name)


def show_data_sets() -> None:
    """List the user's data sets, with the controls that rename, remove or restore one."""
    entries = {name: entry for name, entry in catalogue.entries(events=True).items() if is_removable(entry)}
    if not entries:
        st.caption("Data sets that you keep or download are listed here.")
        return
    _show_list(entries)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = widgets.select(
            "manage", "Change", list(entries), placeholder="Choose a data set", resets=["new_name"], width=300
        )
        is_upload = name is not None and entries[name].origin == "upload"
        new_name = widgets.text("new_name", "New name", disabled=not is_upload, width=300)
        renaming = st.button("Rename", disabled=not is_upload)
        removing = st.button("Remove", icon=":material/delete:", disabled=name is None)
    st.caption("To append next month's export or a corrected file, upload it under “Bring your own ratings”.")
    try:
        if is_upload:
            _offer_undo(name)
        if renaming and is_upload:
            _rename(name, new_name)
        if removing and name is not None:
            with st.spinner("Looking for its runs and models"):
                removal = what_would_go(name)
            _confirm_removal(removal)
    except MccfError as error:
        problem(error)


def _show_list(entries: dict[str, catalogue.Entry]) -> None:
    rows = []
    for name, entry in entries.items():
        source = entry.title if entry.origin == "upload" else "Download"
        rows.append((name, entry.date, source))
    show_table(Table.of(pd.DataFrame(rows, columns=["Name", "Date", "From"])))


def _offer_undo(name: str) -> None:
    change = versions.last_change(catalogue.kept_folder(name))
    if change is None:
        return
    # With the change in its key, a press can't undo one that another tab has made since.
    if st.button(f"Undo {plain(change.description)}", icon=":material/undo:", key=change.earlier_file):
        st.session_state[_NEWS] = undo(name)
        st.rerun()


def _rename(old: str, wanted: str) -> None:
    new = catalogue.rename(old, wanted)
    updated_choices = {choice: [new] for choice in ("data", "manage", "append_to") if url.value(choice) == old}
    url.update(updated_choices, forgetting=["new_name"])
    st.session_state[_NEWS] = f"Renamed {old} to {new}."
    st.rerun()


@st.dialog("Remove this data set?")
def _confirm_removal(removal: Removal) -> None:
    """Ask before removing a data set. The dialog holds the one that it names, so no press can reach another."""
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
