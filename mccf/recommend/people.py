"""Looking up users: searching their ids, and listing what one has rated."""

import numpy as np
import pandas as pd

from mccf.data.attributes import item_table
from mccf.data.ratings import Ratings


def search_users(ratings: Ratings, text: str = "", most: int = 20) -> dict[str, int]:
    """Return the ids that contain the text, with their numbers of ratings.

    The exact id comes first, and then the longest histories.
    """
    counts = np.diff(ratings.user_starts)
    if text:
        matches = np.flatnonzero(ratings.user_ids.str.contains(text, case=False, regex=False))
        is_exact = ratings.user_ids[matches] == text
        priority = counts[matches] + len(ratings) * is_exact
    else:
        matches = np.arange(len(counts))
        # Someone who has rated nearly everything makes a poor example.
        priority = np.where(counts > ratings.n_items / 2, 0, counts)
    if len(matches) > most:  # there may be millions, so sort only the best
        cutoff = np.partition(priority, -most)[-most]
        matches = matches[priority >= cutoff]
        priority = priority[priority >= cutoff]
    best = matches[np.argsort(-priority, kind="stable")[:most]]
    return dict(zip(ratings.user_ids[best], counts[best].tolist(), strict=True))


def user_rows(ratings: Ratings, user: str) -> np.ndarray:
    """Return the rows of a user's ratings, which are none for an unknown id."""
    (code,) = ratings.user_ids.get_indexer([user])
    if code < 0:
        return np.empty(0, int)
    return np.arange(ratings.user_starts[code], ratings.user_starts[code + 1])


def past_ratings(ratings: Ratings, user: str) -> pd.DataFrame:
    """Return a user's ratings, the newest first, with the items' names in place of their ids."""
    history = ratings.take(user_rows(ratings, user))
    frame = history.to_frame(times=True).drop(columns="user")
    if frame.empty:
        return frame
    items = item_table(ratings, pd.Index(frame["item"]))
    frame["item"] = items["name"].to_numpy()
    if ratings.times is None:
        return frame
    return frame.sort_values(ratings.time_column, ascending=False)
