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

from mccf.context import Artifact, Context, Progress
from mccf.data.ratings import Ratings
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
    """Settings with which the model can't be fitted get no score, and a reason."""
    assert job.tuning is not None
    started = time.perf_counter()
    metric = find_metric(job.tuning["metric"])
    config = EvalConfig(threshold=ratings.scale.default_threshold)
    training, split, parts = validation(ratings, Split(**job.split or {"seed": job.seed}), job.fold)
    scores = []
    reason = ""
    for part in range(parts):
        inner = replace(job, kind=TOP_N if metric.needs_catalogue else FOLD, split=split.stored(), fold=part)
        scaled = Context(lambda progress, part=part: context.report(Progress((part + progress.fraction) / parts)))  # type: ignore[misc]
        try:
            *_, (_, result) = compute(inner, copy.deepcopy(model), training, replace(scaled, is_screened=True))
            scores.append(Run(*result).scorer.measure(metric, config).value)
        except MccfError as error:
            scores = []
            reason = str(error)
            break
    defined = [score for score in scores if math.isfinite(score)]
    header: dict[str, object] = {
        "score": float(np.mean(defined)) if defined else None,
        "reason": reason or ("" if defined else f"{metric.name} is undefined on the validation rows."),
        "fit_seconds": time.perf_counter() - started,
        "diagnostics": {},
    }
    return header, {}


@lru_cache(1)  # a worker's next trial is mostly of the same fold
def validation(ratings: Ratings, outer: Split, fold: int | None) -> tuple[Ratings, Split, int]:
    """A fold's training rows, the split that cuts them again, and how many of its folds a trial takes."""
    ratings = without_leaks(ratings)
    training = ratings if fold is None else ratings.take(outer.masks(ratings, fold)[0])
    training = replace(training, held_out=None)
    parts = math.ceil(_ENOUGH_TO_VALIDATE * _INNER_FOLDS / len(training))
    split = outer.inner(1 if parts == 1 else _INNER_FOLDS)
    split.check(training)
    return training, split, min(parts, split.folds)
