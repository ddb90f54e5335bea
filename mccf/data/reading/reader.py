"""Turn a table of text into Ratings, with an account of what was left out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from mccf.data.about import ATTRIBUTE, About
from mccf.data.columns import names_apart
from mccf.data.order import criteria_order, row_order, text_order
from mccf.data.ratings import Ratings
from mccf.data.reading import names
from mccf.data.reading.criteria import describes_items, find_criteria, name_criteria
from mccf.data.reading.dates import parse_times
from mccf.data.reading.files import Source, source_name
from mccf.data.reading.items import attribute_values, read_items
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.questions import Questions
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.roles import Roles, check_ids, find_roles
from mccf.data.reading.scales import drop_minus_one, find_scales
from mccf.data.reading.sheets import open_table
from mccf.data.reading.side_columns import read_side_columns
from mccf.data.reading.table import Column, Table
from mccf.data.side_tables import SideTable, Snapshot
from mccf.errors import MccfError

ANONYMOUS = "(anonymous) "
_LINES_SHOWN = 5


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Open each message with the name of the file that it is about."""
    try:
        yield
    except Questions as asked:
        raise Questions(*asked.questions, source=source_name(source)) from None
    except MccfError as error:
        raise MccfError(f"{source_name(source)}: {error}") from None


def read_source(source: Source, options: ReadOptions, items: Source | None = None) -> Ratings:
    with naming(source):
        table = open_table(source, options)
        ratings = ratings_from_table(table, options, source_name(source))
    del table
    pa.default_memory_pool().release_unused()
    return ratings if items is None else with_items(ratings, items, options)


def with_items(ratings: Ratings, items: Source, options: ReadOptions) -> Ratings:
    with naming(items):
        info = read_items(items, ratings.about.roles.get("item", ""), ratings.item_ids, options.encoding)
    return replace(ratings, item_info=info if ratings.item_info.empty else info.combine_first(ratings.item_info))


def ratings_from_table(
    table: Table, options: ReadOptions, name: str, carried: Mapping[str, Snapshot] | None = None
) -> Ratings:
    """`carried` is side data that was read before, by role, with a row for each of the table's."""
    if not len(table):
        raise MccfError("It has a header but no rows." if table.columns else "It is empty.")
    roles = find_roles(table, options)
    for role in ("user", "item"):
        if role in roles.columns:
            check_ids(table, roles.columns[role])
    overall = RatingColumn.parse(roles.columns["overall"], options)
    criteria, ignored = find_criteria(table, roles, overall, options)

    item = roles.columns.get("item") or _constant_column(len(table), "all")
    has_item = ~item.rows_with(item.is_empty)
    # A total or a footnote below the data has no item, and its cells are nobody's ratings.
    rated = Table([answers.column for answers in (overall, *criteria)], table.lines, table.line_word).take(has_item)
    answers = [RatingColumn.parse(column, options) for column in rated.columns]
    for column in answers:
        column.check_readable(rated)
    answers = drop_minus_one(rated, answers, options)
    if not answers[0].count():
        raise MccfError("No row has both an item and an overall rating.")
    scale, *criteria_scales = find_scales(rated, answers, options)

    has_overall = ~np.isnan(answers[0].rows())
    kept = np.flatnonzero(has_item)[has_overall]
    set_aside = {"no item": table.lines[~has_item], "no overall rating": rated.lines[~has_overall]}
    users, user_ids = _sorted_ids(roles.columns.get("user") or _constant_column(len(table), ""), kept)
    items, item_ids = _sorted_ids(item, kept)
    times = _times(table, roles, options, kept)
    criteria_names = name_criteria(criteria)
    side = {role: snapshot.take(kept) for role, snapshot in (carried or {}).items()}
    for role, columns in roles.side.items():
        side[role] = read_side_columns(Table(columns, table.lines, table.line_word).take(kept), role, options)

    positions = np.flatnonzero(has_overall)
    by_name = [answers[0], *(answers[1 + column] for column in criteria_order(criteria_names))]

    def tie_breakers(rows: np.ndarray) -> list[np.ndarray]:
        keys = [] if times is None else [times.view(np.int64)[rows]]
        keys += [column.rows(positions[rows]) for column in by_name]
        # Last, so that side data never moves a number.
        keys += [side[role].take(rows).row_hashes() for role in sorted(side)]
        return keys

    order = row_order(users, items, tie_breakers)
    anonymous = int((users == len(user_ids)).sum())
    users = users[order]
    positions = positions[order]
    users[len(users) - anonymous :] += np.arange(anonymous, dtype=np.int32)
    criteria_values = np.empty((len(order), len(criteria)))
    for index, column in enumerate(answers[1:]):
        criteria_values[:, index] = column.rows(positions)

    attributes = [column for column in ignored if describes_items(column, roles.columns.get("item"))]
    ignored |= dict.fromkeys(attributes, ATTRIBUTE)
    role_names = {role: column.name for role, column in roles.columns.items()}
    user_noun, item_noun = names.nouns(role_names.get("user", ""), role_names.get("item", ""))
    about = About(
        name=name,
        user_noun=user_noun,
        item_noun=item_noun,
        roles=role_names,
        ignored={column.name or "(unnamed)": why for column, why in {**roles.ignored, **ignored}.items()},
        set_aside={reason: len(lines) for reason, lines in set_aside.items() if len(lines)},
        first_lines={reason: lines[:_LINES_SHOWN].tolist() for reason, lines in set_aside.items() if len(lines)},
        anonymous=anonymous,
        notes=table.notes + _notes(roles, options, answers),
    )
    return Ratings(
        users=users,
        items=items[order],
        user_ids=user_ids.append(_one_off_ids(anonymous, user_ids)) if anonymous else user_ids,
        item_ids=item_ids,
        overall=answers[0].rows(positions),
        scale=scale,
        criteria=criteria_names,
        criteria_values=criteria_values,
        criteria_scales=criteria_scales,
        times=None if times is None else times[order],
        item_info=_item_info(roles, attributes),
        side={role: SideTable(snapshot.take(order)) for role, snapshot in side.items()},
        about=about,
    )


