"""Which criteria go with the target, and how much: a key-driver analysis.

Importance is Johnson's relative weight (Multivariate Behavioral Research 35, 2000), which shares out the explained
variance and stays stable when criteria are correlated. It has no sign, and sums to 1 even on noise. So each
criterion's link is tested first, and those that would mislead are set apart.
"""

from dataclasses import dataclass, replace

import numpy as np

from mccf.data.grouping import group_sums
from mccf.errors import counted
from mccf.evaluation.significance import LEVEL
from mccf.insight.covariance import resample
from mccf.insight.means import FEWEST_PEOPLE, Estimate, Reviews, are_clear, ratio

PEOPLE_PER_CRITERION = 10  # for drivers that are worth having when others can be borrowed
_FEWEST_ANSWERS = 20
_LEAST_ANSWERED = 0.05
_LEAST_INVERSE_SLOPE = 0.15  # standardised; large data makes far smaller ones clear
_LEAST_EIGENVALUE = 1e-6


@dataclass(frozen=True, eq=False)
class Drivers:
    """Arrays have an entry a criterion. One that is set apart has a reason, and NaN for its importance and gain."""

    reviews: int
    reasons: list[str]
    correlation: np.ndarray
    is_linked: np.ndarray  # it clearly goes with the target, allowing for the number of criteria
    is_inverse: np.ndarray  # it clearly goes against
    importance: np.ndarray
    importance_low: np.ndarray
    importance_high: np.ndarray
    importance_draws: np.ndarray  # a row a draw
    gain: Estimate  # of the target, for one point more
    explained: tuple[float, float, float]  # the share, and its interval

    @classmethod
    def unknown(cls, count: int, reviews: int = 0) -> "Drivers":
        blank = np.full(count, np.nan)
        never = np.zeros(count, bool)
        gain = Estimate(blank, blank, blank)
        return cls(reviews, [""] * count, blank, never, never, blank, blank, blank, blank[None], gain, (np.nan,) * 3)

    @property
    def are_known(self) -> bool:
        return not np.isnan(self.correlation).all()


def people_needed(criteria: int) -> int:
    return FEWEST_PEOPLE + criteria


def find_drivers(reviews: Reviews, is_outcome: np.ndarray) -> Drivers:
    """The first column of `reviews` is the target, and the rest are the criteria."""
    reviews = answered(reviews)
    count = len(is_outcome)
    reasons = _reasons_to_set_apart(reviews, is_outcome)
    unknown = replace(Drivers.unknown(count, len(reviews)), reasons=reasons)
    usable = np.array([not reason for reason in reasons], bool)
    if not usable.any() or reviews.people < people_needed(usable.sum()):
        return unknown
    varies = np.fmax.reduce(reviews.values) > np.fmin.reduce(reviews.values)
    if not varies[0]:
        return unknown
    is_constant = usable & ~varies[1:]
    usable &= varies[1:]

    columns = [0, *(1 + np.flatnonzero(usable))]
    values = reviews.values[:, columns]
    deviations = np.nanstd(values, axis=0)
    standard = Reviews((values - np.nanmean(values, axis=0)) / deviations, reviews.users, np.ones(len(columns)))
    links = _links(standard)
    is_clear = are_clear(links.p)
    is_inverse = is_clear & (links.value < 0)
    weighed = _weigh(standard, ~is_inverse)
    # One can also go against the target only once the others are known, as the queue at a good restaurant does.
    is_masked = are_clear(weighed.gain.p) & (weighed.gain.value < -_LEAST_INVERSE_SLOPE)
    if is_masked.any():
        is_inverse |= is_masked
        weighed = _weigh(standard, ~is_inverse)

    for position in np.flatnonzero(usable)[is_inverse]:
        reasons[position] = "Inverse: a lower score goes with a higher rating."
    for position in np.flatnonzero(is_constant):
        reasons[position] = "Everyone gave the same answer."
    no_share = np.where(is_constant, 0, np.nan)
    per_point = deviations[0] / deviations[1:]
    gain = (weighed.gain.value * per_point, weighed.gain.error * per_point, weighed.gain.freedom)
    may_be_nothing = ~(links.p < LEVEL) & ~is_inverse
    is_something = ~may_be_nothing & ~is_inverse
    may_be_all = ~is_inverse & (is_something.sum() - is_something == 0)
    return Drivers(
        reviews=len(reviews),
        reasons=reasons,
        correlation=_placed(links.value, usable, no_share),
        is_linked=_placed(is_clear & ~is_inverse, usable, False),
        is_inverse=_placed(is_inverse, usable, False),
        importance=_placed(weighed.importance, usable, no_share),
        importance_low=_placed(np.where(may_be_nothing, 0, weighed.importance_low), usable, no_share),
        importance_high=_placed(np.where(may_be_all, 1, weighed.importance_high), usable, no_share),
        importance_draws=_placed(weighed.importance_draws, usable),
        gain=Estimate(*(_placed(part, usable) for part in gain)),
        explained=weighed.explained,
    )


def answered(reviews: Reviews) -> Reviews:
    """Those with the target and a criterion."""
    is_given = ~np.isnan(reviews.values)
    wanted = is_given[:, 0] & is_given[:, 1:].any(axis=1)
    return reviews if wanted.all() else reviews.take(wanted)


