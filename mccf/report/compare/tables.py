"""The tables of a comparison. Each is one frame for programs, with the columns that people see of it."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.variants import EVERYONE, at_each_k, for_people, original
from mccf.experiments import breakdowns, scores, tuning
from mccf.experiments.comparison import Comparison, mean_and_deviation
from mccf.experiments.paired_tests import best_and_tied
from mccf.experiments.scores import FIT_SECONDS, Column, annotate
from mccf.report.answer import Table
from mccf.report.columns import Count, Mixed, Number, Words
from mccf.report.compare import captions
from mccf.report.compare.captions import Caption, caption, row_name
from mccf.report.grid import Cell
from mccf.settings import format_settings

SCORE = "z.4f"
DIFFERENCE = "+z.4f"
SMALLEST_P = 1e-4  # a smaller one is shown as "less than" this


def results_table(
    comparison: Comparison,
    config: EvalConfig,
    columns: Sequence[Column] | None = None,
    methods: Sequence[str] | None = None,
    *,
    people: str | None = None,
    tested: Metric | None = None,
    with_criteria: bool = True,
) -> Table:
    """Return the table with a row for each method, and the best of each column marked.

    With `people`, it is about the lists of that group. With `tested`, only that column gets significance tests.
    `with_criteria` is as for `score_records`.
    """
    columns = at_each_k(columns or comparison.choose_metrics(), config)
    methods = list(comparison.runs if methods is None else methods)
    metrics = scores.metrics_among(columns)
    measured = {metric: for_people(metric, people or EVERYONE) for metric in metrics}
    records = scores.score_records(comparison, config, list(measured.values()), methods, with_criteria)

    shown: list[Any] = [_method_column(comparison, of_lists=people is not None)]
    for column in columns:
        if not isinstance(column, Metric):
            shown.append(Number(FIT_SECONDS, column_label(column), "z.2f"))
            continue
        metric = measured[column]
        if tested is None or metric.name == tested.name:
            best, tied = best_and_tied(comparison, metric, config, methods)
        else:
            best, tied = comparison.best(metric, config, methods), set()
        shown.append(_score_column(metric.name, column, _positions(methods, best), _positions(methods, tied)))

    contents = _results_explained(comparison, columns, people, tested)
    name = "results" if people is None else "lists"
    return Table(pd.DataFrame(records), shown, caption(comparison, contents, config), name=name, latex_label=name)


def _results_explained(
    comparison: Comparison, columns: Sequence[Column], people: str | None, tested: Metric | None
) -> Caption:
    sentences: Caption = []
    if people is not None and people != EVERYONE:
        sentences.append(f"{captions.people_labels(comparison)[people]} only.")
    sentences += captions.marks_explained(scores.metrics_among(columns), comparison)
    if tested is not None:
        sentences.append(f"With this many ratings, only the chosen metric, {original(tested).label}, is tested.")
    if FIT_SECONDS in columns:
        sentences.append(captions.FIT_EXPLAINED)
    if people is None:
        sentences += captions.echo_notes(comparison)
    else:
        sentences.append(captions.people_explained(comparison))
    return sentences


def column_label(column: Column) -> str:
    """Return the heading of a column of the table of results."""
    return column.label if isinstance(column, Metric) else "Fit (s)"


def list_table(comparison: Comparison, config: EvalConfig, metrics: Sequence[Metric] | None = None) -> Table:
    """Return the list metrics of each method for each group of people, with the best marked within each group."""
    metrics = list(metrics or scores.choose_list_metrics(comparison))
    frame = scores.list_scores_by_people(comparison, config, metrics)
    labels = captions.people_labels(comparison)
    methods = list(comparison.top_n_runs)
    row_of = {key: row for row, key in enumerate(zip(frame["people"], frame["method"], strict=True))}

    shown: list[Any] = [Words("people", "Lists for", labels.__getitem__), _method_column(comparison, of_lists=True)]
    for metric in at_each_k(metrics, config):
        best_rows = []
        tied_rows = []
        for people in labels:
            best, tied = best_and_tied(comparison, for_people(metric, people), config, methods)
            best_rows += [row_of[people, method] for method in best]
            tied_rows += [row_of[people, method] for method in tied]
        shown.append(_score_column(metric.name, metric, best_rows, tied_rows))

    contents = [*captions.marks_explained(metrics, comparison), captions.people_explained(comparison)]
    tested_rows = frame.index[frame["people"].isin(list(labels))].tolist()
    about = caption(comparison, contents, config)
    return Table(frame, shown, about, name="lists", latex_label="lists", rows=tested_rows)


def counts_table(comparison: Comparison, config: EvalConfig, metrics: Sequence[Metric]) -> Table:
    """Return the number of ratings, users or pairs that each figure rests on."""
    frame = pd.DataFrame({"method": list(comparison.runs)})
    shown: list[Any] = [_label_column(comparison, "method", "Method")]
    for metric in metrics:
        key = f"{metric.name}_n"
        frame[key] = [comparison.summary(method, metric, config).n for method in comparison.runs]
        shown.append(Count(key, f"{metric.label} ({metric.counted})"))

    contents: Caption = ["Counts in an average fold.", *(metric.count_note for metric in metrics)]
    of_lists = all(metric.needs_catalogue for metric in metrics)
    return Table(annotate(comparison, frame, of_lists), shown, caption(comparison, contents, config), name="counts")


def significance_table(comparison: Comparison, pairs: pd.DataFrame, metric: Metric, config: EvalConfig) -> Table:
    """Return the table of these rows of `pair_tests`."""
    shown = [
        _label_column(comparison, "a", "A"),
        _label_column(comparison, "b", "B"),
        Number("difference", "Difference", DIFFERENCE),
        Number("low", "Low", DIFFERENCE),
        Number("high", "High", DIFFERENCE),
        Words(pairs["p"].map(_p_text), "p"),
    ]
    contents = f"{metric.label} of A minus B, {captions.tests_explained(comparison)}"
    frame = annotate(comparison, pairs, metric.needs_catalogue)
    return Table(frame, shown, caption(comparison, contents, config), name="significance")


def _p_text(p: float) -> str:
    return f"< {SMALLEST_P}" if p < SMALLEST_P else Cell.of(p).text


def seed_table(
    comparison: Comparison, metric: Metric, config: EvalConfig, methods: Sequence[str] | None = None
) -> Table:
    """Return each method's mean under each seed, then the mean and deviation of those, to show how much is luck."""
    rows = []
    for method in methods or comparison.runs:
        by_seed = breakdowns.by_seed(comparison, method, metric, config)
        row: dict[str, Any] = {"method": method}
        row |= {f"Seed {seed}": mean for seed, mean in by_seed.items()}
        row["Mean"], row["Deviation"] = mean_and_deviation(list(by_seed.values()))
        rows.append(row)
    frame = pd.DataFrame(rows)
    seeds = [name for name in frame.columns if name.startswith("Seed ")]
    headings = [*seeds, "Mean", "Deviation"]

    shown: list[Any] = [_method_column(comparison, metric.needs_catalogue)]
    shown += [Number(heading, heading, SCORE) for heading in headings]
    frame = annotate(comparison, frame[["method", *headings]], metric.needs_catalogue)
    return Table(frame, shown, caption(comparison, f"{metric.label} by seed."), name="seeds")


