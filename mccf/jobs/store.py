"""The store: the files in the cache that hold all the state of jobs.

runs/KEY.npz, models/KEY.mccf   results, in the folder of the job's kind
queue/KEY.json                  a ticket: the job is wanted. Removing it stops the job
queue/KEY.progress              the job is running
queue/OWNER.lock                held by a live runner
stopped/KEY.json                why it failed, or that it was cancelled
inputs/DIGEST.npz               the data, for the workers
parts/KEY.npz                   a network that several jobs share

A damaged ticket, progress or stopped file counts as absent, and goes as soon as it is read.
"""

import math
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from mccf import messages
from mccf.context import Artifact
from mccf.errors import MccfError
from mccf.jobs.job import KINDS, Job
from mccf.storage.disk import delete, discard
from mccf.storage.files import DamagedFile, cache_dir, file_version, read_arrays, write_arrays
from mccf.storage.records import read_record, write_json

Record = TypeVar("Record")


class State(StrEnum):
    """The state of a job, in the words that users see."""

    DONE = "done"
    RUNNING = "running"
    QUEUED = "queued"
    FAILED = "failed"
    CANCELLED = "cancelled"
    MISSING = "not trained"
    OUTDATED = "earlier version"


ACTIVE = (State.RUNNING, State.QUEUED)
_KEY = re.compile(r"[0-9a-f]{20}-[0-9a-f]{10}")
_DATA_DIGEST = re.compile(r"[0-9a-f]{32}[-.]")


@dataclass(frozen=True)
class Status:
    """A job with its state, its progress, and the path of its result if it has one."""

    job: Job
    state: State
    fraction: float = 0.0
    seconds: float = 0.0
    detail: str = ""  # the stage, or the reason for a failure, which may be a Message
    diagnostics: dict[str, Any] = field(default_factory=dict)
    path: Path | None = None


@dataclass(frozen=True)
class JobProgress:
    """How far a running job has come, as its progress file holds it."""

    fraction: float
    seconds: float
    detail: str
    diagnostics: dict[str, Any]


@dataclass(frozen=True)
class _Stopped:
    """The content of a stopped file."""

    job: Job
    state: str
    reason: str | list[Any]  # a message, in its JSON form


