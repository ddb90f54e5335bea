"""A fit whose time grows with the square of a user's ratings is announced past a minute, and refused past an hour."""

import logging

import numpy as np
import pandas as pd
import pytest

import mccf
from mccf import machine
from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import method_specs
from mccf.jobs import client
from mccf.messages import worded
from mccf.models.cost import check_can_fit, cost_of, slow_fit_warning
from tests.helpers import ratings_frame, run_command, small_ratings, written


def histories(*sizes, items=None):
    users = np.repeat([f"u{number}" for number in range(len(sizes))], sizes)
    codes = np.concatenate([np.arange(size) for size in sizes]) % (items or max(sizes))
    stars = 1 + np.arange(len(users)) % 5
    return pd.DataFrame({"user": users, "item": codes, "overall": stars, "rooms": stars, "food": stars})


def seconds(name, frame, **settings):
    return cost_of(mccf.make_model(name, **settings), mccf.read_ratings(frame)).seconds


@pytest.mark.parametrize("name", ["svdpp", "knn", "slope-one"])
def test_the_estimate_grows_with_the_square_of_each_history(name):
    assert seconds(name, histories(30, 40)) == pytest.approx(seconds(name, histories(50)))
    assert seconds(name, histories(100)) == pytest.approx(4 * seconds(name, histories(50)))
    assert seconds(name, histories(50)) > 0


def test_the_estimate_follows_the_settings_and_the_rated_criteria():
    frame = histories(100)
    one = seconds("svdpp", frame)
    assert seconds("svdpp", frame, n_epochs=40) == pytest.approx(2 * one)
    assert seconds("svdpp", frame, n_factors=200) > 8 * one
    assert seconds("criteria-svd", frame, base="svdpp") == pytest.approx(2 * one)
    assert seconds("criteria-svd", frame.assign(food=frame["food"][:50]), base="svdpp") == pytest.approx(1.25 * one)
    assert seconds("criteria-svd", frame) == seconds("svd", frame) == 0


@pytest.mark.parametrize(
    ("name", "settings"), [("svdpp", {}), ("criteria-svd", {"base": "svdpp"}), ("knn", {}), ("slope-one", {})]
)
def test_past_an_hour_a_fit_is_refused_with_the_cause_and_a_remedy(name, settings, monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: 10**15)
    ratings = mccf.read_ratings(histories(9, 500_000))
    with pytest.raises(mccf.MccfError, match=r"limit is an hour.*user 'u1' has 500,000.*Keep fewer.* svd\.$"):
        check_can_fit(mccf.make_model(name, **settings), ratings)


def test_an_experiment_has_cautions_beside_its_refusals():
    settings = {"endless": {"n_epochs": 2_000}, "brief": {"n_epochs": 1}}
    chosen = method_specs("svd,svdpp,endless=svdpp,brief=svdpp", settings)
    experiment = Experiment(mccf.read_ratings(histories(20_000)), chosen)
    assert list(experiment.refusals) == ["endless"]
    assert list(experiment.slow_fit_warnings) == ["svdpp"]
    assert "about 4 min" in experiment.slow_fit_warnings["svdpp"] and "20,000" in experiment.slow_fit_warnings["svdpp"]
    assert 200 < experiment.jobs["svdpp"][0].effort < 260
    assert not Experiment(small_ratings(), method_specs()).slow_fit_warnings


CALLS = {
    "fit": lambda ratings: mccf.fit(ratings, "svdpp", progress=False),
    "compare": lambda ratings: mccf.compare(ratings, ["svdpp"], folds=2, progress=False),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_caution_comes_before_the_wait_unless_all_is_cached(call, monkeypatch, caplog):
    said_at_the_wait = []
    wait = client.Queue.wait

    def watched_wait(*arguments):
        said_at_the_wait.append(len(caplog.messages))
        return wait(*arguments)

    monkeypatch.setattr(client.Queue, "wait", watched_wait)
    monkeypatch.setattr("mccf.models.surprise.factors._SECONDS_PER_FACTOR_STEP", 1e-4)  # for the estimate only
    for _ in range(2):
        CALLS[call](small_ratings())
    assert set(said_at_the_wait) == {1} and len(caplog.messages) == 1
    assert "A fit of svdpp" in caplog.messages[0]


def test_the_command_says_it_on_standard_error(tmp_path, monkeypatch):
    monkeypatch.setattr("mccf.models.surprise.factors._SECONDS_PER_FACTOR_STEP", 1e-4)
    # With no handler of pytest's, logging writes to standard error, as it does in the command's own process.
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    path = written(tmp_path, ratings_frame().to_csv(index=False))
    result = run_command("compare", path, "--methods", "svdpp", "--folds", "2", "--format", "csv")
    assert result.exit_code == 0
    assert "\nA fit of svdpp on all these ratings takes about 5 min." in result.stderr
    assert "A fit of" not in result.stdout


def test_the_pages_can_show_a_methods_label_in_a_caution_or_refusal(monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: 10**15)
    model = mccf.make_model("svdpp")
    slow = slow_fit_warning(model, mccf.read_ratings(histories(20_000)), "svdpp")
    assert worded(slow, method=str.upper).startswith("A fit of SVDPP on")
    with pytest.raises(mccf.MccfError) as refusal:
        check_can_fit(mccf.make_model("dmccf"), small_ratings().with_criteria([]))
    assert worded(refusal.value, method=str.upper).startswith("DMCCF learns")
