"""Explaining why each item is on a person's list. Every comparison is with the other candidates.

A past rating is named as a reason only if it passes a counterfactual check: ranked again without that rating, the
item falls.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.errors import counted
from mccf.models.estimator import Pairs
from mccf.models.scoring import newly_rated, score_blocks, with_users
from mccf.models.trainset import COLD
from mccf.recommend.advice import Ranking
from mccf.recommend.criteria import Criteria
from mccf.recommend.overlap import Attributes, OverlapFinder, inline_label
from mccf.recommend.weights import override_weights, rescore

_MAX_LIKED_SEARCHED = 40  # past ratings that are searched for something in common with the list
_MAX_LIKED_CHECKED = 8  # of those, the ones without which the model is asked again
_MAX_HABITS = 4
_HABIT_STRENGTH = 0.75  # more than a like price, and less than a liked item in the same place
_MAX_ITEMS_CHECKED = 50  # of the list
_RUNNERS_UP = 200  # an item that falls behind one of its nearest rivals falls among all the candidates too
_MIN_CRITERION_GAP = 0.0125  # of the criterion's scale
_MIN_WEIGHT_SHARE = 0.005  # a smaller share shows as 0
_POPULAR_SHARE = 0.1  # of the candidates, which count as often chosen


@dataclass(frozen=True)
class _Claim:
    """A possible reason for the item at one position of the list, which rests on the person's ratings of some items."""

    position: int
    rated_items: tuple[int, ...]
    sentence: str
    strength: float


