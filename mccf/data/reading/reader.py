"""Turn a table of text into Ratings, with an account of what was left out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from mccf.data.about import About
from mccf.data.blockwise import filled, taken, texts_taken
from mccf.data.columns import names_apart
from mccf.data.order import criteria_order, row_order, text_order
from mccf.data.ratings import Ratings
from mccf.data.reading import names
from mccf.data.reading.contents import commonest_rows
from mccf.data.reading.dates import rating_times
from mccf.data.reading.files import Source, source_name
from mccf.data.reading.items import attribute_values, read_items
from mccf.data.reading.key_columns import check_ids
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.questions import Question, Questions
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.roles import Roles, find_roles
from mccf.data.reading.scales import Scales
from mccf.data.reading.sheets import open_table
from mccf.data.reading.side_columns import read_side_columns
from mccf.data.reading.table import Column, Table
from mccf.data.reading.vocabulary import PRICE_WORDS
from mccf.data.side_roles import SIDE_ROLES
from mccf.data.side_tables import SideTable, Snapshot
from mccf.errors import MccfError, listing

ANONYMOUS = "(anonymous) "
_LINES_SHOWN = 5
_RESERVED = {"user", "item", "overall", "expected", "rank", "score"}  # our own columns in predictions and lists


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
    keys = roles.columns
    for role in ("user", "item"):
        if role in keys:
            check_ids(table, keys[role])
    item = keys.get("item") or _constant_column(len(table), "all")
    has_item = ~item.rows_with(item.is_empty)
    settled, times = _settle(table, roles, has_item, options)
    answers = settled.columns
    deciding = answers[:1] if settled.has_overall else answers
    is_rated = ~np.all([answer.column.rows_with(np.isnan(answer.numbers)) for answer in deciding], axis=0)
    if not is_rated.any():
        raise MccfError(f"No row has both an item and {'an overall' if settled.has_overall else 'a'} rating.")
    kept = has_item.copy()
    kept[has_item] = is_rated
    unrated = "no overall rating" if settled.has_overall else "no ratings"
    set_aside = table.set_aside | {"no item": table.lines[~has_item], unrated: table.lines[has_item][~is_rated]}
    users, user_ids = _sorted_ids(keys.get("user") or _constant_column(len(table), ""), kept)
    items, item_ids = _sorted_ids(item, kept)
    if not is_rated.all():
        times = None if times is None else times[is_rated]
        answers = [answer.take(is_rated) for answer in answers]
    overall = answers[0] if settled.has_overall else None
    criteria = answers[1:] if overall else answers
    criteria_names = names_apart((column.name for column in criteria), _RESERVED, "criterion")
    side = {role: snapshot.take(kept) for role, snapshot in (carried or {}).items()}
    for role in SIDE_ROLES:
        if columns := roles.having(role):
            side[role] = read_side_columns(replace(table, columns=columns).take(kept), role, options)

    by_name = [criteria[column] for column in criteria_order(criteria_names)]
    if overall:
        by_name.insert(0, overall)

    def tie_breakers(rows: np.ndarray) -> list[np.ndarray]:
        keys = [] if times is None else [times.view(np.int64)[rows]]
        keys += [column.rows(rows) for column in by_name]
        # Last, so that side data never moves a number.
        keys += [side[role].take(rows).row_hashes() for role in sorted(side)]
        return keys

    order = row_order(users, items, tie_breakers)
    anonymous = int((users == len(user_ids)).sum())
    users = taken(users, order)
    items = taken(items, order)
    times = None if times is None else taken(times, order)
    users[len(users) - anonymous :] += np.arange(anonymous, dtype=np.int32)

    pa.default_memory_pool().release_unused()  # before the ratings, which take the most memory
    role_names = {role: column.name for role, column in roles.columns.items()}
    user_noun, item_noun = names.nouns(role_names.get("user", ""), role_names.get("item", ""))
    about = About(
        name=name,
        user_noun=user_noun,
        item_noun=item_noun,
        roles=role_names,
        ignored={column.name or "(unnamed)": why for column, why in roles.ignored.items()},
        set_aside={reason: len(lines) for reason, lines in set_aside.items() if len(lines)},
        first_lines={reason: lines[:_LINES_SHOWN].tolist() for reason, lines in set_aside.items() if len(lines)},
        anonymous=anonymous,
        notes=table.notes + _notes(roles, options) + settled.notes,
    )
    return Ratings(
        users=users,
        items=items,
        user_ids=user_ids.append(_one_off_ids(anonymous, user_ids)) if anonymous else user_ids,
        item_ids=item_ids,
        overall=_values([overall], order)[:, 0] if overall else np.full(len(order), np.nan),
        scale=settled.scales[0],
        criteria=criteria_names,
        criteria_values=_values(criteria, order),
        criteria_scales=settled.scales[1:] if overall else settled.scales,
        times=times,
        item_info=_item_info(roles, item),
        side={role: SideTable(snapshot.take(order)) for role, snapshot in side.items()},
        about=about,
    )


def _settle(table: Table, roles: Roles, has_item: np.ndarray, options: ReadOptions) -> tuple[Scales, np.ndarray | None]:
    """The ratings and times of the rows that have an item, or else every question that the file raises.

    A total or a footnote below the data has no item, and its cells are nobody's ratings.
    """
    questions = list(roles.questions)
    columns = [*roles.having("overall"), *roles.having("criteria")]
    if not columns:
        shown = listing(column.name for column in table.columns)
        raise Questions(
            *questions
            or [Question(f"No column seems to hold ratings. The columns are {shown}. Name one in `overall=`.")]
        )
    folded = [column.name.casefold() for column in roles.having("criteria")]
    if repeated := [column.name for column in roles.having("criteria") if folded.count(column.name.casefold()) > 1]:
        raise MccfError(f"Two columns are called {repeated[0]!r}. Rename or remove one.")

    times = None
    notes: list[str] = []
    if "time" in roles.columns:
        dated = replace(table, columns=[roles.columns["time"]]).take(has_item)
        supposing = options
        while times is None:
            try:
                times, notes = rating_times(dated, dated.columns[0], supposing)
            except Questions as asked:  # go on with one answer, to find the questions behind this one
                questions += asked.questions
                supposing = replace(supposing, **asked.questions[0].answers[0].options)
    answers = [
        RatingColumn.parse(column if has_item.all() else column.take(has_item), options, roles.contents[column].worded)
        for column in columns
    ]
    settled = Scales(
        replace(table, lines=table.lines[has_item]), answers, "overall" in roles.columns, options, notes=notes
    )
    settled.settle(times)
    if questions := questions + settled.questions:
        raise Questions(*questions)
    return settled, times


def _values(columns: list[RatingColumn], order: np.ndarray) -> np.ndarray:
    """Their ratings side by side, with the rows in this order."""
    if not columns:
        return np.empty((len(order), 0))
    # With each row's codes side by side, fetching a row misses the cache once, and not once a column.
    numbers = np.concatenate([column.numbers for column in columns])
    starts = np.cumsum([0, *(len(column.numbers) for column in columns[:-1])])
    codes = np.empty((len(order), len(columns)), np.min_scalar_type(len(numbers)))
    for own, column, start in zip(codes.T, columns, starts, strict=True):
        np.add(column.column.codes, start, out=own, dtype=codes.dtype, casting="unsafe")
    return filled(codes.shape, float, lambda rows: numbers.take(codes.take(order[rows], axis=0)))


def _constant_column(rows: int, text: str) -> Column:
    return Column("", pa.array([text]), np.zeros(rows, np.int32))


def _sorted_ids(column: Column, rows: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """The masked rows' codes into the sorted ids. An empty cell gets the code past the last id."""
    if not rows.all():
        column = column.take(rows)
    order = text_order(column.values)
    order = order[~column.is_empty[order]]
    rank = np.full(len(column.values), len(order), np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    return taken(rank, column.codes), pd.Index(pd.array(texts_taken(column.values, order), dtype="str"))


def _one_off_ids(count: int, taken: pd.Index) -> pd.Index:
    prefix = ANONYMOUS
    while taken.str.startswith(prefix).any():
        prefix += "+"
    return prefix + pd.Index(pd.array(pa.array(np.arange(1, count + 1)).cast(pa.string()), dtype="str"))


def _item_info(roles: Roles, item: Column) -> pd.DataFrame:
    """The names and attributes that the ratings file itself holds. An item gets its commonest value of each."""
    attributes = [column for column in roles.having("attributes") if column is not roles.item_names]
    labels = names_apart((column.name for column in attributes), ["name"] if roles.item_names else [], "attribute")
    columns = {"name": roles.item_names} if roles.item_names else {}
    info = {}
    for label, column in (columns | dict(zip(labels, attributes, strict=True))).items():
        items, rows = commonest_rows(column, item)
        values = column.take(rows).texts() if column is roles.item_names else attribute_values(column.take(rows))
        info[label] = values.set_axis(pd.Index(pd.array(item.values.take(items), dtype="str"), name="item"))
    return pd.DataFrame(info).sort_index() if info else pd.DataFrame()


def _notes(roles: Roles, options: ReadOptions) -> list[str]:
    """What was assumed of the columns."""
    notes = []
    if "user" not in roles.columns and options.user is None:
        notes.append("No user column was found, so each row is a one-off user. If there is one, give `user=`.")
    if "item" not in roles.columns and options.item is None:
        notes.append("No item column was found, so all rows are about one item. If there is one, give `item=`.")
    if "overall" not in roles.columns and options.overall is None:
        notes.append("No overall rating was found. If there is one, give `overall=`.")
    notes += [
        f"{column.name!r} was read as a criterion. If it is an amount, leave it out of `criteria=`."
        for column in roles.having("criteria")
        if options.criteria is None and names.is_about(column.name, PRICE_WORDS) and not roles.contents[column].worded
    ]
    for role in ("attributes", *SIDE_ROLES):
        if role not in options.lists() and (columns := roles.having(role)):
            notes.append(f"Kept as {role}: {listing(column.name for column in columns)}.")
    return notes
