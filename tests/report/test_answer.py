import io

import openpyxl
import pandas as pd
import pytest

from mccf.cli.answer import emit_table, print_blocks
from mccf.report.answer import Answer, Bullets, Chart, MarkKey, Quotes, Section, Sentence, Slot, Table
from mccf.report.columns import Count, Interval, Number, Share, Words, signed
from mccf.report.document import blocks_html
from mccf.report.markup import blocks_latex, blocks_markdown
from mccf.report.workbook import answer_workbook

FRAME = pd.DataFrame(
    {
        "method": ["svd", "knn", "mean"],
        "mae": [0.71234, 0.72, float("nan")],
        "mae_sd": [0.01, 0.02, float("nan")],
        "low": [0.7, 0.71, float("nan")],
        "high": [0.73, 0.74, float("nan")],
        "change": [-0.001, 0.25, -0.5],
        "covered": [1.0, 0.5, 0.25],
        "n": [1200, 3, 0],
    }
)
COLUMNS = [
    Words("method", "Method", str.upper),
    Number("mae", "MAE", ".3f", spread="mae_sd", best=[0], tied=[1], help="Mean error"),
    Interval("low", "high"),
    Number("change", "Change", signed(".2f")),
    Share("covered", "Covered"),
    Count("n", "Ratings"),
]
TABLE = Table(FRAME, COLUMNS, ["Errors.", "", MarkKey("The best")], name="results", title="Results")


def never():
    raise AssertionError("This was computed, though it is not shown.")


def test_the_grid_follows_from_the_columns():
    assert TABLE.markdown().splitlines()[2:] == [
        "| SVD | **0.712** ± 0.010 | 0.70 to 0.73 | +0.00 | 100% | 1,200 |",
        "| KNN | 0.720† ± 0.020 | 0.71 to 0.74 | +0.25 | 50% | 3 |",
        "| MEAN | n/a | n/a | -0.50 | 25% | 0 |",
        "",
        "Errors. The best is in bold.",
    ]
    assert "<b>0.712</b> <small>± 0.010</small>" in blocks_html([TABLE])
    assert r"$-$0.50 & 25\%" in TABLE.latex()


def test_marks_formats_and_groups_follow_their_rows():
    formats = pd.Series([".1f", ".0%", ".3f"])
    columns = [Words("method", "Method"), Number("covered", "Covered", formats, best=[0]), Number("mae", "MAE")]
    grid = Table(FRAME, columns, rows=[2, 0], groups=pd.Series(["A", "A", "B"])).grid()
    assert [(cell.text, cell.best) for cell in grid.column(1)] == [("0.250", False), ("1.0", True)]
    assert grid.sections == {0: "B", 1: "A"}
    assert Table(FRAME, columns, rows=[2], hide_empty=True).grid().header == ["Method", "Covered"]


def test_the_terminal_words_its_own_mark_and_draws_no_chart(capsys):
    print_blocks([Chart(never), TABLE])
    printed = capsys.readouterr().out
    assert "0.712* ± 0.010" in printed and "The best has a star." in printed


def test_programs_get_the_full_numbers(capsys):
    emit_table(TABLE, "csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(capsys.readouterr().out)), FRAME)


def test_a_section_is_built_only_when_its_turn_comes():
    answer = Answer("Title", [Section("First", lambda: [Slot("choice", lambda: [TABLE])]), Section("Second", never)])
    assert next(answer.tables()) is TABLE


def test_the_sheet_has_full_numbers_in_the_columns_formats():
    answer = Answer("Title", [Section("Errors", lambda: [Sentence("SVD wins.", topic="Answer"), TABLE])])
    book = openpyxl.load_workbook(io.BytesIO(answer_workbook(answer)))
    assert ("Answer", "SVD wins.") in book["Summary"].values
    header, first = list(book["Results"].rows)[1:3]
    cells = {heading.value: (cell.value, cell.number_format) for heading, cell in zip(header, first, strict=True)}
    assert cells["Method"][0] == "SVD" and cells["MAE"] == (0.71234, "0.000")
    assert cells["95% high"] == (0.73, "0.00") and cells["Ratings"] == (1200, "#,##0")


@pytest.mark.parametrize(("render", "escaped"), [(blocks_markdown, r"\<b\>\_"), (blocks_latex, r"\textgreater{}\_")])
def test_text_stays_text_in_a_document(render, escaped):
    text = render([Sentence("<b>_"), Quotes("<b>_", ["<b>_"]), Bullets(["<b>_"]), Chart(never)])
    assert text.count(escaped) == 4 and "<b>" not in text
