"""Figures of results."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mccf.context import Curves
from mccf.data.about import criterion_label
from mccf.evaluation.choice import MetricLike, find_metric
from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison, mean_and_deviation
from mccf.report.figures.intervals import row_axis
from mccf.report.figures.style import (
    BLUE,
    BLUES,
    GREY,
    ORANGE,
    PALETTE,
    faint,
    figure,
    line,
    marker,
    rule,
    shortened,
    text,
    texts,
)
from mccf.report.tables import GROUP_LABELS, metric_cells, name_cell

_LONGEST_NAME = 40
Labels = Mapping[str, str]
_TOP_DOWN = {"autorange": "reversed", "type": "category"}


def ranked_chart(
    results: Comparison,
    metric: MetricLike,
    config: EvalConfig,
    methods: Iterable[str] | None = None,
    height: int | None = None,
) -> go.Figure:
    """Each method's figure with its 95% interval, the best at the top. The figures stand at the right."""
    metric = find_metric(metric)
    means = results.ranking(metric, config, methods)
    margins = results.margins(metric, config)
    cells = metric_cells(results, list(means), metric, config)
    traces = []
    names = []
    for row, (method, cell) in enumerate(zip(means, cells, strict=True)):
        status = results.status(method, metric.needs_catalogue)
        name = text(shortened(results.labels[method], _LONGEST_NAME))
        names.append(f"<b>{name}</b>" if cell.best else name)
        margin = margins.get(method, math.nan)
        folds = [fold.value for fold in results.by_fold(method, metric, config)]
        about = [
            f"<b>{text(name_cell(results, method, metric.needs_catalogue).text)}</b>",
            GROUP_LABELS[results.groups[method]],
            cell.text if math.isnan(margin) else f"{cell.text} ± {margin:.4f}",
            f"Folds from {np.nanmin(folds):.4f} to {np.nanmax(folds):.4f}",
        ]
        style = marker(method, size=12, symbol="circle" if status.is_final else "circle-open")
        point: dict[str, Any] = {"type": "scatter", "mode": "markers", "x": [means[method]], "y": [row], "name": name}
        point |= {"marker": style | {"line": {"color": GREY, "width": 1 if status.is_final else 2}}}
        if not math.isnan(margin):
            point["error_x"] = {"array": [margin], "color": GREY, "thickness": 1.5, "width": 4}
        traces.append(point | {"hovertext": "<br>".join(about), "hoverinfo": "text"})
    at_right = {"xref": "paper", "x": 1, "xanchor": "left", "xshift": 6, "showarrow": False}
    figures = [
        at_right | {"y": row, "text": replace(cell, spread="").render(text, "<b>{}</b>")}
        for row, cell in enumerate(cells)
    ]
    x = {"title": f"{metric.label} ({'lower' if metric.lower_is_better else 'higher'} is better)", "zeroline": False}
    return figure(
        traces,
        x,
        row_axis(names) | {"ticktext": names, "showgrid": True, "fixedrange": True},  # these names are markup
        height or 90 + 27 * max(len(means), 3),
        showlegend=False,
        annotations=figures,
        margin={"l": 10, "r": 66, "t": 6, "b": 10},
    )


def slider_curves(means: pd.DataFrame, labels: Labels, title: str, at: float, leaders: Sequence[str]) -> go.Figure:
    """A line a method, with a rule and dots where the slider stands. Only the leaders are in colour, and named."""
    x = means.index.tolist()
    curves = {method: own.tolist() for method, own in means.items() if own.notna().any()}
    names = {method: shortened(labels[method], _LONGEST_NAME) for method in curves}
    others = [method for method in curves if method not in leaders]
    # One line with gaps holds all the others, since the browser's time goes by the number of lines.
    grey = {
        "type": "scatter",
        "mode": "lines",
        "x": [*x, None] * len(others),
        "y": [value for method in others for value in [*curves[method], None]],
        "text": [text(names[method]) for method in others for _ in range(len(x) + 1)],
        "line": {"color": faint(GREY, 0.4), "width": 1},
        "hovertemplate": "%{y:.4f} at %{x}<extra>%{text}</extra>",
        "showlegend": False,
    }
    traces = [grey]
    for method in curves:
        if method in leaders:
            colour = marker(method)["color"]
            dots = {"color": colour, "size": [8 if value == at else 0 for value in x], "opacity": 1}
            style = {"marker": dots, "line": {"color": colour, "width": 2.5}, "legendrank": leaders.index(method)}
            hover = "%{y:.4f} at %{x}<extra>%{fullData.name}</extra>"
            traces.append(line(method, names[method], x, curves[method], hovertemplate=hover, **style))
    return figure(
        traces,
        {"dtick": 1} if 3 <= x[-1] <= 10 else "",
        {"title": title, "nticks": 4},
        shapes=[rule("x", at)],
        showlegend=True,
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "font": {"size": 11}},
        margin={"l": 70, "r": 10, "t": 36, "b": 28},  # room enough, or the browser lays the chart out again
    )


