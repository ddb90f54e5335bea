"""Reading an event log: finding its columns, and turning each block of rows into events."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mccf.data.reading.column_options import column_named
from mccf.data.reading.dates import parse_times
from mccf.data.reading.headings import words
from mccf.data.reading.key_columns import check_ids, named_for
from mccf.data.reading.options import NO_COLUMN, UNIX_TIME
from mccf.data.reading.table import Column, TextTable
from mccf.errors import MccfError, counted, listing
from mccf.messages import Text, option_name
from mccf.online.events import Log, grow_to_fit
from mccf.online.numbering import Numbering
from mccf.online.options import ROLE, LogOptions, check_for_untimed_log
from mccf.online.repeats import RepeatFinder

NO_OUTCOME = -1
_OUTCOME_WORDS = {"true": 1, "yes": 1, "correct": 1, "false": 0, "no": 0, "incorrect": 0, "wrong": 0}
# The likeliest comes first.
_EVENT_ID_NAMES = ("eventid", "orderid", "interactionid", "attemptid", "responseid", "problemlogid", "logid")
_MAX_ITEMS_PER_EVENT_ID = 1.01  # on average, which allows for a few faulty rows
# Two roles that no option names.
_CONTENT_TYPE = "kind"  # 0 for a question, and otherwise a lecture
_HIDDEN_SKILL = "withheld skill"  # learners don't see it, but it still shows which rows are repeats


@dataclass
class LogReader:
    """Reads one log, a block at a time, and counts the rows that it leaves out."""

    options: dict[str, Any]  # those of `LogOptions` that are given
    numberings: dict[str, Numbering]  # by role
    repeat_finder: RepeatFinder | None = None  # without it, every row is an event
    column_names: dict[str, str] = field(default_factory=dict)  # by role, once the first block has shown them
    set_aside: Counter[str] = field(default_factory=Counter)  # rows, by reason
    repeated_rows: int = 0
    unused_time: str = ""  # the name of a time column that orders nothing

    def find_columns(self, table: TextTable, required: tuple[str, ...] = ("user", "item", "outcome")) -> None:
        """Find the column of each role, by the options or else by the columns' names."""
        for role in LogOptions.tagged(ROLE):
            given = self.options.get(role)
            if given == NO_COLUMN and role not in required:
                continue
            matches = self._candidates(table, role) if given is None else [column_named(table, given, role)]
            if len(matches) == 1:
                self.column_names[role] = matches[0].name
            elif matches or role in required:
                raise _unclear_role(table, role, matches)

        for column in table.columns:
            if snake_case(column.name) == "content_type_id":
                self.column_names[_CONTENT_TYPE] = column.name
        if self.options.get("skill") == NO_COLUMN:
            skills = self._candidates(table, "skill")
            if skills:
                self.column_names[_HIDDEN_SKILL] = skills[0].name
        if "time" not in self.column_names:
            check_for_untimed_log(self.options)

    def _candidates(self, table: TextTable, role: str) -> list[Column]:
        if role == "event":
            return self._event_id_candidates(table)[:1]
        if role == "time":  # in a log, even small numbers are times
            plainly_named = [column for column in table.columns if column.name.casefold() in ("timestamp", "time")]
            return plainly_named or named_for(role, table.columns)
        return named_for(role, table.columns)

    def _event_id_candidates(self, table: TextTable) -> list[Column]:
        """Return the columns that are named like an event's id, and in which one id of a user stands for one item."""
        columns = self._columns(table)

        def identifies_events(column: Column) -> bool:
            rows = pd.DataFrame({"user": columns["user"].codes, "id": column.codes, "item": columns["item"].codes})
            has_id = ~column.rows_with(column.is_unanswered)
            distinct_rows = rows[has_id].drop_duplicates()
            distinct_ids = distinct_rows.drop_duplicates(["user", "id"])
            return len(distinct_rows) <= _MAX_ITEMS_PER_EVENT_ID * len(distinct_ids)

        by_name = {"".join(words(column.name)): column for column in table.columns}
        well_named = [by_name[name] for name in _EVENT_ID_NAMES if name in by_name]
        return [column for column in well_named if identifies_events(column)]

    def drop_time_if_constant(self, tables: Iterable[TextTable]) -> None:
        """Stop using the time column unless some user has two different times. Read only as far as the first such.

        A constant column orders nothing, and would make each user's whole history one bundle.
        """
        numbering = Numbering()
        time_of_user = np.empty(0)
        for table in tables:
            columns = self._columns(table)
            times = self._times(table, columns["time"])
            users = numbering.codes(columns["user"].values, columns["user"].codes)
            is_timed = ~np.isnan(times) & (users >= 0)
            users = users[is_timed]
            times = times[is_timed]
            time_of_user = grow_to_fit(time_of_user, numbering.count, np.nan)
            is_new = np.isnan(time_of_user[users])
            time_of_user[users[is_new]] = times[is_new]
            if (time_of_user[users] != times).any():
                return
        self.unused_time = self.column_names.pop("time")

    def wanted_columns(self) -> dict[str, bool]:
        """Return the names of the columns to parse, each with whether its values repeat."""
        return {name: role in ("outcome", _CONTENT_TYPE) for role, name in self.column_names.items()}

    def is_question(self, table: TextTable) -> np.ndarray:
        """Return a mask of the rows that are not lectures, which are neither predicted nor learned from."""
        content_types = self._columns(table).get(_CONTENT_TYPE)
        if content_types is None:
            return np.ones(len(table), bool)
        numbers = _as_numbers(content_types)
        if np.isnan(numbers).any():
            location = table.locate(content_types, np.isnan(numbers))
            raise MccfError(f"{location}, but 0 marks a question and other numbers a lecture.")
        return ~content_types.rows_with(numbers != 0)

    def read(self, table: TextTable, outcomes: np.ndarray | None = None) -> Log:
        """Return the events among the table's rows. `outcomes` stands in for a column of them."""
        columns = self._columns(table)
        is_kept = self.is_question(table)
        self.set_aside["lectures"] += len(table) - int(is_kept.sum())

        def set_aside(rows: np.ndarray, reason: str) -> None:
            self.set_aside[reason] += int(np.count_nonzero(is_kept & rows))
            is_kept[rows] = False

        def kept_codes(role: str) -> np.ndarray:
            # A lecture's id is not a question's, so ids are numbered from the kept rows alone.
            column = columns[role]
            return self.numberings[role].codes(column.values, column.codes[is_kept])

        if outcomes is None:
            outcomes = _parse_outcomes(table, columns["outcome"], is_kept)
            set_aside(outcomes == NO_OUTCOME, "no outcome")
        for role in ("user", "item"):
            column = columns[role]
            check_ids(table, column)
            set_aside(column.rows_with(column.is_empty), f"no {role}")

        n_events = int(is_kept.sum())
        times = np.full(n_events, np.nan)
        if "time" in columns:
            times = self._times(table, columns["time"])[is_kept]
        log = Log(
            users=kept_codes("user"),
            items=kept_codes("item"),
            skills=np.full(n_events, -1, np.int32),
            outcomes=outcomes[is_kept],
            times=times,
            lines=table.lines[is_kept].astype(np.int64),
        )
        if self.repeat_finder is not None:
            skills = columns.get("skill", columns.get(_HIDDEN_SKILL))
            is_repeat = self.repeat_finder.find(log, is_kept, skills, columns.get("event"))
            if is_repeat.any():
                self.repeated_rows += int(is_repeat.sum())
                log = log[~is_repeat]
                is_kept[np.flatnonzero(is_kept)[is_repeat]] = False
        return replace(log, skills=kept_codes("skill")) if "skill" in columns else log

    def notes(self) -> list[str]:
        """Return sentences on the rows that were merged, and on a time column that was not used."""
        notes = []
        if self.repeated_rows:
            event_column = self.column_names.get("event")
            evidence = "another skill" if event_column is None else f"the same {event_column!r}"
            notes.append(
                f"Merged {counted(self.repeated_rows, 'row')} into earlier ones with the same user, item and outcome "
                f"and {evidence}. Each such event counts once, with its first skill."
            )
        if self.unused_time:
            notes.append(
                f"No user has two different times in {self.unused_time!r}, "
                "so that column is not used, and the rows are taken as they come."
            )
        return notes

    def _columns(self, table: TextTable) -> dict[str, Column]:
        return {role: column_named(table, name, role) for role, name in self.column_names.items()}

    def _times(self, table: TextTable, column: Column) -> np.ndarray:
        """Return a number for each row that orders it, or NaN. Numbers stay as they are, and dates become numbers."""
        date_order = self.options.get("dates")
        numbers = column.numbers
        is_not_a_number = np.isnan(numbers)
        holds_text = is_not_a_number.any() and (is_not_a_number & ~column.is_unanswered).any()
        if holds_text or date_order not in (None, UNIX_TIME):
            times = parse_times(table, column, date_order, unit="ms")
            numbers = np.where(np.isnat(times), np.nan, times.view(np.int64))
        return numbers.take(column.codes)


