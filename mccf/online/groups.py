"""Predicting the Riiid test layout: rows come in groups, and a group's first row reveals the last group's outcomes."""

import json

import numpy as np
import pandas as pd

from mccf.data.reading.table import Column, TextTable
from mccf.errors import MccfError, counted, listing
from mccf.online.reading import NO_OUTCOME, LogReader, snake_case
from mccf.online.session import Session

_PRIOR_OUTCOMES = "prior_group_answers_correct"


def predict_groups(table: TextTable, session: Session) -> pd.DataFrame:
    """Return each question's row_id, and in answered_correctly the probability from the session's first learner."""
    columns = {snake_case(column.name): column for column in table.columns}
    missing = [name for name in ("row_id", "group_num", _PRIOR_OUTCOMES) if name not in columns]
    if missing:
        raise MccfError(f"The grouped test layout needs the columns {listing(missing)}.")
    if not len(table):
        raise MccfError("It has a header but no rows.")
    reader = LogReader({}, session.numberings)
    reader.find_columns(table, required=("user", "item"))

    group_starts, group_names = _find_groups(columns["group_num"])
    outcomes = _revealed_outcomes(columns[_PRIOR_OUTCOMES], group_starts, group_names)
    is_unanswered = reader.is_question(table) & (outcomes == NO_OUTCOME)
    unanswered_rows = np.flatnonzero(is_unanswered[: group_starts[-1]])
    if len(unanswered_rows):
        row = unanswered_rows[0]
        next_group = group_names[np.searchsorted(group_starts, row, side="right")]
        raise MccfError(
            f"Group {next_group} gives -1, which marks a lecture, "
            f"for the question on {table.line_word} {table.lines[row]}."
        )

    log = reader.read(table, outcomes)
    if reader.set_aside["no user"] or reader.set_aside["no item"]:
        raise MccfError("Some questions have no user or no item, so they can't be predicted.")
    if len(session.pending):  # a resumed session first learns the outcomes that it was still withholding
        session.step(session.pending, np.array([len(session.pending)]))
    question_rows = np.searchsorted(table.lines, log.lines)
    group_ends = np.unique(np.searchsorted(question_rows, group_starts[1:]))
    probabilities = session.step(log, group_ends)[session.names[0]]
    return pd.DataFrame({"row_id": _row_ids(columns["row_id"], question_rows), "answered_correctly": probabilities})


def _find_groups(column: Column) -> tuple[np.ndarray, list[str]]:
    """Return each group's first row, and its name."""
    starts = np.flatnonzero(np.diff(column.codes, prepend=-1))
    names = column.texts().iloc[starts]
    repeated = names[names.duplicated()]
    if len(repeated):
        raise MccfError(f"The rows of group {repeated.iloc[0]} are not together.")
    return starts, names.tolist()


def _revealed_outcomes(column: Column, group_starts: np.ndarray, group_names: list[str]) -> np.ndarray:
    """Return each row's outcome, as the next group reveals it. The last group's are unknown."""
    outcomes = np.full(len(column.codes), NO_OUTCOME, np.int8)
    texts = column.values.take(column.codes[group_starts]).to_pylist()
    previous_start = 0
    for text, start, group in zip(texts, group_starts.tolist(), group_names, strict=True):
        revealed = _parse_outcome_list(text, group)
        n_rows = start - previous_start
        if len(revealed) != n_rows:
            raise MccfError(
                f"Group {group} reveals {counted(len(revealed), 'outcome')}, "
                f"but the group before it has {counted(n_rows, 'row')}."
            )
        outcomes[previous_start:start] = revealed
        previous_start = start
    return outcomes


def _parse_outcome_list(text: str, group: str) -> list[int]:
    try:
        outcomes = json.loads(text or "[]")  # parsed, never evaluated
    except (ValueError, RecursionError):
        outcomes = None
    if not isinstance(outcomes, list) or any(outcome not in (-1, 0, 1) for outcome in outcomes):
        raise MccfError(f"Group {group} has {text[:40]!r} in {_PRIOR_OUTCOMES}, where a list of 0, 1 and -1 belongs.")
    return outcomes


def _row_ids(column: Column, rows: np.ndarray) -> np.ndarray:
    """Return these rows' ids: as integers if all the column's are whole numbers, and otherwise as text."""
    if np.all(column.numbers % 1 == 0):
        return column.numbers[column.codes[rows]].astype(np.int64)
    return column.texts().iloc[rows].array
