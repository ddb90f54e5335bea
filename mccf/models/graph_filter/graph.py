"""The item graph G, and the filter B = G (G + ridge I)^-1 on it, without any item-by-item inverse."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from mccf.data.ratings import Ratings
from mccf.data.scale import FIVE_STARS, to_stars
from mccf.models.base import State
from mccf.storage.files import Arrays

_MOST_LINKS = 8_000_000
_DENSE_ITEMS = 4_000
_PEAKS = 200
Step = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Weighting:
    """How much a rating counts as an edge. A damping is a power of the user's or the item's number of ratings."""

    criteria_share: float
    item_damping: float
    user_damping: float = 0.25


@dataclass(frozen=True)
class Graph:
    links: Any  # G, sparse
    vectors: np.ndarray  # its top eigenvectors
    values: np.ndarray
    degrees: np.ndarray

    @classmethod
    def build(cls, ratings: Ratings, rows: np.ndarray, weighting: Weighting, rank: int, seed: int) -> "Graph":
        """From the masked rows."""
        n_items = ratings.n_items
        edges = _Edges.of(ratings, rows, weighting)
        links = edges.links_of(np.arange(n_items))
        links = links.maximum(links.T).tocsr()
        basis = np.random.default_rng(seed).standard_normal((n_items, min(rank, n_items)), np.float32)
        multiplied, orthonormal = _steps_for(links)
        for _ in range(4):  # subspace iteration
            basis = orthonormal(multiplied(basis))
        values, rotation = np.linalg.eigh(basis.T @ multiplied(basis))
        return cls(links, basis @ rotation, np.maximum(values, 0), edges.degrees)

    def stored(self) -> State:
        return vars(self) | {"links": sparse_arrays(self.links)}

    @classmethod
    def restore(cls, state: State) -> "Graph":
        return cls(sparse_matrix(state["links"]), state["vectors"], state["values"], state["degrees"])

    def extended(self, ratings: Ratings, previous: np.ndarray, weighting: Weighting) -> "Graph":
        """For the items of later ratings, whose codes here are `previous`. Links between old items stay as they are.

        New items are linked, and get their place on the eigenvectors by Nystrom's extension.
        """
        rows = ~ratings.is_repeat
        degrees = np.bincount(ratings.items[rows]) + 1.0
        links = _renumbered(self.links, previous)
        vectors = np.where(previous[:, None] >= 0, self.vectors[previous], 0)
        new = np.flatnonzero(previous < 0)
        if len(new):
            theirs = _Edges.of(ratings, rows, weighting).links_of(new)
            links = links + _mirrored(theirs, new)
            # Along a weak eigenvector the extension overshoots, so the item's link to itself damps it.
            vectors[new] = theirs @ vectors / (self.values + theirs[:, new].diagonal()[:, None] + 1e-3)
        return Graph(links, vectors, self.values, degrees)

    def extended_peaks(self, earlier: Any, previous: np.ndarray, ridge: float) -> Any:
        """The squared peaks of the graph that this one extends, and those of its new items."""
        new = np.flatnonzero(previous < 0)
        peaks = _renumbered(earlier, previous)
        return peaks + _mirrored(self.squared_peaks([ridge], new)[0], new) if len(new) else peaks

    def response(self, ridge: float) -> tuple[np.float32, np.ndarray]:
        """B is slope G + V diag(correction) V': exact on the eigenvectors V, and linear on the rest."""
        slope = np.float32(1 / (ridge + self.values[0] / 2))
        return slope, (self.values / (self.values + ridge) - slope * self.values).astype(np.float32)

    def squared_peaks(self, ridges: Sequence[float], items: np.ndarray | None = None) -> list[Any]:
        """For each ridge, the squares of B's positive entries along each item's strongest links, a row an item."""
        items = np.arange(len(self.degrees)) if items is None else items
        near = self.links[items]
        near.data[near.indices == np.repeat(items, np.diff(near.indptr))] = 0
        near = _strongest(near, _PEAKS)
        slopes, corrections = map(np.array, zip(*map(self.response, ridges), strict=True))
        entries = np.outer(slopes, near.data)
        for row in np.flatnonzero(np.diff(near.indptr)):
            own = slice(near.indptr[row], near.indptr[row + 1])
            entries[:, own] += (corrections * self.vectors[items[row]]) @ self.vectors.take(near.indices[own], axis=0).T
        return [sparse.csr_array((np.maximum(row, 0) ** 2, near.indices, near.indptr), near.shape) for row in entries]

    def signal(
        self, n_users: int, owner: np.ndarray, items: np.ndarray, strengths: np.ndarray, damping: float
    ) -> "Signal":
        shape = n_users, len(self.degrees)
        ratings = sparse.csr_array((strengths * self.degrees[items] ** -damping, (owner, items)), shape, np.float32)
        return Signal(self, ratings.power(2), (ratings @ self.links).toarray(), ratings @ self.vectors)

    def lean(self, filtered: np.ndarray, power: float) -> np.ndarray:
        scores = filtered * self.lift(power)
        scores += self.popularity
        return scores

    def lift(self, power: float) -> np.ndarray:
        """The factors that undo the damping."""
        return (self.degrees**power).astype(np.float32)

    @cached_property
    def popularity(self) -> np.ndarray:
        """A little of it orders what the graph doesn't reach, and all of a stranger's list."""
        return (0.002 * self.degrees / self.degrees.max()).astype(np.float32)


