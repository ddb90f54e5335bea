"""A column's cells as ratings: numbers, worded levels, and ways to say "unrated"."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.reading.options import ReadOptions
from mccf.data.reading.table import Column, Table
from mccf.errors import MccfError, listing


@dataclass(frozen=True, eq=False)
class RatingColumn:
    """Each array has an entry for each distinct value of the column."""

    column: Column
    numbers: np.ndarray  # NaN where unrated or unreadable
    unreadable: np.ndarray
    worded: bool

    @classmethod
    def parse(cls, column: Column, options: ReadOptions) -> "RatingColumn":
        markers = Column.from_texts("", pa.array(options.missing or [], pa.string()))
        unrated = np.isin(column.numbers, markers.numbers) | (_positions(column, markers.values) > 0)
        level = _positions(column, pa.array(options.levels or [], pa.string()))
        numbers = np.where(unrated, np.nan, np.where(level > 0, level, column.numbers))
        return cls(column, numbers, np.isnan(numbers) & ~unrated & ~column.is_unanswered, bool(level.any()))

    @property
    def distinct(self) -> np.ndarray:
        """The ratings that occur, in ascending order."""
        return np.unique(self.numbers[~np.isnan(self.numbers)])

    def count(self, flagged: np.ndarray | None = None) -> int:
        """How many rows hold a flagged value, or by default a rating."""
        return int(self.column.counts[~np.isnan(self.numbers) if flagged is None else flagged].sum())

    @property
    def mostly_numbers(self) -> bool:
        return self.count() > self.count(self.unreadable)

    def rows(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.numbers[self.column.codes[rows]]

    def without(self, marker: float) -> "RatingColumn":
        numbers = np.where(self.numbers == marker, np.nan, self.numbers)
        return RatingColumn(self.column, numbers, self.unreadable, self.worded)

    def check_readable(self, table: Table) -> None:
        if not self.unreadable.any():
            return
        if self.mostly_numbers:
            advice = "Correct it, or list it in `missing=` if it means unrated."
        else:
            found = listing(self.column.values.filter(self.unreadable)[:9].to_pylist(), most=8)
            advice = f"If its words ({found}) are ratings, give them from worst to best in `levels=`."
        raise MccfError(f"{table.locate(self.column, self.unreadable)}, which is not a rating. {advice}")


def _positions(column: Column, texts: pa.Array) -> np.ndarray:
    """Where each value stands among the texts, in any letter case, from 1. 0 if it is not among them."""
    if not len(texts):
        return np.zeros(len(column.values), int)
    found = pc.index_in(pc.utf8_lower(column.values), pc.utf8_lower(texts).cast(column.values.type))
    return found.fill_null(-1).to_numpy() + 1
