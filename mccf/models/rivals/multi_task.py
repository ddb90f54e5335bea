"""Neural matrix factorisation with an output for each rating."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mccf.context import Context, Progress
from mccf.data.ratings import Ratings
from mccf.models.base import BuiltIn, State
from mccf.models.estimator import Estimates, Pairs
from mccf.models.rivals.centring import as_estimates, as_overall, centred, centring_of, slice_shares
from mccf.nets.schedule import EarlyStopping
from mccf.settings import Settings, setting
from mccf.storage.files import Arrays

_TABLES = ("users", "items")
_VALIDATION_SHARE = 0.1
_MAX_VALIDATION_ROWS = 5_000
_MIN_STEPS = 16  # in an epoch, so that small data gets smaller batches
_COLD_SHARE = 0.05  # of ids, which are hidden in training
_RATE_DECAY = 0.85  # the share of the learning rate that is left after each epoch
_PAIRS_IN_CACHE = 4_096


@dataclass(frozen=True)
class MultiTaskSettings(Settings):
    """The settings of `multi-task`."""

    embedding_size: int = setting(16, "The length of each user's and item's vector", 1, 4_096, search=[8, 16, 32])
    layers: tuple[int, ...] = setting(
        (32, 16), "The hidden layers' widths", 1, 8_192, search=[(16,), (32, 16), (64, 32)]
    )
    penalty: float = setting(7.0, "Shrinks the users' and items' vectors", search=(2.0, 25.0))
    weight_decay: float = setting(0.022, "Shrinks the layers' weights", 0, 10, search=(0.008, 0.045))
    criteria_share: float = setting(0.5, "The criteria's share of the loss", 0.01, 0.99, search=(0.1, 0.9))
    learning_rate: float = setting(0.015, "Adam's step size in the first epoch", 1e-6, 1, search=(0.004, 0.04))
    batch_size: int = setting(1_024, "The most ratings in one step", 1, 100_000)
    max_epochs: int = setting(25, "The most passes over the ratings", 1, 100_000)
    patience: int = setting(4, "Stop after this many epochs without a gain on the validation rows", 1)


class MultiTask(BuiltIn):
    """One pair of vectors feeds both a product and an MLP, and one layer over both gives every rating.

    [r, c_1, ..., c_k] = W [p_u * q_i, MLP([p_u, q_i])] + b, under squared loss on the ratings that are not blank, with
    a ridge on p, q and the layers. Training is by Adam. It finds the best number of epochs on rows that it holds back,
    then starts again on all rows. One id in twenty is hidden in training, which teaches it a vector for cold ids.

    NeuMF (He et al., "Neural collaborative filtering", WWW 2017) with shared embeddings and an output for each
    criterion, after Nassar, Jafar and Rahhal, Journal of Big Data 2020, and MCRecKit.

    >>> MultiTask(max_epochs=2).fit("demo").predict("g0001", "h001").columns.tolist()[2:6]
    ['overall', 'expected', 'value', 'rooms']
    """

    name = "multi-task"
    user_tables = ("network/users",)
    label = "Multi-task NeuMF"
    Options = MultiTaskSettings
    needs_criteria = True

    def _memory(self, ratings: Ratings) -> float:
        size = self.settings.embedding_size
        widths = [2 * size, *self.settings.layers]
        table_weights = (ratings.n_users + ratings.n_items) * size
        layer_weights = sum(inputs * outputs for inputs, outputs in pairwise(widths))
        rows = max(self.settings.batch_size, _MAX_VALIDATION_ROWS)
        return super()._memory(ratings) + 20 * (table_weights + layer_weights) + 16 * rows * sum(widths)

    def _warm_up(self) -> None:
        from mccf.nets.descent import warm_up

        warm_up()

    def learn(self, ratings: Ratings, context: Context) -> State:
        """Find the best number of epochs on validation rows, then train for that many on all rows."""
        centring = centring_of(ratings)
        table = centred(ratings, centring)
        loss_weights = ~np.isnan(table) * slice_shares(ratings, self.settings.criteria_share)
        examples = Examples(
            ids=np.array([ratings.users, ratings.items], np.int64),
            targets=np.nan_to_num(table).astype(np.float32),
            loss_weights=loss_weights.astype(np.float32),
        )
        table_sizes = (ratings.n_users, ratings.n_items)
        with threadpool_limits(1, "blas"):  # so that the result is the same for any number of workers
            epochs = self._best_epochs(examples, table_sizes, context)
            training = _Training(examples, table_sizes, self.settings, self.seed)
            for epoch in range(epochs):
                context.report(Progress(0.6 + 0.4 * epoch / epochs, "on all rows", self.diagnostics["curves"]))
                training.run_epoch()
        return {"centring": centring, "network": training.trainer.weights}

    def _best_epochs(self, examples: "Examples", table_sizes: tuple[int, int], context: Context) -> int:
        settings = self.settings
        rows = np.random.default_rng(self.seed).permutation(len(examples))
        n_validation = min(int(_VALIDATION_SHARE * len(rows)), _MAX_VALIDATION_ROWS)
        validation_rows, train_rows = np.split(rows, [n_validation])
        validation = examples[validation_rows if n_validation else train_rows]
        training = _Training(examples[train_rows], table_sizes, settings, self.seed)
        stopping = EarlyStopping(settings.patience)
        curve: list[tuple[float, float]] = []
        curves = self.diagnostics["curves"] = {"Multi-task network": curve}
        for epoch in range(settings.max_epochs):
            context.report(Progress(0.6 * epoch / settings.max_epochs, f"epoch {epoch + 1}", curves))
            train_loss = training.run_epoch()
            validation_loss = training.loss_on(validation)
            curve.append((train_loss, validation_loss))
            stopping.record(epoch, validation_loss)
            if stopping.should_stop(epoch):
                break
        return stopping.best_epoch + 1

    def estimate(self, pairs: Pairs) -> Estimates:
        """Return the network's outputs, on the ratings' own scales."""
        network = self.arrays["network"]
        # In 32 bits, an answer would vary with the batch's size.
        user_vectors = network["users"][pairs.users].astype(float)
        outputs, _, _ = forward(network, user_vectors, network["items"][pairs.items])
        return as_estimates(outputs, self.arrays["centring"])

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        if not self.settings.layers:
            return super()._score_items(users)
        network = self.arrays["network"]
        user_vectors = network["users"][users]
        item_vectors = network["items"][:-1]
        n_items, size = item_vectors.shape
        product_weights, mlp_weights = np.split(network["head"][:, 0], [size])
        scores = (user_vectors * product_weights) @ item_vectors.T + network["head_bias"][0]

        # The first layer is a sum of a user's part and an item's part, so each is computed once.
        user_weights, item_weights = np.vsplit(network["weight_0"], 2)
        user_parts = user_vectors @ user_weights + network["bias_0"]
        item_parts = item_vectors @ item_weights
        block_size = max(1, _PAIRS_IN_CACHE // n_items)
        for start in range(0, len(users), block_size):
            block = slice(start, start + block_size)
            sums = user_parts[block, None] + item_parts
            first_hidden = np.maximum(sums, 0, out=sums).reshape(-1, sums.shape[-1])
            last_hidden = _activations(network, first_hidden, first_layer=1)[-1]
            scores[block] += (last_hidden @ mlp_weights).reshape(-1, n_items)
        return as_overall(scores, self.arrays["centring"])


@dataclass(frozen=True)
class Examples:
    """Centred ratings to learn from."""

    ids: np.ndarray  # a row of users and a row of items
    targets: np.ndarray
    loss_weights: np.ndarray  # each target's share of its row's loss, which is 0 for a blank

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: np.ndarray | slice) -> "Examples":
        return Examples(self.ids[:, rows], self.targets[rows], self.loss_weights[rows])

    def loss(self, outputs: np.ndarray) -> float:
        """Return the mean over the rows of the weighted squared error."""
        squared_errors = (outputs - self.targets) ** 2
        return float((self.loss_weights * squared_errors).sum() / len(self))


def new_network(table_sizes: tuple[int, int], size: int, layers: tuple[int, ...], outputs: int, seed: int) -> Arrays:
    """Draw a network's initial weights, with embeddings of this size. Each table has a last row for cold ids."""
    random = np.random.default_rng(seed)
    network = {}
    for name, n_ids in zip(_TABLES, table_sizes, strict=True):
        network[name] = random.normal(0, 0.01, (n_ids + 1, size))
    widths = [2 * size, *layers]
    for layer, (inputs, units) in enumerate(pairwise(widths)):
        network[f"weight_{layer}"] = random.normal(0, math.sqrt(2 / inputs), (inputs, units))
        network[f"bias_{layer}"] = np.zeros(units)
    # All outputs start alike, since ratings mostly move together, and the product starts as a dot product.
    mlp_weights = random.normal(0, math.sqrt(1 / widths[-1]), widths[-1])
    output_weights = np.append(np.ones(size), mlp_weights)
    network["head"] = np.tile(output_weights[:, None], outputs)
    network["head_bias"] = np.zeros(outputs)
    return network


