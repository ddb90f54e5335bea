"""Predictions that another tool made on our folds, as a row of our table."""

import math
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.reading.reader import naming
from mccf.data.scale import Scale
from mccf.errors import MccfError
from mccf.evaluation.run import Run
from mccf.evaluation.score import read_predictions
from mccf.experiments.experiment import Experiment
from mccf.jobs.compute import held_out_rows
from mccf.storage.files import Arrays


def outside_runs(experiment: Experiment, source: Any) -> list[Run]:
    """Match the columns user, item and prediction to each fold's test rows. A ranker gives score in its place.

    The columns fold, seed and expected are read if they are there.
    """
    ratings = experiment.ratings
    runs = []
    with naming(source):
        given = read_predictions(source, ["user", "item"], [], ["prediction", "expected", "score", "fold", "seed"])
        if "prediction" not in given and "score" not in given:
            raise MccfError("It needs a column 'prediction', or 'score' for a method that only ranks.")
        if experiment.repeats > 1 and "seed" not in given:
            raise MccfError("With repeats, it needs a seed column that says whose folds each row is from.")
        users, items = (
            _codes(given[name], ids) for name, ids in (("user", ratings.user_ids), ("item", ratings.item_ids))
        )
        given["pair"] = np.where((users < 0) | (items < 0), -1, users * ratings.n_items + items)
        for split in experiment.splits:
            for fold in range(split.folds):
                mine = given[
                    (given.get("fold", fold + 1) == fold + 1)
                    & (given.get("seed", split.seed) == split.seed)
                    & (given["pair"] >= 0)
                ]
                arrays = held_out_rows(ratings, *split.masks(ratings, fold))
                matched = _matched(mine, arrays["users"].astype(np.int64) * ratings.n_items + arrays["items"], fold)
                arrays |= _predictions(matched, ratings.scale)
                header = {"job": {"seed": split.seed, "fold": fold}, "fit_seconds": math.nan, "diagnostics": {}}
                runs.append(Run(header, arrays))
    return runs


def _predictions(matched: pd.DataFrame, scale: Scale) -> Arrays:
    """Ratings are clipped to the scale, as ours are. The order of the items is the tool's own."""
    if "prediction" not in matched:
        return {"expected": matched["score"].to_numpy()}
    expected = matched.get("expected", matched["prediction"])
    arrays = {"overall": matched["prediction"].clip(*scale).to_numpy(), "expected": expected.clip(*scale).to_numpy()}
    score = matched.get("score", expected).to_numpy()
    return arrays if np.array_equal(score, arrays["expected"]) else arrays | {"score": score}


def _codes(column: pd.Series, ids: pd.Index) -> np.ndarray:
    texts = pd.Index(column.astype("str"))
    codes = ids.get_indexer(texts)
    # Our own CSV files put an apostrophe before an id that a spreadsheet would run.
    return np.where(codes < 0, ids.get_indexer(texts.str.removeprefix("'")), codes)


def _matched(given: pd.DataFrame, pairs: np.ndarray, fold: int) -> pd.DataFrame:
    """A row for each test row. One prediction serves all of a pair's repeat ratings, or each has its own, in order."""
    wanted = pd.DataFrame({"pair": pairs})
    counts, needed = (wanted["pair"].map(frame["pair"].value_counts()).fillna(0) for frame in (given, wanted))
    if absent := int((counts == 0).sum()):
        raise MccfError(
            f"It has no prediction for {absent:,} of the {len(pairs):,} test ratings of fold {fold + 1}. "
            "Were the folds exported with the same data, split and seed?"
        )
    if doubled := int(((counts != 1) & (counts != needed)).sum()):
        raise MccfError(
            f"It has several predictions for {doubled:,} test ratings of fold {fold + 1}. Add a fold column, "
            "or keep one method's rows."
        )
    wanted["repeat"] = wanted.groupby("pair").cumcount().where(counts > 1, 0)
    return wanted.merge(given.assign(repeat=given.groupby("pair").cumcount()), how="left", on=["pair", "repeat"])
