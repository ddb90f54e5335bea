"""One job, in a worker process: read the input, compute, report progress, store the result."""

import math
import os
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

from mccf.context import Artifact, Context, Progress
from mccf.errors import MccfError
from mccf.jobs.job import Job, digest
from mccf.jobs.store import DONE, FAILED, Store
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile, read_arrays, write_arrays, writing
from mccf.storage.records import write_json

_SECONDS_BETWEEN_REPORTS = 0.3


class Unwanted(Exception):
    """The job's ticket is gone."""


def follow_parent(parent: int) -> None:
    """End this worker when the process that started it ends, however that happens."""

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def execute(root: Path, job: Job) -> str:
    """Run the job and return its key. Whatever goes wrong becomes this job's failure, and no other's."""
    store = Store(root)

    def send(content: dict[str, Any]) -> None:
        if not store.is_wanted(job):
            raise Unwanted
        with suppress(MccfError):  # on Windows a reader can block the rename; the next report will do
            write_json(store.progress_path(job), content)

    context = Context(reporter(send), lambda description, make: _reuse(store, job, description, make))
    try:
        context.report(Progress(0))
        if store.statuses([job])[0].state != DONE:
            from mccf.jobs.kinds import run_job

            header, arrays = run_job(job, stored_input(store, job), context)
            if not store.is_wanted(job):
                raise Unwanted
            write_arrays(store.result_path(job), store.result_kind(job), header, arrays)
        store.withdraw(job)
    except Unwanted:
        pass
    except Exception as error:
        store.stop(job, FAILED, describe(error))
    finally:
        discard(store.progress_path(job))
    return job.key


def describe(error: Exception) -> str:
    if isinstance(error, MccfError):
        return str(error)
    traceback.print_exception(error)  # into the runner's log
    return "It ran out of memory." if isinstance(error, MemoryError) else f"{type(error).__name__}: {error}"


def stored_input(store: Store, job: Job) -> Any:
    from mccf.jobs.kinds import load_input

    try:
        return load_input(job, store.input_path(job.data))
    except DamagedFile:
        # Whoever waits for this job finds it gone, and asks again with a fresh copy of the data.
        store.discard(store.input_path(job.data))
        store.withdraw(job)
        raise Unwanted from None


def reporter(send: Callable[[dict[str, Any]], None]) -> Callable[[Progress], None]:
    """Pass a fit's progress on as a Status's fields, a few times a second at most."""
    started = time.monotonic()
    last = -math.inf

    def report(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            diagnostics = {"curves": progress.curves, "restarts": progress.restarts, **progress.extra}
            send(
                {
                    "fraction": min(progress.fraction, 1.0),
                    "seconds": last - started,
                    "detail": progress.stage,
                    "diagnostics": diagnostics,
                }
            )

    return report


def _reuse(store: Store, job: Job, description: dict[str, Any], make: Callable[[], Artifact]) -> Artifact:
    path = store.root / "parts" / f"{job.data}-{digest([job.split, job.fold, job.stamp, description])}.npz"
    with writing(path), FileLock(path.with_suffix(".lock")):
        with suppress(DamagedFile):
            return read_arrays(path, "part")
        part = make()
        write_arrays(path, "part", *part)
        return part
