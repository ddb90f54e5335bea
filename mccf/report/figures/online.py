"""Figures of a replay."""

import pandas as pd
import plotly.graph_objects as go

from mccf.online.registry import BASE_RATE, LEARNERS
from mccf.report.figures.style import GREY, figure, line

LABELS = {name: kind.label for name, kind in LEARNERS.items()} | {BASE_RATE: "Always the base rate"}
SCORE_LABELS = {"accuracy": "Accuracy", "AUC": "AUC", "log_loss": "Log loss"}
_DASHES = dict(zip(LEARNERS, ("dash", "dashdot", "longdash", "solid"), strict=True))


def learning_chart(curves: pd.DataFrame, score: str, legend: bool = True) -> go.Figure:
    mode = "lines" if len(curves) > 1 else "markers"
    traces = [
        line(
            name,
            LABELS[name],
            curves.index.tolist(),
            values.tolist(),
            mode=mode,
            line={"color": LEARNERS[name].colour if name in LEARNERS else GREY, "dash": _DASHES.get(name, "dot")},
        )
        for name, values in curves.items()
    ]
    return figure(traces, "Events", SCORE_LABELS[score], 330 if legend else 260, showlegend=legend)
