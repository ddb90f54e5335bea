"""The features that the hybrid model's ranker reads: who else chose an item, its attributes, and when it was popular.

Only the items' state is stored. A user's features are computed from their ratings when they are needed.

    clues     each item's own features
    links     two item graphs. In one, each rating counts about alike, which suits data whose busy raters know best.
              In the other each user does, which suits data where a few users rate nearly everything
    tastes    the few broad directions in who rated what
    groups, words, numbers
              the chosen attributes
    seasons   how popular each item was in each period
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from mccf.data.ratings import Ratings
from mccf.data.scale import to_stars
from mccf.models.base import State
from mccf.models.graph_filter.graph import Graph, Weighting, sparse_arrays, sparse_matrix
from mccf.models.hybrid.attributes import Attributes
from mccf.models.hybrid.ranker import PairFeatures
from mccf.models.hybrid.tastes import fit_tastes, taste_scores
from mccf.models.ordinal.features import PERIODS, period_kernel
from mccf.models.trainset import distinct_rows

_PRIOR_RATINGS = 10
_TYPICAL_GAP = 0.3  # between two items' quantiles
_SIMILARITY_ACROSS_GROUPS = 0.2
_RATING_FEATURES = 4  # an item's first features, which come from its ratings and not from its attributes

_DAMPING = 0.25
_BY_RATING = Weighting(criteria_share=0.5, item_damping=_DAMPING, user_damping=0.1)
_BY_USER = Weighting(criteria_share=0, item_damping=_DAMPING, user_damping=0.8)
_MAX_RANK_BY_USER = 32
_SHARP_RIDGE = 3.0
_SMOOTH_RIDGE = 16.0
_SIGN_BIT = np.uint32(1 << 31)
_LIKING_FEATURE = 5  # of the graph's features, the one from centred ratings


@dataclass(frozen=True)
class Histories:
    """The ratings of users 0 to `n_users` - 1, some of whom may have none. Each array has an entry for each rating."""

    n_users: int
    users: np.ndarray
    items: np.ndarray
    stars: np.ndarray  # on 1 to 5
    periods: np.ndarray  # -1 where unknown

    @classmethod
    def of(cls, ratings: Ratings, periods: np.ndarray) -> "Histories":
        """Return all users' histories, without their repeated ratings of an item."""
        stars = to_stars(ratings.overall, ratings.scale)
        return cls(ratings.n_users, ratings.users, ratings.items, stars, periods)[~ratings.is_repeat]

    def __getitem__(self, rows: np.ndarray) -> "Histories":
        return Histories(self.n_users, self.users[rows], self.items[rows], self.stars[rows], self.periods[rows])

    @property
    def lengths(self) -> np.ndarray:
        """Each user's number of ratings."""
        return np.bincount(self.users, minlength=self.n_users)

    @property
    def centred_stars(self) -> np.ndarray:
        """The ratings, above 0 where they show liking and below it elsewhere."""
        return (self.stars - 3.5) / 2

    def deduplicated(self) -> tuple["Histories", np.ndarray]:
        """Keep one user of each run of users with the same single rating. Also return each user's code in that."""
        is_single = self.lengths[self.users] == 1
        single_rating = np.full((self.n_users, 2), np.nan)  # NaN equals nothing, so all other users stay
        single_rating[self.users[is_single]] = np.column_stack([self.items[is_single], self.stars[is_single]])
        is_kept = np.ones(self.n_users, bool)
        is_kept[1:] = (single_rating[1:] != single_rating[:-1]).any(axis=1)
        new_codes = np.cumsum(is_kept) - 1
        kept = self[is_kept[self.users]]
        return replace(kept, n_users=int(is_kept.sum()), users=new_codes[kept.users]), new_codes

    def shares(self, columns: np.ndarray, width: int, values: Any = 1.0) -> Any:
        """Return a sparse row for each user: the share of their ratings in each column. Column -1 is left out."""
        is_known = columns >= 0
        weights = values / self.lengths[self.users]
        cells = self.users[is_known], columns[is_known]
        return sparse.csr_array((weights[is_known], cells), (self.n_users, width), np.float32)


def fit_graphs(ratings: Ratings, rows: np.ndarray, rank: int, seed: int) -> State:
    """Build both item graphs from the rows in the mask."""
    by_rating = Graph.build(ratings, rows, _BY_RATING, rank, seed)
    by_user = Graph.build(ratings, rows, _BY_USER, min(rank, _MAX_RANK_BY_USER), seed)
    (peaks,) = by_rating.squared_peaks([_SHARP_RIDGE])
    return {"by_rating": by_rating.stored(), "by_person": by_user.stored(), "peaks": sparse_arrays(peaks)}


