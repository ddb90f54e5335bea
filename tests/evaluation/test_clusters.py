"""Tests and intervals count the luck of what is held out, and of the seed."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mccf
from mccf.evaluation.choice import find_metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.influence import Fold, Sampling, influence
from mccf.evaluation.list_scorer import ListScorer
from mccf.evaluation.significance import margin, pairwise
from mccf.experiments.head_to_head import HeadToHead
from tests.helpers import ratings_frame

CONFIG = EvalConfig(k=3)


def everyone_rates_everything(random, n_users, n_items):
    users, items = np.divmod(np.arange(n_users * n_items), n_items)
    truth = np.clip(np.round(3.4 + random.normal(0, 0.7, n_items)[items] + random.normal(0, 0.7, len(items))), 1, 5)
    return {"users": users, "items": items, "truth": truth}


def folds_of(rows, predicted, fold_of_row, seed=0):
    arrays = rows | {"overall": predicted, "expected": predicted}
    return [Fold(seed, ListScorer(arrays, np.flatnonzero(fold_of_row == fold))) for fold in np.unique(fold_of_row)]


def figure(rows, folds, metric="MAE", split="item"):
    sampling = Sampling(rows["users"].max() + 1, rows["items"].max() + 1, split)
    return influence(folds, find_metric(metric), CONFIG, sampling)


def p_value(first, second):
    return pairwise({"a": first, "b": second})["p"][0]


@pytest.mark.parametrize("split", ["item", "user"])
@pytest.mark.parametrize("folds", [1, 3, 12])
def test_equal_clusters_give_scipys_paired_t_test_however_few_a_fold_has(split, folds):
    random = np.random.default_rng(0)
    rows = everyone_rates_everything(random, 12, 12)
    clusters = rows[f"{split}s"]
    predictions = 3.4 + random.normal(0, 0.5, (2, 12))[:, clusters]
    first, second = (figure(rows, folds_of(rows, each, clusters % folds), split=split) for each in predictions)
    errors = [pd.Series(abs(each - rows["truth"])).groupby(clusters).mean() for each in predictions]
    assert p_value(first, second) == pytest.approx(stats.ttest_rel(*errors).pvalue)
    assert first.value + margin(first) == pytest.approx(stats.ttest_1samp(errors[0], 0).confidence_interval().high)


@pytest.mark.parametrize("metric", ["MAE", "NDCG", "F1", "FCP"])
def test_unequal_items_get_the_variance_of_leaving_each_out(metric):
    random = np.random.default_rng(0)
    rows = everyone_rates_everything(random, 60, 9)
    kept = random.random(540) < 1 / (1 + rows["items"] / 2)
    rows = {name: values[kept] for name, values in rows.items()}
    predicted = 3.8 + random.normal(0, 0.5, 9)[rows["items"]]
    frame = pd.DataFrame({"user": rows["users"], "truth": rows["truth"], "prediction": predicted})
    without = [mccf.score(frame[rows["items"] != item], k=3, metrics=[metric])[metric] for item in range(9)]
    expected = stats.t.isf(0.025, 8) * np.sqrt(8 * np.var(without))
    assert margin(figure(rows, folds_of(rows, predicted, rows["items"] * 0), metric)) == pytest.approx(expected)


@pytest.mark.parametrize(("metric", "runs"), [("RMSE", 200), ("NDCG", 60)])
def test_noise_for_each_item_is_seldom_called_a_difference(metric, runs):
    random = np.random.default_rng(0)
    alarms = {"item": 0, "random": 0}
    for _ in range(runs):
        rows = everyone_rates_everything(random, 40, 16)
        models = [folds_of(rows, 3.4 + random.normal(0, 0.5, 16)[rows["items"]], rows["items"] % 2) for _ in "ab"]
        for split in alarms:
            alarms[split] += p_value(*(figure(rows, folds, metric, split) for folds in models)) < 0.05
    assert alarms["item"] / runs < 0.09 and alarms["random"] / runs > 0.4


def test_where_only_the_seed_matters_the_test_is_scipys_over_seeds():
    rows = everyone_rates_everything(np.random.default_rng(0), 20, 5)
    misses = np.random.default_rng(0).uniform(0.5, 1, (2, 5))
    first, second = (
        [
            fold
            for seed, miss in enumerate(model)
            for fold in folds_of(rows, rows["truth"] + miss, rows["items"] % 2, seed)
        ]
        for model in misses
    )
    found = p_value(figure(rows, first, split="random"), figure(rows, second, split="random"))
    assert found == pytest.approx(stats.ttest_rel(*misses).pvalue)


def test_every_view_of_a_comparison_clusters_by_item():
    frame = ratings_frame(rows=40 * 12, users=40, items=12)
    results = mccf.compare(frame, ["constant", "baseline"], folds=3, split="item", progress=False)
    rows = results.predictions()
    errors = abs(rows["prediction"] - rows["truth"]).groupby([rows["item"], rows["method"]]).mean().unstack()
    expected = stats.ttest_rel(errors["constant"], errors["baseline"])
    (pair,) = results.significance("MAE").itertuples()
    assert (pair.p, pair.users, pair.clusters) == (pytest.approx(expected.pvalue), 40, 12)
    pair = HeadToHead(results._comparison, "constant", "baseline", find_metric("MAE"), results._comparison.config())
    (in_the_only_slice,) = pair.leads("item popularity")["margin"]
    assert in_the_only_slice == pytest.approx(np.ptp(expected.confidence_interval()) / 2)
    assert "paired by item, Holm" in results.to_markdown(k=[1, 3])


def test_repeats_reach_the_tests_and_their_captions():
    class Lucky(mccf.Model):
        def learn(self, ratings, context):
            return {"answer": np.random.default_rng(self.seed).uniform(1, 3)}

        def estimate(self, pairs):
            return mccf.Estimates(np.full(len(pairs), self.arrays["answer"]))

    results = mccf.compare(ratings_frame(), [Lucky(), "constant"], holdout=0.5, repeats=3, progress=False)
    by_seed = results.folds(metrics=["MAE"]).pivot(index="seed", columns="method", values="MAE")
    over_seeds = stats.ttest_rel(by_seed["Lucky"], by_seed["constant"]).confidence_interval()
    (pair,) = results.significance("MAE").itertuples()
    assert pair.high - pair.low == pytest.approx(np.ptp(over_seeds), rel=0.2)
    assert "paired by user and seed, Holm" in results.to_markdown()
