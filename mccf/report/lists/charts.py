"""Charts of recommendation lists: the head of a list, the most rated items, and a trade-off."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mccf.data.about import criterion_label
from mccf.recommend.advice import Advice
from mccf.recommend.advisor import Advisor
from mccf.report.figures.intervals import row_axis
from mccf.report.figures.style import BLUE, GREY, ORANGE, escape_labels, figure, shortened
from mccf.report.lists.tables import rounded_ratings

Settings = dict[str, Any]  # of a Plotly trace or axis

_MAX_ITEMS = 12
_MAX_CRITERIA = 10
_MAX_BEATEN_POINTS = 2_000
_MAX_NAME_LENGTH = 22
_BARS_WIDTH = 0.3  # as a share of the chart, where the criteria follow
_DARK_TEXT = "#111111"


def most_rated_chart(names: Sequence[str], counts: Sequence[int]) -> go.Figure:
    """Draw a bar for each item's number of ratings."""
    bars = _bars(names, counts, ",", GREY)
    return figure([bars], "Ratings", row_axis(list(names), _MAX_NAME_LENGTH), _height(len(names)))


def list_chart(advisor: Advisor, advice: Advice, with_criteria: bool = True) -> go.Figure:
    """Draw the head of a list: a bar for the figure that ranks each item, and beside it a heat map of the criteria."""
    items = advice.items.head(_MAX_ITEMS)
    names = [f"{rank}. {name}" for rank, name in zip(items["rank"], items["name"], strict=True)]
    if advice.is_weighted or advice.rank_by is None:
        bars = _bars(names, items["score"].tolist(), ".3~g", BLUE)
        title = "Weighted score" if advice.is_weighted else "Score"
    elif advice.rank_by == "chance":
        bars = _bars(names, items["score"].tolist(), ".2~p", BLUE)
        title = "Chance of a pick" if advisor.ratings.is_implicit else "Chance of a pick and a like"
    else:
        is_below = items["below_threshold"].to_numpy()
        colours = np.where(is_below, ORANGE, BLUE).tolist()
        bars = _bars(names, rounded_ratings(items["unclipped"], advice.threshold).tolist(), ".2f", colours)
        bars["insidetextfont"] = {"color": np.where(is_below, _DARK_TEXT, "white").tolist()}
        title = f"Predicted (orange < {advice.threshold:g})" if is_below.any() else "Predicted rating"
    bar_axis: Settings = {"title": title}
    if advice.rank_by == "chance" and not advice.is_weighted:
        bar_axis["tickformat"] = "~%"
    name_length = _MAX_NAME_LENGTH + 6 if with_criteria else _MAX_NAME_LENGTH
    name_axis = row_axis(names, name_length)
    height = _height(max(len(items), 2))
    if not with_criteria or not advisor.criteria_columns:
        return figure([bars], bar_axis, name_axis, height)
    heat_map, criteria_axis = _criteria_heat_map(advisor, items, advice)
    bar_axis["domain"] = [0, _BARS_WIDTH]
    return figure([bars, heat_map], bar_axis, name_axis, height, xaxis2=criteria_axis)


def pareto_chart(points: pd.DataFrame, x: str, y: str, listed: Collection[str]) -> go.Figure:
    """Draw the result of `Advice.pareto`, with its Pareto front, and a ring around each item whose id is `listed`."""

    def scatter(name: str, rows: pd.DataFrame, mode: str, marker: Settings) -> Settings:
        return {
            "type": "scatter",
            "name": name,
            "mode": mode,
            "marker": marker,
            "x": rows[x].tolist(),
            "y": rows[y].tolist(),
            "text": escape_labels(rows["name"]),
            "hovertemplate": "%{text}<br>%{x:.4~r}, %{y:.4~r}<extra></extra>",
        }

    front = points[points["unbeaten"]].sort_values(x)
    beaten = points[~points["unbeaten"]]
    step = 1 + len(beaten) // _MAX_BEATEN_POINTS
    on_the_list = points[points["item"].isin(listed)]
    dot = {"color": GREY, "size": 5, "opacity": 0.4}
    diamond = {"color": BLUE, "size": 9, "symbol": "diamond"}
    ring = {"color": ORANGE, "size": 14, "symbol": "circle-open", "line": {"width": 2}}
    traces = [
        scatter("Others", beaten.iloc[::step], "markers", dot),
        scatter("Nothing beats these on both", front, "lines+markers", diamond),
        scatter("On the list", on_the_list, "markers", ring),
    ]
    return figure(traces, criterion_label(x), criterion_label(y), 340)


def _height(n_bars: int) -> int:
    return 70 + 25 * n_bars


def _bars(names: Sequence[str], values: Sequence[float], number_format: str, colour: str | list[str]) -> Settings:
    """Return a trace of horizontal bars, each labelled with its value in one of Plotly's formats."""
    return {
        "type": "bar",
        "orientation": "h",
        "x": list(values),
        "y": list(range(len(names))),
        "marker": {"color": colour},
        "texttemplate": f"%{{x:{number_format}}}",
        "textangle": 0,
        "constraintext": "none",
        "hovertext": escape_labels(names),
        "hoverinfo": "text",
    }


def _criteria_heat_map(advisor: Advisor, items: pd.DataFrame, advice: Advice) -> tuple[Settings, Settings]:
    """Return a trace of the criteria against their averages, and its axis. Of many criteria, it shows the heaviest."""
    trainset = advisor.model.trainset
    heaviest_first = np.argsort([-advice.weights[name] for name in trainset.criteria], kind="stable")
    shown = np.sort(heaviest_first[:_MAX_CRITERIA])
    labels = [criterion_label(trainset.criteria[column]) for column in shown]
    values = items[list(advisor.criteria_columns.values())].to_numpy(float)
    spans = [scale.span for scale in trainset.criteria_scales]
    gaps = (values - list(advice.averages.values())) / spans
    trace = {
        "type": "heatmap",
        "xaxis": "x2",
        "z": gaps[:, shown].tolist(),
        "text": np.char.mod("%.1f", values[:, shown]).tolist(),
        "customdata": [escape_labels(labels)] * len(items),
        "texttemplate": "%{text}",
        "textfont": {"color": _DARK_TEXT, "size": 12},
        "hovertemplate": "%{customdata}: %{text}, %{z:+.0%} of the scale from the rest<extra></extra>",
        "colorscale": [[0, ORANGE], [0.5, "#F2F2F2"], [1, "#4A9FD0"]],
        "zmin": -0.25,
        "zmax": 0.25,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    short_labels = [shortened(label, 20) for label in labels]
    axis = {
        "domain": [_BARS_WIDTH + 0.02, 1],
        "anchor": "y",
        "automargin": True,
        "tickfont": {"size": 11},
        "tickvals": list(range(len(labels))),
        "ticktext": escape_labels(short_labels, wrap=11),
        "title": {"text": "Blue is above the rest, and orange below"},
    }
    return trace, axis
