"""One person's list, shaped by what matters to them."""

from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.attributes import Where, find_item, item_table, matching
from mccf.data.columns import names_apart
from mccf.data.datasets.catalogue import read_ratings
from mccf.data.ids import as_ids
from mccf.data.overall import check_overall
from mccf.errors import MccfError, listing, whole_number
from mccf.models.base import Model
from mccf.models.estimates import Pairs, distribution, estimate_all, on_scales
from mccf.models.newcomers import in_model_terms, read_newcomers
from mccf.models.scoring import allowed_items, ranked_by, score_blocks, top_lists, with_users
from mccf.models.trainset import STRANGER
from mccf.recommend.advice import Advice, Person, Ranking, in_place_of
from mccf.recommend.criteria import Criteria
from mccf.recommend.likeness import Likeness
from mccf.recommend.minimums import lists_with_minimums
from mccf.recommend.news import up_to_date
from mccf.recommend.notes import list_notes, order_in_words
from mccf.recommend.people import user_rows
from mccf.recommend.reasons import Explainer
from mccf.recommend.weights import reweighted

_USERS_AT_ONCE = 8_192
_OUR_COLUMNS = ["user", "rank", "item", "score", "overall", "expected", "unclipped", "below_threshold", "chance"]
_OUR_COLUMNS += ["reviews", "reason", "unbeaten"]


