"""Mixes, periods, seasons, weights and shapes: the planted cases, and NumPy as the oracle."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mccf
from benchmarks.honesty import stars
from mccf.insight import means, peers

CASES = Path(__file__).parents[1] / "cases" / "advice"


def case(name, **question):
    return mccf.improve(CASES / f"{name}.csv", **question)


def test_two_hotels_that_both_rose_are_rising_though_their_pooled_mean_fell():
    findings = case("mix-over-time")
    overall = findings.trend.loc["overall"]
    assert overall["verdict"] == "rising" and overall["change"] == pytest.approx(0.25, abs=0.08)
    assert overall["mix"] < -overall["change"] and "mix of hotels" in findings.advice


def test_gains_are_the_slopes_of_a_regression_with_a_term_for_each_hotel():
    findings = case("pooled-items")
    frame = pd.read_csv(CASES / "pooled-items.csv")
    criteria = findings.table["criterion"].tolist()
    design = frame[criteria].join(pd.get_dummies(frame["hotel"])).to_numpy(float)
    slopes, *_ = np.linalg.lstsq(design, frame["overall"])
    assert findings.first == ["service"]
    assert findings.table["gain"].tolist() == pytest.approx(slopes[:3], abs=0.005)


def test_peers_are_compared_over_the_subjects_own_periods():
    frame = pd.read_csv(CASES / "peers-period.csv")
    food = case("peers-period", item="Old").table.set_index("criterion").loc["food"]
    same_year = frame[(frame["hotel"] != "Old") & frame["date"].str.startswith("2023")]
    assert food["peers"] == pytest.approx(same_year["food"].mean(), abs=0.03)
    assert food["standing"] not in ("behind", "ahead")


def test_a_mix_of_guests_that_reverses_the_comparison_leads_the_advice():
    assert case("guest-mix", item="City").headline.startswith("City beats its peers when Trip is the same")


def test_a_dip_each_summer_is_a_season_and_no_trend():
    findings = case("seasonal")
    assert set(findings.trend["verdict"]) == {"steady"} and findings.now is None
    assert "There is a season" in findings.advice


@pytest.mark.parametrize(("days", "is_lasting"), [(30, False), (200, True)])
def test_the_advice_starts_at_a_change_only_if_that_has_lasted(days, is_lasting):
    random = np.random.default_rng(0)
    ages = np.concatenate([random.integers(0, days, 300), random.integers(days, 700, 600)])
    food = stars(random.normal(size=900) - (ages < days))
    dates = pd.Timestamp("2024-12-31") - pd.to_timedelta(ages, "D")
    frame = pd.DataFrame({"overall": stars(food - 3.5 + random.normal(size=900)), "food": food, "date": dates})
    findings = mccf.improve(frame)
    assert (findings.now is not None) == is_lasting
    assert ("too brief" in findings.advice) != is_lasting


def test_weights_count_in_scores_gains_and_answers():
    findings = case("weighted")
    frame = pd.read_csv(CASES / "weighted.csv")
    weights = frame["weight"]
    table = findings.table.set_index("criterion")
    assert findings.first == ["food"] and "weighted" in findings.description["Weights"]
    assert table["score"].tolist() == pytest.approx(np.average(frame[table.index], axis=0, weights=weights))
    roots = np.sqrt(weights.to_numpy())
    design = frame[table.index].assign(intercept=1).to_numpy() * roots[:, None]
    slopes, *_ = np.linalg.lstsq(design, frame["overall"] * roots)
    assert table["gain"].tolist() == pytest.approx(slopes[:3], abs=0.005)
    assert findings.answers.loc["food"].tolist() == pytest.approx(weights.groupby(frame["food"]).sum() / weights.sum())


def test_a_negatively_worded_question_is_weighed_and_less_of_it_is_advised():
    findings = case("inverse")
    assert findings.first == findings.inverse_criteria and "less of this" in findings.advice
    assert findings.table["importance"].sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["mostly-five", "one-four"])
def test_nothing_is_named_where_nearly_every_answer_is_five_stars(name):
    assert case(name).first == []


def test_shapes_are_told_apart():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(1, 6, (4_000, 3)), columns=["cleanliness", "view", "food"])
    liking = np.minimum(frame["cleanliness"] - 3, 0) + np.maximum(frame["view"] - 3, 0) + (frame["food"] - 3) / 2
    frame["overall"] = (3 + 0.6 * liking + random.normal(0, 0.4, 4_000)).round().clip(1, 5)
    shapes = mccf.improve(frame).table.set_index("criterion")["shape"]
    assert shapes.to_dict() == {"cleanliness": "must-have", "view": "delighter", "food": "linear"}
    assert set(mccf.improve(frame[:25]).table["shape"]) == {""}


def test_the_path_for_huge_data_gives_the_same_means_and_nearly_the_same_errors(monkeypatch):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"food": stars(random.normal(size=30_000)), "item": random.integers(0, 30, 30_000)})
    frame["overall"] = stars(frame["food"] - 3.5 + random.normal(size=30_000))
    exact = mccf.improve(frame, "3").table
    for module in (means, peers):
        monkeypatch.setattr(module, "LARGE_GROUP", 5_000)
    monkeypatch.setattr(means, "_SAMPLED_ROWS", 3_000)
    monkeypatch.setattr(means.Reviews.sample_mask, "__defaults__", (3_000,))
    sampled = mccf.improve(frame, "3").table
    assert sampled["gap"].item() == pytest.approx(exact["gap"].item())
    assert sampled["gap_low"].item() == pytest.approx(exact["gap_low"].item(), abs=0.002)
    assert sampled["gap_low"].item() != exact["gap_low"].item()


@pytest.mark.parametrize("path", sorted(CASES.glob("*.csv")), ids=lambda path: path.stem)
def test_the_first_page_has_three_findings_at_most_in_under_80_words(path):
    findings = mccf.improve(path).key_findings
    assert 1 <= len(findings) <= 3 and len(" ".join(findings).split()) < 80
