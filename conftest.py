"""For the tests and the doctests alike: a cache of their own, and repeatable property tests."""

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    from mccf.jobs.store import Store

    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("MCCF_CACHE", str(folder))
    monkeypatch.delenv("MCCF_CLUSTER", raising=False)
    yield folder
    for job in Store(folder).queued():
        Store(folder).withdraw(job)


@pytest.fixture
def inline_jobs(cache):
    from tests.inline_jobs import running_inline

    with running_inline(cache):
        yield


@pytest.fixture(autouse=True)
def doctests_run_their_jobs_inline(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("inline_jobs")
