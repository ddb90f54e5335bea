"""From a table of text to a stretch of a log."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mccf.data.reading.dates import parse_times
from mccf.data.reading.key_columns import candidates, check_ids
from mccf.data.reading.names import split_suffix, words
from mccf.data.reading.options import NO_COLUMN
from mccf.data.reading.roles import column_named
from mccf.data.reading.table import Column, Table
from mccf.errors import MccfError, counted, listing
from mccf.online.applicable import refuse
from mccf.online.events import Log, grown

if TYPE_CHECKING:
    from mccf.online.numbering import Numbering
    from mccf.online.repeats import Repeats

ROLES = ("user", "item", "outcome", "skill", "time", "event")
OPTIONAL_ROLES = ("skill", "time", "event")
NO_OUTCOME = -1
_WORDS = {"true": 1, "yes": 1, "correct": 1, "false": 0, "no": 0, "incorrect": 0, "wrong": 0}
_EVENT_IDS = ("eventid", "orderid", "interactionid", "attemptid", "responseid", "problemlogid", "logid")  # best first
_MOST_ITEMS_PER_EVENT_ID = 1.01  # on average, which allows for a few faulty rows


@dataclass
class LogReader:
    """`options` may name the column of any role, and the order of dates."""

    options: dict[str, Any]
    numberings: "dict[str, Numbering]"
    repeats: "Repeats | None" = None  # without it, every row is an event
    names: dict[str, str] = field(default_factory=dict)  # role -> column, once the first block has shown them
    set_aside: Counter[str] = field(default_factory=Counter)
    repeated_rows: int = 0
    unused_time: str = ""  # the name of a time column that orders nothing

    def find_columns(self, table: Table, needed: tuple[str, ...] = ("user", "item", "outcome")) -> None:
        for role in ROLES:
            given = self.options.get(role)
            if given == NO_COLUMN and role not in needed:
                continue
            found = self._candidates(table, role) if given is None else [column_named(table, given, role)]
            if len(found) > 1 or (not found and role in needed):
                problem = (
                    f"Any of {listing(c.name for c in found)} could be" if found else "No column has a usual name for"
                )
                raise MccfError(
                    f"{problem} the {role}. The columns are {listing(c.name for c in table.columns)}. "
                    f"Say which with `{role}=`."
                )
            if found:
                self.names[role] = found[0].name
        for column in table.columns:
            if column.name.casefold().replace(" ", "_") == "content_type_id":
                self.names["kind"] = column.name
        if self.options.get("skill") == NO_COLUMN and (skills := self._candidates(table, "skill")):
            self.names["withheld skill"] = skills[0].name  # learners don't see it, but it still shows the repeats
        if "time" not in self.names:
            refuse(self.options, ("dates",), "this log is read with no time column")

    def _candidates(self, table: Table, role: str) -> list[Column]:
        if role == "event":
            return self._event_ids(table)[:1]
        if role == "time":  # in a log, even small numbers are times
            plainly_named = [column for column in table.columns if column.name.casefold() in ("timestamp", "time")]
            return plainly_named or candidates(table.columns, role)
        columns = candidates(table.columns, role)
        if role == "skill":  # skill_name beside skill_id is the same thing
            stems_with_ids = {stem for stem, suffix in (split_suffix(c.name) for c in columns) if suffix == "id"}
            described = {(stem, suffix) for stem in stems_with_ids for suffix in ("name", "")}
            return [column for column in columns if split_suffix(column.name) not in described]
        return columns

    def _event_ids(self, table: Table) -> list[Column]:
        """The columns that are named like an event's id, and in which one id of a user stands for one item."""
        columns = self.columns(table)
        by_name = {"".join(words(column.name)): column for column in table.columns}

        def is_an_id(column: Column) -> bool:
            rows = pd.DataFrame({"user": columns["user"].codes, "id": column.codes, "item": columns["item"].codes})
            distinct = rows[~column.rows_with(column.is_unanswered)].drop_duplicates()
            return len(distinct) <= _MOST_ITEMS_PER_EVENT_ID * len(distinct.drop_duplicates(["user", "id"]))

        return [by_name[name] for name in _EVENT_IDS if name in by_name and is_an_id(by_name[name])]

    def drop_time_if_constant(self, tables: Iterable[Table]) -> None:
        """Stop using the time column unless some user has two different times. Reads only as far as the first such.

        Such a column orders nothing, and would make each user's whole history one bundle.
        """
        from mccf.online.numbering import Numbering  # Numba is slow to load

        numbering = Numbering()
        user_times = np.empty(0)
        for table in tables:
            columns = self.columns(table)
            times = self._times(table, columns["time"])
            users = numbering.codes(columns["user"].values, columns["user"].codes)
            is_timed = ~np.isnan(times) & (users >= 0)
            users, times = users[is_timed], times[is_timed]
            user_times = grown(user_times, numbering.count, np.nan)
            is_new = np.isnan(user_times[users])
            user_times[users[is_new]] = times[is_new]
            if (user_times[users] != times).any():
                return
        self.unused_time = self.names.pop("time")

    def notes(self) -> list[str]:
        """Sentences on what was read otherwise than as a row an event, with its time."""
        notes = []
        if self.repeated_rows:
            sign = f"the same {self.names['event']!r}" if "event" in self.names else "another skill"
            notes.append(
                f"Merged {counted(self.repeated_rows, 'row')} into earlier ones with the same user, item and outcome "
                f"and {sign}. Each such event counts once, with its first skill."
            )
        if self.unused_time:
            notes.append(
                f"No user has two different times in {self.unused_time!r}, "
                "so that column is not used, and the rows are taken as they come."
            )
        return notes

    def wanted(self) -> dict[str, bool]:
        return {name: role in ("outcome", "kind") for role, name in self.names.items()}

    def columns(self, table: Table) -> dict[str, Column]:
        return {role: column_named(table, name, role) for role, name in self.names.items()}

    def is_question(self, table: Table) -> np.ndarray:
        """Lectures are neither predicted nor learned from."""
        kind = self.columns(table).get("kind")
        if kind is None:
            return np.ones(len(table), bool)
        numbers = _flags(kind)
        if np.isnan(numbers).any():
            raise MccfError(
                f"{table.locate(kind, np.isnan(numbers))}, but 0 marks a question and other numbers a lecture."
            )
        return ~kind.rows_with(numbers != 0)

    def read(self, table: Table, outcomes: np.ndarray | None = None) -> Log:
        """The events among the rows. `outcomes` stands in for a column of them."""
        columns = self.columns(table)
        kept = self.is_question(table)
        self.set_aside["lectures"] += len(table) - int(kept.sum())
        if outcomes is None:
            outcomes = self._outcomes(table, columns["outcome"], kept)
            kept = self._without(kept, outcomes == NO_OUTCOME, "no outcome")
        for role in ("user", "item"):
            check_ids(table, columns[role])
            kept = self._without(kept, columns[role].rows_with(columns[role].is_empty), f"no {role}")

        def codes(role: str, rows: np.ndarray) -> np.ndarray:
            # A lecture's id is not a question's, so ids are numbered from the kept rows alone.
            return self.numberings[role].codes(columns[role].values, columns[role].codes[rows])

        count = int(kept.sum())
        times = np.full(count, np.nan) if "time" not in columns else self._times(table, columns["time"])[kept]
        no_skills = np.full(count, -1, np.int32)
        lines = table.lines[kept].astype(np.int64)
        log = Log(codes("user", kept), codes("item", kept), no_skills, outcomes[kept], times, lines)
        if self.repeats is not None:
            skill = columns.get("skill", columns.get("withheld skill"))
            is_repeat = self.repeats.among(log, kept, skill, columns.get("event"))
            if is_repeat.any():
                self.repeated_rows += int(is_repeat.sum())
                log = log[~is_repeat]
                kept[np.flatnonzero(kept)[is_repeat]] = False
        return replace(log, skills=codes("skill", kept)) if "skill" in columns else log

    def _without(self, kept: np.ndarray, lacking: np.ndarray, reason: str) -> np.ndarray:
        self.set_aside[reason] += int(np.count_nonzero(kept & lacking))
        return kept & ~lacking

    def _outcomes(self, table: Table, column: Column, questions: np.ndarray) -> np.ndarray:
        numbers = np.where(column.is_unanswered, NO_OUTCOME, _flags(column))
        # In the Riiid layout -1 is no answer. Elsewhere it may as well mean a failure, so it is asked about.
        allowed = (0, 1, NO_OUTCOME) if column.name.casefold() == "answered_correctly" else (0, 1)
        bad = ~np.isin(numbers, allowed) & ~column.is_unanswered
        if (column.rows_with(bad) & questions).any():
            asked = Table([column], table.lines, table.line_word).take(questions)
            flagged = np.asarray(pc.is_in(asked.columns[0].values, column.values.filter(bad)))
            raise MccfError(f"{asked.locate(asked.columns[0], flagged)}, but an outcome is 0 or 1, or true or false.")
        return np.where(bad, NO_OUTCOME, numbers).astype(np.int8).take(column.codes)

    def _times(self, table: Table, column: Column) -> np.ndarray:
        numbers = column.numbers
        holds_text = np.isnan(numbers).any() and (np.isnan(numbers) & ~column.is_unanswered).any()
        if holds_text or self.options.get("dates") not in (None, "unix"):
            times = parse_times(table, column, self.options.get("dates"), unit="ms")
            numbers = np.where(np.isnat(times), np.nan, times.view(np.int64))
        return numbers.take(column.codes)


def _flags(column: Column) -> np.ndarray:
    words = [_WORDS.get(text.casefold(), np.nan) for text in column.values.to_pylist()]
    return np.where(np.isnan(column.numbers), words, column.numbers)
