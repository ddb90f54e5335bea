"""The item graph G, and the scores from the filter B = G (G + ridge I)^-1 on it, without any item-by-item inverse.

For ratings x, the *smooth* term is x B. The *peaked* term is sqrt(x^2 P), where P, the *squared peaks*, holds the
squares of B's positive entries along each item's strongest links.
"""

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

_MAX_LINKS = 8_000_000
_MIN_LINKS_PER_ITEM = 20
_PEAKS_PER_ITEM = 200
_SUBSPACE_ITERATIONS = 4
_MAX_DENSE_ITEMS = 4_000
_MAX_LOOKUP_ITEMS = 2_500  # their three lookup tables take 75 MB
_BasisStep = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Weighting:
    """How much a rating counts as an edge. A damping is a power of the user's or the item's number of ratings."""

    criteria_share: float
    item_damping: float
    user_damping: float = 0.25


@dataclass(frozen=True)
class Graph:
    """An item graph, with its top eigenvectors and their eigenvalues, the smallest first."""

    links: Any  # G, sparse
    vectors: np.ndarray
    values: np.ndarray
    degrees: np.ndarray  # each item's number of ratings, plus 1

    @classmethod
    def build(cls, ratings: Ratings, rows: np.ndarray, weighting: Weighting, rank: int, seed: int) -> "Graph":
        """Build the graph from the rows in the mask, and find `rank` eigenvectors by subspace iteration."""
        n_items = ratings.n_items
        edges = _Edges.of(ratings, rows, weighting)
        links = edges.links_of(np.arange(n_items))
        links = links.maximum(links.T).tocsr()

        multiply, orthonormalise = _basis_steps(links)
        basis = np.random.default_rng(seed).standard_normal((n_items, min(rank, n_items)), np.float32)
        for _ in range(_SUBSPACE_ITERATIONS):
            basis = orthonormalise(multiply(basis))
        eigenvalues, rotation = np.linalg.eigh(basis.T @ multiply(basis))
        return cls(links, basis @ rotation, np.maximum(eigenvalues, 0), edges.degrees)

    def stored(self) -> State:
        """Return the graph as plain arrays."""
        return vars(self) | {"links": sparse_arrays(self.links)}

    @classmethod
    def restore(cls, state: State) -> "Graph":
        """Make the graph again from what `stored` gave."""
        return cls(sparse_matrix(state["links"]), state["vectors"], state["values"], state["degrees"])

    def extended(self, ratings: Ratings, previous: np.ndarray, weighting: Weighting) -> "Graph":
        """Return the graph for the items of later ratings. `previous` has each item's code in this one, or -1.

        Links between old items stay as they are. New items are linked, and are placed on the eigenvectors by
        Nystrom's extension.
        """
        rows = ~ratings.is_repeat
        degrees = np.bincount(ratings.items[rows], minlength=ratings.n_items) + 1.0
        links = _renumbered(self.links, previous)
        vectors = np.where(previous[:, None] >= 0, self.vectors[previous], 0)
        new_items = np.flatnonzero(previous < 0)
        if len(new_items):
            new_links = _Edges.of(ratings, rows, weighting).links_of(new_items)
            links = links + _symmetric(new_links, new_items)
            # Along a weak eigenvector the extension overshoots, so the item's link to itself damps it.
            self_links = new_links[:, new_items].diagonal()
            vectors[new_items] = new_links @ vectors / (self.values + self_links[:, None] + 1e-3)
        return Graph(links, vectors, self.values, degrees)

    def extended_peaks(self, old_peaks: Any, previous: np.ndarray, ridge: float) -> Any:
        """Return the squared peaks of the graph that this one extends, with those of the new items added."""
        peaks = _renumbered(old_peaks, previous)
        new_items = np.flatnonzero(previous < 0)
        if not len(new_items):
            return peaks
        (new_peaks,) = self.squared_peaks([ridge], new_items)
        return peaks + _symmetric(new_peaks, new_items)

    def response(self, ridge: float) -> tuple[np.float32, np.ndarray]:
        """Return the slope and the correction in B = slope G + V diag(correction) V'.

        That is exact on the eigenvectors V, and linear on the rest.
        """
        slope = np.float32(1 / (ridge + self.values[0] / 2))
        exact = self.values / (self.values + ridge)
        return slope, (exact - slope * self.values).astype(np.float32)

    def squared_peaks(self, ridges: Sequence[float], items: np.ndarray | None = None) -> list[Any]:
        """Return the squared peaks for each ridge, with a sparse row for each of `items`, or for every item."""
        if items is None:
            items = np.arange(len(self.degrees))
        links = self.links[items]
        item_of_link = np.repeat(items, np.diff(links.indptr))
        links.data[links.indices == item_of_link] = 0
        links = _strongest(links, _PEAKS_PER_ITEM)

        responses = [self.response(ridge) for ridge in ridges]
        slopes = np.array([slope for slope, _ in responses])
        corrections = np.array([correction for _, correction in responses])
        entries = np.outer(slopes, links.data)
        for row in np.flatnonzero(np.diff(links.indptr)):
            span = slice(links.indptr[row], links.indptr[row + 1])
            neighbours = self.vectors.take(links.indices[span], axis=0)
            entries[:, span] += (corrections * self.vectors[items[row]]) @ neighbours.T
        return [
            sparse.csr_array((np.maximum(of_ridge, 0) ** 2, links.indices, links.indptr), links.shape)
            for of_ridge in entries
        ]

    def signal(
        self, n_users: int, users: np.ndarray, items: np.ndarray, strengths: np.ndarray, damping: float
    ) -> "Signal":
        """Prepare some users' ratings for filtering. The arrays have an entry for each rating."""
        damped = strengths * self.degrees[items] ** -damping
        ratings = sparse.csr_array((damped, (users, items)), (n_users, len(self.degrees)), np.float32)
        return Signal(self, ratings.power(2), (ratings @ self.links).toarray(), ratings @ self.vectors)

    def with_popularity(self, filtered: np.ndarray, power: float) -> np.ndarray:
        """Turn filtered ratings into scores, by multiplying them with a power of each item's degree."""
        scores = filtered * self.degree_factors(power)
        scores += self.popularity
        return scores

    def degree_factors(self, power: float) -> np.ndarray:
        """Return the factors that undo a damping of this power."""
        return (self.degrees**power).astype(np.float32)

    @cached_property
    def popularity(self) -> np.ndarray:
        """A small score for each item, which orders the unlinked items and all of a cold user's list."""
        return (0.002 * self.degrees / self.degrees.max()).astype(np.float32)


