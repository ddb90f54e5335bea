"""sweep, and what it returns."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mccf.api.results import Results
from mccf.api.training import run_with_bars
from mccf.data.datasets.catalogue import read_ratings, read_test_ratings
from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.errors import MccfError, check_by_name
from mccf.evaluation.base import Metric
from mccf.evaluation.choice import MetricLike, choose_metrics
from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment, split_data
from mccf.experiments.methods import MethodSpec, NamedClasses, method_specs
from mccf.experiments.tuning import LIST_OBJECTIVE, default_objective
from mccf.jobs.client import default_queue
from mccf.report.sweeps import Curve, check_chart_name, sweep_frame, write_chart
from mccf.settings import as_typed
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
        """The metric at each value.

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
    folds: int = 5,
    seed: int = 42,
    split: str = "random",
    holdout: float | None = None,
    test: Any = None,
    repeats: int = 1,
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
    train = read_ratings(ratings)
    held_out = None if test is None else read_test_ratings(test, train)
    ratings, cut = split_data(train, held_out, split, folds, seed, holdout)
    planned = plan_sweep(ratings, method, over, metric, settings or {}, cut, repeats, config)
    found = planned.finished(run_with_bars(planned.experiment, default_queue(cluster, jobs), progress=progress))
    for row, reason in found.results.problems().items():
        warnings.warn(f"{row}: {reason}", stacklevel=2)
    return found


@dataclass(frozen=True)
class PlannedSweep:
    experiment: Experiment
    setting: str
    values: dict[str, Any]  # by row
    metric: Metric
    config: EvalConfig

    def finished(self, results: Results) -> Sweep:
        values = {row: value for row, value in self.values.items() if row in results.runs}
        return Sweep(results, Curve(results, self.setting, values, self.metric, self.config))


def plan_sweep(
    ratings: Ratings,
    method: str | type,
    over: Mapping[str, Iterable[Any]],
    metric: MetricLike | None,
    settings: Mapping[str, Any],
    split: Split,
    repeats: int,
    view: Mapping[str, Any],
    classes: NamedClasses | None = None,
) -> PlannedSweep:
    """Check all of it, and train nothing."""
    if not isinstance(over, Mapping) or len(over) != 1:
        raise MccfError("`over=` takes one setting and its values, as in {'n_factors': [5, 20, 100]}.")
    ((setting, given),) = over.items()
    check_by_name("`settings=`", settings, "{'n_epochs': 10}")
    if setting in settings:
        raise MccfError(f"{setting} is the setting to sweep, so it can't also be fixed.")
    specs = {}
    values = {}
    for value in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        (spec,) = method_specs({"it": method}, {"it": {**settings, setting: value}}, classes)
        parsed = (vars(spec.model.settings) | spec.changes).get(setting, value)
        row = f"{setting}={as_typed(parsed).removesuffix('.0')}"
        specs[row] = MethodSpec(row, spec.model, spec.reference)
        values[row] = parsed
    if len(values) < 2:
        raise MccfError(f"`over=` needs at least two different values of {setting}.")
    if all(type(value) in (int, float) for value in values.values()):
        values = dict(sorted(values.items(), key=lambda pair: pair[1]))
    chosen = _metric_for(next(iter(specs.values())), metric)
    experiment = Experiment(ratings, [specs[row] for row in values], split, repeats, chosen.needs_catalogue)
    untrained = Comparison(experiment, {})
    config = untrained.config(**view)
    return PlannedSweep(experiment, setting, values, untrained.one_metric(chosen, config), config)


def _metric_for(spec: MethodSpec, metric: MetricLike | None) -> Metric:
    model = spec.model
    usual = default_objective(model)
    (chosen,) = choose_metrics([usual if metric is None else metric], top_n=True)
    if chosen.needs_ratings and not model.predicts_ratings:
        raise MccfError(f"{spec.method_label} only ranks, so it has no {chosen.name}. Try NDCG or {LIST_OBJECTIVE}.")
    return chosen