class Store:
    """The jobs of one cache. Any number of processes may use it at once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        if self.root.is_dir() and not os.access(self.root, os.R_OK | os.X_OK):
            raise MccfError(f"The cache {self.root} is private to another user. Set MCCF_CACHE to a folder of yours.")

    def result_path(self, job: Job) -> Path:
        """Return the path of the job's result."""
        return self.root / job.traits.folder / f"{job.key}{job.traits.suffix}"

    def ticket_path(self, job: Job) -> Path:
        """Return the path of the ticket, which says that the job is wanted."""
        return self.root / "queue" / f"{job.key}.json"

    def progress_path(self, job: Job) -> Path:
        """Return the path of the file that says how far the job has come."""
        return self.root / "queue" / f"{job.key}.progress"

    def stopped_path(self, job: Job) -> Path:
        """Return the path of the file that says why the job failed, or that it was cancelled."""
        return self.root / "stopped" / f"{job.key}.json"

    def input_path(self, job: Job) -> Path:
        """Return the path of the workers' copy of the job's data."""
        return self.root / "inputs" / f"{job.input_name}.npz"

    def inputs(self) -> list[Path]:
        """Return the paths of the workers' copies of data."""
        return self._data_files("inputs")

    def parts(self) -> list[Path]:
        """Return the paths of the parts of fits that jobs share, and of their locks."""
        return self._data_files("parts")

    def runner_lock(self, owner: str = "") -> FileLock:
        """Return the lock that a live runner holds: the cache's runner, or that of the process `owner`."""
        return FileLock(self.root / "queue" / f"{owner or 'runner'}.lock", thread_local=False)

    def runner_is_alive(self, owner: str = "") -> bool:
        """Tell whether some process holds the runner's lock."""
        lock = self.runner_lock(owner)
        try:
            if Path(lock.lock_file).exists():
                with lock.acquire(blocking=False):
                    pass
        except Timeout:
            return True
        except OSError:
            return False
        return False

    def ticket(self, job: Job) -> Job | None:
        """Return the job as it was queued, or None if it is not wanted."""
        return self._read_ticket(self.ticket_path(job))

    def is_wanted(self, job: Job) -> bool:
        """Tell whether the job has a ticket."""
        return self.ticket(job) is not None

    def is_done(self, job: Job) -> bool:
        """Tell whether the job has a result that can be opened."""
        return _result_header(self.result_path(job), job.traits.format) is not None

    def statuses(self, jobs: Iterable[Job]) -> list[Status]:
        """Return the status of each job."""
        has_runner = self.runner_is_alive()
        results_by_identity = cache(self._results_by_identity)  # listed at most once, and only if a result is missing
        return [self._status(job, has_runner, results_by_identity) for job in jobs]

    def _status(self, job: Job, has_runner: bool, results_by_identity: Callable[[], dict[str, Path]]) -> Status:
        # The ticket first: a worker writes its result or its failure before it removes the ticket.
        ticket = self.ticket(job)
        if done := _finished_status(job, self.result_path(job), State.DONE):
            return done
        if ticket is not None:
            may_be_running = has_runner or ticket.owner
            progress = _read_progress(self.progress_path(job)) if may_be_running else None
            if progress is None:
                return Status(job, State.QUEUED)
            return Status(job, State.RUNNING, **vars(progress))
        if stopped := _read_stopped(self.stopped_path(job)):
            return Status(job, State(stopped.state), detail=messages.from_json(stopped.reason))
        earlier_path = self._earlier_result(job, results_by_identity())
        earlier = _finished_status(job, earlier_path, State.OUTDATED) if earlier_path else None
        return earlier or Status(job, State.MISSING)

    def _earlier_result(self, job: Job, results_by_identity: dict[str, Path]) -> Path | None:
        """Return the path of the job's result under any other stamp."""
        if job.identity in results_by_identity or not job.side_data:
            return results_by_identity.get(job.identity)
        # In some release this method may have read no side data, so that its key holds none.
        path = results_by_identity.get(replace(job, side_data="").identity)
        header = _result_header(path, job.traits.format) if path else None
        if header is None or header["job"].get("reads"):
            return None
        return path

    def enqueue(self, job: Job) -> None:
        """Write the job's ticket, and forget any earlier failure."""
        write_json(self.ticket_path(job), job.stored())
        discard(self.stopped_path(job))

    def queued(self, besides: Container[str] = ()) -> list[Job]:
        """Return the wanted jobs, quick ones first, without those whose keys are in `besides`."""
        tickets = [self._read_ticket(path) for path in self._files("queue", ".json") if path.stem not in besides]
        return sorted(filter(None, tickets), key=queue_order)

    def write_progress(self, job: Job, progress: JobProgress) -> None:
        """Record how far a running job has come."""
        with suppress(MccfError):  # the next report will do
            write_json(self.progress_path(job), vars(progress))

    def finish(self, job: Job, result: Artifact) -> None:
        """Store the job's result, unless it has one, and remove its ticket."""
        if not self.is_done(job):
            write_arrays(self.result_path(job), job.traits.format, *result)
        self.withdraw(job)

    def withdraw(self, job: Job) -> None:
        """Remove the job's ticket, which stops the job and leaves no record."""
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

    def stop(self, job: Job, state: State, reason: str = "") -> None:
        """Mark a wanted job as failed or cancelled. A reason that is a Message keeps its parts."""
        if self.is_wanted(job):
            stopped = {"job": job.stored(), "state": state, "reason": messages.to_json(reason)}
            with suppress(MccfError):  # on a full disk the ticket must still go
                write_json(self.stopped_path(job), stopped)
            self.withdraw(job)

    def discard_stale_progress(self) -> None:
        """Delete the progress files of workers that died with their runner. Other workers delete theirs."""
        has_runner = self.runner_is_alive()
        for path in self._files("queue", ".progress"):
            if not has_runner and self._read_ticket(path.with_suffix(".json")) is None:
                discard(path)

    def all_jobs(self) -> list[Job]:
        """Return every job that is queued, stopped or done."""
        jobs = self.queued()
        for path in self._files("stopped", ".json"):
            if stopped := _read_stopped(path):
                jobs.append(stopped.job)
        for path, file_format in self._result_files():
            if header := _result_header(path, file_format):
                jobs.append(Job(**header["job"]))
        jobs_by_key = {job.key: job for job in jobs}
        return list(jobs_by_key.values())

    def clear(self, jobs: Iterable[Job]) -> None:
        """Delete the files that we wrote for these jobs. Data sets and the user's files stay."""
        try:
            for job in jobs:
                self.withdraw(job)
                delete(self.stopped_path(job))
                delete(self.result_path(job))
            self.discard_stale_progress()
            self._delete_unused_data()
        except OSError as error:
            raise MccfError(f"Can't clear {error.filename}: {error.strerror}.") from error

    def _delete_unused_data(self) -> None:
        """Delete the inputs and shared parts that no remaining job refers to."""
        jobs = self.all_jobs()
        used_inputs = {job.input_name for job in jobs}
        used_digests = {job.data for job in jobs}
        for path in self.inputs():
            if path.name.partition(".")[0] not in used_inputs:
                delete(path)
        for path in self.parts():
            if path.name.partition("-")[0] not in used_digests:
                delete(path)

    def _read_ticket(self, path: Path) -> Job | None:
        def is_valid(job: Job) -> bool:
            if job.key != path.stem:
                return False  # under another job's name, it would never be withdrawn
            if not (0 <= job.effort < math.inf and 0 <= job.memory < math.inf):
                return False
            # Without its owner, nobody can run it.
            return not job.owner or (job.owner.isalnum() and self.runner_is_alive(job.owner))

        return _read_or_discard(path, Job, is_valid)

    def _results_by_identity(self) -> dict[str, Path]:
        return {path.name.partition("-")[0]: path for path, _ in self._result_files()}

    def _result_files(self) -> Iterator[tuple[Path, str]]:
        """Yield the path and the format of every result."""
        for traits in dict.fromkeys(KINDS.values()):
            for path in self._files(traits.folder, traits.suffix):
                yield path, traits.format

    def _files(self, folder: str, suffix: str) -> list[Path]:
        """Return the folder's files that are named after a job's key."""
        paths = (self.root / folder).glob(f"*{suffix}")
        return [path for path in paths if _KEY.fullmatch(path.stem)]

    def _data_files(self, folder: str) -> list[Path]:
        """Return the folder's files that are named after the digest of some data."""
        paths = (self.root / folder).glob("*")
        return [path for path in paths if _DATA_DIGEST.match(path.name)]


