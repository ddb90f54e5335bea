"""The columns that advice is about: a target, the criteria that may explain it, and outcomes.

Some data holds "no" in place of a blank for a time in which an outcome was not recorded. Such periods are found
here, and count as blank.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mccf.data.about import criterion_label
from mccf.data.attributes import find_name
from mccf.data.columns import name_key
from mccf.data.ratings import Ratings
from mccf.data.reading.headings import names_an_outcome, words
from mccf.data.scale import Scale, usual_scale
from mccf.errors import MccfError
from mccf.insight.gate import Gate
from mccf.insight.labels import column_labels
from mccf.insight.means import Reviews
from mccf.insight.memory import remembered
from mccf.insight.subject import as_list

OVERALL = "overall"

# An unrecorded period is judged by the answers of satisfied reviewers.
_MIN_SATISFIED_PEOPLE = 20  # in the unrecorded period, and in the recorded one
_MAX_YES_SHARE_UNRECORDED = 0.05
_MIN_YES_SHARE_RECORDED = 0.5
# An answer as evidence of recording: its log likelihood ratio, if 75% or else 2% have a yes.
_YES_EVIDENCE = np.log(0.75 / 0.02)
_NO_EVIDENCE = np.log(0.25 / 0.98)


class UnrecordedPeriod(NamedTuple):
    """The time before or after a day, in which an outcome was not recorded."""

    side: str  # "before" or "after"
    day: pd.Timestamp
    rows: np.ndarray


class _Column(NamedTuple):
    values: np.ndarray
    scale: Scale


@dataclass(frozen=True, eq=False)
class Measures:
    """All of a data set's rated columns, and the role that each plays in one question."""

    names: list[str]  # the overall rating, the criteria and the outcomes
    scales: list[Scale]
    reviews: Reviews  # with a column for each of `names`
    target: str | None
    criteria: list[str]
    outcomes: list[str]  # a criterion that is named like an outcome is among these too
    left_out: list[str]
    unrecorded: dict[str, list[UnrecordedPeriod]]  # by outcome; `reviews` has blanks there
    labels: dict[str, str]  # of the measures and the segments
    version: Hashable  # of the values in `reviews`, for remembering what is computed from them

    def label(self, name: str) -> str:
        """Return a measure's or a segment's name as it stands in a heading."""
        return self.labels.get(name) or criterion_label(name)

    def in_a_sentence(self, name: str) -> str:
        """Return a measure's name as it stands inside a sentence."""
        if name == OVERALL:
            return "the overall rating"
        label = self.label(name)
        return f"“{label}”" if len(label.split()) > 4 else label

    @property
    def midpoints(self) -> np.ndarray:
        """The middle of each criterion's scale."""
        return self.ends(self.criteria).mean(axis=0)

    def positions(self, names: list[str]) -> list[int]:
        """Return these measures' column positions in `reviews`."""
        lookup = {name: position for position, name in enumerate(self.names)}
        return [lookup[name] for name in names]

    def scale(self, name: str) -> Scale:
        """Return a measure's scale."""
        return self.scales[self.names.index(name)]

    def is_share(self, name: str) -> bool:
        """Return whether a measure runs from 0 to 1, so that its mean is shown as a percentage."""
        return self.scale(name) == (0, 1)

    def ends(self, names: list[str]) -> np.ndarray:
        """Return the bounds of these measures' scales: a row of low ends, and a row of high ends."""
        scales = [self.scales[position] for position in self.positions(names)]
        return np.reshape(scales, (-1, 2)).T

    def select(self, rows: np.ndarray, names: list[str]) -> Reviews:
        """Return some rows of some measures."""
        positions = self.positions(names)
        cells_in_rows = len(rows) * len(self.names)
        cells_in_columns = len(self.reviews) * len(positions)
        if cells_in_rows > cells_in_columns:  # make the smaller copy first
            return self.reviews.select_columns(positions).take(rows)
        return self.reviews.take(rows).select_columns(positions)

    @property
    def is_outcome(self) -> np.ndarray:
        """A mask of the criteria that are outcomes."""
        return np.isin(self.criteria, self.outcomes)

    @property
    def tracked(self) -> list[str]:
        """The measures that are followed over time and across groups: any target first, and the criteria last."""
        leading = [name for name in (self.target, OVERALL) if name in self.names]
        return list(dict.fromkeys([*leading, *self.criteria]))