def slice_table(
    comparison: Comparison, sliced: Mapping[Metric, pd.DataFrame], config: EvalConfig, digits: int = 4
) -> Table:
    """Return the table of what `by_slice` gave for each metric. Several metrics come one below another."""
    stacked = pd.concat({metric.name: frame for metric, frame in sliced.items()}, names=["metric"])
    if len(sliced) == 1:
        stacked = stacked.droplevel("metric")
    methods = list(stacked.columns[1:])
    of_lists = all(metric.needs_catalogue for metric in sliced)
    headings = [str(name).capitalize() for name in [*stacked.index.names, "ratings"]]
    headings += [row_name(comparison, method, of_lists) for method in methods]

    # By position, since a method may be called "ratings" or "metric".
    frame = stacked.reset_index(allow_duplicates=True)
    shown = [Mixed(frame.iloc[:, position], heading, digits) for position, heading in enumerate(headings)]
    for fact, by_method in scores.annotations(comparison, of_lists).items():
        for method in methods:
            if by_method[method]:
                frame.insert(frame.shape[1], f"{method}_{fact}", by_method[method], allow_duplicates=True)

    labels = ", ".join(metric.label for metric in sliced)
    reads_options = any(metric.depends_on for metric in sliced)
    about = caption(comparison, f"{labels} over all folds.", config if reads_options else None)
    return Table(frame, shown, about, name="slices")


