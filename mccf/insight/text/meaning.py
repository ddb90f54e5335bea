"""What a sentence encoder adds: a tone in any language, and topics that reach beyond their words.

It reads a sample of the reviews, which is all of them up to some thousands. The others get what words can learn of it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mccf.insight.text.anchors import PAIRS
from mccf.insight.text.encoder import Encoder, unit
from mccf.insight.text.index import WordIndex

_MIN_SEEDS = 3  # clauses with a theme's words, for them alone to say what it is about
_SEED_QUANTILE = 0.2  # a clause joins a theme if it is nearer its centre than this share of those with its words
_MOST_GROWTH = 3
_SHRINKAGE = 10.0  # times the mean variance
_LOWEST_BAR = 0.3  # as a share of the mean score in the main language
_MIN_SIMILARITY = 0.35
_MIN_CLAUSES_A_LANGUAGE = 100
_MIN_WORD_USES = 4
_MIN_WORD_PRECISION = 0.7


@dataclass(frozen=True, eq=False)
class Topics:
    """What the first clauses of an index are about, as vectors without their tone."""

    vectors: np.ndarray
    names: dict[str, np.ndarray]  # the vectors of the criteria's names
    is_foreign: np.ndarray  # by clause: it is not in the main language

    @cached_property
    def _precise_vectors(self) -> np.ndarray:
        return self.vectors.astype(np.float32)

    def widen(self, index: WordIndex, name: str, clauses: np.ndarray, is_discovered: bool) -> np.ndarray:
        """Return a theme's clauses, with those that are about the same in other words.

        A discovered theme has its words already, so only as many clauses count as near as those words find. A theme
        that was only named may grow further.
        """
        vectors = self._precise_vectors
        seeds = clauses[clauses < len(vectors)]
        if len(seeds) >= _MIN_SEEDS:
            similarities = vectors @ unit(vectors[seeds].mean(axis=0))
            is_near = self._nearest(similarities, seeds, 1 if is_discovered else _MOST_GROWTH)
        elif name in self.names:
            is_near = vectors @ self.names[name] >= _MIN_SIMILARITY
        else:
            return clauses
        is_near[seeds] = True
        return np.union1d(np.union1d(clauses, np.flatnonzero(is_near)), self._by_their_words(index, is_near))

    def _nearest(self, similarities: np.ndarray, seeds: np.ndarray, growth: float) -> np.ndarray:
        """Return a mask of the clauses that are as near to a theme's centre as those with its words."""
        is_native = ~self.is_foreign
        most_share = min(growth * len(seeds) / max(is_native.sum(), 1), 1)
        by_count = np.quantile(similarities[is_native], 1 - most_share) if is_native.any() else 0
        threshold = max(np.quantile(similarities[seeds], _SEED_QUANTILE), by_count, _MIN_SIMILARITY)
        is_near = (similarities >= threshold) & is_native
        is_near[seeds] = True
        return is_near | self._translations(is_near) if self.is_foreign.any() and is_native.any() else is_near

    def _translations(self, is_member: np.ndarray) -> np.ndarray:
        """Return a mask of the clauses in other languages that a linear discriminant takes for the theme's."""
        vectors = self._precise_vectors
        scores = vectors @ (self._inverse_covariance @ vectors[is_member].mean(axis=0))
        # A translation scores less than its original, so the bar drops until the share is the same, or it is too low.
        same_share = np.quantile(scores[self.is_foreign], 1 - is_member[~self.is_foreign].mean())
        return self.is_foreign & (scores >= max(same_share, _LOWEST_BAR * scores[is_member].mean()))

    @cached_property
    def _inverse_covariance(self) -> np.ndarray:
        vectors = self._precise_vectors
        dimensions = vectors.shape[1]
        return np.linalg.inv(
            vectors.T @ vectors / len(vectors) + _SHRINKAGE / dimensions * np.eye(dimensions, dtype="f")
        )

    def _by_their_words(self, index: WordIndex, is_near: np.ndarray) -> np.ndarray:
        """Return the clauses that were not encoded, and have a word that was nearly always in the theme."""
        if len(is_near) == len(index.clauses):
            return np.zeros(0, int)
        words, clauses = index.words_of_first(len(is_near))
        uses = np.bincount(words)
        is_telling = (uses >= _MIN_WORD_USES) & (np.bincount(words, is_near[clauses]) >= _MIN_WORD_PRECISION * uses)
        found = index.containing(index.vocabulary[code] for code in np.flatnonzero(is_telling))
        return found[found >= len(is_near)]


def read_meanings(
    name: str, sentences: list[str], is_foreign: np.ndarray, criteria: dict[str, str], report: Callable[[float], None]
) -> tuple[np.ndarray, Topics]:
    """Encode clauses, and the criteria's labels. Return the clauses' tones, near -1 for blame and 1 for praise."""
    encoder = Encoder(name)
    praise, blame = (encoder.encode(list(side)).mean(axis=0) for side in zip(*PAIRS, strict=True))
    vectors = encoder.encode([*sentences, *criteria.values()], report)
    direction = praise - blame
    tones = 2 * (vectors - (praise + blame) / 2) @ direction / (direction @ direction)

    vectors -= np.outer(vectors @ unit(direction), unit(direction))
    vectors, names = vectors[: len(sentences)], vectors[len(sentences) :]
    names = unit(names - vectors.mean(axis=0))
    for rows in (is_foreign, ~is_foreign):  # or a language would be a topic
        if rows.any():
            vectors[rows] -= vectors[rows if rows.sum() > _MIN_CLAUSES_A_LANGUAGE else slice(None)].mean(axis=0)
    topics = Topics(unit(vectors).astype(np.float16), dict(zip(criteria, names, strict=True)), is_foreign)
    return tones[: len(sentences)], topics
