"""Jobs' state, which lives on disk and nowhere else.

runs/KEY.npz, models/KEY.mccf   results
queue/KEY.json                  a ticket: the job is wanted. Removing it stops the job
queue/KEY.progress              the job is running
stopped/KEY.json                why it failed, or that it was cancelled
inputs/DIGEST.npz               the data, for the workers
parts/KEY.npz                   a network that several jobs share

A damaged ticket, progress or stopped file counts as absent, and goes as soon as it is read.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from mccf.errors import MccfError
from mccf.jobs.job import FIT, REPLAY, Job
from mccf.storage.disk import delete, discard
from mccf.storage.files import DamagedFile, cache_dir, file_version, read_arrays
from mccf.storage.records import read_record, write_json

Record = TypeVar("Record")

DONE = "done"
RUNNING = "running"
QUEUED = "queued"
FAILED = "failed"
CANCELLED = "cancelled"
MISSING = "not trained"
EARLIER = "earlier version"
ACTIVE = (RUNNING, QUEUED)
_KEY = re.compile(r"[0-9a-f]{20}-[0-9a-f]{10}")
_RESULTS = {FIT: ("models", ".mccf", "model"), REPLAY: ("replays", ".npz", "replay"), "": ("runs", ".npz", "run")}


@dataclass(frozen=True)
class Status:
    job: Job
    state: str
    fraction: float = 0.0
    seconds: float = 0.0
    detail: str = ""  # the stage, or the reason for a failure
    diagnostics: dict[str, Any] = field(default_factory=dict)
    path: Path | None = None


@dataclass(frozen=True)
class _Progress:
    fraction: float
    seconds: float
    detail: str
    diagnostics: dict[str, Any]


@dataclass(frozen=True)
class _Stopped:
    job: Job
    state: str
    reason: str


class Store:
    def __init__(self, root: Path | None = None, cluster: str | None = None) -> None:
        """Jobs that are queued through this object run on `cluster`, if there is one."""
        self.root = root or cache_dir()
        self.cluster = cluster or os.environ.get("MCCF_CLUSTER", "")
        if self.root.is_dir() and not os.access(self.root, os.R_OK | os.X_OK):
            raise MccfError(f"The cache {self.root} is private to another user. Set MCCF_CACHE to a folder of yours.")

    def result_path(self, job: Job) -> Path:
        folder, suffix, _ = _RESULTS.get(job.kind, _RESULTS[""])
        return self.root / folder / f"{job.key}{suffix}"

    def result_kind(self, job: Job) -> str:
        return _RESULTS.get(job.kind, _RESULTS[""])[2]

    def ticket_path(self, job: Job) -> Path:
        return self.root / "queue" / f"{job.key}.json"

    def progress_path(self, job: Job) -> Path:
        return self.root / "queue" / f"{job.key}.progress"

    def stopped_path(self, job: Job) -> Path:
        return self.root / "stopped" / f"{job.key}.json"

    def input_path(self, digest: str) -> Path:
        return self.root / "inputs" / f"{digest}.npz"

    def runner_lock(self) -> FileLock:
        return FileLock(self.root / "queue" / "runner.lock", thread_local=False)

    def runner_is_alive(self) -> bool:
        if not (self.root / "queue").is_dir():
            return False
        try:
            with self.runner_lock().acquire(blocking=False):
                return False
        except Timeout:
            return True
        except OSError:
            return False

    def is_wanted(self, job: Job) -> bool:
        return _read_ticket(self.ticket_path(job)) is not None

    def statuses(self, jobs: Iterable[Job]) -> list[Status]:
        alive = self.runner_is_alive()
        stored = {path.name[:20]: path for path, _ in self._result_files()}
        return [self._status(job, alive, stored.get(job.identity)) for job in jobs]

    def _status(self, job: Job, runner_is_alive: bool, any_version: Path | None) -> Status:
        # The ticket first: a worker writes its result or its failure before it removes the ticket.
        wanted = self.is_wanted(job)
        if done := self._finished(job, self.result_path(job), DONE):
            return done
        if wanted:
            progress = _read_progress(self.progress_path(job)) if runner_is_alive else None
            return Status(job, RUNNING, **vars(progress)) if progress else Status(job, QUEUED)
        if stopped := _read_stopped(self.stopped_path(job)):
            return Status(job, stopped.state, detail=stopped.reason)
        return (any_version and self._finished(job, any_version, EARLIER)) or Status(job, MISSING)

    def _finished(self, job: Job, path: Path, state: str) -> Status | None:
        if (header := _header(path, self.result_kind(job))) is None:
            return None
        return Status(job, state, 1.0, header["fit_seconds"], "", header["diagnostics"], path)

    def enqueue(self, job: Job) -> None:
        write_json(self.ticket_path(job), job.stored() | {"cluster": "" if job.kind == REPLAY else self.cluster})
        discard(self.stopped_path(job))

    def queued(self) -> list[Job]:
        """The wanted jobs, quick ones first."""
        jobs = [job for path in self._files("queue", ".json") if (job := _read_ticket(path))]
        return sorted(jobs, key=queue_order)

    def withdraw(self, job: Job) -> None:
        ticket = self.ticket_path(job)
        try:
            try:
                delete(ticket)
            except PermissionError:
                os.truncate(ticket, 0)  # it is still held open, but an empty ticket is void
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            raise MccfError(f"Can't remove {ticket}: {error.strerror}.") from error

    def stop(self, job: Job, state: str, reason: str = "") -> None:
        """Mark a wanted job as failed or cancelled."""
        if self.is_wanted(job):
            with suppress(MccfError):  # on a full disk the ticket must still go
                write_json(self.stopped_path(job), {"job": job.stored(), "state": state, "reason": reason})
            self.withdraw(job)

    def discard(self, path: Path) -> None:
        """Remove a damaged file, so that its job counts as not done."""
        discard(path)

    def discard_stale_progress(self) -> None:
        """Workers remove their own, unless they died with their runner."""
        if not self.runner_is_alive():
            for path in self._files("queue", ".progress"):
                discard(path)

    def all_jobs(self) -> list[Job]:
        jobs = self.queued()
        jobs += [stopped.job for path in self._files("stopped", ".json") if (stopped := _read_stopped(path))]
        jobs += [Job(**header["job"]) for path, kind in self._result_files() if (header := _header(path, kind))]
        return list({job.key: job for job in jobs}.values())

    def clear(self, jobs: Iterable[Job]) -> None:
        """Forget these jobs. Only files that we wrote for them go: no data set, and nothing of the user's."""
        try:
            for job in jobs:
                self.withdraw(job)
                delete(self.stopped_path(job))
                delete(self.result_path(job))
            self.discard_stale_progress()
            needed = {job.data for job in self.all_jobs()}
            for path in [*(self.root / "inputs").glob("*"), *(self.root / "parts").glob("*")]:
                if re.match(r"[0-9a-f]{32}[-.]", path.name) and path.name[:32] not in needed:
                    delete(path)
        except OSError as error:
            raise MccfError(f"Can't clear {error.filename}: {error.strerror}.") from error

    def _result_files(self) -> Iterator[tuple[Path, str]]:
        return ((path, kind) for folder, suffix, kind in _RESULTS.values() for path in self._files(folder, suffix))

    def _files(self, folder: str, suffix: str) -> list[Path]:
        return [path for path in (self.root / folder).glob(f"*{suffix}") if _KEY.fullmatch(path.stem)]