def slice_curves(means: pd.DataFrame, labels: Labels, x_title: str, y_title: str) -> go.Figure:
    """A line a method (columns) across the slices (rows)."""
    x = texts(means.index)
    traces = [line(m, labels[m], x, values.tolist()) for m, values in means.items() if values.notna().any()]
    return figure(traces, {"title": x_title, "type": "category"}, y_title, 420, showlegend=True)


def against_setting(folds: Mapping[Any, Sequence[float]], setting: str, title: str) -> go.Figure:
    """The mean and deviation at each value of a setting, over a faint point for each fold."""
    values = list(folds)
    axis: dict[str, Any] = {"title": setting, "tickvals": values}
    if isinstance(values[0], str):
        values = texts(values)
        axis = {"title": setting, "type": "category"}
    elif min(values) > 0 and max(values) >= 10 * min(values):
        axis["type"] = "log"
    means, deviations = zip(*(mean_and_deviation(list(own)) for own in folds.values()), strict=True)
    single = {
        "name": "One fold",
        "mode": "markers",
        "x": [value for value, own in zip(values, folds.values(), strict=True) for _ in own],
        "y": [fold for own in folds.values() for fold in own],
        "marker": {"color": GREY, "size": 6, "opacity": 0.6},
    }
    mean = {
        "name": "Mean ± deviation",
        "mode": "lines+markers",
        "x": values,
        "y": means,
        "marker": {"color": BLUE, "size": 11},
        "error_y": {"array": [0 if math.isnan(own) else own for own in deviations], "color": BLUE},
    }
    return figure([{"type": "scatter"} | trace for trace in (single, mean)], axis, title, 440, showlegend=True)


def differences(pairs: pd.DataFrame, reference: str, labels: Labels, title: str) -> go.Figure:
    """Each other method minus the reference, with its 95% interval."""
    own = pairs[(pairs["a"] == reference) | (pairs["b"] == reference)]
    own = own.assign(
        other=own["a"].where(own["a"] != reference, own["b"]),
        gap=own["difference"].where(own["a"] != reference, -own["difference"]),
    )
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "x": [pair.gap],
            "y": [text(labels[pair.other])],
            "marker": marker(pair.other),
            "error_x": {"array": [pair.high - pair.difference], "color": marker(pair.other)["color"]},
            "hovertemplate": f"%{{y}}: %{{x:+.4f}}, p = {pair.p:.2g}<extra></extra>",
        }
        for pair in own.sort_values("gap").itertuples()
    ]
    x = {"title": f"{title} minus that of {labels[reference]}", "rangemode": "tozero"}
    return figure(traces, x, _TOP_DOWN, 90 + 27 * max(len(own), 3), shapes=[rule("x", 0)], showlegend=False)


def against_time(table: pd.DataFrame, metric: str, title: str, labels: Labels) -> go.Figure:
    traces = [
        line(
            method, labels[method], [row["fit_seconds"]], [row[metric]], mode="markers", marker=marker(method, size=13)
        )
        for method, row in table.dropna(subset=[metric, "fit_seconds"]).iterrows()
    ]
    return figure(traces, {"title": "Seconds to fit one fold", "type": "log", "dtick": 1}, title, 420, showlegend=True)


