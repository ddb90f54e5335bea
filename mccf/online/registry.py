"""The built-in learners by name, and the checks on a user's own. This module loads neither torch nor Numba."""

import copy
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from mccf.errors import MccfError, check_choice
from mccf.online.learner import BuiltInLearner, RiverAdapter
from mccf.settings import as_choices

BASE_RATE = "base rate"
MEAN = "mean"


@dataclass(frozen=True)
class LearnerStyle:
    """How charts show a learner."""

    label: str
    colour: str


LEARNERS = {
    "logistic": LearnerStyle("Logistic", "#56B4E9"),
    "mlp": LearnerStyle("MLP", "#E69F00"),
    MEAN: LearnerStyle("Mean of both", "#CC79A7"),
    "bayes": LearnerStyle("Bayes", "#009E73"),
}
LEARNER_MODULES = tuple(f"mccf.online.{name}" for name in LEARNERS if name != MEAN)
MEAN_OF = ("logistic", "mlp")


def make_learner(name: str) -> BuiltInLearner:
    """Make a built-in learner. The mean is not one: a session computes it from its parts' predictions."""
    module = import_module(f"mccf.online.{name}")
    learner_class = getattr(module, name.capitalize())
    return learner_class()


def named_learners(learners: Any) -> dict[str, Any]:
    """Check the learners that a user gave, and return them by name.

    A built-in one is None. A user's own object is copied, so that theirs stays as it is.
    """
    named: dict[str, Any] = {}
    for name, learner in _with_given_names(learners):
        if isinstance(learner, str):
            check_choice("learner", learner, LEARNERS)
            if name not in (None, learner):
                raise MccfError(f"Our learners keep their names, so {learner!r} can't be called {name!r}.")
            named[learner] = None
            continue
        if isinstance(learner, type):
            raise MccfError(f"Give a learner, as in {learner.__name__}(), and not its class.")
        name = str(name or type(learner).__name__)
        if name in named or name in LEARNERS:
            raise MccfError(f"The name {name!r} is taken.", "Name your learners, as in {'mine': learner}.")
        if not _is_learner(as_learner(learner)):
            raise MccfError(f"{name} needs predict(events) and learn(events, outcomes), or to be a River classifier.")
        named[name] = _copy(name, learner)
    if not named:
        raise MccfError("No learner was given.")
    return named


def _with_given_names(learners: Any) -> list[tuple[Any, Any]]:
    """Pair each learner with its name, or with None unless a dict gives one."""
    if isinstance(learners, dict):
        return list(learners.items())
    return [(None, learner) for learner in as_choices(learners, LEARNERS)]


def as_learner(custom: Any) -> Any:
    """Return a user's object as it is, or in an adapter if it is a River classifier."""
    return RiverAdapter(custom) if hasattr(custom, "predict_proba_one") else custom


def _is_learner(candidate: Any) -> bool:
    return all(callable(getattr(candidate, method, None)) for method in ("predict", "learn"))


def _copy(name: str, learner: Any) -> Any:
    try:
        return copy.deepcopy(learner)
    except Exception as error:  # copying runs the user's code, which may raise anything
        raise MccfError(
            f"A replay trains a copy of {name}, which can't be copied: {error}.", "Give it a __deepcopy__ method."
        ) from error
