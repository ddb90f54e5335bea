"""Fetch a public data set with one click."""

import streamlit as st

from mccf.dashboard.shared.text import plain, problem
from mccf.data.datasets import catalogue
from mccf.data.datasets.public import PUBLIC
from mccf.errors import MccfError


def offer(name: str) -> bool:
    """Show the data set with its credit and terms, and a button. True once it is here and the user wants it."""
    present = catalogue.entries(events=True)[name].present
    left, right = st.columns([5, 1], vertical_alignment="center")
    left.markdown(f"**{name}**: {PUBLIC[name].summary}.  \n:small[:gray[{plain(PUBLIC[name].credit)}]]")
    clicked = right.button("Use it" if present else "Download", key=f"get {name}", width="stretch")
    if present or not clicked:
        return clicked
    from mccf.data.datasets import fetch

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
