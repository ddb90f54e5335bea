"""Several Ks in one table: a column such as NDCG@5 for each metric that reads K."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

from mccf.errors import MccfError, whole_number
from mccf.evaluation.base import ByUser, Linearised, Measurement, Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.metrics import METRICS
from mccf.evaluation.variant import Variant

Ks = int | Iterable[int]
Other = TypeVar("Other")


@dataclass(frozen=True)
class SeveralKs(EvalConfig):
    """What has room for only one K, such as a chart, reads `k`, the first of them."""

    several: tuple[int, ...] = ()

    @property
    def ks(self) -> tuple[int, ...]:
        return self.several


def config_for(k: Ks, threshold: float, protocol: str, min_items: int) -> EvalConfig:
    if isinstance(k, str) or not isinstance(k, Iterable):
        return EvalConfig(k, threshold, protocol, min_items)
    ks = tuple(dict.fromkeys(whole_number("k", each, 1) for each in k))
    if not ks:
        raise MccfError("Give at least one K in `k=`.")
    return SeveralKs(ks[0], threshold, protocol, min_items, ks)


class AtK(Variant):
    """A metric at its own K, whatever the view's is."""

    def __init__(self, whole: Metric, k: int) -> None:
        super().__init__(whole, f"{whole.name}@{k}", f"{whole.label}@{k}")
        self.k = k
        self.depends_on = tuple(option for option in whole.depends_on if option != "k")

    def measure(self, fold: Any, config: EvalConfig) -> Measurement:
        return fold.measure(self.whole, replace(config, k=self.k))

    def linearise(self, fold: Any, config: EvalConfig) -> Linearised:
        return self.whole.linearise(fold, replace(config, k=self.k))

    def by_user(self, folds: Sequence[Any], config: EvalConfig, n_users: int) -> ByUser:
        return self.whole.by_user(folds, replace(config, k=self.k), n_users)


_remembered = lru_cache(256)(AtK)  # figures and tests are remembered by the object


def at_k(metric: Metric, k: int) -> Metric:
    if "k" not in metric.depends_on:
        raise MccfError(f"{metric.name} doesn't depend on K, so there is no {metric.name}@{k}.")
    return _remembered(metric, k) if metric in METRICS.values() else AtK(metric, k)


def at_each_k(columns: Iterable[Metric | Other], config: EvalConfig) -> list[Metric | Other]:
    """With several Ks, each metric that reads K becomes one for each. Other columns stay as they are."""
    spread: dict[Any, Metric | Other] = {}
    for column in columns:
        if not isinstance(column, Metric):
            spread[column] = column
        elif isinstance(config, SeveralKs) and "k" in column.depends_on:
            spread |= {own.name: own for own in (at_k(column, k) for k in config.ks)}
        else:
            spread[column.name] = column
    return list(spread.values())