def queue_order(job: Job) -> tuple[Any, ...]:
    return job.effort, job.method, job.seed, job.fold or 0


def _read_ticket(path: Path) -> Job | None:
    # Under another job's name, a ticket would never be withdrawn, and its job would run for ever.
    return _read_or_discard(path, Job, lambda job: job.key == path.stem and job.effort >= 0 and job.memory >= 0)


def _read_progress(path: Path) -> _Progress | None:
    return _read_or_discard(path, _Progress, lambda progress: 0 <= progress.fraction <= 1)


def _read_stopped(path: Path) -> _Stopped | None:
    return _read_or_discard(path, _Stopped, lambda own: own.job.key == path.stem and own.state in (FAILED, CANCELLED))


def _read_or_discard(path: Path, shape: type[Record], is_sound: Callable[[Record], bool]) -> Record | None:
    with suppress(DamagedFile):
        record = read_record(path, shape)
        if record is None or is_sound(record):
            return record
    discard(path, wait=False)  # a moment later, a sound file may have taken its place
    return None


def _header(path: Path, kind: str) -> dict[str, Any] | None:
    """None if the file is absent or damaged."""
    version = file_version(path)
    return _read_header(path, kind, version) if version else None


@lru_cache(4096)
def _read_header(path: Path, kind: str, version: tuple[int, int]) -> dict[str, Any] | None:
    try:
        return read_arrays(path, kind, header_only=True)[0]
    except DamagedFile:
        return None