def is_value_for_money(criterion: str) -> bool:
    """Return whether a criterion is value for money, which is partly a judgement of all the others."""
    return "value" in words(criterion)


def find_measures(
    ratings: Ratings,
    gate: Gate,
    target: str | None = None,
    without: Any = None,
    labels: Mapping[str, str] | None = None,
) -> Measures:
    """Collect the data's measures. The default target is the overall rating, or without one the first outcome."""
    version = ratings.side_digest(["outcomes"])
    scales, outcomes, values, unrecorded = remembered(ratings, ("values", version), lambda: _rated_values(ratings))
    names = list(scales)
    given_labels = {ratings.recipe.label_of(name): label for name, label in (labels or {}).items()}
    labels = column_labels([*names, *ratings.side_columns()["segments"]]) | {OVERALL: "Overall rating"} | given_labels
    left_out = [find_column("criterion", name, ratings.criteria, ratings, labels) for name in as_list(without)]
    if target is not None:
        target = find_column("target", target, names, ratings, labels)
    elif _rates_overall(ratings):
        target = OVERALL
    elif outcomes:
        target = outcomes[0]
    criteria = [name for name in ratings.criteria if name != target and name not in left_out]
    if target is None and not criteria and not ratings.side_columns()["text"]:
        raise MccfError("Nothing is left to look at: this data has no overall rating, and every criterion is left out.")

    spans = np.array([scale.span for scale in scales.values()])
    return Measures(
        names=names,
        scales=list(scales.values()),
        reviews=Reviews(values, ratings.users, spans, gate, ratings.weights, ratings.items),
        target=target,
        criteria=criteria,
        outcomes=outcomes,
        left_out=list(dict.fromkeys(left_out)),
        unrecorded=unrecorded,
        labels=labels,
        version=version,
    )


def find_column(kind: str, name: str, choices: list[str], ratings: Ratings, labels: Mapping[str, str]) -> str:
    """Return the choice that has this name, this heading in the file, or this label."""
    by_label = {name_key(labels[choice]): choice for choice in choices if choice in labels}
    name = ratings.recipe.label_of(name)
    return find_name(kind, name if name in choices else by_label.get(name_key(name), name), choices)


def _rated_values(
    ratings: Ratings,
) -> tuple[dict[str, Scale], list[str], np.ndarray, dict[str, list[UnrecordedPeriod]]]:
    """Return the measures' scales, the outcomes' names, a column of values for each measure, and what was blanked."""
    columns, outcomes = _rated_columns(ratings)
    values = np.array([column.values for column in columns.values()], float).reshape(-1, len(ratings)).T
    unrecorded = _unrecorded_by_outcome(ratings, columns, outcomes)
    for name, periods in unrecorded.items():
        for period in periods:
            values[period.rows, list(columns).index(name)] = np.nan
    if ratings.weights is not None:
        values[ratings.weights == 0] = np.nan
    return {name: column.scale for name, column in columns.items()}, outcomes, values, unrecorded


def _rates_overall(ratings: Ratings) -> bool:
    """Return whether people gave an overall rating. Data with only choices holds a 1 in its place."""
    return ratings.has_overall and not ratings.is_implicit


def _rated_columns(ratings: Ratings) -> tuple[dict[str, _Column], list[str]]:
    """Return every rated column by its name, and the names of the outcomes among them."""
    columns = {}
    if _rates_overall(ratings):
        columns[OVERALL] = _Column(ratings.overall, ratings.scale)
    for position, name in enumerate(ratings.criteria):
        columns[name] = _Column(ratings.criteria_values[:, position], ratings.criteria_scales[position])
    outcomes = [name for name in ratings.criteria if names_an_outcome(name)]
    for name, outcome in ratings.outcomes.items():
        if outcome.notna().any() and name not in columns:
            values = outcome.to_numpy(float, na_value=np.nan)
            columns[name] = _Column(values, _outcome_scale(values))
            outcomes.append(name)
    return columns, outcomes


