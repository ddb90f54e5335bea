"""A recipe is every decision about how a file is read.

The reader proposes one, the user's options correct it, and the ratings keep it. A later export, a test file and a
second reading all follow it, so that the same cell always gives the same rating.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from mccf import messages
from mccf.data.columns import name_key
from mccf.data.scale import Scale
from mccf.data.side_roles import SIDE_ROLES
from mccf.errors import listing
from mccf.messages import Message, Text

KEY_ROLES = ("user", "item", "overall", "time")  # each has one column at most
RATING_ROLES = ("overall", "criteria")
LIST_ROLES = ("criteria", "attributes", *SIDE_ROLES)  # each has any number of columns
IGNORED = "ignore"
# The role of a column that was empty or the same on every row. More rows may show what it is.
UNDECIDED = "undecided"

_WITHOUT_A_COLUMN = {
    "user": Message("No user column was found, so each row is a one-off user.", Text("If there is one, give {user}.")),
    "item": Message("No item column was found, so all rows are about one item.", Text("If there is one, give {item}.")),
    "overall": Message("No overall rating was found.", Text("If there is one, give {overall}.")),
}


@dataclass(frozen=True)
class ColumnRecipe:
    """How one column is read."""

    heading: str  # in the file
    label: str  # its name in the ratings
    role: str
    reason: str = ""  # why it is ignored or undecided
    scale: Scale | None = None
    levels: dict[str, int] = field(default_factory=dict)  # the number of each worded answer, in lower case
    missing: list[str] = field(default_factory=list)  # the cells that mean unrated
    reverse: bool = False

    @property
    def is_used(self) -> bool:
        return self.role not in (IGNORED, UNDECIDED)

    @property
    def identity(self) -> tuple[str, str]:
        """What makes it the same column in two files: a key column's role, or any other's heading."""
        return (self.role, "") if self.role in KEY_ROLES else ("", name_key(self.heading))


@dataclass(frozen=True)
class Recipe:
    """How a whole file is read."""

    columns: list[ColumnRecipe] = field(default_factory=list)
    closed_roles: list[str] = field(default_factory=list)  # the user has said which columns have these, so no other may
    file_options: dict[str, Any] = field(default_factory=dict)  # those about no one column, such as `dates`
    response_id: str | None = None  # the heading of the column that tells one response from another
    min_ratings: int = 1  # that a kept data set asks of each user and item. It hides the other rows, and keeps them

    def to_json(self) -> dict[str, Any]:
        """Return plain values in which the reasons keep their parts."""
        columns = [asdict(column) | {"reason": messages.to_json(column.reason)} for column in self.columns]
        return asdict(self) | {"columns": columns}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Recipe":
        columns = []
        for column in stored["columns"]:
            scale = None if column["scale"] is None else Scale(*column["scale"])
            reason = messages.from_json(column["reason"])
            columns.append(replace(ColumnRecipe(**column), scale=scale, reason=reason))
        return replace(cls(**stored), columns=columns)

    def having(self, *roles: str) -> list[ColumnRecipe]:
        return [column for column in self.columns if column.role in roles]

    def for_headings(self, headings: Sequence[str]) -> dict[str, ColumnRecipe]:
        """Return the recipe of each of a file's headings that has one, in the recipe's order.

        Letter case matters only where it tells two columns apart. A repeated heading has no recipe.
        """
        uses = Counter(headings)
        known = Counter(column.heading for column in self.columns)
        respelled = {name_key(heading): heading for heading in headings if heading not in known}
        matches = {}
        for column in self.columns:
            heading = column.heading if column.heading in uses else respelled.get(name_key(column.heading))
            if heading is not None and uses[heading] == known[column.heading] == 1:
                matches[heading] = column
        return matches

    def assumptions(self) -> list[str]:
        """Describe what the reader decided by itself, and what it turned round, in a sentence each."""
        open_roles = [role for role in (*KEY_ROLES, *LIST_ROLES) if role not in self.closed_roles]
        absent = [role for role in open_roles if not self.having(role)]
        sentences: list[str] = [note for role, note in _WITHOUT_A_COLUMN.items() if role in absent]
        for role in ("attributes", *SIDE_ROLES):
            if role in open_roles and self.having(role):
                sentences.append(f"Kept as {role}: {listing(column.heading for column in self.having(role))}.")

        given_levels = {level.lower() for level in self.file_options.get("levels", ())}
        for column in self.having(*RATING_ROLES):
            if column.reverse and column.scale:
                low, high = column.scale
                sentences.append(f"{column.heading!r} was reversed, so that its {low:g} counts as {high:g}.")
            if column.levels and set(column.levels) != given_levels:
                sentences.append(f"In worded ratings, {levels_in_words(column.levels)}.")
        return list(dict.fromkeys(sentences))


def levels_in_words(levels: dict[str, int]) -> str:
    """
    >>> levels_in_words({"good": 3, "poor": 1})
    "1 is 'poor', 3 is 'good'"
    """
    return ", ".join(f"{levels[answer]} is {answer!r}" for answer in sorted(levels, key=levels.__getitem__))
