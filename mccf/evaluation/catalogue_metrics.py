"""The built-in metrics of whole-catalogue lists. To add one, write its class here under `@built_in`."""

from collections.abc import Collection, Sequence

import numpy as np

from mccf.evaluation.base import UNDEFINED, ByUser, Measurement, Metric, Terms, registering
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.ranked_lists import discounts
from mccf.evaluation.top_n_scorer import TopNScorer
from mccf.ranking import shared_between_lists

CATALOGUE_METRICS: list[Metric] = []
built_in = registering(CATALOGUE_METRICS)


class CatalogueMetric(Metric):
    """A figure of the top K of all the items that each user has not rated in training."""

    needs_catalogue = True
    depends_on: Collection[str] = ("k", "threshold", "min_items")


class HitMetric(CatalogueMetric):
    """A ratio whose numerator comes only from users with a test item in their list, so only those are read."""

    def count(self, fold: TopNScorer, config: EvalConfig) -> int:
        """Return the sum of the denominators of `terms`."""
        return fold.users_with_relevant(config)

    def measure(self, fold: TopNScorer, config: EvalConfig) -> Measurement:
        total = 0
        if fold.with_hits:
            _, numerators, _ = self.terms(fold.with_hits, config)
            total = numerators.sum()
        return Measurement.ratio(total, self.count(fold, config))

    def by_user(self, folds: Sequence[TopNScorer], config: EvalConfig, n_users: int) -> ByUser:
        return self._ratios_by_user(folds, config, n_users)


@built_in
class CatalogueRecall(HitMetric):
    name = "catalogue_recall"
    label = "Catalogue recall"
    help = "The share of a user's relevant test items in their top K of all items"
    featured = True
    headline = "makes the best lists"

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        relevant = np.maximum(fold.relevant(config), 1)
        return fold.mean_terms(fold.hits(config) / relevant, config)


@built_in
class CatalogueNDCG(HitMetric):
    name = "catalogue_NDCG"
    label = "Catalogue NDCG"
    help = "NDCG of the top K of all the items that the user has not rated"

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        hit = fold.is_hit(config)
        gains = np.zeros(len(hit))
        gains[hit] = 1 / np.log2(fold.ranks[hit] + 1)
        depth = np.clip(fold.relevant(config), 1, config.k)
        ideal_gains = discounts(depth.max()).cumsum()[depth - 1]
        return fold.mean_terms(fold.sum_by_user(gains) / ideal_gains, config)


@built_in
class HitRate(HitMetric):
    name = "hit_rate"
    label = "Hit rate"
    help = "Of the users with a relevant test item, the share who have one in their top K of all items"
    shows_count = False

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        return fold.mean_terms(fold.hits(config) > 0, config)


@built_in
class CataloguePrecision(HitMetric):
    name = "catalogue_precision"
    label = "Catalogue precision"
    help = "The relevant test items in a user's top K of all items, over K"
    shows_count = False

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        return fold.mean_terms(fold.hits(config) / config.k, config)


@built_in
class Regret(HitMetric):
    name = "regret"
    label = "Regret"
    help = "Of the test items that a user rated below the middle of the scale, the share in their top K of all items"
    lower_is_better = True
    depends_on = ("k", "min_items")
    note = "Lower regret is better, but a list that finds nothing has none, so read it beside recall."

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        listed = fold.sum_by_user(fold.is_disliked & (fold.ranks <= config.k))
        share_listed = listed / np.maximum(fold.disliked, 1)
        return fold.mean_terms(share_listed, config, among=fold.disliked > 0)

    def count(self, fold: TopNScorer, config: EvalConfig) -> int:
        return int(np.count_nonzero((fold.disliked > 0) & fold.has_enough_items(config)))


@built_in
class FoundRating(HitMetric):
    name = "found_rating"
    label = "Found rating"
    help = "The mean true rating of the test items that are in their user's top K of all items, liked or not"
    counted = "ratings"
    depends_on = ("k", "min_items")

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        is_listed = fold.ranks <= config.k
        counts = fold.sum_by_user(is_listed)
        totals = fold.sum_by_user(fold.truth * is_listed)
        kept = (counts > 0) & fold.has_enough_items(config)
        return fold.test_users[kept], totals[kept], counts[kept]

    def count(self, fold: TopNScorer, config: EvalConfig) -> int:
        if not fold.with_hits:
            return 0
        _, _, counts = self.terms(fold.with_hits, config)
        return int(counts.sum())


@built_in
class Novelty(CatalogueMetric):
    name = "novelty"
    label = "Novelty"
    help = "How little known the top K items are: the mean of -log2 of the share of training users who rated each"
    depends_on = ("k", "min_items")

    def measure(self, fold: TopNScorer, config: EvalConfig) -> Measurement:
        if "item_share" not in fold.arrays:  # not every stored run has it
            return UNDEFINED
        return super().measure(fold, config)

    def by_user(self, folds: Sequence[TopNScorer], config: EvalConfig, n_users: int) -> ByUser:
        return self._ratios_by_user(folds, config, n_users)

    def terms(self, fold: TopNScorer, config: EvalConfig) -> Terms:
        top = fold.lists[:, : config.k]
        is_listed = top >= 0
        shares = np.where(is_listed, fold.arrays["item_share"][top], 1)
        lengths = is_listed.sum(axis=1)
        self_information = -np.log2(shares).sum(axis=1)
        by_list = self_information / np.maximum(lengths, 1)
        has_list = lengths[fold.list_of_user] > 0
        return fold.mean_terms(by_list[fold.list_of_user], config, among=has_list)


@built_in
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


@built_in
class Personalisation(CatalogueMetric):
    name = "personalisation"
    label = "Personalisation"
    help = "The share of a user's top K that another user's lacks: 0 if everyone gets the same items"
    depends_on = ("k",)
    testable = False  # it is no sum over users
    featured = True
    shows_count = False

    def measure(self, fold: TopNScorer, config: EvalConfig) -> Measurement:
        users_by_list = np.bincount(fold.list_of_user, minlength=len(fold.lists))
        shared = shared_between_lists(fold.lists[:, : config.k], users_by_list)
        return UNDEFINED if np.isnan(shared) else Measurement(1 - shared, len(fold.test_users))
