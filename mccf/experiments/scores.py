"""Each method's scores as rows for programs: on its predicted ratings, and on its whole-catalogue lists."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from mccf.errors import MccfError
from mccf.evaluation.base import Metric
from mccf.evaluation.choice import MetricLike
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.metrics import METRICS
from mccf.evaluation.variants import EVERYONE, PEOPLE, GroupMetric, at_each_k, for_people
from mccf.experiments.comparison import Comparison, Summary, defined_mean

FIT_SECONDS = "fit_seconds"
Column = Metric | str  # a column of the table of results. The only text is FIT_SECONDS

# The columns of an export that may name methods, each with the prefix of the columns that `annotate` adds for it.
_METHOD_COLUMNS = {"method": "", "a": "a_", "b": "b_"}


def choose_columns(comparison: Comparison, columns: Iterable[MetricLike] | MetricLike | None) -> list[Column]:
    """Check columns as `Comparison.choose_metrics` does, but let "fit_seconds" be among them, and keep its place."""
    if columns is None:
        return list(comparison.choose_metrics())
    is_single = isinstance(columns, str) or not isinstance(columns, Iterable)
    given: list[Any] = [columns] if is_single else list(columns)  # type: ignore[arg-type]
    if given == [FIT_SECONDS]:
        return [FIT_SECONDS]

    metrics = [column for column in given if column != FIT_SECONDS]
    chosen: list[Column] = list(comparison.choose_metrics(metrics))
    if FIT_SECONDS in given:
        chosen.insert(given.index(FIT_SECONDS), FIT_SECONDS)
    return chosen


def metrics_among(columns: Iterable[Column]) -> list[Metric]:
    """Return the columns that are metrics."""
    return [column for column in columns if isinstance(column, Metric)]


def list_metrics_among(metrics: Iterable[Metric]) -> list[Metric]:
    """Return the metrics of whole-catalogue lists that are not yet narrowed to one group of people."""
    return [metric for metric in metrics if metric.needs_catalogue and not isinstance(metric, GroupMetric)]


def built_in_list_metrics() -> list[Metric]:
    """Return all of our metrics of whole-catalogue lists."""
    return list_metrics_among(METRICS.values())


def choose_list_metrics(comparison: Comparison, metrics: Iterable[MetricLike] | None = None) -> list[Metric]:
    """Check metrics that must all read whole-catalogue lists. The default is all of ours."""
    chosen = comparison.choose_metrics(built_in_list_metrics() if metrics is None else metrics)
    for metric in chosen:
        if not metric.needs_catalogue:
            raise MccfError(f"{metric.name} is no metric of whole-catalogue lists. Read it with table().")
    return chosen


def fit_seconds(comparison: Comparison, method: str) -> float:
    """Return the mean time that a method took to fit one fold."""
    return defined_mean(run.header[FIT_SECONDS] for run in comparison.runs.get(method, []))


def score_records(
    comparison: Comparison,
    config: EvalConfig,
    metrics: list[Metric] | None = None,
    methods: Iterable[str] | None = None,
    with_criteria: bool = True,
) -> list[dict[str, Any]]:
    """Return the rows of `Results.table`, for all the methods or for these in their order.

    Without `with_criteria` they lack `criteria_MAE`, which takes a second to work out on millions of ratings.
    """
    if metrics is None:
        metrics = comparison.choose_metrics()
    metrics = at_each_k(metrics, config)
    of_lists = bool(metrics) and all(metric.needs_catalogue for metric in metrics)

    records = []
    for method in comparison.runs if methods is None else methods:
        runs = comparison.runs[method]
        summaries = {metric.name: comparison.summary(method, metric, config) for metric in metrics}
        record: dict[str, Any] = {"method": method, **_means(summaries)}
        if with_criteria and "criteria_MAE" not in record:
            criteria_errors = comparison.criteria_mae(method) or {}
            record["criteria_MAE"] = defined_mean(criteria_errors.values())
        record |= {
            FIT_SECONDS: fit_seconds(comparison, method),
            "folds": len(runs),
            "restarts": sum(run.diagnostics.get("restarts", 0) for run in runs),
            "note": comparison.status(method, of_lists).note,
            "settings": comparison.settings[method],
            "tuned": method in comparison.experiment.tuned,
            **_deviations_and_counts(summaries),
        }
        records.append(record)
    return records


def list_scores(
    comparison: Comparison, method: str, people: str, config: EvalConfig, metrics: list[Metric]
) -> dict[str, Any]:
    """Return each list metric's mean, `_std` and `_n` for one group of people, under the metric's plain name."""
    summaries = {}
    for metric in at_each_k(metrics, config):
        summaries[metric.name] = comparison.summary(method, for_people(metric, people), config)
    return _means(summaries) | _deviations_and_counts(summaries)


def list_scores_by_people(comparison: Comparison, config: EvalConfig, metrics: list[Metric]) -> pd.DataFrame:
    """Return a row of list metrics for each group of people and each method that has lists."""
    if not comparison.top_n_runs:
        raise MccfError("No method's whole-catalogue lists are in.")
    rows = []
    for people in PEOPLE:
        for method in comparison.top_n_runs:
            scores = list_scores(comparison, method, people, config, metrics)
            note = comparison.status(method, of_lists=True).note
            rows.append({"people": people, "method": method, **scores, "note": note})
    return annotate(comparison, pd.DataFrame(rows), of_lists=True)


def people_tested(comparison: Comparison) -> list[str]:
    """Return the groups of people that some fold's lists were tested on, as far as its run can tell."""
    runs = []
    for method_runs in comparison.top_n_runs.values():
        runs += method_runs
    tested = [EVERYONE]
    if any(run.scorer.returning for run in runs):
        tested.append("returning")
    if any(run.scorer.cold_users for run in runs):
        tested.append("strangers")
    return tested


def annotations(comparison: Comparison, of_lists: bool = False) -> dict[str, dict[str, Any]]:
    """Return what a page says in the methods' names: their changed `settings`, whether `tuned`, and any `note`.

    Each is a value by method. One that says nothing of any method is left out.
    """
    methods = list(comparison.runs)
    tuned = comparison.experiment.tuned
    facts: dict[str, dict[str, Any]] = {
        "settings": {method: comparison.settings[method] for method in methods},
        "tuned": {method: method in tuned for method in methods},
        "note": {method: comparison.status(method, of_lists).note for method in methods},
    }
    return {name: by_method for name, by_method in facts.items() if any(by_method.values())}


def annotate(comparison: Comparison, frame: pd.DataFrame, of_lists: bool = False) -> pd.DataFrame:
    """Add the `annotations` as columns to a frame that names methods, so that an export drops none of them."""
    added = {}
    for name, by_method in annotations(comparison, of_lists).items():
        for column, prefix in _METHOD_COLUMNS.items():
            if column in frame and prefix + name not in frame:
                added[prefix + name] = frame[column].map(by_method)
    return frame.assign(**added) if added else frame


def _means(summaries: dict[str, Summary]) -> dict[str, float]:
    return {name: summary.mean for name, summary in summaries.items()}


def _deviations_and_counts(summaries: dict[str, Summary]) -> dict[str, float]:
    deviations = {f"{name}_std": summary.deviation for name, summary in summaries.items()}
    counts = {f"{name}_n": summary.n for name, summary in summaries.items()}
    return deviations | counts
