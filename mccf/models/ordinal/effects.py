"""The linear models behind the ordinal model's features: main effects, and taste vectors for what they leave over.

A row of ratings is y = mean + a_user + b_item + e, with a, b and e normal and a full covariance each.
So one criterion's evidence informs the others, as far as they really move together.

The product of a user's and an item's taste vectors then predicts the residual e: how this user differs from
others on this item.
"""

from dataclasses import dataclass

import numpy as np

from mccf.data.grouping import group_sums
from mccf.models.ridge import ridge_by_group
from mccf.storage.files import Arrays

USER, ITEM, NOISE = range(3)  # the order of the covariance matrices
_INITIAL_VARIANCE_SHARES = (0.2, 0.2, 0.6)
_EM_ROUNDS = 12
_ROUNDS_WITH_KNOWN_COVARIANCES = 3
_JITTER = 1e-4

EMBEDDING_SIZE = 32
EMBEDDING_PENALTY = 3.0
USER_FACTOR_PENALTY = 5.0
_FACTOR_SIZE = 8
_ITEM_FACTOR_PENALTY = 10.0
_AUDIENCE_PENALTY = 30.0
_ALS_SWEEPS = 5
_SUBSPACE_ITERATIONS = 5


@dataclass(frozen=True)
class Shrinkage:
    """Shrinks the mean ratings of groups, such as users, to their posterior means.

    In a basis in which effects and noise are both uncorrelated, a group of n rows keeps n r / (1 + n r) of its mean,
    where r is the ratio of the effect's variance to the noise's.
    """

    to_basis: np.ndarray
    from_basis: np.ndarray
    ratios: np.ndarray

    @classmethod
    def from_covariances(cls, effect: np.ndarray, noise: np.ndarray) -> "Shrinkage":
        """Find the basis for these covariances of the effects and of the noise."""
        noise_root = np.linalg.cholesky(noise)
        whiten = np.linalg.inv(noise_root)
        ratios, directions = np.linalg.eigh(whiten @ effect @ whiten.T)
        return cls(
            to_basis=whiten.T @ directions,
            from_basis=(noise_root @ directions).T,
            ratios=np.maximum(ratios, 0),
        )

    def effects(self, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Return each group's effect, from the sum and the number of its rows."""
        shrunk = (sums @ self.to_basis) * self._variances(counts)
        return shrunk @ self.from_basis

    def uncertainty(self, counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the weighted sum of the groups' posterior covariances."""
        variances = weights @ self._variances(counts)
        return self.from_basis.T * variances @ self.from_basis

    def _variances(self, counts: np.ndarray) -> np.ndarray:
        return self.ratios / (1 + counts[:, None] * self.ratios)


def impute_blanks(residuals: np.ndarray, is_blank: np.ndarray, covariance: np.ndarray, sweeps: int) -> None:
    """Move each blank cell toward what the rest of its row implies (Gauss-Seidel on the conditional mean)."""
    precision = np.linalg.inv(covariance)
    columns = np.flatnonzero(is_blank.any(axis=0))
    blank_rows = {column: np.flatnonzero(is_blank[:, column]) for column in columns}
    for _ in range(sweeps):
        for column, rows in blank_rows.items():
            excess = residuals[rows] @ precision[column] / precision[column, column]
            residuals[rows, column] -= excess


def fit_effects(
    users: np.ndarray, items: np.ndarray, n_items: int, values: np.ndarray, covariances: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the items' effects, each row's residuals, and the covariances of user effects, item effects and noise.

    `values` are centred, and NaN where unrated. Covariances that are not given are learned by EM.
    """
    is_blank = np.isnan(values)
    residuals = np.where(is_blank, 0, values)
    n_rows, width = values.shape
    jitter = _JITTER * np.eye(width)
    learns_covariances = covariances is None
    if covariances is None:
        total_covariance = residuals.T @ residuals / n_rows
        covariances = np.multiply.outer(_INITIAL_VARIANCE_SHARES, total_covariance) + jitter
    covariances = covariances.copy()

    codes = {ITEM: items, USER: users}
    group_sizes = {ITEM: np.bincount(items, minlength=n_items), USER: np.bincount(users)}
    effects = {side: np.zeros((len(counts), width)) for side, counts in group_sizes.items()}
    for _ in range(_EM_ROUNDS if learns_covariances else _ROUNDS_WITH_KNOWN_COVARIANCES):
        impute_blanks(residuals, is_blank, covariances[NOISE], sweeps=1 if learns_covariances else 2)
        # An imputed cell has none of a real one's scatter, so add that back.
        noise_precisions = np.diag(np.linalg.inv(covariances[NOISE]))
        hidden_scatter = np.diag(is_blank.sum(axis=0) / noise_precisions)

        for side, counts in group_sizes.items():
            shrinkage = Shrinkage.from_covariances(covariances[side], covariances[NOISE])
            sums = group_sums(residuals, codes[side], len(counts)) + counts[:, None] * effects[side]
            updated = shrinkage.effects(sums, counts)
            residuals -= (updated - effects[side]).take(codes[side], axis=0)
            effects[side] = updated
            if learns_covariances:
                covariances[side] = _effect_covariance(updated, counts, shrinkage)
                hidden_scatter += shrinkage.uncertainty(counts, counts)

        if learns_covariances:
            covariances[NOISE] = (residuals.T @ residuals + hidden_scatter) / n_rows + jitter
    return effects[ITEM], residuals, covariances


def _effect_covariance(effects: np.ndarray, counts: np.ndarray, shrinkage: Shrinkage) -> np.ndarray:
    # Only repeats tell an effect from noise, so groups count by how many they have.
    weights = np.minimum(counts - 1, 10).clip(0) + 1e-9
    scatter = effects.T * weights @ effects
    return (scatter + shrinkage.uncertainty(counts, weights)) / weights.sum()


def fit_taste_vectors(users: np.ndarray, items: np.ndarray, n_items: int, residuals: np.ndarray, seed: int) -> Arrays:
    """Fit three vectors for each item, from ratings that are sorted by user.

    "styles" is its embedding in the graph of who rated what. "audiences" is the regression of its residuals on its
    raters' history embeddings. "factors" is its part of a factorisation of the residuals, by alternating least squares.
    """
    links_items = np.bincount(users)[users] > 1  # a user's only rating links no two items
    if not links_items.any():
        sizes = {"styles": EMBEDDING_SIZE, "audiences": EMBEDDING_SIZE, "factors": _FACTOR_SIZE}
        return {name: np.zeros((n_items, size)) for name, size in sizes.items()}

    items = items[links_items]
    residuals = residuals[links_items]
    _, users, user_counts = np.unique(users[links_items], return_inverse=True, return_counts=True)
    user_starts = np.append(0, user_counts.cumsum())
    by_item = np.argsort(items, kind="stable")
    item_starts = np.searchsorted(items[by_item], np.arange(n_items + 1))

    def regress_items_on(user_vectors: np.ndarray, penalty: float) -> np.ndarray:
        return ridge_by_group(item_starts, user_vectors, users[by_item], residuals[by_item], penalty)

    random = np.random.default_rng(seed)
    embeddings = _embed_items(users, items, n_items, random)
    item_factors = embeddings[:, :_FACTOR_SIZE] + random.normal(0, 0.1, (n_items, _FACTOR_SIZE))
    for _ in range(_ALS_SWEEPS):
        user_factors = ridge_by_group(user_starts, item_factors, items, residuals, USER_FACTOR_PENALTY)
        item_factors = regress_items_on(user_factors, _ITEM_FACTOR_PENALTY)
    histories = embed_histories(user_starts, embeddings, items)
    return {
        "styles": embeddings,
        "audiences": regress_items_on(histories, _AUDIENCE_PENALTY),
        "factors": item_factors,
    }


def embed_histories(user_starts: np.ndarray, embeddings: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Sum the embeddings of each user's items, and divide by the root of their number. Every user must have a row."""
    sums = np.add.reduceat(embeddings.take(items, axis=0), user_starts[:-1])
    counts = np.diff(user_starts)
    return sums / np.sqrt(counts)[:, None]


def _embed_items(users: np.ndarray, items: np.ndarray, n_items: int, random: np.random.Generator) -> np.ndarray:
    """Return unit vectors that are close for items which the same people rate, whatever they say of them."""
    from scipy.sparse import csr_array

    user_degrees = np.bincount(users)[users]
    item_degrees = np.bincount(items)[items] + 5.0
    weights = (user_degrees * item_degrees) ** -0.5
    graph = csr_array((weights, (users, items)), shape=(users.max() + 1, n_items))

    basis = random.normal(size=(n_items, 2 * EMBEDDING_SIZE))
    for _ in range(_SUBSPACE_ITERATIONS):  # toward the top singular vectors
        basis, _ = np.linalg.qr(graph.T @ (graph @ basis))
    projected = graph @ basis
    eigenvalues, rotation = np.linalg.eigh(projected.T @ projected)
    components = basis @ rotation * np.maximum(eigenvalues, 0)

    strongest_first = components[:, ::-1]
    embeddings = strongest_first[:, 1 : EMBEDDING_SIZE + 1]  # the first component is only popularity
    missing_columns = EMBEDDING_SIZE - embeddings.shape[1]
    embeddings = np.pad(embeddings, ((0, 0), (0, missing_columns)))
    norms = np.linalg.norm(embeddings, axis=1, keepdims=True)
    return embeddings / (norms + 1e-6)
