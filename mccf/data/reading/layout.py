"""Undo what survey tools and scrapers do to a table, so that it has a column a question and a row a response."""

import re
from dataclasses import replace
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.reading.lexicon import split_words
from mccf.data.reading.table import Column, TextTable, is_word

_PRINTED_LIST = r"""^\[['"]?(.*?)['"]?\]$"""
_MOST_FIXED_ANSWERS = 12
_FEWEST_ROWS = 20  # to show that a column has fixed answers
# Qualtrics' response types that are no real responses, in words and as codes.
_NOT_RESPONSES = ["Survey Preview", "Survey Test", "Spam", "Survey Preview Spam", "Imported Spam"]
_NOT_RESPONSES += ["Offline Survey Preview", "1", "2", "8", "9", "12", "17"]


def tidied(table: TextTable) -> TextTable:
    """Return the table after each of this module's steps. Those that don't apply cost next to nothing."""
    table = _with_question_row(table)
    table = _without_previews(table)
    columns = _with_options_folded([_unlisted(column) for column in table.columns])
    return replace(table, columns=_with_distinct_names(columns))


def _with_question_row(table: TextTable) -> TextTable:
    """Take the first row as a second header, if it has a word of its own atop the columns of fixed answers."""
    if len(table) < 4:
        return table
    closed = [column for column in table.columns if _has_fixed_answers(column)]
    topped = [column for column in closed if _first_cell_stands_alone(column)]
    if len(topped) < max(2, 0.8 * len(closed)):
        return table
    columns = [replace(column, question=column.values[column.codes[0]].as_py()) for column in table.columns]
    notes = [*table.notes, f"{table.line_word.capitalize()} {table.lines[0]} was read as a second header row."]
    return replace(table, columns=columns, notes=notes).take(np.arange(1, len(table)))


def _has_fixed_answers(column: Column) -> bool:
    if not 2 < len(column.values) <= 102:
        return False
    words = np.count_nonzero(np.isnan(column.numbers) & ~column.is_unanswered)
    has_few_wordings = len(column.values) <= _MOST_FIXED_ANSWERS and len(column.codes) >= _FEWEST_ROWS
    return bool(words <= 1) or has_few_wordings


def _first_cell_stands_alone(column: Column) -> bool:
    cell = column.values[column.codes[0]].as_py()
    return is_word(cell) and sum(map(str.isalpha, cell)) > 2 and not (column.codes[1:] == column.codes[0]).any()


def _without_previews(table: TextTable) -> TextTable:
    """Set aside the rows that Qualtrics marks as a preview, a test or spam."""
    by_code = {"".join(split_words(column.first_heading or column.name)): column for column in table.columns}
    status = by_code.get("status") or by_code.get("responsetype")
    if status is None or "responseid" not in by_code or by_code.keys().isdisjoint({"progress", "finished"}):
        return table
    is_no_response = status.rows_with(np.asarray(pc.is_in(status.values, pa.array(_NOT_RESPONSES))))
    set_aside = table.set_aside | {"a preview, a test or spam": table.lines[is_no_response]}
    return replace(table.take(~is_no_response), set_aside=set_aside)


def _unlisted(column: Column) -> Column:
    """Take cells such as ['4.5'] out of their brackets, if no cell lists several things."""
    first_cells = [cell for cell in column.values[:20].to_pylist() if cell]
    if not first_cells or not all(re.match(r"""\[(['"].*['"])?\]$""", cell, re.DOTALL) for cell in first_cells):
        return column
    if pc.any(pc.match_substring_regex(column.values, r"""['"], ['"]""")).as_py():
        return column
    return column.merged(pc.replace_substring_regex(column.values, _PRINTED_LIST, r"\1"))


def _with_options_folded(columns: list[Column]) -> list[Column]:
    """Fold SurveyMonkey's column for each option into one for the question, where nobody chose two."""
    folded = []
    for question, run in groupby(columns, _question_of_option):
        options = list(run)
        if question and len(options) > 1:
            is_chosen = np.column_stack([~option.rows_with(option.is_empty) for option in options])
            if is_chosen.sum(axis=1).max(initial=0) == 1:
                answers = pa.array(["", *(option.name.removeprefix(f"{question} - ") for option in options)])
                codes = is_chosen @ np.arange(1, len(options) + 1)
                first_heading = options[0].first_heading if options[0].first_heading == question else ""
                column = Column(question, answers, codes.astype(np.int32), first_heading=first_heading)
                options = [column.take(np.arange(len(codes)))]
        folded += options
    return folded


def _question_of_option(column: Column) -> str:
    """Return the question of a column named "Question - Option" that holds only that option, or else ""."""
    question, _, option = column.name.rpartition(" - ")
    return question if len(column.values) <= 2 and set(column.values.to_pylist()) <= {"", option} else ""


def _with_distinct_names(columns: list[Column]) -> list[Column]:
    """Number a heading's repeats, as in "Why? (2)"."""
    taken = {column.name.casefold() for column in columns}
    seen = set()
    distinct = []
    for column in columns:
        if column.name and column.name in seen:
            names = (f"{column.name} ({number})" for number in range(2, len(columns) + 2))
            name = next(name for name in names if name.casefold() not in taken)
            first_heading = column.name if column.first_heading is None else column.first_heading
            column = replace(column, name=name, first_heading=first_heading)
            taken.add(name.casefold())
        seen.add(column.name)
        distinct.append(column)
    return distinct
