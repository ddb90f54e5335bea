"""The ordinal model."""

from dataclasses import dataclass, replace

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ids import pack_ids, unpack_ids
from mccf.data.old_ids import respelled
from mccf.data.ratings import Ratings
from mccf.models.base import BuiltIn, State, is_built_in
from mccf.models.estimates import Estimates, Pairs
from mccf.models.exact import exact_mean, varies
from mccf.models.ordinal import features as design
from mccf.models.ordinal import thin
from mccf.models.ordinal.features import Observations, People
from mccf.models.ordinal.head import HIDDEN, Penalties, fit_head, forward
from mccf.models.ordinal.levels import Levels
from mccf.models.ordinal.priors import Priors
from mccf.models.trainset import STRANGER, with_stranger
from mccf.nets.layers import Layer
from mccf.settings import Settings, setting
from mccf.storage.files import Arrays

_ROWS_FOR_THE_HEAD = 200_000
_ROWS_FOR_COVARIANCES = 400_000
_UNDATED_SHARE = 0.2


@dataclass(frozen=True)
class OrdinalSettings(Settings):
    inner_folds: int = setting(12, "The head learns from features that were computed without the row's own fold", 2, 50)
    linear_penalty: float = setting(250.0, "On the head's linear weights", search=(10, 3_000))
    hidden_penalty: float = setting(20.0, "On the head's hidden layer", search=(2, 200))
    without: str = setting(
        "nothing", "Leave out one part of the design, to see what it buys", choices=("nothing", *design.PARTS)
    )


