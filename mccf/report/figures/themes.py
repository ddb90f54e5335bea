"""Figures of what the reviews say."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from mccf.insight.findings import Findings
from mccf.report.cell_columns import SHARE, signed
from mccf.report.figures import intervals
from mccf.report.figures.style import BLUE, ORANGE, faint, figure, rule, shortened, text, texts
from mccf.report.improvement_tables import spelling_of

EFFECT_KEY = "In brackets is the share of reviews. A triangle really hurts or helps. Lines are 95% intervals."
SHARE_KEY = "The share of reviews with text that raise each theme."
HISTORY_KEY = "The share of each period's reviews with text. Bands are 95% intervals."
_MOST_THEMES = 12  # fill half a printed page
_MOST_LINES = 3
_LONGEST_NAME = 36
_HOVER_WIDTH = 60


def effect_chart(found: Findings, most: int = _MOST_THEMES) -> go.Figure:
    """The most harmful themes first, each with its gap in the target. Pointing at one shows a quote."""
    table = found.said.table.dropna(subset="effect").head(most).reset_index(drop=True)
    names = [f"{shortened(row.theme, _LONGEST_NAME)} ({row.share:{SHARE}})" for row in table.itertuples()]
    rows = intervals.interval_rows(names, table[["effect", "low", "high"]], table["verdict"].replace("", "level"))
    rows["remark"] = ["".join(f"<br>{line}" for line in texts(quotes[:1], _HOVER_WIDTH)) for quotes in table["quotes"]]
    axis = {"title": f"{found.target_label}: gap when it is raised"}
    spelling = signed(spelling_of(found, found.target))
    return intervals.interval_chart(rows, axis, 0, spelling, longest=max(map(len, names), default=0))


def share_chart(found: Findings, most: int = _MOST_THEMES) -> go.Figure:
    """The commonest themes first. A diamond is the peers' share."""
    table = found.said.table.sort_values("share", ascending=False).head(most).reset_index(drop=True)
    traces = [_shares(table, "share", found.subject) | {"type": "bar", "marker": {"color": faint(BLUE, 0.4)}}]
    if table["peers"].notna().any():
        marker = {"color": ORANGE, "symbol": "diamond", "size": 10}
        traces.append(_shares(table, "peers", "Peers") | {"type": "scatter", "mode": "markers", "marker": marker})
    return figure(
        traces,
        {"title": "Share of reviews", "tickformat": SHARE, "rangemode": "tozero", "showgrid": True},
        intervals.row_axis(table["theme"].tolist(), _LONGEST_NAME),
        intervals.MARGINS + 30 + 24 * len(table),
        showlegend=len(traces) > 1,
    )


def theme_history_chart(found: Findings, themes: Sequence[str] | None = None) -> go.Figure:
    """Shares by period, by default of the most harmful themes. A dotted line marks where the advice's period starts."""
    history = found.said.history
    traces = []
    for index, theme in enumerate(found.said.table["theme"].head(_MOST_LINES) if themes is None else themes):
        own = history[history["theme"] == theme].dropna(subset="share")
        traces += intervals.banded_line(own, "share", shortened(theme, _LONGEST_NAME), index, spelling=SHARE)
    shapes = [] if found.now is None else [rule("x", f"{found.now:%Y-%m-%d}")]
    share_axis = {"title": "Share of reviews", "tickformat": SHARE, "rangemode": "tozero"}
    return figure(traces, intervals.period_axis(history), share_axis, 300, shapes=shapes, showlegend=themes is None)


def _shares(table: pd.DataFrame, column: str, whose: str) -> dict[str, Any]:
    name = text(shortened(whose, _LONGEST_NAME))
    pairs = zip(table["theme"], table[column], strict=True)
    return {
        "name": name,
        "orientation": "h",
        "x": table[column].tolist(),
        "y": table.index.tolist(),
        "hovertext": [f"{text(theme)}<br>{name}: {share:.1%}" for theme, share in pairs],
        "hoverinfo": "text",
    }
