import gzip
import io
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from river.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score

import mccf
from mccf.data.datasets.catalogue import keep
from mccf.data.reading import blocks, parquet
from mccf.nets.towers import Tower
from mccf.online import mlp, session
from mccf.online.demo import demo_log
from mccf.online.events import Events
from mccf.online.registry import make_learner
from mccf.online.results import curves
from mccf.online.source import open_events
from tests.helpers import ratings_frame, real_data, written

LOG = demo_log(3000, 40, 60)
# Sorted by student, with some bundles.
TIMED = LOG.sort_values("user_id", kind="stable", ignore_index=True).assign(
    timestamp=lambda f: np.cumsum(np.arange(len(f)) % 5 != 0)
)


class Spy:
    def __init__(self):
        self.rates, self.learned = [], 0

    def predict(self, events):
        self.rates += events.rates.tolist()
        return np.full(len(events), 0.5)

    def learn(self, events, outcomes):
        self.learned += len(outcomes)


def replay(events, learners=None, batch=1, **options):
    return mccf.replay(events, learners, batch, **{"keep": True, "progress": False} | options)


def rates_of(events, **options):
    return replay(events, [Spy()], **options).learners["Spy"].rates


@pytest.mark.parametrize("batch", [1, 37])
def test_rates_are_of_revealed_events_and_logistic_is_rivers(batch):
    result = replay(LOG, {"logistic": "logistic", "river": LogisticRegression(), "spy": Spy()}, batch)
    replayed = result.predictions
    spy = result.learners["spy"]
    np.testing.assert_allclose(replayed["logistic"], replayed["river"], rtol=0, atol=1e-9)
    for row in range(0, len(LOG), 97):
        past = LOG[: row // batch * batch]
        expected = [
            past["answered_correctly"][past[side] == LOG[side][row]].mean() for side in ("user_id", "content_id")
        ]
        assert spy.rates[row] == pytest.approx(np.nan_to_num(expected, nan=0.5))


def test_mlp_is_pytorchs_and_mean_is_the_mean():
    replayed = replay(LOG).predictions
    rates = torch.tensor(rates_of(LOG), dtype=torch.float64)
    outcomes = torch.tensor(LOG["answered_correctly"].to_numpy(float))
    network = Tower(mlp.WIDTHS, [], 0, torch.float64, probability=True)
    adam = torch.optim.Adam(network.parameters(), 0.002)
    for start in range(0, len(LOG), 256):
        chances = network(rates[start : start + 256])[:, 0]
        np.testing.assert_allclose(replayed["mlp"][start : start + 256], chances.detach(), atol=1e-9)
        adam.zero_grad()
        torch.nn.functional.binary_cross_entropy(chances, outcomes[start : start + 256]).backward()
        adam.step()
    np.testing.assert_allclose(replayed["mean"], (replayed["logistic"] + replayed["mlp"]) / 2)


@pytest.mark.parametrize("name", ["logistic", "mlp", "bayes"])
def test_predict_and_learn_one_by_one_is_the_compiled_replay(name):
    log = LOG[:600]
    codes = [log[column].to_numpy(np.int32) for column in log.columns[:3]]
    events = Events(*codes, np.array(rates_of(log)))
    outcomes = log["answered_correctly"].to_numpy(np.int8)
    ends = np.arange(100, 601, 100)
    learner = make_learner(name)
    stepwise = []
    for end in ends:
        stepwise.append(learner.predict(events[end - 100 : end]))
        learner.learn(events[end - 100 : end], outcomes[end - 100 : end])
    np.testing.assert_allclose(np.concatenate(stepwise), make_learner(name).replay(events, outcomes, ends), atol=1e-12)


@settings(max_examples=20)
@given(st.integers(0, 699), st.sampled_from([1, 2, 7, 256, 300, 5000]))
def test_an_outcome_changes_no_prediction_made_before_it_was_revealed(row, batch):
    log = TIMED[:700]
    changed = log.copy()
    changed.loc[row, "answered_correctly"] ^= 1
    bundles = log[["user_id", "timestamp"]].to_numpy().tolist()
    end = 0
    while end <= row:
        end += batch
        while end < 700 and bundles[end] == bundles[end - 1]:
            end += 1
    before = replay(log, batch=batch).predictions
    after = replay(changed, batch=batch).predictions
    assert before[:end].equals(after[:end])
    assert end >= 700 or not before.equals(after)


def test_lectures_and_bundles():
    log = pd.DataFrame(
        [(0, 1, 5, 0, 1), (9, 1, 6, 0, 0), (9, 1, 7, 0, 1), (20, 1, 5, 1, -1), (30, 1, 8, 0, 1), (0, 2, 5, 0, 0)],
        columns=["timestamp", "user_id", "content_id", "content_type_id", "answered_correctly"],
    )
    assert rates_of(log) == [[0.5, 0.5], [1, 0.5], [1, 0.5], [2 / 3, 0.5], [0.5, 1]]
    # The same, though the file is out of order and another student splits the bundle.
    assert [user for user, _ in rates_of(log.iloc[[4, 1, 5, 2, 0]])] == [0.5, 1, 1, 0.5, 2 / 3]


def test_the_shared_cases():
    cases = Path(__file__).parents[1] / "cases"
    assert rates_of(cases / "answers.csv") == [[0.5, 0.5], [1, 0.5], [1, 0.5], [2 / 3, 0.5], [0.5, 1]]
    replayed, spy = mccf.predict_groups(cases / "answers-grouped.csv", Spy(), return_learner=True)
    assert replayed["row_id"].tolist() == [0, 2, 3, 4]
    assert spy.rates[2:] == [[1, 0.5], [0, 1]]


@pytest.mark.parametrize(("cut", "batch"), [(1000, 1), (1234, 50), (10, 700)])
def test_resuming_gives_the_unbroken_run(tmp_path, cut, batch):
    first = replay(TIMED[:cut], batch=batch, save=tmp_path / "state").predictions
    second = replay(TIMED[cut:], batch=batch, resume=tmp_path / "state").predictions
    np.testing.assert_allclose(pd.concat([first, second]), replay(TIMED, batch=batch).predictions, rtol=0, atol=1e-12)


def test_replaying_a_file_twice_over_its_own_state_is_refused(tmp_path):
    replay(TIMED, ["logistic"], save=tmp_path / "state")
    with pytest.raises(mccf.MccfError, match="already learned"):
        replay(TIMED, ["logistic"], resume=tmp_path / "state")
    with pytest.raises(mccf.MccfError, match="not of bayes"):
        replay(LOG, ["bayes"], resume=tmp_path / "state")


FORMS = {
    "plain": lambda log: log.to_csv(index=False),
    "Excel's": lambda log: (
        "\ufeffAnswers;;\r\n\r\n" + log.rename(columns=str.upper).to_csv(sep=";", lineterminator="\r\n").rstrip()
    ),
    "UTF-16": lambda log: log.to_csv(sep="\t").encode("utf-16"),
    "gzip": lambda log: gzip.compress(log.to_csv().encode()),
    "quoted lines": lambda log: log.assign(
        note='a "long"\nnote', answered_correctly=log["answered_correctly"] == 1
    ).to_csv(),
    "Parquet": lambda log: log.to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_read_in_blocks_gives_the_same_predictions(tmp_path, monkeypatch, form):
    expected = replay(TIMED, ["logistic", "bayes"], 3).predictions
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 6000)
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 400)
    monkeypatch.setattr(session, "_LOOK_AHEAD", 20)
    assert replay(written(tmp_path, FORMS[form](TIMED), "log"), ["logistic", "bayes"], 3).predictions.equals(expected)


