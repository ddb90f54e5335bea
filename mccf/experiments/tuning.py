"""Read what the searches of a tuned comparison chose, and what that gained over the default settings."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from mccf.evaluation.base import Metric
from mccf.evaluation.choice import find_metric
from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison

_CHOSEN_COLUMNS = [
    "method",
    "seed",
    "fold",
    "settings",
    "metric",
    "validation",
    "default_validation",
    "trials",
    "seconds",
]


def chosen(results: Comparison) -> pd.DataFrame:
    """Return the settings that each method chose in each fold. They are empty for a method that was not tuned."""
    rows = []
    for method, runs in results.runs.items():
        for run in runs:
            job = run.job
            row = {"method": method, "seed": job["seed"], "fold": job["fold"] + 1, "settings": {}, "trials": 0}
            if job.get("tuning"):
                row |= _search_outcome(job)
            rows.append(row)
    return pd.DataFrame(rows, columns=_CHOSEN_COLUMNS)


def _search_outcome(job: dict[str, Any]) -> dict[str, Any]:
    trials = job["trials"]
    best_trial = next(trial for trial in trials if trial["settings"] == job["chosen"])
    settings = job["tuning"]["defaults"] | job["chosen"]
    for name, value in settings.items():
        if isinstance(value, list):  # layer widths, which JSON stored as a list
            settings[name] = tuple(value)
    return {
        "settings": settings,
        "metric": job["tuning"]["metric"],
        "validation": best_trial["score"],
        "default_validation": trials[0]["score"],
        "trials": len(trials),
        "seconds": sum(trial["seconds"] for trial in trials),
    }


def against_defaults(results: Comparison, metrics: Iterable[Metric | str], config: EvalConfig) -> pd.DataFrame:
    """Return each tuned method's test figures beside those with its default settings, in a row for each metric."""
    rows = []
    defaults = results.defaults
    for metric in map(find_metric, metrics):
        for method in results.runs:
            if defaults is None or method not in defaults.runs:
                continue
            before = defaults.summary(method, metric, config).mean
            after = results.summary(method, metric, config).mean
            rows.append((method, metric.name, before, after, after - before))
    return pd.DataFrame(rows, columns=["method", "metric", "default", "tuned", "change"])