def truth_heat_map(shares: pd.DataFrame) -> go.Figure:
    heat = {
        "type": "heatmap",
        "z": shares.to_numpy().tolist(),
        "x": shares.columns.tolist(),
        "y": shares.index.tolist(),
        "colorscale": BLUES,
        "colorbar": {"tickformat": ".0%", "thickness": 12},
        "hovertemplate": "%{z:.1%} of true %{x} are predicted near %{y:.2f}<extra></extra>",
    }
    return figure(
        [heat, _diagonal(shares.index[0], shares.index[-1])], "True rating", "Predicted rating", 380, showlegend=False
    )


def reliability_chart(bins: Mapping[str, pd.DataFrame], labels: Labels) -> go.Figure:
    hover = "Said %{x:.0%}, happened %{y:.0%}, in %{customdata:,} cases"
    traces = [
        line(m, labels[m], b["stated"], b["observed"], customdata=b["cases"].tolist(), hovertemplate=hover)
        for m, b in bins.items()
    ]
    x, y = ({"title": title, "tickformat": ".0%"} for title in ("Stated chance", "How often it happened"))
    return figure([_diagonal(0, 1), *traces], x, y, 380, showlegend=True)


def _diagonal(low: float, high: float) -> dict[str, Any]:
    style = {"line": {"color": GREY, "dash": "dot"}, "showlegend": False, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "x": [low, high], "y": [low, high], **style}


def weight_bars(weights: pd.DataFrame, title: str) -> go.Figure:
    """A bar a criterion (columns), with the deviation over folds (rows)."""
    means = weights.mean().sort_values(ascending=False)
    bars = {"type": "bar", "orientation": "h", "x": means.tolist(), "y": texts(map(criterion_label, means.index))}
    spread = {"array": weights.std().fillna(0)[means.index].tolist(), "color": GREY}
    style = {"marker": {"color": BLUE}, "error_x": spread, "hovertemplate": "%{y}: %{x:.3f}<extra></extra>"}
    return figure([bars | style], title, _TOP_DOWN, 110 + 34 * len(means))


def beside_paper(rows: pd.DataFrame, title: str, yardsticks: Mapping[str, list[float]]) -> go.Figure:
    """Ours with its deviation, the paper's, and a line through each yardstick's figures for the same rows."""
    x = texts(rows["name"], wrap=14)
    ours = {"type": "scatter", "mode": "markers", "name": "Ours", "x": x, "y": rows["ours"].tolist()}
    style = {"marker": {"color": BLUE, "size": 12}, "error_y": {"array": rows["std"].fillna(0).tolist(), "color": BLUE}}
    traces = [ours | style]
    if rows["paper"].notna().any():
        traces.append(_paper_points("The paper's", x, rows["paper"].tolist()))
    for (label, values), dash in zip(yardsticks.items(), ("dot", "dash"), strict=False):
        level = {"type": "scatter", "mode": "lines", "name": text(label), "x": x, "y": values}
        traces.append(level | {"line": {"color": GREY, "dash": dash, "shape": "hvh"}})  # a step for each row
    wide = rows["paper"].max() > 2 * rows["ours"].max() > 0 and title == "MAE"
    y = {"title": title, **({"type": "log", "tickvals": [0.7, 0.8, 0.9, 1, 1.5, 2, 3]} if wide else {})}
    return figure(traces, {"type": "category"}, y, 380)


def _paper_points(name: str, x: list[str], y: list[float]) -> dict[str, Any]:
    style = {"color": ORANGE, "size": 12, "symbol": "diamond-open", "line": {"width": 2.5}}
    return {"type": "scatter", "mode": "markers", "name": name, "x": x, "y": y, "marker": style}


def learning_curves(by_fold: Mapping[str, Curves], network: str) -> go.Figure:
    """Validation loss drawn solid and training loss dotted, in a colour a fold."""
    traces = []
    for index, (fold, found) in enumerate(by_fold.items()):
        epochs = found.get(network, [])
        colour = PALETTE[index % len(PALETTE)]
        for column, dash in ((1, "solid"), (0, "dot")):
            points = {"x": list(range(1, len(epochs) + 1)), "y": [losses[column] for losses in epochs]}
            naming = {"name": fold, "legendgroup": fold, "showlegend": dash == "solid"}
            style = {"mode": "lines" if len(epochs) > 1 else "markers", "line": {"color": colour, "dash": dash}}
            traces.append({"type": "scatter", **points, **naming, **style})
    return figure(traces, "Epoch", "MAE", 320, showlegend=True)
