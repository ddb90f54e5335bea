"""Ask for jobs, keep a runner going, and wait for them. Pages, commands and Python all come through here."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mccf.errors import MccfError, whole_number
from mccf.jobs.job import FOLD, REPLAY, TOP_N, Job, UserModelJob
from mccf.jobs.store import ACTIVE, State, Status, Store, default_store, queue_order
from mccf.jobs.thread_runner import THIS_PROCESS, thread_runner

_MOST_WORKERS = 1024
_MOST_RUNNER_FAILURES = 3
_MOST_SUBMISSIONS_PER_JOB = 5
_SECONDS_BETWEEN_POLLS = 0.1
_SHARE_OF_TIME_FOR_POLLS = 0.2  # a poll grows with the jobs, so many jobs are polled less often
_DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}

# By the cache's folder: the runner that this process last started, and how many in a row have crashed.
_runners: dict[Path, subprocess.Popen[bytes]] = {}
_runner_failures: dict[Path, int] = {}
_runners_lock = threading.Lock()


@dataclass(frozen=True)
class Queue:
    """Submits jobs to a store and follows them. The jobs run on this machine, or on `cluster`."""

    store: Store
    cluster: str = ""  # a Dask scheduler's address
    workers: int | None = None

    def submit(self, jobs: Sequence[Job], data: Any) -> list[Job]:
        """Queue the jobs that are neither done nor queued, and return those. `data` is Ratings or a log."""
        statuses = self.store.statuses(jobs)
        wanted = {status.job.key: status.job for status in statuses if status.state not in (State.DONE, *ACTIVE)}
        new_jobs = _in_ticket_order(list(wanted.values()))
        one_job_per_input = {job.input_name: job for job in new_jobs}
        for job in one_job_per_input.values():
            self._save_input(job, data)

        user_model_jobs = [job for job in new_jobs if isinstance(job, UserModelJob)]
        if user_model_jobs:
            thread_runner(self.store.root).register(user_model_jobs)
        for job in new_jobs:
            owner = THIS_PROCESS if isinstance(job, UserModelJob) else ""
            cluster = self.cluster if job.traits.fits_a_model else ""
            self.store.enqueue(replace(job, owner=owner, cluster=cluster))

        if user_model_jobs:
            thread_runner(self.store.root).start(self.workers)
        self._keep_running([status.job for status in statuses if status.state != State.DONE])
        return new_jobs

    def poll(self, jobs: Sequence[Job]) -> list[Status]:
        """Return the jobs' statuses. If the runner has died with work left, start another."""
        statuses = self.store.statuses(jobs)
        self._keep_running([status.job for status in statuses if status.state in ACTIVE])
        return statuses

    def cancel(self, jobs: Sequence[Job]) -> None:
        """Stop the jobs that are queued or running, and mark them as cancelled."""
        for job in jobs:
            self.store.stop(job, State.CANCELLED)
        self.store.discard_stale_progress()

    def wait(self, jobs: Sequence[Job], data: Any, show: Callable[[list[Status]], None]) -> list[Status]:
        """Run the jobs to their end. Ctrl-C withdraws the ones that this call queued, and keeps what is done."""
        submitted: list[Job] = []
        has_waited = False
        try:
            submitted += self.submit(jobs, data)
            while True:
                started = time.monotonic()
                statuses = self.poll(jobs)
                # Another program withdrew these, or the cache was deleted.
                lost = [status.job for status in statuses if status.state in (State.MISSING, State.OUTDATED)]
                is_active = any(status.state in ACTIVE for status in statuses)
                is_over = not lost and not is_active
                if has_waited or not is_over:
                    show(statuses)
                if is_over:
                    return statuses
                if lost and len(submitted) > _MOST_SUBMISSIONS_PER_JOB * len(jobs):
                    raise MccfError(f"Results keep vanishing from {self.store.root}. Is the disk full?")
                if lost:
                    submitted += self.submit(lost, data)
                has_waited = True
                poll_seconds = time.monotonic() - started
                time.sleep(max(_SECONDS_BETWEEN_POLLS, poll_seconds / _SHARE_OF_TIME_FOR_POLLS))
        except KeyboardInterrupt:
            for job in submitted:
                self.store.withdraw(job)
            raise

    def _save_input(self, job: Job, data: Any) -> None:
        path = self.store.input_path(job)
        if job.kind == REPLAY:
            data.save(path)  # a log is only pointed to, and its file may have moved since
        elif not path.exists():
            data.keeping(job.reads).save(path)

    def _keep_running(self, unfinished: list[Job]) -> None:
        """Make sure of the cache's runner if any of the jobs needs it. Users' models don't."""
        if any(not isinstance(job, UserModelJob) and not job.owner for job in unfinished):
            ensure_runner(self.store, self.workers)


def _in_ticket_order(jobs: list[Job]) -> list[Job]:
    """Return the jobs in the order in which to write their tickets, as a live runner takes them when they come.

    Top-N jobs are slow, so they follow the others. The fold jobs that they serve come last, or each would fit again.
    """
    jobs = sorted(jobs, key=queue_order)
    top_n = [job for job in jobs if job.kind == TOP_N]
    served_keys = {job.of_kind(FOLD).key for job in top_n}
    served = [job for job in jobs if job.key in served_keys]
    others = [job for job in jobs if job.kind != TOP_N and job.key not in served_keys]
    return [*others, *top_n, *served]


def default_queue(cluster: str | None = None, workers: int | None = None) -> Queue:
    """Return the queue of the user's cache, with the cluster in MCCF_CLUSTER unless one is given."""
    if workers is not None:
        whole_number("jobs", workers, 1, _MOST_WORKERS)
    cluster = cluster or os.environ.get("MCCF_CLUSTER", "")
    return Queue(default_store(), cluster, workers)


def ensure_runner(store: Store, workers: int | None = None) -> None:
    """Start the cache's runner unless one is alive. If it keeps crashing, fail its jobs instead."""
    with _runners_lock:
        previous = _runners.get(store.root)
        is_starting_or_alive = previous is not None and previous.poll() is None
        if is_starting_or_alive or store.runner_is_alive():
            return
        _runners.pop(store.root, None)  # so that its end counts once
        has_crashed = previous is not None and previous.returncode > 0
        failures = _runner_failures.get(store.root, 0) + 1 if has_crashed else 0
        _runner_failures[store.root] = failures

        log = store.root / "queue" / "runner.log"
        if failures < _MOST_RUNNER_FAILURES:
            _start_runner(store.root, workers, log)
            return
        for job in store.queued():
            if not job.owner:
                store.stop(job, State.FAILED, f"The runner crashed. Its log is {log}.")


def _start_runner(root: Path, workers: int | None, log: Path) -> None:
    """Start a runner in a process that outlives this one."""
    # -P keeps the current folder's files from standing in for libraries, and the path names this very mccf.
    command = [sys.executable, "-P", "-m", "mccf.jobs.runner", str(root), str(workers or 0)]
    import_paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, import_paths))}
    try:
        with log.open("wb") as output:
            _runners[root] = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment, **_DETACHED
            )
    except FileNotFoundError:
        return  # the cache was deleted just now, and the queue with it
    except OSError as error:
        raise MccfError(f"Can't start the runner in {root}: {error.strerror}.") from error
