"""Give methods a budget of trials, and read what their searches chose."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from mccf.errors import MccfError, whole_number
from mccf.evaluation.base import Metric
from mccf.evaluation.choice import find_metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.variant import original
from mccf.experiments.methods import MethodSpec, Tuning
from mccf.messages import Text
from mccf.models.base import Model

if TYPE_CHECKING:
    from mccf.experiments.comparison import Comparison

MAX_TRIALS = 1_000
RATING_OBJECTIVE = "RMSE"
LIST_OBJECTIVE = "catalogue_recall"
_NOT_OBJECTIVES = ("novelty", "coverage", "regret", "found_rating")  # a useless list can be the best by each of these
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


def tuned(methods: list[MethodSpec], trials: int | None, metric: str | None = None) -> list[MethodSpec]:
    """Give the same number of trials to each method that has settings to search."""
    if trials is not None:
        trials = whole_number(Text("{tune}"), trials, 0, MAX_TRIALS)
    if not trials:
        if metric:
            raise MccfError(Text("{tune_for} needs a number of trials in {tune}."))
        return methods
    if metric and not isinstance(metric, str):
        raise MccfError(Text("{tune_for} takes the name of a built-in metric, such as 'RMSE'."))
    if metric and not is_objective(metric):
        cause = f"Useless lists can have the best {metric}, so it is nothing to tune for."
        raise MccfError(cause, f"Try {LIST_OBJECTIVE}.")

    budgeted = []
    for method in methods:
        if method.search_space:
            method = replace(method, tuning=Tuning(trials, _objective(method.model, metric)))
        budgeted.append(method)
    return budgeted


def is_objective(metric: str) -> bool:
    """Return whether a search may optimise this metric."""
    return original(find_metric(metric)).name not in _NOT_OBJECTIVES


def default_objective(model: Model) -> str:
    """Return the metric by which a method is judged unless the user names one."""
    is_for_lists = model.ranks_by_chance or not model.predicts_ratings
    return LIST_OBJECTIVE if is_for_lists else RATING_OBJECTIVE


def _objective(model: Model, metric: str | None) -> str:
    """Return the metric to tune for. A method that only ranks has no error to lower, so it keeps its default."""
    if not metric:
        return default_objective(model)
    if find_metric(metric).needs_ratings and not model.predicts_ratings:
        return default_objective(model)
    return metric


def chosen(results: "Comparison") -> pd.DataFrame:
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


def against_defaults(results: "Comparison", metrics: Iterable[Metric | str], config: EvalConfig) -> pd.DataFrame:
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
