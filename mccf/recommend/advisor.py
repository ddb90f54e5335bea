"""`Advisor`, which turns a fitted model's scores into lists with reasons, weights and filters."""

from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.attributes import Where, find_item, item_table, matching
from mccf.data.columns import disambiguate_names
from mccf.data.datasets.catalogue import read_ratings
from mccf.data.ids import as_ids
from mccf.data.overall import check_overall
from mccf.data.ratings import Ratings
from mccf.errors import MccfError, counted, listing, whole_number
from mccf.messages import Text
from mccf.models.base import Model
from mccf.models.estimator import Pairs, distribution, estimate_all, on_scales
from mccf.models.final import known_ratings
from mccf.models.newcomers import encode_newcomers, read_newcomers
from mccf.models.scoring import Candidates, ranked_by, score_blocks, top_lists, with_users
from mccf.models.trainset import COLD
from mccf.models.updating import added_and_gone
from mccf.ranking import top_k
from mccf.recommend.advice import Advice, Person, Ranking
from mccf.recommend.criteria import Criteria
from mccf.recommend.overlap import OverlapFinder
from mccf.recommend.people import user_rows
from mccf.recommend.reasons import Explainer
from mccf.recommend.variety import Variety, measure_variety
from mccf.recommend.weights import override_weights, rescore

_SHORT_HISTORY = 5  # ratings, after which hybrid's caution has faded
_ROWS_AT_ONCE = 81_920  # of everyone's lists, each counted as at least 10 long
# A criterion or an attribute with one of these names gets another in a list.
_PREDICTION_COLUMNS = ["overall", "expected", "unclipped", "below_threshold", "chance"]
_RESERVED_COLUMNS = ["user", "rank", "item", "score", *_PREDICTION_COLUMNS, "reviews", "reason", "unbeaten"]


