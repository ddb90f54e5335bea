"""What the paper's two models share: training a named tower, and running it from its stored weights."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import pairwise
from typing import Any

import numpy as np

from mccf.context import Artifact, Context, Progress
from mccf.data.ratings import Ratings
from mccf.data.scale import Scale, from_stars
from mccf.models.base import BuiltIn, State
from mccf.models.estimates import Estimates, Pairs
from mccf.models.exact import varies
from mccf.nets.layers import Layer, forward
from mccf.nets.schedule import Schedule

_USABLE_VALIDATION_ROWS = 200


class Network(BuiltIn):
    """Its towers see every scale as 1 to 5, which their settings suit."""

    def chain(self, outputs: np.ndarray) -> Estimates:
        """Turn the outputs of the tower that reads ids into estimates."""
        raise NotImplementedError

    def _memory(self, ratings: Ratings) -> float:
        size = self.settings.embedding_size
        hidden = [width for value in vars(self.settings).values() if isinstance(value, tuple) for width in value]
        weights = (ratings.n_users + ratings.n_items) * size + sum(a * b for a, b in pairwise([2 * size, *hidden]))
        # Each weight has two optimiser states and a best copy.
        return super()._memory(ratings) + 16 * weights + 8 * self.settings.batch_size * (size + sum(hidden))

    def _warm_up(self) -> None:
        from mccf.nets.training import warm_up

        warm_up()

    def estimate(self, pairs: Pairs) -> Estimates:
        # All strangers get one answer for an item, so each distinct pair is computed once.
        keys = (pairs.users.astype(np.int64) + 1) * (self.trainset.n_items + 1) + pairs.items + 1
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        joined = np.hstack(
            [
                self.arrays["ids"]["tables.0.weight"][pairs.users[first]],
                self.arrays["ids"]["tables.1.weight"][pairs.items[first]],
            ]
        )
        found = self.chain(forward(self.layers("ids"), joined.astype(float)))
        return Estimates(found.expected[inverse], criteria=None if found.criteria is None else found.criteria[inverse])

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        from mccf.models.paper.shortcut import tower_on_all_pairs  # Numba is slow to load

        # The first layer is a sum of a user's part and an item's part, so each is computed once.
        first, *later = self.layers("ids")
        user_weights, item_weights = np.hsplit(first.weights, 2)
        user_parts = self.arrays["ids"]["tables.0.weight"][users] @ user_weights.T
        item_parts = item_weights @ self.arrays["ids"]["tables.1.weight"][:-1].T
        outputs = tower_on_all_pairs([Layer.of_parts(first.biases), *later], user_parts, item_parts)
        stars = self.overall_stars(outputs)
        return self.on_own_scales("overall", stars.reshape(-1, 1), [self.trainset.scale]).reshape(stars.shape)

    def overall_stars(self, outputs: np.ndarray) -> np.ndarray:
        """For lists: from the outputs of the tower that reads ids, as units x users x items."""
        return outputs[0]

    def layers(self, tower: str) -> list[Layer]:
        weights = self.arrays[tower]
        count = sum(name.startswith("layers.") for name in weights) // 2
        return [Layer(weights[f"layers.{layer}.weight"], weights[f"layers.{layer}.bias"]) for layer in range(count)]

    def on_own_scales(self, name: str, stars: np.ndarray, scales: list[Scale]) -> np.ndarray:
        """A tower's outputs as ratings. A column that `constant_columns` noted under this name gets its one value."""
        values = from_stars(stars, scales)
        for column, value in self.arrays.get(f"constant_{name}", {}).items():
            values[:, int(column)] = value
        return values

    def train_on_ids(
        self,
        title: str,
        ratings: Ratings,
        hidden: Sequence[int],
        targets: np.ndarray,
        context: Context,
        share: tuple[float, float],
    ) -> State:
        ids = np.column_stack([ratings.users, ratings.items]).astype(np.int64)
        sizes = [ratings.n_users + 1, ratings.n_items + 1]  # the last rows are for strangers
        widths = [2 * self.settings.embedding_size, *hidden, targets.shape[1]]
        rated = ~np.isnan(targets).all(axis=1)
        return self.adopt("ids", title, self.train(title, widths, sizes, ids[rated], targets[rated], context, share))

    def train(
        self,
        title: str,
        widths: list[int],
        table_sizes: list[int],
        inputs: np.ndarray,
        targets: np.ndarray,
        context: Context,
        share: tuple[float, float],
    ) -> Artifact:
        """Train one tower, whose progress fills `share` of the whole fit's."""
        from mccf.nets.training import Examples, Training, train

        def report(training: Training) -> None:
            curves = {**self.diagnostics.get("curves", {}), title: training.curve}
            restarts = self.diagnostics.get("restarts", 0) + training.restarts
            fraction = share[0] + training.fraction * (share[1] - share[0])
            context.report(Progress(fraction, f"epoch {len(training.curve) + 1}", curves, restarts))

        examples = Examples(inputs, np.ascontiguousarray(targets, np.float32), self.validation_rows(len(inputs)))
        result = train(widths, table_sizes, examples, self.settings, [self.seed, len(table_sizes)], report)
        return {"curve": result.curve, "restarts": result.restarts, "dead": result.dead}, result.weights

    def adopt(self, tower: str, title: str, part: Artifact) -> State:
        """Note how a tower's training went, and name its weights."""
        outcome, weights = part
        notes = self.diagnostics
        notes.setdefault("curves", {})[title] = outcome["curve"]
        notes["restarts"] = notes.get("restarts", 0) + outcome["restarts"]
        notes["dead"] = notes.get("dead", False) or outcome["dead"]
        return {tower: weights}

    def validation_rows(self, rows: int) -> np.ndarray:
        share = self.settings.validation_share
        count = max(round(share * rows), min(_USABLE_VALIDATION_ROWS, rows // 10)) if share else 0
        return np.random.default_rng(self.seed).permutation(rows) < count

    def schedule(self) -> dict[str, Any]:
        return {spec.name: getattr(self.settings, spec.name) for spec in fields(Schedule)}


def constant_columns(name: str, ratings: np.ndarray) -> State:
    """The value of each column that has only one. Gradient descent would circle it and never land."""
    constants = {
        str(column): np.nanmax(values)
        for column, values in enumerate(ratings.T)
        if not np.isnan(values).all() and not varies(values)
    }
    return {f"constant_{name}": constants}
