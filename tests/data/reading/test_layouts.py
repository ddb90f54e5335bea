"""Headers, footers, long tables, JSON, workbooks and archives."""

import io
import json
import zipfile

import openpyxl
import pytest

import mccf
from mccf.data.reading import blocks
from mccf.data.reading.files import Upload
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.questions import Questions
from mccf.data.reading.sheets import open_table
from tests.helpers import written

PLAIN = "user,item,overall,food\nal,Ox,5,4\nbo,Elk,2,1\ncy,Ox,4,4\n"
LOG = [[user, 10 + user % 7, 1 + user % 5, 978_300_000 + user] for user in range(1, 60)]


def opened(content, **options):
    return open_table(Upload("file", content.encode() if isinstance(content, str) else content), ReadOptions(**options))


def cells(table):
    return {column.name: column.texts().tolist() for column in table.columns}


def joined(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize("separator", [",", "\t", "::", " "])
@pytest.mark.parametrize("width", [3, 4])
def test_no_header(read_cells, separator, width):
    found = read_cells(joined((row[:width] for row in LOG), separator))
    assert list(found) == ["user", "item", "rating", "timestamp"][:width]
    assert found.astype(int).to_numpy().tolist() == [row[:width] for row in LOG]


def test_no_header_is_noted_unless_it_was_said():
    assert "no header" in opened(joined(LOG)).notes[0]
    assert opened(joined(LOG), header=False).notes == []
    assert len(opened(joined(LOG), header=True)) == len(LOG) - 1
    assert list(cells(opened("al,Good\nbo,Poor\n", header=False))) == ["column 1", "column 2"]
    assert list(cells(opened(workbook(Sheet1=LOG)))) == ["user", "item", "rating", "timestamp"]


def test_no_header_with_text_ids_in_either_order():
    rows = [[f"A{number}XQ7TRW2K9", f"B00{number}KLMNOP", "4.0", 1_400_000_000] for number in range(5)]
    swapped = [[item, user, *rest] for user, item, *rest in rows]
    assert cells(opened(joined(rows))) == cells(opened(joined(swapped)))


def test_columns_of_answers_do_not_pass_for_ids():
    assert list(cells(opened("5,4,5\n5,4,4\n3,3,2\n3,3,3\n"))) == ["column 1", "column 2", "column 3"]


def test_a_typo_does_not_become_the_header(tmp_path):
    with pytest.raises(mccf.MccfError, match=r"line 4.*'4x'"):
        mccf.read_ratings(written(tmp_path, "a,x,1\nb,x,2\nc,y,3\nd,y,4x\ne,z,5\n"))


CODES = ["ResponseId", "Q1", "Q2_1", "Q2_2"]
QUESTIONS = ["Response ID", "Overall", "Rate - Food", "Rate - Staff"]
IMPORT_IDS = ['{"ImportId":"QID1"}'] * 4
RESPONSES = [["R_1", 5, 4, 5], ["R_2", 2, 1, 3]]


@pytest.mark.parametrize("extra", [[QUESTIONS, IMPORT_IDS], [QUESTIONS]])
@pytest.mark.parametrize("write", [joined, lambda rows: workbook(Sheet0=rows)])
def test_qualtrics(write, extra):
    table = opened(write([CODES, *extra, *RESPONSES]))
    assert list(cells(table)) == QUESTIONS
    assert table.lines.tolist() == [2 + len(extra), 3 + len(extra)]


def test_qualtrics_with_a_question_of_two_lines_that_is_asked_twice(read_cells):
    found = read_cells('V1,Q1,Q2\nResponseID,"How was\nit?","How was\nit?"\nR_1,5,4\nR_2,2,1\n')
    assert list(found) == ["ResponseID", "How was it? (Q1)", "How was it? (Q2)"]
    assert len(found) == 2


def test_a_first_response_in_words_is_no_row_of_questions():
    assert len(opened("id,Q1,Q2\nR_1,Good,Poor\nR_2,Poor,Good\n")) == 2


def test_surveymonkey_with_worded_answers():
    rows = [
        ["Respondent ID", "Overall?", "How good", "", "How important", "", "Why did you come?", ""],
        ["", "Response", "Food", "Staff", "Food", "Price", "Work", "Rest"],
        [101, "Good", "Good", "Poor", "Very", "Very", "Work", "Rest"],
    ]
    table = opened(joined(rows))
    assert list(cells(table))[:6] == [
        "Respondent ID",
        "Overall?",
        "How good - Food",
        "Staff",
        "How important - Food",
        "Price",
    ]
    assert table.columns[6].name == "Why did you come? - Work"
    assert table.lines.tolist() == [3]


LONG = "guest,hotel,aspect,score\nal,Ox,overall,5\nal,Ox,food,4\nbo,Ox,food,1\nbo,Ox,overall,2\nal,Elk,overall,3\n"


def test_long_format():
    assert cells(opened(LONG)) == {
        "guest": ["al", "bo", "al"],
        "hotel": ["Ox", "Ox", "Elk"],
        "overall": ["5", "2", "3"],
        "food": ["4", "1", ""],
    }


def test_long_format_names_the_line_of_the_answer(tmp_path):
    with pytest.raises(mccf.MccfError, match=r"line 5.*'2x'"):
        mccf.read_ratings(written(tmp_path, LONG.replace("overall,2", "overall,2x")))


def test_long_format_asks_about_a_repeat():
    repeated = LONG + "al,Ox,food,2\n"
    with pytest.raises(Questions, match="line 7") as asked:
        opened(repeated)
    assert len(opened(repeated, **asked.value.questions[0].answers[0].options)) == 6


@pytest.mark.parametrize(
    "content",
    [
        "user,question,answer,correct\nal,q1,2,1\nal,q2,3,0\nbo,q1,2,1\nbo,q2,1,1\n",
        "user,item,category,rating\nal,Ox,inn,5\nal,Elk,spa,4\nbo,Ox,inn,2\nbo,Elk,spa,1\n",
    ],
)
def test_what_only_looks_long_keeps_its_rows(content):
    assert len(opened(content)) == 4


RECORDS = [
    {"user": {"id": 7}, "item": "Ox", "ratings": {"overall": 5, "value": 4, "wifi": 3}, "has": {"wifi": True}},
    {"user": {"id": 8}, "item": "Elk", "ratings": None, "parts": [{"aspect": "food", "score": 2}]},
]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps({"count": 2, "reviews": RECORDS}, indent=2),
    ],
)
def test_nested_json(content):
    assert cells(opened(content)) == {
        "user.id": ["7", "8"],
        "item": ["Ox", "Elk"],
        "overall": ["5", ""],
        "value": ["4", ""],
        "ratings.wifi": ["3", ""],
        "has.wifi": ["True", ""],
        "food": ["", "2"],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n\n{"a": }\n', "line 3"),
        ('[\n{"a": 1},\n{"a": }\n]', "line 3"),
        ('[{"a": 1}, 4]', "record 2"),
        ('{"a":' * 100_000, "too deeply"),
        (zipped({"README.txt": "Hello"}), "no table"),
        (zipped({"ratings.csv": PLAIN})[:-30], "damaged"),
        (zipped({"ratings.csv": zipped({"ratings.csv": PLAIN})}), "inside a zip"),
    ],
    ids=range(7),
)
def test_refusals(content, message):
    with pytest.raises(mccf.MccfError, match=message):
        opened(content)


