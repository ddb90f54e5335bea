"""Declare a piece of evidence, and add up those that a column passes."""

from collections.abc import Callable
from dataclasses import dataclass

from mccf.data.reading.profile import ColumnProfile
from mccf.data.reading.table_profile import TableProfile

ENOUGH = 3.0
WORTH_A_MENTION = 2.0
FEW_VALUES = 50
MANY_QUESTIONS = 12
_DECISIVE = -5.0

Test = Callable[[ColumnProfile, TableProfile], bool]


@dataclass(frozen=True)
class Evidence:
    """A test, what it means if a column passes, and how much that counts for each role."""

    test: Test
    reason: str
    weights: dict[str, float]


EVIDENCE: list[Evidence] = []


def evidence(reason: str, **weights: float) -> Callable[[Test], Test]:
    """Return a decorator that adds a test to `EVIDENCE`."""

    def add(test: Test) -> Test:
        EVIDENCE.append(Evidence(test, reason, weights))
        return test

    return add


def weigh(role: str, column: ColumnProfile, table: TableProfile) -> dict[str, float]:
    """Return the reasons for and against giving a column a role, with their weights."""
    if not _cells_allow(role, column):
        return {}
    relevant = (item for item in EVIDENCE if role in item.weights)
    return {item.reason: item.weights[role] for item in relevant if item.test(column, table)}


def strongest_objection(role: str, column: ColumnProfile, table: TableProfile) -> str | None:
    """Return what speaks most against a role. Where the cells rule it out, only a decisive reason says more."""
    limit = 0 if _cells_allow(role, column) else _DECISIVE
    objections = [item for item in EVIDENCE if item.weights.get(role, 0) < limit]
    objections.sort(key=lambda item: item.weights[role])
    return next((item.reason for item in objections if item.test(column, table)), None)


def _cells_allow(role: str, column: ColumnProfile) -> bool:
    if role in ("overall", "criteria"):
        return column.could_be_ratings
    if role == "outcomes":
        return column.is_yes_or_no or column.could_be_ratings
    if role == "time":
        return column.holds_dates
    if role == "weight":
        return column.is_numeric and column.share_answered > 0.9 and column.ratings.distinct.min(initial=0) >= 0
    if role in ("user", "item"):
        has_fractions = column.is_numeric and not column.ratings.is_whole
        is_an_id = column.named_only(role, "id")
        return is_an_id or not (has_fractions or column.worded or column.is_yes_or_no or column.holds_dates)
    if role in ("text", "ticks"):
        return not (column.is_numeric or column.holds_clock_times)
    return True
