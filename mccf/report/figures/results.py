"""Charts of how well methods predict: rankings, differences, curves, calibration and training losses."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mccf.context import Curves
from mccf.evaluation.base import Metric
from mccf.evaluation.choice import MetricLike, find_metric
from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison, mean_and_deviation
from mccf.experiments.paired_tests import best_and_tied, margins
from mccf.report.compare.captions import GROUP_LABELS, row_name
from mccf.report.figures.intervals import row_axis
from mccf.report.figures.style import (
    BLUE,
    BLUES,
    GREY,
    PALETTE,
    escape_label,
    escape_labels,
    faint,
    figure,
    line,
    marker,
    rule,
    shortened,
    wrapped_label,
)
from mccf.report.grid import TIE_MARK

Labels = Mapping[str, str]  # display names, by method
Trace = dict[str, Any]

_LONGEST_NAME = 40
_NAME_WIDTH = 30  # of a row's name, which may take two lines
_LEGEND_CHARACTERS = 33  # of the names in one row above a slider's curves


def ranked_chart(
    comparison: Comparison,
    metric: MetricLike,
    config: EvalConfig,
    methods: Iterable[str] | None = None,
    height: int | None = None,
) -> go.Figure:
    """Draw each method's mean with its 95% interval, the best at the top, and write the means at the right."""
    metric = find_metric(metric)
    means = comparison.ranking(metric, config, methods)
    half_widths = margins(comparison, metric, config)
    best, tied = best_and_tied(comparison, metric, config, means)

    traces = []
    tick_texts = []
    written_means = []
    for row, (method, mean) in enumerate(means.items()):
        point = _ranked_point(comparison, method, metric, config, mean, half_widths.get(method, math.nan))
        traces.append(point | {"y": [row]})
        stress = "<b>{}</b>" if method in best else "{}"
        tie_mark = TIE_MARK if method in tied else ""
        tick_texts.append(stress.format(wrapped_label(comparison.labels[method], _NAME_WIDTH, most_lines=2)))
        written_means.append(_at_the_right(row, stress.format(f"{mean:z.4f}") + tie_mark))

    direction = "lower" if metric.lower_is_better else "higher"
    return figure(
        traces,
        {"title": f"{metric.label} ({direction} is better)", "zeroline": False},
        row_axis(tick_texts) | {"ticktext": tick_texts, "showgrid": True, "fixedrange": True},  # they are markup
        height or _height_of_rows(len(means)),
        showlegend=False,
        annotations=written_means,
        margin={"l": 10, "r": 66, "t": 6, "b": 10},
    )


def _ranked_point(
    comparison: Comparison, method: str, metric: Metric, config: EvalConfig, mean: float, half_width: float
) -> Trace:
    """Return one method's dot, which is hollow until its figures are final."""
    is_final = comparison.status(method, metric.needs_catalogue).is_final
    dot = marker(method, size=12, symbol="circle" if is_final else "circle-open")
    dot["line"] = {"color": GREY, "width": 1 if is_final else 2}
    point: Trace = {
        "type": "scatter",
        "mode": "markers",
        "x": [mean],
        "name": escape_label(shortened(comparison.labels[method], _LONGEST_NAME)),
        "marker": dot,
        "hoverinfo": "text",
    }
    estimate = f"{mean:z.4f}"
    if not math.isnan(half_width):
        estimate += f" ± {half_width:.4f}"
        point["error_x"] = {"array": [half_width], "color": GREY, "thickness": 1.5, "width": 4}

    folds = [fold.value for fold in comparison.by_fold(method, metric, config)]
    hover_lines = [
        f"<b>{escape_label(row_name(comparison, method, metric.needs_catalogue))}</b>",
        GROUP_LABELS[comparison.groups[method]],
        estimate,
        f"Folds from {np.nanmin(folds):.4f} to {np.nanmax(folds):.4f}",
    ]
    point["hovertext"] = "<br>".join(hover_lines)
    return point


def _at_the_right(row: int, markup: str) -> dict[str, Any]:
    return {"xref": "paper", "x": 1, "xanchor": "left", "xshift": 6, "showarrow": False, "y": row, "text": markup}


def _height_of_rows(count: int) -> int:
    return 90 + 27 * max(count, 3)


