"""Paired significance tests between the methods of a comparison, and the interval of each method's figure."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mccf.evaluation.base import Metric
from mccf.evaluation.choice import MetricLike, find_metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.influence import Fold, Influence, influence
from mccf.evaluation.metrics import METRICS
from mccf.evaluation.significance import LEVEL, holm, margin, pairwise
from mccf.experiments.comparison import Comparison
from mccf.machine import parallel_map

_THREADED_RATINGS = 500_000


class _Tests(NamedTuple):
    pairs: dict[str, Any]  # the columns of `pair_tests`
    margins: dict[str, float]


def pair_tests(comparison: Comparison, metric: MetricLike, config: EvalConfig) -> pd.DataFrame:
    """Test each pair of methods that have all their folds in. The columns are those of `Results.significance`."""
    return pd.DataFrame(_tests(comparison, metric, config).pairs)


def margins(comparison: Comparison, metric: MetricLike, config: EvalConfig) -> dict[str, float]:
    """Return the half-width of the 95% interval of each method that can be tested."""
    if not find_metric(metric).testable:
        return {}
    return _tests(comparison, metric, config).margins


def tied_with(comparison: Comparison, method: str, metric: MetricLike, config: EvalConfig) -> set[str]:
    """Return the methods that a paired test can't tell from this one."""
    if not find_metric(metric).testable:
        return set()
    pairs = _tests(comparison, metric, config).pairs
    tied = set()
    for a, b, p in zip(pairs["a"], pairs["b"], pairs["p"], strict=True):
        is_significant = p < LEVEL  # false for a p that is undefined
        if method in (a, b) and not is_significant:
            tied.add(b if a == method else a)
    return tied


def best_and_tied(
    comparison: Comparison, metric: Metric, config: EvalConfig, among: Iterable[str] | None = None
) -> tuple[list[str], set[str]]:
    """Return the best methods, and the others that a paired test can't tell from them."""
    best = comparison.best(metric, config, among)
    if not best:
        return [], set()
    return best, tied_with(comparison, best[0], metric, config) - set(best)


def folds_of(comparison: Comparison, method: str, metric: Metric) -> list[Fold]:
    """Return a method's finished folds as the tests read them."""
    return [Fold(run.job["seed"], run.scorer) for run in comparison.runs_for(method, metric)]


def _tests(comparison: Comparison, metric: MetricLike, config: EvalConfig) -> _Tests:
    """Return the tests from the cache. Options that the metric can't tell apart share one entry."""
    metric = find_metric(metric)
    if metric.stops_at_list_end:
        config = replace(config, k=min(config.k, comparison.longest_list))
    config = config.keeping(metric.depends_on)
    if comparison.unfiltered is None:
        return comparison.cached(_run_tests, comparison, metric, config)
    return comparison.cached(_narrow_tests, comparison, metric, config)


def _run_tests(comparison: Comparison, metric: Metric, config: EvalConfig) -> _Tests:
    def influence_of(method: str) -> Influence | None:
        folds = folds_of(comparison, method, metric)
        if len(folds) != comparison.planned_folds:
            return None
        return influence(folds, metric, config, comparison.sampling)

    methods = list(comparison.runs)
    is_thread_safe = metric in METRICS.values()  # nothing is known of a user's metric
    if is_thread_safe and len(comparison.ratings) > _THREADED_RATINGS:
        computed = list(parallel_map(influence_of, methods))
    else:
        computed = [influence_of(method) for method in methods]

    influences = {}
    half_widths = {}
    for method, figure in zip(methods, computed, strict=True):
        if figure:
            influences[method] = figure
            half_widths[method] = margin(figure)
    return _Tests(pairwise(influences), half_widths)


def _narrow_tests(comparison: Comparison, metric: Metric, config: EvalConfig) -> _Tests:
    """Reuse the unfiltered comparison's tests. Only Holm's correction depends on which other methods there are."""
    assert comparison.unfiltered is not None
    tests = _tests(comparison.unfiltered, metric, config)
    visible = list(comparison.runs)
    is_visible = np.isin(tests.pairs["a"], visible) & np.isin(tests.pairs["b"], visible)

    pairs = {name: np.asarray(column)[is_visible] for name, column in tests.pairs.items()}
    pairs["a"] = pairs["a"].tolist()
    pairs["b"] = pairs["b"].tolist()
    pairs["p"] = holm(pairs["p_unadjusted"])
    half_widths = {method: width for method, width in tests.margins.items() if method in visible}
    return _Tests(pairs, half_widths)
