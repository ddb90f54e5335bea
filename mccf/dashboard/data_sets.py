"""Keep, extend, rename and remove data sets."""

import streamlit as st

from mccf.api.appending import append
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.text import in_page_words, problem
from mccf.dashboard.shared.workspace import switch_to
from mccf.data.datasets import catalogue
from mccf.data.ratings import Ratings
from mccf.errors import MccfError

_NEWS = "data set news"


def show_news() -> None:
    """What the last press did, once."""
    if news := st.session_state.pop(_NEWS, None):
        st.success(in_page_words(news))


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
        all_new = target is not None and widgets.toggle(
            "all_new", "All new", help="The exports never overlap, so rows that look alike are added too."
        )
        clicked = st.button("Append and use" if target else "Keep and use this data set", type="primary")
    if not clicked:
        return
    try:
        if target is None:
            target = catalogue.keep(ratings, name or None)
        else:
            st.session_state[_NEWS] = str(append(target, ratings, overlap=not all_new))
    except MccfError as error:
        problem(error)
        return
    st.session_state["uploads kept"] = st.session_state.get("uploads kept", 0) + 1
    switch_to(target)
