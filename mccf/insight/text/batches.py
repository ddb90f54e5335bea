"""Reading some reviews into clauses and words, without what says nothing: fillers, automatic titles and names."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.attributes import item_table
from mccf.data.ratings import Ratings
from mccf.data.reading.lexicon import split_words
from mccf.insight.text.clauses import Clauses, split_clauses
from mccf.insight.text.languages import LANGUAGES, word_rules
from mccf.insight.text.texts import Texts
from mccf.insight.text.tokens import Tokenizer, Tokens, words_in
from mccf.machine import parallel_map

# What people and sites write where there is nothing to say.
_NOTHING = "nothing|none|nil|no|not much|nichts|keine|rien|aucun|nada|ninguno|niente|nulla|niets|niks|tidak ada|ничего"
_PADDING = (
    "absolutely|all|about|as|at|bad|can|come|comes|comment|comments|complain|complaint|complaints|cons|could|dislike"
    "|downsides?|else|far|i|in|is|issues?|it|mention|mind|much|negatives?|now|of|particular|positives?|problems?|pros"
    "|really|report|say|so|specific|that|there|think|to|was|yet"
)
_FILLER = (
    rf"(?i)^\PL*(?:n\PL?a|null|not applicable|there are no comments available.*"
    rf"|(?:(?:{_PADDING})\PL+)*(?:{_NOTHING})(?:\PL+(?:{_PADDING}))*)\PL*$"
)
_TITLE_WORDS = {"title", "headline", "header", "summary", "subject", "titel", "titre", "titulo", "titolo", "judul"}
_TITLES_READ = 20_000
_MIN_REPEATS = 5
_WORD_BITS = 21
_BATCH_SIZE = 4_000  # reviews


@dataclass(frozen=True)
class Batch:
    """Some reviews' clauses, and their words. Each clause has a word at least, and a cell's clauses are adjacent."""

    clauses: Clauses
    tokens: Tokens

    @classmethod
    def concatenate(cls, batches: list["Batch"]) -> "Batch":
        """Join batches, of which there may be none."""
        starts = np.cumsum([0, *(len(batch.clauses) for batch in batches)], dtype=np.int32)
        parts = [batch.tokens for batch in batches]
        none = np.zeros(0, np.int32)
        tokens = Tokens(
            np.concatenate([none, *(part.words for part in parts)]),
            np.concatenate([none, *(part.clauses + start for part, start in zip(parts, starts, strict=False))]),
            np.concatenate([none.astype(bool), *(part.is_capitalised for part in parts)]),
        )
        return cls(Clauses.concatenate([batch.clauses for batch in batches]), tokens)

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each clause's number of words."""
        return np.bincount(self.tokens.clauses, minlength=len(self.clauses))

    @cached_property
    def cells(self) -> np.ndarray:
        """The number of each clause's cell, counted from 0."""
        clauses = self.clauses
        return np.cumsum((np.diff(clauses.rows, prepend=-1) != 0) | (np.diff(clauses.columns, prepend=-1) != 0)) - 1

    def take(self, is_kept: np.ndarray) -> "Batch":
        """Return the clauses that a mask selects."""
        if is_kept.all():
            return self
        is_word_kept = is_kept[self.tokens.clauses]
        tokens = self.tokens if is_word_kept.all() else self.tokens.take(is_word_kept)
        numbers = np.cumsum(is_kept, dtype=np.int32) - 1
        return Batch(self.clauses.take(is_kept), replace(tokens, clauses=numbers[tokens.clauses]))


