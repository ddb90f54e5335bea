"""LightGCN and CPA-LGC, which learn vectors that are smoothed over the graph of who chose or liked what."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ratings import Ratings
from mccf.models.base import BuiltIn, State
from mccf.models.estimator import Estimates, Pairs
from mccf.models.trainset import with_cold_row
from mccf.settings import Settings, setting
from mccf.storage.files import Arrays

if TYPE_CHECKING:
    from mccf.nets.propagation import Triples

_INITIAL_DEVIATION = 0.1
_MIN_BATCHES = 8  # in an epoch, so that small data gets enough steps
_SECONDS_A_NUMBER = 3e-10  # for each number that a layer reads or writes


@dataclass(frozen=True)
class LightGcnSettings(Settings):
    """The settings of `lightgcn`."""

    embedding_size: int = setting(64, "The length of each vector", 1, 1_024)
    n_layers: int = setting(3, "How often the vectors are multiplied by the graph", 1, 10, search=[1, 2, 3])
    penalty: float = setting(0.001, "On the squares of the batch's first-layer vectors", search=(1e-4, 0.1))
    learning_rate: float = setting(
        0.01, "Adam's. The papers' 0.001 takes ten times the epochs", 1e-6, 10, search=(0.002, 0.03)
    )
    epochs: int = setting(40, "Each draws as many examples as there are ratings", 1, 10_000, search=(10, 80))
    batch_size: int = setting(4_096, "The most examples in a step", 1)


@dataclass(frozen=True)
class CpaLgcSettings(LightGcnSettings):
    """The settings of `cpa-lgc`."""

    n_layers: int = setting(2, "How often the vectors are multiplied by the graph", 1, 10, search=[1, 2, 3])
    penalty: float = setting(0.01, "On the squares of the batch's first-layer vectors", search=(1e-4, 0.1))


@dataclass(frozen=True)
class Edges:
    """A graph of users and item nodes. Users come first, then each item's overall node, and then any others."""

    users: np.ndarray
    nodes: np.ndarray
    n_users: int
    node_ratings: np.ndarray  # for each item node, which rating it is of: 0 is overall. They are in order

    @property
    def n_nodes(self) -> int:
        return self.n_users + len(self.node_ratings)

    def normalised(self) -> Any:
        """Return the adjacency matrix, with each entry divided by the roots of its two nodes' degrees."""
        from scipy.sparse import csr_array

        rows, columns = np.append(self.users, self.nodes), np.append(self.nodes, self.users)
        degrees = np.bincount(rows, minlength=self.n_nodes)
        return csr_array((1 / np.sqrt(degrees[rows] * degrees[columns]), (rows, columns)), (self.n_nodes, self.n_nodes))

    def batches(self, size: int, steps: int, random: np.random.Generator) -> Iterator["Triples"]:
        """Yield edges at random, each with another node of the same rating. If the user has that, it is redrawn."""
        from mccf.nets.propagation import Triples

        keys = np.sort(self.users * self.n_nodes + self.nodes)
        starts = self.n_users + np.searchsorted(self.node_ratings, np.arange(self.node_ratings.max() + 2))
        for _ in range(steps):
            edges = np.sort(random.integers(len(self.users), size=size))
            users, positives = self.users[edges], self.nodes[edges]
            rating = self.node_ratings[positives - self.n_users]
            negatives, second_draws = random.integers(starts[rating], starts[rating + 1], (2, size))
            drawn = users * self.n_nodes + negatives
            is_edge = keys.take(np.searchsorted(keys, drawn), mode="clip") == drawn
            yield Triples(users, positives, np.where(is_edge, second_draws, negatives))


