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
from mccf.models.base import Model

if TYPE_CHECKING:
    from mccf.experiments.comparison import Comparison

MAX_TRIALS = 1_000
FOR_RATINGS = "RMSE"
FOR_LISTS = "catalogue_recall"
_NO_AIM = ("novelty", "coverage", "regret", "found_rating")  # a useless list can be the best by each of these
_CHOSEN = ["method", "seed", "fold", "settings", "metric", "validation", "default_validation", "trials", "seconds"]


def tuned(specs: list[MethodSpec], trials: int | None, metric: str | None = None) -> list[MethodSpec]:
    """Each method that has something to search gets the same number of trials."""
    if trials is None or whole_number("`tune=`", trials, 0, MAX_TRIALS) == 0:
        if metric:
            raise MccfError("`tune_for=` needs a number of trials in `tune=`.")
        return specs
    if metric and not isinstance(metric, str):
        raise MccfError("`tune_for=` takes the name of a built-in metric, such as 'RMSE'.")
    if metric and original(find_metric(metric)).name in _NO_AIM:
        raise MccfError(f"Useless lists can have the best {metric}, so it is nothing to tune for. Try {FOR_LISTS}.")
    return [replace(spec, tuning=Tuning(int(trials), _aim(spec, metric))) if spec.space else spec for spec in specs]


def _aim(spec: MethodSpec, metric: str | None) -> str:
    """A method that only ranks has no error to lower, so it is tuned for its lists."""
    if metric and (spec.model.predicts_ratings or not find_metric(metric).needs_ratings):
        return metric
    return usual_metric(spec.model)


def usual_metric(model: Model) -> str:
    """What a method is judged by unless a metric is given."""
    return FOR_LISTS if model.ranks_by_chance or not model.predicts_ratings else FOR_RATINGS


def chosen(results: "Comparison") -> pd.DataFrame:
    """A row a method and fold. A method that was not tuned has no chosen settings."""
    rows = []
    for method, runs in results.runs.items():
        for run in runs:
            row: dict[str, Any] = {"method": method, "seed": run.job["seed"], "fold": run.job["fold"] + 1}
            rows.append(row | {"settings": {}, "trials": 0} | _search_of(run.job))
    return pd.DataFrame(rows, columns=_CHOSEN)


def _search_of(job: dict[str, Any]) -> dict[str, Any]:
    if not job.get("tuning"):
        return {}
    trials = job["trials"]
    settings = job["tuning"]["defaults"] | job["chosen"]
    return {
        "settings": {name: tuple(value) if isinstance(value, list) else value for name, value in settings.items()},
        "metric": job["tuning"]["metric"],
        "validation": next(own["score"] for own in trials if own["settings"] == job["chosen"]),
        "default_validation": trials[0]["score"],
        "trials": len(trials),
        "seconds": sum(own["seconds"] for own in trials),
    }


def against_defaults(results: "Comparison", metrics: Iterable[Metric | str], config: EvalConfig) -> pd.DataFrame:
    """A row a tuned method and metric, on the test rows."""
    rows = []
    defaults = results.defaults
    for metric in map(find_metric, metrics):
        for method in results.runs:
            if defaults is not None and method in defaults.runs:
                before, after = (own.summary(method, metric, config).mean for own in (defaults, results))
                rows.append((method, metric.name, before, after, after - before))
    return pd.DataFrame(rows, columns=["method", "metric", "default", "tuned", "change"])
