"""Priorities, segments, trends and the league, against SciPy and against planted differences."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mccf
from benchmarks import honesty
from benchmarks.honesty import CRITERIA, advise, stars, survey
from mccf.insight.example import example_item
from mccf.messages import options_in
from tests.helpers import real_data


def reviews(size=900, seed=0, **more):
    """Three restaurants, two cabins and three years, with no difference between any."""
    random = np.random.default_rng(seed)
    return survey(random, size, **more).assign(
        item=np.resize(["Ox", "Elk", "Yak"], size),
        cabin=random.choice(["Business", "Economy"], size),
        date=np.datetime64("2022-01-01") + random.integers(0, 1095, size) * np.timedelta64(1, "D"),
    )


def lowered(frame, rows, criterion, by=1):
    """The overall rating follows."""
    frame = frame.copy()
    frame.loc[rows, criterion] = (frame[criterion] - by).clip(1, 5)
    frame["overall"] = stars(0.4 * frame["food"] + 0.5 * frame["service"] - 3.2 + 0.4 * (frame["overall"] - 3.5))
    return frame


FRAME = reviews()
IS_OX = FRAME["item"] == "Ox"


def test_scores_gaps_and_top_two_boxes_against_scipy():
    row = advise(FRAME, item="Ox").table.set_index("criterion").loc["food"]
    scores = FRAME["food"][IS_OX]
    others = FRAME["food"][~IS_OX]
    assert (row["score_low"], row["score_high"]) == pytest.approx(stats.ttest_1samp(scores, 0).confidence_interval())
    welch = stats.ttest_ind(scores, others, equal_var=False).confidence_interval()
    assert (row["gap_low"], row["gap_high"]) == pytest.approx(welch, abs=1e-5)
    assert (row["peers"], row["peer_reviews"], row["top_two"]) == pytest.approx(
        (others.mean(), 600, (scores >= 4).mean())
    )


def test_a_weak_important_criterion_comes_first_with_what_matching_would_gain():
    findings = advise(lowered(FRAME, IS_OX, "service"), item="Ox")
    row = findings.table.iloc[0]
    assert findings.first == ["service"] and row["standing"] == "behind" and "Service first" in findings.advice
    assert 0 < row["match_gain_low"] < row["match_gain"] == pytest.approx(-row["gap"] * row["gain"])
    assert (findings.peer_items, findings.peer_reviews, findings.rank) == (2, 600, 3)


def test_a_strength_never_comes_first_however_important():
    findings = advise(lowered(FRAME, ~IS_OX, "food"), item="Ox")
    assert findings.strengths == ["food"] and "food" not in findings.first


def test_a_criterion_can_be_left_out_and_value_says_what_lies_behind_it():
    frame = FRAME.rename(columns={"food": "value"})
    without = advise(frame, without="Value")
    assert (
        without.table.equals(advise(frame.drop(columns="value")).table) and without.description["Left out"] == "Value"
    )
    assert any("verdict on everything else" in note and "Service" in note for note in advise(frame).notes)


def test_one_review_is_no_benchmark_and_one_respondent_gives_no_interval():
    findings = advise(FRAME[IS_OX | (FRAME.index == 1)], item="Ox")
    assert findings.table[["peers", "gap", "match_gain"]].isna().all(axis=None)
    assert any("peers: under 5, not shown" in note for note in findings.notes)
    alone = advise(FRAME.assign(user="ann"), min_people=1)
    assert alone.table[["score_low", "importance", "gain"]].isna().all(axis=None) and "too few" in alone.advice
    assert "There are no peers to compare with." in alone.notes


def test_an_outcome_has_an_nps_and_can_be_the_target():
    recommend = (2 * FRAME["service"] + np.random.default_rng(0).integers(-2, 2, 900)).clip(0, 10)
    frame = FRAME.assign(likelihood_to_recommend=recommend)
    row = advise(frame).outcomes.loc["likelihood_to_recommend"]
    assert row["nps_low"] < row["nps"] == pytest.approx(100 * ((recommend >= 9).mean() - (recommend <= 6).mean()))
    assert advise(frame).first == ["food"] and advise(frame, target="likelihood to recommend").first == ["service"]
    assert advise(frame.drop(columns="overall")).first == ["service"]


def test_segments_differ_in_scores_and_drivers_and_small_ones_are_hidden():
    business = reviews(300, 2, slopes=np.array([0.7, 0, 0, 0]), halo=0).assign(cabin="Business")
    economy = reviews(300, 3, slopes=np.array([0, 0.7, 0, 0]), halo=0).assign(cabin="Economy", wifi=2)
    economy["decor"] = business["decor"]
    frame = pd.concat([business, economy, FRAME[:4].assign(cabin="First")]).drop(columns=["user", "date"])
    findings = advise(frame, by="cabin")
    assert findings.segments["first"].to_dict() == {"Business": ["food"], "Economy": ["service"]}
    assert findings.segments.loc["Economy", "overall"] == pytest.approx(economy["overall"].mean())
    cells = findings.segment_criteria.set_index(["segment", "criterion"])
    assert cells.loc[("Economy", "wifi"), "standing"] == cells.loc[("Economy", "food"), "gain_standing"] == "lower"
    decor = cells.xs("decor", level=1)
    assert set(decor["standing"]) == {"level"} and set(decor["gain_standing"]) == {"too few to tell"}
    assert "First" not in " ".join(findings.differences) and "1 group: under 5, not shown" in findings.differences[-1]

    alone = advise(frame, where={"cabin": "First"})
    assert alone.table["score"].isna().all() and alone.outcomes["score"].isna().all() and alone.reviews == 0
    assert alone.history.empty and alone.league.empty and "too few to show" in alone.advice


def test_a_segment_filter_applies_to_the_peers_too():
    findings = advise(FRAME, item="Ox", where={"Cabin": "business"})
    rows = FRAME["cabin"] == "Business"
    assert (findings.reviews, findings.peer_reviews) == ((rows & IS_OX).sum(), (rows & ~IS_OX).sum())
    assert findings.description["Filters"] == "cabin=business" and "_ox_cabin-business_2022-" in findings.file_stem


def test_luck_seldom_makes_a_difference():
    assert max(honesty.false_alarms(50).values()) <= 0.12


def test_a_fall_is_dated_and_explained_and_advice_is_about_now():
    is_late = FRAME["date"] >= "2024-01-01"
    frame = lowered(FRAME, is_late, "service", 2)
    findings = advise(frame)
    assert findings.trend["verdict"].to_dict() == dict.fromkeys(CRITERIA, "steady") | dict.fromkeys(
        ["overall", "service"], "falling"
    )
    welch = stats.ttest_ind(frame["overall"][is_late], frame["overall"][~is_late], equal_var=False)
    assert tuple(findings.trend.loc["overall", ["low", "high"]]) == pytest.approx(welch.confidence_interval(), abs=1e-5)
    assert findings.trend["contribution"].sum() == pytest.approx(findings.trend.loc["overall", "change"])
    assert (
        findings.trend["contribution"].idxmin() == "service" and "fell" in findings.advice and "2024" in findings.advice
    )
    assert findings.first == ["service"] and findings.table["score"][0] == pytest.approx(
        frame["service"][is_late].mean()
    )
    assert advise(frame, since=2022).table["reviews"][0] == 900


def test_after_a_rise_and_a_fall_the_verdict_is_the_fall():
    findings = advise(lowered(FRAME, FRAME["date"].dt.year != 2023, "service", 2))
    assert findings.trend.loc["overall", "verdict"] == "falling" and findings.now == pd.Timestamp("2024-01-01")
    assert findings.trend.loc["service", "before"] == pytest.approx(3.5, abs=0.2)


def test_history_has_counts_and_intervals():
    findings = advise(FRAME)
    quarters = FRAME.groupby(FRAME["date"].dt.to_period("Q"))["overall"]
    overall = findings.history.query("measure == 'overall'")
    np.testing.assert_allclose(overall[["score", "reviews"]], quarters.agg(["mean", "count"]))
    np.testing.assert_allclose(
        overall["high"] - overall["score"], quarters.sem() * stats.t.ppf(0.975, quarters.size() - 1)
    )
    assert list(findings.over_time) == CRITERIA and len(findings.over_time) == 12


@pytest.mark.parametrize(
    ("since", "until"),
    [(2023, "2023"), ("2023-01", "2023-12"), (datetime.date(2023, 1, 1), pd.Timestamp("2023-12-31"))],
)
def test_dates_include_both_ends(since, until):
    frame = FRAME.assign(date=FRAME["date"] + pd.Timedelta(hours=20))
    assert advise(frame, since=since, until=until).reviews == (frame["date"].dt.year == 2023).sum()


def test_three_perfect_reviews_do_not_top_the_league():
    frame = pd.concat([FRAME, FRAME[:3].assign(item="Gnu", overall=5)])
    league = advise(frame, item="Ox", min_people=1).league.set_index("item")
    assert league.loc["Gnu", "rank"] == 4 and league.loc["Gnu", "low"] < 4 and league["is_subject"].sum() == 1
    np.testing.assert_allclose(league["overall"].drop("Gnu").sort_index(), FRAME.groupby("item")["overall"].mean())
    assert (league["rank_low"] <= league["rank"]).all() and (league["rank"] <= league["rank_high"]).all()


def test_named_rivals_are_the_peers_and_meet_it_one_by_one():
    frame = lowered(FRAME, FRAME["item"] == "Elk", "food")
    assert advise(frame, item="Ox", rivals="elk").league["item"].tolist() == ["Ox", "Elk"]
    standings = advise(frame, item="Ox", rivals=["Elk", "Yak"]).rivals.set_index(["item", "measure"])["standing"]
    assert standings[standings.isin(["ahead", "behind"])].to_dict() == {
        ("Elk", "overall"): "ahead",
        ("Elk", "food"): "ahead",
    }


def test_with_no_criteria_there_is_still_a_rating_a_trend_and_a_rank():
    findings = advise(lowered(FRAME, FRAME["date"] >= "2024", "service", 2).drop(columns=CRITERIA), item="Ox")
    assert findings.table.empty and not findings.first and findings.rank in (1, 2, 3)
    assert findings.trend.loc["overall", "verdict"] == "falling" and "the overall rating is" in findings.advice


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"item": "Gnu"}, "No item has"),
        ({"item": "Ox", "rivals": ["Ox"]}, "both a rival"),
        ({"item": "Ox", "rivals": ["Elk"], "peers": "town"}, "not both"),
        ({"where": {"cabin": "Frist"}}, "'Business', 'Economy'"),
        ({"by": "cabn"}, "Did you mean 'cabin'"),
        ({"since": "01/02/2024"}, "2024-03-15"),
        ({"until": "2024-13"}, "2024-03-15"),
        ({"since": 2024, "until": 2023}, "before it starts"),
        ({"target": "profit"}, "Unknown target"),
        ({"without": ["spa"]}, "Unknown criterion"),
    ],
)
def test_what_can_not_be_asked_is_refused(question, message):
    with pytest.raises(mccf.MccfError, match=message):
        advise(FRAME, **question)


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ({"item": "Ox", "rivals": ["Ox"]}, {"item"}),
        ({"item": "Ox", "rivals": ["Elk"], "peers": "town"}, {"peers", "rivals"}),
        ({"until": "`by=` {by}"}, {"until"}),
        ({"min_people": 0}, {"min_people"}),
        ({"words": ["wait"]}, {"words"}),
    ],
)
def test_a_refusal_keeps_its_options_for_each_interface_to_word(question, options):
    with pytest.raises(mccf.MccfError) as refusal:
        advise(FRAME, **question)
    assert options_in(refusal.value) == options


def test_further_notes_leave_out_only_what_restates_a_key_figure():
    findings = advise(lowered(FRAME, FRAME["date"] >= "2024", "service", 2), item="Ox")
    left_out = [note for note in findings.notes if note not in findings.further_notes]
    assert [" ".join(note.split()[:3]) for note in left_out] == [
        "The ratings have",
        "The criteria explain",
        "The peers are",
    ]
    assert f"{findings.headline} {findings.explanation}" == findings.advice

    few_peers = advise(FRAME[IS_OX | (FRAME.index < 10)], item="Ox", min_people=1)
    assert any("too few for a benchmark" in note for note in few_peers.further_notes)


def test_the_first_item_shown_has_a_story():
    assert example_item(mccf.read_ratings(lowered(FRAME, FRAME["item"] == "Yak", "service"))) == "Yak"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    size=st.sampled_from([1, 2, 9, 14, 25, 60, 150]),
    each=st.sampled_from([1, 3, 200]),
    blank=st.sampled_from([0, 0.3, 0.95]),
    dropped=st.sampled_from([[], ["overall"], CRITERIA, ["date"], CRITERIA[1:]]),
    constant=st.sampled_from([[], ["overall"], ["food"], ["overall", *CRITERIA]]),
    question=st.sampled_from([{}, {"item": "Ox"}, {"by": "cabin"}, {"item": "Ox", "without": "food", "by": "cabin"}]),
)
def test_any_survey_gets_whole_answers(size, each, blank, dropped, constant, question):
    frame = reviews(size, each=each).assign(**dict.fromkeys(constant, 5))
    is_blank = np.random.default_rng(0).random((size, 6)) < blank
    is_blank[0] = False
    frame[[*CRITERIA, "date", "cabin"]] = frame[[*CRITERIA, "date", "cabin"]].mask(is_blank)
    frame = frame.drop(columns=dropped)
    criteria = [name for name in CRITERIA if name in frame]
    ratings = mccf.read_ratings(frame, user="user", item="item", criteria=criteria, segments=["cabin"], scale=(1, 5))
    findings = mccf.improve(ratings, **{key: value for key, value in question.items() if criteria or key != "without"})

    text = " ".join(
        [
            findings.advice,
            *findings.notes,
            findings.trend_summary,
            *findings.differences,
            *findings.description.values(),
        ]
    )
    assert "nan" not in text.lower() and "NaT" not in text
    table = findings.table
    assert set(findings.first) <= set(table["criterion"][table["note"] == ""])
    for name in ("score", "importance", "gain", "gap", "match_gain"):
        assert not ((table[f"{name}_low"] > table[name] + 1e-9) | (table[name] > table[f"{name}_high"] + 1e-9)).any()
    assert (findings.segments["people"] >= 5).all() and (findings.history["reviews"] >= 5).all()
    assert findings.league["rank"].tolist() == list(range(1, len(findings.league) + 1))
    assert set(findings.over_time) <= set(criteria) and example_item(ratings) in ratings.item_ids


def test_no_much_reviewed_hotel_is_told_to_fix_a_strength():
    real_data("tripadvisor")
    ratings = mccf.read_ratings("tripadvisor")
    for item in ratings.item_ids[np.argsort(-np.bincount(ratings.items))[:20]]:
        findings = mccf.improve(ratings, item)
        assert not (findings.table["gap_low"][: len(findings.first)] > 0).any()


def test_working_a_column_at_a_time_changes_nothing(monkeypatch):
    frame = FRAME.assign(user=FRAME.index // 2, food=FRAME["food"].mask(FRAME.index % 7 == 0))
    whole = advise(frame, item="Ox")
    expected = [whole.table, whole.history, whole.league]
    monkeypatch.setattr("mccf.insight.means._CELLS_AT_ONCE", 1)
    apart = advise(frame, item="Ox")
    for table, expected_table in zip([apart.table, apart.history, apart.league], expected, strict=True):
        pd.testing.assert_frame_equal(table, expected_table)