class LightGcn(BuiltIn):
    """Vectors are multiplied by the normalised user-item graph a few times, and the layers are averaged.

    A score is a dot product, and training is by the BPR loss. Every rating is an edge, whatever its value. It
    predicts no ratings, and a cold user's list is by popularity.

    He et al., "LightGCN: simplifying and powering graph convolution network for recommendation", SIGIR 2020.

    >>> LightGcn(epochs=1).fit("demo").recommend("g0001", k=3).columns.tolist()
    ['user', 'rank', 'item', 'score']
    """

    name = "lightgcn"
    label = "LightGCN"
    Options = LightGcnSettings
    predicts_ratings = False
    user_tables = ("users",)
    _has_preferences: ClassVar[bool] = False

    def _size(self, ratings: Ratings) -> tuple[float, float]:
        """Estimate the numbers in all the vectors, and in those at the ends of all the edges."""
        n_ratings = 1 + len(ratings.criteria) if self._has_preferences else 1
        width = self.settings.embedding_size * (1 + self._has_preferences)
        return width * (ratings.n_users + n_ratings * ratings.n_items), width * 2.0 * n_ratings * len(ratings)

    def _memory(self, ratings: Ratings) -> float:
        return super()._memory(ratings) + 4 * (10 + self.settings.n_layers) * self._size(ratings)[0]

    def _seconds(self, ratings: Ratings) -> float:
        in_vectors, on_edges = self._size(ratings)
        _, steps = self._schedule(len(ratings))
        return _SECONDS_A_NUMBER * steps * self.settings.n_layers * (6 * in_vectors + on_edges / 2)

    def _why_slow(self, ratings: Ratings) -> str:
        return "Each step goes over the whole graph. Raise its batch_size, or lower its epochs."

    def _warm_up(self) -> None:
        import scipy.sparse  # noqa: F401

        from mccf.nets import descent, propagation

        descent.warm_up()
        propagation.warm_up()

    def _schedule(self, n_ratings: int) -> tuple[int, int]:
        """Return the size of a batch, and the number of steps."""
        size = min(self.settings.batch_size, math.ceil(n_ratings / _MIN_BATCHES))
        return size, self.settings.epochs * math.ceil(n_ratings / size)

    def edges(self, ratings: Ratings) -> Edges:
        """Return the graph that it learns from."""
        rows = ~ratings.is_repeat
        nodes = ratings.n_users + ratings.items[rows].astype(np.int64)
        return Edges(ratings.users[rows].astype(np.int64), nodes, ratings.n_users, np.zeros(ratings.n_items, int))

    def learn(self, ratings: Ratings, context: Context) -> State:
        from mccf.nets.descent import Trainer
        from mccf.nets.propagation import Propagation, bpr_gradients

        settings = self.settings
        random = np.random.default_rng(self.seed)
        edges = self.edges(ratings)
        n_users = edges.n_users
        initial = {"vectors": random.normal(0, _INITIAL_DEVIATION, (edges.n_nodes, settings.embedding_size))}
        fixed = np.zeros((0, settings.embedding_size), np.float32)
        if self._has_preferences:
            initial["preferences"] = random.normal(0, _INITIAL_DEVIATION, (n_users, settings.embedding_size))
            by_rating = random.normal(0, _INITIAL_DEVIATION, (1 + len(ratings.criteria), settings.embedding_size))
            by_rating[0] = 0
            fixed = by_rating.astype(np.float32)[edges.node_ratings]
        graph = edges.normalised()
        networks = [Propagation(graph, settings.n_layers, self._has_preferences) for _ in initial]

        def tables(weights: Arrays) -> list[np.ndarray]:
            return [
                np.concatenate([table, fixed]) if name == "preferences" else table for name, table in weights.items()
            ]

        def gradients(weights: Arrays, batch: "Triples") -> Arrays:
            by_table = bpr_gradients(networks, tables(weights), batch, settings.penalty)
            return {name: gradient[: len(weights[name])] for name, gradient in zip(weights, by_table, strict=True)}

        def rates(steps: int) -> Iterator[float]:
            for step in range(steps):
                context.report(Progress(step / steps))
                yield settings.learning_rate

        trainer = Trainer(initial)
        if len(edges.users):
            size, steps = self._schedule(len(ratings))
            trainer.train(edges.batches(size, steps, random), rates(steps), gradients)
        pairs = zip(networks, tables(trainer.weights), strict=True)
        smoothed = np.hstack([network.forward(table) * np.float32(network.scale) for network, table in pairs])
        users, items = smoothed[:n_users], smoothed[n_users : n_users + ratings.n_items]
        users[np.bincount(edges.users, minlength=n_users) == 0] = 0  # as good as cold
        return {"users": with_cold_row(users), "items": with_cold_row(items)}

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        return self.arrays["users"][users] @ self.arrays["items"][:-1].T

    def estimate(self, pairs: Pairs) -> Estimates:
        return Estimates(np.einsum("ij,ij->i", self.arrays["users"][pairs.users], self.arrays["items"][pairs.items]))


class CpaLgc(LightGcn):
    """LightGCN on a graph with a node for each item and rating, and an edge where that rating is good.

    Each layer goes through PairNorm. A second set of vectors holds each user's preferences among the criteria: it is
    learned for users, and a fixed random vector for each criterion. A score adds both sets' dot products with an
    item's overall node. A rating is good from the middle of its scale up.

    Park et al., "Criteria tell you more than ratings", KDD 2023.

    >>> CpaLgc(epochs=1).fit("demo").recommend("g0001", k=3).columns.tolist()
    ['user', 'rank', 'item', 'score']
    """

    name = "cpa-lgc"
    label = "CPA-LGC"
    Options = CpaLgcSettings
    _has_preferences = True

    def edges(self, ratings: Ratings) -> Edges:
        """Return the graph of good ratings. A criterion's node that nobody rated well is left out."""
        table = np.column_stack([ratings.overall, ratings.criteria_values])
        is_good = table >= np.mean([ratings.scale, *ratings.criteria_scales], axis=1)
        is_good[np.roll(ratings.is_repeat, -1)] = False  # the latest counts
        rows, columns = np.nonzero(is_good)
        keys = np.concatenate([np.arange(ratings.n_items), columns * ratings.n_items + ratings.items[rows]])
        node_keys, nodes = np.unique(keys, return_inverse=True)
        users = ratings.users[rows].astype(np.int64)
        return Edges(users, ratings.n_users + nodes[ratings.n_items :], ratings.n_users, node_keys // ratings.n_items)
