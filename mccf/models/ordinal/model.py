"""The ordinal model as a method: how it is fitted and updated, and how it predicts and scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ids import pack_ids, unpack_ids
from mccf.data.ratings import Ratings
from mccf.models.artifact import pack_state, unpack_state
from mccf.models.base import BuiltIn, State, is_built_in
from mccf.models.equal_ratings import exact_mean, varies
from mccf.models.estimator import Estimates, Pairs
from mccf.models.ordinal.features import (
    PARTS,
    TASTES,
    Observations,
    UserProfiles,
    activity_columns,
    apply_floors,
    cold_item_features,
    feature_scales,
    fit_floors,
    fit_items,
    fit_shared,
    item_features,
    pair_features,
    period_edges,
    periods_of,
    profile_users,
)
from mccf.models.ordinal.head import HIDDEN_UNITS, Levels, Penalties, fit_head, forward
from mccf.models.ordinal.priors import AttributePriors
from mccf.models.trainset import COLD, with_cold_row
from mccf.nets.layers import Layer
from mccf.settings import Settings, setting
from mccf.storage.files import Arrays

_ROWS_FOR_THE_HEAD = 200_000
_MOST_RATINGS_TO_SHARE = 200_000
_ROWS_FOR_COVARIANCES = 400_000
_UNDATED_SHARE = 0.2


@dataclass(frozen=True)
class OrdinalSettings(Settings):
    """The settings of `ordinal`."""

    inner_folds: int = setting(12, "The head learns from features that were computed without the row's own fold", 2, 50)
    linear_penalty: float = setting(250.0, "On the head's linear weights", search=(10, 3_000))
    hidden_penalty: float = setting(20.0, "On the head's hidden layer", search=(2, 200))
    without: str = setting(
        "nothing", "Leave out one part of the design, to see what it buys", choices=("nothing", *PARTS)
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

        from mccf.nets import all_pairs, descent

        all_pairs.warm_up()
        descent.warm_up()

    def learn(self, ratings: Ratings, context: Context) -> State:
        """Fit the model. `hybrid` holds one too, so on data whose fit is small to store the two share it."""
        if len(ratings) > _MOST_RATINGS_TO_SHARE:
            return self._learn(ratings, context)
        description = {"method": Ordinal.name, "seed": self.seed, **vars(self.settings)}
        return unpack_state(*context.reuse(description, lambda: pack_state(self._learn(ratings, context), self)))

    def _learn(self, ratings: Ratings, context: Context) -> State:
        """Fit the items' arrays on all rows, and the head on features that were computed out of fold."""
        random = np.random.default_rng(self.seed)
        table = _rating_table(ratings)
        scales = [ratings.scale, *ratings.criteria_scales]
        midpoints = [(scale.low + scale.high) / 2 for scale in scales]
        levels = [Levels.of(column, midpoint) for column, midpoint in zip(table.T, midpoints, strict=True)]
        self.arrays = _standardisation(table) | {"period_edges": period_edges(ratings.times)}
        self.arrays |= self._learn_users(ratings)
        observed = self._observations(ratings, self.arrays)

        is_user_sampled = random.random(ratings.n_users) * len(ratings) < _ROWS_FOR_COVARIANCES
        is_sampled = is_user_sampled[ratings.users]
        overall_cuts = (levels[0].cuts - self.arrays["centre"][0]) / self.arrays["spread"][0]
        shared = fit_shared(observed[is_sampled] if is_sampled.any() else observed, ratings.n_items, overall_cuts)
        item_arrays = fit_items(observed, ratings.n_items, shared, self.seed)
        priors = None
        if self.settings.without != "attributes":
            priors = AttributePriors.tuned(ratings, shared, item_arrays)

        rows, features = self._out_of_fold_features(ratings, observed, shared, priors, random, context)
        head = self._fit_head(features, table[rows], levels, shared, context)

        for side in ("user", "item"):
            shared |= fit_floors(side, activity_columns(side, features, shared))
        item_arrays["crowd"] = apply_floors("item", item_arrays["crowd"], shared)
        # In training, an item with few ratings is one that people pass over, and the head learns that those are rated
        # lower. A cold item has none only because it is new, so it gets the mean activity that the head has seen.
        _, first_uses = np.unique(rows, return_index=True)  # some rows come again, as if their item were cold
        seen_activity = activity_columns("item", features[first_uses], shared)
        item_arrays["crowd"][COLD] = seen_activity.mean(axis=0, dtype=float)

        state = self.arrays | {"shared": shared, "head": head} | _item_state(item_arrays, ratings, priors)
        for index, column_levels in enumerate(levels):
            state[f"levels{index}"] = dict(vars(column_levels))
        return state

    def _fit_head(
        self, features: np.ndarray, table: np.ndarray, levels: list[Levels], shared: Arrays, context: Context
    ) -> Arrays:
        """Train the head to predict the ratings in `table`, which has a row for each row of features."""
        cuts = [column_levels.cuts for column_levels in levels]
        rating_of_cut = np.repeat(np.arange(len(levels)), list(map(len, cuts)))
        by_cut = table[:, rating_of_cut]
        targets = np.where(np.isnan(by_cut), np.nan, by_cut >= np.concatenate(cuts))
        return fit_head(
            features,
            targets,
            rating_of_cut,
            feature_scales(features, shared, self.settings.without),
            Penalties(self.settings.linear_penalty, self.settings.hidden_penalty),
            has_hidden_layer=self.settings.without != "hidden-layer",
            seed=self.seed,
            report=lambda fraction: context.report(Progress(0.7 + 0.2 * fraction, "head")),
        )

    def _out_of_fold_features(
        self,
        ratings: Ratings,
        observed: Observations,
        shared: Arrays,
        priors: AttributePriors | None,
        random: np.random.Generator,
        context: Context,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return row numbers, and the features that each row would have if its inner fold had never been seen."""
        n_folds = self.settings.inner_folds
        pair_of_row = np.cumsum(~ratings.is_repeat) - 1  # a user's repeated ratings of an item share a fold
        n_pairs = pair_of_row[-1] + 1
        fold_of_row = (random.permutation(n_pairs) % n_folds)[pair_of_row]
        fold_of_item = np.random.default_rng(self.seed).permutation(ratings.n_items) % n_folds
        folds_needed = min(n_folds, n_pairs, math.ceil(_ROWS_FOR_THE_HEAD * n_folds / len(ratings)))

        rows = []
        features = []
        for fold in range(folds_needed):
            context.report(Progress(0.7 * fold / folds_needed, "features"))
            held_rows = random.permutation(np.flatnonzero(fold_of_row == fold))[:_ROWS_FOR_THE_HEAD]
            held = observed[held_rows]
            kept = observed[fold_of_row != fold]
            item_arrays = fit_items(kept, ratings.n_items, shared, self.seed)
            if priors:
                counts = np.bincount(kept.items, minlength=ratings.n_items)
                prior_means = priors.predict(item_arrays, counts, is_training=fold_of_item != fold)
                item_arrays = priors.blend(item_arrays, counts, prior_means)

            held_users, users = np.unique(held.users, return_inverse=True)
            histories = kept[np.isin(kept.users, held_users)]
            histories = replace(histories, users=np.searchsorted(held_users, histories.users))
            profiles = profile_users(histories, len(held_users), item_arrays, shared)

            # The head must also do well when nobody gives a date.
            is_undated = random.random(len(held_rows)) < _UNDATED_SHARE
            periods = np.where(is_undated, -1, held.periods)
            rows.append(held_rows)
            features.append(pair_features(profiles, users, held.items, periods, item_arrays))

            if priors:
                # Some rows come again as if their item were cold, so that the head learns how far to trust attributes.
                is_cold = fold_of_item[held.items] == fold
                cold_means = prior_means[held.items[is_cold]]
                rows.append(held_rows[is_cold])
                features.append(cold_item_features(profiles, users[is_cold], periods[is_cold], item_arrays, cold_means))
        return np.concatenate(rows), np.concatenate(features)

    def _update(self, ratings: Ratings, previous: np.ndarray) -> State:
        """Fit the items' arrays again, apart from their taste vectors. The head stays as it is."""
        shared = self.arrays["shared"]
        old_items = self.arrays["items"]
        z_scores = self._learn_users(ratings)
        tastes = {name: old_items[name][previous] for name in TASTES}
        item_arrays = fit_items(self._observations(ratings, z_scores), ratings.n_items, shared, self.seed, tastes)

        # Activity grows as ratings come in, but the head can read only the range that it has seen.
        old_activity = old_items["crowd"]
        item_arrays["crowd"] = item_arrays["crowd"].clip(old_activity.min(axis=0), old_activity.max(axis=0))
        item_arrays["crowd"][COLD] = old_activity[COLD]

        priors = None
        if self._uses_attributes:
            priors = AttributePriors.with_penalty(ratings, shared, self.arrays["priors"]["penalty"])
        return z_scores | _item_state(item_arrays, ratings, priors)

    def _with_unrated_items(self, ratings: Ratings, n_rated: int) -> State:
        """Give each unrated item the cold item's row, with what its attributes predict."""
        rows = np.concatenate([np.arange(n_rated), np.full(ratings.n_items - n_rated + 1, COLD)])
        item_arrays = {
            name: array if name == "fashion" else array[rows] for name, array in self.arrays["items"].items()
        }
        if priors := self.arrays.get("priors"):
            means = priors["expected"][unpack_ids("ids", priors).get_indexer(ratings.item_ids[n_rated:])]
            effects, shapes = np.hsplit(means, [item_arrays["effects"].shape[1]])
            item_arrays["effects"][n_rated:-1] = effects
            item_arrays["shapes"][n_rated:-1] = shapes
        return {"items": item_arrays}

    @property
    def _uses_attributes(self) -> bool:
        return "priors" in self.arrays

    def _learn_users(self, ratings: Ratings) -> Arrays:
        """Keep the ratings as z-scores, from which a user's profile is computed when it is needed."""
        z_scores = (_rating_table(ratings) - self.arrays["centre"]) / self.arrays["spread"]
        z_scores = z_scores.astype(np.float32)
        if self.settings.without == "criteria":
            z_scores[:, 1:] = np.nan
        return {"values": np.nan_to_num(z_scores), "blank": np.isnan(z_scores)}

    def _observations(self, ratings: Ratings, z_scores: Arrays) -> Observations:
        values = np.where(z_scores["blank"], np.nan, z_scores["values"])
        periods = periods_of(ratings.times, self.arrays["period_edges"], len(ratings))
        return Observations(ratings.users, ratings.items, values, periods)

    def _rating_details(self) -> list[np.ndarray] | None:
        return [self.arrays["values"], self.arrays["blank"]] if is_built_in(self) else None

    def estimate(self, pairs: Pairs) -> Estimates:
        """Return the median and the mean of the overall rating and of each criterion."""
        by_rating = self._cut_probabilities(pairs)
        medians = np.column_stack([levels.median(probabilities) for levels, probabilities in by_rating])
        means = np.column_stack([levels.mean(probabilities) for levels, probabilities in by_rating])
        return Estimates(means[:, 0], medians[:, 0], medians[:, 1:], means[:, 1:])

    def _distribution(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        levels, cut_probabilities = self._cut_probabilities(pairs)[0]
        return levels.values, levels.probabilities(cut_probabilities)

    def _cut_probabilities(self, pairs: Pairs) -> list[tuple[Levels, np.ndarray]]:
        """For the overall rating and each criterion, return its levels and each pair's probability of each cut."""
        _, probabilities = forward(self.arrays["head"], self._features(pairs))
        probabilities = np.asfortranarray(probabilities)  # each rating reads its own columns
        levels = [self._levels(index) for index in range(len(self.arrays["centre"]))]
        ends = np.cumsum([len(column_levels.cuts) for column_levels in levels])
        return list(zip(levels, np.hsplit(probabilities, ends[:-1]), strict=True))

    def _features(self, pairs: Pairs) -> np.ndarray:
        item_arrays = self.arrays["items"]
        distinct_users, users = np.unique(pairs.users, return_inverse=True)
        profiles = self._profiles(distinct_users)
        periods = periods_of(pairs.times, self.arrays["period_edges"], len(pairs))
        features = pair_features(profiles, users, pairs.items, periods, item_arrays)

        priors = self.arrays.get("priors")
        cold = np.flatnonzero(pairs.items == COLD)
        if priors and len(cold) and pairs.item_ids is not None:
            described_ids = unpack_ids("ids", priors)
            prior_means = priors["expected"][described_ids.get_indexer(pairs.item_ids[cold])]
            features[cold] = cold_item_features(profiles, users[cold], periods[cold], item_arrays, prior_means)
        return features

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        return self._sums_over_cuts(users, [self._levels(0).mean_weights()])[0]

    def probabilities_of_at_least(self, users: np.ndarray, thresholds: Sequence[float]) -> np.ndarray:
        """Return P(overall rating >= threshold), as thresholds x users x items."""
        return self._sums_over_cuts(users, [self._levels(0).weights_of_at_least(threshold) for threshold in thresholds])

    def _sums_over_cuts(self, users: np.ndarray, sums: list[tuple[float, np.ndarray]]) -> np.ndarray:
        """Return sums x users x items. Each sum is an intercept, plus weights on the overall rating's cuts."""
        from mccf.nets.all_pairs import on_all_pairs  # Numba is slow to load

        n_items = self.trainset.n_items
        intercepts = np.array([intercept for intercept, _ in sums])
        weights = np.array([of_sum for _, of_sum in sums])
        cuts = np.flatnonzero(weights.any(axis=0))
        if not len(cuts):
            return np.tile(intercepts[:, None, None], (1, len(users), n_items))
        head = self.arrays["head"]
        item_arrays = self.arrays["items"]
        profiles = self._profiles(users)
        catalogue = item_features(item_arrays, np.arange(n_items))

        taste_products = np.empty((len(TASTES), len(users), n_items), np.float32)
        for product, name in zip(taste_products, TASTES, strict=True):
            user_vectors = profiles.tastes[name].astype(np.float32)
            item_vectors = item_arrays[name][:-1].T.astype(np.float32)
            np.matmul(user_vectors, item_vectors, out=product)

        # The first layer is a user's part, plus an item's, plus a few products of tastes.
        n_units = HIDDEN_UNITS + 1  # of the linear units, only the overall rating's is needed
        ends = np.cumsum([profiles.features.shape[1], catalogue.shape[1], len(TASTES)])
        user_weights, item_weights, taste_weights, _ = np.split(head["first"][:, :n_units], ends)
        user_parts = profiles.features @ user_weights
        item_parts = item_weights.T @ catalogue.T
        layers = [
            Layer(taste_weights.T, head["first_bias"][:n_units], is_rectified=np.arange(n_units) < HIDDEN_UNITS),
            Layer(head["second"][:n_units, cuts].T, head["thresholds"][cuts], is_rectified=False, is_logistic=True),
            Layer(weights[:, cuts], intercepts, is_rectified=False),
        ]
        return on_all_pairs(layers, user_parts, item_parts, taste_products)

    def _profiles(self, users: np.ndarray) -> UserProfiles:
        user_of_row, rows = self.trainset.history(users)
        values = np.where(self.arrays["blank"][rows], np.nan, self.arrays["values"][rows])
        no_periods = np.full(len(rows), -1)
        histories = Observations(user_of_row, self.trainset.rated_items[rows], values, no_periods)
        return profile_users(histories, len(users), self.arrays["items"], self.arrays["shared"])

    def _levels(self, rating: int) -> Levels:
        """Return the levels of the overall rating, which is number 0, or of a criterion."""
        return Levels(**self.arrays[f"levels{rating}"])


def _rating_table(ratings: Ratings) -> np.ndarray:
    return np.column_stack([ratings.overall, ratings.criteria_values])


def _standardisation(table: np.ndarray) -> Arrays:
    """Return each column's mean and standard deviation, with stand-ins for a blank or constant one."""
    means = []
    deviations = []
    for column in table.T:
        rated = column[~np.isnan(column)]
        means.append(exact_mean(rated) if len(rated) else 0)
        deviations.append(rated.std() if varies(rated) else 1.0)
    return {"centre": np.array(means), "spread": np.array(deviations)}


def _item_state(item_arrays: Arrays, ratings: Ratings, priors: AttributePriors | None) -> State:
    """Return the items' arrays blended with their priors, and the priors of items that have only attributes."""
    if priors is None:
        return {"items": item_arrays}
    counts = np.bincount(ratings.items)
    prior_means = priors.predict(item_arrays, counts, is_training=np.ones(len(counts), bool))
    cold_means = with_cold_row(prior_means[len(counts) :])
    return {
        "items": priors.blend(item_arrays, counts, prior_means),
        "priors": {"penalty": priors.penalty, "expected": cold_means} | pack_ids("ids", priors.cold_items),
    }
