"""The single network's test MAE after each epoch, in plain PyTorch: python -m benchmarks.single_network"""

from itertools import pairwise

import numpy as np
import pandas as pd
import torch

import mccf
from mccf.data.ratings import Ratings
from mccf.data.splits import Split

EPOCHS = 3
EMBEDDING_SIZE = 256
WIDTHS = [2 * EMBEDDING_SIZE, 512, 256, 128, 64, 32, 16, 8, 1]
BATCH_SIZE = 512


class Network(torch.nn.Module):
    def __init__(self, n_users: int, n_items: int) -> None:
        super().__init__()
        self.users = torch.nn.Embedding(n_users, EMBEDDING_SIZE)
        self.items = torch.nn.Embedding(n_items, EMBEDDING_SIZE)
        self.layers = torch.nn.ModuleList(torch.nn.Linear(*shape) for shape in pairwise(WIDTHS))
        for name, weights in self.named_parameters():
            torch.nn.init.normal_(weights, std=0 if "bias" in name else 0.05)

    def forward(self, user_vectors: torch.Tensor, items: torch.Tensor) -> torch.Tensor:
        values = torch.cat([user_vectors, self.items(items)], dim=1)
        for layer in self.layers:
            values = layer(values).relu()
        return values[:, 0]


def errors_by_epoch(ratings: Ratings, fold: int) -> list[dict[str, float]]:
    train, test = (torch.tensor(np.flatnonzero(mask)) for mask in Split().masks(ratings, fold))
    users, items = torch.tensor(ratings.users).long(), torch.tensor(ratings.items).long()
    truth = torch.tensor(ratings.overall).float()
    network = Network(ratings.n_users, ratings.n_items)
    while not network(network.users(users[:999]), items[:999]).any():  # an output that is always 0 never learns
        network = Network(ratings.n_users, ratings.n_items)
    adam = torch.optim.Adam(network.parameters(), 0.001, fused=True)

    results = []
    for epoch in range(1, EPOCHS + 1):
        for batch in train[torch.randperm(len(train))].split(BATCH_SIZE):
            adam.zero_grad()
            (network(network.users(users[batch]), items[batch]) - truth[batch]).abs().mean().backward()
            adam.step()
        with torch.no_grad():
            untrained = network.users(users[test])
            is_unseen = ~torch.isin(users[test], users[train])
            averaged = torch.where(is_unseen[:, None], network.users(users[train].unique()).mean(0), untrained)
            for name, vectors in (("untrained", untrained), ("mean", averaged)):
                predicted = network(vectors, items[test])
                plain = (predicted - truth[test]).abs().mean().item()
                clipped = (predicted.clip(1, 5) - truth[test]).abs().mean().item()
                results.append({"epoch": epoch, "unseen users": name, "MAE": plain, "clipped": clipped})
    return results


def main() -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    ratings = mccf.read_ratings("tripadvisor")
    results = pd.DataFrame(row for fold in range(5) for row in errors_by_epoch(ratings, fold))
    print(results.groupby(["epoch", "unseen users"]).agg(["mean", "min", "max"]).round(3))


if __name__ == "__main__":
    main()
