"""Parse one written date by explicit rules. What isn't written is never filled in from today's date."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

from mccf.data.reading.months import month_number
from mccf.data.reading.options import DAY_FIRST, MONTH_FIRST, WRITTEN_DATE_ORDERS, YEAR_FIRST

Day = tuple[int, int, int]  # year, month, day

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
    (?: \s* \(? (?P<zone>ZONES) (?![a-z]) \)? )?
    (?: \s* (?P<sign>[-+]) (?P<zone_hours>1[0-4]|0?\d) (?: :?(?P<zone_minutes>[0-5]\d) )?
        (?: \s*\([a-z\s]+\) )?  # as JavaScript names the zone after its offset
    )?
    (?![\d:])
    """.replace("ZONES", "|".join(_ZONES)),
    re.VERBOSE,
)
_FILLER = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|of|at|on)\b|(?<=\d)(?:st|nd|rd|th)\b"
)
_PART = re.compile(r"[0-9]+|(?:(?![年月日년월일])[^\W\d_])+|[^\s,./'’年月日년월일-]")
_HALF_DAYS = {"上午": "am", "午前": "am", "오전": "am", "下午": "pm", "午後": "pm", "오후": "pm"}
_HALF_DAY_FIRST = re.compile(rf"({'|'.join(_HALF_DAYS)}) ?(\d\d?:\d\d(?::\d\d)?)")
_SPACED_HALF_DAY = re.compile(r"(?<=\d )([ap])\. m\.")
_DOTTED_CLOCK = re.compile(r"(?<=\d{4} )(\d\d?)\.(\d\d)\.(\d\d)")
_UNCLEAR_ZONE = re.compile(r"\b(cst|ist|bst)\b")
_MONTH = r"(?P<month>[^\W\d_]{3,10})\.?"
# A date with a month's name, or with all three numbers, may stand in a sentence such as "Reviewed 3 May 2024".
_DATES_IN_A_SENTENCE = [
    re.compile(rf"\b(?P<day>\d\d?)(?:er|º|\.)?\s+(?:de\s+)?{_MONTH},?\s+(?:del?\s+)?(?P<year>\d{{4}})\b"),
    re.compile(rf"{_MONTH}\s+(?P<day>\d\d?),?\s+(?P<year>\d{{4}})\b"),
    re.compile(r"(?P<year>\d{4})\s*[年년]\s*(?P<month>\d\d?)\s*[月월](?:\s*(?P<day>\d\d?))?"),
    re.compile(rf"^\D*?{_MONTH},?\s+(?:del?\s+)?(?P<year>\d{{4}})\b(?P<day>)\D*$"),
]
_NUMBERS_IN_A_SENTENCE = re.compile(r"^\D*[^\W\d]\D*?(\d{1,4}([-/.])\d\d?\2\d{1,4})\W*$")
_LONGEST_SENTENCE = 80
_MONTH_AND_SHORT_YEAR = re.compile(r"[^\W\d_]+\.?(?:-| ?['’])\d\d")  # Mar-24, as spreadsheets write a month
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
    text = _with_a_plain_clock(text.lower().replace("\N{MINUS SIGN}", "-"))
    match = _CLOCK.search(text)
    if match is None:
        return _parse_day(text, has_clock=False)
    clock = _since_midnight(match)
    if clock is None:
        return WrittenDate({})
    without_clock = f"{text[: match.start()]} {text[match.end() :]}"
    day = _parse_day(without_clock, has_clock=True)
    return WrittenDate(day.days, day.unusual, clock)


def _with_a_plain_clock(text: str) -> str:
    """Rewrite other languages' times of day, such as "오후 2:15", "2:15 p. m." and "14.15.00"."""
    text = _HALF_DAY_FIRST.sub(lambda match: f" {match[2]} {_HALF_DAYS[match[1]]}", text)
    return _DOTTED_CLOCK.sub(r"\1:\2:\3", _SPACED_HALF_DAY.sub(r"\1m", text))


def _since_midnight(clock: re.Match[str]) -> timedelta | None:
    """Return the time since midnight in UTC, or None for an hour that no clock shows."""
    hour = int(clock["hour"])
    if hour > (12 if clock["half"] == "a" else 23):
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
    date = _parse_bare_day(text, has_clock)
    if date.days or len(text) > _LONGEST_SENTENCE or _UNCLEAR_ZONE.search(text):
        return date
    for pattern in _DATES_IN_A_SENTENCE:
        for match in pattern.finditer(text):
            day = _day(match["year"], match["month"], match["day"] or "1")
            if day and (match["day"] or not has_clock):
                return _in_any_order(day)
    numbers = _NUMBERS_IN_A_SENTENCE.match(text)
    return _parse_bare_day(numbers[1], has_clock) if numbers and not has_clock else date


def _parse_bare_day(text: str, has_clock: bool) -> WrittenDate:
    parts = _PART.findall(text)
    if len(parts) == 2 and not has_clock:
        return _in_any_order(_whole_month(text, *parts))
    if len(parts) != 3:
        return WrittenDate({})
    first, second, third = parts
    if not any(part.isdecimal() for part in (first, third)):
        return WrittenDate({})
    if month_number(first):
        return _in_any_order(_day(third, first, second))
    if len(first) == 4 or "年" in text or "년" in text:
        return _in_any_order(_day(first, second, third))
    if month_number(second) and len(third) == 4:
        return _in_any_order(_day(third, second, first))
    days = {DAY_FIRST: _day(third, second, first), YEAR_FIRST: _day(first, second, third)}
    if month_number(second):  # 15-Jan-24, as spreadsheets write a day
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
    if not re.fullmatch(r"(\d\d){1,2} \d\d?", f"{year} {day}", re.ASCII):
        return None
    month = month if re.fullmatch(r"\d\d?", month, re.ASCII) else str(month_number(month) or 0)
    if not (1 <= int(month) <= 12 and 1 <= int(day) <= 31):
        return None
    if len(year) == 2:
        century = "20" if int(year) <= _LAST_SHORT_YEAR else "19"
        year = century + year
    return int(year), int(month), int(day)
