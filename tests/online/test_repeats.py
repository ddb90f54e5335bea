"""Rows that repeat an event, and times that order nothing."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import mccf
from mccf.cli.main import cli
from mccf.data.reading import blocks, parquet
from mccf.online.demo import demo_log
from tests.helpers import real_data, written

# Few questions, so that students often try one again at once.
LOG = demo_log(1500, 20, 6).sort_values("user_id", kind="stable", ignore_index=True)


def replay(events, **options):
    return mccf.replay(events, ["logistic", "bayes"], keep=True, progress=False, **options)


def once_for_each_skill(log):
    """Give the questions one, two or three skills, each on a row of its own."""
    rows = log.loc[log.index.repeat(1 + log["content_id"] % 3)]
    further = rows.groupby(level=0).cumcount()
    return rows.assign(skill_id=rows["skill_id"] + 1000 * further).reset_index(drop=True)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1500)
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 101)


@pytest.mark.parametrize("form", ["to_csv", "to_parquet"])
@pytest.mark.parametrize("extra", [{}, {"order_id": LOG.index + 7}, {"timestamp": LOG.index}, {"timestamp": 0}])
def test_a_log_with_a_row_for_each_skill_scores_as_the_plain_one(tmp_path, small_blocks, form, extra):
    repeated = once_for_each_skill(LOG.assign(**extra))
    result = replay(written(tmp_path, getattr(repeated, form)(index=False), "log"))
    assert result.predictions.equals(replay(LOG).predictions)
    assert f"Merged {len(repeated) - len(LOG):,} rows" in repr(result)


def test_skills_that_are_withheld_from_the_learners_still_show_the_repeats():
    expected = replay(LOG.drop(columns="skill_id")).predictions
    assert replay(once_for_each_skill(LOG), skill="none").predictions.equals(expected)


def test_an_id_finds_repeats_that_are_far_apart_or_exact(tmp_path, small_blocks):
    log = LOG.assign(order_id=LOG.index)
    repeated = pd.concat([log, log.assign(skill_id=99)[::2], log[::3]])
    assert replay(written(tmp_path, repeated.to_csv(index=False))).predictions.equals(replay(LOG).predictions)


@pytest.mark.parametrize(
    ("columns", "options", "events"),
    [
        ({"skill": [1, 2]}, {}, 1),
        ({"skill": [1, 1]}, {}, 2),
        ({"skill": [1, 2, 1, 2]}, {}, 2),
        ({"skill": [1, 1, 2, 2]}, {}, 2),
        ({"skill": [1, None]}, {}, 2),
        ({"skill": [1, 2], "correct": [0, 1]}, {}, 2),
        ({"skill": [1, 2], "user": ["al", "bo"]}, {}, 2),
        ({"skill": [1, 2], "timestamp": [5, 6]}, {}, 2),
        ({"skill": [1, 2], "order_id": [5, 6]}, {}, 2),
        ({"skill": [1, 2], "order_id": [5, 6]}, {"event": "none"}, 1),
        ({"skill": [1, 2], "row_id": [5, 6]}, {}, 1),
        ({"skill": [1, 2], "nr": [5, 6]}, {"event": "nr"}, 2),
        ({"order_id": [5, 5, 6]}, {}, 2),
        ({"order_id": [None, None, 6]}, {}, 3),
        ({"order_id": [5, 5, 5], "item": ["q", "q", "r"]}, {}, 3),  # the id of something larger than an event
    ],
)
def test_true_attempts_stay_apart(columns, options, events):
    log = pd.DataFrame({"user": "al", "item": "q", "correct": 1} | columns)
    assert len(replay(log, **options).outcomes) == events


@settings(max_examples=10, deadline=None)
@given(st.integers(1, 299))
def test_a_log_may_be_resumed_in_the_middle_of_an_event(tmp_path_factory, cut):
    state = tmp_path_factory.mktemp("resumed") / "state"
    repeated = once_for_each_skill(LOG[:200].assign(order_id=range(200)))
    first = mccf.replay(repeated[:cut], "logistic", save=state, progress=False).predictions
    second = mccf.replay(repeated[cut:], "logistic", resume=state, progress=False).predictions
    np.testing.assert_allclose(pd.concat([first, second])["logistic"], replay(LOG[:200]).predictions["logistic"])


def test_the_command_reads_the_columns_of_assistments_and_says_what_it_merged(tmp_path):
    header = "order_id,assignment_id,user_id,assistment_id,problem_id,original,correct,attempt_count,ms_first_response,"
    header += "skill_id,skill_name,teacher_id,overlap_time,answer_id,answer_text,opportunity"
    rows = [
        "901,7,64525,33139,51424,1,1,1,32454,1,Median,22763,32454,,26,1",
        "901,7,64525,33139,51424,1,1,1,32454,13,Range,22763,32454,,26,1",
        "902,7,64525,33139,51424,1,1,1,4922,1,Median,22763,4922,,26,2",
        "903,7,70363,33150,51435,1,0,2,25390,,,22763,42000,,88,1",
    ]
    path = written(tmp_path, "\n".join([header, *rows]))
    assert len(replay(path).outcomes) == 3
    for _ in ("computed", "cached"):
        assert "Merged 1 row" in CliRunner().invoke(cli, ["replay", str(path), "--learners", "logistic"]).output


@pytest.mark.parametrize("times", [0, "2009-09-01", LOG["user_id"] * 1000, np.where(LOG.index % 2, 0, np.nan)])
def test_a_time_that_never_changes_for_a_user_is_no_time(tmp_path, small_blocks, times):
    result = replay(written(tmp_path, LOG.assign(timestamp=times).to_csv(index=False)))
    assert result.predictions.equals(replay(LOG).predictions)
    assert "two different times in 'timestamp'" in result.left_out()[0]


def test_bundles_hold_when_times_only_change_in_a_later_block(tmp_path, small_blocks):
    log = LOG.assign(timestamp=(LOG.index == len(LOG) - 1).astype(int))
    result = replay(written(tmp_path, log.to_csv(index=False)))
    first_student = result.predictions["logistic"][LOG["user_id"] == 0]
    assert (first_student == 0.5).all() and not result.left_out()


def test_a_constant_time_can_be_resumed_and_a_timed_state_keeps_the_next_files_bundles(tmp_path):
    constant = LOG.assign(timestamp=0)
    replay(constant[:700], save=tmp_path / "constant")
    resumed = replay(constant[700:], resume=tmp_path / "constant").predictions
    np.testing.assert_allclose(resumed, replay(LOG).predictions[700:])

    timed = LOG[:703].assign(timestamp=np.minimum(np.arange(703), 700))
    replay(timed[:700], save=tmp_path / "timed")
    resumed = replay(timed[700:], resume=tmp_path / "timed").predictions
    np.testing.assert_allclose(resumed, replay(timed).predictions[700:])


def test_ednet_scores_the_same_with_a_row_for_each_skill_and_a_time_of_0():
    log = pd.read_csv(real_data("ednet") / "answers.csv", nrows=30_000)
    assert replay(once_for_each_skill(log).assign(timestamp=0)).table().equals(replay(log).table())
