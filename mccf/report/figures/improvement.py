"""Figures of what to improve. Lines are 95% intervals."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mccf.insight.findings import Findings
from mccf.insight.labels import item_label
from mccf.report.figures.intervals import (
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
from mccf.report.figures.style import (
    GREY,
    PALETTE,
    SYMBOLS,
    escape_label,
    faint,
    figure,
    level_colours,
    rule,
    shortened,
)

MOST_LABELS = 12
MOST_LINES = 5
_MOST_BARS = 32  # fill a printed page
_LEAST_LABELLED_SHARE = 0.07
_LONGEST_LABEL = 30
_NEIGHBOURS = 3  # on each side of a subject that is far down the league
_IMPORTANCE_HEIGHT = 320


def importance_chart(findings: Findings, criteria: Sequence[str]) -> go.Figure:
    """Chart each criterion's importance against its score. A diamond comes first, and a hollow marker is the peers'."""
    table = _rows_of(findings, criteria)
    table = table.assign(is_first=table["criterion"].isin(findings.first))
    table = table.sort_values(["is_first", "importance"], ascending=False)
    x_range = _padded_range([table["score"], table["score_low"], table["score_high"], table["peers"]], 0.12)
    y_range = _padded_range([table["importance"], table["importance_low"], table["importance_high"]], 0.08)
    traces = [
        _peer_marks(table.dropna(subset="peers")),
        _importance_points(findings, table[~table["is_first"]], PLAIN),
        _importance_points(findings, table[table["is_first"]], MARKED),
    ]
    return figure(
        traces,
        {"title": f"Score, {_scale_of(findings, criteria)}", "range": x_range, "zeroline": False},
        {"title": "Importance", "tickformat": ".0%", "range": y_range, "zeroline": False},
        _IMPORTANCE_HEIGHT,
        annotations=_point_labels(findings, table, x_range, y_range),
        showlegend=False,
    )


def score_chart(findings: Findings, criteria: Sequence[str]) -> go.Figure:
    """Chart the criteria's scores, the lowest first, for data that can't tell what matters."""
    table = _rows_of(findings, criteria).sort_values("score")
    rows = _criterion_rows(findings, table, "score", table["standing"])
    return interval_chart(rows, {"title": f"Score, {_scale_of(findings, criteria)}"})


def gap_chart(findings: Findings, criteria: Sequence[str]) -> go.Figure:
    """Chart each criterion's score minus the peers', from the weakest to the strongest."""
    table = furthest_from_zero(_rows_of(findings, criteria), "gap").sort_values("gap")
    rows = _criterion_rows(findings, table, "gap", table["standing"])
    return interval_chart(rows, {"title": f"Gap to peers, {_scale_of(findings, criteria)}"}, reference=0)


def gain_chart(findings: Findings, criteria: Sequence[str]) -> go.Figure:
    """Chart the change in the target that goes with one point more on each criterion. A diamond comes first."""
    table = furthest_from_zero(_rows_of(findings, criteria), "gain").sort_values("gain", ascending=False)
    kinds = np.where(table["criterion"].isin(findings.first), "marked", "")
    rows = _criterion_rows(findings, table, "gain", kinds)
    return interval_chart(rows, {"title": _gain_title(findings, criteria)}, reference=0)


def answers_chart(findings: Findings, criteria: Sequence[str]) -> go.Figure:
    """Chart each criterion's answers as a stacked bar, from the lowest level on the left."""
    shares = findings.answers.loc[list(criteria[:_MOST_BARS])].dropna(axis=1, how="all")
    shapes = findings.table.set_index("criterion")["shape"]
    names = []
    for criterion in shares.index:
        remarks = [shapes[criterion], "less is better" if criterion in findings.inverse_criteria else ""]
        remark = ", ".join(filter(None, remarks))
        names.append(shortened(findings.label(criterion), LONGEST_ROW_NAME) + (f" ({remark})" if remark else ""))
    traces = []
    for colour, (level, column) in zip(level_colours(shares.shape[1]), shares.items(), strict=True):
        bars = {
            "type": "bar",
            "orientation": "h",
            "name": str(level),
            "x": column.tolist(),
            "y": list(range(len(shares))),
            "text": [f"{share:.0%}" if share >= _LEAST_LABELLED_SHARE else "" for share in column],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "hovertemplate": f"{level}: %{{x:.1%}}<extra></extra>",
            "marker": {"color": colour},
        }
        traces.append(bars)
    return figure(
        traces,
        {"title": f"Share of answers, {_scale_of(findings, criteria)}", "tickformat": ".0%", "range": [0, 1]},
        row_axis(names, longest=max(map(len, names))),
        MARGINS + 30 + 24 * len(names),
        barmode="stack",
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "traceorder": "normal"},
    )


