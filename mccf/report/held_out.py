"""Was it right? One user's held-out ratings beside the predictions that were made without them."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mccf.advice.attributes import item_table
from mccf.data.ids import as_text
from mccf.errors import MccfError
from mccf.evaluation.view import View
from mccf.report.grid import Cell, Grid
from mccf.report.slices import rating_methods

if TYPE_CHECKING:
    from mccf.report.results import Results

# By whether the item was relevant, and whether it was recommended.
_OUTCOMES = np.array([["rightly left out", "false alarm"], ["missed", "hit"]])
_MARKS = {"hit": "✓ hit", "missed": "✗ missed", "false alarm": "✗ false alarm", "rightly left out": "· left out"}


def held_out(results: "Results", user: Any, view: View) -> pd.DataFrame:
    """A row a method and rating, from the first seed's folds. Tied predictions are listed in the order of item ids."""
    ratings = results.ratings
    (code,) = ratings.user_ids.get_indexer([as_text(user)])
    if code < 0:
        raise MccfError(f"{as_text(user)!r} is an unknown {ratings.about.user_noun}, with no held-out ratings.")
    found = []
    for method in rating_methods(results):
        for run in results.runs[method]:
            if run.job["seed"] == results.experiment.split.seed:
                own = slice(*np.searchsorted(run.arrays["users"], [code, code + 1]))
                rows, truth, expected = (run.arrays[name][own] for name in ("rows", "truth", "expected"))
                recommended = (np.argsort(np.argsort(-expected, kind="stable")) < view.k) & (expected >= view.threshold)
                outcomes = _OUTCOMES[(truth >= view.threshold).astype(int), recommended.astype(int)]
                found += [
                    (method, run.job["fold"] + 1, *values)
                    for values in zip(rows, truth, expected, outcomes.tolist(), strict=True)
                ]
    frame = pd.DataFrame(found, columns=["method", "fold", "row", "truth", "expected", "outcome"])
    ids = ratings.item_ids.take(ratings.items[frame["row"].to_numpy(int)])
    frame.insert(3, "item", ids)
    frame.insert(4, "name", item_table(ratings, ids.unique())["name"].reindex(ids).to_numpy())
    return frame


def held_out_grid(frame: pd.DataFrame, labels: dict[str, str], view: View, most: int = 100) -> Grid:
    methods = list(frame["method"].unique())
    cells = {
        (r.row, r.method): Cell(f"{r.expected:.2f} {_MARKS[r.outcome]}", best=r.outcome == "hit")
        for r in frame.itertuples()
    }
    stays = frame.drop_duplicates("row").sort_values(["fold", "truth"], ascending=[True, False])
    rows = [
        [
            Cell(stay.name),
            Cell.of(stay.fold),
            Cell(f"{stay.truth:g}", True),
            *(cells.get((stay.row, m), Cell("")) for m in methods),
        ]
        for stay in stays.head(most).itertuples()
    ]
    caption = (
        f"A hit was rated at least {view.threshold:g}, predicted at least that, and among the top {view.k} of its fold."
    )
    return Grid(
        ["Name", "Fold", "Rated", *(labels[m] for m in methods)],
        rows,
        caption + f" The first {most} are shown." * (len(stays) > most),
    )
