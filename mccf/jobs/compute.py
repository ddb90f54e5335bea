"""What each kind of job computes. Nothing here knows where results are kept."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mccf.context import Artifact, Context, Progress
from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.jobs.job import FIT, TOP_N, Job
from mccf.models.base import Model, Pairs
from mccf.models.trainset import codes_within
from mccf.ranking import LIST_LENGTH, UNRANKED, ranks_of, top_k
from mccf.storage.files import Arrays


def compute(job: Job, model: Model, ratings: Ratings, context: Context) -> Artifact:
    """Fit the model for the job, and return what there is to store."""
    with threadpool_limits(1):  # or sums would depend on how many workers share the cores
        if job.kind == FIT:
            model.seed = job.seed
            seconds = _timed_fit(model, ratings, context)
            header, arrays = model.stored()
            return header | {"job": job.stored(), "fit_seconds": seconds}, arrays

        assert job.split is not None and job.fold is not None
        train, test = Split(**job.split).masks(ratings, job.fold)
        model.seed = int(np.random.SeedSequence([job.seed, job.fold]).generate_state(1)[0])
        seconds = _timed_fit(model, ratings.take(train), context)
        arrays = held_out_rows(ratings, train, test)
        pairs = Pairs(
            codes_within(ratings.users[train], ratings.n_users)[arrays["users"]],
            codes_within(ratings.items[train], ratings.n_items)[arrays["items"]],
            None if ratings.times is None else ratings.times[test],
        )
        if job.kind == TOP_N:
            arrays = _rank_catalogue(model, pairs, arrays, np.unique(ratings.items[train]), context)
        else:
            arrays |= _predict(model, pairs, ratings.criteria_values[test])
    header = {"job": job.stored(), "fit_seconds": seconds, "diagnostics": model.diagnostics}
    return header | {"criteria": ratings.criteria, "scale": ratings.scale, "n_items": ratings.n_items}, arrays


def held_out_rows(ratings: Ratings, train: np.ndarray, test: np.ndarray) -> Arrays:
    users = ratings.users[test]
    items = ratings.items[test]
    return {
        "rows": np.flatnonzero(test).astype(np.int32),
        "users": users,
        "items": items,
        "truth": ratings.overall[test],
        "user_history": np.bincount(ratings.users[train], minlength=ratings.n_users).astype(np.int32)[users],
        "item_history": np.bincount(ratings.items[train], minlength=ratings.n_items).astype(np.int32)[items],
    }


def _timed_fit(model: Model, ratings: Ratings, context: Context) -> float:
    """The seconds that the fit takes alone: a part from another job counts with the time that it took there."""
    adjustment = 0.0

    def reuse(description: dict[str, Any], compute_part: Callable[[], Artifact]) -> Artifact:
        def timed() -> Artifact:
            began = time.perf_counter()
            header, arrays = compute_part()
            return header | {"seconds": time.perf_counter() - began}, arrays

        nonlocal adjustment
        asked = time.perf_counter()
        part = context.reuse(description, timed)
        adjustment += part[0]["seconds"] - (time.perf_counter() - asked)
        return part

    model.warm_up()
    start = time.perf_counter()
    model.fit(ratings, replace(context, reuse=reuse))
    return time.perf_counter() - start + adjustment


def _predict(model: Model, pairs: Pairs, criteria_truth: np.ndarray) -> Arrays:
    if not model.predicts_ratings:
        return {"expected": np.concatenate([block.expected for block in model.estimate_blocks(pairs)]).astype(float)}
    columns = model.predict_codes(pairs)
    arrays = {name: columns.pop(name) for name in ("overall", "expected")}
    if columns:
        arrays |= {"criteria": np.column_stack(list(columns.values())), "criteria_truth": criteria_truth}
    if (distribution := model.distribution(pairs)) is not None:
        arrays |= {"levels": distribution[0], "probabilities": distribution[1].astype(np.float32)}
    return arrays


def _rank_catalogue(model: Model, pairs: Pairs, rows: Arrays, item_codes: np.ndarray, context: Context) -> Arrays:
    """The test items' ranks and the users' top lists. All users without history share one list."""
    latest = np.append((np.diff(rows["users"]) != 0) | (np.diff(rows["items"]) != 0), True)
    pairs = pairs[latest]
    rows = {name: rows[name][latest] for name in ("rows", "users", "items", "truth")}
    users, list_of_pair = np.unique(pairs.users, return_inverse=True)
    by_list = np.flatnonzero(pairs.items >= 0)
    by_list = by_list[np.argsort(list_of_pair[by_list], kind="stable")]
    sorted_lists = list_of_pair[by_list]
    ranks = np.full(len(pairs), UNRANKED, np.int32)
    lists = np.full((len(users), min(LIST_LENGTH, len(item_codes))), -1, np.int32)
    for start, scores in model.score_blocks(users):
        context.report(Progress(start / len(users), "ranking"))
        owner, rank, items, _ = top_k(scores, LIST_LENGTH, model.trainset.tie_rank)
        lists[start + owner, rank - 1] = item_codes[items]
        chosen = by_list[slice(*np.searchsorted(sorted_lists, [start, start + len(scores)]))]
        cells = list_of_pair[chosen] - start, pairs.items[chosen]
        ranks[chosen] = np.where(scores[cells] > -np.inf, ranks_of(scores, *cells, model.trainset.tie_rank), UNRANKED)
    return rows | {"ranks": ranks, "lists": lists, "list_of_pair": list_of_pair.astype(np.int32)}
