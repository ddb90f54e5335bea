"""Key-driver analysis: which criteria go with the target, and how much.

Importance is Johnson's relative weight (Multivariate Behavioral Research 35, 2000), which shares out the explained
variance and stays stable when criteria are correlated. It has no sign, and sums to 1 even on noise. So each
criterion's correlation with the target is tested too, which also gives its direction.

With several items, each answer counts as a deviation from its item's mean. Otherwise a criterion would seem to matter
if it only told good items from bad ones.

In all `Reviews` and matrices here, the first column is the target, and the rest are the criteria.
"""

from dataclasses import dataclass, replace

import numpy as np

from mccf.errors import counted
from mccf.evaluation.significance import LEVEL
from mccf.insight.covariance import bootstrap_covariance
from mccf.insight.links import count_answering_people, find_links
from mccf.insight.means import LARGE_GROUP, MIN_SAMPLE_SIZE, Estimate, Reviews, are_significant
from mccf.insight.mixes import can_compare_within, centred, repeat_share, stratum_means
from mccf.insight.shapes import find_shapes
from mccf.machine import one_blas_thread

WITHIN_ITEMS = "within"
ACROSS_ITEMS = "across"
_PEOPLE_PER_CRITERION = 10
_MIN_ANSWERING_PEOPLE = 20
_MIN_ANSWERED_SHARE = 0.05
_SAMPLED_ROWS = 200_000  # at least, of a large group
_MIN_EIGENVALUE = 1e-6


@dataclass(frozen=True, eq=False)
class Drivers:
    """The result of a key-driver analysis. Arrays have an entry per criterion.

    An excluded criterion has a reason, and NaN for its importance and gain.
    """

    exclusion_reasons: list[str]  # "" for a criterion that is weighed
    correlation: np.ndarray
    is_linked: np.ndarray  # it is significantly correlated with the target, allowing for the number of criteria
    is_inverse: np.ndarray  # it is linked, and less of it is better
    importance: np.ndarray  # the relative weights, as shares that sum to 1
    importance_low: np.ndarray
    importance_high: np.ndarray
    importance_draws: np.ndarray  # a row per bootstrap draw
    gain: Estimate  # the regression slope: the rise in the target for one point more
    shape: np.ndarray  # "must-have", "delighter", "linear", or "" where the data can't tell
    explained: float = np.nan  # R squared
    explained_low: float = np.nan
    explained_high: float = np.nan
    basis: str = ""  # with several items: WITHIN_ITEMS, or ACROSS_ITEMS where each has too few reviews
    sampled_reviews: int = 0  # if they are fewer than all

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
            shape=np.full(n_criteria, "", object),
        )

    @property
    def direction(self) -> np.ndarray:
        """1 where more of a criterion is better, and -1 where less is."""
        return np.where(self.is_inverse, -1, 1)

    @property
    def benefit(self) -> Estimate:
        """The rise in the target for one point in the better direction."""
        return replace(self.gain, value=self.gain.value * self.direction)

    @property
    def are_known(self) -> bool:
        """Whether anything could be estimated."""
        return not np.isnan(self.correlation).all()


def people_needed(n_criteria: int) -> int:
    """Return the fewest people from whom this many criteria can be weighed at all."""
    return MIN_SAMPLE_SIZE + n_criteria


def is_ample_for_drivers(reviews: Reviews) -> bool:
    """Return whether these reviews are enough for drivers of their own, where a wider group's could be used."""
    needed = _PEOPLE_PER_CRITERION * (reviews.n_columns - 1)
    first_rows = reviews.take(np.arange(min(len(reviews), _SAMPLED_ROWS)))
    return _usable_rows(first_rows).n_people >= needed or _usable_rows(reviews).n_people >= needed


