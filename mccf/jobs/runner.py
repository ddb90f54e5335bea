"""Hand queued jobs to back ends until none is left.

A cache has at most one runner for our methods, in a process of its own. Users' own models have theirs in a thread
of the process that holds their code.
"""

import sys
import time
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import Timeout

from mccf.jobs.backends import Backend
from mccf.jobs.backends.local import LocalBackend
from mccf.jobs.job import FOLD, TOP_N, Job
from mccf.jobs.search import Search
from mccf.jobs.store import Store, queue_order
from mccf.storage.disk import discard

_MOST_AT_ONCE = 4096
_EFFORT_MARGIN = 1.25  # since efforts are estimates
_SECONDS_BETWEEN_SCANS = 0.05
_SHARE_OF_TIME_FOR_SCANS = 0.05  # a scan grows with the queue, so a long queue is scanned less often


class Backlog:
    """The waiting jobs, in the order in which they should start. Top-N jobs come last, as ranking takes long."""

    def __init__(self) -> None:
        self.jobs: list[Job] = []
        self._total_effort = 0.0

    def add(self, job: Job) -> None:
        """Insert a job at its place in the order."""
        insort(self.jobs, job, key=_start_order)
        self._total_effort += job.effort

    def pop(self, position: int) -> Job:
        """Remove and return the job at a position."""
        self._total_effort -= self.jobs[position].effort
        return self.jobs.pop(position)

    def next_position(self, workers: int) -> int:
        """Return the position of the job to start next.

        That is the quickest. But if the slowest would leave workers idle at the end, one starts beside the last others.
        """
        if self.jobs[0].kind != TOP_N and self.jobs[-1].kind == TOP_N:
            return 0  # the top-N jobs will keep the workers busy
        most_effort = self.jobs[-1].effort
        first_slowest = bisect_left(self.jobs, most_effort, key=lambda job: job.effort)
        slowest = len(self.jobs) - first_slowest
        spare_workers = -slowest % workers  # in the last round of the slowest jobs
        quicker_effort = self._total_effort - slowest * most_effort
        spare_effort = _EFFORT_MARGIN * spare_workers * most_effort
        if spare_workers and quicker_effort <= spare_effort:
            return first_slowest
        return 0


def _start_order(job: Job) -> tuple[Any, ...]:
    return job.kind == TOP_N, queue_order(job)


class Runner:
    """Runs the jobs whose tickets have this `owner`. `models` holds users' pickled models, by their jobs' keys."""

    def __init__(
        self, store: Store, workers: int | None, owner: str = "", models: Mapping[str, bytes] | None = None
    ) -> None:
        self.store = store
        self.owner = owner
        self.models = {} if models is None else models
        self.backends: dict[str, Backend] = {"": LocalBackend(store, workers)}  # by cluster
        self.backlogs: dict[str, Backlog] = defaultdict(Backlog)
        self.running: dict[Future[None], Job] = {}
        self.searches: dict[str, Search] = {}  # by the key of their tuned job, which takes no worker meanwhile
        self._tuned_job_keys: dict[str, str] = {}  # by the keys of their trials
        self.taken: set[str] = set()  # the keys of the waiting and running jobs
        self._next_scan = 0.0

    def drain(self) -> None:
        """Run jobs until none of this owner's is left."""
        try:
            with ThreadPoolExecutor(_MOST_AT_ONCE) as threads:
                while self._scan():
                    self._advance_searches()
                    for cluster in self.backlogs:
                        self._start_jobs(cluster, threads)
                    if not self.running:
                        time.sleep(_SECONDS_BETWEEN_SCANS / 10)  # a stopped search waits for the next scan
                    self._collect_finished()
        finally:
            for backend in self.backends.values():
                backend.close()

    def _collect_finished(self) -> None:
        """Wait briefly for a job to end. One that still has its ticket is taken again by the next scan."""
        finished, _ = wait(self.running, _SECONDS_BETWEEN_SCANS, FIRST_COMPLETED)
        for future in finished:
            job = self.running.pop(future)
            self.taken.remove(job.key)
            future.result()

    def _scan(self) -> bool:
        """Take in new tickets, drop withdrawn searches, and return whether there is any work."""
        started = time.monotonic()
        if started >= self._next_scan or not self.taken:
            for job in self.store.queued(besides=self.taken):
                if job.owner == self.owner:
                    discard(self.store.progress_path(job))  # left by a worker or runner that died
                    self._take(job)
            for key, search in list(self.searches.items()):
                if not self._is_due(search.job):
                    self.searches.pop(key).abandon()
                    self.taken.remove(key)
            pause = (time.monotonic() - started) / _SHARE_OF_TIME_FOR_SCANS
            self._next_scan = started + max(pause, _SECONDS_BETWEEN_SCANS)
        return bool(self.taken)

    def _take(self, job: Job) -> None:
        """Put a job into its back end's backlog, or start the search for its settings."""
        if not job.needs_search:
            self.backlogs[job.cluster].add(job)
        elif self._is_due(job):
            self.searches[job.key] = Search(self.store, job)
        else:
            return
        self.taken.add(job.key)

    def _advance_searches(self) -> None:
        for key, search in list(self.searches.items()):
            for trial in search.advance(self.taken):
                self._tuned_job_keys[trial.key] = key
                self._take(trial)
            if search.is_over:
                self.taken.remove(key)
                del self.searches[key]
                job = search.conclude()
                if job is not None:
                    self._take(job)

    def _start_jobs(self, cluster: str, threads: ThreadPoolExecutor) -> None:
        backlog = self.backlogs[cluster]
        backend = self._backend(cluster)
        while backlog.jobs:
            position = backlog.next_position(backend.workers)
            running = [job for job in self.running.values() if job.cluster == cluster]
            if not backend.has_room(backlog.jobs[position], running):
                return
            job = backlog.pop(position)
            if self._is_due(job):
                model_key = self._tuned_job_keys.get(job.key, job.key)
                future = threads.submit(backend.run, job, self.models.get(model_key))
                self.running[future] = job
            else:
                self.taken.remove(job.key)

    def _is_due(self, job: Job) -> bool:
        """Tell whether the job still needs to run as it was taken. Remove its ticket if it is done."""
        ticket = self.store.ticket(job)
        if ticket is None or (ticket.cluster, ticket.owner) != (job.cluster, job.owner):
            return False  # withdrawn, and if it was queued again, the next scan finds it as it is now
        if self.store.is_done(job):
            self.store.withdraw(job)
            return False
        # A top-N job gives its fold's predictions too, from the same fit.
        top_n = self.store.ticket(job.of_kind(TOP_N)) if job.kind == FOLD else None
        return top_n is None or top_n.owner != self.owner

    def _backend(self, cluster: str) -> Backend:
        if cluster not in self.backends:
            from mccf.jobs.backends.dask import DaskBackend

            self.backends[cluster] = DaskBackend(self.store, cluster)
        return self.backends[cluster]


def main(root: str, workers: str) -> None:
    """Run the cache's queue in this process, unless another runner has it. Zero `workers` means one per core."""
    store = Store(Path(root))
    # Look again after letting go: whoever queued a job a moment ago saw the lock held and started no runner.
    with suppress(Timeout):
        while any(not job.owner for job in store.queued()):
            with store.runner_lock().acquire(timeout=1):
                Runner(store, int(workers)).drain()


if __name__ == "__main__":
    main(*sys.argv[1:])
