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
from mccf.jobs.job import FOLD, REPLAY, TOP_N, Job, OwnJob
from mccf.jobs.own_runner import THIS_PROCESS, own_runner
from mccf.jobs.store import ACTIVE, State, Status, Store, default_store, queue_order

_runners: dict[Path, subprocess.Popen[bytes]] = {}
_starting = threading.Lock()
_MOST_RUNNER_FAILURES = 3
_runner_failures: dict[Path, int] = {}
_SHARE_OF_TIME_FOR_POLLS = 0.2  # a poll grows with the jobs, so many jobs are polled less often
_DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}


@dataclass(frozen=True)
class Queue:
    """A store's jobs, and where those that are asked for here are to run."""

    store: Store
    cluster: str = ""  # a Dask scheduler's address
    workers: int | None = None

    def submit(self, jobs: Sequence[Job], data: Any) -> list[Job]:
        """Queue the jobs that are neither done nor queued, and return those. `data` is Ratings or a log."""
        statuses = self.store.statuses(jobs)
        wanted = {s.job.key: s.job for s in statuses if s.state not in (State.DONE, *ACTIVE)}
        new = _in_ticket_order(list(wanted.values()))
        for job in {job.input_name: job for job in new}.values():
            self._save_input(job, data)
        if own := [job for job in new if isinstance(job, OwnJob)]:
            own_runner(self.store.root).take_on(own)
        for job in new:
            owner = THIS_PROCESS if isinstance(job, OwnJob) else ""
            self.store.enqueue(replace(job, owner=owner, cluster=self.cluster if job.traits.fits_a_model else ""))
        if own:
            own_runner(self.store.root).start(self.workers)
        self._keep_running([status.job for status in statuses if status.state != State.DONE])
        return new

    def poll(self, jobs: Sequence[Job]) -> list[Status]:
        """The jobs' states. If the runner has died with work left, this starts another."""
        statuses = self.store.statuses(jobs)
        self._keep_running([status.job for status in statuses if status.state in ACTIVE])
        return statuses

    def cancel(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            self.store.stop(job, State.CANCELLED)
        self.store.discard_stale_progress()

    def wait(self, jobs: Sequence[Job], data: Any, show: Callable[[list[Status]], None]) -> list[Status]:
        """Run the jobs to their end. Ctrl-C withdraws the ones that this call queued, and keeps what is done."""
        ours: list[Job] = []
        has_waited = False
        try:
            ours += self.submit(jobs, data)
            while True:
                started = time.monotonic()
                statuses = self.poll(jobs)
                # Another program withdrew these, or the cache was deleted.
                lost = [status.job for status in statuses if status.state in (State.MISSING, State.EARLIER)]
                is_over = not lost and not any(status.state in ACTIVE for status in statuses)
                if has_waited or not is_over:
                    show(statuses)
                if is_over:
                    return statuses
                if lost and len(ours) > 5 * len(jobs):
                    raise MccfError(f"Results keep vanishing from {self.store.root}. Is the disk full?")
                if lost:
                    ours += self.submit(lost, data)
                has_waited = True
                time.sleep(max(0.1, (time.monotonic() - started) / _SHARE_OF_TIME_FOR_POLLS))
        except KeyboardInterrupt:
            for job in ours:
                self.store.withdraw(job)
            raise

    def _save_input(self, job: Job, data: Any) -> None:
        path = self.store.input_path(job)
        if job.kind == REPLAY:
            data.save(path)  # a log is only pointed to, and its file may have moved since
        elif not path.exists():
            data.keeping(job.reads).save(path)

    def _keep_running(self, unfinished: list[Job]) -> None:
        if any(not isinstance(job, OwnJob) and not job.owner for job in unfinished):
            ensure_runner(self.store, self.workers)


def _in_ticket_order(jobs: list[Job]) -> list[Job]:
    """A runner that is up takes tickets as they come.

    So top-N jobs follow the others, but for the fold jobs that they serve, which would otherwise fit again.
    """
    jobs = sorted(jobs, key=queue_order)
    top_n = [job for job in jobs if job.kind == TOP_N]
    served_keys = {job.of_kind(FOLD).key for job in top_n}
    served = [job for job in jobs if job.key in served_keys]
    others = [job for job in jobs if job.kind != TOP_N and job.key not in served_keys]
    return [*others, *top_n, *served]


def default_queue(cluster: str | None = None, workers: int | None = None) -> Queue:
    """The user's cache, with their cluster unless one is given. Only here does the environment decide either."""
    if workers is not None:
        whole_number("jobs", workers, 1, 1024)
    return Queue(default_store(), cluster or os.environ.get("MCCF_CLUSTER", ""), workers)


def ensure_runner(store: Store, workers: int | None = None) -> None:
    with _starting:
        last = _runners.get(store.root)
        if (last is not None and last.poll() is None) or store.runner_is_alive():
            return
        log = store.root / "queue" / "runner.log"
        _runners.pop(store.root, None)  # so that its end counts once
        has_failed = last is not None and last.returncode > 0
        _runner_failures[store.root] = _runner_failures.get(store.root, 0) + 1 if has_failed else 0
        if _runner_failures[store.root] == _MOST_RUNNER_FAILURES:
            for job in store.queued():
                if not job.owner:
                    store.stop(job, State.FAILED, f"The runner crashed. Its log is {log}.")
            return
        # -P keeps the current folder's files from standing in for libraries; the path names this very mccf.
        paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        try:
            with log.open("wb") as output:
                _runners[store.root] = subprocess.Popen(
                    [sys.executable, "-P", "-m", "mccf.jobs.runner", str(store.root), str(workers or 0)],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
                    **_DETACHED,
                )
        except FileNotFoundError:
            return  # the cache was deleted just now, and the queue with it
        except OSError as error:
            raise MccfError(f"Can't start the runner in {store.root}: {error.strerror}.") from error