class Ordinal(BuiltIn):
    """A probability for every level of the overall rating and of each criterion.

    P(r >= l) = sigmoid(t_l + w . x + g_l(x)), where g is one small hidden layer. The features x hold the
    user's and item's effects, fitted jointly over all criteria; their own distributions of ratings; how
    the user's taste matches the item; and the item's form near the date. An item with few ratings or none
    leans on what its attributes predict. The head learns from features computed without the row that they describe.
    `overall` and the criteria are medians, `expected` the mean.

    The head extends McCullagh, "Regression models for ordinal data", JRSS B 1980.

    >>> model = Ordinal(inner_folds=2).fit("demo")
    >>> model.probabilities("g0001", "h001").sum(axis=1).round(9).item()
    1.0
    """

    name = "ordinal"
    label = "Ordinal"
    Options = OrdinalSettings
    reads = ("attributes",)
    predicts_probabilities = True
    takes_new_users = True
    takes_new_ratings = True

    def _memory(self, ratings: Ratings) -> float:
        return len(ratings) * (250 + 80 * len(ratings.criteria)) + 2_000 * ratings.n_items

    def _warm_up(self) -> None:
        import scipy.linalg
        import scipy.sparse  # noqa: F401

        from mccf.nets import all_pairs

        all_pairs.warm_up()
        one_row = (np.zeros((1, 1), np.float32), np.zeros((1, 1)), np.zeros(1, int), np.ones(1))
        fit_head(*one_row, Penalties(1, 1), True, 0, lambda _: None)

    def learn(self, ratings: Ratings, context: Context) -> State:
        random = np.random.default_rng(self.seed)
        truth = np.column_stack([ratings.overall, ratings.criteria_values])
        levels = [
            Levels.of(column, (s.low + s.high) / 2)
            for column, s in zip(truth.T, [ratings.scale, *ratings.criteria_scales], strict=True)
        ]
        rated = [column[~np.isnan(column)] for column in truth.T]
        self.arrays = {
            "centre": np.array([exact_mean(column) if len(column) else 0 for column in rated]),
            "spread": np.array([column.std() if varies(column) else 1.0 for column in rated]),
            "period_edges": design.period_edges(ratings.times),
        }
        del rated
        self.arrays |= self._learn_users(ratings)
        rows = self._observations(ratings, self.arrays)
        sample = (random.random(ratings.n_users) * len(ratings) < _ROWS_FOR_COVARIANCES)[ratings.users]
        overall_cuts = (levels[0].cuts - self.arrays["centre"][0]) / self.arrays["spread"][0]
        shared = design.fit_shared(rows[sample] if sample.any() else rows, ratings.n_items, overall_cuts)
        side = design.fit_items(rows, ratings.n_items, shared, self.seed)
        priors = None if self.settings.without == "attributes" else Priors.if_telling(ratings, shared, side)

        chosen, features = self._out_of_fold(ratings, rows, shared, priors, random, context)
        trust = design.trust(shared, self.settings.without) * design.support(features)
        rating_of_cut = np.repeat(np.arange(len(levels)), [len(own.cuts) for own in levels])
        answers = truth[chosen][:, rating_of_cut]
        cleared = np.where(np.isnan(answers), np.nan, answers >= np.concatenate([own.cuts for own in levels]))
        head = fit_head(
            features,
            cleared,
            rating_of_cut,
            trust,
            Penalties(self.settings.linear_penalty, self.settings.hidden_penalty),
            self.settings.without != "hidden-layer",
            self.seed,
            lambda f: context.report(Progress(0.7 + 0.2 * f, "head")),
        )
        shared |= design.fit_floors(features, shared)
        side["crowd"] = thin.raised("item", side["crowd"], shared)
        _, firsts = np.unique(chosen, return_index=True)  # some rows come again, as if their item were new
        side["crowd"][STRANGER] = design.new_item_amounts(features[firsts], shared)
        groups = {"shared": shared, "head": head} | _with_priors(side, ratings, priors)
        groups |= {f"levels{index}": dict(vars(own)) for index, own in enumerate(levels)}
        return self.arrays | groups

    def _update(self, ratings: Ratings, previous: np.ndarray) -> State:
        """The items' side is counted again, but keeps its tastes. The head stays as it is."""
        users = self._learn_users(ratings)
        shared = self.arrays["shared"]
        vectors = {name: self.arrays["items"][name][previous] for name in design.TASTES}
        side = design.fit_items(self._observations(ratings, users), ratings.n_items, shared, self.seed, vectors)
        side["crowd"] = thin.within(side["crowd"], self.arrays["items"]["crowd"])
        side["crowd"][STRANGER] = self.arrays["items"]["crowd"][STRANGER]
        earlier = self.arrays.get("priors")
        return users | _with_priors(side, ratings, Priors.of(ratings, shared, earlier["penalty"]) if earlier else None)

    @property
    def _uses_attributes(self) -> bool:
        return "priors" in self.arrays

    def _observations(self, ratings: Ratings, users: Arrays) -> Observations:
        periods = design.periods_of(ratings.times, self.arrays["period_edges"], len(ratings))
        return Observations(ratings.users, ratings.items, np.where(users["blank"], np.nan, users["values"]), periods)

    def _learn_users(self, ratings: Ratings) -> Arrays:
        truth = np.column_stack([ratings.overall, ratings.criteria_values])
        values = ((truth - self.arrays["centre"]) / self.arrays["spread"]).astype(np.float32)
        if self.settings.without == "criteria":
            values[:, 1:] = np.nan
        return {"values": np.nan_to_num(values), "blank": np.isnan(values)}

    def _rating_details(self) -> list[np.ndarray] | None:
        return [self.arrays["values"], self.arrays["blank"]] if is_built_in(self) else None

    def _out_of_fold(
        self,
        ratings: Ratings,
        rows: Observations,
        shared: Arrays,
        priors: Priors | None,
        random: np.random.Generator,
        context: Context,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows, and their features as they would be had the row's inner fold never been seen."""
        pairs = np.cumsum(~ratings.is_repeat) - 1
        folds = self.settings.inner_folds
        fold_of = (random.permutation(pairs[-1] + 1) % folds)[pairs]
        needed = min(folds, pairs[-1] + 1, -(-_ROWS_FOR_THE_HEAD * folds // len(ratings)))
        fold_of_item = np.random.default_rng(self.seed).permutation(ratings.n_items) % folds
        chosen = []
        features = []
        for fold in range(needed):
            context.report(Progress(0.7 * fold / needed, "features"))
            held = random.permutation(np.flatnonzero(fold_of == fold))[:_ROWS_FOR_THE_HEAD]
            rest = rows[fold_of != fold]
            side = design.fit_items(rest, ratings.n_items, shared, self.seed)
            if priors:
                counts = np.bincount(rest.items, minlength=ratings.n_items)
                expected = priors.expected(side, counts, teaching=fold_of_item != fold)
                side = priors.blended(side, counts, expected)
            users, position = np.unique(rows.users[held], return_inverse=True)
            theirs = rest[np.isin(rest.users, users)]
            people = design.describe_people(
                replace(theirs, users=np.searchsorted(users, theirs.users)), len(users), side, shared
            )
            # The head must also do well when nobody gives a date.
            periods = np.where(random.random(len(held)) < _UNDATED_SHARE, -1, rows.periods[held])
            chosen.append(held)
            features.append(design.pair_features(people, position, rows.items[held], periods, side))
            if priors:
                # Some rows come again as if their item were new, so that the head learns how far to trust attributes.
                again = fold_of_item[rows.items[held]] == fold
                chosen.append(held[again])
                theory = expected[rows.items[held[again]]]
                features.append(design.unrated_features(people, position[again], periods[again], side, theory))
        return np.concatenate(chosen), np.concatenate(features)

    def estimate(self, pairs: Pairs) -> Estimates:
        by_rating = self._chances(pairs)
        medians = np.column_stack([levels.median(chances) for levels, chances in by_rating])
        means = np.column_stack([levels.mean(chances) for levels, chances in by_rating])
        return Estimates(means[:, 0], medians[:, 0], medians[:, 1:], means[:, 1:])

    def _distribution(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        levels, chances = self._chances(pairs)[0]
        return levels.values, levels.probabilities(chances)

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        return self._weighted_chances(users, *Levels(**self.arrays["levels0"]).mean_weights())

    def chances_of_at_least(self, users: np.ndarray, threshold: float) -> np.ndarray:
        """A row a user and a column an item."""
        return self._weighted_chances(users, *Levels(**self.arrays["levels0"]).weights_of_at_least(threshold))

    def _weighted_chances(self, users: np.ndarray, base: float, weights: np.ndarray) -> np.ndarray:
        from mccf.nets.all_pairs import on_all_pairs  # Numba is slow to load

        # The first layer is a user's part, plus an item's, plus a few tastes.
        # Only the overall rating's cuts are needed, and of those only the ones with a weight.
        cuts = np.flatnonzero(weights)
        if not len(cuts):
            return np.full((len(users), self.trainset.n_items), base)
        head = self.arrays["head"]
        side = self.arrays["items"]
        people = self._people(users)
        items = np.arange(self.trainset.n_items)
        units = HIDDEN + 1
        of_items = design.item_features(side, items)
        ends = np.cumsum([people.features.shape[1], of_items.shape[1], len(design.TASTES)])
        user_weights, item_weights, taste_weights, _ = np.split(head["first"][:, :units], ends)
        matches = np.empty((len(design.TASTES), len(users), len(items)), np.float32)
        for match, name in zip(matches, design.TASTES, strict=True):
            np.matmul(people.vectors[name].astype(np.float32), side[name][:-1].T.astype(np.float32), out=match)
        first = Layer(taste_weights.T, head["first_bias"][:units], is_rectified=np.arange(units) < HIDDEN)
        second = Layer(head["second"][:units, cuts].T, head["thresholds"][cuts], is_rectified=False, is_logistic=True)
        layers = [first, second, Layer(weights[None, cuts], np.array([base]), is_rectified=False)]
        return on_all_pairs(layers, people.features @ user_weights, item_weights.T @ of_items.T, matches)[0]

    def _chances(self, pairs: Pairs) -> list[tuple[Levels, np.ndarray]]:
        users, position = np.unique(pairs.users, return_inverse=True)
        periods = design.periods_of(pairs.times, self.arrays["period_edges"], len(pairs))
        people = self._people(users)
        features = design.pair_features(people, position, pairs.items, periods, self.arrays["items"])
        priors = self.arrays.get("priors")
        new = np.flatnonzero(pairs.items == STRANGER)
        if priors and len(new) and pairs.item_ids is not None:
            described = respelled(unpack_ids("ids", priors))
            expected = priors["expected"][described.get_indexer(pairs.item_ids[new])]
            features[new] = design.unrated_features(people, position[new], periods[new], self.arrays["items"], expected)
        levels = [Levels(**self.arrays[f"levels{index}"]) for index in range(len(self.arrays["centre"]))]
        ends = np.cumsum([len(own.cuts) for own in levels])[:-1]
        chances = np.asfortranarray(forward(self.arrays["head"], features)[1])  # each rating reads its own columns
        return list(zip(levels, np.hsplit(chances, ends), strict=True))

    def _people(self, users: np.ndarray) -> People:
        owner, rows = self.trainset.history(users)
        history = Observations(owner, self.trainset.rated_items[rows], self._values(rows), np.full(len(rows), -1))
        return design.describe_people(history, len(users), self.arrays["items"], self.arrays["shared"])

    def _values(self, rows: np.ndarray) -> np.ndarray:
        return np.where(self.arrays["blank"][rows], np.nan, self.arrays["values"][rows])


def _with_priors(side: Arrays, ratings: Ratings, priors: Priors | None) -> State:
    """The items' side, and what attributes predict for the items that are described but not yet rated."""
    if priors is None:
        return {"items": side}
    counts = np.bincount(ratings.items)
    expected = priors.expected(side, counts, teaching=np.ones(len(counts), bool))
    stored = {"penalty": priors.penalty, "expected": with_stranger(expected[len(counts) :])}
    return {"items": priors.blended(side, counts, expected), "priors": stored | pack_ids("ids", priors.unrated)}
