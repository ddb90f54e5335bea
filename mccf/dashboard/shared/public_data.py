"""Fetch a public data set with one click, or import a copy of its source."""

from functools import partial

import streamlit as st

from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.text import plain, problem
from mccf.data.datasets import background, catalogue, fetch
from mccf.data.datasets.background import Fetching
from mccf.data.datasets.public import PUBLIC

_POLL_SECONDS = 1
_WHY_TEXT = "Improve finds themes in it. It is kept as it was written, so it may name people."


def offer(name: str) -> bool:
    """Show the data set with its size, credit and terms, and a button. True once it is here and the user wants it."""
    fetching = background.latest(name)
    is_running = fetching is not None and fetching.is_running
    entry = catalogue.entries(events=True)[name]
    present = entry.present
    source = PUBLIC[name]
    size = "" if present else f" {fetch.size_in_words(name)}"
    left, right = st.columns([5, 1], vertical_alignment="center")
    left.markdown(f"**{name}**: {source.summary}.{size}  \n:small[:gray[{plain(source.credit)}]]")
    lacks_text = source.lacks_text(entry.path)
    wanted = False
    if present:
        wanted = right.button("Use it", key=f"use {name}", width="stretch")
    else:
        text = lacks_text and left.checkbox(
            "Keep the review text",
            fetching is not None and fetching.text,
            key=f"text {name}",
            help=_WHY_TEXT,
            disabled=is_running,
        )
        start = partial(background.start, name, text=text)
        label = "Resume" if fetch.downloaded_bytes_of(name) and not is_running else "Download"
        right.button(label, key=f"get {name}", width="stretch", disabled=is_running, on_click=start)
    with st.container():  # always there, so that what follows keeps its place
        if fetching is not None and is_running:
            _progress(fetching)
        elif fetching is not None:
            _outcome(fetching)
        if present and not is_running and fetch.lacks_extras(name):
            st.button(f"Try again for {source.extras}", key=f"more {name}", on_click=background.start, args=(name,))
        if present and not is_running and lacks_text:
            st.button(
                "Add the review text",
                key=f"add text {name}",
                help=f"{_WHY_TEXT} {fetch.size_in_words(name)}",
                on_click=partial(background.start, name, text=True),
            )
    return wanted


def is_fetching() -> bool:
    """Whether a data set of ratings is on its way."""
    latest = [background.latest(name) for name, source in PUBLIC.items() if not source.is_log]
    return any(fetching is not None and fetching.is_running for fetching in latest)


def offer_local_copy() -> None:
    """Draw the form that imports the user's own copy of a public data set."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = widgets.select("copy_of", "Import your copy of", list(PUBLIC), placeholder="Choose one", width=220)
        about = "A file, archive or folder on the machine that runs mccf. A folder may hold GitHub's zip files."
        path = widgets.text("copy_at", "From this path", placeholder="~/Downloads/LARA.zip", help=about)
        text = bool(name and PUBLIC[name].optional_text) and st.checkbox("Keep the review text", help=_WHY_TEXT)
        clicked = st.button("Import")
    if clicked and name and path:
        background.start(name, [path.strip('"')], text)  # Windows copies a path with quotes
        st.rerun()
    elif clicked:
        problem("Choose a data set, and give the path of your copy.")
    if name and PUBLIC[name].is_log and background.latest(name):
        offer(name)  # an event log has no row of its own on this page


@st.fragment(run_every=_POLL_SECONDS)
def _progress(fetching: Fetching) -> None:
    if not fetching.is_running:
        st.rerun()
    stage = "Cancelling" if fetching.is_cancelled else f"{plain(fetching.stage)}. It goes on if you close this tab."
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(fetching.fraction, stage)
        st.button("Cancel", icon=":material/stop_circle:", key=f"stop {fetching.name}", on_click=fetching.cancel)


def _outcome(fetching: Fetching) -> None:
    if fetching.error:
        problem(fetching.error)
    elif fetching.has_succeeded:
        st.caption(f":green[Imported {fetching.name}.]")
    else:
        st.caption("Cancelled.")
    for note in fetching.notes:
        problem(note, as_warning=True)
