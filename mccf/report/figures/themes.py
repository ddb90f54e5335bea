"""Figures of what the reviews say."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from mccf.insight.findings import Findings
from mccf.report.columns import SHARE
from mccf.report.figures import intervals
from mccf.report.figures.improvement import change_date_lines
from mccf.report.figures.style import BLUE, ORANGE, escape_label, escape_labels, faint, figure, shortened
from mccf.report.improve.wording import target_change_format

MOST_THEMES = 12  # fill half a printed page
_MOST_LINES = 3
_LONGEST_NAME = 36
_HOVER_WIDTH = 60
_SHARE_AXIS = {"title": "Share of reviews", "tickformat": SHARE, "rangemode": "tozero"}


def effect_chart(findings: Findings, most: int = MOST_THEMES) -> go.Figure:
    """Chart each theme's gap in the target, the most harmful first. Pointing at a theme shows a quote."""
    table = findings.said.table.dropna(subset="effect").head(most).reset_index(drop=True)
    names = [f"{shortened(row.theme, _LONGEST_NAME)} ({row.share:{SHARE}})" for row in table.itertuples()]
    verdicts = table["verdict"].replace("", "level")
    rows = intervals.interval_rows(names, table[["effect", "low", "high"]], verdicts)
    rows["remark"] = [_hover_quote(quotes) for quotes in table["quotes"]]
    axis = {"title": f"{findings.target_label}: gap when it is raised"}
    longest = max(map(len, names), default=0)
    return intervals.interval_chart(rows, axis, 0, target_change_format(findings), longest=longest)


def _hover_quote(quotes: Sequence[str]) -> str:
    if not quotes:
        return ""
    (wrapped,) = escape_labels(quotes[:1], _HOVER_WIDTH)
    return f"<br>{wrapped}"


def share_chart(findings: Findings, most: int = MOST_THEMES) -> go.Figure:
    """Chart how often each theme is raised, the commonest first. A diamond is the peers' share."""
    table = findings.said.table.sort_values("share", ascending=False).head(most).reset_index(drop=True)
    bars = {"type": "bar", "marker": {"color": faint(BLUE, 0.4)}}
    traces = [_share_trace(table, "share", findings.subject) | bars]
    if table["peers"].notna().any():
        diamonds = {"type": "scatter", "mode": "markers", "marker": {"color": ORANGE, "symbol": "diamond", "size": 10}}
        traces.append(_share_trace(table, "peers", "Peers") | diamonds)
    return figure(
        traces,
        _SHARE_AXIS | {"showgrid": True},
        intervals.row_axis(table["theme"].tolist(), _LONGEST_NAME),
        intervals.MARGINS + 30 + 24 * len(table),
        showlegend=len(traces) > 1,
    )


def theme_history_chart(findings: Findings, themes: Sequence[str] | None = None) -> go.Figure:
    """Chart these themes' shares by period, by default those of the most harmful themes."""
    history = findings.said.history
    charted = findings.said.table["theme"].head(_MOST_LINES) if themes is None else themes
    traces = []
    for index, theme in enumerate(charted):
        periods = history[history["theme"] == theme].dropna(subset="share")
        traces += intervals.banded_line(periods, "share", shortened(theme, _LONGEST_NAME), index, number_format=SHARE)
    time_axis = intervals.period_axis(history)
    return figure(traces, time_axis, _SHARE_AXIS, 300, shapes=change_date_lines(findings), showlegend=themes is None)


def _share_trace(table: pd.DataFrame, column: str, label: str) -> dict[str, Any]:
    name = escape_label(shortened(label, _LONGEST_NAME))
    pairs = zip(table["theme"], table[column], strict=True)
    return {
        "name": name,
        "orientation": "h",
        "x": table[column].tolist(),
        "y": table.index.tolist(),
        "hovertext": [f"{escape_label(theme)}<br>{name}: {share:.1%}" for theme, share in pairs],
        "hoverinfo": "text",
    }
