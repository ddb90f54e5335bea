"""The base of the metrics that are another one, narrowed to one K or to one group of people."""

from collections.abc import Sequence

from mccf.evaluation.base import Measurement, Metric


class Variant(Metric):
    """It is described and pooled as the `whole` metric is."""

    def __init__(self, whole: Metric, name: str, label: str) -> None:
        self.whole = whole
        self.name = name
        self.label = label
        self.help = whole.help
        self.lower_is_better = whole.lower_is_better
        self.counted = whole.counted
        self.needs_ratings = whole.needs_ratings
        self.needs_catalogue = whole.needs_catalogue
        self.depends_on = whole.depends_on
        self.testable = whole.testable

    def pool(self, figures: Sequence[Measurement]) -> Measurement:
        return self.whole.pool(figures)


def original(metric: Metric) -> Metric:
    """The metric before any narrowing."""
    return original(metric.whole) if isinstance(metric, Variant) else metric
