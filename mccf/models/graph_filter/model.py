"""The graph filter as a method. It imports the graph inside functions, because SciPy is slow to load."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mccf.context import Context
from mccf.data.ratings import Ratings
from mccf.models.base import BuiltIn, State
from mccf.models.estimator import Estimates, Pairs
from mccf.models.scoring import scores_of_pairs
from mccf.settings import Settings, setting

if TYPE_CHECKING:
    from mccf.models.graph_filter.graph import Scorer


@dataclass(frozen=True)
class GraphFilterSettings(Settings):
    """The settings of `graph-filter`."""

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
        """Choose the damping, ridge and tilt, then build the graph from all rows."""
        from mccf.models.graph_filter.graph import Graph, Weighting, sparse_arrays
        from mccf.models.graph_filter.tuning import tune

        def build_graph(rows: np.ndarray, damping: float) -> Graph:
            weighting = Weighting(self.settings.criteria_share, damping)
            return Graph.build(ratings, rows, weighting, self.settings.rank, self.seed)

        damping, ridge, tilt = tune(ratings, build_graph, self.seed, context)
        self.diagnostics["chosen"] = {"damping": damping, "ridge": ridge, "tilt": tilt}
        graph = build_graph(~ratings.is_repeat, damping)
        (peaks,) = graph.squared_peaks([ridge])
        return graph.stored() | {"peaks": sparse_arrays(peaks), "choice": np.array([damping, ridge, tilt])}

    def _update(self, ratings: Ratings, previous: np.ndarray) -> State:
        from mccf.models.graph_filter.graph import Graph, Weighting, sparse_arrays, sparse_matrix

        damping, ridge, _ = self.arrays["choice"].tolist()
        weighting = Weighting(self.settings.criteria_share, damping)
        graph = Graph.restore(self.arrays).extended(ratings, previous, weighting)
        peaks = graph.extended_peaks(sparse_matrix(self.arrays["peaks"]), previous, ridge)
        return graph.stored() | {"peaks": sparse_arrays(peaks)}

    def _rebuild(self) -> None:
        from mccf.models.graph_filter.graph import Graph, Scorer, sparse_matrix

        # A copy for other users has the same graph, and keeps the lookup tables that were made from it.
        if hasattr(self, "_scorer") and self._scorer.graph.vectors is self.arrays["vectors"]:
            return
        damping, ridge, tilt = self.arrays["choice"].tolist()
        self._scorer = Scorer(Graph.restore(self.arrays), sparse_matrix(self.arrays["peaks"]), damping, ridge, tilt)

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        from mccf.models.graph_filter.graph import strengths_of

        trainset = self.trainset
        user_of_row, rows = trainset.history(users)
        strengths = strengths_of(trainset.rated_overall[rows], trainset.scale)
        return self._scorer.scores(len(users), user_of_row, trainset.rated_items[rows], strengths)

    def estimate(self, pairs: Pairs) -> Estimates:
        """Return each pair's score, which only ranks."""
        return Estimates(scores_of_pairs(self, pairs))


def graph_memory(n_items: int, rank: int) -> float:
    """Estimate the most bytes that building an item graph holds."""
    n_links = min(n_items**2, 400 * n_items + 8e6)
    return 60 * n_links + 40 * rank * n_items
