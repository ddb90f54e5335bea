from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import mccf
from mccf.evaluation.run import Run
from tests.helpers import ratings_frame
from tests.inline_jobs import running_inline

FRAME = pd.DataFrame({"user": list("aaab"), "truth": [5, 1, 3, 4], "prediction": [2, 4, 3, 4]})


@dataclass
class Power(mccf.RatingMetric):
    exponent: float = 1

    def loss(self, truth, prediction):
        return abs(truth - prediction) ** self.exponent


class HitsOverK(mccf.UserMetric):
    label = "Hits over K"

    def per_user(self, truth, score, config):
        return (truth[: config.k] >= config.threshold).sum() / config.k


class Found(mccf.Metric):
    needs_catalogue = True

    def terms(self, fold, config):
        return fold.users, fold.arrays["ranks"] <= config.k, np.ones(len(fold.users))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with running_inline(tmp_path_factory.mktemp("own")):
        return mccf.compare(ratings_frame(), ["item-median", "baseline", "popular"], 2, top_n=True, progress=False)


def test_a_loss_of_ones_own_gives_what_the_built_in_one_does(results):
    table = results.table(metrics=["MAE", Power()])
    for suffix in ("", "_std", "_n"):
        np.testing.assert_array_equal(table[f"Power{suffix}"], table[f"MAE{suffix}"])
    pd.testing.assert_frame_equal(results.significance(Power()), results.significance("MAE"))
    assert results.to_markdown(metrics=[Power()]).count("**") == results.to_markdown(metrics=["MAE"]).count("**") > 0


def test_a_metric_changed_between_calls_is_worked_out_again(results):
    metric = Power()
    results.table(metrics=[metric])
    metric.exponent = 2
    errors = results.predictions("baseline").eval("square = (truth - prediction) ** 2").groupby("fold")["square"]
    assert results.table(metrics=[metric]).loc["baseline", "Power"] == pytest.approx(errors.mean().mean())


def test_a_users_items_come_best_first_and_none_leaves_the_user_out():
    class First(mccf.UserMetric):
        def per_user(self, truth, score, config):
            return truth[0] if len(truth) > 1 else None

    assert mccf.score(FRAME, metrics=[First()]) == {"First": 1, "First_n": 1}
    assert mccf.score(FRAME, k=2, min_items=2, metrics=[HitsOverK()]) == {"HitsOverK": 0, "HitsOverK_n": 1}


def test_the_order_of_rows_does_not_break_ties():
    frame = pd.DataFrame({"user": np.repeat(range(2000), 2), "truth": [5, 1] * 2000, "prediction": 3})
    assert mccf.score(frame, k=1, metrics=[HitsOverK()])["HitsOverK"] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("metric", [HitsOverK(), Found()])
def test_every_output_takes_it(results, metric, tmp_path):
    view = {"k": 90, "threshold": 3}  # past the longest list, where these still change
    means = results.table(metrics=[metric], **view)[metric.name]
    folds = results.folds(metrics=["MAE", metric], **view)
    np.testing.assert_allclose(folds.groupby("method", sort=False)[metric.name].mean(), means)
    pair = results.significance(metric, **view).iloc[0]
    assert pair["difference"] == pytest.approx(means[pair["a"]] - means[pair["b"]])
    report = results.report(tmp_path / "r.html", metrics=[metric], **view).read_text(encoding="utf-8")
    for text in (results.to_markdown(metrics=[metric], **view), results.to_latex(metrics=[metric], **view), report):
        assert metric.label in text and f"{means.iloc[0]:.4f}" in text


def made(base, **members):
    return type("Mine", (base,), members)()


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("mea", "Unknown metric"),
        (Power, r"instance of the metric, Power\(\)"),
        (len, "instance of mccf.Metric"),
        ("MAE", "Two columns"),
        ("coverage", "top_n="),
        (made(mccf.Metric), "must define terms"),
        (made(mccf.RatingMetric), "must define loss"),
        (made(mccf.Metric, measure=lambda self, fold, config: (1, 1)), "testable = False"),
        (made(mccf.Metric, measure=lambda self, fold, config: 1, testable=False), "two numbers"),
        (made(mccf.Metric, terms=lambda self, fold, config: fold.truth), "three arrays"),
        (made(mccf.Metric, terms=lambda self, fold, config: (fold.truth,) * 3), "user codes"),
        (made(mccf.UserMetric, per_user=lambda self, truth: 1), r"per_user\(self, truth, score, config\)"),
        (made(mccf.UserMetric, per_user=lambda self, truth, score, config: truth), "one number"),
        (made(mccf.RatingMetric, loss=lambda self, truth, prediction: 1.0), "for each rating"),
        (made(mccf.RatingMetric, loss=lambda self, truth, prediction: truth * np.nan), "NaN"),
        (made(Power, name="folds"), "Two columns"),
        (made(Power, depends_on=["K"]), "Did you mean 'k'"),
        (made(Power, reads="truth"), "reads"),
    ],
)
def test_a_malformed_metric_is_refused(metric, message):
    with pytest.raises(mccf.MccfError, match=message):
        mccf.score(FRAME, metrics=["MAE", metric])


def test_no_test_is_made_of_another_figure_than_the_tables(results):
    with pytest.raises(mccf.MccfError, match="don't add up"):
        results.significance(made(Power, measure=lambda self, fold, config: (9, 1)))
    with pytest.raises(mccf.MccfError, match="no significance test"):
        results.significance(made(Power, testable=False))


def test_a_metric_cannot_change_the_stored_predictions(results):
    with pytest.raises(ValueError, match="read-only"):
        results.table(metrics=[made(mccf.RatingMetric, loss=lambda self, truth, prediction: prediction.fill(0))])


def test_scores_order_the_lists_and_leave_the_errors_alone(results):
    runs = results._comparison.runs
    scored = [Run(run.header, run.arrays | {"score": 10 * run.arrays["truth"]}) for run in runs["baseline"]]
    both = mccf.Results(replace(results._comparison, runs=runs | {"baseline": scored}))
    row = both.table().loc["baseline"]
    assert row[["FCP", "NDCG"]].tolist() == [1, 1]
    assert row[["MAE", "RMSE"]].tolist() == results.table().loc["baseline", ["MAE", "RMSE"]].tolist()
    frame = both.predictions()
    assert frame.query("method != 'baseline'").eval("score == expected").all()
    assert "score" not in both.predictions("item-median")
    assert mccf.score(frame.query("method == 'baseline' and fold == 1"))["FCP"] == 1
