"""A placeholder for a chart whose numbers are still to come."""

from collections.abc import Sequence

import plotly.graph_objects as go

from mccf.report.figures.intervals import row_axis
from mccf.report.figures.style import GREY, faint, figure


def placeholder_rows(names: Sequence[str], title: str) -> go.Figure:
    """Return a chart with an empty grey bar for each name."""
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [1] * len(names),
        "y": list(range(len(names))),
        "width": 0.3,
        "marker": {"color": faint(GREY, 0.18)},
        "hoverinfo": "skip",
    }
    axis = {"title": title, "showticklabels": False, "showgrid": False}
    return figure([bars], axis, row_axis(list(names)))
