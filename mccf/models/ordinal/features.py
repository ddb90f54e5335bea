"""What the head sees of a user, of an item, and of the two together.

Only the items' side is stored. A user's side is computed from their ratings when it is needed, so a
newcomer is served exactly as a known user is.
"""

from dataclasses import dataclass

import numpy as np

from mccf.data.grouping import group_sums
from mccf.models.ordinal import tastes, thin
from mccf.models.ordinal.effects import Shrinkage, fill_blanks, fit_effects
from mccf.models.ridge import ridge_by_group
from mccf.models.trainset import STRANGER, with_stranger
from mccf.storage.files import Arrays

PARTS = ("criteria", "distributions", "tastes", "dates", "attributes", "hidden-layer")
TASTES = ("styles", "audiences", "factors", "habit_styles")
ITEM_PRIOR = 15
_USER_PRIOR = 2
_PERIOD_PRIOR = 15  # in ratings
PERIODS = 48
_TRUST = {"criteria": 0.6, "distributions": 0.6, "tastes": 0.3}
_ROWS_FOR_FULL_TRUST = 1_000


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
class People:
    """The users' side, a row a user. Without history, all of it is 0."""

    features: np.ndarray
    vectors: dict[str, np.ndarray]  # to multiply with the items' of the same name


def period_edges(times: np.ndarray | None) -> np.ndarray:
    seconds = np.empty(0) if times is None else times[~np.isnat(times)].view(np.int64)
    return np.linspace(np.quantile(seconds, 0.01), seconds.max(), PERIODS + 1)[1:-1] if len(seconds) else np.empty(0)


def periods_of(times: np.ndarray | None, edges: np.ndarray, rows: int) -> np.ndarray:
    if times is None or not len(edges):
        return np.full(rows, -1)
    return np.where(np.isnat(times), -1, np.searchsorted(edges, times.view(np.int64)))


def fit_items(rows: Observations, n_items: int, shared: Arrays, seed: int, vectors: Arrays | None = None) -> Arrays:
    """The items' side. Each array's last row is for an unknown item. Taste vectors that are not given are fitted."""
    values = rows.values.astype(float)
    effects, noise, _ = fit_effects(rows.users, rows.items, n_items, values, shared["covariances"])
    counts = np.bincount(rows.items, minlength=n_items)
    shapes = group_sums(_shapes(values, shared), rows.items, n_items) / (counts[:, None] + ITEM_PRIOR)
    regulars = np.bincount(rows.items, np.log(np.bincount(rows.users)[rows.users]), n_items) / (counts + 1)
    side = {"effects": effects, "shapes": shapes, "crowd": np.column_stack([*_amounts(counts), regulars])}
    surprises = _surprises(noise)
    side |= vectors or tastes.fit_item_vectors(rows.users, rows.items, n_items, surprises, seed)
    side["habit_styles"] = side["styles"]
    side["drift"], side["fashion"] = _drift(rows, n_items, surprises)
    side = {name: with_stranger(array) for name, array in side.items()}
    side["crowd"] = thin.raised("item", side["crowd"], shared)
    return side


def describe_people(rows: Observations, n_users: int, side: Arrays, shared: Arrays) -> People:
    """`rows` are all the ratings of users 0 to n_users - 1, some of whom may have none."""
    counts = np.bincount(rows.users, minlength=n_users)
    values = rows.values.astype(float)
    (of_users, _, of_noise) = shared["covariances"]
    blank = np.isnan(values)
    leftover = np.where(blank, 0, values - side["effects"].take(rows.items, axis=0))
    fill_blanks(leftover, blank, of_users + of_noise, 4)
    effects = Shrinkage.between(of_users, of_noise).effects(group_sums(leftover, rows.users, n_users), counts)
    surprises = _surprises(leftover - effects.take(rows.users, axis=0))
    shapes = _shapes(values, shared) - side["shapes"].take(rows.items, axis=0)
    choices = [
        side["effects"][rows.items, 0],
        side["crowd"][rows.items, 0] - shared["usual_crowd"],
        np.abs(surprises) - 0.6,
    ]
    means = group_sums(np.column_stack([shapes, *choices]), rows.users, n_users) / (counts[:, None] + _USER_PRIOR)

    starts = np.append(0, counts.cumsum())
    habits = np.zeros((n_users, tastes.STYLE_SIZE))
    if len(rows.users):
        habits[counts > 0] = tastes.habits(np.unique(starts), side["styles"], rows.items)
    vectors = {
        "styles": ridge_by_group(starts, side["styles"], rows.items, surprises, tastes.STYLE_PENALTY),
        "audiences": habits,
        "factors": ridge_by_group(starts, side["factors"], rows.items, surprises, tastes.USER_PENALTY),
        "habit_styles": habits / np.sqrt(counts[:, None] + 1),
    }
    amounts = thin.raised("user", np.column_stack(_amounts(counts)), shared)
    return People(np.column_stack([effects, means, amounts]), vectors)


def item_features(side: Arrays, items: np.ndarray) -> np.ndarray:
    return np.hstack([side[name].take(items, axis=0) for name in ("effects", "shapes", "crowd")])


