"""Figures of what the reviews say."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from mccf.errors import counted
from mccf.insight.findings import Findings
from mccf.report.columns import SHARE
from mccf.report.figures import intervals
from mccf.report.figures.improvement import change_date_lines
from mccf.report.figures.style import BLUE, GREY, RED, escape_label, escape_labels, faint, figure, shortened
from mccf.report.improve.wording import target_change_format

MOST_THEMES = 12  # fill half a printed page
_MOST_LINES = 3
_LONGEST_NAME = 36
_HOVER_WIDTH = 60
_SHARE_AXIS = {"title": "Share of reviews", "tickformat": SHARE, "rangemode": "tozero"}


def charted_themes(findings: Findings, most: int) -> pd.DataFrame:
    """Return the rows of the themes' table that the chart of complaints shows, by their positions in it."""
    table = findings.said.table
    table = table[table["reviews"] > 0].head(most).reset_index(drop=True)
    return table.assign(label=table["theme"].map(findings.said.label))


def complaints_chart(findings: Findings, most: int = MOST_THEMES) -> go.Figure:
    """Chart each theme's complaints to the left and its praise to the right, with its cost. The costliest is first."""
    table = charted_themes(findings, most)
    traces = [
        _bars(table, "Complaints", -table["complaints"], table["complaining"], "quotes", RED),
        _bars(table, "Praise", table["praise"], table["praising"], "praise_quotes", BLUE),
    ]
    if table["peer_complaints"].notna().any():
        peers = {
            "type": "scatter",
            "mode": "markers",
            "name": "Peers' complaints",
            "x": (-table["peer_complaints"]).tolist(),
            "y": table.index.tolist(),
            "marker": {"color": GREY, "symbol": "diamond", "size": 9},
            "unselected": {"marker": {"opacity": 1}},
            "hovertext": [f"Peers: {share:.1%}" for share in table["peer_complaints"]],
            "hoverinfo": "text",
        }
        traces.append(peers)

    reach = table[["complaints", "praise", "peer_complaints"]].max(axis=None) if len(table) else 0
    step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2, 0.25) if reach <= 4 * step + 1e-9)
    ticks = [step * number for number in range(-4, 5)]
    axis = _SHARE_AXIS | {"tickvals": ticks, "ticktext": [f"{abs(tick):.0%}" for tick in ticks], "showgrid": True}
    arrows = table["trend"].map({"growing": " ▲", "shrinking": " ▼"}).fillna("")
    names = [shortened(label, _LONGEST_NAME) + arrow for label, arrow in zip(table["label"], arrows, strict=True)]
    costs = _cost_labels(findings, table)
    return figure(
        traces,
        axis,
        intervals.row_axis(names, _LONGEST_NAME + 2),
        intervals.MARGINS + 30 + 24 * len(table),
        barmode="overlay",
        annotations=costs,
        margin={"l": 10, "r": 70 if costs else 10, "t": 10, "b": 10},
    )


def _cost_labels(findings: Findings, table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the column of costs that stands to the right of the bars."""
    place = {"xref": "paper", "x": 1, "xanchor": "right", "xshift": 60, "showarrow": False}
    labels = []
    for row in table.dropna(subset="cost").itertuples():
        cost = format(row.cost, target_change_format(findings).replace("+", ""))
        labels.append(place | {"y": row.Index, "text": f"<b>{cost}</b>" if row.flagged else f"({cost})"})
    heading = place | {"yref": "paper", "y": 1, "yanchor": "bottom", "text": "Cost"}
    return [heading, *labels] if labels else []


def _hover_quote(quotes: Sequence[str]) -> str:
    if not quotes:
        return ""
    (wrapped,) = escape_labels(quotes[:1], _HOVER_WIDTH)
    return f"<br>{wrapped}"


def theme_history_chart(findings: Findings, themes: Sequence[str] | None = None) -> go.Figure:
    """Chart these themes' complaints by period, by default those of the costliest themes."""
    history = findings.said.history
    charted = findings.said.table["theme"].head(_MOST_LINES) if themes is None else themes
    traces = []
    for index, theme in enumerate(charted):
        periods = history[history["theme"] == theme].dropna(subset="share")
        periods = periods.assign(low=periods["complaints_low"], high=periods["complaints_high"])
        label = shortened(findings.said.label(theme), _LONGEST_NAME)
        traces += intervals.banded_line(periods, "complaints", label, index, number_format=SHARE)
    time_axis = intervals.period_axis(history)
    return figure(traces, time_axis, _SHARE_AXIS, 300, shapes=change_date_lines(findings), showlegend=themes is None)


def _bars(
    table: pd.DataFrame, name: str, shares: pd.Series, counts: pd.Series, quotes: str, colour: str
) -> dict[str, Any]:
    hovers = [
        f"{escape_label(label)}<br>{name}: {abs(share):.1%}, in {counted(count, 'review')}"
        + _hover_quote(said if count else [])
        for label, share, count, said in zip(table["label"], shares, counts, table[quotes], strict=True)
    ]
    return {
        "type": "bar",
        "name": name,
        "orientation": "h",
        "x": shares.tolist(),
        "y": table.index.tolist(),
        "marker": {"color": faint(colour, 0.6)},
        "unselected": {"marker": {"opacity": 1}},
        "hovertext": hovers,
        "hoverinfo": "text",
    }
