"""Run jobs on a Dask cluster. Workers need no shared disk.

The data is sent to each worker once. Progress comes back as Dask events, and results as return values.
"""

import threading
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mccf import messages
from mccf.context import Artifact
from mccf.errors import MccfError
from mccf.jobs.execute import attempt, failure_message
from mccf.jobs.job import Job
from mccf.jobs.links import JobWithdrawn, Link, StoreLink
from mccf.jobs.store import JobProgress, Store

_TIMEOUT = 20  # seconds, for the scheduler to answer or for a worker to be there
_ATTEMPTS = 3
_OUTAGE_SECONDS = 2  # so that the jobs behind one that found no cluster don't each wait for it
# Thread limits hold for a whole process, so jobs in one worker take turns, and give the numbers of a local run.
_one_job_at_a_time = threading.Lock()


class DaskBackend:
    """The back end that sends jobs to the Dask scheduler at an address, and stores what comes back."""

    def __init__(self, store: Store, address: str) -> None:
        self.store = store
        self.address = address
        self.workers = 1  # until the scheduler has said
        self._client: Any = None
        self._scattered: dict[str, Any] = {}  # the data on the workers, by its name
        self._failures: Counter[str] = Counter()
        self._outage_end = 0.0
        self._outage_reason = ""
        self._lock = threading.Lock()

    def has_room(self, job: Job, running: Sequence[Job]) -> bool:
        return len(running) < self.workers

    def run(self, job: Job, pickled_model: bytes | None) -> None:
        link = StoreLink(self.store, job)
        try:
            failure, results = self._run_remotely(link, pickled_model)
            for finished_job, result in results:
                link.deliver(finished_job, result)
        except JobWithdrawn:
            failure = None
        except MccfError as error:
            failure = error.message
        except Exception as error:  # its data is lost if every worker that held it dies
            self._scattered.pop(job.input_name, None)
            self._failures[job.key] += 1
            failure = None  # the job keeps its ticket, and so runs again
            if self._failures[job.key] % _ATTEMPTS == 0:
                failure = f"The Dask cluster at {self.address} failed: " + failure_message(error)
        link.conclude(failure)

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def _run_remotely(self, link: StoreLink, pickled_model: bytes | None) -> Any:
        """Return the reason for any failure, and the results. An event tells the worker if the job is withdrawn."""
        client, data = self._connect(link)
        from distributed import Event

        def on_progress(event: tuple[float, Any]) -> None:
            _, (progress,) = event
            with suppress(JobWithdrawn):
                link.report(JobProgress(**progress))

        topic = f"mccf-{uuid.uuid4().hex}"
        client.subscribe_topic(topic, on_progress)
        future = client.submit(_run_on_worker, link.job, data, pickled_model, topic, pure=False)
        try:
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(timeout=0.5)
                if not self.store.is_wanted(link.job):
                    Event(topic, client).set()
                    raise JobWithdrawn
                self._count_workers()
            failure, results = future.result()
            return None if failure is None else messages.from_json(failure), results
        finally:
            future.cancel()
            client.unsubscribe_topic(topic)

    def _connect(self, link: StoreLink) -> tuple[Any, Any]:
        """Return the Dask client, and a handle to the job's data on the workers."""
        with self._lock:
            if time.monotonic() < self._outage_end:
                raise self._start_outage(self._outage_reason)
            try:
                from distributed import Client

                if self._client is None or self._client.status != "running":
                    self._client = Client(self.address, timeout=_TIMEOUT, set_as_default=False)
                    self._scattered.clear()
            except ImportError:
                raise self._start_outage(
                    'A cluster needs Dask. Install it with: pip install "dask[distributed]"'
                ) from None
            except (OSError, ValueError) as error:
                raise self._start_outage(f"The Dask cluster at {self.address} failed: {error}") from error
            self._count_workers()
            name = link.job.input_name
            if name not in self._scattered:
                self._scattered[name] = self._client.scatter(link.load(), broadcast=True, hash=False)
            return self._client, self._scattered[name]

    def _count_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, _TIMEOUT)
        except TimeoutError as error:
            raise self._start_outage(f"The Dask cluster at {self.address} has no workers.") from error
        self.workers = max(len(self._client.nthreads()), 1)

    def _start_outage(self, reason: str) -> MccfError:
        """Return the error to raise, which the next jobs also get for a short while."""
        self._outage_end = time.monotonic() + _OUTAGE_SECONDS
        self._outage_reason = reason
        return MccfError(reason)


@dataclass
class _WorkerLink(Link):
    """The link of a job on a Dask worker, which can't reach the store."""

    data: Any
    topic: str
    results: list[tuple[Job, Artifact]] = field(default_factory=list)

    def load(self) -> Any:
        return self.data

    def report(self, progress: JobProgress) -> None:
        from distributed import Event, get_worker

        if Event(self.topic).is_set():
            raise JobWithdrawn
        get_worker().log_event(self.topic, [vars(progress)])  # Dask would add a key to a bare dict

    def deliver(self, job: Job, result: Artifact) -> None:
        self.results.append((job, result))


def _run_on_worker(job: Job, data: Any, pickled_model: bytes | None, topic: str) -> Any:
    """Execute the job, and return the reason for any failure in its JSON form, and the results."""
    link = _WorkerLink(data, topic)
    with _one_job_at_a_time:
        failure = attempt(job, link, pickled_model)
    return None if failure is None else messages.to_json(failure), link.results
