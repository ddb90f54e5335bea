"""A comparison's scores taken apart: by fold, seed, slice, user, K or threshold, and by stated probability."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mccf.evaluation.base import Metric
from mccf.evaluation.choice import MetricLike
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.slices import chances, pooled, reliability
from mccf.experiments.comparison import Comparison, defined_mean
from mccf.experiments.scores import annotate


def by_fold(comparison: Comparison, metrics: list[Metric], config: EvalConfig) -> pd.DataFrame:
    """Return a row for each method and fold, with a column for each metric."""
    keys = ["method", "seed", "fold"]
    rows: dict[tuple[str, int, int], dict[str, Any]] = {}
    for method in comparison.runs:
        for metric in metrics:
            for run in comparison.runs_for(method, metric):
                key = (method, run.job["seed"], run.job["fold"] + 1)
                row = rows.setdefault(key, dict(zip(keys, key, strict=True)))
                row[metric.name] = run.scorer.measure(metric, config).value
    names = [metric.name for metric in metrics]
    return annotate(comparison, pd.DataFrame(rows.values(), columns=keys + names))


def by_seed(comparison: Comparison, method: str, metric: Metric, config: EvalConfig) -> dict[int, float]:
    """Return a method's mean over the folds of each seed."""
    values_by_seed: dict[int, list[float]] = {}
    for run in comparison.runs_for(method, metric):
        values = values_by_seed.setdefault(run.job["seed"], [])
        values.append(run.scorer.measure(metric, config).value)
    return {seed: defined_mean(values) for seed, values in values_by_seed.items()}


def by_slice(
    comparison: Comparison, by: str, metric: Metric, config: EvalConfig, methods: Iterable[str] | None = None
) -> pd.DataFrame:
    """Return a row for each slice: its number of ratings, then a column for each method that can have the metric."""
    by = comparison.slicer.find(by)
    scores = {}
    sizes = pd.Series(dtype=int)
    for method in comparison.runs if methods is None else methods:
        runs = comparison.runs_for(method, metric)
        if not runs or not runs[0].scorer.allows(metric):
            continue
        values = {}
        counts = {}
        for name, folds in comparison.slicer.slices(runs, by):
            measurements = [fold.scorer.measure(metric, config) for fold in folds]
            values[name] = metric.pool(measurements).value
            counts[name] = sum(len(fold.scorer.users) for fold in folds)
        scores[method] = pd.Series(values)
        if sum(counts.values()) > sizes.sum():  # an unfinished method has fewer
            sizes = pd.Series(counts)
    frame = pd.concat([sizes.rename("ratings"), pd.DataFrame(scores)], axis=1)
    return frame.rename_axis(by)


def user_scores(comparison: Comparison, method: str, metric: Metric, config: EvalConfig) -> np.ndarray:
    """Return a method's score for each user code, which is NaN for a user who has none."""
    config = config.keeping(metric.depends_on)
    scorers = [run.scorer for run in comparison.runs_for(method, metric)]
    defined = [scorer for scorer in scorers if scorer.measure(metric, config).n]
    return metric.by_user(defined, config, comparison.ratings.n_users)


def by_user(comparison: Comparison, metrics: Iterable[MetricLike] | None, config: EvalConfig) -> pd.DataFrame:
    """Return a row for each method and tested user. The default metrics are all that one user can have."""
    if metrics is None:
        metrics = [metric for metric in comparison.choose_metrics() if metric.testable]
    chosen = comparison.choose_metrics(metrics, config)
    ratings = comparison.ratings

    frames = []
    for method, runs in comparison.runs.items():
        counts = np.bincount(pooled(runs, "users"), minlength=ratings.n_users)
        tested = np.flatnonzero(counts)
        columns = {"method": method, "user": ratings.user_ids.take(tested), "ratings": counts[tested]}
        for metric in chosen:
            columns[metric.name] = user_scores(comparison, method, metric, config)[tested]
        frames.append(pd.DataFrame(columns))
    return annotate(comparison, pd.concat(frames, ignore_index=True))


def metric_curves(
    comparison: Comparison, metric: Metric, config: EvalConfig, option: str, values: list[Any]
) -> pd.DataFrame:
    """Return each method's mean (a column) as the option, "k" or "threshold", runs through the values (rows)."""
    configs = [replace(config, **{option: value}) for value in values]
    means = {}
    for method in comparison.runs:
        means[method] = [comparison.summary(method, metric, point).mean for point in configs]
    return pd.DataFrame(means, values)


def reliabilities(comparison: Comparison, threshold: float) -> dict[str, pd.DataFrame]:
    """For each method that states probabilities, bin its chances of reaching the threshold against what happened."""
    bins = {}
    for method in comparison.methods_with("probabilities"):
        runs = comparison.runs[method]
        is_relevant = pooled(runs, "truth") >= threshold
        bins[method] = reliability(chances(runs, threshold), is_relevant)
    return bins
