"""A finished fold: its predictions and the rows that they are for. Never its metrics."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mccf.evaluation.metrics import Measurement, Scorer, criteria_mae
from mccf.evaluation.top_n import TopNScorer
from mccf.storage.files import Arrays, PathLike, read_arrays


@dataclass(frozen=True, eq=False)
class Run:
    """`arrays` has an entry for each test rating in `rows`, `users`, `items`, `truth` and `expected`.

    Where the method gives them there are also `overall`, `criteria` with `criteria_truth`, and
    `probabilities` over `levels`. A top-N run holds `ranks` and `lists` in place of predictions.
    """

    header: dict[str, Any]
    arrays: Arrays

    @property
    def job(self) -> dict[str, Any]:
        return self.header["job"]

    @property
    def diagnostics(self) -> dict[str, Any]:
        return self.header["diagnostics"]

    @cached_property
    def scorer(self) -> Any:
        a = self.arrays
        if "ranks" in a:
            return TopNScorer(a["users"], a["truth"], a["ranks"], a["lists"], self.header["n_items"])
        return Scorer(a["users"], a["truth"], a["expected"], a.get("overall"))

    @cached_property
    def criteria_errors(self) -> dict[str, Measurement]:
        if "criteria" not in self.arrays:
            return {}
        figures = criteria_mae(self.arrays["criteria_truth"], self.arrays["criteria"])
        return dict(zip(self.header["criteria"], figures, strict=True))


def load_run(path: PathLike) -> Run:
    """Open a file of the cache's `runs` folder, whichever release wrote it."""
    return Run(*read_arrays(path, "run"))
