"""Describe a study's tables. Each stacks the tables of its comparisons, one data set below another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from mccf.evaluation.base import Metric
from mccf.experiments import scores
from mccf.experiments.comparison import Comparison
from mccf.experiments.paired_tests import pair_tests
from mccf.experiments.study import Part, Study, StudyOutcome
from mccf.report.answer import Table
from mccf.report.columns import Column
from mccf.report.compare import captions
from mccf.report.compare import tables as comparison_tables
from mccf.report.compare.captions import Caption
from mccf.report.grid import UNDEFINED, Cell


@dataclass(frozen=True, eq=False)
class _Formatted(Column):
    """A column of cells that another table has already formatted and marked."""

    def _unmarked_cells(self, frame: pd.DataFrame) -> list[Cell]:
        return frame[self.source].tolist()


def _table_of_cells(header: Sequence[str], rows: Sequence[Sequence[Cell]], caption: Caption, **more: Any) -> Table:
    keys = [str(position) for position in range(len(header))]  # two headings may be the same
    columns = [_Formatted(key, heading) for key, heading in zip(keys, header, strict=True)]
    return Table(pd.DataFrame(rows, columns=keys), columns, caption, **more)


class _Stack:
    """Tables with the same columns, one below another, each led by its data set and perhaps its metric."""

    def __init__(self) -> None:
        self.header = ["Data"]
        self.rows: list[list[Cell]] = []
        self.frames: list[pd.DataFrame] = []

    def add(self, table: Table, part: Part, metric: Metric | None = None) -> None:
        """Add the rows that people see of a table, and the frame that programs get."""
        names = {"data": part.name}
        labels = {"Data": part.name}
        if metric is not None:
            names["metric"] = metric.name
            labels["Metric"] = metric.label
        grid = table.grid()
        lead = [Cell(label) for label in labels.values()]
        self.header = [*labels, *grid.header]
        self.rows += [lead + row for row in grid.rows]
        frame = table.frame.assign(**names)
        self.frames.append(frame[[*names, *table.frame.columns]])

    def table(self, caption: Caption, name: str, latex_label: str) -> Table:
        """Return the whole stack as one table."""
        frame = pd.concat(self.frames, ignore_index=True) if self.frames else pd.DataFrame(columns=["data"])
        layout = _table_of_cells(self.header, self.rows, [])
        return Table(frame, [], caption, name=name, latex_label=latex_label, layout=layout)


def measurable(study: Study, comparison: Comparison) -> list[Metric]:
    """Return the study's metrics, without those of lists if this comparison has none."""
    metrics = scores.metrics_among(study.columns)
    return [metric for metric in metrics if comparison.top_n_runs or not metric.needs_catalogue]


def results_table(outcome: StudyOutcome) -> Table:
    """Return the study's figures, in a row for each data set and method."""
    study = outcome.study
    stack = _Stack()
    for part, comparison in outcome.comparisons.items():
        table = comparison_tables.results_table(comparison, part.config, study.columns)
        stack.add(_with_marks_in_frame(table, study.columns), part)
    caption = _caption(outcome, _marks_explained(outcome, study.columns)) + _method_notes(outcome)
    for part in study.parts:
        if part not in outcome.comparisons:
            caption.append(f"On {part.name}, no method gave a result.")
    return stack.table(caption, "results", "study")


def _with_marks_in_frame(table: Table, columns: list[scores.Column]) -> Table:
    """Add the columns `best` and `tied` to a table's frame, which name the metrics on which each row is marked."""
    best = []
    tied = []
    for _, *cells in table.grid().rows:
        by_metric = {}
        for column, cell in zip(columns, cells, strict=True):
            if isinstance(column, Metric):
                by_metric[column.name] = cell
        best.append(" ".join(name for name, cell in by_metric.items() if cell.best))
        tied.append(" ".join(name for name, cell in by_metric.items() if cell.tied))
    frame = table.frame.assign(best=best, tied=tied)
    frame["tuned"] = frame.pop("tuned")  # which moves it to the end
    return replace(table, frame=frame)


