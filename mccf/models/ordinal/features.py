"""The features that the ordinal model's head reads: the user's, the item's, and those of the pair.

Only the items' arrays are stored. A user's features are computed from their ratings when they are needed, so a
new user is served exactly as a known one is. Each item array has a last row for an unknown item:

    effects        the item's effect on the overall rating and on each criterion
    shapes         how its ratings are distributed, beyond their means
    crowd          its activity: two measures of its number of ratings, and how active its raters are
    styles, audiences, factors, habit_styles
                   taste vectors, each of which is multiplied with a user's vector of the same name
    drift          its mean residual near each period; "fashion" is the same over all items

`shared` holds the few numbers that are the same for all users and items.
"""

from dataclasses import dataclass

import numpy as np

from mccf.data.grouping import group_sums
from mccf.models.ordinal.effects import (
    EMBEDDING_PENALTY,
    EMBEDDING_SIZE,
    USER_FACTOR_PENALTY,
    Shrinkage,
    embed_histories,
    fit_effects,
    fit_taste_vectors,
    impute_blanks,
)
from mccf.models.ridge import ridge_by_group
from mccf.models.trainset import COLD, with_cold_row
from mccf.storage.files import Arrays

# The parts of the design that the setting `without` can leave out.
PARTS = ("criteria", "distributions", "tastes", "dates", "attributes", "hidden-layer")
TASTES = ("styles", "audiences", "factors", "habit_styles")
PERIODS = 48

# A mean is shrunk as if it had this many more ratings, all of them average.
ITEM_PRIOR = 15
_USER_PRIOR = 2
_ITEM_PERIOD_PRIOR = 15
_PERIOD_PRIOR = 200

_TYPICAL_RESIDUAL = 0.6
_TOLERANCE = 1e-4  # for comparing z-scores that were rounded to float32
_SCALE_BY_PART = {"criteria": 0.6, "distributions": 0.6, "tastes": 0.3}
_ROWS_FOR_FULL_SCALE = 1_000
_SHORT_HISTORY = 3  # a history with fewer ratings is always short
_FLOOR_QUANTILE = 0.02


@dataclass(frozen=True)
class Observations:
    """Ratings sorted by user. `values` are z-scores, the overall rating first; `periods` is -1 where unknown."""

    users: np.ndarray
    items: np.ndarray
    values: np.ndarray
    periods: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Observations":
        return Observations(self.users[rows], self.items[rows], self.values[rows], self.periods[rows])


@dataclass(frozen=True)
class UserProfiles:
    """Some users' features and taste vectors, with a row for each user."""

    features: np.ndarray
    tastes: Arrays


def period_edges(times: np.ndarray | None) -> np.ndarray:
    """Return the edges, in seconds, that cut the span of the dates into equal periods. Without dates there are none."""
    if times is None or np.isnat(times).all():
        return np.empty(0)
    seconds = times[~np.isnat(times)].view(np.int64)
    start = np.quantile(seconds, 0.01)
    return np.linspace(start, seconds.max(), PERIODS + 1)[1:-1]


def periods_of(times: np.ndarray | None, edges: np.ndarray, n_rows: int) -> np.ndarray:
    """Return the period of each date, or -1 where there is none."""
    if times is None or not len(edges):
        return np.full(n_rows, -1)
    periods = np.searchsorted(edges, times.view(np.int64))
    return np.where(np.isnat(times), -1, periods)


def fit_shared(observed: Observations, n_items: int, overall_cuts: np.ndarray) -> Arrays:
    """Fit the few numbers that are the same for all users and items."""
    values = observed.values.astype(float)
    shared = {"cuts": overall_cuts, "tops": np.fmax.reduce(values, initial=-9)}
    indicators = _level_indicators(values, shared)
    n_rated = (~np.isnan(indicators)).sum(axis=0)
    shared["usual_shapes"] = np.nansum(indicators, axis=0) / np.maximum(n_rated, 1)
    item_counts = np.bincount(observed.items)[observed.items]
    shared["usual_crowd"] = np.log1p(item_counts).mean(keepdims=True)
    _, _, shared["covariances"] = fit_effects(observed.users, observed.items, n_items, values)
    return shared


