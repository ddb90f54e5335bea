"""Run one job in the calling process, with no ticket. An error reaches the caller as it was raised."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mccf.context import Artifact
from mccf.jobs.execute import execute
from mccf.jobs.job import Job
from mccf.jobs.links import Link
from mccf.jobs.store import JobProgress, Store
from mccf.models.base import Model

OnProgress = Callable[[float, str], None]  # the fraction and the stage


def run_here(store: Store | None, job: Job, data: Any, on_progress: OnProgress, model: Model | None = None) -> None:
    """Execute the job now. Without a store the result is dropped, and only the fitted `model` remains."""
    execute(job, _DirectLink(store, data, on_progress), model)


@dataclass
class _DirectLink(Link):
    """The link of a job whose caller holds the data."""

    store: Store | None
    data: Any
    on_progress: OnProgress

    def load(self) -> Any:
        return self.data

    def report(self, progress: JobProgress) -> None:
        self.on_progress(progress.fraction, progress.detail)

    def deliver(self, job: Job, result: Artifact) -> None:
        if self.store is not None:
            self.store.finish(job, result)
