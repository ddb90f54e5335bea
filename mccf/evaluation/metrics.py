"""All metrics of one set of predictions."""

import math
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from mccf.evaluation.config import METRICS, EvalConfig
from mccf.evaluation.ranked_lists import Lists, Terms

BETAS = {"F1": 1, "F2": 2}
_USUAL_DEPTH = 50
_BLOCK_ROWS = 200_000
_NEED_RATINGS = ("MAE", "RMSE", "precision", "recall", "F1", "F2")


class Measurement(NamedTuple):
    """A metric's value, NaN if undefined, and how many ratings, users or pairs it rests on."""

    value: float
    n: int

    @classmethod
    def ratio(cls, total: Any, count: Any) -> "Measurement":
        # Rounding takes off the last bits that running sums leave, so that a perfect score is 1.
        return cls(round(float(total) / float(count), 13) if count else math.nan, int(count))


class Scorer:
    """Sorts once and remembers its sums, so that a slider costs almost nothing.

    `overall` is None for a method that only ranks, and then `expected` holds its scores.
    """

    def __init__(self, users: np.ndarray, truth: np.ndarray, expected: np.ndarray, overall: np.ndarray | None) -> None:
        self.users = users
        self.truth = truth
        self.expected = expected
        self.overall = overall
        sizes = np.bincount(users)
        self.longest = int(sizes.max())
        self._alone = sizes[users] == 1
        self.figures = lru_cache(1024)(self._figures)
        self._totals = lru_cache(256)(self._sum_lists)
        self._list_terms = lru_cache(1)(
            lambda v: [own.terms(v.threshold, v.protocol, v.k) for own in self._longer_lists]
        )

    def _figures(self, config: EvalConfig) -> dict[str, Measurement]:
        k = min(config.k, self.longest)
        totals = self._totals(
            config.threshold, config.protocol, min(max(k, _USUAL_DEPTH), self.longest), config.min_items
        )
        figures = {
            name: Measurement.ratio(sums[min(k, len(sums)) - 1], count) for name, (sums, count) in totals.items()
        }
        precision = figures["precision"]
        recall = figures["recall"]
        for name, beta in BETAS.items():
            figures[name] = Measurement(f_score(precision.value, recall.value, beta), min(precision.n, recall.n))
        figures |= dict.fromkeys(_NEED_RATINGS, Measurement(math.nan, 0)) if self.overall is None else self._errors
        return {name: figures[name] for name in METRICS}

    def terms(self, metric: str, config: EvalConfig) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Users, with their parts in the metric's numerator and denominator. For RMSE, of its square."""
        if metric in ("MAE", "RMSE"):
            losses = np.abs(self.overall - self.truth) if metric == "MAE" else (self.expected - self.truth) ** 2
            return self.users, losses, np.ones(len(losses))
        parts = []
        for lists, terms in zip(self._longer_lists, self._list_terms(config), strict=True):
            values, counts = lists.concordance(config.protocol) if metric == "FCP" else terms[metric]
            kept = (lists.sizes >= config.min_items) & (counts > 0)
            parts.append((lists.users[kept], values[kept], counts[kept]))
        if metric != "FCP" and config.min_items == 1 and _lone_terms(config.protocol)[metric][1].any():
            kinds = self._lone_kinds(config.threshold)
            (values, counts) = _lone_terms(config.protocol)[metric]
            parts.append((self._lone_rows[0], values.take(kinds), counts.take(kinds)))
        users, values, counts = map(np.concatenate, zip(*parts, strict=True))
        return users, values, counts

    @cached_property
    def _errors(self) -> dict[str, Measurement]:
        absolute, squared = (float(self.terms(metric, EvalConfig())[1].mean()) for metric in ("MAE", "RMSE"))
        return {"MAE": Measurement(absolute, len(self.truth)), "RMSE": Measurement(math.sqrt(squared), len(self.truth))}

    @cached_property
    def _longer_lists(self) -> list[Lists]:
        """In blocks of users that fit the processor's cache, which halves the time for millions of rows."""
        rows = np.flatnonzero(~self._alone)
        block = (self.users[rows] % (1 + len(rows) // _BLOCK_ROWS)).astype(np.uint16)
        blocks = np.split(rows[np.argsort(block, kind="stable")], np.bincount(block).cumsum()[:-1])
        return [Lists(self.users.take(own), self.truth.take(own), self.expected.take(own)) for own in blocks]

    @cached_property
    def _lone_rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.users[self._alone], self.truth[self._alone], self.expected[self._alone]

    def _lone_kinds(self, threshold: float) -> np.ndarray:
        """Most users have one test item, and such a list is one of four kinds: relevant or not, recommended or not."""
        _, truth, expected = self._lone_rows
        return 2 * (truth >= threshold).view(np.uint8) + (expected >= threshold)

    def _sum_lists(self, threshold: float, protocol: str, deepest: int, min_items: int) -> dict[str, Any]:
        parts = [lists.totals(threshold, protocol, deepest, min_items) for lists in self._longer_lists]
        if min_items == 1:
            kinds = np.bincount(self._lone_kinds(threshold), minlength=4)
            parts.append(
                {name: (kinds @ values, kinds @ counts) for name, (values, counts) in _lone_terms(protocol).items()}
            )
        return {
            name: tuple(map(sum, zip(*(part[name] for part in parts if name in part), strict=True)))
            for name in parts[0]
        }


@cache
def _lone_terms(protocol: str) -> Terms:
    return Lists(np.arange(4), np.array([0.0, 0, 1, 1]), np.array([0.0, 1, 0, 1])).terms(1, protocol, 1)


def f_score(precision: float, recall: float, beta: float) -> float:
    return 0.0 if precision == recall == 0 else (1 + beta**2) * precision * recall / (beta**2 * precision + recall)


def criteria_mae(truth: np.ndarray, predicted: np.ndarray) -> list[Measurement]:
    """A figure a criterion, over the cells that were rated."""
    errors = np.abs(truth - predicted)
    return [
        Measurement.ratio(*parts)
        for parts in zip(np.nansum(errors, axis=0), (~np.isnan(errors)).sum(axis=0), strict=True)
    ]