class BatchReader:
    """A reader of one data set's text, whose vocabulary grows with each batch."""

    def __init__(self, ratings: Ratings) -> None:
        self.texts = Texts.of(ratings)
        self.tokenizer = Tokenizer()
        self._items = ratings.items
        self._names = item_table(ratings)["name"].tolist()
        self._name_keys = self._keys_of_names()
        self._n_name_words = len(self.tokenizer.words)  # they have the first codes
        self._automatic_titles = [self._find_automatic_titles(column) for column in range(len(self.texts.names))]

    def batches(self, is_wanted: np.ndarray) -> Iterator[Batch]:
        """Read the rows that a mask selects. Other threads cut the next batches into clauses meanwhile."""
        rows = np.flatnonzero(is_wanted)
        columns = range(len(self.texts.names))
        parts = (rows[start : start + _BATCH_SIZE] for start in range(0, len(rows), _BATCH_SIZE))
        for by_column in parallel_map(lambda part: [self._cut(column, part) for column in columns], parts):
            yield Batch.concatenate([self._tokenize(*clauses) for clauses in by_column])

    def _cut(self, column: int, rows: np.ndarray) -> tuple[Clauses, pa.Array]:
        cells = self.texts.cells(column, rows)
        says_nothing = pc.or_(pc.match_substring_regex(cells, _FILLER), pc.is_in(cells, self._automatic_titles[column]))
        if says_nothing.true_count:
            rows = rows[~says_nothing.to_numpy(zero_copy_only=False)]
            cells = cells.filter(pc.invert(says_nothing))
        by_cell = split_clauses(cells)
        cell_numbers = pc.list_parent_indices(by_cell).to_numpy()
        positions = np.arange(len(cell_numbers)) - by_cell.offsets.to_numpy()[cell_numbers]
        columns = np.full(len(positions), column, np.int16)
        clauses = Clauses(rows[cell_numbers].astype(np.int32), columns, positions.astype(np.int32))
        return clauses, by_cell.flatten()

    def _tokenize(self, clauses: Clauses, texts: pa.Array) -> Batch:
        batch = Batch(clauses, self._without_own_name(self.tokenizer.tokenize(texts), clauses))
        return batch.take(batch.lengths > 0)

    def _keys_of_names(self) -> np.ndarray:
        """Return a key for each item's initials, and for its name if that is one word, or else each pair in it."""
        keys = []
        for item, name in enumerate(self._names):
            words = words_in(name)
            if not any(word.isalpha() for word in words):
                continue  # an id
            codes = [self.tokenizer.code(word) for word in words]
            alone = self.tokenizer.code("".join(word[0] for word in words) if len(words) > 1 else words[0])
            keys += [(item, alone, alone), *((item, *pair) for pair in pairwise(codes))]
        return _key(*np.reshape(keys, (-1, 3)).T)

    def _without_own_name(self, tokens: Tokens, clauses: Clauses) -> Tokens:
        """Drop the name and initials of each review's item. "Park" stays a word, unless "Park Hotel" is meant."""
        places = np.flatnonzero(tokens.words < self._n_name_words)
        if not len(places):
            return tokens
        words = tokens.words[places]
        items = self._items[clauses.rows[tokens.clauses[places]]]
        is_name = np.isin(_key(items, words, words), self._name_keys) & tokens.is_capitalised[places]
        starts_a_pair = (np.diff(places) == 1) & np.isin(_key(items[:-1], words[:-1], words[1:]), self._name_keys)
        is_name[:-1] |= starts_a_pair
        is_name[1:] |= starts_a_pair
        is_kept = np.ones(len(tokens.words), bool)
        is_kept[places[is_name]] = False
        return tokens.take(is_kept)

    def _find_automatic_titles(self, column: int) -> pa.Array:
        """Return the titles that a site makes, such as "Five stars" or the item's name and "customer review"."""
        if _TITLE_WORDS.isdisjoint(split_words(self.texts.names[column])):
            return pa.array([], pa.large_string())
        rows = np.arange(0, len(self._items), 1 + len(self._items) // _TITLES_READ)
        titles = pd.Series(self.texts.cells(column, rows).to_pylist(), dtype=object)
        remainders = []
        for title, item in zip(titles, self._items[rows], strict=True):
            name = words_in(self._names[item])
            remainders.append(tuple(word for word in words_in(title) if word not in name))
        repeats = Counter(remainders)
        no_topic = word_rules(list(LANGUAGES)).no_theme | {"passable", "fair"}

        def is_automatic(words: tuple[str, ...]) -> bool:
            return repeats[words] >= _MIN_REPEATS and ("review" in words or no_topic.issuperset(words))

        return pa.array(titles[list(map(is_automatic, remainders))].unique(), pa.large_string())


def _key(items: np.ndarray, first_words: np.ndarray, second_words: np.ndarray) -> np.ndarray:
    """Pack an item and two words into one number."""
    item_and_word = (items.astype(np.int64) << _WORD_BITS) + first_words.astype(np.int64)
    return (item_and_word << _WORD_BITS) + second_words.astype(np.int64)
