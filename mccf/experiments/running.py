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
from mccf.experiments.outside import outside_runs
from mccf.jobs.client import Queue
from mccf.jobs.job import TRIAL, Job
from mccf.jobs.store import State, Status, Store
from mccf.models.leaks import say_what_is_withheld
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile
from mccf.storage.inputs import protect

Loaded = TypeVar("Loaded")
Show = Callable[[list[Status]], None]
_log = logging.getLogger("mccf")  # unless the caller sets up logging, a warning is a plain line on standard error


def run_experiment(
    experiment: Experiment, queue: Queue, show: Show, predictions: Mapping[str, Any] | None = None
) -> Comparison:
    predictions = {} if predictions is None else predictions
    check_by_name("`predictions=`", predictions, "{'theirs': 'predictions.csv'}")
    protect(*predictions.values())
    outside = {name: outside_runs(experiment, source) for name, source in predictions.items()}
    if clash := outside.keys() & {spec.name for spec in experiment.methods}:
        raise MccfError(f"Two rows are called {clash.pop()!r}. Give the predictions another name.")
    say_what_is_withheld(experiment.withheld)
    for name, caution in experiment.cautions.items():
        say_before_training(caution, queue.store, experiment.jobs[name])
    try:
        results = _train(experiment, queue, show)
    finally:
        if uncached := [job for spec in experiment.able if not spec.is_cached for job in experiment.jobs_of(spec.name)]:
            queue.store.clear(with_trials(queue.store, uncached))
    files = {name: str(source) for name, source in predictions.items() if isinstance(source, str | Path)}
    results = replace(results, runs=results.runs | outside, files=files)
    if not results.runs:
        raise MccfError(" ".join(f"{name}: {why}" for name, why in results.failures.items()) or "No method was given.")
    return results


def with_trials(store: Store, jobs: list[Job]) -> list[Job]:
    """These jobs, and the trials of their searches."""
    searched = [(job.method, job.settings) for job in jobs if job.tuning]
    stored = store.all_jobs() if searched else []
    return jobs + [job for job in stored if job.kind == TRIAL and (job.method, job.settings) in searched]


def _train(experiment: Experiment, queue: Queue, show: Show) -> Comparison:
    for _ in range(2):  # a damaged file only shows when it is read, and is then trained again
        statuses = []
        for is_ours in (True, False):  # each has its runner, and side by side they would slow each other's clocks
            jobs = [job for spec in experiment.able if spec.is_ours == is_ours for job in experiment.jobs_of(spec.name)]
            statuses += queue.wait(jobs, experiment.ratings, show)
        results = collect(queue.store, experiment)
        if all(status.path.exists() for status in statuses if status.path):
            break
    return results


def run_one(job: Job, data: Any, queue: Queue, show: Show, load: Callable[[Path], Loaded]) -> Loaded:
    """Run a job unless it is cached, and load its result."""

    def finished() -> Path:
        (status,) = queue.wait([job], data, show)
        if status.state != State.DONE:
            raise MccfError(f"{job.method}: {status.detail or 'It was cancelled.'}")
        return queue.store.result_path(job)

    try:
        return load(finished())
    except DamagedFile:
        discard(queue.store.result_path(job))
        return load(finished())


def say_before_training(caution: str, store: Store, jobs: list[Job]) -> None:
    """Cached jobs take no time, so there is nothing to say of them."""
    if caution and not all(map(store.is_done, jobs)):
        _log.warning(caution)
