"""Ranking the criteria by what to fix first.

A criterion's priority is its importance times its gap to the peers. Where nothing lags significantly, the room up
to the best end of the scale takes the gap's place.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mccf.insight.drivers import Drivers
from mccf.insight.means import LARGE_GROUP, MIN_SAMPLE_SIZE, Estimate, Means, Reviews, are_significant, label_standings
from mccf.insight.measures import Measures
from mccf.insight.shares import top_two_share

PEER_STANDINGS = ("behind", "level", "ahead")
# Priorities within this many standard errors are tied. It is above 1.96 because the leader was picked for leading.
_TIE_MARGIN = 2.2
_MIN_RELATIVE_GAIN = 0.25  # as a share of the largest, below which a criterion merely correlates with the drivers
_MIN_NONRESPONSE_BIAS = 0.02  # of the scale


@dataclass(frozen=True, eq=False)
class Priorities:
    """The criteria in the order in which to fix them, with their figures."""

    table: pd.DataFrame
    first: list[str]  # the top criterion, and those that are tied with it
    lags_peers: bool  # whether `first` is chosen for lagging the peers
    relevant: list[str]  # the criteria that go with the target, wherever they stand


def prioritise(
    measures: Measures, reviews: Reviews, peers: Means, drivers: Drivers, worsening: Sequence[str] = ()
) -> Priorities:
    """Rank the criteria, which are the columns of `reviews` and `peers`. In a tie, the `worsening` ones come first."""
    names = np.array(measures.criteria, object)
    scale_low, scale_high = measures.ends(measures.criteria)
    scores = reviews.means
    gap = benchmark_gaps(scores, peers)
    lead = replace(gap, value=gap.value * drivers.direction)
    standing = label_standings(lead, are_significant(gap.p_value), PEER_STANDINGS, reviews.spans)

    if measures.target is None:
        weights = np.ones(len(names))
        weight_draws = weights[None]
        is_relevant = np.ones(len(names), bool)
    else:
        weights = drivers.importance
        weight_draws = drivers.importance_draws
        is_relevant = (
            drivers.is_linked & (drivers.benefit.value > 0) & ~_has_negligible_gain(drivers.benefit, reviews.spans)
        )
    has_enough_people = scores.people >= MIN_SAMPLE_SIZE
    is_relevant &= has_enough_people & reviews.gate.passes(scores.people)

    is_candidate = is_relevant & (standing == "behind")
    lags_peers = bool(is_candidate.any())
    if lags_peers:
        shortfall = -lead.value
        influence = np.vstack([scores.influence, peers.influence])
    else:
        is_ahead = lead.low > 0
        is_candidate = is_relevant & ~is_ahead
        shortfall = np.where(drivers.is_inverse, scores.value - scale_low, scale_high - scores.value)
        influence = scores.influence
    shortfall = shortfall / reviews.spans
    priority = weights * shortfall
    is_candidate &= priority > 0

    priority_draws = weight_draws * shortfall
    priority_influence = influence * weights * drivers.direction / reviews.spans
    is_first = _tied_for_first(priority, is_candidate, priority_draws, priority_influence)
    is_first_and_worsening = is_first & np.isin(names, worsening)
    if is_first_and_worsening.any() and not lags_peers:
        is_first = is_first_and_worsening

    match_gain = drivers.gain.times(replace(gap, value=-gap.value))
    columns = {
        "criterion": measures.criteria,
        "score": scores.value,
        "score_low": np.maximum(scores.low, scale_low),
        "score_high": np.minimum(scores.high, scale_high),
        "peers": peers.value,
        "reviews": review_counts(scores),
        "importance": drivers.importance,
        "importance_low": drivers.importance_low,
        "importance_high": drivers.importance_high,
        "priority": np.where(has_enough_people, priority, np.nan),
        **interval_columns("gain", drivers.gain),
        **interval_columns("gap", gap),
        "standing": standing,
        **interval_columns("match_gain", match_gain),
        "top_two": top_two_share(reviews, scale_low, scale_high),
        "peer_reviews": review_counts(peers),
        "note": drivers.exclusion_reasons,
        "shape": drivers.shape,
        "better": np.where(drivers.is_inverse, "less", "more"),
    }
    descending_priority = -np.nan_to_num(priority, nan=-np.inf)
    order = np.lexsort([descending_priority, ~is_candidate, ~is_first])
    ranked_names = names[order]
    return Priorities(
        table=pd.DataFrame(columns).take(order).reset_index(drop=True),
        first=ranked_names[is_first[order]].tolist(),
        lags_peers=lags_peers,
        relevant=ranked_names[is_relevant[order]].tolist(),
    )


def benchmark_gaps(means: Means, benchmark: Means) -> Estimate:
    """Return the means minus the benchmark's, with NaN where either has too few people."""
    is_known = (benchmark.people >= MIN_SAMPLE_SIZE) & (means.people > 1)
    return means.difference_from(benchmark).where(is_known)


