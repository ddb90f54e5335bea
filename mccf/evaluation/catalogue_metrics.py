"""The metrics of whole-catalogue lists. To add one, write its class and put it in CATALOGUE_METRICS."""

from collections.abc import Collection, Sequence

import numpy as np

from mccf.evaluation.base import UNDEFINED, ByUser, Measurement, Metric, Terms
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.ranked_lists import discounts
from mccf.evaluation.top_n_scorer import TopNScorer


class CatalogueMetric(Metric):
    """A figure of the top K of all the items that each user has not rated in training."""

    needs_catalogue = True
    depends_on: Collection[str] = ("k", "threshold", "min_items")


class FindingMetric(CatalogueMetric):
    """A ratio to whose numerator only the users add whose list finds a test item. Its figure reads only those."""

    def count(self, fold: TopNScorer, config: EvalConfig) -> int:
        """The sum of the denominators of `terms`."""
        return fold.users_who_like(config)

    def measure(self, fold: TopNScorer, config: EvalConfig) -> Measurement:
        total = self.terms(fold.reached, config)[1].sum() if fold.reached else 0
        return Measurement.ratio(total, self.count(fold, config))

    def by_user(self, folds: Sequence[TopNScorer], config: EvalConfig, n_users: int) -> ByUser:
        return self._ratios_by_user(folds, config, n_users)


class CatalogueRecall(FindingMetric):
    name = "catalogue_recall"
    label = "Catalogue recall"
    help = "The share of a user's relevant test items in their top K of all items"
    featured = True
    headline = "makes the best lists"

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        return fold.mean_terms(fold.hits(config) / np.maximum(fold.relevant(config), 1), config)


class CatalogueNDCG(FindingMetric):
    name = "catalogue_NDCG"
    label = "Catalogue NDCG"
    help = "NDCG of the top K of all the items that the user has not rated"

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        hit = fold.is_hit(config)
        gains = np.zeros(len(hit))
        gains[hit] = 1 / np.log2(fold.ranks[hit] + 1)
        depth = np.clip(fold.relevant(config), 1, config.k)
        best = discounts(depth.max()).cumsum()[depth - 1]
        return fold.mean_terms(fold.sum_by_user(gains) / best, config)


class HitRate(FindingMetric):
    name = "hit_rate"
    label = "Hit rate"
    help = "Of the users with a relevant test item, the share who have one in their top K of all items"
    shows_count = False

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        return fold.mean_terms(fold.hits(config) > 0, config)


class CataloguePrecision(FindingMetric):
    name = "catalogue_precision"
    label = "Catalogue precision"
    help = "The relevant test items in a user's top K of all items, over K"
    shows_count = False

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        return fold.mean_terms(fold.hits(config) / config.k, config)


class Regret(FindingMetric):
    name = "regret"
    label = "Regret"
    help = "Of the test items that a user rated below the middle of the scale, the share in their top K of all items"
    lower_is_better = True
    depends_on = ("k", "min_items")
    note = "Lower regret is better, but a list that finds nothing has none, so read it beside recall."

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        listed = fold.sum_by_user(fold.is_disliked & (fold.ranks <= config.k))
        return fold.mean_terms(listed / np.maximum(fold.disliked, 1), config, among=fold.disliked > 0)

    def count(self, fold: TopNScorer, config: EvalConfig) -> int:
        return int(np.count_nonzero((fold.disliked > 0) & fold.has_enough_items(config)))


class FoundRating(FindingMetric):
    name = "found_rating"
    label = "Found rating"
    help = "The mean true rating of the test items that are in their user's top K of all items, liked or not"
    counted = "ratings"
    depends_on = ("k", "min_items")

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        is_found = fold.ranks <= config.k
        found = fold.sum_by_user(is_found)
        totals = fold.sum_by_user(fold.truth * is_found)
        kept = (found > 0) & fold.has_enough_items(config)
        return fold.test_users[kept], totals[kept], found[kept]

    def count(self, fold: TopNScorer, config: EvalConfig) -> int:
        return int(self.terms(fold.reached, config)[2].sum()) if fold.reached else 0


class Novelty(CatalogueMetric):
    name = "novelty"
    label = "Novelty"
    help = "How little known the top K items are: the mean of -log2 of the share of training users who rated each"
    depends_on = ("k", "min_items")

    def measure(self, fold: TopNScorer, config: EvalConfig) -> Measurement:
        if "item_share" not in fold.arrays:  # a run from 0.2.0
            return UNDEFINED
        return super().measure(fold, config)

    def by_user(self, folds: Sequence[TopNScorer], config: EvalConfig, n_users: int) -> ByUser:
        return self._ratios_by_user(folds, config, n_users)

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        top = fold.lists[:, : config.k]
        is_listed = top >= 0
        shares = np.where(is_listed, fold.arrays["item_share"][top], 1)
        lengths = is_listed.sum(axis=1)
        by_list = -np.log2(shares).sum(axis=1) / np.maximum(lengths, 1)
        return fold.mean_terms(by_list[fold.list_of_user], config, among=lengths[fold.list_of_user] > 0)


class Coverage(CatalogueMetric):
    name = "coverage"
    label = "Coverage"
    help = "The share of the items that are in somebody's top K"
    counted = "items"
    depends_on = ("k",)
    testable = False  # it is no sum over users
    featured = True
    shows_count = False

    def measure(self, fold: TopNScorer, config: EvalConfig) -> Measurement:
        return Measurement.ratio(np.count_nonzero(fold.best_ranks <= config.k), fold.n_items)


CATALOGUE_METRICS = (
    CatalogueRecall(),
    CatalogueNDCG(),
    HitRate(),
    CataloguePrecision(),
    Regret(),
    FoundRating(),
    Novelty(),
    Coverage(),
)
