"""Vectors whose product says how one user will differ from others on one item."""

import numpy as np

from mccf.models.ridge import ridge_by_group

STYLE_SIZE = 32
FACTOR_SIZE = 8
STYLE_PENALTY = 3.0
AUDIENCE_PENALTY = 30.0
USER_PENALTY = 5.0
ITEM_PENALTY = 10.0
_SWEEPS = 5


def item_styles(users: np.ndarray, items: np.ndarray, n_items: int, random: np.random.Generator) -> np.ndarray:
    """Unit vectors that are close for items which the same people rate, whatever they say of them."""
    from scipy.sparse import csr_array

    weights = (np.bincount(users)[users] * (np.bincount(items)[items] + 5.0)) ** -0.5
    graph = csr_array((weights, (users, items)), shape=(users.max() + 1, n_items))
    basis = random.normal(size=(n_items, 2 * STYLE_SIZE))
    for _ in range(5):  # subspace iteration toward the top singular vectors
        basis = np.linalg.qr(graph.T @ (graph @ basis))[0]
    projected = graph @ basis
    strengths, rotation = np.linalg.eigh(projected.T @ projected)
    found = (basis @ rotation * np.maximum(strengths, 0))[:, ::-1][:, 1 : STYLE_SIZE + 1]  # the first is popularity
    styles = np.pad(found, ((0, 0), (0, STYLE_SIZE - found.shape[1])))
    return styles / (np.linalg.norm(styles, axis=1, keepdims=True) + 1e-6)


def habits(starts: np.ndarray, styles: np.ndarray, items: np.ndarray) -> np.ndarray:
    """What kind of items each user rates. Every user must have a row."""
    return np.add.reduceat(styles.take(items, axis=0), starts[:-1]) / np.sqrt(np.diff(starts))[:, None]


def fit_item_vectors(
    users: np.ndarray, items: np.ndarray, n_items: int, surprises: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    """Each item's style; which habits go with liking it; and its factors, by alternating least squares."""
    repeaters = np.bincount(users)[users] > 1  # one rating links no two items
    if not repeaters.any():
        sizes = {"styles": STYLE_SIZE, "audiences": STYLE_SIZE, "factors": FACTOR_SIZE}
        return {name: np.zeros((n_items, size)) for name, size in sizes.items()}
    items = items[repeaters]
    surprises = surprises[repeaters]
    _, users, counts = np.unique(users[repeaters], return_inverse=True, return_counts=True)
    starts = np.append(0, counts.cumsum())
    by_item = np.argsort(items, kind="stable")
    item_starts = np.searchsorted(items[by_item], np.arange(n_items + 1))

    def regress_items(vectors: np.ndarray, penalty: float) -> np.ndarray:
        return ridge_by_group(item_starts, vectors, users[by_item], surprises[by_item], penalty)

    random = np.random.default_rng(seed)
    styles = item_styles(users, items, n_items, random)
    factors = styles[:, :FACTOR_SIZE] + random.normal(0, 0.1, (n_items, FACTOR_SIZE))
    for _ in range(_SWEEPS):
        factors = regress_items(ridge_by_group(starts, factors, items, surprises, USER_PENALTY), ITEM_PENALTY)
    return {
        "styles": styles,
        "audiences": regress_items(habits(starts, styles, items), AUDIENCE_PENALTY),
        "factors": factors,
    }
