"""The tone of a clause from its words: a lexicon, plus a ridge regression that learns from the file itself.

The regression learns from the ratings, and from the columns of pros and cons. It is cross-fitted: a person's clauses
are scored by weights that were learned without that person, so no rating can prove the cost of a tone that it taught.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import lsqr

from mccf.data.ratings import Ratings
from mccf.insight.text.batches import Batch, BatchReader
from mccf.insight.text.texts import side_of
from mccf.insight.text.tokens import Tokenizer, Tokens
from mccf.insight.text.tone_words import UNDOING_A_NEGATION, is_negation, valences

_NEGATION_REACH = 3  # words
_NEGATED_PRAISE = -0.8  # times its valence: "not clean" is blame
_NEGATED_BLAME = -0.6  # but "not dirty" is faint praise
_BARE_NEGATION = -0.7  # most clauses that deny something are complaints
_LEXICON_SCALE = 2.5

_FOLDS = 4
_FEATURE_BITS = 20
_MIN_CELLS = 40
_MIN_FEATURE_CELLS = 2
_MOST_LEARNED_WORDS = 600_000
_DAMPING = 1.0
_ITERATIONS = 10
_MIN_RELIABILITY = 0.15  # the correlation with the labels out of fold, below which the regression is not used
_LEARNED_WEIGHT = 1.0

_SIDE_TONES = {"pros": 1.0, "cons": -1.0, "": 0.0}
_SIDE_WEIGHT = 1.1
_CONTEXT_WEIGHT = 0.3  # of the mean tone of the cell's other clauses


class Features(NamedTuple):
    """What a batch's words say. Each word has two hashed features: itself with any negation, and its pair."""

    lexicon: np.ndarray  # each clause's score
    words: np.ndarray
    pairs: np.ndarray


class Lexicon:
    """A language's valences and negations, as arrays by word code."""

    def __init__(self, tokenizer: Tokenizer, language: str) -> None:
        self._words = tokenizer.words
        self._valences = valences(language)
        self._table = np.zeros((3, 0), np.float32)
        self._pair_valences = np.zeros(2**_FEATURE_BITS, np.float32)
        self._pair_ends = np.full(2**_FEATURE_BITS, -1, np.int32)  # to tell a listed pair from one with its hash
        for entry, valence in self._valences.items():
            if all(map(str.isalpha, parts := entry.split("_"))) and len(parts) == 2:
                first, second = (np.array([tokenizer.code(word)]) for word in parts)
                self._pair_valences[_hashed(first, second)] = valence
                self._pair_ends[_hashed(first, second)] = second

    def features(self, batch: Batch) -> Features:
        """Score the batch's clauses, and hash its words."""
        tokens = batch.tokens
        valence, negates, undoes = self._by_code()
        negations = np.flatnonzero(negates.astype(bool)[tokens.words])
        is_negated = _negated_words(tokens, negations)
        previous = np.where(tokens.follows_a_word, np.roll(tokens.words, 1), -3)
        pairs = _hashed(previous, tokens.words)

        scores = valence[tokens.words]
        listed = np.flatnonzero(self._pair_ends[pairs] == tokens.words)
        scores[listed] = self._pair_valences[pairs[listed]]
        scores[listed - 1] = 0
        is_negated[listed] &= ~np.isin(listed - 1, negations)  # the pair holds its negation
        negated = np.flatnonzero(is_negated)
        turned = scores[negated] * np.where(scores[negated] > 0, _NEGATED_PRAISE, _NEGATED_BLAME)
        scores[negated] = np.where(undoes[tokens.words[negated]] > 0, _LEXICON_SCALE, turned)
        scores[negations] = _BARE_NEGATION
        totals = np.bincount(tokens.clauses, scores, len(batch.clauses))
        return Features(np.tanh(totals / _LEXICON_SCALE), _hashed(is_negated - np.int32(2), tokens.words), pairs)

    def _by_code(self) -> np.ndarray:
        """Return each word's valence, whether it negates, and whether it undoes a negation."""
        undoing = set(UNDOING_A_NEGATION.split())
        new_words = self._words[self._table.shape[1] :]
        new = [(self._valences.get(word, 0), is_negation(word), word in undoing) for word in new_words]
        self._table = np.hstack([self._table, np.array(new, np.float32).reshape(-1, 3).T])
        return self._table


