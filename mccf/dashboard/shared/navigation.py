"""The pages, and what each does first. Nothing heavy is imported here, so the frame shows while a page loads."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import streamlit as st

from mccf.dashboard.shared import url
from mccf.errors import MccfError, NoOverallRating
from mccf.home import APP_FOLDER
from mccf.report import css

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
_GROUPS = {
    "": ("start", "data"),
    "For researchers": ("train", "compare", "criteria", "paper", "online"),
    "For analysts": ("recommend", "improve"),
}
_STAR = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 20">'
    '<path fill="#E69F00" d="M10 1l2.7 6 6.3.6-4.8 4.3 1.4 6.3-5.6-3.3-5.6 3.3 1.4-6.3L1 7.6 7.3 7z"/></svg>'
)


def _page(name: str) -> Any:
    return st.Page(
        APP_FOLDER / "pages" / f"{name}.py",
        title=name.capitalize(),
        icon=f":material/{_ICONS[name]}:",
        default=name == "start",
    )


def current_page() -> Any:
    """Draw the frame and the menu, and return the page that the address names."""
    st.session_state["navigated"] = True
    gc.set_threshold(50_000)  # the default would walk the whole heap several times while pandas loads
    # Without an icon of its own, the browser tab would fetch one from the internet.
    st.set_page_config(page_title="mccf", page_icon=_STAR, layout="wide")
    st.html(f"<style>{css.GRID}{css.CARDS}{css.QUOTES}{css.DASHBOARD}</style>")
    pages = {name: _page(name) for name in _ICONS}
    # Streamlit's own menu would drop the choices from the URL, so the links are ours.
    chosen = st.navigation(list(pages.values()), position="hidden")
    if url.follow(chosen.url_path or "start"):
        _forget_widget_values()
    with st.sidebar.container(key="menu", gap="xsmall"):
        for group, names in _GROUPS.items():
            if group:
                st.html(f'<div class="mccf-group">{group}</div>')
            for name in names:
                st.page_link(pages[name], query_params=url.query_for(name), width="stretch")
    return chosen


def _forget_widget_values() -> None:
    """Forget the widgets' values, since a new page's widgets show their first option unless set again."""
    for name, (number, _) in st.session_state.get("widgets drawn", {}).items():
        st.session_state.pop(f"{name} #{number}", None)


def link(name: str, label: str, **query: str) -> None:
    """Draw a link to a page that keeps the user's choices."""
    st.page_link(_page(name), label=label, query_params={**url.query_for(name), **query})


@contextmanager
def page(question: str) -> Iterator[None]:
    """Open a page whose title is the question that it answers. What the user can fix shows as a message."""
    if "navigated" not in st.session_state:
        # On a cold server, Streamlit's older page discovery runs a deep link's script without app.py.
        current_page()
        st.rerun()
    from mccf.dashboard.shared import text

    _one_thread_for_products()
    st.title(question, anchor=False)
    text.place_notices()
    try:
        yield
    except NoOverallRating as error:
        cause = text.in_page_words(error, offered=())
        st.info(f"{cause}: if a column holds it, upload the file again and give it that role.")
        link("improve", "See the criteria's scores, which need none")
        link("data", "Upload the file again", section="upload")
    except MccfError as error:
        text.problem(error)


@cache
def _one_thread_for_products() -> None:
    """Limit BLAS to one thread. A page's products are small, and idle threads would take the jobs' cores."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")
