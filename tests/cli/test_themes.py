import io
import json

import pandas as pd
import pytest
from click.testing import CliRunner

from mccf.cli.main import cli
from mccf.report.grid import escape_latex, escape_markdown
from tests.helpers import AWKWARD_NAMES
from tests.report.surveys import commented, survey

SURVEY = commented(survey())
MONEY = ["--words", "money=refund,voucher"]
RAISES = SURVEY["comment"].str.contains("refund|voucher")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SURVEY.to_csv("s.csv", index=False)


def invoke(*words, command="themes"):
    return CliRunner().invoke(cli, [command, "s.csv", "--text", "comment", *words], catch_exceptions=False)


def rows(*words):
    return json.loads(invoke(*words, "--format", "json").stdout)


def test_the_worst_theme_leads_with_its_quotes():
    worst = rows()[0]
    assert "refund" in worst["words"] and worst["flagged"] is True and len(worst["quotes"]) == 3
    printed = invoke().stdout
    assert worst["theme"] in printed.splitlines()[0] and worst["quotes"][0] in printed
    assert worst["theme"] in invoke(command="improve").stdout
    assert "“money”" in invoke(*MONEY, command="improve").stdout


def test_a_yes_or_no_target_loses_percentage_points():
    worst = rows("--target", "would_return")[0]
    assert (
        f"rate {-100 * worst['complaint_effect']:.0f} percentage points lower"
        in invoke("--target", "would_return").stdout
    )


def test_an_unknown_theme_is_answered_with_names_that_work():
    choices = invoke(*MONEY, "--read", "nothing").stderr.split("Choose from: ")[1].strip().removesuffix(".").split(", ")
    assert "money" in choices and len(choices) == len(rows(*MONEY))
    assert rows(*MONEY, "--read", choices[-1])


def test_a_review_with_no_date_has_null_in_json():
    SURVEY.drop(columns="date").to_csv("s.csv", index=False)
    assert {review["date"] for review in rows(*MONEY, "--read", "money")} == {None}


def test_the_subject_and_the_words_reach_the_rows():
    money = next(row for row in rows(*MONEY, "--item", "Ox", "--rivals", "Elk") if row["theme"] == "money")
    shares = RAISES.groupby(SURVEY["item"]).mean()
    assert (money["share"], money["peers"]) == pytest.approx((shares["Ox"], shares["Elk"]))


def test_all_of_a_themes_reviews_can_be_read():
    read = pd.read_csv(io.StringIO(invoke(*MONEY, "--read", "money", "--format", "csv").stdout))
    assert sorted(read["text"]) == sorted(SURVEY["comment"][RAISES]) and read["overall"].is_monotonic_increasing
    assert invoke(*MONEY, "--read", "money").stdout.count("\n  It was") == RAISES.sum()


def test_shares_over_time_add_up_to_the_mentions():
    history = pd.DataFrame(rows(*MONEY, "--over-time")).query("theme == 'money'")
    assert history["share"] @ history["reviews"] == pytest.approx(RAISES.sum())
    assert history["period"].iloc[0] in invoke("--over-time").stdout


@pytest.mark.parametrize("view", [[], ["--read", "odd"]])
def test_quotes_stay_text_in_every_format(view):
    names = [name.replace(" | ", "|") for name in AWKWARD_NAMES]
    texts = [f"Awful {name} zebra \x1b[2J" for name in names]
    pd.DataFrame({"overall": [1, 2, 3, 4, 5], "comment": texts}).to_csv("s.csv", index=False)

    def printed(form):
        return invoke("--words", "odd=zebra", *view, "--format", form).stdout

    for form, escape in {"table": str, "markdown": escape_markdown, "latex": escape_latex}.items():
        text = printed(form)
        assert "\x1b" not in text and sum(escape(name) in text for name in names) >= (3 if view else 1)
    cells = pd.read_csv(io.StringIO(printed("csv")), dtype=str).stack().dropna()
    assert cells.str.contains("zebra").any() and not cells.str.startswith("=").any()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--read", "nothing"], "nothing"),
        (["--read", "x", "--over-time"], "Choose one"),
        (["--words", "queue"], "--words takes NAME="),
        (["--since", "2030"], "too little text"),
    ],
)
def test_mistakes_are_named(words, message):
    result = invoke(*words)
    assert result.exit_code == 1 and message in result.stderr