class Advisor:
    """Lists with reasons, weights and filters.

    Parameters
    ----------
    model
        A fitted model. It stays as it is.
    ratings
        All the ratings as they now stand, as anything that `read_ratings` takes.

    Attributes
    ----------
    model
        The model, after `Model.update` with these ratings.
    news
        A line on what it took in, or "" if the ratings are those that it knew.

    Raises
    ------
    MccfError
        If the model's items or criteria are not those of the ratings, or they are only the new ones.

    Examples
    --------
    >>> from mccf.models.registry import make_model
    >>> advisor = Advisor(make_model("item-median").fit("demo"), "demo")
    >>> advisor.advise("g0001", k=3, where={"price_usd": (None, 100)}).items["price_usd"].max().item() <= 100
    True
    """

    def __init__(self, model: Model, ratings: Any) -> None:
        ratings = read_ratings(ratings)
        check_overall(ratings, "Recommending")
        names = model.trainset.criteria
        if set(names) != set(ratings.criteria) or not model.trainset.item_ids.isin(ratings.item_ids).any():
            raise MccfError(f"This model was not fitted on {ratings.about.name}: their items or criteria differ.")
        self.model, self.news = up_to_date(model, ratings)
        if names != ratings.criteria:
            ratings = ratings.with_criteria([ratings.criteria.index(name) for name in names])
        self.ratings = ratings
        columns = names_apart(names, [*_OUR_COLUMNS, "name"], "criterion")
        self.criteria_columns = dict(zip(names, columns, strict=True))  # each one's column in a list
        items = item_table(ratings, self.model.trainset.item_ids)
        self.items = items.set_axis(names_apart(items.columns, [*_OUR_COLUMNS, *columns], "attribute"), axis=1)
        self._criteria = Criteria(self.model, ratings)
        self.averages = self._criteria.averages
        self._likeness = Likeness(ratings, self.items)
        self._explainer = Explainer(self._criteria, self._likeness, self.items["name"])

    def person(self, user: Any = None, ratings: Any = None) -> Person:
        """A known user by id, or a new one by their ratings, or with neither, someone with no history."""
        if user is not None and ratings is not None:
            raise MccfError("Give a known user or a new person's ratings, not both.")
        trainset = self.model.trainset
        notes = []
        if user is None:
            people, history, unknown = read_newcomers(ratings, trainset)
            if len(people) > 1:
                raise MccfError(f"These ratings are by {len(people)} people, and advice is for one.")
            if unknown:
                notes.append(
                    f"The model knows no {self.ratings.about.item_noun} with the id {listing(unknown, most=5)}, "
                    "so the list rests on the other ratings."
                )
            name = people[0]
            model = with_users(self.model, history)
            code = STRANGER if history is None else 0
        else:
            ids = as_ids([user])
            name = ids[0]
            model = self.model
            code = int(trainset.user_codes(ids)[0])
            rows = user_rows(self.ratings, name)
            history = in_model_terms(self.ratings.take(rows), trainset) if len(rows) else None
            if code == STRANGER and len(rows):
                notes.append(
                    f"{name!r} came after the fit, so this is the list for someone with no history, "
                    "less what they have rated."
                )
            elif code == STRANGER:
                notes.append(
                    f"{name!r} is an unknown {self.ratings.about.user_noun}, "
                    "so this is the list for someone with no history."
                )
        weights = dict(zip(trainset.criteria, self._criteria.own_weights(history).tolist(), strict=True))
        return Person(name, model, code, history, weights, notes)

    def advise(
        self,
        user: Any = None,
        k: int = 10,
        *,
        ratings: Any = None,
        weights: Mapping[str, float] | None = None,
        minimums: Mapping[str, float] | None = None,
        where: Where | None = None,
        threshold: float | None = None,
        rank_by: str | None = None,
        among: Any = None,
        include_rated: bool = False,
    ) -> Advice:
        """The k best items that pass the filters and the criteria's minimums.

        With no weight changed, they are in the order of `Model.recommend`.

        Parameters
        ----------
        user, ratings
            A known user's id, or a new person's ratings. With neither, the list is for someone with no history.
        k
            The most items in the list.
        weights
            By criterion, in place of some of the person's own, which sum to 1.
        minimums
            By criterion, the least predicted rating.
        where
            By item attribute: a value, a list of values, or a (low, high) pair.
        threshold
            The rating whose chance is given, and below which a prediction is marked. The default is 4 on five stars.
        rank_by
            "chance" of picking an item and liking it, or predicted "rating". The default is the method's own order.
        among
            The ids of the only items that may be listed.
        include_rated
            Whether the list may hold items that the person has rated.

        Returns
        -------
        Advice, whose `items` is the list and whose `notes` say what to know about it.

        Raises
        ------
        MccfError
            For an unknown criterion or attribute, an order that the method can't give, or a new person whom it
            can't take in.
        """
        person = user if isinstance(user, Person) else self.person(user, ratings)
        model = ranked_by(person.model, rank_by)
        trainset = model.trainset
        k = whole_number("k", k, 1)
        threshold = self._threshold(threshold)
        asked = self._criteria.asked(weights, "weight", np.nan)
        if (asked < 0).any():
            raise MccfError("Weights can't be negative.")
        floors = self._criteria.asked(minimums, "minimum", -np.inf)

        _, (scores,) = next(score_blocks(model, np.array([person.code]), include_rated, as_ids([person.id])))
        scores = scores.astype(float)
        items = np.flatnonzero(np.isfinite(scores) & self._allowed(where, among))
        figures, criteria = self._predictions(person, items, threshold)
        qualifies = (criteria >= floors).all(axis=1)
        items = items[qualifies]
        criteria = criteria[qualifies]

        own = np.array(list(person.weights.values()))
        chosen = in_place_of(own, asked)
        weighted = reweighted(model, scores, items, self._criteria.gaps(criteria), own, chosen)
        order = np.lexsort((trainset.tie_rank[items], -weighted))
        unweighted_ranks = 1 + np.argsort(np.lexsort((trainset.tie_rank[items], -scores[items])))
        ranking = Ranking(person, model, include_rated, asked, items[order], criteria[order], unweighted_ranks[order])

        candidates = self._rows(items, weighted, {name: values[qualifies] for name, values in figures.items()})
        candidates.insert(0, "user", person.id)
        listed = candidates.iloc[order[:k]].reset_index(drop=True)
        listed.insert(1, "rank", np.arange(1, len(listed) + 1))
        listed["reason"] = pd.array(self._explainer.reasons(ranking, len(listed)), dtype="str")
        shares = dict(zip(trainset.criteria, (chosen / (chosen.sum() or 1)).tolist(), strict=True))
        notes = list_notes(ranking, k, self._criteria, self.ratings.about)
        return Advice(listed, candidates, shares, notes, order_in_words(ranking, self.ratings.about), threshold)

    def everyone(
        self,
        k: int = 10,
        where: Where | None = None,
        on_users: Callable[[int], None] = lambda done: None,
        *,
        minimums: Mapping[str, float] | None = None,
        rank_by: str | None = None,
        among: Any = None,
        include_rated: bool = False,
    ) -> Iterator[pd.DataFrame]:
        """Every known user's list, some thousand users at a time: user, rank, item, score, any name, and method.

        `on_users` hears how many of `user_ids` are done. The other parameters are those of `advise`.
        """
        model = ranked_by(self.model, rank_by)
        trainset = model.trainset
        k = whole_number("k", k, 1)
        allowed = self._allowed(where, among)
        floors = self._criteria.asked(minimums, "minimum", -np.inf)
        user_ids = self.user_ids
        at_once = max(1, _USERS_AT_ONCE * 10 // max(min(k, trainset.n_items), 10))

        def lists_from(start: int) -> pd.DataFrame:
            ids = user_ids[start : start + at_once]
            if minimums:
                found = lists_with_minimums(model, ids, k, allowed, include_rated, self._criteria, floors)
            else:
                only = None if allowed.all() else allowed
                found = top_lists(model, trainset.user_codes(ids), k, only, include_rated, ids)
            owner, rank, items, scores = found
            lists = {"user": ids.take(owner), "rank": rank, "item": trainset.item_ids.take(items), "score": scores}
            if "name" in self.ratings.item_info:
                lists["name"] = self.items["name"].array.take(items)
            on_users(start + len(ids))
            return pd.DataFrame(lists).assign(method=str(self.model))

        return map(lists_from, range(0, len(user_ids), at_once))

    @property
    def user_ids(self) -> pd.Index:
        """Those whom the model knows, and those who have rated since."""
        known = self.model.trainset.user_ids
        if known.equals(self.ratings.user_ids):
            return known
        return known.append(self.ratings.user_ids.difference(known))

    def similar(self, item: Any, k: int = 10, *, where: Where | None = None, among: Any = None) -> pd.DataFrame:
        """The items most like one, by `Model.similar`, that pass the filters.

        Parameters
        ----------
        item
            Its id or its name, or a part of that which no other name holds.
        k, where, among
            As in `advise`.

        Returns
        -------
        A row an item: rank, item, score, its name and attributes, reviews, and as `reason` what the two share.

        Raises
        ------
        MccfError
            If `item` names no item, or several.
        """
        trainset = self.model.trainset
        k = whole_number("k", k, 1)
        anchor = find_item(self.items, item, self.ratings.about.item_noun)
        alike = self.model.similar(trainset.item_ids[anchor], trainset.n_items)
        codes = trainset.item_codes(pd.Index(alike["item"]))
        kept = np.flatnonzero(self._allowed(where, among)[codes])[:k]
        listed = self._rows(codes[kept], alike["score"].to_numpy()[kept], {}).reset_index(drop=True)
        listed.insert(0, "rank", np.arange(1, len(listed) + 1))
        return listed.assign(reason=pd.array(self._likeness.in_words(anchor, codes[kept]), dtype="str"))

    def _allowed(self, where: Where | None, among: Any) -> np.ndarray:
        named = allowed_items(self.model, among)
        passing = matching(self.items, where)
        return passing if named is None else passing & named

    def _threshold(self, threshold: float | None) -> float:
        scale = self.model.trainset.scale
        if threshold is None:
            return scale.default_threshold
        if not isinstance(threshold, Real) or not scale.low <= threshold <= scale.high:
            raise MccfError(f"`threshold=` must be a rating from {scale}, not {threshold!r}.")
        return threshold

    def _predictions(
        self, person: Person, items: np.ndarray, threshold: float
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """A list's columns of predictions for these items, and their criteria as a matrix."""
        model = person.model
        # A user's own model need not be able to answer about no items at all.
        asked = items if len(items) else np.zeros(1, int)
        pairs = Pairs(np.full(len(asked), person.code), asked)
        columns = {}
        found = None
        if model.predicts_ratings:
            found = estimate_all(model, pairs)
            clipped = on_scales(model, found)
            columns = {"overall": clipped["overall"], "expected": clipped["expected"], "unclipped": found.expected}
            columns["below_threshold"] = clipped["expected"] < threshold
            if model.predicts_probabilities:
                levels, probabilities = distribution(model, pairs)
                columns["chance"] = probabilities @ (levels >= threshold)
        criteria = self._criteria.expected(model, pairs, found)
        columns |= dict(zip(self.criteria_columns.values(), criteria.T, strict=True))
        return {name: values[: len(items)] for name, values in columns.items()}, criteria[: len(items)]

    def _rows(self, items: np.ndarray, scores: np.ndarray, figures: dict[str, np.ndarray]) -> pd.DataFrame:
        trainset = self.model.trainset
        described = {name: column.array.take(items) for name, column in self.items.items()}
        columns = {"item": trainset.item_ids.take(items), "score": scores, **described}
        return pd.DataFrame(columns | {"reviews": trainset.item_counts[items]} | figures, index=items)
