"""The time that is left, on four cores."""

from dataclasses import replace

import pytest

from mccf.jobs.forecast import seconds_left
from mccf.jobs.job import FOLD, Job
from mccf.jobs.store import State, Status

PLAIN = Job(FOLD, "data", "svd", {}, 0, None, 0, "stamp", effort=2)
TUNED = replace(PLAIN, tuning={"trials": 29}, effort=57.1)  # which with 0.1 s to queue each trial makes 60
DONE_IN_A_SECOND = Status(PLAIN, State.DONE, fraction=1, seconds=1)


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)


def test_jobs_take_their_usual_effort_until_one_has_been_timed():
    waiting = [Status(PLAIN, State.QUEUED)] * 8
    assert seconds_left(waiting) == 4
    assert seconds_left([DONE_IN_A_SECOND, *waiting]) == 2


def test_the_running_jobs_show_how_many_workers_there_are():
    running = Status(PLAIN, State.RUNNING, fraction=0.5, seconds=1)
    assert seconds_left([running, *[Status(PLAIN, State.QUEUED)] * 3]) == 7


def test_a_search_takes_longer_than_the_same_method_with_its_defaults():
    assert seconds_left([DONE_IN_A_SECOND, Status(TUNED, State.QUEUED)]) == 30


def test_a_searchs_own_clock_does_not_change_the_estimate():
    has_waited_long = Status(TUNED, State.RUNNING, fraction=0.5, seconds=500)
    assert seconds_left([has_waited_long]) == 30


def test_searches_that_all_run_at_once_share_the_cores():
    assert seconds_left([Status(TUNED, State.RUNNING)] * 20) == 20 * 60 / 4
