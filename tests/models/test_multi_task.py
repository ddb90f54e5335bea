"""The multi-task network's gradients."""

import numpy as np
import pytest
import torch

from mccf.models.rivals.multi_task import Examples, loss_and_gradients, new_network


@pytest.mark.parametrize("layers", [(6, 5), ()])
def test_multi_tasks_gradients_against_autograd(layers):
    random = np.random.default_rng(0)
    shapes = new_network((7, 5), 4, layers, 3, seed=0)
    network = {name: random.normal(size=weights.shape) for name, weights in shapes.items()}
    importance = (random.random((30, 3)) < 0.7) * np.array([0.5, 0.25, 0.25])
    batch = Examples(random.integers(6, size=(2, 30)), random.normal(size=(30, 3)), importance)
    ridges = random.random((2, 30))
    loss, gradients = loss_and_gradients(network, batch, ridges, decay=0.3)

    theirs = {name: torch.tensor(weights, requires_grad=True) for name, weights in network.items()}
    p, q = theirs["users"][batch.ids[0]], theirs["items"][batch.ids[1]]
    hidden = torch.cat([p, q], 1)
    for layer in range(len(layers)):
        hidden = torch.relu(hidden @ theirs[f"weight_{layer}"] + theirs[f"bias_{layer}"])
    outputs = torch.cat([p * q, hidden], 1) @ theirs["head"] + theirs["head_bias"]
    error = (torch.tensor(importance) * (outputs - torch.tensor(batch.targets)) ** 2).sum(1).mean()
    ridge = (torch.tensor(ridges) * torch.stack([p, q]).square().sum(2)).sum(0).mean()
    decayed = [theirs["head"][:4] - 1, theirs["head"][4:], *(theirs[f"weight_{n}"] for n in range(len(layers)))]
    decay = sum(weights.square().sum() for weights in decayed)
    (error + ridge + 0.3 * decay).backward()

    assert loss == pytest.approx(error.item())
    for name in ("users", "items"):
        rows, row_gradients = gradients[name]
        gradients[name] = np.eye(len(network[name]))[rows].T @ row_gradients
    for name, weights in theirs.items():
        np.testing.assert_allclose(gradients[name], weights.grad, atol=1e-9)