def find_drivers(reviews: Reviews, is_outcome: np.ndarray, midpoints: np.ndarray) -> Drivers:
    """Estimate each criterion's importance, gain and shape.

    `is_outcome` marks the criteria that are no drivers, and `midpoints` are the middles of their scales.
    """
    is_large = len(reviews) > LARGE_GROUP
    everyone = reviews if is_large else _usable_rows(reviews)
    reviews = _usable_rows(reviews.take(reviews.sample_mask(_SAMPLED_ROWS))) if is_large else everyone
    reasons = _exclusion_reasons(reviews, is_outcome)
    unknown = replace(Drivers.unknown(len(is_outcome)), exclusion_reasons=reasons)
    is_usable = np.array([not reason for reason in reasons], bool)
    if not is_usable.any() or reviews.n_people < people_needed(is_usable.sum()):
        return unknown

    basis, dof_share, deviations = _within_items(reviews, everyone, int(is_usable.sum()))
    varies = np.fmax.reduce(deviations.values) - np.fmin.reduce(deviations.values) > 1e-9 * reviews.spans
    if not varies[0]:
        return unknown
    is_constant = is_usable & ~varies[1:]
    is_usable &= varies[1:]
    for position in np.flatnonzero(is_constant):
        reasons[position] = "Everyone gave the same answer" + (" for each item." if basis == WITHIN_ITEMS else ".")

    columns = _target_and(is_usable)
    answers = reviews.select_columns(columns)
    standardised, spreads = _standardise(deviations.select_columns(columns))
    with one_blas_thread():
        correlation, p_value = find_links(standardised, answers, dof_share)
        is_linked = are_significant(p_value)
        is_inverse = is_linked & (correlation < 0)
        fit = _fit(standardised, dof_share)
        strata = reviews.items if basis == WITHIN_ITEMS else None
        shape = find_shapes(answers, strata, midpoints[is_usable], np.sign(correlation) * is_linked)

    per_point = spreads[0] / spreads[1:]
    gain = Estimate(fit.gain.value * per_point, fit.gain.standard_error * per_point, fit.gain.dof)

    # A criterion that may be uncorrelated may have no share, and one with no correlated rival may have it all.
    is_correlated = p_value < LEVEL
    correlated_rivals = is_correlated.sum() - is_correlated
    importance_low = np.where(is_correlated, fit.importance_low, 0)
    importance_high = np.where(correlated_rivals == 0, 1, fit.importance_high)

    zero_if_constant = np.where(is_constant, 0, np.nan)
    return replace(
        fit,
        exclusion_reasons=reasons,
        correlation=_scatter(correlation, is_usable, zero_if_constant),
        is_linked=_scatter(is_linked, is_usable, False),
        is_inverse=_scatter(is_inverse, is_usable, False),
        importance=_scatter(fit.importance, is_usable, zero_if_constant),
        importance_low=_scatter(importance_low, is_usable, zero_if_constant),
        importance_high=_scatter(importance_high, is_usable, zero_if_constant),
        importance_draws=_scatter(fit.importance_draws, is_usable),
        gain=gain.apply(lambda array: _scatter(array, is_usable)),
        shape=_scatter(shape, is_usable, ""),
        basis=basis,
        sampled_reviews=len(reviews) if is_large else 0,
    )


def _within_items(reviews: Reviews, everyone: Reviews, n_criteria: int) -> tuple[str, float, Reviews]:
    """Centre the answers on their items' means in `everyone`, if the items have enough reviews for that.

    Return the basis of the comparison, the share of the degrees of freedom that is left, and the answers.
    """
    if everyone.items is None or reviews.items is None or not np.ptp(everyone.items):
        return "", 1.0, reviews
    dof_share = repeat_share(everyone.items)
    if can_compare_within(everyone.items) and dof_share * reviews.n_people >= people_needed(n_criteria):
        deviations = centred(reviews, reviews.items, stratum_means(everyone, everyone.items))
        if np.nanmax(np.abs(deviations.values[:, 0])) > 1e-9 * reviews.spans[0]:
            return WITHIN_ITEMS, dof_share, deviations
    return ACROSS_ITEMS, 1.0, reviews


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


def _standardise(reviews: Reviews) -> tuple[Reviews, np.ndarray]:
    """Return the columns as z-scores, and their standard deviations."""
    one_group = np.zeros(len(reviews), int)
    deviations = reviews.values - reviews.sums_by(one_group, 1).means
    spreads = np.sqrt(replace(reviews, values=deviations**2).sums_by(one_group, 1).means[0])
    return Reviews(deviations / spreads, reviews.users, np.ones(len(spreads)), weights=reviews.weights), spreads


def _exclusion_reasons(reviews: Reviews, is_outcome: np.ndarray) -> list[str]:
    """Say for each criterion why it can't be weighed, or "" if it can."""
    is_answered = ~np.isnan(reviews.values[:, 1:])
    answers = is_answered.sum(axis=0)
    people = count_answering_people(reviews, is_answered)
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


def _fit(reviews: Reviews, dof_share: float) -> Drivers:
    """Estimate the importances and gains from standardised answers."""
    n_criteria = reviews.n_columns - 1
    unknown = Drivers.unknown(n_criteria)
    if not n_criteria:
        return unknown
    covariance, errors = bootstrap_covariance(reviews, _statistics)
    errors /= np.sqrt(dof_share)
    effective_share = reviews.efficiency * dof_share
    values = _statistics(covariance)
    standard_errors = np.maximum(errors.std(axis=0, ddof=1), 1e-9)
    dof = np.full(len(values), max(reviews.n_people * effective_share - n_criteria - 1, 1.0))
    statistics = Estimate(values, standard_errors, dof)
    angles = statistics.take(slice(n_criteria))
    slopes = statistics.take(slice(n_criteria, 2 * n_criteria))
    explained_angle = statistics.take([-1])

    # Any criterion explains a little by chance. The intervals allow for that, and the figures are the usual ones.
    explained = _from_angle(explained_angle.value).item()
    chance_share = (1 - explained) / max(len(reviews) * effective_share - n_criteria - 1, 1)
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
        importance=importance,
        importance_low=_from_angle(low_angles),
        importance_high=_from_angle(high_angles),
        importance_draws=_from_angle(drawn_angles),
        gain=slopes,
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


def _scatter(values: np.ndarray, mask: np.ndarray, fill: np.ndarray | float | str = np.nan) -> np.ndarray:
    """Spread the last axis of `values` over the places where the mask is true, with `fill` in the others."""
    shape = (*values.shape[:-1], len(mask))
    result = np.full(shape, fill, values.dtype)
    result[..., mask] = values
    return result
