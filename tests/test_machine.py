"""The parallel map."""

import itertools
import threading

import numpy as np  # noqa: F401 (it loads a BLAS)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from mccf.machine import parallel_map


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_results_keep_their_order_when_a_later_part_finishes_first():
    second_is_done = threading.Event()

    def work(part):
        if part == 0:
            assert second_is_done.wait(30)
        second_is_done.set()
        return part

    assert list(parallel_map(work, range(9))) == list(range(9))


def test_an_iterator_is_read_only_a_few_parts_ahead():
    parts = itertools.count()
    results = parallel_map(str, parts)
    assert next(results) == "0"
    results.close()
    assert next(parts) == 5


def test_blas_has_one_thread_inside_and_gets_its_threads_back():
    with threadpool_limits(2, "blas"):
        assert list(parallel_map(blas_threads, range(2))) == [{1}, {1}]
        assert blas_threads() == {2}


def test_an_interruption_cancels_the_parts_that_have_not_started():
    started = []

    def work(part):
        started.append(part)
        if part == 0:
            raise KeyboardInterrupt
        threading.Event().wait(0.05)

    with pytest.raises(KeyboardInterrupt):
        list(parallel_map(work, range(200)))
    assert len(started) < 100
