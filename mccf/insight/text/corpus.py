"""A data set's text, read once: its clauses with their words and tones, and the themes that the words form."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mccf.context import Artifact
from mccf.data.ratings import Ratings
from mccf.insight.labels import column_labels
from mccf.insight.text.batches import Batch, BatchReader
from mccf.insight.text.clauses import Clauses
from mccf.insight.text.discovery import discover_themes
from mccf.insight.text.index import WordIndex, clause_word_matrix, invert
from mccf.insight.text.main_language import find_main_language
from mccf.insight.text.meaning import Topics, read_meanings
from mccf.insight.text.tone import Features, ToneModel, WordWeights
from mccf.machine import one_blas_thread
from mccf.storage.files import Arrays

Report = Callable[[float], None]  # is called with the fraction that is done

_BYTES_PER_WORD = 6
_SAMPLE_WORDS = 3_000_000  # in which the language, the tone and the themes are learned
# An encoder reads 20 words for each review in the data, within these limits.
_ENCODED_WORDS_A_REVIEW = 20
_ENCODED_WORDS = (220_000, 900_000)
_ENCODER_WEIGHT = 1.6
_WORDS_WEIGHT = 0.5  # beside an encoder
_CACHE_SIZE = 3
_cache: OrderedDict[str, "Corpus"] = OrderedDict()


@dataclass(frozen=True, eq=False)
class Corpus:
    """A data set's word index, its clauses' tones, and the themes that were discovered in it."""

    index: WordIndex
    tones: np.ndarray  # by clause, from -1 to 1
    lengths: np.ndarray  # by clause, in words
    themes: dict[str, list[str]]  # each one's words by its name, the most informative first
    left_out_rows: np.ndarray  # the reviews in other languages
    topics: Topics | None = None  # from an encoder
    found: dict[Hashable, Any] = field(default_factory=dict)  # the mentions of the themes that were looked up

    def stored(self) -> Artifact:
        """Return the header and arrays of this corpus's file."""
        header, arrays = self.index.stored()
        arrays |= {"tones": self.tones, "lengths": self.lengths, "left_out_rows": self.left_out_rows}
        if self.topics is not None:
            header["named"] = list(self.topics.names)
            arrays["is_foreign"] = self.topics.is_foreign
            arrays |= {"vectors": self.topics.vectors, "name_vectors": np.array(list(self.topics.names.values()))}
        return header | {"themes": self.themes}, arrays

    @classmethod
    def restored(cls, header: dict[str, Any], arrays: Arrays) -> "Corpus":
        """Rebuild a corpus from the header and arrays of its file."""
        topics = None
        if "vectors" in arrays:
            names = dict(zip(header["named"], arrays["name_vectors"], strict=True))
            topics = Topics(arrays["vectors"], names, arrays["is_foreign"])
        index = WordIndex.restored(header, arrays)
        return cls(index, arrays["tones"], arrays["lengths"], header["themes"], arrays["left_out_rows"], topics)


def read_corpus(ratings: Ratings, report: Report = lambda fraction: None, encoder: str | None = None) -> Corpus:
    """Read the data's text. Without an encoder, only the reviews in its main language count."""
    reader = BatchReader(ratings)
    # Each review gets a random place in a queue, counted in words. The samples are the first so many.
    places = np.random.default_rng(0).random(len(ratings)) * reader.texts.nbytes / _BYTES_PER_WORD
    sample = Batch.concatenate(list(reader.batches(places < _SAMPLE_WORDS)))
    language = find_main_language(sample, reader.tokenizer.words)
    is_foreign = language.is_foreign(sample)
    native_sample = sample.take(~is_foreign)
    with one_blas_thread():  # or the results could depend on the number of cores
        tone = ToneModel(ratings, reader, sample if encoder else native_sample, language.name)
    builder = _Builder(reader, tone, len(ratings))

    topics = None
    reading_share = 0.9
    if encoder and len(sample.clauses):
        reading_share = 0.1
        is_encoded = places[sample.clauses.rows] < np.clip(_ENCODED_WORDS_A_REVIEW * len(ratings), *_ENCODED_WORDS)
        is_encoded |= sample.clauses.rows == sample.clauses.rows[0]
        encoded = sample.take(is_encoded)
        sentences = reader.texts.of_clauses(encoded.clauses).to_pylist()
        labels = column_labels(ratings.criteria)
        tones, topics = read_meanings(
            encoder, sentences, is_foreign[is_encoded], labels, lambda done: report(0.8 * done)
        )
        builder.add_encoded(encoded, tones)
        builder.add(sample.take(~is_encoded))
        places_in_index = np.argsort(np.argsort(~is_encoded, kind="stable"))
        sample_tones = np.concatenate(builder.tones)[places_in_index[~is_foreign]]
    else:
        builder.add(native_sample)
        (sample_tones,) = builder.tones

    foreign_rows = [sample.clauses.rows[is_foreign]]
    for batch in reader.batches(places >= _SAMPLE_WORDS):
        report(0.9 - reading_share * (1 - batch.clauses.rows.max(initial=0) / len(ratings)))
        if not encoder:
            is_foreign = language.is_foreign(batch)
            foreign_rows.append(batch.clauses.rows[is_foreign])
            batch = batch.take(~is_foreign)
        builder.add(batch)

    index, sorted_codes = builder.index(language.name)
    tokens = replace(native_sample.tokens, words=sorted_codes[native_sample.tokens.words])
    with one_blas_thread():
        themes = discover_themes(ratings, index, Batch(native_sample.clauses, tokens), sample_tones)
    left_out_rows = np.unique(np.concatenate(foreign_rows))
    left_out_rows = left_out_rows[index.review_lengths[left_out_rows] == 0]
    return Corpus(index, np.concatenate(builder.tones), np.concatenate(builder.lengths), themes, left_out_rows, topics)


