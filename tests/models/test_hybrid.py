"""The hybrid model's ranker."""

import numpy as np
import torch

from mccf.models.hybrid.ranker import HIDDEN_UNITS, Choices, gradients, logits


def test_the_rankers_gradients_and_logits_against_autograd():
    random = np.random.default_rng(0)
    shapes = {"first": (6, HIDDEN_UNITS + 1), "bias": HIDDEN_UNITS + 1, "second": HIDDEN_UNITS + 1}
    ranker = {name: random.normal(size=shape) for name, shape in shapes.items()}
    of_users, of_items, of_pairs = (random.normal(size=shape) for shape in ((5, 1), (7, 2), (5, 3, 7)))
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
    np.testing.assert_allclose(
        logits(ranker, of_users, of_items, of_pairs.swapaxes(0, 1)), scores.detach(), rtol=1e-5, atol=1e-5
    )
