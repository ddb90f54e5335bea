"""The graph filter as a method, and how it picks its own settings."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ratings import Ratings
from mccf.models.base import BuiltIn, State
from mccf.models.estimates import Estimates, Pairs
from mccf.models.scoring import scores_of_pairs
from mccf.ranking import top_k
from mccf.settings import Settings, setting

if TYPE_CHECKING:
    from mccf.models.graph_filter.graph import Graph
    from mccf.models.graph_filter.scorer import Scorer

# What the model tries on held-back training rows.
_DAMPINGS = (0.05, 0.2, 0.35)
_RIDGES = (1.5, 3.0, 6.0, 12.0, 24.0)
_TILTS = (-0.15, -0.05, 0.05, 0.2)
_NEARLY_BEST = 0.015
_HELD_BACK = 1 / 6
_TUNING_SCORES = 4_000_000
_TUNING_DEPTH = 20
_FEWEST_TUNING_USERS = 30


@dataclass(frozen=True)
class GraphFilterSettings(Settings):
    rank: int = setting(
        160,
        "The eigenvectors that are filtered exactly; the rest are filtered to first order",
        1,
        2_000,
        search=(16, 320),
    )
    criteria_share: float = setting(
        0.5, "The criteria's share of the graph, beside the overall rating's", 0, 1, search=(0, 1)
    )


class GraphFilter(BuiltIn):
    """Smooths a user's ratings over a graph of items, linked by the users and criteria that they share.

    G = sum_c R_c' R_c, where R_c holds criterion c's ratings, damped by each user's and item's degree. A user's
    scores are x B + sqrt(x^2 max(B, 0)^2), with B = G (G + ridge I)^-1: the closed-form ridge of EASE (Steck,
    WWW 2019), on the criteria-aware graph of CA-GF (Park, Yoo and Shin, WWW 2025). The second term, with
    squares taken entry by entry, lets one strong link count for more than many weak ones. B is exact on G's top
    eigenvectors and linear on the rest, so no item-by-item inverse is formed. The model picks its ridge, damping and
    tilt toward popular items on rows that it holds back from its training data. It predicts no ratings.

    >>> GraphFilter().fit("demo").recommend("g0001", k=3).columns.tolist()
    ['user', 'rank', 'item', 'score']
    """

    name = "graph-filter"
    label = "Graph filter"
    Options = GraphFilterSettings
    predicts_ratings = False
    takes_new_users = True
    takes_new_ratings = True
    _scorer: "Scorer"

    def _memory(self, ratings: Ratings) -> float:
        return super()._memory(ratings) + graph_memory(ratings.n_items, self.settings.rank)

    def _warm_up(self) -> None:
        import scipy.sparse  # noqa: F401

    def learn(self, ratings: Ratings, context: Context) -> State:
        from mccf.models.graph_filter.graph import Graph, Weighting, sparse_arrays

        def build(rows: np.ndarray, damping: float) -> Graph:
            weighting = Weighting(self.settings.criteria_share, damping)
            return Graph.build(ratings, rows, weighting, self.settings.rank, self.seed)

        damping, ridge, tilt = self._tune(ratings, build, context)
        self.diagnostics["chosen"] = {"damping": damping, "ridge": ridge, "tilt": tilt}
        graph = build(~ratings.is_repeat, damping)
        return graph.stored() | {
            "peaks": sparse_arrays(graph.squared_peaks([ridge])[0]),
            "choice": np.array([damping, ridge, tilt]),
        }

    def _update(self, ratings: Ratings, previous: np.ndarray) -> State:
        from mccf.models.graph_filter.graph import Graph, Weighting, sparse_arrays, sparse_matrix

        damping, ridge, _ = self.arrays["choice"].tolist()
        graph = Graph.restore(self.arrays).extended(ratings, previous, Weighting(self.settings.criteria_share, damping))
        peaks = graph.extended_peaks(sparse_matrix(self.arrays["peaks"]), previous, ridge)
        return graph.stored() | {"peaks": sparse_arrays(peaks)}

    def _rebuild(self) -> None:
        from mccf.models.graph_filter.graph import Graph, sparse_matrix
        from mccf.models.graph_filter.scorer import Scorer

        # A copy for other users has the same graph, and keeps the tables that were made from it.
        if not hasattr(self, "_scorer") or self._scorer.graph.vectors is not self.arrays["vectors"]:
            peaks = sparse_matrix(self.arrays["peaks"])
            self._scorer = Scorer(Graph.restore(self.arrays), peaks, *self.arrays["choice"].tolist())

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        from mccf.models.graph_filter.graph import strengths_of

        known = self.trainset
        owner, rows = known.history(users)
        strengths = strengths_of(known.rated_overall[rows], known.scale)
        return self._scorer.scores(len(users), owner, known.rated_items[rows], strengths)

    def estimate(self, pairs: Pairs) -> Estimates:
        return Estimates(scores_of_pairs(self, pairs))

    def _tune(
        self, ratings: Ratings, build: Callable[[np.ndarray, float], "Graph"], context: Context
    ) -> tuple[float, float, float]:
        """The best damping, ridge and tilt by the discounted gain of held-back ratings in each user's list."""
        from mccf.models.graph_filter.graph import strengths_of

        random = np.random.default_rng(self.seed)
        distinct = ~ratings.is_repeat
        held = distinct & (random.random(len(ratings)) < _HELD_BACK)
        kept = distinct & ~held
        testable = np.intersect1d(ratings.users[held], ratings.users[kept])
        if len(testable) < _FEWEST_TUNING_USERS:
            return _DAMPINGS[1], _RIDGES[2], _TILTS[1]
        users = np.sort(random.permutation(testable)[: max(200, _TUNING_SCORES // ratings.n_items)])
        owner = np.searchsorted(users, ratings.users)
        theirs = np.isin(ratings.users, users)
        known = kept & theirs
        wanted = held & theirs
        strengths = strengths_of(ratings.overall, ratings.scale)
        gains = np.zeros(len(ratings))
        gains[wanted] = strengths[wanted] ** 2 / np.bincount(owner[wanted])[owner[wanted]]
        size = max(16, _TUNING_SCORES // ratings.n_items)

        def quality_of(graph: "Graph", damping: float, start: int) -> np.ndarray:
            """For each ridge and tilt, over one block of the users."""
            n_users = min(size, len(users) - start)
            in_block = (owner >= start) & (owner < start + n_users)
            given = known & in_block
            hidden = wanted & in_block
            rated = owner[given] - start, ratings.items[given]
            worth = np.zeros((n_users, ratings.n_items), np.float32)
            worth[owner[hidden] - start, ratings.items[hidden]] = gains[hidden]
            signal = graph.signal(n_users, *rated, strengths[given], damping)
            # Only the peaks of the items that these users have rated are ever read.
            sources = np.unique(ratings.items[given])
            signal = replace(signal, squares=signal.squares[:, sources])
            found = np.zeros((len(_RIDGES), len(_TILTS)))
            for r, (ridge, peaks) in enumerate(zip(_RIDGES, graph.squared_peaks(_RIDGES, sources), strict=True)):
                filtered = signal.filtered(ridge, peaks)
                filtered[rated] = -np.inf
                for t, tilt in enumerate(_TILTS):
                    scores = graph.lean(filtered, damping + tilt)
                    rows, ranks, items, _ = top_k(scores, _TUNING_DEPTH, np.arange(ratings.n_items))
                    found[r, t] = worth[rows, items] @ (1 / np.log2(ranks + 1))
            return found

        quality = np.zeros((len(_DAMPINGS), len(_RIDGES), len(_TILTS)))
        for d, damping in enumerate(_DAMPINGS):
            context.report(Progress(0.85 * d / len(_DAMPINGS), "tuning"))
            graph = build(kept, damping)
            quality[d] = sum(quality_of(graph, damping, start) for start in range(0, len(users), size))
        # The centre of the nearly best settings, so that one lucky cell does not decide.
        weights = np.exp((quality / (quality.max() or 1) - 1) / _NEARLY_BEST).ravel()
        damping, log_ridge, tilt = np.average(list(product(_DAMPINGS, np.log(_RIDGES), _TILTS)), 0, weights).tolist()
        return damping, math.exp(log_ridge), tilt


def graph_memory(n_items: int, rank: int) -> float:
    links = min(n_items**2, 400 * n_items + 8e6)
    return 60 * links + 40 * rank * n_items
