"""The tables, the report and the workbook of what to improve."""

import io
import re

import openpyxl
import pandas as pd
import pytest
from mccf.report.improvement_frames import TABLES
from mccf.report.improvement_report import report_html
from mccf.report.improvement_workbook import workbook_bytes

import mccf
from mccf.report import improvement_tables as grids
from mccf.report.grid import Grid
from tests.browser import chromium_page
from tests.helpers import AWKWARD_NAMES
from tests.report.surveys import commented, survey

SURVEY = survey()
QUESTIONS = ["What would we gain?", "For whom?", "Is it getting better?", "Against whom?"]
HEADER_ROW = 6


@pytest.fixture(scope="module")
def found():
    return mccf.improve(commented(SURVEY), "Ox", rivals=["Elk"], by="cabin", since="2022")


@pytest.fixture(scope="module")
def awkward():
    frame = survey(AWKWARD_NAMES, AWKWARD_NAMES, [*AWKWARD_NAMES, "<r>&</r>", "https://example.org"], rows=2000)
    ratings = mccf.read_ratings(frame, criteria=AWKWARD_NAMES, segments=["cabin"])
    return mccf.improve(ratings, AWKWARD_NAMES[2], rivals=AWKWARD_NAMES[:2] + AWKWARD_NAMES[3:], by="cabin")


def opened(found):
    return openpyxl.load_workbook(io.BytesIO(workbook_bytes(found)))


def cell_at(sheet, row_name, heading):
    column = [cell.value for cell in sheet[HEADER_ROW]].index(heading)
    return next(row[column] for row in sheet.iter_rows(HEADER_ROW + 1) if row[0].value == row_name)


def headings(found):
    return re.findall("<h2>(.*?)</h2>", report_html(found).partition("</head><body>")[2])


def test_a_grid_shows_the_plain_means(found):
    grid = grids.criteria_grid(found)
    food = dict(zip(grid.header, (cell.text for cell in grid.rows[0]), strict=True))
    means = SURVEY.groupby("item")["food"].mean()
    assert (food["Criterion"], food["Standing"]) == ("Food", "behind")
    assert (food["Score"], food["Peers"]) == (f"{means['Ox']:.2f}", f"{means['Elk']:.2f}")


def test_columns_that_the_data_cannot_fill_are_dropped():
    alone = mccf.improve(SURVEY[["overall", "food", "service"]])
    assert not {"Peers", "Standing"} & set(grids.criteria_grid(alone).header)
    assert "Matching peers" not in grids.gain_grid(alone).header and "NPS" not in grids.outcome_grid(alone).header


def test_a_short_league_still_holds_the_subject(found):
    rows = grids.league_grid(mccf.improve(SURVEY, "Ox"), most=1).rows
    assert len(rows) == 2 and (rows[1][0].text, rows[1][0].best, rows[1][1].text) == ("Ox", True, "3")


def test_a_download_says_what_it_is_about(found):
    frame = grids.labelled(found, pd.DataFrame({"period": ["2024"]}))
    assert frame.iloc[0].tolist() == ["2024", *grids.labels(found).values()]
    assert "Subject: Ox" in grids.labelled_grid(found, grids.trend_grid(found)).latex()


def test_the_period_is_also_the_trends_when_advice_is_about_now():
    now, whole = grids.labels(mccf.improve(SURVEY, "Ox"))["Period"].split("trend and history: ")
    assert now.startswith("2024-01") and whole.startswith("2022-01")


def test_a_wide_grid_is_split_with_its_first_column_repeated():
    parts = Grid.of(pd.DataFrame([range(6)], columns=list("abcdef")), "All").in_parts(4)
    assert [("".join(part.header), part.caption) for part in parts] == [("abc", ""), ("adef", "All")]


def test_the_workbook_holds_numbers_under_its_labels(found):
    book = opened(found)
    titles = [table.title.replace("History", "History table") for table in TABLES.values()]
    assert book.sheetnames == ["Summary", *titles]
    for sheet in book:
        assert set(grids.labels(found).items()) <= set(sheet.iter_rows(max_col=2, values_only=True))
        assert sheet.freeze_panes == (None if sheet.title == "Summary" else f"B{HEADER_ROW + 1}")
    assert book["Summary"]["B3"].value == found.advice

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
        assert page.inner_text(".answer") == awkward.advice
        assert set(AWKWARD_NAMES) <= set(page.locator("td").all_text_contents())
        assert page.locator("h2").all_text_contents()[1:5] == QUESTIONS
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
    found = mccf.improve(SURVEY.drop(columns=dropped))
    assert [heading for heading in headings(found) if heading in QUESTIONS] == asked
    assert ("Criteria" in opened(found).sheetnames) == ("food" not in dropped)
