"""Side data as tables that can be cut, joined and hashed before their cells are read."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mccf.errors import MccfError, counted, listing

_BATCH_ROWS = 10_000


class Snapshot:
    """A table that never changes, so that whatever is worked out from it can be kept.

    `cells` may be a function that reads them. Given a hash of each row, only `frame` calls it.
    """

    def __init__(
        self,
        columns: list[str],
        length: int,
        cells: pd.DataFrame | Callable[[], pd.DataFrame],
        row_hashes: np.ndarray | None = None,
    ) -> None:
        self.columns = columns
        self.length = length
        self._cells = cells
        self._row_hashes = row_hashes

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Snapshot":
        """Take a copy of a frame as it is now."""
        return cls([str(name) for name in frame.columns], len(frame), frame.copy())

    @classmethod
    def without_columns(cls, length: int) -> "Snapshot":
        return cls([], length, lambda: pd.DataFrame(index=pd.RangeIndex(length)))

    def __getstate__(self) -> dict[str, Any]:
        # Whoever unpickles this may be on another machine, without the stored file.
        return {**vars(self), "_cells": self.frame()}

    def frame(self) -> pd.DataFrame:
        """Return the cells, which are read on first use."""
        cells = self._cells
        if not isinstance(cells, pd.DataFrame):
            cells = cells()
            self._cells = cells
        return cells

    def row_hashes(self) -> np.ndarray:
        """Return a hash of each row, from which any choice of rows gets its digest."""
        if self._row_hashes is None:
            self._row_hashes = _hash_rows(self.frame())
        return self._row_hashes

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps(self.columns).encode())
        digest.update(self.row_hashes().astype("<u8").tobytes())
        return digest.hexdigest()[:32]

    def take(self, rows: np.ndarray) -> "Snapshot":
        """Choose rows by a mask or by positions, without reading the cells yet."""
        positions = np.arange(self.length)[rows]

        def read() -> pd.DataFrame:
            frame = self.frame().take(positions).reset_index(drop=True)
            # Or a fold's categories would tell of rows that it doesn't hold.
            for name in frame.select_dtypes("category"):
                frame[name] = frame[name].cat.remove_unused_categories()
            return frame

        row_hashes = None if self._row_hashes is None else self._row_hashes[positions]
        return Snapshot(self.columns, len(positions), read, row_hashes)

    def followed_by(self, other: "Snapshot", dtype: str) -> "Snapshot":
        """Return these rows and then the other's, in these columns. One that the other lacks is blank there."""
        if other.columns != self.columns:
            other = Snapshot.of(_in_columns(other.frame(), self.columns, dtype))

        def read() -> pd.DataFrame:
            frame = pd.concat([self.frame(), other.frame()], ignore_index=True)
            # Categoricals with different categories are joined as plain values.
            return frame.astype(dict.fromkeys(self.frame().select_dtypes("category"), "category"))

        row_hashes = None
        if self._row_hashes is not None or other._row_hashes is not None:
            row_hashes = np.concatenate([self.row_hashes(), other.row_hashes()])
        return Snapshot(self.columns, self.length + other.length, read, row_hashes)


class TextSnapshot(Snapshot):
    """Text as each column's distinct values and each row's code. Rows are chosen and hashed with no full copy."""

    def __init__(self, coded: dict[str, tuple[pa.Array, np.ndarray]], length: int) -> None:
        super().__init__(list(coded), length, partial(_decoded, coded, slice(None)))
        self._coded = coded

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_coded": {}}

    def frame(self) -> pd.DataFrame:
        frame = super().frame()
        self._coded = {}  # or the text would be held twice
        return frame

    def row_hashes(self) -> np.ndarray:
        coded = self._coded
        if coded and self._row_hashes is None:
            batches = (_decoded(coded, rows) for rows in _batches(self.length))
            self._row_hashes = np.concatenate([_hash_rows(batch) for batch in batches])
        return super().row_hashes()

    def take(self, rows: np.ndarray) -> Snapshot:
        coded = self._coded
        if not coded:
            return super().take(rows)
        positions = np.arange(self.length)[rows]
        columns = {}
        for name, (values, codes) in coded.items():
            columns[name] = values, codes[positions]
        taken = TextSnapshot(columns, len(positions))
        taken._row_hashes = None if self._row_hashes is None else self._row_hashes[positions]
        return taken


