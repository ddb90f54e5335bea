"""Themes and quotes in the figures, the report and the workbook."""

import io
from html import escape

import openpyxl
import pandas as pd
import pytest

import mccf
from mccf.report.answer import Table
from mccf.report.figures import themes as figures
from mccf.report.improve.exports import report_html, workbook_bytes
from mccf.report.workbook import Sheet, workbook
from tests.helpers import AWKWARD_NAMES
from tests.report.surveys import commented, survey

FORMULA = AWKWARD_NAMES[0]
TAGS = "<b>Up</b> & <script>down()</script>"


@pytest.fixture(scope="module")
def findings():
    ratings = mccf.read_ratings(commented(survey(), f" {TAGS}"), text=["comment"])
    return mccf.improve(ratings, "Ox", since="2022", words={FORMULA: ["refund", "voucher", "claim"]})


def test_the_report_quotes_themes_and_low_scorers_as_text(findings):
    body = report_html(findings).partition("</head><body>")[2]
    assert "<h2>What do they say?</h2>" in body and "Low scorers on Food" in body
    assert all(escape(quote) in body for quote in findings.said.table["quotes"][0])
    assert escape(TAGS) in body and "<script>down" not in body


def test_a_report_without_text_has_no_themes():
    assert "What do they say?" not in report_html(mccf.improve(survey(), "Ox"))


def test_the_chart_shows_complaints_against_praise_and_a_quote_as_text(findings):
    complaints, praise, peers = figures.complaints_chart(findings).to_dict()["data"]
    table = findings.said.table.query("reviews > 0")
    assert complaints["x"] == (-table["complaints"]).tolist() and praise["x"] == table["praise"].tolist()
    assert peers["x"] == (-table["peer_complaints"]).tolist()
    hover = " ".join(complaints["hovertext"])
    assert "&lt;script&gt;" in hover and "<script>" not in hover


def test_the_workbook_has_shares_as_percentages_and_no_formula(findings):
    book = openpyxl.load_workbook(io.BytesIO(workbook_bytes(findings)))
    assert {"Themes", "Quotes", "Mentions", "Complaints", "Themes by period"} <= set(book.sheetnames)
    header, worst = book["Themes"][6], book["Themes"][7]
    cells = {heading.value: cell for heading, cell in zip(header, worst, strict=True)}
    assert (cells["Theme"].value, cells["Theme"].data_type) == (FORMULA, "s")
    assert cells["Complaints"].number_format == cells["Praise"].number_format == "0%"
    assert TAGS in book["Quotes"]["B7"].value


def test_text_too_long_for_a_cell_is_cut_and_says_so():
    sheet = Sheet("Long", pd.DataFrame({"text": ["😀" * 20_000]}), ["Text"], lambda row, column: "")
    text = openpyxl.load_workbook(io.BytesIO(workbook("", [], {}, [sheet])))["Long"]["A3"].value
    assert len(text.encode("utf-16-le")) <= 2 * 32_767 and text.endswith("😀…")


def test_latex_wraps_a_column_of_prose():
    assert "{lp{" in Table.of(pd.DataFrame({"theme": ["pool"], "quote": ["word " * 50]})).latex()
