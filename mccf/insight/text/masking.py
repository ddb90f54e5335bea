"""Masking e-mail addresses and phone numbers in text, while sparing dates, times and prices."""

import re
from collections import Counter
from collections.abc import Iterable

# Each of these is searched for as the plain character that it stands for, so positions stay the same.
_DASHES = (
    "\u058a\u05be\u1400\u1806\u2010\u2011\u2012\u2013\u2014\u2015\u2e17\u2e1a\u2e3a\u2e3b\u2e40\u2e5d\u301c\u3030\u30a0"
    "\ufe31\ufe32\ufe58\ufe63\U00010d6e\U00010ead"  # so far, Unicode's dash punctuation
    "\u00ad\u2043\u2212\u30fc\uff70"  # the soft hyphen, and what is typed for a dash
)
_SPACE_CODES = [*range(0x2000, 0x2010), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]  # with the invisible marks
_SPACES = "\u00a0\u1680\u180e\u202f\u205f\u2060\u3000\ufeff" + "".join(map(chr, _SPACE_CODES))
_DOTS = "\u00b7\u2027\u30fb"
_FULL_WIDTH_FORMS = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_TO_PLAIN = str.maketrans(
    {
        **_FULL_WIDTH_FORMS,
        **dict.fromkeys(_DASHES, "-"),
        **dict.fromkeys(_SPACES, " "),
        **dict.fromkeys(_DOTS, "."),
    }
)

# What is masked.
_DOT = r"(?:\.| ?[(\[]dot[)\]] ?)"
_EMAIL = re.compile(rf"[\w.%+'-]{{1,64}} ?(?:@|[(\[]at[)\]]) ?[\w-]{{1,63}}(?:{_DOT}[\w-]{{1,63}})+", re.IGNORECASE)
_EMAIL_SIGN = re.compile(r"@|at[)\]]", re.IGNORECASE)
_PHONE = re.compile(r"(?<!\d)\+?\(?\d(?:[\s().\-/]{0,3}\d){6,}")

# What is spared, though it may have as many digits as a phone number.
_YEAR = r"(?:19|20)\d\d"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_DAY_AND_MONTH = rf"(?:{_DAY}[-/.]{_MONTH}|{_MONTH}[-/.]{_DAY})"
_CLOCK = r"(?:[01]?\d|2[0-4])[:.][0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?"
_FOUR_DIGIT_CLOCK = r"(?:[01]\d|2[0-4])(?:[0-5][05]|59)"
_COLON_TIME = r"\d\d?:\d\d(?::\d\d)?"
_TIME_OF_DAY = rf"(?:(?:T| | - ){_CLOCK}(?: ?- ?{_CLOCK})?)?"
_YEAR_FIRST = rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}"
_YEAR_LAST = rf"(?:{_DAY}\.?-)?{_DAY_AND_MONTH}[-/.]{_YEAR}"  # also a range of days, as in 12-15.03.2024
_FULL_DATE = rf"(?:{_YEAR_FIRST}|{_YEAR_LAST}){_TIME_OF_DAY}"
_TWO_DIGIT_YEAR_LAST = rf"(?:{_DAY} - )?{_DAY_AND_MONTH}[-/.]\d\d{_TIME_OF_DAY}"
_MONTH_AND_YEAR = rf"{_YEAR}[-/]{_MONTH}|{_MONTH}[-/.]{_YEAR}"
_SHORT_DATE = rf"(?:{_TWO_DIGIT_YEAR_LAST}|{_MONTH_AND_YEAR}|{_DAY_AND_MONTH})"
_CURRENCY = (
    r"(?:[$€£¥₹₩₫₽₺₱฿円원]|(?<![^\W\d])(?:AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EUR|GBP|HKD|HUF|IDR|INR|JPY|KRW|MXN|MYR"
    r"|NGN|NOK|NZD|PHP|PLN|RUB|SEK|SGD|THB|USD|VND|ZAR|Rp|Rs|kr|zł|Ft|euros?|dollars?|rupiah|rupees|pesos|yen|dong|baht)"
    r"(?![^\W\d]))"
)
_AMOUNT = r"(?:[1-9]\d{0,2}(?:[., ]\d{3}){1,4}|[1-9]\d{0,8})(?:[.,]\d\d?)?"
# With no currency beside it, a number must be grouped or rounded as phone numbers are not.
_PLAIN_NUMBER = (
    r"(?:[1-9]\d?(?:\.\d{3}){1,2}(?:,\d\d?)?|[1-9]\d{0,2}(?:,\d{3}){1,4}(?:\.\d\d?)?|[1-9]\d{0,5}[.,]\d\d"
    r"|[1-9]\d{0,2}(?:\.\d{3})?\.000|[1-9]\d?(?: \d{3})? 000|[1-9]\d{0,2}[. ]000[. ]000|[1-9]\d{0,2}0{4,6})"
)
_ROUND_RANGE = r"[1-9]\d{0,4}[05]0 ?- ?[1-9]\d{0,4}(?:[05]0|99)"


