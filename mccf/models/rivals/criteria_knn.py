"""User-based nearest neighbours, with distances measured over the overall rating and every criterion."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mccf.compiled import inner, jit
from mccf.context import Context
from mccf.data.ratings import Ratings
from mccf.messages import Message
from mccf.models.base import BuiltIn, State
from mccf.models.estimator import Estimates, Pairs
from mccf.models.rivals.centring import as_overall, centred, centring_of, refit_biases
from mccf.models.trainset import COLD, with_cold_row
from mccf.settings import Settings, setting

DISTANCES = ("manhattan", "euclidean", "chebyshev")
_MANHATTAN = DISTANCES.index("manhattan")
_CHEBYSHEV = DISTANCES.index("chebyshev")
_BIAS_SWEEPS = 10
_SECONDS_PER_COMPARISON = 5e-9  # of two raters on one column of one item


@dataclass(frozen=True)
class CriteriaKnnSettings(Settings):
    """The settings of `criteria-knn`."""

    k: int = setting(60, "The most neighbours in one prediction", 1, label="Most neighbours", search=(10, 300))
    distance: str = setting("euclidean", "Between two ratings of one item", choices=DISTANCES, search=list(DISTANCES))
    centred: bool = setting(True, "Compare ratings after taking away each user's biases", search=[True, False])
    amplification: float = setting(3.0, "Similarities are raised to this power", 0, 20, search=(1.0, 8.0))
    shrinkage: float = setting(10.0, "Shrinks similarities that rest on few common items", search=(1.0, 100.0))
    damping: float = setting(0.3, "The weight of the baseline, as one more neighbour", search=(0.01, 3.0))
    user_penalty: float = setting(3.0, "Shrinks the users' biases", 1e-6, search=(0.5, 30.0))
    item_penalty: float = setting(5.0, "Shrinks the items' biases", 1e-6, search=(0.5, 50.0))


class _Rows(NamedTuple):
    """Ratings grouped by user or by item, as in a CSR matrix."""

    starts: np.ndarray
    others: np.ndarray  # each rating's item if they are grouped by user, or else its user
    profiles: np.ndarray  # the vectors that distances are measured on, with NaN for a blank
    residuals: np.ndarray  # the overall rating less the baseline

    def stored(self) -> State:
        """Return the arrays to keep. Blanks get a mask, since a NaN would be taken for a fit that diverged."""
        return {
            "starts": self.starts,
            "others": self.others,
            "profiles": np.nan_to_num(self.profiles),
            "surprises": self.residuals,
            "blank": np.isnan(self.profiles),
        }

    @classmethod
    def restore(cls, state: State) -> "_Rows":
        """Make the rows that `stored` described."""
        profiles = np.where(state["blank"], np.nan, state["profiles"])
        return cls(state["starts"], state["others"], np.ascontiguousarray(profiles), state["surprises"])

    def by_item(self, n_items: int) -> "_Rows":
        """Regroup rows that are grouped by user."""
        users = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        order = np.argsort(self.others, kind="stable")
        starts = np.searchsorted(self.others[order], np.arange(n_items + 1))
        return _Rows(starts, users[order], self.profiles[order], self.residuals[order])


class _Options(NamedTuple):
    """The settings that the compiled loops read."""

    k: int
    distance: int
    amplification: float
    shrinkage: float
    damping: float


class CriteriaKnn(BuiltIn):
    """The baseline, plus the residuals of the k raters of the item who are nearest to the user over all criteria.

    d_uv is the mean, over the n items that both rated, of the distance between their vectors of overall and criteria
    ratings, and s_uv = n / (n + shrinkage) / (1 + d_uv)^amplification. Then
    r = b_ui + sum_v s_uv (r_vi - b_vi) / (damping + sum_v s_uv). A user's similarities are computed when asked for.

    Adomavicius and Kwon, "New recommendation techniques for multicriteria rating systems", IEEE Intelligent Systems
    2007. Their similarity is that with centred=False, amplification=1 and shrinkage=0, except that a distance here is
    a mean over the criteria that both users rated, not a sum. The baseline b takes the place of each user's mean.

    >>> len(CriteriaKnn(k=20).fit("demo").recommend("g0001", k=5))
    5
    """

    name = "criteria-knn"
    label = "Criteria KNN"
    Options = CriteriaKnnSettings
    needs_criteria = True
    takes_new_users = True

    def _memory(self, ratings: Ratings) -> float:
        return super()._memory(ratings) + 48 * len(ratings) * (2 + len(ratings.criteria))

    def _seconds(self, ratings: Ratings) -> float:
        # The fit itself is quick. This is the time to find every user's neighbours.
        n_rater_pairs = np.square(np.bincount(ratings.items), dtype=float).sum()
        return _SECONDS_PER_COMPARISON * n_rater_pairs * (1 + len(ratings.criteria))

    def _why_slow(self, ratings: Ratings) -> str:
        most_raters = np.bincount(ratings.items).max()
        return Message(
            f"It compares every two raters of an item, and one item has {most_raters:,}.",
            "Keep fewer users, or use tensor.",
        )

    def _warm_up(self) -> None:
        codes = np.zeros(1, np.int64)
        rows = _Rows(np.arange(2), codes, np.zeros((1, 1)), np.zeros(1))
        _pair_offsets(codes, codes, rows, rows, 1, self._options())
        _catalogue_offsets(codes, rows, rows, rows, self._options())

    def learn(self, ratings: Ratings, context: Context) -> State:
        centring = centring_of(ratings)
        users, items, table = _without_repeats(ratings, centred(ratings, centring))
        residuals = np.asfortranarray(np.nan_to_num(table))
        is_rated = np.asfortranarray(~np.isnan(table), float)
        user_biases = np.zeros((ratings.n_users, table.shape[1]))
        item_biases = np.zeros((ratings.n_items, table.shape[1]))
        for _ in range(_BIAS_SWEEPS):
            refit_biases(item_biases, items, residuals, is_rated, self.settings.item_penalty)
            refit_biases(user_biases, users, residuals, is_rated, self.settings.user_penalty)
        self.arrays = {"centring": centring, "item_biases": with_cold_row(item_biases)}
        return self.arrays | {"raters": self._describe_users(ratings)}

    def _learn_users(self, ratings: Ratings) -> State:
        return {"newcomers": self._describe_users(ratings)}

    def _without_users(self, is_kept: np.ndarray) -> State:
        raters = self.arrays["raters"]
        sizes = np.diff(raters["rows"]["starts"])
        rows = {name: array[np.repeat(is_kept, sizes)] for name, array in raters["rows"].items() if name != "starts"}
        rows["starts"] = np.append(0, sizes[is_kept].cumsum())
        return {"raters": {"biases": raters["biases"][np.append(is_kept, True)], "rows": rows}}

    def _describe_users(self, ratings: Ratings) -> State:
        """Return the users' biases, given the items', and their ratings as stored `_Rows`."""
        users, items, table = _without_repeats(ratings, centred(ratings, self.arrays["centring"]))
        residuals = np.nan_to_num(table - self.arrays["item_biases"][items])
        biases = np.zeros((ratings.n_users, table.shape[1]))
        refit_biases(biases, users, residuals, ~np.isnan(table), self.settings.user_penalty)
        profiles = table - biases[users] if self.settings.centred else table
        starts = np.searchsorted(users, np.arange(ratings.n_users + 1))
        rows = _Rows(starts, items, profiles, residuals[:, 0].copy())
        return {"biases": with_cold_row(biases[:, 0]), "rows": rows.stored()}

    def _rebuild(self) -> None:
        # Neighbours are always the training users. The users who are asked about may be newcomers instead.
        raters = self.arrays["raters"]
        queried = self.arrays.get("newcomers") or raters
        self._user_biases = queried["biases"]
        self._queries = _Rows.restore(queried["rows"])
        self._by_user = _Rows.restore(raters["rows"])
        self._by_item = self._by_user.by_item(self.trainset.n_items)

    def estimate(self, pairs: Pairs) -> Estimates:
        known = np.flatnonzero((pairs.users != COLD) & (pairs.items != COLD))
        known = known[np.argsort(pairs.users[known], kind="stable")]
        users = pairs.users[known].astype(np.int64)
        items = pairs.items[known].astype(np.int64)
        n_raters = len(self._by_user.starts) - 1
        values = self._user_biases[pairs.users] + self.arrays["item_biases"][pairs.items, 0]
        values[known] += _pair_offsets(users, items, self._queries, self._by_item, n_raters, self._options())
        return Estimates(as_overall(values, self.arrays["centring"]))

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        is_known = users != COLD
        known_users = users[is_known].astype(np.int64)
        offsets = _catalogue_offsets(known_users, self._queries, self._by_item, self._by_user, self._options())
        values = self._user_biases[users, None] + self.arrays["item_biases"][:-1, 0]
        values[is_known] += offsets
        return as_overall(values, self.arrays["centring"])

    def _options(self) -> _Options:
        settings = self.settings
        distance = DISTANCES.index(settings.distance)
        return _Options(settings.k, distance, settings.amplification, settings.shrinkage, settings.damping)


def _without_repeats(ratings: Ratings, table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the users, items and table, with the mean in place of one user's several ratings of an item."""
    is_first = ~ratings.is_repeat
    if not is_first.all():
        table = pd.DataFrame(table).groupby(is_first.cumsum()).mean().to_numpy()
    users = ratings.users[is_first].astype(np.int64)
    items = ratings.items[is_first].astype(np.int64)
    return users, items, table


