"""The built-in metrics of each user's test items. To add one, write its class here under `@built_in`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mccf.evaluation.base import ByUser, Linearised, Measurement, Metric, RatingMetric, Terms, registering
from mccf.evaluation.catalogue_metrics import CATALOGUE_METRICS
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.list_scorer import ListScorer, RankTerm
from mccf.evaluation.ranked_lists import ByRank, Formula, Ranks, discounts
from mccf.evaluation.scorers import join_terms

_TEST_ITEM_METRICS: list[Metric] = []
built_in = registering(_TEST_ITEM_METRICS)


@built_in
class MAE(RatingMetric):
    help = "Mean absolute error of the best guess at the rating"
    featured = True
    headline = "has the lowest error"
    note = "MAE reads a method's best guess, not its expected rating."

    def loss(self, truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        return np.abs(prediction - truth)


@built_in
class RMSE(RatingMetric):
    help = "Root mean squared error of the expected rating"
    reads = "expected"
    featured = True
    shows_count = False

    def loss(self, truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        return (prediction - truth) ** 2

    def measure(self, fold: ListScorer, config: EvalConfig) -> Measurement:
        square, n = super().measure(fold, config)
        return Measurement(math.sqrt(square), n)

    def linearise(self, fold: ListScorer, config: EvalConfig) -> Linearised:
        square, users, errors = super().linearise(fold, config)
        root = math.sqrt(square)
        return Linearised(root, users, errors / (2 * root) if root else errors)

    def pool(self, figures: Sequence[Measurement]) -> Measurement:
        square, n = super().pool([Measurement(root**2, n) for root, n in figures])
        return Measurement(math.sqrt(square), n)

    def by_user(self, folds: Sequence[ListScorer], config: EvalConfig, n_users: int) -> ByUser:
        return np.sqrt(self._ratios_by_user(folds, config, n_users))


class RankMetric(Metric):
    """A mean over users of a figure of their top K test items, worked out for every K at once."""

    stops_at_list_end = True

    def by_rank(self, ranks: Ranks) -> ByRank:
        """Return the figure with each list cut at each rank, and whether each user counts."""
        raise NotImplementedError

    def measure(self, fold: ListScorer, config: EvalConfig) -> Measurement:
        totals = fold.rank_totals(self._formulas(), config)
        return Measurement.ratio(*totals[self.by_rank])

    def terms(self, fold: ListScorer, config: EvalConfig) -> Terms:
        users, figures = fold.rank_terms([RankTerm(self.by_rank)], self._formulas(), config)
        return users, figures, np.ones(len(users), bool)

    def by_user(self, folds: Sequence[ListScorer], config: EvalConfig, n_users: int) -> ByUser:
        return self._ratios_by_user(folds, config, n_users)

    def _formulas(self) -> tuple[Formula, ...]:
        """Return the formulas to compute together. The built-in ones share one pass over the lists."""
        return _RANK_FORMULAS if self.by_rank in _RANK_FORMULAS else (self.by_rank,)


@built_in
class Precision(RankMetric):
    name = "precision"
    label = "Precision"
    help = "Of a user's recommended test items, the share that were relevant"
    needs_ratings = True
    count_note = "Precision's is the users who are recommended anything."

    def by_rank(self, ranks: Ranks) -> ByRank:
        recommended = np.maximum(ranks.cumulative(ranks.is_recommended), 1)
        return ranks.where_defined(ranks.hits / recommended, ranks.is_recommended[ranks.firsts])


@built_in
class Recall(RankMetric):
    name = "recall"
    label = "Recall"
    help = "Of a user's relevant test items, the share that were recommended"
    needs_ratings = True

    def by_rank(self, ranks: Ranks) -> ByRank:
        return ranks.where_defined(ranks.hits / ranks.all_relevant, ranks.relevant > 0)


class FScore(Metric):
    """An F-score of the mean precision and the mean recall, in which recall counts `beta` times as much."""

    beta: int
    needs_ratings = True
    stops_at_list_end = True
    shows_count = False

    def measure(self, fold: ListScorer, config: EvalConfig) -> Measurement:
        precision = fold.measure(_PRECISION, config)
        recall = fold.measure(_RECALL, config)
        return Measurement(self._combine(precision.value, recall.value), min(precision.n, recall.n))

    def linearise(self, fold: ListScorer, config: EvalConfig) -> Linearised:
        precision, precision_users = fold.measure(_PRECISION, config)
        recall, recall_users = fold.measure(_RECALL, config)
        # The delta method: the F-score's slopes with respect to precision and to recall.
        weight = self.beta**2
        divisor = weight * precision + recall
        shared_factor = (1 + weight) / divisor**2 if divisor else 0.0
        precision_slope = shared_factor * recall**2
        recall_slope = shared_factor * weight * precision**2
        terms = [
            RankTerm(_PRECISION.by_rank, precision_slope / precision_users, precision),
            RankTerm(_RECALL.by_rank, recall_slope / recall_users, recall),
        ]
        users, errors = fold.rank_terms(terms, _RANK_FORMULAS, config)
        return Linearised(self._combine(precision, recall), users, errors)

    def by_user(self, folds: Sequence[ListScorer], config: EvalConfig, n_users: int) -> ByUser:
        precisions = _PRECISION.by_user(folds, config, n_users)
        recalls = _RECALL.by_user(folds, config, n_users)
        return self._combine(precisions, recalls)

    def _combine(self, precision: Any, recall: Any) -> Any:
        """Return the F-score of two numbers, or of two arrays."""
        divisor = self.beta**2 * precision + recall
        nonzero_divisor = divisor + (divisor == 0)
        return (1 + self.beta**2) * precision * recall / nonzero_divisor


@built_in
class F1(FScore):
    help = "The harmonic mean of the average precision and the average recall"
    beta = 1
    featured = True


@built_in
class F2(FScore):
    help = "As F1, with recall counting twice as much as precision"
    beta = 2


@built_in
class FCP(Metric):
    help = "Of the pairs that one user rated differently, the share put in the right order"
    counted = "pairs"
    depends_on = ("protocol", "min_items")

    def terms(self, fold: ListScorer, config: EvalConfig) -> Terms:
        tie_credit = 0 if config.protocol == "paper" else 0.5
        parts = []
        for lists in fold.list_blocks:
            concordant, tied, differing = lists.pairs
            credit = concordant + tie_credit * tied
            kept = (lists.sizes >= config.min_items) & (differing > 0)
            parts.append((lists.users[kept], credit[kept], differing[kept]))
        return join_terms(parts)


@built_in
class MAP(RankMetric):
    help = "Precision at each relevant rank up to K, averaged"

    def by_rank(self, ranks: Ranks) -> ByRank:
        precisions = ranks.relevance * (ranks.relevant_above + 1) / ranks.rank
        return ranks.cumulative(precisions) / ranks.ideal_hits, ranks.is_judged


@built_in
class MRR(RankMetric):
    help = "One over the rank of the first relevant item, or 0 past K"

    def by_rank(self, ranks: Ranks) -> ByRank:
        return ranks.cumulative(ranks.is_first / ranks.rank), ranks.is_judged


@built_in
class NDCG(RankMetric):
    help = "Relevant items in the top K, discounted by rank, against the best order"
    featured = True
    headline = "ranks test items best"

    def by_rank(self, ranks: Ranks) -> ByRank:
        by_depth = discounts(ranks.depth.max(initial=0))
        gain = ranks.cumulative(ranks.relevance * by_depth[ranks.rank - 1])
        ideal_gain = by_depth.cumsum()[ranks.ideal_hits - 1]
        return gain / ideal_gain, ranks.is_judged


METRICS: dict[str, Metric] = {metric.name: metric for metric in [*_TEST_ITEM_METRICS, *CATALOGUE_METRICS]}
_RANK_METRICS = {metric.name: metric for metric in METRICS.values() if isinstance(metric, RankMetric)}
_RANK_FORMULAS = tuple(metric.by_rank for metric in _RANK_METRICS.values())
_PRECISION = _RANK_METRICS["precision"]
_RECALL = _RANK_METRICS["recall"]
