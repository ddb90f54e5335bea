"""Turn the predictions or ranked lists that another tool made on our folds into a row of our table.

A file's columns
----------------
`user`, `item`
    The ids, as in the exported folds. RecBole's `user_id:token` and `item_id:token` work too.
`prediction`, and optionally `expected` and `score`
    The predicted ratings of the test pairs.
`predicted rooms` or `rooms`, and so on
    The predicted criteria, for `criteria_MAE`. Give all of them or none. A column such as `rooms` is ignored if it
    only repeats the true ratings.
`score` alone
    Scores that order the test pairs. If they cover items that the user never rated, they are read as top-N lists.
    From a full matrix that includes training items, only the test pairs are read.
`rank`
    Top-N lists, with the lowest rank first.
Three columns with no header
    User, item and score, as Elliot writes its recommendations.
`fold`, `seed`
    The fold that a row belongs to, counted from 1, and its seed if there are repeats.

Ranked lists
------------
Items with equal scores keep the file's order, and an item with no training rating keeps its place. Lists for users
whom the fold doesn't test are skipped. A file is rejected if:

- It has an unknown id, an item twice in one list, or an item that the user rated in training.
- A tested user has no list. If your tool can't serve cold-start users, use the `per-user` or `leave-one-out` split.
- A list is shorter than K, unless it already holds every item that it could.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.data.reading.reader import errors_about
from mccf.data.scale import Scale
from mccf.errors import MccfError, listing
from mccf.evaluation.run import Run
from mccf.evaluation.score import Columns, checked_frame, numbers_in
from mccf.experiments.experiment import NO_LISTS_FOR_HELD_OUT_ITEMS, Experiment
from mccf.experiments.outside_files import (
    SAME_FOLDS,
    Fold,
    coded_rows,
    open_columns,
    pair_codes,
    rows_of_fold,
    sources_by_fold,
)
from mccf.experiments.outside_lists import are_lists, check_ids, list_run
from mccf.jobs.compute import held_out_rows
from mccf.messages import Text
from mccf.storage.files import Arrays

_IN_OUR_EXPORTS = ("method", "truth", "settings", "tuned", "note")  # these columns are ignored without a word


def outside_runs(experiment: Experiment, source: Any) -> list[Run]:
    """Match the columns user, item and prediction to each fold's test rows. A ranker gives score in its place.

    The columns fold, seed, expected and the criteria are read if they are there. Top lists have rank or score, and
    give runs that hold no predictions, each with its `lists`.
    """
    runs = []
    for file, folds in sources_by_fold(experiment, source):
        with errors_about(file):
            runs += _runs_in_file(file, folds, experiment.ratings)
    if len(set(map(_kind_of, runs))) > 1:
        raise MccfError(f"The files {source} differ in kind.", "Give every fold the same columns.")
    return sorted(runs, key=lambda run: (run.job["seed"], run.job["fold"]))


def _kind_of(run: Run) -> tuple[bool, bool, bool]:
    """Return whether a run holds lists, predicted ratings and predicted criteria."""
    return run.lists is not None, "overall" in run.arrays, "criteria" in run.arrays


def _runs_in_file(file: Any, folds: list[Fold], ratings: Ratings) -> list[Run]:
    columns = open_columns(file)
    rows = coded_rows(columns, ratings)
    seeds = {split.seed for split, _ in folds}
    if len(seeds) > 1 and "seed" not in rows:
        raise MccfError("With repeats, it needs a seed column that says whose folds each row is from.")
    split, fold = folds[0]
    _, is_test = split.masks(ratings, fold)
    if are_lists(rows_of_fold(rows, split, fold), ratings, is_test):
        return _list_runs(columns, rows, folds, ratings)
    return _prediction_runs(columns, rows, folds, ratings)


def _list_runs(columns: Columns, rows: pd.DataFrame, folds: list[Fold], ratings: Ratings) -> list[Run]:
    split, _ = folds[0]
    if split.kind == "item":
        raise MccfError(NO_LISTS_FOR_HELD_OUT_ITEMS)
    check_ids(rows)
    fold_numbers = {fold for _, fold in folds}
    if len(fold_numbers) > 1 and "fold" not in rows and split.kind != "user":
        remedy = Text(
            "Add a fold column, write a file a fold and put {{fold}} in the path for its number, "
            "or test on one fold with {holdout}."
        )
        raise MccfError("Each fold has its own lists.", remedy)

    used = set(rows.columns) - {"prediction", "expected"}
    runs = []
    for split, fold in folds:
        header = _header(split.seed, fold, columns, used)
        masks = split.masks(ratings, fold)
        arrays = held_out_rows(ratings, *masks)
        lists = list_run(rows_of_fold(rows, split, fold), ratings, masks, arrays, header)
        runs.append(Run(header, arrays, lists))
    return runs


def _prediction_runs(columns: Columns, rows: pd.DataFrame, folds: list[Fold], ratings: Ratings) -> list[Run]:
    criteria = _criteria_columns(columns, rows, ratings) if "prediction" in rows else []
    predicted_criteria = checked_frame(columns, [], criteria, []).to_numpy()
    used = (set(rows.columns) - {"rank"}) | set(criteria)
    runs = []
    for split, fold in folds:
        header = _header(split.seed, fold, columns, used)
        is_train, is_test = split.masks(ratings, fold)
        arrays = held_out_rows(ratings, is_train, is_test)
        test_pairs = pair_codes(arrays["users"], arrays["items"], ratings)
        fold_rows = rows_of_fold(rows, split, fold).reset_index(names="row")
        matched = _match_test_rows(fold_rows, test_pairs, fold)
        arrays |= _prediction_arrays(matched, ratings.scale)
        if criteria:
            lows, highs = np.transpose(ratings.criteria_scales)
            header["criteria"] = ratings.criteria
            arrays["criteria"] = predicted_criteria[matched["row"]].clip(lows, highs)
            arrays["criteria_truth"] = ratings.criteria_values[is_test]
        runs.append(Run(header, arrays))
    return runs


def _header(seed: int, fold: int, columns: Columns, used: set[str]) -> dict[str, Any]:
    """Return the header of an outside run, which lists the file's columns that were not used."""
    ignored = [name for name in columns if name not in used and name not in _IN_OUR_EXPORTS]
    return {"job": {"seed": seed, "fold": fold}, "fit_seconds": math.nan, "diagnostics": {}, "ignored": ignored}


