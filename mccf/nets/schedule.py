"""The settings of a network's training, and the rule that stops it. This module loads neither torch nor Numba."""

import math
from dataclasses import dataclass
from typing import Any

from mccf.settings import Settings, setting

# Each with Keras 2.2's default learning rate.
OPTIMIZERS = {"adadelta": 1.0, "adagrad": 0.01, "adam": 0.001, "adamax": 0.002, "rmsprop": 0.001, "sgd": 0.01}
MAX_RISE_HELP = "Also stop once three epochs in a row are worse than the best by this share. 0 never does"
_EPOCHS_TO_SHOW_OVERFITTING = 3


@dataclass(frozen=True)
class Schedule(Settings):
    """The settings for training one of the paper's networks."""

    optimizer: str = setting("adam", "The update rule, with Keras 2.2's defaults", choices=tuple(OPTIMIZERS))
    learning_rate: float = setting(
        0.0, "0 takes the optimiser's own default, 0.001 for Adam", 0, 1e6, search=(0.0003, 0.01)
    )
    batch_size: int = setting(512, "Ratings in each step", 1, 65_536, search=[256, 512, 1024])
    max_epochs: int = setting(100, "The most passes over the training rows", 1, 10_000)
    patience: int = setting(10, "Stop after this many epochs without a validation gain", 1, 10_000)
    min_gain: float = setting(1e-5, "The least fall in validation MAE that counts as a gain", 0, 1)
    max_rise: float = setting(0.0, MAX_RISE_HELP, 0, 1)
    validation_share: float = setting(
        0.0125, "The share of training rows that decide when to stop; small data gets more", 0, 0.5
    )
    max_restarts: int = setting(5, "New starts for a network with an output that is always 0", 0, 100)
    lazy_embeddings: bool = setting(False, "Skip the steps that an idle embedding misses, as SparseAdam does")

    def in_effect(self) -> dict[str, Any]:
        """Return the settings, with the optimiser's default in place of a learning rate of 0."""
        learning_rate = self.learning_rate or OPTIMIZERS[self.optimizer]
        return super().in_effect() | {"learning_rate": learning_rate}


@dataclass
class EarlyStopping:
    """Keeps the epoch with the lowest validation loss, and says when too many have passed without a gain."""

    patience: int
    min_gain: float = 0.0
    max_rise: float = 0.0
    epochs_risen: int = 0  # in a row, by more than `max_rise`
    best_epoch: int = 0
    best_loss: float = math.inf

    def record(self, epoch: int, loss: float) -> bool:
        """Take note of an epoch's validation loss, and return whether it is the new best."""
        is_best = loss < self.best_loss - self.min_gain
        if is_best:
            self.best_epoch = epoch
            self.best_loss = loss
        has_risen = self.max_rise > 0 and loss > self.best_loss * (1 + self.max_rise)
        self.epochs_risen = self.epochs_risen + 1 if has_risen else 0
        return is_best

    def should_stop(self, epoch: int) -> bool:
        """Return whether the patience has run out by the end of this epoch, or the network plainly overfits."""
        return epoch - self.best_epoch >= self.patience or self.epochs_risen >= _EPOCHS_TO_SHOW_OVERFITTING
