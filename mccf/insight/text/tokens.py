"""Splitting text into words and sentences.

Arrow splits the text into chunks at spaces, so that Python parses each distinct chunk only once.
"""

import re
from dataclasses import dataclass
from itertools import chain
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.insight.text.masking import masked

# \w leaves out the vowel signs of the Indic scripts, and accents that have no letter of their own.
LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff])"
_WORD_OR_STOP = re.compile(rf"{LETTER}+(?:['’]{LETTER}+)?|[.!?;•…।]")
_MARKUP = re.compile(r"\[\w+\]|</?\w+/?>|<br\b|&#?\w+;|(?:https?://|www\.)\S+")
_CLITIC = re.compile(r"^(?:[cdjlmnst]|qu)'(?=\w{3})|(?<=\w{3})'s$")
_MAX_WORD_LENGTH = 40
_SENTENCE_END = -1


@dataclass(frozen=True)
class Tokens:
    """The words of some texts, in order. Each array has an entry per word."""

    words: np.ndarray  # codes in the vocabulary
    texts: np.ndarray  # the number of the word's text
    sentences: np.ndarray  # the number of its sentence
    is_capitalised: np.ndarray  # as in "Paris"

    @classmethod
    def concatenate(cls, batches: list["Tokens"]) -> "Tokens":
        """Join batches of tokens, of which there may be none."""
        if not batches:
            empty = np.zeros(0, int)
            return cls(empty, empty, empty, empty.astype(bool))
        return cls(
            words=np.concatenate([batch.words for batch in batches]),
            texts=np.concatenate([batch.texts for batch in batches]),
            sentences=np.concatenate([batch.sentences for batch in batches]),
            is_capitalised=np.concatenate([batch.is_capitalised for batch in batches]),
        )

    def take(self, mask: np.ndarray) -> "Tokens":
        """Return the tokens that a mask selects."""
        return Tokens(self.words[mask], self.texts[mask], self.sentences[mask], self.is_capitalised[mask])


class Tokenizer:
    """A splitter of texts into `Tokens`, whose vocabulary grows with each batch.

    Inside, a word is packed into one number: twice its code, plus 1 if it is capitalised.
    """

    def __init__(self) -> None:
        self.vocabulary: dict[str, int] = {}
        self._parsed_chunks: dict[str, tuple[int, ...]] = {}

    def tokenize(self, texts: pa.Array) -> Tokens:
        """Split a batch of texts. A line break ends a sentence."""
        chunks_by_text = pc.utf8_split_whitespace(pc.replace_substring(texts, "\n", " . "))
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
        text_numbers = np.repeat(pc.list_parent_indices(chunks_by_text).to_numpy(), sizes)

        is_word = packed != _SENTENCE_END
        sentence_numbers = np.cumsum(~is_word) + text_numbers  # a new text starts a new sentence too
        packed = packed[is_word]
        return Tokens(
            words=packed >> 1,
            texts=text_numbers[is_word],
            sentences=sentence_numbers[is_word],
            is_capitalised=(packed & 1).astype(bool),
        )

    def _parse(self, chunk: str) -> tuple[int, ...]:
        """Return a chunk's packed words and sentence ends, and remember them."""
        text = _MARKUP.sub(" ", masked(chunk))
        tokens = []
        for part in _WORD_OR_STOP.findall(normalize("NFC", text)):
            if not part[0].isalnum():
                tokens.append(_SENTENCE_END)
            elif len(part) <= _MAX_WORD_LENGTH:
                code = self.vocabulary.setdefault(normalise_word(part), len(self.vocabulary))
                tokens.append(2 * code + part.istitle())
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
    parts = _WORD_OR_STOP.findall(normalize("NFC", text))
    return [normalise_word(part) for part in parts if part[0].isalnum()]