def tables_by_metric(outcome: StudyOutcome, results: Table) -> list[Table]:
    """Pivot the results table: for each of its columns, a table with a row a method and a column a data set."""
    data_sets = [part.name for part in outcome.comparisons]
    figures: dict[str, dict[str, list[Cell]]] = {}  # by method, and then by data set
    for data, method, *cells in results.grid().rows:
        figures.setdefault(method.text, {})[data.text] = cells

    tables = []
    for position, column in enumerate(outcome.study.columns):
        rows = []
        for label, by_data in figures.items():
            cells = [by_data[name][position] if name in by_data else Cell.of(None) for name in data_sets]
            if any(cell.text != UNDEFINED for cell in cells):
                rows.append([Cell(label), *cells])
        contents = [f"{comparison_tables.column_label(column)}.", *_marks_explained(outcome, [column])]
        caption = _caption(outcome, contents) + _method_notes(outcome)
        tables.append(_table_of_cells(["Method", *data_sets], rows, caption, latex_label=f"study-{position + 1}"))
    return tables


def significance_table(outcome: StudyOutcome) -> Table:
    """Return the paired tests. The frame has every pair, but people see each method against the best."""
    stack = _Stack()
    for part, comparison in outcome.comparisons.items():
        for metric in measurable(outcome.study, comparison):
            if not metric.testable:
                continue
            pairs = pair_tests(comparison, metric, part.config)
            if pairs.empty:
                continue
            tested = dict.fromkeys([*pairs["a"], *pairs["b"]])
            best = comparison.best(metric, part.config, among=tested)[:1]
            with_best = pairs.index[pairs["a"].isin(best) | pairs["b"].isin(best)].tolist()
            table = comparison_tables.significance_table(comparison, pairs, metric, part.config)
            stack.add(replace(table, rows=with_best), part, metric)
    tests = captions.tests_explained(*outcome.comparisons.values())
    contents = f"Each method against the best: A minus B, {tests} The correction is over all pairs."
    return stack.table(_caption(outcome, [contents]), "significance", "study-tests")


def tuning_table(outcome: StudyOutcome) -> Table:
    """Return the tuned methods' figures beside those with their default settings."""
    stack = _Stack()
    for part, comparison in outcome.comparisons.items():
        if comparison.experiment.tuned:
            metrics = measurable(outcome.study, comparison) or comparison.rating_metrics
            table = comparison_tables.tuning_table(comparison, part.config, metrics)
            stack.add(table, part)
    return stack.table(_caption(outcome, [captions.DEFAULTS_EXPLAINED]), "tuning", "study-tuning")


def chosen_table(outcome: StudyOutcome) -> Table:
    """Return the settings that each fold chose."""
    stack = _Stack()
    for part, comparison in outcome.comparisons.items():
        if comparison.experiment.tuned:
            stack.add(comparison_tables.chosen_table(comparison), part)
    return stack.table(_caption(outcome, [captions.CHOSEN_EXPLAINED]), "chosen", "study-chosen")


def _marks_explained(outcome: StudyOutcome, columns: list[scores.Column]) -> Caption:
    sentences: Caption = []
    metrics = scores.metrics_among(columns)
    if metrics:
        sentences += captions.marks_explained(metrics, *outcome.comparisons.values())
        sentences.append("Each data set has its own best.")
    if scores.FIT_SECONDS in columns:
        sentences.append(captions.FIT_EXPLAINED)
    return sentences


def _caption(outcome: StudyOutcome, contents: Caption) -> Caption:
    """Follow what a table holds with how each data set was split and judged. Those treated alike share a sentence."""
    names_by_setting: dict[str, list[str]] = {}
    for part, comparison in outcome.comparisons.items():
        about = comparison.ratings.about
        setting = captions.setting_line(comparison).removeprefix(about.title)
        name = f"{part.name} (synthetic)" if about.synthetic else part.name
        names_by_setting.setdefault(f"{setting}; {part.config}.", []).append(name)
    settings = [", ".join(names) + setting for setting, names in names_by_setting.items()]
    return [*contents, *settings]


def _method_notes(outcome: StudyOutcome) -> Caption:
    """Return what the rows' names don't say, each sentence once."""
    notes = []
    for part, comparison in outcome.comparisons.items():
        notes += captions.method_notes(comparison)
        notes += captions.echo_notes(comparison)
        for method in comparison.failures:
            if method not in comparison.runs:
                notes.append(f"On {part.name}, {method} gave no result.")
    return list(dict.fromkeys(notes))
