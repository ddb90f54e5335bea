"""Record what the reader decided about a table, as a recipe.

That includes the response id: the column by which a later export's rows are matched with this one's.
"""

import re

import numpy as np

from mccf.data.reading import names
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.roles import Roles, column_named
from mccf.data.reading.rules import PROVISIONAL_REASONS
from mccf.data.reading.scales import ScaleResolver
from mccf.data.reading.side_data import attribute_labels
from mccf.data.reading.table import UNNAMED, Column, TextTable
from mccf.data.recipe import IGNORED, UNDECIDED, ColumnRecipe, Recipe

_RESPONSE_ID_REASON = "the response id, which only appending uses"
_RESPONSE = "response|submission|review|rating|record|entry|case|survey|ticket|feedback|answer|comment|interview|unique"
_ID = "id|uuid|guid|token|key|ref|reference|number|no|nr"
_RESPONSE_ID = re.compile(f"({_RESPONSE})({_ID})|({_ID})({_RESPONSE})|id|uuid|guid")
_LEAST_SHARE_DISTINCT = 0.9  # some rows may have been pasted twice


def propose_recipe(
    table: TextTable,
    roles: Roles,
    resolved: ScaleResolver,
    criteria_labels: list[str],
    options: ReadOptions,
    date_order: str | None,
) -> Recipe:
    """Return the recipe by which this table was read."""
    response_id = _find_response_id(table, roles, options)
    rated = [*roles.having("overall"), *roles.having("criteria")]
    scales = dict(zip(rated, resolved.scales, strict=True))
    is_reversed = dict(zip(rated, resolved.is_reversed, strict=True))
    labels = {column: role for role, column in roles.key_columns.items()}
    labels |= dict(zip(roles.having("criteria"), criteria_labels, strict=True))
    labels |= attribute_labels(roles)

    columns = []
    for column, role in roles.assigned.items():
        label = labels.get(column, column.name)
        contents = roles.contents[column]
        if role == IGNORED and column is response_id:
            recipe = ColumnRecipe(column.name, label, IGNORED, _RESPONSE_ID_REASON)
        elif role == IGNORED:
            reason = roles.ignored[column]
            is_undecided = column.name and contents.n_distinct <= 1 and reason in PROVISIONAL_REASONS
            recipe = ColumnRecipe(column.name, label, UNDECIDED if is_undecided else IGNORED, reason)
        elif column in scales or role == "outcomes":
            recipe = ColumnRecipe(
                column.name,
                label,
                role,
                scale=scales.get(column),
                levels=contents.worded.levels if contents.worded else {},
                missing=contents.missing,
                reverse=is_reversed.get(column, False),
            )
        else:
            recipe = ColumnRecipe(column.name, label, role)
        columns.append(recipe)

    file_options = options.file_options()
    if date_order:
        file_options["dates"] = date_order
    return Recipe(columns, options.closed_roles, file_options, response_id.name if response_id else None)


def ignored_columns(recipe: Recipe) -> dict[str, str]:
    """Return the reason why each unused column is ignored, by its heading."""
    return {column.heading or UNNAMED: column.reason for column in recipe.columns if not column.is_used}


def _find_response_id(table: TextTable, roles: Roles, options: ReadOptions) -> Column | None:
    """Return the column that the options or the recipe name, or else an unused one that looks like a response id."""
    if "response_id" in options.closed_roles:
        return None
    if options.response_id is not None:
        return column_named(table, options.response_id, "response_id")

    for column, recipe in roles.recipes.items():
        if options.recipe and recipe.heading == options.recipe.response_id:
            return column
    candidates = [column for column in roles.ignored if _looks_like_response_ids(column)]
    # `response_id` says more than a bare `id`.
    return max(candidates, key=lambda column: len(column.name), default=None)


def _looks_like_response_ids(column: Column) -> bool:
    if not _RESPONSE_ID.fullmatch("".join(names.words(column.name))):
        return False
    is_answered = ~column.is_unanswered
    answered_rows = column.counts[is_answered].sum()
    distinct_ids = np.count_nonzero(is_answered)
    return bool(answered_rows > 0 and distinct_ids >= _LEAST_SHARE_DISTINCT * answered_rows)
