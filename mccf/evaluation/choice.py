"""Turn the names and objects that a user passes into checked metrics."""

import copy
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from mccf.errors import MccfError, check_choice
from mccf.evaluation.base import Metric
from mccf.evaluation.criteria_metrics import CRITERIA_MAE, OnCriterion
from mccf.evaluation.metrics import METRICS
from mccf.evaluation.variants import GROUP_METRICS, at_k
from mccf.messages import Text

MetricLike = str | Metric
_OTHER_COLUMNS = (
    "method",
    "seed",
    "fold",
    "folds",
    "fit_seconds",
    "restarts",
    "note",
    "settings",
    "tuned",
)
_COLUMNS_BY_USER = ("user", "ratings")
_AT_K = re.compile(r"(.+)@([1-9]\d{0,8})")


_BY_NAME = {**METRICS, **GROUP_METRICS, CRITERIA_MAE.name: CRITERIA_MAE}
_on_criterion = lru_cache(256)(OnCriterion)  # figures and tests are remembered by the object


def find_metric(metric: MetricLike, named: Mapping[str, Metric] | None = None) -> Metric:
    """Return the metric that a name such as NDCG, NDCG@5 or MAE:rooms stands for, or the metric itself.

    `named` has the user's own metrics, by the names that they were given.
    """
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, type) and issubclass(metric, Metric):
        raise MccfError(f"Pass an instance of the metric, {metric.__name__}(), not its class.")
    if not isinstance(metric, str):
        raise MccfError(f"A metric is a name or an instance of mccf.Metric, not a {type(metric).__name__}.")
    known = {**_BY_NAME, **(named or {})}
    if metric in known:
        return known[metric]
    name, colon, criterion = metric.partition(":")
    if colon:
        return _on_criterion(find_metric(name, named), criterion)
    match = _AT_K.fullmatch(metric)
    if match:
        name, k = match.groups()
        return at_k(find_metric(name, named), int(k))
    check_choice("metric", metric, [*METRICS, CRITERIA_MAE.name, *(named or {})])
    return known[metric]


def check_criteria(metric: Metric, criteria: Sequence[str]) -> None:
    """Refuse a metric of criteria that the data doesn't have."""
    if metric.needs_criteria and not criteria:
        raise MccfError(f"{metric.name} reads criteria, and this data has none.")
    if isinstance(metric, OnCriterion):
        check_choice("criterion", metric.criterion, criteria)


def named_metrics(given: Mapping[str, Any] | None) -> dict[str, Metric]:
    """Check a user's metrics or their classes, and return an instance of each that goes by its given name."""
    metrics = {}
    for name, metric in (given or {}).items():
        if name in _BY_NAME:
            raise MccfError(f"The name {name!r} is taken.", "Give your metric another.")
        instance = metric() if isinstance(metric, type) and issubclass(metric, Metric) else copy.copy(metric)
        if not isinstance(instance, Metric):
            raise MccfError(f"The metric {name!r} must be a subclass of mccf.Metric.")
        instance.name = name
        instance.check()
        metrics[name] = instance
    return metrics


def choose_metrics(metrics: Iterable[MetricLike] | MetricLike | None, top_n: bool) -> list[Metric]:
    """Check a choice of metrics, where None means the built-in ones.

    `top_n` says whether there are whole-catalogue lists to read.
    """
    if metrics is None:
        return [metric for metric in METRICS.values() if top_n or not metric.needs_catalogue]
    if isinstance(metrics, str) or not isinstance(metrics, Iterable):
        metrics = [metrics]
    chosen = []
    taken = {*_OTHER_COLUMNS, *_COLUMNS_BY_USER}
    for metric in map(find_metric, metrics):
        metric.check()
        if metric.needs_catalogue and not top_n:
            raise MccfError(
                Text("{name} reads whole-catalogue lists, which only a comparison with {top_n} has.", name=metric.name)
            )
        columns = {metric.name, f"{metric.name}_std", f"{metric.name}_n"}
        clashes = columns & taken
        if clashes:
            raise MccfError(f"Two columns would be called {min(clashes)!r}.", "Give each metric a name of its own.")
        taken |= columns
        # Figures are remembered by the object, and a user may change theirs between two calls.
        chosen.append(metric if metric in _BY_NAME.values() or isinstance(metric, OnCriterion) else copy.copy(metric))
    if not chosen:
        raise MccfError("Give at least one metric.")
    return chosen


def metric_to_test(metric: MetricLike, top_n: bool) -> Metric:
    """Return the metric for a significance test, or refuse one that has none."""
    if isinstance(metric, str) and metric not in GROUP_METRICS and not re.search("[@:]", metric):
        testable = [built_in.name for built_in in [*choose_metrics(None, top_n), CRITERIA_MAE] if built_in.testable]
        check_choice("metric to test", metric, testable)
    (chosen,) = choose_metrics([metric], top_n)
    if not chosen.testable:
        raise MccfError(f"{chosen.name} has no significance test.")
    return chosen