def fit_items(observed: Observations, n_items: int, shared: Arrays, seed: int, tastes: Arrays | None = None) -> Arrays:
    """Fit the items' arrays. Taste vectors are fitted only if they are not given."""
    users = observed.users
    items = observed.items
    values = observed.values.astype(float)
    counts = np.bincount(items, minlength=n_items)
    effects, residuals, _ = fit_effects(users, items, n_items, values, shared["covariances"])
    residuals = _pool_residuals(residuals)
    indicator_sums = group_sums(_centred_indicators(values, shared), items, n_items)
    log_history_sizes = np.log(np.bincount(users)[users])
    rater_activity = np.bincount(items, log_history_sizes, n_items) / (counts + 1)

    arrays = {
        "effects": effects,
        "shapes": indicator_sums / (counts[:, None] + ITEM_PRIOR),
        "crowd": np.column_stack([*_activity(counts), rater_activity]),
    }
    arrays |= tastes or fit_taste_vectors(users, items, n_items, residuals, seed)
    arrays["habit_styles"] = arrays["styles"]
    arrays["drift"], arrays["fashion"] = _time_effects(observed, n_items, residuals)
    arrays = {name: with_cold_row(array) for name, array in arrays.items()}
    arrays["crowd"] = apply_floors("item", arrays["crowd"], shared)
    return arrays


def profile_users(observed: Observations, n_users: int, item_arrays: Arrays, shared: Arrays) -> UserProfiles:
    """Compute the profiles of users 0 to n_users - 1 from all of their ratings. Some may have none."""
    users = observed.users
    items = observed.items
    values = observed.values.astype(float)
    counts = np.bincount(users, minlength=n_users)

    user_covariance, _, noise_covariance = shared["covariances"]
    is_blank = np.isnan(values)
    deviations = np.where(is_blank, 0, values - item_arrays["effects"].take(items, axis=0))
    impute_blanks(deviations, is_blank, user_covariance + noise_covariance, sweeps=4)
    shrinkage = Shrinkage.from_covariances(user_covariance, noise_covariance)
    effects = shrinkage.effects(group_sums(deviations, users, n_users), counts)
    residuals = _pool_residuals(deviations - effects.take(users, axis=0))

    distribution = _centred_indicators(values, shared) - item_arrays["shapes"].take(items, axis=0)
    item_quality = item_arrays["effects"][items, 0]
    item_popularity = item_arrays["crowd"][items, 0] - shared["usual_crowd"]
    volatility = np.abs(residuals) - _TYPICAL_RESIDUAL
    per_rating = np.column_stack([distribution, item_quality, item_popularity, volatility])
    means = group_sums(per_rating, users, n_users) / (counts[:, None] + _USER_PRIOR)

    activity = apply_floors("user", np.column_stack(_activity(counts)), shared)
    features = np.column_stack([effects, means, activity])
    return UserProfiles(features, _user_tastes(items, counts, residuals, item_arrays))


def _user_tastes(items: np.ndarray, counts: np.ndarray, residuals: np.ndarray, item_arrays: Arrays) -> Arrays:
    starts = np.append(0, counts.cumsum())
    embeddings = item_arrays["styles"]
    histories = np.zeros((len(counts), EMBEDDING_SIZE))
    if len(items):
        histories[counts > 0] = embed_histories(np.unique(starts), embeddings, items)
    return {
        "styles": ridge_by_group(starts, embeddings, items, residuals, EMBEDDING_PENALTY),
        "audiences": histories,
        "factors": ridge_by_group(starts, item_arrays["factors"], items, residuals, USER_FACTOR_PENALTY),
        "habit_styles": histories / np.sqrt(counts[:, None] + 1),
    }


def item_features(item_arrays: Arrays, items: np.ndarray) -> np.ndarray:
    """Return the features of these items, with a row for each."""
    columns = [item_arrays[name].take(items, axis=0) for name in ("effects", "shapes", "crowd")]
    return np.hstack(columns)


def pair_features(
    profiles: UserProfiles, users: np.ndarray, items: np.ndarray, periods: np.ndarray, item_arrays: Arrays
) -> np.ndarray:
    """Return a row for each pair: the user's features, the item's, the products of their tastes, then the date's."""
    columns = [profiles.features.take(users, axis=0), item_features(item_arrays, items)]
    for name in TASTES:
        user_vectors = profiles.tastes[name].take(users, axis=0)
        item_vectors = item_arrays[name].take(items, axis=0)
        columns.append(np.einsum("ij,ij->i", user_vectors, item_vectors))
    time_effects = [item_arrays["drift"][items, periods], item_arrays["fashion"][periods]]
    columns.extend(np.where(periods < 0, 0, time_effects))
    return np.column_stack(columns).astype(np.float32)


def cold_item_features(
    profiles: UserProfiles, users: np.ndarray, periods: np.ndarray, item_arrays: Arrays, prior_means: np.ndarray
) -> np.ndarray:
    """Return `pair_features` for items without ratings, whose attributes predict these effects and shapes."""
    unknown_items = np.full(len(users), COLD)
    features = pair_features(profiles, users, unknown_items, periods, item_arrays)
    start = profiles.features.shape[1]
    features[:, start : start + prior_means.shape[1]] = prior_means
    return features


