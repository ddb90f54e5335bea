"""The base of the paper's two models, which trains their towers and runs them from the stored weights.

A tower is a stack of ReLU layers. The one named "ids" reads a user's and an item's embedding, side by side.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from mccf.context import Artifact, Context, Progress
from mccf.data.ratings import Ratings
from mccf.data.scale import Scale, from_stars
from mccf.models.base import BuiltIn, State
from mccf.models.equal_ratings import varies
from mccf.models.estimator import Estimates, Pairs
from mccf.nets.layers import Layer, forward
from mccf.storage.files import Arrays

_USABLE_VALIDATION_ROWS = 200


class Network(BuiltIn):
    """A model made of towers. They see every scale as 1 to 5 stars, which their settings suit."""

    user_tables = ("ids/tables.0.weight",)

    def estimates_from(self, outputs: np.ndarray) -> Estimates:
        """Turn the outputs of the "ids" tower into estimates."""
        raise NotImplementedError

    def overall_stars(self, outputs: np.ndarray) -> np.ndarray:
        """Turn the "ids" tower's outputs for all pairs, as units x users x items, into overall stars."""
        return outputs[0]

    def _memory(self, ratings: Ratings) -> float:
        embedding_size = self.settings.embedding_size
        hidden_widths: list[int] = []
        for value in vars(self.settings).values():
            if isinstance(value, tuple):
                hidden_widths += value
        n_weights = (ratings.n_users + ratings.n_items) * embedding_size
        for n_inputs, n_outputs in pairwise([2 * embedding_size, *hidden_widths]):
            n_weights += n_inputs * n_outputs
        n_activations = self.settings.batch_size * (embedding_size + sum(hidden_widths))
        # Each weight has two optimiser states and a best copy.
        return super()._memory(ratings) + 16 * n_weights + 8 * n_activations

    def _warm_up(self) -> None:
        from mccf.nets.training import warm_up  # torch is slow to load

        warm_up()

    def estimate(self, pairs: Pairs) -> Estimates:
        # All cold users get one answer for an item, so each distinct pair is computed once.
        n_item_codes = self.trainset.n_items + 1
        keys = (pairs.users.astype(np.int64) + 1) * n_item_codes + (pairs.items + 1)
        _, distinct, inverse = np.unique(keys, return_index=True, return_inverse=True)
        user_embeddings, item_embeddings = self._embeddings()
        inputs = np.hstack([user_embeddings[pairs.users[distinct]], item_embeddings[pairs.items[distinct]]])
        estimates = self.estimates_from(forward(self.layers("ids"), inputs.astype(float)))
        criteria = None if estimates.criteria is None else estimates.criteria[inverse]
        return Estimates(estimates.expected[inverse], criteria=criteria)

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        from mccf.models.paper.shortcut import tower_on_all_pairs  # Numba is slow to load

        # The first layer is a sum of a user's part and an item's part, so each is computed once.
        first, *later = self.layers("ids")
        user_weights, item_weights = np.hsplit(first.weights, 2)
        user_embeddings, item_embeddings = self._embeddings()
        user_parts = user_embeddings[users] @ user_weights.T
        item_parts = item_weights @ item_embeddings[:-1].T
        outputs = tower_on_all_pairs([Layer.of_parts(first.biases), *later], user_parts, item_parts)
        stars = self.overall_stars(outputs)
        scores = self.to_ratings("overall", stars.reshape(-1, 1), [self.trainset.scale])
        return scores.reshape(stars.shape)

    def _embeddings(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the users' and the items' embeddings. The last row of each is for a cold one."""
        weights = self.arrays["ids"]
        return weights["tables.0.weight"], weights["tables.1.weight"]

    def layers(self, tower: str) -> list[Layer]:
        """Return the layers of the tower with this name."""
        weights = self.arrays[tower]
        n_layers = sum(name.startswith("layers.") for name in weights) // 2
        prefixes = [f"layers.{number}" for number in range(n_layers)]
        return [Layer(weights[f"{prefix}.weight"], weights[f"{prefix}.bias"]) for prefix in prefixes]

    def to_ratings(self, name: str, stars: np.ndarray, scales: list[Scale]) -> np.ndarray:
        """Put stars on their own scales. A column that `constant_columns` noted under `name` gets its one value."""
        values = from_stars(stars, scales)
        for column, value in self.arrays.get(f"constant_{name}", {}).items():
            values[:, int(column)] = value
        return values

    def train_on_ids(
        self,
        title: str,
        ratings: Ratings,
        hidden_widths: Sequence[int],
        targets: np.ndarray,
        context: Context,
        progress_span: tuple[float, float],
    ) -> Arrays:
        """Train the "ids" tower on the rows that have any target, and return its weights."""
        ids = np.column_stack([ratings.users, ratings.items]).astype(np.int64)
        table_sizes = [ratings.n_users + 1, ratings.n_items + 1]
        widths = [2 * self.settings.embedding_size, *hidden_widths, targets.shape[1]]
        is_rated = ~np.isnan(targets).all(axis=1)
        outcome, weights = self.train_tower(
            title, widths, table_sizes, ids[is_rated], targets[is_rated], context, progress_span
        )
        self.record_outcome(title, outcome)
        return weights

    def train_tower(
        self,
        title: str,
        widths: list[int],
        table_sizes: list[int],
        inputs: np.ndarray,
        targets: np.ndarray,
        context: Context,
        progress_span: tuple[float, float],
    ) -> Artifact:
        """Train one tower, and return how that went and its weights. It takes up `progress_span` of the whole fit."""
        from mccf.nets.training import Examples, Training, train  # torch is slow to load

        start, end = progress_span

        def report(training: Training) -> None:
            curves = {**self.diagnostics.get("curves", {}), title: training.curve}
            restarts = self.diagnostics.get("restarts", 0) + training.restarts
            fraction = start + training.fraction * (end - start)
            context.report(Progress(fraction, f"epoch {len(training.curve) + 1}", curves, restarts))

        targets = np.ascontiguousarray(targets, np.float32)
        examples = Examples(inputs, targets, self.validation_rows(len(inputs)))
        seeds = [self.seed, len(table_sizes)]
        result = train(widths, table_sizes, examples, self.settings, seeds, report)
        return {"curve": result.curve, "restarts": result.restarts, "dead": result.dead}, result.weights

    def record_outcome(self, title: str, outcome: dict[str, Any]) -> None:
        """Add how a tower's training went to `diagnostics`."""
        diagnostics = self.diagnostics
        diagnostics.setdefault("curves", {})[title] = outcome["curve"]
        diagnostics["restarts"] = diagnostics.get("restarts", 0) + outcome["restarts"]
        diagnostics["dead"] = diagnostics.get("dead", False) or outcome["dead"]

    def validation_rows(self, n_rows: int) -> np.ndarray:
        """Return a mask of the rows that are held out for early stopping. Small data gets more than its share."""
        share = self.settings.validation_share
        if not share:
            return np.zeros(n_rows, bool)
        fewest = min(_USABLE_VALIDATION_ROWS, n_rows // 10)
        n_held_out = max(round(share * n_rows), fewest)
        return np.random.default_rng(self.seed).permutation(n_rows) < n_held_out


def constant_columns(name: str, ratings: np.ndarray) -> State:
    """Note the value of each column that has only one, since gradient descent would circle it and never land."""
    constants = {}
    for column, values in enumerate(ratings.T):
        if not np.isnan(values).all() and not varies(values):
            constants[str(column)] = np.nanmax(values)
    return {f"constant_{name}": constants}
