"""What the user has said about how to read an upload, step by step, and what of it holds for a corrected file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from mccf.data.reading.options import NO_COLUMN, ColumnNames, ReadOptions
from mccf.data.reading.table import Table
from mccf.data.recipe import KEY_ROLES

Options = dict[str, Any]  # keywords of `read_ratings`

_LISTS_OF_COLUMNS = ReadOptions.of_kind(ColumnNames)


@dataclass
class Choices:
    file_id: str
    file_name: str
    columns: list[str] = field(default_factory=list)  # once the file has opened
    inherited: Options = field(default_factory=dict)
    steps: list[Options] = field(default_factory=list)  # all the options after each choice
    # In the widgets' keys, so that each change draws them afresh from the options.
    version: str = field(default_factory=lambda: uuid4().hex)

    @property
    def options(self) -> Options:
        return self.steps[-1] if self.steps else self.inherited

    def choose(self, options: Options) -> None:
        if options != self.options:
            self.steps.append(options)
        self.version = uuid4().hex

    def set(self, option: str, value: Any) -> None:
        """None leaves the option to the reader."""
        others = {name: own for name, own in self.options.items() if name != option}
        self.choose(others if value is None else others | {option: value})

    def undo(self) -> None:
        del self.steps[-1:]
        self.version = uuid4().hex


def fitting(options: Options, table: Table) -> Options:
    """The options without the columns that this table lacks."""
    kept = {}
    for option, value in options.items():
        if option in (*KEY_ROLES, "response_id"):
            if value == NO_COLUMN or _has_column(table, value):
                kept[option] = value
        elif option in _LISTS_OF_COLUMNS:
            names = [name for name in value if _has_column(table, name)]
            if names or not value:  # an empty list says that no column has the role
                kept[option] = names
        elif option == "scale" and isinstance(value, Mapping):
            # The scale with no name is the overall rating's.
            if scales := {name: pair for name, pair in value.items() if not name or _has_column(table, name)}:
                kept[option] = scales
        else:
            kept[option] = value
    return kept


def _has_column(table: Table, name: str) -> bool:
    """By its whole name: with "food" gone, its choices must not pass to "food comments"."""
    return any(column.name.casefold() == name.casefold() for column in table.columns)
