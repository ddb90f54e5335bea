"""Themes as lists of words: the discovered ones with the user's corrections, and finding them in text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mccf.errors import MccfError, counted
from mccf.insight.subject import as_list
from mccf.insight.text.corpus import Corpus
from mccf.insight.text.index import WordIndex
from mccf.insight.text.masking import masked
from mccf.insight.text.texts import Texts
from mccf.insight.text.tokens import LETTER, words_in
from mccf.messages import Text

Words = Mapping[str, Any]  # the user's themes: a word or a list of words, by the theme's name
Term = list[list[str]]  # a word or a phrase: for each of its words, the forms that may stand there

_MAX_CUSTOM_THEMES = 100
_MAX_CUSTOM_WORDS = 1_000
_MAX_FORMS = 200  # of one word, in a pattern
_BETWEEN_WORDS = r"[^\w.!?;]{1,3}"

MAX_QUOTES = 3
_SENTENCE_END = re.compile(r"(?<=[.!?…।])\s+|\n")
_MIN_QUOTE_LENGTH = 30
_MAX_QUOTE_LENGTH = 160
_MAX_CHARACTERS_READ = 20_000  # of one review


@dataclass(frozen=True)
class Theme:
    """A named list of words, with the forms in which the corpus holds them."""

    name: str
    words: list[str]
    terms: list[Term]  # one for each of `words`
    is_custom: bool = False  # the user defined it

    @property
    def single_word_forms(self) -> set[str]:
        """All the forms of its terms that are not phrases."""
        forms = set()
        for term in self.terms:
            if len(term) == 1:
                forms.update(term[0])
        return forms

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """A regular expression that finds any of its terms as whole words."""
        alternatives = "|".join(_term_pattern(term) for term in self.terms if all(term))
        alternatives = alternatives or "(?!)"  # which never matches
        return re.compile(rf"(?<!{LETTER})(?:{alternatives})(?!{LETTER})", re.IGNORECASE)

    def mentions(self, index: WordIndex, texts: Texts) -> np.ndarray:
        """Return a mask, by side and row, of the texts that mention this theme."""
        is_mentioned = index.containing(self.single_word_forms)
        phrases = [term for term in self.terms if len(term) > 1 and all(term)]
        for phrase in phrases:
            # The index finds the texts with all of a phrase's words, and a search checks their order.
            has_every_word = np.logical_and.reduce([index.containing(forms) for forms in phrase])
            is_candidate = has_every_word & ~is_mentioned
            pattern = rf"(?:^|[^\pL\pN]){_term_pattern(phrase)}(?:$|[^\pL\pN])"
            for position, side in enumerate(index.sides):
                is_mentioned[position] |= texts.search(side, is_candidate[position], pattern)
        return is_mentioned

    def quotes(self, texts: Iterable[str]) -> list[str]:
        """Pick a few short sentences that use most of the theme's words, from different texts, and mask them."""
        scores = {}
        for text in texts:
            sentences = _SENTENCE_END.split(text[:_MAX_CHARACTERS_READ])
            relevant = [sentence for sentence in sentences if self.pattern.search(sentence)]
            if relevant:
                best = max(relevant, key=self._score_as_a_quote)
                one_line = " ".join(best.split())
                quote = self._shorten(masked(one_line))
                scores[quote] = self._score_as_a_quote(best)
        best_first = sorted(scores, key=scores.__getitem__, reverse=True)
        return best_first[:MAX_QUOTES]

    def _score_as_a_quote(self, sentence: str) -> int:
        distinct_words = {word.lower() for word in self.pattern.findall(sentence)}
        score = min(len(distinct_words), 3)
        if len(sentence) > _MAX_QUOTE_LENGTH:
            score -= 2
        if len(sentence) < _MIN_QUOTE_LENGTH:
            score -= 1
        return score

    def _shorten(self, sentence: str) -> str:
        """Cut a long sentence down to whole words around the first of the theme's."""
        if len(sentence) <= _MAX_QUOTE_LENGTH:
            return sentence
        match = self.pattern.search(sentence)
        first_word = match.start() if match else 0
        start = max(first_word - _MAX_QUOTE_LENGTH // 3, 0)
        start = min(start, len(sentence) - _MAX_QUOTE_LENGTH)
        end = start + _MAX_QUOTE_LENGTH
        excerpt = sentence[start:end]
        if start:
            excerpt = "…" + excerpt.split(" ", 1)[-1]
        if end < len(sentence):
            excerpt = excerpt.rsplit(" ", 1)[0] + "…"
        return excerpt


def check_words(words: Words | None) -> dict[str, list[str]]:
    """Check the user's themes, and return each as a list of words by its name."""
    if words is None:
        return {}
    if not isinstance(words, Mapping):
        example = '{"waiting": ["queue", "wait"]}'
        raise MccfError(Text("{words} takes a name and its words for each theme, as in {example}.", example=example))
    themes = {}
    for name, theme_words in words.items():
        themes[str(name).strip()] = [str(word).strip() for word in as_list(theme_words)]
    n_words = sum(map(len, themes.values()))
    if len(themes) > _MAX_CUSTOM_THEMES or n_words > _MAX_CUSTOM_WORDS:
        limit = f"{counted(_MAX_CUSTOM_THEMES, 'theme')}, with {_MAX_CUSTOM_WORDS:,} words in all"
        raise MccfError(Text("{words} takes at most {limit}.", limit=limit))
    for name, theme_words in themes.items():
        if not name:
            raise MccfError(Text("Each theme in {words} needs a name."))
        for word in theme_words:
            if not words_in(word):
                raise MccfError(f"{word!r}, in the theme {name!r}, has no letters or digits.")
    return themes


def parse_words(texts: Sequence[str]) -> dict[str, list[str]]:
    """Parse the user's themes from the form that the command and a page's address use.

    >>> parse_words(["waiting=queue, wait", "pool="])
    {'waiting': ['queue', 'wait'], 'pool': []}
    """
    themes = {}
    for text in texts:
        name, equals_sign, listed = text.rpartition("=")
        if not equals_sign:
            raise MccfError(Text("{words} takes NAME=WORD,WORD, such as waiting=queue,wait: {given!r}.", given=text))
        words = [word.strip() for word in listed.split(",")]
        themes[name.strip()] = list(filter(None, words))
    return themes


def word_texts(themes: Mapping[str, Sequence[str]]) -> list[str]:
    """Format the user's themes as `parse_words` reads them."""
    return [f"{name}={','.join(words)}" for name, words in themes.items()]


def merge_themes(corpus: Corpus, custom: dict[str, list[str]]) -> list[Theme]:
    """Return the user's themes, and then the discovered ones that they leave standing.

    A user's theme replaces a discovered one of the same name. With no words, it only removes that one.
    """
    index = corpus.index
    custom_themes = []
    for name, words in custom.items():
        if not words and name not in corpus.themes:
            raise MccfError(f"The theme {name!r} has no words, and no found theme has that name.")
        if words:
            discovered_words = corpus.themes.get(name, [])
            terms = [_term(index, word, is_discovered=word in discovered_words) for word in words]
            custom_themes.append(Theme(name, words, terms, is_custom=True))

    discovered_themes = []
    for name, words in corpus.themes.items():
        if name not in custom:
            terms = [_term(index, word, is_discovered=True) for word in words]
            discovered_themes.append(Theme(name, words, terms))
    return [*custom_themes, *discovered_themes]


def theme_of_criterion(index: WordIndex, criterion: str) -> Theme:
    """Make a theme of the content words in a criterion's name."""
    words = [word for word in words_in(criterion) if word not in index.rules.no_theme and len(word) > 2]
    terms = [_term(index, word, is_discovered=False) for word in words]
    return Theme(criterion, words, terms)


def _term(index: WordIndex, text: str, is_discovered: bool) -> Term:
    """Look up the forms of a word or phrase. With a final "*", its last word takes any ending."""
    *leading_words, last_word = words_in(text)
    if text.endswith("*"):
        last_forms = index.starting_with(last_word)
    elif is_discovered:  # only its plural, since "parking" may be another theme than "park"
        last_forms = index.with_plurals(last_word)
    else:
        last_forms = index.with_endings(last_word)
    return [*map(index.with_endings, leading_words), last_forms]


def _term_pattern(term: Term) -> str:
    """Write a term as a pattern that both Python and Arrow read. Words hold only letters, digits and apostrophes."""
    groups = []
    for forms in term:
        shortest = sorted(forms, key=len)[:_MAX_FORMS]
        alternatives = "|".join(shortest).replace("'", "['’]")
        groups.append(f"(?:{alternatives})")
    return _BETWEEN_WORDS.join(groups)
