"""A metric against one setting: as a table, as a chart, and drawn in text."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison, mean_and_deviation
from mccf.report import tables
from mccf.report.files import check_html_name
from mccf.report.grid import Cell, Grid
from mccf.settings import spelled_out
from mccf.storage.files import PathLike

FLATTERS = "These are test folds, so a value that is picked from them scores better here than it will on new data."
TUNE_INSTEAD = "For a figure to report, choose inside each fold's training rows: mccf compare --tune 30"
_TRACK = 48  # characters


@dataclass(frozen=True)
class Curve:
    results: Comparison
    setting: str
    values: dict[str, Any]  # by row of the results
    metric: Metric
    config: EvalConfig

    def folds(self, row: str) -> list[float]:
        """The figures that are defined."""
        figures = self.results.by_fold(row, self.metric, self.config)
        return [figure.value for figure in figures if not math.isnan(figure.value)]

    def shown(self, row: str) -> str:
        return row.removeprefix(f"{self.setting}=")

    @property
    def title(self) -> str:
        spec = self.results.experiment.methods[0]
        fixed = {name: value for name, value in spec.changes.items() if name != self.setting}
        method = f"{spec.method_label} ({spelled_out(fixed)})" if fixed else spec.method_label
        return f"{self.metric.label} of {method} against {self.setting}"


def sweep_frame(curve: Curve) -> pd.DataFrame:
    rows = []
    for row, value in curve.values.items():
        folds = curve.folds(row)
        ends = min(folds, default=math.nan), max(folds, default=math.nan)
        shown = curve.shown(row) if isinstance(value, tuple) else value
        rows.append((shown, *mean_and_deviation(folds), *ends, tables.fit_seconds(curve.results, row)))
    figures = [curve.metric.name + ending for ending in ("", "_std", "_min", "_max")]
    return pd.DataFrame(rows, columns=[curve.setting, *figures, tables.FIT_SECONDS])


def sweep_grid(curve: Curve) -> Grid:
    results = curve.results
    columns: list[tables.Column] = [curve.metric, tables.FIT_SECONDS]
    cells = [tables.column_cells(results, list(curve.values), column, curve.config) for column in columns]
    rows = []
    for row, *own in zip(curve.values, *cells, strict=True):
        note = results.status(row, curve.metric.needs_catalogue and row in results.top_n_runs).note
        rows.append([Cell(curve.shown(row) + (f" ({note})" if note else "")), *own])
    sentences = [
        f"{curve.title}.",
        f"{tables.setting_line(results)}; {curve.config}.",
        tables.marks_explained([curve.metric], results),
        FLATTERS,
    ]
    return Grid([curve.setting, *map(tables.column_label, columns)], rows, " ".join(sentences), label="sweep")


def sweep_drawing(curve: Curve) -> list[str]:
    """A line a value: its mean, and a whisker from its lowest fold to its highest."""
    folds = {curve.shown(row): own for row in curve.values if (own := curve.folds(row))}
    if not folds:
        return []
    low = min(map(min, folds.values()))
    high = max(map(max, folds.values()))

    def place(figure: float) -> int:
        return round((figure - low) / (high - low or 1) * (_TRACK - 1))

    margin = max(map(len, folds))
    lines = [f"{curve.title} ({'lower' if curve.metric.lower_is_better else 'higher'} is better)"]
    for shown, own in folds.items():
        first, last = place(min(own)), place(max(own))
        track = ["─" if first <= column <= last else " " for column in range(_TRACK)]
        track[first] = "├"
        track[last] = "┤"
        track[place(mean_and_deviation(own)[0])] = "●"
        lines.append(f"{shown:>{margin}} │ {''.join(track).rstrip()}")
    indent = " " * margin
    return [
        *lines,
        f"{indent} └─{'─' * _TRACK}",
        f"{indent}   {low:<{_TRACK // 2}.4f}{high:>{_TRACK // 2}.4f}",
        f"{indent}   ● mean   ├─┤ lowest to highest fold",
    ]


def check_chart_name(path: PathLike) -> None:
    check_html_name(path, "The chart's own buttons then save it as a picture.")


def write_chart(path: PathLike, curve: Curve) -> None:
    from mccf.report.document import charts, document, paragraphs, write_document  # Plotly is slow to load
    from mccf.report.figures.results import against_setting

    is_numeric = all(type(value) in (int, float) for value in curve.values.values())
    folds = {value if is_numeric else curve.shown(row): curve.folds(row) for row, value in curve.values.items()}
    chart = charts([against_setting(folds, curve.setting, curve.metric.label)])
    write_document(path, document(curve.title, {}, chart + sweep_grid(curve).html() + paragraphs([TUNE_INSTEAD])))