@inner
def _distance(ours: np.ndarray, row: int, theirs: np.ndarray, their_row: int, kind: int) -> float:
    """Return the distance of two profiles over the columns that both have, which always hold the overall rating."""
    total = 0.0
    n_columns = 0
    for column in range(ours.shape[1]):
        gap = abs(ours[row, column] - theirs[their_row, column])
        if np.isnan(gap):
            continue
        n_columns += 1
        if kind == _CHEBYSHEV:
            total = max(total, gap)
        elif kind == _MANHATTAN:
            total += gap
        else:
            total += gap * gap
    if kind == _CHEBYSHEV:
        return total
    if kind == _MANHATTAN:
        return total / n_columns
    return np.sqrt(total / n_columns)


@inner
def _find_neighbours(
    user: int, queries: _Rows, by_item: _Rows, kind: int, distance_sums: np.ndarray, common_items: np.ndarray
) -> list:
    """Return the raters who share an item with the user, and add to their entries in the two arrays, which were 0."""
    neighbours = []
    for row in range(queries.starts[user], queries.starts[user + 1]):
        item = queries.others[row]
        for their_row in range(by_item.starts[item], by_item.starts[item + 1]):
            rater = by_item.others[their_row]
            if not common_items[rater]:
                neighbours.append(rater)
            common_items[rater] += 1
            distance_sums[rater] += _distance(queries.profiles, row, by_item.profiles, their_row, kind)
    return neighbours


