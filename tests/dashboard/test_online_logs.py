import json

import pytest
import streamlit as st

from mccf.dashboard.online_logs import for_this_page
from mccf.data.reading.files import Upload
from mccf.jobs import client
from mccf.jobs.store import default_store
from mccf.messages import Message, Text
from mccf.storage import uploads
from tests.dashboard.test_pages import idle, labelled, opened, ran, text_of
from tests.helpers import ratings_frame, until


@pytest.fixture(autouse=True)
def no_public_data(monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    st.cache_resource.clear()


def keep_log(upload):
    return uploads.kept_logs().keep(upload.content, f"{upload.name} (upload)")


def kept_logs():
    return uploads.kept_logs().by_key()


def answers(header="user,item,outcome", typo_on_line=None):
    lines = [header, *(f"u{row % 7},q{row % 11},{row % 2}" for row in range(200))]
    if typo_on_line:
        lines[typo_on_line - 1] = "u1,q1,1x"
    return Upload("answers.csv", "\n".join(lines).encode())


def test_a_log_is_kept_once_privately_and_its_name_decides_no_path(cache):
    first = keep_log(Upload("../up.csv", answers().content))
    assert keep_log(answers()) == first
    assert first.path.parent == cache / "logs" and first.path.read_bytes() == answers().content
    assert (cache / ".gitignore").read_text().endswith("*\n")
    assert keep_log(Upload("../up.csv", b"other")).title == "../up.csv (upload) (2)"


@pytest.mark.parametrize("record", ["{", json.dumps({"format": 2, "title": "x"})])
def test_a_log_with_an_unreadable_record_is_absent_until_it_is_uploaded_again(record):
    log = keep_log(answers())
    log.path.with_suffix(".json").write_text(record)
    assert not kept_logs()
    keep_log(answers())
    assert kept_logs() == {log.key: log}


def test_a_reload_finds_the_replay_with_its_threshold_and_can_cancel_it(monkeypatch):
    monkeypatch.setattr(client, "ensure_runner", lambda *_: None)
    log = keep_log(Upload("stays.csv", ratings_frame().to_csv(index=False).encode()))
    app = ran(labelled(opened("online", log=log.key).number_input, "A success").set_value(3.0))
    ran(labelled(app.button, "Replay").click())
    reloaded = opened("online", **app.query_params)
    assert labelled(reloaded.number_input, "A success").value == 3
    assert len(default_store().queued()) == 1
    ran(labelled(reloaded.button, "Cancel").click())
    assert not default_store().queued()


def test_a_typo_is_named_by_its_line_and_removal_leaves_nothing(cache):
    log = keep_log(answers(typo_on_line=100))
    app = ran(labelled(opened("online", log=log.key, learners="logistic").button, "Replay").click())
    idle()
    assert "On line 100" in ran(app).error[0].value and log.key not in app.error[0].value
    app = ran(labelled(app.button, "Remove it").click())
    assert not app.warning and not default_store().all_jobs()
    assert not [*cache.glob("logs/*"), *cache.glob("inputs/*")]


def test_the_field_that_an_error_names_is_on_the_page():
    log = keep_log(answers(header="user,item,Richtig"))
    app = ran(labelled(opened("online", log=log.key, learners="logistic").button, "Replay").click())
    idle()
    assert "“Outcome”" in ran(app).error[0].value
    app = ran(labelled(app.selectbox, "Outcome").select("Richtig"))
    ran(labelled(app.button, "Replay").click())
    until(lambda: not ran(app).get("progress"))  # as the page does, in case the first runner was just ending
    assert "Logistic comes closest" in text_of(app)


def test_no_choice_is_ignored_in_silence():
    assert "doesn't apply to this log" in opened("online", log="demo", success="3").warning[0].value
    ratings = keep_log(Upload("stays.csv", ratings_frame().to_csv(index=False).encode()))
    app = ran(labelled(opened("online", log=ratings.key).selectbox, "Skill").select("food"))
    assert "“Skill” is for a log of outcomes" in app.error[0].value


def test_advice_about_a_field_that_the_page_lacks_points_to_the_data_page():
    needs_the_data_page = Message("On line 4, column 'overall' has '99'.", Text("Say so with {missing}."))
    assert for_this_page(needs_the_data_page).startswith("On line 4, column 'overall' has '99'. Upload it on the Data")
    has_a_field_here = Message("It is unclear.", Text("Choose with {dates}."))
    assert for_this_page(has_a_field_here) == "It is unclear. Choose with `dates=`."


def test_a_file_that_is_no_table_can_still_be_removed():
    app = opened("online", log=keep_log(Upload("photo.png", b"\x89PNG....")).key)
    assert "PNG image" in app.error[0].value
    ran(labelled(app.button, "Remove it").click())
    assert not kept_logs()


def test_a_logs_choices_outlast_the_address_until_they_are_cleared():
    log = keep_log(answers(header="user,item,Richtig"))
    ran(labelled(opened("online", log=log.key).selectbox, "Outcome").select("Richtig"))
    outcome = labelled(opened("online", log=log.key).selectbox, "Outcome")
    assert outcome.value == "Richtig"
    ran(outcome.set_value(None))
    assert labelled(opened("online", log=log.key).selectbox, "Outcome").value is None


def test_a_batch_size_out_of_bounds_offers_no_replay():
    app = ran(labelled(opened("online").number_input, "Batch size").set_value(0))
    assert "“Batch size” must be from 1" in app.error[0].value
    assert "Replay" not in [button.label for button in app.button]
