"""A row an answer, turned into a row a response."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from mccf.data.reading import names
from mccf.data.reading.contents import is_constant_within
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.questions import Answer, Questions, ask
from mccf.data.reading.table import Column, Table
from mccf.errors import listing

_MOST_QUESTIONS = 100
_QUESTION_WORDS = {"question", "criterion", "criteria", "aspect", "dimension", "variable", "attribute", "metric"}
_ANSWER_WORDS = ["answer", "rating", "score", "value", "stars", "grade", "points", "response"]  # the likeliest first
_RESPONSE_STEMS = {"response", "respondent", "review", "submission", "survey", "visit", "session", "id"}


def widened(table: Table, options: ReadOptions) -> Table:
    """The table itself unless it is in long format. Naming its questions or answers in an option also keeps it."""
    questions = [column for column in table.columns if _holds_questions(column)]
    # A log of right and wrong answers has questions too.
    if not questions or any(names.claim("outcome", column.name) == 2 for column in table.columns):
        return table
    question = max(questions, key=lambda column: (_asks_overall(column), column.values.nbytes))
    others = [column for column in table.columns if not _restates(column, question)]
    answer = _find_answers(others)
    if answer is None or _is_named(question, answer, options) or set(answer.values.to_pylist()) <= {"0", "1", ""}:
        return table
    others.remove(answer)
    responses = _find_responses(others, question)
    if responses.max() + 1 > len(table) / 1.2:
        return table

    varying = [column for column in others if not is_constant_within(column.codes, responses)]
    left_out = [column for column in varying if not names.claim("time", column.name)]
    rated = [column for column in left_out if _holds_ratings(column)]
    repeats = _repeats(responses, question)
    if not (_asks_overall(question) or (others and not rated)):
        return table
    if rated:
        raise _doubt(question, answer, f"{rated[0].name!r} varies within a response too", "Remove that column")
    if repeats.any():
        row = int(np.argmax(repeats))
        label = question.values[question.codes[row]].as_py()
        problem = f"on {table.line_word} {table.lines[row]} a response answers {label!r} again"
        raise _doubt(question, answer, problem, "Remove the repeat, add a column of response ids")

    notes = [f"It has a row an answer, so each {question.name!r} became a column of its {answer.name!r}."]
    if left_out:
        notes.append(f"Left out, since they vary within a response: {listing(c.name for c in left_out)}.")
    first_rows = np.unique(responses, return_index=True)[1]
    wide = replace(table, columns=[column for column in others if column not in left_out]).take(first_rows)
    spread = _spread(table, question, answer, responses, wide.lines)
    return replace(wide, columns=wide.columns + spread, notes=table.notes + notes)


def _holds_questions(column: Column) -> bool:
    if not 2 <= len(column.values) <= _MOST_QUESTIONS or not np.isnan(column.numbers).all():
        return False
    if _QUESTION_WORDS.intersection(names.words(column.name)):
        return True
    return _asks_overall(column) and not any(names.claim(role, column.name) == 2 for role in ("user", "item"))


def _asks_overall(column: Column) -> bool:
    """Whether the overall rating is among the column's labels. A review that says "overall" is not repeated."""
    labels = column.values.to_pylist()
    return any("overall" in names.words(label) and column.counts[code] > 1 for code, label in enumerate(labels))


def _restates(column: Column, question: Column) -> bool:
    """Whether it is the questions, or their numbers or sections."""
    is_about_them = _QUESTION_WORDS.intersection(names.words(column.name)) or len(column.values) == len(question.values)
    is_answer = set(names.words(column.name)) <= set(_ANSWER_WORDS)
    return bool(is_about_them) and not is_answer and is_constant_within(column.codes, question.codes)


def _find_answers(columns: list[Column]) -> Column | None:
    ranked = [
        (_ANSWER_WORDS.index(word), position)
        for position, column in enumerate(columns)
        for word in names.words(column.name)
        if word in _ANSWER_WORDS and names.split_suffix(column.name)[1] == ""
    ]
    found = [columns[position] for _, position in sorted(ranked)]
    # An overall rating in a column of its own is the same on all of a response's rows.
    ids = [column for column in columns if _identifies(column)]
    varying = [column for column in found if ids and not is_constant_within(column.codes, _groups(ids, column))]
    return next(iter(varying or found), None)


def _is_named(question: Column, answer: Column, options: ReadOptions) -> bool:
    side = [name for columns in options.side_columns().values() for name in columns]
    given = [options.user, options.item, options.overall, *(options.criteria or ()), *side]
    labels = {label.casefold() for label in question.values.to_pylist()}
    named = {str(name).casefold() for name in given if name is not None} - labels
    return bool(named & {question.name.casefold(), answer.name.casefold()})


def _identifies(column: Column) -> bool:
    has_role = names.claim("user", column.name) or names.claim("item", column.name)
    is_id = has_role or names.split_suffix(column.name)[0] in _RESPONSE_STEMS
    return bool(is_id) and len(column.values) < len(column.codes)


def _find_responses(others: list[Column], question: Column) -> np.ndarray:
    """Each row's response, by the fewest columns that leave no question answered twice."""
    ids = [column for column in others if _identifies(column)]
    dates = [column for column in others if names.claim("time", column.name)]
    repeating = [column for column in others if len(column.values) < len(column.codes)]
    for key in (ids, ids + dates, repeating):
        responses = _groups(key, question)
        is_shared = responses.max() + 1 <= len(responses) / 1.2
        if key and is_shared and not _repeats(responses, question).any():
            return responses
    return _groups(ids or repeating, question)


def _groups(key: list[Column], like: Column) -> np.ndarray:
    """Rows that agree in the key share a number, in the order of their first rows."""
    groups = np.zeros(len(like.codes), np.int64)
    for column in key:
        groups = pd.factorize(groups * len(column.values) + column.codes)[0]
    return groups


def _repeats(responses: np.ndarray, question: Column) -> np.ndarray:
    return pd.Index(responses * len(question.values) + question.codes).duplicated()


def _holds_ratings(column: Column) -> bool:
    is_small = np.abs(column.numbers) <= 100
    return len(column.values) <= 21 and bool(is_small.any() and (is_small | column.is_unanswered).all())


def _doubt(question: Column, answer: Column, problem: str, remedy: str) -> Questions:
    return ask(
        f"It seems to have a row an answer, with the questions in {question.name!r}, but {problem}. "
        f"{remedy}, or read each row as a rating by setting `overall=` to {answer.name!r}.",
        Answer("Read each row as a rating", {"overall": answer.name}),
    )


def _spread(table: Table, question: Column, answer: Column, responses: np.ndarray, lines: np.ndarray) -> list[Column]:
    """A column for each question. `lines` has each response's first, which stands for an answer that it lacks."""
    spellings = pa.concat_arrays([answer.values, pa.array([""], answer.values.type)])
    answer = answer.merged(spellings)
    blank = answer.values.index("").as_py()
    columns = []
    for code, label in enumerate(question.values.to_pylist()):
        rows = np.flatnonzero(question.codes == code)
        codes = np.full(len(lines), blank, np.int32)
        codes[responses[rows]] = answer.codes[rows]
        own_lines = lines.copy()
        own_lines[responses[rows]] = table.lines[rows]
        columns.append(Column(label, answer.values, codes, lines=own_lines).take(np.arange(len(lines))))
    return columns
