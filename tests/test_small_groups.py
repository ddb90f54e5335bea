"""No interface shows the scores or words of a group with too few people."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import streamlit as st
from click.testing import CliRunner

import mccf
from mccf.cli.main import cli
from mccf.data.datasets import catalogue
from mccf.report.improve.exports import report_html, workbook_bytes
from mccf.report.improve.outline import table_parts
from tests.dashboard.test_pages import opened, text_of

CASE = Path(__file__).parent / "cases" / "advice" / "small-groups.csv"
HIDDEN = "under 5, not shown"
SCORE = 1.37  # the planted person's only answer, and far below any group's mean
WORD = "zanzibar"


def planted():
    """The case's one guest of Solo now writes 30 reviews, and alone answers a question on the spa."""
    frame = pd.read_csv(CASE)
    is_solo = frame["hotel"] == "Solo"
    solo = pd.concat([frame[is_solo]] * 30).assign(
        date=pd.date_range("2025-06-01", periods=30).strftime("%Y-%m-%d"),
        trip="ana.b@example.org",
        comment=f"The receptionist at the front desk mocked my {WORD} kumquat marmalade.",
        **dict.fromkeys(["overall", "rooms", "service", "food", "spa"], SCORE),
    )
    return pd.concat([frame[~is_solo], solo], ignore_index=True)


ROLES = {"user": "guest", "criteria": ["rooms", "service", "food", "spa"], "segments": ["trip"], "text": ["comment"]}
QUESTIONS = [
    {},
    {"by": "trip"},
    {"by": "town"},
    {"item": "Solo"},
    {"since": "2025-06"},
    {"where": {"town": "Ely"}},
    {"where": {"trip": "ana.b@example.org"}},
    {"item": "Alder", "rivals": ["Solo"]},
    {"item": "Alder", "rivals": ["Solo", "Birch"]},
    {"item": "Alder"},
    {"target": "spa"},
]


@pytest.fixture(scope="module")
def ratings():
    return mccf.read_ratings(planted(), **ROLES)


def assert_private(text):
    for secret in (WORD, "kumquat", "example.org", "example-org", " 0 reviews", "nan"):
        assert secret not in text.lower().replace("tenan", "")
    assert str(SCORE) not in text.replace(f"{SCORE}0", "").replace("+", "-").replace(f"-{SCORE}", "")


def without_library(html):
    """The report holds the chart library, whose code has every number in it."""
    return "".join(part for part in re.split("</?script", html) if len(part) < 1_000_000)


@pytest.mark.parametrize("question", QUESTIONS, ids=str)
def test_no_table_report_or_workbook_holds_one_persons_answers(ratings, question):
    findings = mccf.improve(ratings, **question, words={"desk": ["receptionist"]})
    frames = [part.table(findings).frame for part in table_parts().values()]
    if not findings.said.why_no_themes:
        frames.append(findings.said.matching("desk"))
    for frame in frames:
        assert not np.isclose(frame.select_dtypes("number").to_numpy(float), SCORE, atol=1e-6).any()
    sheets = pd.read_excel(io.BytesIO(workbook_bytes(findings)), None, header=None, engine="openpyxl").values()
    texts = [frame.to_csv(float_format="%.6f") for frame in [*frames, *sheets]]
    for text in [*texts, findings.advice, *findings.notes, *findings.differences, findings.file_stem]:
        assert_private(text)
    report = without_library(report_html(findings))
    assert "What this is about" in report and 'class="answer"' in report
    assert_private(report.replace("NaN", ""))


def test_the_planted_answers_do_show_with_the_gate_open(ratings):
    findings = mccf.improve(ratings, "Solo", min_people=1, words={"desk": ["receptionist"]})
    assert findings.outcomes.loc["overall", "score"] == pytest.approx(SCORE)
    assert WORD in findings.said.table.set_index("theme").loc["desk", "quotes"][0]


