"""An inverted index of review text: which clauses hold each word."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from mccf.context import Artifact
from mccf.insight.text.clauses import Clauses
from mccf.insight.text.languages import WordRules, word_rules

_LAST_CHARACTER = "\U0010ffff"


@dataclass(frozen=True, eq=False)
class WordIndex:
    """For each word, the clauses that hold it."""

    vocabulary: list[str]  # sorted; a word's position is its code
    starts: np.ndarray  # where each word's clauses start in `postings`
    postings: np.ndarray  # positions in `clauses`
    clauses: Clauses
    review_lengths: np.ndarray  # in words
    language: str  # the main one
    _first_words: dict[int, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    @cached_property
    def rules(self) -> WordRules:
        """The stop words and word endings of the main language."""
        return word_rules([self.language])

    def code(self, word: str) -> int | None:
        """Return a word's position in the vocabulary, or None if nobody wrote it."""
        position = bisect_left(self.vocabulary, word)
        is_present = position < len(self.vocabulary) and self.vocabulary[position] == word
        return position if is_present and self.starts[position] < self.starts[position + 1] else None

    def with_endings(self, word: str) -> list[str]:
        """Return the word and its inflected forms, as far as anyone wrote them."""
        return self._written_forms(word, self.rules.endings)

    def with_plurals(self, word: str) -> list[str]:
        """Return the word and its plurals, as far as anyone wrote them and they are not stop words."""
        forms = self._written_forms(word, self.rules.plurals)
        return [form for form in forms if form == word or form not in self.rules.no_theme]

    def starting_with(self, prefix: str) -> list[str]:
        """Return the words that start with a prefix."""
        start = bisect_left(self.vocabulary, prefix)
        end = bisect_left(self.vocabulary, prefix + _LAST_CHARACTER)
        return self.vocabulary[start:end]

    def uses(self, word: str) -> int:
        """Count the clauses that hold a word."""
        code = self.code(word)
        return 0 if code is None else int(self.starts[code + 1] - self.starts[code])

    def containing(self, words: Iterable[str]) -> np.ndarray:
        """Return the positions of the clauses that hold any of these words, in order."""
        is_match = np.zeros(len(self.clauses), bool)
        for code in map(self.code, words):
            if code is not None:
                start, end = self.starts[code : code + 2]
                is_match[self.postings[start:end]] = True
        return np.flatnonzero(is_match)

    def words_of_first(self, n_clauses: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the code and the clause of each word in the first clauses."""
        if n_clauses not in self._first_words:
            places = np.flatnonzero(self.postings < n_clauses)
            self._first_words[n_clauses] = np.searchsorted(self.starts, places, "right") - 1, self.postings[places]
        return self._first_words[n_clauses]

    def stored(self) -> Artifact:
        """Return the header and arrays that store this index."""
        arrays = {
            "vocabulary": np.frombuffer(" ".join(self.vocabulary).encode(), np.uint8),
            "starts": self.starts,
            "postings": self.postings,
            "review_lengths": self.review_lengths,
        }
        return {"language": self.language}, arrays | vars(self.clauses)

    @classmethod
    def restored(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> "WordIndex":
        """Rebuild an index from its stored header and arrays."""
        return cls(
            vocabulary=arrays["vocabulary"].tobytes().decode().split(),
            starts=arrays["starts"],
            postings=arrays["postings"],
            clauses=Clauses(arrays["rows"], arrays["columns"], arrays["positions"]),
            review_lengths=arrays["review_lengths"],
            language=header["language"],
        )

    def _written_forms(self, word: str, endings: Iterable[str]) -> list[str]:
        forms = [word]
        for ending in endings:
            forms.append(word + ending)
            if ending in ("ed", "ing"):
                forms.append(word.removesuffix("e") + ending)  # queuing
                forms.append(word + word[-1] + ending)  # cancelled
            if ending in ("ed", "es") and word.endswith("y"):
                forms.append(f"{word[:-1]}i{ending}")
        return [form for form in dict.fromkeys(forms) if self.code(form) is not None]


def clause_word_matrix(words: np.ndarray, lengths: np.ndarray, n_words: int) -> sparse.csr_array:
    """Return a matrix with a row per clause, which is true for each of its distinct words."""
    starts = np.append(0, lengths.cumsum()).astype(np.int32)
    is_present = np.ones(len(words), bool)
    shape = (len(lengths), max(n_words, 1))
    by_word = sparse.csr_array((is_present, words, starts), shape).tocsc()  # sorts each word's clauses in one pass
    by_word.sum_duplicates()
    return by_word.tocsr()


def invert(blocks: list[sparse.csr_array], sorted_codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return an index's `starts` and `postings`. It empties `blocks`, so that the index is held at most twice."""
    n_words = len(sorted_codes)
    if not n_words:
        return np.zeros(1, int), np.zeros(0, np.int32)
    for position, block in enumerate(blocks):
        words = sorted_codes[block.indices]
        shape = (block.shape[0], n_words)
        blocks[position] = sparse.csr_array((block.data, words, block.indptr), shape)
    by_clause = sparse.vstack(blocks, format="csr")
    blocks.clear()
    by_word = by_clause.tocsc()
    return by_word.indptr, by_word.indices
