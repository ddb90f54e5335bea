"""The interface of an online learner, the base of the built-in ones, and an adapter for River's."""

from typing import Any

import numpy as np

from mccf.errors import MccfError
from mccf.online.events import Events
from mccf.storage.files import Arrays


class Learner:
    """An online learner. Any object with `predict` and `learn` is one, and need not inherit from this."""

    def predict(self, events: Events) -> Any:
        """Return a probability of success for each event."""
        raise NotImplementedError

    def learn(self, events: Events, outcomes: np.ndarray) -> None:
        """Learn from events that were predicted, now that their outcomes are known."""
        raise NotImplementedError

    def replay(self, events: Events, outcomes: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Predict each group of events, then learn from it. Those past the last end are only predicted."""
        predictions = np.empty(len(events))
        start = 0
        for end in ends.tolist():
            _predict_into(predictions[start:end], self, events[start:end])
            self.learn(events[start:end], outcomes[start:end])
            start = end
        if start < len(events):
            _predict_into(predictions[start:], self, events[start:])
        return predictions


def _predict_into(predictions: np.ndarray, learner: Learner, events: Events) -> None:
    answer = learner.predict(events)
    try:
        predictions[:] = answer
    except (ValueError, TypeError) as error:
        raise MccfError(f"{type(learner).__name__}.predict must return one probability for each event.") from error


class BuiltInLearner(Learner):
    """A learner that does a whole `replay` in compiled code, and keeps its state in arrays that can be saved."""

    state: Arrays

    def predict(self, events: Events) -> np.ndarray:
        """Replay the events without revealing any outcome."""
        return self.replay(events, np.zeros(len(events), np.int8), ends=np.empty(0, np.int64))

    def learn(self, events: Events, outcomes: np.ndarray) -> None:
        """Replay the events as one group."""
        self.replay(events, np.asarray(outcomes, np.int8), ends=np.array([len(events)]))

    def restore(self, state: Arrays) -> None:
        """Go on from a saved state."""
        self.state = state


class RiverAdapter:
    """A River classifier as a learner. Its features are the user's and the item's success rate."""

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def predict(self, events: Events) -> list[float]:
        """Return the probability of True, or 0.5 while the classifier has no answer."""
        answers = map(self.classifier.predict_proba_one, _features(events))
        return [answer.get(True, 0.0) if answer else 0.5 for answer in answers]

    def learn(self, events: Events, outcomes: np.ndarray) -> None:
        """Learn from the events one by one."""
        for features, outcome in zip(_features(events), outcomes.tolist(), strict=True):
            self.classifier.learn_one(features, bool(outcome))


def _features(events: Events) -> list[dict[str, float]]:
    return [{"user_rate": user, "item_rate": item} for user, item in events.rates.tolist()]
