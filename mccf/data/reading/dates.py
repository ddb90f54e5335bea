"""Parse a column's cells as times. One format must hold for the whole column."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from mccf.data.blockwise import take_in_blocks
from mccf.data.reading.date_text import WrittenDate, parse_date
from mccf.data.reading.options import NO_COLUMN, UNIX_TIME, WRITTEN_DATE_ORDERS, ReadOptions
from mccf.data.reading.questions import Answer, Questions, ask
from mccf.data.reading.table import Column, TextTable
from mccf.errors import MccfError, counted
from mccf.messages import Message, Text

# Outside these years a date is a typo or a placeholder, such as 0001-01-01.
_EARLIEST = np.datetime64("1800")
_LATEST = np.datetime64("2201")
_COMPACT_FORMATS = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_SPREADSHEET_DAY_OF_1970 = 25_569
_UNIX_UNITS = (1, 1e3, 1e6, 1e9)  # in a second
_MOST_SECONDS = 1e11  # a larger number counts a finer unit
_LEAST_UNIX_SECONDS = 1e8  # 1973. A smaller number is more likely a count, or a date such as 240115
_TEXTS_TRIED = 30
_ISO_DAY = re.compile(r"(19|20)\d\d-(0\d|1[0-2])(-[0-3]\d([ T]|$)|$)")
_DAY_AND_MONTH = re.compile(r"(?<![\d:])(?<!\d[-/.])\d\d?[-/. ]+\w+[-/. ]+\d\d")  # whose order may be in doubt


class RatingTimes(NamedTuple):
    """Each row's time, with how the dates were read."""

    times: np.ndarray
    order: str | None  # of day, month and year, if the options or the dates showed one
    notes: list[str]


class _ParsedValues(NamedTuple):
    """A column's distinct values as times."""

    times: np.ndarray
    unreadable: np.ndarray
    advice: str  # on the unreadable ones
    order: str | None


def parse_times(table: TextTable, column: Column, order: str | None, unit: str = "s") -> np.ndarray:
    """Return each distinct value as a time, or NaT where it is blank. Zones are converted to UTC."""
    parsed = _parse_values(table, column, order)
    if parsed.unreadable.any():
        remedy = Text("Correct it, or set {time} to {none} to read no dates.", none=NO_COLUMN)
        raise MccfError(_not_a_date(table, column, parsed), parsed.advice, remedy)
    return parsed.times.astype(f"datetime64[{unit}]")


def share_of_dates(texts: pa.Array) -> float:
    """Return the share of dates among a few of these texts, in whichever order of day and month."""
    few = texts.take(np.linspace(0, len(texts) - 1, min(len(texts), _TEXTS_TRIED)).astype(int))
    numbers = Column("", few, np.arange(len(few))).numbers
    if not np.isnan(numbers).all():
        times = _from_numbers(numbers)
        return float(np.mean((times >= _EARLIEST) & (times < _LATEST)))
    short_texts = [text for text in few.to_pylist() if len(text) < 100 and re.search(r"\d\d", text)]
    dated = [text for text in short_texts if _ISO_DAY.match(text) or parse_date(text).days]
    return sum("1899" not in text for text in dated) / len(few)  # a spreadsheet gives that year to a bare time of day


def doubt_about_dates(column: Column, sample: Column, options: ReadOptions) -> str:
    """Return why a column's dates can't be read without the user's word, or "" if they can."""
    for cells in dict.fromkeys([sample, column]):  # a sample usually settles it
        dates = [parse_date(text) for text in cells.values.to_pylist() if _DAY_AND_MONTH.search(text)]
        order = options.given_or_remembered("dates")
        orders = [order] if order in WRITTEN_DATE_ORDERS else _possible_orders(dates)
        in_other_orders = sum(bool(date.days) and orders[0] not in date.days for date in dates)
        if order is None and in_other_orders > 0.02 * len(dates):
            problem = "they mix day-first and month-first"
        elif any(date.is_ambiguous(orders) for date in dates):
            problem = f"they can be read {' or '.join(orders)}"
        else:
            return ""
    cause = f"The dates in {column.name!r} were left out, since {problem}."
    return Message(cause, Text("To read them, give their order in {dates}."))


def rating_times(table: TextTable, column: Column, options: ReadOptions) -> RatingTimes:
    """Read each row's time. Unlike an event, a rating is of use without its date."""
    parsed = _parse_values(table, column, options.dates, options.given_or_remembered("dates"))
    notes = []
    if parsed.unreadable.any():
        are_most_unreadable = 2 * column.counts[parsed.unreadable].sum() > column.counts[~column.is_unanswered].sum()
        way = options.given_or_remembered("bad_dates")
        if way == "stop" or (way is None and are_most_unreadable and options.time is not None):
            raise _question_about_bad_dates(table, column, parsed)
        rows = int(column.counts[parsed.unreadable].sum())
        notes.append(f"Left {counted(rows, 'row')} undated. {table.locate(column, parsed.unreadable)}.")
    times = np.where(parsed.unreadable, np.datetime64("NaT", "s"), parsed.times)
    return RatingTimes(take_in_blocks(times.astype("datetime64[s]"), column.codes), parsed.order, notes)


