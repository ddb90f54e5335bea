"""Ids as release 0.2.0 spelled them, which `as_text` would now spell otherwise.

Files of any format may hold them, since 0.3.0 kept them in whatever it made from the data of 0.2.0.
"""

import re
from decimal import Decimal

import numpy as np
import pandas as pd

from mccf.data.columns import names_apart
from mccf.data.ids import NO_BREAK_SPACES, as_text

_OLD_SPACE = f"[{NO_BREAK_SPACES}]"
_MARK = "other spelling"
_MARK_AT_THE_END = rf" \({_MARK}(?: \d+)?\)$"


def _have_old_spellings(ids: pd.Index) -> bool:
    return isinstance(ids.dtype, pd.StringDtype) and bool(ids.str.contains(_OLD_SPACE).any())


def respelled(ids: pd.Index) -> pd.Index:
    """Without their no-break spaces, and each in its old place, since stored runs and weights go by position.

    So two that would now be one id have to stay two, and the one that changes is marked.

    >>> respelled(pd.Index(["Sea View", "Sea\\u00a0View", "The\\u00a0Ox"])).tolist()
    ['Sea View', 'Sea View (other spelling)', 'The Ox']
    """
    is_old = ids.str.contains(_OLD_SPACE)
    if not is_old.any():
        return ids
    texts = ids.to_numpy(object, copy=True)
    texts[is_old] = names_apart(map(as_text, ids[is_old]), ids[~is_old], _MARK)
    return pd.Index(texts, dtype="str")


def new_spellings(rated: pd.Index, unrated: pd.Index) -> dict[str, str]:
    """By old spelling, for those that change. The rated ids choose first, since a model knows only them."""
    if not _have_old_spellings(rated) and not _have_old_spellings(unrated):
        return {}
    new_rated = respelled(rated)
    new = [*new_rated, *names_apart(map(as_text, unrated), new_rated, _MARK)]
    return {before: after for before, after in zip([*rated, *unrated], new, strict=True) if before != after}


def without_marks(ids: pd.Index) -> pd.Index:
    """As reading their file again would give them: those that `respelled` kept apart are one."""
    return ids.str.replace(_MARK_AT_THE_END, "", regex=True)


def number_spellings(ids: pd.Index) -> dict[str, int]:
    """What `as_text` now makes of the numbers that gave these ids, with the position of each.

    0.2.0 kept a decimal's last zeros, and wrote out every digit of a large float.

    >>> number_spellings(pd.Index(["7.00", "7.50"])), number_spellings(pd.Index(["5", "100000000000000000"]))
    ({'7': 0, '7.5': 1}, {'1.0e+17': 1})
    """
    decimals = re.fullmatch(r"-?[0-9]+\.([0-9]+)", ids[0]) if len(ids) else None
    if decimals and ids.str.fullmatch(rf"-?[0-9]+\.[0-9]{{{len(decimals[1])}}}").all():
        return {as_text(Decimal(text)): position for position, text in enumerate(ids)}
    spellings = {}
    positions = np.flatnonzero(ids.str.fullmatch(r"-?[0-9]{8,38}"))
    for position, text in zip(positions.tolist(), ids[positions], strict=True):
        for number in (np.float32(text), float(text)):
            if int(number) == int(text):
                spellings[as_text(number)] = position
    return spellings
