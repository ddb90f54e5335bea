"""Errors on the criteria: their mean, and any metric of ratings on one criterion, as in MAE:rooms."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mccf.data.about import criterion_label
from mccf.errors import MccfError
from mccf.evaluation.base import UNDEFINED, ByUser, Linearised, Measurement, Metric, RatingMetric, Terms
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.list_scorer import ListScorer
from mccf.evaluation.variants import Variant


class CriteriaMAE(Metric):
    name = "criteria_MAE"
    label = "Criteria MAE"
    help = "The mean over the criteria of each one's mean absolute error, where it was rated"
    lower_is_better = True
    counted = "ratings"
    needs_ratings = True
    needs_criteria = True
    depends_on = ()

    def terms(self, fold: ListScorer, config: EvalConfig) -> Terms:
        """Return terms in which each criterion weighs the same, however often it was rated."""
        errors = np.abs(fold.criteria_prediction - fold.criteria_truth)
        is_rated = ~np.isnan(errors)
        weights = 1 / np.maximum(is_rated.sum(axis=0), 1)
        return fold.users, np.nan_to_num(errors) @ weights, is_rated @ weights

    def measure(self, fold: ListScorer, config: EvalConfig) -> Measurement:
        _, errors, weights = self.terms(fold, config)
        return Measurement(errors.sum() / weights.sum(), int(np.count_nonzero(weights))) if weights.any() else UNDEFINED

    def linearise(self, fold: ListScorer, config: EvalConfig) -> Linearised:
        value, users, errors = super().linearise(fold, config)
        has_criteria = ~np.isnan(fold.criteria_truth).all(axis=1)
        return Linearised(value, users[has_criteria], errors[has_criteria])

    def by_user(self, folds: Sequence[Any], config: EvalConfig, n_users: int) -> ByUser:
        return self._ratios_by_user(folds, config, n_users)


CRITERIA_MAE = CriteriaMAE()


class OnCriterion(Variant):
    """A metric of ratings, on one criterion in place of the overall rating."""

    def __init__(self, base: Metric, criterion: str) -> None:
        if not isinstance(base, RatingMetric):
            raise MccfError(f"{base.name} is no error of ratings, so there is no {base.name}:{criterion}.")
        super().__init__(base, f"{base.name}:{criterion}", f"{base.label}: {criterion_label(criterion)}")
        self.criterion = criterion
        self.needs_criteria = True

    def measure(self, fold: ListScorer, config: EvalConfig) -> Measurement:
        if self.criterion not in fold.criteria:  # as in one data set of a study
            return UNDEFINED
        part = self._part(fold)
        return self.base.measure(part, config) if len(part.users) else UNDEFINED

    def linearise(self, fold: ListScorer, config: EvalConfig) -> Linearised:
        return self.base.linearise(self._part(fold), config)

    def by_user(self, folds: Sequence[ListScorer], config: EvalConfig, n_users: int) -> ByUser:
        return self.base.by_user([self._part(fold) for fold in folds], config, n_users)

    def _part(self, fold: ListScorer) -> ListScorer:
        column = fold.criteria.index(self.criterion)
        truth = fold.criteria_truth[:, column]
        predicted = fold.criteria_prediction[:, column]
        arrays = {"users": fold.users, "truth": truth, "overall": predicted, "expected": predicted}
        return ListScorer(arrays, np.flatnonzero(~np.isnan(truth)))