def user_table(comparison: Comparison, metrics: Iterable[Metric | str] | None, config: EvalConfig) -> Table:
    """Return each user's figures under each method."""
    frame = breakdowns.by_user(comparison, metrics, config)
    shown = [Mixed(name, name) for name in frame.columns]
    return Table(frame, shown, caption(comparison, "Each user's figures over all folds.", config), name="users")


def tuning_table(comparison: Comparison, config: EvalConfig, metrics: Sequence[Metric]) -> Table:
    """Return each tuned method beside itself with default settings, with a row for each metric."""
    frame = tuning.against_defaults(comparison, metrics, config)
    labels = {metric.name: metric.label for metric in metrics}
    shown = [
        _method_column(comparison),
        Words("metric", "Metric", labels.__getitem__),
        Number("default", "Default", SCORE),
        Number("tuned", "Tuned", SCORE),
        Number("change", "Change", DIFFERENCE),
    ]
    defined_rows = frame.dropna(subset=["default", "tuned"], how="all").index.tolist()
    about = caption(comparison, captions.DEFAULTS_EXPLAINED, config)
    return Table(annotate(comparison, frame), shown, about, name="tuning", latex_label="tuning", rows=defined_rows)


def chosen_table(comparison: Comparison) -> Table:
    """Return the settings that each search chose. The rows keep the index that they have in `tuning.chosen`."""
    every_fold = tuning.chosen(comparison)
    searches = every_fold[every_fold["trials"] > 0]
    methods = comparison.experiment.methods
    labels = {method.tuning.metric: method.tuning.objective.label for method in methods if method.tuning}
    shown = [
        _method_column(comparison),
        Number("seed", "Seed", "d"),
        Count("fold", "Fold"),
        Words("metric", "Tuned for", labels.__getitem__),
        Number("default_validation", "Default", SCORE),
        Number("validation", "Chosen", SCORE),
        Words(searches["settings"].map(_rounded_settings), "Settings"),
    ]
    frame = annotate_chosen(comparison, searches.assign(settings=searches["settings"].map(json.dumps)))
    about = caption(comparison, captions.CHOSEN_EXPLAINED)
    return Table(frame, shown, about, name="chosen", latex_label="chosen", rows=searches.index.tolist())


def annotate_chosen(comparison: Comparison, chosen: pd.DataFrame) -> pd.DataFrame:
    """Annotate rows of `tuning.chosen`, in which `settings` and `trials` already tell of the search."""
    facts = scores.annotations(comparison)
    names = {"settings": "fixed_settings", "note": "note"}
    added = {names[fact]: chosen["method"].map(facts[fact]) for fact in names if fact in facts}
    return chosen.assign(**added)


def _rounded_settings(settings: dict[str, Any]) -> str:
    rounded = {}
    for name, value in settings.items():
        rounded[name] = f"{value:.3g}" if isinstance(value, float) else value
    return format_settings(rounded) or "the defaults"


def _method_column(comparison: Comparison, of_lists: bool = False) -> Words:
    return Words("method", "Method", lambda method: row_name(comparison, method, of_lists))


def _label_column(comparison: Comparison, key: str, heading: str) -> Words:
    return Words(key, heading, comparison.labels.__getitem__)


def _score_column(key: str, metric: Metric, best: Collection[int], tied: Collection[int]) -> Number:
    return Number(key, metric.label, SCORE, spread=f"{key}_std", best=best, tied=tied, help=metric.help)


def _positions(methods: Sequence[str], marked: Collection[str]) -> list[int]:
    return [position for position, method in enumerate(methods) if method in marked]
