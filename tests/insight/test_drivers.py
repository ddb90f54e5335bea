"""Importances and gains, against regressions, planted weights and simulated surveys."""

import tracemalloc
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.linalg import sqrtm
from sklearn.linear_model import LinearRegression

import mccf
from benchmarks import honesty
from benchmarks.honesty import CRITERIA, advise, stars, survey
from mccf.data.datasets.demo import make_demo

FRAME = survey(np.random.default_rng(1), 400)


def table_of(frame, **question):
    return advise(frame, **question).table.set_index("criterion")


def test_importance_recovers_the_demos_planted_weights():
    weights = make_demo().weights
    importance = mccf.improve("demo").table.set_index("criterion")["importance"]
    assert importance.corr(weights) > 0.97 and importance.sum() == pytest.approx(1)
    assert (importance.idxmax(), importance.idxmin()) == (weights.idxmax(), weights.idxmin())


def test_importance_is_johnsons_relative_weight():
    scores = stats.zscore(FRAME[["overall", *CRITERIA]].to_numpy())
    root = sqrtm(FRAME[CRITERIA].corr())
    weights = root**2 @ np.linalg.lstsq(scores[:, 1:] @ np.linalg.inv(root), scores[:, 0])[0] ** 2
    np.testing.assert_allclose(table_of(FRAME).loc[CRITERIA, "importance"], weights / weights.sum(), atol=1e-9)


def test_importance_is_close_to_the_mean_over_orders_of_entry():
    def explained(names):
        return (
            LinearRegression().fit(FRAME[names], FRAME["overall"]).score(FRAME[names], FRAME["overall"]) if names else 0
        )

    shares = pd.Series(0.0, CRITERIA)
    for order in map(list, permutations(CRITERIA)):
        shares[order] += np.diff([explained(order[:count]) for count in range(5)])
    np.testing.assert_allclose(table_of(FRAME).loc[CRITERIA, "importance"], shares / shares.sum(), atol=0.01)


def test_gains_and_the_explained_share_are_a_regressions():
    fitted = LinearRegression().fit(FRAME[CRITERIA], FRAME["overall"])
    findings = advise(FRAME)
    np.testing.assert_allclose(table_of(FRAME).loc[CRITERIA, "gain"], fitted.coef_, atol=1e-9)
    assert findings.explained == pytest.approx(fitted.score(FRAME[CRITERIA], FRAME["overall"]))
    assert findings.explained_low < findings.explained < findings.explained_high


def test_noise_seldom_gets_advice_and_a_planted_driver_is_found():
    assert honesty.advice_on_noise(200) <= 0.08
    assert honesty.driver_found(40) >= 0.9


@pytest.mark.parametrize(
    ("size", "blanks", "each"),
    [(200, honesty.no_blanks, 1), (200, honesty.no_blanks, 5), (150, honesty.blank_at_random, 1)],
)
def test_intervals_cover_the_truth(size, blanks, each):
    for name, share in honesty.coverage(100, size, blanks, each).items():
        assert 0.88 <= share <= 0.99, name  # wide, for so few surveys


@pytest.mark.parametrize("size", [4_000, 40_000])
def test_blanks_that_follow_the_rating_bias_no_gain_and_are_pointed_out(size):
    random = np.random.default_rng(0)
    whole = survey(random, size)
    findings = advise(honesty.blank_if_unhappy(whole, random))
    table = findings.table.set_index("criterion").loc[CRITERIA]
    np.testing.assert_allclose(table["gain"], table_of(whole).loc[CRITERIA, "gain"], atol=2.5 / np.sqrt(size))
    assert any("Those who skip" in note and "lower" in note for note in findings.notes)


def test_large_data_gets_the_textbooks_interval():
    frame = survey(np.random.default_rng(0), 30_000)
    design = frame[CRITERIA].assign(one=1).to_numpy()
    parts = (
        np.linalg.pinv(design) * (frame["overall"] - design @ np.linalg.lstsq(design, frame["overall"])[0]).to_numpy()
    )
    table = table_of(frame).loc[CRITERIA]
    np.testing.assert_allclose(table["gain_high"] - table["gain"], 1.96 * np.linalg.norm(parts, axis=1)[:4], rtol=0.15)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("power", lambda frame: frame["overall"].where(frame.index < 8), "Too few answers"),
        ("would_recommend", lambda frame: frame["overall"], "An outcome"),
    ],
)
def test_a_column_that_would_mislead_is_set_apart_and_disturbs_no_other(name, values, reason):
    ratings = mccf.read_ratings(FRAME.assign(**{name: values}), criteria=[*CRITERIA, name])
    findings = mccf.improve(ratings)
    table = findings.table.set_index("criterion")
    assert table.loc[name, "note"].startswith(reason) and table.loc[name, ["importance", "gain"]].isna().all()
    assert name not in findings.first and any(reason in note for note in findings.notes)
    pd.testing.assert_frame_equal(table.drop(name), table_of(FRAME))


def test_a_criterion_that_goes_against_the_rating_only_beside_the_others_is_never_first():
    random = np.random.default_rng(0)
    food, other, noise = random.normal(size=(3, 500))
    queue = 0.7 * food + 0.7 * other
    frame = pd.DataFrame({"overall": food - 0.5 * queue + 0.4 * noise, "food": food, "queue": queue}).apply(stars)
    assert frame.corr().loc["overall", "queue"] > 0
    assert table_of(frame).loc["queue", "gain"] < 0 and advise(frame).first == ["food"]


def test_equal_drivers_are_named_together_and_twins_share_their_credit():
    equal = advise(survey(np.random.default_rng(0), 150, np.array([0.35, 0.35, 0.35, 0]), halo=0))
    assert sorted(equal.first) == ["decor", "food", "service"] and "can't be told apart" in equal.advice
    twins = advise(FRAME.assign(taste=FRAME["food"]))
    assert twins.table.set_index("criterion").loc[["food", "taste"], "importance"].std() < 1e-6
    assert {"food", "taste"} <= set(twins.first)


def test_a_slope_that_rests_on_two_answers_has_a_wide_interval():
    frame = FRAME.assign(spa=5)
    frame.loc[:1] = frame.loc[[0, 0]].assign(spa=4, user=[0, 1]).to_numpy()
    row = table_of(frame).loc["spa"]
    assert row["gain_high"] - row["gain_low"] > 1.5


def test_a_constant_criterion_has_no_share():
    table = table_of(FRAME.assign(spa=5))
    assert table.loc["spa", "importance"] == 0 and "same answer" in table.loc["spa", "note"]


def test_many_criteria_take_little_memory():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(stars(random.normal(size=(1_000, 200)))).add_prefix("q")
    ratings = mccf.read_ratings(frame.assign(overall=frame["q7"]), criteria=list(frame))
    tracemalloc.start()
    first = mccf.improve(ratings).first
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert first == ["q7"] and peak < 100e6