def extend_graphs(graphs: State, ratings: Ratings, previous: np.ndarray) -> State:
    """Add the new items of later ratings to both graphs. `previous` has each item's old code, or -1."""
    by_rating = Graph.restore(graphs["by_rating"]).extended(ratings, previous, _BY_RATING)
    by_user = Graph.restore(graphs["by_person"]).extended(ratings, previous, _BY_USER)
    peaks = by_rating.extended_peaks(sparse_matrix(graphs["peaks"]), previous, _SHARP_RIDGE)
    return {"by_rating": by_rating.stored(), "by_person": by_user.stored(), "peaks": sparse_arrays(peaks)}


def fit_items(histories: Histories, n_items: int, graphs: State, attributes: Attributes, is_dated: bool) -> State:
    """Compute the items' state from all users' histories."""

    def sum_by_item(values: np.ndarray) -> np.ndarray:
        return np.bincount(histories.items, values, n_items)

    counts = np.bincount(histories.items, minlength=n_items)
    rater_lengths = histories.lengths[histories.users]
    mean_stars = histories.stars.sum() / max(len(histories.stars), 1)
    features = [
        np.log(counts + 1),
        np.log(sum_by_item(1 / rater_lengths) + 0.5),  # occasional raters choose otherwise than regulars do
        np.log(sum_by_item(rater_lengths > 1) + 1),
        sum_by_item(histories.stars - mean_stars) / (counts + _PRIOR_RATINGS),
    ]
    groupings = [_fit_grouping(histories, codes) for codes in attributes.groups]
    for grouping in groupings:
        group_counts = grouping["counts"][grouping["codes"]]
        features.append(np.log(group_counts + counts + 1))
    features.extend(np.nan_to_num(attributes.numbers - 0.5))

    return {
        "clues": np.column_stack(features).astype(np.float32),
        "links": graphs,
        "tastes": fit_tastes(histories.users, histories.items, n_items),
        "groups": groupings,
        "words": [sparse_arrays(matrix) | {"width": matrix.shape[1]} for matrix in attributes.words],
        "numbers": np.nan_to_num(attributes.numbers, nan=-1),
        "seasons": _popularity_by_period(histories, n_items) if is_dated else np.empty(0),
    }


def _fit_grouping(histories: Histories, codes: np.ndarray) -> State:
    """For each group of items, such as a town's: count its ratings, and the other groups that its raters go on to."""
    n_groups = codes.max(initial=-1) + 1
    rated_groups = codes[histories.items]
    visits = histories.shares(rated_groups, n_groups).sign()
    other_visits = np.maximum(visits.sum(axis=1) - 1, 1)
    co_visits = visits.T @ visits.multiply(1 / other_visits[:, None])
    co_visits = co_visits - sparse.diags_array(co_visits.diagonal())
    totals = co_visits.sum(axis=1) + _PRIOR_RATINGS
    transitions = co_visits.multiply(1 / totals[:, None]).tocsr().astype(np.float32)
    counts = np.bincount(rated_groups[rated_groups >= 0], minlength=n_groups + 1)  # the last, 0, is for no group
    return {"codes": codes, "counts": counts, "onward": sparse_arrays(transitions)}


