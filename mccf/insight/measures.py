"""The columns that advice is about: a target, the criteria that may explain it, and outcomes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mccf.data.about import criterion_label
from mccf.data.attributes import find_name
from mccf.data.ratings import Ratings
from mccf.data.reading.names import names_an_outcome, words
from mccf.data.scale import Scale, usual_scale
from mccf.errors import MccfError
from mccf.insight.gate import Gate
from mccf.insight.means import Reviews
from mccf.insight.subject import as_list
from mccf.insight.unrecorded import Unrecorded, find_unrecorded

OVERALL = "overall"


@dataclass(frozen=True, eq=False)
class Measures:
    """`reviews` has a column for each of `names`: the overall rating, the criteria and the outcomes."""

    names: list[str]
    scales: list[Scale]
    reviews: Reviews
    target: str | None
    criteria: list[str]
    outcomes: list[str]  # a criterion that is named like an outcome is among these too
    left_out: list[str]
    unrecorded: dict[str, list[Unrecorded]]  # by outcome; `reviews` has blanks there

    def positions(self, names: list[str]) -> list[int]:
        position = {name: index for index, name in enumerate(self.names)}
        return [position[name] for name in names]

    def scale(self, name: str) -> Scale:
        return self.scales[self.names.index(name)]

    def ends(self, names: list[str]) -> np.ndarray:
        """The low ends of their scales, and the high ends."""
        return np.reshape([self.scales[position] for position in self.positions(names)], (-1, 2)).T

    def of(self, rows: np.ndarray, names: list[str]) -> Reviews:
        positions = self.positions(names)
        if len(rows) * len(self.names) > len(self.reviews) * len(positions):  # then the columns are the smaller copy
            return self.reviews.columns(positions).take(rows)
        return self.reviews.take(rows).columns(positions)

    @property
    def are_outcomes(self) -> np.ndarray:
        """For each criterion."""
        return np.isin(self.criteria, self.outcomes)

    @property
    def tracked(self) -> list[str]:
        """What is followed over time and across groups. Any target is the first."""
        leading = [name for name in (self.target, OVERALL) if name in self.names]
        return list(dict.fromkeys([*leading, *self.criteria]))


def label(measure: str) -> str:
    return "Overall rating" if measure == OVERALL else criterion_label(measure)


def in_a_sentence(measure: str) -> str:
    return "the overall rating" if measure == OVERALL else label(measure)


def is_verdict(criterion: str) -> bool:
    """Value for money is partly a judgement of all the other criteria."""
    return "value" in words(criterion)


def find_measures(ratings: Ratings, gate: Gate, target: str | None = None, without: Any = None) -> Measures:
    """With no overall rating, the default target is the first outcome."""
    columns = {OVERALL: (ratings.overall, ratings.scale)} if ratings.has_overall else {}
    for name, values, scale in zip(ratings.criteria, ratings.criteria_values.T, ratings.criteria_scales, strict=True):
        columns[name] = (values, scale)
    outcomes = [name for name in ratings.criteria if names_an_outcome(name)]
    for name, outcome in ratings.outcomes.items():
        if outcome.notna().any() and name not in columns:
            values = outcome.to_numpy(float, na_value=np.nan)
            columns[name] = (values, _outcome_scale(values))
            outcomes.append(name)

    left_out = list(dict.fromkeys(find_name("criterion", name, ratings.criteria) for name in as_list(without)))
    if target is not None:
        target = find_name("target", target, list(columns))
    elif ratings.has_overall:
        target = OVERALL
    elif outcomes:
        target = outcomes[0]
    criteria = [name for name in ratings.criteria if name != target and name not in left_out]
    if target is None and not criteria:
        raise MccfError("Nothing is left to look at: this data has no overall rating, and every criterion is left out.")

    scales = [scale for _, scale in columns.values()]
    table = np.array([values for values, _ in columns.values()], float).T
    unrecorded = _unrecorded(ratings, columns, outcomes)
    for name, stretches in unrecorded.items():
        for stretch in stretches:
            table[stretch.rows, list(columns).index(name)] = np.nan
    reviews = Reviews(table, ratings.users, np.array([scale.span for scale in scales]), gate)
    return Measures(list(columns), scales, reviews, target, criteria, outcomes, left_out, unrecorded)


def _unrecorded(
    ratings: Ratings, columns: dict[str, tuple[np.ndarray, Scale]], outcomes: list[str]
) -> dict[str, list[Unrecorded]]:
    """When each outcome was not recorded, judged by the overall rating or else by the criteria."""
    judges = [OVERALL] if ratings.has_overall else [name for name in columns if name not in outcomes]
    if ratings.times is None or not outcomes or not judges:
        return {}
    above_middle = np.zeros(len(ratings))
    for name in judges:
        values, scale = columns[name]
        above_middle += np.nan_to_num((values - scale.low) / scale.span - 0.5)
    unrecorded = {}
    for name in outcomes:
        values, scale = columns[name]
        no = np.fmin.reduce(values)
        if no <= scale.low:
            unrecorded[name] = find_unrecorded(values, no, above_middle > 0, ratings.users, ratings.times)
    return unrecorded


def _outcome_scale(values: np.ndarray) -> Scale:
    least = float(np.nanmin(values))
    most = float(np.nanmax(values))
    if least >= 0 and most <= 1:
        return Scale(0.0, 1.0)
    scale = usual_scale(least, most)
    return Scale(0.0, 10.0) if scale.high == 10 and least >= 0 else scale
