"""How well each criterion is predicted."""

from typing import Any

import plotly.graph_objects as go

from mccf.report.figures.intervals import row_axis
from mccf.report.figures.style import BLUE, figure, shortened, texts
from mccf.report.grid import Grid

_LONGEST_NAME = 40
_PALE = "#C4C4C4"  # opaque, so that dark figures read on it in either theme
_GAP = 0.012  # between panels, as a share of the width


def criteria_bars(grid: Grid, errors: list[list[float]], columns: list[int]) -> go.Figure:
    """A panel for each of these columns of the table, with a bar a row, on one scale. The best is blue.

    `errors` holds the table's numbers, without the first column.
    """
    longest = max((error for row in errors for error in row if error > 0), default=1)
    traces = []
    layout: dict[str, Any] = {"annotations": []}
    for panel, column in enumerate(columns):
        cells = [row[column] for row in grid.rows]
        values = [row[column - 1] for row in errors]
        figures = [
            f"<b>{value:.3f}</b>" if cell.best else f"{value:.3f}" for cell, value in zip(cells, values, strict=True)
        ]
        number = str(panel + 1) if panel else ""
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "xaxis": f"x{number}",
                "x": values,
                "y": list(range(len(cells))),
                "text": figures,
                "textposition": "auto",
                "textangle": 0,
                "constraintext": "none",
                "marker": {"color": [BLUE if cell.best else _PALE for cell in cells]},
                "hovertext": texts(f"{row[0].text}, {grid.header[column]}: {row[column].text}" for row in grid.rows),
                "hoverinfo": "text",
            }
        )
        start = panel / len(columns)
        domain = [start, (panel + 1) / len(columns) - _GAP]
        layout[f"xaxis{number}"] = {"domain": domain, "range": [0, longest], "visible": False, "fixedrange": True}
        (title,) = texts([shortened(grid.header[column], 26)], wrap=13)
        above = {"xref": "paper", "yref": "paper", "x": start, "y": 1, "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append(above | {"text": title, "showarrow": False, "align": "left"})
    names = [row[0].text for row in grid.rows]
    margin = {"l": 10, "r": 0, "t": 52, "b": 0}
    y = row_axis(names, _LONGEST_NAME) | {"fixedrange": True}
    return figure(traces, "", y, 60 + 38 * len(names), showlegend=False, margin=margin, bargap=0.25, **layout)
