"""Key-driver analysis: which criteria go with the target, and how much.

Importance is Johnson's relative weight (Multivariate Behavioral Research 35, 2000), which shares out the explained
variance and stays stable when criteria are correlated. It has no sign, and sums to 1 even on noise. So each
criterion's correlation with the target is tested first, and those that would mislead are excluded.

In all `Reviews` and matrices here, the first column is the target, and the rest are the criteria.
"""

from dataclasses import dataclass, replace

import numpy as np

from mccf.data.grouping import group_sums
from mccf.errors import counted
from mccf.evaluation.significance import LEVEL
from mccf.insight.covariance import bootstrap_covariance
from mccf.insight.means import MIN_SAMPLE_SIZE, Estimate, Reviews, are_significant, safe_divide

_PEOPLE_PER_CRITERION = 10
_MIN_ANSWERING_PEOPLE = 20
_MIN_ANSWERED_SHARE = 0.05
_MIN_INVERSE_SLOPE = 0.15  # standardised; large data makes far smaller ones significant
_MIN_EIGENVALUE = 1e-6


@dataclass(frozen=True, eq=False)
class Drivers:
    """The result of a key-driver analysis. Arrays have an entry per criterion.

    An excluded criterion has a reason, and NaN for its importance and gain.
    """

    exclusion_reasons: list[str]  # "" for a criterion that is weighed
    correlation: np.ndarray
    is_linked: np.ndarray  # it goes with the target significantly, allowing for the number of criteria
    is_inverse: np.ndarray  # it goes against the target significantly
    importance: np.ndarray  # the relative weights, as shares that sum to 1
    importance_low: np.ndarray
    importance_high: np.ndarray
    importance_draws: np.ndarray  # a row per bootstrap draw
    gain: Estimate  # the regression slope: the rise in the target for one point more
    explained: float = np.nan  # R squared
    explained_low: float = np.nan
    explained_high: float = np.nan

    @classmethod
    def unknown(cls, n_criteria: int) -> "Drivers":
        """Return the result for reviews from which nothing can be estimated."""
        blank = np.full(n_criteria, np.nan)
        never = np.zeros(n_criteria, bool)
        return cls(
            exclusion_reasons=[""] * n_criteria,
            correlation=blank,
            is_linked=never,
            is_inverse=never,
            importance=blank,
            importance_low=blank,
            importance_high=blank,
            importance_draws=blank[None],
            gain=Estimate(blank, blank, blank),
        )

    @property
    def are_known(self) -> bool:
        """Whether anything could be estimated."""
        return not np.isnan(self.correlation).all()


def people_needed(n_criteria: int) -> int:
    """Return the fewest people from whom this many criteria can be weighed at all."""
    return MIN_SAMPLE_SIZE + n_criteria


def is_ample_for_drivers(reviews: Reviews) -> bool:
    """Return whether these reviews are enough for drivers of their own, where a wider group's could be used."""
    n_criteria = reviews.n_columns - 1
    return _usable_rows(reviews).n_people >= _PEOPLE_PER_CRITERION * n_criteria


def find_drivers(reviews: Reviews, is_outcome: np.ndarray) -> Drivers:
    """Estimate each criterion's importance and gain. `is_outcome` marks the criteria that are no drivers."""
    reviews = _usable_rows(reviews)
    reasons = _exclusion_reasons(reviews, is_outcome)
    unknown = replace(Drivers.unknown(len(is_outcome)), exclusion_reasons=reasons)
    is_usable = np.array([not reason for reason in reasons], bool)
    if not is_usable.any() or reviews.n_people < people_needed(is_usable.sum()):
        return unknown
    varies = np.fmax.reduce(reviews.values) > np.fmin.reduce(reviews.values)
    if not varies[0]:
        return unknown
    is_constant = is_usable & ~varies[1:]
    is_usable &= varies[1:]

    standardised, deviations = _standardise(reviews, _target_and(is_usable))
    correlations = _correlations_with_target(standardised)
    is_significant = are_significant(correlations.p_value)
    is_inverse = is_significant & (correlations.value < 0)
    fit = _fit(standardised, ~is_inverse)
    # One can also go against the target only once the others are known, as the queue at a good restaurant does.
    is_suppressor = are_significant(fit.gain.p_value) & (fit.gain.value < -_MIN_INVERSE_SLOPE)
    if is_suppressor.any():
        is_inverse |= is_suppressor
        fit = _fit(standardised, ~is_inverse)

    for position in np.flatnonzero(is_usable)[is_inverse]:
        reasons[position] = "Inverse: a lower score goes with a higher rating."
    for position in np.flatnonzero(is_constant):
        reasons[position] = "Everyone gave the same answer."

    per_point = deviations[0] / deviations[1:]
    gain = Estimate(fit.gain.value * per_point, fit.gain.standard_error * per_point, fit.gain.dof)

    # A criterion that may be uncorrelated may have no share, and one with no correlated rival may have it all.
    is_correlated = (correlations.p_value < LEVEL) & ~is_inverse
    correlated_rivals = is_correlated.sum() - is_correlated
    importance_low = np.where(~is_correlated & ~is_inverse, 0, fit.importance_low)
    importance_high = np.where((correlated_rivals == 0) & ~is_inverse, 1, fit.importance_high)

    zero_if_constant = np.where(is_constant, 0, np.nan)
    return replace(
        fit,
        exclusion_reasons=reasons,
        correlation=_scatter(correlations.value, is_usable, zero_if_constant),
        is_linked=_scatter(is_significant & ~is_inverse, is_usable, False),
        is_inverse=_scatter(is_inverse, is_usable, False),
        importance=_scatter(fit.importance, is_usable, zero_if_constant),
        importance_low=_scatter(importance_low, is_usable, zero_if_constant),
        importance_high=_scatter(importance_high, is_usable, zero_if_constant),
        importance_draws=_scatter(fit.importance_draws, is_usable),
        gain=gain.apply(lambda array: _scatter(array, is_usable)),
    )


