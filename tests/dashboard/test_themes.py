"""What the reviews say, on the Improve page."""

from html import escape

import pytest
import streamlit as st

import mccf
from mccf.api import corpora
from mccf.dashboard.improve.themes import PAGE_SIZE
from mccf.data.datasets import catalogue
from mccf.jobs.client import Queue
from mccf.jobs.store import State, default_store
from tests.dashboard.test_improve import words
from tests.dashboard.test_pages import idle, labelled, opened, ran
from tests.helpers import AWKWARD_NAMES
from tests.report.surveys import commented, survey

TAB = "What do they say?"
SURVEY = commented(survey())
MONEY = "money=refund,voucher"


@pytest.fixture(autouse=True)
def no_public_data(monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    st.cache_resource.clear()


def read(frame):
    return mccf.read_ratings(frame, text=[name for name in ("comment", "pros", "cons") if name in frame])


def on(frame, **query):
    return opened("improve", data=catalogue.keep(read(frame)), **{"item": "Ox", "since": "2022"} | query)


def markup(app):
    return "".join(element.proto.body for element in app.get("html"))


def test_the_opening_has_the_worst_theme_and_a_quote_and_repeats_no_tile():
    findings = mccf.improve(read(SURVEY), "Ox", since="2022")
    shown = words(on(SURVEY))
    assert findings.headline in shown and findings.said.summary[0] in shown and findings.complaints["food"][0] in shown
    for repeat in ("The peers are", "The criteria explain"):
        assert repeat in " ".join(findings.notes) and repeat not in shown


def test_with_no_criteria_the_themes_are_the_answer_and_the_picture():
    app = on(SURVEY[["item", "date", "overall", "comment"]])
    assert app.tabs[0].label == TAB and app.tabs[0].children
    assert "**The costliest complaint" in words(app) and "Complaints" in app.get("plotly_chart")[0].proto.spec


def test_a_theme_is_added_corrected_renamed_and_kept_with_the_data_set():
    def add(app, name, typed):
        next(field for field in app.text_input if field.placeholder == "waiting").set_value(name)
        labelled(app.text_input, "Words").set_value(typed)
        return ran(labelled(app.button, "Add").click())

    app = on(SURVEY, tab=TAB)
    assert "at least one word" in add(app, "swim", "").error[0].value
    assert "already a theme" in add(app, "food", "pool").error[0].value
    app = add(app, "swim", "pool")
    assert labelled(app.selectbox, "Theme").value == "swim"
    labelled(app.text_area, "Its words").set_value("pool\nsauna")
    labelled(app.text_input, "Its name").set_value("Swimming")
    app = ran(next(button for button in app.button if button.label == "Save" and "words of" in button.form_id).click())
    name = catalogue.keep(read(SURVEY))
    assert mccf.themes(name).set_index("theme").loc["Swimming", "words"] == ["pool", "sauna"]
    app = ran(labelled(app.button, "Drop my words").click())
    assert mccf.improve(name).words == {} and not app.error and not app.warning


def test_a_found_theme_is_removed_and_brought_back():
    app = on(SURVEY, tab=TAB)
    worst = labelled(app.selectbox, "Theme").value
    app = ran(labelled(app.button, "Remove").click())
    assert worst not in labelled(app.selectbox, "Theme").options
    assert labelled(ran(labelled(app.button, worst.split()[0]).click()).selectbox, "Theme").value == worst


def test_a_bad_theme_in_the_address_is_named_and_can_be_taken_back():
    assert "left out" in on(SURVEY, words="queue").warning[0].value
    app = on(SURVEY, words="nothing=")
    assert "nothing" in app.error[0].value and not ran(labelled(app.button, "nothing").click()).error


def test_the_pages_of_reviews_end_at_the_last_and_keep_text_as_text():
    frame = commented(survey(), " " + " ".join(AWKWARD_NAMES))
    count = frame.query("item == 'Ox'")["comment"].str.contains("refund|voucher").sum()
    app = on(frame, tab=TAB, words=MONEY, theme="money", read="yes", stance="all", reviews_page="999")
    assert f"to {count} of {count}" in words(app) and labelled(app.button, "Next").disabled
    app = ran(labelled(app.button, "Previous").click())
    reviews = next(part.proto.body for part in app.get("html") if " · Ox" in part.proto.body)
    reviews = reviews.replace("<mark>", "").replace("</mark>", "")
    assert reviews.count(escape(" ".join(AWKWARD_NAMES))) == PAGE_SIZE and "<script>" not in markup(app)


def test_complaints_and_praise_are_read_apart_with_the_clause_marked():
    frame = SURVEY.rename(columns={"comment": "cons"}).assign(pros="The refund came at once.")
    app = on(frame, tab=TAB, words=MONEY, theme="money", read="yes", stance="praise")
    assert "<mark>The refund came at once.</mark>" in markup(app)
    app = ran(labelled(app.get("button_group"), "Which reviews").set_value("complaint"))
    assert "<mark>The refund came" not in markup(app) and "<mark>It was the" in markup(app)


def test_no_text_and_too_little_are_explained():
    assert "Upload a file with a column of comments" in words(on(survey(), tab=TAB))
    assert "too little text" in words(on(SURVEY[:30].drop(columns=["food", "service"]), tab=TAB))


@pytest.mark.parametrize("columns", [list(SURVEY), ["item", "date", "overall", "comment"]])
def test_large_data_is_read_by_a_job_that_can_be_cancelled_and_fail(monkeypatch, columns):
    monkeypatch.setattr(corpora, "_MOST_IN_PLACE", 100)
    monkeypatch.setattr(Queue, "_keep_running", lambda self, jobs: None)
    app = on(SURVEY[columns], tab=TAB)
    assert "Reading what the reviews say" in app.get("progress")[0].proto.text and app.tabs
    app = ran(labelled(app.button, "Cancel").click())
    assert "was cancelled" in words(app) and not default_store().queued()
    app = ran(labelled(app.button, "Read the text again").click())
    (job,) = default_store().queued()
    default_store().stop(job, State.FAILED, "The disk is full.")
    assert "The disk is full." in words(ran(app)) and labelled(app.button, "Read the text again")


def test_the_themes_come_when_the_job_is_done(monkeypatch):
    monkeypatch.setattr(corpora, "_MOST_IN_PLACE", 100)
    app = on(SURVEY, tab=TAB)
    idle()
    assert "The costliest complaint" in words(ran(app)) and not app.get("progress")
