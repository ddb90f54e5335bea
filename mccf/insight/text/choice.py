"""Which words may be part of a theme, and which clusters of them become the themes."""

import numpy as np
from scipy import sparse

from mccf.data.attributes import item_table
from mccf.data.ratings import Ratings
from mccf.insight.means import Reviews
from mccf.insight.text.discovery import CONTEXT_WORDS, Company
from mccf.insight.text.effects import find_effects, word_gaps
from mccf.insight.text.index import WordIndex
from mccf.insight.text.tokens import Tokens, words_in

FEWEST_TEXTS = 50
_STRONGEST = 20
_MOST_THEMES = 24
_FEWEST_USES = 5
_LEAST_SHARE = 0.003  # of the reviews, for a word
_MOST_SHARE = 0.65
_LEAST_THEME_SHARE = 0.02
_MOSTLY = 0.7
_WORDS_IN_A_NAME = 3
_LEAST_WITH_A_SUBJECT = 0.5
_LEAST_HARM = 0.6  # in standard deviations of the rating
_LEAST_HARM_SHARE = 0.03
_AS_HARMFUL = 0.8
_WORD_LEVEL = 0.001
_SEARCH_LEVEL = 0.01


def choose_themes(ratings: Ratings, index: WordIndex, sample: Tokens) -> dict[str, list[str]]:
    """The strongest clusters of words, and a few more that go with low ratings beyond doubt, by their names."""
    reviews = len(np.unique(sample.texts))
    if reviews < FEWEST_TEXTS:
        return {}
    vocabulary = np.array(index.vocabulary, object)
    words = _singulars(index)[sample.words]
    by_review = _occurrences(sample.texts, words, (len(ratings), len(vocabulary)))
    uses = by_review.sum(axis=0)
    is_usable = (uses >= max(_FEWEST_USES, _LEAST_SHARE * reviews)) & (uses <= _MOST_SHARE * reviews)
    is_usable[is_usable] = _people_using(by_review[:, is_usable], ratings) >= _FEWEST_USES
    is_usable[is_usable] = [_is_content(word, index, ratings) for word in vocabulary[is_usable]]
    is_usable &= ~_are_names(sample, words, is_usable)
    is_usable &= ~_name_their_items(ratings, index, by_review, is_usable)
    usable = np.argsort(-uses * is_usable, kind="stable")[: min(CONTEXT_WORDS, is_usable.sum())]
    if len(usable) < 2:
        return {}

    sentences = _occurrences(sample.sentences, words, (sample.sentences.max() + 1, len(vocabulary)))[:, usable]
    company = Company(sentences)
    rows = np.unique(sample.texts)
    by_word = by_review[rows][:, usable].tocsc()
    clusters = [own for own in company.clusters(company.telling_words) if len(own) > 1 and _is_common(by_word, own)]
    themes = clusters[:_STRONGEST]
    harms = []
    if ratings.has_overall:
        overall = Reviews(ratings.overall[rows, None], ratings.users[rows], np.ones(1))
        harms = _hidden_harms(themes, company, by_word, overall, index.review_lengths[rows])
        rests = (theme[~np.isin(theme, np.concatenate([[], *harms]))] for theme in themes)
        themes = [rest for rest in rests if len(rest) > 1]

    spelled = vocabulary[usable]
    subjects = [*(None for _ in themes), *(_subject_of(harm, themes, sentences) for harm in harms)]
    named = {}
    for own, subject in zip([*themes, *harms], subjects, strict=True):
        name = ", ".join(spelled[own[:_WORDS_IN_A_NAME]])
        named[name if subject is None else f"{spelled[subject]}: {name}"] = spelled[own].tolist()
    return named


def _people_using(by_review: sparse.csr_array, ratings: Ratings) -> np.ndarray:
    """How many people use each word. A theme's words are shown, so none may be one busy reviewer's own."""
    reviews, words = by_review.nonzero()
    return _occurrences(ratings.users[reviews], words, (ratings.n_users, by_review.shape[1])).sum(axis=0)


def _subject_of(harm: np.ndarray, themes: list[np.ndarray], sentences: sparse.csr_array) -> int | None:
    """The word that these are said of, if they mostly come with one theme: "stale" is about breakfast."""
    own = sentences[sentences[:, harm].sum(axis=1) > 0]
    shares = [np.mean(own[:, theme].sum(axis=1) > 0) for theme in themes]
    if max(shares, default=0) < _LEAST_WITH_A_SUBJECT:
        return None
    theme = themes[int(np.argmax(shares))]
    return int(theme[own[:, theme].sum(axis=0).argmax()])


