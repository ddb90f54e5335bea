"""A survey with criteria but no overall rating has scores, and whatever needs more says so."""

import json

import pandas as pd
import pytest
import streamlit as st
from click.testing import CliRunner

import mccf
from mccf.cli.main import cli
from mccf.data import summary
from mccf.data.datasets import catalogue
from mccf.jobs.store import default_store
from tests.dashboard.test_pages import PAGES, labelled, opened, ran, text_of
from tests.helpers import ratings_frame

FRAME = ratings_frame(rows=1000, users=200, items=6)
POSTCODES = pd.DataFrame({"item": range(100, 106), "postcode": [10115, 10115, 10117, 10117, 10117, 80331]})
WHOLE = mccf.read_ratings(FRAME, items=POSTCODES)
SURVEY = mccf.read_ratings(FRAME.drop(columns="overall"), items=POSTCODES)


@pytest.fixture
def name(monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    st.cache_resource.clear()
    return catalogue.keep(SURVEY)


def test_the_summaries_leave_the_overall_rating_out():
    assert WHOLE.has_overall and not SURVEY.has_overall
    assert list(summary.distributions(SURVEY)) == list(summary.correlations(SURVEY)) == SURVEY.criteria


def test_improve_gives_scores_peers_and_trends_and_says_why_there_are_no_importances():
    findings = mccf.improve(SURVEY, "100")
    scores = findings.table.set_index("criterion")
    for criterion in SURVEY.criteria:
        assert scores.loc[criterion, "score"] == pytest.approx(FRAME[criterion][FRAME["item"] == "100"].mean())
        assert scores.loc[criterion, "peers"] == pytest.approx(FRAME[criterion][FRAME["item"] != "100"].mean())
    assert scores["importance"].isna().all() and "no importances" in findings.notes[0]
    assert len(findings.over_time) > 1
    lowest = FRAME[SURVEY.criteria].mean().idxmin()
    assert f"{lowest.capitalize()} has the most room to rise" in mccf.improve(SURVEY).advice


def test_a_postcode_is_a_peer_group_in_python_and_on_the_page(name):
    neighbour = FRAME["food"][FRAME["item"] == "101"].mean()
    table = mccf.improve(WHOLE, "100", peers="postcode").table.set_index("criterion")
    assert table.loc["food", "peers"] == pytest.approx(neighbour)
    app = opened("improve", data=name, item="100")
    assert f"{neighbour:.2f}" in text_of(ran(labelled(app.selectbox, "Peers").select("postcode")))


@pytest.mark.parametrize(
    "work",
    [
        lambda: mccf.fit(SURVEY, "svd"),
        lambda: mccf.make_model("baseline").fit(SURVEY),
        lambda: mccf.make_model("baseline").fit(WHOLE).update(SURVEY),
        lambda: mccf.Advisor(mccf.make_model("baseline").fit(WHOLE), SURVEY),
        lambda: mccf.compare(SURVEY),
        lambda: mccf.compare(WHOLE, test=SURVEY),
        lambda: mccf.replay(SURVEY),
    ],
)
def test_python_says_what_is_missing_and_queues_nothing(work):
    with pytest.raises(mccf.MccfError, match=r"needs an overall rating.*`overall=`"):
        work()
    assert not default_store().all_jobs()


@pytest.mark.parametrize("words", ["compare", "paper", "folds --output folds", "recommend", "replay"])
def test_the_commands_say_what_is_missing_and_write_nothing(words, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(cli, [*words.split(), name])
    assert result.exit_code == 1 and "needs an overall rating" in result.stderr and "--overall" in result.stderr
    assert not default_store().all_jobs() and not list(tmp_path.iterdir())


def test_the_commands_that_need_none(name):
    shown = CliRunner().invoke(cli, ["data", "show", name, "--format", "json"])
    assert json.loads(shown.stdout)["has_overall"] is False
    improved = CliRunner().invoke(cli, ["improve", name]).stdout
    assert "no importances" in improved and "Importance" not in improved


@pytest.mark.parametrize("page", PAGES)
def test_each_page_works_or_says_what_is_missing(page, name):
    app = opened(page, data=name, log=name)
    assert not app.error and not default_store().all_jobs()
    if page in ("data", "improve"):
        assert app.get("plotly_chart")
    else:
        assert "overall rating" in text_of(app)
        assert not [button for button in app.button if button.label.startswith(("Train", "Fit", "Replay"))]
