"""Test whether each criterion is correlated with the target, which is the first column of all `Reviews` here."""

import numpy as np

from mccf.data.grouping import group_sums
from mccf.evaluation.significance import LEVEL
from mccf.insight.means import Estimate, Reviews, count_people, safe_divide

_MIN_DISSENTERS = 3  # people who differ from the usual answer
# Beyond this skewness or excess kurtosis of a correlation under chance, the t-test fails.
_MAX_SKEWNESS = 0.15
_MAX_KURTOSIS = 0.3
_PERMUTATIONS = 2_000
_PERMUTATIONS_A_CRITERION = 100  # so that the least p-value can pass Holm's correction
_PERMUTATIONS_AT_ONCE = 250
_MOST_PERMUTED_ROWS = 10_000


def find_links(standardised: Reviews, answers: Reviews, dof_share: float) -> tuple[np.ndarray, np.ndarray]:
    """Return each criterion's correlation with the target, over the reviews that have both, and its p-value.

    `answers` are the same reviews as they were given. `dof_share` is what is left after fitting each item's mean.
    """
    is_answered = ~np.isnan(standardised.values[:, 1:])
    weights = is_answered * standardised.row_weights[:, None]
    shares = weights / weights.sum(axis=0)
    scores = np.where(is_answered, standardised.values[:, 1:], 0)

    # For each criterion, the target is standardised again over the reviews that answer it.
    target = standardised.values[:, :1]
    target = target - target.T @ shares
    target *= np.nan_to_num(safe_divide(1, np.sqrt((shares * target**2).sum(axis=0))))
    correlation = (shares * scores * target).sum(axis=0)

    # Pearson's test, widened by the weights, and by how much one person's reviews agree.
    influence = shares * scores * (target - correlation * scores)
    influence_by_person = group_sums(influence, standardised.person_codes, standardised.n_people)
    design_effect = np.fmax(safe_divide((influence_by_person**2).sum(axis=0), (influence**2).sum(axis=0)), 1)
    effective_answers = dof_share / (shares**2).sum(axis=0)
    unexplained = np.maximum(1 - correlation**2, 1e-12)
    standard_error = np.sqrt(design_effect * unexplained / np.maximum(effective_answers - 2, 1))
    people = count_answering_people(standardised, is_answered) * standardised.efficiency * dof_share
    p_value = Estimate(correlation, standard_error, np.maximum(people - 2, 1)).p_value

    # Where nearly everyone gives the top answer, a few low ones that meet by chance pass that test.
    if len(standardised) <= _MOST_PERMUTED_ROWS:
        terms = shares * scores
        is_doubtful = (p_value < LEVEL) & _is_far_from_normal(terms, standardised.values[:, 0])
        if is_doubtful.any():
            by_permutation = _permutation_p_values(terms[:, is_doubtful], standardised.values[:, 0], len(p_value))
            p_value[is_doubtful] = np.maximum(p_value[is_doubtful], by_permutation)
    has_dissenters = np.array([_dissenters(column, answers.users) >= _MIN_DISSENTERS for column in answers.values.T])
    return correlation, np.where(has_dissenters[1:] & has_dissenters[0], p_value, 1.0)


def count_answering_people(reviews: Reviews, is_answered: np.ndarray) -> np.ndarray:
    """Count for each column of the mask the people who have an answer in it."""
    answers_by_person = group_sums(is_answered, reviews.person_codes, reviews.n_people)
    return np.count_nonzero(answers_by_person, axis=0)


def _is_far_from_normal(terms: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Tell for each column whether the sum of its terms times a shuffled target is skewed, or has heavy tails."""
    columns = np.column_stack([target, terms])
    z_scores = np.nan_to_num(safe_divide(columns, np.sqrt((columns**2).mean(axis=0))))
    squares = z_scores**2
    skewness = (squares * z_scores).mean(axis=0)
    kurtosis = (squares**2).mean(axis=0) - 3
    is_skewed = np.abs(skewness[0] * skewness[1:]) / np.sqrt(len(target)) > _MAX_SKEWNESS
    return is_skewed | (kurtosis[0] * kurtosis[1:] / len(target) > _MAX_KURTOSIS)


def _permutation_p_values(terms: np.ndarray, target: np.ndarray, n_criteria: int) -> np.ndarray:
    """Return for each column how often a shuffled target gives as large a sum of products as the real one."""
    random = np.random.default_rng(0)
    observed = np.abs(target @ terms) * (1 - 1e-9)
    n_batches = max(_PERMUTATIONS, _PERMUTATIONS_A_CRITERION * n_criteria) // _PERMUTATIONS_AT_ONCE
    as_large = np.ones(terms.shape[1])
    for _ in range(n_batches):
        shuffled = random.permuted(np.tile(target, (_PERMUTATIONS_AT_ONCE, 1)), axis=1)
        as_large += (np.abs(shuffled @ terms) >= observed).sum(axis=0)
    return as_large / (n_batches * _PERMUTATIONS_AT_ONCE + 1)


def _dissenters(answers: np.ndarray, users: np.ndarray) -> int:
    """Count the people who differ from the median answer, which is the usual one if nearly all agree."""
    is_answered = ~np.isnan(answers)
    return count_people(users[is_answered & (answers != np.median(answers[is_answered]))])
