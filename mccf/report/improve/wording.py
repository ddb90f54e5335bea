"""The labels and number formats that Improve's tables, charts and sentences share."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from mccf.data.scale import Scale
from mccf.insight.findings import Findings
from mccf.report.answer import Chart
from mccf.report.columns import SCORE, signed

if TYPE_CHECKING:
    import plotly.graph_objects as go

_DOWNLOAD_LABELS = ("Subject", "Filters", "Period", "Data set", "Weights")
STANDING_KEY = (
    "Level means within a twentieth of the scale. Too few to tell means that the interval is wider than that."
)
_YES_SHARE = ".1%"


def download_labels(findings: Findings) -> dict[str, str]:
    """Return the subject, filters, period and data set, which every download names."""
    labels = {name: findings.description[name] for name in _DOWNLOAD_LABELS if name in findings.description}
    if findings.now is not None:
        whole_period = findings.scope.description(None)["Period"]
        labels["Period"] += f" (trend and history: {whole_period})"
    return labels


def score_format(findings: Findings, measure: Hashable) -> str:
    """Return the format of a measure's scores. That of a yes/no outcome is the share who said yes."""
    outcomes = findings.outcomes
    is_share = measure in outcomes.index and outcomes.loc[measure, "is_share"]
    return _YES_SHARE if is_share else SCORE


def score_formats(findings: Findings, measures: pd.Series) -> pd.Series:
    """Return the format of each row, in a table whose rows are about these measures."""
    formats = {measure: score_format(findings, measure) for measure in measures.unique()}
    return measures.map(formats).astype(object)


def target_format(findings: Findings) -> str:
    """Return the format of the target's scores."""
    return score_format(findings, findings.target)


def target_change_format(findings: Findings) -> str:
    """Return the format of a change or a gap in the target."""
    return signed(target_format(findings))


def target_phrase(findings: Findings) -> str:
    """Return the target's name as it stands inside a sentence, such as "the overall rating"."""
    return findings.target_label if findings.target is None else findings.measures.in_a_sentence(findings.target)


def by_scale(findings: Findings, measures: Iterable[str]) -> dict[Scale, list[str]]:
    """Group measures by their scales, in their order, since two scales never share an axis."""
    groups: dict[Scale, list[str]] = {}
    for measure in measures:
        groups.setdefault(findings.measures.scale(measure), []).append(measure)
    return groups


def charts_by_scale(
    findings: Findings, measures: Iterable[str], draw: Callable[..., "go.Figure"], name: str, caption: str
) -> list[Chart]:
    """Return a chart `draw(findings, measures)` for each scale. The last one has the caption."""
    groups = list(by_scale(findings, measures).values())
    charts = []
    for number, group in enumerate(groups, 1):
        file_name = name if number == 1 else f"{name}-{number}"
        charts.append(Chart(partial(draw, findings, group), file_name, caption if number == len(groups) else ""))
    return charts
