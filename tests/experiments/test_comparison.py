"""A comparison's paired tests, and what hiding methods does to them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mccf
from mccf.evaluation.metrics import METRICS
from mccf.evaluation.slices import SLICES
from mccf.experiments.head_to_head import HeadToHead
from mccf.experiments.paired_tests import margins, pair_tests
from tests.helpers import ratings_frame

FRAME = ratings_frame()
METHODS = ["constant", "baseline", "item-median", "popular"]


@pytest.fixture
def results():
    return mccf.compare(FRAME, METHODS, folds=2, progress=False)


def test_head_to_head_matches_the_predictions(results):
    frame = results.predictions("baseline")
    other = results.predictions("constant")
    frame["lead"] = (other["prediction"] - other["truth"]).abs() - (frame["prediction"] - frame["truth"]).abs()
    pair = HeadToHead(results._comparison, "baseline", "constant", METRICS["MAE"], results._comparison.config())
    by_user = frame.groupby("user")["lead"].mean()
    assert pair.wins() == (sum(by_user > 1e-9), sum(by_user.abs() <= 1e-9), sum(by_user < -1e-9))
    assert pair.overall().lead == pytest.approx(frame.groupby("fold")["lead"].mean().mean(), abs=1e-6)
    by_truth = frame.groupby(["truth", "fold"])["lead"].mean().groupby("truth").mean()
    np.testing.assert_allclose(pair.leads("true rating")["lead"], by_truth, atol=1e-6)


@pytest.mark.parametrize("metric", ["MAE", "RMSE"])
@pytest.mark.parametrize("options", [{}, {"repeats": 2}, {"split": "per-user"}])
def test_all_slices_at_once_equal_one_slice_at_a_time(metric, options):
    frame = FRAME.assign(user=FRAME["user"].where(FRAME.index % 3 > 0, "once" + FRAME.index.astype(str)))
    comparison = mccf.compare(frame, ["constant", "baseline"], folds=3, progress=False, **options)._comparison
    pair = HeadToHead(comparison, "constant", "baseline", METRICS[metric], comparison.config())
    for by in SLICES:
        pd.testing.assert_frame_equal(pair.leads(by), pair._leads_from_influences(by), atol=1e-6, rtol=1e-4)


def test_with_one_rating_a_user_the_interval_is_students():
    results = mccf.compare(FRAME.assign(user=range(len(FRAME))), ["item-median"], folds=2, progress=False)
    frame = results.predictions()
    errors = (frame["prediction"] - frame["truth"]).abs()
    low, high = stats.ttest_1samp(errors, 0).confidence_interval()
    comparison = results._comparison
    assert margins(comparison, "MAE", comparison.config())["item-median"] == pytest.approx((high - low) / 2, rel=0.01)


@pytest.mark.parametrize("hidden", [["constant"], ["baseline", "popular"], METHODS[1:]])
def test_hiding_methods_gives_what_comparing_the_rest_gives(results, hidden):
    rest = [method for method in METHODS if method not in hidden]
    expected = mccf.compare(FRAME, rest, folds=2, progress=False)
    visible = results._comparison.without([*hidden, "no such method"])
    assert [spec.name for spec in visible.experiment.methods] == rest
    assert mccf.Results(visible).to_markdown() == expected.to_markdown()

    pairs = pair_tests(visible, "NDCG", visible.config())
    pd.testing.assert_frame_equal(pairs, expected.significance("NDCG"), check_dtype=False)
    assert list(margins(visible, "NDCG", visible.config())) == rest


def test_hiding_methods_repeats_no_tests(results, monkeypatch):
    comparison = results._comparison
    pair_tests(comparison, "MAE", comparison.config())
    monkeypatch.setattr("mccf.experiments.paired_tests.influence", lambda *_: pytest.fail("It was worked out again."))
    assert len(pair_tests(comparison.without(["constant"]), "MAE", comparison.config())) == 1
    assert comparison.without(["constant"]) is comparison.without(["constant"])