def _popularity_by_period(histories: Histories, n_items: int) -> np.ndarray:
    """For each period and item, return its share of the ratings near then over its share of all, less 1."""
    dated = histories[histories.periods >= 0]
    cells = dated.periods.astype(np.int64) * n_items + dated.items
    counts = np.bincount(cells, minlength=PERIODS * n_items).reshape(PERIODS, n_items)
    smoothed = period_kernel(bandwidth=1.5) @ counts
    expected = np.outer(smoothed.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    lift = (smoothed + 2) / (expected + 2)
    return (lift - 1).astype(np.float32)


def user_and_pair_features(histories: Histories, item_state: State) -> tuple[np.ndarray, PairFeatures]:
    """Return the users' features as users x features, and the pairs'."""
    n_items = len(item_state["clues"])
    distinct, row_of_user = histories.deduplicated()
    item_shares = distinct.shares(distinct.items, n_items)
    graph_scores, graph_strength = _graph_features(distinct, item_state)
    undated = np.array([*graph_scores, *_match_features(distinct, item_shares, item_state)], np.float32)
    pair_features = PairFeatures(undated, row_of_user, _season_features(histories, item_state))

    lengths = distinct.lengths
    mean_liking = distinct.shares(distinct.items, n_items, distinct.centred_stars).sum(axis=1)
    rating_features = item_state["clues"][:, :_RATING_FEATURES]
    typical_item = item_shares @ (rating_features - rating_features.mean(axis=0))
    user_features = [np.log1p(lengths), lengths == 0, graph_strength, mean_liking, typical_item]
    return np.column_stack(user_features).astype(np.float32)[row_of_user], pair_features


def _graph_features(histories: Histories, item_state: State) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the graph filter's scores, each relative to the user's typical one, and the log of how strong that is."""
    graphs = item_state["links"]
    by_rating = Graph.restore(graphs["by_rating"])
    by_user = Graph.restore(graphs["by_person"])
    rated = histories.n_users, histories.users, histories.items
    interest = np.sqrt(histories.stars / 5)
    signal = by_rating.signal(*rated, interest, _DAMPING)
    signal_by_user = by_user.signal(*rated, interest, _DAMPING)
    all_scores = [
        signal.smooth(_SMOOTH_RIDGE),
        signal.smooth(_SHARP_RIDGE),
        signal.peaked(sparse_matrix(graphs["peaks"])),
        signal_by_user.smooth(_SHARP_RIDGE),
        signal_by_user.linked,
        by_rating.signal(*rated, histories.centred_stars, _DAMPING).smooth(_SMOOTH_RIDGE),
        *taste_scores(*rated, item_state["tastes"]),
    ]

    norms = []
    for scores in all_scores:
        scores[histories.users, histories.items] = 0  # an item's link to itself says nothing
        mean_square = np.einsum("ij,ij->i", scores, scores) / scores.shape[1]
        norms.append(np.sqrt(mean_square) + np.float32(1e-5))
    norms[_LIKING_FEATURE] = norms[0]  # so that the scores from lukewarm ratings stay small
    features = [_signed_log(scores, norm) for scores, norm in zip(all_scores, norms, strict=True)]
    return features, np.log(norms[1] + 1e-3)


def _signed_log(scores: np.ndarray, norms: np.ndarray) -> np.ndarray:
    """Return sign(x) log(1 + 2|x|) for x = scores / norms. It is like a logarithm, which a logit needs, but through 0.

    The scores are overwritten.
    """
    scores = scores.astype(np.float32, copy=False)
    logs = np.abs(scores)
    logs *= (2 / norms[:, None]).astype(np.float32)
    logs += 1
    np.log(logs, out=logs)
    signs = scores.view(np.uint32)  # np.copysign would take longer than the logarithm
    signs &= _SIGN_BIT
    signs |= logs.view(np.uint32)
    return scores


def _match_features(histories: Histories, item_shares: Any, item_state: State) -> list[np.ndarray]:
    """Return how well each item's attributes match each user's history."""
    features = []
    for grouping in item_state["groups"]:
        features += _group_features(histories, grouping)
    for stored in item_state["words"]:
        words = sparse_matrix(stored, stored["width"])
        mean_cosines = item_shares @ words @ words.T
        features.append(np.sqrt(mean_cosines.toarray()))
    for numbers in item_state["numbers"]:
        features.append(_gaps(item_shares, numbers))
    return features


def _season_features(histories: Histories, item_state: State) -> np.ndarray:
    """Return how much in fashion each item was when each user rated: one feature, or none if there are no dates."""
    if not item_state["seasons"].size:
        return np.empty((0, histories.n_users, len(item_state["clues"])), np.float32)
    shares = histories.shares(histories.periods, PERIODS).toarray()
    firsts, row_of_user = distinct_rows(shares)
    return np.log(1 + shares[firsts] @ item_state["seasons"])[row_of_user][None]


def _group_features(histories: Histories, grouping: State) -> list[np.ndarray]:
    """Return the share of the history in each item's group, and how much more than others such users go there."""
    codes = grouping["codes"]
    counts = grouping["counts"][:-1] + 1
    base_rates = (counts / counts.sum()).astype(np.float32)
    group_shares = histories.shares(codes[histories.items], len(counts))
    onward_shares = group_shares @ sparse_matrix(grouping["onward"])

    def by_item(by_group: np.ndarray) -> np.ndarray:
        with_no_group = np.pad(by_group, ((0, 0), (0, 1)))
        return with_no_group.take(codes, axis=1)

    return [by_item(np.sqrt(group_shares.toarray())), by_item(np.log1p(onward_shares.toarray() / base_rates))]


def _gaps(item_shares: Any, numbers: np.ndarray) -> np.ndarray:
    """Return how far each item's number is from the user's mean, less a typical gap, or 0 if either is unknown."""
    is_known = numbers >= 0
    known_share = item_shares @ is_known.astype(np.float32)
    user_means = item_shares @ (numbers * is_known) / np.maximum(known_share, 1e-9)
    gaps = np.abs(numbers - user_means[:, None]) - _TYPICAL_GAP
    return gaps * is_known * (known_share > 0)[:, None]


def attribute_similarity(item_state: State, item: int) -> np.ndarray:
    """Return 1 for the items whose attributes are this one's, and less for each one that differs or is unknown."""
    similarity = np.ones(len(item_state["clues"]))
    for grouping in item_state["groups"]:
        codes = grouping["codes"]
        if codes[item] >= 0:
            similarity *= np.where(codes == codes[item], 1, _SIMILARITY_ACROSS_GROUPS)
    for numbers in item_state["numbers"]:
        if numbers[item] >= 0:
            gaps = np.where(numbers >= 0, np.abs(numbers - numbers[item]), _TYPICAL_GAP)
            similarity *= 1 - gaps
    return similarity
