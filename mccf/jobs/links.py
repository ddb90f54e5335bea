"""Links, through which a running job loads its data, reports its progress and delivers its results."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from filelock import FileLock

from mccf.context import Artifact
from mccf.data.ratings import Ratings
from mccf.jobs.job import FOLD, REPLAY, Job, digest
from mccf.jobs.stamp import current_stamp
from mccf.jobs.store import JobProgress, State, Store
from mccf.online.source import EventSource
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile, read_arrays, write_arrays, writing

_load_ratings = lru_cache(1)(Ratings.load)  # a worker's jobs are mostly on the same data


class JobWithdrawn(Exception):
    """The job's ticket is gone, so the job should stop."""


class Link:
    """What a back end provides to a running job. Any method may raise JobWithdrawn."""

    def load(self) -> Any:
        """Return the job's data: Ratings or an event log."""
        raise NotImplementedError

    def report(self, progress: JobProgress) -> None:
        """Pass the job's progress on to whoever is waiting."""
        raise NotImplementedError

    def deliver(self, job: Job, result: Artifact) -> None:
        """Hand over a result. It may be another job's that came from the same fit."""
        raise NotImplementedError

    def reuse(self, description: dict[str, Any], make: Callable[[], Artifact]) -> Artifact:
        """Return a part of a fit, which a link may share between jobs that describe it alike."""
        return make()


class StoreLink(Link):
    """The link of a queued job, in any process that can reach the store."""

    def __init__(self, store: Store, job: Job) -> None:
        self.store = store
        self.job = job

    def load(self) -> Any:
        path = self.store.input_path(self.job)
        try:
            if self.job.kind == REPLAY:
                return EventSource.load(path, self.job.settings["columns"])
            return _load_ratings(path)
        except DamagedFile:
            # Whoever waits for this job finds it gone, and asks again with a fresh copy of the data.
            discard(path)
            self.store.withdraw(self.job)
            raise JobWithdrawn from None

    def report(self, progress: JobProgress) -> None:
        self._check_wanted()
        self.store.write_progress(self.job, progress)

    def deliver(self, job: Job, result: Artifact) -> None:
        self._check_wanted()
        self.store.finish(job, result)

    def reuse(self, description: dict[str, Any], make: Callable[[], Artifact]) -> Artifact:
        job = self.job
        if job.owner:
            return make()  # the stamp doesn't cover a user's code
        stamp = current_stamp(FOLD, description["method"]) if "method" in description else job.stamp
        key = digest([job.side_data, job.split, job.fold, stamp, description])
        path = self.store.root / "parts" / f"{job.data}-{key}.npz"
        with writing(path), FileLock(path.with_suffix(".lock")):
            with suppress(DamagedFile):
                return read_arrays(path, "part")
            part = make()
            write_arrays(path, "part", *part)
            return part

    def conclude(self, failure: str | None) -> None:
        """Record why the job failed, if it did, and that it is no longer running."""
        if failure is not None:
            self.store.stop(self.job, State.FAILED, failure)
        discard(self.store.progress_path(self.job))

    def _check_wanted(self) -> None:
        if not self.store.is_wanted(self.job):
            raise JobWithdrawn