class Explainer:
    """A writer of the reasons for a list's items. `names` are the items' names, by item code."""

    def __init__(self, criteria: Criteria, overlap_finder: OverlapFinder, names: pd.Series) -> None:
        self._criteria = criteria
        self._overlap_finder = overlap_finder
        self._names = names

    def reasons(self, ranking: Ranking, k: int) -> list[str]:
        """Return a reason for each of the first k items, of which there must be at least k."""
        if not k:
            return []
        from_history = self._reasons_from_history(ranking, k)
        gaps = ranking.criteria[:k] - ranking.criteria.mean(axis=0)
        weights = ranking.weights
        review_counts = ranking.model.trainset.item_counts[ranking.items]
        reasons = []
        for position in range(k):
            sentences = [
                from_history.get(position) or _popularity_reason(ranking, review_counts, position),
                _weights_reason(ranking, position),
                self._criteria_reason(gaps[position], weights),
            ]
            reason = " ".join(filter(None, sentences))
            reasons.append(reason or _fallback_reason(ranking, position))
        return reasons

    def _reasons_from_history(self, ranking: Ranking, k: int) -> dict[int, str]:
        """Return by position the person's own rating of the item, or else the past ratings that put it there."""
        person = ranking.person
        history = person.history
        if history is None:
            return {}
        rating_by_item = pd.Series(history.overall).groupby(history.items).min()
        sentences = {}
        can_rank_again = ranking.model.takes_new_users and not len(newly_rated(ranking.model, person.id))
        if can_rank_again:
            listed = ranking.items[: min(k, _MAX_ITEMS_CHECKED)]
            attributes = self._overlap_finder.distinguishing_attributes(ranking.items)
            liked = rating_by_item[rating_by_item >= ranking.model.trainset.scale.default_threshold]
            claims = self._liked_item_claims(ranking, liked, listed, attributes)
            claims += self._habit_claims(ranking, liked, listed, attributes)
            sentences = self._check_claims(claims, ranking, history, len(listed))
        is_rated = np.isin(ranking.items[:k], rating_by_item.index)
        for position in np.flatnonzero(is_rated).tolist():
            rating = rating_by_item[ranking.items[position]]
            did = "chose it before" if self._overlap_finder.is_implicit else f"rated it {rating:g}"
            sentences[position] = f"{person.pronoun.capitalize()} {did}."
        return sentences

    def _liked_item_claims(
        self, ranking: Ranking, liked_ratings: pd.Series, listed: np.ndarray, attributes: Attributes
    ) -> list[_Claim]:
        """Propose that listed items are there for what they have in common with one that the person liked."""
        liked = liked_ratings.nlargest(_MAX_LIKED_SEARCHED).index.to_numpy()
        if not len(liked):
            return []
        overlaps = self._overlap_finder.overlaps(liked, listed, attributes, ranking.person.id)
        strengths = np.empty((len(liked), len(listed)))
        for row, row_overlaps in enumerate(overlaps):
            strengths[row] = [overlap.strength for overlap in row_overlaps]
        # The liked items that are some listed item's closest match come first.
        relative_strengths = strengths / np.maximum(strengths.max(axis=0), 1)
        promise = (relative_strengths**4).sum(axis=1)

        claims = []
        for row in np.argsort(-promise, kind="stable")[:_MAX_LIKED_CHECKED]:
            anchor = int(liked[row])
            name = self._names.iloc[anchor]
            did = "chose" if self._overlap_finder.is_implicit else f"rated {liked_ratings[anchor]:g}"
            opening = f"Like {name}, which {ranking.person.pronoun} {did}"
            for position, overlap in enumerate(overlaps[row]):
                if overlap.facts:
                    sentence = f"{opening}: {', '.join(overlap.facts)}."
                    claims.append(_Claim(position, (anchor,), sentence, overlap.strength))
        return claims

    def _habit_claims(
        self, ranking: Ranking, liked_ratings: pd.Series, listed: np.ndarray, attributes: Attributes
    ) -> list[_Claim]:
        """Propose that listed items are there for being of a kind that the person has liked.

        Two stays in a city can lift a third where neither is needed alone.
        """
        rated_items = liked_ratings.index.to_numpy()
        claims = []
        for position, item in enumerate(listed):
            habit = self._overlap_finder.habit(rated_items, item, attributes, ranking.person.pronoun)
            if habit is not None:
                claims.append(_Claim(position, habit.items, habit.sentence, _HABIT_STRENGTH))
        first_groups = _distinct_groups(claims)[:_MAX_HABITS]
        return [claim for claim in claims if claim.rated_items in first_groups]

    def _check_claims(self, claims: list[_Claim], ranking: Ranking, history: Ratings, k: int) -> dict[int, str]:
        """Return by position the strongest claim without whose ratings the item would fall."""
        groups = _distinct_groups(claims)
        if not groups:
            return {}
        drops = dict(zip(groups, self._rank_drops(ranking, history, groups, k), strict=True))

        def drop_without(claim: _Claim) -> int:
            return drops[claim.rated_items][claim.position]

        confirmed = [claim for claim in claims if drop_without(claim) > 0]
        confirmed.sort(key=lambda claim: (claim.strength, drop_without(claim)))
        return {claim.position: claim.sentence for claim in confirmed}  # the last, and strongest, stays

    def _rank_drops(self, ranking: Ranking, history: Ratings, groups: Sequence[Sequence[int]], k: int) -> np.ndarray:
        """Return how far each of the first k items falls without the ratings of each group of items, a row each."""
        # Each variant of the history is scored as a new user. The first is the whole history.
        variants = [np.flatnonzero(~np.isin(history.items, group)) for group in [[], *groups]]
        has_ratings = np.array([len(rows) > 0 for rows in variants])
        model = with_users(ranking.model, _as_separate_users(history, [rows for rows in variants if len(rows)]))
        users = np.where(has_ratings, np.cumsum(has_ratings) - 1, COLD)
        blocks = [block for _, block in score_blocks(model, users, ranking.include_rated)]
        all_scores = np.concatenate(blocks, dtype=float)

        items = ranking.items[: k + _RUNNERS_UP]
        scores = all_scores[:, items]
        if ranking.has_requested_weights:
            pairs = Pairs(np.repeat(users, len(items)), np.tile(items, len(users)))
            expected = self._criteria.expected(model, pairs)
            gaps = self._criteria.gaps(expected).reshape(len(users), len(items), -1)
            for variant, rows in enumerate(variants):
                personal = self._criteria.personal_weights(history, rows)
                weights = override_weights(personal, ranking.requested_weights)
                scores[variant] = rescore(model, all_scores[variant], items, gaps[variant], personal, weights)

        tie_ranks = np.broadcast_to(model.trainset.tie_rank[items], scores.shape)
        order = np.lexsort((tie_ranks, -scores))
        positions = np.argsort(order)[:, :k]
        # A model may rank for someone whom it takes in afresh a little otherwise than for the user whom it knows.
        baseline = np.maximum(positions[0], np.arange(k))
        return positions[1:] - baseline

    def _criteria_reason(self, gaps: np.ndarray, weights: np.ndarray) -> str:
        """Name the two criteria on which an item leads most, and the one on which it lags most, by weighted gap."""
        has_weight = weights > _MIN_WEIGHT_SHARE * weights.sum()
        relative_gaps = np.where(has_weight, gaps / self._criteria.spans, 0)
        best_first = np.argsort(-weights * relative_gaps, kind="stable")
        leading = best_first[relative_gaps[best_first] > _MIN_CRITERION_GAP]
        lagging = best_first[relative_gaps[best_first] < -_MIN_CRITERION_GAP]

        def with_gap(criterion: int) -> str:
            return f"{inline_label(self._criteria.names[criterion])} ({gaps[criterion]:+.2f})"

        clauses = []
        if len(leading):
            clauses.append("above the rest for " + " and ".join(map(with_gap, leading[:2])))
        if len(lagging):
            clauses.append("below the rest for " + with_gap(lagging[-1]))
        if not clauses:
            return ""
        verb = "Predicted" if self._criteria.are_predicted else "Reviewed"
        return f"{verb} {', and '.join(clauses)}."


