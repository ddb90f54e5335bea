"""Jobs give the right numbers, run once, and run in a good order."""

import sys
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import surprise

import mccf
from mccf.api.training import run_with_bars
from mccf.context import Context
from mccf.data.datasets.catalogue import keep
from mccf.data.splits import Split
from mccf.experiments.collect import collect
from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import MethodSpec, method_specs
from mccf.jobs import client
from mccf.jobs.backends.local import LocalBackend
from mccf.jobs.compute import compute
from mccf.jobs.job import FOLD, TOP_N
from mccf.jobs.runner import Backlog, Runner
from mccf.jobs.store import State, Store, default_store
from mccf.models.registry import METHODS
from mccf.paper.tables import paper_methods
from tests.helpers import QUICK, quick_model, ratings_frame, small_ratings, tool, until

RATINGS = small_ratings()
ENDLESS = {
    "dmccf": {"max_epochs": 10_000, "patience": 10_000, "batch_size": 4},
    "svd": {"n_epochs": 10_000, "n_factors": 4096},
}


def compare(methods, ratings=RATINGS, **options):
    return mccf.compare(ratings, methods, **{"folds": 2, "progress": False} | options)


def stored(cache):
    return {path: path.stat().st_mtime_ns for path in (cache / "runs").iterdir()}


def test_a_job_is_the_model_fitted_on_the_training_rows_alone():
    predictions = compare(["baseline"]).predictions()
    for fold in range(2):
        train, test = (RATINGS.take(rows) for rows in Split(folds=2).masks(RATINGS, fold))
        test = test.to_frame()
        expected = mccf.make_model("baseline").fit(train).predict(test["user"], test["item"])["overall"]
        np.testing.assert_array_equal(
            predictions[predictions["fold"] == fold + 1][["truth", "prediction"]].T, [test["overall"], expected]
        )


def test_only_what_changed_is_trained(cache):
    compare(["svd", "baseline"])
    before = stored(cache)
    compare(["baseline", "svd"], settings={"svd": {"n_factors": "100"}})
    assert stored(cache) == before and len(before) == 4
    compare(["svd", "baseline"], settings={"svd": {"n_factors": 5}})
    assert stored(cache).items() > before.items() and len(stored(cache)) == 6
    edited = ratings_frame()
    edited.loc[0, "food"] = edited.loc[0, "food"] % 5 + 1
    compare(["baseline"], edited)
    assert len(stored(cache)) == 8


@pytest.mark.processes
def test_the_number_of_workers_changes_no_number(monkeypatch, tmp_path):
    methods, settings = ["svd", "dmccf", "ordinal"], {name: QUICK[name] for name in ("dmccf", "ordinal")}
    two = compare(methods, settings=settings, jobs=2).predictions()
    monkeypatch.setenv("MCCF_CACHE", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "compiled"))  # nor does compiling afresh
    pd.testing.assert_frame_equal(compare(methods, settings=settings, jobs=1).predictions(), two, check_exact=True)


def test_a_failed_or_unsuited_method_leaves_the_others_alone():
    with pytest.warns(UserWarning) as caught:
        results = compare(["svd", "dmccf", "constant"], RATINGS.with_criteria([]), settings={"svd": {"lr_all": 9}})
    assert list(results.table().index) == ["constant"] and len(caught) == 2
    assert "diverged" in results.failures["svd"] and "criteria" in results.failures["dmccf"]


@pytest.mark.parametrize("method", ENDLESS)
@pytest.mark.processes
def test_asking_twice_queues_once_and_a_cancel_frees_the_workers(method):
    store = default_store()
    jobs = Experiment(RATINGS, method_specs([method], {method: ENDLESS[method]}), Split(folds=2)).all_jobs
    assert len(client.Queue(store).submit(jobs, RATINGS)) == 2 and not client.Queue(store).submit(jobs, RATINGS)
    until(lambda: all(status.state == State.RUNNING for status in client.Queue(store).poll(jobs)))
    client.Queue(store).cancel(jobs)
    assert {status.state for status in store.statuses(jobs)} == {State.CANCELLED}
    assert len(compare(["constant"]).folds()) == 2
    until(lambda: not store.runner_is_alive(), 30)


def test_quick_methods_go_first_and_no_worker_is_left_idle_at_the_end():
    backlog = Backlog()
    for job in Experiment(RATINGS, method_specs("single-dnn,dmccf,svd")).all_jobs:
        backlog.add(job)
    order = [backlog.pop(backlog.next_position(2)).method for _ in range(15)]
    assert [method for method in order if method != "single-dnn"] == ["svd"] * 5 + ["dmccf"] * 5
    # The odd one of the five slowest runs beside the middling ones, and the other four in pairs.
    assert 2 < order.index("single-dnn") <= order.index("dmccf") and order[-4:] == ["single-dnn"] * 4


def test_top_n_jobs_wait_for_the_rating_jobs_and_precede_the_folds_that_they_serve(monkeypatch):
    monkeypatch.setattr(client, "ensure_runner", lambda *_: None)
    jobs = Experiment(RATINGS, method_specs("popular,single-dnn"), Split(folds=3), top_n=["popular"]).all_jobs
    tickets = [(job.method, job.kind) for job in client.Queue(default_store()).submit(jobs, RATINGS)]
    assert tickets == [("single-dnn", FOLD)] * 3 + [("popular", TOP_N)] * 3 + [("popular", FOLD)] * 3
    backlog = Backlog()
    for job in jobs:
        backlog.add(job)
    assert [backlog.pop(backlog.next_position(2)).kind for _ in jobs] == [FOLD] * 6 + [TOP_N] * 3


