"""The hybrid model as a method. It imports its features inside functions, because SciPy is slow to load."""

import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ratings import Ratings
from mccf.data.scale import to_stars
from mccf.models.base import BuiltIn, Model, State, is_built_in
from mccf.models.estimator import Estimates, Pairs
from mccf.models.graph_filter.model import graph_memory
from mccf.models.hybrid.attributes import Attributes, choose_columns
from mccf.models.hybrid.ranker import fit_ranker, logits, softmax
from mccf.models.ordinal.features import periods_of
from mccf.models.ordinal.model import Ordinal
from mccf.models.trainset import COLD, PRIOR_RATERS
from mccf.settings import Settings, setting

if TYPE_CHECKING:
    from mccf.models.hybrid.features import Histories

_LEAST_MERIT = 0.02  # as a share of the probability of a like, so that risky items keep their order


@dataclass(frozen=True)
class HybridSettings(Settings):
    """The settings of `hybrid`."""

    rank: int = setting(128, "The eigenvectors of the item graph that are filtered exactly", 1, 2_000, search=(16, 256))
    inner_folds: int = setting(12, "Of the ordinal model, which predicts the ratings", 2, 50)
    caution: float = setting(4.0, "How much the risk of a dislike counts after one rating", 0, 100, search=(0, 6))


