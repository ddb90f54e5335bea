import numpy as np
import pytest
from scipy import stats

from mccf.evaluation.choice import choose_metrics, find_metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.influence import Fold, Influence, Sampling, influence
from mccf.evaluation.list_scorer import ListScorer
from mccf.evaluation.significance import holm, pairwise, student

CONFIG = EvalConfig(k=3)
METRICS = choose_metrics(None, top_n=False)


def scorer(users, truth, predicted):
    return ListScorer({"users": users, "truth": truth, "overall": predicted, "expected": predicted})


def two_methods(random, n_users, noise):
    """Errors are shared within a user, so a test that treated ratings as independent would be too sure."""
    users = np.repeat(np.arange(n_users), random.integers(1, 12, n_users))
    truth = random.integers(1, 6, len(users)).astype(float)
    return (
        users,
        truth,
        [truth + random.normal(0, 1, n_users)[users] + random.normal(0, own, len(users)) for own in noise],
    )


def compared(users, truth, predictions, metric, folds):
    influences = {
        str(index): influence(
            [Fold(0, scorer(users[f], truth[f], own[f])) for f in folds],
            find_metric(metric),
            CONFIG,
            Sampling(users.max() + 1),
        )
        for index, own in enumerate(predictions)
    }
    return {name: values[0] for name, values in pairwise(influences).items()}


def test_intervals_match_a_bootstrap_by_user():
    random = np.random.default_rng(0)
    users, truth, predictions = two_methods(random, 400, (1.0, 1.3))
    fold_of, rows_of = (
        random.integers(2, size=len(users)),
        np.split(np.arange(len(users)), np.flatnonzero(np.diff(users)) + 1),
    )

    def differences(drawn):
        rows = np.concatenate([rows_of[user] for user in drawn])
        copies = np.repeat(np.arange(len(drawn)), [len(rows_of[user]) for user in drawn])
        scorers = [
            [scorer(copies[f], truth[rows][f], own[rows][f]) for f in (fold_of[rows] == 0, fold_of[rows] == 1)]
            for own in predictions
        ]
        first, second = np.mean([[[f.measure(m, CONFIG).value for m in METRICS] for f in own] for own in scorers], 1)
        return first - second

    spreads = np.std([differences(random.integers(400, size=400)) for _ in range(400)], axis=0)
    for metric, difference, spread in zip(METRICS, differences(range(400)), spreads, strict=True):
        ours = compared(users, truth, predictions, metric, [fold_of == 0, fold_of == 1])
        assert ours["difference"] == pytest.approx(difference)
        assert (ours["high"] - ours["low"]) / 2 == pytest.approx(1.96 * spread, rel=0.12), metric


@pytest.mark.parametrize("metric", ["MAE", "F1", "NDCG"])
def test_equal_methods_are_called_different_about_5_percent_of_the_time(metric):
    random = np.random.default_rng(1)
    alarms = [compared(*two_methods(random, 120, (1, 1)), metric, [slice(None)])["p"] < 0.05 for _ in range(600)]
    assert 0.03 < np.mean(alarms) < 0.075


def test_a_method_cannot_be_told_from_itself():
    users, truth, (own,) = two_methods(np.random.default_rng(0), 50, [1])
    assert compared(users, truth, [own, own], "MAE", [slice(None)])["p"] == 1


@pytest.mark.parametrize("freedom", [3, 30, 5000])
def test_students_t(freedom):
    t = np.array([0, 1, 2, 3.5])
    p, reach = student(t, np.full(4, float(freedom)))
    np.testing.assert_allclose(p, 2 * stats.t.sf(t, freedom), rtol=1e-10)
    np.testing.assert_allclose(reach, stats.t.isf(0.025, freedom), rtol=1e-10)


def test_holm_leaves_undefined_tests_out():
    np.testing.assert_allclose(holm(np.array([0.02, np.nan, 0.6, 0.001])), [0.04, np.nan, 0.6, 0.003])


def test_each_of_many_pairs_is_a_one_sample_t_test_over_the_users_that_either_counts():
    random, n_users = np.random.default_rng(0), 9_000
    counted = random.random((4, n_users)) < np.array([[0.9], [0.5], [0.01], [0.01]])
    noise = np.where(counted, random.normal(size=n_users) + random.normal(size=counted.shape), np.nan)
    parts = np.nan_to_num(noise - np.nanmean(noise, axis=1, keepdims=True)) / n_users
    found = pairwise({i: Influence(0.005 * i, parts[i], counted[i], counted[i], {}) for i in range(4)})
    for a, b, users, p in zip(found["a"], found["b"], found["users"], found["p_unadjusted"], strict=True):
        either = counted[a] | counted[b]
        sample = 0.005 * (a - b) + either.sum() * (parts[a] - parts[b])[either]
        assert (users, p) == (either.sum(), pytest.approx(stats.ttest_1samp(sample, 0).pvalue, rel=1e-8))


@pytest.mark.parametrize("protocol", ["standard", "paper"])
@pytest.mark.parametrize("metric", ["precision", "recall", "F1", "NDCG"])
def test_a_test_counts_only_the_users_that_the_metric_counts(metric, protocol):
    random = np.random.default_rng(0)
    users = np.repeat(np.arange(60), random.integers(1, 4, 60))
    truth, predicted = random.integers(1, 6, (2, len(users))).astype(float)

    def is_counted(user):
        relevant = truth[users == user] >= 4
        if metric == "NDCG":
            return relevant.any() and (protocol == "paper" or not relevant.all())
        has = {"precision": (predicted[users == user] >= 4).any(), "recall": relevant.any()}
        return protocol == "paper" or (any(has.values()) if metric == "F1" else has[metric])

    found = influence(
        [Fold(0, scorer(users, truth, predicted))], find_metric(metric), EvalConfig(protocol=protocol), Sampling(60)
    )
    assert found.counted.tolist() == [is_counted(user) for user in range(60)]
