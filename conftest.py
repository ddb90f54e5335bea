"""What every test and doctest gets: a cache of its own, jobs that run inline, and repeatable property tests."""

import functools
import gc
import os
import sys
import uuid

import pytest
from hypothesis import HealthCheck, settings

# Idle threads of the numeric libraries would spin, on the core that the other test process needs.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Put the slow files first. Each file goes whole to whichever test process is free, and quick ones fill the end."""
    slow_files = {
        item.path for item in items if item.get_closest_marker("slow") or item.get_closest_marker("processes")
    }
    items.sort(key=lambda item: item.path not in slow_files)


def pytest_collection_finish():
    """Spare the tests two searches that would be made again and again, with the same result."""
    # The garbage collector's, through the loaded libraries.
    gc.freeze()
    gc.set_threshold(20_000)
    # Each AppTest's, through the installed packages, for Streamlit components.
    if "streamlit.testing.v1" in sys.modules:
        from streamlit.components.v2 import manifest_scanner

        manifest_scanner.scan_component_manifests = functools.cache(manifest_scanner.scan_component_manifests)


@pytest.fixture(scope="session", autouse=True)
def inline_jobs():
    """Run jobs in the test's own process, which holds for fixtures of any scope too."""
    from tests.inline_jobs import run_jobs_inline

    with pytest.MonkeyPatch.context() as patch:
        run_jobs_inline(patch)
        yield


@pytest.fixture(autouse=True)
def processes_if_marked(request, monkeypatch, inline_jobs):
    """Give the real runner and workers to a test that is marked `processes`."""
    from tests.inline_jobs import run_jobs_in_processes

    if request.node.get_closest_marker("processes"):
        run_jobs_in_processes(monkeypatch)


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Give the test an empty cache, and stop any jobs that it leaves there."""
    from mccf.jobs.store import Store

    caches = tmp_path_factory.getbasetemp() / "caches"  # `mktemp` would list all the earlier tests' folders
    folder = caches / uuid.uuid4().hex[:12]
    folder.mkdir(mode=0o700, parents=True)
    monkeypatch.setenv("MCCF_CACHE", str(folder))
    monkeypatch.delenv("MCCF_CLUSTER", raising=False)
    yield folder
    store = Store(folder)
    for job in store.queued():
        store.withdraw(job)
