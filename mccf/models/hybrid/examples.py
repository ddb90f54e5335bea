"""Training examples for the hybrid model's ranker: held-out picks, with features that were computed without them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mccf.models.base import State
from mccf.models.hybrid.features import Histories, user_and_pair_features
from mccf.models.hybrid.ranker import Choices

_FOLDS = 6
_FOLDS_OF_SMALL_DATA = 12  # where folds are cheap, and every rating left in the features counts
_SMALL_DATA = 20_000
_ENOUGH_PICKS = 16_000
_MAX_PICKS_PER_USER = 4  # in a fold
_MAX_COLD_USERS = 600  # in a fold: they all have the same features, so few are needed
_MAX_SCORES = 150_000_000
_SCORES_AT_ONCE = 2**19
_NEGATIVES = 48
_UNDATED_SHARE = 0.2
_SHORTENED_SHARE = 0.1


def held_out_choices(
    histories: Histories,
    n_items: int,
    fit_items: Callable[[np.ndarray], State],
    random: np.random.Generator,
    report: Callable[[float], None],
) -> Choices:
    """Hold out one fold of the ratings after another as picks, until there are enough.

    `fit_items` gives the items' state from a mask of the rows of `histories`.
    """
    n_ratings = len(histories.items)
    n_folds = _FOLDS_OF_SMALL_DATA if n_ratings < _SMALL_DATA else _FOLDS
    fold_of_row = random.permutation(n_ratings) % n_folds
    max_users = max(2_000, _MAX_SCORES // n_items)
    block_size = max(1, _SCORES_AT_ONCE // n_items)
    parts = []
    n_users = 0
    n_picks = 0
    for fold in range(min(n_folds, n_ratings)):
        report(max(fold / n_folds, n_users / max_users, n_picks / _ENOUGH_PICKS))
        is_held = fold_of_row == fold
        kept = histories[~is_held]
        held = histories[random.permutation(np.flatnonzero(is_held))]
        users = random.permutation(np.unique(held.users))
        history_lengths = kept.lengths[users]
        item_state = fit_items(~is_held)

        users_wanted = min(max_users - n_users, _ENOUGH_PICKS - n_picks)
        warm_users = users[history_lengths > 0][:users_wanted]
        for start in range(0, len(warm_users), block_size):
            block = np.sort(warm_users[start : start + block_size])
            parts.append(_warm_choices(_of_users(kept, block), _of_users(held, block), item_state, random))
        cold_users = _cold_users(users, history_lengths)
        parts.append(_cold_choices(_of_users(held, cold_users), item_state, random))

        n_users += len(warm_users)
        n_picks = sum(map(len, parts))
        if n_users >= max_users or n_picks >= _ENOUGH_PICKS:
            break
    return Choices.concatenate(parts)


def _cold_users(users: np.ndarray, history_lengths: np.ndarray) -> np.ndarray:
    """Return the users with no history. Where they are few, those with the least stand in for them.

    Otherwise a cold user's list would be a guess.
    """
    n_wanted = max(np.count_nonzero(history_lengths == 0), 1 + len(users) // 10)
    shortest_first = users[np.argsort(history_lengths, kind="stable")]
    return np.sort(shortest_first[: min(n_wanted, _MAX_COLD_USERS)])


def _warm_choices(histories: Histories, picks: Histories, item_state: State, random: np.random.Generator) -> Choices:
    """Make examples of users who have a history. One with many picks counts for less in each."""
    picks = _truncated(picks, np.full(picks.n_users, _MAX_PICKS_PER_USER))
    weights = picks.lengths[picks.users] ** -0.5
    return _with_negatives(histories, picks, weights, item_state, random)


def _cold_choices(picks: Histories, item_state: State, random: np.random.Generator) -> Choices:
    """Make examples of cold users. Their features are all alike, so they count as one user without ratings."""
    picks = replace(picks, n_users=1, users=np.zeros_like(picks.users))
    no_history = picks[np.empty(0, int)]
    return _with_negatives(no_history, picks, np.ones(len(picks.items)), item_state, random)


def _with_negatives(
    histories: Histories, picks: Histories, weights: np.ndarray, item_state: State, random: np.random.Generator
) -> Choices:
    """Sample negatives for each pick, and gather the features of all the candidates."""
    user_features, pair_features = user_and_pair_features(_with_dropout(histories, random), item_state)
    item_features = item_state["clues"]

    # Likely negatives teach the most, so they are drawn more often, and the offsets make up for that.
    log_popularity = item_features[:, 0]
    graph_scores = pair_features.undated[0, pair_features.row_of_user]
    proposal = np.exp(0.7 * log_popularity + graph_scores.clip(0), dtype=float)
    proposal[histories.users, histories.items] = 1e-9
    proposal /= proposal.sum(axis=1, keepdims=True)

    # Systematic sampling. Each user's row sums to 1, so in the flat running sum user u's part lies from u to u + 1.
    users = picks.users[:, None]
    n_items = len(item_features)
    draws = (np.arange(_NEGATIVES) + random.random((len(users), 1))) / _NEGATIVES
    cells = np.searchsorted(proposal.cumsum(), users + draws)
    negatives = np.clip(cells - users * n_items, 0, n_items - 1)
    candidates = np.column_stack([picks.items, negatives])

    offsets = -np.log(_NEGATIVES * proposal[users, candidates])
    offsets[candidates == candidates[:, :1]] = -np.inf  # the pick is no negative for itself
    offsets[:, 0] = 0
    features = [
        np.repeat(user_features[users], candidates.shape[1], axis=1),
        item_features[candidates],
        pair_features.of_pairs(users, candidates),
    ]
    return Choices(np.concatenate(features, axis=2), offsets.astype(np.float32), weights)


def _with_dropout(histories: Histories, random: np.random.Generator) -> Histories:
    """Take away some users' dates, and all but a few of some users' ratings, since new users often come like that."""
    n_users = histories.n_users
    is_undated = random.random(n_users) < _UNDATED_SHARE
    periods = np.where(is_undated[histories.users], -1, histories.periods)
    is_shortened = random.random(n_users) < _SHORTENED_SHARE
    limits = np.where(is_shortened, random.integers(1, 4, n_users), np.inf)
    shuffled = replace(histories, periods=periods)[random.permutation(len(periods))]
    return _truncated(shuffled, limits)


def _of_users(histories: Histories, users: np.ndarray) -> Histories:
    """Return the histories of these users, who must be in ascending order, with new codes from 0."""
    selected = histories[np.isin(histories.users, users)]
    return replace(selected, n_users=len(users), users=np.searchsorted(users, selected.users))


def _truncated(histories: Histories, limits: np.ndarray) -> Histories:
    """Keep each user's first ratings, up to that user's limit."""
    histories = histories[np.argsort(histories.users, kind="stable")]
    users = histories.users
    position_in_history = np.arange(len(users)) - np.searchsorted(users, users)
    return histories[position_in_history < limits[users]]
