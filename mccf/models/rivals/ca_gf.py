"""CA-GF, which filters each of a user's ratings over one graph of items, with no training."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from mccf.context import Context
from mccf.data.ratings import Ratings
from mccf.data.scale import to_stars
from mccf.errors import check_choice
from mccf.models.base import BuiltIn, State
from mccf.models.estimator import Estimates, Pairs
from mccf.models.scoring import scores_of_pairs
from mccf.settings import Settings, setting

_FILTERS = ("linear", "inward", "outward")
_YAHOO_FILTERS = "inward outward outward inward linear"
_DENSE_FROM = 0.05  # the share of pairs of items that are linked


@dataclass(frozen=True)
class CaGfSettings(Settings):
    """The settings of `ca-gf`. The defaults are its authors' for Yahoo! Movies."""

    filters: str = setting(
        _YAHOO_FILTERS,
        "For the overall rating and then each criterion: linear (Q), inward (Q²) or outward (2Q − Q²). It repeats",
        search=[_YAHOO_FILTERS, *_FILTERS, "linear inward", "linear outward", "inward outward"],
    )
    linear_power: float = setting(1.0, "To which the graph's entries are raised, for Q", 0.01, 10, search=(0.1, 2.0))
    outward_power: float = setting(1.05, "The same for 2Q − Q²", 0.01, 10, search=(0.3, 2.0))
    inward_power: float = setting(1.8, "The same for Q²", 0.01, 10, search=(0.1, 2.0))

    def __post_init__(self) -> None:
        for name in self.filter_names or [""]:
            check_choice("ca-gf filter", name, _FILTERS)

    @property
    def filter_names(self) -> list[str]:
        return self.filters.replace(",", " ").split()


class CaGf(BuiltIn):
    """Each rating's row of the user is filtered over the item graph, and weighted by what the user cares about.

    N stacks the rating matrices, each entry divided by the roots of its row's and column's sums. Q is N'N with each
    entry raised to a power. K has each user's sum of each rating, and C = K'K, both with rows scaled to 1. A score
    is sum_c (KC)_uc r_uc f_c(Q). It predicts no ratings, and a cold user's list is by popularity.

    Park, Yoo and Shin, "Criteria-aware graph filtering", WWW 2025.

    >>> CaGf().fit("demo").recommend("g0001", k=3).columns.tolist()
    ['user', 'rank', 'item', 'score']
    """

    name = "ca-gf"
    label = "CA-GF"
    Options = CaGfSettings
    predicts_ratings = False
    takes_new_users = True

    def _memory(self, ratings: Ratings) -> float:
        n_links = min(np.square(np.diff(ratings.user_starts), dtype=float).sum(), ratings.n_items**2)
        return super()._memory(ratings) + 40 * min(n_links / _DENSE_FROM, ratings.n_items**2, 10 * n_links)

    def _warm_up(self) -> None:
        import scipy.sparse  # noqa: F401

    def learn(self, ratings: Ratings, context: Context) -> State:
        from scipy import sparse

        self.arrays = self._learn_users(ratings)
        matrices = self._matrices(np.arange(ratings.n_users))
        stacked = sparse.vstack(matrices, format="csr")
        by_row, by_column = (sparse.diags_array(_inverse(stacked.sum(axis=axis)) ** 0.5) for axis in (1, 0))
        normalised = by_row @ stacked @ by_column
        graph = (normalised.T @ normalised).tocsr().astype(np.float32)
        shares = _rating_shares(matrices)
        agreement = shares.T @ shares
        agreement *= _inverse(agreement.sum(axis=1))[:, None]
        links = {"data": graph.data, "indices": graph.indices, "indptr": graph.indptr}
        return self.arrays | {"graph": links, "agreement": agreement}

    def _learn_users(self, ratings: Ratings) -> State:
        """Keep each row's ratings in stars. A blank is 0, and so is a rating that a later one has replaced."""
        table = np.column_stack([ratings.overall, ratings.criteria_values])
        stars = np.nan_to_num(to_stars(table, [ratings.scale, *ratings.criteria_scales])).astype(np.float32)
        stars[np.roll(ratings.is_repeat, -1)] = 0
        return {"stars": stars}

    def _without_users(self, is_kept: np.ndarray) -> State:
        return {"stars": self.arrays["stars"][np.repeat(is_kept, np.diff(self.trainset.user_starts))]}

    def _rebuild(self) -> None:
        from scipy.sparse import csr_array

        links = self.arrays["graph"]
        if getattr(self, "_links", None) is links:  # a copy for other users
            return
        self._links = links
        self._graphs: dict[str, Any] = {}
        n_items = len(links["indptr"]) - 1
        for name in set(self.settings.filter_names):
            entries = links["data"] ** np.float32(getattr(self.settings, f"{name}_power"))
            graph = csr_array((entries, links["indices"], links["indptr"]), (n_items, n_items))
            self._graphs[name] = graph.toarray() if graph.nnz > _DENSE_FROM * n_items**2 else graph

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        matrices = self._matrices(users)
        weights = (_rating_shares(matrices) @ self.arrays["agreement"]).astype(np.float32)
        signals: dict[str, Any] = {}  # the ratings that share a filter go through it together
        for matrix, column, name in zip(matrices, weights.T, cycle(self.settings.filter_names), strict=False):
            signals[name] = signals.get(name, 0) + matrix.multiply(column[:, None]).tocsr()

        scores = np.zeros((len(users), self.trainset.n_items), np.float32)
        for name, signal in signals.items():
            graph = self._graphs[name]
            once = signal @ graph
            once = once if isinstance(once, np.ndarray) else once.toarray()
            if name == "linear":
                scores += once
            else:
                twice = once @ graph
                scores += twice if name == "inward" else 2 * once - twice
        return scores

    def estimate(self, pairs: Pairs) -> Estimates:
        return Estimates(scores_of_pairs(self, pairs))

    def _matrices(self, users: np.ndarray) -> list[Any]:
        """Return these users' rows of each rating matrix."""
        from scipy.sparse import csr_array

        positions, rows = self.trainset.history(users)
        cells = positions, self.trainset.rated_items[rows]
        shape = len(users), self.trainset.n_items
        return [csr_array((column, cells), shape) for column in self.arrays["stars"][rows].T]


def _rating_shares(matrices: list[Any]) -> np.ndarray:
    sums = np.column_stack([matrix.sum(axis=1) for matrix in matrices])
    return sums * _inverse(sums.sum(axis=1))[:, None]


def _inverse(sums: np.ndarray) -> np.ndarray:
    return np.divide(1, sums, out=np.zeros(len(sums)), where=sums > 0)