def relative_weights(correlations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return Johnson's relative weights and the standardised slopes, for a stack of correlation matrices."""
    among_criteria = correlations[..., 1:, 1:]
    with_target = correlations[..., 1:, :1]
    eigenvalues, eigenvectors = np.linalg.eigh(among_criteria)
    roots = np.sqrt(np.maximum(eigenvalues, _MIN_EIGENVALUE))[..., None, :]
    transposed = eigenvectors.swapaxes(-1, -2)
    # The matrix's square root holds the criteria's loadings on the orthogonal variables that are closest to them.
    loadings = (eigenvectors * roots) @ transposed
    inverse_loadings = (eigenvectors / roots) @ transposed
    orthogonal_slopes = inverse_loadings @ with_target
    weights = loadings**2 @ orthogonal_slopes**2
    slopes = inverse_loadings @ orthogonal_slopes
    return weights[..., 0], slopes[..., 0]


def _usable_rows(reviews: Reviews) -> Reviews:
    """Return the reviews that give the target and at least one criterion."""
    is_answered = ~np.isnan(reviews.values)
    is_usable = is_answered[:, 0] & is_answered[:, 1:].any(axis=1)
    return reviews if is_usable.all() else reviews.take(is_usable)


def _target_and(is_chosen: np.ndarray) -> list[int]:
    """Return the column positions of the target and of the criteria in a mask."""
    return [0, *(1 + np.flatnonzero(is_chosen))]


def _standardise(reviews: Reviews, columns: list[int]) -> tuple[Reviews, np.ndarray]:
    """Return some columns as z-scores, and their standard deviations."""
    values = reviews.values[:, columns]
    deviations = np.nanstd(values, axis=0)
    z_scores = (values - np.nanmean(values, axis=0)) / deviations
    return Reviews(z_scores, reviews.users, np.ones(len(columns))), deviations


def _count_answering_people(reviews: Reviews, is_answered: np.ndarray) -> np.ndarray:
    answers_by_person = group_sums(is_answered, reviews.person_codes, reviews.n_people)
    return np.count_nonzero(answers_by_person, axis=0)


def _exclusion_reasons(reviews: Reviews, is_outcome: np.ndarray) -> list[str]:
    """Say for each criterion why it can't be weighed, or "" if it can."""
    is_answered = ~np.isnan(reviews.values[:, 1:])
    answers = is_answered.sum(axis=0)
    people = _count_answering_people(reviews, is_answered)
    min_people = min(_MIN_ANSWERING_PEOPLE, 0.75 * reviews.n_people)
    is_sparse = (people < min_people) | (answers < _MIN_ANSWERED_SHARE * len(reviews))
    reasons = []
    for position, count in enumerate(answers):
        if is_outcome[position]:
            reasons.append("An outcome: it follows from the rating, and is nothing to fix.")
        elif is_sparse[position]:
            reasons.append(f"Too few answers to weigh: {count:,} in {counted(len(reviews), 'review')}.")
        else:
            reasons.append("")
    return reasons


def _correlations_with_target(standardised: Reviews) -> Estimate:
    """Return each criterion's correlation with the target, over the reviews that have both."""
    is_answered = ~np.isnan(standardised.values[:, 1:])
    answers = is_answered.sum(axis=0)
    scores = np.where(is_answered, standardised.values[:, 1:], 0)

    # For each criterion, the target is standardised again over the reviews that answer it.
    target = standardised.values[:, :1]
    target_means = target.T @ is_answered / answers
    target = (target - target_means) * is_answered
    target_deviations = np.sqrt((target**2).sum(axis=0) / answers)
    target *= np.nan_to_num(safe_divide(1, target_deviations))
    correlation = (scores * target).sum(axis=0) / answers

    # Pearson's test, widened by how much one person's reviews agree.
    influence = scores * (target - correlation * scores)
    influence_by_person = group_sums(influence, standardised.person_codes, standardised.n_people)
    clustered_variance = (influence_by_person**2).sum(axis=0)
    independent_variance = (influence**2).sum(axis=0)
    design_effect = np.fmax(safe_divide(clustered_variance, independent_variance), 1)
    unexplained = np.maximum(1 - correlation**2, 1e-12)
    standard_error = np.sqrt(design_effect * unexplained / (answers - 2))
    people = _count_answering_people(standardised, is_answered)
    return Estimate(correlation, standard_error, people - 2.0)


def _fit(standardised: Reviews, is_included: np.ndarray) -> Drivers:
    """Estimate the importances and standardised gains of some criteria, as if there were no others."""
    unknown = Drivers.unknown(len(is_included))
    n_criteria = int(is_included.sum())
    if not n_criteria:
        return unknown
    reviews = standardised.select_columns(_target_and(is_included))
    covariance, errors = bootstrap_covariance(reviews, _statistics)
    values = _statistics(covariance)
    standard_errors = np.maximum(errors.std(axis=0, ddof=1), 1e-9)
    dof = np.full(len(values), reviews.n_people - n_criteria - 1.0)
    statistics = Estimate(values, standard_errors, dof)
    angles = statistics.take(slice(n_criteria))
    slopes = statistics.take(slice(n_criteria, 2 * n_criteria))
    explained_angle = statistics.take([-1])

    # Any criterion explains a little by chance. The intervals allow for that, and the figures are the usual ones.
    explained = _from_angle(explained_angle.value).item()
    chance_share = (1 - explained) / (len(reviews) - n_criteria - 1)
    explained_low = _from_angle(explained_angle.low).item() - n_criteria * chance_share
    explained_high = _from_angle(explained_angle.high).item() - n_criteria * chance_share

    importance = _from_angle(angles.value)
    beyond_chance = np.maximum(importance * explained - chance_share, 0)
    adjusted_angles = _to_angle(beyond_chance / max(beyond_chance.sum(), 1e-12))
    low_angles = np.minimum(angles.value, adjusted_angles) - angles.margin
    high_angles = np.maximum(angles.value, adjusted_angles) + angles.margin
    drawn_angles = angles.value + errors[:, :n_criteria]

    # The bootstrap can't see the error of a slope that rests on a few unusual answers. The least-squares formula can.
    precision = np.linalg.inv(covariance[1:, 1:] + _MIN_EIGENVALUE * np.eye(n_criteria))
    least_squares_error = np.sqrt(chance_share * precision.diagonal())
    slopes = replace(slopes, standard_error=np.maximum(slopes.standard_error, least_squares_error))

    return replace(
        unknown,
        importance=_scatter(importance, is_included),
        importance_low=_scatter(_from_angle(low_angles), is_included),
        importance_high=_scatter(_from_angle(high_angles), is_included),
        importance_draws=_scatter(_from_angle(drawn_angles), is_included),
        gain=slopes.apply(lambda array: _scatter(array, is_included)),
        explained=explained,
        explained_low=max(explained_low, 0.0),
        explained_high=max(explained_high, explained),
    )


def _statistics(covariance: np.ndarray) -> np.ndarray:
    """Return in one row the importances as angles, the slopes, and R squared as an angle."""
    variances = np.diagonal(covariance, axis1=-2, axis2=-1)
    deviations = np.sqrt(np.maximum(variances, 1e-12))
    correlations = covariance / deviations[..., :, None] / deviations[..., None, :]
    weights, standardised_slopes = relative_weights(correlations)
    slopes = standardised_slopes * deviations[..., :1] / deviations[..., 1:]
    explained = weights.sum(axis=-1, keepdims=True)
    importance = weights / np.maximum(explained, 1e-12)
    return np.concatenate([_to_angle(importance), slopes, _to_angle(explained)], axis=-1)


def _to_angle(share: np.ndarray) -> np.ndarray:
    """Apply the arcsine transform. A share's errors are skewed near 0 and 1, and its angle's far less so."""
    return np.arcsin(np.sqrt(np.clip(share, 0, 1)))


def _from_angle(angle: np.ndarray) -> np.ndarray:
    """Undo the arcsine transform."""
    return np.sin(np.clip(angle, 0, np.pi / 2)) ** 2


def _scatter(values: np.ndarray, mask: np.ndarray, fill: np.ndarray | float = np.nan) -> np.ndarray:
    """Spread the last axis of `values` over the places where the mask is true, with `fill` in the others."""
    shape = (*values.shape[:-1], len(mask))
    result = np.full(shape, fill, values.dtype)
    result[..., mask] = values
    return result
