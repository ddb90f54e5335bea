"""One person's list, shaped by what matters to them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.attributes import Where, find_name, item_table, matching, pareto_front
from mccf.data.columns import names_apart
from mccf.data.datasets.catalogue import read_ratings
from mccf.data.ids import as_ids
from mccf.data.ratings import Ratings
from mccf.data.reading.names import PRICE_WORDS, words
from mccf.data.scale import LARGEST_RATING
from mccf.errors import MccfError, whole_number
from mccf.models.base import Model
from mccf.models.estimates import Pairs, clipped_criteria, distribution, estimate_all, on_scales
from mccf.models.newcomers import NEWCOMER, in_model_terms, read_newcomers
from mccf.models.scoring import score_blocks, top_lists, with_users
from mccf.models.trainset import STRANGER
from mccf.ranking import top_k
from mccf.recommend.people import user_rows
from mccf.recommend.reasons import criteria_reason, leading_stays
from mccf.recommend.weights import Weigher

_PRIOR_RATINGS = 10  # an item's plain criterion mean is drawn toward everyone's as if by this many
_USERS_AT_ONCE = 8_192
_OUR_COLUMNS = ("user", "rank", "item", "score", "overall", "expected", "chance", "reviews", "reason", "unbeaten")


@dataclass(frozen=True, eq=False)
class Person:
    id: str
    model: Model  # the one that knows them
    code: int
    history: Ratings | None  # with the model's item codes
    weights: dict[str, float]  # what their ratings suggest; they sum to 1
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Advice:
    """`items` is the list. `candidates` has the same columns, but no rank or reason, for all that qualify."""

    items: pd.DataFrame
    candidates: pd.DataFrame
    weights: dict[str, float]
    notes: list[str]

    def pareto(self, x: str, y: str) -> pd.DataFrame:
        """The candidates, with `unbeaten` for those that nothing beats on both.

        Of a price or a distance, less is better.
        """
        numeric = [name for name, column in self.candidates.items() if column.dtype.kind in "fi"]
        x, y = (find_name("criterion or numeric attribute", name, numeric) for name in (x, y))
        points = self.candidates.dropna(subset=[x, y])
        signs = [-1 if name not in self.weights and less_is_better(name) else 1 for name in (x, y)]
        return points.assign(unbeaten=pareto_front(signs[0] * points[x].to_numpy(), signs[1] * points[y].to_numpy()))


def less_is_better(attribute: str) -> bool:
    return bool({*PRICE_WORDS, "distance"}.intersection(words(attribute)))


class Advisor:
    """Lists with reasons, weights and filters.

    Parameters
    ----------
    model
        A fitted model.
    ratings
        The ratings that it was fitted on, as anything that `read_ratings` takes.

    Raises
    ------
    MccfError
        If the model's items or criteria are not those of the ratings.

    Examples
    --------
    >>> from mccf.models.registry import make_model
    >>> advisor = Advisor(make_model("item-median").fit("demo"), "demo")
    >>> advisor.advise("g0001", k=3, where={"price_usd": (None, 100)}).items["price_usd"].max().item() <= 100
    True
    """

    def __init__(self, model: Model, ratings: Any) -> None:
        self.model = model
        self.ratings = read_ratings(ratings)
        trainset = model.trainset
        if (
            set(trainset.criteria) != set(self.ratings.criteria)
            or not trainset.item_ids.isin(self.ratings.item_ids).any()
        ):
            raise MccfError(f"This model was not fitted on {self.ratings.about.name}: their items or criteria differ.")
        self.ratings = self.ratings.with_criteria([self.ratings.criteria.index(name) for name in trainset.criteria])
        columns = names_apart(trainset.criteria, [*_OUR_COLUMNS, "name"], "criterion")
        self.criteria_columns = dict(zip(trainset.criteria, columns, strict=True))  # each one's column in a list
        items = item_table(self.ratings, trainset.item_ids)
        self.items = items.set_axis(names_apart(items.columns, [*_OUR_COLUMNS, *columns], "attribute"), axis=1)
        self._weigher = Weigher(self.ratings)
        self._spans = np.array([scale.span for scale in trainset.criteria_scales])
        by_item = pd.DataFrame(self.ratings.criteria_values).groupby(
            trainset.item_codes(self.ratings.item_ids)[self.ratings.items]
        )
        sums, counts = (
            table.reindex(range(trainset.n_items), fill_value=0).to_numpy(float)
            for table in (by_item.sum(), by_item.count())
        )
        self.averages = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        self._item_means = (sums + _PRIOR_RATINGS * self.averages) / (counts + _PRIOR_RATINGS)

    def person(self, user: Any = None, ratings: Any = None) -> Person:
        """A known user by id, or a new one by their ratings, or with neither, someone with no history."""
        if user is not None and ratings is not None:
            raise MccfError("Give a known user or a new person's ratings, not both.")
        trainset = self.model.trainset
        notes = []
        if user is None:
            people, history = read_newcomers(ratings, trainset)
            if len(people) > 1:
                raise MccfError(f"These ratings are by {len(people)} people, and advice is for one.")
            name = people[0]
            model = with_users(self.model, history)
            code = STRANGER if history is None else 0
        else:
            ids = as_ids([user])
            name = ids[0]
            model = self.model
            code = int(trainset.user_codes(ids)[0])
            history = (
                None if code == STRANGER else in_model_terms(self.ratings.take(user_rows(self.ratings, name)), trainset)
            )
            if code == STRANGER:
                notes.append(
                    f"{name!r} is an unknown {self.ratings.about.user_noun}, "
                    "so this is the list for someone with no history."
                )
        own = (
            (np.empty(0), np.empty((0, len(trainset.criteria))))
            if history is None
            else (history.overall, history.criteria_values)
        )
        weights = dict(zip(trainset.criteria, self._weigher.shares(*own).tolist(), strict=True))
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
    ) -> Advice:
        """The k best items that pass the filters and the criteria's minimums.

        The score is the model's own plus each criterion's prediction times the change in its weight, so
        with no change this is the list of `Model.recommend`.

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
            The rating whose chance is given. The default is 4 on five stars.

        Returns
        -------
        Advice, whose `items` is the list and whose `notes` say what to know about it.

        Raises
        ------
        MccfError
            For an unknown criterion or attribute, or a new person whom the model can't take in.
        """
        person = user if isinstance(user, Person) else self.person(user, ratings)
        trainset = self.model.trainset
        noun = self.ratings.about.item_noun
        k = whole_number("k", k, 1)
        _, (scores,) = next(score_blocks(person.model, np.array([person.code])))
        columns, criteria, notes = self._predictions(
            person, trainset.scale.default_threshold if threshold is None else threshold
        )

        start = np.array(list(person.weights.values()))
        chosen = self._by_criterion(weights, start, "weight")
        if len(chosen) and (chosen.min() < 0 or chosen.sum() < 1e-9):
            raise MccfError("Weights can't be negative, and at least one must be above 0.")
        if weights:
            # Only the criteria whose weights moved enter, so raising one can only raise the list's mean on it.
            usual = scores[np.isfinite(scores)] if np.isfinite(scores).any() else np.zeros(1)
            unit = trainset.scale.span if self.model.predicts_ratings else 10 * usual.std()
            change = unit * ((criteria - self.averages) / self._spans) @ (chosen - start)
            scores = usual.mean() + (scores - usual.mean() + change) / chosen.sum()
            chosen /= chosen.sum()
        floors = self._by_criterion(minimums, np.full(len(start), -np.inf), "minimum")
        scores[~(matching(self.items, where) & (criteria >= floors).all(axis=1))] = -np.inf

        table = pd.DataFrame({"user": person.id, "item": trainset.item_ids, "score": scores})
        by_criterion = dict(zip(self.criteria_columns.values(), criteria.T, strict=True))
        figures = pd.DataFrame({**columns, "reviews": trainset.item_counts, **by_criterion})
        table = pd.concat([table, self.items.reset_index(drop=True), figures], axis=1)
        _, ranks, best, _ = top_k(scores[None], k, trainset.tie_rank)
        items = table.iloc[best].reset_index(drop=True).assign(reason=self._reasons(person, best, criteria, chosen))
        items.insert(1, "rank", ranks)
        if not len(best):
            notes.append(f"No unrated {noun} qualifies, so the list is empty.")
        elif len(best) < k:
            notes.append(
                f"Only {len(best)} unrated {noun}{'s qualify' if len(best) != 1 else ' qualifies'}, "
                f"so the list is shorter than {k}."
            )
        return Advice(
            items,
            table[np.isfinite(scores)],
            dict(zip(trainset.criteria, chosen.tolist(), strict=True)),
            person.notes + notes,
        )

    def everyone(
        self, k: int = 10, where: Where | None = None, on_users: Callable[[int], None] = lambda done: None
    ) -> Iterator[pd.DataFrame]:
        """Every known user's list, some thousand users at a time: user, rank, item, score, and any name."""
        trainset = self.model.trainset
        allowed = matching(self.items, where)
        k = whole_number("k", k, 1)
        at_once = max(1, _USERS_AT_ONCE * 10 // max(min(k, trainset.n_items), 10))
        for start in range(0, len(trainset.user_ids), at_once):
            users = np.arange(start, min(start + at_once, len(trainset.user_ids)))
            owner, rank, items, scores = top_lists(self.model, users, k, None if allowed.all() else allowed)
            lists = {
                "user": trainset.user_ids.take(users[owner]),
                "rank": rank,
                "item": trainset.item_ids.take(items),
                "score": scores,
            }
            names = {"name": self.items["name"].array.take(items)} if "name" in self.ratings.item_info else {}
            on_users(int(users[-1]) + 1)
            yield pd.DataFrame(lists | names)

    def _predictions(self, person: Person, threshold: float) -> tuple[dict[str, np.ndarray], np.ndarray, list[str]]:
        """For every item: the overall columns, and each criterion's expected rating."""
        model = person.model
        trainset = self.model.trainset
        pairs = Pairs(np.full(trainset.n_items, person.code), np.arange(trainset.n_items))
        columns = {}
        criteria = None
        if model.predicts_ratings:
            found = estimate_all(model, pairs)
            clipped = on_scales(model, found)
            columns = {name: clipped[name] for name in ("overall", "expected")}
            if model.predicts_probabilities:
                levels, probabilities = distribution(model, pairs)
                columns["chance"] = probabilities @ (levels >= threshold)
            criteria = found.criteria if found.criteria_means is None else found.criteria_means
        if criteria is None or not trainset.criteria:
            note = (
                f"{model.label or model} predicts no criteria, "
                f"so those shown are everyone's averages for each {self.ratings.about.item_noun}."
            )
            return columns, self._item_means, [note] if trainset.criteria else []
        return columns, clipped_criteria(model, criteria), []

    def _by_criterion(self, given: Mapping[str, float] | None, values: np.ndarray, what: str) -> np.ndarray:
        criteria = self.model.trainset.criteria
        values = values.copy()
        for name, value in (given or {}).items():
            if not isinstance(value, Real) or not abs(value) <= LARGEST_RATING:
                raise MccfError(f"The {what} of {name} must be a number within {LARGEST_RATING:,} of 0, not {value!r}.")
            values[criteria.index(find_name("criterion", name, criteria))] = value
        return values

    def _reasons(self, person: Person, items: np.ndarray, criteria: np.ndarray, weights: np.ndarray) -> list[str]:
        trainset = self.model.trainset
        history = person.history
        reasons = [
            criteria_reason(
                trainset.criteria,
                criteria[item] - self.averages,
                self._spans,
                weights,
                criteria is not self._item_means,
            )
            for item in items
        ]
        if history is not None and self.model.takes_new_users and len(items):
            for position, row in enumerate(leading_stays(self.model, history, items)):
                if row >= 0:
                    rated = f"{history.overall[row]:g} for {self.items['name'].iloc[history.items[row]]}"
                    reasons[position] += f" {'Your' if person.id == NEWCOMER else 'Their'} {rated} points to it."
        place = trainset.tie_rank[items] + 1
        return [
            reason.strip() or f"Number {p:,} by its count of ratings; no criterion or past rating stands out."
            for reason, p in zip(reasons, place, strict=True)
        ]
