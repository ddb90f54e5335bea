"""Find a user without listing them all, and show what they rated."""

import numpy as np
import pandas as pd

from mccf.data.attributes import item_table
from mccf.data.ratings import Ratings


def search_users(ratings: Ratings, text: str = "", most: int = 20) -> dict[str, int]:
    """Ids that contain the text, with their numbers of ratings: the id itself first, then the longest histories."""
    counts = np.diff(ratings.user_starts)
    found = (
        np.flatnonzero(ratings.user_ids.str.contains(text, case=False, regex=False)) if text else np.arange(len(counts))
    )
    priority = counts[found] + (len(ratings) * (ratings.user_ids[found] == text) if text else 0)
    if not text:  # someone who has rated nearly everything makes a poor example
        priority = np.where(priority > ratings.n_items / 2, 0, priority)
    if len(found) > most:
        nearly = priority >= np.partition(priority, -most)[-most]
        found = found[nearly]
        priority = priority[nearly]
    best = found[np.argsort(-priority, kind="stable")[:most]]
    return dict(zip(ratings.user_ids[best], counts[best].tolist(), strict=True))


def user_rows(ratings: Ratings, user: str) -> np.ndarray:
    (code,) = ratings.user_ids.get_indexer([user])
    return np.arange(*ratings.user_starts[code : code + 2]) if code >= 0 else np.empty(0, int)


def past_ratings(ratings: Ratings, user: str) -> pd.DataFrame:
    """The newest first, with the items' names in place of their ids."""
    frame = ratings.take(user_rows(ratings, user)).to_frame(times=True).drop(columns="user")
    frame["item"] = item_table(ratings, pd.Index(frame["item"]))["name"].to_numpy()
    return frame.sort_values(ratings.time_column, ascending=False) if ratings.times is not None else frame
