"""The fast path against autograd and torch.optim on dense embeddings."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import mccf
from mccf.nets import training
from mccf.nets.optimisers import RULES, RowOptimiser
from mccf.nets.schedule import OPTIMIZERS, Schedule
from mccf.nets.stepper import Stepper
from mccf.nets.towers import Tower

TWINS = {
    "adam": lambda weights: torch.optim.Adam(weights, 0.001, eps=1e-8),
    "adamax": lambda weights: torch.optim.Adamax(weights, 0.002, eps=1e-7),
    "adagrad": lambda weights: torch.optim.Adagrad(weights, 0.01, eps=1e-7),
    "adadelta": lambda weights: torch.optim.Adadelta(weights, 1.0, 0.95, 1e-7),
    "rmsprop": lambda weights: torch.optim.RMSprop(weights, 0.001, 0.9, 1e-7),
    "sgd": lambda weights: torch.optim.SGD(weights, 0.01),
}


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_tower_follows_its_twin_with_rows_idle_1_50_and_300_steps(optimizer):
    random = np.random.default_rng(0)
    tower = Tower([8, 12, 6, 3], [9, 4], seed=1, dtype=torch.float64)
    tower.layers[-1].bias.data += 0.5
    twin, start = copy.deepcopy(tower), tower.arrays()["tables.0.weight"].copy()
    stepper, theirs = Stepper(tower, RULES[optimizer], 10, longest_idle=64), TWINS[optimizer](twin.parameters())
    for step in range(620):
        ids = random.integers(4, size=(10 - step % 2, 2))
        for row, idle in enumerate((1, 50, 300)):
            ids[row, 0] = 4 + row if step % (idle + 1) == 0 else ids[row, 0]
        targets = np.where(random.random((len(ids), 3)) < 0.2, np.nan, random.uniform(0, 3, (len(ids), 3)))
        rated = torch.from_numpy(~np.isnan(targets))
        loss = (twin(torch.from_numpy(ids))[rated] - torch.from_numpy(targets)[rated]).abs().mean()
        theirs.zero_grad()
        loss.backward()
        theirs.step()
        assert stepper.step(ids, targets) == pytest.approx(loss.item(), abs=1e-9)
    stepper.catch_up()
    assert (tower.arrays()["tables.0.weight"] != start)[4:7].any(axis=1).all()
    for name, weights in twin.arrays().items():
        np.testing.assert_allclose(tower.arrays()[name], weights, rtol=0, atol=1e-9)


@pytest.mark.parametrize("kind", ["ids", "features", "probability"])
@pytest.mark.parametrize("switching", [0, 0.05, 0.3, 1])
@given(seed=st.integers(0, 10**6))
@settings(max_examples=20)
def test_gradients_match_autograd_whichever_units_are_dead_linear_or_switching(kind, switching, seed):
    random = np.random.default_rng(seed)
    hidden, batch = random.choice([1, 5, 24, 64, 70, 130], seed % 5).tolist(), random.choice([1, 7, 100, 300, 300])
    outputs = 1 if kind == "probability" else random.choice([1, 3, 11]).item()
    tower = Tower([6, *hidden, outputs], [40, 9] * (kind == "ids"), seed, torch.float64, kind == "probability")
    inputs = random.integers(9, size=(batch, 2)) if kind == "ids" else random.normal(size=(batch, 6))
    targets = random.integers(2, size=(batch, outputs)).astype(float)
    values = torch.from_numpy(inputs)
    if kind == "ids":
        values = torch.cat([table(values[:, column]) for column, table in enumerate(tower.tables)], 1)
    for depth, layer in enumerate(tower.layers):
        # Each bias silences its unit for a chosen share of the batch: none, all, a few, or half.
        width, sums = layer.out_features, layer(values).detach().numpy()
        few = random.random(width) < (max(switching, 0.8) if depth == 0 else switching)
        shares = np.where(few, random.choice([0.03, 0.03, 0.03, 0.5], width), random.random(width) < 0.3)
        cuts = np.array([np.quantile(column, share) for column, share in zip(sums.T, shares, strict=True)])
        layer.bias.data -= torch.from_numpy(cuts + np.where(shares < 1, -1e-9, 1e-9))
        values = (sums := layer(values)).relu()
    wanted, functions = torch.from_numpy(targets), torch.nn.functional
    if kind == "probability":
        loss = functions.binary_cross_entropy_with_logits(sums, wanted)
    else:
        loss = functions.l1_loss(values, wanted)
    loss.backward()
    expected = {name: (weights - weights.grad).detach().numpy() for name, weights in tower.named_parameters()}

    stepper = Stepper(tower, replace(RULES["sgd"], rate=1.0), batch)
    assert stepper.step(inputs, targets) == pytest.approx(loss.item(), abs=1e-12)
    for name, weights in tower.arrays().items():
        np.testing.assert_allclose(weights, expected[name], rtol=0, atol=1e-12)


@pytest.mark.parametrize(("kind", "first_step", "tolerance"), [(np.float64, 3_000, 1e-12), (np.float32, 150, 1e-7)])
def test_the_series_for_adams_coasting_at_every_size_of_gradient(kind, first_step, tolerance):
    """Gradients near epsilon are where a careless closed form goes wrong."""
    gradient = np.tile(10.0 ** np.arange(-12, 0), (4, 1))
    ours = RowOptimiser(np.zeros((4, 12), kind), RULES["adam"], longest_idle=8)
    twin = torch.zeros(4, 12, dtype=torch.float64)
    theirs, expected = TWINS["adam"]([twin]), {}
    for step in range(1, first_step + 401):
        twin.grad = torch.from_numpy(gradient * (step == first_step))
        theirs.step()
        expected[step - first_step] = twin[0].numpy().copy()
    ours.update(np.arange(4), first_step, gradient.astype(kind), 0)
    for row, idle in enumerate((1, 50, 300, 400)):
        ours.catch_up(np.array([row]), first_step + idle)
        np.testing.assert_allclose(ours.weights[row], expected[idle], rtol=0, atol=tolerance)
    plan = ours.plans[first_step % 8]
    assert plan[3] <= ours.constants[4] * plan[4], "the direct sum was used, so the series went untested"


def test_lazy_rows_follow_sparse_adam():
    random, ours = np.random.default_rng(0), RowOptimiser(np.zeros((9, 3)), RULES["adam"], lazy=True)
    twin = torch.nn.Embedding.from_pretrained(torch.zeros(9, 3, dtype=torch.float64), freeze=False, sparse=True)
    theirs = torch.optim.SparseAdam(twin.parameters())
    for step in range(1, 60):
        rows, gradients = random.integers(9, size=3), random.normal(size=(3, 3))
        theirs.zero_grad()
        twin(torch.from_numpy(rows)).backward(torch.from_numpy(gradients))
        theirs.step()
        ours.catch_up(rows, step - 1)
        ours.update(rows, step, gradients.copy(), 0)
    np.testing.assert_allclose(ours.weights, twin.weight.detach(), atol=1e-12)


def examples(rows=400):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(rows, 2)).astype(np.float32)
    return training.Examples(
        inputs, 3 + inputs[:, :1] + random.normal(size=(rows, 1)).astype(np.float32), np.arange(rows) < 50
    )


def train(**schedule):
    return training.train([2, 16, 1], [], examples(), Schedule(**schedule), [0], lambda _: None)


def test_training_stops_after_its_patience_and_returns_the_best_epoch():
    result = train(learning_rate=0.05, batch_size=32, patience=4)
    losses = [validation for _, validation in result.curve]
    assert len(losses) == np.argmin(losses) + 5
    w, data = result.weights, examples()
    hidden = np.maximum(data.inputs[:50] @ w["layers.0.weight"].T + w["layers.0.bias"], 0)
    outputs = np.maximum(hidden @ w["layers.1.weight"].T + w["layers.1.bias"], 0)
    assert np.abs(outputs - data.targets[:50]).mean() == pytest.approx(min(losses), abs=1e-5)


@pytest.mark.parametrize("batch_size", [8, 512])
@pytest.mark.parametrize(("deaths", "restarts", "dead"), [(2, 2, False), (9, 5, True)])
def test_a_dead_network_starts_again_and_is_marked_if_it_stays_dead(monkeypatch, deaths, restarts, dead, batch_size):
    made = []

    def tower(*arguments):
        made.append(Tower(*arguments))
        made[-1].layers[-1].bias.data += -9 if len(made) <= deaths else 1
        return made[-1]

    monkeypatch.setattr(training, "Tower", tower)
    result = train(max_epochs=3, batch_size=batch_size)
    assert (result.restarts, result.dead, len(result.curve)) == (restarts, dead, 3)


def test_divergence_is_an_error():
    data = examples()
    data.inputs[60] = np.inf
    with pytest.raises(mccf.MccfError, match="diverged"):
        training.train([2, 16, 1], [], data, Schedule(), [0], lambda _: None)