class Hybrid(BuiltIn):
    """Ranks items by the chance that a person picks one next and likes it. Its predicted ratings are `ordinal`'s.

    score = P(pick) (P(like) - c P(dislike)). A like is a rating of at least the scale's default threshold, and a
    dislike one below its middle. Both probabilities are `ordinal`'s. c is `caution` over the square of the person's
    number of ratings, and 0 if they have none.

    P(pick) is a softmax over the person's unrated items, from a small network. Its features are the graph filter's
    scores, broad tastes, popularity, how an item's attributes match the person's history, and whether it was in
    fashion when they were rating. It learns from about 16,000 training rows that are held back from the features, a
    fold at a time. It uses at most three attributes of each kind, those in which one person's items are most alike.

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
        return Ordinal()._memory(ratings) + 1.5 * graph_memory(ratings.n_items, self.settings.rank) + 3e8

    def _warm_up(self) -> None:
        Ordinal()._warm_up()

    def learn(self, ratings: Ratings, context: Context) -> State:
        """Fit the ordinal model, then the ranker on held-out picks, then the items' state on all rows."""
        from mccf.models.hybrid.examples import held_out_choices
        from mccf.models.hybrid.features import Histories, fit_graphs, fit_items

        def report_ratings(progress: Progress) -> None:
            context.report(Progress(0.4 * progress.fraction, "ratings"))

        def report_picks(fraction: float) -> None:
            context.report(Progress(0.4 + 0.4 * fraction, "picks"))

        ordinal = Ordinal(self.seed, inner_folds=self.settings.inner_folds)
        ordinal._trainset = self.trainset
        ordinal.arrays = ordinal.learn(ratings, replace(context, report=report_ratings))

        periods = _periods(ratings, ordinal)
        is_dated = bool((periods >= 0).any())
        columns = choose_columns(ratings)
        attributes = Attributes.encode(ratings, columns)
        histories = Histories.of(ratings, periods)

        def fit_items_on(is_kept: np.ndarray) -> State:
            rows = np.zeros(len(ratings), bool)
            rows[~ratings.is_repeat] = is_kept
            graphs = fit_graphs(ratings, rows, self.settings.rank, self.seed)
            return fit_items(histories[is_kept], ratings.n_items, graphs, attributes, is_dated)

        random = np.random.default_rng(self.seed)
        choices = held_out_choices(histories, ratings.n_items, fit_items_on, random, report_picks)
        context.report(Progress(0.8, "chooser"))
        return {
            "ordinal": ordinal,
            "periods": periods,
            "columns": columns,
            "chooser": fit_ranker(choices, self.seed),
            "items": fit_items_on(np.ones(len(histories.items), bool)),
        }

    def _learn_users(self, ratings: Ratings) -> State:
        ordinal = _with_arrays(self._ordinal, self._ordinal._learn_users(ratings))
        return {"ordinal": ordinal, "periods": _periods(ratings, ordinal)}

    def _update(self, ratings: Ratings, previous: np.ndarray) -> State:
        """Compute the items' state again, and extend the graphs to new items. The ranker stays as it is."""
        return self._with_items(ratings, previous, self._ordinal._update(ratings, previous))

    def _with_unrated_items(self, ratings: Ratings, n_rated: int) -> State:
        previous = np.where(np.arange(ratings.n_items) < n_rated, np.arange(ratings.n_items), COLD)
        return self._with_items(ratings, previous, self._ordinal._with_unrated_items(ratings, n_rated))

    def _with_items(self, ratings: Ratings, previous: np.ndarray, ordinal_changes: State) -> State:
        from mccf.models.hybrid.features import Histories, extend_graphs, fit_items

        ordinal = _with_arrays(self._ordinal, ordinal_changes)
        periods = _periods(ratings, ordinal)
        old_items = self.arrays["items"]
        item_state = fit_items(
            Histories.of(ratings, periods),
            ratings.n_items,
            extend_graphs(old_items["links"], ratings, previous),
            Attributes.encode(ratings, self.arrays["columns"]),
            is_dated=old_items["seasons"].size > 0,
        )
        return {"ordinal": ordinal, "periods": periods, "items": item_state}

    @property
    def _uses_attributes(self) -> bool:
        return self._ordinal._uses_attributes or any(self.arrays["columns"].values())

    def _rebuild(self) -> None:
        self._ordinal._trainset = self.trainset

    def _rating_details(self) -> list[np.ndarray] | None:
        details = self._ordinal._rating_details()
        return [*details, self.arrays["periods"]] if details and is_built_in(self) else None

    def estimate(self, pairs: Pairs) -> Estimates:
        """Return the ordinal model's predictions."""
        return self._ordinal.estimate(pairs)

    def _distribution(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        return self._ordinal._distribution(pairs)

    def _by_rating(self) -> Model:
        return self._ordinal

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        from mccf.models.hybrid.features import Histories

        trainset = self.trainset
        user_of_row, rows = trainset.history(users)
        items = trainset.rated_items[rows]
        overall = trainset.rated_overall[rows]
        stars = to_stars(overall, trainset.scale)
        histories = Histories(len(users), user_of_row, items, stars, self.arrays["periods"][rows])

        merits = self._merits(users, histories.lengths)
        merits[user_of_row, items] = overall >= trainset.scale.default_threshold  # of a rated item it is known
        merits *= self._pick_probabilities(histories)
        return merits

    def _merits(self, users: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return the probability of a like, less that of a dislike times the user's caution, as users x items.

        A rating or two show where someone goes, but hardly what they would enjoy there. A longer history does.
        """
        scale = self.trainset.scale
        thresholds = [scale.default_threshold, (scale.low + scale.high) / 2]
        likes, merits = self._ordinal.probabilities_of_at_least(users, thresholds)
        cautions = self.settings.caution * (lengths > 0) / np.maximum(lengths, 1) ** 2
        merits -= 1
        merits *= cautions[:, None].astype(merits.dtype)
        merits += likes
        likes *= _LEAST_MERIT
        return np.maximum(merits, likes, out=merits)

    def _similarities(self, item: int) -> np.ndarray:
        """Average two cosines of audiences, P(i, j) / sqrt(P(i) P(j)): as counted, and as the ranker expects.

        Items that the same people choose may complement each other, so unlike attributes count against them.
        """
        from mccf.models.hybrid.features import Histories, attribute_similarity

        fan = Histories(1, users=np.array([0]), items=np.array([item]), stars=np.array([5.0]), periods=np.array([-1]))
        (next_picks,) = self._pick_probabilities(fan)
        audiences = self.trainset.item_counts + PRIOR_RATERS
        expected = np.minimum(next_picks * np.sqrt(audiences[item] / audiences), 1)
        counted = self.trainset.audience_cosines(item)
        return (expected + counted) / 2 * attribute_similarity(self.arrays["items"], item)

    def _pick_probabilities(self, histories: "Histories") -> np.ndarray:
        """Return probabilities that sum to 1 over each user's unrated items. A rated one gets the highest of them."""
        from mccf.models.hybrid.features import user_and_pair_features

        item_state = self.arrays["items"]
        user_features, pair_features = user_and_pair_features(histories, item_state)
        scores = logits(self.arrays["chooser"], user_features, item_state["clues"], pair_features)
        rated = histories.users, histories.items
        scores[rated] = -1e9
        probabilities = softmax(scores)
        probabilities[rated] = probabilities.max(axis=1)[histories.users]
        return probabilities

    @property
    def _ordinal(self) -> Ordinal:
        return self.arrays["ordinal"]


def _with_arrays(ordinal: Ordinal, changes: State) -> Ordinal:
    changed = copy.copy(ordinal)
    changed.arrays = ordinal.arrays | changes
    return changed


def _periods(ratings: Ratings, ordinal: Ordinal) -> np.ndarray:
    return periods_of(ratings.times, ordinal.arrays["period_edges"], len(ratings)).astype(np.int8)
