"""The hybrid model."""

import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ratings import Ratings
from mccf.data.scale import to_stars
from mccf.models.base import BuiltIn, Model, State
from mccf.models.estimates import Estimates, Pairs
from mccf.models.hybrid.chooser import fit_chooser, logits
from mccf.models.ordinal.features import periods_of
from mccf.models.ordinal.model import Ordinal
from mccf.models.trainset import PRIOR_RATERS
from mccf.settings import Settings, setting

if TYPE_CHECKING:
    from mccf.models.hybrid.histories import Histories


@dataclass(frozen=True)
class HybridSettings(Settings):
    rank: int = setting(128, "The eigenvectors of the item graph that are filtered exactly", 1, 2_000, search=(16, 256))
    inner_folds: int = setting(12, "Of the ordinal model, which predicts the ratings", 2, 50)


class Hybrid(BuiltIn):
    """Ranks items by the chance that a person picks one next and likes it. Its predicted ratings are `ordinal`'s.

    score = P(pick) P(rating >= the scale's default threshold). The second factor is `ordinal`'s. The first is a
    softmax over the person's unrated items, from a small network. Its clues are the graph filter's scores, popularity,
    how an item's attributes match the person's history, and whether it was in fashion when they were rating. It
    learns from training rows that are held back from the clues, a fold at a time.

    >>> scores = Hybrid(inner_folds=2).fit("demo").recommend("g0001", k=999)["score"]
    >>> bool(0 < scores.sum() < 1)
    True
    """

    name = "hybrid"
    label = "Hybrid"
    Options = HybridSettings
    reads = ("attributes",)
    predicts_probabilities = True
    ranks_by_chance = True
    takes_new_users = True
    takes_new_ratings = True

    def _memory(self, ratings: Ratings) -> float:
        from mccf.models.graph_filter.model import graph_memory

        return Ordinal()._memory(ratings) + 1.5 * graph_memory(ratings.n_items, self.settings.rank) + 3e8

    def _warm_up(self) -> None:
        Ordinal()._warm_up()

    def learn(self, ratings: Ratings, context: Context) -> State:
        from mccf.models.hybrid.clues import describe_items
        from mccf.models.hybrid.examples import held_out_choices
        from mccf.models.hybrid.histories import Histories
        from mccf.models.hybrid.links import fit_links
        from mccf.models.hybrid.traits import Traits, choose_columns

        ordinal = Ordinal(self.seed, inner_folds=self.settings.inner_folds)
        ordinal._trainset = self.trainset
        scaled = replace(context, report=lambda progress: context.report(Progress(0.4 * progress.fraction, "ratings")))
        ordinal.arrays = ordinal.learn(ratings, scaled)
        periods = _periods(ratings, ordinal)

        columns = choose_columns(ratings)
        traits = Traits.of(ratings, columns)
        distinct = np.flatnonzero(~ratings.is_repeat)
        everyone = Histories.of(ratings, periods)[distinct]
        is_dated = bool((periods >= 0).any())

        def describe(kept: np.ndarray) -> State:
            rows = np.zeros(len(ratings), bool)
            rows[distinct[kept]] = True
            links = fit_links(ratings, rows, self.settings.rank, self.seed)
            return describe_items(everyone[kept], ratings.n_items, links, traits, is_dated)

        choices = held_out_choices(
            everyone,
            ratings.n_items,
            describe,
            np.random.default_rng(self.seed),
            lambda fraction: context.report(Progress(0.4 + 0.4 * fraction, "picks")),
        )
        context.report(Progress(0.8, "chooser"))
        return {
            "ordinal": ordinal,
            "periods": periods,
            "columns": columns,
            "chooser": fit_chooser(choices, self.seed),
            "items": describe(np.ones(len(distinct), bool)),
        }

    def _learn_users(self, ratings: Ratings) -> State:
        ordinal = _changed(self._ordinal, self._ordinal._learn_users(ratings))
        return {"ordinal": ordinal, "periods": _periods(ratings, ordinal)}

    def _update(self, ratings: Ratings, previous: np.ndarray) -> State:
        from mccf.models.hybrid.clues import describe_items
        from mccf.models.hybrid.histories import Histories
        from mccf.models.hybrid.links import extend_links
        from mccf.models.hybrid.traits import Traits

        ordinal = _changed(self._ordinal, self._ordinal._update(ratings, previous))
        periods = _periods(ratings, ordinal)
        before = self.arrays["items"]
        side = describe_items(
            Histories.of(ratings, periods)[~ratings.is_repeat],
            ratings.n_items,
            extend_links(before["links"], ratings, previous),
            Traits.of(ratings, self.arrays["columns"]),
            is_dated=before["seasons"].size > 0,
        )
        return {"ordinal": ordinal, "periods": periods, "items": side}

    @property
    def _uses_attributes(self) -> bool:
        return self._ordinal._uses_attributes or any(self.arrays["columns"].values())

    def _rebuild(self) -> None:
        self._ordinal._trainset = self.trainset

    def estimate(self, pairs: Pairs) -> Estimates:
        return self._ordinal.estimate(pairs)

    def _distribution(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        return self._ordinal._distribution(pairs)

    def _by_rating(self) -> Model:
        return self._ordinal

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        from mccf.models.hybrid.histories import Histories

        trainset = self.trainset
        threshold = trainset.scale.default_threshold
        owner, rows = trainset.history(users)
        items = trainset.rated_items[rows]
        overall = trainset.rated_overall[rows]
        people = Histories(len(users), owner, items, to_stars(overall, trainset.scale), self.arrays["periods"][rows])
        liking = self._ordinal.chances_of_at_least(users, threshold)
        liking[owner, items] = overall >= threshold  # of a rated item it is known
        return self._picking(people) * liking

    def _similarities(self, item: int) -> np.ndarray:
        """The mean of two cosines of audiences, P(i, j) / sqrt(P(i) P(j)): as counted, and as the chooser expects.

        Items that the same people choose may complement each other, so unlike attributes count against them.
        """
        from mccf.models.hybrid.clues import resemblance
        from mccf.models.hybrid.histories import Histories

        fan = Histories(1, owner=np.array([0]), items=np.array([item]), stars=np.array([5.0]), periods=np.array([-1]))
        sizes = self.trainset.item_counts + PRIOR_RATERS
        expected = np.minimum(self._picking(fan)[0] * np.sqrt(sizes[item] / sizes), 1)
        return (expected + self.trainset.audience_cosines(item)) / 2 * resemblance(self.arrays["items"], item)

    def _picking(self, people: "Histories") -> np.ndarray:
        """Chances that sum to 1 over each person's unrated items. A rated item is as likely as the best of them."""
        from mccf.models.hybrid.clues import gather_clues

        side = self.arrays["items"]
        of_users, of_pairs = gather_clues(people, side)
        scores = logits(self.arrays["chooser"], of_users, side["clues"], of_pairs)
        scores[people.owner, people.items] = -1e9
        scores -= scores.max(axis=1, keepdims=True)
        chances = np.exp(scores, out=scores)
        chances /= chances.sum(axis=1, keepdims=True)
        chances[people.owner, people.items] = chances.max(axis=1)[people.owner]
        return chances

    @property
    def _ordinal(self) -> Ordinal:
        return self.arrays["ordinal"]


def _changed(ordinal: Ordinal, changes: State) -> Ordinal:
    changed = copy.copy(ordinal)
    changed.arrays = ordinal.arrays | changes
    return changed


def _periods(ratings: Ratings, ordinal: Ordinal) -> np.ndarray:
    return periods_of(ratings.times, ordinal.arrays["period_edges"], len(ratings)).astype(np.int8)
