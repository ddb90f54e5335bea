"""Comparing the subject with other items: a league table, and named rivals head to head."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mccf.insight.means import Estimate, Means, Reviews, are_significant, label_standings
from mccf.insight.measures import Measures
from mccf.insight.peers import Peers
from mccf.insight.priorities import PEER_STANDINGS, benchmark_gaps, review_counts
from mccf.insight.subject import Subject

# In standard errors: two such intervals part at about p = 0.05 (Goldstein and Healy, JRSS A 158, 1995).
_RANK_MARGIN = 1.39
_MIN_PEOPLE_TO_LEAD = 5  # where `min_people` lets an item with fewer in, it comes last
_SCORE_COLUMNS = ["overall", "low", "high", "adjusted"]
_LEAGUE_COLUMNS = ["item", "name", "rank", "rank_low", "rank_high", *_SCORE_COLUMNS, "reviews", "is_subject"]
_RIVAL_COLUMNS = ["item", "name", "measure", "score", "gap", "low", "high", "standing", "reviews"]


def league_table(subject: Subject, measures: Measures, since: pd.Timestamp | None) -> pd.DataFrame:
    """Rank the subject's items and their peers by the target, or without one by the mean of the criteria."""
    names = measures.criteria if measures.target is None else [measures.target]
    if not names:
        return pd.DataFrame(columns=_LEAGUE_COLUMNS)

    def score_all_items() -> tuple[Means, float]:
        rows = subject.passing_rows(since)
        reviews = _row_means(measures.select(rows, names))
        means = reviews.means_by(subject.ratings.items[rows], len(subject.items))
        variance = pd.Series(reviews.values[:, 0]).var(ddof=0)
        return replace(means, users=means.users[:0], influence=means.influence[:0]), variance

    key = ("league", measures.version, tuple(names), subject.gate, since)
    means, variance = subject.remember(key, score_all_items)
    listed = np.flatnonzero(subject.gate.passes(means.people[:, 0]) & (subject.is_chosen | subject.is_peer))
    if len(listed) < 2:
        return pd.DataFrame(columns=_LEAGUE_COLUMNS)

    is_withheld = _withheld_items(subject, measures, names, means, since)[listed]
    scores = means.take((listed, 0))
    adjusted, standard_error = _shrink(means, listed, ~is_withheld, variance)
    has_few_people = means.people[listed, 0] < _MIN_PEOPLE_TO_LEAD
    order = np.lexsort([-scores.value, -adjusted, has_few_people])
    rank = np.argsort(order) + 1
    best_rank, worst_rank = _rank_range(adjusted, standard_error)
    scale_low, scale_high = measures.ends(names).mean(axis=1)
    columns = {
        "item": subject.items.index[listed],
        "name": subject.items["name"].array[listed],
        "rank": rank,
        "rank_low": np.minimum(best_rank, rank),
        "rank_high": np.maximum(worst_rank, rank),
        "overall": scores.value,
        "low": np.maximum(scores.low, scale_low),
        "high": np.minimum(scores.high, scale_high),
        "adjusted": adjusted,
        "reviews": means.reviews[listed, 0],
        "is_subject": subject.is_chosen[listed] & ~subject.is_chosen.all(),
    }
    table = pd.DataFrame(columns)
    table.loc[is_withheld, _SCORE_COLUMNS] = np.nan
    return table.take(order).reset_index(drop=True)


