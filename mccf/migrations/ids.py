"""Convert the ids that release 0.2.0 stored into those that `as_text` gives today.

That release kept no-break spaces, and wrote some numbers differently. Release 0.3.0 could carry such ids into its own
files.
"""

import re
from decimal import Decimal

import numpy as np
import pandas as pd

from mccf.data.columns import disambiguate_names
from mccf.data.ids import NO_BREAK_SPACES, as_text, pack_ids, unpack_ids
from mccf.storage.files import Arrays

_NO_BREAK_SPACE = f"[{NO_BREAK_SPACES}]"
_DUPLICATE_MARK = "other spelling"


def normalised_ids(ids: pd.Index) -> pd.Index:
    """Return the ids without no-break spaces, each in its old position.

    Stored runs and weights go by position, so two ids that would now be equal must stay two. The changed one is marked.

    >>> normalised_ids(pd.Index(["Sea View", "Sea\\u00a0View", "The\\u00a0Ox"])).tolist()
    ['Sea View', 'Sea View (other spelling)', 'The Ox']
    """
    is_old = ids.str.contains(_NO_BREAK_SPACE)
    if not is_old.any():
        return ids
    texts = ids.to_numpy(object, copy=True)
    texts[is_old] = disambiguate_names(map(as_text, ids[is_old]), ids[~is_old], _DUPLICATE_MARK)
    return pd.Index(texts, dtype="str")


def normalise_packed_ids(name: str, arrays: Arrays) -> Arrays:
    """Return the two arrays that `pack_ids` made under this name, with the ids normalised."""
    return pack_ids(name, normalised_ids(unpack_ids(name, arrays)))


def id_changes(rated: pd.Index, unrated: pd.Index) -> dict[str, str]:
    """Map each id that changes to its new form. Rated ids choose first, since a model knows only them."""
    if not _has_no_break_spaces(rated) and not _has_no_break_spaces(unrated):
        return {}
    new_rated = normalised_ids(rated)
    new_unrated = disambiguate_names(map(as_text, unrated), new_rated, _DUPLICATE_MARK)
    pairs = zip([*rated, *unrated], [*new_rated, *new_unrated], strict=True)
    return {old: new for old, new in pairs if old != new}


def number_aliases(ids: pd.Index) -> dict[str, int]:
    """Map what `as_text` now makes of the numbers behind these ids to each one's position.

    Release 0.2.0 kept a decimal's trailing zeros, and wrote out every digit of a large float. These ids can't simply be
    replaced, because they may just as well have come from text.

    >>> number_aliases(pd.Index(["7.00", "7.50"])), number_aliases(pd.Index(["5", "100000000000000000"]))
    ({'7': 0, '7.5': 1}, {'1.0e+17': 1})
    """
    if _are_decimals(ids):
        return {as_text(Decimal(text)): position for position, text in enumerate(ids)}

    positions = np.flatnonzero(ids.str.fullmatch(r"-?[0-9]{8,38}"))
    doubles = ids[positions].to_numpy(object).astype(float)
    may_be_large_float = (np.abs(doubles) >= 2**53) | (doubles.astype(np.float32) == doubles)
    aliases = {}
    for position in positions[may_be_large_float].tolist():
        text = ids[position]
        for number in (np.float32(text), float(text)):
            alias = as_text(number)
            if int(number) == int(text) and alias != text:
                aliases[alias] = position
    return aliases


def _has_no_break_spaces(ids: pd.Index) -> bool:
    return isinstance(ids.dtype, pd.StringDtype) and bool(ids.str.contains(_NO_BREAK_SPACE).any())


def _are_decimals(ids: pd.Index) -> bool:
    """Tell whether all ids have the same number of decimal places, as a column of decimals gives them."""
    first = re.fullmatch(r"-?[0-9]+\.([0-9]+)", ids[0]) if len(ids) else None
    if first is None:
        return False
    places = len(first[1])
    return bool(ids.str.fullmatch(rf"-?[0-9]+\.[0-9]{{{places}}}").all())
