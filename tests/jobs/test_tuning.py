"""Tuning sees no test row, chooses its best trial, and reuses and resumes its work."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import mccf
from mccf.data.splits import Split
from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import method_specs, with_tuning
from mccf.experiments.spec import ExperimentSpec
from mccf.experiments.tuning import against_defaults
from mccf.jobs.client import default_queue
from mccf.jobs.job import TRIAL
from mccf.jobs.proposals import propose
from mccf.jobs.store import State, default_store
from mccf.jobs.trial import validation
from mccf.models.registry import METHODS, model_class
from tests.helpers import small_ratings, until
from tests.inline_jobs import running_inline

RATINGS = small_ratings()


@dataclass(frozen=True)
class ShiftSettings(mccf.Settings):
    shift: float = mccf.setting(2.0, "Added to the mean", -3, 3, search=(-3, 3))


class Shifted(mccf.Model):
    Options = ShiftSettings

    def learn(self, ratings, context):
        if self.settings.shift < -2:
            raise mccf.MccfError("Too low.")
        return {"mean": ratings.overall.mean() + self.settings.shift}

    def estimate(self, pairs):
        return mccf.Estimates(np.full(len(pairs), self.arrays["mean"]))


def trials():
    return [job for job in default_store().all_jobs() if job.kind == TRIAL]


def tried(run):
    return [(trial["settings"], trial["score"]) for trial in run.job["trials"]]


def compare(ratings=RATINGS, methods=("baseline",), tune=4, **more):
    return mccf.compare(ratings, list(methods), **{"folds": 2, "progress": False} | more, tune=tune)


@pytest.mark.parametrize("split", ["random", "time"])
def test_test_rows_can_not_change_what_is_chosen(split):
    test = Split(split, 2).masks(RATINGS, 1)[1]
    other = replace(
        RATINGS,
        overall=np.where(test, 6 - RATINGS.overall, RATINGS.overall),
        criteria_values=np.where(test[:, None], 1.0, RATINGS.criteria_values),
    )
    first, second = (compare(ratings, ["svd"], 10, split=split) for ratings in (RATINGS, other))
    runs = [results._comparison.runs["svd"][1] for results in (first, second)]
    searches = list(map(tried, runs))
    assert searches[0] == searches[1] and len({score for _, score in searches[0]}) == 10
    assert np.array_equal(runs[0].arrays["expected"], runs[1].arrays["expected"])
    assert first.folds()["RMSE"][1] != second.folds()["RMSE"][1]


def test_the_choice_is_the_best_trial_by_hand_and_is_what_the_fold_is_fitted_with():
    results = compare(methods=["baseline", "constant"], tune_for="MAE")
    comparison = results._comparison
    run = comparison.runs["baseline"][0]
    training, split, parts = validation(RATINGS, Split("random", 2), 0)

    def error(settings, ratings, train, test):
        rows = ratings.to_frame()[test]
        model = mccf.make_model("baseline", **settings).fit(ratings.take(train))
        return np.abs(model.predict(rows["user"], rows["item"])["overall"].to_numpy() - rows["overall"]).mean()

    by_hand = [
        np.mean([error(trial["settings"], training, *split.masks(training, part)) for part in range(parts)])
        for trial in run.job["trials"]
    ]
    row = results.chosen().iloc[0]
    assert [trial["score"] for trial in run.job["trials"]] == pytest.approx(by_hand)
    assert (row["validation"], row["default_validation"], row["trials"]) == pytest.approx((min(by_hand), by_hand[0], 4))
    assert results.folds()["MAE"][0] == pytest.approx(
        error(row["settings"], RATINGS, *Split("random", 2).masks(RATINGS, 0))
    )

    (beside,) = against_defaults(comparison, ["MAE"], comparison.config()).itertuples()
    assert beside.default == compare(tune=None).table().loc["baseline", "MAE"]
    assert comparison.labels == {"baseline": "Baseline estimates (tuned)", "constant": "Constant"}


def test_a_larger_budget_reuses_the_trials_and_a_given_setting_stays():
    compare(settings={"baseline": {"reg_u": 15}})
    times = {job.key: default_store().result_path(job).stat().st_mtime_ns for job in trials()}
    chosen = compare(tune=6, settings={"baseline": {"reg_u": 15}}).chosen()
    assert (len(times), len(trials())) == (8, 12) and [list(settings) for settings in chosen["settings"]] == [
        ["reg_i"]
    ] * 2
    assert all(
        default_store().result_path(job).stat().st_mtime_ns == times[job.key] for job in trials() if job.key in times
    )


@pytest.mark.processes
def test_a_cancelled_search_stops_its_trials_and_resumes_to_the_same_choice(tmp_path):
    experiment = Experiment(RATINGS, with_tuning(method_specs(["svd"]), ExperimentSpec(tune=24)), Split("random", 2))
    queue = default_queue()
    queue.submit(experiment.all_jobs, RATINGS)
    until(lambda: any(status.fraction > 0.15 for status in queue.poll(experiment.jobs["svd"])))
    queue.cancel(experiment.all_jobs)
    until(lambda: not queue.store.queued() and not queue.store.runner_is_alive())
    assert 0 < len(trials()) < 48 and queue.poll(experiment.jobs["svd"])[0].state == State.CANCELLED

    resumed = compare(methods=["svd"], tune=24).chosen()["settings"].tolist()
    with running_inline(tmp_path):  # afresh, and one trial at a time
        assert compare(methods=["svd"], tune=24).chosen()["settings"].tolist() == resumed


@pytest.mark.processes
def test_a_users_model_is_tuned_past_settings_that_fail_and_leaves_nothing_behind():
    results = compare(methods=[Shifted()], tune=16)
    assert all(abs(settings["shift"]) < 0.4 for settings in results.chosen()["settings"])
    assert "Too low." in [trial["reason"] for run in results._comparison.runs["Shifted"] for trial in run.job["trials"]]
    assert not default_store().all_jobs()


def test_a_ranker_is_tuned_for_its_lists():
    results = compare(methods=["graph-filter"], tune=2, tune_for="RMSE", top_n=True)
    assert results.chosen()["metric"].tolist() == ["catalogue_recall"] * 2
    for tuned_or_not in (results._comparison, results._comparison.defaults):
        assert len(tuned_or_not.top_n_runs["graph-filter"]) == 2


@pytest.mark.parametrize("name", METHODS)
def test_every_proposal_is_a_setting_that_its_method_takes(name):
    options = model_class(name).Options
    space = options.search_space(name)
    first_round = next(propose({"space": space, "trials": 8, "lower_is_better": True}, 0))
    assert first_round[0] == {} and all(proposal.keys() == space.keys() for proposal in first_round[1:])
    for proposal in first_round:
        assert vars(options.parse(name, proposal)).items() >= proposal.items()


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"tune": -1}, "whole number"),
        ({"tune": True}, "whole number"),
        ({"tune": None, "tune_for": "MAE"}, "needs a number of trials"),
        ({"tune_for": "RSME"}, "Unknown metric"),
        ({"tune_for": "novelty"}, "nothing to tune for"),
        ({"tune_for": "novelty@5"}, "nothing to tune for"),
        ({"tune_for": "regret_returning@5"}, "nothing to tune for"),
        ({"methods": ["graph-filter"], "split": "item"}, "held out whole"),
    ],
)
def test_what_can_not_be_tuned_is_refused_before_anything_trains(question, message):
    with pytest.raises(mccf.MccfError, match=message):
        compare(**question)
    assert not default_store().all_jobs()
