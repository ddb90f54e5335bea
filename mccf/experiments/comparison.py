"""A comparison holds the stored runs of an experiment, and measures them.

What is built on those measurements is in `scores`, `paired_tests`, `breakdowns`, `head_to_head` and `predictions`.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from mccf.data.ratings import Ratings
from mccf.errors import MccfError, counted, listing
from mccf.evaluation.base import Measurement, Metric
from mccf.evaluation.choice import MetricLike, check_criteria, choose_metrics, find_metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.influence import Sampling
from mccf.evaluation.run import Run
from mccf.evaluation.top_n_scorer import check_depth
from mccf.evaluation.variants import AtK, Ks, at_each_k, config_for
from mccf.experiments.experiment import Experiment
from mccf.experiments.slicer import Slicer
from mccf.messages import Text, joined
from mccf.models.registry import METHODS
from mccf.settings import format_settings

ROUNDING = 1e-12  # two figures that are closer than this are the same
_CACHED_ANSWERS = 512
_OF_RATED_LISTS = ("regret", "found_rating")  # which say nothing of mere choices
_RATINGS_FROM = {"hybrid": "ordinal"}  # it predicts the other's ratings, and differs only in its lists


class Summary(NamedTuple):
    """A metric's mean and deviation over the folds, and the ratings, users or pairs behind it in an average fold."""

    mean: float
    deviation: float
    n: int


@dataclass(frozen=True)
class RowStatus:
    """The facts that decide how far a method's figures can be relied on."""

    folds: int
    planned_folds: int
    dead_networks: int
    earlier_version: bool

    @property
    def is_final(self) -> bool:
        """Whether the current code has finished every fold."""
        return self.folds == self.planned_folds and not self.earlier_version

    @property
    def note(self) -> str:
        """Why the figures must be read with care. It is empty if there is no reason."""
        notes = []
        if self.earlier_version:
            notes.append("from an earlier version")
        if self.folds < self.planned_folds:
            notes.append(f"partial: {self.folds} of {self.planned_folds} folds")
        if self.dead_networks:
            notes.append(f"dead network in {self.dead_networks} of {counted(self.folds, 'fold')}")
        return "; ".join(notes)