def _or_range(pattern: str) -> str:
    """Extend a pattern to match a range of two, such as "10:30 - 11:45"."""
    return rf"{pattern}(?: ?- ?{pattern})?"


# Part of a phone number can look like any of these, so they count only with no more digits attached.
_UNMISTAKABLE = rf"(?<![\d+])(?<!\d[-/.])(?:{_or_range(_FULL_DATE)}|{_or_range(_COLON_TIME)})(?![-/.]?\d)"
_PRICE = rf"{_CURRENCY}\.? ?{_or_range(_AMOUNT)}(?![-/.]?\d)"
# These count only with no other digit nearby, even past a space.
_ALONE = "|".join(
    [
        rf"{_or_range(_AMOUNT)}(?= ?{_CURRENCY})",
        rf"{_YEAR}(?:(?: ?[-/] ?| ){_YEAR})+",
        *map(_or_range, [_SHORT_DATE, _CLOCK, _FOUR_DIGIT_CLOCK, _PLAIN_NUMBER]),
        _ROUND_RANGE,
    ]
)
_HARMLESS = [
    re.compile(rf"{_UNMISTAKABLE}|{_PRICE}", re.IGNORECASE),
    re.compile(
        rf"(?<![\d+])(?<!\d[\s().\-/])(?<!\d[\s().\-/]{{2}})(?<!\d[\s().\-/]{{3}})(?:{_ALONE})(?![\s().\-/]{{0,3}}\d)",
        re.IGNORECASE,
    ),
]


def masked(text: str) -> str:
    """Replace e-mail addresses, and any run of seven digits that is no date, time, price or range of those.

    >>> masked("Write to jo.b@example.org or call +44 (0)20 7946 0018. On 2024-03-15 10:30 we paid 1.250.000 IDR.")
    'Write to [e-mail] or call [phone]. On 2024-03-15 10:30 we paid 1.250.000 IDR.'
    """
    plain = text.translate(_TO_PLAIN)
    if _EMAIL_SIGN.search(plain):
        text = _replace_matches(text, _EMAIL.finditer(plain), "[e-mail]")
        plain = text.translate(_TO_PLAIN)
    if not _PHONE.search(plain):
        return text
    for harmless in _HARMLESS:
        plain = harmless.sub(lambda match: "_" * len(match[0]), plain)
    return _replace_matches(text, _PHONE.finditer(plain), "[phone]")


def masked_names(names: Iterable[str]) -> list[str]:
    """Mask the names of groups, and number those that would then be the same.

    >>> masked_names(["al@example.org", "Family", "bo@example.org"])
    ['[e-mail]', 'Family', '[e-mail] 2']
    """
    seen: Counter[str] = Counter()
    labels = []
    for label in map(masked, names):
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} {seen[label]}")
    return labels


def _replace_matches(text: str, matches: Iterable[re.Match[str]], mask: str) -> str:
    """Put the mask at the matches' positions. They were found in the plain copy of the text."""
    parts = []
    position = 0
    for match in matches:
        parts += [text[position : match.start()], mask]
        position = match.end()
    return "".join([*parts, text[position:]])
