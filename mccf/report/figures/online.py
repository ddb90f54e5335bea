"""The chart of a replay's learning curves."""

import pandas as pd
import plotly.graph_objects as go

from mccf.online.registry import BASE_RATE, LEARNERS
from mccf.report.figures.style import GREY, figure, line

LABELS = {name: style.label for name, style in LEARNERS.items()} | {BASE_RATE: "Always the base rate"}
SCORE_LABELS = {"accuracy": "Accuracy", "AUC": "AUC", "log_loss": "Log loss"}
_DASHES = dict(zip(LEARNERS, ("dash", "dashdot", "longdash", "solid"), strict=True))


def learning_chart(curves: pd.DataFrame, score: str, legend: bool = True) -> go.Figure:
    """Draw a score over the events, with a line for each learner and one for the base rate."""
    mode = "lines" if len(curves) > 1 else "markers"
    events = curves.index.tolist()
    traces = []
    for name, values in curves.items():
        colour = LEARNERS[name].colour if name in LEARNERS else GREY
        stroke = {"color": colour, "dash": _DASHES.get(name, "dot")}
        traces.append(line(name, LABELS[name], events, values.tolist(), mode=mode, line=stroke))
    height = 330 if legend else 260
    return figure(traces, "Events", SCORE_LABELS[score], height, showlegend=legend)