def _negated_words(tokens: Tokens, negations: np.ndarray) -> np.ndarray:
    is_negated = np.zeros(len(tokens.words), bool)
    for distance in range(1, _NEGATION_REACH + 1):
        sources = negations[negations + distance < len(is_negated)]
        targets = sources + distance
        is_negated[targets[tokens.clauses[targets] == tokens.clauses[sources]]] = True
    return is_negated


def _hashed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Hash pairs of codes, by multiplying with large odd numbers and keeping the top bits."""
    mixed = first.astype(np.uint32) * np.uint32(0x85EBCA6B) + second.astype(np.uint32)
    mixed *= np.uint32(0x9E3779B1)
    return (mixed >> (32 - _FEATURE_BITS)).view(np.int32)


@dataclass(frozen=True)
class WordWeights:
    """A linear model on hashed features, with a row of weights for each fold."""

    weights: np.ndarray

    @classmethod
    def fit(
        cls, batch: Batch, features: Features, examples: np.ndarray, labels: np.ndarray, folds: np.ndarray | None = None
    ) -> "WordWeights":
        """Fit to examples, each of which is some clauses. `examples` has each clause's, or -1 if it is in none.

        With `folds`, each fold's weights are fitted to the examples of the other folds.
        """
        rows = examples[batch.tokens.clauses]
        is_used = rows >= 0
        hashes = np.concatenate([features.words[is_used], features.pairs[is_used]])
        rows = np.tile(rows[is_used], 2)
        is_common = np.bincount(hashes, minlength=2**_FEATURE_BITS) >= _MIN_FEATURE_CELLS
        columns = np.cumsum(is_common, dtype=np.int32) - 1
        sizes = np.bincount(rows, minlength=len(labels))
        rows, hashes = rows[is_common[hashes]], hashes[is_common[hashes]]
        values = (1 / np.sqrt(np.maximum(sizes, 1), dtype=np.float32))[rows]
        design = sparse.csr_array((values, (rows, columns[hashes])), (len(labels), is_common.sum()))

        # Common words get small weights, or "the" would carry the mean rating.
        rarity = np.log((1 + len(labels)) / (1 + np.bincount(design.indices, minlength=design.shape[1]))) / 4
        design.data *= rarity[design.indices]
        training_sets = [np.ones(len(labels), bool)] if folds is None else [folds != fold for fold in range(_FOLDS)]
        weights = np.zeros((len(training_sets), 2**_FEATURE_BITS), np.float32)
        for fold, is_training in enumerate(training_sets):
            if is_training.any():
                targets = (labels[is_training] - labels[is_training].mean()).astype(np.float32)
                solution, *_ = lsqr(design[is_training], targets, _DAMPING, iter_lim=_ITERATIONS)
                weights[fold, is_common] = solution * rarity
        return cls(weights)

    def score(self, batch: Batch, features: Features, folds: np.ndarray | None = None) -> np.ndarray:
        """Score each clause, by the weights of its fold."""
        offsets = 0 if folds is None else (folds.astype(np.int32) << _FEATURE_BITS)[batch.tokens.clauses]
        weights = self.weights.ravel()
        by_word = weights[features.words + offsets] + weights[features.pairs + offsets]
        return np.bincount(batch.tokens.clauses, by_word, len(batch.clauses)) / np.sqrt(2 * batch.lengths)


class ToneModel:
    """What a sample of the reviews teaches about tone."""

    def __init__(self, ratings: Ratings, reader: BatchReader, sample: Batch, language: str) -> None:
        self.lexicon = Lexicon(reader.tokenizer, language)
        self._folds = np.random.default_rng(0).integers(_FOLDS, size=ratings.n_users, dtype=np.int8)[ratings.users]
        self._side_tones = np.array([_SIDE_TONES[side_of(name)] for name in reader.texts.names])
        self._learned: WordWeights | None = None
        self._centre = 0.0
        self._gain = 0.0
        self._reach = 0.0
        self._learn(ratings, _thinned(sample, len(ratings)))

    def score(self, batch: Batch, features: Features) -> np.ndarray:
        """Return what each clause's words say of its tone, mostly between -2 and 2."""
        if self._learned is None:
            return features.lexicon
        learned = self._learned.score(batch, features, self._folds[batch.clauses.rows])
        return features.lexicon + self._gain * np.clip(learned - self._centre, -self._reach, self._reach)

    def in_context(self, batch: Batch, scores: np.ndarray) -> np.ndarray:
        """Return the tones, from -1 to 1: the scores, with their column's side and the clauses around them."""
        cells = batch.cells
        own = np.tanh(scores)
        others = (np.bincount(cells, own)[cells] - own) / np.bincount(cells)[cells]
        sides = self._side_tones[batch.clauses.columns]
        return np.tanh(0.7 * (scores + _CONTEXT_WEIGHT * others + _SIDE_WEIGHT * sides))

    def _learn(self, ratings: Ratings, sample: Batch) -> None:
        first_clauses = np.flatnonzero(np.diff(sample.cells, prepend=-1))
        cells = sample.clauses.take(first_clauses)
        sides = self._side_tones[cells.columns]
        labels = np.where(sides != 0, sides, _standardised_ratings(ratings)[cells.rows])
        is_labelled = ~np.isnan(labels)
        labels = labels[is_labelled]
        if len(labels) < _MIN_CELLS or not np.ptp(labels):
            return
        examples = np.where(is_labelled, np.cumsum(is_labelled) - 1, -1)[sample.cells]
        features = self.lexicon.features(sample)
        learned = WordWeights.fit(sample, features, examples, labels, self._folds[cells.rows][is_labelled])
        scores = learned.score(sample, features, self._folds[sample.clauses.rows])

        by_cell = (np.bincount(sample.cells, scores) / np.sqrt(np.bincount(sample.cells)))[is_labelled]
        reliability = np.corrcoef(by_cell, labels)[0, 1] if np.ptp(by_cell) > 1e-9 else 0.0
        if reliability < max(_MIN_RELIABILITY, 3 / np.sqrt(len(labels))):
            return
        self._learned = learned
        self._gain = _LEARNED_WEIGHT * reliability / scores.std()
        self._reach = 3 * scores.std()
        # The mean review may be glowing or furious, so neutral is put halfway between clear praise and clear blame.
        praise, blame = scores[features.lexicon > 0.5], scores[features.lexicon < -0.5]
        if min(len(praise), len(blame)) >= _MIN_CELLS / 2:
            self._centre = (praise.mean() + blame.mean()) / 2


def _thinned(sample: Batch, n_reviews: int) -> Batch:
    """Return as many of the sample's reviews as are worth learning from."""
    share = _MOST_LEARNED_WORDS / max(len(sample.tokens.words), 1)
    return sample.take((np.random.default_rng(1).random(n_reviews) < share)[sample.clauses.rows])


def _standardised_ratings(ratings: Ratings) -> np.ndarray:
    """Return each review's overall rating, or else its mean criterion, in standard deviations. Blanks are NaN."""
    values = pd.Series(ratings.overall) if ratings.has_overall else pd.DataFrame(ratings.criteria_values).mean(axis=1)
    return ((values - values.mean()) / (values.std() or np.nan)).reindex(range(len(ratings))).to_numpy(float)