@inner
def _similarities(
    raters: np.ndarray, distance_sums: np.ndarray, common_items: np.ndarray, options: _Options
) -> np.ndarray:
    """Return each rater's similarity to the user whose neighbours were last found."""
    similarities = np.zeros(len(raters))
    for position in range(len(raters)):
        rater = raters[position]
        n_common = common_items[rater]
        if n_common > 0:
            closeness = (1 + distance_sums[rater] / n_common) ** -options.amplification
            support = n_common / (n_common + options.shrinkage)
            # Rounding must not decide between neighbours who are equally near.
            similarities[position] = np.float32(support * closeness)
    return similarities


@inner
def _reset(neighbours: list, distance_sums: np.ndarray, common_items: np.ndarray) -> None:
    for rater in neighbours:
        distance_sums[rater] = 0
        common_items[rater] = 0


@jit
def _pair_offsets(
    users: np.ndarray, items: np.ndarray, queries: _Rows, by_item: _Rows, n_raters: int, options: _Options
) -> np.ndarray:
    """Return what the neighbours add to the baseline, for pairs sorted by user. A tie goes to the lower id."""
    offsets = np.zeros(len(users))
    distance_sums = np.zeros(n_raters)
    common_items = np.zeros(n_raters)
    neighbours = [0][:0]  # empty, with a type that Numba can infer
    for pair in range(len(users)):
        user = users[pair]
        if pair == 0 or user != users[pair - 1]:
            _reset(neighbours, distance_sums, common_items)
            neighbours = _find_neighbours(user, queries, by_item, options.distance, distance_sums, common_items)
        start = by_item.starts[items[pair]]
        end = by_item.starts[items[pair] + 1]
        similarities = _similarities(by_item.others[start:end], distance_sums, common_items, options)
        total_weight = options.damping
        for nearest in np.argsort(-similarities, kind="mergesort")[: options.k]:
            offsets[pair] += similarities[nearest] * by_item.residuals[start + nearest]
            total_weight += similarities[nearest]
        if total_weight:
            offsets[pair] /= total_weight
    return offsets


@jit
def _catalogue_offsets(
    users: np.ndarray, queries: _Rows, by_item: _Rows, by_user: _Rows, options: _Options
) -> np.ndarray:
    """Return what the neighbours add to the baseline, for each user and every item.

    Neighbours come nearest first, and an item counts the first k of them who rated it.
    """
    n_items = len(by_item.starts) - 1
    n_raters = len(by_user.starts) - 1
    offsets = np.zeros((len(users), n_items))
    distance_sums = np.zeros(n_raters)
    common_items = np.zeros(n_raters)
    for position, user in enumerate(users):
        neighbours = _find_neighbours(user, queries, by_item, options.distance, distance_sums, common_items)
        raters = np.nonzero(common_items)[0]
        similarities = _similarities(raters, distance_sums, common_items, options)
        _reset(neighbours, distance_sums, common_items)

        n_counted = np.zeros(n_items)
        total_weights = np.zeros(n_items)
        for nearest in np.argsort(-similarities, kind="mergesort"):
            rater = raters[nearest]
            for row in range(by_user.starts[rater], by_user.starts[rater + 1]):
                item = by_user.others[row]
                if n_counted[item] < options.k:
                    n_counted[item] += 1
                    total_weights[item] += similarities[nearest]
                    offsets[position, item] += similarities[nearest] * by_user.residuals[row]
        for item in range(n_items):
            if total_weights[item]:
                offsets[position, item] /= options.damping + total_weights[item]
    return offsets
