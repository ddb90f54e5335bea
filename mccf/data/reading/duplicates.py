"""Set aside rows that were pasted twice. Two people can give the same answers, so a row needs proof of being one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mccf.data.reading.headings import parse_heading
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.table import Column, TextTable

DUPLICATE = "duplicate"
_LONG_COMMENT = 40  # in bytes
_CLOCK_WITH_SECONDS = r"\d:\d\d:\d\d"
_WHOLE_MINUTE = r"\d:\d\d:00(\.0+)?($|[^.\d])"
_VALUES_LOOKED_AT = 200


def without_duplicates(table: TextTable, options: ReadOptions) -> TextTable:
    """Keep one of each set of rows that agree in every cell, and in a response's id, a second or a long comment."""
    if options.given_or_remembered("duplicates") == "keep":
        return table
    # A column with no heading only counts the rows.
    columns = [column for column in table.columns if column.name and not column.name.startswith("Unnamed:")]
    is_duplicate = np.zeros(len(table), bool)
    for column in columns:
        if _has_times(column):
            is_duplicate[_repeats(columns, column)[0]] = True
        elif parse_heading(column.name).is_about("id") and 4 * len(column.values) > len(table):
            repeats, is_unique = _repeats(columns, column)
            is_duplicate[repeats] |= is_unique[~column.is_unanswered].all()
        elif _has_comments(column):
            repeats, is_unique = _repeats(columns, column)
            is_proof = is_unique & np.asarray(pc.greater_equal(pc.binary_length(column.values), _LONG_COMMENT))
            is_duplicate[repeats] |= is_proof[column.codes[repeats]]
    if not is_duplicate.any():
        return table
    set_aside = table.set_aside | {DUPLICATE: table.lines[is_duplicate]}
    return replace(table.take(~is_duplicate), set_aside=set_aside)


def _has_times(column: Column) -> bool:
    """Tell whether a column has times to the second, as a clock or as Unix time."""
    values = column.values[:_VALUES_LOOKED_AT]
    has_a_clock = np.asarray(pc.match_substring_regex(values, _CLOCK_WITH_SECONDS))
    is_whole_minute = np.asarray(pc.match_substring_regex(values, _WHOLE_MINUTE))
    if parse_heading(column.name).has("time", "submitted"):
        numbers = Column("", values, np.arange(len(values))).numbers
        has_a_clock = has_a_clock | (numbers > 1e8)
        is_whole_minute = is_whole_minute | (numbers % 60 == 0)
    return bool(2 * (has_a_clock & ~is_whole_minute).sum() > len(values))


def _has_comments(column: Column) -> bool:
    """Tell whether a column has long texts, and too many to be a question's fixed answers or the items' names."""
    heading = parse_heading(column.name)
    is_varied = len(column.values) > 0.1 * len(column.codes) and not heading.has("item", "name")
    return is_varied and (pc.max(pc.binary_length(column.values[:_VALUES_LOOKED_AT])).as_py() or 0) >= _LONG_COMMENT


def _repeats(columns: list[Column], proof: Column) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that repeat an earlier one and have a value in `proof`, and which values are then on one row."""
    rows = np.flatnonzero(proof.rows_with((proof.counts > 1) & ~proof.is_unanswered))
    groups = proof.codes[rows].astype(np.int64)
    # The most varied columns first, since they leave the fewest rows to compare.
    for column in sorted(columns, key=lambda column: -len(column.values)):
        if column is not proof and len(rows):
            groups = pd.factorize(groups * len(column.values) + column.codes[rows])[0]
            has_a_twin = np.bincount(groups)[groups] > 1
            rows, groups = rows[has_a_twin], groups[has_a_twin]
    repeats = rows[pd.Index(groups).duplicated()]
    return repeats, proof.counts - np.bincount(proof.codes[repeats], minlength=len(proof.values)) == 1
