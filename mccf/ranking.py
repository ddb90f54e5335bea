"""Rank items by their scores, with ties broken the same way every time.

`scores` has a row for each user and a column for each item. Of two items with equal scores, the one with the lower
`tie_rank` comes first.
"""

import numpy as np

LIST_LENGTH = 100  # of the whole-catalogue list that a top-N job keeps for each user
UNRANKED = np.iinfo(np.int32).max  # an item that was not in the training rows can't be recommended

_GROUPS_PER_PLACE = 16
_SCORES_AT_ONCE = 2**19


def top_k(scores: np.ndarray, k: int, tie_rank: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each row's best k items as four columns: row, rank (from 1), item and score. -inf is left out."""
    n_rows, n_items = scores.shape
    k = min(k, n_items)
    is_candidate = scores >= _kth_best(_group_maxima(scores, k), k)
    if np.count_nonzero(is_candidate) > 4 * k * n_rows:
        is_candidate = _candidates_in_wide_ties(scores, k, tie_rank)

    rows, items = np.divmod(np.flatnonzero(is_candidate), n_items)
    values = scores[rows, items]
    order = np.lexsort((tie_rank[items], -values, rows))
    row_starts = np.searchsorted(rows, rows)
    ranks = np.arange(len(rows)) - row_starts + 1
    is_listed = ranks <= k
    listed = order[is_listed]
    return rows[is_listed], ranks[is_listed], items[listed], values[listed]


def ranks_of(scores: np.ndarray, rows: np.ndarray, items: np.ndarray, tie_rank: np.ndarray) -> np.ndarray:
    """Return the rank of each item in its row, from 1, in the order that `top_k` gives."""
    n_items = scores.shape[1]
    cells, inverse = np.unique(rows * n_items + items, return_inverse=True)
    ranks = np.empty(len(cells), int)
    n_chunks = 1 + len(cells) * n_items // _SCORES_AT_ONCE
    for chunk in np.array_split(np.arange(len(cells)), n_chunks):
        row, item = np.divmod(cells[chunk], n_items)
        row_scores = scores[row]
        item_score = scores[row, item, None]
        wins_tie = (row_scores == item_score) & (tie_rank < tie_rank[item, None])
        is_ahead = (row_scores > item_score) | wins_tie
        ranks[chunk] = 1 + np.count_nonzero(is_ahead, axis=1)
    return ranks[inverse]


def _kth_best(scores: np.ndarray, k: int) -> np.ndarray:
    """Return each row's k-th best score as a column, raised to a finite number so that -inf never reaches it."""
    kth_best = np.partition(scores, -k, axis=1)[:, -k, None]
    return np.maximum(kth_best, np.finfo(scores.dtype).min)


def _group_maxima(scores: np.ndarray, k: int) -> np.ndarray:
    """Return the best score in each of many groups of items.

    Their k-th best is quick to find, and lies just below that of the whole row.
    """
    n_groups = _GROUPS_PER_PLACE * k
    group_size = scores.shape[1] // n_groups
    if group_size < 2:
        return scores
    grouped = scores[:, : group_size * n_groups].reshape(len(scores), group_size, n_groups)
    return grouped.max(axis=1)


def _candidates_in_wide_ties(scores: np.ndarray, k: int, tie_rank: np.ndarray) -> np.ndarray:
    """Mark the items above each row's cut and only the first k at it, so that a wide tie needn't be sorted."""
    cut = _kth_best(scores, k)
    is_at_cut = scores == cut
    places = np.where(is_at_cut, tie_rank.astype(np.int32), np.int32(len(tie_rank)))
    last_place = np.partition(places, k - 1, axis=1)[:, k - 1, None]
    return (scores > cut) | (is_at_cut & (places <= last_place))


def shared_between_lists(lists: np.ndarray, counts: np.ndarray) -> float:
    """Return the share of a list's items that another user's list has too, over all pairs of users.

    `lists` has a row of item codes for each distinct list, padded with -1. `counts` says how many users have each.

    >>> shared_between_lists(np.array([[0, 1], [1, 2]]), np.array([1, 1]))
    0.5
    """
    rows, ranks = np.nonzero(lists >= 0)
    listings = np.bincount(lists[rows, ranks], counts[rows])
    most_possible = listings.sum() * (counts.sum() - 1)
    return float(listings @ (listings - 1) / most_possible) if most_possible else float("nan")
