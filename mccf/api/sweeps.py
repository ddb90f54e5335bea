"""`mccf.sweep`, which cross-validates a method at each value of one setting, and the `Sweep` that it returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from mccf.api.results import Results
from mccf.api.training import read_experiment, run_with_bars, warn_of_problems
from mccf.errors import MccfError, check_by_name
from mccf.evaluation.base import Metric
from mccf.evaluation.choice import MetricLike, choose_metrics
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import LIST_OBJECTIVE, MethodSpec, NamedClasses, default_objective, method_specs
from mccf.experiments.spec import ExperimentSpec
from mccf.jobs.client import Queue, default_queue
from mccf.messages import Text
from mccf.report.study.sweep import Curve, check_chart_name, sweep_frame, write_chart
from mccf.settings import format_setting
from mccf.storage.files import PathLike


@dataclass(eq=False, repr=False)
class Sweep:
    """A metric against one setting. `mccf.sweep` makes it.

    Attributes
    ----------
    results
        The comparison behind it, with a row for each value, for its other metrics and its tests.

    Examples
    --------
    >>> sweep("demo", "baseline", {"reg_i": [1, 50]}, folds=2, progress=False).results.table().index.tolist()
    ['reg_i=1', 'reg_i=50']
    """

    results: Results
    curve: Curve

    def __repr__(self) -> str:
        return repr(self.table())

    def table(self) -> pd.DataFrame:
        """Return the metric at each value.

        Returns
        -------
        DataFrame
            Indexed by the setting's values: the metric's mean, its `_std`, `_min` and `_max` over the folds, and
            fit_seconds.

        Examples
        --------
        >>> sweep("demo", "baseline", {"reg_i": [1, 50]}, folds=2, progress=False).table().index.tolist()
        [1.0, 50.0]
        """
        return sweep_frame(self.curve).set_index(self.curve.setting)

    def chart(self, path: PathLike) -> Path:
        """Write the chart and its table as one HTML file, which opens offline.

        Parameters
        ----------
        path
            The file to write, ending in .html.

        Returns
        -------
        Path
            The file.

        Raises
        ------
        MccfError
            If the name has another ending, or is that of an input.

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     sweep("demo", "baseline", {"reg_i": [1, 50]}, folds=2, progress=False).chart(f"{folder}/s.html").name
        's.html'
        """
        check_chart_name(path)
        write_chart(path, self.curve)
        return Path(path)


def sweep(
    ratings: Any,
    method: str | type,
    over: Mapping[str, Iterable[Any]],
    metric: MetricLike | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    folds: int = ExperimentSpec.folds,
    seed: int = ExperimentSpec.seed,
    split: str = ExperimentSpec.split,
    holdout: float | None = None,
    test: Any = None,
    repeats: int = ExperimentSpec.repeats,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
    **config: Any,
) -> Sweep:
    """Cross-validate a method at each value of one setting, as cached jobs.

    It shows how much the setting matters. A value that is picked from these test folds is flattered by them, so to
    report a tuned method, use `compare(..., tune=30)`.

    Parameters
    ----------
    ratings
        Ratings, or anything that `read_ratings` takes.
    method
        A name, or the class of a model of your own.
    over
        One setting and its values, as in {"n_factors": [5, 20, 100]}.
    metric
        A name or a `Metric` object. The default is RMSE, and catalogue recall for a method whose point is its lists.
    settings
        The method's other settings.
    folds, seed, split, holdout, test, repeats, jobs, cluster, progress
        As for `compare`.
    **config
        As for `Results.table`.

    Returns
    -------
    Sweep. A value that can't be trained gives a warning.

    Raises
    ------
    MccfError
        For bad input, or if no value gives a result.

    Examples
    --------
    >>> sweep("demo", "baseline", {"reg_i": [1, 5000]}, "MAE", folds=2, progress=False).table()["MAE"].idxmin().item()
    1.0
    """
    spec = ExperimentSpec(split=split, folds=folds, holdout=holdout, test=test, seed=seed, repeats=repeats)
    experiment = read_experiment(ratings, spec, [])
    grid = sweep_grid(method, over, metric, settings or {})
    curve = run_sweep(grid, experiment, config, default_queue(cluster, jobs), progress)
    warn_of_problems(curve.comparison)
    return Sweep(Results(curve.comparison), curve)


@dataclass(frozen=True)
class SweepGrid:
    """The values of one setting, each with the method that has it, and the metric to measure them by."""

    setting: str
    values: dict[str, Any]  # by the name of each method's row
    methods: list[MethodSpec]
    metric: Metric


def sweep_grid(
    method: str | type,
    over: Mapping[str, Iterable[Any]],
    metric: MetricLike | None,
    settings: Mapping[str, Any],
    classes: NamedClasses | None = None,
) -> SweepGrid:
    """Check what is to be swept, and make a method for each distinct value. Numbers are put in order."""
    if not isinstance(over, Mapping) or len(over) != 1:
        raise MccfError(Text("{over} takes one setting and its values, as in {{'n_factors': [5, 20, 100]}}."))
    ((setting, given),) = over.items()
    check_by_name(Text("{settings}"), settings, "{'n_epochs': 10}")
    if setting in settings:
        raise MccfError(f"{setting} is the setting to sweep, so it can't also be fixed.")
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]

    methods = {}
    values = {}
    for typed in given:
        (variant,) = method_specs({"swept": method}, {"swept": {**settings, setting: typed}}, classes)
        parsed_settings = vars(variant.model.settings) | variant.changes
        value = parsed_settings.get(setting, typed)
        row = f"{setting}={format_setting(value).removesuffix('.0')}"
        methods[row] = replace(variant, name=row)
        values[row] = value
    if len(values) < 2:
        raise MccfError(Text("{over} needs at least two different values of {name}.", name=setting))
    if all(type(value) in (int, float) for value in values.values()):
        values = dict(sorted(values.items(), key=lambda pair: pair[1]))
    in_order = [methods[row] for row in values]
    return SweepGrid(setting, values, in_order, _metric_for(in_order[0], metric))


def _metric_for(method: MethodSpec, metric: MetricLike | None) -> Metric:
    if metric is None:
        metric = default_objective(method.model)
    (chosen,) = choose_metrics([metric], top_n=True)
    if chosen.needs_ratings and not method.model.predicts_ratings:
        cause = f"{method.method_label} only ranks, so it has no {chosen.name}."
        raise MccfError(cause, f"Try NDCG or {LIST_OBJECTIVE}.")
    return chosen


def run_sweep(
    grid: SweepGrid, experiment: Experiment, view: Mapping[str, Any], queue: Queue, progress: bool = True
) -> Curve:
    """Train a grid's methods on an experiment's data and split. `view` holds K, the threshold and the like."""
    experiment = replace(experiment, methods=grid.methods, top_n=grid.metric.needs_catalogue)
    untrained = Comparison(experiment, {})  # so that a bad view is refused before anything trains
    config = untrained.config(**view)
    metric = untrained.one_metric(grid.metric, config)
    comparison = run_with_bars(experiment, queue, progress=progress)
    finished = {row: value for row, value in grid.values.items() if row in comparison.runs}
    return Curve(comparison, grid.setting, finished, metric, config)
