"""Turn codes and slugs into the words that a report should have."""

import re
from collections import Counter
from collections.abc import Iterable

from mccf.data.about import criterion_label

MAX_NAMED = 5
_CODE = re.compile(r"[A-Za-z][A-Za-z0-9]*([_. ][A-Za-z0-9]+)*")
_QUESTION_NUMBER = re.compile(r"^[QqXxVv]\d+[A-Za-z]?(_\d+)*[_.](?=[A-Za-z]{3})|^Q\d+(?=[A-Za-z]{3})")
_HUMP = re.compile(r"(?<=[a-z]{3})(?=[A-Z])|(?<=[A-Z][a-z]{2})(?=[A-Z][a-z]{2})|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_RATING_WORD = re.compile(
    r"^(review |(ratings?|scores?) )+(?=.*[a-z]{3})|(?<=[a-z]{3}) (ratings?|scores?)$", re.IGNORECASE
)
_SLUG = re.compile(r"[a-z]{2,}(-[a-z0-9]+)+")
_FILE_ENDINGS = re.compile(r"(\.[A-Za-z][A-Za-z0-9]{1,6})+$")


def column_labels(names: Iterable[str]) -> dict[str, str]:
    """Return a label for each column. Those that would then be alike keep their codes.

    >>> list(column_labels(["Q7B_FOOD", "seat_comfort_rating", "ratingCEO", "WiFi", "Q7_BAR", "Q9_BAR"]).values())
    ['Food', 'Seat comfort', 'CEO', 'WiFi', 'Q7_BAR', 'Q9_BAR']
    """
    labels = {name: _in_words(name) for name in names}
    uses = Counter(label.casefold() for label in labels.values())
    return {name: label if uses[label.casefold()] == 1 else criterion_label(name) for name, label in labels.items()}


def _in_words(name: str) -> str:
    is_joined_up = _HUMP.search(name) or _QUESTION_NUMBER.match(name) or re.search(r"[_.]\w", name)
    if not (_CODE.fullmatch(name) and is_joined_up):
        return criterion_label(name)
    spaced = re.sub(r"[_.]", " ", _HUMP.sub(" ", _QUESTION_NUMBER.sub("", name)))
    words = _RATING_WORD.sub("", spaced).split()
    keeps_acronyms = not name.isupper()
    words = [word if keeps_acronyms and word.isupper() else word.lower() for word in words]
    text = " ".join(words)
    return criterion_label(text) if text.islower() else text[0].upper() + text[1:]


def item_label(name: str) -> str:
    """Return an item's name, in words if it is a slug.

    >>> item_label("british-airways"), item_label("h-12"), item_label("Rolls-Royce")
    ('British Airways', 'h-12', 'Rolls-Royce')
    """
    return name.replace("-", " ").title() if _SLUG.fullmatch(name) else name


def data_label(name: str) -> str:
    """Return a data set's name for a title: a file's name without its ending, in words.

    >>> data_label("guest_survey-2024.csv.gz"), data_label("Guests, spring")
    ('Guest survey 2024', 'Guests, spring')
    """
    stem = _FILE_ENDINGS.sub("", name)
    if not stem or stem == name:
        return name
    text = re.sub(r"[_-]+", " ", stem).strip() or stem
    return text[0].upper() + text[1:]


def together(names: Iterable[str]) -> str:
    """Join names with commas and "and". A long list ends with how many more there are.

    >>> together(["Food"]), together(["Food", "Decor", "Staff"])
    ('Food', 'Food, Decor and Staff')
    """
    texts = list(names)
    if len(texts) > MAX_NAMED + 1:
        texts[MAX_NAMED:] = [f"{len(texts) - MAX_NAMED:,} more"]
    all_but_last = ", ".join(texts[:-1])
    return " and ".join(filter(None, [all_but_last, *texts[-1:]]))
