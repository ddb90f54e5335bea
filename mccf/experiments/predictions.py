"""The stored predictions and lists of a comparison, as frames with the users' and items' ids."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mccf.errors import MccfError, check_choice, whole_number
from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison
from mccf.experiments.held_out import held_out
from mccf.experiments.outside_lists import list_rows
from mccf.experiments.scores import annotate
from mccf.messages import Text
from mccf.ranking import LIST_LENGTH


def prediction_frames(comparison: Comparison, methods: list[str] | None = None) -> Iterator[pd.DataFrame]:
    """Yield the rows of `Results.predictions` a fold at a time. Every frame has the same columns."""
    ratings = comparison.ratings
    methods = methods or list(comparison.runs)
    stored_arrays: set[str] = set()
    for method in methods:
        for run in comparison.runs[method]:
            stored_arrays.update(run.arrays)
    criteria = ratings.criteria if "criteria" in stored_arrays else []

    for method in methods:
        for run in comparison.runs[method]:
            arrays = run.arrays
            columns = {
                "method": method,
                "seed": run.job["seed"],
                "fold": run.job["fold"] + 1,
                "user": ratings.user_ids.take(arrays["users"]),
                "item": ratings.item_ids.take(arrays["items"]),
                "truth": arrays["truth"],
                "prediction": arrays.get("overall", np.nan),
                "expected": arrays.get("expected", np.nan),
            }
            if "score" in stored_arrays:
                columns["score"] = arrays.get("score", columns["expected"])
            for index, name in enumerate(criteria):
                columns[f"predicted {name}"] = arrays["criteria"][:, index] if "criteria" in arrays else np.nan
            yield annotate(comparison, pd.DataFrame(columns))


def list_frames(comparison: Comparison, method: str | None = None, k: int = LIST_LENGTH) -> Iterator[pd.DataFrame]:
    """Yield the rows of `Results.lists` a fold at a time, for one method or for all that have lists."""
    if not comparison.top_n_runs:
        raise MccfError("No method has whole-catalogue lists.", Text("Ask for them with {top_n}."))
    methods = list(comparison.top_n_runs)
    if method is not None:
        check_choice("method with lists", method, methods)
        methods = [method]
    k = whole_number("k", k, 1, LIST_LENGTH)

    for name in methods:
        for run in comparison.top_n_runs[name]:
            frame = list_rows(run, comparison.ratings, k)
            frame.insert(0, "method", name)
            yield annotate(comparison, frame, of_lists=True)


def held_out_ratings(comparison: Comparison, user: Any, config: EvalConfig) -> pd.DataFrame:
    """Return one user's held-out ratings beside each method's predictions, from the first repeat."""
    first_seed = comparison.experiment.split.seed
    first_repeat = {}
    for method in comparison.methods_with("overall"):
        first_repeat[method] = [run for run in comparison.runs[method] if run.job["seed"] == first_seed]
    return held_out(comparison.ratings, first_repeat, user, config)
