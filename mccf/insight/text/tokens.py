"""Splitting clauses into words.

Arrow splits the text into chunks at spaces, so that Python parses each distinct chunk only once.
"""

import re
from dataclasses import dataclass
from itertools import chain
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# \w leaves out the vowel signs of the Indic scripts, and accents that have no letter of their own.
LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff])"
_WORD = re.compile(rf"{LETTER}+(?:['’]{LETTER}+)?")
_MARKUP = re.compile(r"\[\w+\]|</?\w+/?>|<br\b|&#?\w+;|(?:https?://|www\.)\S+")
_CLITIC = re.compile(r"^(?:[cdjlmnst]|qu)'(?=\w{3})|(?<=\w{3})'s$")
_MAX_WORD_LENGTH = 40


@dataclass(frozen=True)
class Tokens:
    """The words of some clauses, in order. Each array has an entry per word."""

    words: np.ndarray  # codes in the vocabulary
    clauses: np.ndarray  # the number of the word's clause
    is_capitalised: np.ndarray  # as in "Paris" and "BA"

    def take(self, mask: np.ndarray) -> "Tokens":
        """Return the tokens that a mask selects."""
        return Tokens(self.words[mask], self.clauses[mask], self.is_capitalised[mask])

    @property
    def follows_a_word(self) -> np.ndarray:
        """A mask of the words that are not the first of their clause."""
        return np.diff(self.clauses, prepend=-1) == 0


class Tokenizer:
    """A splitter of texts into `Tokens`, whose vocabulary grows with each batch.

    Inside, a word is packed into one number: twice its code, plus 1 if it is capitalised.
    """

    def __init__(self) -> None:
        self.vocabulary: dict[str, int] = {}
        self.words: list[str] = []  # by code
        self._parsed_chunks: dict[str, tuple[int, ...]] = {}

    def tokenize(self, texts: pa.Array) -> Tokens:
        """Split a batch of texts."""
        chunks_by_text = pc.utf8_split_whitespace(texts)
        chunks = pc.dictionary_encode(chunks_by_text.flatten())
        parsed = [self._parsed_chunks.get(chunk) or self._parse(chunk) for chunk in chunks.dictionary.to_pylist()]
        parsed_sizes = np.fromiter(map(len, parsed), int, len(parsed))
        parsed_starts = parsed_sizes.cumsum() - parsed_sizes
        parsed_tokens = np.fromiter(chain.from_iterable(parsed), np.int32, parsed_sizes.sum())

        # Copy each distinct chunk's tokens to every place where the chunk occurs.
        chunk_codes = chunks.indices.to_numpy()
        sizes = parsed_sizes[chunk_codes]
        offsets = parsed_starts[chunk_codes] - (sizes.cumsum() - sizes)
        packed = parsed_tokens[np.repeat(offsets, sizes) + np.arange(sizes.sum())]
        clauses = np.repeat(pc.list_parent_indices(chunks_by_text).to_numpy().astype(np.int32), sizes)
        return Tokens(packed >> 1, clauses, (packed & 1).astype(bool))

    def code(self, word: str) -> int:
        """Return a word's code, adding it to the vocabulary if it is new."""
        if word not in self.vocabulary:
            self.vocabulary[word] = len(self.words)
            self.words.append(word)
        return self.vocabulary[word]

    def _parse(self, chunk: str) -> tuple[int, ...]:
        """Return a chunk's packed words, and remember them."""
        text = _MARKUP.sub(" ", chunk)
        tokens = []
        for word in _WORD.findall(normalize("NFC", text)):
            code = self.code(normalise_word(word[:_MAX_WORD_LENGTH]))
            tokens.append(2 * code + word[0].isupper())
        self._parsed_chunks[chunk] = tuple(tokens)
        return self._parsed_chunks[chunk]


def normalise_word(word: str) -> str:
    """Return a word in lower case, without a possessive or an elided article.

    >>> normalise_word("Hotel's"), normalise_word("l'accueil"), normalise_word("didn't")
    ('hotel', 'accueil', "didn't")
    """
    return _CLITIC.sub("", word.lower().replace("’", "'"))


def words_in(text: str) -> list[str]:
    """Return the normalised words of one short text, such as a name or a search term."""
    return [normalise_word(word) for word in _WORD.findall(normalize("NFC", text))]
