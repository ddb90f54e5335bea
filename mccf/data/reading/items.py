"""The optional items file: names and attributes."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mccf.data.columns import names_apart
from mccf.data.reading import names
from mccf.data.reading.files import Source, open_tables
from mccf.data.reading.key_columns import candidates
from mccf.data.reading.table import Column
from mccf.errors import MccfError, listing


def read_items(source: Source, item_column: str, item_ids: pd.Index, encoding: str | None) -> pd.DataFrame:
    """A frame indexed by item id, with a `name` column if the file has names. Items with no ratings yet are kept."""
    table = next(iter(open_tables(source, encoding).values()))
    same_name = [c for c in table.columns if names.words(c.name) in (names.words(item_column), ["id"])]
    keys = same_name + candidates(table.columns, "item")
    key = max(keys, key=lambda column: column.texts().isin(item_ids).sum(), default=None)
    if key is None:
        raise MccfError(
            f"It needs a column of item ids, called {item_column or 'item'!r} as in the ratings. "
            f"The columns are {listing(column.name for column in table.columns)}."
        )
    rest = [column for column in table.columns if column is not key and column.name]
    name = next((column for column in rest if _holds_names(column)), None)
    attributes = [column for column in rest if column is not name]
    labels = names_apart((column.name for column in attributes), ["name"] if name else [], "attribute")
    info = pd.DataFrame(dict(zip(labels, map(attribute_values, attributes), strict=True)), index=range(len(table)))
    if name is not None:
        info = pd.concat([name.texts().replace("", None).rename("name"), info], axis=1)
    ids = key.texts()
    if not ids.isin(item_ids).any():
        raise MccfError(f"None of the ids in its column {key.name!r} is among the rated items.")
    distinct = (ids != "") & ~pd.concat([ids, info], axis=1, ignore_index=True).duplicated()
    info = info.set_axis(pd.Index(ids, name="item"))[distinct.to_numpy()]
    is_ambiguous = info.index.duplicated(keep=False)
    if len(rated := info.index[is_ambiguous].intersection(item_ids)):
        raise MccfError(f"Item {rated[0]!r} has two rows that differ. Keep one.")
    return info[~is_ambiguous]


def _holds_names(column: Column) -> bool:
    stem, suffix = names.split_suffix(column.name)
    return stem in ("name", "title") or (suffix != "id" and names.claim("item", column.name) == 2)


def attribute_values(column: Column) -> pd.Series:
    # 1,200 may be twelve hundred or 1.2, 01234 is a code, and a float would round 16 digits: all stay text.
    as_typed = pc.any(pc.match_substring_regex(column.values, r"^[1-9]\d{0,2},\d{3}$|^0\d|^-?\d{16,}$")).as_py()
    if not as_typed and (column.is_unanswered | ~np.isnan(column.numbers)).all():
        return pd.Series(column.numbers[column.codes])
    return column.texts().replace("", None)
