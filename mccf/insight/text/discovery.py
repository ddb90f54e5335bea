"""Theme discovery: clusters of words that occur in the same contexts.

There are three steps. Stop words, names and rare words are dropped. The rest get vectors from their positive pointwise
mutual information (PPMI) within clauses, reduced by an SVD, and are clustered by average linkage. That uses no
rating. Last, a few clusters are added that go with far lower ratings than any of those themes shows, and a few
nouns that are often complained of.

Matrices named `review_words` or `clause_words` have a row per review or clause, and a 1 for each word in it.
"""

import numpy as np
from scipy import sparse

from mccf.data.attributes import item_table
from mccf.data.ratings import Ratings
from mccf.insight.means import Reviews
from mccf.insight.text.batches import Batch
from mccf.insight.text.clauses import COMPLAINT_BELOW
from mccf.insight.text.effects import theme_effects, word_effects
from mccf.insight.text.index import WordIndex
from mccf.insight.text.naming import Namer
from mccf.insight.text.tokens import Tokens, words_in

MIN_TEXTS = 50

# Candidate words
_MAX_CANDIDATES = 2_000
_MIN_USES = 5
_MIN_WORD_SHARE = 0.003  # of the reviews
_MAX_WORD_SHARE = 0.65
_PROPER_NOUN_SHARE = 0.7  # of a word's uses inside a clause that have a capital

# Clustering
_MAX_INFORMATIVE_WORDS = 500
_DIMENSIONS = 60
_MAX_DISTANCE = 0.62  # cosine distance within a theme
_MIN_G_STATISTIC = 6.0  # a likelihood ratio's chi-square, below which a pair may be chance
_MIN_RELIABILITY = 0.15
_MIN_CENTRALITY = 0.6
_MIN_RELATIVE_DIVERGENCE = 0.25  # as a share of a theme's median
_MAX_WORDS_IN_A_THEME = 10
_MIN_THEME_SHARE = 0.02  # of the reviews
_MAX_MAIN_THEMES = 20

# Complaints
_MAX_COMPLAINTS = 4
_MIN_COMPLAINT_EFFECT = 0.6  # in standard deviations of the rating
_MIN_COMPLAINT_SHARE = 0.03  # of the reviews
_SIMILAR_EFFECT = 0.8  # a theme with this share of a complaint's effect shows it already
_MIN_TOPIC_SHARE = 0.5  # of a complaint's clauses
_MIN_BLAME_LIFT = 1.5  # over the share of all clauses that complain
_WORD_LEVEL = 0.001
_SEARCH_LEVEL = 0.01


def discover_themes(ratings: Ratings, index: WordIndex, batch: Batch, tones: np.ndarray) -> dict[str, list[str]]:
    """Return each theme's words by its name, from a sample of the reviews and its clauses' tones."""
    sample = batch.tokens
    rows = np.unique(batch.clauses.rows)
    if len(rows) < MIN_TEXTS:
        return {}
    n_words = len(index.vocabulary)
    words = _singular_codes(index)[sample.words]
    all_review_words = _incidence_matrix(batch.clauses.rows[sample.clauses], words, (len(ratings), n_words))
    candidates = _candidate_words(ratings, index, sample, words, all_review_words)
    if len(candidates) < 2:
        return {}

    # From here on, a word is its position among the candidates.
    clause_words = _incidence_matrix(sample.clauses, words, (len(batch.clauses), n_words))[:, candidates]
    review_words = all_review_words[rows][:, candidates].tocsc()
    vectors = _WordVectors(clause_words)
    themes = [
        cluster
        for cluster in vectors.cluster(vectors.informative_words)
        if len(cluster) > 1 and _has_any(review_words, cluster).mean() >= _MIN_THEME_SHARE
    ]
    themes = themes[:_MAX_MAIN_THEMES]

    complaints = []
    if ratings.has_overall:
        overall = Reviews.of_column(ratings.overall[rows], ratings.users[rows])
        complaints = _find_complaints(themes, vectors, review_words, overall, index.review_lengths[rows])
        complaint_words = np.concatenate([[], *complaints])
        remainders = [theme[~np.isin(theme, complaint_words)] for theme in themes]
        themes = [remainder for remainder in remainders if len(remainder) > 1]

    namer = Namer(index, sample, words)
    names = [namer.name(candidates[theme]) for theme in themes]
    for complaint in complaints:
        topic = _topic_of(complaint, themes, clause_words)
        names.append(namer.name(candidates[complaint], None if topic is None else candidates[topic]))
    is_free = namer.is_noun[candidates]
    is_free[np.concatenate([[], *themes, *complaints]).astype(int)] = False
    lone_words = _lone_complaints(clause_words, tones, is_free, len(rows))[:, None]
    names += [namer.name(candidates[word]) for word in lone_words]
    vocabulary = np.array(index.vocabulary, object)[candidates]
    clusters = [*themes, *complaints, *lone_words]
    return {name: vocabulary[cluster].tolist() for name, cluster in zip(names, clusters, strict=True)}


