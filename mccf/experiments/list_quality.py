"""How good the whole-catalogue lists are: for everyone, and for returning people and strangers apart."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from mccf.errors import MccfError
from mccf.evaluation.base import Metric
from mccf.evaluation.catalogue_metrics import CATALOGUE_METRICS
from mccf.evaluation.choice import MetricLike
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.cutoffs import at_each_k
from mccf.evaluation.people import EVERYONE, PEOPLE, for_people
from mccf.experiments.comparison import Comparison, summary_columns


def list_metrics(results: Comparison, metrics: Iterable[MetricLike] | None = None) -> list[Metric]:
    """Checked metrics, all of whole-catalogue lists. The default is all of ours."""
    chosen = results.choose_metrics(CATALOGUE_METRICS if metrics is None else metrics)
    for metric in chosen:
        if not metric.needs_catalogue:
            raise MccfError(f"{metric.name} is no metric of whole-catalogue lists. Read it with table().")
    return chosen


def list_figures(
    results: Comparison, method: str, people: str, config: EvalConfig, metrics: list[Metric]
) -> dict[str, Any]:
    """Each metric's mean, `_std` and `_n` for these people, under the metric's own name."""
    summaries = {
        metric.name: results.summary(method, for_people(metric, people), config)
        for metric in at_each_k(metrics, config)
    }
    means, details = summary_columns(summaries)
    return means | details


def list_frame(results: Comparison, config: EvalConfig, metrics: list[Metric]) -> pd.DataFrame:
    """A row for each of PEOPLE and each method that has lists."""
    if not results.top_n_runs:
        raise MccfError("No method's whole-catalogue lists are in.")
    rows = []
    for people in PEOPLE:
        for method in results.top_n_runs:
            figures = list_figures(results, method, people, config, metrics)
            note = results.status(method, of_lists=True).note
            rows.append({"people": people, "method": method, **figures, "note": note})
    return results.with_settings(pd.DataFrame(rows))


def people_present(results: Comparison) -> list[str]:
    """Those of PEOPLE whom some fold tests, as far as its run can tell."""
    scorers = [run.scorer for runs in results.top_n_runs.values() for run in runs]
    present = [EVERYONE]
    if any(scorer.returning for scorer in scorers):
        present.append("returning")
    if any(scorer.strangers for scorer in scorers):
        present.append("strangers")
    return present
