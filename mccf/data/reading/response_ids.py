"""Find the column that tells one response from another, so that a later export can be matched with this one."""

import re

import numpy as np

from mccf.data.reading import names
from mccf.data.reading.options import NO_COLUMN, ReadOptions
from mccf.data.reading.roles import Roles, column_named
from mccf.data.reading.table import Column, Table

_RESPONSE = "response|submission|review|rating|record|entry|case|survey|ticket|feedback|answer|comment|interview|unique"
_ID = "id|uuid|guid|token|key|ref|reference|number|no|nr"
_RESPONSE_ID = re.compile(f"({_RESPONSE})({_ID})|({_ID})({_RESPONSE})|id|uuid|guid")
_LEAST_SHARE_DISTINCT = 0.9  # some rows may have been pasted twice


def find_response_id(table: Table, roles: Roles, options: ReadOptions) -> Column | None:
    """Return the column that the options or the recipe name, or else an unused one that looks like a response id."""
    given = options.response_id
    if given == NO_COLUMN or (given is None and "response_id" in options.closed_roles):
        return None
    if given is not None:
        return column_named(table, given, "response_id")

    for column, known in roles.recipes.items():
        if options.recipe and known.heading == options.recipe.response_id:
            return column
    candidates = [column for column in roles.ignored if _looks_like_response_ids(column)]
    # `response_id` says more than a bare `id`.
    return max(candidates, key=lambda column: len(column.name), default=None)


def _looks_like_response_ids(column: Column) -> bool:
    if not _RESPONSE_ID.fullmatch("".join(names.words(column.name))):
        return False
    is_filled = ~column.is_unanswered
    return bool(np.count_nonzero(is_filled) >= _LEAST_SHARE_DISTINCT * column.counts[is_filled].sum() > 0)
