"""What a user asks of a comparison: which metrics, under which options, and for whom."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from mccf.evaluation.base import Metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.metrics import METRICS
from mccf.evaluation.variants import EVERYONE, at_each_k, for_people, original
from mccf.experiments.comparison import Comparison
from mccf.experiments.scores import Column, list_metrics_among, metrics_among
from mccf.report.answer import Table
from mccf.report.compare import tables


@dataclass(frozen=True, kw_only=True)
class Question:
    """A comparison, with the metrics that each part of its answer shows.

    The screen and every export are made from the same question, and so they agree. The command and Python make one
    with `of`, and the Compare page with `about`.
    """

    comparison: Comparison
    config: EvalConfig
    columns: Sequence[Column]  # of the table of results
    charted: Sequence[Metric]  # each has a ranking chart, and the first is the question's `metric`
    tested: Metric
    tuning_metrics: Sequence[Metric]  # for tuned methods beside their defaults
    counted: Sequence[Metric]  # for the table of what each figure rests on
    list_metrics: Sequence[Metric] = ()  # for the table of lists by group of people
    people: str | None = None  # if the question is only about lists, whose lists
    metric_names: list[str] | None = None  # what a command or a study file must name, unless it is the default

    @classmethod
    def of(cls, comparison: Comparison, config: EvalConfig, columns: Sequence[Column] | None = None) -> "Question":
        """Ask about these checked columns, or by default about all the metrics that the runs allow."""
        columns = at_each_k(columns or [], config)
        named = metrics_among(columns)
        allowed = comparison.choose_metrics()
        featured = [metric for metric in allowed if metric.featured]
        with_counts = [metric for metric in allowed if metric.shows_count]
        charted = named or comparison.choose_metrics(featured, config)
        testable = [metric for metric in charted if metric.testable]
        built_in = [metric.name for metric in named if original(metric) in METRICS.values()]
        return cls(
            comparison=comparison,
            config=config,
            columns=columns or comparison.rating_metrics,
            charted=charted,
            tested=(testable or charted)[0],
            tuning_metrics=named or comparison.choose_metrics(tuning_objectives(comparison), config),
            counted=named or comparison.choose_metrics(with_counts, config),
            list_metrics=list_metrics_among(named or allowed) if comparison.top_n_runs else (),
            metric_names=built_in or None,
        )

    @classmethod
    def about(
        cls, comparison: Comparison, config: EvalConfig, chosen: Metric, among: list[Metric], people: str = EVERYONE
    ) -> "Question":
        """Ask about one metric among those of a table. `people` narrows the metrics of lists to one group."""
        narrowed = {metric: for_people(metric, people) for metric in among}
        featured = [narrowed[metric] for metric in among if metric.featured and metric is not chosen]
        tuning_metrics = dict.fromkeys([*tuning_objectives(comparison), narrowed[chosen]])
        return cls(
            comparison=comparison,
            config=config,
            columns=among,
            charted=[narrowed[chosen], *featured],
            tested=narrowed[chosen],
            tuning_metrics=list(tuning_metrics),
            counted=[narrowed[metric] for metric in among if metric.shows_count],
            people=people if chosen.needs_catalogue else None,
            metric_names=[metric.name for metric in narrowed.values()],
        )

    @property
    def metric(self) -> Metric:
        """The metric that the claim, the slices and the costs are about."""
        return self.charted[0]

    @property
    def of_lists(self) -> bool:
        """Whether the question is only about whole-catalogue lists."""
        return self.people is not None

    @property
    def methods(self) -> list[str]:
        """The rows of the table of results."""
        comparison = self.comparison
        return [method for method in comparison.runs if not self.of_lists or method in comparison.top_n_runs]

    @cached_property
    def ranking(self) -> list[str]:
        """The methods for which the metric is defined, from the best down."""
        return list(self.comparison.ranking(self.metric, self.config))

    def narrowed(self, metric: Metric) -> Metric:
        """Return one of the table's metrics for the people that the question is about."""
        return for_people(metric, self.people or EVERYONE)

    def results_table(self, methods: list[str] | None = None, tested: Metric | None = None) -> Table:
        """Return the table of results, optionally with its rows in this order, or with only one metric tested."""
        return tables.results_table(
            self.comparison,
            self.config,
            self.columns,
            methods or self.methods,
            people=self.people,
            tested=tested,
            with_criteria=False,
        )

    def summary_tables(self) -> Iterator[Table]:
        """Yield the short form of the answer, which has no charts and suits a terminal."""
        comparison = self.comparison
        yield self.results_table()
        has_default_columns = self.columns == comparison.rating_metrics
        if self.list_metrics and has_default_columns:
            yield tables.list_table(comparison, self.config, self.list_metrics)
        if comparison.defaults is not None:
            yield tables.tuning_table(comparison, self.config, self.tuning_metrics)
        if comparison.experiment.repeats > 1:
            yield tables.seed_table(comparison, self.metric, self.config)


def tuning_objectives(comparison: Comparison) -> list[Metric]:
    """Return the metrics that the methods were tuned for, as far as these runs can measure them."""
    by_name = {spec.tuning.metric: spec.tuning.objective for spec in comparison.experiment.methods if spec.tuning}
    objectives = [metric for metric in by_name.values() if comparison.top_n_runs or not metric.needs_catalogue]
    return objectives or comparison.rating_metrics[:1]
