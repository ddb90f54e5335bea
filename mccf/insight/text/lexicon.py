"""Themes as lists of words: the criteria, the discovered ones and the user's, and finding them in text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pyarrow.compute as pc

from mccf.errors import MccfError, check_choice, counted
from mccf.insight.subject import as_list
from mccf.insight.text.aspects import NO_TOPIC, related_words
from mccf.insight.text.corpus import Corpus
from mccf.insight.text.index import WordIndex
from mccf.insight.text.texts import Texts
from mccf.insight.text.tokens import LETTER, words_in
from mccf.insight.text.tone_words import valences
from mccf.messages import Text

Words = Mapping[str, Any]  # the user's themes: a word or a list of words, by the theme's name
Term = list[list[str]]  # a word or a phrase: for each of its words, the forms that may stand there

_MAX_CUSTOM_THEMES = 100
_MAX_CUSTOM_WORDS = 1_000
_MAX_FORMS = 200  # of one word, in a pattern
_BETWEEN_WORDS = r"[^\w.!?;]{1,3}"


@dataclass(frozen=True)
class Theme:
    """A named list of words, with the forms in which the corpus holds them."""

    name: str
    words: list[str]
    terms: list[Term]  # one for each of `words`
    source: str  # its name before any renaming
    is_custom: bool = False  # the user defined it
    is_criterion: bool = False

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

    def find(self, corpus: Corpus, texts: Texts) -> np.ndarray:
        """Return the positions of the clauses that mention this theme."""
        clauses = self._with_its_words(corpus.index, texts)
        if corpus.topics is None:
            return clauses
        return corpus.topics.widen(corpus.index, self.source, clauses, self.source in corpus.themes)

    def _with_its_words(self, index: WordIndex, texts: Texts) -> np.ndarray:
        clauses = index.containing(self.single_word_forms)
        for phrase in (term for term in self.terms if len(term) > 1 and all(term)):
            # The index finds the clauses with all of a phrase's words, and a search checks their order.
            candidates = reduce(np.intersect1d, map(index.containing, phrase))
            pattern = rf"(?:^|[^\pL\pN]){_term_pattern(phrase)}(?:$|[^\pL\pN])"
            matches = pc.match_substring_regex(
                texts.of_clauses(index.clauses.take(candidates)), pattern, ignore_case=True
            )
            clauses = np.union1d(clauses, candidates[matches.to_numpy(zero_copy_only=False)])
        return clauses


@dataclass(frozen=True)
class ThemeChoices:
    """What the user has decided about the themes."""

    words: dict[str, list[str]] = field(default_factory=dict)  # of their own themes. A removed theme has none
    names: dict[str, str] = field(default_factory=dict)  # what to call a theme, by its first name
    saved: frozenset[str] = (
        frozenset()
    )  # the themes whose words or names were kept from earlier, when the data may have differed
    encoder: str | None = None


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


def check_names(names: Mapping[str, str] | None) -> dict[str, str]:
    """Check the themes' new names, and return them by the present ones."""
    if names is not None and not isinstance(names, Mapping):
        raise MccfError(Text("{names} takes each theme's new name by its present one."))
    checked = {str(old).strip(): " ".join(str(new).split()) for old, new in (names or {}).items()}
    if not all(checked.values()) or len(set(checked.values())) < len(checked):
        raise MccfError(Text("Each theme in {names} needs a name of its own."))
    return checked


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


def merge_themes(corpus: Corpus, criteria: Mapping[str, str], choices: ThemeChoices) -> list[Theme]:
    """Return the user's themes, a theme for each criterion, and then the discovered ones. `criteria` has the labels.

    A discovered theme that is named after a criterion's word joins that criterion. A user's theme replaces any other
    of the same name, and with no words only removes it.
    """
    index = corpus.index
    by_criterion = {name: _criterion_words(index, label) for name, label in criteria.items()}
    discovered = {}
    for name, words in corpus.themes.items():
        head = {word.removesuffix("s") for word in words_in(name.partition(" & ")[0]) if word != "in"}
        owners = [owner for owner, own in by_criterion.items() if head <= {word.removesuffix("s") for word in own}]
        if owners and name not in choices.words and name not in choices.names:
            owner = min(owners, key=lambda criterion: len(by_criterion[criterion]))
            topical = [word for word in words if not valences(index.language).get(word)]
            by_criterion[owner] = list(dict.fromkeys([*by_criterion[owner], *topical]))
        else:
            discovered[name] = words

    themes = {}
    for name, words in (by_criterion | discovered).items():
        terms = [_term(index, word, is_discovered=name in discovered) for word in words]
        themes[name] = Theme(name, words, terms, name, is_criterion=name in criteria)
    sources = {new: source for source, new in choices.names.items()}
    custom = {}
    for name, words in choices.words.items():
        source = sources.get(name, name)
        replaced = themes.pop(source, None)
        if not words and replaced is None and name not in choices.saved:
            raise MccfError(f"The theme {name!r} has no words, and no found theme has that name.")
        if words:
            terms = [_term(index, word, is_discovered=word in discovered.get(source, [])) for word in words]
            custom[source] = Theme(name, words, terms, source, is_custom=True, is_criterion=source in criteria)
    merged = custom | themes
    new_names = {source: name for source, name in choices.names.items() if name not in merged}
    for source, name in choices.names.items():
        if source not in choices.saved and source != name:
            check_choice("theme", source, list(merged))
            if name in merged:
                raise MccfError(f"There is already a theme called {name!r}.")
    return [replace(theme, name=new_names.get(source, source)) for source, theme in merged.items()]


def _criterion_words(index: WordIndex, label: str) -> list[str]:
    """Return the words that mention a criterion: those of its label, and those that are known to go with them."""
    named = [word for word in words_in(label) if word not in index.rules.no_theme and word not in NO_TOPIC]
    named = [word for word in named if len(word) > 2 and word.isalpha()]
    if len(named) > 1 and "service" in named:  # "business service" is not about service as a whole
        named.remove("service")
    words = list(named)
    for word in named:
        singular = word.removesuffix("s")
        related = (
            [singular, *related_words(word)] if index.uses(singular) * 10 > index.uses(word) else related_words(word)
        )
        words += [other for other in related if index.with_endings(other)]
    return list(dict.fromkeys(words))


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
