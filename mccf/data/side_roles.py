"""The roles of columns that say more about each rating than its numbers.

This table drives the reading option, the command's option, the upload form, storage and `describe`.
The command imports it on starting, so it imports nothing heavy.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class SideRole:
    dtype: Literal["category", "float64", "str"]
    help: str
    is_bulky: bool = False  # it stays in a stored file until it is used


SIDE_ROLES = {
    "segments": SideRole("category", "Columns of facts about a review or its author, such as the cabin."),
    "outcomes": SideRole("float64", "Columns of numbers or of yes and no, such as would recommend."),
    "text": SideRole("str", "Columns of review text.", is_bulky=True),
}
