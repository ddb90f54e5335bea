"""An experiment's stored predictions, and every figure that can be read from them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mccf.data.blockwise import in_threads
from mccf.data.ratings import Ratings
from mccf.errors import MccfError, check_choice, counted, listing
from mccf.evaluation.base import Measurement, Metric
from mccf.evaluation.choice import MetricLike, choose_metrics, find_metric, metric_to_test
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.cutoffs import AtK, Ks, at_each_k, config_for
from mccf.evaluation.influence import Fold, Influence, Sampling, influence
from mccf.evaluation.metrics import METRICS as METRICS_BY_NAME
from mccf.evaluation.run import Run
from mccf.evaluation.significance import LEVEL, margin, pairwise
from mccf.evaluation.slices import chances, pooled, reliability
from mccf.evaluation.top_n_scorer import check_depth
from mccf.experiments.breakdowns import Slicer, sliced
from mccf.experiments.experiment import Experiment
from mccf.experiments.held_out import held_out
from mccf.models.registry import METHODS
from mccf.settings import spelled_out

_THREADED_RATINGS = 500_000
_RATINGS_FROM = {"hybrid": "ordinal"}  # it predicts the other's ratings, and only its lists are its own


class Summary(NamedTuple):
    """A metric over the folds, and the ratings, users or pairs behind it in an average one."""

    mean: float
    deviation: float
    n: int


class _Tests(NamedTuple):
    pairs: dict[str, Any]
    margins: dict[str, float]


@dataclass(frozen=True)
class RowStatus:
    """How far a method's figures can be relied on."""

    folds: int
    planned_folds: int
    dead_networks: int
    earlier_version: bool

    @property
    def is_final(self) -> bool:
        return self.folds == self.planned_folds and not self.earlier_version

    @property
    def note(self) -> str:
        """Why the figures must be read with care, or nothing."""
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
    """`k`, `threshold`, `protocol` and `min_items` apply when you look."""

    experiment: Experiment
    runs: dict[str, list[Run]]  # by method, for those with at least one finished fold
    top_n_runs: dict[str, list[Run]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # method -> why some or all of it is missing
    earlier: frozenset[str] = frozenset()  # methods whose runs an earlier version of the code made
    defaults: "Comparison | None" = None  # of the tuned methods, with their settings left as they were
    command: str = ""
    files: dict[str, str] = field(default_factory=dict)  # row -> the file of outside predictions behind it

    def __post_init__(self) -> None:
        self.remembered = lru_cache(512)(lambda work, *arguments: work(*arguments))  # for answers that are small
        self.slicer = Slicer(self)
        brought = {method: [run.lists for run in runs if run.lists] for method, runs in self.runs.items()}
        self.top_n_runs = self.top_n_runs | {method: lists for method, lists in brought.items() if lists}

    def __repr__(self) -> str:
        k = min([EvalConfig.k, *self._depths().values()])
        return repr(self.table(k)[self.metrics]) if self.runs else "<no results yet>"

    @property
    def ratings(self) -> Ratings:
        return self.experiment.ratings

    @property
    def withheld(self) -> dict[str, str]:
        """The attributes that no model got because they are made from ratings, and how that shows."""
        return self.experiment.withheld

    @property
    def metrics(self) -> list[str]:
        """The names of the built-in metrics that these runs allow."""
        return [metric.name for metric in self.choose_metrics()]

    def choose_metrics(
        self, metrics: Iterable[MetricLike] | None = None, config: EvalConfig | None = None
    ) -> list[Metric]:
        """Names and objects as checked metrics. The default is the built-in ones that these runs allow.

        If `config` has several Ks, a metric that reads K comes once for each.
        """
        # While the lists are still being made, their metrics can be asked for, and are undefined.
        top_n = bool(self.top_n_runs) or (metrics is not None and bool(self.experiment.with_lists))
        chosen = choose_metrics(metrics, top_n)
        for metric in chosen:
            if isinstance(metric, AtK) and metric.needs_catalogue:
                self._check_depth(metric.k)
        return chosen if config is None else at_each_k(chosen, config)

    @property
    def rating_metrics(self) -> list[Metric]:
        """The built-in metrics that read no whole-catalogue lists."""
        return choose_metrics(None, top_n=False)

    @property
    def planned_folds(self) -> int:
        return self.experiment.split.folds * self.experiment.repeats

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.ratings.n_users, self.ratings.n_items, self.experiment.split.kind)

    @cached_property
    def labels(self) -> dict[str, str]:
        return {name: name for name in self.runs} | {c.name: c.label for c in self.experiment.methods}

    @cached_property
    def groups(self) -> dict[str, str]:
        """For each row, its method's group, or "own" for a user's class and "outside" for another tool's file."""
        planned = {
            spec.name: METHODS[spec.model.name].group if spec.is_ours else "own" for spec in self.experiment.methods
        }
        return dict.fromkeys(self.runs, "outside") | planned

    def labels_of(self, methods: Iterable[str]) -> dict[str, str]:
        return {method: self.labels[method] for method in methods}

    @cached_property
    def settings(self) -> dict[str, str]:
        """For each row, the settings that differ from its method's defaults."""
        return dict.fromkeys(self.runs, "") | {c.name: spelled_out(c.changes) for c in self.experiment.methods}

    def with_settings(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For an export: if any setting was changed, a further column for each that names methods."""
        if not any(self.settings.values()):
            return frame
        names = {"method": "settings", "a": "a_settings", "b": "b_settings"}
        return frame.assign(**{new: frame[old].map(self.settings) for old, new in names.items() if old in frame})

    @property
    def missing(self) -> list[str]:
        """The methods that suit the data and still lack a fold."""
        return [name for name in self.experiment.jobs if len(self.runs.get(name, [])) < self.planned_folds]

    @property
    def missing_lists(self) -> list[str]:
        """The methods whose whole-catalogue lists are wanted, and still lack a fold."""
        wanted = [name for name in self.experiment.with_lists if name in self.experiment.jobs]
        return [name for name in wanted if len(self.top_n_runs.get(name, [])) < self.planned_folds]

    @cached_property
    def echoes(self) -> dict[str, str]:
        """For each row that only repeats another row's predicted ratings, that other row."""
        ours = {spec.name: spec.model.name for spec in self.experiment.methods if spec.is_ours}
        rows = [row for row in self.runs if row in ours]
        return {
            row: source
            for row in rows
            for source in rows
            if _RATINGS_FROM.get(ours[row]) == ours[source] and _same_ratings(self.runs[row], self.runs[source])
        }

    @cached_property
    def longest_list(self) -> int:
        """The most test items that one user has in one fold. A larger K changes nothing."""
        return max((run.scorer.longest for runs in self.runs.values() for run in runs), default=1)

    def config(
        self, k: Ks = 10, threshold: float | None = None, protocol: str = "standard", min_items: int = 1
    ) -> EvalConfig:
        scale = self.ratings.scale
        config = config_for(k, scale.default_threshold if threshold is None else threshold, protocol, min_items)
        if not scale.low <= config.threshold <= scale.high:
            raise MccfError(f"The threshold {config.threshold:g} is outside the rating scale, {scale}.")
        self._check_depth(max(config.ks))
        return config

    def _depths(self) -> dict[str, int]:
        return {method: min(run.depth for run in runs) for method, runs in self.top_n_runs.items()}

    def _check_depth(self, k: int) -> None:
        if self.experiment.with_lists or self.top_n_runs:
            check_depth(k, self.ratings.n_items)
        for method, depth in self._depths().items():
            if k > depth:
                raise MccfError(
                    f"The shortest list of {method} has {counted(depth, 'item')}, so K can't be {k}. "
                    "Lower `k=`, or export longer lists."
                )

    def status(self, method: str, of_lists: bool = False) -> RowStatus:
        runs = self.top_n_runs[method] if of_lists else self.runs[method]
        dead = sum(bool(run.diagnostics.get("dead")) for run in runs)
        return RowStatus(len(runs), self.planned_folds, dead, method in self.earlier)

    def methods_with(self, array: str) -> list[str]:
        """Those whose runs hold "overall" ratings, "criteria" or "probabilities"."""
        return [method for method, runs in self.runs.items() if array in runs[0].arrays]

    def best(self, metric: MetricLike, config: EvalConfig, among: Iterable[str] | None = None) -> list[str]:
        """The best method, and any with the very same figure. Rows that aren't final compete only with each other."""
        metric = find_metric(metric)
        means = self.ranking(metric, config, among)
        rivals = [method for method in means if self.status(method, metric.needs_catalogue).is_final] or list(means)
        best = [method for method in rivals if abs(means[method] - means[rivals[0]]) < 1e-12]
        return sorted(best, key=lambda method: method in self.echoes)  # the source of the ratings takes the credit

    def ranking(self, metric: MetricLike, config: EvalConfig, among: Iterable[str] | None = None) -> dict[str, float]:
        """The figures that are defined, from the best down."""
        metric = find_metric(metric)
        sign = 1 if metric.lower_is_better else -1
        methods = self.runs if among is None else among
        means = {method: self.summary(method, metric, config).mean for method in methods}
        defined = [method for method, mean in means.items() if not math.isnan(mean)]
        defined.sort(key=lambda method: (sign * means[method], method in self.echoes))
        return {method: means[method] for method in defined}

    def problems(self) -> dict[str, str]:
        """For each method that is missing, or whose figures must be read with care, a sentence on why."""
        notes = {method: f"{note}." for method in self.runs if (note := self.status(method).note)}
        for method, runs in self.runs.items():
            if ignored := runs[0].header.get("ignored"):
                notes[method] = f"These columns were ignored: {listing(ignored)}."
        return notes | {method: f"{notes.get(method, '')} {why}".strip() for method, why in self.failures.items()}

    def runs_for(self, method: str, metric: Metric) -> list[Run]:
        shelf = self.top_n_runs if metric.needs_catalogue else self.runs
        return shelf.get(method, [])

    def by_fold(self, method: str, metric: MetricLike, config: EvalConfig) -> list[Measurement]:
        metric = find_metric(metric)
        return [run.scorer.measure(metric, config) for run in self.runs_for(method, metric)]

    def summary(self, method: str, metric: MetricLike, config: EvalConfig) -> Summary:
        figures = self.by_fold(method, metric, config)
        mean, deviation = mean_and_deviation([figure.value for figure in figures])
        return Summary(mean, deviation, round(sum(figure.n for figure in figures) / max(len(figures), 1)))

    def table(
        self,
        k: Ks = 10,
        threshold: float | None = None,
        protocol: str = "standard",
        min_items: int = 1,
        *,
        metrics: Iterable[MetricLike] | None = None,
    ) -> pd.DataFrame:
        """Each method's metrics over the folds. They come from stored predictions, so nothing trains.

        Parameters
        ----------
        k
            How many of a user's best-predicted items count as their list. Several give columns such as NDCG@5.
        threshold
            The least rating that is relevant. The default follows the scale: 4 on five stars.
        protocol
            "standard" leaves out users for whom a metric says nothing, and "paper" counts them as perfect.
        min_items
            Ranking metrics leave out users with fewer test items in a fold than this.
        metrics
            Names and `Metric` objects. The default is all of ours that these runs allow. "fit_seconds" is always there.

        Returns
        -------
        DataFrame
            A row a method: each metric's mean over folds, then `<metric>_std`, the sample deviation, and
            `<metric>_n`, the ratings, users or pairs behind it in an average fold.

        Raises
        ------
        MccfError
            If an option is out of range, or a metric is unknown or malformed.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.table(k=5, metrics=["MAE", "NDCG"])["MAE"].idxmin()
        'item-median'
        """
        config = self.config(k, threshold, protocol, min_items)
        return pd.DataFrame(self.records(config, self._without_fit_time(metrics))).set_index("method")

    def _without_fit_time(self, columns: Any) -> list[Metric]:
        given = [columns] if isinstance(columns, str) or not isinstance(columns, Iterable) else list(columns)
        if "fit_seconds" not in given:
            return self.choose_metrics(None if columns is None else given)
        others = [column for column in given if column != "fit_seconds"]
        return self.choose_metrics(others) if others else []

    def records(self, config: EvalConfig, metrics: list[Metric] | None = None) -> list[dict[str, Any]]:
        """The rows of `table`."""
        metrics = at_each_k(self.choose_metrics() if metrics is None else metrics, config)
        records = []
        for method, runs in self.runs.items():
            means, details = summary_columns({metric.name: self.summary(method, metric, config) for metric in metrics})
            rest = {
                "criteria_MAE": mean_and_deviation(list((self.criteria_mae(method) or {}).values()))[0],
                "fit_seconds": mean_and_deviation([run.header["fit_seconds"] for run in runs])[0],
                "folds": len(runs),
                "restarts": sum(run.diagnostics.get("restarts", 0) for run in runs),
                "note": self.status(method).note,
                "settings": self.settings[method],
            }
            records.append({"method": method} | means | rest | details)
        return records

    def criteria_mae(self, method: str) -> dict[str, float] | None:
        """Each criterion's MAE as a mean over folds, or None if the method predicts no criteria."""
        folds = [run.criteria_errors for run in self.runs[method]]
        return {name: mean_and_deviation([fold[name].value for fold in folds])[0] for name in folds[0]} or None

    def folds(self, *, metrics: Iterable[MetricLike] | None = None, **config: Any) -> pd.DataFrame:
        """The figures that `table` averages, fold by fold.

        Parameters
        ----------
        metrics
            Names and `Metric` objects. The default is all of ours that need no whole-catalogue lists.
        **config
            As for `table`.

        Returns
        -------
        DataFrame
            A row a method and fold: method, seed, fold (from 1), and a column a metric.

        Raises
        ------
        MccfError
            If an option is out of range, or a metric is unknown or malformed.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.folds(metrics=["MAE"])["fold"].tolist()
        [1, 2, 1, 2]
        """
        seen = self.config(**config)
        chosen = self.choose_metrics(self.rating_metrics if metrics is None else metrics, seen)
        rows: dict[tuple[str, int, int], dict[str, Any]] = {}
        for method in self.runs:
            for metric in chosen:
                for run in self.runs_for(method, metric):
                    place = {"method": method, "seed": run.job["seed"], "fold": run.job["fold"] + 1}
                    row = rows.setdefault((method, place["seed"], place["fold"]), place)
                    row[metric.name] = run.scorer.measure(metric, seen).value
        return pd.DataFrame(rows.values(), columns=["method", "seed", "fold", *(metric.name for metric in chosen)])

    def curve(
        self, metric: MetricLike, config: EvalConfig, over: str, values: list[Any], among: Iterable[str] | None = None
    ) -> pd.DataFrame:
        """The metric's mean (a column a method) as "k" or "threshold" runs through the values."""
        views = [replace(config, **{over: value}) for value in values]
        methods = self.runs if among is None else among
        means = {method: [self.summary(method, metric, view).mean for view in views] for method in methods}
        return pd.DataFrame(means, values)

    def significance(self, metric: MetricLike = "MAE", **config: Any) -> pd.DataFrame:
        """Is each difference real? The tests are paired, and clustered by user, or by item if items are held out.

        With repeats, they also count the spread between the seeds.

        Parameters
        ----------
        metric
            A name or a `Metric` object.
        **config
            As for `table`.

        Returns
        -------
        DataFrame
            A row a pair of methods with all folds in: a, b, difference (a - b), its 95% interval from low to high,
            p after Holm's correction, p_unadjusted, and the users and the clusters that either method counts.

        Raises
        ------
        MccfError
            If an option is out of range, or the metric is unknown, malformed or has no test.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.significance("MAE")[["a", "b"]].to_numpy().tolist()
        [['constant', 'item-median']]
        """
        tested = metric_to_test(metric, bool(self.top_n_runs))
        seen = self._config_of(tested, config)
        return pd.DataFrame(self.pairs(self.one_metric(tested, seen), seen))

    def _config_of(self, metric: MetricLike, options: dict[str, Any]) -> EvalConfig:
        """Lists that are shorter than the default K don't stand in the way of a metric that reads no K."""
        (chosen,) = self.choose_metrics([metric])
        if "k" not in chosen.depends_on:
            options = {"k": 1} | options
        return self.config(**options)

    def one_metric(self, metric: MetricLike, config: EvalConfig) -> Metric:
        """For a table that has room for one metric at one K."""
        first, *others = self.choose_metrics([metric], config)
        if others:
            raise MccfError(f"This table is for one K. Give one in `k=`, or name it, as in {first.name}.")
        return first

    def pairs(self, metric: MetricLike, config: EvalConfig) -> dict[str, Any]:
        """The columns of `significance`."""
        return self._tests(metric, config).pairs

    def margins(self, metric: MetricLike, config: EvalConfig) -> dict[str, float]:
        """The half-width of the 95% interval of each figure that can be tested, made as the tests are."""
        return self._tests(metric, config).margins if find_metric(metric).testable else {}

    def _tests(self, metric: MetricLike, config: EvalConfig) -> _Tests:
        """Views that the metric can't tell apart share one answer."""
        metric = find_metric(metric)
        if metric.stops_at_list_end:
            config = replace(config, k=min(config.k, self.longest_list))
        return self.remembered(self._test, metric, config.keeping(metric.depends_on))

    def tied_with(self, best: str, metric: MetricLike, config: EvalConfig) -> set[str]:
        """The methods that can't be told from this one."""
        if not find_metric(metric).testable:
            return set()
        pairs = self.pairs(metric, config)
        found = zip(pairs["a"], pairs["b"], pairs["p"], strict=True)
        return {b if a == best else a for a, b, p in found if best in (a, b) and not p < LEVEL}

    def predictions(self, method: str | None = None) -> pd.DataFrame:
        """Every held-out rating beside its prediction. `mccf.score` reads one method's fold as it is.

        Parameters
        ----------
        method
            A row of the table. The default is all of them.

        Returns
        -------
        DataFrame
            method, seed, fold, user, item, truth, prediction and expected. Where a method has them, also score,
            which is unclipped and orders the lists, and the predicted criteria.

        Raises
        ------
        MccfError
            If the method is not in the table.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.predictions("constant").columns.tolist()[:7]
        ['method', 'seed', 'fold', 'user', 'item', 'truth', 'prediction']
        """
        if method is not None:
            check_choice("method", method, self.runs)
        return pd.concat(list(self.prediction_frames([method] if method else list(self.runs))), ignore_index=True)

    def prediction_frames(self, methods: list[str]) -> Iterator[pd.DataFrame]:
        """The rows of `predictions`, a fold at a time, each with the same columns."""
        ratings = self.ratings
        held = {name for method in methods for run in self.runs[method] for name in run.arrays}
        criteria = ratings.criteria if "criteria" in held else []
        for method in methods:
            for run in self.runs[method]:
                arrays = run.arrays
                columns = {
                    "method": method,
                    "seed": run.job["seed"],
                    "fold": run.job["fold"] + 1,
                    "user": ratings.user_ids.take(arrays["users"]),
                    "item": ratings.item_ids.take(arrays["items"]),
                    "truth": arrays["truth"],
                    "prediction": arrays.get("overall", np.nan),
                    "expected": arrays.get("expected", np.nan),
                }
                if "score" in held:
                    columns["score"] = arrays.get("score", columns["expected"])
                for index, name in enumerate(criteria):
                    columns[f"predicted {name}"] = arrays["criteria"][:, index] if "criteria" in arrays else np.nan
                yield self.with_settings(pd.DataFrame(columns))

    def held_out(self, user: Any, k: int = 10, threshold: float | None = None) -> pd.DataFrame:
        """One user's held-out ratings beside the predictions that were made without them.

        Parameters
        ----------
        user
            The user's id.
        k, threshold
            As for `table`.

        Returns
        -------
        DataFrame
            A row a method and rating, from the first repeat. Its outcome is "hit", "missed", "false alarm" or
            "rightly left out".

        Raises
        ------
        MccfError
            If the user is unknown, or an option is out of range.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.held_out(results.ratings.user_ids[0]).columns.tolist()[-3:]
        ['truth', 'expected', 'outcome']
        """
        seed = self.experiment.split.seed
        first_repeat = {
            method: [run for run in self.runs[method] if run.job["seed"] == seed]
            for method in self.methods_with("overall")
        }
        return held_out(self.ratings, first_repeat, user, self.config(k, threshold))

    def slices(self, by: str = "user history", metric: MetricLike = "MAE", **config: Any) -> pd.DataFrame:
        """For whom each method is better: a metric in slices of the test ratings, pooled over folds.

        Parameters
        ----------
        by
            "user history", "item popularity" or "true rating".
        metric
            A name or a `Metric` object. It is measured as if only the slice's ratings were tested.
        **config
            As for `table`, with one K.

        Returns
        -------
        DataFrame
            A row a slice: how many ratings it has, then a column for each method that can have the metric.

        Raises
        ------
        MccfError
            If `by` is none of these, an option is out of range, or the metric is unknown or malformed.

        Examples
        --------
        >>> import mccf
        >>> results = mccf.compare("demo", ["constant", "item-median"], folds=2, progress=False)
        >>> results.slices("true rating").columns.tolist()
        ['ratings', 'constant', 'item-median']
        """
        seen = self._config_of(metric, config)
        return sliced(self, by, self.one_metric(metric, seen), seen)

    def reliabilities(self, threshold: float) -> dict[str, pd.DataFrame]:
        """For each method that states chances of a rating of at least the threshold, how often they came true."""
        return {
            method: reliability(chances(self.runs[method], threshold), pooled(self.runs[method], "truth") >= threshold)
            for method in self.methods_with("probabilities")
        }

    def _test(self, metric: Metric, config: EvalConfig) -> _Tests:
        def influence_of(method: str) -> Influence | None:
            folds = [Fold(run.job["seed"], run.scorer) for run in self.runs_for(method, metric)]
            if len(folds) != self.planned_folds:
                return None
            return influence(folds, metric, config, self.sampling)

        # A user's own metric is not known to allow threads.
        each = in_threads if len(self.ratings) > _THREADED_RATINGS and metric in METRICS_BY_NAME.values() else map
        found = zip(self.runs, each(influence_of, list(self.runs)), strict=True)
        influences = {method: own for method, own in found if own}
        return _Tests(pairwise(influences), {method: margin(own) for method, own in influences.items()})


def summary_columns(summaries: dict[str, Summary]) -> tuple[dict[str, float], dict[str, float]]:
    """A row's means under the metrics' names, and its `_std` and `_n` columns."""
    means = {name: summary.mean for name, summary in summaries.items()}
    spreads = {f"{name}_std": summary.deviation for name, summary in summaries.items()}
    counts = {f"{name}_n": summary.n for name, summary in summaries.items()}
    return means, spreads | counts


def _same_ratings(runs: list[Run], others: list[Run]) -> bool:
    """Changed settings may set them apart."""
    if len(runs) != len(others):
        return False
    pairs = zip(runs, others, strict=True)
    return all(np.array_equal(run.arrays["expected"], other.arrays["expected"]) for run, other in pairs)


def mean_and_deviation(values: list[float]) -> tuple[float, float]:
    """Over the values that are defined. The deviation is the sample's."""
    defined = [value for value in values if not math.isnan(value)]
    if not defined:
        return math.nan, math.nan
    mean = math.fsum(defined) / len(defined)
    if len(defined) == 1:
        return mean, math.nan
    return mean, math.sqrt(sum((value - mean) ** 2 for value in defined) / (len(defined) - 1))
