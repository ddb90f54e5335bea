"""Splitting the reviews into groups, and testing where a group's scores or drivers differ from the rest's."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mccf.data.ids import as_text
from mccf.insight.drivers import Drivers, find_drivers, is_ample_for_drivers
from mccf.insight.means import (
    MIN_SAMPLE_SIZE,
    Estimate,
    Means,
    Reviews,
    are_significant,
    count_people_by,
    label_standings,
    safe_divide,
)
from mccf.insight.measures import Measures
from mccf.insight.peers import Peers
from mccf.insight.priorities import interval_columns, prioritise
from mccf.insight.subject import Subject, largest_shown
from mccf.insight.text.masking import masked_names

MAX_GROUPS = 50
_MAX_GROUPS_WITH_DRIVERS = 12
_MAX_DISTINCT_NUMBERS = 12  # an attribute with more is cut into quartiles
_STANDINGS = ("lower", "level", "higher")
_GROUP_COLUMNS = ["reviews", "people", "overall", "low", "high", "standing", "first", "explained"]
_GAIN_COLUMNS = ["gain", "gain_low", "gain_high", "gain_standing"]
_CRITERION_COLUMNS = ["segment", "criterion", "score", "low", "high", "standing", "importance", *_GAIN_COLUMNS]
_NO_TARGET = {"score": np.nan, "low": np.nan, "high": np.nan, "standing": ""}


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The figures of each group, and what had to be left out."""

    groups: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_GROUP_COLUMNS))
    criteria: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_CRITERION_COLUMNS))
    n_too_small: int = 0  # groups that the gate hides
    n_beyond_limit: int = 0  # groups that pass the gate, but are not among the `MAX_GROUPS` largest
    withheld: list[str] = field(default_factory=list)  # groups with a score that would give a hidden one away
    with_pooled_drivers: list[str] = field(default_factory=list)  # groups whose `first` rests on everyone's drivers


def compare_segments(
    subject: Subject, measures: Measures, by: str, since: pd.Timestamp | None, pooled_drivers: Drivers
) -> Segmentation:
    """Split the subject's reviews by a segment or an item attribute, and test each group against all the others.

    All the tests together have one chance in 20 of a false alarm. A group that is too small for drivers of its own
    uses `pooled_drivers`.
    """
    codes, group_names = _assign_groups(subject, by)
    all_rows = subject.rows(subject.is_chosen, since)
    rows = all_rows[codes[all_rows] >= 0]
    people = count_people_by(codes[rows], subject.ratings.users[rows], len(group_names))
    large_enough = largest_shown(people, subject.gate)
    shown = large_enough[:MAX_GROUPS]
    n_too_small = int(np.count_nonzero(people)) - len(large_enough)
    if not len(shown):
        return Segmentation(n_too_small=n_too_small)

    # `means` has a row for each shown group. The others still count among the rest, as one last row.
    positions = np.full(len(group_names), len(shown))
    positions[shown] = np.arange(len(shown))
    names = measures.tracked
    reviews = measures.select(rows, names)
    means = reviews.means_by(positions[codes[rows]], len(shown) + 1)
    score_weights = means.weight * ~np.isnan(means.value)
    score_gaps = _gaps_to_the_rest(_with_pooled_errors(means, reviews), score_weights)
    score_gaps = score_gaps.where(means.people >= MIN_SAMPLE_SIZE)

    sizes = means.people.copy()
    sizes[-1] = np.minimum(sizes[-1], 1)  # never shown, however many they are together
    all_positions = np.append(positions, -1)[codes[all_rows]]
    withheld = measures.select(all_rows, names).complementary_cells(sizes, all_positions)

    rows_by_group = [rows[codes[rows] == code] for code in shown]
    drivers_by_group = _drivers_by_group(measures, rows_by_group)
    gains = Estimate.stack([drivers.gain for drivers in drivers_by_group])
    gain_weights = ~np.isnan(gains.value) * people[shown, None]
    score_standings, gain_standings = _standings(score_gaps, _gaps_to_the_rest(gains, gain_weights), reviews.spans)

    peer_rows = subject.peer_rows(since)
    all_peers = Peers(subject, measures, subject.peer_items(since), since)
    month_factors, _ = all_peers.month_factors(all_rows)
    first_by_group = []
    uses_pooled_drivers = []
    for code, group_rows, drivers in zip(shown, rows_by_group, drivers_by_group, strict=True):
        group = measures.select(group_rows, measures.criteria)
        like_rows = peer_rows[codes[peer_rows] == code]
        peers = measures.select(like_rows, measures.criteria).reweighted(month_factors[all_peers.months[like_rows]])
        priorities = prioritise(measures, group, peers.means, drivers if drivers.are_known else pooled_drivers)
        first_by_group.append(priorities.first)
        uses_pooled_drivers.append(bool(priorities.first) and not drivers.are_known)

    labels = _group_labels(subject, by, group_names[shown])
    scores = _score_columns(means.blanked(withheld), measures.ends(names), score_standings)
    target_scores = {name: column[:, 0] for name, column in scores.items()} if measures.target else _NO_TARGET
    group_columns = {
        "reviews": [len(group_rows) for group_rows in rows_by_group],
        "people": people[shown],
        **target_scores,
        "first": first_by_group,
        "explained": [drivers.explained for drivers in drivers_by_group],
    }
    n_criteria = len(measures.criteria)
    first_criterion = len(names) - n_criteria
    criterion_columns = {
        "segment": labels.repeat(n_criteria),
        "criterion": measures.criteria * len(shown),
        **{name: column[:, first_criterion:].ravel() for name, column in scores.items()},
        "importance": np.ravel([drivers.importance for drivers in drivers_by_group]),
        **interval_columns("gain", gains.apply(np.ravel)),
        "gain_standing": gain_standings.ravel(),
    }
    return Segmentation(
        groups=pd.DataFrame(group_columns, labels).rename(columns={"score": "overall"}),
        criteria=pd.DataFrame(criterion_columns),
        n_too_small=n_too_small,
        n_beyond_limit=len(large_enough) - len(shown),
        withheld=labels[withheld[:-1].any(axis=1)].tolist(),
        with_pooled_drivers=labels[uses_pooled_drivers].tolist() if measures.target else [],
    )


