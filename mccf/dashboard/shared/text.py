"""Text, messages and charts on a page. Names from users' files show as they were typed."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mccf.data.reading.options import DataOptions
from mccf.errors import counted
from mccf.experiments.spec import ExperimentSpec
from mccf.messages import worded
from mccf.models.registry import METHODS, model_class
from mccf.options import default_label
from mccf.report.grid import escape_markdown

# Streamlit turns emoji codes, addresses and arrows into other things even when they are escaped. An empty
# directive splits them, and draws no character, so that what is shown copies as it reads.
_SPLIT = ":small[]"
_PLACES_TO_SPLIT = (
    r"^(?=[-+=]|\d+[.)] )|(?<=\\[:@])|(?<=[wW]{3})(?=\\\.)|(?<=-)(?=-|\\>)|(?<=\\[<>])(?=[-=])|(?<=~)(?==)"
)
_LABELS = {
    "by": "Split by",
    "k": "K",
    "peers": "Peers have the same",
    "rivals": "Named rivals",
    "words": "Add a theme",
}


def plain(text: object) -> str:
    """Escape text for anything that Streamlit reads as Markdown, which includes labels."""
    return re.sub(_PLACES_TO_SPLIT, _SPLIT, escape_markdown(str(text)))


def option_label(option: str) -> str:
    """Return what the pages call the field that an option stands for.

    >>> option_label("time"), option_label("min_ratings")
    ('Date', 'Min ratings')
    """
    for spec in (DataOptions, ExperimentSpec):
        if option in spec.declared():
            return spec.declared()[option].label
    return _LABELS.get(option, default_label(option))


def in_page_words(message: object, offered: Collection[str] | None = None) -> str:
    """Word a message or an error as Markdown. With `offered`, remedies that need any other field are left out."""
    return plain(with_page_labels(message, offered))


def with_page_labels(message: object, offered: Collection[str] | None = None) -> str:
    """Word a message with the pages' labels for options and methods, and escape nothing."""
    return worded(message, lambda option: f"“{option_label(option)}”", _method_label, offered)


def _method_label(name: str) -> str:
    return model_class(name).label if name in METHODS else name


def tiles(figures: Iterable[tuple[str, str, str]]) -> None:
    """Draw a row of key figures, each with a name above and a detail below."""
    each = "".join(
        f"<div><span>{escape(name)}</span><b>{escape(figure)}</b><small>{escape(detail)}</small></div>"
        for name, figure, detail in figures
    )
    st.html(f'<div class="mccf-tiles">{each}</div>')


def problem(error: object, as_warning: bool = False, offered: Collection[str] | None = None) -> None:
    """Show an error. Lines after the first, such as the traceback of a user's model, keep their layout."""
    message, _, detail = with_page_labels(error, offered).partition("\n")
    if as_warning:
        st.warning(plain(message), icon=":material/warning:")
    else:
        st.error(plain(message), icon=":material/error:")
    if detail:
        st.code(detail, language=None)


def folded_warning(line: str, icon: str = "warning") -> DeltaGenerator:
    """Draw one line that opens on a click, so that messages can't push a page's answer off the screen."""
    return st.popover(f":orange[:material/{icon}:] {plain(line)}")


def methods_in_brief(labels: Sequence[str]) -> str:
    """Name one method, or count several.

    >>> methods_in_brief(["SVD"]), methods_in_brief(["SVD", "NMF", "DMCCF"])
    ('SVD', '3 methods')
    """
    return labels[0] if len(labels) == 1 else counted(len(labels), "method")


def place_notices() -> None:
    """Reserve the top of the page for notices."""
    st.session_state["notices"] = st.empty(), []


def notice(markdown: str) -> None:
    """Warn at the top of the page that something is left out. Several such warnings are folded."""
    place, notices = st.session_state["notices"]
    notices.append(markdown)
    with place:
        box = folded_warning(f"{len(notices)} things are left out") if len(notices) > 1 else place
    for text in notices:
        box.warning(text, icon=":material/warning:")


def chart(
    figure: go.Figure,
    name: str = "chart",
    key: str | None = None,
    height: int | None = None,
    on_click: Callable[[dict[str, Any]], None] | None = None,
) -> None:
    """Draw a chart, whose picture is saved under the name. One that takes clicks, or has a twin, needs a key."""
    if height is not None:
        figure.layout.height = height
    config = {"displaylogo": False, "modeBarButtons": [["toImage"]], "toImageButtonOptions": {"filename": name}}
    if on_click is None or key is None:
        st.plotly_chart(figure, config=config, key=key)
        return

    def pass_on_the_point() -> None:
        for point in st.session_state[key].selection.points[:1]:
            on_click(point)

    st.plotly_chart(figure, config=config, key=key, on_select=pass_on_the_point, selection_mode="points")


def download(label: str, make: Callable[[], Any], file_name: str, kind: Any = "tertiary") -> None:
    """Draw a download button. The file is made when it is asked for, not on each redraw."""
    st.download_button(
        label, make, file_name, key=f"download {file_name}", on_click="ignore", type=kind, icon=":material/download:"
    )
