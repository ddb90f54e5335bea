"""Text that is safe to show on a terminal."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # all but the tab and the line feed


def printable(text: str) -> str:
    r"""Replace control characters with spaces, since those in a name would steer the terminal.

    >>> printable("Inn\x1b[2J")
    'Inn [2J'
    """
    return _CONTROLS.sub(" ", text)
