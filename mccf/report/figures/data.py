"""Figures of a data set."""

import pandas as pd
import plotly.graph_objects as go

from mccf.data.about import criterion_label
from mccf.report.figures.style import BLUE, escape_labels, figure


def shares_heat_map(shares: pd.DataFrame) -> go.Figure:
    """Draw the share of each level (columns), for the overall rating and each criterion (rows)."""
    heat = {
        "type": "heatmap",
        "z": shares.T.to_numpy().tolist(),
        "x": [f"{level:g}" for level in shares.index],
        "y": escape_labels(map(criterion_label, shares.columns)),
        "texttemplate": "%{z:.0%}" if len(shares) <= 13 else "",
        "hovertemplate": "%{y}: %{z:.1%} are %{x}<extra></extra>",
        "zmin": 0,
        "zmax": shares.max().max(),
    }
    return _heat_map(heat, {"title": "Rating", "type": "category"}, shares.shape[1])


def correlation_heat_map(correlations: pd.DataFrame) -> go.Figure:
    """Draw how the ratings correlate with each other."""
    names = escape_labels(map(criterion_label, correlations.columns))
    heat = {
        "type": "heatmap",
        "z": correlations.to_numpy().tolist(),
        "x": names,
        "y": names,
        "texttemplate": "%{z:.2f}" if len(names) <= 12 else "",
        "hovertemplate": "%{x} and %{y}: %{z:.2f}<extra></extra>",
        "zmin": min(0.3, correlations.min().min()),
        "zmax": 1,
    }
    return _heat_map(heat, {"type": "category"}, len(names))


def _heat_map(heat: dict[str, object], x: dict[str, str], rows: int) -> go.Figure:
    # Light enough throughout for dark figures, in either theme.
    colours = {"colorscale": [[0, "#EEF5FA"], [1, "#5AA9D8"]], "textfont": {"color": "#111111"}}
    style = {**colours, "showscale": False, "xgap": 2, "ygap": 2, "hoverongaps": False}
    y = {"autorange": "reversed", "type": "category", "showgrid": False}
    return figure([heat | style], x, y, 110 + 32 * rows)


def count_bars(counts: pd.Series, rows_title: str, counts_title: str) -> go.Figure:
    """Draw a horizontal bar for each count."""
    bars = {"type": "bar", "orientation": "h", "x": counts.tolist(), "y": escape_labels(counts.index)}
    style = {"marker": {"color": BLUE}, "texttemplate": "%{x:,}", "textangle": 0, "hoverinfo": "skip"}
    rows = {"title": rows_title, "type": "category", "autorange": "reversed"}
    return figure([bars | style], counts_title, rows, 110 + 32 * len(counts))
