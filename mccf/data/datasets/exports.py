"""Read a later export by a data set's recipe, and check that it belongs there."""

from dataclasses import replace

import numpy as np

from mccf.data.columns import name_key
from mccf.data.datasets.rescaling import apparent_scale
from mccf.data.ratings import Ratings
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.roles import find_roles, not_named_in
from mccf.data.reading.table import TextTable
from mccf.data.recipe import KEY_ROLES, Recipe
from mccf.errors import MccfError, listing
from mccf.messages import Text, option_name


def export_recipe(kept: Ratings, table: TextTable, options: ReadOptions) -> Recipe:
    """Return the data set's recipe, with the export's own scale for any column that is plainly on another.

    The export is then read as it is, and what to do about the two scales is a question of its own.
    """
    earlier = {("overall", "overall"): kept.overall}
    earlier |= {("criteria", name): kept.criteria_values[:, i] for i, name in enumerate(kept.criteria)}
    roles = find_roles(table, options.with_recipe(kept.recipe))
    apparent = {}
    for column, known in roles.recipes.items():
        profile = roles.profiles[column]
        values = earlier.get((known.role, known.label))
        if values is not None and known.scale and not profile.worded:
            in_earlier_files = known.scale.mirror(values) if known.reverse else values
            apparent[known.heading] = apparent_scale(profile.ratings.rows(), known.scale, in_earlier_files)
    columns = [replace(known, scale=apparent.get(known.heading, known.scale)) for known in kept.recipe.columns]
    return replace(kept.recipe, columns=columns)


def check_related(kept: Ratings, export: Ratings, name: str) -> None:
    """Refuse an export that asks other questions than the data set, or has other columns and other items."""
    known = {name_key(column.heading) for column in kept.recipe.columns}
    in_export = {name_key(column.heading) for column in export.recipe.columns}

    criteria = [column.heading for column in kept.recipe.having("criteria")]
    shared = [heading for heading in criteria if name_key(heading) in in_export]
    others = [
        column.heading
        for column in export.recipe.columns
        if name_key(column.heading) not in known
        and (column.role == "criteria" or column.reason == not_named_in("criteria"))
    ]
    if others and 2 * len(shared) < min(len(criteria), len(shared) + len(others)):
        why = f"It rates {listing(others, most=5)}, and the data set rates {listing(criteria, most=5)}"
        raise _unrelated(export, name, why)

    used = [column for column in kept.recipe.columns if column.is_used]
    lacking = [column.heading for column in used if name_key(column.heading) not in in_export]
    lacks_every_criterion = bool(criteria) and not shared
    has_other_columns = lacks_every_criterion or 2 * len(lacking) > len(used)
    has_only_keys = all(column.role in KEY_ROLES for column in used)  # which may go by other headings
    if has_other_columns and not has_only_keys and not shares_items(kept, export):
        raise _unrelated(export, name, f"It has none of its items, and lacks {listing(lacking, most=5)}")


def shares_items(kept: Ratings, export: Ratings) -> bool:
    return "item" in kept.about.roles and bool(np.any(export.item_ids.isin(kept.item_ids)))


def _unrelated(export: Ratings, name: str, why: str) -> MccfError:
    return MccfError(
        f"{export.about.name} doesn't look like an export of {name}. {why}.",
        "Keep it as a data set of its own.",
        Text("If it does belong here, name its criteria in {criteria}."),
    )


def check_key_roles(kept: Ratings, export: Ratings, name: str) -> None:
    """Rows that lack a user, an item or an overall rating could never be matched with rows that have one."""
    for role in ("user", "item", "overall"):
        is_kept = role in kept.about.roles
        if is_kept != (role in export.about.roles):
            having, lacking = (name, export.about.name) if is_kept else (export.about.name, name)
            raise MccfError(
                f"{having} has a column for the {role}, and {lacking} has none.",
                Text("Read both alike with {role}, or keep the file as a data set of its own.", role=option_name(role)),
            )
