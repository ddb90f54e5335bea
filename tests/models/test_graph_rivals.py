import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse

import mccf
from mccf.nets.propagation import Propagation, Triples, bpr_gradients


@pytest.mark.parametrize("n_tables, pair_norm", [(1, False), (2, True)])
@pytest.mark.parametrize("n_layers", [1, 3])
def test_bpr_gradients_are_autograds(n_tables, pair_norm, n_layers):
    random = np.random.default_rng(n_layers)
    graph = np.triu(random.random((30, 30)) * (random.random((30, 30)) < 0.3), 1) / 3
    graph += graph.T
    tables = [random.normal(0, 0.3, (30, 5)).astype(np.float32) for _ in range(n_tables)]
    batch = Triples(*random.integers(30, size=(3, 40)))
    networks = [Propagation(sparse.csr_array(graph), n_layers, pair_norm) for _ in tables]

    leaves = [torch.tensor(table, dtype=torch.float64, requires_grad=True) for table in tables]
    margins = squares = 0
    for leaf in leaves:
        layers = [leaf]
        for _ in range(n_layers):
            layer = torch.tensor(graph) @ layers[-1]
            if pair_norm:
                layer = layer - layer.mean(0)
                layer = layer / layer.square().sum(1).mean().sqrt()
            layers.append(layer)
        mean = torch.stack(layers).mean(0)
        margins = margins + (mean[batch.users] * (mean[batch.positives] - mean[batch.negatives])).sum(1)
        squares = squares + leaf[np.concatenate(batch)].square().sum()
    (torch.nn.functional.softplus(-margins).mean() + 0.1 / 2 * squares / 40).backward()

    for ours, leaf in zip(bpr_gradients(networks, tables, batch, 0.1), leaves, strict=True):
        np.testing.assert_allclose(ours, leaf.grad, atol=2e-6)


def test_ca_gf_follows_its_equations():
    random = np.random.default_rng(0)
    matrices = random.integers(1, 6, (3, 25, 12)) * (random.random((25, 12)) < 0.5)
    users, items = np.nonzero(matrices[0])
    frame = pd.DataFrame({"user": users, "item": items}).assign(
        **dict(zip(["overall", "food", "view"], matrices[:, users, items], strict=True))
    )
    stacked = np.vstack(matrices)
    normalised = stacked / np.sqrt(np.outer(stacked.sum(1), stacked.sum(0)))
    graph = normalised.T @ normalised
    filters = [graph**1.8 @ graph**1.8, 2 * graph**1.05 - graph**1.05 @ graph**1.05, graph]
    shares = matrices.sum(2).T / matrices.sum((0, 2))[:, None]
    agreement = shares.T @ shares
    weights = shares @ (agreement / agreement.sum(1, keepdims=True))
    expected = sum(weights[:, [c]] * (matrices[c] @ filters[c]) for c in range(3))

    model = mccf.make_model("ca-gf", filters="inward outward linear").fit(frame)
    lists = model.recommend(list(range(25)), k=12, include_rated=True)
    assert len(lists) == 25 * 12
    np.testing.assert_allclose(lists["score"], expected[lists["user"].astype(int), lists["item"].astype(int)], 1e-4)


def two_camps():
    """Even users choose only even items, and odd users odd ones."""
    random = np.random.default_rng(0)
    chosen = [(user, 2 * item + user % 2) for user in range(160) for item in random.choice(20, 12, replace=False)]
    return pd.DataFrame(chosen, columns=["user", "item"])


@pytest.mark.parametrize("ones", [False, True])
def test_rankers_learn_from_choices_without_ratings(ones):
    choices = two_camps().assign(rating=1) if ones else two_camps()
    rankers = ["lightgcn", "cpa-lgc", "ca-gf", "ease", "graph-filter"]
    recall = mccf.compare(choices, ["popular", *rankers], folds=2, progress=False).table()["catalogue_recall"]
    assert recall["popular"] < 0.4
    assert (recall[rankers] > 0.55).all(), recall


def test_a_rating_method_refuses_choices():
    with pytest.raises(mccf.MccfError, match="ratings"):
        mccf.fit(two_camps(), "svd", progress=False)
