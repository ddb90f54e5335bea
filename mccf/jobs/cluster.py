"""The same jobs on a Dask cluster, through joblib's back end. Workers need no shared disk.

The data is sent to each worker once. Progress comes back as Dask events, and results as return values.
"""

import threading
import time
import uuid
from contextlib import suppress
from typing import Any

from joblib import Parallel, delayed, parallel_config

from mccf.context import Artifact, Context, Progress
from mccf.errors import MccfError
from mccf.jobs.job import Job
from mccf.jobs.store import FAILED, Store
from mccf.jobs.worker import Unwanted, describe, reporter, stored_input
from mccf.storage.disk import discard
from mccf.storage.files import write_arrays
from mccf.storage.records import write_json

_PATIENCE = 20  # seconds, for the scheduler to answer or for a worker to be there
_ATTEMPTS = 3
# Thread limits hold for a whole process, so jobs in one worker take turns, and give the numbers of a local run.
_turn = threading.Lock()


def run_on_cluster(store: Store, jobs: list[Job]) -> None:
    """The jobs share one address and one data set. Each ends done, failed or unwanted."""
    address = jobs[0].cluster
    try:
        from distributed import Client

        data = stored_input(store, jobs[0])
        for attempt in range(1, _ATTEMPTS + 1):
            with Client(address, timeout=_PATIENCE) as client:
                try:
                    client.wait_for_workers(1, _PATIENCE)
                    return _feed(client, store, [job for job in jobs if store.is_wanted(job)], data)
                except Exception as error:  # the data is lost if every worker that held it dies
                    if attempt == _ATTEMPTS or isinstance(error, TimeoutError):
                        raise
    except Unwanted:
        return
    except ImportError:
        reason = 'A cluster needs Dask. Install it with: pip install "dask[distributed]"'
    except TimeoutError:
        reason = f"The Dask cluster at {address} has no workers."
    except Exception as error:
        reason = f"The Dask cluster at {address} failed: {describe(error)}"
    for job in jobs:
        store.stop(job, FAILED, reason)


def _feed(client: Any, store: Store, jobs: list[Job], data: Any) -> None:
    topic = f"mccf-{uuid.uuid4().hex}"
    open_jobs = {job.key: job for job in jobs}
    finished = threading.Event()

    def on_progress(event: tuple[float, Any]) -> None:
        key, content = event[1]
        if key in open_jobs:
            with suppress(MccfError):
                write_json(store.progress_path(open_jobs[key]), content)

    client.subscribe_topic(topic, on_progress)
    threading.Thread(target=_watch, args=(client, store, topic, open_jobs, finished), daemon=True).start()
    try:
        with parallel_config("dask", client=client, scatter=[data]):
            pool = Parallel(-1, return_as="generator_unordered", batch_size=1)
            for key, outcome in pool(delayed(_work)(job, data, topic) for job in jobs):
                _settle(store, open_jobs.pop(key), outcome)
    finally:
        finished.set()


def _settle(store: Store, job: Job, outcome: Artifact | str | None) -> None:
    try:
        if isinstance(outcome, str):
            raise MccfError(outcome)
        if outcome is not None and store.is_wanted(job):
            write_arrays(store.result_path(job), store.result_kind(job), *outcome)
            store.withdraw(job)
    except MccfError as error:
        store.stop(job, FAILED, str(error))
    discard(store.progress_path(job))


def _watch(client: Any, store: Store, topic: str, open_jobs: dict[str, Job], finished: threading.Event) -> None:
    """Pass cancels on to the workers, and give up if none is left."""
    from distributed import Event, Future

    told = set()
    staffed = time.monotonic()
    with suppress(Exception):  # the client may close at any moment, and then the feed ends too
        while not finished.wait(0.5):
            for key, job in list(open_jobs.items()):
                if key not in told and not store.is_wanted(job):
                    told.add(key)
                    Event(f"{topic}-{key}", client).set()
            if client.nthreads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > _PATIENCE:
                client.cancel([Future(key, client) for key in list(client.futures)], force=True)


def _work(job: Job, data: Any, topic: str) -> tuple[str, Artifact | str | None]:
    """On a worker: the result, the reason for a failure, or None if the job is no longer wanted."""
    from distributed import Event, get_worker

    from mccf.jobs.kinds import run_job

    worker = get_worker()
    cancelled = Event(f"{topic}-{job.key}")

    def send(content: dict[str, Any]) -> None:
        if cancelled.is_set():
            raise Unwanted
        worker.log_event(topic, (job.key, content))

    with _turn:
        try:
            context = Context(reporter(send))
            context.report(Progress(0))
            return job.key, run_job(job, data, context)
        except Unwanted:
            return job.key, None
        except Exception as error:
            return job.key, describe(error)
