"""List metrics for returning people and for strangers apart. Strangers share one list, so a mean over both blurs."""

from collections.abc import Sequence

from mccf.evaluation.base import UNDEFINED, ByUser, Linearised, Measurement, Metric
from mccf.evaluation.catalogue_metrics import CATALOGUE_METRICS
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.top_n_scorer import TopNScorer
from mccf.evaluation.variant import Variant

EVERYONE = "everyone"
GROUPS = ("returning", "strangers")  # with and without ratings in training
PEOPLE = (EVERYONE, *GROUPS)


class GroupMetric(Variant):
    """A metric of whole-catalogue lists, over one of the GROUPS alone."""

    def __init__(self, whole: Metric, group: str) -> None:
        super().__init__(whole, f"{whole.name}_{group}", f"{whole.label} ({group})")
        self.group = group

    def measure(self, fold: TopNScorer, config: EvalConfig) -> Measurement:
        part = self._part(fold)
        return UNDEFINED if part is None else part.measure(self.whole, config)

    def linearise(self, fold: TopNScorer, config: EvalConfig) -> Linearised:
        return self.whole.linearise(self._part(fold), config)

    def by_user(self, folds: Sequence[TopNScorer], config: EvalConfig, n_users: int) -> ByUser:
        return self.whole.by_user([self._part(fold) for fold in folds], config, n_users)

    def _part(self, fold: TopNScorer) -> TopNScorer | None:
        return fold.returning if self.group == "returning" else fold.strangers


_BUILT_IN = [GroupMetric(metric, group) for metric in CATALOGUE_METRICS for group in GROUPS]
GROUP_METRICS = {metric.name: metric for metric in _BUILT_IN}


def for_people(metric: Metric, people: str) -> Metric:
    if people == EVERYONE:
        return metric
    if metric in CATALOGUE_METRICS:  # figures and tests are remembered by the object
        return GROUP_METRICS[f"{metric.name}_{people}"]
    return GroupMetric(metric, people)