def _constant_column(rows: int, text: str) -> Column:
    return Column("", pa.array([text]), np.zeros(rows, np.int32))


def _sorted_ids(column: Column, rows: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """Codes into the sorted ids. An empty cell gets the code past the last id."""
    if len(rows) < len(column.codes):
        column = column.take(rows)
    order = text_order(column.values)
    order = order[~column.is_empty[order]]
    rank = np.full(len(column.values), len(order), np.int32)
    rank[order] = np.arange(len(order))
    return rank[column.codes], pd.Index(pd.array(column.values.take(order), dtype="str"))


def _one_off_ids(count: int, taken: pd.Index) -> pd.Index:
    prefix = ANONYMOUS
    while taken.str.startswith(prefix).any():
        prefix += "+"
    return prefix + pd.Index(pd.array(pa.array(np.arange(1, count + 1)).cast(pa.string()), dtype="str"))


def _times(table: Table, roles: Roles, options: ReadOptions, rows: np.ndarray) -> np.ndarray | None:
    if "time" not in roles.columns:
        return None
    dated = Table([roles.columns["time"]], table.lines, table.line_word).take(rows)
    return parse_times(dated, dated.columns[0], options.dates)[dated.columns[0].codes]


def _item_info(roles: Roles, attributes: list[Column]) -> pd.DataFrame:
    """The names and attributes that the ratings file itself holds."""
    info = pd.DataFrame()
    if roles.item_names is not None:
        pairs = pd.DataFrame({"item": roles.columns["item"].texts(), "name": roles.item_names.texts()})
        info = pairs[pairs["name"] != ""].drop_duplicates().groupby("item").min()
    if attributes:
        item = roles.columns["item"]
        rows = np.empty(len(item.values), int)
        rows[item.codes] = np.arange(len(item.codes))
        labels = names_apart((column.name for column in attributes), list(info.columns), "attribute")
        values = (attribute_values(column.take(rows)) for column in attributes)
        found = pd.DataFrame(dict(zip(labels, values, strict=True)))
        found.index = pd.Index(item.take(rows).texts(), name="item")
        found = found.drop(index="", errors="ignore").sort_index()
        info = found if info.empty else info.join(found, how="outer")
    return info


def _notes(roles: Roles, options: ReadOptions, answers: list[RatingColumn]) -> list[str]:
    notes = []
    if "user" not in roles.columns and options.user is None:
        notes.append("No user column was found, so each row is a one-off user. If there is one, give `user=`.")
    if "item" not in roles.columns and options.item is None:
        notes.append("No item column was found, so all rows are about one item. If there is one, give `item=`.")
    if options.missing is None and any(-1 in a.column.numbers and -1 not in a.numbers for a in answers):
        notes.append("-1 was read as unrated. If it is a real rating, give `scale=`.")
    notes += [
        f"{column.column.name!r} was read as a criterion. If it is an amount, leave it out of `criteria=`."
        for column in answers[1:]
        if options.criteria is None and names.PRICE_WORDS.intersection(names.words(column.column.name))
    ]
    return notes
