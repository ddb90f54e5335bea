"""Why an item is on this list, for this person. Every comparison is with the other items that qualify."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.errors import counted
from mccf.models.newcomers import NEWCOMER
from mccf.models.scoring import newly_rated
from mccf.recommend.advice import Ranking, ranks_by_rating
from mccf.recommend.criteria import Criteria
from mccf.recommend.influence import places_lost
from mccf.recommend.likeness import Attributes, Likeness, in_a_sentence

_MOST_LIKED = 40  # past ratings that are searched for something in common with the list
_MOST_TRIED = 8  # of those, the ones without which the model is asked again
_MOST_HABITS = 4
_HABIT_STRENGTH = 0.75  # more than a like price, and less than a liked item in the same place
_MOST_LINKED = 50  # of the list's items
_TELLING_GAP = 0.0125  # of the criterion's scale
_LEAST_WEIGHT = 0.005  # a smaller share shows as 0
_OFTEN_CHOSEN = 0.1  # the share of the candidates that count as that


@dataclass(frozen=True)
class _Claim:
    """A possible reason for the item at one place of the list, which rests on the person's ratings of some items."""

    place: int
    rated: tuple[int, ...]
    sentence: str
    strength: float


class Explainer:
    def __init__(self, criteria: Criteria, likeness: Likeness, names: pd.Series) -> None:
        self._criteria = criteria
        self._likeness = likeness
        self._names = names

    def reasons(self, ranking: Ranking, k: int) -> list[str]:
        """One for each of the first k items, of which there are at least k."""
        if not k:
            return []
        personal = self._past_ratings(ranking, k)
        gaps = ranking.criteria[:k] - ranking.criteria.mean(axis=0)
        weights = ranking.weights
        counts = ranking.model.trainset.item_counts[ranking.items]
        reasons = []
        for place in range(k):
            sentences = [
                personal.get(place) or _popularity(ranking, counts, place),
                _lift_by_weights(ranking, place),
                self._by_criteria(gaps[place], weights),
            ]
            reasons.append(" ".join(filter(None, sentences)) or _standing(ranking, place))
        return reasons

    def _past_ratings(self, ranking: Ranking, k: int) -> dict[int, str]:
        """By place in the list: their own rating of the item, or else the past choices that put it there."""
        history = ranking.person.history
        if history is None:
            return {}
        who = "you" if ranking.person.id == NEWCOMER else "they"
        given = pd.Series(history.overall).groupby(history.items).min()
        sentences = {}
        if ranking.model.takes_new_users and not len(newly_rated(ranking.model, ranking.person.id)):
            listed = ranking.items[: min(k, _MOST_LINKED)]
            attributes = self._likeness.telling_attributes(ranking.items)
            claims = self._liked_items(ranking, given, listed, attributes, who)
            claims += self._habits(given, listed, attributes, who)
            sentences = self._that_hold(claims, ranking, history, len(listed))
        for place in np.flatnonzero(np.isin(ranking.items[:k], given.index)).tolist():
            sentences[place] = f"{who.capitalize()} rated it {given[ranking.items[place]]:g}."
        return sentences

    def _liked_items(
        self, ranking: Ranking, given: pd.Series, listed: np.ndarray, attributes: Attributes, who: str
    ) -> list[_Claim]:
        """That a listed item is there for what it has in common with one that the person liked."""
        threshold = ranking.model.trainset.scale.default_threshold
        liked = given[given >= threshold].nlargest(_MOST_LIKED).index.to_numpy()
        if not len(liked):
            return []
        links = self._likeness.links(liked, listed, attributes, ranking.person.id)
        strengths = np.array([[link.strength for link in row] for row in links])
        # Those that are some item's closest link come first.
        promise = (strengths / np.maximum(strengths.max(axis=0), 1)) ** 4
        claims = []
        for row in np.argsort(-promise.sum(axis=1), kind="stable")[:_MOST_TRIED]:
            anchor = int(liked[row])
            opening = f"Like {self._names.iloc[anchor]}, which {who} rated {given[anchor]:g}"
            claims += [
                _Claim(place, (anchor,), f"{opening}: {', '.join(link.facts)}.", link.strength)
                for place, link in enumerate(links[row])
                if link.facts
            ]
        return claims

    def _habits(self, given: pd.Series, listed: np.ndarray, attributes: Attributes, who: str) -> list[_Claim]:
        """That it is of a kind that they choose. Two stays in a city can lift a third where neither is needed alone."""
        found = [self._likeness.familiar(given.index.to_numpy(), item, attributes, who) for item in listed]
        groups = list(dict.fromkeys(group for group, _ in found if group))[:_MOST_HABITS]
        return [
            _Claim(place, group, sentence, _HABIT_STRENGTH)
            for place, (group, sentence) in enumerate(found)
            if group in groups
        ]

    def _that_hold(self, claims: list[_Claim], ranking: Ranking, history: Ratings, k: int) -> dict[int, str]:
        """For each place, the strongest claim without whose ratings the item would fall."""
        groups = list(dict.fromkeys(claim.rated for claim in claims))
        if not groups:
            return {}
        lost = dict(zip(groups, places_lost(ranking, history, self._criteria, groups, k), strict=True))
        holding = [claim for claim in claims if lost[claim.rated][claim.place] > 0]
        holding.sort(key=lambda claim: (claim.strength, lost[claim.rated][claim.place]))
        return {claim.place: claim.sentence for claim in holding}

    def _by_criteria(self, gaps: np.ndarray, weights: np.ndarray) -> str:
        """The two criteria on which it leads most, and the one on which it lags most, by their weighted gaps."""
        criteria = self._criteria
        shares = np.where(weights > _LEAST_WEIGHT * weights.sum(), gaps / criteria.spans, 0)
        order = np.argsort(-weights * shares, kind="stable")
        leading = [criterion for criterion in order if shares[criterion] > _TELLING_GAP][:2]
        lagging = [criterion for criterion in order[::-1] if shares[criterion] < -_TELLING_GAP][:1]
        parts = []
        for side, chosen in (("above", leading), ("below", lagging)):
            named = [f"{in_a_sentence(criteria.names[criterion])} ({gaps[criterion]:+.2f})" for criterion in chosen]
            if named:
                parts.append(f"{side} the rest for {' and '.join(named)}")
        verb = "Predicted" if criteria.are_predicted else "Reviewed"
        return f"{verb} {', and '.join(parts)}." if parts else ""


def _popularity(ranking: Ranking, counts: np.ndarray, place: int) -> str:
    """Being often chosen says nothing for a list that is ranked by rating."""
    as_often = np.count_nonzero(counts >= counts[place])
    if ranks_by_rating(ranking.model) or as_often > _OFTEN_CHOSEN * len(counts):
        return ""
    more_often = np.count_nonzero(counts > counts[place])
    return f"Often chosen: number {more_often + 1:,} by reviews of the {len(counts):,} that qualify."


def _lift_by_weights(ranking: Ranking, place: int) -> str:
    before = ranking.unweighted_ranks[place]
    return f"The weights lift it from number {before:,}." if before > place + 1 else ""


def _standing(ranking: Ranking, place: int) -> str:
    among = counted(len(ranking.items), "candidate")
    return f"Number {place + 1:,} of {among} in this order; no criterion or past rating stands out."