def test_a_bad_outcome_is_named_by_its_line_in_any_block(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 6000)
    log = LOG.copy()
    log.loc[2500, "answered_correctly"] = 7
    with pytest.raises(mccf.MccfError, match=r"line 2502.*'7'"):
        replay(written(tmp_path, log.to_csv(index=False)), ["logistic"])


def test_the_summary_against_scikit_learn_and_the_cache(cache):
    replayed = mccf.replay("demo", ["logistic", "bayes"], progress=False)
    (path,) = (cache / "replays").iterdir()
    for name, chances in replayed.predictions.items():
        pooled, size = replayed.table().loc[name], replayed.windows[name]["events"][0]
        assert pooled["AUC"] == pytest.approx(roc_auc_score(replayed.outcomes, chances), abs=1e-5)
        assert pooled["log_loss"] == pytest.approx(log_loss(replayed.outcomes, chances))
        assert pooled["accuracy"] == pytest.approx(accuracy_score(replayed.outcomes, chances >= 0.5))
        window = slice(3 * size, 4 * size)
        assert replayed.curves()[name].iloc[3] == pytest.approx(
            roc_auc_score(replayed.outcomes[window], chances[window]), abs=1e-3
        )
    always = np.full(len(replayed.outcomes), replayed.outcomes.mean())
    assert replayed.table(base_rate=True).iloc[-1, 1:].tolist() == pytest.approx(
        [accuracy_score(replayed.outcomes, always >= 0.5), 0.5, log_loss(replayed.outcomes, always)]
    )
    assert replayed.table()["AUC"].idxmax() == "bayes"
    written_at = path.stat().st_mtime_ns
    assert (
        mccf.replay("demo", ["logistic", "bayes"]).table().equals(replayed.table())
        and path.stat().st_mtime_ns == written_at
    )


