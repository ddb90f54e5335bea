"""The `mlp` learner: a small network on the user's and the item's success rate."""

from dataclasses import replace

import numpy as np
import torch

from mccf.nets.optimisers import RULES
from mccf.nets.stepper import Stepper
from mccf.nets.towers import Tower
from mccf.nets.training import one_thread_without_denormals
from mccf.online.events import Events
from mccf.online.learner import BuiltInLearner
from mccf.storage.files import Arrays

WIDTHS = (2, 32, 32, 32, 32, 1)
STEP_EVENTS = 256


class Mlp(BuiltInLearner):
    """Four ReLU layers of 32 under cross-entropy, with a step of Adam at 0.002 for each 256 revealed events."""

    def __init__(self) -> None:
        # In float64, so that where a file or a block ends makes no visible difference.
        tower = Tower(WIDTHS, [], seed=0, dtype=torch.float64, probability=True)
        self.stepper = Stepper(tower, replace(RULES["adam"], rate=0.002), STEP_EVENTS)
        self.state = {
            "weights": self.stepper.parameters,
            "moments": self.stepper.layers.state,
            "steps": self.stepper.layers.current_to,
            "waiting": np.empty((0, 3)),  # revealed rates and outcomes, too few for a step
        }

    def restore(self, state: Arrays) -> None:
        """Copy a saved state into the arrays that the stepper trains."""
        for name in ("weights", "moments", "steps"):
            self.state[name][:] = state[name]
        self.state["waiting"] = state["waiting"]
        self.stepper.steps = int(state["steps"][0])

    def replay(self, events: Events, outcomes: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Predict each group of events, then learn from it."""
        waiting = self.state["waiting"]
        n_revealed = int(ends[-1]) if len(ends) else 0
        revealed = np.column_stack([events.rates[:n_revealed], outcomes[:n_revealed]])
        examples = np.vstack([waiting, revealed])
        inputs = np.ascontiguousarray(examples[:, :2])
        targets = np.ascontiguousarray(examples[:, 2:])

        # A step is taken at the end of the group that completes its batch.
        batch_ends = np.arange(STEP_EVENTS, len(examples) + 1, STEP_EVENTS)
        step_positions = ends[np.searchsorted(ends, batch_ends - len(waiting))].tolist()
        predictions = np.empty(len(events))
        start = 0
        with one_thread_without_denormals():
            for step, end in enumerate([*step_positions, len(events)]):
                if end > start:
                    predictions[start:end] = self.stepper.outputs(events.rates[start:end])[:, 0]
                    start = end
                if step < len(step_positions):
                    batch = slice(step * STEP_EVENTS, (step + 1) * STEP_EVENTS)
                    self.stepper.step(inputs[batch], targets[batch])
        self.state["waiting"] = examples[len(step_positions) * STEP_EVENTS :].copy()
        return predictions
