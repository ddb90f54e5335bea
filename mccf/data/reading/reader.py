"""Turn a table of text into Ratings, with their recipe and an account of what was left out.

Files, second readings and appends all come through `read_table`, so that the same rows give the same ratings.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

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
from mccf.data.reading.dates import RatingTimes, rating_times
from mccf.data.reading.files import Source, source_name
from mccf.data.reading.items import attribute_values, read_items
from mccf.data.reading.key_columns import check_ids
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.proposal import attribute_labels, recipe_for
from mccf.data.reading.questions import Question, Questions
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.response_ids import find_response_id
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
ONLY_ITEM = "all"  # the id of the one item of a file that names none
_LINES_SHOWN = 5
_RESERVED = {"user", "item", "overall", "expected", "rank", "score"}  # our own columns in predictions and lists


@dataclass(frozen=True)
class Reading:
    """Ratings, with the place of each in the table that they came from."""

    ratings: Ratings
    table: Table
    is_kept: np.ndarray  # for each of the table's rows
    order: np.ndarray  # of the kept rows

    @property
    def rows(self) -> np.ndarray:
        """Each rating's row in the table."""
        return np.flatnonzero(self.is_kept)[self.order]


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
        ratings = read_table(table, options, source_name(source)).ratings
    del table
    pa.default_memory_pool().release_unused()
    return ratings if items is None else with_items(ratings, items, options)


def with_items(ratings: Ratings, items: Source, options: ReadOptions) -> Ratings:
    with naming(items):
        info = read_items(items, ratings.about.roles.get("item", ""), ratings.item_ids, options.encoding)
    return replace(ratings, item_info=info if ratings.item_info.empty else info.combine_first(ratings.item_info))


def read_table(table: Table, options: ReadOptions, name: str, carried: Mapping[str, Snapshot] | None = None) -> Reading:
    """`carried` is side data that was read before, by role, with a row for each of the table's."""
    if not len(table):
        raise MccfError("It has a header but no rows." if table.columns else "It is empty.")
    roles = find_roles(table, options)
    keys = roles.columns
    for role in ("user", "item"):
        if role in keys:
            check_ids(table, keys[role])
    item = keys.get("item") or _constant_column(len(table), ONLY_ITEM)
    has_item = ~item.rows_with(item.is_empty)
    settled, dates = _settle(table, roles, has_item, options)
    times = None if dates is None else dates.times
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
            side[role] = read_side_columns(replace(table, columns=columns), kept, role, roles.contents)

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
    response_id = find_response_id(table, roles, options)
    recipe = recipe_for(roles, settled, criteria_names, options, response_id, dates.order if dates else None)
    about = About(
        name=name,
        user_noun=user_noun,
        item_noun=item_noun,
        roles=role_names,
        ignored={column.heading or "(unnamed)": column.reason for column in recipe.columns if not column.is_used},
        set_aside={reason: len(lines) for reason, lines in set_aside.items() if len(lines)},
        first_lines={reason: lines[:_LINES_SHOWN].tolist() for reason, lines in set_aside.items() if len(lines)},
        anonymous=anonymous,
        notes=table.notes + recipe.assumptions() + _doubtful_prices(roles, options) + settled.notes,
    )
    ratings = Ratings(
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
        recipe=recipe,
    )
    return Reading(ratings, table, kept, order)


def _settle(
    table: Table, roles: Roles, has_item: np.ndarray, options: ReadOptions
) -> tuple[Scales, RatingTimes | None]:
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

    dates = None
    if "time" in roles.columns:
        dated = replace(table, columns=[roles.columns["time"]]).take(has_item)
        supposing = options
        while dates is None:
            try:
                dates = rating_times(dated, dated.columns[0], supposing)
            except Questions as asked:  # go on with one answer, to find the questions behind this one
                questions += asked.questions
                supposing = replace(supposing, **asked.questions[0].answers[0].options)
    answers = []
    for column in columns:
        contents = roles.contents[column]
        cells = column if has_item.all() else column.take(has_item)
        answers.append(RatingColumn.parse(cells, contents.missing, contents.worded))
    settled = Scales(
        replace(table, lines=table.lines[has_item]),
        answers,
        "overall" in roles.columns,
        options,
        [roles.recipes.get(column) for column in columns],
        notes=dates.notes if dates else [],
    )
    settled.settle(dates.times if dates else None)
    if questions := questions + settled.questions:
        raise Questions(*questions)
    return settled, dates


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
    info = {}
    for column, label in attribute_labels(roles).items():
        items, rows = commonest_rows(column, item)
        values = column.take(rows).texts() if column is roles.item_names else attribute_values(column.take(rows))
        info[label] = values.set_axis(pd.Index(pd.array(item.values.take(items), dtype="str"), name="item"))
    return pd.DataFrame(info).sort_index() if info else pd.DataFrame()


def _doubtful_prices(roles: Roles, options: ReadOptions) -> list[str]:
    """Note each criterion that the reader chose, and that may be an amount of money."""
    if options.criteria is not None:
        return []
    guessed = [column for column in roles.having("criteria") if column not in roles.recipes]
    return [
        f"{column.name!r} was read as a criterion. If it is an amount, leave it out of `criteria=`."
        for column in guessed
        if names.is_about(column.name, PRICE_WORDS) and not roles.contents[column].worded
    ]
