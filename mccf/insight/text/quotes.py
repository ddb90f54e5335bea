"""Choosing the clauses to quote, and cutting them to size."""

import re
from collections.abc import Collection

import numpy as np

MAX_QUOTES = 3
CANDIDATES = 12  # the clearest clauses, among which the quotes are chosen
_MIN_LENGTH = 20
_MAX_LENGTH = 160
_LEADING_CONTRAST = re.compile(r"^(?:but|however|though|although)\b[, ]*|^[^\w\[\"“(¿¡$€£<]+", re.IGNORECASE)


def choose_quotes(texts: list[str], rows: np.ndarray, pattern: re.Pattern[str], used: Collection[str]) -> list[str]:
    """Choose among clauses that come the clearest first: from different reviews, and of a length that reads well."""
    quotes = [_LEADING_CONTRAST.sub("", " ".join(text.split())).rstrip(",;") for text in texts]

    def flaws(position: int) -> int:
        quote = quotes[position]
        return (not _MIN_LENGTH <= len(quote) <= _MAX_LENGTH) + (not pattern.search(quote)) + (quote in used)

    by_row: dict[int, str] = {}
    for position in sorted(range(len(quotes)), key=flaws):
        by_row.setdefault(rows[position], _shorten(quotes[position], pattern))
    return list(dict.fromkeys(filter(None, by_row.values())))[:MAX_QUOTES]


def _shorten(clause: str, pattern: re.Pattern[str]) -> str:
    """Cut a long clause down to whole words around the first of the theme's."""
    if len(clause) <= _MAX_LENGTH:
        return clause
    match = pattern.search(clause)
    first_word = match.start() if match else 0
    start = min(max(first_word - _MAX_LENGTH // 3, 0), len(clause) - _MAX_LENGTH)
    end = start + _MAX_LENGTH
    excerpt = clause[start:end]
    if start:
        excerpt = "…" + excerpt.split(" ", 1)[-1]
    if end < len(clause):
        excerpt = excerpt.rsplit(" ", 1)[0] + "…"
    return excerpt
