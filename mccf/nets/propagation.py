"""Vectors that are smoothed over a graph and trained on the BPR loss, with their gradients written out.

The graph is symmetric, so the backward pass multiplies by it again.
"""

from typing import Any, NamedTuple

import numpy as np

from mccf.compiled import kernel


@kernel
def _multiply(
    starts: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, vectors: np.ndarray, out: np.ndarray
) -> None:
    """Add the graph times the vectors to `out`. Four neighbours at a time keep the sums in registers for longer."""
    width = vectors.shape[1]
    for node in range(len(starts) - 1):
        row = out[node]
        edge = starts[node]
        while edge + 4 <= starts[node + 1]:
            a, b = vectors[neighbours[edge]], vectors[neighbours[edge + 1]]
            c, d = vectors[neighbours[edge + 2]], vectors[neighbours[edge + 3]]
            wa, wb, wc, wd = weights[edge], weights[edge + 1], weights[edge + 2], weights[edge + 3]
            for column in range(width):
                row[column] += (wa * a[column] + wb * b[column]) + (wc * c[column] + wd * d[column])
            edge += 4
        while edge < starts[node + 1]:
            a, wa = vectors[neighbours[edge]], weights[edge]
            for column in range(width):
                row[column] += wa * a[column]
            edge += 1


@kernel
def _add_rows(table: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    for position in range(len(rows)):
        row = table[rows[position]]
        for column in range(values.shape[1]):
            row[column] += values[position, column]


class Triples(NamedTuple):
    """A batch of nodes: users, items that they like, and items drawn at random."""

    users: np.ndarray
    positives: np.ndarray
    negatives: np.ndarray


class Propagation:
    """The mean over layers of vectors that are multiplied by a graph again and again.

    With `pair_norm`, each layer is centred and scaled to a mean square length of 1 (Zhao and Akoglu, ICLR 2020).
    """

    def __init__(self, graph: Any, n_layers: int, pair_norm: bool) -> None:
        self._graph = graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data.astype(np.float32)
        self._n_layers = n_layers
        self._pair_norm = pair_norm
        self._ones = np.ones(graph.shape[0], np.float32)
        self._layers: list[tuple[np.ndarray, np.float32]] = []

    def forward(self, vectors: np.ndarray) -> np.ndarray:
        """Return the sum of the layers, and keep what `backward` needs. `scale` turns that into their mean."""
        if not self._pair_norm:
            return self._sum_of_powers(vectors)
        total = vectors.copy()
        self._layers = []
        for _ in range(self._n_layers):
            vectors = self._plus_product(np.zeros_like(vectors), vectors)
            self._centre(vectors)
            factor = np.float32(1 / np.sqrt(np.vdot(vectors, vectors) / len(vectors) + 1e-12))
            vectors *= factor
            self._layers.append((vectors, factor))
            total += vectors
        return total

    @property
    def scale(self) -> float:
        return 1 / (self._n_layers + 1)

    def backward(self, gradient: np.ndarray) -> np.ndarray:
        """Turn the gradient of the last `forward`'s result into that of its vectors."""
        if not self._pair_norm:
            return self._sum_of_powers(gradient)
        total = gradient
        for normalised, factor in reversed(self._layers):
            along = np.float32(np.vdot(total, normalised) / len(total))
            normalised *= -along  # its last use
            normalised += total
            self._centre(normalised)
            normalised *= factor
            total = self._plus_product(gradient.copy(), normalised)
        return total

    def _sum_of_powers(self, vectors: np.ndarray) -> np.ndarray:
        """Return (I + A + A² + ...) vectors, by Horner's rule."""
        total = vectors
        for _ in range(self._n_layers):
            total = self._plus_product(vectors.copy(), total)
        return total

    def _plus_product(self, out: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        _multiply(*self._graph, vectors, out)
        return out

    def _centre(self, vectors: np.ndarray) -> None:
        vectors -= self._ones @ vectors / np.float32(len(vectors))


def bpr_gradients(
    networks: list[Propagation], tables: list[np.ndarray], batch: Triples, penalty: float
) -> list[np.ndarray]:
    """Return each table's gradient of the batch's mean BPR loss, plus half the penalty times its squared first layer.

    A score is the sum over the tables of the dot product of two nodes' smoothed vectors.
    """
    margins = np.zeros(len(batch.users), np.float32)
    parts = []
    for network, table in zip(networks, tables, strict=True):
        smoothed = network.forward(table)
        users, gaps = smoothed[batch.users], smoothed[batch.positives] - smoothed[batch.negatives]
        margins += np.einsum("ij,ij->i", users, gaps) * np.float32(network.scale**2)
        parts.append((users, gaps))
    slopes = ((np.tanh(margins / 2) - 1) / np.float32(2 * len(margins)))[:, None]

    nodes = np.concatenate(batch)
    gradients = []
    for network, table, (users, gaps) in zip(networks, tables, parts, strict=True):
        scaled_slopes = slopes * np.float32(network.scale**2)
        pulls = scaled_slopes * users
        gradient = np.zeros_like(table)
        for rows, values in zip(batch, (scaled_slopes * gaps, pulls, -pulls), strict=True):
            _add_rows(gradient, rows, values)
        gradient = network.backward(gradient)
        _add_rows(gradient, nodes, table[nodes] * np.float32(penalty / len(margins)))
        gradients.append(gradient)
    return gradients


def warm_up() -> None:
    """Compile the loops, or load them from their cache."""
    vectors = np.zeros((1, 1), np.float32)
    _multiply(np.zeros(2, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32), vectors, vectors.copy())
    _add_rows(vectors, np.zeros(1, np.int64), vectors.copy())
