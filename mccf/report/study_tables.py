"""A study's tables, each across its data sets."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import pandas as pd

from mccf.evaluation.base import Metric
from mccf.experiments.comparison import Comparison
from mccf.experiments.study import Part, Study
from mccf.experiments.tuning import against_defaults
from mccf.report import tables
from mccf.report.grid import UNDEFINED, Cell, Grid
from mccf.report.tuning_tables import CHOSEN_EXPLAINED, DEFAULTS_EXPLAINED, chosen_frame, chosen_grid, tuning_grid

Found = Mapping[Part, Comparison]  # the data sets on which any method gave a result


class Table(NamedTuple):
    frame: pd.DataFrame
    grid: Grid


def measurable(study: Study, results: Comparison) -> list[Metric]:
    """The study's metrics, without those of lists where this data set has none."""
    metrics = tables.metrics_among(study.columns)
    return [metric for metric in metrics if results.top_n_runs or not metric.needs_catalogue]


def results_table(study: Study, found: Found) -> Table:
    rows = []
    records = []
    for part, results in found.items():
        methods = list(results.runs)
        columns = [tables.column_cells(results, methods, column, part.config) for column in study.columns]
        figures = results.records(part.config, tables.metrics_among(study.columns))
        for method, record, *cells in zip(methods, figures, *columns, strict=True):
            rows.append([Cell(part.name), tables.name_cell(results, method), *cells])
            marks = _marked(study.columns, cells) | {"tuned": method in results.experiment.tuned}
            records.append({"data": part.name} | record | marks)
    header = ["Data", "Method", *map(tables.column_label, study.columns)]
    lost = [f"On {part.name}, no method gave a result." for part in study.parts if part not in found]
    caption = " ".join([_caption(found, _marks(found, study.columns), with_methods=True), *lost])
    grid = Grid(header, rows, caption, label="study")
    return Table(pd.DataFrame(records), grid)


def _marked(columns: list[tables.Column], cells: list[Cell]) -> dict[str, str]:
    by_name = {column.name: cell for column, cell in zip(columns, cells, strict=True) if isinstance(column, Metric)}
    return {
        "best": " ".join(name for name, cell in by_name.items() if cell.best),
        "tied": " ".join(name for name, cell in by_name.items() if cell.tied),
    }


def metric_grids(study: Study, found: Found, table: Grid) -> list[Grid]:
    """The results table turned about: for each of its columns, a row a method and a column a data set."""
    names = [part.name for part in found]
    methods = list(dict.fromkeys(row[1].text for row in table.rows))
    grids = []
    for index, column in enumerate(study.columns):
        cells = {(row[0].text, row[1].text): row[2 + index] for row in table.rows}
        rows = [[Cell(method), *(cells.get((name, method), Cell.of(None)) for name in names)] for method in methods]
        rows = [row for row in rows if any(cell.text != UNDEFINED for cell in row[1:])]
        caption = _caption(found, f"{tables.column_label(column)}. {_marks(found, [column])}", with_methods=True)
        grids.append(Grid(["Method", *names], rows, caption, label=f"study-{index + 1}"))
    return grids


def significance_table(study: Study, found: Found) -> Table:
    """The frame has every pair. People get each method against the best, since the pairs run to many pages."""
    frames = []
    rows = []
    for part, results in found.items():
        for metric in measurable(study, results):
            pairs = pd.DataFrame(results.pairs(metric, part.config) if metric.testable else {})
            if pairs.empty:
                continue
            frames.append(_led_by(pairs, data=part.name, metric=metric.name))
            best = results.best(metric, part.config, among=dict.fromkeys([*pairs["a"], *pairs["b"]]))[:1]
            with_best = pairs[pairs["a"].isin(best) | pairs["b"].isin(best)]
            grid = tables.significance_grid(results, with_best, metric, part.config)
            rows += [[Cell(part.name), Cell(metric.label), *row] for row in grid.rows]
    tests = tables.tests_explained(*found.values())
    what = f"Each method against the best: A minus B, {tests} The correction is over all pairs."
    grid = Grid(["Data", "Metric", *tables.PAIR_HEADER], rows, _caption(found, what), label="study-tests")
    return Table(_joined(frames), grid)


def tuning_table(study: Study, found: Found) -> Table:
    def table(part: Part, results: Comparison) -> Table:
        metrics = measurable(study, results) or results.rating_metrics
        return Table(against_defaults(results, metrics, part.config), tuning_grid(results, part.config, metrics))

    return _of_tuned(found, table, DEFAULTS_EXPLAINED, "study-tuning")


def chosen_table(study: Study, found: Found) -> Table:
    def table(part: Part, results: Comparison) -> Table:
        return Table(chosen_frame(results), chosen_grid(results))

    return _of_tuned(found, table, CHOSEN_EXPLAINED, "study-chosen")


def _of_tuned(found: Found, make: Callable[[Part, Comparison], Table], what: str, label: str) -> Table:
    made = {part.name: make(part, results) for part, results in found.items() if results.experiment.tuned}
    header = next((table.grid.header for table in made.values()), [])
    rows = [[Cell(name), *row] for name, table in made.items() for row in table.grid.rows]
    frame = _joined([_led_by(table.frame, data=name) for name, table in made.items()])
    return Table(frame, Grid(["Data", *header], rows, _caption(found, what), label=label))


def _led_by(frame: pd.DataFrame, **columns: str) -> pd.DataFrame:
    return frame.assign(**columns)[[*columns, *frame.columns]]


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["data"])


def _marks(found: Found, columns: list[tables.Column]) -> str:
    metrics = tables.metrics_among(columns)
    sentences = [tables.marks_explained(metrics, *found.values()), "Each data set has its own best."] if metrics else []
    if tables.FIT_SECONDS in columns:
        sentences.append(tables.FIT_EXPLAINED)
    return " ".join(sentences)


def _caption(found: Found, what: str, with_methods: bool = False) -> str:
    """Data sets that were treated alike share a sentence."""
    by_setting: dict[str, list[str]] = {}
    notes = []
    for part, results in found.items():
        about = results.ratings.about
        line = tables.setting_line(results).removeprefix(about.title)
        by_setting.setdefault(f"{line}; {part.config}.", []).append(part.name + " (synthetic)" * about.synthetic)
        if with_methods:
            notes += tables.method_notes(results) + tables.echo_notes(results)
            notes += [
                f"On {part.name}, {name} gave no result." for name in results.failures if name not in results.runs
            ]
    settings = [", ".join(names) + setting for setting, names in by_setting.items()]
    return " ".join([what, *settings, *dict.fromkeys(notes)])