class Advisor:
    """A maker of recommendation lists with reasons, weights and filters.

    Parameters
    ----------
    model
        A fitted model. It stays as it is.
    ratings
        All the ratings as they now stand, as anything that `read_ratings` takes. The default is those that it knows.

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

    def __init__(self, model: Model, ratings: Any = None) -> None:
        ratings = known_ratings(model) if ratings is None else read_ratings(ratings)
        check_overall(ratings, "Recommending")
        criteria = model.trainset.criteria
        shares_items = model.trainset.item_ids.isin(ratings.item_ids).any()
        if set(criteria) != set(ratings.criteria) or not shares_items:
            raise MccfError(f"This model was not fitted on {ratings.about.name}: their items or criteria differ.")
        self.model = model.update(ratings)
        self.news = describe_update(model, self.model, ratings)
        if criteria != ratings.criteria:
            ratings = ratings.with_criteria([ratings.criteria.index(name) for name in criteria])
        self.ratings = ratings

        criteria_columns = disambiguate_names(criteria, [*_RESERVED_COLUMNS, "name"], "criterion")
        self.criteria_columns = dict(zip(criteria, criteria_columns, strict=True))  # each one's column in a list
        items = item_table(ratings, self.model.trainset.item_ids)
        item_columns = disambiguate_names(items.columns, [*_RESERVED_COLUMNS, *criteria_columns], "attribute")
        self.items = items.set_axis(item_columns, axis=1)

        self._criteria = Criteria(self.model, ratings)
        self._overlap_finder = OverlapFinder(ratings, self.items)
        self._explainer = Explainer(self._criteria, self._overlap_finder, self.items["name"])
        self._varieties: dict[str | None, Variety | None] = {}

    @property
    def user_ids(self) -> pd.Index:
        """The ids of the users whom the model knows, and then of those who have rated since."""
        known = self.model.trainset.user_ids
        if known.equals(self.ratings.user_ids):
            return known
        return known.append(self.ratings.user_ids.difference(known))

    def variety(self, rank_by: str | None = None) -> Variety | None:
        """Measure how far the known users' top 10 differ. Return None if users or items are too few to tell."""
        if rank_by not in self._varieties:
            self._varieties[rank_by] = measure_variety(ranked_by(self.model, rank_by))
        return self._varieties[rank_by]

    def person(self, user: Any = None, ratings: Any = None) -> Person:
        """Look up a known user by id, or take in a new one by their ratings. With neither, they have no history."""
        if user is not None and ratings is not None:
            raise MccfError("Give a known user or a new person's ratings, not both.")
        return self._new_person(ratings) if user is None else self._known_person(user)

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
        exclude: Any = None,
    ) -> Advice:
        """Recommend the k best items that pass the filters and the criteria's minimums.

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
        exclude
            The ids of items to leave out, or a DataFrame of `user` and `item`.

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
        k = whole_number("k", k, 1)
        threshold = self._check_threshold(threshold)
        requested_weights = self._criteria.parse_weights(weights)
        lowest_ratings = self._criteria.parse_minimums(minimums)

        blocks = score_blocks(model, np.array([person.code]), include_rated, as_ids([person.id]))
        _, first_block = next(blocks)
        all_scores = first_block[0].astype(float)
        self._candidates(where, among, exclude).rule_out(first_block, as_ids([person.id]))
        items = np.flatnonzero(np.isfinite(first_block[0]))
        predictions, criteria = self._predict(person, items, threshold)
        qualifies = (criteria >= lowest_ratings).all(axis=1)
        items = items[qualifies]
        criteria = criteria[qualifies]
        predictions = {name: values[qualifies] for name, values in predictions.items()}

        weights_in_use = override_weights(person.weight_vector, requested_weights)
        gaps = self._criteria.gaps(criteria)
        scores = rescore(model, all_scores, items, gaps, person.weight_vector, weights_in_use)
        tie_ranks = model.trainset.tie_rank[items]
        order = np.lexsort((tie_ranks, -scores))
        unweighted_order = np.lexsort((tie_ranks, -all_scores[items]))
        unweighted_ranks = 1 + np.argsort(unweighted_order)
        ranking = Ranking(
            person=person,
            model=model,
            include_rated=include_rated,
            requested_weights=requested_weights,
            items=items[order],
            criteria=criteria[order],
            unweighted_ranks=unweighted_ranks[order],
        )

        candidates = self._item_rows(items, scores, predictions)
        candidates.insert(0, "user", person.id)
        listed = candidates.iloc[order[:k]].reset_index(drop=True)
        listed.insert(1, "rank", np.arange(1, len(listed) + 1))
        listed["reason"] = pd.array(self._explainer.reasons(ranking, len(listed)), dtype="str")
        shares = weights_in_use / (weights_in_use.sum() or 1)
        order_sentences = self._describe_order(ranking)
        return Advice(
            items=listed,
            candidates=candidates,
            weights=self._by_criterion(shares),
            notes=self._list_notes(ranking, k),
            rank_by=_own_order(model),
            is_weighted=ranking.is_weighted,
            ordered_by=order_sentences[0],
            order=" ".join(order_sentences),
            threshold=threshold,
            averages=self._by_criterion(criteria.sum(axis=0) / max(len(criteria), 1)),
        )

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
        exclude: Any = None,
    ) -> Iterator[pd.DataFrame]:
        """Yield every known user's list, some thousand users at a time.

        The columns are user, rank, item, score, any name, and method. `on_users` is called with how many of
        `user_ids` are done. The other parameters are those of `advise`.
        """
        model = ranked_by(self.model, rank_by)
        trainset = model.trainset
        k = whole_number("k", k, 1)
        candidates = self._candidates(where, among, exclude)
        lowest_ratings = self._criteria.parse_minimums(minimums)
        user_ids = self.user_ids
        list_length = max(min(k, trainset.n_items), 10)
        batch_size = max(1, _ROWS_AT_ONCE // list_length)

        def make_batch(start: int) -> pd.DataFrame:
            ids = user_ids[start : start + batch_size]
            if minimums:
                lists = self._top_lists_with_minimums(model, ids, k, candidates, include_rated, lowest_ratings)
            else:
                lists = top_lists(model, trainset.user_codes(ids), k, candidates, include_rated, ids)
            user_positions, ranks, items, scores = lists
            columns = {
                "user": ids.take(user_positions),
                "rank": ranks,
                "item": trainset.item_ids.take(items),
                "score": scores,
            }
            if "name" in self.ratings.item_info:
                columns["name"] = self.items["name"].array.take(items)
            on_users(start + len(ids))
            return pd.DataFrame(columns).assign(method=str(self.model))

        # This is no generator, so that a bad argument is refused at the call.
        return map(make_batch, range(0, len(user_ids), batch_size))

    def similar(
        self, item: Any, k: int = 10, *, where: Where | None = None, among: Any = None, exclude: Any = None
    ) -> pd.DataFrame:
        """List the items most like one, by `Model.similar`, that pass the filters.

        Parameters
        ----------
        item
            Its id or its name, or a part of that which no other name holds.
        k, where, among, exclude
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
        neighbours = self.model.similar(trainset.item_ids[anchor], trainset.n_items)
        codes = trainset.item_codes(pd.Index(neighbours["item"]))
        allowed = self._candidates(where, among, exclude).allowed
        kept = np.arange(len(codes))[:k] if allowed is None else np.flatnonzero(allowed[codes])[:k]
        scores = neighbours["score"].to_numpy()[kept]
        listed = self._item_rows(codes[kept], scores, {}).reset_index(drop=True)
        listed.insert(0, "rank", np.arange(1, len(listed) + 1))
        listed["reason"] = pd.array(self._overlap_finder.describe(anchor, codes[kept]), dtype="str")
        return listed

    # The person

    def _known_person(self, user: Any) -> Person:
        trainset = self.model.trainset
        ids = as_ids([user])
        user_id = ids[0]
        code = int(trainset.user_codes(ids)[0])
        rows = user_rows(self.ratings, user_id)
        history = encode_newcomers(self.ratings.take(rows), trainset) if len(rows) else None
        cold_start = "so this is the list for someone with no history"
        notes = []
        if code == COLD and len(rows):
            notes.append(f"{user_id!r} came after the fit, {cold_start}, less what they have rated.")
        elif code == COLD:
            notes.append(f"{user_id!r} is an unknown {self.ratings.about.user_noun}, {cold_start}.")
        weights = self._by_criterion(self._criteria.personal_weights(history))
        return Person(user_id, self.model, code, history, weights, notes)

    def _new_person(self, ratings: Any) -> Person:
        people, history, unknown_items = read_newcomers(ratings, self.model.trainset)
        if len(people) > 1:
            raise MccfError(f"These ratings are by {len(people)} people, and advice is for one.")
        notes = []
        if unknown_items:
            notes.append(
                f"The model knows no {self.ratings.about.item_noun} with the id {listing(unknown_items, most=5)}, "
                "so the list rests on the other ratings."
            )
        model = with_users(self.model, history)
        code = COLD if history is None else 0
        weights = self._by_criterion(self._criteria.personal_weights(history))
        return Person(people[0], model, code, history, weights, notes)

    def _by_criterion(self, values: np.ndarray) -> dict[str, float]:
        return dict(zip(self._criteria.names, values.tolist(), strict=True))

    # The items

    def _candidates(self, where: Where | None, among: Any, exclude: Any) -> Candidates:
        return Candidates.of(self.model, among, exclude).within(matching(self.items, where))

    def _check_threshold(self, threshold: float | None) -> float:
        scale = self.model.trainset.scale
        if threshold is None:
            return scale.default_threshold
        if not isinstance(threshold, Real) or not scale.low <= threshold <= scale.high:
            template = "{threshold} must be a rating from {scale}, not {given!r}."
            raise MccfError(Text(template, scale=str(scale), given=threshold))
        return threshold

    def _predict(self, person: Person, items: np.ndarray, threshold: float) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Return a list's columns of predictions for these items, and their expected criteria as a matrix."""
        model = person.model
        # A user's own model need not be able to answer about no items at all.
        queried_items = items if len(items) else np.zeros(1, int)
        pairs = Pairs(np.full(len(queried_items), person.code), queried_items)
        columns = {}
        estimates = None
        if model.predicts_ratings and not self.ratings.is_implicit:
            estimates = estimate_all(model, pairs)
            clipped = on_scales(model, estimates)
            columns = {
                "overall": clipped["overall"],
                "expected": clipped["expected"],
                "unclipped": estimates.expected,
                "below_threshold": clipped["expected"] < threshold,
            }
            if model.predicts_probabilities:
                levels, probabilities = distribution(model, pairs)
                columns["chance"] = probabilities @ (levels >= threshold)
        criteria = self._criteria.expected(model, pairs, estimates)
        columns.update(zip(self.criteria_columns.values(), criteria.T, strict=True))
        n_items = len(items)
        return {name: values[:n_items] for name, values in columns.items()}, criteria[:n_items]

    def _item_rows(self, items: np.ndarray, scores: np.ndarray, predictions: dict[str, np.ndarray]) -> pd.DataFrame:
        """Return a row for each item, with its id, score, name, attributes, number of reviews and predictions."""
        trainset = self.model.trainset
        attributes = {name: column.array.take(items) for name, column in self.items.items()}
        columns = {
            "item": trainset.item_ids.take(items),
            "score": scores,
            **attributes,
            "reviews": trainset.item_counts[items],
            **predictions,
        }
        return pd.DataFrame(columns, index=items)

    def _top_lists_with_minimums(
        self,
        model: Model,
        user_ids: pd.Index,
        k: int,
        candidates: Candidates,
        include_rated: bool,
        minimums: np.ndarray,
    ) -> tuple[np.ndarray, ...]:
        """Return what `top_lists` does, with only the items whose criteria reach the minimums for each user."""
        users = model.trainset.user_codes(user_ids)
        lists = []
        for start, scores in score_blocks(model, users, include_rated, user_ids):
            candidates.rule_out(scores, user_ids[start : start + len(scores)])
            block_users = users[start : start + len(scores)]
            passed = self._criteria.scores_above_minimums(model, block_users, scores, k, minimums)
            user_positions, ranks, items, top_scores = top_k(passed, k, model.trainset.tie_rank)
            lists.append((user_positions + start, ranks, items, top_scores))
        return tuple(np.concatenate(column) for column in zip(*lists, strict=True))

    # The words around a list

    def _describe_order(self, ranking: Ranking) -> list[str]:
        """Say what a list is ranked by, and then any caveat."""
        weighted = ", adjusted by the weights" if ranking.is_weighted else ""
        if ranking.model.ranks_by_chance:
            event = f"{ranking.person.pronoun} pick the {self.ratings.about.item_noun} next"
            if self.ratings.is_implicit:
                return [f"Ranked by the chance that {event}."]
            sentences = [
                f"Ranked by the chance that {event} and like it{weighted}.",
                "A likely pick can come before one with a higher predicted rating.",
            ]
            is_short = 0 < len(ranking.person.history or ()) <= _SHORT_HISTORY
            if is_short and vars(ranking.model.settings).get("caution"):
                sentences.append("With so few ratings, the risk of a dislike is taken off that chance.")
            return sentences
        if ranking.model.predicts_ratings:
            return [f"Ranked by predicted rating{weighted}."]
        return [f"Ranked by the method's score{weighted}.", "It predicts no ratings."]

    def _list_notes(self, ranking: Ranking, k: int) -> list[str]:
        """Say what a reader should know about a list as a whole."""
        notes = list(ranking.person.notes)
        model = ranking.person.model
        noun = self.ratings.about.item_noun
        has_criteria = bool(self._criteria.names)
        if has_criteria and not self._criteria.are_predicted:
            method = model.label or model
            notes.append(f"{method} predicts no criteria, so those shown are everyone's averages for each {noun}.")
        if has_criteria and not ranking.weights.any():
            notes.append("Every weight is 0, so the criteria play no part, and this is the method's own order.")

        candidate = noun if ranking.include_rated else f"unrated {noun}"
        count = len(ranking.items)
        if not count:
            notes.append(f"No {candidate} qualifies, so the list is empty.")
        elif count < k:
            qualify = f"{candidate} qualifies" if count == 1 else f"{candidate}s qualify"
            notes.append(f"Only {count} {qualify}, so the list is shorter than {k}.")
        return notes


