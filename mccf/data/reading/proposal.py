"""Record what the reader decided about a table, as a recipe.

That includes the response id: the column by which a later export's rows are matched with this one's.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from mccf.data.columns import disambiguate_names
from mccf.data.reading.column_options import column_named
from mccf.data.reading.evidence import LINKS, PERSONAL
from mccf.data.reading.headings import words
from mccf.data.reading.labels import short_labels
from mccf.data.reading.roles import Roles
from mccf.data.reading.scales import ScaleResolver
from mccf.data.reading.table import UNNAMED, Column, TextTable
from mccf.data.reading.ticks import is_a_tick_box, likeliest_separator
from mccf.data.reading.worded import parse_answer
from mccf.data.recipe import IGNORED, KEY_ROLES, LIST_ROLES, RATING_ROLES, UNDECIDED, ColumnRecipe, Recipe
from mccf.errors import MccfError
from mccf.messages import Text, keeping_remedies, options_in

_RESERVED = {"user", "item", "overall", "expected", "rank", "score"}  # our own columns in predictions and lists
_FEW_USERS = 200
RESPONSE_ID_REASON = "the response id, which only appending uses"
_RESPONSE = "response|submission|review|rating|record|entry|case|survey|ticket|feedback|answer|comment|interview|unique"
_ID = "id|uuid|guid|token|key|ref|reference|number|no|nr"
_RESPONSE_ID = re.compile(f"({_RESPONSE})({_ID})|({_ID})({_RESPONSE})|id|uuid|guid")
_LEAST_SHARE_DISTINCT = 0.9  # some rows may have been pasted twice


def column_recipes(table: TextTable, roles: Roles) -> dict[Column, ColumnRecipe]:
    """Return how each column is read, but for the scales of the ratings."""
    labels = _labels(table, roles)
    response_id = _find_response_id(table, roles)
    positions = {column: position for position, column in enumerate(table.columns)}
    recipes = {}
    for column, role in roles.assigned.items():
        profile = roles.profiles[column]
        known = roles.recipes.get(column)
        recipe = ColumnRecipe(
            heading=column.name,
            label=labels.get(column, column.name),
            role=role,
            reason=roles.reasons[column],
            first_heading=column.first_heading,
            position=positions[column],
        )
        if role == IGNORED and column is response_id:
            recipe = replace(recipe, reason=RESPONSE_ID_REASON)
        elif role == IGNORED:
            # With one value or none, the reason may cease to hold once there are more rows.
            may_change = column in roles.guessed and column.name and recipe.reason not in (PERSONAL, LINKS)
            is_left_out_by_user = options_in(keeping_remedies(recipe.reason, ()))
            is_undecided = may_change and np.count_nonzero(~column.is_empty) <= 1 and not is_left_out_by_user
            recipe = replace(recipe, role=UNDECIDED if is_undecided else IGNORED)
        elif role in (*RATING_ROLES, "outcomes"):
            recipe = replace(recipe, levels=profile.worded.levels if profile.worded else {}, missing=profile.missing)
        elif role == "ticks":
            recipe = replace(recipe, separator=(known and known.separator) or likeliest_separator(column))
        else:
            blanks = roles.options.blanks_in(column.name, known)
            if role == "user" and roles.options.missing != []:
                blanks = sorted({*blanks, *_anonymous_names(profile.sample)})
            is_tick_box = role == "segments" and (known.is_tick_box if known else is_a_tick_box(column))
            recipe = replace(recipe, missing=blanks, is_tick_box=is_tick_box)
        recipes[column] = recipe
    return recipes


def propose_recipe(
    columns: dict[Column, ColumnRecipe],
    option_segments: list[ColumnRecipe],
    roles: Roles,
    resolved: ScaleResolver,
    date_order: str | None,
) -> Recipe:
    """Return the whole recipe: these columns with the scales that were found, and what holds for the file."""
    columns = dict(columns)
    for index, column in enumerate(roles.having(*RATING_ROLES)):
        missing = list(dict.fromkeys(columns[column].missing + resolved.codes[index]))
        scale, reverse = resolved.scales[index], resolved.is_reversed[index]
        columns[column] = replace(columns[column], scale=scale, reverse=reverse, missing=missing)
    file_options = roles.options.file_options()
    if date_order:
        file_options["dates"] = date_order
    response_id = _find_response_id(TextTable(list(columns), np.empty(0)), roles)
    heading_of_ids = response_id.name if response_id else None
    return Recipe([*columns.values(), *option_segments], roles.options.closed_roles, file_options, heading_of_ids)


def _labels(table: TextTable, roles: Roles) -> dict[Column, str]:
    """Return each used column's name in the ratings: the given one, or else the recipe's, or else a short one."""
    given = roles.options.labels
    labels = {}
    for column in roles.having(*LIST_ROLES):
        known = roles.recipes.get(column)
        keeps_its_heading = given == {} or roles.role_of(column) == "attributes"
        label = column.name if keeps_its_heading else short_labels(table)[column]
        if known and known.role in LIST_ROLES and given != {}:
            label = known.label
        labels[column] = (given or {}).get(column.name, label)
    _check_given_labels(labels, given or {})

    item_names = {roles.item_names: "name"} if roles.item_names else {}
    taken_by_role = {"criteria": _RESERVED, "attributes": set(item_names.values())}
    for role in LIST_ROLES:
        columns = [column for column in roles.having(role) if column not in item_names]
        kind = {"criteria": "criterion", "attributes": "attribute"}.get(role, "column")
        wanted = _apart_in_any_case([labels[column] for column in columns])
        distinct = disambiguate_names(wanted, taken_by_role.get(role, ()), kind)
        labels |= dict(zip(columns, distinct, strict=True))
    return labels | item_names | {column: roles.role_of(column) for column in roles.having(*KEY_ROLES)}


def _apart_in_any_case(labels: list[str]) -> list[str]:
    """Number the labels that repeat an earlier one, since options name them in any letter case."""
    uses: Counter[str] = Counter()
    numbered = []
    for label in labels:
        uses[label.casefold()] += 1
        numbered.append(label if uses[label.casefold()] == 1 else f"{label} ({uses[label.casefold()]})")
    return numbered


def _check_given_labels(labels: dict[Column, str], given: Mapping[str, str]) -> None:
    uses = Counter(label.casefold() for label in labels.values())
    for label in given.values():
        if uses[label.casefold()] > 1:
            raise MccfError(Text("{labels} would give two columns the name {label!r}.", label=label))


def _anonymous_names(users: Column) -> list[str]:
    """Return the cells such as "Anonymous", which many people share."""
    may_be_shared = (users.counts > 1) | (len(users.values) <= _FEW_USERS)
    has_no_digits = ~np.asarray(pc.match_substring_regex(users.values, r"\d"))
    answers = [parse_answer(name) for name in users.values.filter(may_be_shared & has_no_digits).to_pylist()]
    return [answer.text for answer in answers if "anonymous" in answer.signs and not answer.n_other_words]


def ignored_columns(recipe: Recipe) -> dict[str, str]:
    """Return the reason why each unused column is ignored, by its heading."""
    return {column.heading or UNNAMED: column.reason for column in recipe.columns if not column.is_used}


def _find_response_id(table: TextTable, roles: Roles) -> Column | None:
    """Return the column that the options or the recipe name, or else an unused one that looks like a response id."""
    options = roles.options
    if "response_id" in options.closed_roles:
        return None
    if options.response_id is not None:
        return column_named(table, options.response_id, "response_id")

    for column, recipe in roles.recipes.items():
        if options.remembered and recipe.heading == options.remembered.response_id:
            return column
    candidates = [column for column in roles.having(IGNORED) if _looks_like_response_ids(column)]
    # `response_id` says more than a bare `id`.
    return max(candidates, key=lambda column: len(column.name), default=None)


def _looks_like_response_ids(column: Column) -> bool:
    if not _RESPONSE_ID.fullmatch("".join(words(column.name))):
        return False
    is_answered = ~column.is_unanswered
    answered_rows = column.counts[is_answered].sum()
    distinct_ids = np.count_nonzero(is_answered)
    return bool(answered_rows > 0 and distinct_ids >= _LEAST_SHARE_DISTINCT * answered_rows)
