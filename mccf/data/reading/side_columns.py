"""A column's cells as side data: categories, numbers or text."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mccf.data.reading.contents import Contents
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.table import Column, Table
from mccf.data.reading.vocabulary import YES_AND_NO
from mccf.data.side_roles import SIDE_ROLES
from mccf.data.side_tables import Snapshot, TextSnapshot
from mccf.errors import MccfError


def read_side_columns(table: Table, rows: np.ndarray, role: str, contents: Mapping[Column, Contents]) -> Snapshot:
    """The masked rows of every column of the table, in this role."""
    whole_columns = [contents[column] for column in table.columns]
    table = table.take(rows)
    if SIDE_ROLES[role].dtype == "str":
        return TextSnapshot({column.name: (column.values, column.codes) for column in table.columns}, len(table))
    parse = _PARSERS[SIDE_ROLES[role].dtype]
    pairs = zip(table.columns, whole_columns, strict=True)
    return Snapshot.of(pd.DataFrame({column.name: parse(table, column, whole) for column, whole in pairs}))


def _categories(table: Table, column: Column, whole: Contents) -> pd.Series:
    """Only an empty cell is blank: NA may be a region, and None an answer."""
    distinct = pd.Series(pd.array(column.values, dtype="str")).mask(column.is_empty)
    return pd.Series(pd.Categorical(distinct).take(column.codes))


def _numbers(table: Table, column: Column, whole: Contents) -> pd.Series:
    parsed = RatingColumn.parse(column, whole.missing, whole.worded)
    numbers = parsed.numbers.copy()
    numbers[column.numbers == 0] = 0  # it means no, even where it marks an unrated criterion
    words = pc.utf8_lower(column.values.filter(parsed.unreadable)).to_pylist()
    numbers[parsed.unreadable] = [YES_AND_NO.get(word, np.nan) for word in words]
    unreadable = parsed.unreadable & np.isnan(numbers)
    if unreadable.any():
        raise MccfError(
            f"{table.locate(column, unreadable)}, which is not a number, yes or no. Correct it, "
            "list it in `missing=` if it means no answer, or name the column in `segments=` instead."
        )
    return pd.Series(numbers[column.codes])


_PARSERS = {"category": _categories, "float64": _numbers}