@dataclass(frozen=True)
class Signal:
    """Some users' ratings x, in the forms that every ridge needs."""

    graph: Graph
    squares: Any
    linked: np.ndarray  # x G
    coordinates: np.ndarray  # x V

    def filtered(self, ridge: float, squared_peaks: Any) -> np.ndarray:
        return self.smooth(ridge) + self.peaked(squared_peaks)

    def smooth(self, ridge: float) -> np.ndarray:
        slope, correction = self.graph.response(ridge)
        return slope * self.linked + (self.coordinates * correction) @ self.graph.vectors.T

    def peaked(self, squared_peaks: Any) -> np.ndarray:
        return np.sqrt((self.squares @ squared_peaks).toarray())


@dataclass(frozen=True)
class _Edges:
    """The damped ratings R, with a row for each user and criterion. G is R' R over `unit`."""

    values: np.ndarray  # a row a layer, and a column a rating
    items: np.ndarray
    history_sizes: np.ndarray
    degrees: np.ndarray
    unit: np.float32

    @classmethod
    def of(cls, ratings: Ratings, rows: np.ndarray, weighting: Weighting) -> "_Edges":
        degrees = np.bincount(ratings.items[rows], minlength=ratings.n_items) + 1.0
        user_degrees = np.bincount(ratings.users[rows], minlength=ratings.n_users)
        rows = rows & (user_degrees[ratings.users] > 1)  # one rating links no two items
        items = ratings.items[rows]
        weights = (
            user_degrees[ratings.users[rows]] ** -weighting.user_damping * degrees[items] ** -weighting.item_damping
        )
        values = (_layers(ratings, rows, weighting.criteria_share).T * weights).astype(np.float32)
        # A typical rated item's link to itself, so that one range of ridges suits any data.
        unit = np.square(values).sum(axis=0, dtype=float) @ degrees[items] / degrees.sum()
        return cls(values, items, user_degrees[user_degrees > 1], degrees, np.float32(unit or 1))

    def links_of(self, items: np.ndarray) -> Any:
        """The strongest links of these items, a row each."""
        n_items = len(self.degrees)
        most = max(_MOST_LINKS // n_items, 20)
        if n_items <= _DENSE_ITEMS:
            stacked = self._by_user(self.values)
            return _strongest(stacked[:, items].T.tocsr() @ stacked, most) / self.unit
        from mccf.models.graph_filter.large_links import strongest_links  # Numba is slow to load

        positions = self._by_user(np.arange(len(self.items))[None])
        return strongest_links(positions, self.values.T, items, most) / self.unit

    def _by_user(self, layers: np.ndarray) -> Any:
        """A sparse row for each layer and user."""
        starts = np.append(0, np.tile(self.history_sizes, len(layers)).cumsum())
        shape = len(starts) - 1, len(self.degrees)
        return sparse.csr_array((layers.ravel(), np.tile(self.items, len(layers)), starts), shape)


def _steps_for(links: Any) -> tuple[Step, Step]:
    """How to multiply a basis by the links, and how to make it orthonormal."""
    if links.shape[0] <= _DENSE_ITEMS:
        return partial(np.matmul, links.toarray()), lambda basis: np.linalg.qr(basis)[0]
    from mccf.models.graph_filter import large_basis  # Numba is slow to load

    return partial(large_basis.product, links), large_basis.orthonormal


def strengths_of(values: np.ndarray, scales: Any) -> np.ndarray:
    """Any rating is a sign of interest, and a high one a somewhat stronger sign."""
    return np.sqrt(to_stars(values, scales) / FIVE_STARS.high)


def _layers(ratings: Ratings, rows: np.ndarray, criteria_share: float) -> np.ndarray:
    """A column for the overall rating and each criterion. A blank criterion takes the overall rating's weight."""
    own = strengths_of(ratings.overall[rows], ratings.scale)[:, None]
    criteria = len(ratings.criteria)
    if not criteria or not criteria_share:
        return own.astype(np.float32)
    others = strengths_of(ratings.criteria_values[rows], ratings.criteria_scales)
    layers = np.hstack([own, np.where(np.isnan(others), own, others)], dtype=np.float32)
    layers *= np.sqrt(np.append(1 - criteria_share, np.full(criteria, criteria_share / criteria)))
    return layers


def sparse_arrays(matrix: Any) -> Arrays:
    return {part: getattr(matrix, part) for part in ("data", "indices", "indptr")}


def sparse_matrix(arrays: Arrays, width: int | None = None) -> Any:
    """Square, unless a width is given."""
    size = len(arrays["indptr"]) - 1
    shape = size, size if width is None else width
    return sparse.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape)


def _renumbered(matrix: Any, previous: np.ndarray) -> Any:
    """An item-by-item matrix under new codes. New items get empty rows, and those that have gone lose theirs."""
    kept = np.flatnonzero(previous >= 0)
    if not np.array_equal(previous[kept], np.arange(matrix.shape[0])):
        matrix = matrix[previous[kept]][:, previous[kept]]
    if len(kept) == len(previous):
        return matrix
    sizes = np.zeros(len(previous), matrix.indptr.dtype)
    sizes[kept] = np.diff(matrix.indptr)
    columns = kept.astype(matrix.indices.dtype)[matrix.indices]
    return sparse.csr_array((matrix.data, columns, np.append(0, sizes.cumsum())), (len(previous), len(previous)))


def _mirrored(rows: Any, items: np.ndarray) -> Any:
    """A symmetric matrix from the rows of some items."""
    entries = rows.tocoo()
    size = rows.shape[1]
    matrix = sparse.csr_array((entries.data, (items[entries.row], entries.col)), (size, size))
    return matrix.maximum(matrix.T)


def _strongest(matrix: Any, most: int) -> Any:
    """Keep each row's largest entries."""
    matrix = matrix.tocsr()
    for row in np.flatnonzero(np.diff(matrix.indptr) > most):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        values[np.argpartition(values, -most)[:-most]] = 0
    matrix.eliminate_zeros()
    return matrix.copy()  # a copy lets go of the dropped entries' memory
