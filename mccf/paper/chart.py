"""The chart of our figures beside the paper's, with a line for each yardstick."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from mccf.data.about import criterion_label
from mccf.experiments.comparison import Comparison
from mccf.models.registry import YARDSTICKS, make_model
from mccf.paper import published
from mccf.paper.tables import ablations
from mccf.report.figures.style import BLUE, GREY, ORANGE, escape_label, escape_labels, figure

_YARDSTICK_DASHES = ("dot", "dash")
_LOG_TICKS = [0.7, 0.8, 0.9, 1, 1.5, 2, 3]


def paper_chart(comparison: Comparison, figures: pd.DataFrame, number: int, metric: str) -> go.Figure | None:
    """Draw one metric from the frame of `paper_table`, or return None while only yardsticks have finished.

    Each point is set against the yardstick's figure for the same metric, which in Table 5 is the same criterion.
    """
    shown = figures if number == 5 else figures[figures["metric"] == metric]
    is_yardstick = shown["method"].isin(YARDSTICKS)
    points = shown[~is_yardstick]
    if points.empty:
        return None

    yardsticks = {}
    for method, rows in shown[is_yardstick].groupby("method", sort=False):
        by_metric = rows.set_index("metric")["ours"]
        yardsticks[comparison.labels[str(method)]] = points["metric"].map(by_metric).tolist()
    names = points["metric"].map(criterion_label) if number == 5 else points["method"].map(comparison.labels)
    points = points.assign(name=names, paper=points["paper"].where(points["comparable"]))
    return _draw(points, metric, yardsticks)


def published_chart(number: int, metric: str) -> go.Figure:
    """Draw the paper's figures alone, for when nothing is trained yet."""
    if number == 6:
        theirs = {make_model(name).label: value for name, value in published.TABLE_6[metric].items()}
    elif number == 5:
        theirs = {criterion_label(name): mae for name, mae in published.TABLE_5.items()}
    else:
        theirs = {name: ablation.published_mae for name, ablation in ablations(number).items()}
    points = pd.DataFrame({"name": list(theirs), "paper": list(theirs.values()), "ours": math.nan, "std": math.nan})
    return _draw(points, metric, {})


def _draw(points: pd.DataFrame, metric: str, yardsticks: Mapping[str, list[float]]) -> go.Figure:
    """Draw a frame with the columns name, ours, std and paper."""
    names = escape_labels(points["name"], wrap=14)
    ours = _trace("Ours", names, points["ours"].tolist(), "markers")
    ours["marker"] = {"color": BLUE, "size": 12}
    ours["error_y"] = {"array": points["std"].fillna(0).tolist(), "color": BLUE}
    traces = [ours]

    if points["paper"].notna().any():
        theirs = _trace("The paper's", names, points["paper"].tolist(), "markers")
        theirs["marker"] = {"color": ORANGE, "size": 12, "symbol": "diamond-open", "line": {"width": 2.5}}
        traces.append(theirs)
    for (label, values), dash in zip(yardsticks.items(), _YARDSTICK_DASHES, strict=False):
        yardstick = _trace(escape_label(label), names, values, "lines")
        yardstick["line"] = {"color": GREY, "dash": dash, "shape": "hvh"}  # a step for each point
        traces.append(yardstick)

    # The paper's untrained networks have errors that would squash all the others on a linear axis.
    y_axis: dict[str, Any] = {"title": metric}
    if metric == "MAE" and points["paper"].max() > 2 * points["ours"].max() > 0:
        y_axis |= {"type": "log", "tickvals": _LOG_TICKS}
    return figure(traces, {"type": "category"}, y_axis, 380)


def _trace(name: str, x: list[str], y: list[float], mode: str) -> dict[str, Any]:
    return {"type": "scatter", "mode": mode, "name": name, "x": x, "y": y}