@dataclass(eq=False, repr=False)
class Comparison:
    """The finished runs of an experiment, by method.

    Runs hold predictions and never metrics. So K, the threshold and the protocol are given with each measurement,
    and changing them trains nothing.
    """

    experiment: Experiment
    runs: dict[str, list[Run]]  # by method, for those with at least one finished fold
    top_n_runs: dict[str, list[Run]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # method -> why some or all of it is missing
    earlier: frozenset[str] = frozenset()  # methods whose runs an earlier version of the code made
    defaults: "Comparison | None" = None  # of the tuned methods, with their settings left as they were
    command: str = ""  # the command line that made it, if one did
    files: dict[str, str] = field(default_factory=dict)  # row -> the file of outside predictions behind it
    unfiltered: "Comparison | None" = None  # the comparison that `without` made this one from

    def __post_init__(self) -> None:
        self.cached: Callable[..., Any]  # cached(function, *arguments), for answers that take little memory
        self.slicer: Slicer
        if self.unfiltered is None:
            self.cached = lru_cache(_CACHED_ANSWERS)(_call)
            self.slicer = Slicer(self.experiment)
        else:
            self.cached = self.unfiltered.cached
            self.slicer = self.unfiltered.slicer

        # Another tool's ranked lists arrive inside its runs.
        self.top_n_runs = dict(self.top_n_runs)
        for method, runs in self.runs.items():
            outside_lists = [run.lists for run in runs if run.lists]
            if outside_lists:
                self.top_n_runs[method] = outside_lists

    def without(self, hidden: Collection[str]) -> "Comparison":
        """Return the comparison as if these methods had never been in it. The two share their caches."""
        hidden = frozenset(hidden).intersection(self.labels)
        return self.cached(_without, self, hidden) if hidden else self

    # The data and the folds

    @property
    def ratings(self) -> Ratings:
        """The data that was split."""
        return self.experiment.ratings

    @property
    def withheld(self) -> dict[str, str]:
        """The attributes that no model got because they are made from ratings, each with the evidence."""
        return self.experiment.withheld

    @property
    def planned_folds(self) -> int:
        """The number of test sets, over all repeats."""
        return self.experiment.split.folds * self.experiment.repeats

    @property
    def sampling(self) -> Sampling:
        """How the test ratings were drawn, which decides what the tests cluster by."""
        return Sampling(self.ratings.n_users, self.ratings.n_items, self.experiment.split.kind)

    @cached_property
    def longest_list(self) -> int:
        """The most test items that one user has in one fold. A larger K changes nothing."""
        longest = 1
        for runs in self.runs.values():
            for run in runs:
                longest = max(longest, run.scorer.longest)
        return longest

    # The methods

    @cached_property
    def labels(self) -> dict[str, str]:
        """The display name of each method, finished or not."""
        planned = {spec.name: spec.label for spec in self.experiment.methods}
        return {method: method for method in self.runs} | planned

    def labels_of(self, methods: Iterable[str]) -> dict[str, str]:
        """Return the display names of these methods, in their order."""
        return {method: self.labels[method] for method in methods}

    @cached_property
    def groups(self) -> dict[str, str]:
        """Each method's group in the registry, or "own" for a user's class and "outside" for another tool's file."""
        groups = dict.fromkeys(self.runs, "outside")
        for spec in self.experiment.methods:
            groups[spec.name] = METHODS[spec.model.name].group if spec.is_built_in else "own"
        return groups

    @cached_property
    def settings(self) -> dict[str, str]:
        """For each method, the settings that differ from its defaults, as text."""
        changed = {spec.name: format_settings(spec.changes) for spec in self.experiment.methods}
        return dict.fromkeys(self.runs, "") | changed

    @cached_property
    def same_ratings_as(self) -> dict[str, str]:
        """For each method that only repeats another's predicted ratings, that other method."""
        model_names = {spec.name: spec.model.name for spec in self.experiment.methods if spec.is_built_in}
        built_in = [method for method in self.runs if method in model_names]
        echoes = {}
        for method in built_in:
            for source in built_in:
                is_its_source = _RATINGS_FROM.get(model_names[method]) == model_names[source]
                if is_its_source and _have_same_predictions(self.runs[method], self.runs[source]):
                    echoes[method] = source
        return echoes

    def methods_with(self, array: str) -> list[str]:
        """Return the methods whose runs hold this array: "overall", "criteria" or "probabilities"."""
        return [method for method, runs in self.runs.items() if array in runs[0].arrays]

    # What is unfinished

    @property
    def missing(self) -> list[str]:
        """The methods that suit the data and still lack a fold."""
        return self._lacking_a_fold(self.experiment.jobs, self.runs)

    @property
    def missing_lists(self) -> list[str]:
        """The methods whose whole-catalogue lists are wanted, and still lack a fold."""
        wanted = [method for method in self.experiment.with_lists if method in self.experiment.jobs]
        return self._lacking_a_fold(wanted, self.top_n_runs)

    def _lacking_a_fold(self, methods: Iterable[str], finished: dict[str, list[Run]]) -> list[str]:
        return [method for method in methods if len(finished.get(method, [])) < self.planned_folds]

    def status(self, method: str, of_lists: bool = False) -> RowStatus:
        """Return the status of a method's predicted ratings, or of its whole-catalogue lists if it has any."""
        has_lists = method in self.top_n_runs
        runs = self.top_n_runs[method] if of_lists and has_lists else self.runs[method]
        dead_networks = sum(bool(run.diagnostics.get("dead")) for run in runs)
        return RowStatus(len(runs), self.planned_folds, dead_networks, method in self.earlier)

    def problems(self) -> dict[str, str]:
        """Return a sentence for each method that is missing, or whose figures must be read with care."""
        problems: dict[str, str] = {}
        for method, runs in self.runs.items():
            ignored_columns = runs[0].header.get("ignored")
            note = self.status(method).note
            if ignored_columns:
                problems[method] = f"These columns were ignored: {listing(ignored_columns)}."
            elif note:
                problems[method] = f"{note}."
        for method, failure in self.failures.items():
            problems[method] = joined([problems[method], failure]) if method in problems else failure
        return problems

    # Choosing what to measure

    def config(
        self, k: Ks = 10, threshold: float | None = None, protocol: str = "standard", min_items: int = 1
    ) -> EvalConfig:
        """Return these evaluation options, checked against the rating scale and the lengths of the stored lists."""
        scale = self.ratings.scale
        if threshold is None:
            threshold = scale.default_threshold
        config = config_for(k, threshold, protocol, min_items)
        if not scale.low <= config.threshold <= scale.high:
            raise MccfError(f"The threshold {config.threshold:g} is outside the rating scale, {scale}.")
        self._check_list_length(max(config.ks))
        return config

    def choose_metrics(
        self, metrics: Iterable[MetricLike] | None = None, config: EvalConfig | None = None
    ) -> list[Metric]:
        """Turn names and objects into checked metrics. The default is the built-in ones that these runs allow.

        If `config` has several Ks, a metric that reads K comes once for each.
        """
        # While the lists are still being made, their metrics can be asked for, and are undefined.
        awaits_lists = metrics is not None and bool(self.experiment.with_lists)
        metrics = list(metrics) if isinstance(metrics, Iterator) else metrics
        named = [metrics] if isinstance(metrics, str) or not isinstance(metrics, Iterable) else list(metrics)
        chosen = choose_metrics(metrics, bool(self.top_n_runs) or awaits_lists)
        if metrics is None and self.ratings.is_implicit and self.top_n_runs:
            chosen = [metric for metric in chosen if metric.needs_catalogue and metric.name not in _OF_RATED_LISTS]
        for metric in chosen:
            if metric.name in named:  # a study's objects are checked against all its data sets
                check_criteria(metric, self.ratings.criteria)
            if isinstance(metric, AtK) and metric.needs_catalogue:
                self._check_list_length(metric.k)
        return chosen if config is None else at_each_k(chosen, config)

    def one_metric(self, metric: MetricLike, config: EvalConfig) -> Metric:
        """Check a metric for a table that has room for only one K."""
        first, *others = self.choose_metrics([metric], config)
        if others:
            remedy = Text("Give one in {k}, or name it, as in {example}.", example=first.name)
            raise MccfError("This table is for one K.", remedy)
        return first

    @property
    def rating_metrics(self) -> list[Metric]:
        """The built-in metrics that read no whole-catalogue lists."""
        return choose_metrics(None, top_n=False)

    def list_lengths(self) -> dict[str, int]:
        """Return the largest K that each method's whole-catalogue lists can answer for."""
        lengths = {}
        for method, runs in self.top_n_runs.items():
            lengths[method] = min(run.depth for run in runs)
        return lengths

    def _check_list_length(self, k: int) -> None:
        if self.experiment.with_lists or self.top_n_runs:
            check_depth(k, self.ratings.n_items)
        for method, length in self.list_lengths().items():
            if k > length:
                cause = f"The shortest list of {method} has {counted(length, 'item')}, so K can't be {k}."
                raise MccfError(cause, Text("Lower {k}, or export longer lists."))

    # Measuring

    def runs_for(self, method: str, metric: Metric) -> list[Run]:
        """Return those runs of a method that the metric reads: its lists, or its predicted ratings."""
        runs = self.top_n_runs if metric.needs_catalogue else self.runs
        return runs.get(method, [])

    def by_fold(self, method: str, metric: MetricLike, config: EvalConfig) -> list[Measurement]:
        """Measure each finished fold of a method. Each run caches its measurements."""
        metric = find_metric(metric)
        return [run.scorer.measure(metric, config) for run in self.runs_for(method, metric)]

    def summary(self, method: str, metric: MetricLike, config: EvalConfig) -> Summary:
        """Summarise a metric over the finished folds of a method."""
        folds = self.by_fold(method, metric, config)
        mean, deviation = mean_and_deviation([fold.value for fold in folds])
        mean_count = sum(fold.n for fold in folds) / max(len(folds), 1)
        return Summary(mean, deviation, max(round(mean_count), int(mean_count > 0)))  # a figure never rests on 0

    def criteria_mae(self, method: str) -> dict[str, float] | None:
        """Return each criterion's MAE as a mean over folds, or None if the method predicts no criteria."""
        folds = [run.criteria_errors for run in self.runs[method]]
        errors = {}
        for criterion in folds[0]:
            errors[criterion] = defined_mean([fold[criterion].value for fold in folds])
        return errors or None

    def ranking(self, metric: MetricLike, config: EvalConfig, among: Iterable[str] | None = None) -> dict[str, float]:
        """Return the mean of each method for which the metric is defined, from the best down."""
        metric = find_metric(metric)
        means = {}
        for method in self.runs if among is None else among:
            mean = self.summary(method, metric, config).mean
            if not math.isnan(mean):
                means[method] = mean

        sign = 1 if metric.lower_is_better else -1
        ranked = sorted(means, key=lambda method: (sign * means[method], method in self.same_ratings_as))
        return {method: means[method] for method in ranked}

    def best(self, metric: MetricLike, config: EvalConfig, among: Iterable[str] | None = None) -> list[str]:
        """Return the best method, and any with the very same mean. Unfinished ones compete only with each other."""
        metric = find_metric(metric)
        means = self.ranking(metric, config, among)
        final = [method for method in means if self.status(method, metric.needs_catalogue).is_final]
        contenders = final or list(means)
        best = [method for method in contenders if abs(means[method] - means[contenders[0]]) < ROUNDING]
        return sorted(
            best, key=lambda method: method in self.same_ratings_as
        )  # the source of the ratings takes the credit


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _without(comparison: Comparison, hidden: frozenset[str]) -> Comparison:
    def visible(by_method: dict[str, Any]) -> dict[str, Any]:
        return {method: value for method, value in by_method.items() if method not in hidden}

    planned = [spec.name for spec in comparison.experiment.methods if spec.name not in hidden]
    experiment = comparison.experiment.only(planned)
    defaults = comparison.defaults
    return Comparison(
        experiment,
        runs=visible(comparison.runs),
        top_n_runs=visible(comparison.top_n_runs),
        failures=visible(comparison.failures),
        earlier=comparison.earlier - hidden,
        defaults=defaults.without(hidden) if defaults and experiment.tuned else None,
        files=visible(comparison.files),
        unfiltered=comparison.unfiltered or comparison,
    )


def _have_same_predictions(runs: list[Run], others: list[Run]) -> bool:
    """Compare two methods' predicted ratings, which changed settings may set apart."""
    if len(runs) != len(others):
        return False
    pairs = zip(runs, others, strict=True)
    return all(np.array_equal(run.arrays["expected"], other.arrays["expected"]) for run, other in pairs)


def mean_and_deviation(values: list[float]) -> tuple[float, float]:
    """Return the mean and the sample deviation of the values that are not NaN."""
    defined = [value for value in values if not math.isnan(value)]
    if not defined:
        return math.nan, math.nan
    mean = math.fsum(defined) / len(defined)
    if len(defined) == 1:
        return mean, math.nan
    squares = sum((value - mean) ** 2 for value in defined)
    return mean, math.sqrt(squares / (len(defined) - 1))


def defined_mean(values: Iterable[float]) -> float:
    """Return the mean of the values that are not NaN."""
    mean, _ = mean_and_deviation(list(values))
    return mean
