"""Finding the language that most reviews are in, and the cells of text that are in another.

Stop words and scripts label the clear cases in a sample. Naive Bayes then learns all the other words from those.
"""

import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mccf.insight.text.batches import Batch
from mccf.insight.text.languages import telltale_words

_MIN_VOTES = 2  # telltale words, for a cell to be a clear case
_MIN_LANGUAGE_SHARE = 0.002  # of the clear cases
_MIN_LEAD = 2  # over the main language's votes
_MIN_VOTE_SHARE = 0.15  # of its words
_SMOOTHING = 0.5  # a word counts as seen this often more, in the mix of all the words


@dataclass(frozen=True)
class MainLanguage:
    """The main language, and how much each word of the sample speaks against it."""

    name: str
    log_odds: np.ndarray  # by word, that its cell is in another language. The last entry is for unseen words
    threshold: float

    def is_foreign(self, batch: Batch) -> np.ndarray:
        """Return a mask of the batch's clauses whose cell is in another language."""
        if not self.log_odds.any():
            return np.zeros(len(batch.clauses), bool)
        by_clause = np.bincount(batch.tokens.clauses, self.log_odds.take(batch.tokens.words, mode="clip"))
        return (np.bincount(batch.cells, by_clause) > self.threshold)[batch.cells]


def find_main_language(sample: Batch, words: list[str]) -> MainLanguage:
    """Find the main language of a sample, whose vocabulary is `words`. Text too terse to tell counts as English."""
    places = (sample.cells[sample.tokens.clauses], sample.tokens.words)
    counts = sparse.coo_array(
        (np.ones(len(places[0]), np.float32), places), (sample.cells.max(initial=-1) + 1, len(words))
    )
    names, is_telltale = _telltales(words)
    votes = counts @ is_telltale
    is_clear = votes.max(axis=1, initial=0) >= _MIN_VOTES
    wins = np.bincount(votes[is_clear].argmax(axis=1), minlength=len(names))
    main = int(wins.argmax())

    # Only words that the main language lacks speak for another.
    is_spoken = (wins >= _MIN_LANGUAGE_SHARE * wins.sum()) & (wins > 0)
    foreign_votes = (counts @ (is_telltale[:, is_spoken] * (1 - is_telltale[:, [main]]))).max(axis=1, initial=0)
    lengths = counts.sum(axis=1)
    is_foreign = (foreign_votes >= _MIN_VOTES) & (foreign_votes > _MIN_LEAD * votes[:, main])
    is_foreign &= foreign_votes >= _MIN_VOTE_SHARE * lengths
    is_foreign |= counts @ _is_in_another_script(words, counts.sum(axis=0)) > lengths / 2
    if not is_foreign.any() or is_foreign.all():
        return MainLanguage(names[main], np.zeros(1), 0.0)

    is_native = (votes[:, main] >= _MIN_VOTES) & (votes[:, main] > _MIN_LEAD * foreign_votes) & ~is_foreign
    foreign_uses, native_uses = is_foreign @ counts, (is_native if is_native.any() else ~is_foreign) @ counts
    foreign_share = foreign_uses.sum() / (foreign_uses.sum() + native_uses.sum())
    odds = (foreign_uses + _SMOOTHING * foreign_share) / (native_uses + _SMOOTHING * (1 - foreign_share))
    log_odds = np.log(odds * (1 - foreign_share) / foreign_share)
    prior = np.log((~is_foreign).sum() / is_foreign.sum())
    return MainLanguage(names[main], np.append(log_odds, 0), max(prior, 0.0))


def _telltales(words: list[str]) -> tuple[list[str], np.ndarray]:
    """Return the languages' names, English first, and a matrix that marks each one's telltale words."""
    by_language = telltale_words()
    codes = {word: code for code, word in enumerate(words)}
    is_telltale = np.zeros((len(words), len(by_language)), np.float32)
    for column, telltales in enumerate(by_language.values()):
        is_telltale[[codes[word] for word in telltales if word in codes], column] = 1
    return list(by_language), is_telltale


def _is_in_another_script(words: list[str], uses: np.ndarray) -> np.ndarray:
    """Mark the words that are not in the script that most are in, such as Latin or Cyrillic."""
    scripts = {letter: _script(letter) for letter in {word[:1] for word in words}}
    totals: Counter[str] = Counter()
    for word, count in zip(words, uses, strict=True):
        totals[scripts[word[:1]]] += count
    usual = max(totals.keys() - {""}, key=totals.__getitem__, default="")
    return np.array([scripts[word[:1]] not in ("", usual) for word in words], np.float32)


def _script(letter: str) -> str:
    script = unicodedata.name(letter, "").partition(" ")[0] if letter.isalpha() else ""
    return "CJK" if script in ("HIRAGANA", "KATAKANA") else script