@dataclass(frozen=True)
class Signal:
    """Some users' ratings x, in the forms that every ridge needs. Its methods return users x items."""

    graph: Graph
    squares: Any  # x^2, sparse
    linked: np.ndarray  # x G
    coordinates: np.ndarray  # x V

    def filtered(self, ridge: float, squared_peaks: Any) -> np.ndarray:
        """Return the sum of the smooth and the peaked term."""
        return self.smooth(ridge) + self.peaked(squared_peaks)

    def smooth(self, ridge: float) -> np.ndarray:
        """Return x B."""
        slope, correction = self.graph.response(ridge)
        scores = (self.coordinates * correction) @ self.graph.vectors.T
        scores += slope * self.linked
        return scores

    def peaked(self, squared_peaks: Any) -> np.ndarray:
        """Return sqrt(x^2 P), in which one strong link counts for more than many weak ones."""
        return np.sqrt((self.squares @ squared_peaks).toarray())


@dataclass(frozen=True)
class Scorer:
    """A graph with its chosen settings, which scores the whole catalogue. Several threads may use it at once."""

    graph: Graph
    squared_peaks: Any
    damping: float
    ridge: float
    tilt: float  # toward popular items, as a power of their degree

    def scores(self, n_users: int, users: np.ndarray, items: np.ndarray, strengths: np.ndarray) -> np.ndarray:
        """Return scores as users x items, from ratings that are sorted by user."""
        if len(self.graph.degrees) <= _MAX_LOOKUP_ITEMS:
            return self._look_up(n_users, users, items, strengths.astype(np.float32))
        signal = self.graph.signal(n_users, users, items, strengths, self.damping)
        filtered = signal.filtered(self.ridge, self.squared_peaks)
        return self.graph.with_popularity(filtered, self.damping + self.tilt)

    def _look_up(self, n_users: int, users: np.ndarray, items: np.ndarray, strengths: np.ndarray) -> np.ndarray:
        smooth, peaked_squares, single_scores = self._lookup_tables
        counts = np.bincount(users, minlength=n_users)

        # A user with a single rating needs only one row of a table.
        is_single = counts[users] == 1
        single_item = np.zeros(n_users, np.intp)
        single_item[users[is_single]] = items[is_single]
        single_strength = np.zeros((n_users, 1), np.float32)
        single_strength[users[is_single], 0] = strengths[is_single]
        scores = single_scores.take(single_item, axis=0)
        scores *= single_strength

        if not is_single.all():
            has_several = counts > 1
            starts = np.append(0, counts[has_several].cumsum())
            shape = len(starts) - 1, len(smooth)
            ratings = sparse.csr_array((strengths[~is_single], items[~is_single], starts), shape)
            scores[has_several] = ratings @ smooth + np.sqrt(ratings.power(2) @ peaked_squares)
        scores += self.graph.popularity
        return scores

    @cached_property
    def _lookup_tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What a rating of each item adds to the smooth term and under the root, and its scores if it is alone."""
        items = np.arange(len(self.graph.degrees))
        signal = self.graph.signal(len(items), items, items, np.ones(len(items)), self.damping)
        factors = self.graph.degree_factors(self.damping + self.tilt)
        smooth = signal.smooth(self.ridge) * factors
        peaked = signal.peaked(self.squared_peaks) * factors
        return smooth, np.square(peaked), smooth + peaked


@dataclass(frozen=True)
class _Edges:
    """The damped ratings R, with a row for each user and layer. G is R' R over `unit`.

    The layers are the overall rating and each criterion.
    """

    values: np.ndarray  # layers x ratings
    items: np.ndarray
    history_sizes: np.ndarray
    degrees: np.ndarray
    unit: np.float32

    @classmethod
    def of(cls, ratings: Ratings, rows: np.ndarray, weighting: Weighting) -> "_Edges":
        degrees = np.bincount(ratings.items[rows], minlength=ratings.n_items) + 1.0
        user_degrees = np.bincount(ratings.users[rows], minlength=ratings.n_users)
        rows = rows & (user_degrees[ratings.users] > 1)  # a user's only rating links no two items
        items = ratings.items[rows]
        user_weights = user_degrees[ratings.users[rows]] ** -weighting.user_damping
        weights = user_weights * degrees[items] ** -weighting.item_damping
        values = (_layers(ratings, rows, weighting.criteria_share).T * weights).astype(np.float32)
        # The unit is a typical rated item's link to itself, so that one range of ridges suits any data.
        self_links = np.square(values).sum(axis=0, dtype=float)
        unit = self_links @ degrees[items] / degrees.sum()
        return cls(values, items, user_degrees[user_degrees > 1], degrees, np.float32(unit or 1))

    def links_of(self, items: np.ndarray) -> Any:
        """Return the strongest links of these items, with a sparse row for each."""
        n_items = len(self.degrees)
        max_links = max(_MAX_LINKS // n_items, _MIN_LINKS_PER_ITEM)
        if n_items <= _MAX_DENSE_ITEMS:
            stacked = self._by_user(self.values)
            links = stacked[:, items].T.tocsr() @ stacked
            return _strongest(links, max_links) * (1 / self.unit)  # SciPy's division would give float64
        from mccf.models.graph_filter.large import strongest_links  # Numba is slow to load

        positions = self._by_user(np.arange(len(self.items))[None])
        return strongest_links(positions, self.values.T, items, max_links) * (1 / self.unit)

    def _by_user(self, layers: np.ndarray) -> Any:
        """Arrange values as a sparse matrix with a row for each layer and user."""
        starts = np.append(0, np.tile(self.history_sizes, len(layers)).cumsum())
        columns = np.tile(self.items, len(layers))
        shape = len(starts) - 1, len(self.degrees)
        return sparse.csr_array((layers.ravel(), columns, starts), shape)


def strengths_of(values: np.ndarray, scales: Any) -> np.ndarray:
    """Turn ratings into signs of interest. Any rating is one, and a high rating is a somewhat stronger one."""
    return np.sqrt(to_stars(values, scales) / FIVE_STARS.high)


def _layers(ratings: Ratings, rows: np.ndarray, criteria_share: float) -> np.ndarray:
    """Return a column of strengths for the overall rating and each criterion. A blank takes the overall rating's."""
    overall = strengths_of(ratings.overall[rows], ratings.scale)[:, None]
    n_criteria = len(ratings.criteria)
    if not n_criteria or not criteria_share:
        return overall.astype(np.float32)
    criteria = strengths_of(ratings.criteria_values[rows], ratings.criteria_scales)
    criteria = np.where(np.isnan(criteria), overall, criteria)
    layers = np.hstack([overall, criteria], dtype=np.float32)
    shares = np.append(1 - criteria_share, np.full(n_criteria, criteria_share / n_criteria))
    layers *= np.sqrt(shares)
    return layers


