"""The kinds of side data: columns that say more about each rating than its numbers.

The reader, storage and `describe` follow this table. Each kind is also a reading option of the same name.
The command imports this module on starting, so it imports nothing heavy.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class SideRole:
    """How `Ratings` stores one kind of side data."""

    dtype: Literal["category", "float64", "str"]
    is_bulky: bool = False  # it stays in a stored file until it is used


SIDE_ROLES = {
    "segments": SideRole("category"),
    "outcomes": SideRole("float64"),
    "text": SideRole("str", is_bulky=True),
}
