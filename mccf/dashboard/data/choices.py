"""The user's choices of how to read an upload, step by step, and which of them hold for a corrected file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from mccf.data.reading.options import EVERY_COLUMN, NO_COLUMN, ColumnName, ColumnNames, ReadOptions
from mccf.data.reading.table import TextTable

Keywords = dict[str, Any]  # of `read_ratings`, and the answers to an append's questions


@dataclass
class Choices:
    """The history of the options for one uploaded file."""

    file_id: str
    file_name: str
    headings: list[str] = field(default_factory=list)  # once the file has opened
    inherited: Keywords = field(default_factory=dict)  # from an earlier version of the file
    steps: list[Keywords] = field(default_factory=list)  # all the options after each choice
    # In the widgets' keys, so that each change draws them afresh from the options.
    version: str = field(default_factory=lambda: uuid4().hex)

    @property
    def options(self) -> Keywords:
        """The options that are in force."""
        return self.steps[-1] if self.steps else self.inherited

    def choose(self, options: Keywords) -> None:
        """Put these options in force, as a step that can be undone."""
        if options != self.options:
            self.steps.append(options)
        self.version = uuid4().hex

    def set(self, name: str, value: Any) -> None:
        """Change one option. None leaves it to the reader."""
        options = dict(self.options)
        options.pop(name, None)
        if value is not None:
            options[name] = value
        self.choose(options)

    def undo(self) -> None:
        """Take back the last step."""
        del self.steps[-1:]
        self.version = uuid4().hex


def options_that_fit(options: Keywords, table: TextTable) -> Keywords:
    """Return the options without the columns that this table lacks."""
    # Whole headings only: with "food" gone, its choices must not pass to "food comments".
    headings = {heading.casefold() for heading in table.headings}
    fitting = {}
    for name, value in options.items():
        fitting_value = _part_that_fits(name, value, headings)
        if fitting_value is not None:
            fitting[name] = fitting_value
    return fitting


def _part_that_fits(name: str, value: Any, headings: set[str]) -> Any:
    """Return an option's value for a table with these headings, or None if nothing of it is left."""
    if name in ReadOptions.of_kind(ColumnName):
        return value if value == NO_COLUMN or value.casefold() in headings else None
    if name in ReadOptions.of_kind(ColumnNames) and value:  # an empty list stays: no column has the role
        return [column for column in value if column.casefold() in headings] or None
    if isinstance(value, Mapping) and value:
        keys = headings | {EVERY_COLUMN}
        return {column: entry for column, entry in value.items() if column.casefold() in keys} or None
    return value