def _distinct_groups(claims: list[_Claim]) -> list[tuple[int, ...]]:
    return list(dict.fromkeys(claim.rated_items for claim in claims))


def _as_separate_users(history: Ratings, variants: list[np.ndarray]) -> Ratings:
    """Return ratings in which each variant, a set of the history's rows, belongs to a user of its own."""
    rows = np.concatenate(variants)
    users = np.arange(len(variants), dtype=np.int32)
    return replace(
        history,
        users=np.repeat(users, list(map(len, variants))),
        user_ids=pd.RangeIndex(len(variants)).astype("str"),
        items=history.items[rows],
        overall=history.overall[rows],
        criteria_values=history.criteria_values[rows],
        times=None if history.times is None else history.times[rows],
        held_out=None,
    )


def _popularity_reason(ranking: Ranking, review_counts: np.ndarray, position: int) -> str:
    """Say that an item is often chosen. That is no reason in a list that is ranked by rating."""
    ranks_by_rating = ranking.model.predicts_ratings and not ranking.model.ranks_by_chance
    n_candidates = len(review_counts)
    n_as_popular = np.count_nonzero(review_counts >= review_counts[position])
    if ranks_by_rating or n_as_popular > _POPULAR_SHARE * n_candidates:
        return ""
    rank = 1 + np.count_nonzero(review_counts > review_counts[position])
    return f"Often chosen: number {rank:,} by reviews of the {n_candidates:,} that qualify."


def _weights_reason(ranking: Ranking, position: int) -> str:
    unweighted_rank = ranking.unweighted_ranks[position]
    if unweighted_rank > position + 1:
        return f"The weights lift it from number {unweighted_rank:,}."
    return ""


def _fallback_reason(ranking: Ranking, position: int) -> str:
    candidates = counted(len(ranking.items), "candidate")
    return f"Number {position + 1:,} of {candidates} in this order; no criterion or past rating stands out."
