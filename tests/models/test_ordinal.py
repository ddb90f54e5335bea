"""The parts of the ordinal model: effects, the head, levels and floors."""

import numpy as np
import pytest
import torch

from mccf.models.ordinal import head
from mccf.models.ordinal.effects import fit_effects
from mccf.models.ordinal.features import apply_floors, fit_floors
from mccf.models.ordinal.head import Levels


def test_effects_recover_planted_covariances_and_items_despite_blanks():
    random = np.random.default_rng(0)
    planted = np.array([[[0.3, 0.2], [0.2, 0.3]], [[0.4, -0.1], [-0.1, 0.2]], [[0.5, 0.25], [0.25, 0.5]]])
    users, items = np.sort(random.integers(2000, size=20_000)), random.integers(500, size=20_000)
    of_users, of_items, noise = (
        random.multivariate_normal([0, 0], c, n) for c, n in zip(planted, (2000, 500, 20_000), strict=True)
    )
    values = of_users[users] + of_items[items] + noise
    values[::3, 1] = np.nan
    effects, _, covariances = fit_effects(users, items, 500, values)
    np.testing.assert_allclose(covariances, planted, atol=0.06)
    assert np.abs(effects - of_items).mean() < 0.12


def test_the_heads_gradients_are_autograds():
    random, units = np.random.default_rng(0), head.HIDDEN_UNITS + 2
    shapes = {"first": (5, units), "first_bias": (units,), "second": (units, 3), "thresholds": (3,)}
    weights = {name: torch.tensor(random.normal(0, 0.3, shape), requires_grad=True) for name, shape in shapes.items()}
    features, targets, counts = random.normal(size=(9, 5)), random.integers(2, size=(9, 3)) * 1.0, random.random((9, 3))
    first = torch.tensor(features) @ weights["first"] + weights["first_bias"]
    logits = torch.cat([first[:, :-2].relu(), first[:, -2:]], 1) @ weights["second"] + weights["thresholds"]
    torch.nn.functional.binary_cross_entropy_with_logits(
        logits, torch.tensor(targets), torch.tensor(counts), reduction="sum"
    ).backward()
    for name, gradient in head.gradients(
        {n: w.detach().numpy() for n, w in weights.items()}, features, targets, counts
    ).items():
        np.testing.assert_allclose(gradient, weights[name].grad, atol=1e-12)


def test_a_fine_scale_has_a_probability_for_every_level():
    ratings = np.random.default_rng(0).binomial(100, 0.7, 5000).astype(float)
    levels = Levels.of(ratings, 0)
    chances = (ratings[:, None] >= levels.cuts).mean(axis=0)[None]
    values, counts = np.unique(ratings, return_counts=True)
    assert len(levels.cuts) <= 16 < len(values)
    np.testing.assert_allclose(levels.probabilities(chances)[0], counts / 5000, atol=1e-12)
    assert (levels.mean(chances).item(), levels.median(chances).item()) == (
        pytest.approx(ratings.mean()),
        np.median(ratings),
    )


def test_only_short_histories_are_raised():
    def activity(*counts):
        return np.log1p(np.array(counts, np.float32))[:, None]

    floors = fit_floors("item", activity(8, *[30] * 99))
    np.testing.assert_allclose(apply_floors("item", activity(0, 7, 8, 99), floors), activity(30, 30, 8, 99))
    # One item with one rating doesn't teach the head how to read such items.
    floors = fit_floors("item", activity(0, *[30] * 99))
    np.testing.assert_allclose(apply_floors("item", activity(0, 2, 3), floors), activity(30, 30, 3))
