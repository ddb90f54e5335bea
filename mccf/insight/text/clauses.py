"""Cutting reviews into clauses, each of which has one tone."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.insight.text.masking import masked

# Words that turn from praise to blame or back, in the languages that reviews are most often written in.
_CONTRASTS = (
    "but|however|though|although|whereas|except|unfortunately|aber|jedoch|allerdings|leider|cependant|pero|aunque"
    "|però|porém|maar|tetapi|tapi|namun|fakat|но|однако"
)
# Arrow's regular expressions have no look-around, so each group is put back on its side of the line break.
_BREAK = "|".join(
    [
        r"""([.!?…;।]["”')]?) """,
        r"([。！？；])",
        r"(\p{Ll}[.!?])(\p{Lu}\p{Ll})",  # where the space was forgotten
        rf" ((?:{_CONTRASTS}) )",
        r" [|*] |•|\r|<br ?/?>",
    ]
)
_WITH_A_LINE_BREAK = "\\1\\2\\3\n\\4\\5"
_MAY_BE_PRIVATE = r"[@＠]|[aA][tT][)\]）］]|(?:\p{Nd}[^\p{Nd}a-zA-Z]{0,3}){7}"
COMPLAINT_BELOW = -0.2
PRAISE_ABOVE = 0.2


@dataclass(frozen=True, eq=False)
class Clauses:
    """Where some clauses stand in the reviews. Each array has an entry per clause."""

    rows: np.ndarray
    columns: np.ndarray  # positions among the text columns
    positions: np.ndarray  # within the cell

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, index: np.ndarray) -> "Clauses":
        """Return the clauses at a NumPy index."""
        return Clauses(self.rows[index], self.columns[index], self.positions[index])

    @classmethod
    def concatenate(cls, parts: list["Clauses"]) -> "Clauses":
        """Join lists of clauses, of which there may be none."""
        return cls(
            np.concatenate([np.zeros(0, np.int32), *(part.rows for part in parts)]),
            np.concatenate([np.zeros(0, np.int16), *(part.columns for part in parts)]),
            np.concatenate([np.zeros(0, np.int32), *(part.positions for part in parts)]),
        )


def split_clauses(cells: pa.Array) -> pa.ListArray:
    """Cut each cell into clauses. Addresses and phone numbers are masked first, since a cut could hide one.

    >>> split_clauses(pa.array(["Fine view, but a hard bed. Ask Jo.Bo@example.org"])).to_pylist()
    [['Fine view,', 'but a hard bed.', 'Ask [e-mail]']]
    """
    is_doubtful = pc.match_substring_regex(cells, _MAY_BE_PRIVATE)
    if is_doubtful.true_count:
        safe = [masked(cell) for cell in cells.filter(is_doubtful).to_pylist()]
        cells = pc.replace_with_mask(cells, is_doubtful, pa.array(safe, cells.type))
    return pc.split_pattern(pc.replace_substring_regex(cells, _BREAK, _WITH_A_LINE_BREAK), "\n")


def stances(tones: np.ndarray) -> np.ndarray:
    """Name each tone: a complaint, praise, or neutral."""
    return np.select([tones < COMPLAINT_BELOW, tones > PRAISE_ABOVE], ["complaint", "praise"], "neutral")