def relative_weights(correlations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each criterion's part of the explained variance, and its standardised slope. The first variable is the target."""
    values, vectors = np.linalg.eigh(correlations[..., 1:, 1:])
    root = np.sqrt(np.maximum(values, _LEAST_EIGENVALUE))[..., None, :]
    loadings = (vectors * root) @ vectors.swapaxes(-1, -2)
    inverse = (vectors / root) @ vectors.swapaxes(-1, -2)
    orthogonal_slopes = inverse @ correlations[..., 1:, :1]
    return (loadings**2 @ orthogonal_slopes**2)[..., 0], (inverse @ orthogonal_slopes)[..., 0]


def _reasons_to_set_apart(reviews: Reviews, is_outcome: np.ndarray) -> list[str]:
    is_given = ~np.isnan(reviews.values[:, 1:])
    people = np.count_nonzero(group_sums(is_given, reviews.persons, reviews.people), axis=0)
    reasons = []
    for answers, own_people, outcome in zip(is_given.sum(axis=0), people, is_outcome, strict=True):
        is_thin = own_people < min(_FEWEST_ANSWERS, 0.75 * reviews.people) or answers < _LEAST_ANSWERED * len(reviews)
        if outcome:
            reasons.append("An outcome: it follows from the rating, and is nothing to fix.")
        elif is_thin:
            reasons.append(f"Too few answers to weigh: {answers:,} in {counted(len(reviews), 'review')}.")
        else:
            reasons.append("")
    return reasons


def _links(standard: Reviews) -> Estimate:
    """Each criterion's correlation with the target, over the reviews that have both."""
    is_given = ~np.isnan(standard.values[:, 1:])
    answers = is_given.sum(axis=0)
    scores = np.where(is_given, standard.values[:, 1:], 0)
    target = standard.values[:, :1]
    target = (target - target.T @ is_given / answers) * is_given
    target *= np.nan_to_num(ratio(1, np.sqrt((target**2).sum(axis=0) / answers)))
    correlation = (scores * target).sum(axis=0) / answers

    # Pearson's test, widened by how much one person's reviews agree.
    parts = scores * (target - correlation * scores)
    by_person = group_sums(parts, standard.persons, standard.people)
    design_effect = np.fmax(ratio((by_person**2).sum(axis=0), (parts**2).sum(axis=0)), 1)
    people = np.count_nonzero(group_sums(is_given, standard.persons, standard.people), axis=0)
    error = np.sqrt(design_effect * np.maximum(1 - correlation**2, 1e-12) / (answers - 2))
    return Estimate(correlation, error, people - 2.0)


def _weigh(standard: Reviews, wanted: np.ndarray) -> Drivers:
    """The importances and standardised gains of the wanted criteria, as if there were no others."""
    unknown = Drivers.unknown(len(wanted))
    count = int(wanted.sum())
    if not count:
        return unknown
    reviews = standard.columns([0, *(1 + np.flatnonzero(wanted))])
    covariance, errors = resample(reviews, _statistics)
    found = _statistics(covariance)
    freedom = np.full(len(found), reviews.people - count - 1.0)
    statistics = Estimate(found, np.maximum(errors.std(axis=0, ddof=1), 1e-9), freedom)
    angles = statistics.take(range(count))
    gain = statistics.take(range(count, 2 * count))
    explained = statistics.take([-1])
    # Any criterion explains a little by luck. The intervals allow for that, and the figures are the usual ones.
    share = _share(explained.value).item()
    luck = (1 - share) / (len(reviews) - count - 1)
    # Resampling can't see the error of a slope that rests on a few unusual answers. The textbook's formula can.
    inverse = np.linalg.inv(covariance[1:, 1:] + _LEAST_EIGENVALUE * np.eye(count))
    gain = replace(gain, error=np.maximum(gain.error, np.sqrt(luck * inverse.diagonal())))
    earned = np.maximum(_share(angles.value) * share - luck, 0)
    adjusted = _angle(earned / max(earned.sum(), 1e-12))
    ends = np.maximum(_share(np.concatenate([explained.low, explained.high])) - count * luck, [0, share])
    return replace(
        unknown,
        importance=_placed(_share(angles.value), wanted),
        importance_low=_placed(_share(np.minimum(angles.value, adjusted) - angles.reach), wanted),
        importance_high=_placed(_share(np.maximum(angles.value, adjusted) + angles.reach), wanted),
        importance_draws=_placed(_share(angles.value + errors[:, :count]), wanted),
        gain=Estimate(*(_placed(part, wanted) for part in (gain.value, gain.error, gain.freedom))),
        explained=(share, float(ends[0]), float(ends[1])),
    )


def _statistics(covariance: np.ndarray) -> np.ndarray:
    """The importances as angles, the slopes, and the explained share as an angle."""
    deviations = np.sqrt(np.maximum(np.diagonal(covariance, axis1=-2, axis2=-1), 1e-12))
    weights, slopes = relative_weights(covariance / deviations[..., :, None] / deviations[..., None, :])
    explained = weights.sum(axis=-1, keepdims=True)
    shares = weights / np.maximum(explained, 1e-12)
    return np.concatenate([_angle(shares), slopes * deviations[..., :1] / deviations[..., 1:], _angle(explained)], -1)


def _angle(share: np.ndarray) -> np.ndarray:
    """A share's errors are skewed near 0 and 1, and those of this angle far less so."""
    return np.arcsin(np.sqrt(np.clip(share, 0, 1)))


def _share(angle: np.ndarray) -> np.ndarray:
    return np.sin(np.clip(angle, 0, np.pi / 2)) ** 2


def _placed(values: np.ndarray, places: np.ndarray, elsewhere: np.ndarray | float = np.nan) -> np.ndarray:
    whole = np.full((*values.shape[:-1], len(places)), elsewhere, values.dtype)
    whole[..., places] = values
    return whole
