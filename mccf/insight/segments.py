"""For whom? Where groups really differ, in their scores or in what drives them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mccf.data.attributes import find_name
from mccf.data.ids import as_text
from mccf.insight.drivers import PEOPLE_PER_CRITERION, Drivers, answered, find_drivers
from mccf.insight.means import (
    FEWEST_PEOPLE,
    Estimate,
    Means,
    Reviews,
    are_clear,
    people_by,
    ratio,
    standings,
)
from mccf.insight.measures import Measures
from mccf.insight.priorities import prioritise, with_interval
from mccf.insight.subject import Subject, split_choices
from mccf.insight.text.masking import masked_names

MOST_GROUPS = 50
_MOST_WITH_DRIVERS = 12
_MOST_NUMBERS = 12  # an attribute with more is cut into quarters
_STANDINGS = ("lower", "level", "higher")
_GROUPS = ["reviews", "people", "overall", "low", "high", "standing", "first", "explained"]
_CRITERIA = ["segment", "criterion", "score", "low", "high", "standing", "importance", "gain", "gain_low", "gain_high"]
_NO_TARGET = {"score": np.nan, "low": np.nan, "high": np.nan, "standing": ""}


@dataclass(frozen=True, eq=False)
class Split:
    groups: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_GROUPS))
    criteria: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=[*_CRITERIA, "gain_standing"]))
    too_small: int = 0  # groups that are not shown, lest their people be recognised
    withheld: list[str] = field(default_factory=list)  # groups with a score that would give a hidden one away
    beyond_most: int = 0
    borrowing: list[str] = field(default_factory=list)  # groups whose `first` rests on everyone's drivers


def split_name(subject: Subject, by: str) -> str:
    return find_name("segment or item attribute", by, split_choices(subject.ratings))


def split(subject: Subject, measures: Measures, by: str, since: pd.Timestamp | None, shared: Drivers) -> Split:
    """Each group is tested against all the others. All the tests together have one chance in 20 of a false alarm."""
    codes, values = _groups(subject, by)
    all_rows = subject.rows(subject.chosen, since)
    rows = all_rows[codes[all_rows] >= 0]
    people = people_by(codes[rows], subject.ratings.users[rows], len(values))
    large_enough = np.argsort(-people, kind="stable")[: np.count_nonzero(subject.gate.passes(people))]
    shown = large_enough[:MOST_GROUPS]
    too_small = int(np.count_nonzero(people)) - len(large_enough)
    if not len(shown):
        return Split(too_small=too_small)

    # The groups that are not shown still count among the others, as one.
    places = np.full(len(values), len(shown))
    places[shown] = np.arange(len(shown))
    names = measures.tracked
    reviews = measures.of(rows, names)
    means = reviews.means_by(places[codes[rows]], len(shown) + 1)
    score_gaps = _against_the_rest(_with_pooled_errors(means, reviews), means.reviews * ~np.isnan(means.value))

    everyone = measures.of(all_rows, names)
    answering = means.people.copy()
    answering[-1] = np.minimum(answering[-1], 1)  # never shown, however many they are together
    withheld = everyone.complements(answering, np.append(places, -1)[codes[all_rows]])

    own_rows = [rows[codes[rows] == code] for code in shown]
    drivers = [
        _own_drivers(measures, own if place < _MOST_WITH_DRIVERS else own[:0]) for place, own in enumerate(own_rows)
    ]
    gains = Estimate(*np.array([(own.gain.value, own.gain.error, own.gain.freedom) for own in drivers]).swapaxes(0, 1))
    gain_gaps = _against_the_rest(gains, ~np.isnan(gains.value) * people[shown, None])
    score_standings, gain_standings = _standings(score_gaps, gain_gaps, means.people >= FEWEST_PEOPLE)

    peer_rows = subject.peer_rows(since)
    firsts = []
    for code, own, found in zip(shown, own_rows, drivers, strict=True):
        peers = measures.of(peer_rows[codes[peer_rows] == code], measures.criteria).means
        basis = found if found.are_known else shared
        firsts.append(prioritise(measures, measures.of(own, measures.criteria), peers, basis).first)

    is_number = by not in subject.ratings.segments and subject.items[by].dtype.kind == "f"
    labels = pd.Index(np.array(values[shown] if is_number else masked_names(values[shown]), object), name=by)
    scores = _scores(means.without(withheld), measures.ends(names), score_standings)
    of_target = {name: figure[:, 0] for name, figure in scores.items()} if measures.target else _NO_TARGET
    groups = {
        "reviews": list(map(len, own_rows)),
        "people": people[shown],
        **of_target,
        "first": firsts,
        "explained": [own.explained[0] for own in drivers],
    }
    count = len(measures.criteria)  # they are the last of the measures
    criteria = {
        "segment": labels.repeat(count),
        "criterion": measures.criteria * len(shown),
        **{name: figure[:, len(names) - count :].ravel() for name, figure in scores.items()},
        "importance": np.ravel([own.importance for own in drivers]),
        **{name: figure.ravel() for name, figure in with_interval("gain", gains).items()},
        "gain_standing": gain_standings.ravel(),
    }
    is_borrowing = [bool(first) and not own.are_known for first, own in zip(firsts, drivers, strict=True)]
    return Split(
        groups=pd.DataFrame(groups, labels).rename(columns={"score": "overall"}),
        criteria=pd.DataFrame(criteria),
        too_small=too_small,
        withheld=labels[withheld[:-1].any(axis=1)].tolist(),
        beyond_most=len(large_enough) - len(shown),
        borrowing=labels[is_borrowing].tolist() if measures.target else [],
    )


def _groups(subject: Subject, by: str) -> tuple[np.ndarray, np.ndarray]:
    """Each review's group, or -1, and the groups' names."""
    is_segment = by in subject.ratings.segments
    column = subject.ratings.segments[by] if is_segment else subject.items[by]
    if column.dtype.kind == "f" and column.nunique() > _MOST_NUMBERS:
        quarters = column.groupby(pd.qcut(column, 4, duplicates="drop"))
        column = quarters.transform("min").map(as_text) + " to " + quarters.transform("max").map(as_text)
        column = column.where(subject.items[by].notna())
    codes, values = pd.factorize(column, sort=True)
    names = np.array([as_text(value) for value in values] or [""], object)
    return codes if is_segment else codes[subject.ratings.items], names


def _scores(scores: Means, ends: np.ndarray, standing: np.ndarray) -> dict[str, np.ndarray]:
    """By group and measure, without the last row of `scores`, which holds the groups that are not shown."""
    low = np.maximum(scores.low, ends[0])
    high = np.minimum(scores.high, ends[1])
    return {"score": scores.value[:-1], "low": low[:-1], "high": high[:-1], "standing": standing}


def _own_drivers(measures: Measures, rows: np.ndarray) -> Drivers:
    count = len(measures.criteria)
    if measures.target is not None:
        reviews = measures.of(rows, [measures.target, *measures.criteria])
        if answered(reviews).people >= PEOPLE_PER_CRITERION * count:
            return find_drivers(reviews, measures.are_outcomes)
    return Drivers.unknown(count)


def _with_pooled_errors(means: Means, reviews: Reviews) -> Estimate:
    """Among many small groups, some agree by luck. So no group's error is less than everyone's spread gives."""
    variance = reviews.means.error**2 * reviews.means.reviews
    errors = np.fmax(means.error, np.sqrt(ratio(variance, means.reviews)))
    return Estimate(means.value, errors, means.freedom).only(~np.isnan(means.value))


def _against_the_rest(groups: Estimate, sizes: np.ndarray) -> Estimate:
    """Each row minus the weighted mean of the other rows."""

    def of_the_rest(parts: np.ndarray) -> np.ndarray:
        parts = np.nan_to_num(parts)
        return parts.sum(axis=0) - parts

    size = of_the_rest(sizes)
    value = ratio(of_the_rest(groups.value * sizes), size)
    error = ratio(np.sqrt(np.maximum(of_the_rest((groups.error * sizes) ** 2), 0)), size)
    return groups.minus(Estimate(value, error, of_the_rest(groups.freedom)))


def _standings(scores: Estimate, gains: Estimate, is_enough: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scores = scores.only(is_enough)
    p = np.hstack([scores.p[:-1], gains.p])
    # With two groups, the second's test is the first's again.
    is_mirrored = np.count_nonzero(~np.isnan(p), axis=0) == 2
    is_mirrored[: scores.value.shape[1]] &= np.isnan(scores.value[-1])
    is_second = is_mirrored & ((~np.isnan(p)).cumsum(axis=0) == 2)
    is_clear = are_clear(np.where(is_second, np.nan, p))
    is_clear[:, is_mirrored] = is_clear[:, is_mirrored].any(axis=0)
    of_scores, of_gains = np.hsplit(is_clear, [scores.value.shape[1]])
    return standings(scores.value[:-1], of_scores, _STANDINGS), standings(gains.value, of_gains, _STANDINGS)