def queue_order(job: Job) -> tuple[Any, ...]:
    """Return the sort key that puts quick jobs first."""
    return job.effort, job.method, job.seed, job.fold or 0


def default_store() -> Store:
    """Return the store in the user's cache."""
    return Store(cache_dir())


def _finished_status(job: Job, path: Path, state: State) -> Status | None:
    header = _result_header(path, job.traits.format)
    if header is None:
        return None
    trials = header["job"].get("trials", [])
    seconds = header["fit_seconds"] + sum(trial["seconds"] for trial in trials)
    return Status(job, state, fraction=1.0, seconds=seconds, diagnostics=header["diagnostics"], path=path)


def _read_progress(path: Path) -> JobProgress | None:
    def is_valid(progress: JobProgress) -> bool:
        return 0 <= progress.fraction <= 1 and math.isfinite(progress.seconds)

    return _read_or_discard(path, JobProgress, is_valid)


def _read_stopped(path: Path) -> _Stopped | None:
    def is_valid(stopped: _Stopped) -> bool:
        has_stopped = stopped.state in (State.FAILED, State.CANCELLED)
        return has_stopped and stopped.job.key == path.stem and _is_message(stopped.reason)

    return _read_or_discard(path, _Stopped, is_valid)


def _is_message(stored: str | list[Any]) -> bool:
    """Tell whether this is the JSON form of a message."""
    try:
        message = messages.from_json(stored)
        keywords = messages.options_in(message)
    except TypeError:
        return False
    return messages.to_json(message) == stored and all(isinstance(keyword, str) for keyword in keywords)


def _read_or_discard(path: Path, record_type: type[Record], is_valid: Callable[[Record], bool]) -> Record | None:
    with suppress(DamagedFile):
        record = read_record(path, record_type)
        if record is None or is_valid(record):
            return record
    discard(path, wait=False)  # a moment later, a valid file may have taken its place
    return None


def _result_header(path: Path, file_format: str) -> dict[str, Any] | None:
    """Return a result's header, or None if the file is absent or damaged."""
    version = file_version(path)
    return _cached_header(path, file_format, version) if version else None


@lru_cache(2**16)
def _cached_header(path: Path, file_format: str, version: tuple[int, int]) -> dict[str, Any] | None:
    """Read a result's header once for each version of its file."""
    try:
        return read_arrays(path, file_format, header_only=True)[0]
    except DamagedFile:
        return None