def _hidden_harms(
    themes: list[np.ndarray], company: Company, by_word: sparse.csc_array, overall: Reviews, lengths: np.ndarray
) -> list[np.ndarray]:
    """Groups of words that go with far lower ratings, where no theme shows that: "drilling" may be lost in "noise"."""
    gaps = word_gaps(overall.values[:, 0], lengths, by_word)
    is_harmful = (gaps.value < -_LEAST_HARM * np.nanstd(overall.values)) & (gaps.high < 0)
    is_harmful &= gaps.p < _WORD_LEVEL
    # A rare word with no company of its own would only make a medley of blame.
    is_harmful &= company.is_telling | (by_word.mean(axis=0) >= _LEAST_HARM_SHARE)
    pieces = [
        own for own in company.clusters(np.flatnonzero(is_harmful)) if _is_common(by_word, own, _LEAST_HARM_SHARE)
    ]
    effects = find_effects(overall, lengths, (_mentions(by_word, own) for own in [*pieces, *themes]))
    # Bonferroni's bound over every word that was tried keeps this search from making luck look real.
    is_clear = effects.p < _SEARCH_LEVEL / by_word.shape[1]
    added: list[np.ndarray] = []
    for place in np.argsort(effects.p[: len(pieces)]):
        homes = [np.isin(pieces[place], theme).any() for theme in themes]
        is_shown = (effects.value[len(pieces) :][homes] < _AS_HARMFUL * effects.value[place]).any()
        if is_clear[place] and not is_shown and len(added) < _MOST_THEMES - _STRONGEST:
            added.append(pieces[place])
    return added


def _mentions(by_word: sparse.csc_array, words: np.ndarray) -> np.ndarray:
    return by_word[:, words].sum(axis=1) > 0


def _is_common(by_word: sparse.csc_array, words: np.ndarray, least: float = _LEAST_THEME_SHARE) -> bool:
    return bool(_mentions(by_word, words).mean() >= least)


def _occurrences(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape).astype(np.float32)


def _singulars(index: WordIndex) -> np.ndarray:
    """Each word's code, or its singular's if that is in real use."""
    codes = np.arange(len(index.vocabulary))
    uses = np.diff(index.starts)
    for code in np.flatnonzero(uses >= 2):
        word = index.vocabulary[code]
        if len(word) < 3 or word in index.speech.no_theme or codes[code] != code:
            continue
        for form in index.with_plurals(word)[1:]:
            plural = index.code(form)
            if uses[code] * 10 >= uses[plural]:
                codes[plural] = code
    return codes


def _is_content(word: str, index: WordIndex, ratings: Ratings) -> bool:
    is_known = word in index.speech.no_theme or word == ratings.about.item_noun
    return len(word) > 1 and not is_known and not word[0].isdigit() and "'" not in word


def _are_names(sample: Tokens, words: np.ndarray, is_usable: np.ndarray) -> np.ndarray:
    """Words that have a capital even inside a sentence, unless so many do that it is the language's way."""
    is_inside = np.diff(sample.sentences, prepend=-1) == 0
    inside = np.bincount(words[is_inside], minlength=len(is_usable))
    titled = np.bincount(words[is_inside & sample.is_titled], minlength=len(is_usable))
    are_names = (titled > _MOSTLY * inside) & (inside >= _FEWEST_USES)
    return are_names & (inside[are_names & is_usable].sum() < inside[is_usable].sum() / 5)


def _name_their_items(
    ratings: Ratings, index: WordIndex, by_review: sparse.csr_array, is_usable: np.ndarray
) -> np.ndarray:
    """Words that are mostly used of the items that they name. "Beach" is a theme, whatever some hotels are called."""
    names = item_table(ratings)["name"]
    pairs = [(item, index.code(word)) for item, name in enumerate(names) for word in set(words_in(name))]
    items, words = np.array([pair for pair in pairs if pair[1] is not None], int).reshape(-1, 2).T
    named = _occurrences(items, words, (ratings.n_items, len(is_usable)))
    return named[ratings.items].multiply(by_review).sum(axis=0) > by_review.sum(axis=0) / 2
