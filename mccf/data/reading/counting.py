"""Count marks in a large text quickly."""

from functools import reduce

import numpy as np

_BYTES_IN_CACHE = 2**20


def count(utf8: bytes, marks: bytes) -> int:
    """As `bytes.count` for marks that can't overlap, and about ten times faster."""
    content = np.frombuffer(utf8, np.uint8)
    found = 0
    for start in range(0, len(content), _BYTES_IN_CACHE):
        piece = content[start : start + _BYTES_IN_CACHE + len(marks) - 1]
        matches = (piece[i : max(len(piece) - len(marks) + 1, 0) + i] == mark for i, mark in enumerate(marks))
        found += int(np.count_nonzero(reduce(np.logical_and, matches)))
    return found


def count_line_ends(utf8: bytes) -> int:
    return count(utf8, b"\n") or count(utf8, b"\r")
