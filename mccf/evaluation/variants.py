"""Variants of a metric: at a K of its own, as in NDCG@5, or over returning or cold users alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

from mccf.errors import MccfError, whole_number
from mccf.evaluation.base import UNDEFINED, ByUser, Linearised, Measurement, Metric
from mccf.evaluation.catalogue_metrics import CATALOGUE_METRICS
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.metrics import METRICS
from mccf.evaluation.top_n_scorer import TopNScorer
from mccf.messages import Text

Ks = int | Iterable[int]
Other = TypeVar("Other")

EVERYONE = "everyone"
# Users with and without ratings in training. Cold users share one list, so a mean over both groups blurs.
GROUPS = ("returning", "strangers")
PEOPLE = (EVERYONE, *GROUPS)


class Variant(Metric):
    """A metric that narrows a base metric, and is described and pooled as that one is."""

    def __init__(self, base: Metric, name: str, label: str) -> None:
        self.base = base
        self.name = name
        self.label = label
        self.help = base.help
        self.lower_is_better = base.lower_is_better
        self.counted = base.counted
        self.needs_ratings = base.needs_ratings
        self.needs_criteria = base.needs_criteria
        self.needs_catalogue = base.needs_catalogue
        self.depends_on = base.depends_on
        self.testable = base.testable

    def pool(self, figures: Sequence[Measurement]) -> Measurement:
        return self.base.pool(figures)


def original(metric: Metric) -> Metric:
    """Return the metric that a variant, or a variant of a variant, is based on."""
    return original(metric.base) if isinstance(metric, Variant) else metric


@dataclass(frozen=True)
class SeveralKs(EvalConfig):
    """A view with several Ks. Whatever has room for only one, such as a chart, reads `k`, the first."""

    several: tuple[int, ...] = ()

    @property
    def ks(self) -> tuple[int, ...]:
        return self.several


def config_for(k: Ks, threshold: float, protocol: str, min_items: int) -> EvalConfig:
    """Return the view for one K or for several."""
    if isinstance(k, str) or not isinstance(k, Iterable):
        return EvalConfig(k, threshold, protocol, min_items)
    checked = [whole_number("k", length, 1) for length in k]
    ks = tuple(dict.fromkeys(checked))
    if not ks:
        raise MccfError(Text("Give at least one K in {k}."))
    return SeveralKs(ks[0], threshold, protocol, min_items, ks)


class AtK(Variant):
    """A metric at its own K, whatever the view's is."""

    def __init__(self, base: Metric, k: int) -> None:
        super().__init__(base, f"{base.name}@{k}", f"{base.label}@{k}")
        self.k = k
        self.depends_on = tuple(option for option in base.depends_on if option != "k")

    def measure(self, fold: Any, config: EvalConfig) -> Measurement:
        return fold.measure(self.base, replace(config, k=self.k))

    def linearise(self, fold: Any, config: EvalConfig) -> Linearised:
        return self.base.linearise(fold, replace(config, k=self.k))

    def by_user(self, folds: Sequence[Any], config: EvalConfig, n_users: int) -> ByUser:
        return self.base.by_user(folds, replace(config, k=self.k), n_users)


_cached_at_k = lru_cache(256)(AtK)  # figures and tests are remembered by the object


def at_k(metric: Metric, k: int) -> Metric:
    """Return the metric at a fixed K."""
    if "k" not in metric.depends_on:
        raise MccfError(f"{metric.name} doesn't depend on K, so there is no {metric.name}@{k}.")
    return _cached_at_k(metric, k) if metric in METRICS.values() else AtK(metric, k)


def at_each_k(columns: Iterable[Metric | Other], config: EvalConfig) -> list[Metric | Other]:
    """Replace each metric that reads K by one for each of the view's Ks. Other columns stay as they are."""
    by_name: dict[Any, Metric | Other] = {}
    for column in columns:
        if not isinstance(column, Metric):
            by_name[column] = column
        elif isinstance(config, SeveralKs) and "k" in column.depends_on:
            for k in config.ks:
                variant = at_k(column, k)
                by_name[variant.name] = variant
        else:
            by_name[column.name] = column
    return list(by_name.values())


class GroupMetric(Variant):
    """A metric of whole-catalogue lists, over one of the GROUPS alone."""

    def __init__(self, base: Metric, group: str) -> None:
        super().__init__(base, f"{base.name}_{group}", f"{base.label} ({group})")
        self.group = group

    def measure(self, fold: TopNScorer, config: EvalConfig) -> Measurement:
        part = self._part(fold)
        return UNDEFINED if part is None else part.measure(self.base, config)

    def linearise(self, fold: TopNScorer, config: EvalConfig) -> Linearised:
        return self.base.linearise(self._part(fold), config)

    def by_user(self, folds: Sequence[TopNScorer], config: EvalConfig, n_users: int) -> ByUser:
        return self.base.by_user([self._part(fold) for fold in folds], config, n_users)

    def _part(self, fold: TopNScorer) -> TopNScorer | None:
        return fold.returning if self.group == "returning" else fold.cold_users


_BUILT_IN = [GroupMetric(metric, group) for metric in CATALOGUE_METRICS for group in GROUPS]
GROUP_METRICS = {metric.name: metric for metric in _BUILT_IN}


def for_people(metric: Metric, people: str) -> Metric:
    """Return the metric over one of PEOPLE."""
    if people == EVERYONE:
        return metric
    if metric in CATALOGUE_METRICS:  # figures and tests are remembered by the object
        return GROUP_METRICS[f"{metric.name}_{people}"]
    return GroupMetric(metric, people)
