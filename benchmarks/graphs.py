"""Fits of the two graph networks on one thread, against the same steps in textbook PyTorch."""

from functools import partial

import torch
from threadpoolctl import threadpool_limits

import mccf
from benchmarks.measure import clock, report
from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.models.cost import warm_up
from mccf.models.rivals.graph_networks import CpaLgc, LightGcn

EPOCHS = 2


def smoothed(graph: torch.Tensor, vectors: torch.Tensor, n_layers: int, pair_norm: bool) -> torch.Tensor:
    layers = [vectors]
    for _ in range(n_layers):
        vectors = torch.sparse.mm(graph, vectors)
        if pair_norm:
            vectors = vectors - vectors.mean(0)
            vectors = vectors / vectors.square().sum(1).mean().sqrt()
        layers.append(vectors)
    return torch.stack(layers).mean(0)


def textbook_fit(model: LightGcn, train: Ratings, layout: torch.layout) -> None:
    """torch.sparse.mm, autograd and torch.optim.Adam, on our graph and with as many batches of the same size."""
    settings, edges, has_preferences = model.settings, model.edges(train), isinstance(model, CpaLgc)
    entries = edges.normalised().tocoo()
    cells = torch.stack([torch.from_numpy(entries.row), torch.from_numpy(entries.col)])
    graph = torch.sparse_coo_tensor(cells, entries.data, entries.shape, dtype=torch.float32).to_sparse(layout=layout)
    graph = graph.coalesce() if layout == torch.sparse_coo else graph
    heights = [edges.n_nodes, edges.n_users][: 1 + has_preferences]
    weights = [torch.nn.Parameter(0.1 * torch.randn(height, settings.embedding_size)) for height in heights]
    fixed = 0.1 * torch.randn(edges.n_nodes - edges.n_users, settings.embedding_size)
    adam = torch.optim.Adam(weights, settings.learning_rate)
    all_users, all_nodes = torch.from_numpy(edges.users), torch.from_numpy(edges.nodes)
    size, steps = model._schedule(len(train))
    for _ in range(steps):
        drawn = torch.randint(len(all_users), (size,))
        users, positives = all_users[drawn], all_nodes[drawn]
        negatives = torch.randint(edges.n_users, edges.n_nodes, (size,))
        margins = squares = torch.zeros(())
        for table in [weights[0], *(torch.cat([table, fixed]) for table in weights[1:])]:
            vectors = smoothed(graph, table, settings.n_layers, has_preferences)
            margins = margins + (vectors[users] * (vectors[positives] - vectors[negatives])).sum(1)
            squares = squares + table[torch.cat([users, positives, negatives])].square().sum()
        adam.zero_grad()
        (torch.nn.functional.softplus(-margins).mean() + settings.penalty * squares / (2 * size)).backward()
        adam.step()


@threadpool_limits.wrap(1)
def run() -> None:
    torch.set_num_threads(1)
    torch.optim.Adam([torch.zeros(1)])  # its first use imports a good deal, which is not the peer's training time
    for data in ("yahoo-movies", "tripadvisor"):
        ratings = mccf.read_ratings(data)
        train = ratings.take(Split().masks(ratings, 0)[0])
        for name in ("lightgcn", "cpa-lgc"):
            model = mccf.make_model(name, epochs=EPOCHS)
            warm_up(model)
            report(
                f"{name} on {data}, {EPOCHS} epochs",
                clock(partial(model.fit, train), 3),
                textbook=clock(partial(textbook_fit, model, train, torch.sparse_coo)),
                with_csr=clock(partial(textbook_fit, model, train, torch.sparse_csr)),
            )
