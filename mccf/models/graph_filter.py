"""A training-free item-item model for top-N lists."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ratings import Ratings
from mccf.data.scale import to_stars
from mccf.models.base import Estimates, Model, Pairs
from mccf.models.ranking import top_k
from mccf.settings import Settings, setting
from mccf.storage import Arrays

# What the model tries on held-back training rows.
_DAMPINGS = (0.05, 0.2, 0.35)
_RIDGES = (1.5, 3.0, 6.0, 12.0, 24.0)
_TILTS = (-0.15, -0.05, 0.05, 0.2)
_HELD_BACK, _TUNING_SCORES, _TUNING_DEPTH = 1 / 6, 4_000_000, 20
_USER_DAMPING = 0.25
_MOST_LINKS = 8_000_000
_DENSE_ITEMS = 4_000


@dataclass(frozen=True)
class GraphFilterSettings(Settings):
    rank: int = setting(160, "The eigenvectors that are filtered exactly; the rest are filtered to first order", 1, 2_000)
    criteria_share: float = setting(0.5, "The criteria's share of the graph, beside the overall rating's", 0, 1)


class GraphFilter(Model):
    """Smooths a user's ratings over a graph of items, linked by the users and criteria that they share.

    G = sum_c R_c' R_c, where R_c holds criterion c's ratings, damped by each user's and item's degree. A user's
    scores are x G (G + ridge I)^-1: the closed-form ridge of EASE (Steck, WWW 2019), on the criteria-aware
    graph of CA-GF (Park, Yoo and Shin, WWW 2025). The filter is exact on G's top eigenvectors and linear
    on the rest, so no item-by-item inverse is formed. The model picks its ridge, damping and tilt toward
    popular items on rows that it holds back from its training data. It predicts no ratings.

    >>> GraphFilter().fit("demo").recommend("g0001", k=3).columns.tolist()
    ['user', 'rank', 'item', 'score']
    """

    name, label = "graph-filter", "Graph filter"
    Options = GraphFilterSettings
    predicts_ratings = False

    def memory(self, ratings: Ratings) -> float:
        links = min(ratings.n_items**2, 2 * _MOST_LINKS)
        return super().memory(ratings) + 60 * links + 40 * self.settings.rank * ratings.n_items

    def warm_up(self) -> None:
        import scipy.sparse  # noqa: F401

    def learn(self, ratings: Ratings, context: Context) -> Arrays:
        stars = to_stars(np.column_stack([ratings.overall, ratings.criteria_values]), [ratings.scale, *ratings.criteria_scales])
        strengths = np.sqrt(np.where(np.isnan(stars), stars[:, :1], stars) / 5).astype(np.float32)
        damping, ridge, tilt = self._tune(ratings, strengths, context)
        self.diagnostics["chosen"] = {"damping": damping, "ridge": ridge, "tilt": tilt}
        graph = self._graph(ratings, strengths, ~ratings.is_repeat, damping)
        return graph | {"choice": np.array([damping, ridge, tilt])}

    def learn_users(self, ratings: Ratings) -> Arrays:
        return {}

    def score_items(self, users: np.ndarray) -> np.ndarray:
        known, (damping, ridge, tilt) = self.known, self.arrays["choice"]
        owner, rows = known.history(users)
        strengths = np.sqrt(to_stars(known.rated_overall[rows], known.scale) / 5)
        signals = _signals(self.arrays, len(users), owner, known.rated_items[rows], strengths, damping)
        return _lean(self.arrays, _filtered(self.arrays, *signals, ridge), damping + tilt)

    def estimate(self, pairs: Pairs) -> Estimates:
        users, position = np.unique(pairs.users, return_inverse=True)
        scores, size = np.zeros(len(pairs)), max(1, _TUNING_SCORES // self.known.n_items)
        for start in range(0, len(users), size):
            chosen = np.flatnonzero((position // size == start // size) & (pairs.items >= 0))
            scores[chosen] = self.score_items(users[start : start + size])[position[chosen] - start, pairs.items[chosen]]
        return Estimates(scores)

    def _graph(self, ratings: Ratings, strengths: np.ndarray, rows: np.ndarray, damping: float) -> Arrays:
        from scipy import sparse

        n_items, (criteria, share) = ratings.n_items, (len(ratings.criteria), self.settings.criteria_share)
        degrees = np.bincount(ratings.items[rows], minlength=n_items) + 1.0
        user_degrees = np.bincount(ratings.users[rows], minlength=ratings.n_users)
        rows = rows & (user_degrees[ratings.users] > 1)  # one rating links no two items
        items, (distinct, users) = ratings.items[rows], np.unique(ratings.users[rows], return_inverse=True)
        weights = user_degrees[ratings.users[rows]] ** -_USER_DAMPING * degrees[items] ** -damping
        shares = [1 - share, *[share / criteria] * criteria] if criteria else [1]
        stacked = sparse.vstack(
            [
                sparse.csr_array((column[rows] * weights * np.sqrt(part), (users, items)), (len(distinct), n_items), np.float32)
                for column, part in zip(strengths.T, shares, strict=True)
            ],
            "csr",
        )
        links = _strongest_links(stacked)
        # In units of a typical rated item's link to itself, so that one range of ridges suits any data.
        links /= np.float32(np.average(links.diagonal(), weights=degrees) or 1)
        matrix = links.toarray() if n_items <= _DENSE_ITEMS else links
        basis = np.random.default_rng(self.seed).standard_normal((n_items, min(self.settings.rank, n_items)), np.float32)
        for _ in range(4):
            basis = np.linalg.qr(matrix @ basis)[0]
        values, rotation = np.linalg.eigh(basis.T @ (matrix @ basis))
        spectrum = {"vectors": basis @ rotation, "values": np.maximum(values, 0), "degrees": degrees}
        return spectrum | {"links": links.data, "link_items": links.indices, "link_starts": links.indptr}

    def _tune(self, ratings: Ratings, strengths: np.ndarray, context: Context) -> tuple[float, float, float]:
        """The best damping, ridge and tilt by the discounted gain of held-back ratings in each user's list."""
        from scipy.ndimage import gaussian_filter

        random = np.random.default_rng(self.seed)
        distinct = ~ratings.is_repeat
        held = distinct & (random.random(len(ratings)) < _HELD_BACK)
        kept = distinct & ~held
        testable = np.intersect1d(ratings.users[held], ratings.users[kept])
        if len(testable) < 30:
            return _DAMPINGS[1], _RIDGES[2], _TILTS[1]
        users = np.sort(random.permutation(testable)[: max(200, _TUNING_SCORES // ratings.n_items)])
        owner, theirs = np.searchsorted(users, ratings.users), np.isin(ratings.users, users)
        known, wanted = kept & theirs, held & theirs
        gains = np.zeros((len(users), ratings.n_items), np.float32)
        gains[owner[wanted], ratings.items[wanted]] = strengths[wanted, 0] ** 2 / np.bincount(owner[wanted])[owner[wanted]]

        quality = np.zeros((len(_DAMPINGS), len(_RIDGES), len(_TILTS)))
        for d, damping in enumerate(_DAMPINGS):
            context.report(Progress(0.85 * d / len(_DAMPINGS), "tuning"))
            graph = self._graph(ratings, strengths, kept, damping)
            signals = _signals(graph, len(users), owner[known], ratings.items[known], strengths[known, 0], damping)
            for r, ridge in enumerate(_RIDGES):
                filtered = _filtered(graph, *signals, ridge)
                filtered[owner[known], ratings.items[known]] = -np.inf
                for t, tilt in enumerate(_TILTS):
                    rows, ranks, items, _ = top_k(_lean(graph, filtered, damping + tilt), _TUNING_DEPTH, np.arange(ratings.n_items))
                    quality[d, r, t] = gains[rows, items] @ (1 / np.log2(ranks + 1))
        # Neighbouring settings vouch for each other, so that one lucky cell does not win.
        return list(product(_DAMPINGS, _RIDGES, _TILTS))[np.argmax(gaussian_filter(quality, 0.6, mode="nearest"))]


def _strongest_links(stacked: Any) -> Any:
    """R'R, a block of items at a time. Past the budget, each item keeps only its strongest links."""
    from scipy import sparse

    n_items, by_item = stacked.shape[1], stacked.T.tocsr()
    most, size, blocks = max(_MOST_LINKS // n_items, 20), max(1, 2 * _MOST_LINKS // n_items), []
    for start in range(0, n_items, size):
        block = by_item[start : start + size] @ stacked
        for row in np.flatnonzero(np.diff(block.indptr) > most):
            values = block.data[block.indptr[row] : block.indptr[row + 1]]
            values[np.argpartition(values, -most)[:-most]] = 0
        block.eliminate_zeros()
        blocks.append(block.copy())  # a copy lets go of the pruned entries' memory
    links = sparse.vstack(blocks, "csr")
    return links.maximum(links.T).tocsr()


def _signals(graph: Arrays, n_users: int, owner: np.ndarray, items: np.ndarray, strengths: np.ndarray, damping: float) -> tuple[np.ndarray, np.ndarray]:
    """The users' ratings x, as x G and in the eigenvectors' coordinates."""
    from scipy.sparse import csr_array

    n_items = len(graph["degrees"])
    ratings = csr_array((strengths * graph["degrees"][items] ** -damping, (owner, items)), (n_users, n_items), np.float32)
    links = csr_array((graph["links"], graph["link_items"], graph["link_starts"]), (n_items, n_items))
    return (ratings @ links).toarray(), ratings @ graph["vectors"]


def _filtered(graph: Arrays, linked: np.ndarray, coordinates: np.ndarray, ridge: float) -> np.ndarray:
    values = graph["values"]
    slope = np.float32(1 / (ridge + values[0] / 2))
    correction = (values / (values + ridge) - slope * values).astype(np.float32)
    return slope * linked + (coordinates * correction) @ graph["vectors"].T


def _lean(graph: Arrays, filtered: np.ndarray, power: float) -> np.ndarray:
    """Undo the damping. A little popularity orders what the graph doesn't reach, and all of a stranger's list."""
    degrees = graph["degrees"]
    return filtered * (degrees**power).astype(np.float32) + (0.002 * degrees / degrees.max()).astype(np.float32)
