"""Charts of estimates with their intervals, as rows or as bands. A marker's shape and colour show its verdict."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mccf.insight.means import TOO_FEW
from mccf.report.figures.style import (
    BLUE,
    GREEN,
    GREY,
    PALETTE,
    RED,
    SYMBOLS,
    escape_label,
    faint,
    figure,
    rule,
    shortened,
)

MOST_ROWS = 20
LONGEST_ROW_NAME = 28
MARGINS = 85  # of a chart's height, in pixels
_MOST_PERIOD_TICKS = 9

PLAIN = {"color": BLUE, "symbol": "circle", "size": 9}
MARKED = {"color": RED, "symbol": "diamond", "size": 13}
_WORSE = {"color": RED, "symbol": "triangle-down", "size": 12}
_BETTER = {"color": GREEN, "symbol": "triangle-up", "size": 12}
LEVEL = {"color": GREY, "symbol": "circle", "size": 9}
_MARKERS = {
    **dict.fromkeys(["behind", "lower", "falling", "hurts"], _WORSE),
    **dict.fromkeys(["ahead", "higher", "rising", "helps"], _BETTER),
    **dict.fromkeys(["level", "steady", TOO_FEW], LEVEL),
    "marked": MARKED,
    "": PLAIN,
}


def furthest_from_zero(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return as many rows as a chart can hold, starting with the largest absolute value in the column."""
    defined = table.dropna(subset=column)
    return defined.sort_values(column, key=abs, ascending=False).head(MOST_ROWS)


def interval_rows(names: list[str], estimates: pd.DataFrame, kinds: Any) -> pd.DataFrame:
    """Return the rows for `interval_chart`. `estimates` has three columns: a value, and its interval's two ends.

    A row's kind, such as "ahead" or "falling", chooses its marker. Its remark is markup that shows on hovering.
    """
    value, low, high = estimates.to_numpy(float).T
    return pd.DataFrame({"name": names, "value": value, "low": low, "high": high, "kind": list(kinds), "remark": ""})


def interval_chart(
    rows: pd.DataFrame,
    axis: dict[str, Any],
    reference: float | None = None,
    number_format: str = ".2f",
    longest: int = LONGEST_ROW_NAME,
) -> go.Figure:
    """Draw a marker and an interval for each of the `interval_rows`, and a dotted line at the reference."""
    traces = []
    for kind, rows_of_kind in rows.groupby("kind"):
        marker = _MARKERS.get(str(kind), PLAIN)
        traces.append(interval_trace(rows_of_kind, marker, number_format))
    return figure(
        traces,
        axis | {"zeroline": False, "showgrid": True},
        row_axis(rows["name"].tolist(), longest),
        MARGINS + 28 * max(len(rows), 2),
        shapes=[] if reference is None else [rule("x", reference)],
        showlegend=False,
    )


def interval_trace(rows: pd.DataFrame, marker: dict[str, Any], number_format: str = ".2f") -> dict[str, Any]:
    """Return the trace of some `interval_rows` that share a marker. A row's index is its place on the axis."""
    hover_texts = []
    for row in rows.itertuples():
        estimate = _estimate_text(row.value, row.low, row.high, number_format)
        hover_texts.append(f"{escape_label(row.name)}<br>{estimate}{row.remark}")
    return {
        "type": "scatter",
        "mode": "markers",
        "x": rows["value"].tolist(),
        "y": rows.index.tolist(),
        "error_x": error_bars(rows["value"], rows["low"], rows["high"], marker["color"]),
        "text": hover_texts,
        "hoverinfo": "text",
        "marker": marker,
    }


def row_axis(names: list[str], longest: int = LONGEST_ROW_NAME) -> dict[str, Any]:
    """Return an axis on which rows stand by position from the top, since two may have the same name."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [escape_label(shortened(name, longest)) for name in names],
        "range": [len(names) - 0.5, -0.5],
        "zeroline": False,
        "showgrid": False,
    }


def error_bars(value: pd.Series, low: pd.Series, high: pd.Series, colour: str) -> dict[str, Any]:
    """Return Plotly's error bars for intervals that need not be symmetric."""
    return {
        "array": (high - value).tolist(),
        "arrayminus": (value - low).tolist(),
        "color": colour,
        "thickness": 1.5,
        "width": 0,
    }


def banded_line(
    periods: pd.DataFrame, column: str, name: str, index: int, width: float = 2, number_format: str = ".2f"
) -> list[dict[str, Any]]:
    """Return the traces of a line over time and of its interval's band. The index chooses its colour and symbol."""
    colour = PALETTE[index % len(PALETTE)]
    symbol = SYMBOLS[index % len(SYMBOLS)]
    hover_texts = []
    for value, row in zip(periods[column], periods.itertuples(), strict=True):
        estimate = _estimate_text(value, row.low, row.high, number_format)
        hover_texts.append(
            f"{escape_label(name)}, {escape_label(row.period)}<br>{estimate}<br>Reviews: {row.reviews:,}"
        )
    line = {
        "type": "scatter",
        "mode": "lines+markers",
        "name": escape_label(name),
        "legendgroup": str(index),
        "x": _days(periods["start"]),
        "y": periods[column].tolist(),
        "text": hover_texts,
        "hoverinfo": "text",
        "line": {"color": colour, "width": width},
        "marker": {"color": colour, "symbol": symbol, "size": 7},
    }
    band = _band(periods.dropna(subset=["low", "high"]), colour)
    band["legendgroup"] = str(index)
    return [band, line]


def _band(periods: pd.DataFrame, colour: str) -> dict[str, Any]:
    """Return a filled outline that runs forwards along the upper ends, and back along the lower ones."""
    days = _days(periods["start"])
    return {
        "type": "scatter",
        "mode": "none",
        "x": days + days[::-1],
        "y": periods["high"].tolist() + periods["low"].tolist()[::-1],
        "fill": "toself",
        "fillcolor": faint(colour, 0.12),
        "hoverinfo": "skip",
        "showlegend": False,
    }


def period_axis(history: pd.DataFrame) -> dict[str, Any]:
    """Return a date axis that names a few evenly spaced periods."""
    periods = history.drop_duplicates("start").sort_values("start")
    step = 1 + len(periods) // _MOST_PERIOD_TICKS
    ticks = periods.iloc[::step]
    return {
        "type": "date",
        "tickvals": _days(ticks["start"]),
        "ticktext": [escape_label(name) for name in ticks["period"]],
    }


def _days(starts: pd.Series) -> list[str]:
    return [f"{start:%Y-%m-%d}" for start in starts]


def _estimate_text(value: float, low: float, high: float, number_format: str) -> str:
    estimate = format(value, number_format)
    if np.isnan(low):
        return estimate
    return f"{estimate} ({low:{number_format}} to {high:{number_format}})"
