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

KEY_ROLES = ("user", "item", "overall", "time", "weight")  # each has one column at most
RATING_ROLES = ("overall", "criteria")
LIST_ROLES = ("criteria", "attributes", "ticks", *SIDE_ROLES)  # each has any number of columns
IGNORED = "ignore"
# The role of a column that was empty or the same on every row. More rows may show what it is.
UNDECIDED = "undecided"

WORDED_NOTE = "In worded ratings, "  # starts a note on their numbers
WITHOUT_A_COLUMN = {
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
    reason: str = field(default="", compare=False)  # for its role
    scale: Scale | None = None
    levels: dict[str, int] = field(default_factory=dict)  # the number of each worded answer, in lower case
    missing: list[str] = field(default_factory=list)  # the cells that mean unrated
    reverse: bool = False
    separator: str = ""  # between several ticks
    is_tick_box: bool = False  # a segment that is yes where it is filled
    option_of: str = ""  # for a segment that was made from a column of several ticks, that column's heading
    first_heading: str | None = None  # its cell in the first header row, where that is not `heading`
    position: int = field(default=0, compare=False)  # in the file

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

    @property
    def file_columns(self) -> list[ColumnRecipe]:
        """The columns that the file itself has, in its order."""
        return sorted((column for column in self.columns if not column.option_of), key=lambda column: column.position)

    def label_of(self, name: str) -> str:
        """Return the label of the column that has this heading, or else the name as it is."""
        labels = {column.label for column in self.having(*LIST_ROLES)}
        by_heading = {name_key(column.heading): column.label for column in self.having(*LIST_ROLES)}
        return name if name in labels else by_heading.get(name_key(name), name)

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
        absent = [role for role in WITHOUT_A_COLUMN if role not in self.closed_roles and not self.having(role)]
        sentences: list[str] = [WITHOUT_A_COLUMN[role] for role in absent]

        reversed_by_scale: dict[Scale, list[str]] = {}
        given_levels = {level.lower() for level in self.file_options.get("levels", ())}
        for column in self.having(*RATING_ROLES):
            if column.reverse and column.scale:
                reversed_by_scale.setdefault(column.scale, []).append(column.heading)
            if column.levels and set(column.levels) != given_levels:
                sentences.append(f"{WORDED_NOTE}{levels_in_words(column.levels)}.")
        for (low, high), headings in reversed_by_scale.items():
            verb = "was" if len(headings) == 1 else "were"
            sentences.append(f"{listing(headings, most=4)} {verb} reversed, so that {low:g} counts as {high:g}.")
        return list(dict.fromkeys(sentences))


def levels_in_words(levels: dict[str, int]) -> str:
    """
    >>> levels_in_words({"good": 3, "poor": 1})
    "1 is 'poor', 3 is 'good'"
    """
    return ", ".join(f"{levels[answer]} is {answer!r}" for answer in sorted(levels, key=levels.__getitem__))
