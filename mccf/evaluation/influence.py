"""How much each cluster of test ratings adds to a metric's error. The clusters are what the split draws at random.

They are items when items are held out whole, and users otherwise. To first order, a metric's error is a sum of one
independent term a cluster, its *influence*.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from mccf.errors import MccfError
from mccf.evaluation.base import Linearised, Metric, RatingMetric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.metrics import METRICS
from mccf.evaluation.scorers import Scorer
from mccf.evaluation.variants import original

ITEM_GROUPS = 40
_RANKING_METRICS = [
    metric for metric in METRICS.values() if not metric.needs_catalogue and not isinstance(metric, RatingMetric)
]
# By fold, the figures that it has without each group of items. A table asks for them once for each metric.
_jackknifed: "WeakKeyDictionary[Scorer, dict[Any, dict[Metric, list[float]]]]" = WeakKeyDictionary()


class Fold(NamedTuple):
    """One fold's scorer, with the seed of its repeat."""

    seed: int  # of its repeat
    scorer: Scorer


class Sampling(NamedTuple):
    """How the test ratings were drawn."""

    n_users: int
    n_items: int = 0
    split: str = "random"

    @property
    def unit(self) -> str:
        """What the tests are clustered by."""
        return "item" if self.split == "item" else "user"

    @property
    def folds_share_no_cluster(self) -> bool:
        return self.split in ("user", "item")


class Influence(NamedTuple):
    """A metric's value, with each cluster's contribution to its sampling error."""

    value: float
    by_cluster: np.ndarray
    counted: np.ndarray  # whether each cluster has a part in the value
    counted_users: np.ndarray
    by_seed: dict[int, float]  # each repeat's own value


def influence(folds: Sequence[Fold], metric: Metric, config: EvalConfig, sampling: Sampling) -> Influence | None:
    """Return the influences on a metric's mean over the folds in which it is defined, or None if in none."""
    defined = [fold for fold in folds if fold.scorer.measure(metric, config).n]
    if not defined:
        return None
    values = defaultdict(list)
    for seed, scorer in defined:
        values[seed].append(scorer.measure(metric, config).value)
    by_seed = {seed: float(np.mean(of_folds)) for seed, of_folds in values.items()}

    by_item = sampling.unit == "item"
    base = original(metric)
    has_term_for_each_rating = isinstance(base, RatingMetric) and not base._defines("terms")
    has_term_for_each_rating &= not metric.needs_criteria  # which may be blank
    groups = None
    if by_item and not has_term_for_each_rating:
        groups = _item_groups(folds, sampling.n_items)

    total = 0.0
    by_cluster = np.zeros(sampling.n_items if by_item else sampling.n_users)
    counted_users = np.zeros(sampling.n_users, bool)
    counted = np.zeros(sampling.n_items, bool) if by_item else counted_users
    for seed, scorer in defined:
        value, users, errors = _linearised(scorer, metric, config)
        clusters = users
        if groups is not None:
            clusters, errors = _by_item_group(scorer, metric, config, groups)
        elif by_item:
            clusters, errors = _by_item(scorer.arrays["items"], errors)
        np.add.at(by_cluster, clusters, errors)
        if sampling.folds_share_no_cluster:
            # The errors are from the fold's own figure. How far that lies from the other folds' is chance too.
            members = np.unique(clusters)
            by_cluster[members] += (value - by_seed[seed]) / len(members)
        total += value
        counted[clusters] = True
        counted_users[users] = True
    by_cluster /= len(defined)
    return Influence(total / len(defined), by_cluster, counted, counted_users, by_seed)


def _linearised(scorer: Scorer, metric: Metric, config: EvalConfig) -> Linearised:
    linearised = metric.linearise(scorer, config)
    if not math.isclose(linearised.value, scorer.measure(metric, config).value, rel_tol=1e-5, abs_tol=1e-7):
        raise MccfError(
            f"{metric.name}'s terms don't add up to its figure, so a test of them would mislead. Set testable = False."
        )
    return linearised


def _by_item(items: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a fold's items and their influences, given an error for each rating.

    An item with a large share of the ratings draws the figure toward itself and so hides its own error. The
    jackknife undoes that.
    """
    codes, positions, sizes = np.unique(items, return_inverse=True, return_counts=True)
    if len(codes) == 1:
        return codes, np.zeros(1)
    changes_without = -np.bincount(positions, errors) / (1 - sizes / len(items))
    return codes, _jackknife(changes_without)


def _by_item_group(
    scorer: Scorer, metric: Metric, config: EvalConfig, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a fold's groups of items and their influences, for a metric that has no term for each rating."""
    group_of_row = groups[scorer.arrays["items"]]
    codes = np.unique(group_of_row)
    if len(codes) > 1:
        figures = np.array(_figures_without_each(scorer, metric, config, group_of_row))
        if not np.isnan(figures).any():
            return codes, _jackknife(figures)
    return codes[:1], np.zeros(1)  # the fold can't be taken apart, so it is one cluster


def _figures_without_each(scorer: Any, metric: Metric, config: EvalConfig, group_of_row: np.ndarray) -> list[float]:
    """Measure the metric with each group left out in turn. Our ranking metrics share one sort."""
    key = (config, hash(group_of_row.tobytes()))
    figures = _jackknifed.setdefault(scorer, {}).setdefault(key, {})
    if metric not in figures:
        metrics = _RANKING_METRICS if metric in _RANKING_METRICS else [metric]
        computed: dict[Metric, list[float]] = {each: [] for each in metrics}
        for group in np.unique(group_of_row):
            rest = scorer.part(np.flatnonzero(group_of_row != group))
            for each, values in computed.items():
                values.append(rest.measure(each, config).value)
        figures |= computed
    return figures[metric]


def _jackknife(figures_without: np.ndarray) -> np.ndarray:
    """Return the influences, given the figure with each cluster left out in turn."""
    clusters = len(figures_without)
    return (figures_without.mean() - figures_without) * (clusters - 1) / clusters


def _item_groups(folds: Sequence[Fold], n_items: int) -> np.ndarray:
    """Group the items, mostly within folds, so that a fold has few groups to leave out."""
    random = np.random.default_rng(0)
    items_by_fold = [np.unique(fold.scorer.arrays["items"]) for fold in folds]
    shuffled = [random.permutation(items) for items in items_by_fold]
    tested = pd.unique(np.concatenate(shuffled))
    groups = np.zeros(n_items, int)
    groups[tested] = np.arange(len(tested)) * min(ITEM_GROUPS, len(tested)) // len(tested)
    return groups
