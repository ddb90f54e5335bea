"""The names of the months in the languages that the reader knows, from the Unicode CLDR by way of Babel."""

from functools import cache

from mccf.data.reading.lexicon import split_words

_LANGUAGES = ("en", "es", "pt", "fr", "de", "it", "nl", "tr", "id", "ru")  # the others number their months
_ENGLISH = ["january", "february", "march", "april", "may", "june", "july", "august"]
_ENGLISH += ["september", "october", "november", "december"]
_ENGLISH_MONTHS = {name[:length]: number for number, name in enumerate(_ENGLISH, 1) for length in (3, 4, None)}


def month_number(word: str) -> int | None:
    """Return the month that a word names, in full or in short.

    >>> [month_number(word) for word in ("Sept", "März", "января", "Ağustos", "hotel")]
    [9, 3, 1, 8, None]
    """
    plain = "".join(split_words(word))
    if not plain.isalpha():
        return None
    return _ENGLISH_MONTHS.get(plain) or _months_in_all_languages().get(plain)


@cache
def _months_in_all_languages() -> dict[str, int]:
    from babel.dates import get_month_names

    months = {}
    for language in _LANGUAGES:
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in get_month_names(width, context, language).items():
                    months["".join(split_words(name))] = number
    return months
