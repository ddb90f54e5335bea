"""A data set's text columns, and the text of any clause in them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.ratings import Ratings
from mccf.data.reading.lexicon import split_words
from mccf.insight.text.clauses import Clauses, split_clauses

# Words in a column's name that give its side.
_CONS_WORDS = """
    cons con dislike dislikes disliked negative negatives bad worst least improve complaints
    nachteile negativ negativo negatifs inconvenients contras
"""
_PROS_WORDS = "pros pro like likes liked positive positives good best vorteile positiv positivo positifs avantages"


def has_text(ratings: Ratings) -> bool:
    """Return whether the data has any column of review text."""
    return bool(ratings.side_columns()["text"])


def side_of(column: str) -> str:
    """Tell from a column's name whether it holds pros, cons, or other text.

    >>> side_of("Pros"), side_of("What did you like least?"), side_of("Anything else you would like to say?")
    ('pros', 'cons', '')
    """
    words = split_words(column)
    names_cons = not set(_CONS_WORDS.split()).isdisjoint(words)
    names_pros = not set(_PROS_WORDS.split()).isdisjoint(words)
    if names_cons and names_pros and ("and" in words or "or" in words):
        return ""
    if names_cons:
        return "cons"
    if names_pros and "like to" not in " ".join(words):
        return "pros"
    return ""


@dataclass(frozen=True)
class Texts:
    """The text columns as Arrow arrays."""

    names: list[str]
    columns: list[pa.ChunkedArray]

    @classmethod
    def of(cls, ratings: Ratings) -> "Texts":
        """Collect a data set's text columns."""
        names: list[str] = []
        columns = []
        for snapshot in ratings.side_snapshots(["text"]).values():
            frame = snapshot.frame().astype("str")
            names += snapshot.columns
            columns += pa.Table.from_pandas(frame, preserve_index=False, nthreads=1).columns
        return cls(names, columns)

    @property
    def nbytes(self) -> int:
        """The size of all the text in memory."""
        return sum(column.nbytes for column in self.columns)

    def cells(self, column: int, rows: np.ndarray) -> pa.Array:
        """Return one column's text in some rows, which are distinct and in order."""
        if not len(rows):
            return pa.array([], pa.large_string())
        is_wanted = np.zeros(rows[-1] + 1 - rows[0], bool)
        is_wanted[rows - rows[0]] = True
        # Arrow's `take` would first join all the column's chunks.
        wanted = self.columns[column].slice(rows[0], len(is_wanted)).filter(is_wanted)
        return wanted.fill_null("").combine_chunks().cast(pa.large_string())

    def of_clauses(self, clauses: Clauses) -> pa.Array:
        """Return the text of these clauses, masked."""
        parts = [pa.array([], pa.large_string())]
        order = [np.zeros(0, int)]
        for column in np.unique(clauses.columns):
            in_column = np.flatnonzero(clauses.columns == column)
            rows, cell_numbers = np.unique(clauses.rows[in_column], return_inverse=True)
            by_cell = split_clauses(self.cells(column, rows))
            starts = by_cell.offsets.to_numpy()
            parts.append(by_cell.values.take(starts[cell_numbers] + clauses.positions[in_column]))
            order.append(in_column)
        in_order = pa.concat_arrays(parts).take(np.argsort(np.concatenate(order)))
        return pc.utf8_trim_whitespace(in_order)

    def review(self, row: int) -> str:
        """Return one row's text, with a line for each column. Pros and cons are named."""
        lines = []
        for name, column in zip(self.names, self.columns, strict=True):
            if cell := column[int(row)].as_py():
                lines.append(f"{side_of(name).capitalize()}: {cell}" if side_of(name) else cell)
        return "\n".join(lines)
