"""The Data page's upload form: roles, questions, fields, and appending."""

import json

import pandas as pd
import pytest
import streamlit as st

import mccf
from mccf.dashboard.data import upload as form
from mccf.data.datasets import catalogue
from tests.dashboard.test_pages import labelled, opened, ran, text_of
from tests.data.appending import keep
from tests.helpers import ratings_frame

FRAME = ratings_frame()


@pytest.fixture
def app(monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    st.cache_resource.clear()
    return opened("data", data="demo", section="upload")


def upload(app, frame, name="stays.csv", **how):
    content = frame if isinstance(frame, bytes) else frame.to_csv(index=False, **how).encode()
    return ran(labelled(app.file_uploader, "Ratings").set_value((name, content, "text/csv")))


def columns(app):
    (table,) = [frame.value for frame in app.dataframe if "Role" in frame.value]
    return table.set_index("Column")


def edit(app, column, **cells):
    """Change a row of the table of columns. AppTest has no widget for that, so this sends what a browser would."""
    (editor,) = [frame for frame in app.dataframe if "Role" in frame.value]
    edited = {"edited_rows": {columns(app).index.get_loc(column): cells}, "added_rows": [], "deleted_rows": []}
    states = app._tree.get_widget_states()
    states.widgets.add(id=editor.proto.id, string_value=json.dumps(edited))
    app._run(states)
    assert not app.exception
    return app


def press(app, label):
    return ran(labelled(app.button, label).click())


def test_a_role_changes_in_one_click_and_back_with_one_parse(app, monkeypatch):
    parsed = []
    open_sheets = form.open_sheets
    monkeypatch.setattr(form, "open_sheets", lambda *given: parsed.append(given) or open_sheets(*given))
    upload(app, FRAME)
    assert columns(app)["Role"].tolist() == ["User", "Item", "Overall rating", "Criterion", "Criterion", "Date"]
    assert columns(app).loc["item", "Answers"].startswith(", ".join(FRAME["item"].unique()[:4]))
    edit(app, "food", Role="Ignored")
    assert app.success[0].value.endswith("Criteria: rooms.")
    press(app, "Undo")
    assert columns(app).loc["food", "Role"] == "Criterion" and "food" in app.success[0].value
    assert len(parsed) == 1


def test_reasons_and_questions_give_no_advice_that_buttons_replace(app):
    upload(app, FRAME.assign(votes=range(0, 2 * len(FRAME), 2)))
    edit(app, "food", Role="Ignored")
    assert columns(app).loc[["votes", "food"], "Why"].tolist() == ["a count", "by your choice"]

    upload(app, FRAME.assign(overall=FRAME["overall"].mask(FRAME.index == 40, 8)), "typo.csv")
    assert "Correct it if it is a typo" in text_of(app) and "“Missing”" not in text_of(app)


def test_personal_data_is_not_shown(app):
    upload(app, FRAME.assign(email=[f"guest{row}@example.org" for row in range(len(FRAME))]))
    assert columns(app).loc["email", "Role"] == "Ignored" and "guest0" not in columns(app).to_csv()
    edit(app, "email", Role="Segment")
    assert columns(app).loc["email", "Role"] == "Ignored" and "never kept" in app.warning[0].value and app.success


def test_questions_come_together_and_buttons_answer_them(app):
    frame = FRAME.copy()
    frame.loc[40, "overall"] = 8
    frame.loc[::7, "food"] = 0
    upload(app, frame)
    assert "2 questions" in app.info[0].value and not app.success
    for _ in range(2):
        ran(next(button for button in app.button if (button.key or "").startswith("answer 0 0")).click())
    assert "Read 599 ratings" in app.success[0].value


@pytest.mark.parametrize("typed", ["0-10", "0 to 10"])
def test_a_typed_scale(app, typed):
    ran(labelled(upload(app, FRAME).text_input, "Scale").set_value(typed))
    assert "scale of 0 to 10" in app.success[0].value


def test_a_bad_field_gives_a_message_and_can_be_undone(app):
    ran(labelled(upload(app, FRAME).text_input, "Scale").set_value("stars"))
    assert "“Scale”" in app.error[0].value
    press(app, "Undo")
    assert app.success and labelled(app.text_input, "Scale").value == ""


@pytest.mark.parametrize(
    ("name", "dropped", "inherits"),
    [("stays.csv", ["date"], True), ("corrected.csv", [], True), ("other.csv", ["date"], False)],
)
def test_a_corrected_file_inherits_the_choices_that_fit_it(app, name, dropped, inherits):
    upload(app, FRAME)
    edit(app, "food", Role="Ignored")
    edit(app, "date", Role="Text")
    upload(app, FRAME[1:].drop(columns=dropped), name)
    assert "Read 599 ratings" in app.success[0].value
    assert (columns(app).loc["food", "Role"] == "Ignored") == inherits == ("carried over" in text_of(app))


def test_a_kept_data_set_has_the_choices_and_hands_them_to_the_next_visit(app):
    edit(upload(app, FRAME), "food", Reversed=True)
    press(app, "Keep")
    kept = mccf.read_ratings(catalogue.default_name())
    assert kept.to_frame()["food"].mean() == pytest.approx(6 - FRAME["food"].mean())
    later = upload(opened("data", data="demo", section="upload"), FRAME[1:])
    assert columns(later).loc["food", "Reversed"]
    assert not columns(press(later, "Start afresh"))["Reversed"].any()


def test_a_workbook_with_two_sheets_of_ratings(app, tmp_path):
    with pd.ExcelWriter(tmp_path / "years.xlsx") as book:
        FRAME[:100].to_excel(book, sheet_name="2024", index=False)
        FRAME[100:].to_excel(book, sheet_name="2025", index=False)
    upload(app, (tmp_path / "years.xlsx").read_bytes(), "years.xlsx")
    assert not app.success
    ran(labelled(app.selectbox, "Sheet").select("2025"))
    assert "Read 500 ratings" in app.success[0].value


def test_no_header_row(app):
    upload(app, b"ann,Ox,Good\nbob,Ox,Poor\nann,Elk,Excellent\n")
    assert columns(app).index.tolist() == ["ann", "Ox", "Good"]
    ran(labelled(app.checkbox, "No header row").check())
    assert columns(app)["Answers"].iloc[0] == "ann, bob"


def test_a_label_a_scale_and_a_missing_code_change_in_place(app):
    upload(app, FRAME)
    edit(app, "food", Label="Breakfast")
    edit(app, "food", Answers="0 to 10")
    edit(app, "rooms", Unrated="3")
    press(app, "Keep")
    kept = mccf.read_ratings(catalogue.default_name())
    assert dict(zip(kept.criteria, kept.criteria_scales, strict=True)) == {"rooms": (1, 5), "Breakfast": (0, 10)}
    assert kept.to_frame()["rooms"].count() == (FRAME["rooms"] != 3).sum()


def test_an_upload_and_its_corrections_outlast_a_reload(app):
    edit(upload(app, FRAME), "food", Role="Ignored")
    again = opened("data", data="demo", section="upload", upload=app.query_params["upload"])
    assert again.success[0].value.endswith("Criteria: rooms.")


def test_an_uploaded_recipe_is_followed(app):
    recipe = b'format = 1\n[[column]]\nheading = "food"\nrole = "criteria"\nlabel = "Breakfast"\n'
    ran(labelled(upload(app, FRAME).file_uploader, "Recipe").set_value(("r.toml", recipe, "text/plain")))
    assert "Breakfast" in app.success[0].value


def appending(frame, **choices):
    return upload(opened("data", data="demo", section="upload", append_to="a", **choices), frame, "june.csv")


def test_an_append_follows_the_recipe_and_is_shown_before_it_is_done(app):
    keep("a", FRAME[:400], reverse=["food"])
    app = appending(FRAME[300:])
    assert "would add 200 new rows" in app.info[0].value and len(mccf.read_ratings("a")) == 400
    press(app, "Append and use")
    assert mccf.read_ratings("a").digest == mccf.read_ratings(FRAME, reverse=["food"]).digest
    assert labelled(appending(FRAME[300:]).button, "Append and use").disabled

    press(opened("data", data="a", section="manage", manage="a"), "Undo the append")
    assert len(mccf.read_ratings("a")) == 400


def test_an_append_asks_with_examples(app):
    keep("a", FRAME)
    corrected = FRAME.assign(food=FRAME["food"].mask(FRAME.index == 7, 1.5))
    app = appending(corrected)
    assert "small differences" in text_of(app) and "Line 9" in text_of(app)
    press(press(app, "They are the same responses"), "Append and use")
    assert mccf.read_ratings("a").digest == mccf.read_ratings(corrected).digest


def test_a_corrected_file_replaces_its_data_set(app):
    keep("a", FRAME, reverse=["food"])
    press(appending(FRAME[5:], append_how="replace"), "Replace and use")
    assert mccf.read_ratings("a").digest == mccf.read_ratings(FRAME[5:], reverse=["food"]).digest
