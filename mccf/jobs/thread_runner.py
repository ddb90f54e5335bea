"""The runner for users' models, which is a thread of the process that holds their code, since no ticket does."""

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
from mccf.jobs.job import Job, UserModelJob
from mccf.jobs.store import State, Store
from mccf.storage.disk import discard
from mccf.storage.files import writing

THIS_PROCESS = uuid.uuid4().hex  # the `owner` of the tickets that only this process can run


class ThreadRunner:
    """Runs the jobs of this process's models in one store. Its lock tells other processes that they are alive."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._pickled_models: dict[str, bytes] = {}
        self._runner_lock = store.runner_lock(THIS_PROCESS)
        self._is_running = False
        self._lock = threading.Lock()
        atexit.register(self._release_runner_lock)

    def register(self, jobs: Iterable[UserModelJob]) -> None:
        """Keep the jobs' models, and take the runner's lock. Call this before their tickets are written."""
        pickled: dict[int, bytes] = {}
        for job in jobs:
            model_id = id(job.model)
            if model_id not in pickled:
                pickled[model_id] = pickle_model(job.model)
            self._pickled_models[job.key] = pickled[model_id]

        path = Path(self._runner_lock.lock_file)
        with self._lock, writing(path):
            if not path.exists():  # at first, or because the cache was deleted
                self._runner_lock.release(force=True)
                self._runner_lock.acquire()

    def start(self, workers: int | None) -> None:
        """Start the thread, unless it is running. It ends when no ticket of this process is left."""
        with self._lock:
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, args=(workers,), daemon=True).start()

    def withdraw_all(self) -> None:
        """Stop all the jobs of this process's models."""
        for job in self._queued():
            self.store.withdraw(job)

    def _queued(self) -> list[Job]:
        return [job for job in self.store.queued() if job.owner == THIS_PROCESS]

    def _run(self, workers: int | None) -> None:
        # These load the models and joblib, which a process that only polls doesn't need.
        from mccf.jobs.execute import failure_message
        from mccf.jobs.runner import Runner

        while True:
            try:
                Runner(self.store, workers, THIS_PROCESS, self._pickled_models).drain()
            except Exception as error:
                for job in self._queued():
                    self.store.stop(job, State.FAILED, failure_message(error))
            with self._lock:  # so that a job which comes just now finds either this thread or none
                if not self._queued():
                    self._is_running = False
                    return

    def _release_runner_lock(self) -> None:
        with suppress(OSError):
            self._runner_lock.release(force=True)
        discard(Path(self._runner_lock.lock_file))


@cache
def thread_runner(root: Path) -> ThreadRunner:
    """Return this process's one thread runner for a cache."""
    return ThreadRunner(Store(root))


def pickle_model(model: Any) -> bytes:
    """Pickle a model with the user's code as it is in memory, since a worker may not find that code unchanged."""
    user_modules = Fingerprint(model).modules
    with suppress(MccfError):
        return _pickle_with_modules(model, user_modules)

    # A helper module holds something such as a lock or a connection, so the worker must import that module itself.
    attribute_classes = map(type, vars(model).values())
    defining_names = {cls.__module__ for cls in [*type(model).__mro__, *attribute_classes]}
    defining_modules = {module for module in user_modules if module.__name__ in defining_names}
    return _pickle_with_modules(model, defining_modules)


def _pickle_with_modules(model: Any, modules: set[ModuleType]) -> bytes:
    """Pickle the model, with the code of these modules in place of their names."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        # cloudpickle would drop the code's file name, and a traceback needs it.
        dispatch_table = ChainMap({CodeType: _reduce_code}, cloudpickle.Pickler.dispatch_table)  # noqa: RUF012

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


def _reduce_code(code: CodeType) -> tuple[Any, ...]:
    return marshal.loads, (marshal.dumps(code),)
