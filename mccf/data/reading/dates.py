"""A column's cells as times. One reading must hold for the whole column."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from mccf.data.blockwise import taken
from mccf.data.reading.date_text import ORDERS, WrittenDate, parse_date
from mccf.data.reading.options import NO_COLUMN, UNIX_TIME, ReadOptions
from mccf.data.reading.questions import Answer, ask
from mccf.data.reading.table import Column, Table
from mccf.errors import MccfError, counted

# Outside these years a date is a typo or a placeholder, such as 0001-01-01.
_EARLIEST = np.datetime64("1800")
_LATEST = np.datetime64("2201")
_COMPACT_FORMATS = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_SPREADSHEET_DAY_OF_1970 = 25_569
_UNIX_UNITS = (1, 1e3, 1e6, 1e9)  # in a second
_LEAST_UNIX_SECONDS = 1e8  # 1973. A smaller number is more likely a count, or a date such as 240115


class RatingTimes(NamedTuple):
    times: np.ndarray
    order: str | None  # of day, month and year, if the options or the dates showed one
    notes: list[str]


def parse_times(table: Table, column: Column, order: str | None, unit: str = "s") -> np.ndarray:
    """Each distinct value as a time, NaT where there is none. Zones are converted to UTC."""
    times, unreadable, advice, _ = _parsed(table, column, order)
    if unreadable.any():
        opening = _not_a_date(table, column, unreadable, advice)
        raise MccfError(f"{opening} Correct it, or set `time=` to {NO_COLUMN} to read no dates.")
    return times.astype(f"datetime64[{unit}]")


def rating_times(table: Table, column: Column, options: ReadOptions) -> RatingTimes:
    """Read each row's time. Unlike an event, a rating is of use without its date."""
    usual_order = options.given_or_remembered("dates")
    times, unreadable, advice, order = _parsed(table, column, options.dates, usual_order)
    notes = []
    if unreadable.any() and options.given_or_remembered("bad_dates") != "blank":
        raise ask(
            f"{_not_a_date(table, column, unreadable, advice)} Correct it, set `bad_dates=` to blank to leave "
            f"such rows undated, or set `time=` to {NO_COLUMN} to read no dates.",
            Answer("Leave such rows undated", {"bad_dates": "blank"}),
            Answer("Read no dates", {"time": NO_COLUMN}),
        )
    if unreadable.any():
        rows = int(column.counts[unreadable].sum())
        notes.append(f"Left {counted(rows, 'row')} undated. {table.locate(column, unreadable)}.")
    seconds = np.where(unreadable, np.datetime64("NaT", "s"), times).astype("datetime64[s]")
    return RatingTimes(taken(seconds, column.codes), order, notes)


def _not_a_date(table: Table, column: Column, unreadable: np.ndarray, advice: str) -> str:
    return f"{table.locate(column, unreadable)}, which is not a date. {advice}"


def _parsed(
    table: Table, column: Column, order: str | None, usual_order: str | None = None
) -> tuple[np.ndarray, np.ndarray, str, str | None]:
    """The times, which values are unreadable, advice on those, and the order of day and month if it mattered."""
    given = ~column.is_unanswered
    if np.isnan(column.numbers[given]).any():
        times, order = _from_texts(table, column, order, usual_order)
        advice = "A date needs a year and a month, as in 2024-03-25, and a zone is best written as +09:00."
    else:
        is_unix_time = UNIX_TIME in (order, usual_order)
        times = _from_unix_time(column.numbers) if is_unix_time else _from_numbers(column.numbers)
        advice = f"If these numbers count seconds, or only give an order, set `dates=` to {UNIX_TIME}."
    return times, given & ~((times >= _EARLIEST) & (times < _LATEST)), advice, order


