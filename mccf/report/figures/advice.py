"""Figures of advice."""

from collections.abc import Collection
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from mccf.data.about import criterion_label
from mccf.report.figures.style import BLUE, GREY, ORANGE, PALETTE, SYMBOLS, figure, rule, text, texts

_MOST_BEATEN = 2_000


def pareto_chart(points: pd.DataFrame, x: str, y: str, listed: Collection[str]) -> go.Figure:
    hover = {"type": "scatter", "hovertemplate": "%{text}<br>%{x:.4~r}, %{y:.4~r}<extra></extra>"}
    beaten = points[~points["unbeaten"]]
    groups = [
        (
            "Others",
            beaten.iloc[:: 1 + len(beaten) // _MOST_BEATEN],
            {"mode": "markers", "marker": {"color": GREY, "size": 5, "opacity": 0.4}},
        ),
        (
            "Nothing beats these on both",
            points[points["unbeaten"]].sort_values(x),
            {"mode": "lines+markers", "marker": {"color": BLUE, "size": 9, "symbol": "diamond"}},
        ),
        (
            "On the list",
            points[points["item"].isin(listed)],
            {"mode": "markers", "marker": {"color": ORANGE, "size": 14, "symbol": "circle-open", "line": {"width": 2}}},
        ),
    ]
    traces = [
        hover | style | {"name": name, "x": own[x].tolist(), "y": own[y].tolist(), "text": texts(own["name"])}
        for name, own, style in groups
    ]
    return figure(traces, criterion_label(x), criterion_label(y), 460)


def importance_chart(table: pd.DataFrame, order: list[str]) -> go.Figure:
    """Importance against score, with both intervals. A hollow marker on the same line is the peers' score."""
    traces: list[dict[str, Any]] = []
    for row in table.itertuples():
        style = _criterion_marker(order.index(row.criterion))
        name = text(criterion_label(row.criterion))
        bars = {"color": style["color"], "thickness": 1, "width": 0}
        point = {"type": "scatter", "mode": "markers", "y": [row.importance], "name": name, "legendgroup": name}
        errors = {
            "error_x": {"array": [row.score_high - row.score], "arrayminus": [row.score - row.score_low], **bars},
            "error_y": {
                "array": [row.importance_high - row.importance],
                "arrayminus": [row.importance - row.importance_low],
                **bars,
            },
        }
        traces.append(point | errors | {"x": [row.score], "marker": style | {"size": 13}})
        traces.append(
            point | {"x": [row.peers], "marker": style | {"symbol": f"{style['symbol']}-open"}, "showlegend": False}
        )
    return figure(
        traces, "Score", {"title": "Importance", "tickformat": ".0%"}, 460, shapes=[rule("y", 1 / len(table))]
    )


def trend_chart(over_time: pd.DataFrame) -> go.Figure:
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": text(criterion_label(str(name))),
            "x": list(over_time.index),
            "y": values.tolist(),
            "marker": _criterion_marker(index),
        }
        for index, (name, values) in enumerate(over_time.items())
    ]
    return figure(traces, {"type": "category"}, "Mean score", 380)


def _criterion_marker(index: int) -> dict[str, object]:
    return {"color": PALETTE[index % len(PALETTE)], "symbol": SYMBOLS[index % len(SYMBOLS)], "size": 9}
