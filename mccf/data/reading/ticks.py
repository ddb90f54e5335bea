"""Questions that take several ticks, which become a segment of yes and no for each option."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa

from mccf.data.reading.table import Column

_SEPARATORS = (";", "|", ",")
_TICK_MARKS = {"x", "✓", "✔", "checked", "selected", "on"}
_MOST_COMBINATIONS = 2_000
_MOST_OPTIONS = 30
_LEAST_SHARE_KNOWN = 0.8  # of the ticks. The others are what people typed under "Other"


def is_a_tick_box(column: Column) -> bool:
    """Tell whether a column is one option's box: blank, or else a tick or the end of its own heading."""
    if len(column.values) > 4 or not column.is_empty.any():
        return False
    marks = {value.lower() for value in column.values.to_pylist() if value}
    return len(marks) == 1 and (marks <= _TICK_MARKS or column.name.lower().rstrip("]").endswith(tuple(marks)))


def find_separator(column: Column) -> str | None:
    """Return the mark between the options in cells such as "Pool;Spa", or None if the cells are no such lists."""
    if not 4 <= len(column.values) <= _MOST_COMBINATIONS:
        return None
    cells = column.values.filter(~column.is_unanswered).to_pylist()
    for separator in _SEPARATORS:
        lists = [_options_in(cell, separator) for cell in cells] if any(separator in cell for cell in cells) else []
        long_lists = [options for options in lists if len(options) > 1]
        if len(long_lists) < max(3, 0.3 * len(lists)):
            continue
        # An option turns up in several combinations, and not always last, as "France" does in "Paris, France".
        uses = Counter(option for options in lists for option in options)
        known = {option for option, count in uses.items() if count > 1}
        firsts = {options[0] for options in lists}
        lasts = {options[-1] for options in long_lists}
        is_mostly_known = sum(uses[option] for option in known) >= _LEAST_SHARE_KNOWN * uses.total()
        if is_mostly_known and 1 < len(known) <= _MOST_OPTIONS and 2 * len(lasts & firsts) >= len(lasts & known) > 0:
            return separator
    return None


def split_ticks(column: Column, label: str, separator: str, known_options: list[str]) -> list[Column]:
    """Return a column of yes and no for each option that is known or that two rows tick, named "label: option"."""
    lists = [_options_in(cell, separator) for cell in column.values.to_pylist()]
    ticks: Counter[str] = Counter()
    for options, rows, is_unanswered in zip(lists, column.counts, column.is_unanswered, strict=True):
        ticks.update(dict.fromkeys(options, 0 if is_unanswered else int(rows)))
    commonest = sorted(ticks, key=lambda option: (-ticks[option], option))[:_MOST_OPTIONS]
    columns = []
    for option in sorted({*known_options, *(option for option in commonest if ticks[option] > 1)}):
        is_ticked = np.array([option in options for options in lists])
        columns.append(_yes_or_no(f"{label}: {option}", column, is_ticked, column.is_unanswered))
    return columns


def likeliest_separator(column: Column) -> str:
    """Return the separator of a column that is known to list several ticks."""
    cells = column.values.to_pylist()
    commonest = max(_SEPARATORS, key=lambda separator: sum(separator in cell for cell in cells))
    return find_separator(column) or commonest


def _options_in(cell: str, separator: str) -> list[str]:
    """Split a cell at the separators that stand outside brackets."""
    parts = re.split(re.escape(separator) + r"(?![^(]*\))", cell)
    return [part.strip() for part in parts if part.strip()]


def _yes_or_no(name: str, column: Column, is_ticked: np.ndarray, is_skipped: np.ndarray) -> Column:
    answers = pd.Series(np.where(is_ticked, "yes", "no")).mask(is_skipped, "")
    return Column(name, column.values, column.codes).merged(pa.array(answers, pa.string()))
