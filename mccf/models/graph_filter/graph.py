"""The item graph G, and the filter B = G (G + ridge I)^-1 on it, without any item-by-item inverse."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from mccf.data.ratings import Ratings
from mccf.storage.files import Arrays

_MOST_LINKS = 8_000_000
_USER_DAMPING = 0.25
_DENSE_ITEMS = 4_000
_PEAKS = 200


@dataclass(frozen=True)
class Graph:
    links: Any  # G, sparse
    vectors: np.ndarray  # its top eigenvectors
    values: np.ndarray
    degrees: np.ndarray

    @classmethod
    def build(
        cls, ratings: Ratings, layers: np.ndarray, rows: np.ndarray, damping: float, rank: int, seed: int
    ) -> "Graph":
        """From the masked rows. `layers` has a column of edge weights for the overall rating and each criterion."""
        n_items = ratings.n_items
        degrees = np.bincount(ratings.items[rows], minlength=n_items) + 1.0
        user_degrees = np.bincount(ratings.users[rows], minlength=ratings.n_users)
        rows = rows & (user_degrees[ratings.users] > 1)  # one rating links no two items
        items = ratings.items[rows]
        (distinct, users) = np.unique(ratings.users[rows], return_inverse=True)
        weights = user_degrees[ratings.users[rows]] ** -_USER_DAMPING * degrees[items] ** -damping
        shape = len(distinct), n_items
        stacked = sparse.vstack(
            [sparse.csr_array((w * weights, (users, items)), shape, np.float32) for w in layers[rows].T], "csr"
        )
        by_item = stacked.T.tocsr()
        size = max(1, 2 * _MOST_LINKS // n_items)
        blocks = [
            _strongest(by_item[start : start + size] @ stacked, max(_MOST_LINKS // n_items, 20))
            for start in range(0, n_items, size)
        ]
        links = sparse.vstack(blocks, "csr")
        links = links.maximum(links.T).tocsr()
        # In units of a typical rated item's link to itself, so that one range of ridges suits any data.
        links /= np.float32(np.average(links.diagonal(), weights=degrees) or 1)

        matrix = links.toarray() if n_items <= _DENSE_ITEMS else links
        basis = np.random.default_rng(seed).standard_normal((n_items, min(rank, n_items)), np.float32)
        for _ in range(4):  # subspace iteration
            basis = np.linalg.qr(matrix @ basis)[0]
        values, rotation = np.linalg.eigh(basis.T @ (matrix @ basis))
        return cls(links, basis @ rotation, np.maximum(values, 0), degrees)

    def response(self, ridge: float) -> tuple[np.float32, np.ndarray]:
        """B is slope G + V diag(correction) V': exact on the eigenvectors V, and linear on the rest."""
        slope = np.float32(1 / (ridge + self.values[0] / 2))
        return slope, (self.values / (self.values + ridge) - slope * self.values).astype(np.float32)

    def squared_peaks(self, ridges: Sequence[float]) -> list[Any]:
        """For each ridge, the squares of B's positive entries along each item's strongest links."""
        near = _strongest(self.links - sparse.diags_array(self.links.diagonal(), dtype=np.float32), _PEAKS)
        slopes, corrections = map(np.array, zip(*map(self.response, ridges), strict=True))
        entries = np.outer(slopes, near.data)
        for item in np.flatnonzero(np.diff(near.indptr)):
            own = slice(near.indptr[item], near.indptr[item + 1])
            entries[:, own] += (corrections * self.vectors[item]) @ self.vectors.take(near.indices[own], axis=0).T
        return [sparse.csr_array((np.maximum(row, 0) ** 2, near.indices, near.indptr), near.shape) for row in entries]

    def signal(
        self, n_users: int, owner: np.ndarray, items: np.ndarray, strengths: np.ndarray, damping: float
    ) -> "Signal":
        shape = n_users, len(self.degrees)
        ratings = sparse.csr_array((strengths * self.degrees[items] ** -damping, (owner, items)), shape, np.float32)
        return Signal(self, ratings.power(2), (ratings @ self.links).toarray(), ratings @ self.vectors)

    def lean(self, filtered: np.ndarray, power: float) -> np.ndarray:
        """Undo the damping. A little popularity orders what the graph doesn't reach, and all of a stranger's list."""
        popularity = 0.002 * self.degrees / self.degrees.max()
        return filtered * (self.degrees**power).astype(np.float32) + popularity.astype(np.float32)


@dataclass(frozen=True)
class Signal:
    """Some users' ratings x, in the forms that every ridge needs."""

    graph: Graph
    squares: Any
    linked: np.ndarray  # x G
    coordinates: np.ndarray  # x V

    def filtered(self, ridge: float, squared_peaks: Any) -> np.ndarray:
        slope, correction = self.graph.response(ridge)
        smooth = slope * self.linked + (self.coordinates * correction) @ self.graph.vectors.T
        return smooth + np.sqrt((self.squares @ squared_peaks).toarray())


def sparse_arrays(matrix: Any) -> Arrays:
    return {part: getattr(matrix, part) for part in ("data", "indices", "indptr")}


def sparse_matrix(arrays: Arrays) -> Any:
    size = len(arrays["indptr"]) - 1
    return sparse.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), (size, size))


def _strongest(matrix: Any, most: int) -> Any:
    """Keep each row's largest entries."""
    matrix = matrix.tocsr()
    for row in np.flatnonzero(np.diff(matrix.indptr) > most):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        values[np.argpartition(values, -most)[:-most]] = 0
    matrix.eliminate_zeros()
    return matrix.copy()  # a copy lets go of the dropped entries' memory
