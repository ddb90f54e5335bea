"""From a table of text to a stretch of a log."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow.compute as pc

from mccf.data.reading.dates import parse_times
from mccf.data.reading.key_columns import candidates, check_ids
from mccf.data.reading.options import NO_COLUMN
from mccf.data.reading.roles import column_named
from mccf.data.reading.table import Column, Table
from mccf.errors import MccfError, listing
from mccf.online.events import Log

if TYPE_CHECKING:
    from mccf.online.numbering import Numbering

ROLES = ("user", "item", "outcome", "skill", "time")
NO_OUTCOME = -1
_WORDS = {"true": 1, "yes": 1, "correct": 1, "false": 0, "no": 0, "incorrect": 0, "wrong": 0}


@dataclass
class LogReader:
    """`options` may name the column of any role, and the order of dates."""

    options: dict[str, Any]
    numberings: "dict[str, Numbering]"
    names: dict[str, str] = field(default_factory=dict)  # role -> column, once the first block has shown them
    set_aside: Counter[str] = field(default_factory=Counter)

    def find_columns(self, table: Table, needed: tuple[str, ...] = ("user", "item", "outcome")) -> None:
        for role in ROLES:
            given = self.options.get(role)
            if given == NO_COLUMN and role not in needed:
                continue
            found = candidates(table.columns, role) if given is None else [column_named(table, given, role)]
            if role == "time" and given is None:  # in a log, even small numbers are times
                found = [column for column in table.columns if column.name.casefold() in ("timestamp", "time")] or found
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
        codes = {
            # A lecture's id is not a question's, so ids are numbered from the kept rows alone.
            role: self.numberings[role].codes(columns[role].values, columns[role].codes[kept])
            for role in self.numberings
            if role in columns
        }
        count = int(kept.sum())
        times = np.full(count, np.nan) if "time" not in columns else self._times(table, columns["time"])[kept]
        skills = codes.get("skill", np.full(count, -1, np.int32))
        return Log(codes["user"], codes["item"], skills, outcomes[kept], times, table.lines[kept].astype(np.int64))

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
        if np.isnan(numbers).any() and (np.isnan(numbers) & ~column.is_unanswered).any():
            times = parse_times(table, column, self.options.get("dates"), unit="ms")
            numbers = np.where(np.isnat(times), np.nan, times.view(np.int64))
        return numbers.take(column.codes)


def _flags(column: Column) -> np.ndarray:
    words = [_WORDS.get(text.casefold(), np.nan) for text in column.values.to_pylist()]
    return np.where(np.isnan(column.numbers), words, column.numbers)
