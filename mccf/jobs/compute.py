"""Fit a model for a job, and compute its predictions and lists. Nothing here knows where results are kept."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mccf.context import Artifact, Context, Progress
from mccf.data.ratings import VALIDATION, Ratings
from mccf.data.splits import Split
from mccf.jobs.job import FIT, FOLD, TOP_N, Job
from mccf.models.artifact import to_artifact
from mccf.models.base import Model
from mccf.models.cost import warm_up
from mccf.models.estimator import Pairs, distribution, estimate_all, on_scales
from mccf.models.final import record_of
from mccf.models.leaks import without_leaks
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
            if ratings.rows_marked(VALIDATION).any():
                ratings = ratings.take(~ratings.rows_marked(VALIDATION))
            model.seed = job.seed
            seconds = _timed_fit(model, ratings, context)
            model.provenance = record_of("fitted", ratings)
            if job.tuning:
                tuning = {
                    name: job.tuning[name] for name in ("trials", "metric", "k", "threshold") if name in job.tuning
                }
                model.provenance["tuning"] = tuning | {"chosen": job.chosen}
            header, arrays = to_artifact(model)
            yield job, (header | {"fit_seconds": seconds}, arrays)
        else:
            yield from _evaluate_fold(job, model, ratings, context)


def _evaluate_fold(job: Job, model: Model, ratings: Ratings, context: Context) -> Iterator[tuple[Job, Artifact]]:
    """Fit on the fold's training rows. Yield the predictions of its test rows, and for a top-N job its lists."""
    assert job.split is not None and job.fold is not None
    train, test = Split(**job.split).masks(ratings, job.fold)
    (fold_seed,) = np.random.SeedSequence([job.seed, job.fold]).generate_state(1)
    model.seed = int(fold_seed)
    header = {
        "fit_seconds": _timed_fit(model, ratings.take(train), context),
        "diagnostics": model.diagnostics,
        "criteria": ratings.criteria,
        "scale": ratings.scale,
        "n_items": ratings.n_items,
    }

    rows = held_out_rows(ratings, train, test)
    pairs = _test_pairs(ratings, train, test, rows)
    if model.trainset.segments:
        pairs = replace(pairs, segments=ratings.segments[test].reset_index(drop=True))
    predictions = _predict(model, pairs, ratings.criteria_values[test])
    if ratings.is_implicit:  # where a predicted rating means nothing
        predictions = {"expected": predictions.get("score", predictions["expected"])}
    yield job.of_kind(FOLD), (header, rows | predictions)

    if job.kind == TOP_N:
        catalogue = np.unique(ratings.items[train])
        lists = _rank_catalogue(model, pairs, rows, catalogue, context)
        lists["item_share"] = _item_shares(ratings, train)
        yield job, (header, lists)


def held_out_rows(ratings: Ratings, train: np.ndarray, test: np.ndarray) -> Arrays:
    """Return the test rows' positions, users, items and ratings, and their users' and items' training counts."""
    users = ratings.users[test]
    items = ratings.items[test]
    user_counts = np.bincount(ratings.users[train], minlength=ratings.n_users).astype(np.int32)
    item_counts = np.bincount(ratings.items[train], minlength=ratings.n_items).astype(np.int32)
    return {
        "rows": np.flatnonzero(test).astype(np.int32),
        "users": users,
        "items": items,
        "truth": ratings.overall[test],
        "user_history": user_counts[users],
        "item_history": item_counts[items],
    }


def _test_pairs(ratings: Ratings, train: np.ndarray, test: np.ndarray, rows: Arrays) -> Pairs:
    """Return the test pairs in the fitted model's codes, which number only the users and items of its training."""
    user_codes = codes_within(ratings.users[train], ratings.n_users)
    item_codes = codes_within(ratings.items[train], ratings.n_items)
    users = rows["users"]
    items = rows["items"]
    times = None if ratings.times is None else ratings.times[test]
    user_ids = ratings.user_ids.take(users)
    item_ids = ratings.item_ids.take(items)
    return Pairs(user_codes[users], item_codes[items], times, user_ids, item_ids)