def snake_case(name: str) -> str:
    """Return a column's name as the Riiid layout writes it."""
    return name.casefold().replace(" ", "_")


def _unclear_role(table: TextTable, role: str, matches: list[Column]) -> MccfError:
    if matches:
        cause = f"Any of {listing(column.name for column in matches)} could be the {role}."
    else:
        cause = f"No column has a usual name for the {role}."
    all_names = listing(column.name for column in table.columns)
    return MccfError(f"{cause} The columns are {all_names}.", Text("Say which with {name}.", name=option_name(role)))


def _parse_outcomes(table: TextTable, column: Column, is_question: np.ndarray) -> np.ndarray:
    """Return each row's outcome as 0, 1 or NO_OUTCOME. Only a lecture may have anything else."""
    numbers = np.where(column.is_unanswered, NO_OUTCOME, _as_numbers(column))
    # In the Riiid layout -1 is no answer. Elsewhere it may as well mean a failure, so it is asked about.
    allowed = (0, 1, NO_OUTCOME) if column.name.casefold() == "answered_correctly" else (0, 1)
    is_invalid = ~np.isin(numbers, allowed) & ~column.is_unanswered
    if (column.rows_with(is_invalid) & is_question).any():
        questions = TextTable([column], table.lines, table.line_word).take(is_question)
        (answers,) = questions.columns
        is_invalid_answer = np.asarray(pc.is_in(answers.values, column.values.filter(is_invalid)))
        raise MccfError(f"{questions.locate(answers, is_invalid_answer)}, but an outcome is 0 or 1, or true or false.")
    outcomes = np.where(is_invalid, NO_OUTCOME, numbers).astype(np.int8)
    return outcomes.take(column.codes)


def _as_numbers(column: Column) -> np.ndarray:
    """Return each distinct value as a number, reading words such as "yes" as 1 or 0, and any other text as NaN."""
    from_words = [_OUTCOME_WORDS.get(text.casefold(), np.nan) for text in column.values.to_pylist()]
    return np.where(np.isnan(column.numbers), from_words, column.numbers)