def test_a_method_is_partial_until_all_its_folds_are_in():
    store, experiment = default_store(), Experiment(RATINGS, method_specs(["constant"]), Split(folds=3))
    statuses = client.Queue(store).wait(experiment.all_jobs[:2], RATINGS, lambda _: None)
    assert {status.state for status in statuses} == {State.DONE}
    assert mccf.Results(collect(store, experiment)).table()["note"].item() == "partial: 2 of 3 folds"


def test_the_studies_share_runs_with_table_6_and_one_overall_network(cache):
    def experiment(table):
        return Experiment(RATINGS, paper_methods(table, {"dmccf": QUICK["dmccf"]}), Split(folds=2))

    keys = [
        [job.key for job in experiment(table).jobs[row]]
        for table, row in ((6, "dmccf"), (3, "Adam"), (4, "128-64-32-16-8"))
    ]
    assert keys[0] == keys[1] == keys[2]
    shared = run_with_bars(experiment(4), client.default_queue(), progress=False)
    assert len(list((cache / "parts").glob("*.npz"))) == 2
    curves = [runs[0].diagnostics.get("curves") for runs in shared.runs.values()]
    assert len({str(curve["Overall network"]) for curve in curves if curve}) == 1


def test_own_models_and_surprise_algorithms_are_cached_only_with_a_version(cache):
    class Always(mccf.Model):
        def __init__(self, answer):
            super().__init__()
            self.answer = answer

        def learn(self, ratings, context):
            return {}

        def estimate(self, pairs):
            return mccf.Estimates(np.full(len(pairs), self.answer))

    table = compare({"ours": "baseline", "theirs": surprise.BaselineOnly(), "two": Always(2.0)}).table()
    assert list(table.index) == ["ours", "theirs", "two"] and len(stored(cache)) == 2
    assert table.loc["theirs", "MAE"] == pytest.approx(table.loc["ours", "MAE"])
    assert table.loc["two", "MAE"] == pytest.approx(np.abs(RATINGS.overall - 2).mean())
    Always.version = 1
    two = compare([Always(2.0)]).table()
    before = stored(cache)
    assert compare([Always(2.0)]).table().equals(two) and stored(cache) == before and len(before) == 4
    assert compare([Always(3.0)]).table()["MAE"].item() != two["MAE"].item()
    with warnings.catch_warnings(action="ignore"):
        assert "no number" in compare([Always(np.nan), "baseline"]).failures["Always"]


@pytest.mark.parametrize("name", METHODS)
def test_no_prediction_depends_on_the_test_rows_ratings(name):
    spec = MethodSpec(name, quick_model(name))
    job = spec.job(RATINGS, TOP_N, 1, Split(folds=3), 0)
    _, test = Split(folds=3).masks(RATINGS, 0)
    altered = replace(
        RATINGS,
        overall=np.where(test, RATINGS.overall % 5 + 1, RATINGS.overall),
        criteria_values=np.where(test[:, None], 6 - RATINGS.criteria_values, RATINGS.criteria_values),
    )
    before, after = (list(compute(job, quick_model(name), ratings, Context())) for ratings in (RATINGS, altered))
    assert [done.kind for done, _ in before] == [FOLD, TOP_N]
    for (_, (_, first)), (_, (_, second)) in zip(before, after, strict=True):
        differing = {key for key in first if not np.array_equal(first[key], second[key])}
        assert "truth" in differing and differing <= {"truth", "criteria_truth"}


@pytest.mark.processes
def test_the_store_is_read_a_bounded_number_of_times_a_job(monkeypatch):
    """With back ends that do nothing, what is left is the queue's own cost."""
    store = default_store()
    jobs = Experiment(RATINGS, method_specs("constant"), Split(folds=100), repeats=6).all_jobs
    for job in jobs:
        store.enqueue(job)
    reads = []
    read = Store._read_ticket
    monkeypatch.setattr(Store, "_read_ticket", lambda *arguments: reads.append(1) or read(*arguments))
    monkeypatch.setattr(LocalBackend, "run", lambda self, job, model: store.withdraw(job))
    Runner(store, 2).drain()
    assert len(jobs) <= len(reads) <= 4 * len(jobs) and not store.queued()


@pytest.mark.processes
def test_a_runner_that_cannot_start_fails_its_jobs(monkeypatch):
    monkeypatch.setattr(sys, "executable", tool("false"))
    with pytest.raises(mccf.MccfError, match="runner crashed"):
        compare("constant")


def test_clearing_deletes_only_results(cache):
    name = keep(RATINGS)
    compare(["constant"])
    theirs = [cache / folder / "notes.npz" for folder in ("", "runs", "inputs")]
    for path in theirs:
        path.write_text("mine")
    default_store().clear(default_store().all_jobs())
    assert set(cache.glob("*/*.npz")) == set(theirs[1:]) and theirs[0].exists()
    assert mccf.read_ratings(name).digest == RATINGS.digest
