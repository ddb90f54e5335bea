"""Read what a file says besides its ratings: segments, outcomes and text for each row, and names and facts for items.

Items' names and attributes come from columns of the ratings file, or from an items file.
"""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mccf.data.columns import disambiguate_names
from mccf.data.reading import names
from mccf.data.reading.contents import ColumnProfile, commonest_rows
from mccf.data.reading.files import Source, open_tables
from mccf.data.reading.key_columns import candidates
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.roles import Roles
from mccf.data.reading.table import Column, TextTable
from mccf.data.reading.vocabulary import YES_AND_NO
from mccf.data.side_roles import SIDE_ROLES
from mccf.data.side_tables import Snapshot, TextSnapshot
from mccf.errors import MccfError, listing
from mccf.messages import Text

# 1,200 may be twelve hundred or 1.2, 01234 is a code, and a float would round 16 digits.
_UNSAFE_AS_NUMBER = r"^[1-9]\d{0,2},\d{3}$|^0\d|^-?\d{16,}$"


def read_side_columns(table: TextTable, roles: Roles, role: str, is_kept: np.ndarray) -> Snapshot:
    """Read the kept rows of the columns that have this side role."""
    whole_columns = roles.having(role)
    kept = TextTable(whole_columns, table.lines, table.line_word).take(is_kept)
    dtype = SIDE_ROLES[role].dtype
    if dtype == "str":
        return TextSnapshot({column.name: (column.values, column.codes) for column in kept.columns}, len(kept))
    series = {}
    for column, whole in zip(kept.columns, whole_columns, strict=True):
        if dtype == "category":
            series[column.name] = _as_categories(column)
        else:
            series[column.name] = _as_numbers(kept, column, roles.contents[whole])
    return Snapshot.of(pd.DataFrame(series))


def _as_categories(column: Column) -> pd.Series:
    """Read a segment. Only an empty cell is blank: NA may be a region, and None an answer."""
    values = pd.Series(pd.array(column.values, dtype="str")).mask(column.is_empty)
    return pd.Series(pd.Categorical(values).take(column.codes))


def _as_numbers(table: TextTable, column: Column, contents: ColumnProfile) -> pd.Series:
    """Read an outcome, in which yes is 1 and no is 0."""
    parsed = RatingColumn.parse(column, contents.missing, contents.worded)
    numbers = parsed.numbers.copy()
    numbers[column.numbers == 0] = 0  # it means no, even where it marks an unrated criterion
    words = pc.utf8_lower(column.values.filter(parsed.unreadable)).to_pylist()
    numbers[parsed.unreadable] = [YES_AND_NO.get(word, np.nan) for word in words]
    unreadable = parsed.unreadable & np.isnan(numbers)
    if unreadable.any():
        raise MccfError(
            f"{table.locate(column, unreadable)}, which is not a number, yes or no.",
            Text("Correct it, list it in {missing} if it means no answer, or name the column in {segments} instead."),
        )
    return pd.Series(numbers[column.codes])


def attribute_labels(roles: Roles) -> dict[Column, str]:
    """Return each attribute column's name in `item_info`, with the items' names first."""
    item_names = {roles.item_names: "name"} if roles.item_names else {}
    others = [column for column in roles.having("attributes") if column not in item_names]
    labels = disambiguate_names([column.name for column in others], item_names.values(), "attribute")
    return item_names | dict(zip(others, labels, strict=True))


def read_item_columns(roles: Roles, item: Column) -> pd.DataFrame:
    """Return the names and attributes that the ratings file itself holds. An item gets its commonest value of each."""
    info = {}
    for column, label in attribute_labels(roles).items():
        items, rows = commonest_rows(column, item)
        commonest = column.take(rows)
        values = commonest.texts() if column is roles.item_names else _attribute_values(commonest)
        item_ids = pd.Index(pd.array(item.values.take(items), dtype="str"), name="item")
        info[label] = values.set_axis(item_ids)
    return pd.DataFrame(info).sort_index() if info else pd.DataFrame()


def read_items(source: Source, item_heading: str, item_ids: pd.Index, encoding: str | None) -> pd.DataFrame:
    """Read an items file into a frame by item id, with a `name` column if it has names. Unrated items are kept."""
    table = next(iter(open_tables(source, encoding).values()))
    id_column = _find_item_ids(table, item_heading, item_ids)
    info = _names_and_attributes(table, id_column)
    ids = id_column.texts()
    if not ids.isin(item_ids).any():
        raise MccfError(f"None of the ids in its column {id_column.name!r} is among the rated items.")

    is_repeat = pd.concat([ids, info], axis=1, ignore_index=True).duplicated()
    is_kept = (ids != "") & ~is_repeat
    info = info.set_axis(pd.Index(ids, name="item"))[is_kept.to_numpy()]
    is_ambiguous = info.index.duplicated(keep=False)
    ambiguous_and_rated = info.index[is_ambiguous].intersection(item_ids)
    if len(ambiguous_and_rated):
        raise MccfError(f"Item {ambiguous_and_rated[0]!r} has two rows that differ.", "Keep one.")
    return info[~is_ambiguous]


def _find_item_ids(table: TextTable, item_heading: str, item_ids: pd.Index) -> Column:
    """Return the column that holds the most of the rated items' ids, among those that are named like one."""
    usual_names = (names.words(item_heading), ["id"])
    columns = [column for column in table.columns if names.words(column.name) in usual_names]
    columns += candidates(table.columns, "item")
    if not columns:
        raise MccfError(
            f"It needs a column of item ids, called {item_heading or 'item'!r} as in the ratings.",
            f"The columns are {listing(table.headings)}.",
        )
    return max(columns, key=lambda column: column.texts().isin(item_ids).sum())


def _names_and_attributes(table: TextTable, id_column: Column) -> pd.DataFrame:
    others = [column for column in table.columns if column is not id_column and column.name]
    name_column = next(filter(_holds_names, others), None)
    attributes = [column for column in others if column is not name_column]
    reserved = ["name"] if name_column else []
    labels = disambiguate_names([column.name for column in attributes], reserved, "attribute")
    values = {label: _attribute_values(column) for label, column in zip(labels, attributes, strict=True)}
    info = pd.DataFrame(values, index=range(len(table)))
    if name_column is not None:
        info.insert(0, "name", name_column.texts().replace("", None))
    return info


def _holds_names(column: Column) -> bool:
    stem, suffix = names.split_suffix(column.name)
    return stem in ("name", "title") or (suffix != "id" and names.claim("item", column.name) == 2)


def _attribute_values(column: Column) -> pd.Series:
    """Return an attribute as numbers if it can safely be read so, or else as text."""
    is_unsafe = pc.any(pc.match_substring_regex(column.values, _UNSAFE_AS_NUMBER)).as_py()
    if not is_unsafe and (column.is_unanswered | ~np.isnan(column.numbers)).all():
        return pd.Series(column.numbers[column.codes])
    return column.texts().replace("", None)
