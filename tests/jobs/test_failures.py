"""A job's failure keeps its cause and remedies, which each interface then words."""

import json

import pytest

import mccf
from mccf.data.splits import Split
from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import method_specs, with_tuning
from mccf.experiments.spec import ExperimentSpec
from mccf.jobs.client import default_queue
from mccf.jobs.store import State, default_store
from mccf.messages import Text, worded
from mccf.models.registry import model_class
from tests.helpers import run_command, small_ratings

RATINGS = small_ratings()
CAUSE = "The column `x=` is empty."  # a user's text, which only looks like an option


@pytest.fixture(autouse=True)
def failing_baseline(monkeypatch):
    def fail(*_):
        raise mccf.MccfError(CAUSE, Text("Lower {min_ratings}."))

    monkeypatch.setattr(model_class("baseline"), "learn", fail)


def failed_status(specs):
    job = Experiment(RATINGS, specs, Split(folds=2)).jobs["baseline"][0]
    (status,) = default_queue().wait([job], RATINGS, lambda _: None)
    assert status.state == State.FAILED
    return status


def test_a_stored_failure_keeps_its_remedies():
    detail = failed_status(method_specs("baseline")).detail
    assert detail == f"{CAUSE} Lower `min_ratings=`."
    assert worded(detail, option=str.upper) == f"{CAUSE} Lower MIN_RATINGS."
    assert worded(detail, offered=[]) == CAUSE


def test_a_search_without_a_score_keeps_its_trials_remedies():
    detail = failed_status(with_tuning(method_specs("baseline"), ExperimentSpec(tune=2))).detail
    assert worded(detail, option=str.upper) == f"No trial gave a score. {CAUSE} Lower MIN_RATINGS."


@pytest.mark.parametrize("output_format", ["table", "json"])
def test_the_command_lists_a_failure_in_its_own_words(output_format):
    failed_status(method_specs("baseline"))
    assert "Lower --min-ratings." in run_command("jobs", "--format", output_format).stdout


def test_a_failure_that_an_earlier_release_stored_as_text_still_opens():
    job = failed_status(method_specs("baseline")).job
    stopped = {"job": job.stored(), "state": "failed", "reason": "Give `scale=`."}
    default_store().stopped_path(job).write_text(json.dumps(stopped))
    (status,) = default_store().statuses([job])
    assert (status.state, status.detail) == (State.FAILED, "Give `scale=`.")


def test_a_failure_on_a_dask_worker_keeps_its_remedies(monkeypatch):
    distributed = pytest.importorskip("distributed")
    on_loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **on_loopback) as cluster:
        monkeypatch.setenv("MCCF_CLUSTER", cluster.scheduler_address)
        monkeypatch.setattr("tests.inline_jobs.InlineBackend.run", None)  # so that the job can't run here
        detail = failed_status(method_specs("baseline")).detail
    assert worded(detail, option=str.upper) == f"{CAUSE} Lower MIN_RATINGS."
