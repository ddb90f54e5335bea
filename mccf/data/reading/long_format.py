"""Pivot a table in long format, with a row for each answer, to one with a row for each response."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from mccf.data.reading.dependence import is_constant_within
from mccf.data.reading.headings import name_strength, parse_heading, words
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.questions import Answer, Questions, ask
from mccf.data.reading.table import Column, TextTable
from mccf.errors import listing
from mccf.messages import Message, Text

_MOST_QUESTIONS = 100
_FEWEST_ROWS_A_RESPONSE = 1.2  # on average
_QUESTION_WORDS = {"question", "criterion", "criteria", "aspect", "dimension", "variable", "attribute", "metric"}
_ANSWER_WORDS = ["answer", "rating", "score", "value", "stars", "grade", "points", "response"]  # the likeliest first
_RESPONSE_STEMS = {"response", "respondent", "review", "submission", "survey", "visit", "session", "id"}


def pivot_if_long(table: TextTable, options: ReadOptions) -> TextTable:
    """Pivot the table if it is in long format, unless an option names its column of questions or of answers."""
    question_columns = [column for column in table.columns if _holds_questions(column)]
    # A log of right and wrong answers has questions too.
    if not question_columns or any(name_strength("outcome", name) == 2 for name in table.headings):
        return table
    question = max(question_columns, key=lambda column: (_asks_overall(column), column.values.nbytes))
    others = [column for column in table.columns if not _restates(column, question)]
    answer = _find_answers(others)
    if answer is None or _is_named(question, answer, options):
        return table
    if set(answer.values.to_pylist()) <= {"0", "1", ""}:
        return table
    others.remove(answer)
    responses = _find_responses(others, question)
    if not _has_shared_rows(responses):
        return table

    varying = [column for column in others if not is_constant_within(column.codes, responses)]
    left_out = [column for column in varying if not name_strength("time", column.name)]
    varying_ratings = [column for column in left_out if _holds_ratings(column)]
    if len(varying_ratings) > 1 or (not _asks_overall(question) and (varying_ratings or not others)):
        return table
    if varying_ratings:
        problem = f"{varying_ratings[0].name!r} varies within a response too"
        raise _doubt(question, answer, problem, "Remove that column")
    _check_no_repeats(table, question, answer, responses)

    notes = [f"It has a row an answer, so each {question.name!r} became a column of its {answer.name!r}."]
    if left_out:
        notes.append(f"Left out, since they vary within a response: {listing(column.name for column in left_out)}.")
    kept_columns = [column for column in others if column not in left_out]
    _, first_rows = np.unique(responses, return_index=True)
    wide = replace(table, columns=kept_columns).take(first_rows)
    answer_columns = _answer_columns(table, question, answer, responses, wide.lines)
    return replace(wide, columns=wide.columns + answer_columns, notes=table.notes + notes)


def _has_shared_rows(responses: np.ndarray) -> bool:
    """Tell whether responses take up enough rows each for the table to be in long format."""
    return responses.max() + 1 <= len(responses) / _FEWEST_ROWS_A_RESPONSE


def _check_no_repeats(table: TextTable, question: Column, answer: Column, responses: np.ndarray) -> None:
    repeats = _repeats(responses, question)
    if repeats.any():
        row = int(np.argmax(repeats))
        label = question.values[question.codes[row]].as_py()
        problem = f"on {table.line_word} {table.lines[row]} a response answers {label!r} again"
        raise _doubt(question, answer, problem, "Remove the repeat, add a column of response ids")


def _holds_questions(column: Column) -> bool:
    """Tell whether a column may name the question that each row answers."""
    if not 2 <= len(column.values) <= _MOST_QUESTIONS or not np.isnan(column.numbers).all():
        return False
    if _QUESTION_WORDS.intersection(words(column.name)):
        return True
    return _asks_overall(column) and not any(name_strength(role, column.name) == 2 for role in ("user", "item"))


def _asks_overall(column: Column) -> bool:
    """Tell whether the overall rating is among a column's labels. A review that says "overall" is not repeated."""
    labels = column.values.to_pylist()
    repeated = (label for label, count in zip(labels, column.counts, strict=True) if count > 1)
    return any("overall" in words(label) for label in repeated)


