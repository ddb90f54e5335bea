"""Jobs that run in the test's own process. Starting a runner and its workers takes seconds, and most jobs here less.

Tickets, the runner's order, searches and the store all stay real. A test of processes is marked `processes`.
"""

from contextlib import contextmanager

import pytest

from mccf.jobs import client, runner
from mccf.jobs.backends.local import LocalBackend, run_in_worker
from mccf.jobs.client import ensure_runner


class InlineBackend:
    """A back end that takes one job at a time, since thread limits hold for the whole process."""

    workers = 1

    def __init__(self, store, workers):
        self.store = store

    def has_room(self, job, running):
        return not running

    def run(self, job, pickled_model):
        run_in_worker(self.store.root, job, pickled_model)

    def close(self):
        pass


def drain_inline(store, workers=None):
    """Stand in for `ensure_runner`, and return only when the queue is empty."""
    if not store.runner_is_alive():
        runner.Runner(store, workers).drain()


def run_jobs_inline(patch):
    patch.setattr(runner, "LocalBackend", InlineBackend)
    patch.setattr(client, "ensure_runner", drain_inline)


def run_jobs_in_processes(patch):
    patch.setattr(runner, "LocalBackend", LocalBackend)
    patch.setattr(client, "ensure_runner", ensure_runner)


@contextmanager
def running_inline(cache):
    """Run jobs inline in this cache, for a fixture that outlives one test's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MCCF_CACHE", str(cache))
        patch.delenv("MCCF_CLUSTER", raising=False)
        run_jobs_inline(patch)
        yield
