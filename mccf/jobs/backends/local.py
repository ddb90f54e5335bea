"""Jobs in joblib's worker processes. Each worker has a pool of its own, so its death or a cancel harms no other."""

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

from mccf.jobs.backends import PATIENCE_WITH_CANCELLED
from mccf.jobs.job import Job
from mccf.jobs.store import State, Store
from mccf.machine import memory
from mccf.storage.disk import discard

_WORKER_BYTES = 0.6e9  # with torch and Numba loaded, before any data
_MOST_CRASHES = 3
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


class Local:
    def __init__(self, store: Store, workers: int | None) -> None:
        self.store = store
        self.workers = workers or cpu_count()
        self._idle: list[ProcessPoolExecutor] = []
        self._crashes: Counter[str] = Counter()

    def has_room(self, job: Job, running: Sequence[Job]) -> bool:
        """A job's last try is alone, in case the others took its memory."""
        together = [job, *running]
        if running and any(self._crashes[own.key] == _MOST_CRASHES - 1 for own in together):
            return False
        needed = sum(_WORKER_BYTES + own.memory for own in together)
        return not running or (len(running) < self.workers and needed <= 0.8 * memory())

    def run(self, job: Job, pickled_model: bytes | None) -> None:
        pool = self._take_pool()
        try:
            future = pool.submit(work, self.store.root, job, pickled_model)
            while not wait([future], PATIENCE_WITH_CANCELLED / 2).done:
                # Surprise's fits never ask whether to go on.
                if not self.store.is_wanted(job) and not wait([future], PATIENCE_WITH_CANCELLED / 2).done:
                    pool.shutdown(kill_workers=True)
                    return
            future.result()
            self._idle.append(pool)
        except BrokenProcessPool:
            pool.shutdown(kill_workers=True)
            self._note_crash(job)
        finally:
            discard(self.store.progress_path(job))

    def close(self) -> None:
        while self._idle:
            self._idle.pop().shutdown(kill_workers=True)  # an orderly end would spend a second unloading torch

    def _take_pool(self) -> ProcessPoolExecutor:
        try:
            return self._idle.pop()
        except IndexError:
            return ProcessPoolExecutor(1, initializer=_prepare_worker, initargs=(os.getpid(),), env=_ONE_THREAD)

    def _note_crash(self, job: Job) -> None:
        self._crashes[job.key] += 1
        if self._crashes[job.key] == _MOST_CRASHES:
            del self._crashes[job.key]
            reason = "Its worker process was killed each time, most likely for lack of memory."
            self.store.stop(job, State.FAILED, reason)


def work(root: Path, job: Job, pickled_model: bytes | None = None) -> None:
    """In the worker, which reads and writes the store itself, so that no array crosses a pipe."""
    from mccf.jobs.execute import StoreLink, attempt  # the runner itself never needs pandas

    link = StoreLink(Store(root), job)
    link.conclude(attempt(job, link, pickled_model))


def _prepare_worker(parent: int) -> None:
    # loky replaces a worker that has grown by 0.3 GB, which loading torch and Numba alone does.
    process_executor._MAX_MEMORY_LEAK_SIZE += _WORKER_BYTES
    _follow_parent(parent)


def _follow_parent(parent: int) -> None:
    """End this worker when the process that started it ends, however that happens."""

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
