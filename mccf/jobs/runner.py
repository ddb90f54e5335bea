"""The background process that feeds the queue to joblib.

A cache has at most one, and it ends when the queue is empty.
"""

import os
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from filelock import Timeout
from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.externals.loky import BrokenProcessPool

from mccf.jobs.client import CRASHED
from mccf.jobs.job import Job
from mccf.jobs.store import FAILED, Store
from mccf.jobs.worker import execute, follow_parent
from mccf.machine import memory
from mccf.storage.disk import discard

_WORKER_BYTES = 0.6e9  # with torch and Numba loaded, before any data
_MOST_CRASHES = 3
_PATIENCE_WITH_CANCELLED = 2.0


class Runner:
    def __init__(self, store: Store, most_workers: int | None) -> None:
        self.store = store
        self.most_workers = most_workers or cpu_count()
        self.handed_out: dict[str, Job] = {}
        self.crashes: Counter[str] = Counter()
        threading.Thread(target=self._end_cancelled_work, daemon=True).start()

    def drain(self) -> None:
        while jobs := self.store.queued():
            for job in jobs:
                discard(self.store.progress_path(job))  # left by a worker or runner that died
            if remote := [job for job in jobs if job.cluster]:
                from mccf.jobs.cluster import run_on_cluster

                run_on_cluster(
                    self.store, [j for j in remote if (j.cluster, j.data) == (remote[0].cluster, remote[0].data)]
                )
                continue
            # When a worker dies, loky fails its whole pool. A job caught in that twice runs alone, to find the cause.
            suspects = [job for job in jobs if self.crashes[job.key] >= _MOST_CRASHES - 1]
            try:
                self._feed(suspects[:1], 1 if suspects else self._workers(jobs))
            except BrokenProcessPool:
                for job in self._running() or list(self.handed_out.values()):
                    self._blame(job)
            self.handed_out = {}

    def _blame(self, job: Job) -> None:
        discard(self.store.progress_path(job))
        self.crashes[job.key] += self.store.is_wanted(job)
        if self.crashes[job.key] >= _MOST_CRASHES:
            del self.crashes[job.key]
            self.store.stop(job, FAILED, "Its worker process was killed each time, most likely for lack of memory.")

    def _workers(self, jobs: list[Job]) -> int:
        """As many as the cores allow, and as the memory does if each ran the largest job."""
        fitting = 0.8 * memory() // (_WORKER_BYTES + max(job.memory for job in jobs))
        return max(1, min(self.most_workers, int(fitting)))

    def _feed(self, only: list[Job], workers: int) -> None:
        # With n_jobs=1 joblib would work in this process, where a crash would take the runner down.
        with parallel_config("loky", inner_max_num_threads=1, initializer=follow_parent, initargs=(os.getpid(),)):
            pool = Parallel(
                max(workers, 2), return_as="generator_unordered", batch_size=1, pre_dispatch=max(workers, 2)
            )
            for key in pool(self._tasks(only, workers)):
                self.handed_out.pop(key, None)

    def _tasks(self, only: list[Job], workers: int) -> Iterator[Any]:
        """joblib asks for a task when one ends, so short waits keep an idle worker open to jobs that come later."""
        while True:
            jobs = [job for job in only if self.store.is_wanted(job)] if only else self.store.queued()
            jobs = [job for job in jobs if not job.cluster]
            waiting = [job for job in jobs if job.key not in self.handed_out]
            if not jobs or self._workers(jobs) < workers:
                return
            if waiting and (workers > 1 or not self.handed_out):
                job = next_job(waiting, workers)
                self.handed_out[job.key] = job
                yield delayed(execute)(self.store.root, job)
            else:
                yield delayed(time.sleep)(0.05)

    def _running(self) -> list[Job]:
        return [job for job in list(self.handed_out.values()) if self.store.progress_path(job).exists()]

    def _end_cancelled_work(self) -> None:
        """Surprise's fits never ask whether to go on. If nothing else would be lost, end their workers."""
        unwanted_since = None
        while True:
            time.sleep(0.25)
            handed_out = list(self.handed_out.values())
            running = self._running() or handed_out
            if not running or any(self.store.is_wanted(job) for job in running):
                unwanted_since = None
            elif time.monotonic() - (unwanted_since := unwanted_since or time.monotonic()) > _PATIENCE_WITH_CANCELLED:
                unwanted_since = None
                for child in psutil.Process().children():
                    with suppress(psutil.Error):
                        if "resource_tracker" not in " ".join(child.cmdline()):
                            child.kill()


def next_job(waiting: list[Job], workers: int) -> Job:
    """The quickest, but if the slowest would leave workers idle at the end, one starts beside the last quick ones."""
    slowest = [job for job in waiting if job.effort == waiting[-1].effort]
    spare = -len(slowest) % workers
    quicker = sum(job.effort for job in waiting[: -len(slowest)])
    return slowest[0] if spare and quicker <= 1.25 * spare * slowest[0].effort else waiting[0]


def main(root: str, most_workers: str) -> None:
    store = Store(Path(root))
    runner = Runner(store, int(most_workers))
    # Look again after letting go: whoever queued a job a moment ago saw the lock held and started no runner.
    with suppress(Timeout):
        while store.queued():
            with store.runner_lock().acquire(timeout=1):
                runner.drain()


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception:
        traceback.print_exc()
        sys.exit(CRASHED)
