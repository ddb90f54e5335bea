"""The tables, the report and the workbook of what to improve."""

import io
import re

import openpyxl
import pandas as pd
import pytest

import mccf
from mccf.report.answer import Table
from mccf.report.improve import gains, ranking, trends
from mccf.report.improve.exports import report_html, workbook_bytes
from mccf.report.improve.outline import table_parts
from mccf.report.improve.wording import download_labels
from tests.browser import chromium_page
from tests.helpers import AWKWARD_NAMES
from tests.report.surveys import commented, survey

SURVEY = survey()
QUESTIONS = ["What would we gain?", "For whom?", "Is it getting better?", "Against whom?"]
HEADER_ROW = 6


@pytest.fixture(scope="module")
def findings():
    return mccf.improve(commented(SURVEY), "Ox", rivals=["Elk"], by="cabin", since="2022")


@pytest.fixture(scope="module")
def awkward():
    frame = survey(AWKWARD_NAMES, AWKWARD_NAMES, [*AWKWARD_NAMES, "<r>&</r>", "https://example.org"], rows=2000)
    ratings = mccf.read_ratings(frame, criteria=AWKWARD_NAMES, segments=["cabin"], labels={})
    return mccf.improve(ratings, AWKWARD_NAMES[2], rivals=AWKWARD_NAMES[:2] + AWKWARD_NAMES[3:], by="cabin")


def opened(findings):
    return openpyxl.load_workbook(io.BytesIO(workbook_bytes(findings)))


def cell_at(sheet, row_name, heading):
    column = [cell.value for cell in sheet[HEADER_ROW]].index(heading)
    return next(row[column] for row in sheet.iter_rows(HEADER_ROW + 1) if row[0].value == row_name)


def headings(findings):
    return re.findall("<h2>(.*?)</h2>", report_html(findings).partition("</head><body>")[2])


def test_a_grid_shows_the_plain_means(findings):
    grid = gains.criteria_table.table(findings).grid()
    food = dict(zip(grid.header, (cell.text for cell in grid.rows[0]), strict=True))
    means = SURVEY.groupby("item")["food"].mean()
    assert (food["Criterion"], food["Standing"]) == ("Food", "behind")
    assert (food["Score"], food["Peers"]) == (f"{means['Ox']:.2f}", f"{means['Elk']:.2f}")


def test_columns_that_the_data_cannot_fill_are_dropped():
    alone = mccf.improve(SURVEY[["overall", "food", "service"]])
    assert not {"Peers", "Standing"} & set(gains.criteria_table.table(alone).grid().header)
    assert "Matching peers" not in gains.gains_table.table(alone).grid().header
    assert "NPS" not in gains.outcomes_table.table(alone).grid().header


def test_a_short_league_still_holds_the_subject(monkeypatch):
    monkeypatch.setattr(ranking, "LEAGUE_EXCERPT", 1)
    rows = ranking.league_table.table(mccf.improve(SURVEY, "Ox"), "page").grid().rows
    assert len(rows) == 2 and (rows[1][0].text, rows[1][0].best, rows[1][1].text) == ("Ox", True, "3")


def test_a_download_says_what_it_is_about(findings):
    history = trends.history_table.table(findings)
    first_row = history.labelled_frame().iloc[0]
    assert first_row["period"] == "2022Q1" and first_row.tolist()[-4:] == list(download_labels(findings).values())
    assert "Subject: Ox" in history.latex()


def test_the_period_is_also_the_trends_when_advice_is_about_now():
    now, whole = download_labels(mccf.improve(SURVEY, "Ox"))["Period"].split("trend and history: ")
    assert now.startswith("2024-01") and whole.startswith("2022-01")


def test_a_wide_grid_is_split_with_its_first_column_repeated():
    parts = Table.of(pd.DataFrame([range(6)], columns=list("abcdef")), "All").grid().in_parts(4)
    assert [("".join(part.header), part.caption) for part in parts] == [("abc", ""), ("adef", "All")]


def test_the_workbook_holds_numbers_under_its_labels(findings):
    book = opened(findings)
    titles = [table.title.replace("History", "History table") for table in table_parts().values()]
    assert book.sheetnames == ["Summary", *titles]
    for sheet in book:
        assert set(download_labels(findings).items()) <= set(sheet.iter_rows(max_col=2, values_only=True))
        assert sheet.freeze_panes == (None if sheet.title == "Summary" else f"B{HEADER_ROW + 1}")
    assert book["Summary"]["B3"].value == findings.advice

    own = SURVEY[SURVEY["item"] == "Ox"]
    score = cell_at(book["Criteria"], "Food", "Score")
    assert (score.value, score.number_format) == (pytest.approx(own["food"].mean()), "0.00")
    share = cell_at(book["Outcomes"], "Would return", "Score")
    assert (share.value, share.number_format) == (pytest.approx(own["would_return"].eq("yes").mean()), "0.0%")
    assert book["History table"].cell(HEADER_ROW + 1, 2).value == pd.Timestamp("2022-01-01")


def test_names_stay_text_in_the_workbook(awkward):
    book = opened(awkward)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    for name in ("Criteria", "Segments", "League"):
        assert set(AWKWARD_NAMES) <= {cell.value for row in book[name].iter_rows() for cell in row}
    assert "<r>&</r> " in {cell.value for cell in cells}


def test_the_report_opens_offline_and_fits_the_paper(awkward, tmp_path):
    awkward.report(path := tmp_path / "report.html")
    requests, problems = [], []
    with chromium_page(offline=True, viewport={"width": 688, "height": 1000}) as page:  # A4 within its margins
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: problems.append(error))
        page.emulate_media(media="print")
        page.goto(path.as_uri())
        assert page.locator(".js-plotly-plot").count() >= 5
        assert page.evaluate("document.documentElement.scrollWidth") <= 688
        assert page.locator(".answer li").all_inner_texts() == awkward.key_findings
        assert set(AWKWARD_NAMES) <= set(page.locator("td").all_text_contents())
        assert page.locator("h2").all_text_contents()[:4] == QUESTIONS
    assert requests == [path.as_uri()] and not problems


@pytest.mark.parametrize(
    ("dropped", "asked"),
    [
        (["food", "service"], QUESTIONS[2:]),
        (["date"], [QUESTIONS[0], QUESTIONS[3]]),
        (["item"], [QUESTIONS[0], QUESTIONS[2]]),
    ],
)
def test_only_the_questions_that_the_data_can_answer_are_asked(dropped, asked):
    findings = mccf.improve(SURVEY.drop(columns=dropped))
    assert [heading for heading in headings(findings) if heading in QUESTIONS] == asked
    assert ("Criteria" in opened(findings).sheetnames) == ("food" not in dropped)