def _rows_of(findings: Findings, criteria: Sequence[str]) -> pd.DataFrame:
    return findings.table[findings.table["criterion"].isin(criteria)]


def _scale_of(findings: Findings, measures: Sequence[str]) -> str:
    """Name the one scale that these measures share."""
    return f"on {findings.measures.scale(measures[0])}"


def _gain_title(findings: Findings, criteria: Sequence[str]) -> str:
    return f"{findings.target_label}, for one point more {_scale_of(findings, criteria)}"


def _criterion_rows(findings: Findings, table: pd.DataFrame, column: str, kinds: Any) -> pd.DataFrame:
    """Return a row of an interval chart for each criterion, from this column and the two that hold its interval."""
    estimates = table[[column, f"{column}_low", f"{column}_high"]]
    return interval_rows(_labels(findings, table["criterion"]), estimates, kinds)


def history_chart(findings: Findings, measures: Sequence[str]) -> go.Figure:
    """Chart these measures' scores by period, each in the band of its interval."""
    history = findings.history
    traces = []
    for index, measure in enumerate(measures):
        periods = history[history["measure"] == measure].dropna(subset="score")
        name = shortened(findings.label(measure), LONGEST_ROW_NAME)
        traces += banded_line(periods, "score", name, index, width=3 if measure == findings.target else 1.5)
    title = f"Mean score, {_scale_of(findings, measures)}"
    return figure(traces, period_axis(history), title, shapes=change_date_lines(findings), showlegend=True)


def change_date_lines(findings: Findings) -> list[dict[str, Any]]:
    """Return a dotted line at the date from which the advice counts reviews, or none if it counts them all."""
    return [] if findings.now is None else [rule("x", f"{findings.now:%Y-%m-%d}")]


def default_measures(findings: Findings) -> list[str]:
    """Return the measures that a history shows unasked: the target, and what has changed most or comes first."""
    present = list(dict.fromkeys(findings.history["measure"]))
    trend = findings.trend
    has_changed = trend["verdict"].isin(["rising", "falling"])
    change_sizes = trend.loc[has_changed, "change"].astype(float).abs()
    most_changed = list(change_sizes.nlargest(2).index)
    wanted = dict.fromkeys([findings.target, *(most_changed or findings.first[:2])])
    chosen = [str(measure) for measure in wanted if measure in present]
    return chosen or present[:MOST_LINES]


def contribution_chart(findings: Findings) -> go.Figure:
    """Chart the part of the target's change that goes with each criterion, and the remainder.

    A line is the interval of the criterion's own change, times its gain for one point.
    """
    trend = findings.trend
    criteria = trend[trend.index != findings.target]
    parts = furthest_from_zero(criteria, "contribution").sort_values("contribution")
    nonzero_changes = parts["change"].where(parts["change"] != 0)
    gains = parts["contribution"] / nonzero_changes
    ends = parts[["low", "high"]].mul(gains, axis=0)
    estimates = pd.concat([parts["contribution"], ends.min(axis=1), ends.max(axis=1)], axis=1)
    rows = interval_rows(_labels(findings, parts.index), estimates, parts["verdict"])
    if findings.target in trend.index and len(rows):
        rest = trend["contribution"].sum() - parts["contribution"].sum()
        rows.loc[len(rows)] = ["All else", rest, np.nan, np.nan, "level", ""]
    return interval_chart(rows, {"title": f"{findings.target_label}: part of the change"}, reference=0)


def segment_chart(findings: Findings) -> go.Figure:
    """Chart the target in each of the largest groups. A triangle really differs from the other groups."""
    scored = findings.segments.dropna(subset="overall")
    largest = scored.sort_values("reviews", ascending=False).head(MOST_ROWS)
    groups = largest.sort_values("overall", ascending=False)
    names = [str(name) for name in groups.index]
    rows = interval_rows(names, groups[["overall", "low", "high"]], groups["standing"])
    return interval_chart(rows, {"title": findings.target_label})


