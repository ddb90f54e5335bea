"""Jobs for a user's own model objects. A separate runner can't import a notebook, so they start from this process."""

import copy
import os
from collections.abc import Iterator
from typing import Any

import joblib

from mccf.context import Artifact, Context
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.jobs.compute import compute
from mccf.jobs.job import Job
from mccf.jobs.worker import follow_parent
from mccf.models.base import Model
from mccf.models.surprise.adapter import SurpriseAlgorithm

_NOT_SETTINGS = ("seed", "arrays", "diagnostics", "_known", "settings", "fitted")


def identify(model: Model) -> tuple[str, dict[str, Any]]:
    """The method and settings under which a model is cached. Without a `version` it never is."""
    import cloudpickle

    own = model.algorithm_object if isinstance(model, SurpriseAlgorithm) else model
    state = {name: value for name, value in vars(own).items() if name not in _NOT_SETTINGS}
    try:
        hashed = joblib.hash(state)
    except Exception:  # a lambda or a notebook's class among the attributes
        hashed = joblib.hash(cloudpickle.dumps(state))
    described = {"version": repr(version_of(model)), "state": hashed, **vars(model.settings)}
    return f"{type(own).__module__}.{type(own).__qualname__}", {name: repr(value) for name, value in described.items()}


def version_of(model: Model) -> object:
    """Only the class's own counts: a subclass of a versioned class is other code."""
    own = model.algorithm_object if isinstance(model, SurpriseAlgorithm) else model
    return vars(own).get("version", vars(type(own)).get("version"))


def run_here(work: list[tuple[Job, Model]], ratings: Ratings, workers: int | None) -> Iterator[Artifact | str]:
    """Each job's result in order, or the reason why it failed."""
    with joblib.parallel_config("loky", initializer=follow_parent, initargs=(os.getpid(),)):
        pool = joblib.Parallel(workers or -1, return_as="generator", max_nbytes=None)
        yield from pool(joblib.delayed(_attempt)(job, model, ratings) for job, model in work)


def _attempt(job: Job, model: Model, ratings: Ratings) -> Artifact | str:
    try:
        return compute(job, copy.deepcopy(model), ratings, Context())
    except Exception as error:
        return str(error) if isinstance(error, MccfError) else f"{type(error).__name__}: {error}"
