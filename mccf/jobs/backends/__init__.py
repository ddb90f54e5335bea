"""Where a job runs: in a worker process, on a Dask cluster, or in the calling process."""

from collections.abc import Sequence
from typing import Protocol

from mccf.jobs.job import Job

PATIENCE_WITH_CANCELLED = 2.0  # seconds that a cancelled job gets to stop by itself


class Backend(Protocol):
    """What the runner hands queued jobs to."""

    @property
    def workers(self) -> int: ...

    def has_room(self, job: Job, running: Sequence[Job]) -> bool: ...

    def run(self, job: Job, pickled_model: bytes | None) -> None:
        """Return when the job is done, has failed, is unwanted, or is to be tried again. Threads call this at once."""

    def close(self) -> None: ...
