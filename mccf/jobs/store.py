"""Jobs' state, which lives on disk and nowhere else.

runs/KEY.npz, models/KEY.mccf   results
queue/KEY.json                  a ticket: the job is wanted. Removing it stops the job
queue/KEY.progress              the job is running
stopped/KEY.json                why it failed, or that it was cancelled
inputs/DIGEST.npz               the data, for the workers
parts/KEY.npz                   a network that several jobs share
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mccf.errors import MccfError
from mccf.jobs.job import FIT, REPLAY, Job
from mccf.storage import DamagedFile, cache_dir, file_version, read_arrays, read_json, write_json

DONE, RUNNING, QUEUED, FAILED, CANCELLED = "done", "running", "queued", "failed", "cancelled"
MISSING, EARLIER = "not trained", "earlier version"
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


class Store:
    def __init__(self, root: Path | None = None, cluster: str | None = None) -> None:
        """Jobs that are queued through this object run on `cluster`, if there is one."""
        self.root, self.cluster = root or cache_dir(), cluster or os.environ.get("MCCF_CLUSTER", "")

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

    def statuses(self, jobs: Iterable[Job]) -> list[Status]:
        alive = self.runner_is_alive()
        stored = {path.name[:20]: path for path, _ in self._result_files()}
        return [self._status(job, alive, stored.get(job.identity)) for job in jobs]

    def _status(self, job: Job, runner_is_alive: bool, any_version: Path | None) -> Status:
        # The ticket first: a worker writes its result or its failure before it removes the ticket.
        wanted = self.ticket_path(job).exists()
        if done := self._finished(job, self.result_path(job), DONE):
            return done
        if wanted:
            progress = read_json(self.progress_path(job)) if runner_is_alive else None
            return Status(job, RUNNING, **progress) if progress else Status(job, QUEUED)
        if stopped := read_json(self.stopped_path(job)):
            return Status(job, stopped["state"], detail=stopped["reason"])
        return (any_version and self._finished(job, any_version, EARLIER)) or Status(job, MISSING)

    def _finished(self, job: Job, path: Path, state: str) -> Status | None:
        if (header := _header(path, self.result_kind(job))) is None:
            return None
        return Status(job, state, 1.0, header["fit_seconds"], "", header["diagnostics"], path)

    def enqueue(self, job: Job) -> None:
        write_json(self.ticket_path(job), job.stored() | {"cluster": "" if job.kind == REPLAY else self.cluster})
        self.stopped_path(job).unlink(missing_ok=True)

    def queued(self) -> list[Job]:
        """The wanted jobs, quick ones first."""
        jobs = [Job(**ticket) for path in self._files("queue", ".json") if (ticket := read_json(path))]
        return sorted(jobs, key=queue_order)

    def withdraw(self, job: Job) -> None:
        self.ticket_path(job).unlink(missing_ok=True)

    def stop(self, job: Job, state: str, reason: str = "") -> None:
        """Mark a wanted job as failed or cancelled."""
        if self.ticket_path(job).exists():
            with suppress(MccfError):  # on a full disk the ticket must still go
                write_json(self.stopped_path(job), {"job": job.stored(), "state": state, "reason": reason})
            self.withdraw(job)

    def discard(self, path: Path) -> None:
        """Remove a damaged file, so that its job counts as not done."""
        with suppress(OSError):
            path.unlink()

    def all_jobs(self) -> list[Job]:
        described = [read_json(path) for path in self._files("stopped", ".json")]
        described += [_header(path, kind) for path, kind in self._result_files()]
        jobs = [*self.queued(), *(Job(**entry["job"]) for entry in described if entry)]
        return list({job.key: job for job in jobs}.values())

    def clear(self, jobs: Iterable[Job]) -> None:
        """Forget these jobs. Only files that we wrote for them go: no data set, and nothing of the user's."""
        try:
            for job in jobs:
                for path in (self.ticket_path(job), self.stopped_path(job), self.result_path(job)):
                    path.unlink(missing_ok=True)
            needed = {job.data for job in self.all_jobs()}
            for path in [*(self.root / "inputs").glob("*"), *(self.root / "parts").glob("*")]:
                if re.match(r"[0-9a-f]{32}[-.]", path.name) and path.name[:32] not in needed:
                    path.unlink(missing_ok=True)
        except OSError as error:
            raise MccfError(f"Can't clear {error.filename}: {error.strerror}.") from error

    def _result_files(self) -> Iterator[tuple[Path, str]]:
        return ((path, kind) for folder, suffix, kind in _RESULTS.values() for path in self._files(folder, suffix))

    def _files(self, folder: str, suffix: str) -> list[Path]:
        return [path for path in (self.root / folder).glob(f"*{suffix}") if _KEY.fullmatch(path.stem)]


def queue_order(job: Job) -> tuple[Any, ...]:
    return job.effort, job.method, job.seed, job.fold or 0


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