def nonresponse_gaps(reviews: Reviews) -> np.ndarray:
    """Return for each criterion how much higher those who skip it rate the target, which is the first column.

    A gap counts as 0 unless it is significant, and large enough to bias a mean.
    """
    if len(reviews) > LARGE_GROUP:
        reviews = reviews.take(reviews.sample_mask())
    target = reviews.values[:, :1]
    is_skipped = np.isnan(reviews.values[:, 1:])
    n_criteria = is_skipped.shape[1]
    if not is_skipped.any():
        return np.zeros(n_criteria)
    spans = np.full(n_criteria, reviews.spans[0])
    skipping = replace(reviews, values=np.where(is_skipped, target, np.nan), spans=spans)
    answering = replace(reviews, values=np.where(is_skipped, np.nan, target), spans=spans)
    gap = benchmark_gaps(answering.means, skipping.means)
    bias = gap.value * is_skipped.mean(axis=0)
    is_large = np.abs(bias) > _MIN_NONRESPONSE_BIAS * spans
    return np.where(are_significant(gap.p_value) & is_large, -gap.value, 0)


def review_counts(means: Means) -> np.ndarray:
    """Return each column's number of answers. A hidden group comes with no rows, and its counts are NaN, not 0."""
    if len(means.users):
        return means.reviews
    return np.full(len(means.reviews), np.nan)


def interval_columns(name: str, estimate: Estimate) -> dict[str, np.ndarray]:
    """Return an estimate as three columns of a table: `name`, `name_low` and `name_high`."""
    return {
        name: estimate.value,
        f"{name}_low": estimate.low,
        f"{name}_high": estimate.high,
    }


def _has_negligible_gain(gain: Estimate, spans: np.ndarray) -> np.ndarray:
    """Return a mask of the gains that may be 0, and are at best small beside the largest."""
    largest = np.fmax.reduce(gain.value * spans, initial=0)
    return (gain.low <= 0) & (gain.high * spans < _MIN_RELATIVE_GAIN * largest)


def _tied_for_first(
    priority: np.ndarray, is_candidate: np.ndarray, draws: np.ndarray, influence: np.ndarray
) -> np.ndarray:
    """Return a mask of the top candidate, and of those that are not significantly below it.

    `draws` are the priorities under bootstrap weights, and `influence` is each person's effect through the scores.
    """
    if not is_candidate.any():
        return is_candidate
    top = np.where(is_candidate, priority, -np.inf).argmax()
    lead = priority[top] - priority
    variance_from_weights = (draws[:, [top]] - draws).var(axis=0)
    variance_from_scores = ((influence[:, [top]] - influence) ** 2).sum(axis=0)
    standard_error = np.sqrt(variance_from_weights + variance_from_scores)
    return is_candidate & (lead <= _TIE_MARGIN * standard_error + 1e-12)
