"""What each kind of job computes. Nothing here knows where results are kept."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mccf.context import Artifact, Context, Progress
from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.jobs.job import FIT, FOLD, TOP_N, Job
from mccf.models.base import Model
from mccf.models.cost import warm_up
from mccf.models.estimates import Pairs, distribution, estimate_all, on_scales
from mccf.models.leaks import without_leaks
from mccf.models.saving import to_artifact
from mccf.models.scoring import score_blocks
from mccf.models.trainset import codes_within
from mccf.ranking import LIST_LENGTH, UNRANKED, ranks_of, top_k
from mccf.storage.files import Arrays


def compute(job: Job, model: Model, ratings: Ratings, context: Context) -> Iterator[tuple[Job, Artifact]]:
    """Fit the model once, and yield each result that this gives. A top-N job gives its fold's predictions first."""
    warm_up(model)  # before the limit, which only reaches the libraries that are loaded
    with threadpool_limits(1):  # or sums would depend on how many workers share the cores
        if not context.is_screened:
            # Before the split, since a column that was made from all the ratings shows best beside all of them.
            ratings = without_leaks(ratings.keeping(model.reads))
        if job.kind == FIT:
            model.seed = job.seed
            seconds = _timed_fit(model, ratings, context)
            header, arrays = to_artifact(model)
            yield job, (header | {"fit_seconds": seconds}, arrays)
            return

        assert job.split is not None and job.fold is not None
        train, test = Split(**job.split).masks(ratings, job.fold)
        model.seed = int(np.random.SeedSequence([job.seed, job.fold]).generate_state(1)[0])
        header = {
            "fit_seconds": _timed_fit(model, ratings.take(train), context),
            "diagnostics": model.diagnostics,
            "criteria": ratings.criteria,
            "scale": ratings.scale,
            "n_items": ratings.n_items,
        }
        rows = held_out_rows(ratings, train, test)
        pairs = Pairs(
            codes_within(ratings.users[train], ratings.n_users)[rows["users"]],
            codes_within(ratings.items[train], ratings.n_items)[rows["items"]],
            None if ratings.times is None else ratings.times[test],
            ratings.user_ids.take(rows["users"]),
            ratings.item_ids.take(rows["items"]),
        )
        yield job.of_kind(FOLD), (header, rows | _predict(model, pairs, ratings.criteria_values[test]))
        if job.kind == TOP_N:
            lists = _rank_catalogue(model, pairs, rows, np.unique(ratings.items[train]), context)
            yield job, (header, lists | {"item_share": _item_shares(ratings, train)})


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


def _item_shares(ratings: Ratings, train: np.ndarray) -> np.ndarray:
    """For each item, the share of the training users who rated it. A repeat rating adds no user."""
    users = ratings.users[train].astype(np.int64)
    distinct_pairs = np.unique(users * ratings.n_items + ratings.items[train])
    raters = np.bincount(distinct_pairs % ratings.n_items, minlength=ratings.n_items)
    return raters / len(np.unique(users))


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

    start = time.perf_counter()
    model.fit(ratings, replace(context, reuse=reuse, is_screened=True))
    return time.perf_counter() - start + adjustment


def _predict(model: Model, pairs: Pairs, criteria_truth: np.ndarray) -> Arrays:
    estimates = estimate_all(model, pairs)
    if not model.predicts_ratings:
        return {"expected": estimates.expected}
    columns = on_scales(model, estimates)
    arrays = {name: columns.pop(name) for name in ("overall", "expected")}
    if not model.clips_before_ranking and not np.array_equal(estimates.expected, arrays["expected"]):
        arrays["score"] = estimates.expected
    if columns:
        arrays |= {"criteria": np.column_stack(list(columns.values())), "criteria_truth": criteria_truth}
    if model.predicts_probabilities:
        levels, probabilities = distribution(model, pairs)
        arrays |= {"levels": levels, "probabilities": probabilities.astype(np.float32)}
    return arrays


def _rank_catalogue(model: Model, pairs: Pairs, rows: Arrays, item_codes: np.ndarray, context: Context) -> Arrays:
    """The test items' ranks and the users' top lists. All users without history share one list."""
    latest = np.append((np.diff(rows["users"]) != 0) | (np.diff(rows["items"]) != 0), True)
    pairs = pairs[latest]
    rows = {name: rows[name][latest] for name in ("rows", "users", "items", "truth", "user_history")}
    users, list_of_pair = np.unique(pairs.users, return_inverse=True)
    by_list = np.flatnonzero(pairs.items >= 0)
    by_list = by_list[np.argsort(list_of_pair[by_list], kind="stable")]
    sorted_lists = list_of_pair[by_list]
    ranks = np.full(len(pairs), UNRANKED, np.int32)
    lists = np.full((len(users), min(LIST_LENGTH, len(item_codes))), -1, np.int32)
    for start, scores in score_blocks(model, users):
        context.report(Progress(start / len(users), "ranking"))
        owner, rank, items, _ = top_k(scores, LIST_LENGTH, model.trainset.tie_rank)
        lists[start + owner, rank - 1] = item_codes[items]
        chosen = by_list[slice(*np.searchsorted(sorted_lists, [start, start + len(scores)]))]
        cells = list_of_pair[chosen] - start, pairs.items[chosen]
        ranks[chosen] = np.where(scores[cells] > -np.inf, ranks_of(scores, *cells, model.trainset.tie_rank), UNRANKED)
    return rows | {"ranks": ranks, "lists": lists, "list_of_pair": list_of_pair.astype(np.int32)}
