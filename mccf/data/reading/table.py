"""A file's cells as text. Each column holds its distinct values once, so that each is parsed once."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.blockwise import code_counts
from mccf.data.columns import names_apart
from mccf.data.ids import as_text
from mccf.data.reading.distinct import distinct
from mccf.data.reading.limits import check_shape
from mccf.errors import MccfError

_LONGEST_NUMBER = 40  # in bytes
_PROSE_BYTES = 80  # a value, on average
_BULKY_BYTES = 2**25
_NUMBER = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?$"
_NO_ANSWER = ["", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none"]


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: pa.Array  # distinct and trimmed. Each is on some row, except in bulky prose
    codes: np.ndarray  # each row's position in `values`
    declared: str = ""  # the type that a RecBole header gives it: token, float, token_seq or float_seq
    lines: np.ndarray | None = None  # each cell's line, where that is not its row's

    @classmethod
    def from_texts(cls, name: str, texts: pa.Array | pa.ChunkedArray, repeating: bool = True) -> "Column":
        if texts.nbytes >= 2**31:  # past what 32-bit offsets reach
            texts = texts.cast(pa.large_string())
        if not repeating:  # timestamps, say: finding the few repeats would cost more than it saves
            return cls(name, pa.chunked_array(texts).combine_chunks(), np.arange(len(texts), dtype=np.int32)).cleaned()
        return cls(name, *distinct(pa.chunked_array(texts).fill_null("").combine_chunks())).cleaned()

    @classmethod
    def joined(cls, parts: Sequence["Column"]) -> "Column":
        """The parts' rows, one part after another."""
        values, positions = distinct(pa.concat_arrays([part.values.cast(pa.large_string()) for part in parts]))
        own_positions = np.split(positions, np.cumsum([len(part.values) for part in parts[:-1]], dtype=int))
        codes = np.concatenate([own.take(part.codes) for own, part in zip(own_positions, parts, strict=True)])
        return replace(parts[0], values=values, codes=codes)

    def cleaned(self) -> "Column":
        utf8 = np.frombuffer(self.values.buffers()[2] or b"", np.int8)
        if utf8.min(initial=127) > ord(" "):  # ASCII with no spaces, since other bytes are negative
            return self
        values = pc.utf8_trim(pc.utf8_trim_whitespace(self.values), "\u200b\ufeff")
        if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
            values = pa.array([as_text(value) for value in values.to_pylist()], values.type)
        return self if values.equals(self.values) else self.merged(values)

    def merged(self, values: pa.Array) -> "Column":
        """The column with other spellings of its values, of which some may now be the same."""
        encoded = values.dictionary_encode()
        return replace(self, values=encoded.dictionary, codes=encoded.indices.to_numpy()[self.codes])

    def take(self, rows: np.ndarray) -> "Column":
        codes = self.codes[rows]
        taken = replace(self, codes=codes, lines=None if self.lines is None else self.lines[rows])
        used = code_counts(codes, len(self.values)) > 0
        if used.all() or self.is_bulky:
            return taken
        return replace(taken, values=self.values.filter(used), codes=(np.cumsum(used, dtype=np.int32) - 1)[codes])

    @property
    def is_bulky(self) -> bool:
        """Whether it is so much prose that it shouldn't be copied."""
        return self.values.nbytes > _BULKY_BYTES and is_prose(self.values)

    def _short_values(self) -> pa.Array:
        """The values, with a stand-in for each of bulky prose that is too long to be a number or a marker."""
        if not self.is_bulky:
            return self.values
        is_short = pc.less_equal(pc.binary_length(self.values), _LONGEST_NUMBER)
        positions = pa.array(np.arange(len(self.values)), mask=~np.asarray(is_short))
        return self.values.take(positions).fill_null("text")

    def rows_with(self, flagged: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Which rows hold a flagged value. Usually no value is flagged, and then no row is looked at."""
        codes = self.codes[rows]
        return flagged.take(codes) if flagged.any() else np.zeros(len(codes), bool)

    @cached_property
    def counts(self) -> np.ndarray:
        return code_counts(self.codes, len(self.values))

    @cached_property
    def is_empty(self) -> np.ndarray:
        """For each value, whether the cell is empty. In an id column nothing else is missing."""
        return np.asarray(pc.equal(self.values, ""))

    @cached_property
    def is_unanswered(self) -> np.ndarray:
        """For each value, whether it is empty or a usual way to write that, such as N/A."""
        return np.asarray(pc.is_in(pc.utf8_lower(self._short_values()), pa.array(_NO_ANSWER, self.values.type)))

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each value as a number, with a decimal point or comma, or NaN if it is none."""
        values = self._short_values()
        with suppress(pa.ArrowInvalid):  # plain numbers need none of the slower steps below
            plain = values.cast(pa.float64()).to_numpy()
            return np.where(np.abs(plain) < 1e100, plain + 0.0, np.nan)
        texts = pc.replace_substring(values, "\N{MINUS SIGN}", "-")
        numeric = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, None)
        numbers = pc.replace_substring(numeric, ",", ".").cast(pa.float64())
        return numbers.to_numpy(zero_copy_only=False) + 0.0  # -0 becomes 0

    def texts(self) -> pd.Series:
        return pd.Series(pd.array(self.values.take(self.codes), dtype="str"))


