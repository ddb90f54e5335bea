"""A data set's text columns, grouped by side: "pros", "cons", and "" for all the rest."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.ratings import Ratings
from mccf.data.reading.lexicon import split_words

# Words in a column's name that give its side.
_CONS_WORDS = "cons con dislike dislikes disliked negative negatives bad worst least improve complaints nachteile"
_PROS_WORDS = "pros pro like likes liked positive positives good best vorteile"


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
    """The text columns as Arrow arrays. One side's columns are read as one text, with a line for each."""

    columns: dict[str, list[pa.ChunkedArray]]  # by side

    @classmethod
    def of(cls, ratings: Ratings) -> "Texts":
        """Collect a data set's text columns."""
        columns: dict[str, list[pa.ChunkedArray]] = {}
        for snapshot in ratings.side_snapshots(["text"]).values():
            frame = snapshot.frame().astype("str")
            table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
            for name, column in zip(snapshot.columns, table.columns, strict=True):
                columns.setdefault(side_of(name), []).append(column)
        return cls(columns)

    @property
    def nbytes(self) -> int:
        """The size of all the text in memory."""
        total = 0
        for columns in self.columns.values():
            total += sum(column.nbytes for column in columns)
        return total

    def batch(self, side: str, start: int, size: int) -> pa.Array:
        """Return one side's texts for a range of rows."""
        slices = [column.slice(start, size) for column in self.columns[side]]
        parts = [part.fill_null("").combine_chunks() for part in slices]
        if len(parts) == 1:
            return parts[0]
        line_break = pa.scalar("\n", parts[0].type)
        return pc.binary_join_element_wise(*parts, line_break)

    def search(self, side: str, is_candidate: np.ndarray, pattern: str) -> np.ndarray:
        """Return a mask of the candidate rows whose text matches a regular expression, in any letter case."""
        is_match = np.zeros(len(is_candidate), bool)
        for column in self.columns[side]:
            matches = pc.match_substring_regex(column.filter(is_candidate), pattern, ignore_case=True)
            is_match[is_candidate] |= matches.fill_null(False).to_numpy()
        return is_match

    def text(self, side: str, row: int) -> str:
        """Return one side's text for one row."""
        cells = [column[int(row)].as_py() for column in self.columns[side]]
        return "\n".join(filter(None, cells))