def _question_about_bad_dates(table: TextTable, column: Column, parsed: _ParsedValues) -> Questions:
    remedy = Text(
        "Correct it, set {bad_dates} to blank to leave such rows undated, or set {time} to {none} to read no dates.",
        none=NO_COLUMN,
    )
    return ask(
        Message(_not_a_date(table, column, parsed), parsed.advice, remedy),
        Answer("Leave such rows undated", {"bad_dates": "blank"}),
        Answer("Read no dates", {"time": NO_COLUMN}),
    )


def _not_a_date(table: TextTable, column: Column, parsed: _ParsedValues) -> str:
    return f"{table.locate(column, parsed.unreadable)}, which is not a date."


def _parse_values(table: TextTable, column: Column, order: str | None, usual_order: str | None = None) -> _ParsedValues:
    """Parse the distinct values. `usual_order` is an earlier export's, which decides where these dates fit several."""
    is_answered = ~column.is_unanswered
    if 20 * np.isnan(column.numbers[is_answered]).sum() > is_answered.sum():
        times, order = _from_texts(table, column, order, usual_order)
        advice = "A date needs a year and a month, as in 2024-03-25, and a zone is best written as +09:00."
    else:
        is_unix_time = UNIX_TIME in (order, usual_order)
        times = _from_unix_time(column.numbers) if is_unix_time else _from_numbers(column.numbers)
        advice = Text("If these numbers count seconds, or only give an order, set {dates} to {unix}.", unix=UNIX_TIME)
    is_plausible = (times >= _EARLIEST) & (times < _LATEST)
    return _ParsedValues(times, is_answered & ~is_plausible, advice, order)


def _from_texts(
    table: TextTable, column: Column, order: str | None, usual_order: str | None
) -> tuple[np.ndarray, str | None]:
    """Parse written dates, and return them with the order of day and month, if it was given or showed."""
    times = _from_iso_8601(column.values)
    not_iso = np.flatnonzero(np.isnat(times) & ~column.is_unanswered)
    dates = [parse_date(text) for text in column.values.take(not_iso).to_pylist()]
    orders = [order] if order in WRITTEN_DATE_ORDERS else _possible_orders(dates)
    if usual_order in orders:
        orders = [usual_order]
    is_ambiguous = np.zeros(len(times), bool)
    is_ambiguous[not_iso] = [date.is_ambiguous(orders) for date in dates]
    if is_ambiguous.any():
        raise _question_about_order(table.locate(column, is_ambiguous), orders)

    times[not_iso] = pd.DatetimeIndex([date.time(orders[0]) for date in dates]).to_numpy("datetime64[ms]")
    has_shown_order = len(orders) == 1 and any(map(_is_all_digits, column.values.take(not_iso[:20])))
    return times, orders[0] if has_shown_order else order


def _from_iso_8601(values: pa.Array) -> np.ndarray:
    texts = pd.Series(pd.array(values, dtype="str"))
    # Even as ISO 8601, pandas would read "now" and "today" by the clock.
    starting_with_year = texts.where(texts.str.match(r"\d{4}"))
    times = pd.to_datetime(starting_with_year, format="ISO8601", errors="coerce", utc=True)
    return times.dt.tz_localize(None).to_numpy("datetime64[ms]", copy=True)


def _question_about_order(place: str, orders: list[str]) -> Questions:
    ways = "two" if len(orders) == 2 else "three"
    remedy = Text("Set {dates} to {orders}.", orders=" or ".join(orders))
    answers = [Answer(order.replace("-", " ").capitalize(), {"dates": order}) for order in orders]
    return ask(Message(f"{place}, which can be read {ways} ways.", remedy), *answers)


def _is_all_digits(date: pa.Scalar) -> bool:
    """Tell whether a date is written like 25/03/2024. One with a month's name shows nothing about the order."""
    return re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d", date.as_py()) is not None


def _possible_orders(dates: list[WrittenDate]) -> list[str]:
    """Return the orders that read the most dates. An odd date is reported later, and doesn't settle the order."""
    readable: Counter[str] = Counter()
    unusual: set[str] = set()
    for date in dates:
        for order in date.days:
            readable[order] += 1
        unusual |= date.unusual
    most = max(readable.values(), default=0)
    possible = [order for order in WRITTEN_DATE_ORDERS if readable[order] == most]
    usual = [order for order in possible if order not in unusual]
    return usual or possible


def _from_numbers(numbers: np.ndarray) -> np.ndarray:
    """Read years, yyyymmdd and its like, a spreadsheet's day numbers, or Unix time: the first that fits the most."""
    is_spreadsheet_day = (numbers >= 20_000) & (numbers < 80_000)  # from 1954 to 2119
    days = np.where(is_spreadsheet_day, numbers, np.nan)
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
    fitting_units = [unit for unit in _UNIX_UNITS if typical / unit < _MOST_SECONDS]
    seconds = numbers / min(fitting_units, default=_UNIX_UNITS[-1])
    return _from_seconds(np.where(seconds >= least_seconds, seconds, np.nan))


def _from_seconds(seconds: np.ndarray) -> np.ndarray:
    whole_seconds = np.where(np.abs(seconds) < _MOST_SECONDS, np.round(seconds), np.nan)
    return whole_seconds.astype("datetime64[s]")


def _typical(numbers: np.ndarray) -> float:
    """Return a middle value, so that one stray number doesn't decide how the others are read."""
    sample = numbers[~np.isnan(numbers)][:1_000]
    return float(np.quantile(sample, 0.5, method="higher")) if len(sample) else 0.0