def test_a_zip_gives_the_table_that_holds_ratings():
    files = {"a/README.txt": "Hi", "__MACOSX/a/._r.csv": "\0", "a/films.csv": "item,year\nOx,1999\n", "a/r.csv": PLAIN}
    assert cells(opened(zipped(files))) == cells(opened(PLAIN))
    assert list(cells(opened(zipped(files), sheet="films.csv"))) == ["item", "year"]


@pytest.mark.parametrize("other", [PLAIN, "\0\1"])
def test_a_zip_asks_beside_other_ratings_or_an_unreadable_file(other):
    content = zipped({"other.csv": other, "ratings.csv": PLAIN})
    with pytest.raises(Questions, match=r"other\.csv") as asked:
        opened(content)
    assert len(opened(content, **asked.value.questions[0].answers[-1].options)) == 3


WORDED = [["ID", "How was it?", "Food", "Trip"], [1, 5, "Tasty", "Work"], [2, 2, "bland", "Rest"]]


@pytest.mark.parametrize("name", ["Key", "Sheet2"])
def test_a_key_gives_levels_and_is_never_the_data(name):
    key = [["Rating", "Rating score"], ["Tasty", 3], ["Fair", 2], ["Bland", 1]]
    table = opened(workbook(**{name: key}, Responses=WORDED))
    assert list(cells(table)) == WORDED[0]
    assert table.levels == {"Food": ["Bland", "Fair", "Tasty"]}


def test_codes_for_categories_are_no_levels():
    key = [["Code", "Meaning"], [1, "Work"], [2, "Rest"], [3, "Other"]]
    assert opened(workbook(Responses=WORDED, Key=key)).levels == {}


@pytest.mark.parametrize(
    ("footer", "lines"),
    [
        (",Average,3.7,3\n", [5]),
        ("\nTotal:,,11,9\nMean,,3.67,3\nMax,,5,4\nSource: our survey,,,\n", [6, 7, 8, 9]),
        (",,3.67,3\n", [5]),
        ("Max,Ox,4,4\n", []),
        ("Max,,4,4\n", []),
        ("di,Total,4,4\n", []),
        (",,4,3\n", []),
    ],
)
def test_footers(footer, lines):
    table = opened(PLAIN + footer)
    assert [line for found in table.set_aside.values() for line in found] == lines
    assert len(table) == (3 if lines else 4)


def test_a_last_answer_of_average_is_no_footer():
    assert len(opened("food,overall\nGood,5\nPoor,1\nGood,5\nAverage,2\n")) == 4


def test_only_recboles_types_leave_a_heading():
    table = opened("Rate: food,Rate: staff,season:token\n4,5,1\n,,\n3,2,2\n")
    assert [(c.name, c.declared) for c in table.columns] == [
        ("Rate: food", ""),
        ("Rate: staff", ""),
        ("season", "token"),
    ]


def test_a_large_inter_log_reads_like_a_small_one(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 300)
    path = written(tmp_path, joined([["user:token", "item:token", "rating:float", "ts:float"], *LOG], "\t"), "a.inter")
    tables = [table for table, _ in blocks.read_blocks(path, ReadOptions(), lambda: {"user": True, "ts": False})]
    assert len(tables) > 1
    assert {(c.name, c.declared) for table in tables for c in table.columns} == {("user", "token"), ("ts", "float")}


def test_a_no_break_space_makes_no_second_item():
    table = opened("item,overall\nSea View,1\nSea\u00a0View,2\nSea\u00a0 View,3\n")
    assert table.columns[0].values.to_pylist() == ["Sea View"]
