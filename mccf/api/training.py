"""The Python calls that run jobs. The command uses them too."""

import logging
import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from mccf.api.results import Results
from mccf.data.datasets.catalogue import read_ratings
from mccf.data.ratings import Ratings
from mccf.data.reshape import with_test_rows
from mccf.data.splits import Split
from mccf.errors import MccfError
from mccf.evaluation.run import Run
from mccf.experiments.collect import collect
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment, MethodSpec, caution_for, job_for, method_specs
from mccf.experiments.outside import external_runs
from mccf.jobs import client
from mccf.jobs.job import FIT, TOP_N, Job
from mccf.jobs.store import DONE, Status, Store
from mccf.models.base import Model
from mccf.models.registry import load_model, make_model
from mccf.report.progress import bars, job_bars
from mccf.storage.files import DamagedFile, write_arrays
from mccf.storage.inputs import protect

_log = logging.getLogger("mccf")  # unless the caller sets up logging, a warning is a plain line on standard error


def compare(
    ratings: Any,
    methods: Any = None,
    folds: int = 5,
    seed: int = 42,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    split: str = "random",
    test: Any = None,
    repeats: int = 1,
    top_n: bool = False,
    predictions: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> Results:
    """Cross-validate methods as cached background jobs, and wait for them.

    `methods` holds names, models or Surprise algorithms, in a list or in a dict by row name. The default
    is all of ours. A method that can't run gives a warning, and its reason is in `Results.failures`.
    """
    ratings, chosen = split_data(
        read_ratings(ratings), None if test is None else read_ratings(test), split, folds, seed
    )
    experiment = Experiment(ratings, method_specs(methods, settings), chosen, repeats, top_n)
    results = run_experiment(experiment, predictions, jobs, progress, cluster)
    for method, reason in results.problems().items():
        warnings.warn(f"{method}: {reason}", stacklevel=2)
    return Results(**{field.name: getattr(results, field.name) for field in fields(results)})


def fit(
    ratings: Any, method: str, seed: int = 42, *, jobs: int | None = None, progress: bool = True, **settings: Any
) -> Model:
    """The method fitted on all the ratings, as the cached job that the dashboard and the command share."""
    ratings = read_ratings(ratings)
    model = make_model(method, seed, **settings)
    model.check(ratings)
    spec = MethodSpec(method, model)
    job = job_for(ratings, spec, FIT, seed)
    if caution := caution_for(ratings, spec):
        _say_before_training(caution, Store(), [job])
    return finished(job, ratings, load_model, jobs, progress)


def finished(job: Job, data: Any, load: Any, workers: int | None, progress: bool) -> Any:
    """Run one job unless it is cached, and load its result."""
    store = Store()
    for last_try in (False, True):
        (status,) = _wait(store, [job], data, workers, progress)
        if status.state != DONE:
            raise MccfError(f"{job.method}: {status.detail or 'It was cancelled.'}")
        try:
            return load(store.result_path(job))
        except DamagedFile:
            store.discard(store.result_path(job))
            if last_try:
                raise


def split_data(ratings: Ratings, test: Ratings | None, kind: str, folds: int, seed: int) -> tuple[Ratings, Split]:
    if test is None:
        return ratings, Split(kind, folds, seed)
    if kind not in ("random", "given"):
        raise MccfError("`test=` takes a split as it is, so it can't be combined with `split=`.")
    return with_test_rows(ratings, test), Split("given", 1, seed)


def run_experiment(
    experiment: Experiment,
    predictions: Mapping[str, Any] | None = None,
    workers: int | None = None,
    progress: bool = True,
    cluster: str | None = None,
) -> Comparison:
    protect(*(predictions or {}).values())
    external = {name: external_runs(experiment, source) for name, source in (predictions or {}).items()}
    if clash := external.keys() & {spec.name for spec in experiment.methods}:
        raise MccfError(f"Two rows are called {clash.pop()!r}. Give the predictions another name.")
    store = Store(cluster=cluster)
    for name, caution in experiment.cautions.items():
        _say_before_training(caution, store, experiment.jobs[name])
    jobs = {job.key: job for spec in experiment.able if spec.is_ours for job in experiment.jobs[spec.name]}
    for _ in range(2):  # a damaged file only shows when it is read, and is then trained again
        statuses = _wait(store, list(jobs.values()), experiment.ratings, workers, progress)
        results = collect(store, experiment)
        if all(status.path.exists() for status in statuses if status.path):
            break
    if not all(spec.is_ours for spec in experiment.able):
        _add_own_models(store, results, workers, progress)
    results = replace(results, runs=results.runs | external)
    if not results.runs:
        raise MccfError(" ".join(f"{name}: {why}" for name, why in results.failures.items()) or "No method was given.")
    return results


def _say_before_training(caution: str, store: Store, jobs: list[Job]) -> None:
    """Cached jobs take no time, so there is nothing to say of them."""
    if any(status.state != DONE for status in store.statuses(jobs)):
        _log.warning(caution)


def _wait(store: Store, jobs: list[Job], data: Any, workers: int | None, progress: bool) -> list[Status]:
    with job_bars(progress) as show:
        return client.wait(store, jobs, data, workers, show)


def _add_own_models(store: Store, results: Comparison, workers: int | None, progress: bool) -> None:
    from mccf.jobs.own_models import run_here, version_of

    experiment = results.experiment
    own = [(c, job) for c in experiment.able if not c.is_ours for job in experiment.jobs[c.name]]
    statuses = store.statuses(job for _, job in own)
    work = [pair for pair, status in zip(own, statuses, strict=True) if status.state != DONE]
    fresh: dict[tuple[str, str], Run] = {}
    with bars(progress) as update:
        outcomes = run_here([(job, c.model) for c, job in work], experiment.ratings, workers)
        for done, ((spec, job), outcome) in enumerate(zip(work, outcomes, strict=True), 1):
            update("your models", done / len(work), f"{done}/{len(work)}")
            if isinstance(outcome, str):
                results.failures[spec.name] = outcome
                continue
            fresh[spec.name, job.key] = Run(*outcome)
            if version_of(spec.model) is not None:
                write_arrays(store.result_path(job), "run", *outcome)
    for spec, job in own:
        if run := fresh.get((spec.name, job.key)):
            runs = (results.top_n_runs if job.kind == TOP_N else results.runs).setdefault(spec.name, [])
            runs.append(run)
            runs.sort(key=lambda run: (run.job["seed"], run.job["fold"]))
    results.runs = {c.name: results.runs[c.name] for c in experiment.methods if c.name in results.runs}
