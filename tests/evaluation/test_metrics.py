import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

import mccf
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.list_scorer import ListScorer
from mccf.evaluation.metrics import METRICS
from mccf.evaluation.run import criteria_mae

NAN = math.nan


def frame_of(text):
    rows = [(user, *map(float, cell.split(":"))) for user, own in enumerate(text.split("/")) for cell in own.split()]
    return pd.DataFrame(rows, columns=["user", "truth", "prediction"])


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("5:3 1:3", {}, {"MRR": 0.75, "MAP": 0.75, "NDCG": 0.8155, "FCP": 0.5}),
        ("1:3 5:3", {"protocol": "paper"}, {"MRR": 0.75, "MAP": 0.75, "NDCG": 0.8155, "FCP": 0}),
        ("5:4 1:4 1:4", {"k": 1}, dict.fromkeys(["precision", "recall", "MRR", "MAP"], 1 / 3)),
        ("5:5 1:4.5 / 5:2", {}, {"precision": 0.5, "recall": 0.5, "precision_n": 1, "recall_n": 2}),
        ("5:5 1:4.5 / 5:2", {"protocol": "paper"}, {"precision": 0.75, "recall": 0.5}),
        ("5:5 / 4:1 / 1:3", {}, dict.fromkeys(["MAP", "MRR", "NDCG", "FCP"], NAN)),
        ("5:5 / 4:1 / 1:3", {"protocol": "paper"}, {"MAP": 1, "MRR": 1, "FCP": NAN}),
        (
            "1:5 5:4 2:3 4:2",
            {},
            {"MRR": 0.5, "MAP": 0.5, "NDCG": 0.6509, "FCP": 1 / 3, "precision": 0.5, "recall": 0.5},
        ),
    ],
)
def test_worked_cases(text, options, expected):
    scores = mccf.score(frame_of(text), **options)
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=5e-5, nan_ok=True)


def test_a_nan_prediction_is_an_error_that_says_how_many():
    with pytest.raises(mccf.MccfError, match="2 of 3"):
        mccf.score(frame_of("5:nan 4:4 / 3:nan"))


def one_order(ranked, config):
    relevant = [truth >= config.threshold for truth, _ in ranked]
    given_out = [
        hit for hit, (_, predicted) in zip(relevant[: config.k], ranked, strict=False) if predicted >= config.threshold
    ]
    ranks, wanted, nothing = (
        [r for r, hit in enumerate(relevant[: config.k], 1) if hit],
        sum(relevant),
        1 if config.protocol == "paper" else NAN,
    )
    scores = {
        "precision": np.mean(given_out) if given_out else nothing,
        "recall": sum(given_out) / wanted if wanted else nothing,
    }
    if wanted and (config.protocol == "paper" or wanted < len(ranked)):
        scores["MAP"] = sum(n / rank for n, rank in enumerate(ranks, 1)) / min(config.k, wanted)
        scores["MRR"] = 1 / ranks[0] if ranks else 0
        scores["NDCG"] = sum(1 / math.log2(r + 1) for r in ranks) / sum(
            1 / math.log2(r + 2) for r in range(min(config.k, wanted))
        )
    return scores


def brute_force(users, config):
    """Average each user over every order that their predictions allow."""
    errors = np.array([truth - predicted for own in users for truth, predicted in own])
    per_user, pairs = [], []
    for own in (own for own in users if len(own) >= config.min_items):
        orders = [
            order for order in itertools.permutations(own) if all(a[1] >= b[1] for a, b in itertools.pairwise(order))
        ]
        per_user.append(pd.DataFrame([one_order(order, config) for order in orders]).mean())
        pairs += [
            (a[1] > b[1]) + (a[1] == b[1]) / 2 * (config.protocol == "standard")
            for a in own
            for b in own
            if a[0] > b[0]
        ]
    scores = pd.DataFrame(per_user, columns=["precision", "recall", "MAP", "MRR", "NDCG"]).mean().to_dict()
    p, r = scores["precision"], scores["recall"]
    scores |= {f"F{b}": 0 if p == r == 0 else (1 + b * b) * p * r / (b * b * p + r) for b in (1, 2)}
    return scores | {
        "MAE": np.abs(errors).mean(),
        "RMSE": np.sqrt((errors**2).mean()),
        "FCP": np.mean(pairs) if pairs else NAN,
    }


USERS = st.lists(
    st.lists(st.tuples(st.integers(1, 5), st.sampled_from([2, 3.5, 4, 4.5])), min_size=1, max_size=5),
    min_size=1,
    max_size=5,
)
CONFIGS = st.builds(
    EvalConfig,
    st.integers(1, 6),
    st.sampled_from([3, 4, 4.5]),
    st.sampled_from(["standard", "paper"]),
    st.integers(1, 3),
)


@given(USERS, CONFIGS)
def test_against_brute_force(users, config):
    frame = pd.DataFrame(
        [(u, *pair) for u, own in enumerate(users) for pair in own], columns=["user", "truth", "prediction"]
    )
    scores = mccf.score(frame.sample(frac=1, random_state=0), **vars(config))
    expected = brute_force(users, config)
    assert {name: scores[name] for name in expected} == pytest.approx(expected, nan_ok=True)
    truth, predicted = (frame[name].to_numpy(float) for name in ("truth", "prediction"))
    scorer = ListScorer({"users": frame["user"].to_numpy(), "truth": truth, "expected": predicted})
    for name in ("precision", "recall", "FCP", "MAP", "MRR", "NDCG"):  # the per-user parts that significance reads
        _, values, counts = METRICS[name].terms(scorer, config)
        assert counts.sum() == scores[f"{name}_n"] and values.sum() == pytest.approx(
            np.nan_to_num(scores[name]) * counts.sum()
        )


def test_long_lists_against_scikit_learn_and_all_pairs():
    random = np.random.default_rng(0)
    truth, predicted = random.uniform(1, 5, (4, 300)), random.integers(40, size=(4, 300)) / 8
    scores = mccf.score(
        pd.DataFrame({"user": np.repeat(range(4), 300), "truth": truth.ravel(), "prediction": predicted.ravel()}), k=70
    )
    assert scores["NDCG"] == pytest.approx(ndcg_score(truth >= 4, predicted, k=70))
    above, gap = truth[:, :, None] > truth[:, None], predicted[:, :, None] - predicted[:, None]
    assert scores["FCP"] == pytest.approx((np.sign(gap[above]).mean() + 1) / 2)


def test_blocks_of_users_change_nothing(monkeypatch):
    frame = pd.DataFrame(
        np.random.default_rng(0).integers(1, [90, 6, 6], (400, 3)), columns=["user", "truth", "prediction"]
    )
    whole = mccf.score(frame, k=3)
    monkeypatch.setattr("mccf.evaluation.list_scorer._BLOCK_ROWS", 7)
    assert mccf.score(frame, k=3) == pytest.approx(whole)


def test_unrated_cells_count_in_no_criterions_error():
    figures = criteria_mae(np.array([[1, NAN], [3, NAN], [NAN, NAN]]), np.full((3, 2), 2.5))
    assert figures[0] == (1, 2) and math.isnan(figures[1].value)
