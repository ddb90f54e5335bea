"""Find the numbers in cells such as "4 stars", "4,0 su 5 stelle", "1 - Poor", "b) Good" and "★★★★☆"."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from mccf.data.reading.table import Column
from mccf.data.reading.worded import parse_answer

_NUMBER = re.compile(r"((?:^-)?\d+(?:[.,]\d+)?)")
_LETTERED = re.compile(r"\(?([a-gA-G])(?:\)|[.:] | - )\s*(.+)")
_STAR_SIGNS = re.compile("[★⭐*]+☆*")
_SEPARATED = re.compile(r"^\s*[-–=:.)(]|[-–=:(]\s*$")  # between a number and its label
_RANGE = re.compile(r"\s*(-|–|~|to|x|:|\.)\s*")
_PUNCTUATION = " -–=:.()[]'\"_"
_USUAL_TOPS = {3, 4, 5, 6, 7, 10, 20, 100}
_LONGEST_CELL = 80


@dataclass
class Unwrapped:
    """The numbers of a column's values, and what the text around them says."""

    numbers: np.ndarray
    top: float | None = None  # of the scale, as in 4/5
    labels: dict[float, str] = field(default_factory=dict)  # as in "1 - Poor"
    says_rating: bool = False  # unlike "3 nights"
    is_lettered: bool = False  # its numbers are those of a, b, c and so on


def unwrap_numbers(column: Column) -> Unwrapped:
    """Return a number for each value that is one, or that has one in a wrapping of text."""
    result = Unwrapped(column.numbers.copy())
    singles: dict[int, list[str]] = {}  # the text before the number, the number, and the text after it
    pairs: dict[int, tuple[float, float]] = {}
    for index in np.flatnonzero(np.isnan(column.numbers)).tolist():
        cell = column.values[index].as_py().replace("\N{VARIATION SELECTOR-16}", "")
        parts = _NUMBER.split(cell) if len(cell) <= _LONGEST_CELL else []
        if _STAR_SIGNS.fullmatch(cell):
            result.numbers[index] = len(cell.rstrip("☆"))
            result.says_rating = True
        elif lettered := _LETTERED.fullmatch(cell):
            result.numbers[index] = ord(lettered[1].lower()) - ord("a") + 1
            result.labels[result.numbers[index]] = lettered[2]
            result.is_lettered = True
        elif len(parts) == 3:
            singles[index] = parts
        elif len(parts) == 5 and not _RANGE.fullmatch(parts[2]):
            pairs[index] = _decimal(parts[1]), _decimal(parts[3])
    _read_singles(singles, result)
    _read_fractions(pairs, result)
    return result


def _read_singles(singles: dict[int, list[str]], result: Unwrapped) -> None:
    """Read the cells with one number. A slip such as "4x" has no wrapping that we know or that others share."""
    uses = Counter((before, after) for before, _, after in singles.values())
    for index, (before, number, after) in singles.items():
        label = f"{before} {after}".strip(_PUNCTUATION)
        words = parse_answer(label.lower())
        names_a_unit = "stars" in words.signs or label in ("★", "⭐", "*", "%", "")
        is_a_label = uses[before, after] == 1 and (words.is_a_verdict or _SEPARATED.search(after or before))
        if names_a_unit or is_a_label or uses[before, after] > 1:
            result.numbers[index] = _decimal(number)
        if is_a_label:
            result.labels[_decimal(number)] = label
        result.says_rating |= names_a_unit and label != "%"


def _read_fractions(pairs: dict[int, tuple[float, float]], result: Unwrapped) -> None:
    """Read the cells with two numbers, if one of them is the same top in all. Some languages put it first."""
    for top_position in (1, 0):
        tops = {pair[top_position] for pair in pairs.values()}
        numbers = [pair[1 - top_position] for pair in pairs.values()]
        if len(tops) == 1 and tops <= _USUAL_TOPS and max(numbers) <= max(tops):
            result.numbers[list(pairs)] = numbers
            result.top = tops.pop()
            result.says_rating = True
            return


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))