def _assign_groups(subject: Subject, by: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each review's group code, or -1 for none, and the groups' names."""
    is_segment = by in subject.ratings.segments
    column = subject.ratings.segments[by] if is_segment else subject.items[by]
    if column.dtype.kind == "f" and column.nunique() > _MAX_DISTINCT_NUMBERS:
        quartiles = column.groupby(pd.qcut(column, 4, duplicates="drop"))
        lowest = quartiles.transform("min").map(as_text)
        highest = quartiles.transform("max").map(as_text)
        column = (lowest + " to " + highest).where(column.notna())
    codes, values = pd.factorize(column, sort=True)
    names = [as_text(value) for value in values] or [""]
    if not is_segment:
        codes = codes[subject.ratings.items]
    return codes, np.array(names, object)


def _group_labels(subject: Subject, by: str, names: np.ndarray) -> pd.Index:
    """Return the groups' names as they are shown. Text may hold an address or a phone number, and is masked."""
    is_numeric = by not in subject.ratings.segments and subject.items[by].dtype.kind == "f"
    labels = names if is_numeric else masked_names(names)
    return pd.Index(np.array(labels, object), name=by)


def _score_columns(means: Means, bounds: np.ndarray, standing: np.ndarray) -> dict[str, np.ndarray]:
    """Return the figures by shown group and measure, without the last row of `means`."""
    scale_low, scale_high = bounds
    return {
        "score": means.value[:-1],
        "low": np.maximum(means.low, scale_low)[:-1],
        "high": np.minimum(means.high, scale_high)[:-1],
        "standing": standing,
    }


def _drivers_by_group(measures: Measures, rows_by_group: list[np.ndarray]) -> list[Drivers]:
    """Estimate the drivers of the largest groups. Those of the others, and of any small group, are unknown."""
    drivers = [Drivers.unknown(len(measures.criteria))] * len(rows_by_group)
    if measures.target is None:
        return drivers
    for position, rows in enumerate(rows_by_group[:_MAX_GROUPS_WITH_DRIVERS]):
        reviews = measures.select(rows, [measures.target, *measures.criteria])
        if is_ample_for_drivers(reviews):
            drivers[position] = find_drivers(reviews, measures.is_outcome, measures.midpoints)
    return drivers


def _with_pooled_errors(means: Means, reviews: Reviews) -> Estimate:
    """Raise each standard error to what the pooled variance gives. Among many small groups, some agree by chance."""
    pooled_variance = reviews.means.standard_error**2 * reviews.means.reviews
    pooled_error = np.sqrt(safe_divide(pooled_variance, means.reviews))
    standard_error = np.fmax(means.standard_error, pooled_error)
    return Estimate(means.value, standard_error, means.dof).where(~np.isnan(means.value))


def _gaps_to_the_rest(groups: Estimate, weights: np.ndarray) -> Estimate:
    """Return each row minus the weighted mean of the other rows."""

    def sum_of_the_rest(terms: np.ndarray) -> np.ndarray:
        terms = np.nan_to_num(terms)
        return terms.sum(axis=0) - terms

    total_weight = sum_of_the_rest(weights)
    weighted_sum = sum_of_the_rest(groups.value * weights)
    variance_of_sum = np.maximum(sum_of_the_rest((groups.standard_error * weights) ** 2), 0)
    rest = Estimate(
        value=safe_divide(weighted_sum, total_weight),
        standard_error=safe_divide(np.sqrt(variance_of_sum), total_weight),
        dof=sum_of_the_rest(groups.dof),
    )
    return groups.minus(rest)


def _standings(score_gaps: Estimate, gain_gaps: Estimate, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Label the shown groups' gaps in scores and in gains, with one correction over all the tests."""
    n_measures = score_gaps.value.shape[1]
    p_values = np.hstack([score_gaps.p_value[:-1], gain_gaps.p_value])
    is_tested = ~np.isnan(p_values)

    # With only two groups, the second's test is the first's again, and must not count twice.
    has_two_groups = np.count_nonzero(is_tested, axis=0) == 2
    has_two_groups[:n_measures] &= np.isnan(score_gaps.value[-1])
    is_repeat = has_two_groups & (is_tested.cumsum(axis=0) == 2)
    is_significant = are_significant(np.where(is_repeat, np.nan, p_values))
    is_significant[:, has_two_groups] = is_significant[:, has_two_groups].any(axis=0)

    score_is_significant, gain_is_significant = np.hsplit(is_significant, [n_measures])
    score_standings = label_standings(score_gaps.take(slice(-1)), score_is_significant, _STANDINGS, spans)
    # Two gains are level if, over half of the criterion's scale, they lead to targets that are.
    gain_spans = 2 * spans[:1] / spans[n_measures - gain_gaps.value.shape[1] :]
    gain_standings = label_standings(gain_gaps, gain_is_significant, _STANDINGS, gain_spans)
    return score_standings, gain_standings
