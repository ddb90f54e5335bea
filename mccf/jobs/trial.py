"""One trial of a search: how well some settings do on rows held back from a fold's training rows.

The fold's test rows are dropped before any setting is tried. A trial stores its score and not its predictions,
which for a whole search would fill a disk.
"""

import copy
import math
import time
from dataclasses import replace
from functools import lru_cache

import numpy as np

from mccf import messages
from mccf.context import Artifact, Context, Progress
from mccf.data.ratings import TEST, VALIDATION, Ratings
from mccf.data.splits import Split
from mccf.errors import MccfError
from mccf.evaluation.choice import find_metric
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.run import Run
from mccf.jobs.compute import compute
from mccf.jobs.job import FOLD, TOP_N, Job
from mccf.models.base import Model
from mccf.models.leaks import without_leaks

_ENOUGH_TO_VALIDATE = 8_000  # ratings; with fewer, a search would mostly choose noise
_INNER_FOLDS = 5


def run_trial(job: Job, model: Model, ratings: Ratings, context: Context) -> Artifact:
    """Return the model's mean validation score. Settings with which it can't be fitted get no score, and a reason."""
    assert job.tuning is not None
    started = time.perf_counter()
    metric = model._objective or find_metric(job.tuning["metric"])
    config = EvalConfig(job.tuning.get("k", EvalConfig.k), job.tuning.get("threshold", ratings.scale.default_threshold))
    outer_split = Split(**job.split) if job.split else Split(seed=job.seed)
    training, split, n_folds = validation(ratings, outer_split, job.fold)
    kind = TOP_N if metric.needs_catalogue else FOLD

    scores = []
    reason = f"{metric.name} is undefined on the validation rows."
    try:
        for fold in range(n_folds):
            inner_job = replace(job, kind=kind, split=split.stored(), fold=fold)
            results = list(compute(inner_job, copy.deepcopy(model), training, _fold_context(context, fold, n_folds)))
            _, result = results[-1]
            scores.append(Run(*result).scorer.measure(metric, config).value)
    except MccfError as error:
        scores = []
        reason = error.message

    finite_scores = [score for score in scores if math.isfinite(score)]
    header: dict[str, object] = {"fit_seconds": time.perf_counter() - started, "diagnostics": {}}
    if finite_scores:
        return header | {"score": float(np.mean(finite_scores)), "reason": ""}, {}
    return header | {"score": None, "reason": reason, "message": messages.to_json(reason)}, {}


def _fold_context(context: Context, fold: int, n_folds: int) -> Context:
    """Return the context for one inner fold, which reports its progress as a share of the whole trial."""

    def report(progress: Progress) -> None:
        context.report(Progress((fold + progress.fraction) / n_folds))

    return Context(report, is_screened=True)


@lru_cache(1)  # a worker's next trial is mostly of the same fold
def validation(ratings: Ratings, outer: Split, fold: int | None) -> tuple[Ratings, Split, int]:
    """Return a fold's training rows, the inner split of those rows, and how many of its folds a trial uses."""
    ratings = without_leaks(ratings)
    if ratings.rows_marked(VALIDATION).any():
        ratings = ratings.take(~ratings.rows_marked(TEST))
        return replace(ratings, held_out=ratings.rows_marked(VALIDATION)), Split("given", seed=outer.seed), 1
    if fold is not None:
        train, _ = outer.masks(ratings, fold)
        ratings = ratings.take(train)
    training = replace(ratings, held_out=None)
    folds_needed = math.ceil(_ENOUGH_TO_VALIDATE * _INNER_FOLDS / len(training))
    split = outer.inner(1 if folds_needed == 1 else _INNER_FOLDS)
    split.check(training)
    return training, split, min(folds_needed, split.folds)
