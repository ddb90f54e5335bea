"""Two methods head to head. The first is blue and the second orange, since their own colours may be alike."""

import pandas as pd
import plotly.graph_objects as go

from mccf.errors import counted
from mccf.experiments.duel import Duel
from mccf.report.figures.style import BLUE, GREY, ORANGE, faint, figure, rule, text, texts


def wins_bar(duel: Duel) -> go.Figure:
    """The users for whom each method is better, as parts of one bar."""
    wins = duel.wins()
    noun = duel.comparison.ratings.about.user_noun
    labels = duel.comparison.labels
    names = (f"{labels[duel.first]} is better", "Level", f"{labels[duel.second]} is better")
    traces = []
    for name, users, colour in zip(names, wins, (BLUE, faint(GREY, 0.4), ORANGE), strict=True):
        share = users / max(sum(wins), 1)
        bar = {"type": "bar", "orientation": "h", "x": [share], "y": [0], "marker": {"color": colour}}
        words = {"name": text(f"{name} for {counted(users, noun)}"), "text": [f"{share:.0%}"], "hoverinfo": "skip"}
        traces.append(bar | words | {"textposition": "inside", "insidetextanchor": "middle"})
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "traceorder": "normal", "itemclick": False}
    return figure(traces, {"visible": False, "range": [0, 1]}, {"visible": False}, 110, barmode="stack", legend=legend)


def lead_bars(duel: Duel, leads: pd.DataFrame, title: str) -> go.Figure:
    """The first method's lead in each slice, with its 95% interval."""
    colours = [
        faint(BLUE if own.lead > 0 else ORANGE, 1 if abs(own.lead) > own.margin else 0.35) for own in leads.itertuples()
    ]
    bars = {
        "type": "bar",
        "x": texts(leads.index),
        "y": leads["lead"].tolist(),
        "marker": {"color": colours},
        "error_y": {"array": leads["margin"].fillna(0).tolist(), "color": GREY, "thickness": 1.5},
        "hovertemplate": "%{x}: %{y:+.4f}<extra></extra>",
    }
    x = {"title": title, "type": "category"}
    return figure([bars], x, f"Lead in {duel.metric.label}", 280, shapes=[rule("y", 0)], showlegend=False)
