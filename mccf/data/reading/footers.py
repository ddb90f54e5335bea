"""Set aside rows of averages or totals below the data."""

import re
from dataclasses import replace

import numpy as np

from mccf.data.reading.table import Column, TextTable, is_number, is_word

_REASON = "a footer of averages or totals"
_MOST_ROWS = 10
_STATISTICS = r"averages?|avg|means?|totals?|sum|count|median|mode|min(imum)?|max(imum)?|n|sd|st(andar)?d? ?dev\w*|std"
_QUALIFIERS = r"grand|overall|column|weighted|all|of|ratings?|scores?|responses|reviews"
_LABEL = re.compile(rf"(({_QUALIFIERS}) )*({_STATISTICS})( ({_QUALIFIERS}))*")


def without_footer(table: TextTable) -> TextTable:
    """Return the table with any footer set aside, looking upwards from its last row."""
    footer_start = None
    last_row = len(table) - 1
    for row in range(last_row, max(last_row - _MOST_ROWS, 1), -1):
        cells = [column.values[column.codes[row]].as_py() for column in table.columns]
        label = _label_position(cells)
        has_words = any(map(is_word, cells))
        is_footnote = has_words and sum(map(bool, cells)) == 1
        is_unlabelled = not has_words and "" in cells
        if (label is not None or is_unlabelled) and _sums_up(table, row, cells, label):
            footer_start = row
        elif label is None and not is_footnote:
            break
    if footer_start is None:
        return table
    set_aside = table.set_aside | {_REASON: table.lines[footer_start:]}
    return replace(table.take(np.arange(footer_start)), set_aside=set_aside)


def _label_position(cells: list[str]) -> int | None:
    """Return the position of the row's only word, if that comes before its numbers and names a statistic."""
    worded = [position for position, cell in enumerate(cells) if is_word(cell) and not cell.startswith("#")]
    if len(worded) != 1:
        return None
    position = worded[0]
    if any(map(is_number, cells[:position])):
        return None
    words = re.findall(r"\w+", cells[position].casefold())
    return position if _LABEL.fullmatch(" ".join(words)) else None


def _sums_up(table: TextTable, row: int, cells: list[str], label: int | None) -> bool:
    """Tell whether a row sums up those above. A label is no proof, since Average is also an answer and Max a guest."""
    cell_of = dict(zip(table.columns, cells, strict=True))
    numeric = [column for column, cell in cell_of.items() if is_number(cell)]
    if not numeric:
        return False
    lacks_id = any(_is_always_filled(column, row) for column, cell in cell_of.items() if not cell)
    if label is None:
        return lacks_id and _are_statistics(numeric, row) and _stands_out(numeric, row)

    label_column = table.columns[label]
    codes_above = label_column.codes[:row]
    if label_column.codes[row] in codes_above:
        return False
    is_among_numbers = not np.isnan(label_column.numbers[codes_above[:100]]).any()
    if is_among_numbers or _stands_out(numeric, row):
        return True
    may_be_a_name = cells[label].casefold() in ("max", "min")
    return not may_be_a_name and (lacks_id or _are_statistics(numeric, row))


def _are_statistics(columns: list[Column], row: int) -> bool:
    return all(_is_statistic(column, row) for column in columns)


def _is_always_filled(column: Column, end: int) -> bool:
    return not column.rows_with(column.is_empty)[:end].any()


def _numbers_above(column: Column, row: int) -> np.ndarray:
    """Return a column's numbers above this row."""
    numbers = column.numbers[column.codes[:row]]
    return numbers[~np.isnan(numbers)]


def _is_statistic(column: Column, row: int) -> bool:
    """Tell whether the cell is the mean, to one decimal, or the sum of the numbers above it."""
    above = _numbers_above(column, row)
    number = column.numbers[column.codes[row]]
    if not len(above):
        return False
    is_mean = abs(number - above.mean()) <= 0.051
    return bool(is_mean or np.isclose(number, above.sum()))


def _stands_out(columns: list[Column], row: int) -> bool:
    """Tell whether any of a row's numbers is a fraction below whole or half ones, or the sum of those above."""
    for column in columns:
        above = _numbers_above(column, row)
        number = column.numbers[column.codes[row]]
        is_fraction = number % 0.5 != 0 and not (above % 0.5).any()
        is_sum = len(above) > 2 and number > above.max() and np.isclose(number, above.sum())
        if len(above) and (is_fraction or is_sum):
            return True
    return False
