"""The broad tastes in who rated what: the ideal low-pass filter of Shen et al. (CIKM 2021).

With the ratings as a matrix A, and D for degrees, a history x scores x D^-1/2 V V' D^1/2. V holds the top right
singular vectors of D^-1/2 A D^-1/2.
"""

import numpy as np
from scipy import sparse

from mccf.models.base import State

RANKS = (8, 32)  # each gives a feature
_SPARE_VECTORS = 16
_ITERATIONS = 6
_MOST_RATINGS = 500_000


def fit_tastes(users: np.ndarray, items: np.ndarray, n_items: int) -> State:
    """Find the singular vectors by subspace iteration. Large data is thinned to evenly spaced users."""
    lengths = np.bincount(users)[users]
    is_used = lengths > 1  # a user's only rating links no two items
    is_used &= users % (1 + np.count_nonzero(is_used) // _MOST_RATINGS) == 0
    _, rows = np.unique(users[is_used], return_inverse=True)
    items = items[is_used]
    roots = np.sqrt(np.bincount(items, minlength=n_items) + 1, dtype=np.float32)
    weights = 1 / (np.sqrt(lengths[is_used]) * roots[items])
    matrix = sparse.csr_array((weights, (rows, items)), (rows.max(initial=0) + 1, n_items), np.float32)

    width = min(max(RANKS) + _SPARE_VECTORS, n_items)
    basis = np.random.default_rng(0).standard_normal((n_items, width), np.float32)
    for _ in range(_ITERATIONS):
        basis = matrix.T @ (matrix @ basis)
        basis, _ = np.linalg.qr(matrix.T @ (matrix @ basis))
    projected = matrix @ basis
    values, rotation = np.linalg.eigh(projected.T @ projected)
    vectors = (basis @ (rotation * (values > 1e-6)))[:, ::-1]
    vectors = vectors[:, : min(max(RANKS), n_items // 4)]  # with nearly all of them, nothing would be filtered
    return {"inward": vectors / roots[:, None], "outward": np.ascontiguousarray(vectors.T * roots)}


def taste_scores(n_users: int, users: np.ndarray, items: np.ndarray, tastes: State) -> list[np.ndarray]:
    """Return the scores at each rank, as users x items."""
    shape = n_users, len(tastes["inward"])
    rated = sparse.csr_array((np.ones(len(users), np.float32), (users, items)), shape)
    coordinates = rated @ tastes["inward"]
    return [coordinates[:, :rank] @ tastes["outward"][:rank] for rank in RANKS]
