"""Show a metric against one setting: as a table, as a chart, and drawn in text."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison, defined_mean, mean_and_deviation
from mccf.experiments.scores import FIT_SECONDS, fit_seconds
from mccf.report.answer import Answer, Block, Chart, Sentence, Table
from mccf.report.columns import Words
from mccf.report.compare import captions
from mccf.report.compare.tables import results_table
from mccf.report.files import check_html_name
from mccf.settings import format_settings
from mccf.storage.files import PathLike

SELECTION_BIAS = (
    "These are test folds, so a value that is picked from them scores better here than it will on new data."
)
TUNE_INSTEAD = "For a figure to report, choose inside each fold's training rows: mccf compare --tune 30"
_AXIS_WIDTH = 48  # characters


@dataclass(frozen=True)
class Curve:
    """The result of a sweep: a comparison with a row for each value of one setting."""

    comparison: Comparison
    setting: str
    values: dict[str, Any]  # by row of the comparison
    metric: Metric
    config: EvalConfig

    def fold_scores(self, row: str) -> list[float]:
        """Return a row's score in each fold where it is defined."""
        measurements = self.comparison.by_fold(row, self.metric, self.config)
        return [measured.value for measured in measurements if not math.isnan(measured.value)]

    def value_label(self, row: str) -> str:
        """Return a row's value of the setting, as text."""
        return row.removeprefix(f"{self.setting}=")

    @property
    def title(self) -> str:
        """The metric, the method with its fixed settings, and the swept setting."""
        method = self.comparison.experiment.methods[0]
        fixed = {name: value for name, value in method.changes.items() if name != self.setting}
        label = method.method_label
        if fixed:
            label += f" ({format_settings(fixed)})"
        return f"{self.metric.label} of {label} against {self.setting}"


def sweep_frame(curve: Curve) -> pd.DataFrame:
    """Return each value with the mean, deviation, minimum and maximum of its scores, and its time to fit."""
    records = []
    for row, value in curve.values.items():
        scores = curve.fold_scores(row)
        mean, deviation = mean_and_deviation(scores)
        lowest = min(scores, default=math.nan)
        highest = max(scores, default=math.nan)
        if isinstance(value, tuple):  # layer widths
            value = curve.value_label(row)
        records.append((value, mean, deviation, lowest, highest, fit_seconds(curve.comparison, row)))
    metric = curve.metric.name
    columns = [curve.setting, metric, f"{metric}_std", f"{metric}_min", f"{metric}_max", FIT_SECONDS]
    return pd.DataFrame(records, columns=columns)


def sweep_table(curve: Curve) -> Table:
    """Describe the table of a sweep, with marks on the best value and on those that tie with it."""
    comparison = curve.comparison
    rows = list(curve.values)
    notes = [comparison.status(row, curve.metric.needs_catalogue).note for row in rows]
    labels = []
    for row, note in zip(rows, notes, strict=True):
        label = curve.value_label(row)
        labels.append(f"{label} ({note})" if note else label)
    frame = sweep_frame(curve)
    if any(notes):
        frame["note"] = notes

    # The figures are described as in any table of results, whose frame has the same keys and rows.
    _, *figure_columns = results_table(comparison, curve.config, [curve.metric, FIT_SECONDS], rows).columns
    columns = [Words(pd.Series(labels), curve.setting), *figure_columns]
    caption: captions.Caption = [
        f"{curve.title}.",
        f"{captions.setting_line(comparison)}; {curve.config}.",
        *captions.marks_explained([curve.metric], comparison),
        SELECTION_BIAS,
    ]
    return Table(frame, columns, caption, latex_label="sweep")


def text_chart(curve: Curve) -> list[str]:
    """Draw a line of text for each value: its mean, and a whisker from its lowest fold to its highest."""
    by_label = {curve.value_label(row): curve.fold_scores(row) for row in curve.values}
    by_label = {label: scores for label, scores in by_label.items() if scores}
    if not by_label:
        return []
    low = min(map(min, by_label.values()))
    high = max(map(max, by_label.values()))
    margin = max(map(len, by_label))
    direction = "lower" if curve.metric.lower_is_better else "higher"

    lines = [f"{curve.title} ({direction} is better)"]
    for label, scores in by_label.items():
        lines.append(f"{label:>{margin}} │ {_whisker(scores, low, high)}")
    indent = " " * margin
    half = _AXIS_WIDTH // 2
    lines.append(f"{indent} └─{'─' * _AXIS_WIDTH}")
    low_label = f"{low:.4f}".ljust(half)
    high_label = f"{high:.4f}".rjust(half)
    lines.append(f"{indent}   {low_label}{high_label}")
    lines.append(f"{indent}   ● mean   ├─┤ lowest to highest fold")
    return lines


def _whisker(scores: list[float], low: float, high: float) -> str:
    """Draw the range and the mean of the scores on an axis from `low` to `high`."""

    def position(score: float) -> int:
        fraction = (score - low) / (high - low or 1)
        return round(fraction * (_AXIS_WIDTH - 1))

    first = position(min(scores))
    last = position(max(scores))
    characters = [" "] * first + ["─"] * (last - first + 1)
    characters[first] = "├"
    characters[last] = "┤"
    characters[position(defined_mean(scores))] = "●"
    return "".join(characters)


def check_chart_name(path: PathLike) -> None:
    """Refuse a name for the chart that doesn't end in .html."""
    check_html_name(path, "The chart's own buttons then save it as a picture.")


def write_chart(path: PathLike, curve: Curve) -> None:
    """Write the chart and its table as one HTML file."""
    from mccf.report.document import answer_html, write_document  # Plotly is slow to load
    from mccf.report.figures.results import against_setting

    is_numeric = all(type(value) in (int, float) for value in curve.values.values())
    scores = {}
    for row, value in curve.values.items():
        x = value if is_numeric else curve.value_label(row)
        scores[x] = curve.fold_scores(row)

    def blocks() -> Iterator[Block]:
        yield Chart(lambda: against_setting(scores, curve.setting, curve.metric.label))
        yield sweep_table(curve)
        yield Sentence(TUNE_INSTEAD)

    write_document(path, answer_html(Answer(curve.title, [], blocks)))
