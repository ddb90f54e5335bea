"""The runner for users' own models. No other process may load their code, so it is a thread of this one."""

import atexit
import io
import marshal
import threading
import uuid
from collections import ChainMap
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from mccf.errors import MccfError
from mccf.jobs.fingerprint import Fingerprint
from mccf.jobs.job import Job, OwnJob
from mccf.jobs.store import State, Store
from mccf.storage.disk import discard
from mccf.storage.files import writing

THIS_PROCESS = uuid.uuid4().hex


class OwnRunner:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._models: dict[str, bytes] = {}
        self._sign_of_life = store.runner_lock(THIS_PROCESS)
        self._is_running = False
        self._lock = threading.Lock()
        atexit.register(self._sign_off)

    def take_on(self, jobs: Iterable[OwnJob]) -> None:
        """Call this before the tickets are written."""
        pickled: dict[int, bytes] = {}
        for job in jobs:
            if id(job.model) not in pickled:
                pickled[id(job.model)] = pickle_model(job.model)
            self._models[job.key] = pickled[id(job.model)]
        path = Path(self._sign_of_life.lock_file)
        with self._lock, writing(path):
            if not path.exists():  # at first, or because the cache was deleted
                self._sign_of_life.release(force=True)
                self._sign_of_life.acquire()

    def start(self, workers: int | None) -> None:
        with self._lock:
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, args=(workers,), daemon=True).start()

    def withdraw_all(self) -> None:
        for job in self._queued():
            self.store.withdraw(job)

    def _queued(self) -> list[Job]:
        return [job for job in self.store.queued() if job.owner == THIS_PROCESS]

    def _run(self, workers: int | None) -> None:
        from mccf.jobs.execute import describe
        from mccf.jobs.runner import Runner

        while True:
            try:
                Runner(self.store, workers, THIS_PROCESS, self._models).drain()
            except Exception as error:
                for job in self._queued():
                    self.store.stop(job, State.FAILED, describe(error))
            with self._lock:  # so that a job which comes just now finds either this thread or none
                if not self._queued():
                    self._is_running = False
                    return

    def _sign_off(self) -> None:
        with suppress(OSError):
            self._sign_of_life.release(force=True)
        discard(Path(self._sign_of_life.lock_file))


@cache
def own_runner(root: Path) -> OwnRunner:
    return OwnRunner(Store(root))


def pickle_model(model: Any) -> bytes:
    """With the user's code as it is in memory. A worker may have no way to import it, or may find it changed."""
    reached = Fingerprint(model).modules
    homes = {kind.__module__ for kind in [*type(model).__mro__, *map(type, vars(model).values())]}
    with suppress(MccfError):
        return _pickled(model, reached)
    # A helper module holds something such as a lock or a connection, so the worker must import that module itself.
    return _pickled(model, {module for module in reached if module.__name__ in homes})


def _pickled(model: Any, modules: set[ModuleType]) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        # cloudpickle would drop the code's file name, and a traceback needs it.
        dispatch_table = ChainMap(  # noqa: RUF012
            {CodeType: lambda code: (marshal.loads, (marshal.dumps(code),))}, cloudpickle.Pickler.dispatch_table
        )

    file = io.BytesIO()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        Pickler(file).dump(model)
        return file.getvalue()
    except Exception as error:
        raise MccfError(f"{model} can't be sent to a worker: {error}") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
