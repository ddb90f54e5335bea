"""A file's cells as text. Each column holds its distinct values once, so that each is parsed once."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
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
from mccf.data.columns import disambiguate_names
from mccf.data.ids import as_text
from mccf.data.reading.distinct import distinct
from mccf.data.reading.limits import check_shape
from mccf.errors import MccfError

UNNAMED = "(unnamed)"  # what a column with no heading is called
_LONGEST_NUMBER = 40  # in bytes
_PROSE_BYTES = 80  # a value, on average
_BULKY_BYTES = 2**25
_NUMBER = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?$"
_INVISIBLE_CHARACTERS = "\u200b\ufeff"  # a zero-width space and a byte-order mark
_BATCH_ROWS = 20_000
_NO_ANSWER = ["", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none"]
_NO_ANSWER += ["#null!", "#value!", "#div/0!", "\\n"]  # as spreadsheets and databases write a gap
_SKIP_CODES = ["-99", "-999", "-9999", "-99.0", "-999.0"]


@dataclass(frozen=True, eq=False)
class Column:
    """A column of text, stored as its distinct values and a code for each row."""

    name: str
    values: pa.Array  # distinct and trimmed. Each is on some row, except in bulky prose
    codes: np.ndarray  # each row's position in `values`
    declared: str = ""  # the type that a RecBole header gives it: token, float, token_seq or float_seq
    lines: np.ndarray | None = None  # each cell's line, where that is not its row's
    first_heading: str | None = None  # its cell in the first header row, where that is not its name
    question: str = ""  # what a second header row or a variable label says that it asks
    labels: Mapping[float, str] = field(default_factory=dict)  # of its codes, in SPSS and Stata files

    @classmethod
    def from_texts(cls, name: str, texts: pa.Array | pa.ChunkedArray, repeating: bool = True) -> "Column":
        """Build a column from its cells. With `repeating` off, equal cells are not looked for."""
        if texts.nbytes >= 2**31:  # too large for 32-bit offsets
            texts = texts.cast(pa.large_string())
        chunks = pa.chunked_array(texts)
        if repeating:
            values, codes = distinct(chunks.fill_null("").combine_chunks())
        else:  # timestamps, say: finding the few repeats would cost more than it saves
            values = chunks.combine_chunks()
            codes = np.arange(len(texts), dtype=np.int32)
        return cls(name, values, codes).cleaned()

    @classmethod
    def joined(cls, parts: Sequence["Column"]) -> "Column":
        """Concatenate the rows of several columns."""
        all_values = pa.concat_arrays([part.values.cast(pa.large_string()) for part in parts])
        values, positions = distinct(all_values)
        codes = []
        start = 0
        for part in parts:
            end = start + len(part.values)
            codes.append(positions[start:end].take(part.codes))
            start = end
        return replace(parts[0], values=values, codes=np.concatenate(codes))

    def cleaned(self) -> "Column":
        """Return the column with its values trimmed and their Unicode normalised."""
        utf8 = np.frombuffer(self.values.buffers()[2] or b"", np.int8)
        if utf8.min(initial=127) > ord(" "):  # ASCII with no spaces, since other bytes are negative
            return self
        values = pc.utf8_trim_whitespace(self.values)
        values = pc.utf8_trim(values, _INVISIBLE_CHARACTERS)
        is_ascii = pc.all(pc.string_is_ascii(values), min_count=0).as_py()
        if not is_ascii:
            values = pa.array([as_text(value) for value in values.to_pylist()], values.type)
        return self if values.equals(self.values) else self.merged(values)

    def merged(self, values: pa.Array) -> "Column":
        """Return the column with its values replaced, one for one, merging those that become equal."""
        encoded = values.dictionary_encode()
        new_codes = encoded.indices.to_numpy()
        return replace(self, values=encoded.dictionary, codes=new_codes[self.codes])

    def take(self, rows: np.ndarray) -> "Column":
        """Return the column with only these rows, which are given as positions or as a mask."""
        codes = self.codes[rows]
        lines = None if self.lines is None else self.lines[rows]
        is_used = code_counts(codes, len(self.values)) > 0
        if is_used.all() or self.is_bulky:
            return replace(self, codes=codes, lines=lines)
        new_codes = np.cumsum(is_used, dtype=np.int32) - 1
        return replace(self, values=self.values.filter(is_used), codes=new_codes[codes], lines=lines)

    def sample(self, rows: np.ndarray) -> "Column":
        """Return the column with only the rows at these few positions, without a pass over all its values."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return replace(self, values=self.values.take(used), codes=codes, lines=None)

    @property
    def is_bulky(self) -> bool:
        """Whether the column holds so much prose that it shouldn't be copied."""
        return self.values.nbytes > _BULKY_BYTES and is_prose(self.values)

    def _short_values(self) -> pa.Array:
        """Return the values, with a stand-in for bulky prose that is too long to be a number or a marker."""
        if not self.is_bulky:
            return self.values
        is_short = pc.less_equal(pc.binary_length(self.values), _LONGEST_NUMBER)
        positions = pa.array(np.arange(len(self.values)), mask=~np.asarray(is_short))
        return self.values.take(positions).fill_null("text")

    def rows_with(self, flagged: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Return a mask of the rows that hold a flagged value. If no value is flagged, no row is looked at."""
        codes = self.codes[rows]
        return flagged.take(codes) if flagged.any() else np.zeros(len(codes), bool)

    @cached_property
    def counts(self) -> np.ndarray:
        """For each value, how many rows hold it."""
        return code_counts(self.codes, len(self.values))

    @cached_property
    def is_empty(self) -> np.ndarray:
        """For each value, whether the cell is empty. In an id column nothing else is missing."""
        return np.asarray(pc.equal(self.values, ""))

    @cached_property
    def is_unanswered(self) -> np.ndarray:
        """For each value, whether it is empty or a usual way to write that, such as N/A."""
        lower_case = pc.utf8_lower(self._short_values())
        return np.asarray(pc.is_in(lower_case, pa.array(_NO_ANSWER, self.values.type))) | self.is_skip_code

    @cached_property
    def is_skip_code(self) -> np.ndarray:
        """For each value, whether it is a survey tool's code for a skipped question, such as -99."""
        values = self._short_values()
        is_code = np.asarray(pc.is_in(values, pa.array(_SKIP_CODES, values.type)))
        if is_code.any() and (self.numbers[~is_code] < 0).any():  # then it is just another negative number
            return np.zeros(len(values), bool)
        return is_code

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
        """Return each row's cell."""
        return pd.Series(pd.array(self.values.take(self.codes), dtype="str"))


@dataclass(frozen=True, eq=False)
class TextTable:
    """A file's cells as columns of text, with the line that each row came from."""

    columns: list[Column]
    lines: np.ndarray  # each row's number in the source, for messages
    line_word: str = "line"
    notes: list[str] = field(default_factory=list)  # what was assumed in opening the file
    levels: dict[str, list[str]] = field(default_factory=dict)  # by column name, a key sheet's words, worst first
    set_aside: dict[str, np.ndarray] = field(default_factory=dict)  # by reason, the lines of rows that hold no data

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def headings(self) -> list[str]:
        """The columns' names."""
        return [column.name for column in self.columns]

    def take(self, rows: np.ndarray) -> "TextTable":
        """Return the table with only these rows, which are given as positions or as a mask."""
        if rows.dtype == bool and rows.all():
            return self
        return replace(self, columns=[column.take(rows) for column in self.columns], lines=self.lines[rows])

    def without_filler(self) -> "TextTable":
        """Drop empty rows, repeats of the header (from pasting files together) and empty unnamed columns."""
        is_empty = np.ones(len(self), bool)
        is_header = np.ones(len(self), bool)
        for column in self.columns:
            if is_empty.any():
                is_empty &= column.rows_with(column.is_empty)
            if is_header.any():
                is_heading = np.asarray(pc.equal(column.values, column.name))
                is_header &= column.rows_with(is_heading)
        table = self.take(~(is_empty | is_header))
        columns = [column for column in table.columns if column.name or not column.is_empty.all()]
        return replace(table, columns=columns)

    def locate(self, column: Column, flagged: np.ndarray) -> str:
        """Name the first cell whose value is flagged, to open a message."""
        row = int(np.argmax(flagged[column.codes]))
        value = column.values[column.codes[row]].as_py()
        lines = self.lines if column.lines is None else column.lines
        return f"On {self.line_word} {lines[row]}, column {column.name!r} has {value[:60]!r}"

    def preview(self, rows: int = 8) -> pd.DataFrame:
        """Return the first rows as a frame of text."""
        head = self.take(np.arange(min(rows, len(self))))
        headings = [column.name or UNNAMED for column in head.columns]
        names = disambiguate_names(headings, (), "repeat")
        return pd.DataFrame({name: column.texts() for name, column in zip(names, head.columns, strict=True)})


def is_prose(values: pa.Array) -> bool:
    """Tell whether the values are long and have spaces, as no id does."""
    is_long = values.nbytes > _PROSE_BYTES * len(values) > 0
    return is_long and pc.mean(pc.count_substring(values[:1000], " ")).as_py() > 5


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number, with a decimal point or comma."""
    return re.match(_NUMBER, cell) is not None


def is_word(cell: str) -> bool:
    """Tell whether a cell holds anything but a number or a way to write "no answer"."""
    return cell.lower() not in _NO_ANSWER and not is_number(cell)


def is_filled(row: Sequence[str]) -> bool:
    """Tell whether any of a row's cells holds more than spaces."""
    return any(cell.strip() for cell in row)


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    """Return the commonest number of cells in a row that is not empty. A tie goes to the wider."""
    widths = Counter(len(row) for row in rows if is_filled(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def table_from_rows(names: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]], line_word: str) -> TextTable:
    """Build a table from (line, cells) pairs. Short rows end in blanks."""
    width = len(names)
    remaining = iter(rows)
    chunks: list[list[pa.Array]] = [[] for _ in names]
    lines: list[np.ndarray] = [np.empty(0, np.int32)]
    while batch := list(islice(remaining, _BATCH_ROWS)):
        for line, cells in batch:
            if len(cells) > width and is_filled(cells[width:]):
                raise MccfError(
                    f"On {line_word} {line} there are {len(cells)} cells, but the header has {width}.",
                    "A value with the separator in it needs quotes around it.",
                )
        lines.append(np.array([line for line, _ in batch], np.int32))
        # The names go first, so that there is a column for each even if every row is short.
        transposed = zip_longest(names, *(cells for _, cells in batch), fillvalue="")
        for column_chunks, texts in zip(chunks, transposed, strict=False):
            column_chunks.append(pa.array(texts[1:], pa.large_string()))

    columns = []
    for name, column_chunks in zip(names, chunks, strict=True):
        column_texts = pa.chunked_array(column_chunks, pa.large_string())
        columns.append(Column.from_texts(as_text(name), column_texts))
    return TextTable(columns, np.concatenate(lines), line_word)


def table_from_frame(frame: pd.DataFrame) -> TextTable:
    """Convert a DataFrame's cells to text. A named index becomes columns."""
    check_shape(*frame.shape)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_column_from_series(as_text(name), series) for name, series in frame.items()]
    return TextTable(columns, np.arange(1, len(frame) + 1), "row")


def _column_from_series(name: str, series: pd.Series) -> Column:
    if isinstance(series.dtype, pd.CategoricalDtype):  # as an array, a blank would turn its integers into floats
        labels = _column_from_series(name, series.cat.categories.to_series())
        categories = pa.array([*labels.texts(), ""], pa.large_string())  # a blank's code is -1
        column = Column(name, categories, series.cat.codes.to_numpy()).merged(categories)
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
