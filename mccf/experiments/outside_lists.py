"""Read another tool's ranked lists as a top-N run, and export ours in the same form."""

from typing import Any

import numpy as np
import pandas as pd

from mccf.data.ratings import Ratings
from mccf.data.splits import Masks
from mccf.errors import MccfError, counted, listing
from mccf.evaluation.run import Run
from mccf.experiments.outside_files import SAME_FOLDS, pair_codes
from mccf.messages import Text
from mccf.ranking import LIST_LENGTH, UNRANKED
from mccf.storage.files import Arrays


def are_lists(rows: pd.DataFrame, ratings: Ratings, is_test: np.ndarray) -> bool:
    """Return whether one fold's rows are top lists. Scores alone are, if they include items that were never rated."""
    rated_pairs = pair_codes(ratings.users, ratings.items, ratings)
    is_scored = np.isin(rated_pairs, rows["pair"])
    covers_test_rows = is_scored[is_test].all()
    if "prediction" in rows:
        return "rank" in rows and not covers_test_rows
    if "rank" in rows:
        return True
    if is_scored.all():  # a whole matrix of scores, training items and all
        return False
    is_known = rows["pair"] >= 0
    if not rows["pair"][is_known].isin(rated_pairs).all():
        return True
    return not is_known.all() and not covers_test_rows


def check_ids(rows: pd.DataFrame) -> None:
    """Refuse lists that name a user or an item that the ratings lack."""
    for role in ("user", "item"):
        is_unknown = rows[f"{role}_code"] < 0
        unknown = rows[role][is_unknown].unique()
        if len(unknown):
            raise MccfError(
                f"Its lists name {counted(len(unknown), role)} that the ratings lack: {listing(unknown, 3)}.",
                "Give the ids of the exported folds, not a tool's inner numbers.",
            )


def list_run(rows: pd.DataFrame, ratings: Ratings, masks: Masks, tested: Arrays, header: dict[str, Any]) -> Run:
    """Build the top-N run of one fold, whose test rows `tested` describes. Lists of untested users are skipped."""
    is_train, _ = masks
    fold = header["job"]["fold"] + 1
    test_users = np.unique(tested["users"])
    rows = rows[rows["user_code"].isin(test_users)]
    train_pairs = pair_codes(ratings.users[is_train], ratings.items[is_train], ratings)
    train_pairs = np.unique(train_pairs)
    _check_users(rows, ratings, tested, fold)
    _check_items(rows, train_pairs, fold)

    # Sort the rows by user and then from best to worst. Ties keep the order of the file.
    sort_key = rows["rank"] if "rank" in rows else -rows["score"]
    rows = rows.iloc[np.lexsort((sort_key, rows["user_code"]))]
    list_numbers = np.searchsorted(test_users, rows["user_code"])
    list_starts = np.searchsorted(list_numbers, list_numbers)
    positions = np.arange(len(rows)) - list_starts

    train_users, train_items = np.divmod(train_pairs, ratings.n_items)
    n_raters = np.bincount(train_items, minlength=ratings.n_items)
    items = rows["item_code"].to_numpy()
    is_candidate = n_raters[items] > 0  # as in our own lists, an item with no training rating can't be found

    length = min(LIST_LENGTH, positions.max() + 1)
    is_kept = is_candidate & (positions < LIST_LENGTH)
    lists = np.full((len(test_users), length), -1, np.int32)
    lists[list_numbers[is_kept], positions[is_kept]] = items[is_kept]

    # Of a user's repeat ratings of an item, only the latest counts.
    test_pairs = pair_codes(tested["users"], tested["items"], ratings)
    is_latest = np.append(np.diff(test_pairs) != 0, True)
    arrays = {name: values[is_latest] for name, values in tested.items()}
    row_of_pair = pd.Index(rows["pair"]).get_indexer(pd.Index(test_pairs[is_latest]))
    is_ranked = (row_of_pair >= 0) & is_candidate[row_of_pair]
    arrays["ranks"] = np.where(is_ranked, positions[row_of_pair] + 1, UNRANKED)
    arrays["lists"] = lists
    arrays["list_of_pair"] = np.searchsorted(test_users, arrays["users"])
    arrays["item_share"] = n_raters / len(np.unique(train_users))

    # The depth is the length of the shortest list that left out any of its user's candidates.
    n_rated = np.bincount(train_users, minlength=ratings.n_users)[test_users]
    n_candidates = np.count_nonzero(n_raters) - n_rated
    is_truncated = np.bincount(list_numbers, is_candidate) < n_candidates
    lengths = np.bincount(list_numbers)
    depth = int(lengths[is_truncated].min(initial=UNRANKED))
    return Run(header | {"n_items": ratings.n_items, "scale": ratings.scale, "depth": depth}, arrays)


def _check_users(rows: pd.DataFrame, ratings: Ratings, tested: Arrays, fold: int) -> None:
    """Refuse lists that leave out a tested user."""
    lacks_list = ~np.isin(tested["users"], rows["user_code"])
    if not lacks_list.any():
        return
    absent = ratings.user_ids.take(np.unique(tested["users"][lacks_list]))
    n_tested = len(np.unique(tested["users"]))
    share = f"{len(absent):,} of the {n_tested:,}"
    cause = f"It has no list for {share} users tested in fold {fold}: {listing(absent, 3)}."
    if tested["user_history"][lacks_list].any():
        raise MccfError(cause, SAME_FOLDS)
    remedy = Text(
        "Give them a list, such as the most popular items, "
        "or choose per-user or leave-one-out as the {split}, which test no such user."
    )
    raise MccfError(f"{cause} None of them has training ratings.", remedy)


def _check_items(rows: pd.DataFrame, train_pairs: np.ndarray, fold: int) -> None:
    """Refuse a list that holds an item twice, or one that its user rated in training."""
    duplicates = rows[rows["pair"].duplicated()]
    if len(duplicates):
        raise MccfError(
            f"A list of fold {fold} has an item twice: {_first_pair(duplicates)}.",
            "Add a fold column, or keep one method's rows.",
        )
    seen = rows[rows["pair"].isin(train_pairs)]
    if len(seen):
        raise MccfError(
            f"Its lists for fold {fold} hold {counted(len(seen), 'item')} that the user rated in training, such as "
            f"{_first_pair(seen)}.",
            "Leave each user's training items out.",
            SAME_FOLDS,
        )


def _first_pair(rows: pd.DataFrame) -> str:
    first = rows[:1]
    return f"{listing(first['item'])} for user {listing(first['user'])}"


def list_rows(run: Run, ratings: Ratings, k: int) -> pd.DataFrame:
    """Return the top K of each user whom a top-N run tests, with a row for each item."""
    scorer = run.scorer
    lists = scorer.lists[scorer.list_of_user, :k]
    list_numbers, positions = np.nonzero(lists >= 0)
    return pd.DataFrame(
        {
            "seed": run.job["seed"],
            "fold": run.job["fold"] + 1,
            "user": ratings.user_ids.take(scorer.test_users[list_numbers]),
            "item": ratings.item_ids.take(lists[list_numbers, positions]),
            "rank": positions + 1,
        }
    )
