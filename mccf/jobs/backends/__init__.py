"""Back ends, which decide where a job runs: in a worker process, on a Dask cluster, or in the calling process."""

from collections.abc import Sequence
from typing import Protocol

from mccf.jobs.job import Job


class Backend(Protocol):
    """What the runner hands queued jobs to."""

    @property
    def workers(self) -> int:
        """How many jobs can run at once."""

    def has_room(self, job: Job, running: Sequence[Job]) -> bool:
        """Tell whether the job can start beside those that are running."""

    def run(self, job: Job, pickled_model: bytes | None) -> None:
        """Run the job until it is done, fails, is withdrawn, or is to be tried again. Many threads call this."""

    def close(self) -> None:
        """Let go of the workers."""