def _from_texts(
    table: Table, column: Column, order: str | None, usual_order: str | None
) -> tuple[np.ndarray, str | None]:
    """`usual_order` is that of an earlier export, which settles it where these dates fit several."""
    texts = pd.Series(pd.array(column.values, dtype="str"))
    # Even as ISO 8601, pandas would read "now" and "today" by the clock.
    iso = pd.to_datetime(texts.where(texts.str.match(r"\d{4}")), format="ISO8601", errors="coerce", utc=True)
    times = iso.dt.tz_localize(None).to_numpy("datetime64[ms]", copy=True)
    others = np.flatnonzero(np.isnat(times) & ~column.is_unanswered)
    dates = [parse_date(text) for text in column.values.take(others).to_pylist()]
    orders = [order] if order in ORDERS else _possible_orders(dates)
    if usual_order in orders:
        orders = [usual_order]
    doubtful = np.zeros(len(times), bool)
    doubtful[others] = [any(date.days.get(other) != date.days.get(orders[0]) for other in orders) for date in dates]
    if doubtful.any():
        raise ask(
            f"{table.locate(column, doubtful)}, which can be read {'two' if len(orders) == 2 else 'three'} ways. "
            f"Set `dates=` to {' or '.join(orders)}.",
            *(Answer(order.replace("-", " ").capitalize(), {"dates": order}) for order in orders),
        )
    times[others] = pd.DatetimeIndex([date.time(orders[0]) for date in dates]).to_numpy("datetime64[ms]")
    has_shown_order = len(orders) == 1 and any(_is_all_digits(text) for text in column.values.take(others[:20]))
    return times, orders[0] if has_shown_order else order


def _is_all_digits(date: pa.Scalar) -> bool:
    """Whether it is written like 25/03/2024. With a month's name, it shows nothing about such dates."""
    return re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d", date.as_py()) is not None


def _possible_orders(dates: list[WrittenDate]) -> list[str]:
    """The orders that read the most dates. An odd date is named later, and doesn't settle the order."""
    readable = {order: sum(order in date.days for date in dates) for order in ORDERS}
    possible = [order for order in ORDERS if readable[order] == max(readable.values())]
    usual = [order for order in possible if not any(order in date.unusual for date in dates)]
    return usual or possible


def _from_numbers(numbers: np.ndarray) -> np.ndarray:
    """Years, yyyymmdd and its like, a spreadsheet's day numbers, or Unix time: the first that reads the most."""
    days = np.where((numbers >= 20_000) & (numbers < 80_000), numbers, np.nan)
    readings = [
        _from_compact_digits(numbers),
        _from_seconds((days - _SPREADSHEET_DAY_OF_1970) * 86_400),
        _from_unix_time(numbers, _LEAST_UNIX_SECONDS),
    ]
    return max(readings, key=lambda times: np.count_nonzero(~np.isnat(times)))


def _from_compact_digits(numbers: np.ndarray) -> np.ndarray:
    times = np.full(len(numbers), "NaT", "datetime64[ms]")
    digits = len(f"{_typical(numbers):.0f}")
    if digits in _COMPACT_FORMATS:
        years = numbers / 10 ** (digits - 4)
        fitting = (years >= 1900) & (years < 2201) & (numbers == np.floor(numbers))
        texts = numbers[fitting].astype(np.int64).astype(str)
        times[fitting] = pd.to_datetime(texts, format=_COMPACT_FORMATS[digits], errors="coerce").to_numpy()
    return times


def _from_unix_time(numbers: np.ndarray, least_seconds: float = -np.inf) -> np.ndarray:
    typical = _typical(numbers)
    seconds = numbers / next((unit for unit in _UNIX_UNITS if typical / unit < 1e11), _UNIX_UNITS[-1])
    return _from_seconds(np.where(seconds >= least_seconds, seconds, np.nan))


def _from_seconds(seconds: np.ndarray) -> np.ndarray:
    return np.where(np.abs(seconds) < 1e11, np.round(seconds), np.nan).astype("datetime64[s]")


def _typical(numbers: np.ndarray) -> float:
    """A middle value, so that one stray number doesn't decide how the others are read."""
    sample = numbers[~np.isnan(numbers)][:1_000]
    return float(np.quantile(sample, 0.5, method="higher")) if len(sample) else 0.0
