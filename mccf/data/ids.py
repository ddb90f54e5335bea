"""Convert user and item ids of any type to text, and pack text ids into arrays for storage."""

import re
from datetime import date
from decimal import Decimal
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa

NO_BREAK_SPACES = "\u00a0\u2007\u202f"
_TRIMMED_ASCII = r"[!-~](?:[ -~]*[!-~])?"  # text that `as_text` leaves as it is
_SPACES = re.compile(f"[ {NO_BREAK_SPACES}]+")


def as_text(value: Any) -> str:
    """Return a value as a person would have typed it.

    >>> as_text(7.0), as_text("007"), as_text(4.5), as_text(None)
    ('7', '007', '4.5', '')
    """
    if isinstance(value, str):
        if not value.isascii() and any(space in value for space in NO_BREAK_SPACES):
            value = _SPACES.sub(" ", value)
        return normalize("NFC", value.strip())
    if value is None or (pd.api.types.is_scalar(value) and pd.isna(value)):
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        # A float too large to hold every whole number has lost digits, and must not pass for an exact id.
        exact_below = 2**24 if isinstance(value, np.float32) else 2**53
        if abs(float(value)) < exact_below:
            return str(int(value))
        return np.format_float_scientific(value, trim="0")
    if isinstance(value, Decimal):
        digits = f"{value:f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return value.isoformat() if isinstance(value, date) else str(value)


def as_ids(values: Any) -> pd.Index:
    """Return one id or many, of any type, as an index of text."""
    if not pd.api.types.is_list_like(values):
        values = [values]
    if not isinstance(values, pd.Series | pd.Index | np.ndarray):
        values = np.fromiter(values, object)
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    is_text = isinstance(distinct.dtype, pd.StringDtype)
    if is_text and pd.Index(distinct).str.fullmatch(_TRIMMED_ASCII).all():
        return pd.Index(distinct, dtype="str").take(codes).rename(None)
    texts = [as_text(value) for value in distinct.tolist()]
    return pd.Index(texts, dtype="str").take(codes)


def renamed_ids(ids: pd.Index, new_names: dict[str, str]) -> pd.Index:
    """Return the ids, with each one that is a key of `new_names` replaced."""
    if not new_names:
        return ids
    return pd.Index([new_names.get(text, text) for text in ids], dtype="str")


def pack_ids(name: str, ids: pd.Index) -> dict[str, np.ndarray]:
    """Return the ids as two arrays: NAME_utf8 has their bytes, and NAME_offsets where each starts."""
    texts = pa.chunked_array(pa.array(ids, pa.large_string())).combine_chunks()
    _, offset_buffer, byte_buffer = texts.buffers()
    first = texts.offset  # the array may be a slice of its buffers
    offsets = np.frombuffer(offset_buffer, np.int64)[first : first + len(texts) + 1]
    utf8 = np.frombuffer(byte_buffer, np.uint8)[offsets[0] : offsets[-1]]
    return {f"{name}_utf8": utf8, f"{name}_offsets": offsets - offsets[0]}


def unpack_ids(name: str, arrays: dict[str, np.ndarray]) -> pd.Index:
    """Return the ids that `pack_ids` packed under this name."""
    offsets = arrays[f"{name}_offsets"]
    utf8 = arrays[f"{name}_utf8"]
    texts = pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(utf8))
    texts.validate(full=True)
    return pd.Index(pd.array(texts, dtype="str"))