def test_smoothing_shifts_nothing_and_one_class_has_no_auc():
    rising = {"x": {"events": [10] * 9, "successes": [5] * 9, "AUC": np.linspace(0.5, 0.9, 9)}}
    np.testing.assert_allclose(curves(rising, "AUC", 5), curves(rising, "AUC"))
    assert replay(LOG.assign(answered_correctly=1), ["logistic"]).curves().isna().all().all()


def test_ratings_replay_in_the_order_of_their_dates():
    frame = ratings_frame().drop_duplicates("date")
    replayed = replay(frame, ["logistic"], threshold=3)
    assert replayed.outcomes.tolist() == (frame.sort_values("date")["overall"] >= 3).tolist()
    with pytest.raises(mccf.MccfError, match="no dates"):
        replay(frame.drop(columns="date"))


def grouped(reveal):
    header = "row_id,group_num,user_id,content_id,content_type_id,prior_group_answers_correct"
    return pd.read_csv(io.StringIO(f'{header}\n0,0,1,5,0,[]\n1,0,1,9,1,\n2,7,1,6,0,"{reveal}"\n'))


def test_groups_reveal_the_previous_groups_outcomes():
    replayed, spy = mccf.predict_groups(grouped("[0, -1]"), Spy(), return_learner=True)
    assert replayed.to_numpy().tolist() == [[0, 0.5], [2, 0.5]]
    assert (spy.rates, spy.learned) == ([[0.5, 0.5], [0, 0.5]], 1)


def test_the_callers_learners_are_not_trained():
    river = LogisticRegression()
    spy = Spy()
    first = replay(LOG, {"river": river, "twin": river, "spy": spy})
    assert replay(LOG, {"river": river}).predictions["river"].equals(first.predictions["river"])
    assert first.predictions["twin"].equals(first.predictions["river"])
    for learner in (river, spy):
        mccf.predict_groups(grouped("[0, -1]"), learner)
    assert not river.weights and spy.learned == 0


def test_the_trained_copy_goes_on_as_one_unbroken_run(tmp_path):
    first = replay(TIMED[:1234], [LogisticRegression(), "logistic"], 50, save=tmp_path / "state")
    assert [type(each) for each in first.learners.values()] == [LogisticRegression]
    second = replay(TIMED[1234:], first.learners, 50, resume=tmp_path / "state").predictions
    unbroken = replay(TIMED, [LogisticRegression()], 50).predictions
    np.testing.assert_allclose(second, unbroken[1234:], rtol=0, atol=1e-12)


def test_a_learner_that_cant_be_copied_or_returned_is_refused_in_words():
    spy = Spy()
    spy.lock = threading.Lock()
    with pytest.raises(mccf.MccfError, match=r"copy of Spy.*__deepcopy__"):
        replay(LOG, [spy])
    with pytest.raises(mccf.MccfError, match="one of ours"):
        mccf.predict_groups(grouped("[0, -1]"), "bayes", return_learner=True)


@pytest.mark.parametrize("reveal", ["[1]", "1", "[1, 2]", "[-1, -1]", "list((1, -1))", ""])
def test_a_wrong_list_names_its_group(reveal):
    with pytest.raises(mccf.MccfError, match="Group 7"):
        mccf.predict_groups(grouped(reveal), "logistic")


def test_the_figures_on_ednet():
    auc = replay(real_data("ednet") / "answers.csv", keep=False).table()["AUC"]
    assert (auc >= pd.Series({"logistic": 0.7, "mlp": 0.69, "mean": 0.69, "bayes": 0.735})).all()


def test_one_learner_needs_no_list():
    assert replay(LOG[:20], Spy()).learners["Spy"].learned == 19


def test_reading_options_reach_named_logs_and_ratings():
    assert open_events("demo", skill="none").options == {"skill": "none"}
    frame = pd.DataFrame({"user": ["al", "bo"], "item": "Ox", "overall": [1, 5], "food": [5, 1], "date": "2024-05-01"})
    ratings = mccf.read_ratings(frame)
    for events in (frame, ratings, keep(ratings)):
        assert open_events(events).content["outcome"].tolist() == [0, 1]
        assert open_events(events, overall="food").content["outcome"].tolist() == [1, 0]


class TwoColumns(Spy):
    def predict(self, events):
        return np.full((len(events), 2), 0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: replay(LOG[:9], [Spy]), r"as in Spy\(\)"),
        (lambda: replay(LOG[:9], 5), "needs predict"),
        (lambda: replay(LOG[:9], TwoColumns()), "one probability for each event"),
        (lambda: replay(LOG[:9], Spy()).curves("auc"), "Unknown score"),
        (lambda: replay(LOG[:9], Spy()).curves(smoothing=-3), "smoothing must be"),
        (lambda: replay(mccf.read_ratings("demo"), threshold="4"), "must be a number"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(mccf.MccfError, match=message):
        call()
