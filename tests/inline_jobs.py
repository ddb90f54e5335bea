"""Jobs that run in the test's own process. Starting a runner and its workers takes seconds, and most jobs here less.

Tickets, the runner's order, searches and the store all stay real. Tests of processes themselves don't use this.
"""

from contextlib import contextmanager

import pytest

from mccf.jobs import client, runner
from mccf.jobs.backends.local import work


class Inline:
    """A back end that takes one job at a time, since thread limits hold for the whole process."""

    workers = 1

    def __init__(self, store, workers):
        self.store = store

    def has_room(self, job, running):
        return not running

    def run(self, job, pickled_model):
        work(self.store.root, job, pickled_model)

    def close(self):
        pass


@contextmanager
def running_inline(cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MCCF_CACHE", str(cache))
        patch.delenv("MCCF_CLUSTER", raising=False)
        patch.setattr(runner, "Local", Inline)
        patch.setattr(client, "ensure_runner", lambda store, workers=None: runner.Runner(store, workers).drain())
        yield
