"""Compiled steps for building the item graph of a large catalogue, on all cores.

They find each item's strongest links without ever storing the weak ones, which are most. And they do the two steps of
subspace iteration on a basis that is far larger than the processor's cache.
"""

from typing import Any

import numpy as np
from scipy import sparse

from mccf.compiled import inner, kernel, prefetch
from mccf.machine import parallel_map

_BLOCK_ITEMS = 2_048
_BLOCK_ROWS = 4_096
_LINKS_AHEAD = 6
_FLOATS_IN_A_CACHE_LINE = 16
_MIN_EIGENVALUE_SHARE = 1e-8  # of the largest. Below it, float32 holds mostly rounding


def strongest_links(rated: Any, values: np.ndarray, items: np.ndarray, max_links: int) -> Any:
    """Return a sparse row of links for each of `items`.

    `rated` is a sparse matrix of users x items, and each of its entries is that rating's row in `values`.
    """
    n_items = rated.shape[1]
    by_item = rated.tocsc()[:, items]
    rater_starts = by_item.indptr.astype(np.int64)
    raters = by_item.indices.astype(np.int32)
    rating_rows = by_item.data.astype(np.int64)
    history_starts = rated.indptr.astype(np.int64)
    rated_items = rated.indices.astype(np.int32)
    values = np.ascontiguousarray(values)

    def link_block(first_item: int) -> Any:
        starts = rater_starts[first_item : first_item + _BLOCK_ITEMS + 1]
        weights = np.zeros((len(starts) - 1, max_links), np.float32)
        columns = np.zeros(weights.shape, np.int32)
        sums = np.zeros(n_items, np.float32)
        neighbours = np.empty(n_items, np.int32)
        _link(starts, raters, rating_rows, history_starts, rated_items, values, sums, neighbours, weights, columns)

        is_link = weights > 0
        row_starts = np.append(0, is_link.sum(axis=1).cumsum()).astype(np.int32)
        block = sparse.csr_array((weights[is_link], columns[is_link], row_starts), (len(weights), n_items))
        block.sort_indices()
        return block

    blocks = parallel_map(link_block, range(0, len(items), _BLOCK_ITEMS))
    return sparse.vstack(list(blocks), "csr")


@kernel
def _link(
    rater_starts: np.ndarray,
    raters: np.ndarray,
    rating_rows: np.ndarray,
    history_starts: np.ndarray,
    rated_items: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
) -> None:
    """Fill each row of `weights` and `columns`. `neighbours` and `sums` are scratch, and `sums` is left all zeros."""
    for row in range(len(weights)):
        n_neighbours = 0
        for position in range(rater_starts[row], rater_starts[row + 1]):
            rating = rating_rows[position]
            rater = raters[position]
            for other_rating in range(history_starts[rater], history_starts[rater + 1]):
                weight = np.float32(0)
                for layer in range(values.shape[1]):
                    weight += values[rating, layer] * values[other_rating, layer]
                item = rated_items[other_rating]
                if sums[item] == 0 and weight > 0:
                    neighbours[n_neighbours] = item
                    n_neighbours += 1
                sums[item] += weight
        for position in range(n_neighbours):
            item = neighbours[position]
            if n_neighbours <= weights.shape[1]:
                weights[row, position] = sums[item]
                columns[row, position] = item
            elif sums[item] > weights[row, 0]:
                _replace_weakest(weights[row], columns[row], sums[item], item)
            sums[item] = 0


@inner
def _replace_weakest(weights: np.ndarray, columns: np.ndarray, weight: float, column: int) -> None:
    """Put a link into a min-heap, in place of its first and weakest one."""
    parent = 0
    while 2 * parent + 1 < len(weights):
        child = 2 * parent + 1
        if child + 1 < len(weights) and weights[child + 1] < weights[child]:
            child += 1
        if weights[child] >= weight:
            break
        weights[parent] = weights[child]
        columns[parent] = columns[child]
        parent = child
    weights[parent] = weight
    columns[parent] = column


def multiply(links: Any, basis: np.ndarray) -> np.ndarray:
    """Return `links @ basis`. SciPy would wait for each row of the basis to come from memory, and use one core."""
    product = np.zeros(basis.shape, np.float32)
    columns = links.indices.astype(np.int32, copy=False)
    starts = links.indptr.astype(np.int64)

    def multiply_block(rows: slice) -> None:
        _add_products(starts[rows.start : rows.stop + 1], columns, links.data, basis, product[rows])

    list(parallel_map(multiply_block, _row_blocks(basis)))
    return product


@kernel
def _add_products(
    starts: np.ndarray, columns: np.ndarray, weights: np.ndarray, basis: np.ndarray, product: np.ndarray
) -> None:
    rank = basis.shape[1]
    for row in range(len(product)):
        total = product[row]
        for link in range(starts[row], starts[row + 1]):
            upcoming = columns[min(link + _LINKS_AHEAD, len(columns) - 1)]
            for offset in range(0, rank, _FLOATS_IN_A_CACHE_LINE):
                prefetch(basis, upcoming * rank + offset)
            weight = weights[link]
            neighbour = basis[columns[link]]
            for component in range(rank):
                total[component] += weight * neighbour[component]


def orthonormalise(basis: np.ndarray) -> np.ndarray:
    """Make the basis orthonormal, in place and in two passes, where QR makes many. A redundant column becomes 0."""

    def gram_of_block(rows: slice) -> np.ndarray:
        block = basis[rows].astype(float)
        return block.T @ block

    block_grams = list(parallel_map(gram_of_block, _row_blocks(basis)))
    eigenvalues, directions = np.linalg.eigh(np.sum(block_grams, axis=0))
    is_independent = eigenvalues > _MIN_EIGENVALUE_SHARE * eigenvalues[-1]
    lengths = np.sqrt(np.where(is_independent, eigenvalues, np.inf))
    whitening = (directions / lengths).astype(np.float32)

    def whiten_block(rows: slice) -> None:
        basis[rows] = basis[rows] @ whitening

    list(parallel_map(whiten_block, _row_blocks(basis)))
    return basis


def _row_blocks(basis: np.ndarray) -> list[slice]:
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, len(basis), _BLOCK_ROWS)]
