"""A sheet that explains the responses: a key to worded answers, or a list of the questions."""

from itertools import permutations

import numpy as np
import pandas as pd

from mccf.data.reading import names
from mccf.data.reading.table import Column, Table

_MOST_ROWS = 500
_MOST_COLUMNS = 8
_MOST_LEVELS = 11
_KEY_WORDS = {"key", "legend", "codebook", "codes", "coding", "dictionary", "lookup", "labels", "variables"}
_KEY_WORDS |= {"readme", "instructions", "metadata"}
_SCALE_WORDS = {"rating", "ratings", "score", "scores", "scale", "stars", "points", "likert"}


def is_key(name: str, table: Table, others: list[Table]) -> bool:
    if not _is_small(table):
        return False
    is_rated = all(any(names.claim(role, c.name) for c in table.columns) for role in ("item", "overall"))
    if _KEY_WORDS.intersection(names.words(name)) and not is_rated:
        return True
    return any(key_levels(name, table, other) or _lists_columns(table, other) for other in others)


def key_levels(name: str, key: Table, responses: Table) -> dict[str, list[str]]:
    """The key's words, by their numbers from the lowest, for each column of the responses that uses them."""
    if not _is_small(key):
        return {}
    titles = " ".join([name, *(column.name for column in key.columns)])
    is_of_ratings = bool(_SCALE_WORDS.intersection(names.words(titles)))
    levels: dict[str, list[str]] = {}
    for words, numbers in permutations(key.columns, 2):
        for scale in _scales(words, numbers):
            worded = [column for column in responses.columns if _uses(column, scale)]
            # Codes that only one column uses may be of categories, which have no order.
            if is_of_ratings or len(worded) > 1:
                levels |= {column.name: scale for column in worded}
    return levels


def _is_small(table: Table) -> bool:
    return len(table) <= _MOST_ROWS and len(table.columns) <= _MOST_COLUMNS


def _lists_columns(table: Table, other: Table) -> bool:
    """Whether it has a row for most of the other's columns. Answers in long format have many for each."""
    headings = {column.name.casefold() for column in other.columns if column.name}
    listed = (headings.intersection(map(str.casefold, column.values.to_pylist())) for column in table.columns)
    return len(table) <= 2 * len(headings) and any(len(found) > max(len(headings) / 2, 1) for found in listed)


def _scales(words: Column, numbers: Column) -> list[list[str]]:
    """Each run of rows whose numbers go up or down by one. A key may have several, one below another."""
    if names.split_suffix(numbers.name) in (("id", ""), ("no", "")) or not np.isnan(words.numbers).all():
        return []
    pairs = pd.DataFrame({"word": words.texts(), "number": numbers.numbers[numbers.codes]})
    pairs = pairs[(pairs["word"] != "") & pairs["number"].notna()]
    if pairs["number"].is_unique:
        pairs = pairs.sort_values("number")
    runs: list[dict[float, str]] = []
    previous = np.nan
    for word, number in zip(pairs["word"], pairs["number"], strict=True):
        if abs(number - previous) != 1 or number in runs[-1]:
            runs.append({})
        runs[-1][number] = word
        previous = number
    scales = [[run[number] for number in sorted(run)] for run in runs]
    return [scale for scale in scales if 2 < len(scale) == len(set(map(str.casefold, scale))) <= _MOST_LEVELS]


def _uses(column: Column, scale: list[str]) -> bool:
    if len(column.values) > 3 * _MOST_LEVELS or any(names.claim(role, column.name) == 2 for role in ("user", "item")):
        return False
    known = set(map(str.casefold, scale))
    is_known = np.array([value.casefold() in known for value in column.values.to_pylist()], bool)
    # Most cells, not all: a typo should be reported, and not cost the column its scale.
    return bool(column.counts[is_known].sum() > 0.75 * column.counts[~column.is_unanswered].sum())