def _decoded(coded: dict[str, tuple[pa.Array, np.ndarray]], rows: slice) -> pd.DataFrame:
    columns = {}
    for name, (values, codes) in coded.items():
        wanted = codes[rows]
        # In batches, since Arrow doubles its buffer as it goes.
        chunks = [values.take(wanted[batch]).cast(pa.large_string()) for batch in _batches(len(wanted))]
        columns[name] = pd.array(pa.chunked_array(chunks), dtype="str")
    return pd.DataFrame(columns)


def _batches(length: int) -> list[slice]:
    return [slice(start, start + _BATCH_ROWS) for start in range(0, max(length, 1), _BATCH_ROWS)]


class SideTable:
    """One part of the side data. The frame that it hands out may be changed in place, and `snapshot` notices."""

    def __init__(self, snapshot: Snapshot, frame: pd.DataFrame | None = None) -> None:
        self.length = snapshot.length
        self._snapshot = snapshot
        self._frame = frame

    def frame(self) -> pd.DataFrame:
        """Return the table for the user, who may change it."""
        if self._frame is None:
            self._frame = self._snapshot.frame().copy()
        return self._frame

    def snapshot(self) -> Snapshot:
        """Return the table as it is now. Comparing cells costs far less than hashing them again."""
        if self._frame is None:
            return self._snapshot
        # A copy shares Python objects, such as lists, and so would never show a change inside one.
        has_objects = any(map(pd.api.types.is_object_dtype, self._frame.dtypes))
        if has_objects or not self._frame.equals(self._snapshot.frame()):
            self._snapshot = Snapshot.of(self._frame)
        return self._snapshot

    def aligned(self) -> Snapshot:
        """Return the snapshot, or refuse a table that no longer has a row for each rating."""
        snapshot = self.snapshot()
        if snapshot.length != self.length:
            raise MccfError(
                f"The table of {listing(snapshot.columns)} has {counted(snapshot.length, 'row')} "
                f"for {counted(self.length, 'rating')}. Choose rows with `Ratings.take`."
            )
        return snapshot


def _in_columns(frame: pd.DataFrame, columns: list[str], dtype: str) -> pd.DataFrame:
    by_name = {str(name).casefold(): values for name, values in frame.items()}
    blank = pd.Series("" if dtype == "str" else None, frame.index, dtype)
    return pd.DataFrame({name: by_name.get(name.casefold(), blank) for name in columns})


@contextmanager
def refusing_mixed_columns() -> Iterator[None]:
    """Put into words Arrow's refusal of a frame that the user has changed."""
    try:
        yield
    except (pa.ArrowException, ValueError) as error:
        raise MccfError(f"Each column of side data needs its own name, and values of one type: {error}") from error


def _hash_rows(frame: pd.DataFrame) -> np.ndarray:
    """Hash the cells as Arrow holds them, so that storing a table doesn't change its hashes."""
    with refusing_mixed_columns():
        table = pa.Table.from_pandas(frame)
    if not all(pa.types.is_large_string(kind) for kind in table.schema.types):
        return _hash_cells(table)
    # Each text becomes a Python object on the way.
    return np.concatenate([_hash_cells(table[rows]) for rows in _batches(len(table))])


def _hash_cells(table: pa.Table) -> np.ndarray:
    columns = {}
    for position, column in enumerate(table.columns):
        # pandas can't hash a list, and Parquet may change a time's unit.
        if pa.types.is_nested(column.type) or pa.types.is_temporal(column.type):
            columns[position] = pd.Series([str(cell) for cell in column.to_pylist()])
        else:
            columns[position] = column.to_pandas()
    return pd.util.hash_pandas_object(pd.DataFrame(columns), index=False).to_numpy()
