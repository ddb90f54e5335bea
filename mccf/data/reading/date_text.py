"""Parse one written date by explicit rules. What isn't written is never filled in from today's date."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

from mccf.data.reading.options import DAY_FIRST, MONTH_FIRST, WRITTEN_DATE_ORDERS, YEAR_FIRST

Day = tuple[int, int, int]  # year, month, day

_MONTH_NAMES = ["january", "february", "march", "april", "may", "june", "july", "august"]
_MONTH_NAMES += ["september", "october", "november", "december"]
_MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES, 1)}
_MONTHS |= {name[:3]: number for name, number in _MONTHS.items()}
_MONTHS |= {name[:4]: number for name, number in _MONTHS.items()}
# Hours ahead of UTC. CST, IST and BST are absent, since each is in wide use for several zones.
_ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_ZONES |= {"msk": 3, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13}
_ZONES |= {"edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
_CLOCK = re.compile(
    r"""
    (?: ^ | [\s,] | (?<=\d)t | (?<=\d{4}): | (?<=日) )
    (?P<hour>\d\d?) (?= :\d\d | \s*[ap]\.?m\b )
    (?: :(?P<minute>[0-5]\d) (?: :(?P<second>[0-5]\d (?:[.,]\d+)?) )? )?
    (?: \s* (?P<half>[ap])\.?m\b\.? )?
    (?: \s* (?P<zone>ZONES) (?![a-z]) )?
    (?: \s* (?P<sign>[-+]) (?P<zone_hours>1[0-4]|0?\d) (?: :?(?P<zone_minutes>[0-5]\d) )?
        (?: \s*\([a-z\s]+\) )?  # as JavaScript names the zone after its offset
    )?
    (?![\d:])
    """.replace("ZONES", "|".join(_ZONES)),
    re.VERBOSE,
)
_FILLER = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|of|at)\b|(?<=\d)(?:st|nd|rd|th)\b"
)
_PART = re.compile(r"[0-9]+|[a-z]+|[^\s,./'’年月日년월일-]")
_MONTH_AND_SHORT_YEAR = re.compile(r"[a-z]+\.?(?:-| ?['’])\d\d")  # Mar-24, as spreadsheets write a month
_LAST_SHORT_YEAR = 68  # as in POSIX, 69 is 1969


@dataclass(frozen=True)
class WrittenDate:
    """A date whose order of day, month and year may still be open."""

    days: dict[str, Day]  # what it means in each order that can read it
    unusual: frozenset[str] = frozenset()  # orders that nobody writes this way, such as month-first with dots
    clock: timedelta = timedelta()  # since that day's midnight in UTC

    def is_ambiguous(self, orders: list[str]) -> bool:
        """Tell whether these orders read it as different days."""
        return len({self.days.get(order) for order in orders}) > 1

    def time(self, order: str) -> datetime | None:
        """Return the time that it means in this order, or None if that is no real date."""
        try:
            return datetime(*self.days[order]) + self.clock
        except (KeyError, ValueError, OverflowError):
            return None


def parse_date(text: str) -> WrittenDate:
    """Parse a date with any time of day and zone, in every order that can read it.

    >>> parse_date("25/03/2024 9:30 PM GMT+9").time(DAY_FIRST).isoformat()
    '2024-03-25T12:30:00'
    >>> list(parse_date("24-01-15").days), list(parse_date("10:30").days)
    (['day-first', 'year-first'], [])
    """
    text = text.lower().replace("\N{MINUS SIGN}", "-")
    match = _CLOCK.search(text)
    if match is None:
        return _parse_day(text, has_clock=False)
    clock = _since_midnight(match)
    if clock is None:
        return WrittenDate({})
    without_clock = f"{text[: match.start()]} {text[match.end() :]}"
    day = _parse_day(without_clock, has_clock=True)
    return WrittenDate(day.days, day.unusual, clock)


def _since_midnight(clock: re.Match[str]) -> timedelta | None:
    """Return the time since midnight in UTC, or None for an hour that no clock shows."""
    hour = int(clock["hour"])
    if hour > (12 if clock["half"] else 23):
        return None
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    seconds = float((clock["second"] or "0").replace(",", "."))
    minutes = int(clock["minute"] or 0)
    local = timedelta(hours=hour, minutes=minutes, seconds=seconds)
    if not clock["sign"]:
        return local - timedelta(hours=_ZONES.get(clock["zone"], 0))
    offset = timedelta(hours=int(clock["zone_hours"]), minutes=int(clock["zone_minutes"] or 0))
    return local - offset if clock["sign"] == "+" else local + offset


@lru_cache(maxsize=2**14)  # many times share a day
def _parse_day(text: str, has_clock: bool) -> WrittenDate:
    text = _FILLER.sub(" ", text).strip(" ,")
    parts = _PART.findall(text)
    if len(parts) == 2 and not has_clock:
        return _in_any_order(_whole_month(text, *parts))
    if len(parts) != 3:
        return WrittenDate({})
    first, second, third = parts
    if first in _MONTHS:
        return _in_any_order(_day(third, first, second))
    if len(first) == 4 or "年" in text or "년" in text:
        return _in_any_order(_day(first, second, third))
    if second in _MONTHS and len(third) == 4:
        return _in_any_order(_day(third, second, first))
    days = {DAY_FIRST: _day(third, second, first), YEAR_FIRST: _day(first, second, third)}
    if second in _MONTHS:  # 15-Jan-24, as spreadsheets write a day
        days[MONTH_FIRST] = days[DAY_FIRST]
        unusual = frozenset([YEAR_FIRST])
    else:
        days[MONTH_FIRST] = _day(third, first, second)
        unusual = frozenset([MONTH_FIRST] if "." in text else [])
    return WrittenDate({order: day for order, day in days.items() if day}, unusual)


def _whole_month(text: str, first: str, second: str) -> Day | None:
    """Read a month as its first day. "March 24" and "03/24" may be days with no year, so they are not read."""
    if first.isdecimal() and len(first) == 4:
        return _day(first, second, "1")
    if len(second) == 4 or _MONTH_AND_SHORT_YEAR.fullmatch(text):
        return _day(second, first, "1")
    return None


def _in_any_order(day: Day | None) -> WrittenDate:
    return WrittenDate(dict.fromkeys(WRITTEN_DATE_ORDERS, day) if day else {})


def _day(year: str, month: str, day: str) -> Day | None:
    """Return a day if its parts are in range. 31 February passes, so that a typo can't change a column's order."""
    month = str(_MONTHS.get(month, month))
    if not re.fullmatch(r"(\d\d){1,2} \d\d? \d\d?", f"{year} {month} {day}"):
        return None
    if not (1 <= int(month) <= 12 and 1 <= int(day) <= 31):
        return None
    if len(year) == 2:
        century = "20" if int(year) <= _LAST_SHORT_YEAR else "19"
        year = century + year
    return int(year), int(month), int(day)
