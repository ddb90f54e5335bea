"""Rows of averages or totals below the data."""

import re
from dataclasses import replace

import numpy as np

from mccf.data.reading.table import Column, Table, is_number, is_word

_REASON = "a footer of averages or totals"
_MOST_ROWS = 10
_STATISTICS = r"averages?|avg|means?|totals?|sum|count|median|mode|min(imum)?|max(imum)?|n|sd|st(andar)?d? ?dev\w*|std"
_QUALIFIERS = r"grand|overall|column|weighted|all|of|ratings?|scores?|responses|reviews"
_LABEL = re.compile(rf"(({_QUALIFIERS}) )*({_STATISTICS})( ({_QUALIFIERS}))*")


def without_footer(table: Table) -> Table:
    """A label alone proves nothing, since Average is also an answer and Max a guest."""
    start = None
    for row in range(len(table) - 1, max(len(table) - 1 - _MOST_ROWS, 1), -1):
        cells = [column.values[column.codes[row]].as_py() for column in table.columns]
        label = _label(cells)
        is_footnote = sum(map(bool, cells)) == 1 and any(map(is_word, cells))
        is_bare = "" in cells and not any(map(is_word, cells))
        if (label is not None or is_bare) and _sums_up(table, row, cells, label):
            start = row
        elif label is None and not is_footnote:
            break
    if start is None:
        return table
    return replace(table.take(np.arange(start)), set_aside={**table.set_aside, _REASON: table.lines[start:]})


def _label(cells: list[str]) -> int | None:
    """Where the row has its only word, if that comes first and names a statistic."""
    worded = [position for position, cell in enumerate(cells) if is_word(cell) and not cell.startswith("#")]
    if len(worded) != 1 or any(map(is_number, cells[: worded[0]])):
        return None
    return worded[0] if _LABEL.fullmatch(" ".join(re.findall(r"\w+", cells[worded[0]].casefold()))) else None


def _sums_up(table: Table, row: int, cells: list[str], label: int | None) -> bool:
    numeric = [column for column, cell in zip(table.columns, cells, strict=True) if is_number(cell)]
    if not numeric:
        return False
    lacks_id = any(
        not cell and _is_always_filled(column, row) for column, cell in zip(table.columns, cells, strict=True)
    )
    if label is None:
        return lacks_id and all(_is_statistic(column, row) for column in numeric) and _stands_out(numeric, row)
    labels = table.columns[label]
    if labels.codes[row] in labels.codes[:row]:
        return False
    is_among_numbers = not np.isnan(labels.numbers[labels.codes[: min(row, 100)]]).any()
    if is_among_numbers or _stands_out(numeric, row):
        return True
    is_a_name = cells[label].casefold() in ("max", "min")
    return not is_a_name and (lacks_id or all(_is_statistic(column, row) for column in numeric))


def _is_always_filled(column: Column, end: int) -> bool:
    return not column.rows_with(column.is_empty)[:end].any()


def _above(column: Column, row: int) -> np.ndarray:
    numbers = column.numbers[column.codes[:row]]
    return numbers[~np.isnan(numbers)]


def _is_statistic(column: Column, row: int) -> bool:
    above = _above(column, row)
    number = column.numbers[column.codes[row]]
    return bool(len(above)) and bool(abs(number - above.mean()) <= 0.051 or np.isclose(number, above.sum()))


def _stands_out(columns: list[Column], row: int) -> bool:
    """Whether a number is a fraction below whole or half ones, or the sum of those above."""
    for column in columns:
        above = _above(column, row)
        number = column.numbers[column.codes[row]]
        is_fraction = number % 0.5 != 0 and not (above % 0.5).any()
        is_sum = len(above) > 2 and number > above.max() and np.isclose(number, above.sum())
        if len(above) and (is_fraction or is_sum):
            return True
    return False
