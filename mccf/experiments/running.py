"""Run an experiment's jobs to their end, and gather what they stored."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from mccf.errors import MccfError, check_by_name
from mccf.experiments.collect import collect
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import MethodSpec
from mccf.experiments.outside import outside_runs
from mccf.jobs.client import Queue
from mccf.jobs.job import TRIAL, Job
from mccf.jobs.store import State, Status, Store
from mccf.messages import Text, joined
from mccf.models.leaks import warn_of_withheld_attributes
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile
from mccf.storage.inputs import protect_input

Loaded = TypeVar("Loaded")
ShowProgress = Callable[[list[Status]], None]
_log = logging.getLogger("mccf")  # unless the caller sets up logging, a warning is a plain line on standard error


def run_experiment(
    experiment: Experiment, queue: Queue, show: ShowProgress, predictions: Mapping[str, Any] | None = None
) -> Comparison:
    """Train what the cache lacks, and return the comparison, with a further row for each of the `predictions`."""
    if predictions is None:
        predictions = {}
    check_by_name(Text("{predictions}"), predictions, "{'theirs': 'predictions.csv'}")
    protect_input(*predictions.values())
    outside = {name: outside_runs(experiment, source) for name, source in predictions.items()}
    for method in experiment.methods:
        if method.name in outside:
            raise MccfError(f"Two rows are called {method.name!r}.", "Give the predictions another name.")

    warn_of_withheld_attributes(experiment.withheld)
    for name, caution in experiment.slow_fit_warnings.items():
        warn_unless_cached(caution, queue.store, experiment.jobs[name])
    try:
        results = _train(experiment, queue, show)
    finally:
        _clear_uncached(experiment, queue.store)

    files = {name: str(source) for name, source in predictions.items() if isinstance(source, str | Path)}
    results = replace(results, runs=results.runs | outside, files=files)
    if not results.runs:
        reasons = [f"{name}: " + reason for name, reason in results.failures.items()]
        raise MccfError(joined(reasons) or "No method was given.")
    return results


def _train(experiment: Experiment, queue: Queue, show: ShowProgress) -> Comparison:
    built_in = [method for method in experiment.runnable if not method.has_users_code]
    custom = [method for method in experiment.runnable if method.has_users_code]
    for _ in range(2):  # a damaged file only shows when it is read, and is then trained again
        statuses = []
        for methods in (built_in, custom):  # each has its runner, and side by side they would slow each other's clocks
            statuses += queue.wait(_jobs_of(experiment, methods), experiment.ratings, show)
        results = collect(queue.store, experiment)
        if all(status.path.exists() for status in statuses if status.path):
            break
    return results


def _jobs_of(experiment: Experiment, methods: list[MethodSpec]) -> list[Job]:
    jobs = []
    for method in methods:
        jobs += experiment.jobs_of(method.name)
    return jobs


def _clear_uncached(experiment: Experiment, store: Store) -> None:
    """Delete the results and the trials of the user's models that have no version."""
    jobs = _jobs_of(experiment, [method for method in experiment.runnable if not method.is_cached])
    searches = [(job.method, job.settings) for job in jobs if job.tuning]
    if searches:
        trials = [job for job in store.all_jobs() if job.kind == TRIAL]
        jobs += [trial for trial in trials if (trial.method, trial.settings) in searches]
    if jobs:
        store.clear(jobs)


def run_one(job: Job, data: Any, queue: Queue, show: ShowProgress, load: Callable[[Path], Loaded]) -> Loaded:
    """Run a job unless it is cached, and load its result. A damaged result is made again."""

    def wait_for_result() -> Path:
        (status,) = queue.wait([job], data, show)
        if status.state != State.DONE:
            raise MccfError(f"{job.method}: " + (status.detail or "It was cancelled."))
        return queue.store.result_path(job)

    try:
        return load(wait_for_result())
    except DamagedFile:
        discard(queue.store.result_path(job))
        return load(wait_for_result())


def warn_unless_cached(caution: str, store: Store, jobs: list[Job]) -> None:
    """Log a caution that jobs will be slow, unless all are cached and so take no time."""
    if caution and not all(map(store.is_done, jobs)):
        _log.warning(caution)
