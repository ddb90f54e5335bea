"""Write down what the reader decided about a table, as a recipe."""

from mccf.data.columns import names_apart
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.roles import Roles
from mccf.data.reading.rules import PASSING_REASONS
from mccf.data.reading.scales import Scales
from mccf.data.reading.table import Column
from mccf.data.recipe import IGNORED, KEY_ROLES, UNDECIDED, ColumnRecipe, Recipe

RESPONSE_ID = "the response id, which only appending uses"


def recipe_for(
    roles: Roles,
    settled: Scales,
    criteria_labels: list[str],
    options: ReadOptions,
    response_id: Column | None,
    date_order: str | None,
) -> Recipe:
    rated = [*roles.having("overall"), *roles.having("criteria")]
    scales = dict(zip(rated, settled.scales, strict=True))
    is_reversed = dict(zip(rated, settled.is_reversed, strict=True))
    labels = {column: role for column, role in roles.assigned.items() if role in KEY_ROLES}
    labels |= dict(zip(roles.having("criteria"), criteria_labels, strict=True))
    labels |= attribute_labels(roles)

    columns = []
    for column, role in roles.assigned.items():
        label = labels.get(column, column.name)
        contents = roles.contents[column]
        if role == IGNORED and column is response_id:
            columns.append(ColumnRecipe(column.name, label, IGNORED, RESPONSE_ID))
        elif role == IGNORED:
            reason = roles.ignored[column]
            is_undecided = column.name and contents.kinds <= 1 and reason in PASSING_REASONS
            columns.append(ColumnRecipe(column.name, label, UNDECIDED if is_undecided else IGNORED, reason))
        elif column in scales or role == "outcomes":
            numbers = ColumnRecipe(
                column.name,
                label,
                role,
                scale=scales.get(column),
                levels=contents.worded.levels if contents.worded else {},
                missing=contents.missing,
                reverse=is_reversed.get(column, False),
            )
            columns.append(numbers)
        else:
            columns.append(ColumnRecipe(column.name, label, role))

    file_options = options.file_options() | ({"dates": date_order} if date_order else {})
    return Recipe(columns, options.closed_roles, file_options, response_id.name if response_id else None)


def attribute_labels(roles: Roles) -> dict[Column, str]:
    """Name each attribute as `item_info` does, with the items' names first."""
    item_names = {roles.item_names: "name"} if roles.item_names else {}
    others = [column for column in roles.having("attributes") if column not in item_names]
    labels = names_apart((column.name for column in others), item_names.values(), "attribute")
    return item_names | dict(zip(others, labels, strict=True))