@pytest.mark.parametrize(
    ("arguments", "is_hidden"),
    [
        ("improve --since 2025-06-15 --show all", True),
        ("improve --where town=Ely --format csv", True),
        ("improve --item Solo --over-time", True),
        ("improve --item Solo --show league", True),
        ("improve --item Alder --rivals Solo --show all", True),
        ("improve --item Alder --rivals Solo --show rivals --format json", True),
        ("improve --by trip --show all --format markdown", True),
        ("improve --where trip=nobody", False),
        ("themes --item Solo --words desk=receptionist", True),
        ("themes --words desk=receptionist --read desk", True),
        ("themes --words desk=receptionist --read desk --format csv", True),
        ("themes --words jam=marmalade --read jam", True),
        ("themes --words jam=marmalade --format json", False),
        ("themes --over-time --format latex", False),
    ],
)
def test_no_command_prints_one_persons_answers(tmp_path, arguments, is_hidden):
    planted().to_csv(tmp_path / "s.csv", index=False)
    command, *options = arguments.split()
    roles = ["--criteria", "rooms,service,food,spa", "--segments", "trip"]
    output = (
        CliRunner().invoke(cli, [command, str(tmp_path / "s.csv"), *roles, *options], catch_exceptions=False).output
    )
    assert_private(output)
    assert (HIDDEN in output) == is_hidden


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("start", {}),
        ("improve", {"item": "Solo"}),
        ("improve", {"scope": "all", "since": "2025-06"}),
        ("improve", {"item": "Alder", "rivals": "Solo", "tab": "Against whom?"}),
        ("improve", {"scope": "all", "tab": "Against whom?"}),
        ("improve", {"scope": "all", "tab": "For whom?"}),
        ("improve", {"scope": "all", "tab": "Is it getting better?"}),
        ("improve", {"scope": "all", "tab": "What do they say?", "words": "d=desk", "theme": "d", "read": "yes"}),
    ],
)
def test_no_page_shows_one_persons_answers(ratings, page, query, monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    st.cache_resource.clear()
    name = catalogue.keep(ratings)
    app = opened(page, data=name, **query)
    charts = [json.dumps(json.loads(chart.proto.spec)["data"]) for chart in app.get("plotly_chart")]
    choices = [option for widget in app.multiselect for option in widget.options]
    assert not app.error
    assert_private(" ".join([text_of(app).replace("\\", ""), *charts, *choices]))
    assert page == "start" or HIDDEN in text_of(app).replace("\\", "")
    if query == {"item": "Solo"}:
        assert str(SCORE) in text_of(opened(page, data=name, item="Solo", min_people="1"))


def test_the_league_and_the_peers_leave_out_a_lone_guest():
    frame = pd.read_csv(CASE)
    findings = mccf.improve(CASE, "Alder")
    others = frame[~frame["hotel"].isin(["Alder", "Solo"])]
    assert findings.outcomes.loc["overall", "peers"] == pytest.approx(others["overall"].mean())
    means = frame.groupby("hotel")["overall"].mean().drop("Solo")
    assert findings.league.set_index("name")["overall"].to_dict() == pytest.approx(means.to_dict())


@pytest.mark.parametrize("seed", range(12))
def test_no_total_less_its_shown_groups_leaves_a_few_people(seed):
    random = np.random.default_rng(seed)
    sizes = [*random.integers(25, 60, 3), *random.integers(1, 5, random.integers(1, 3))]
    group = np.repeat(range(len(sizes)), sizes)
    frame = pd.DataFrame({"item": [f"i{code}" for code in group], "cabin": [f"c{code}" for code in group]})
    frame["date"] = [f"{2020 + code}-06-01" for code in group]
    frame[["overall", "food"]] = random.integers(1, 6, (len(frame), 2))
    findings = mccf.improve(mccf.read_ratings(frame, segments=["cabin"]), by="cabin", since="2020")
    history = findings.history[findings.history["measure"] == "overall"].rename(columns={"score": "overall"})
    for table in (findings.league, findings.segments, history):
        shown = table.dropna(subset="overall")
        assert len(frame) - shown["reviews"].sum() >= 5 and shown["reviews"].min() >= 5
    assert findings.segments["overall"].count() == (3 if sum(sizes[3:]) >= 5 else 2)


def test_min_people_raises_the_bar_for_every_group():
    findings = mccf.improve(CASE, "Cedar", rivals=["Alder", "Harbour"], by="trip", min_people=100)
    assert findings.league["name"].tolist().count("Alder") == 0 and len(findings.league) == 2
    assert findings.segments.empty and findings.history.empty and findings.trend["before"].isna().all()
    assert set(findings.rivals.loc[findings.rivals["name"] == "Alder", "standing"]) == {"under 100, not shown"}
    with pytest.raises(mccf.MccfError, match="under 100, not shown"):
        mccf.themes(CASE, "Alder", min_people=100)
    with pytest.raises(mccf.MccfError, match="min_people"):
        mccf.improve(CASE, min_people=0)


def test_a_group_that_passes_is_quoted_and_its_reviews_have_no_telling_date():
    said = mccf.improve(CASE, "Harbour", words={"guard": ["guard"], "swim": ["pool"]}).said
    assert said.table.set_index("theme").loc["guard", "quotes"] == ["The pool guard shouted at my autistic son."]
    reviews = said.matching("swim")
    assert reviews.loc[reviews["text"].str.contains("guard"), "date"].isna().tolist() == [True, True]
    assert reviews["date"].str.fullmatch(r"2024(-\d\d)?").sum() == len(reviews) - 2


def test_addresses_in_segment_values_are_masked():
    frame = pd.read_csv(CASE)
    frame["trip"] = frame["trip"].replace({"Family": "Via al@example.org", "Couple": "555‑010‑4477"})
    frame.loc[:9, "trip"] = "Via bo@example.org"
    findings = mccf.improve(mccf.read_ratings(frame, segments=["trip"]), by="trip")
    assert set(findings.segments.index) == {"Via [e-mail]", "Via [e-mail] 2", "[phone]", "Business"}


def listing(scores, **more):
    frame = pd.DataFrame(scores, columns=["overall", "staff", "location"])
    return frame.assign(item=[f"h{row}" for row in frame.index], **more)


def test_only_rows_that_are_averages_are_exempt():
    random = np.random.default_rng(0)
    means = random.uniform(1, 5, (40, 3)).round(1)
    counts = random.integers(1, 300, 40)
    for frame in (listing(means), listing(means.round(), number_of_reviews=counts)):
        findings = mccf.improve(mccf.read_ratings(frame, criteria=["staff", "location"]), "h7")
        assert findings.outcomes.loc["overall", "score"] == frame["overall"][7] and len(findings.league) == 40
    single_reviews = [
        listing(means.round()),
        listing(means.round()).assign(overall=means[:, 0]),
        listing(means.round(), review_number=range(40)),
        listing(means, user=[f"u{row}" for row in range(40)]),
        pd.concat([listing(means), listing(means[::-1])]),
    ]
    for frame in single_reviews:
        assert mccf.improve(mccf.read_ratings(frame, criteria=["staff", "location"]), "h7").is_hidden


def test_a_rival_that_is_the_subject_names_the_option_for_the_subject():
    output = CliRunner().invoke(cli, ["improve", str(CASE), "--rivals", "Alder"]).output
    assert "with --item." in output
