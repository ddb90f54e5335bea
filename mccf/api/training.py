"""`mccf.compare` and `mccf.fit`, which train methods as cached jobs and wait for them."""

import copy
import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from mccf.api.results import Results
from mccf.data.datasets.catalogue import read_ratings, read_test_ratings
from mccf.data.ratings import Ratings
from mccf.data.reshape import with_validation_rows
from mccf.data.splits import MAX_SEED
from mccf.errors import whole_number
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment, on_published_split
from mccf.experiments.methods import MethodSpec, check_tuning, method_specs, methods_of, with_tuning
from mccf.experiments.running import run_experiment, run_one, warn_unless_cached
from mccf.experiments.spec import SPLIT_OPTIONS, ExperimentSpec
from mccf.jobs.client import Queue, default_queue
from mccf.jobs.job import FIT, Job
from mccf.models.artifact import UnsavableModel
from mccf.models.base import Model
from mccf.models.cost import check_can_fit, slow_fit_warning
from mccf.models.final import as_final
from mccf.models.leaks import warn_of_withheld_attributes, withheld_attributes
from mccf.models.loading import load_model
from mccf.report.progress import job_progress_bars, progress_bars


@ExperimentSpec.document
def compare(
    ratings: Any,
    methods: Any = None,
    folds: int | None = None,
    seed: int = ExperimentSpec.seed,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    split: str | None = None,
    holdout: float | None = None,
    test: Any = None,
    repeats: int = ExperimentSpec.repeats,
    top_n: bool | Collection[str] = False,
    tune: int | None = None,
    tune_for: Any = None,
    tune_k: int | None = None,
    tune_threshold: float | None = None,
    validation: Any = None,
    predictions: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> Results:
    """Cross-validate methods as cached background jobs, and wait for them.

    The default is five random folds, or the published split of a data set that has one.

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
    given = {name: value for name, value in locals().items() if value is not None or name not in SPLIT_OPTIONS}
    spec = ExperimentSpec.among(given)
    experiment = read_experiment(ratings, spec, methods_of(spec), given)
    comparison = run_with_bars(experiment, default_queue(cluster, jobs), spec.predictions, progress)
    warn_of_problems(comparison)
    return Results(comparison)


def read_experiment(
    data: Any, spec: ExperimentSpec, methods: list[MethodSpec], given: Collection[str] = SPLIT_OPTIONS
) -> Experiment:
    """Read the ratings and any test ratings, and apply a specification, of whose options these were `given`."""
    ratings = read_ratings(data)
    test = None if spec.test is None else read_test_ratings(spec.test, ratings)
    validation = None if spec.validation is None else read_test_ratings(spec.validation, ratings)
    return Experiment.of(on_published_split(spec, ratings, given), methods, ratings, test, validation)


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
    tune: int | None = None,
    tune_for: Any = None,
    tune_k: int | None = None,
    tune_threshold: float | None = None,
    validation: Any = None,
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
    tune, tune_for, tune_k, tune_threshold, validation, jobs, cluster, progress
        As for `compare`. Trials are scored on a part of the ratings or on `validation`, and the best is then fitted.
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
    search = ExperimentSpec.among(locals() | {"settings": None, "seed": ExperimentSpec.seed})
    name = method if isinstance(method, str) else "this model"
    (row,) = with_tuning(method_specs({name: method}, {name: settings}), search)
    if seed is None:
        seed = method.seed if isinstance(method, Model) else ExperimentSpec.seed
    ratings = read_ratings(ratings)
    held_back = None if validation is None else read_test_ratings(validation, ratings)
    return fit_method(ratings, row, seed, default_queue(cluster, jobs), progress, held_back)


def fit_method(
    ratings: Ratings,
    method: MethodSpec,
    seed: int,
    queue: Queue,
    progress: bool = True,
    validation: Ratings | None = None,
) -> Model:
    """Return a method's model fitted on all the ratings, from the cache if it is there."""
    model = method.model
    check_can_fit(model, ratings)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    job_data = ratings
    if method.tuning:
        check_tuning(method.tuning, ratings)
        job_data = ratings if validation is None else with_validation_rows(replace(ratings, held_out=None), validation)
    job = method.job(job_data, FIT, seed)
    if "attributes" in model.reads:
        warn_of_withheld_attributes(withheld_attributes(ratings))
    warn_unless_cached(slow_fit_warning(model, ratings, str(model)), queue.store, [job])

    uses_queue = method.is_built_in or method.tuning or queue.cluster or queue.store.is_done(job)
    try:
        if uses_queue:
            with job_progress_bars(progress) as show:
                fitted = run_one(job, job_data, queue, show, lambda path: load_model(path, type(model)))
        else:
            fitted = _fit_in_process(job, ratings, method, queue, progress)
    finally:
        if uses_queue and not method.is_cached:
            queue.store.clear([job])
    fitted.provenance["data"] = ratings.about.name  # the job serves every data set with these ratings
    return as_final(fitted, ratings)


def _fit_in_process(job: Job, ratings: Ratings, method: MethodSpec, queue: Queue, progress: bool) -> Model:
    """Fit a copy of a user's model in this process, so that it comes back whole even if no file could hold it."""
    from mccf.jobs.backends.in_process import run_here

    model = copy.deepcopy(method.model)
    store = queue.store if method.is_cached else None
    with progress_bars(progress) as update, suppress(UnsavableModel):
        run_here(store, job, ratings, partial(update, str(model)), model)
    return model
