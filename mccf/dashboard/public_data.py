"""Fetch a public data set with one click."""

import streamlit as st

from mccf.dashboard.text import plain, problem
from mccf.data import catalogue
from mccf.data.public import PUBLIC
from mccf.errors import MccfError


def offer(name: str) -> bool:
    """Show the data set with its credit and terms, and a button if it is not here. True once it has been fetched."""
    present = catalogue.entries(events=True)[name].present
    left, right = st.columns([5, 1], vertical_alignment="center")
    left.markdown(f"**{name}**: {PUBLIC[name].summary}.  \n:small[:gray[{plain(PUBLIC[name].credit)}]]")
    if not right.button("Here" if present else "Get", key=f"get {name}", disabled=present, width="stretch"):
        return False
    from mccf.data import fetch

    bar = st.progress(0.0, "Connecting")
    try:
        fetch.get(
            name,
            on_bytes=lambda file, done, total: bar.progress(
                done / (total or done + 30e6), f"{file}: {done / 1e6:.0f} MB"
            ),
        )
    except MccfError as error:
        problem(error)
        return False
    finally:
        bar.empty()
    return True
