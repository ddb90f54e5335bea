"""Which column is the user, the item, the overall rating and the time."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from mccf.data.ids import as_text
from mccf.data.reading import names
from mccf.data.reading.options import NO_COLUMN, ReadOptions
from mccf.data.reading.table import Column, Table
from mccf.errors import MccfError, listing

ROLES = ("user", "item", "overall", "time")
_ROUNDED_NUMBER = r"^-?\d([.,]\d+)?[eE]\+\d\d$"


@dataclass(frozen=True)
class Roles:
    columns: dict[str, Column]  # by role; a role that the file lacks is absent
    item_names: Column | None
    ignored: dict[Column, str]
    side: dict[str, list[Column]]  # by side role

    def is_settled(self, column: Column) -> bool:
        """Whether the column has a role, or is already ignored."""
        has_side_role = any(column in columns for columns in self.side.values())
        return has_side_role or column in (*self.columns.values(), *self.ignored, self.item_names)


def column_named(table: Table, name: str, option: str) -> Column:
    wanted = as_text(name)
    found = [column for column in table.columns if column.name == wanted]
    found = found or [column for column in table.columns if column.name.casefold() == wanted.casefold()]
    if len(found) != 1:
        problem = "heads several columns" if found else "is not a column"
        raise MccfError(f"`{option}=` names {wanted!r}, which {problem}. {_the_columns(table)}")
    return found[0]


def candidates(columns: list[Column], role: str) -> list[Column]:
    """The columns with the best claim to a role. More than one means that the user must choose."""
    if role == "time":
        columns = [column for column in columns if not _holds_small_numbers(column, 100)]
    best = max((names.claim(role, column.name) for column in columns), default=0)
    found = [column for column in columns if best and names.claim(role, column.name) == best]
    if role in ("user", "item"):
        # Beside a column of hotels, a "restaurant" column of small numbers is a criterion.
        sure = [c for c in found if names.split_suffix(c.name)[1] or not _holds_small_numbers(c, 10)]
        found = sorted(sure or found, key=lambda c: ("id", "", "name").index(names.split_suffix(c.name)[1]))
        found = found[:1] + [other for other in found[1:] if not _describes(other, found[0])]
    return found


def find_roles(table: Table, options: ReadOptions) -> Roles:
    given = {role: getattr(options, role) for role in ROLES if getattr(options, role) is not None}
    has_none_column = any(column.name == NO_COLUMN for column in table.columns)
    chosen = {
        role: column_named(table, name, role) for role, name in given.items() if name != NO_COLUMN or has_none_column
    }
    taken = [*chosen.values(), *(column_named(table, name, "criteria") for name in options.criteria or ())]
    side = {role: [column_named(table, name, role) for name in named] for role, named in options.side.items() if named}
    for columns in side.values():
        taken += columns
    for column in taken:
        if taken.count(column) > 1:
            raise MccfError(f"Column {column.name!r} is given two roles. Each column can have one.")
    ignored = {}
    for role in ROLES:
        found = [] if role in given else candidates([c for c in table.columns if c not in taken], role)
        if len(found) == 1:
            chosen[role] = found[0]
        elif found and role == "time":
            ignored = dict.fromkeys(found, "one of several dates; choose one with `time=`")
        elif found:
            raise MccfError(
                f"Any of {listing(column.name for column in found)} could be the {role} column. "
                f"Choose one with `{role}=`."
            )
        taken += found
    _check_complete(table, chosen, given, [column for column in table.columns if column not in taken])
    item_names = [
        column
        for column in table.columns
        if column not in taken and "item" in chosen and _names_items(column, chosen["item"])
    ]
    return Roles(chosen, item_names[0] if item_names else None, ignored, side)


def check_ids(table: Table, column: Column) -> None:
    """Long ids that passed through a float or a spreadsheet have lost their last digits, and would merge."""
    if ord("+") not in np.frombuffer(column.values.buffers()[2] or b"", np.uint8):  # spares nearly all ids the search
        return
    rounded = np.asarray(pc.match_substring_regex(column.values, _ROUNDED_NUMBER))
    if rounded.any():
        raise MccfError(
            f"{table.locate(column, rounded)}, a long id that was rounded as a number, so different ids may have "
            "become one. Export or load that column again as text."
        )


def _check_complete(table: Table, chosen: dict[str, Column], given: dict[str, str], rest: list[Column]) -> None:
    lacking = [role for role in ("user", "item", "overall") if role not in chosen and role not in given]
    # A survey with nothing but answers in it is about one thing.
    only_answers = "user" not in chosen and all(_holds_small_numbers(c, 100) or not c.name for c in rest)
    if "overall" in chosen and ("item" not in lacking or only_answers):
        return
    lacking = lacking or ["overall"]
    hint = f" If every row is about the same thing, set `item=` to {NO_COLUMN}." if "overall" in chosen else ""
    raise MccfError(
        f"No column has a usual name for the {' or the '.join(lacking)}. {_the_columns(table)} "
        f"Say which with {', '.join(f'`{role}=`' for role in lacking)}.{hint}"
    )


def _the_columns(table: Table) -> str:
    return f"The columns are {listing(column.name for column in table.columns)}."


def _holds_small_numbers(column: Column, most: float) -> bool:
    return len(column.values) < 2_000 and bool((column.is_unanswered | (np.abs(column.numbers) <= most)).all())


def _describes(other: Column, column: Column) -> bool:
    """Whether `other` is about the same thing, as hotel_name is beside hotel_id."""
    (stem, suffix) = names.split_suffix(column.name)
    (other_stem, other_suffix) = names.split_suffix(other.name)
    if stem == other_stem:
        return suffix != other_suffix
    return len(other.values) == len(column.values) and is_constant_within(other.codes, column.codes)


def _names_items(column: Column, item: Column) -> bool:
    return bool(names.claim("item", column.name)) and np.isnan(column.numbers).any() and _describes(column, item)


def is_constant_within(values: np.ndarray, groups: np.ndarray) -> bool:
    one_of_each = np.empty(int(groups.max(initial=0)) + 1, values.dtype)
    one_of_each[groups] = values
    return np.array_equal(one_of_each[groups], values)
