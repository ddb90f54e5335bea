"""Nested tuning beside Surprise's GridSearchCV, on the same candidates, folds and cores."""

from collections.abc import Iterator
from typing import Any

import surprise
from surprise.model_selection import GridSearchCV

import mccf
from benchmarks.measure import clock, report
from mccf.data.splits import Split
from mccf.jobs.trial import validation

TRIALS = 20
ALGORITHMS = {"baseline": surprise.BaselineOnly, "knn": surprise.KNNBaseline, "svd": surprise.SVD}


class InnerFolds:
    """Our validation rows, as a splitter that Surprise takes."""

    def __init__(self, training: mccf.Ratings, split: Split, parts: int) -> None:
        self.masks = [split.masks(training, part) for part in range(parts)]

    def get_n_folds(self) -> int:
        return len(self.masks)

    def split(self, data: Any) -> Iterator[tuple[Any, Any]]:
        for masks in self.masks:
            train, test = ([row for row, kept in zip(data.raw_ratings, mask, strict=True) if kept] for mask in masks)
            yield data.construct_trainset(train), data.construct_testset(test)


def in_surprises_words(method: str, settings: dict[str, Any]) -> dict[str, Any]:
    full = mccf.make_model(method, **settings).settings
    if method == "svd":
        return vars(full)
    options = {"bsl_options": full.bsl_options, "verbose": False}
    if method == "knn":
        similarity = {"name": "pearson_baseline", "user_based": False, "shrinkage": full.shrinkage}
        options |= {"k": full.k, "min_k": full.min_k, "sim_options": similarity}
    return options


def grid_search(results: mccf.Results, method: str) -> float:
    """The RMSE of Surprise's choice, after a search, a refit and a test in each fold."""
    ratings = results.ratings
    split = results._comparison.experiment.split
    errors = []
    for run in results._comparison.runs[method]:
        training, inner, parts = validation(ratings, split, run.job["fold"])
        data = surprise.Dataset.load_from_df(
            training.to_frame().iloc[:, :3], surprise.Reader(rating_scale=ratings.scale)
        )
        folds = InnerFolds(training, inner, parts)
        search = GridSearchCV(ALGORITHMS[method], {}, ["rmse"], folds, refit=True, n_jobs=-1)
        search.param_combinations = [in_surprises_words(method, trial["settings"]) for trial in run.job["trials"]]
        search.fit(data)
        test = ratings.to_frame().iloc[run.arrays["rows"], :3].itertuples(index=False)
        errors.append(surprise.accuracy.rmse(search.test(list(test)), verbose=False))
    return sum(errors) / len(errors)


def run() -> None:
    ratings = mccf.read_ratings("yahoo-movies")
    mccf.compare("demo", list(ALGORITHMS), folds=2, progress=False)  # compiles the loops, as any earlier use has
    found = []
    ours = clock(lambda: found.append(mccf.compare(ratings, list(ALGORITHMS), tune=TRIALS, progress=False)))
    errors = {}
    theirs = clock(lambda: errors.update({method: grid_search(found[0], method) for method in ALGORITHMS}))
    report(f"yahoo-movies: {TRIALS} trials of three methods in five folds", ours, GridSearchCV=theirs)
    for method, error in errors.items():
        print(f"    RMSE of {method}: {found[0].table().loc[method, 'RMSE']:.4f}, and with Surprise {error:.4f}")