def slider_curves(means: pd.DataFrame, labels: Labels, title: str, at: float, leaders: Sequence[str]) -> go.Figure:
    """Draw a line for each method (a column), with a rule where the slider stands. Only the leaders have colour."""
    x = means.index.tolist()
    # One line with gaps holds all the others, since the browser's time goes by the number of lines.
    others: Trace = {
        "type": "scatter",
        "mode": "lines",
        "x": [],
        "y": [],
        "text": [],
        "line": {"color": faint(GREY, 0.4), "width": 1},
        "hovertemplate": "%{y:.4f} at %{x}<extra>%{text}</extra>",
        "showlegend": False,
    }
    traces = [others]
    legend_names = dict(zip(leaders, _names_for_one_row([labels[method] for method in leaders]), strict=True))
    for method, curve in means.items():
        if curve.isna().all():
            continue
        name = labels[method]
        if method in leaders:
            in_legend = {"name": escape_label(legend_names[method]), "legendrank": leaders.index(method)}
            traces.append(_leader_line(method, name, x, curve.tolist(), at) | in_legend)
        else:
            others["x"] += [*x, None]
            others["y"] += [*curve.tolist(), None]
            others["text"] += [escape_label(name)] * (len(x) + 1)
    return figure(
        traces,
        {"dtick": 1} if 3 <= x[-1] <= 10 else "",
        {"title": title, "nticks": 4},
        shapes=[rule("x", at)],
        showlegend=True,
        legend={"orientation": "h", "yref": "container", "y": 1, "yanchor": "top", "x": 0, "font": {"size": 11}},
        margin={"l": 70, "r": 10, "t": 36, "b": 28},  # room enough, or the browser lays the chart out again
    )