def _incidence_matrix(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """Return a matrix with a 1 at each of these places, however often it is listed."""
    is_present = np.ones(len(rows), bool)
    return sparse.csr_array((is_present, (rows, columns)), shape).astype(np.float32)


def _has_any(matrix: sparse.sparray, words: np.ndarray) -> np.ndarray:
    """Return a mask of the reviews or clauses that hold any of these words."""
    return matrix[:, words].sum(axis=1) > 0


# Candidate words


def _singular_codes(index: WordIndex) -> np.ndarray:
    """Return a lookup from each word's code to its singular's, if that is in real use, or else to its own."""
    codes = np.arange(len(index.vocabulary))
    uses = np.diff(index.starts)
    for code in np.flatnonzero(uses >= 2):
        word = index.vocabulary[code]
        is_itself_a_plural = codes[code] != code
        if len(word) < 3 or word in index.rules.no_theme or is_itself_a_plural:
            continue
        for form in index.with_plurals(word)[1:]:
            plural = index.code(form)
            if uses[code] * 10 >= uses[plural]:
                codes[plural] = code
    return codes


def _candidate_words(
    ratings: Ratings, index: WordIndex, sample: Tokens, words: np.ndarray, review_words: sparse.csr_array
) -> np.ndarray:
    """Return the codes of the words that may be part of a theme, the commonest first."""
    n_reviews = np.count_nonzero(np.diff(review_words.indptr))
    uses = review_words.sum(axis=0)
    min_uses = max(_MIN_USES, _MIN_WORD_SHARE * n_reviews)
    is_candidate = (uses >= min_uses) & (uses <= _MAX_WORD_SHARE * n_reviews)
    # A theme's words are shown, so none may be one busy reviewer's own.
    people = _count_people_using(review_words[:, is_candidate], ratings)
    is_candidate[is_candidate] = people >= _MIN_USES
    for code in np.flatnonzero(is_candidate):
        is_candidate[code] = _is_content_word(index.vocabulary[code], index, ratings)
    if index.language != "German":  # whose nouns all have capitals
        is_candidate &= ~_are_proper_nouns(sample, words, is_candidate)
    is_candidate &= ~_are_item_names(ratings, index, review_words)
    n_candidates = min(_MAX_CANDIDATES, is_candidate.sum())
    return np.argsort(-uses * is_candidate, kind="stable")[:n_candidates]


def _count_people_using(review_words: sparse.csr_array, ratings: Ratings) -> np.ndarray:
    """Count the distinct people who use each word."""
    rows, words = review_words.nonzero()
    shape = (ratings.n_users, review_words.shape[1])
    return _incidence_matrix(ratings.users[rows], words, shape).sum(axis=0)


def _is_content_word(word: str, index: WordIndex, ratings: Ratings) -> bool:
    if word in index.rules.no_theme or word == ratings.about.item_noun:
        return False
    return len(word) > 1 and not word[0].isdigit() and "'" not in word


def _are_proper_nouns(sample: Tokens, words: np.ndarray, is_candidate: np.ndarray) -> np.ndarray:
    """Return a mask of the words that have a capital even inside a clause."""
    n_words = len(is_candidate)
    is_inside = sample.follows_a_word
    uses = np.bincount(words[is_inside], minlength=n_words)
    capitalised_uses = np.bincount(words[is_inside & sample.is_capitalised], minlength=n_words)
    is_capitalised = (capitalised_uses > _PROPER_NOUN_SHARE * uses) & (uses >= _MIN_USES)
    # If most words do, it is the writers' way.
    capitals_are_rare = uses[is_capitalised & is_candidate].sum() < uses[is_candidate].sum() / 2
    return is_capitalised & capitals_are_rare


def _are_item_names(ratings: Ratings, index: WordIndex, review_words: sparse.csr_array) -> np.ndarray:
    """Return a mask of the words that are mostly used of the items that they name.

    "Beach" stays a theme, whatever some hotels are called.
    """
    items = []
    words = []
    for item, name in enumerate(item_table(ratings)["name"]):
        for word in set(words_in(name)):
            code = index.code(word)
            if code is not None:
                items.append(item)
                words.append(code)
    shape = (ratings.n_items, review_words.shape[1])
    name_words = _incidence_matrix(np.array(items, int), np.array(words, int), shape)
    uses_as_a_name = name_words[ratings.items].multiply(review_words).sum(axis=0)
    return uses_as_a_name > review_words.sum(axis=0) / 2


# Clustering


class _WordVectors:
    """Vectors of words' contexts, with a measure of how informative each word's context is.

    Praise and blame go with anything, so their contexts are close to the average, and tell little.
    """

    def __init__(self, clause_words: sparse.csr_array) -> None:
        from sklearn.preprocessing import normalize  # slow to load
        from sklearn.utils.extmath import randomized_svd

        self._counts = clause_words.sum(axis=0)
        even_half = _cooccurrences(clause_words[0::2])
        odd_half = _cooccurrences(clause_words[1::2])
        ppmi, self._divergence = _ppmi_and_divergence(even_half + odd_half)

        # Split-half reliability: a context that doesn't recur in the other half of the clauses is chance.
        even_contexts = normalize(np.sqrt(even_half) * ppmi)
        odd_contexts = normalize(np.sqrt(odd_half) * ppmi)
        reliability = (even_contexts * odd_contexts).sum(axis=1)
        self._informativeness = self._divergence * np.sqrt(self._counts) * reliability
        self.is_informative = (self._informativeness > 0) & (reliability >= _MIN_RELIABILITY)
        order = np.argsort(-self._informativeness, kind="stable")
        self.informative_words = order[self.is_informative[order]][:_MAX_INFORMATIVE_WORDS]

        # A word is its own closest context, or two that only meet each other would have none in common.
        np.fill_diagonal(ppmi, np.maximum(ppmi.max(axis=1), 1))
        self._vectors = normalize(ppmi)
        if len(self.informative_words) > _DIMENSIONS:
            informative_vectors = self._vectors[self.informative_words]
            _, _, components = randomized_svd(informative_vectors, _DIMENSIONS, random_state=0)
            self._vectors = normalize(self._vectors @ components.T)

    def cluster(self, words: np.ndarray) -> list[np.ndarray]:
        """Cluster these words. The strongest cluster comes first, and in each the most informative word."""
        from sklearn.cluster import AgglomerativeClustering  # slow to load

        labels = np.arange(len(words))
        if len(words) > 1:
            similarities = self._vectors[words] @ self._vectors[words].T
            clustering = AgglomerativeClustering(
                n_clusters=None,
                metric="precomputed",
                linkage="average",
                distance_threshold=_MAX_DISTANCE,
            )
            labels = clustering.fit_predict(np.maximum(1 - similarities, 0))
        clusters = [self._central_words(words[labels == label]) for label in np.unique(labels)]
        return sorted(clusters, key=self._strength, reverse=True)

    def _strength(self, words: np.ndarray) -> float:
        return self._informativeness[words].sum()

    def _central_words(self, words: np.ndarray) -> np.ndarray:
        """Trim a cluster to the words nearest its centre, the most informative first."""
        # A word that goes with anything may still go a little more with this cluster.
        divergence = self._divergence[words]
        words = words[divergence >= _MIN_RELATIVE_DIVERGENCE * np.median(divergence)]
        vectors = self._vectors[words]
        informativeness = self._informativeness[words]
        centre = informativeness @ vectors + 1e-9 * vectors[0]
        centrality = vectors @ centre / max(np.linalg.norm(centre), 1e-12)
        prominence = np.sqrt(informativeness * np.sqrt(self._counts[words]))
        order = np.argsort(-centrality * prominence, kind="stable")
        is_central = centrality[order] >= min(_MIN_CENTRALITY, centrality.max())
        return words[order[is_central]][:_MAX_WORDS_IN_A_THEME]


def _cooccurrences(clause_words: sparse.csr_array) -> np.ndarray:
    """Count the clauses that hold each pair of different words."""
    counts = (clause_words.T @ clause_words).toarray()
    np.fill_diagonal(counts, 0)
    return counts


def _ppmi_and_divergence(cooccurrences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's PPMI, and how far each word's context is from the average context."""
    totals = cooccurrences.sum(axis=1)
    rows, columns = np.nonzero(cooccurrences > 1)
    observed = cooccurrences[rows, columns]
    expected = totals[rows] * totals[columns] / totals.sum()
    pmi = np.log(observed / expected)
    ppmi = np.zeros_like(cooccurrences)
    ppmi[rows, columns] = np.maximum(pmi, 0)

    g_statistic = 2 * (observed * pmi - observed + expected)
    is_significant = (pmi > 0) & (g_statistic > _MIN_G_STATISTIC)
    summed_statistics = np.bincount(rows, g_statistic * is_significant, len(totals))
    return ppmi, summed_statistics / np.maximum(totals, 1)


# Complaints


def _find_complaints(
    themes: list[np.ndarray],
    vectors: _WordVectors,
    review_words: sparse.csc_array,
    overall: Reviews,
    lengths: np.ndarray,
) -> list[np.ndarray]:
    """Find clusters that go with far lower ratings, where no theme shows that: "drilling" may be lost in "noise"."""
    by_word = word_effects(overall.values[:, 0], lengths, review_words)
    is_large = by_word.value < -_MIN_COMPLAINT_EFFECT * np.nanstd(overall.values)
    is_harmful = is_large & (by_word.high < 0) & (by_word.p_value < _WORD_LEVEL)
    # A rare word with no context of its own would only make a medley of blame.
    is_common = review_words.mean(axis=0) >= _MIN_COMPLAINT_SHARE
    is_harmful &= vectors.is_informative | is_common
    clusters = [
        cluster
        for cluster in vectors.cluster(np.flatnonzero(is_harmful))
        if _has_any(review_words, cluster).mean() >= _MIN_COMPLAINT_SHARE
    ]

    mentions = (_has_any(review_words, words) for words in [*clusters, *themes])
    effects = theme_effects(overall, lengths, mentions)
    cluster_effects, effects_of_themes = np.split(effects.value, [len(clusters)])
    p_values = effects.p_value[: len(clusters)]
    # Bonferroni's bound over every word that was tried keeps this search from making chance look real.
    is_significant = p_values < _SEARCH_LEVEL / review_words.shape[1]

    complaints = []
    for position in np.argsort(p_values):
        cluster = clusters[position]
        overlaps = [np.isin(cluster, theme).any() for theme in themes]
        is_as_harmful = effects_of_themes[overlaps] < _SIMILAR_EFFECT * cluster_effects[position]
        if is_significant[position] and not is_as_harmful.any():
            complaints.append(cluster)
    return complaints[:_MAX_COMPLAINTS]


def _lone_complaints(
    clause_words: sparse.csr_array, tones: np.ndarray, is_free: np.ndarray, n_reviews: int
) -> np.ndarray:
    """Find the nouns outside every theme that are often complained of. "Windows" may have no word to cluster with."""
    is_complaint = tones < COMPLAINT_BELOW
    complaints = is_complaint @ clause_words
    is_often = complaints >= max(_MIN_USES, _MIN_COMPLAINT_SHARE * n_reviews)
    is_mostly_blamed = complaints > min(_MIN_BLAME_LIFT * is_complaint.mean(), 0.7) * clause_words.sum(axis=0)
    words = np.flatnonzero(is_free & is_often & is_mostly_blamed)
    return words[np.argsort(-complaints[words], kind="stable")][:_MAX_COMPLAINTS]


def _topic_of(complaint: np.ndarray, themes: list[np.ndarray], clause_words: sparse.csr_array) -> int | None:
    """Return the word that a complaint is about, if it mostly comes with one theme: "stale" is about breakfast."""
    clauses = clause_words[_has_any(clause_words, complaint)]
    shares = [np.mean(_has_any(clauses, theme)) for theme in themes]
    if max(shares, default=0) < _MIN_TOPIC_SHARE:
        return None
    theme = themes[int(np.argmax(shares))]
    uses = clauses[:, theme].sum(axis=0)
    return int(theme[uses.argmax()])
