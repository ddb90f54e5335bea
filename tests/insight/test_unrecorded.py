"""An outcome that holds "no" from a time when nobody was asked."""

import numpy as np
import pandas as pd
import pytest

import mccf
from tests.helpers import real_data


def survey(seed=0, rows=1500):
    random = np.random.default_rng(seed)
    overall = random.integers(1, 6, rows)
    return pd.DataFrame(
        {
            "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(5 * 365, size=rows), "D"),
            "overall": overall,
            "food": np.clip(overall + random.integers(-1, 2, rows), 1, 5),
            "recommended": (overall + random.normal(0, 0.7, rows) > 3).astype(int),
        }
    )


def advise(frame):
    return mccf.improve(mccf.read_ratings(frame, outcomes=["recommended"]), target="recommended")


def unrecorded_notes(findings):
    return [note for note in findings.notes if "not to have been recorded" in note]


@pytest.mark.parametrize("years", [[2020, 2021], [2024], [2020, 2024]])
def test_an_unrecorded_stretch_counts_as_blank(years):
    frame = survey()
    is_unrecorded = frame["date"].dt.year.isin(years)
    frame.loc[is_unrecorded, "recommended"] = (np.arange(is_unrecorded.sum()) % 100 == 50).astype(int)  # a few strays
    findings = advise(frame)
    assert findings.trend.loc["recommended", "verdict"] == "steady"
    truth = frame.loc[~is_unrecorded, "recommended"].mean()
    assert findings.outcomes.loc["recommended", "score"] == pytest.approx(truth, abs=0.01)
    assert len(unrecorded_notes(findings)) == (2020 in years) + (2024 in years)


def test_a_real_fall_takes_the_ratings_with_it_and_is_reported():
    frame = survey()
    frame.loc[frame["date"].dt.year == 2024, ["overall", "recommended"]] = [2, 0]
    findings = advise(frame)
    assert findings.trend.loc["recommended", "verdict"] == "falling" and not unrecorded_notes(findings)


@pytest.mark.parametrize("share_kept", [1, 0.5, 0.05])
def test_an_outcome_that_was_always_recorded_is_left_alone(share_kept):
    for seed in range(5):
        frame = survey(seed)
        frame["recommended"] *= np.random.default_rng(seed + 9).random(len(frame)) < share_kept
        assert not unrecorded_notes(advise(frame))


def test_lounges_have_no_trend_from_the_years_without_recommendations():
    real_data("lounges")
    findings = mccf.improve("lounges", target="recommended")
    shares = findings.history[findings.history["measure"] == "recommended"]
    assert shares["period"].min() == "2011" and shares["score"].min() > 0.4
    assert findings.trend.loc["recommended", "before"] > 0.4
    assert "before 2011-1" in unrecorded_notes(findings)[0]