class _Builder:
    """A collector of batches, which keeps only each clause's place, distinct words and tone."""

    def __init__(self, reader: BatchReader, tone: ToneModel, n_reviews: int) -> None:
        self.tones: list[np.ndarray] = []
        self.lengths: list[np.ndarray] = []
        self._words = reader.tokenizer.words
        self._tone = tone
        self._clauses: list[Clauses] = []
        self._blocks: list[Any] = []
        self._review_lengths = np.zeros(n_reviews, np.int32)
        self._student: tuple[WordWeights, float] | None = None

    def add_encoded(self, batch: Batch, encoder_tones: np.ndarray) -> None:
        """Add the clauses that an encoder has read, and teach its tones to a model on words, for all the others."""
        features = self._tone.lexicon.features(batch)
        beyond_lexicon = encoder_tones - features.lexicon / 2
        weights = WordWeights.fit(batch, features, np.arange(len(batch.clauses)), beyond_lexicon)
        self._student = weights, beyond_lexicon.mean()
        self._add(batch, features, encoder_tones)

    def add(self, batch: Batch) -> None:
        """Add clauses, with the tone of their words."""
        features = self._tone.lexicon.features(batch)
        encoder_tones = None
        if self._student is not None:
            weights, intercept = self._student
            encoder_tones = intercept + features.lexicon / 2 + weights.score(batch, features)
        self._add(batch, features, encoder_tones)

    def _add(self, batch: Batch, features: Features, encoder_tones: np.ndarray | None) -> None:
        scores = self._tone.score(batch, features)
        if encoder_tones is not None:
            scores = _WORDS_WEIGHT * scores + _ENCODER_WEIGHT * encoder_tones
        self.tones.append(self._tone.in_context(batch, scores).astype(np.float32))
        self.lengths.append(batch.lengths.astype(np.int32))
        self._clauses.append(batch.clauses)
        self._blocks.append(clause_word_matrix(batch.tokens.words, batch.lengths, len(self._words)))
        np.add.at(self._review_lengths, batch.clauses.rows, self.lengths[-1])

    def index(self, language: str) -> tuple[WordIndex, np.ndarray]:
        """Return the index, and a lookup from the tokenizer's codes to its own, which are in sorted order."""
        order = sorted(range(len(self._words)), key=self._words.__getitem__)
        sorted_codes = np.argsort(order).astype(np.int32)
        starts, postings = invert(self._blocks, sorted_codes)
        vocabulary = [self._words[code] for code in order]
        clauses = Clauses.concatenate(self._clauses)
        return WordIndex(vocabulary, starts, postings, clauses, self._review_lengths, language), sorted_codes


def corpus_of(ratings: Ratings) -> Corpus:
    """Return the data's corpus, from memory if it is one of the last few that were read."""
    # The word for an item is part of the key because it is kept out of the themes.
    key = ratings.digest + ratings.side_digest(["text", "attributes"]) + ratings.about.item_noun
    corpus = _cache.pop(key, None) or read_corpus(ratings)
    _cache[key] = corpus
    while len(_cache) > _CACHE_SIZE:
        _cache.popitem(last=False)
    return corpus
