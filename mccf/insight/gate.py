"""Small-group suppression: the one rule that hides a group whose people could be recognised."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mccf.data.ratings import Ratings
from mccf.data.reading.lexicon import split_words
from mccf.errors import whole_number
from mccf.messages import option_name

MIN_PEOPLE = 5

# How data whose rows are items' averages is recognised.
_MIN_ITEMS = 10
_MIN_SINGLE_ROW_SHARE = 0.95  # of the rows; a few items may share a name
_MIN_FRACTIONAL_SHARE = 0.25  # of a column's scores
_COUNTING_WORDS = {"number", "num", "n", "count", "total"}
_COUNTED_WORDS = {"reviews", "review", "ratings", "rating", "votes", "responses", "respondents"}


@dataclass(frozen=True)
class Gate:
    """The rule that a group's scores and words are shown only if it has `min_people` distinct people."""

    min_people: int = MIN_PEOPLE

    @property
    def label(self) -> str:
        """The text that stands in place of a hidden group's figures."""
        return f"under {self.min_people}, not shown"

    def passes(self, people: Any) -> Any:
        """Return whether a group of this many people may be shown. It takes a count, or an array of counts."""
        return people >= self.min_people

    def hides(self, people: Any) -> Any:
        """Return whether a group of this many people is too small to show, though not empty."""
        return (people > 0) & (people < self.min_people)

    def complementary_cells(
        self, people: np.ndarray, groups: np.ndarray, users: np.ndarray, values: np.ndarray
    ) -> np.ndarray:
        """Find the cells to withhold besides the hidden ones, so that subtraction from the total reveals no one.

        The total less the shown groups is the remainder. If that holds a hidden group and is itself too small,
        the smallest shown group joins it. Statistical offices call this complementary suppression.

        `people` and the result have a row per group and a column per measure. The other arguments have a row for
        each review in the total: its group or -1, its author, and its answers.
        """
        is_shown = self.passes(people)
        is_hidden = self.hides(people)
        is_at_risk = is_hidden.any(axis=0) & is_shown.any(axis=0)
        withheld = np.zeros(people.shape, bool)
        for column in np.flatnonzero(is_at_risk):
            group_is_shown = np.append(is_shown[:, column], False)  # the last entry is for group -1
            is_answered = ~np.isnan(values[:, column])
            in_remainder = is_answered & ~group_is_shown[groups]
            remaining_people = len(np.unique(users[in_remainder]))
            if self.hides(remaining_people):
                shown_sizes = np.where(is_shown[:, column], people[:, column], np.inf)
                withheld[shown_sizes.argmin(), column] = True
        return withheld


OPEN = Gate(1)


def gate_for(ratings: Ratings, min_people: int = MIN_PEOPLE) -> Gate:
    """Return the gate that this data's groups must pass. It is open if the rows are items' averages."""
    min_people = whole_number(option_name("min_people"), min_people, 1)
    return OPEN if are_item_averages(ratings) else Gate(min_people)


def are_item_averages(ratings: Ratings) -> bool:
    """Return whether each row holds an item's average scores, and so no one person's answers.

    No row may name its author, and each item has one row. That also fits a thin file of single reviews, so the
    scores must look like means as well, or come with a count of the reviews behind them. In doubt the answer is no,
    since a yes lifts the protection of small groups.
    """
    names_authors = "user" in ratings.about.roles or ratings.n_users < len(ratings)
    if names_authors or ratings.n_items < _MIN_ITEMS:
        return False
    rows_per_item = np.bincount(ratings.items)
    single_rows = np.count_nonzero(rows_per_item == 1)
    if single_rows < _MIN_SINGLE_ROW_SHARE * len(ratings):
        return False
    return _has_fractional_scores(ratings) or _has_review_counts(ratings)


def _has_fractional_scores(ratings: Ratings) -> bool:
    """Return whether most score columns look like means. People give whole or half points."""
    # One person's overall rating may itself be a mean, so the criteria decide if there are any.
    scores = ratings.criteria_values if ratings.criteria else ratings.overall[:, None]
    half_points = 2 * scores
    is_fractional = np.abs(half_points - np.round(half_points)) > 1e-6
    answers = np.count_nonzero(~np.isnan(scores), axis=0)
    holds_means = is_fractional.sum(axis=0) > _MIN_FRACTIONAL_SHARE * answers
    return bool(holds_means.mean() > 0.5)


def _has_review_counts(ratings: Ratings) -> bool:
    """Return whether a column has a name such as `number_of_reviews` or `ratingCount`."""
    for name in [*map(str, ratings.item_info.columns), *ratings.about.ignored]:
        words = set(split_words(name)) - {"of"}
        is_a_count = bool(words & _COUNTING_WORDS) and bool(words & _COUNTED_WORDS)
        is_an_id = bool(words & {"review", "rating"}) and "count" not in words  # as "review number" is
        if is_a_count and len(words) == 2 and not is_an_id:
            return True
    return False
