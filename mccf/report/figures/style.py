"""What all figures share: colours, margins, and text that stays text."""

import html
import textwrap
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import plotly.graph_objects as go

# From Okabe and Ito's and Paul Tol's palettes for colour-blind readers. Markers differ too.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
GREY = "#8A8A8A"
PALETTE = (BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", RED, "#999933", "#AA4499")
BLUES = [[0, "rgba(0,114,178,0.04)"], [1, "rgba(0,114,178,1)"]]
SYMBOLS = (
    "circle",
    "square",
    "diamond",
    "triangle-up",
    "triangle-down",
    "cross",
    "x",
    "star",
    "pentagon",
    "hourglass",
    "bowtie",
    "hexagram",
    "triangle-left",
)


def escape_label(value: object) -> str:
    """Escape a value for a label, since Plotly reads a few HTML tags in any label."""
    return html.escape(str(value), quote=False)


def escape_labels(values: Iterable[object], wrap: int = 0) -> list[str]:
    """Escape each value for a label. With `wrap`, lines break after that many characters."""
    if not wrap:
        return [escape_label(value) for value in values]
    return [wrapped_label(str(value), wrap) for value in values]


def wrapped_label(label: str, width: int, most_lines: int | None = None) -> str:
    """Escape a label, and break its lines after `width` characters. The last line allowed is cut in its middle."""
    lines = textwrap.wrap(label, width, break_on_hyphens=False)
    if most_lines and len(lines) > most_lines:
        lines[most_lines - 1 :] = [shortened(" ".join(lines[most_lines - 1 :]), width)]
    return " <br>".join(map(escape_label, lines))  # the space is for text that is copied or read aloud


def shortened(name: str, most: int) -> str:
    """Cut a name to `most` characters in its middle, since long survey questions often differ only at the end.

    >>> shortened("How would you rate the food", 16)
    'How wou…the food'
    """
    if len(name) <= most:
        return name
    start = name[: (most - 1) // 2]
    end = name[-(most // 2) :]
    return f"{start}…{end}"


def faint(colour: str, opacity: float) -> str:
    """Return a hex colour with this opacity.

    >>> faint(BLUE, 0.5)
    'rgba(0,114,178,0.5)'
    """
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def level_colours(n_levels: int) -> list[str]:
    """Return a colour for each level of a scale: from red at its low end, through grey, to blue.

    >>> level_colours(3)
    ['#d55e00', '#dddddd', '#0072b2']
    """
    colours = []
    for level in range(n_levels):
        position = 2 * level / max(n_levels - 1, 1) - 1
        end = bytes.fromhex((RED if position < 0 else BLUE)[1:])
        colours.append("#" + bytes(round(0xDD + abs(position) * (part - 0xDD)) for part in end).hex())
    return colours


def marker(method: str, **more: Any) -> dict[str, Any]:
    """Return a method's marker, whose colour and symbol are the same in every figure."""
    # Imported here, since they are slow to load, and charts without methods don't need them.
    from mccf.models.registry import METHODS
    from mccf.online.registry import LEARNERS

    if method in METHODS:
        index = list(METHODS).index(method)
        colour = METHODS[method].colour
    elif method in LEARNERS:
        index = list(LEARNERS).index(method)
        colour = LEARNERS[method].colour
    else:
        index = zlib.crc32(method.encode())
        colour = PALETTE[index % len(PALETTE)]
    return {"color": colour, "symbol": SYMBOLS[index % len(SYMBOLS)], "size": 9, **more}


def line(method: str, label: str, x: Any, y: Any, **more: Any) -> dict[str, Any]:
    """Return a trace of points joined by a line, in a method's colour and symbol."""
    style = marker(method, size=7)
    trace = {"type": "scatter", "mode": "lines+markers", "name": escape_label(label), "x": list(x), "y": list(y)}
    return trace | {"marker": style, "line": {"color": style["color"]}, **more}


def rule(axis: str, at: float | str) -> dict[str, Any]:
    """Return the shape of a dotted line across the plot, at this value of the axis."""
    other = "y" if axis == "x" else "x"
    ends = {f"{axis}0": at, f"{axis}1": at, f"{other}0": 0, f"{other}1": 1, f"{other}ref": "paper"}
    return {"type": "line", "line": {"color": GREY, "dash": "dot", "width": 1.5}, **ends}


def figure(
    traces: list[dict[str, Any]],
    x: str | Mapping[str, Any] = "",
    y: str | Mapping[str, Any] = "",
    height: int = 340,
    **layout: Any,
) -> go.Figure:
    """Return a figure in the common style. An axis is its title, or Plotly's settings with a "title".

    Validation is skipped: it would be most of a redraw.
    """
    common = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
        "xaxis": _axis(x),
        "yaxis": _axis(y),
    }
    return go.Figure({"data": traces, "layout": common | layout}, _validate=False)


def _axis(axis: str | Mapping[str, Any]) -> dict[str, Any]:
    settings = {"title": axis} if isinstance(axis, str) else dict(axis)
    title = escape_label(settings.get("title", ""))
    return settings | {"title": {"text": title}, "automargin": True}