def _item_shares(ratings: Ratings, train: np.ndarray) -> np.ndarray:
    """Return for each item the share of the training users who rated it. A repeat rating adds no user."""
    users = ratings.users[train].astype(np.int64)
    distinct_pairs = np.unique(users * ratings.n_items + ratings.items[train])
    raters = np.bincount(distinct_pairs % ratings.n_items, minlength=ratings.n_items)
    return raters / len(np.unique(users))


def _timed_fit(model: Model, ratings: Ratings, context: Context) -> float:
    """Fit the model, and return the seconds it would take alone: a reused part counts with its original time."""
    adjustment = 0.0

    def reuse(description: dict[str, Any], compute_part: Callable[[], Artifact]) -> Artifact:
        def timed() -> Artifact:
            began = time.perf_counter()
            header, arrays = compute_part()
            return header | {"seconds": time.perf_counter() - began}, arrays

        nonlocal adjustment
        asked = time.perf_counter()
        header, arrays = context.reuse(description, timed)
        waited = time.perf_counter() - asked
        adjustment += header["seconds"] - waited
        return header, arrays

    start = time.perf_counter()
    model.fit(ratings, replace(context, reuse=reuse, is_screened=True))
    return time.perf_counter() - start + adjustment


def _predict(model: Model, pairs: Pairs, criteria_truth: np.ndarray) -> Arrays:
    """Return the arrays of a run that hold the model's predictions for the pairs."""
    estimates = estimate_all(model, pairs)
    if not model.predicts_ratings:
        return {"expected": estimates.expected}
    columns = on_scales(model, estimates)
    arrays = {name: columns.pop(name) for name in ("overall", "expected")}
    if not model.clips_before_ranking and not np.array_equal(estimates.expected, arrays["expected"]):
        arrays["score"] = estimates.expected  # unclipped, for ranking
    if columns:
        arrays["criteria"] = np.column_stack(list(columns.values()))
        arrays["criteria_truth"] = criteria_truth
    if model.predicts_probabilities:
        levels, probabilities = distribution(model, pairs)
        arrays["levels"] = levels
        arrays["probabilities"] = probabilities.astype(np.float32)
    return arrays


def _rank_catalogue(model: Model, pairs: Pairs, rows: Arrays, catalogue: np.ndarray, context: Context) -> Arrays:
    """Return the test items' ranks and the test users' top lists. All cold users share one list."""
    # Repeat ratings of a pair are adjacent, and only the latest counts.
    pair_changes = (np.diff(rows["users"]) != 0) | (np.diff(rows["items"]) != 0)
    is_latest = np.append(pair_changes, True)
    pairs = pairs[is_latest]
    rows = {name: rows[name][is_latest] for name in ("rows", "users", "items", "truth", "user_history")}

    # A cold item gets no rank. The other pairs are sorted by list, so that each block of users has a slice of them.
    users, list_of_pair = np.unique(pairs.users, return_inverse=True)
    rankable = np.flatnonzero(pairs.items >= 0)
    rankable = rankable[np.argsort(list_of_pair[rankable], kind="stable")]
    list_of_rankable = list_of_pair[rankable]

    tie_rank = model.trainset.tie_rank
    ranks = np.full(len(pairs), UNRANKED, np.int32)
    list_length = min(LIST_LENGTH, len(catalogue))
    lists = np.full((len(users), list_length), -1, np.int32)
    for start, scores in score_blocks(model, users):
        context.report(Progress(start / len(users), "ranking"))
        top_rows, top_ranks, top_items, _ = top_k(scores, LIST_LENGTH, tie_rank)
        lists[start + top_rows, top_ranks - 1] = catalogue[top_items]

        first, end = np.searchsorted(list_of_rankable, [start, start + len(scores)])
        block_pairs = rankable[first:end]
        score_rows = list_of_pair[block_pairs] - start
        items = pairs.items[block_pairs]
        is_candidate = scores[score_rows, items] > -np.inf
        block_ranks = ranks_of(scores, score_rows, items, tie_rank)
        ranks[block_pairs] = np.where(is_candidate, block_ranks, UNRANKED)
    return rows | {"ranks": ranks, "lists": lists, "list_of_pair": list_of_pair.astype(np.int32)}
