"""Naming a theme as a person would: by its commonest noun, such as "Windows", "Front desk" or "Rude staff"."""

from collections.abc import Iterable

import numpy as np

from mccf.insight.text.index import WordIndex
from mccf.insight.text.tokens import Tokens
from mccf.insight.text.tone_words import valences

_ARTICLES = "the a an our my their no der die das dem den ein eine le la les un une el los las una il o os de het een"
_VAGUE_NOUNS = """
    afternoon area bottom cons couple evening hour lack level middle minute moment morning name night option point pros
    side start top type weekend
"""
_MIN_NOUN_SHARE = 0.08  # of a word's uses, in which it follows an article and ends its phrase
_DECAY = 0.25  # a theme's first words are its most central
_MIN_PHRASE_SHARE = 0.45  # of a word's uses, for the pair to be its name
_MIN_SECOND_SHARE = 0.7  # of the first noun's weight, for a second to be named too


class Namer:
    """A namer of the themes of one sample, which gives no name twice. `singulars` are its words' singular codes."""

    def __init__(self, index: WordIndex, sample: Tokens, singulars: np.ndarray) -> None:
        self._index = index
        self._written = sample.words
        self._singulars = singulars
        self._taken: set[str] = set()
        n_words = len(index.vocabulary)
        follows = sample.follows_a_word
        self._previous = np.where(follows, np.roll(sample.words, 1), n_words)  # one more code stands for no word
        self._next = np.where(np.roll(follows, -1), np.roll(sample.words, -1), n_words)
        self._is_content = ~self._mask(index.rules.no_theme)
        self._is_content[n_words] = False

        # A noun follows an article, and unlike an adjective is often the end of its phrase.
        follows_an_article = self._mask(_ARTICLES.split())[self._previous]
        ends_a_phrase = ~self._is_content[self._next]
        uses = np.bincount(singulars, minlength=n_words)
        noun_uses = np.bincount(singulars[follows_an_article & ends_a_phrase], minlength=n_words)
        is_vague = self._mask(_VAGUE_NOUNS.split())[:-1]
        self.is_noun = (noun_uses >= _MIN_NOUN_SHARE * uses) & ~is_vague
        self._weights = np.sqrt(uses * np.where(self.is_noun, 1, 0.1))
        self._is_content[:-1] &= ~is_vague

    def name(self, words: np.ndarray, topic: int | None = None) -> str:
        """Name a theme of these words. One of blame may have a topic, as "rude" has "staff"."""
        vocabulary = self._index.vocabulary
        tones = valences(self._index.language)
        weights = self._weights[words] / (1 + _DECAY * np.arange(len(words)))
        by_weight = words[np.argsort(-weights, kind="stable")]
        parts = list(dict.fromkeys(self._phrase(word) for word in by_weight[:3]))
        blame = [vocabulary[word] for word in words if tones.get(vocabulary[word], 0) < 0]
        if topic is not None:
            choices = [f"{blame[0]} {self._phrase(topic)}"] if blame else [f"{self._phrase(topic)}: {parts[0]}"]
        else:
            weights = np.sort(weights)[::-1]
            is_one_thing = len(parts) < 2 or weights[1] < _MIN_SECOND_SHARE * weights[0]
            choices = [parts[0]] if is_one_thing or set(parts[0].split()) & set(parts[1].split()) else []
        choices += [" & ".join(parts[:2]), ", ".join(vocabulary[word] for word in words)]
        name = next(choice for choice in choices if choice not in self._taken)
        self._taken.add(name)
        return name[0].upper() + name[1:]

    def _phrase(self, word: int) -> str:
        """Return a word in its commonest form, with the word that it mostly stands beside, if there is one."""
        vocabulary = self._index.vocabulary
        places = np.flatnonzero(self._singulars == word)
        form = vocabulary[np.bincount(self._written[places]).argmax()]
        for neighbours, pattern in ((self._previous, "{other} {form}"), (self._next, "{form} {other}")):
            counts = np.bincount(neighbours[places], minlength=len(self._is_content)) * self._is_content
            if counts.max() >= _MIN_PHRASE_SHARE * len(places):
                return pattern.format(form=form, other=vocabulary[counts.argmax()])
        if self._mask(["in"])[self._next[places]].mean() >= _MIN_PHRASE_SHARE:
            return f"{form}-in"
        return form.upper() if len(form) < 4 and form.isascii() and set(form).isdisjoint("aeiouy") else form

    def _mask(self, words: Iterable[str]) -> np.ndarray:
        is_listed = np.zeros(len(self._index.vocabulary) + 1, bool)
        is_listed[[code for code in map(self._index.code, words) if code is not None]] = True
        return is_listed
