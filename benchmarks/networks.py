"""Whole fits of the paper's networks on one tripadvisor fold and one thread, against PyTorch for the same epochs."""

import copy
from functools import partial

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import nn

import mccf
from benchmarks.measure import clock, report
from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.models.cost import warm_up
from mccf.nets.towers import Tower

EPOCHS = {"dmccf": 12, "single-dnn": 4}
# A short fit's time moves by a few percent, so each side takes its median. That also leaves out compilation.
REPEATS = {"dmccf": 3, "single-dnn": 1}
PEERS = {"dmccf": ("textbook", "fused", "fused_and_compiled"), "single-dnn": ("textbook", "fused")}


def plain_fit(tower: Tower, inputs: np.ndarray, targets: np.ndarray, epochs: int, peer: str) -> None:
    """nn.Embedding and torch.optim.Adam, with a validation pass and a copy of the best weights, as ours has."""
    torch.set_flush_denormal(peer != "textbook")
    tower.layers[-1].bias.data += 0.01  # so that it never runs a dead network, whose steps cost less
    adam = torch.optim.Adam(tower.parameters(), 0.001, fused=peer != "textbook" or None)
    forward = torch.compile(tower, dynamic=False) if peer == "fused_and_compiled" else tower
    x, y, held, lowest = torch.from_numpy(inputs), torch.tensor(targets, dtype=torch.float32), len(inputs) // 80, np.inf
    for _ in range(epochs):
        for batch in (held + torch.randperm(len(x) - held)).split(512):
            adam.zero_grad()
            nn.functional.l1_loss(forward(x[batch]), y[batch]).backward()
            adam.step()
        with torch.no_grad():
            if (loss := nn.functional.l1_loss(tower(x[:held]), y[:held]).item()) < lowest:
                lowest, _ = loss, copy.deepcopy(tower.state_dict())
    torch.set_flush_denormal(False)


def peer_fit(name: str, train: Ratings, peer: str) -> None:
    order = np.random.default_rng(0).permutation(len(train))
    ids, sizes = np.column_stack([train.users, train.items]).astype(np.int64)[order], [train.n_users, train.n_items]
    criteria, overall = train.criteria_values[order], train.overall[order, None]
    if name == "single-dnn":
        return plain_fit(Tower([512, 512, 256, 128, 64, 32, 16, 8, 1], sizes, 0), ids, overall, EPOCHS[name], peer)
    plain_fit(Tower([128, 128, 64, 32, 16, 8, 7], sizes, 0), ids, criteria, EPOCHS[name], peer)
    scores = ((criteria - criteria.mean(0)) / criteria.std(0)).astype(np.float32)
    plain_fit(Tower([7, 64, 32, 16, 8, 1], [], 0), scores, overall, EPOCHS[name], peer)


@threadpool_limits.wrap(1)
def run() -> None:
    torch.set_num_threads(1)
    torch.optim.Adam([torch.zeros(1)])  # its first use imports a good deal, which is not the peer's training time
    ratings = mccf.read_ratings("tripadvisor")
    train = ratings.take(Split().masks(ratings, 0)[0])
    for name, epochs in EPOCHS.items():
        # The seed decides which units are linear, and whether a network has to start again.
        models = [mccf.make_model(name, seed, max_epochs=epochs, patience=epochs) for seed in range(REPEATS[name])]
        warm_up(models[0])
        ours = [clock(partial(model.fit, train)) for model in models]
        peers = {peer: clock(partial(peer_fit, name, train, peer), REPEATS[name]) for peer in PEERS[name]}
        restarts = sum(model.diagnostics["restarts"] for model in models)
        report(f"{name}, {epochs} epochs, {restarts} restarts in {len(ours)} fits", float(np.median(ours)), **peers)
