"""compare and fit."""

import copy
import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from mccf.api.results import Results
from mccf.data.datasets.catalogue import read_ratings, read_test_ratings
from mccf.data.ratings import Ratings
from mccf.data.splits import MAX_SEED
from mccf.errors import whole_number
from mccf.experiments.experiment import Experiment, split_data
from mccf.experiments.methods import MethodSpec, method_specs
from mccf.experiments.running import run_experiment, run_one, say_before_training
from mccf.experiments.tuning import tuned
from mccf.jobs.client import Queue, default_queue
from mccf.jobs.job import FIT, Job
from mccf.models.base import Model
from mccf.models.cost import caution, check_suits
from mccf.models.leaks import say_what_is_withheld, withheld_attributes
from mccf.models.saving import UnsavableModel, load_model
from mccf.report.progress import bars, job_bars

_DEFAULT_SEED = 42


def compare(
    ratings: Any,
    methods: Any = None,
    folds: int = 5,
    seed: int = _DEFAULT_SEED,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    split: str = "random",
    holdout: float | None = None,
    test: Any = None,
    repeats: int = 1,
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
    methods
        Names, models or Surprise algorithms, in a list or in a dict by row name. The default is ours but for the
        rivals, and "all" has those too.
    folds, seed, split, repeats
        How the ratings are cut. `split` is "random", "per-user", "leave-one-out", "time", "user" or "item". Each
        repeat takes the next seed, for its folds and its models.
    holdout
        The share of the ratings in a single test set, in place of folds.
    settings
        By row name, the settings of methods that are given by name.
    test
        Test ratings, in place of folds.
    top_n
        Also rank the whole catalogue for each user: with every method if True, or with those of these row names.
    tune, tune_for
        The trials that each method gets to choose its settings, inside each fold's training rows, and the metric to
        choose by. The default is RMSE, and catalogue_recall for the methods that are made for lists.
    predictions
        By row name, files or DataFrames of predictions that another tool made on our folds.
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
    train = read_ratings(ratings)
    held_out = None if test is None else read_test_ratings(test, train)
    ratings, chosen = split_data(train, held_out, split, folds, seed, holdout)
    experiment = Experiment(ratings, tuned(method_specs(methods, settings), tune, tune_for), chosen, repeats, top_n)
    results = run_with_bars(experiment, default_queue(cluster, jobs), predictions, progress)
    for method, reason in results.problems().items():
        warnings.warn(f"{method}: {reason}", stacklevel=2)
    return results


def run_with_bars(
    experiment: Experiment, queue: Queue, predictions: Mapping[str, Any] | None = None, progress: bool = True
) -> Results:
    with job_bars(progress) as show:
        found = run_experiment(experiment, queue, show, predictions)
    return Results(**{field.name: getattr(found, field.name) for field in fields(found)})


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
    (spec,) = method_specs({name: method}, {name: settings})
    if seed is None:
        seed = method.seed if isinstance(method, Model) else _DEFAULT_SEED
    return fit_method(read_ratings(ratings), spec, seed, default_queue(cluster, jobs), progress)


def fit_method(ratings: Ratings, spec: MethodSpec, seed: int, queue: Queue, progress: bool = True) -> Model:
    check_suits(spec.model, ratings)
    job = spec.job(ratings, FIT, whole_number("seed", seed, 0, MAX_SEED))
    if "attributes" in spec.model.reads:
        say_what_is_withheld(withheld_attributes(ratings))
    say_before_training(caution(spec.model, ratings, str(spec.model)), queue.store, [job])
    if not (spec.is_ours or queue.cluster or queue.store.is_done(job)):
        return _fit_here(job, ratings, spec, queue, progress)
    try:
        with job_bars(progress) as show:
            return run_one(job, ratings, queue, show, partial(_load, spec))
    finally:
        if not spec.is_cached:
            queue.store.clear([job])


def _load(spec: MethodSpec, path: Path) -> Model:
    return load_model(path, type(spec.model))


def _fit_here(job: Job, ratings: Ratings, spec: MethodSpec, queue: Queue, progress: bool) -> Model:
    """So that a user's model comes back whole, even if no file could hold it."""
    from mccf.jobs.backends.in_process import run_here

    model = copy.deepcopy(spec.model)
    with bars(progress) as update, suppress(UnsavableModel):
        run_here(queue.store if spec.is_cached else None, job, ratings, partial(update, str(model)), model)
    return model
