"""The hybrid model's ranker."""

import numpy as np
import torch

import mccf
from mccf.models.hybrid.ranker import HIDDEN_UNITS, Choices, PairFeatures, gradients, logits
from mccf.models.hybrid.tastes import fit_tastes, taste_scores
from tests.helpers import ratings_frame


def test_the_rankers_gradients_and_logits_against_autograd():
    random = np.random.default_rng(0)
    shapes = {"first": (6, HIDDEN_UNITS + 1), "bias": HIDDEN_UNITS + 1, "second": HIDDEN_UNITS + 1}
    ranker = {name: random.normal(size=shape) for name, shape in shapes.items()}
    of_users, of_items, of_pairs = (random.normal(size=shape) for shape in ((5, 1), (7, 2), (5, 3, 7)))
    rows = np.array([0, 0, 2, 2, 4])  # users who share all their features but the last
    of_pairs[:, :2] = of_pairs[rows, :2]
    parts = [np.repeat(of_users[:, None], 7, 1), np.repeat(of_items[None], 5, 0), of_pairs.transpose(0, 2, 1)]
    choices = Choices(np.concatenate(parts, axis=2), random.normal(size=(5, 7)), random.random(5))

    theirs = {name: torch.tensor(array, requires_grad=True) for name, array in ranker.items()}
    units = torch.tensor(choices.features) @ theirs["first"] + theirs["bias"]
    scores = torch.cat([units[..., :HIDDEN_UNITS].relu(), units[..., HIDDEN_UNITS:]], 2) @ theirs["second"]
    picks = torch.zeros(5, dtype=torch.long)
    losses = torch.nn.functional.cross_entropy(scores + torch.tensor(choices.offsets), picks, reduction="none")
    (losses @ torch.tensor(choices.weights)).backward()
    for name, gradient in gradients(ranker, choices).items():
        np.testing.assert_allclose(gradient, theirs[name].grad, atol=1e-9)
    by_feature = of_pairs.swapaxes(0, 1)
    pairs = PairFeatures(by_feature[:2], rows, by_feature[2:])
    np.testing.assert_allclose(logits(ranker, of_users, of_items, pairs), scores.detach(), rtol=1e-5, atol=1e-5)


def test_broad_tastes_match_a_full_singular_value_decomposition():
    random = np.random.default_rng(0)
    group_of_user, group_of_item = random.integers(8, size=600), np.arange(160) % 8
    rated = random.random((600, 160)) < np.where(group_of_user[:, None] == group_of_item, 0.5, 0.01)
    roots = np.sqrt(rated.sum(axis=0) + 1)
    vectors = np.linalg.svd(rated / np.sqrt(rated.sum(axis=1, keepdims=True)) / roots)[2][:8].T
    users, items = np.nonzero(rated)
    found = taste_scores(600, users, items, fit_tastes(users, items, 160))[0]
    np.testing.assert_allclose(found, rated / roots @ vectors @ vectors.T * roots, atol=1e-4)


def test_hybrid_takes_its_ratings_from_ordinals_finished_fit(monkeypatch):
    first = mccf.compare(ratings_frame(), ["ordinal"], folds=2, progress=False).predictions()
    monkeypatch.setattr("mccf.models.ordinal.model.Ordinal._learn", None)
    second = mccf.compare(ratings_frame(), ["hybrid"], folds=2, progress=False).predictions()
    assert second["expected"].tolist() == first["expected"].tolist()