@dataclass(frozen=True, eq=False)
class Table:
    columns: list[Column]
    lines: np.ndarray  # each row's number in the source, for messages
    line_word: str = "line"
    notes: list[str] = field(default_factory=list)  # what was assumed in opening the file
    levels: dict[str, list[str]] = field(default_factory=dict)  # by column name, a key sheet's words, worst first
    set_aside: dict[str, np.ndarray] = field(default_factory=dict)  # by reason, the lines of rows that hold no data

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: np.ndarray) -> "Table":
        if rows.dtype == bool and rows.all():
            return self
        return replace(self, columns=[column.take(rows) for column in self.columns], lines=self.lines[rows])

    def without_filler(self) -> "Table":
        """Drop empty rows, repeats of the header (from pasting files together) and empty unnamed columns."""
        empty = np.ones(len(self), bool)
        header = np.ones(len(self), bool)
        for column in self.columns:
            if empty.any():
                empty &= column.rows_with(column.is_empty)
            if header.any():
                header &= column.rows_with(np.asarray(pc.equal(column.values, column.name)))
        table = self.take(~(empty | header))
        columns = [column for column in table.columns if column.name or not column.is_empty.all()]
        return replace(table, columns=columns)

    def locate(self, column: Column, flagged: np.ndarray) -> str:
        """Name the first cell whose value is flagged, to open a message."""
        row = int(np.argmax(flagged[column.codes]))
        value = column.values[column.codes[row]].as_py()
        lines = self.lines if column.lines is None else column.lines
        return f"On {self.line_word} {lines[row]}, column {column.name!r} has {value[:60]!r}"

    def preview(self, rows: int = 8) -> pd.DataFrame:
        head = self.take(np.arange(min(rows, len(self))))
        names = names_apart((column.name or "(unnamed)" for column in head.columns), (), "repeat")
        return pd.DataFrame(dict(zip(names, (column.texts() for column in head.columns), strict=True)))


def is_prose(values: pa.Array) -> bool:
    """Whether the values are long and have spaces, as no id does."""
    is_long = values.nbytes > _PROSE_BYTES * len(values) > 0
    return is_long and pc.mean(pc.count_substring(values[:1000], " ")).as_py() > 5


def is_number(cell: str) -> bool:
    return re.match(_NUMBER, cell) is not None


def is_word(cell: str) -> bool:
    """Whether the cell holds anything but a number or a way to write "no answer"."""
    return cell.lower() not in _NO_ANSWER and not is_number(cell)


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    widths = Counter(len(row) for row in rows if any(cell.strip() for cell in row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def table_from_rows(names: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]], line_word: str) -> Table:
    """Build a table from (line, cells) pairs. Short rows end in blanks."""
    width = len(names)
    remaining = iter(rows)
    chunks: list[list[pa.Array]] = [[] for _ in names]
    lines: list[np.ndarray] = [np.empty(0, np.int32)]
    while batch := list(islice(remaining, 20_000)):
        for line, cells in batch:
            if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                raise MccfError(
                    f"On {line_word} {line} there are {len(cells)} cells, but the header has {width}. "
                    "A value with the separator in it needs quotes around it."
                )
        lines.append(np.array([line for line, _ in batch], np.int32))
        transposed = zip_longest(names, *(cells for _, cells in batch), fillvalue="")
        for column_chunks, texts in zip(chunks, transposed, strict=False):
            column_chunks.append(pa.array(texts[1:], pa.large_string()))
    columns = [
        Column.from_texts(as_text(name), pa.chunked_array(column_chunks, pa.large_string()))
        for name, column_chunks in zip(names, chunks, strict=True)
    ]
    return Table(columns, np.concatenate(lines), line_word)


def table_from_frame(frame: pd.DataFrame) -> Table:
    check_shape(*frame.shape)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_column_from_series(as_text(name), series) for name, series in frame.items()]
    return Table(columns, np.arange(1, len(frame) + 1), "row")


def _column_from_series(name: str, series: pd.Series) -> Column:
    if isinstance(series.dtype, pd.CategoricalDtype):  # as an array, a blank would turn its integers into floats
        labels = _column_from_series(name, series.cat.categories.to_series())
        spellings = pa.array([*labels.texts(), ""], pa.large_string())  # a blank's code is -1
        column = Column(name, spellings, series.cat.codes.to_numpy()).merged(spellings)
        return column.take(np.arange(len(series)))  # without the categories that no row has
    if isinstance(series.dtype, pd.StringDtype):
        return Column.from_texts(name, pa.array(series))
    if series.dtype == object:
        return Column.from_texts(name, pa.array(map(as_text, series), pa.large_string()))
    codes, values = pd.factorize(series, use_na_sentinel=False)
    texts: Any
    if values.dtype.kind in "iuM":
        texts = pa.array(values).cast(pa.large_string()).fill_null("")
    else:
        texts = pa.array(map(as_text, values.to_numpy()), pa.large_string())
    return Column(name, texts, codes).merged(texts)