def _restates(column: Column, question: Column) -> bool:
    """Tell whether a column is the questions again, or their numbers or sections."""
    name_words = set(words(column.name))
    is_about_them = bool(name_words & _QUESTION_WORDS) or len(column.values) == len(question.values)
    is_answer = name_words <= set(_ANSWER_WORDS)
    return is_about_them and not is_answer and is_constant_within(column.codes, question.codes)


def _find_answers(columns: list[Column]) -> Column | None:
    """Return the column of answers: the one with the likeliest name, among those that vary within a response."""
    ranked = []
    for position, column in enumerate(columns):
        ranks = [_ANSWER_WORDS.index(word) for word in words(column.name) if word in _ANSWER_WORDS]
        if ranks and not parse_heading(column.name).has("id", "name", "title"):
            ranked.append((min(ranks), position))
    candidates = [columns[position] for _, position in sorted(ranked)]
    if not candidates:
        return None
    # An overall rating in a column of its own is the same on all of a response's rows.
    ids = [column for column in columns if _identifies(column)]
    for column in candidates:
        if ids and not is_constant_within(column.codes, _groups(ids, column)):
            return column
    return candidates[0]


def _is_named(question: Column, answer: Column, options: ReadOptions) -> bool:
    """Tell whether an option gives a role to the column of questions or of answers, as it stands."""
    given = [options.user, options.item, options.overall, *(options.criteria or ())]
    for columns in options.side_columns().values():
        given += columns
    labels = {label.casefold() for label in question.values.to_pylist()}
    named = {str(name).casefold() for name in given if name is not None} - labels
    return question.name.casefold() in named or answer.name.casefold() in named


def _identifies(column: Column) -> bool:
    """Tell whether a column is an id that several rows share."""
    has_role = name_strength("user", column.name) or name_strength("item", column.name)
    is_id = has_role or (bool(column.name) and set(words(column.name)) - {"no", "number", "key"} <= _RESPONSE_STEMS)
    return bool(is_id) and len(column.values) < len(column.codes)


def _find_responses(others: list[Column], question: Column) -> np.ndarray:
    """Number each row's response, by the fewest columns that leave no question answered twice."""
    ids = [column for column in others if _identifies(column)]
    dates = [column for column in others if name_strength("time", column.name)]
    repeating = [column for column in others if len(column.values) < len(column.codes)]
    for key in (ids, ids + dates, repeating):
        responses = _groups(key, question)
        if key and _has_shared_rows(responses) and not _repeats(responses, question).any():
            return responses
    return _groups(ids or repeating, question)


def _groups(key: list[Column], like: Column) -> np.ndarray:
    """Number the groups of rows that agree in the key columns, in the order of their first rows."""
    groups = np.zeros(len(like.codes), np.int64)
    for column in key:
        groups = pd.factorize(groups * len(column.values) + column.codes)[0]
    return groups


def _repeats(responses: np.ndarray, question: Column) -> np.ndarray:
    """Return a mask of the rows on which a response answers a question again."""
    return pd.Index(responses * len(question.values) + question.codes).duplicated()


def _holds_ratings(column: Column) -> bool:
    is_small = np.abs(column.numbers) <= 100
    return len(column.values) <= 21 and bool(is_small.any() and (is_small | column.is_unanswered).all())


def _doubt(question: Column, answer: Column, problem: str, correction: str) -> Questions:
    cause = f"It seems to have a row an answer, with the questions in {question.name!r}, but {problem}."
    remedy = Text(
        "{correction}, or read each row as a rating by setting {overall} to {name!r}.",
        correction=correction,
        name=answer.name,
    )
    return ask(Message(cause, remedy), Answer("Read each row as a rating", {"overall": answer.name}))


def _answer_columns(
    table: TextTable, question: Column, answer: Column, responses: np.ndarray, lines: np.ndarray
) -> list[Column]:
    """Return a column for each question. `lines` has each response's first line, which a missing answer gets."""
    with_blank = pa.concat_arrays([answer.values, pa.array([""], answer.values.type)])
    answer = answer.merged(with_blank)
    blank = answer.values.index("").as_py()
    columns = []
    for code, label in enumerate(question.values.to_pylist()):
        rows = np.flatnonzero(question.codes == code)
        codes = np.full(len(lines), blank, np.int32)
        codes[responses[rows]] = answer.codes[rows]
        cell_lines = lines.copy()
        cell_lines[responses[rows]] = table.lines[rows]
        column = Column(label, answer.values, codes, lines=cell_lines)
        columns.append(column.take(np.arange(len(lines))))  # drops the values that only other questions have
    return columns
