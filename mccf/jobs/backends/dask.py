"""Jobs on a Dask cluster. Workers need no shared disk.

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

from mccf.context import Artifact
from mccf.errors import MccfError
from mccf.jobs.execute import Link, StoreLink, Unwanted, attempt, describe
from mccf.jobs.job import Job
from mccf.jobs.store import Store

_PATIENCE = 20  # seconds, for the scheduler to answer or for a worker to be there
_ATTEMPTS = 3
_OUTAGE_HOLDS = 2  # seconds, so that the jobs behind one that found no cluster don't each wait for it
# Thread limits hold for a whole process, so jobs in one worker take turns, and give the numbers of a local run.
_turn = threading.Lock()


class Cluster:
    def __init__(self, store: Store, address: str) -> None:
        self.store = store
        self.address = address
        self.workers = 1  # until the scheduler has said
        self._client: Any = None
        self._sent: dict[str, Any] = {}  # the data on the workers, by its name
        self._losses: Counter[str] = Counter()
        self._outage = (0.0, "")  # until when, and why
        self._lock = threading.Lock()

    def has_room(self, job: Job, running: Sequence[Job]) -> bool:
        return len(running) < self.workers

    def run(self, job: Job, pickled_model: bytes | None) -> None:
        link = StoreLink(self.store, job)
        try:
            failure, results = self._run_remotely(link, pickled_model)
            for done, result in results:
                link.deliver(done, result)
        except Unwanted:
            failure = None
        except MccfError as error:
            failure = str(error)
        except Exception as error:  # its data is lost if every worker that held it dies
            self._sent.pop(job.input_name, None)
            self._losses[job.key] += 1
            gives_up = self._losses[job.key] % _ATTEMPTS == 0
            failure = f"The Dask cluster at {self.address} failed: {describe(error)}" if gives_up else None
        link.conclude(failure)

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def _run_remotely(self, link: StoreLink, pickled_model: bytes | None) -> Any:
        client, data = self._connect(link)
        from distributed import Event

        def on_progress(event: tuple[float, Any]) -> None:
            with suppress(Unwanted):
                link.report(event[1][0])

        topic = f"mccf-{uuid.uuid4().hex}"
        client.subscribe_topic(topic, on_progress)
        future = client.submit(_work, link.job, data, pickled_model, topic, pure=False)
        try:
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(timeout=0.5)
                if not self.store.is_wanted(link.job):
                    Event(topic, client).set()
                    raise Unwanted
                self._count_workers()
            return future.result()
        finally:
            future.cancel()
            client.unsubscribe_topic(topic)

    def _connect(self, link: StoreLink) -> tuple[Any, Any]:
        with self._lock:
            until, reason = self._outage
            if time.monotonic() < until:
                raise self._out(reason)
            try:
                from distributed import Client

                if self._client is None or self._client.status != "running":
                    self._client = Client(self.address, timeout=_PATIENCE, set_as_default=False)
                    self._sent.clear()
            except ImportError:
                raise self._out('A cluster needs Dask. Install it with: pip install "dask[distributed]"') from None
            except (OSError, ValueError) as error:
                raise self._out(f"The Dask cluster at {self.address} failed: {error}") from error
            self._count_workers()
            if link.job.input_name not in self._sent:
                self._sent[link.job.input_name] = self._client.scatter(link.load(), broadcast=True, hash=False)
            return self._client, self._sent[link.job.input_name]

    def _count_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, _PATIENCE)
        except TimeoutError as error:
            raise self._out(f"The Dask cluster at {self.address} has no workers.") from error
        self.workers = max(len(self._client.nthreads()), 1)

    def _out(self, reason: str) -> MccfError:
        self._outage = (time.monotonic() + _OUTAGE_HOLDS, reason)
        return MccfError(reason)


@dataclass
class _WorkerLink(Link):
    data: Any
    topic: str
    results: list[tuple[Job, Artifact]] = field(default_factory=list)

    def load(self) -> Any:
        return self.data

    def report(self, progress: dict[str, Any]) -> None:
        from distributed import Event, get_worker

        if Event(self.topic).is_set():
            raise Unwanted
        get_worker().log_event(self.topic, [progress])  # Dask would add a key to a bare dict

    def deliver(self, job: Job, result: Artifact) -> None:
        self.results.append((job, result))


def _work(job: Job, data: Any, pickled_model: bytes | None, topic: str) -> Any:
    """On a worker: the reason for any failure, and the results."""
    link = _WorkerLink(data, topic)
    with _turn:
        return attempt(job, link, pickled_model), link.results