def _criteria_columns(columns: Columns, rows: pd.DataFrame, ratings: Ratings) -> list[str]:
    """Return the column that predicts each criterion, such as "predicted rooms" or "rooms", or none at all."""
    by_criterion = {}
    for index, criterion in enumerate(ratings.criteria):
        bare = criterion.casefold()
        prefixed = f"predicted {bare}"
        if prefixed in columns:
            is_empty = np.isnan(numbers_in(columns[prefixed])).all()
            if not is_empty:
                by_criterion[criterion] = prefixed
        elif bare in columns and bare not in rows and not _is_truth(columns[bare], rows["pair"], ratings, index):
            by_criterion[criterion] = bare
    absent = [criterion for criterion in ratings.criteria if criterion not in by_criterion]
    if by_criterion and absent:
        raise MccfError(
            f"It predicts the criteria {listing(by_criterion)}, but not {listing(absent)}.",
            "Give all of them or none, so that the mean error compares with other methods'.",
        )
    return list(by_criterion.values())


def _is_truth(column: Any, pairs: pd.Series, ratings: Ratings, criterion: int) -> bool:
    """Return whether a column holds a criterion's true values, as an exported test file with predictions added does."""
    values = numbers_in(column).astype(np.float32)
    true_values = ratings.criteria_values[:, criterion].astype(np.float32)
    rated_pairs = pair_codes(ratings.users, ratings.items, ratings)
    is_comparable = ~np.isnan(values) & pairs.isin(rated_pairs).to_numpy()
    given = pd.MultiIndex.from_arrays([pairs[is_comparable], values[is_comparable]])
    truth = pd.MultiIndex.from_arrays([rated_pairs, true_values])
    return bool(given.isin(truth).all())


def _prediction_arrays(matched: pd.DataFrame, scale: Scale) -> Arrays:
    """Return a run's predictions. Ratings are clipped to the scale, as ours are, but the items keep their order."""
    if "prediction" not in matched:
        return {"expected": matched["score"].to_numpy()}
    prediction = matched["prediction"]
    expected = matched.get("expected", prediction)
    score = matched.get("score", expected).to_numpy()
    arrays = {
        "overall": prediction.clip(*scale).to_numpy(),
        "expected": expected.clip(*scale).to_numpy(),
    }
    if not np.array_equal(score, arrays["expected"]):
        arrays["score"] = score
    return arrays


def _match_test_rows(rows: pd.DataFrame, test_pairs: np.ndarray, fold: int) -> pd.DataFrame:
    """Return the file's row for each test rating.

    One prediction serves all of a pair's repeat ratings, or else each has its own, in order.
    """
    tests = pd.DataFrame({"pair": test_pairs})
    n_predictions = tests["pair"].map(rows["pair"].value_counts()).fillna(0)
    n_ratings = tests["pair"].map(tests["pair"].value_counts())
    n_absent = int((n_predictions == 0).sum())
    if n_absent:
        share = f"{n_absent:,} of the {len(tests):,}"
        raise MccfError(f"It has no prediction for {share} test ratings of fold {fold + 1}.", SAME_FOLDS)
    is_ambiguous = (n_predictions != 1) & (n_predictions != n_ratings)
    if is_ambiguous.any():
        raise MccfError(
            f"It has several predictions for {is_ambiguous.sum():,} test ratings of fold {fold + 1}.",
            "Add a fold column, or keep one method's rows.",
        )
    tests["repeat"] = tests.groupby("pair").cumcount().where(n_predictions > 1, 0)
    rows = rows.assign(repeat=rows.groupby("pair").cumcount())
    return tests.merge(rows, how="left", on=["pair", "repeat"])