def segment_gain_chart(findings: Findings, criteria: Sequence[str]) -> go.Figure:
    """Chart the gain from one point more on each criterion, in each of the largest groups."""
    gains = findings.segment_criteria.dropna(subset="gain")
    largest_gains = gains[gains["criterion"].isin(criteria)].groupby("criterion")["gain"].max()
    criteria = list(largest_gains.nlargest(MOST_LABELS).index)
    gains = gains[gains["criterion"].isin(criteria)]
    groups = findings.segments.sort_values("reviews", ascending=False).index[:MOST_LINES]
    traces = []
    for index, group in enumerate(groups):
        group_gains = gains[gains["segment"] == group]
        names = [f"{label}, {group}" for label in _labels(findings, group_gains["criterion"])]
        rows = interval_rows(names, group_gains[["gain", "gain_low", "gain_high"]], group_gains["gain_standing"])
        offset = 0.7 * ((index + 0.5) / len(groups) - 0.5)  # the groups share each criterion's row
        rows = rows.set_axis([criteria.index(name) + offset for name in group_gains["criterion"]])
        marker = {"color": PALETTE[index], "symbol": SYMBOLS[index], "size": 8}
        legend_name = escape_label(shortened(str(group), LONGEST_ROW_NAME))
        traces.append(interval_trace(rows, marker) | {"name": legend_name})
    return figure(
        traces,
        {"title": _gain_title(findings, criteria), "zeroline": False},
        row_axis(_labels(findings, criteria)),
        MARGINS + 30 + len(criteria) * (14 + 9 * len(groups)),
        shapes=[rule("x", 0)],
        showlegend=True,  # even for a single group, which nothing else would name
    )


def league_chart(findings: Findings) -> go.Figure:
    """Chart the top of the league, and the subject among its neighbours. A diamond is the subject."""
    league = findings.league.dropna(subset="overall")
    subject = np.flatnonzero(league["is_subject"])
    if len(subject) == 1 and subject[0] >= MOST_ROWS:
        neighbours = league.iloc[subject[0] - _NEIGHBOURS : subject[0] + _NEIGHBOURS + 1]
        shown = pd.concat([league.head(MOST_ROWS // 2), neighbours])
    else:
        shown = league.head(MOST_ROWS)
    names = [f"{rank:,}. {item_label(name)}" for rank, name in zip(shown["rank"], shown["name"], strict=True)]
    kinds = np.where(shown["is_subject"], "marked", "")
    rows = interval_rows(names, shown[["overall", "low", "high"]], kinds)
    return interval_chart(rows, {"title": "Mean rating"})


def _padded_range(columns: list[pd.Series], padding: float) -> list[float]:
    """Return an axis range that holds all the values, with this share of their span to spare at each end."""
    values = pd.concat(columns)
    lowest = float(values.min())
    highest = float(values.max())
    margin = padding * (highest - lowest) or 0.5
    return [lowest - margin, highest + margin]


def _importance_points(findings: Findings, table: pd.DataFrame, marker: dict[str, Any]) -> dict[str, Any]:
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": table["score"].tolist(),
        "y": table["importance"].tolist(),
        "text": [escape_label(label) for label in _labels(findings, table["criterion"])],
        "hovertemplate": "%{text}<br>Score %{x:.2f}<br>Importance %{y:.0%}<extra></extra>",
        "marker": marker,
    }
    for axis, name in (("x", "score"), ("y", "importance")):
        ends = table[f"{name}_low"], table[f"{name}_high"]
        trace[f"error_{axis}"] = error_bars(table[name], *ends, faint(marker["color"], 0.4))
    return trace


def _peer_marks(table: pd.DataFrame) -> dict[str, Any]:
    """Return a hollow marker at each of the peers' scores, with a dotted line to its criterion's point."""
    x = []
    y = []
    for row in table.itertuples():
        x += [row.score, row.peers, None]  # None lifts the pen
        y += [row.importance, row.importance, None]
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "x": x,
        "y": y,
        "marker": {"color": GREY, "symbol": "circle-open", "size": [0, 8, 0] * len(table), "opacity": 1},
        "line": {"color": faint(GREY, 0.6), "width": 1, "dash": "dot"},
        "hoverinfo": "skip",
    }


def _point_labels(
    findings: Findings, table: pd.DataFrame, x_range: list[float], y_range: list[float]
) -> list[dict[str, Any]]:
    height = _IMPORTANCE_HEIGHT - MARGINS
    across = np.interp(table["score"], x_range, [0, 1])
    up = np.interp(table["importance"], y_range, [0, height])
    labels = [shortened(label, _LONGEST_LABEL) for label in _labels(findings, table["criterion"])]
    points = list(zip(across, up, strict=True))
    places = place_labels(points, [len(label) for label in labels], height)
    annotations = []
    for place, label, row in zip(places, labels, table.itertuples(), strict=True):
        markup = f"<b>{escape_label(label)}</b>" if row.is_first else escape_label(label)
        annotations.append(annotation(place, row.score, row.importance, markup))
    return annotations


def _labels(findings: Findings, measures: Iterable[str]) -> list[str]:
    return [findings.label(measure) for measure in measures]
