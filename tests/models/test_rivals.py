"""The opt-in rivals, each against another way to the same answer."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import Ridge

import mccf
from mccf import machine
from mccf.models.cost import check_can_fit
from mccf.models.registry import DEFAULT_METHODS, METHODS, model_class
from tests.helpers import ratings_frame

RIVALS = ["multi-task", "tensor", "criteria-knn", "ease", "ca-gf", "lightgcn", "cpa-lgc"]
COLUMNS = ["overall", "food", "rooms"]  # as `learn` gets them
FRAME = ratings_frame(rows=300, users=30, items=20)
WITH_BLANKS = FRAME.assign(food=FRAME["food"].mask(FRAME.index % 3 == 0))


def tastes():
    """Each user likes one of two kinds of item, and mostly picks that kind. No bias can tell."""
    random = np.random.default_rng(0)
    agrees = np.arange(200)[:, None] % 2 == np.arange(40) % 2
    user, item = np.nonzero(random.random(agrees.shape) < np.where(agrees, 0.7, 0.3))
    stars = np.clip(np.round(2 + 2 * agrees[user, item] + random.normal(0, 0.5, (3, len(user)))), 1, 5)
    frame = pd.DataFrame({"user": user, "item": item, **dict(zip(COLUMNS, stars, strict=True))})
    held = random.random(len(frame)) < 0.2
    return frame[~held], frame[held]


def test_they_are_opt_in_and_can_be_tuned():
    assert [name for name in METHODS if name not in DEFAULT_METHODS] == RIVALS
    assert len({method.colour for method in METHODS.values()}) == len(METHODS)
    for name in RIVALS:
        for setting, span in model_class(name).Options.search_space(name).items():
            default = getattr(mccf.make_model(name).settings, setting)
            assert default in span["choices"] if "choices" in span else span["low"] <= default <= span["high"]


@pytest.mark.parametrize("name", RIVALS[:3])
def test_they_find_tastes_that_the_baseline_cannot(name):
    train, test = tastes()
    error, baseline = (
        np.abs(model.fit(train).predict(test["user"], test["item"])["overall"] - test["overall"].to_numpy()).mean()
        for model in (mccf.make_model(name), mccf.make_model("baseline"))
    )
    assert error < 0.7 * baseline


@pytest.mark.parametrize("power", [0, 2])
def test_ease_against_a_ridge_regression_for_each_item(power):
    x = (FRAME.pivot(index="user", columns="item", values="overall") / 5).map(lambda v: v**power if v > 0 else 0.0)
    model = mccf.make_model("ease", ridge=7, rating_power=power).fit(FRAME)
    listed = model.recommend(x.index, k=99, include_rated=True).pivot(index="user", columns="item", values="score")
    for item in x:
        others = x.drop(columns=item)
        expected = Ridge(alpha=7, fit_intercept=False).fit(others, x[item]).predict(others)
        np.testing.assert_allclose(listed.loc[x.index, item], expected, atol=1e-5)


def test_ease_counts_a_repeat_once_and_gives_strangers_the_popular_items():
    once, twice = (mccf.make_model("ease").fit(frame) for frame in (FRAME, pd.concat([FRAME, FRAME[:50]])))
    np.testing.assert_array_equal(once.arrays["weights"], twice.arrays["weights"])
    assert once.recommend("new")["item"].equals(mccf.make_model("popular").fit(FRAME).recommend("new")["item"])


def ridge_biases(frame, column, user_penalty, item_penalty):
    """The mean, and each user's and item's bias, from one regression on indicators."""
    rated = frame.dropna(subset=column)
    sides = [
        pd.get_dummies(rated[side]) / penalty**0.5 for side, penalty in [("user", user_penalty), ("item", item_penalty)]
    ]
    mean = rated[column].mean()
    slopes = Ridge(alpha=1, fit_intercept=False).fit(np.hstack(sides), rated[column] - mean).coef_
    of_users, of_items = np.split(slopes, [sides[0].shape[1]])
    return (
        mean,
        pd.Series(of_users / user_penalty**0.5, sides[0].columns),
        pd.Series(of_items / item_penalty**0.5, sides[1].columns),
    )


@pytest.mark.parametrize(
    ("distance", "centred", "k"), [("manhattan", False, 3), ("euclidean", True, 5), ("chebyshev", False, 99)]
)
def test_criteria_knn_against_brute_force(distance, centred, k):
    noise = np.random.default_rng(0).uniform(0, 0.5, (len(FRAME), 3))  # so that no two neighbours tie
    frame = WITH_BLANKS.assign(**(WITH_BLANKS[COLUMNS] * 0.8 + 0.2 + noise))
    settings = {"amplification": 2, "shrinkage": 4, "damping": 0.1, "user_penalty": 10, "item_penalty": 15}
    model = mccf.make_model("criteria-knn", k=k, distance=distance, centred=centred, **settings)
    model.fit(mccf.read_ratings(frame, scale=(1, 5)))

    mean, of_users, of_items = ridge_biases(frame, "overall", 10, 15)
    profiles = frame.set_index(["user", "item"])[COLUMNS]
    if centred:
        biases = pd.DataFrame({column: ridge_biases(frame, column, 10, 15)[1] for column in COLUMNS})
        profiles = profiles.sub(biases, level="user")
    norm = {"manhattan": np.nanmean, "chebyshev": np.nanmax, "euclidean": lambda gaps: np.nanmean(gaps**2) ** 0.5}

    def similarity(user, other):
        gaps = (profiles.loc[user] - profiles.loc[other]).dropna(how="all").abs().to_numpy()
        return len(gaps) and len(gaps) / (len(gaps) + 4) / (1 + np.mean([norm[distance](row) for row in gaps])) ** 2

    for user in ["3", "17"]:
        similarities = pd.Series({other: similarity(user, other) for other in of_users.index})
        expected = {}
        for item, rows in frame.set_index("user").groupby("item"):
            nearest = similarities[rows.index].nlargest(k)
            residuals = (rows["overall"] - mean - of_users - of_items[item])[nearest.index]
            expected[item] = mean + of_users[user] + of_items[item] + nearest @ residuals / (0.1 + nearest.sum())
        listed = model.recommend(user, k=99, include_rated=True).set_index("item").loc[list(expected)]
        for way in ("score", "expected"):
            np.testing.assert_allclose(listed[way], list(expected.values()), atol=1e-4)


@pytest.mark.parametrize("frame", [FRAME, WITH_BLANKS], ids=["whole", "with blanks"])
def test_tensor_ends_where_autograd_finds_no_slope(frame):
    ratings = mccf.read_ratings(frame)
    settings = {"penalty": 1, "user_penalty": 2, "item_penalty": 4, "criteria_share": 0.6}
    model = mccf.make_model("tensor", n_factors=2, sweeps=600, **settings).fit(ratings)
    names = ["user_biases", "item_biases", "user_factors", "item_factors", "slice_factors"]
    a, b, p, q, w = (torch.tensor(model.arrays[name], requires_grad=True) for name in names)
    rows = ratings.to_frame()
    truth = torch.tensor(rows[COLUMNS].to_numpy(float))
    cube = truth.nanmean(0) + a[:, None] + b[None] + torch.einsum("uf,if,cf->uic", p, q, w)
    predicted = cube[ratings.users.tolist(), ratings.items.tolist()]
    errors = torch.where(truth.isnan(), 0, predicted - truth.nan_to_num())
    shares = torch.tensor([0.4, 0.3, 0.3], dtype=torch.float64)
    by_slice = errors.square().sum(0) + 2 * a.square().sum(0) + 4 * b.square().sum(0)
    (by_slice @ shares + p.square().sum() + q.square().sum()).backward()

    assert p.abs().max() > 0.3 and max(weights.grad.abs().max() for weights in (a, b, p, q)) < 1e-3
    if frame is FRAME:  # the only slope left in w is the one that would lengthen it
        cosines = torch.cosine_similarity(w.grad, shares[:, None] * w, dim=0)
        np.testing.assert_allclose(cosines.detach(), -1, atol=1e-6)
    actual = model.predict(rows["user"], rows["item"])[COLUMNS]
    np.testing.assert_allclose(actual, predicted.detach().clip(1, 5), atol=1e-6)


@pytest.mark.parametrize("layers", [(8,), ()])
def test_multi_task_lists_by_its_predictions_at_any_depth(layers):
    listed = mccf.make_model("multi-task", layers=layers, max_epochs=3).fit(WITH_BLANKS).recommend(["3", "new"])
    np.testing.assert_allclose(listed["score"].clip(1, 5), listed["expected"], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "memory", "columns", "words"),
    [
        ("ease", 10**10, {"user": "u", "item": range(60_000)}, r"60,000 items.* 86 GB"),
        ("ease", 10**15, {"user": "u", "item": range(60_000)}, "limit is an hour.*graph-filter"),
        ("criteria-knn", 10**15, {"user": range(700_000), "item": "i"}, "limit is an hour.*700,000"),
    ],
)
def test_huge_inputs_are_refused_with_the_cause(name, memory, columns, words, monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: memory)
    ratings = mccf.read_ratings(pd.DataFrame(columns | {"overall": 4, "rooms": 4}), criteria=["rooms"])
    with pytest.raises(mccf.MccfError, match=words):
        check_can_fit(mccf.make_model(name), ratings)
