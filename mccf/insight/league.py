"""Against whom? A league table, and named rivals head to head."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mccf.insight.means import Estimate, Means, Reviews, are_clear, standings
from mccf.insight.measures import Measures
from mccf.insight.priorities import gaps, review_counts
from mccf.insight.subject import Subject

_OVERLAP = 1.39  # standard errors: two such intervals part at about p = 0.05 (Goldstein and Healy, JRSS A 158, 1995)
_FEWEST_TO_LEAD = 5  # people; where `min_people` lets an item with fewer in, it comes last
_LEAGUE = ["item", "name", "rank", "rank_low", "rank_high", "overall", "low", "high", "adjusted", "reviews"]
_RIVALS = ["item", "name", "measure", "score", "gap", "low", "high", "standing", "reviews"]


def league(subject: Subject, measures: Measures, since: pd.Timestamp | None) -> pd.DataFrame:
    """The subject's items and their peers, by the target, or without one by the mean of the criteria."""
    rows = subject.rows(subject.chosen | subject.others, since)
    names = measures.criteria if measures.target is None else [measures.target]
    reviews = _averaged(measures.of(rows, names))
    items = subject.ratings.items[rows]
    means = reviews.means_by(items, len(subject.items))
    shown = np.flatnonzero(subject.gate.passes(means.people[:, 0]))
    if len(shown) < 2:
        return pd.DataFrame(columns=[*_LEAGUE, "is_subject"])

    withheld = np.zeros(means.value.shape, bool)
    if subject.gate.hides(means.people).any():
        # The subject's mean and the peers' are both shown, so each is a total to subtract from.
        for total in (subject.rows(subject.chosen, since), subject.peer_rows(since)):
            people = means.people * (subject.people_by_item(total) > 0)[:, None]
            withheld |= _averaged(measures.of(total, names)).complements(people, subject.ratings.items[total])
    is_withheld = withheld[shown, 0]

    adjusted, error = _shrunk(means, shown, ~is_withheld, np.nanvar(reviews.values))
    is_thin = means.people[shown, 0] < _FEWEST_TO_LEAD
    order = np.lexsort([-means.value[shown, 0], -adjusted, is_thin])
    rank = np.argsort(order) + 1
    lows = adjusted - _OVERLAP * error
    highs = adjusted + _OVERLAP * error
    surely_above = len(shown) - np.searchsorted(np.sort(lows), highs, "right")
    surely_below = np.searchsorted(np.sort(highs), lows, "left")
    low, high = measures.ends(names).mean(axis=1)
    columns = [
        subject.items.index[shown],
        subject.items["name"].to_numpy()[shown],
        rank,
        np.minimum(1 + surely_above, rank),
        np.maximum(len(shown) - surely_below, rank),
        means.value[shown, 0],
        np.maximum(means.low[shown, 0], low),
        np.minimum(means.high[shown, 0], high),
        adjusted,
        means.reviews[shown, 0],
    ]
    table = pd.DataFrame(dict(zip(_LEAGUE, columns, strict=True)))
    table.loc[is_withheld, ["overall", "low", "high", "adjusted"]] = np.nan
    table["is_subject"] = subject.chosen[shown] & ~subject.chosen.all()
    return table.take(order).reset_index(drop=True)


def head_to_head(subject: Subject, measures: Measures, since: pd.Timestamp | None) -> pd.DataFrame:
    if not subject.rivals:
        return pd.DataFrame(columns=_RIVALS)
    names = measures.tracked
    own = measures.of(subject.rows(subject.chosen, since), names).means
    peer_rows = subject.peer_rows(since)
    peers = measures.of(peer_rows, names)
    items = subject.ratings.items[peer_rows]
    withheld = peers.complements(peers.means_by(items, len(subject.items)).people, items)
    frames = []
    tests = []
    for rival in subject.rivals:
        is_rival = np.arange(len(subject.items)) == rival
        theirs = measures.of(subject.rows(is_rival, since), names).means
        is_hidden = subject.gate.hides(theirs.people) | subject.is_hidden(is_rival, since)
        theirs = theirs.without(withheld[rival])
        gap = gaps(own, theirs)
        who = [subject.items.index[rival], subject.items["name"].iloc[rival]]
        label = np.where(is_hidden, subject.gate.label, "")
        columns = [*who, names, theirs.value, gap.value, gap.low, gap.high, label, review_counts(theirs)]
        frames.append(pd.DataFrame(dict(zip(_RIVALS, columns, strict=True))))
        tests.append(gap.p)
    table = pd.concat(frames, ignore_index=True)
    standing = standings(table["gap"].to_numpy(), are_clear(np.hstack(tests)), ("behind", "level", "ahead"))
    table["standing"] = table["standing"].mask(table["standing"] == "", standing)
    return table


def _averaged(reviews: Reviews) -> Reviews:
    values = pd.DataFrame(reviews.values).mean(axis=1).to_numpy() if len(reviews.spans) > 1 else reviews.values[:, 0]
    return replace(reviews, values=values[:, None], spans=reviews.spans.mean(keepdims=True))


def _shrunk(
    means: Means, listed: np.ndarray, has_score: np.ndarray, total_variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Empirical Bayes: each mean is drawn toward everyone's, the further the fewer people it rests on.

    Everyone is the items whose score is shown, or the adjusted scores would give a withheld one away.
    """
    values = means.value[listed, 0]
    people = means.people[listed, 0]
    if has_score.sum() < 2:
        return values, np.sqrt(total_variance / people)
    basis = listed[has_score]
    items = Estimate(means.value[basis, 0], means.error[basis, 0], means.freedom[basis, 0])
    sizes = means.people[basis, 0]
    freedom = np.nansum(items.freedom)
    within = np.nansum(items.error**2 * sizes * items.freedom) / freedom if freedom else total_variance
    centre = np.average(items.value, weights=sizes)
    # The variance between items, by the method of moments.
    excess = (sizes * (items.value - centre) ** 2).sum() - (len(sizes) - 1) * within
    between = max(excess / (sizes.sum() - (sizes**2).sum() / sizes.sum()), within / 1000, 1e-12)
    trust = between / (between + within / people)
    return centre + trust * (values - centre), np.sqrt(trust * within / people)
