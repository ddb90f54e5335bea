"""Recognising a listing: data whose rows are items' average scores, and so no one person's answers."""

import numpy as np

from mccf.data.ratings import Ratings
from mccf.data.reading.names import all_words

_FEWEST_ITEMS = 10
_LEAST_SINGLE = 0.95  # of the rows; a few items may share a name
_LEAST_FRACTIONAL = 0.25  # of a column's scores
_COUNTING_WORDS = {"number", "num", "n", "count", "total"}
_COUNTED_WORDS = {"reviews", "review", "ratings", "rating", "votes", "responses", "respondents"}


def are_item_averages(ratings: Ratings) -> bool:
    """Whether each row sums up an item. In doubt it says no, since a yes lifts the protection of small groups.

    No row may name its author, and each item has one row. That also fits a thin file of single reviews, so the
    scores must look like means as well, or come with a count of the reviews behind them.
    """
    if "user" in ratings.about.roles or ratings.n_users < len(ratings) or ratings.n_items < _FEWEST_ITEMS:
        return False
    single_rows = np.count_nonzero(np.bincount(ratings.items) == 1)
    if single_rows < _LEAST_SINGLE * len(ratings):
        return False
    return _has_fractional_scores(ratings) or _has_review_counts(ratings)


def _has_fractional_scores(ratings: Ratings) -> bool:
    """People give whole or half points. One person's overall rating may be a mean, so any criteria decide."""
    scores = ratings.criteria_values if ratings.criteria else ratings.overall[:, None]
    is_fractional = np.abs(2 * scores - np.round(2 * scores)) > 1e-6
    answers = np.count_nonzero(~np.isnan(scores), axis=0)
    are_means = is_fractional.sum(axis=0) > _LEAST_FRACTIONAL * answers
    return bool(are_means.mean() > 0.5)


def _has_review_counts(ratings: Ratings) -> bool:
    """Whether a column has a name such as `number_of_reviews` or `ratingCount`."""
    for name in [*map(str, ratings.item_info.columns), *ratings.about.ignored]:
        words = set(all_words(name)) - {"of"}
        is_a_count = bool(words & _COUNTING_WORDS) and bool(words & _COUNTED_WORDS)
        is_singular = bool(words & {"review", "rating"}) and "count" not in words  # "review number" is an id
        if is_a_count and len(words) == 2 and not is_singular:
            return True
    return False