def _basis_steps(links: Any) -> tuple[_BasisStep, _BasisStep]:
    """Return the functions that multiply a basis by the links, and that make it orthonormal."""
    if links.shape[0] <= _MAX_DENSE_ITEMS:
        return partial(np.matmul, links.toarray()), lambda basis: np.linalg.qr(basis)[0]
    from mccf.models.graph_filter import large  # Numba is slow to load

    return partial(large.multiply, links), large.orthonormalise


def sparse_arrays(matrix: Any) -> Arrays:
    """Return a CSR matrix's three arrays, for storing."""
    return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}


def sparse_matrix(arrays: Arrays, width: int | None = None) -> Any:
    """Make a CSR matrix from what `sparse_arrays` gave. It is square, unless a width is given."""
    height = len(arrays["indptr"]) - 1
    shape = height, height if width is None else width
    return sparse.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape)


def _renumbered(matrix: Any, previous: np.ndarray) -> Any:
    """Return an item-by-item matrix under new codes. New items get empty rows, and removed ones lose theirs."""
    n_items = len(previous)
    new_codes = np.flatnonzero(previous >= 0)
    old_codes = previous[new_codes]
    if not np.array_equal(old_codes, np.arange(matrix.shape[0])):
        matrix = matrix[old_codes][:, old_codes]
    if len(new_codes) == n_items:
        return matrix
    row_sizes = np.zeros(n_items, matrix.indptr.dtype)
    row_sizes[new_codes] = np.diff(matrix.indptr)
    columns = new_codes.astype(matrix.indices.dtype)[matrix.indices]
    return sparse.csr_array((matrix.data, columns, np.append(0, row_sizes.cumsum())), (n_items, n_items))


def _symmetric(rows: Any, items: np.ndarray) -> Any:
    """Return a symmetric item-by-item matrix from the rows of some items."""
    entries = rows.tocoo()
    n_items = rows.shape[1]
    matrix = sparse.csr_array((entries.data, (items[entries.row], entries.col)), (n_items, n_items))
    return matrix.maximum(matrix.T)


def _strongest(matrix: Any, limit: int) -> Any:
    """Keep at most `limit` of each row's entries, the largest."""
    matrix = matrix.tocsr()
    for row in np.flatnonzero(np.diff(matrix.indptr) > limit):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        weakest = np.argpartition(values, -limit)[:-limit]
        values[weakest] = 0
    matrix.eliminate_zeros()
    return matrix.copy()  # a copy lets go of the dropped entries' memory
