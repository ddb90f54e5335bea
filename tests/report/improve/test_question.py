"""One function adds a table to every interface, and the files hold what the page shows."""

import io
import re

import openpyxl
import pandas as pd
import pytest
import streamlit as st

import mccf
from mccf.data.datasets import catalogue
from mccf.report.answer import Table
from mccf.report.columns import Count, Share, Words
from mccf.report.improve import gains, ranking
from mccf.report.improve.exports import report_html, workbook_bytes
from tests.dashboard.test_pages import opened
from tests.helpers import run_command
from tests.report.surveys import commented, survey

SURVEY = commented(survey())


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MCCF_DATA", raising=False)
    st.cache_resource.clear()
    SURVEY.to_csv("s.csv", index=False)


@pytest.fixture
def added_table():
    @ranking.QUESTION.table("sample", "Sample sizes", needs="reviews", heading="How many answered")
    def sample_table(findings, medium):
        frame = pd.DataFrame({"whose": ["subject", "peers"], "reviews": [findings.reviews, findings.peer_reviews]})
        frame["share"] = frame["reviews"] / frame["reviews"].sum()
        columns = [Words("whose", "Whose", str.title), Count("reviews", "Answers"), Share("share", "Part of all")]
        return Table(frame, columns, "The sizes of the samples.")

    yield
    ranking.QUESTION.parts.remove(sample_table)


def page_html(tab):
    app = opened("improve", data=catalogue.keep(mccf.read_ratings("s.csv")), item="Ox", since="2022", tab=tab)
    return "".join(element.proto.body for element in app.get("html"))


def test_an_added_table_is_on_the_page_and_in_the_command_the_report_and_the_workbook(added_table):
    reviews = SURVEY["item"].eq("Ox").sum()
    share = reviews / len(SURVEY)
    row = f'<td>Subject</td><td class="number">{reviews}</td><td class="number">{share:.0%}</td>'
    findings = mccf.improve("s.csv", "Ox", since="2022")
    assert row in page_html("Against whom?")
    assert row in report_html(findings).partition("<h2>Against whom?</h2>")[2]

    sheet = openpyxl.load_workbook(io.BytesIO(workbook_bytes(findings)))["Sample sizes"]
    assert [cell.value for cell in sheet[6]] == ["Whose", "Answers", "Part of all"]
    assert [cell.value for cell in sheet[7]] == ["Subject", reviews, pytest.approx(share)]

    def printed(*options):
        return run_command("improve", "s.csv", "--item", "Ox", "--since", "2022", *options).stdout

    assert re.search(rf"Subject +{reviews} +{share:.0%}", printed("--show", "all"))
    assert f"subject,{reviews},{share}" in printed("--show", "sample", "--format", "csv")
    assert "sample or all" in " ".join(printed("--help").split())


def test_the_report_holds_the_very_tables_of_the_page():
    report = report_html(mccf.improve("s.csv", "Ox", since="2022"))
    for tab, count in [(gains.QUESTION.title, 3), ("Is it getting better?", 2), (ranking.QUESTION.title, 1)]:
        tables = re.findall("<table>.*?</table>", page_html(tab))
        assert len(tables) == count and all(table in report for table in tables)


def test_only_the_tables_that_are_shown_are_computed():
    @ranking.QUESTION.table("costly", "Costly", needs="time")
    def costly_table(findings, medium):
        raise AssertionError("A table was computed that is not shown.")

    try:
        assert "Criteria" in run_command("improve", "s.csv").stdout
        assert run_command("improve", "s.csv", "--show", "league", "--format", "csv").stdout.startswith("item,name")
        assert "<table>" in page_html(gains.QUESTION.title)
    finally:
        ranking.QUESTION.parts.remove(costly_table)
