"""Ask for jobs, keep a runner going, and wait for them. Pages, commands and Python all come through here."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mccf.errors import MccfError, whole_number
from mccf.jobs.job import REPLAY, Job
from mccf.jobs.store import ACTIVE, CANCELLED, DONE, EARLIER, FAILED, MISSING, RUNNING, Status, Store, queue_order

_runners: dict[Path, subprocess.Popen[bytes]] = {}
_starting = threading.Lock()
CRASHED = 70  # the runner's exit code for an error of its own
_DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}


def submit(store: Store, jobs: Sequence[Job], data: Any, workers: int | None = None) -> list[Job]:
    """Queue the jobs that are neither done nor queued, and return those. `data` can `save` itself."""
    statuses = store.statuses(jobs)
    new = [status.job for status in statuses if status.state not in (DONE, *ACTIVE)]
    new.sort(key=queue_order)  # a runner that is already up takes them as they come
    # A log is only pointed to, and its file may have moved since.
    if new and (new[0].kind == REPLAY or not store.input_path(new[0].data).exists()):
        data.save(store.input_path(new[0].data))
    for job in new:
        store.enqueue(job)
    if any(status.state != DONE for status in statuses):
        ensure_runner(store, workers)
    return new


def poll(store: Store, jobs: Sequence[Job], workers: int | None = None) -> list[Status]:
    """The jobs' states. If the runner has died with work left, this starts another."""
    statuses = store.statuses(jobs)
    if any(status.state in ACTIVE for status in statuses):
        ensure_runner(store, workers)
    return statuses


def cancel(store: Store, jobs: Sequence[Job]) -> None:
    for job in jobs:
        store.stop(job, CANCELLED)
    store.discard_stale_progress()


def wait(
    store: Store, jobs: Sequence[Job], data: Any, workers: int | None, show: Callable[[list[Status]], None]
) -> list[Status]:
    """Run the jobs to their end. Ctrl-C withdraws the ones that this call queued, and keeps what is done."""
    if workers is not None:
        whole_number("jobs", workers, 1, 1024)
    ours: list[Job] = []
    waited = False
    try:
        ours += submit(store, jobs, data, workers)
        while True:
            statuses = poll(store, jobs, workers)
            # Another program withdrew these, or the cache was deleted.
            lost = [status.job for status in statuses if status.state in (MISSING, EARLIER)]
            if not lost and not any(status.state in ACTIVE for status in statuses):
                if waited:
                    show(statuses)
                return statuses
            if lost:
                if len(ours) > 5 * len(jobs):
                    raise MccfError(f"Results keep vanishing from {store.root}. Is the disk full?")
                ours += submit(store, lost, data, workers)
            show(statuses)
            waited = True
            time.sleep(0.1)
    except KeyboardInterrupt:
        for job in ours:
            store.withdraw(job)
        raise


def ensure_runner(store: Store, workers: int | None = None) -> None:
    with _starting:
        ours = _runners.get(store.root)
        if (ours is not None and ours.poll() is None) or store.runner_is_alive():
            return
        log = store.root / "queue" / "runner.log"
        if ours is not None and ours.returncode == CRASHED:
            # It failed by itself and was not killed, so another would fail the same way.
            del _runners[store.root]
            for job in store.queued():
                store.stop(job, FAILED, f"The runner crashed. Its log is {log}.")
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
                    # loky takes a worker that has loaded torch for a leak, and would replace it.
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "LOKY_MAX_MEMORY_LEAK_SIZE": str(10**9)},
                    **_DETACHED,
                )
        except FileNotFoundError:
            return  # the cache was deleted just now, and the queue with it
        except OSError as error:
            raise MccfError(f"Can't start the runner in {store.root}: {error.strerror}.") from error


def seconds_left(statuses: Sequence[Status]) -> float:
    """A guess from the time that each method's other jobs took, or else from its usual effort."""
    measured: dict[str, list[float]] = {}
    for status in statuses:
        if status.fraction > 0.15 and status.state in (DONE, RUNNING):
            measured.setdefault(status.job.method, []).append(status.seconds / status.fraction)
    left = []
    for status in statuses:
        if status.state in ACTIVE:
            times = measured.get(status.job.method, [status.job.effort])
            left.append(sum(times) / len(times) * (1 - status.fraction))
    workers = sum(status.state == RUNNING for status in statuses) or os.cpu_count() or 1
    return max(sum(left) / workers, max(left, default=0))


def overall_fraction(statuses: Sequence[Status]) -> float:
    done = sum(s.job.effort * (s.fraction if s.state in ACTIVE else 1) for s in statuses)
    return min(1.0, done / (sum(status.job.effort for status in statuses) or 1))
