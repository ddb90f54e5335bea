"""Figures of what to improve. Lines are 95% intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mccf.insight.findings import Findings
from mccf.report.figures.intervals import (
    LEVEL,
    LONGEST_ROW_NAME,
    MARGINS,
    MARKED,
    MOST_ROWS,
    PLAIN,
    banded_line,
    error_bars,
    furthest_from_zero,
    interval_chart,
    interval_rows,
    interval_trace,
    period_axis,
    row_axis,
)
from mccf.report.figures.labels import annotation, place_labels
from mccf.report.figures.style import GREY, PALETTE, SYMBOLS, faint, figure, rule, shortened, text

MOST_LABELS = 12
MOST_LINES = 5
_LONGEST_LABEL = 24
_IMPORTANCE_HEIGHT = 320


def importance_chart(found: Findings) -> go.Figure:
    """Importance against score. A diamond comes first, and a hollow marker on the same line is the peers' score."""
    table = found.table.dropna(subset=["importance", "score"])
    table = table.assign(is_first=table["criterion"].isin(found.first))
    table = table.sort_values(["is_first", "importance"], ascending=False)
    table, score_axis = _on_one_scale(found, table)
    if table.empty:
        return figure([], score_axis, "Importance", _IMPORTANCE_HEIGHT)

    named, others = table.iloc[:MOST_LABELS], table.iloc[MOST_LABELS:]
    x_range = _padded(pd.concat([table["score"], named["score_low"], named["score_high"], named["peers"]]), 0.12)
    y_range = _padded(pd.concat([table["importance"], named["importance_low"], named["importance_high"]]), 0.08)
    traces = [
        _peer_marks(named.dropna(subset="peers")),
        _importance_points(found, others, LEVEL | {"size": 5, "opacity": 0.6}, with_intervals=False),
        _importance_points(found, named[~named["is_first"]], PLAIN),
        _importance_points(found, named[named["is_first"]], MARKED),
    ]
    return figure(
        traces,
        score_axis | {"range": x_range, "zeroline": False},
        {"title": "Importance", "tickformat": ".0%", "range": y_range, "zeroline": False},
        _IMPORTANCE_HEIGHT,
        annotations=_point_labels(found, named, x_range, y_range),
        showlegend=False,
    )


def score_chart(found: Findings, most: int = MOST_ROWS) -> go.Figure:
    """The lowest scores first: the picture for data that can't tell what matters."""
    table, axis = _on_one_scale(found, found.table.dropna(subset="score"))
    table = table.sort_values("score").head(most)
    rows = interval_rows(
        _labels(found, table["criterion"]), table[["score", "score_low", "score_high"]], table["standing"]
    )
    return interval_chart(rows, axis)


def gap_chart(found: Findings, most: int = MOST_ROWS) -> go.Figure:
    """Each criterion's score minus the peers', from the weakest to the strongest."""
    table = furthest_from_zero(found.table, "gap").sort_values("gap").head(most)
    rows = interval_rows(_labels(found, table["criterion"]), table[["gap", "gap_low", "gap_high"]], table["standing"])
    return interval_chart(rows, {"title": "Score minus the peers'"}, reference=0)


def gain_chart(found: Findings) -> go.Figure:
    """The change in the target that goes with one point more on each criterion. A diamond comes first."""
    table = furthest_from_zero(found.table, "gain").sort_values("gain", ascending=False)
    kinds = np.where(table["criterion"].isin(found.first), "marked", "")
    rows = interval_rows(_labels(found, table["criterion"]), table[["gain", "gain_low", "gain_high"]], kinds)
    return interval_chart(rows, {"title": f"{found.target_label}, for one point more"}, reference=0)


def history_chart(found: Findings, measures: Sequence[str] | None = None) -> go.Figure:
    """Scores by period, each in the band of its interval. A dotted line marks where the advice's period starts."""
    history = found.history
    traces = []
    for index, measure in enumerate(telling_measures(found) if measures is None else measures):
        own = history[history["measure"] == measure].dropna(subset="score")
        name = shortened(found.label(measure), LONGEST_ROW_NAME)
        traces += banded_line(own, "score", name, index, width=3 if measure == found.target else 1.5)
    shapes = [] if found.now is None else [rule("x", f"{found.now:%Y-%m-%d}")]
    return figure(traces, period_axis(history), "Mean score", 340, shapes=shapes, showlegend=True)


def telling_measures(found: Findings) -> list[str]:
    """The few that a history shows unasked: the target, and what has changed most or else what comes first."""
    present = list(dict.fromkeys(found.history["measure"]))
    trend = found.trend
    changed = trend.loc[trend["verdict"].isin(["rising", "falling"]), "change"].astype(float)
    most_changed = list(changed.abs().nlargest(2).index)
    wanted = dict.fromkeys([found.target, *(most_changed or found.first[:2])])
    return [str(measure) for measure in wanted if measure in present] or present[:MOST_LINES]


def contribution_chart(found: Findings) -> go.Figure:
    """The part of the target's change that goes with each criterion, and the remainder.

    A line is the interval of the criterion's own change, at the same rate.
    """
    trend = found.trend
    parts = furthest_from_zero(trend[trend.index != found.target], "contribution").sort_values("contribution")
    rate = parts["contribution"] / parts["change"].where(parts["change"] != 0)
    ends = parts[["low", "high"]].mul(rate, axis=0)
    estimates = pd.concat([parts["contribution"], ends.min(axis=1), ends.max(axis=1)], axis=1)
    rows = interval_rows(_labels(found, parts.index), estimates, parts["verdict"])
    if found.target in trend.index and len(rows):
        rest = trend["contribution"].sum() - parts["contribution"].sum()
        rows.loc[len(rows)] = ["All else", rest, np.nan, np.nan, "level", ""]
    return interval_chart(rows, {"title": f"{found.target_label}: part of the change"}, reference=0)


