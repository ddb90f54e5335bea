"""Find the columns that options name."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from mccf.data.ids import as_text
from mccf.data.reading.labels import short_labels
from mccf.data.reading.options import EVERY_COLUMN, ReadOptions
from mccf.data.reading.table import Column, TextTable
from mccf.errors import MccfError, listing
from mccf.messages import option_name

_SHORTEST_PREFIX = 4  # that may stand for a column's name


def column_named(table: TextTable, name: str, option: str) -> Column:
    """Return the column that an option names: by its heading or label, in any letter case, or by a unique start."""
    wanted = as_text(name)
    folded = wanted.casefold()
    tests: list[Callable[[Column], bool]] = [
        lambda column: column.name == wanted,
        lambda column: column.name.casefold() == folded,
        lambda column: bool(folded) and folded in ((column.first_heading or "").casefold(), column.question.casefold()),
        lambda column: short_labels(table)[column].casefold() == folded,
        lambda column: len(wanted) >= _SHORTEST_PREFIX and column.name.casefold().startswith(folded),
    ]
    matches: list[Column] = []
    for test in tests:
        matches = matches or list(filter(test, table.columns))
    if len(matches) != 1:
        problem = "heads several columns" if matches else "is not a column"
        cause = option_name(option) + f" names {wanted!r}, which {problem}."
        raise MccfError(cause, f"The columns are {listing(table.headings)}.")
    return matches[0]


def with_exact_names(options: ReadOptions, table: TextTable) -> ReadOptions:
    """Return the options with each one that is given by column keyed by the columns' exact names."""
    exact: dict[str, Any] = {}
    for option, value in options.given().items():
        if isinstance(value, Mapping):
            names = [name if name == EVERY_COLUMN else column_named(table, name, option).name for name in value]
            exact[option] = dict(zip(names, value.values(), strict=True))
    return replace(options, **exact)