def pair_features(
    people: People, users: np.ndarray, items: np.ndarray, periods: np.ndarray, side: Arrays
) -> np.ndarray:
    """The user's, the item's, the tastes', then the date's."""
    matches = [
        np.einsum("ij,ij->i", people.vectors[n].take(users, axis=0), side[n].take(items, axis=0)) for n in TASTES
    ]
    dated = np.where(periods < 0, 0, [side["drift"][items, periods], side["fashion"][periods]])
    return np.column_stack([people.features.take(users, axis=0), item_features(side, items), *matches, *dated]).astype(
        np.float32
    )


def unrated_features(
    people: People, users: np.ndarray, periods: np.ndarray, side: Arrays, expected: np.ndarray
) -> np.ndarray:
    """As `pair_features`, for items without ratings whose attributes predict these effects and shapes."""
    features = pair_features(people, users, np.full(len(users), STRANGER), periods, side)
    start = people.features.shape[1]
    features[:, start : start + expected.shape[1]] = expected
    return features


def trust(shared: Arrays, without: str) -> np.ndarray:
    """A weight for each feature, by the part of the design that it comes from. The many noisy ones get less."""
    return np.array([0 if part == without else _TRUST.get(part, 1) for part in _parts(shared)])


def support(features: np.ndarray) -> np.ndarray:
    """A weight below 1 for each feature that few rows have, such as a history where nearly everyone rates once.

    The head scales every feature to one deviation, which would let those few rows escape its penalty.
    """
    enough = min(_ROWS_FOR_FULL_TRUST, len(features) / 2)
    return np.minimum(np.count_nonzero(features, axis=0) / enough, 1)


def fit_floors(features: np.ndarray, shared: Arrays) -> Arrays:
    """What `shared` needs to serve thin histories, from the features that the head learned from."""
    parts = np.array(_parts(shared))
    of_users = thin.fit_floors("user", features[:, parts == "user amounts"])
    of_items = thin.fit_floors("item", features[:, parts == "item amounts"])
    return of_users | of_items


def new_item_amounts(features: np.ndarray, shared: Arrays) -> np.ndarray:
    """The amounts of history that a new item is given: the mean of those that the head learned from.

    In training, an item with few ratings is one that people pass over, and the head learns that those are rated
    lower. A new item has none only because it is new, which says nothing of how popular it will be.
    """
    return features[:, np.array(_parts(shared)) == "item amounts"].mean(axis=0, dtype=float)


def _parts(shared: Arrays) -> list[str]:
    """For each column of `pair_features`, the part of the design that it comes from."""
    effects = ["", *["criteria"] * (len(shared["tops"]) - 1)]
    shapes = ["distributions"] * len(shared["usual_shapes"])
    user = [*effects, *shapes, "", "", "distributions", *["user amounts"] * 2]
    item = [*effects, *shapes, *["item amounts"] * 3]
    return [*user, *item, *["tastes"] * len(TASTES), "dates", "dates"]


def fit_shared(rows: Observations, n_items: int, overall_cuts: np.ndarray) -> Arrays:
    """The few numbers that are the same for all users and items."""
    values = rows.values.astype(float)
    shared = {"cuts": overall_cuts, "tops": np.fmax.reduce(values, initial=-9)}
    raw = _raw_shapes(values, shared)
    shared["usual_shapes"] = np.nansum(raw, axis=0) / np.maximum((~np.isnan(raw)).sum(axis=0), 1)
    shared["usual_crowd"] = np.log1p(np.bincount(rows.items)[rows.items]).mean(keepdims=True)
    return shared | {"covariances": fit_effects(rows.users, rows.items, n_items, values)[2]}


def _raw_shapes(values: np.ndarray, shared: Arrays) -> np.ndarray:
    """What a mean misses of a distribution: which cuts the overall rating clears, and which criteria get top marks."""
    tops = np.where(np.isnan(values), np.nan, values >= shared["tops"] - 1e-4)[:, 1:]
    return np.hstack([values[:, :1] >= shared["cuts"] - 1e-4, tops])


def _shapes(values: np.ndarray, shared: Arrays) -> np.ndarray:
    shapes = _raw_shapes(values, shared) - shared["usual_shapes"]
    shapes[np.isnan(shapes)] = 0
    return shapes


def _surprises(noise: np.ndarray) -> np.ndarray:
    """How much better a stay was than its effects say. The criteria average out some of the overall rating's noise."""
    return (noise[:, 0] + noise.mean(axis=1)) / 2


def _amounts(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.log1p(counts), counts / (counts + 2)


def _drift(rows: Observations, n_items: int, surprises: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each period, the surprises near it: each item's own, and everyone's."""
    dated = rows.periods >= 0
    if not dated.any():
        return np.zeros((n_items, PERIODS), np.float32), np.zeros(PERIODS)
    cells = rows.items[dated].astype(np.int64) * PERIODS + rows.periods[dated]
    nearness = np.exp(-np.abs(np.subtract.outer(*[np.arange(PERIODS)] * 2)) / 4)
    sums, counts = (
        np.bincount(cells, w, n_items * PERIODS).reshape(-1, PERIODS) @ nearness for w in (surprises[dated], None)
    )
    return (sums / (counts + _PERIOD_PRIOR)).astype(np.float32), sums.sum(axis=0) / (counts.sum(axis=0) + 200)
