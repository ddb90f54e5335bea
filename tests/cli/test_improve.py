import io
import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import mccf
from mccf.cli.main import cli
from mccf.report.improve.outline import table_parts
from tests.report.surveys import commented, survey

SURVEY = commented(survey())
EVERYTHING = "--item Ox --rivals Elk,Yak --by cabin --since 2022"
TABLE_NAMES = [
    *("criteria", "gains", "outcomes", "segments", "segment-criteria", "trend", "history", "rivals", "league"),
    *("answers", "themes", "quotes", "complaints", "theme-history", "mentions"),
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SURVEY.to_csv("s.csv", index=False)


def invoke(text):
    return CliRunner().invoke(cli, ["improve", "s.csv", *text.split()], catch_exceptions=False)


def test_the_answer_leads_and_the_tables_asked_about_follow():
    lines = invoke(EVERYTHING).stdout.splitlines()
    assert lines[0] == mccf.improve("s.csv", "Ox", rivals=["Elk", "Yak"], by="cabin", since="2022").advice
    assert {"Criteria", "Segments", "Rivals"} <= set(lines)
    assert max(len(line) for line in lines if "───" in line) <= 100
    assert not {"Segments", "Rivals"} & set(invoke("--item Ox").stdout.splitlines())


def test_nothing_is_said_twice_or_about_no_reviews():
    printed = invoke("--item Ox").stdout
    assert printed.count("The overall rating fell") == 1 and printed.count("of that change") == 1
    assert "too " not in invoke("--text comment --since 2030").stdout


def test_the_filters_reach_the_rows():
    text = "--item Ox --where cabin=Economy --since 2022-06 --until 2023 --without service --format json"
    rows = {row["criterion"]: row for row in json.loads(invoke(text).stdout)}
    expected = SURVEY.query("item == 'Ox' and cabin == 'Economy' and '2022-06-01' <= date < '2024-01-01'")
    assert (rows["food"]["reviews"], rows["food"]["score"]) == (len(expected), pytest.approx(expected["food"].mean()))
    assert rows["food"]["importance"] == pytest.approx(1)


def test_an_outcome_can_be_the_target():
    overall, outcome = (
        json.loads(invoke(f"--since 2022 --format json {target}").stdout)[0]["gain"]
        for target in ("", "--target likelihood_to_recommend")
    )
    assert outcome == pytest.approx(2.5 * overall, rel=0.15)


def test_every_table_prints_in_every_format():
    assert set(table_parts()) == set(TABLE_NAMES)
    for name in TABLE_NAMES:
        rows = json.loads(invoke(f"{EVERYTHING} --show {name} --format json").stdout)
        frame = pd.read_csv(io.StringIO(invoke(f"{EVERYTHING} --show {name} --format csv").stdout))
        assert list(frame.columns) == list(rows[0]) and len(frame) == len(rows)
    for form in ("markdown", "latex"):
        assert invoke(f"{EVERYTHING} --show all --format {form}").stdout.count("Subject: Ox") == len(TABLE_NAMES)
    assert list(json.loads(invoke("--over-time --format json").stdout)[0]) == ["period", "food", "service"]


def test_an_unknown_table_is_answered_with_the_choices():
    result = invoke("--show leage")
    assert result.exit_code == 2 and "'league'" in result.stderr


def test_files_in_a_folder_are_named_after_their_subject():
    result = invoke("--item Ox --report out/ --excel out/")
    stem = mccf.improve("s.csv", "Ox").file_stem
    assert sorted(path.name for path in Path("out").iterdir()) == [f"{stem}.html", f"{stem}.xlsx"]
    assert f"{stem}.xlsx" in result.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("--show segments", "It needs --by"),
        ("--show all --format csv", "holds one table"),
        ("--show trend --over-time", "Choose one"),
        ("--excel s.csv", "overwrite the input"),
        ("--excel new.xlsx --report s.csv", "overwrite the input"),
        ("--excel new.xlsx --report new.xlsx", "Two outputs"),
        ("--excel new.xlsx --report new.pdf", "must end in .html"),
        ("--excel new.xls --report new.html", "must end in .xlsx"),
    ],
)
def test_mistakes_are_named_and_write_nothing(text, words):
    before = Path("s.csv").read_bytes()
    result = invoke(text)
    assert result.exit_code == 1 and words in result.stderr
    assert Path("s.csv").read_bytes() == before and not list(Path().glob("new*"))