def head_to_head(
    subject: Subject, measures: Measures, since: pd.Timestamp | None, inverse_criteria: list[str]
) -> pd.DataFrame:
    """Compare the subject with each named rival, like for like, with a row per rival and measure."""
    if not subject.rivals:
        return pd.DataFrame(columns=_RIVAL_COLUMNS)
    names = measures.tracked
    n_items = len(subject.items)
    subject_rows = subject.rows(subject.is_chosen, since)
    subject_means = measures.select(subject_rows, names).means

    peer_rows = subject.peer_rows(since)
    peers = measures.select(peer_rows, names)
    peer_items = subject.ratings.items[peer_rows]
    people_by_item = peers.means_by(peer_items, n_items).people
    withheld = peers.complementary_cells(people_by_item, peer_items)

    frames = []
    gaps = []
    for rival in subject.rivals:
        is_rival = np.arange(n_items) == rival
        benchmark = Peers(subject, measures, is_rival, since).benchmark(subject_rows)
        rival_means = benchmark.means.select_columns(measures.positions(names))
        is_hidden = subject.gate.hides(rival_means.people) | subject.is_hidden(is_rival, since)
        rival_means = rival_means.blanked(withheld[rival])
        gap = benchmark_gaps(subject_means, rival_means)
        columns = {
            "item": subject.items.index[rival],
            "name": subject.items["name"].iloc[rival],
            "measure": names,
            "score": rival_means.value,
            "gap": gap.value,
            "low": gap.low,
            "high": gap.high,
            "standing": np.where(is_hidden, subject.gate.label, ""),
            "reviews": review_counts(rival_means),
        }
        frames.append(pd.DataFrame(columns))
        gaps.append(gap)

    table = pd.concat(frames, ignore_index=True)
    lead = Estimate.stack(gaps)
    lead = replace(lead, value=lead.value * np.where(np.isin(names, inverse_criteria), -1, 1))
    standing = label_standings(lead, are_significant(lead.p_value), PEER_STANDINGS, peers.spans).ravel()
    is_shown = table["standing"] == ""
    table["standing"] = table["standing"].mask(is_shown, standing)
    return table


def _row_means(reviews: Reviews) -> Reviews:
    """Average each review's columns into one."""
    if reviews.n_columns == 1:
        return reviews
    means = pd.DataFrame(reviews.values).mean(axis=1).to_numpy()
    return replace(reviews, values=means[:, None], spans=reviews.spans.mean(keepdims=True))


def _withheld_items(
    subject: Subject, measures: Measures, names: list[str], means: Means, since: pd.Timestamp | None
) -> np.ndarray:
    """Return a mask of the items whose score would give a hidden item's away."""
    withheld = np.zeros(means.value.shape, bool)
    is_hidden = subject.gate.hides(means.people[:, 0])
    if is_hidden.any():
        # The subject's mean and the peers' are both shown, so each is a total to subtract from.
        for is_in_total in (subject.is_chosen, subject.peer_items(since)):
            rows = subject.ungated_rows(is_in_total & is_hidden, since)
            remainder = _row_means(measures.select(rows, names))
            withheld |= remainder.complementary_cells(means.people * is_in_total[:, None], subject.ratings.items[rows])
    return withheld[:, 0]


def _rank_range(scores: np.ndarray, standard_error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each item's best and worst plausible rank, by how many others are significantly above and below it."""
    lows = scores - _RANK_MARGIN * standard_error
    highs = scores + _RANK_MARGIN * standard_error
    n_above = len(scores) - np.searchsorted(np.sort(lows), highs, "right")
    n_below = np.searchsorted(np.sort(highs), lows, "left")
    return 1 + n_above, len(scores) - n_below


def _shrink(
    means: Means, listed: np.ndarray, has_score: np.ndarray, total_variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the listed items' empirical Bayes means, and their standard errors.

    Each mean is shrunk toward the grand mean, the further the fewer people it rests on. The prior comes only from the
    items whose score is shown, or the adjusted scores would give a withheld one away.
    """
    values = means.value[listed, 0]
    people = means.effective_people[listed, 0]
    if has_score.sum() < 2:
        return values, np.sqrt(total_variance / people)
    shown = means.take((listed[has_score], 0))
    sizes = people[has_score]
    total_dof = np.nansum(shown.dof)
    if total_dof:
        within_variance = np.nansum(shown.standard_error**2 * sizes * shown.dof) / total_dof
    else:
        within_variance = total_variance
    grand_mean = np.average(shown.value, weights=sizes)

    # The variance between items, by the method of moments.
    sum_of_squares = (sizes * (shown.value - grand_mean) ** 2).sum()
    excess = sum_of_squares - (len(sizes) - 1) * within_variance
    effective_size = sizes.sum() - (sizes**2).sum() / sizes.sum()
    between_variance = max(excess / effective_size, within_variance / 1000, 1e-12)

    reliability = between_variance / (between_variance + within_variance / people)
    adjusted = grand_mean + reliability * (values - grand_mean)
    return adjusted, np.sqrt(reliability * within_variance / people)
