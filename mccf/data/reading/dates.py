"""A column's cells as times."""

import re
import warnings

import numpy as np
import pandas as pd

from mccf.data.reading.options import NO_COLUMN
from mccf.data.reading.table import Column, Table
from mccf.errors import MccfError

_DAY_AND_MONTH = r"^(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?\d{2}"


def parse_times(table: Table, column: Column, order: str | None, unit: str = "s") -> np.ndarray:
    """Each distinct value as a time, NaT where there is none. Zones are converted to UTC."""
    given = ~column.is_unanswered
    numbers = column.numbers[given]
    if len(numbers) and not np.isnan(numbers).any():
        parsed = _from_numbers(numbers)
    else:
        texts = pd.Series(pd.array(column.values, dtype="str"))[given]
        parsed = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True).dt.as_unit("ms")
        others = texts[parsed.isna() & texts.str.contains(r"\d.*\d")]
        if len(others):
            parsed[others.index] = _from_words(table, column, others, order)
    times = np.full(len(given), "NaT", f"datetime64[{unit}]")
    times[given] = pd.DatetimeIndex(parsed).tz_localize(None).as_unit("ms").to_numpy()
    unreadable = given & np.isnat(times)
    if unreadable.any():
        raise MccfError(
            f"{table.locate(column, unreadable)}, which is not a date. "
            f"Correct it, or set `time=` to {NO_COLUMN} to read no dates."
        )
    return times


def _from_words(table: Table, column: Column, texts: pd.Series, order: str | None) -> pd.Series:
    parts = texts.str.extract(_DAY_AND_MONTH)
    first, second = parts[0].astype(float), parts[2].astype(float)
    if order is not None:
        day_first = order == "day-first"
    elif (first > 12).any() or (second > 12).any():
        day_first = (first > 12).sum() >= (second > 12).sum()
    else:
        day_first = True
        doubtful = first.notna() & (first != second) & (parts[1] != ".")  # with dots, the day is first
        if doubtful.any():
            where = table.locate(column, np.isin(np.arange(len(column.values)), texts.index[doubtful]))
            raise MccfError(f"{where}, which can be read two ways. Set `dates=` to day-first or month-first.")
    # dateutil would swap an impossible month with the day, and apply day-first to year-first dates.
    possible = ~((second if day_first else first) > 12)
    groups = texts[possible].groupby(first.notna()[possible])
    with warnings.catch_warnings(action="ignore"):
        parsed = [
            pd.to_datetime(
                group.str.replace(re.compile(r"[年月]"), "-", regex=True).str.replace("日", " "),
                format="mixed",
                dayfirst=bool(numeric and day_first),
                errors="coerce",
                utc=True,
            ).dt.as_unit("ms")
            for numeric, group in groups
        ]
    return pd.concat(parsed).reindex(texts.index) if parsed else pd.Series(pd.NaT, texts.index, "M8[ms, UTC]")


def _from_numbers(numbers: np.ndarray) -> pd.DatetimeIndex:
    """Years, yyyymmdd, a spreadsheet's day numbers, or Unix time in any of its units."""
    least, most = numbers.min(), numbers.max()
    for low, high, spelling in ((1900, 2200, "%Y"), (190001, 220012, "%Y%m"), (19000101, 22001231, "%Y%m%d")):
        if low <= least and most <= high:
            return pd.to_datetime(numbers.astype(int).astype(str), format=spelling, errors="coerce")
    if least >= 20_000 and most < 80_000:
        seconds = (numbers - 25_569) * 86_400  # day 25,569 is 1 January 1970
    else:
        seconds = numbers / next((unit for unit in (1, 1e3, 1e6) if most / unit < 1e11), 1e9)
    return pd.DatetimeIndex(np.where(np.abs(seconds) < 1e11, np.round(seconds), np.nan).astype("M8[s]"))