def forward(
    network: Arrays, user_vectors: np.ndarray, item_vectors: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Return the outputs, the last layer's inputs, and the MLP's input and activations."""
    activations = _activations(network, np.hstack([user_vectors, item_vectors]), first_layer=0)
    features = np.hstack([user_vectors * item_vectors, activations[-1]])
    outputs = features @ network["head"] + network["head_bias"]
    return outputs, features, activations


def loss_and_gradients(
    network: Arrays, batch: Examples, ridges: np.ndarray, decay: float
) -> tuple[float, dict[str, Any]]:
    """Return the mean loss, and its gradients with the penalties added, as a `Trainer` takes them.

    An example's loss gains its `ridges` times |p|^2 and |q|^2, and `decay` times the layers' squared weights.
    The weights on the product are measured from 1, since at 0 it would stop learning.
    """
    users, items = batch.ids
    user_vectors = network["users"][users]
    item_vectors = network["items"][items]
    size = user_vectors.shape[1]
    outputs, features, activations = forward(network, user_vectors, item_vectors)

    scale = 2 / len(batch)
    errors = scale * batch.loss_weights * (outputs - batch.targets)
    gradients = {
        "head": features.T @ errors + 2 * decay * network["head"],
        "head_bias": errors.sum(axis=0),
    }
    gradients["head"][:size] -= 2 * decay
    product_errors, errors = np.hsplit(errors @ network["head"].T, [size])

    for layer in reversed(range(_depth(network))):
        weights = network[f"weight_{layer}"]
        errors = errors * (activations[layer + 1] > 0)
        gradients[f"weight_{layer}"] = activations[layer].T @ errors + 2 * decay * weights
        gradients[f"bias_{layer}"] = errors.sum(axis=0)
        errors = errors @ weights.T

    user_errors, item_errors = np.hsplit(errors, 2)
    user_ridges, item_ridges = scale * ridges[:, :, None]
    gradients["users"] = users, user_errors + product_errors * item_vectors + user_ridges * user_vectors
    gradients["items"] = items, item_errors + product_errors * user_vectors + item_ridges * item_vectors
    return batch.loss(outputs), gradients


def _depth(network: Arrays) -> int:
    return sum(name.startswith("weight_") for name in network)


def _activations(network: Arrays, inputs: np.ndarray, first_layer: int) -> list[np.ndarray]:
    """Return the inputs, and then the outputs of each of the MLP's layers from this one on."""
    activations = [inputs]
    for layer in range(first_layer, _depth(network)):
        sums = activations[-1] @ network[f"weight_{layer}"]
        sums += network[f"bias_{layer}"]
        activations.append(np.maximum(sums, 0, out=sums))
    return activations


class _Training:
    """A new network, and the batches and learning rate that it is given in each epoch."""

    def __init__(
        self, examples: Examples, table_sizes: tuple[int, int], settings: MultiTaskSettings, seed: int
    ) -> None:
        from mccf.nets.descent import Trainer  # Numba is slow to load

        n_outputs = examples.targets.shape[1]
        initial = new_network(table_sizes, settings.embedding_size, settings.layers, n_outputs, seed)
        self.trainer = Trainer(initial, tables=_TABLES)
        self.examples = examples
        self.random = np.random.default_rng(seed)
        self.batch_size = min(settings.batch_size, math.ceil(len(examples) / _MIN_STEPS))
        self.rate = settings.learning_rate
        self.decay = settings.weight_decay
        self.cold_rows = np.array(table_sizes)[:, None]
        self.counts = [np.bincount(ids, minlength=size) for ids, size in zip(examples.ids, table_sizes, strict=True)]
        # A vector's ridge is spread over its ratings, so it counts for less as they grow in number.
        self.ridges = (settings.penalty / self._counts_of(examples)).astype(np.float32)

    def run_epoch(self) -> float:
        """Train on every example once, and return the mean loss."""
        order = self.random.permutation(len(self.examples))
        shuffled = self.examples[order]
        is_hidden = self.random.random(shuffled.ids.shape) < _COLD_SHARE
        shuffled = replace(shuffled, ids=np.where(is_hidden, self.cold_rows, shuffled.ids))
        ridges = self.ridges[:, order] * ~is_hidden
        losses = []

        def batch_gradients(network: Arrays, start: int) -> dict[str, Any]:
            rows = slice(start, start + self.batch_size)
            loss, gradients = loss_and_gradients(network, shuffled[rows], ridges[:, rows], self.decay)
            losses.append(loss)
            return gradients

        batch_starts = range(0, len(order), self.batch_size)
        self.trainer.train(batch_starts, [self.rate] * len(batch_starts), batch_gradients)
        self.rate *= _RATE_DECAY
        return float(np.mean(losses))

    def loss_on(self, examples: Examples) -> float:
        """Return the loss on other examples. An id that this network has not learned from counts as cold."""
        network = self.trainer.weights
        users, items = np.where(self._counts_of(examples) > 0, examples.ids, self.cold_rows)
        outputs, _, _ = forward(network, network["users"][users], network["items"][items])
        return examples.loss(outputs)

    def _counts_of(self, examples: Examples) -> np.ndarray:
        """Return how many training rows each example's user has, and each one's item."""
        return np.array([counts[ids] for counts, ids in zip(self.counts, examples.ids, strict=True)])
