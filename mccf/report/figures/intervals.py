"""Estimates with their intervals, as rows or as bands. A verdict shows in a marker's shape and its colour."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mccf.report.figures.style import BLUE, GREEN, GREY, PALETTE, RED, SYMBOLS, faint, figure, rule, shortened, text

MOST_ROWS = 20
LONGEST_ROW_NAME = 28
MARGINS = 85  # of a chart's height, in pixels

PLAIN = {"color": BLUE, "symbol": "circle", "size": 9}
MARKED = {"color": RED, "symbol": "diamond", "size": 13}
_WORSE = {"color": RED, "symbol": "triangle-down", "size": 12}
_BETTER = {"color": GREEN, "symbol": "triangle-up", "size": 12}
LEVEL = {"color": GREY, "symbol": "circle", "size": 9}
_MARKERS = {
    **dict.fromkeys(["behind", "lower", "falling", "hurts"], _WORSE),
    **dict.fromkeys(["ahead", "higher", "rising", "helps"], _BETTER),
    **dict.fromkeys(["level", "steady"], LEVEL),
    "marked": MARKED,
    "": PLAIN,
}


def furthest_from_zero(table: pd.DataFrame, column: str) -> pd.DataFrame:
    known = table.dropna(subset=column)
    return known.sort_values(column, key=abs, ascending=False).head(MOST_ROWS)


def interval_rows(names: list[str], estimates: pd.DataFrame, kinds: Any) -> pd.DataFrame:
    """`estimates` has a value and the two ends of its interval. A kind chooses one of the markers.

    A remark is markup that shows on pointing at the row.
    """
    value, low, high = estimates.to_numpy(float).T
    return pd.DataFrame({"name": names, "value": value, "low": low, "high": high, "kind": list(kinds), "remark": ""})


def interval_chart(
    rows: pd.DataFrame,
    axis: dict[str, Any],
    reference: float | None = None,
    spelling: str = ".2f",
    longest: int = LONGEST_ROW_NAME,
) -> go.Figure:
    traces = [interval_trace(own, _MARKERS.get(str(kind), PLAIN), spelling) for kind, own in rows.groupby("kind")]
    return figure(
        traces,
        axis | {"zeroline": False, "showgrid": True},
        row_axis(rows["name"].tolist(), longest),
        MARGINS + 28 * max(len(rows), 2),
        shapes=[] if reference is None else [rule("x", reference)],
        showlegend=False,
    )


def interval_trace(rows: pd.DataFrame, marker: dict[str, Any], spelling: str = ".2f") -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": rows["value"].tolist(),
        "y": rows.index.tolist(),
        "error_x": error_bars(rows["value"], rows["low"], rows["high"], marker["color"]),
        "text": [
            f"{text(row.name)}<br>{_estimate(row.value, row.low, row.high, spelling)}{row.remark}"
            for row in rows.itertuples()
        ],
        "hoverinfo": "text",
        "marker": marker,
    }


def row_axis(names: list[str], longest: int = LONGEST_ROW_NAME) -> dict[str, Any]:
    """Rows stand by position from the top, since two may have one name."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [text(shortened(name, longest)) for name in names],
        "range": [len(names) - 0.5, -0.5],
        "zeroline": False,
        "showgrid": False,
    }


def error_bars(value: pd.Series, low: pd.Series, high: pd.Series, colour: str) -> dict[str, Any]:
    reach = {"array": (high - value).tolist(), "arrayminus": (value - low).tolist()}
    return reach | {"color": colour, "thickness": 1.5, "width": 0}


def banded_line(
    periods: pd.DataFrame, column: str, name: str, index: int, width: float = 2, spelling: str = ".2f"
) -> list[dict[str, Any]]:
    """A line in the band of its interval. The index chooses its colour and symbol."""
    colour = PALETTE[index % len(PALETTE)]
    line = {
        "type": "scatter",
        "mode": "lines+markers",
        "name": text(name),
        "legendgroup": str(index),
        "x": _days(periods["start"]),
        "y": periods[column].tolist(),
        "text": [
            f"{text(name)}, {text(row.period)}<br>{_estimate(value, row.low, row.high, spelling)}"
            f"<br>Reviews: {row.reviews:,}"
            for value, row in zip(periods[column], periods.itertuples(), strict=True)
        ],
        "hoverinfo": "text",
        "line": {"color": colour, "width": width},
        "marker": {"color": colour, "symbol": SYMBOLS[index % len(SYMBOLS)], "size": 7},
    }
    return [_band(periods.dropna(subset=["low", "high"]), colour) | {"legendgroup": str(index)}, line]


def _band(periods: pd.DataFrame, colour: str) -> dict[str, Any]:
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


def _days(starts: pd.Series) -> list[str]:
    return [f"{start:%Y-%m-%d}" for start in starts]


def _estimate(value: float, low: float, high: float, spelling: str = ".2f") -> str:
    return f"{value:{spelling}}" if np.isnan(low) else f"{value:{spelling}} ({low:{spelling}} to {high:{spelling}})"


def period_axis(history: pd.DataFrame) -> dict[str, Any]:
    periods = history.drop_duplicates("start").sort_values("start")
    ticks = periods.iloc[:: 1 + len(periods) // 9]
    return {"type": "date", "tickvals": _days(ticks["start"]), "ticktext": [text(name) for name in ticks["period"]]}