def _names_for_one_row(labels: list[str]) -> list[str]:
    """Shorten a legend's names, since a second row would take the curves' room. Settings go first, if they can.

    >>> _names_for_one_row(["SVD (n_factors=7, n_epochs=11)", "Baseline estimates (reg_i=3)"])
    ['SVD', 'Baseline estimates']
    """
    without_settings = [label.partition(" (")[0] for label in labels]
    for names in (labels, without_settings):
        if sum(map(len, names)) <= _LEGEND_CHARACTERS and len(set(names)) == len(names):
            return names
    names = without_settings if len(set(without_settings)) == len(labels) else labels
    return [shortened(name, _LEGEND_CHARACTERS // len(names)) for name in names]


def _leader_line(method: str, name: str, x: list[float], y: list[float], at: float) -> Trace:
    """Return a line in the method's colour, with a dot only where the slider stands."""
    colour = marker(method)["color"]
    dot_sizes = [8 if value == at else 0 for value in x]
    return line(
        method,
        name,
        x,
        y,
        text=[escape_label(name)] * len(x),
        hovertemplate="%{y:.4f} at %{x}<extra>%{text}</extra>",
        marker={"color": colour, "size": dot_sizes, "opacity": 1},
        line={"color": colour, "width": 2.5},
    )


def slice_curves(means: pd.DataFrame, labels: Labels, x_title: str, y_title: str) -> go.Figure:
    """Draw a line for each method (a column) across the slices (rows)."""
    slices = escape_labels(means.index)
    traces = []
    for method, values in means.items():
        if values.notna().any():
            traces.append(line(method, labels[method], slices, values.tolist()))
    return figure(traces, {"title": x_title, "type": "category"}, y_title, 420, showlegend=True)


def against_setting(folds_by_value: Mapping[Any, Sequence[float]], setting: str, title: str) -> go.Figure:
    """Draw the mean and deviation at each value of a setting, over a faint point for each fold."""
    values = list(folds_by_value)
    x_axis: dict[str, Any] = {"title": setting, "tickvals": values}
    if isinstance(values[0], str):
        values = escape_labels(values)
        x_axis = {"title": setting, "type": "category"}
    elif min(values) > 0 and max(values) >= 10 * min(values):
        x_axis["type"] = "log"

    fold_x = []
    fold_y: list[float] = []
    means = []
    deviations = []
    for value, folds in zip(values, folds_by_value.values(), strict=True):
        fold_x += [value] * len(folds)
        fold_y += folds
        mean, deviation = mean_and_deviation(list(folds))
        means.append(mean)
        deviations.append(0 if math.isnan(deviation) else deviation)

    fold_points = {
        "type": "scatter",
        "name": "One fold",
        "mode": "markers",
        "x": fold_x,
        "y": fold_y,
        "marker": {"color": GREY, "size": 6, "opacity": 0.6},
    }
    mean_line = {
        "type": "scatter",
        "name": "Mean ± deviation",
        "mode": "lines+markers",
        "x": values,
        "y": means,
        "marker": {"color": BLUE, "size": 11},
        "error_y": {"array": deviations, "color": BLUE},
    }
    return figure([fold_points, mean_line], x_axis, title, 440, showlegend=True)


def differences(pairs: pd.DataFrame, reference: str, labels: Labels, title: str) -> go.Figure:
    """Draw each other method minus the reference, with its 95% interval. `pairs` has the rows of `pair_tests`."""
    traces: list[Trace] = []
    for pair in pairs.itertuples():
        if pair.a == reference:
            other, difference = pair.b, -pair.difference
        elif pair.b == reference:
            other, difference = pair.a, pair.difference
        else:
            continue
        point = {
            "type": "scatter",
            "mode": "markers",
            "x": [difference],
            "y": [escape_label(labels[other])],
            "marker": marker(other),
            "error_x": {"array": [pair.high - pair.difference], "color": marker(other)["color"]},
            "hovertemplate": f"%{{y}}: %{{x:+.4f}}, p = {pair.p:.2g}<extra></extra>",
        }
        traces.append(point)
    traces.sort(key=lambda point: point["x"])

    x_axis = {"title": f"{title} minus that of {labels[reference]}", "rangemode": "tozero"}
    y_axis = {"autorange": "reversed", "type": "category"}
    return figure(traces, x_axis, y_axis, _height_of_rows(len(traces)), shapes=[rule("x", 0)], showlegend=False)


def against_time(means: Mapping[str, float], seconds: Mapping[str, float], title: str, labels: Labels) -> go.Figure:
    """Draw each method's mean against its time to fit. Outside predictions have no time, and are left out."""
    traces = []
    for method, mean in means.items():
        if not math.isnan(seconds[method]):
            dot = marker(method, size=13)
            traces.append(line(method, labels[method], [seconds[method]], [mean], mode="markers", marker=dot))
    x_axis = {"title": "Seconds to fit one fold", "type": "log", **_log_ticks([trace["x"][0] for trace in traces])}
    return figure(traces, x_axis, title, 420, showlegend=True)


def _log_ticks(values: Sequence[float]) -> dict[str, Any]:
    """Return a log axis's range of whole powers of ten around the values, and its ticks.

    >>> _log_ticks([0.2, 0.4])["ticktext"]
    ['0.1', '0.2', '0.5', '1']
    """
    logs = np.log10([value for value in values if value > 0] or [1])
    lowest = math.floor(logs.min() - 0.05)
    highest = math.ceil(logs.max() + 0.05)
    steps = (1, 2, 5) if highest - lowest <= 3 else (1,)
    ticks = [step * 10.0**power for power in range(lowest, highest) for step in steps] + [10.0**highest]
    return {"range": [lowest, highest], "tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}


def truth_heat_map(shares: pd.DataFrame) -> go.Figure:
    """Draw the shares that `slices.predicted_against_true` gives, with the diagonal of perfect predictions."""
    heat_map = {
        "type": "heatmap",
        "z": shares.to_numpy().tolist(),
        "x": shares.columns.tolist(),
        "y": shares.index.tolist(),
        "colorscale": BLUES,
        "colorbar": {"tickformat": ".0%", "thickness": 12},
        "hovertemplate": "%{z:.1%} of true %{x} are predicted near %{y:.2f}<extra></extra>",
    }
    diagonal = _diagonal(shares.index[0], shares.index[-1])
    return figure([heat_map, diagonal], "True rating", "Predicted rating", 380, showlegend=False)


def reliability_chart(bins_by_method: Mapping[str, pd.DataFrame], labels: Labels) -> go.Figure:
    """Draw how often an event happened against the chance that each method stated for it."""
    traces = [_diagonal(0, 1)]
    for method, bins in bins_by_method.items():
        curve = line(
            method,
            labels[method],
            bins["stated"],
            bins["observed"],
            customdata=bins["cases"].tolist(),
            hovertemplate="Said %{x:.0%}, happened %{y:.0%}, in %{customdata:,} cases",
        )
        traces.append(curve)
    x_axis = {"title": "Stated chance", "tickformat": ".0%"}
    y_axis = {"title": "How often it happened", "tickformat": ".0%"}
    return figure(traces, x_axis, y_axis, 380, showlegend=True)


def _diagonal(low: float, high: float) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [low, high],
        "y": [low, high],
        "line": {"color": GREY, "dash": "dot"},
        "showlegend": False,
        "hoverinfo": "skip",
    }


def learning_curves(by_fold: Mapping[str, Curves], network: str) -> go.Figure:
    """Draw a network's validation loss solid and its training loss dotted, in a colour for each fold."""
    traces = []
    for index, (fold, curves) in enumerate(by_fold.items()):
        epochs = curves.get(network, [])
        training = [losses[0] for losses in epochs]
        validation = [losses[1] for losses in epochs]
        for losses, dash in ((validation, "solid"), (training, "dot")):
            curve = {
                "type": "scatter",
                "x": list(range(1, len(epochs) + 1)),
                "y": losses,
                "name": fold,
                "legendgroup": fold,
                "showlegend": dash == "solid",
                "mode": "lines" if len(epochs) > 1 else "markers",
                "line": {"color": PALETTE[index % len(PALETTE)], "dash": dash},
            }
            traces.append(curve)
    return figure(traces, "Epoch", "MAE", 320, showlegend=True)
