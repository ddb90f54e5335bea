"""Run jobs in joblib's worker processes. Each worker has its own pool, so killing it harms no other job."""

import os
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path

import psutil
from joblib import cpu_count
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor, process_executor

from mccf.jobs.job import Job
from mccf.jobs.store import State, Store
from mccf.machine import memory
from mccf.storage.disk import discard

_WORKER_BYTES = 0.6e9  # with torch and Numba loaded, before any data
_USABLE_MEMORY = 0.8  # as a share of the machine's
_MOST_CRASHES = 3
_SECONDS_BETWEEN_CHECKS = 1.0  # on whether a job is still wanted. One that isn't gets as long again to stop
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


class LocalBackend:
    """The back end that runs jobs on this machine, as many at once as its cores and memory allow."""

    def __init__(self, store: Store, workers: int | None) -> None:
        self.store = store
        self.workers = workers or cpu_count()
        self._idle_pools: list[ProcessPoolExecutor] = []
        self._crashes: Counter[str] = Counter()

    def has_room(self, job: Job, running: Sequence[Job]) -> bool:
        if not running:
            return True
        together = [job, *running]
        if any(self._crashes[each.key] == _MOST_CRASHES - 1 for each in together):
            return False  # a job's last try is alone, in case the others took its memory
        bytes_needed = sum(_WORKER_BYTES + each.memory for each in together)
        return len(running) < self.workers and bytes_needed <= _USABLE_MEMORY * memory()

    def run(self, job: Job, pickled_model: bytes | None) -> None:
        pool = self._take_pool()
        try:
            future = pool.submit(run_in_worker, self.store.root, job, pickled_model)
            while not wait([future], _SECONDS_BETWEEN_CHECKS).done:
                # A withdrawn job may have to be killed, as Surprise's fits never check their ticket.
                if not self.store.is_wanted(job) and not wait([future], _SECONDS_BETWEEN_CHECKS).done:
                    pool.shutdown(kill_workers=True)
                    return
            future.result()
            self._idle_pools.append(pool)
        except BrokenProcessPool:
            pool.shutdown(kill_workers=True)
            self._note_crash(job)
        finally:
            discard(self.store.progress_path(job))

    def close(self) -> None:
        while self._idle_pools:
            pool = self._idle_pools.pop()
            pool.shutdown(kill_workers=True)  # an orderly end would spend a second unloading torch

    def _take_pool(self) -> ProcessPoolExecutor:
        try:
            return self._idle_pools.pop()
        except IndexError:
            return ProcessPoolExecutor(1, initializer=_prepare_worker, initargs=(os.getpid(),), env=_ONE_THREAD)

    def _note_crash(self, job: Job) -> None:
        """Count a worker's death. The job keeps its ticket, and so runs again, until it has had its last try."""
        self._crashes[job.key] += 1
        if self._crashes[job.key] == _MOST_CRASHES:
            del self._crashes[job.key]
            reason = "Its worker process was killed each time, most likely for lack of memory."
            self.store.stop(job, State.FAILED, reason)


def run_in_worker(root: Path, job: Job, pickled_model: bytes | None = None) -> None:
    """Execute a queued job. The worker reads and writes the store itself, so that no array crosses a pipe."""
    # These load pandas, which the runner itself never needs.
    from mccf.jobs.execute import attempt
    from mccf.jobs.links import StoreLink

    link = StoreLink(Store(root), job)
    failure = attempt(job, link, pickled_model)
    link.conclude(failure)


def _prepare_worker(parent_pid: int) -> None:
    # loky replaces a worker that has grown by 0.3 GB, which loading torch and Numba alone does.
    process_executor._MAX_MEMORY_LEAK_SIZE += _WORKER_BYTES
    _exit_with_parent(parent_pid)


def _exit_with_parent(parent_pid: int) -> None:
    """End this worker when the process that started it ends, however that happens."""

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent_pid)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
