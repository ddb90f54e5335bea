"""What to fix first: importance times the gap to peers, or where nothing clearly lags, times the room to rise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mccf.insight.drivers import Drivers
from mccf.insight.means import FEWEST_PEOPLE, Estimate, Means, Reviews, are_clear, standings
from mccf.insight.measures import Measures
from mccf.insight.shares import top_two

# In standard errors. It is above 1.96 because the leader was picked for being ahead.
_TOLD_APART = 2.2
_LEAST_GAIN = 0.25  # as a share of the largest, below which a criterion merely keeps company with the drivers
_LEAST_SHIFT = 0.02  # of the scale


@dataclass(frozen=True, eq=False)
class Priorities:
    table: pd.DataFrame
    first: list[str]
    lags: bool  # whether `first` is chosen for lagging its peers
    matter: list[str]  # the criteria that could be named, wherever they stand


def prioritise(
    measures: Measures, own: Reviews, peers: Means, drivers: Drivers, fallen: Sequence[str] = ()
) -> Priorities:
    """`own` and `peers` have a column a criterion. Of criteria that can't be told apart, the `fallen` come first."""
    names = np.array(measures.criteria, object)
    low, high = measures.ends(measures.criteria)
    scores = own.means
    gap = gaps(scores, peers)
    standing = standings(gap.value, are_clear(gap.p), ("behind", "level", "ahead"))

    if measures.target is None:
        weights = np.ones(len(names))
        weight_draws = weights[None]
        matters = np.ones(len(names), bool)
    else:
        weights = drivers.importance
        weight_draws = drivers.importance_draws
        matters = drivers.is_linked & ~_adds_little(drivers.gain, own.spans)
    matters &= (scores.people >= FEWEST_PEOPLE) & own.gate.passes(scores.people)
    candidates = matters & (standing == "behind")
    lags = bool(candidates.any())
    if lags:
        shortfall = -gap.value
        influence = np.vstack([scores.influence, peers.influence])
    else:
        candidates = matters & ~(gap.low > 0)
        shortfall = high - scores.value
        influence = scores.influence
    shortfall = shortfall / own.spans
    priority = weights * shortfall
    candidates &= priority > 0
    is_first = _leaders(priority, candidates, weight_draws * shortfall, influence * weights / own.spans)
    if (is_slipping := is_first & np.isin(names, fallen)).any() and not lags:
        is_first = is_slipping

    match = drivers.gain.times(Estimate(-gap.value, gap.error, gap.freedom))
    table = pd.DataFrame(
        {
            "criterion": measures.criteria,
            "score": scores.value,
            "score_low": np.maximum(scores.low, low),
            "score_high": np.minimum(scores.high, high),
            "peers": peers.value,
            "reviews": review_counts(scores),
            "importance": drivers.importance,
            "importance_low": drivers.importance_low,
            "importance_high": drivers.importance_high,
            "priority": np.where(scores.people >= FEWEST_PEOPLE, priority, np.nan),
            **with_interval("gain", drivers.gain),
            **with_interval("gap", gap),
            "standing": standing,
            **with_interval("match_gain", match),
            "top_two": top_two(own, low, high),
            "peer_reviews": review_counts(peers),
            "note": drivers.reasons,
        }
    )
    order = np.lexsort([-np.nan_to_num(priority, nan=-np.inf), ~candidates, ~is_first])
    first = names[order][is_first[order]].tolist()
    return Priorities(table.take(order).reset_index(drop=True), first, lags, names[order][matters[order]].tolist())


def gaps(own: Means, others: Means) -> Estimate:
    """A few reviews are no benchmark."""
    difference = own.against(others)
    return difference.only((others.people >= FEWEST_PEOPLE) & (own.people > 1))


def skippers_gaps(reviews: Reviews) -> np.ndarray:
    """For each criterion, how far those who skip it differ on the target, the first column. It is 0 unless clear."""
    is_blank = np.isnan(reviews.values[:, 1:])
    if not is_blank.any():
        return np.zeros(is_blank.shape[1])
    spans = np.full(is_blank.shape[1], reviews.spans[0])
    skipping, answering = (
        replace(reviews, values=np.where(wanted, reviews.values[:, :1], np.nan), spans=spans).means
        for wanted in (is_blank, ~is_blank)
    )
    gap = gaps(answering, skipping)
    shift = gap.value * is_blank.mean(axis=0)  # of everyone's mean
    return np.where(are_clear(gap.p) & (np.abs(shift) > _LEAST_SHIFT * spans), -gap.value, 0)


def review_counts(means: Means) -> np.ndarray:
    """Each column's number of answers. A hidden group comes with no rows, and its counts are blank, not 0."""
    return means.reviews if len(means.users) else np.full(len(means.reviews), np.nan)


def with_interval(name: str, estimate: Estimate) -> dict[str, np.ndarray]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _adds_little(gain: Estimate, spans: np.ndarray) -> np.ndarray:
    largest = np.fmax.reduce(gain.value * spans, initial=0)
    return (gain.low <= 0) & (gain.high * spans < _LEAST_GAIN * largest)


def _leaders(priority: np.ndarray, candidates: np.ndarray, draws: np.ndarray, influence: np.ndarray) -> np.ndarray:
    """The top candidate, and those not clearly below it. `draws` vary the weights, and `influence` the scores."""
    if not candidates.any():
        return candidates
    top = np.where(candidates, priority, -np.inf).argmax()
    variance = (draws[:, [top]] - draws).var(axis=0) + ((influence[:, [top]] - influence) ** 2).sum(axis=0)
    return candidates & (priority[top] - priority <= _TOLD_APART * np.sqrt(variance) + 1e-12)
