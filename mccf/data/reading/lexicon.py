"""Split a text into words, and tag each with the signs that a word list in `words/` gives it.

A list is a TOML file of signs, each with its entries between spaces. Letter case and accents never matter.

    hotel       that word, also where it is run together with other known words, as in "hotelid"
    recommend*  any word that starts so
    how_many    these words in a row
    酒店         Chinese, Japanese and Korean entries match anywhere, since those scripts run words together
"""

import re
import tomllib
import unicodedata
from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import NamedTuple

_UNSPACED_SCRIPT = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED_SCRIPT}]+|(?:(?![{_UNSPACED_SCRIPT}])[^\W_])+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED_SCRIPT}]")
# Between the parts of camelCase, of HTTPStatus, of rating2 and of Q7FOOD. A short code such as Q7a stays whole.
_HIDDEN_BREAK = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=[^\W\d_]{3})(?=\d)|(?<=\d)(?=[A-Za-z]{3})"
)
_ACCENT = re.compile("[\u0300-\u036f]")
_LONGEST_PHRASE = 4  # in words
_LONGEST_UNSPACED_ENTRY = 8  # in characters
_SHORTEST_PART = 3  # of words that are run together
_LONGEST_COMPOUND = 30


class Token(NamedTuple):
    """A word or a phrase, with its signs. An unknown word has none."""

    text: str
    signs: frozenset[str]


def split_words(text: str) -> list[str]:
    """Split a text into lower-case words without accents.

    >>> split_words("HÔTEL_userID"), split_words("评论Date")
    (['hotel', 'user', 'id'], ['评论', 'date'])
    """
    without_accents = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    spaced = _HIDDEN_BREAK.sub(" ", unicodedata.normalize("NFC", without_accents))
    return _WORD.findall(spaced.casefold().replace("ı", "i"))


class Lexicon:
    """One word list."""

    def __init__(self, entries_by_sign: dict[str, str]) -> None:
        self._whole: dict[str, set[str]] = defaultdict(set)
        self._starts: dict[str, set[str]] = defaultdict(set)
        for sign, entries in entries_by_sign.items():
            for entry in entries.split():
                index = self._starts if entry.endswith("*") else self._whole
                is_plain = entry.isascii() and entry.isalpha()  # as most are, and then this is ten times faster
                index[entry if is_plain else " ".join(split_words(entry))].add(sign)

    def tag(self, text: str) -> list[Token]:
        """Return a text's tokens. The longest entry wins.

        >>> [token.text for token in load_lexicon("headings").tag("How many hotelreviews?")]
        ['how many', 'hotel', 'reviews']
        """
        words = split_words(text)
        tokens = []
        while words:
            length = self._phrase_length(words)
            phrase = " ".join(words[:length])
            words = words[length:]
            tokens += [Token(part, self._signs_of(part)) for part in self._parts_of(phrase)]
        return tokens

    def _signs_of(self, phrase: str) -> frozenset[str]:
        signs = set(self._whole.get(phrase, ()))
        for end in range(phrase.rfind(" ") + 2, len(phrase) + 1):
            signs.update(self._starts.get(phrase[:end], ()))
        return frozenset(signs)

    def _phrase_length(self, words: list[str]) -> int:
        for length in range(min(_LONGEST_PHRASE, len(words)), 1, -1):
            if self._signs_of(" ".join(words[:length])):
                return length
        return 1

    def _parts_of(self, word: str) -> list[str]:
        if _IS_UNSPACED.match(word):
            return self._unspaced_parts(word)
        if self._signs_of(word) or len(word) > _LONGEST_COMPOUND:
            return [word]
        return self._known_parts(word) or [word]

    def _known_parts(self, word: str) -> list[str]:
        """Return the known words that were run together into this one, or nothing if some part is unknown."""
        if word in self._whole and (len(word) >= _SHORTEST_PART or word == "id"):
            return [word]
        for end in range(len(word) - 2, _SHORTEST_PART - 1, -1):
            if word[:end] in self._whole:
                rest = self._known_parts(word[end:])
                if rest:
                    return [word[:end], *rest]
        return []

    def _unspaced_parts(self, run: str) -> list[str]:
        """Cut a run of characters into known entries, and the unknown stretches between them."""
        parts = []
        unknown = ""
        while run:
            starts = (run[:end] for end in range(_LONGEST_UNSPACED_ENTRY, 0, -1))
            known = next((start for start in starts if start in self._whole), "")
            if known:
                parts += [unknown, known]
                unknown = ""
            else:
                unknown += run[0]
            run = run[len(known) or 1 :]
        return [part for part in [*parts, unknown] if part]


@cache
def load_lexicon(name: str) -> Lexicon:
    """Load `words/NAME.toml`. A sign in one of its tables is called by both names, as in "quality 3"."""
    content = tomllib.loads((files("mccf.data.reading") / "words" / f"{name}.toml").read_text("utf-8"))
    entries_by_sign: dict[str, str] = {}
    for sign, entries in content.items():
        if isinstance(entries, dict):
            entries_by_sign |= {f"{sign} {key}": value for key, value in entries.items()}
        else:
            entries_by_sign[sign] = entries
    return Lexicon(entries_by_sign)
