"""An inverted index of review text: which reviews hold each word."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from mccf.context import Artifact
from mccf.insight.text.languages import WordRules, detect_languages, word_rules
from mccf.insight.text.texts import Texts
from mccf.insight.text.tokens import Tokenizer, Tokens

_BATCH_SIZE = 4_000  # reviews
_SAMPLE_WORDS = 3_000_000  # themes are discovered in about this many
_BYTES_PER_WORD = 6
_LAST_CHARACTER = "\U0010ffff"


@dataclass(frozen=True, eq=False)
class WordIndex:
    """For each word, the texts that hold it.

    A text is one side of one review, such as its cons. Its number is the side's position times the number of
    reviews, plus its row.
    """

    vocabulary: list[str]  # sorted; a word's position is its code
    starts: np.ndarray  # where each word's texts start in `texts`
    texts: np.ndarray
    lengths: np.ndarray  # in words, by side and row
    sides: list[str]
    languages: list[str]

    @cached_property
    def rules(self) -> WordRules:
        """The stop words and word endings of the text's languages."""
        return word_rules(self.languages)

    @cached_property
    def review_lengths(self) -> np.ndarray:
        """Each review's length in words, over all its sides."""
        return self.lengths.sum(axis=0)

    def code(self, word: str) -> int | None:
        """Return a word's position in the vocabulary, or None if nobody wrote it."""
        position = bisect_left(self.vocabulary, word)
        is_present = position < len(self.vocabulary) and self.vocabulary[position] == word
        return position if is_present else None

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

    def containing(self, words: Iterable[str]) -> np.ndarray:
        """Return a mask, by side and row, of the texts that hold any of these words."""
        is_match = np.zeros(self.lengths.size, bool)
        for code in map(self.code, words):
            if code is not None:
                start, end = self.starts[code : code + 2]
                is_match[self.texts[start:end]] = True
        return is_match.reshape(self.lengths.shape)

    def stored(self) -> Artifact:
        """Return the header and arrays that store this index."""
        vocabulary = " ".join(self.vocabulary).encode()
        header = {"sides": self.sides, "languages": self.languages}
        arrays = {
            "vocabulary": np.frombuffer(vocabulary, np.uint8),
            "starts": self.starts,
            "texts": self.texts,
            "lengths": self.lengths,
        }
        return header, arrays

    @classmethod
    def restored(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> "WordIndex":
        """Rebuild an index from its stored header and arrays."""
        return cls(
            vocabulary=arrays["vocabulary"].tobytes().decode().split(),
            starts=arrays["starts"],
            texts=arrays["texts"],
            lengths=arrays["lengths"],
            sides=header["sides"],
            languages=header["languages"],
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


def build_index(texts: Texts, n_reviews: int, report: Callable[[float], None]) -> tuple[WordIndex, Tokens]:
    """Index the texts. Also return the tokens of a random sample of the reviews, whose `texts` are their rows."""
    tokenizer = Tokenizer()
    sides = list(texts.columns)
    sampled_share = _BYTES_PER_WORD * _SAMPLE_WORDS / max(texts.nbytes, 1)
    is_sampled = np.random.default_rng(0).random(n_reviews) < sampled_share
    lengths = np.zeros((len(sides), n_reviews), np.int32)
    blocks = []
    samples = []
    n_sentences = 0
    for position, side in enumerate(sides):
        for start in range(0, n_reviews, _BATCH_SIZE):
            report((position + start / n_reviews) / len(sides))
            batch = texts.batch(side, start, _BATCH_SIZE)
            tokens = tokenizer.tokenize(batch)
            batch_lengths = np.bincount(tokens.texts, minlength=len(batch))
            lengths[position, start : start + _BATCH_SIZE] = batch_lengths
            blocks.append(_text_word_matrix(tokens.words, batch_lengths, len(tokenizer.vocabulary)))
            kept = tokens.take(is_sampled[start + tokens.texts])
            samples.append(replace(kept, texts=kept.texts + start, sentences=kept.sentences + n_sentences))
            n_sentences += tokens.sentences.max(initial=0) + 1

    # The tokenizer numbers the words as they first appear, and the index in sorted order.
    vocabulary = sorted(tokenizer.vocabulary)
    first_codes = [tokenizer.vocabulary[word] for word in vocabulary]
    sorted_codes = np.argsort(first_codes).astype(np.int32)
    sample = Tokens.concatenate(samples)
    sample = replace(sample, words=sorted_codes[sample.words])

    counts = np.bincount(sample.words, minlength=len(vocabulary))
    shares = counts / max(len(sample.words), 1)
    languages = detect_languages(dict(zip(vocabulary, shares, strict=True)))
    starts, text_numbers = _invert(blocks, sorted_codes)
    return WordIndex(vocabulary, starts, text_numbers, lengths, sides, languages), sample


def _text_word_matrix(words: np.ndarray, lengths: np.ndarray, n_words: int) -> sparse.csr_array:
    """Return a matrix with a row per text, which is true for each of its distinct words."""
    starts = np.append(0, lengths.cumsum()).astype(np.int32)
    is_present = np.ones(len(words), bool)
    shape = (len(lengths), max(n_words, 1))
    by_word = sparse.csr_array((is_present, words, starts), shape).tocsc()  # sorts each word's texts in one pass
    by_word.sum_duplicates()
    return by_word.tocsr()


def _invert(blocks: list[sparse.csr_array], sorted_codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return an index's `starts` and `texts`. It empties `blocks`, so that the index is held at most twice."""
    n_words = len(sorted_codes)
    if not n_words:
        return np.zeros(1, int), np.zeros(0, np.int32)
    for position, block in enumerate(blocks):
        words = sorted_codes[block.indices]
        shape = (block.shape[0], n_words)
        blocks[position] = sparse.csr_array((block.data, words, block.indptr), shape)
    by_text = sparse.vstack(blocks, format="csr")
    blocks.clear()
    by_word = by_text.tocsc()
    return by_word.indptr, by_word.indices
