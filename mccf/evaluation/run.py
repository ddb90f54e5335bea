"""A finished fold: its predictions and the rows that they are for. Never its metrics."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mccf.data.scale import Scale
from mccf.evaluation.base import Measurement
from mccf.evaluation.list_scorer import ListScorer
from mccf.evaluation.scorers import NoPredictions
from mccf.evaluation.top_n_scorer import TopNScorer
from mccf.ranking import UNRANKED
from mccf.storage.files import Arrays, PathLike, read_arrays


@dataclass(frozen=True, eq=False)
class Run:
    """A finished fold. `arrays` has `rows`, `users`, `items`, `truth` and `expected`, by test rating.

    Where the method gives them there are also `overall`, `criteria` with `criteria_truth`, and
    `probabilities` over `levels`. If there is a `score`, which is not clipped to the scale, it orders the lists
    in place of `expected`. A top-N run holds `ranks` and `lists` in place of predictions, and `item_share`, the
    share of the training users who rated each item.
    """

    header: dict[str, Any]
    arrays: Arrays
    lists: "Run | None" = None  # another tool's top lists. The run that brings them holds no predictions

    @property
    def job(self) -> dict[str, Any]:
        return self.header["job"]

    @property
    def diagnostics(self) -> dict[str, Any]:
        return self.header["diagnostics"]

    @cached_property
    def scorer(self) -> Any:
        """The scorer that suits what this run stored."""
        if "ranks" in self.arrays:
            return TopNScorer(self.arrays, self.header["n_items"], Scale(*self.header["scale"]), self.depth)
        if self.lists is not None:
            return NoPredictions(self.arrays)
        return ListScorer({**self.arrays, "criteria_names": np.array(self.header.get("criteria", []), object)})

    @property
    def depth(self) -> int:
        """The largest K that its top lists can answer for. Only another tool's may stop short."""
        return self.header.get("depth", UNRANKED)

    @cached_property
    def criteria_errors(self) -> dict[str, Measurement]:
        """The MAE on each criterion, if the method predicts them."""
        if "criteria" not in self.arrays:
            return {}
        figures = criteria_mae(self.arrays["criteria_truth"], self.arrays["criteria"])
        return dict(zip(self.header["criteria"], figures, strict=True))


def criteria_mae(truth: np.ndarray, predicted: np.ndarray) -> list[Measurement]:
    """Return each criterion's MAE, over the cells that were rated."""
    errors = np.abs(truth - predicted)
    totals = np.nansum(errors, axis=0)
    counts = (~np.isnan(errors)).sum(axis=0)
    return [Measurement.ratio(total, count) for total, count in zip(totals, counts, strict=True)]


def load_run(path: PathLike) -> Run:
    """Open one fold's stored predictions, whichever release wrote them. Opening them runs no code.

    Parameters
    ----------
    path
        A file in the cache's `runs` folder.

    Returns
    -------
    Run
        Its `header` describes the job. Its `arrays` have an entry for each test rating in `users` and `items`,
        which are codes, and in `truth`, `expected` and, if the method predicts ratings, `overall`.

    Raises
    ------
    MccfError
        If the file is damaged, holds something else, or has a newer format.

    Examples
    --------
    With MCCF_CACHE set to a new folder:

    >>> import mccf, os, pathlib
    >>> results = mccf.compare("demo", ["constant"], folds=2, progress=False)
    >>> path = next(pathlib.Path(os.environ["MCCF_CACHE"], "runs").rglob("*.npz"))
    >>> mccf.load_run(path).job["method"]
    'constant'
    """
    return Run(*read_arrays(path, "run"))
