"""The learners by name. This module loads neither torch nor Numba."""

import copy
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from mccf.errors import MccfError, check_choice
from mccf.online.learner import BuiltIn, River
from mccf.settings import as_choices

BASE_RATE = "base rate"


@dataclass(frozen=True)
class Kind:
    label: str
    colour: str


LEARNERS = {
    "logistic": Kind("Logistic", "#56B4E9"),
    "mlp": Kind("MLP", "#E69F00"),
    "mean": Kind("Mean of both", "#CC79A7"),
    "bayes": Kind("Bayes", "#009E73"),
}
LEARNER_MODULES = tuple(f"mccf.online.{name}" for name in LEARNERS if name != "mean")
MEAN_OF = ("logistic", "mlp")


def make_learner(name: str) -> BuiltIn:
    """Any but the mean, which a session takes from its parts' predictions."""
    return getattr(import_module(f"mccf.online.{name}"), name.capitalize())()


def named_learners(learners: Any) -> dict[str, Any]:
    """By column name: None for one of ours, or a copy of the user's own object, so that theirs stays as it is."""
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
            raise MccfError(f"The name {name!r} is taken. Name your learners, as in {{'mine': learner}}.")
        if not all(callable(getattr(as_learner(learner), method, None)) for method in ("predict", "learn")):
            raise MccfError(f"{name} needs predict(events) and learn(events, outcomes), or to be a River classifier.")
        named[name] = _copy(name, learner)
    if not named:
        raise MccfError("No learner was given.")
    return named


def _with_given_names(learners: Any) -> list[tuple[Any, Any]]:
    """Each learner after its name, which only a dict gives."""
    if isinstance(learners, dict):
        return list(learners.items())
    return [(None, learner) for learner in as_choices(learners, LEARNERS)]


def as_learner(own: Any) -> Any:
    """A user's object, or its adapter if it is a River classifier."""
    return River(own) if hasattr(own, "predict_proba_one") else own


def _copy(name: str, learner: Any) -> Any:
    try:
        return copy.deepcopy(learner)
    except Exception as error:  # copying runs the user's code, which may raise anything
        raise MccfError(
            f"A replay trains a copy of {name}, which can't be copied: {error}. Give it a __deepcopy__ method."
        ) from error