def segment_chart(found: Findings) -> go.Figure:
    """The target in each group. A triangle really differs from the other groups."""
    groups = found.segments.dropna(subset="overall").sort_values("reviews", ascending=False).head(MOST_ROWS)
    groups = groups.sort_values("overall", ascending=False)
    rows = interval_rows([str(name) for name in groups.index], groups[["overall", "low", "high"]], groups["standing"])
    return interval_chart(rows, {"title": found.target_label})


def segment_gain_chart(found: Findings) -> go.Figure:
    """What one point more on each criterion goes with, in each of the largest groups."""
    gains = found.segment_criteria.dropna(subset="gain")
    criteria = list(gains.groupby("criterion")["gain"].max().nlargest(MOST_LABELS).index)
    groups = found.segments.sort_values("reviews", ascending=False).index[:MOST_LINES]
    traces = []
    for index, group in enumerate(groups):
        own = gains[(gains["segment"] == group) & gains["criterion"].isin(criteria)]
        names = [f"{label}, {group}" for label in _labels(found, own["criterion"])]
        rows = interval_rows(names, own[["gain", "gain_low", "gain_high"]], own["gain_standing"])
        offset = 0.7 * ((index + 0.5) / len(groups) - 0.5)
        rows = rows.set_axis([criteria.index(name) + offset for name in own["criterion"]])
        marker = {"color": PALETTE[index], "symbol": SYMBOLS[index], "size": 8}
        traces.append(interval_trace(rows, marker) | {"name": text(shortened(str(group), LONGEST_ROW_NAME))})
    return figure(
        traces,
        {"title": f"{found.target_label}, for one point more", "zeroline": False},
        row_axis(_labels(found, criteria)),
        MARGINS + 30 + len(criteria) * (14 + 9 * len(groups)),
        shapes=[rule("x", 0)],
    )


def league_chart(found: Findings) -> go.Figure:
    """The top of the league, and the subject among its neighbours. A diamond is the subject."""
    league = found.league.dropna(subset="overall")
    subject = np.flatnonzero(league["is_subject"])
    if len(subject) == 1 and subject[0] >= MOST_ROWS:
        shown = pd.concat([league.head(MOST_ROWS // 2), league.iloc[subject[0] - 3 : subject[0] + 4]])
    else:
        shown = league.head(MOST_ROWS)
    names = [f"{rank:,}. {name}" for rank, name in zip(shown["rank"], shown["name"], strict=True)]
    rows = interval_rows(names, shown[["overall", "low", "high"]], np.where(shown["is_subject"], "marked", ""))
    return interval_chart(rows, {"title": "Mean rating"})


def _on_one_scale(found: Findings, table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Scores on different scales can share an axis only as parts of their scales."""
    criteria = table["criterion"].tolist()
    if len(set(map(found.measures.scale, criteria))) <= 1:
        return table, {"title": "Score"}
    low, high = found.measures.ends(criteria)
    shares = {name: (table[name] - low) / (high - low) for name in ("score", "score_low", "score_high", "peers")}
    return table.assign(**shares), {"title": "Score, as a part of its scale", "tickformat": ".0%"}


def _padded(values: pd.Series, share: float) -> list[float]:
    room = share * (values.max() - values.min()) or 0.5
    return [float(values.min() - room), float(values.max() + room)]


def _importance_points(
    found: Findings, table: pd.DataFrame, marker: dict[str, Any], with_intervals: bool = True
) -> dict[str, Any]:
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": table["score"].tolist(),
        "y": table["importance"].tolist(),
        "text": [text(label) for label in _labels(found, table["criterion"])],
        "hovertemplate": "%{text}<br>Score %{x:.2f}<br>Importance %{y:.0%}<extra></extra>",
        "marker": marker,
    }
    if with_intervals:
        for axis, name in (("x", "score"), ("y", "importance")):
            ends = table[f"{name}_low"], table[f"{name}_high"]
            trace[f"error_{axis}"] = error_bars(table[name], *ends, faint(marker["color"], 0.4))
    return trace


def _peer_marks(table: pd.DataFrame) -> dict[str, Any]:
    """A dotted line ties each to its criterion's point."""
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "x": [x for row in table.itertuples() for x in (row.score, row.peers, None)],
        "y": [y for row in table.itertuples() for y in (row.importance, row.importance, None)],
        "marker": {"color": GREY, "symbol": "circle-open", "size": [0, 8, 0] * len(table), "opacity": 1},
        "line": {"color": faint(GREY, 0.6), "width": 1, "dash": "dot"},
        "hoverinfo": "skip",
    }


def _point_labels(
    found: Findings, table: pd.DataFrame, x_range: list[float], y_range: list[float]
) -> list[dict[str, Any]]:
    height = _IMPORTANCE_HEIGHT - MARGINS
    across = np.interp(table["score"], x_range, [0, 1])
    up = np.interp(table["importance"], y_range, [0, height])
    labels = [shortened(label, _LONGEST_LABEL) for label in _labels(found, table["criterion"])]
    places = place_labels(list(zip(across, up, strict=True)), [len(label) for label in labels], height)
    return [
        annotation(place, row.score, row.importance, f"<b>{text(label)}</b>" if row.is_first else text(label))
        for place, label, row in zip(places, labels, table.itertuples(), strict=True)
    ]


def _labels(found: Findings, measures: Any) -> list[str]:
    return [found.label(measure) for measure in measures]