def feature_scales(features: np.ndarray, shared: Arrays, without: str) -> np.ndarray:
    """Return the deviation to which the head scales each feature. Its penalty holds back those with a small one.

    The parts of the design with many noisy features get less, and the part `without` gets 0. So does, by degrees, a
    feature that few rows have, such as a history where nearly everyone rates once: those rows would escape the penalty.
    """
    parts = _column_parts(shared)
    scales = np.array([_SCALE_BY_PART.get(part, 1.0) for part in parts])
    scales[parts == without] = 0
    enough_rows = min(_ROWS_FOR_FULL_SCALE, len(features) / 2)
    support = np.minimum(np.count_nonzero(features, axis=0) / enough_rows, 1)
    return scales * support


def activity_columns(side: str, features: np.ndarray, shared: Arrays) -> np.ndarray:
    """Return the columns of `pair_features` that hold the activity of the "user" or of the "item"."""
    return features[:, _column_parts(shared) == f"{side} activity"]


def fit_floors(side: str, activity: np.ndarray) -> Arrays:
    """From the activity that the head learned from, decide which histories are too short and what they are given.

    With little history, most features shrink to their usual value. Activity doesn't: where every item has dozens of
    ratings, a new item's lies up to 50 deviations below the rest, and the head's answer there means nothing.
    So a short history's activity is raised to the least that the head has seen plenty of.
    """
    fewest_ratings = _counts_from(activity).min()
    return {
        f"{side}_thin_below": np.array(max(fewest_ratings, _SHORT_HISTORY)),
        f"{side}_floors": np.quantile(activity, _FLOOR_QUANTILE, axis=0),
    }


def apply_floors(side: str, activity: np.ndarray, shared: Arrays) -> np.ndarray:
    """Raise the activity of short histories to the floors, if `shared` has any. The head is fitted before them."""
    floors = shared.get(f"{side}_floors")
    if floors is None:
        return activity
    is_short = _counts_from(activity) < shared[f"{side}_thin_below"]
    return np.where(is_short[:, None], np.maximum(activity, floors), activity)


def _activity(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.log1p(counts), counts / (counts + 2)


def _counts_from(activity: np.ndarray) -> np.ndarray:
    return np.rint(np.expm1(activity[:, 0]))


def _column_parts(shared: Arrays) -> np.ndarray:
    """Name the part of the design that each column of `pair_features` comes from."""
    n_criteria = len(shared["tops"]) - 1
    effects = ["overall"] + ["criteria"] * n_criteria
    shapes = ["distributions"] * len(shared["usual_shapes"])
    user = effects + shapes + ["item quality", "item popularity", "distributions"] + ["user activity"] * 2
    item = effects + shapes + ["item activity"] * 3
    pair = ["tastes"] * len(TASTES) + ["dates"] * 2
    return np.array(user + item + pair)


def _level_indicators(values: np.ndarray, shared: Arrays) -> np.ndarray:
    """Mark what a mean misses: which cuts the overall rating clears, and which criteria get top marks."""
    clears_cut = values[:, :1] >= shared["cuts"] - _TOLERANCE
    is_top = np.where(np.isnan(values), np.nan, values >= shared["tops"] - _TOLERANCE)
    return np.hstack([clears_cut, is_top[:, 1:]])


def _centred_indicators(values: np.ndarray, shared: Arrays) -> np.ndarray:
    indicators = _level_indicators(values, shared) - shared["usual_shapes"]
    indicators[np.isnan(indicators)] = 0
    return indicators


def _pool_residuals(residuals: np.ndarray) -> np.ndarray:
    """Return one residual for each row. The criteria average out some of the overall rating's noise."""
    return (residuals[:, 0] + residuals.mean(axis=1)) / 2


def _time_effects(observed: Observations, n_items: int, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean residual near each period: for each item, and over all of them."""
    is_dated = observed.periods >= 0
    if not is_dated.any():
        return np.zeros((n_items, PERIODS), np.float32), np.zeros(PERIODS)
    cells = observed.items[is_dated].astype(np.int64) * PERIODS + observed.periods[is_dated]
    kernel = period_kernel(bandwidth=4)

    def smoothed_sums(weights: np.ndarray | None) -> np.ndarray:
        sums = np.bincount(cells, weights, n_items * PERIODS)
        return sums.reshape(n_items, PERIODS) @ kernel

    sums = smoothed_sums(residuals[is_dated])
    counts = smoothed_sums(None)
    by_item = sums / (counts + _ITEM_PERIOD_PRIOR)
    over_all = sums.sum(axis=0) / (counts.sum(axis=0) + _PERIOD_PRIOR)
    return by_item.astype(np.float32), over_all


def period_kernel(bandwidth: float) -> np.ndarray:
    """Return a weight for each pair of periods, which falls exponentially with their distance."""
    periods = np.arange(PERIODS)
    distances = np.abs(periods[:, None] - periods)
    return np.exp(-distances / bandwidth)
