"""The pages, and what each does first."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import streamlit as st

from mccf.dashboard.text import problem
from mccf.errors import MccfError
from mccf.report.grid import GRID_STYLE

_PACKAGE = Path(__file__).parents[1]
_FOLDER = (_PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent) / "pages"
_ICONS = {
    "start": "home",
    "data": "table",
    "train": "model_training",
    "compare": "leaderboard",
    "criteria": "tune",
    "paper": "article",
    "recommend": "recommend",
    "improve": "trending_up",
    "online": "timeline",
}
_SHARED = ("data", "k", "threshold", "protocol", "min_items")
_STYLE = """
[data-testid="stMainBlockContainer"] { padding: 3.5rem clamp(1rem, 3vw, 3rem) 4rem; max-width: 90rem; }
.mccf-job { border-radius: 0.3rem; padding: 0.15rem 0.5rem; white-space: nowrap; }
"""


def _page(name: str) -> Any:
    return st.Page(
        _FOLDER / f"{name}.py",
        title=name.capitalize(),
        icon=f":material/{_ICONS[name]}:",
        default=name == "start",
    )


def current_page() -> Any:
    st.session_state["navigated"] = True
    # Without an icon of its own, the browser tab would fetch one from the internet.
    st.set_page_config(page_title="mccf", page_icon="⭐", layout="wide")
    chosen = st.navigation([_page(name) for name in _ICONS])
    if st.session_state.get("page") != chosen.url_path:
        # Streamlit drops a value that came from the URL at the first change of page, unless it is set again.
        st.session_state.update({key: st.session_state[key] for key in _SHARED if key in st.session_state})
        st.session_state["page"] = chosen.url_path
    return chosen


def link(name: str, label: str) -> None:
    st.page_link(_page(name), label=label)


def go_to(name: str) -> None:
    st.switch_page(_page(name))


@contextmanager
def page(question: str) -> Iterator[None]:
    """A page answers the question in its title. Whatever the user can fix shows as a message."""
    if "navigated" not in st.session_state:
        # On a cold server, Streamlit's older page discovery runs a deep link's script without app.py.
        current_page()
        st.rerun()
    st.html(f"<style>{GRID_STYLE}{_STYLE}</style>")
    st.title(question, anchor=False)
    try:
        yield
    except MccfError as error:
        problem(error)