def _own_order(model: Model) -> str | None:
    if model.ranks_by_chance:
        return "chance"
    return "rating" if model.predicts_ratings else None


def describe_update(model: Model, updated: Model, ratings: Ratings) -> str:
    """Say what a model took in from `Model.update` with these ratings, or return "" if nothing has changed."""
    if updated is model:
        return ""
    before = model.trainset
    about = ratings.about
    n_added, n_gone = added_and_gone(before, ratings)
    if model.takes_new_ratings:
        counts = {
            "new rating": n_added,
            f"new {about.user_noun}": len(ratings.user_ids.difference(before.user_ids)),
            f"new {about.item_noun}": len(ratings.item_ids.difference(before.item_ids[before.item_counts > 0])),
            "removal": n_gone,
        }
        changes = ", ".join(counted(count, noun) for noun, count in counts.items() if count > 0)
        return f"{model} took in {changes or 'changed ratings or attributes'}, without a refit."

    sentences = []
    if n_added:
        sentences.append(
            f"{updated} can't learn from the {counted(n_added, 'new rating')} without a refit. "
            f"It only leaves out the {about.item_noun}s that people have rated since."
        )
    if n_erased := len(before.user_ids.difference(updated.trainset.user_ids)):
        sentences.append(f"{updated} no longer knows {counted(n_erased, about.user_noun)} whose ratings have gone.")
    n_removed = len(updated.trainset.removed_items)
    if n_removed:
        sentences.append(f"{updated} no longer lists {counted(n_removed, about.item_noun)} whose ratings have gone.")
    return " ".join(sentences)