def _outcome_scale(values: np.ndarray) -> Scale:
    """Guess an outcome's scale from its values. One that ends at 10 starts at 0, as the NPS question does."""
    lowest = float(np.nanmin(values))
    highest = float(np.nanmax(values))
    if lowest >= 0 and highest <= 1:
        return Scale(0.0, 1.0)
    scale = usual_scale(lowest, highest)
    if scale.high == 10 and lowest >= 0:
        return Scale(0.0, 10.0)
    return scale


def _unrecorded_by_outcome(
    ratings: Ratings, columns: dict[str, _Column], outcomes: list[str]
) -> dict[str, list[UnrecordedPeriod]]:
    """Find when each outcome was not recorded. Satisfaction is judged by the overall rating, or else the criteria."""
    criteria = [name for name in columns if name not in outcomes]
    satisfaction_measures = [OVERALL] if _rates_overall(ratings) else criteria
    if ratings.times is None or not outcomes or not satisfaction_measures:
        return {}
    above_middle = np.zeros(len(ratings))
    for name in satisfaction_measures:
        values, scale = columns[name]
        above_middle += np.nan_to_num((values - scale.low) / scale.span - 0.5)
    is_satisfied = above_middle > 0

    unrecorded = {}
    for name in outcomes:
        values, scale = columns[name]
        lowest = np.fmin.reduce(values)
        if lowest <= scale.low:
            unrecorded[name] = _unrecorded_periods(values, lowest, is_satisfied, ratings.users, ratings.times)
    return unrecorded


def _unrecorded_periods(
    answers: np.ndarray, no_answer: float, is_satisfied: np.ndarray, users: np.ndarray, times: np.ndarray
) -> list[UnrecordedPeriod]:
    """Find an opening or closing period in which even satisfied reviewers say no, though otherwise most say yes.

    A real fall takes the ratings with it, and so leaves the satisfied reviewers' answers as they were.
    """
    is_dated_answer = ~np.isnan(answers) & ~np.isnat(times)
    satisfied_rows = np.flatnonzero(is_dated_answer & is_satisfied)
    says_yes = answers[satisfied_rows] > no_answer
    if not says_yes.any() or says_yes.all():
        return []
    days = times.astype("datetime64[D]")
    satisfied_days = days[satisfied_rows]
    first_day, last_day = _recorded_days(satisfied_days, says_yes)
    is_recorded = (satisfied_days >= first_day) & (satisfied_days <= last_day)
    if says_yes[is_recorded].mean() < _MIN_YES_SHARE_RECORDED:
        return []

    def has_enough_people(among_satisfied: np.ndarray) -> bool:
        people = pd.unique(users[satisfied_rows[among_satisfied]])
        return len(people) >= _MIN_SATISFIED_PEOPLE

    candidates = [
        ("before", first_day, days < first_day),
        ("after", last_day, days > last_day),
    ]
    periods = []
    for side, day, in_period in candidates:
        is_inside = in_period[satisfied_rows]
        if not has_enough_people(is_inside):
            continue
        if says_yes[is_inside].mean() <= _MAX_YES_SHARE_UNRECORDED and has_enough_people(is_recorded):
            rows = np.flatnonzero(in_period & is_dated_answer)
            periods.append(UnrecordedPeriod(side, pd.Timestamp(day), rows))
    return periods


def _recorded_days(days: np.ndarray, says_yes: np.ndarray) -> tuple[np.datetime64, np.datetime64]:
    """Return the first and last of the run of days with the most evidence of recording: a maximum subarray."""
    day_codes, distinct_days = pd.factorize(days.view(np.int64), sort=True)
    evidence = np.bincount(day_codes, np.where(says_yes, _YES_EVIDENCE, _NO_EVIDENCE))
    total_after = evidence.cumsum()
    total_before = total_after - evidence
    best_run_ending_here = total_after - np.minimum.accumulate(total_before)
    last = best_run_ending_here.argmax()
    first = total_before[: last + 1].argmin()
    dates = distinct_days.view("datetime64[D]")
    return dates[first], dates[last]
