"""`mccf.compare` and `mccf.fit`, which train methods as cached jobs and wait for them."""

import copy
import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from mccf.api.results import Results
from mccf.data.datasets.catalogue import read_ratings, read_test_ratings
from mccf.data.ratings import Ratings
from mccf.data.splits import MAX_SEED
from mccf.errors import whole_number
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import MethodSpec, method_specs, methods_of
from mccf.experiments.running import run_experiment, run_one, warn_unless_cached
from mccf.experiments.spec import ExperimentSpec
from mccf.jobs.client import Queue, default_queue
from mccf.jobs.job import FIT, Job
from mccf.models.artifact import UnsavableModel
from mccf.models.base import Model
from mccf.models.cost import check_can_fit, slow_fit_warning
from mccf.models.leaks import warn_of_withheld_attributes, withheld_attributes
from mccf.models.loading import load_model
from mccf.report.progress import job_progress_bars, progress_bars


@ExperimentSpec.document
def compare(
    ratings: Any,
    methods: Any = None,
    folds: int = ExperimentSpec.folds,
    seed: int = ExperimentSpec.seed,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    split: str = ExperimentSpec.split,
    holdout: float | None = None,
    test: Any = None,
    repeats: int = ExperimentSpec.repeats,
    top_n: bool | Collection[str] = False,
    tune: int | None = None,
    tune_for: str | None = None,
    predictions: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> Results:
    """Cross-validate methods as cached background jobs, and wait for them.

    Parameters
    ----------
    ratings
        Ratings, or anything that `read_ratings` takes.
    {options}
    jobs, cluster
        The number of local workers, or a Dask scheduler's address.
    progress
        Whether to draw bars on standard error.

    Returns
    -------
    Results. A method that can't run gives a warning, and its reason is in `failures`.

    Raises
    ------
    MccfError
        For bad input, or if no method gives a result.

    Examples
    --------
    >>> compare("demo", ["constant", "item-median"], folds=2, progress=False).table()["MAE"].idxmin()
    'item-median'
    """
    spec = ExperimentSpec.among(locals())
    experiment = read_experiment(ratings, spec, methods_of(spec))
    comparison = run_with_bars(experiment, default_queue(cluster, jobs), spec.predictions, progress)
    warn_of_problems(comparison)
    return Results(comparison)


def read_experiment(data: Any, spec: ExperimentSpec, methods: list[MethodSpec]) -> Experiment:
    """Read the ratings and any test ratings, and apply a specification to them."""
    ratings = read_ratings(data)
    test = None if spec.test is None else read_test_ratings(spec.test, ratings)
    return Experiment.of(spec, methods, ratings, test)


def run_with_bars(
    experiment: Experiment, queue: Queue, predictions: Mapping[str, Any] | None = None, progress: bool = True
) -> Comparison:
    """Run an experiment, with progress bars on standard error."""
    with job_progress_bars(progress) as show:
        return run_experiment(experiment, queue, show, predictions)


def warn_of_problems(comparison: Comparison) -> None:
    """Warn the caller of a public function of each method that is missing, or must be read with care."""
    for method, problem in comparison.problems().items():
        warnings.warn(f"{method}: {problem}", stacklevel=3)


def fit(
    ratings: Any,
    method: Any,
    seed: int | None = None,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Model:
    """Fit a method on all the ratings, as the cached job that the dashboard and the command share.

    Parameters
    ----------
    ratings
        Ratings, or anything that `read_ratings` takes.
    method
        A name, or a model or a Surprise algorithm of your own, which stays as it is.
    seed
        The default is a model's own, and for a name 42.
    jobs, cluster, progress
        As for `compare`.
    **settings
        The settings of a method that is given by name.

    Returns
    -------
    The fitted model.

    Raises
    ------
    MccfError
        If the data doesn't suit the method, or the job fails. An error in your own model is raised as it is.

    Examples
    --------
    >>> fit("demo", "baseline", progress=False).recommend("g0001", k=3)["rank"].tolist()
    [1, 2, 3]
    """
    name = method if isinstance(method, str) else "this model"
    (row,) = method_specs({name: method}, {name: settings})
    if seed is None:
        seed = method.seed if isinstance(method, Model) else ExperimentSpec.seed
    return fit_method(read_ratings(ratings), row, seed, default_queue(cluster, jobs), progress)


def fit_method(ratings: Ratings, method: MethodSpec, seed: int, queue: Queue, progress: bool = True) -> Model:
    """Return a method's model fitted on all the ratings, from the cache if it is there."""
    model = method.model
    check_can_fit(model, ratings)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    job = method.job(ratings, FIT, seed)
    if "attributes" in model.reads:
        warn_of_withheld_attributes(withheld_attributes(ratings))
    warn_unless_cached(slow_fit_warning(model, ratings, str(model)), queue.store, [job])

    uses_queue = method.is_built_in or queue.cluster or queue.store.is_done(job)
    if not uses_queue:
        return _fit_in_process(job, ratings, method, queue, progress)
    try:
        with job_progress_bars(progress) as show:
            return run_one(job, ratings, queue, show, lambda path: load_model(path, type(model)))
    finally:
        if not method.is_cached:
            queue.store.clear([job])


def _fit_in_process(job: Job, ratings: Ratings, method: MethodSpec, queue: Queue, progress: bool) -> Model:
    """Fit a copy of a user's model in this process, so that it comes back whole even if no file could hold it."""
    from mccf.jobs.backends.in_process import run_here

    model = copy.deepcopy(method.model)
    store = queue.store if method.is_cached else None
    with progress_bars(progress) as update, suppress(UnsavableModel):
        run_here(store, job, ratings, partial(update, str(model)), model)
    return model
