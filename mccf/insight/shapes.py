"""Tell must-haves from delighters, by penalty and reward contrasts (Brandt, 1987).

The target is fitted on each criterion alone, with one slope below the middle of its scale and one above. A
must-have costs more when it is low than it earns when it is high, and a delighter does the opposite.
"""

from dataclasses import replace

import numpy as np

from mccf.data.grouping import group_sums
from mccf.insight.links import count_answering_people
from mccf.insight.means import Estimate, Reviews, are_significant
from mccf.insight.mixes import centred, repeat_share

_MIN_PEOPLE_A_SIDE = 20
_SAMPLED_ROWS = 20_000
# How far the two slopes differ, as a share of their sum.
_MIN_BEND = 1 / 3  # one slope is twice the other
_MAX_LINEAR_BEND = 0.4


def find_shapes(reviews: Reviews, strata: np.ndarray | None, midpoints: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Return each criterion's shape, or "" where the data can't tell. The target is the first column.

    `links` are 1 where more is better, -1 where less is, and 0 for a criterion that isn't linked to the target.
    """
    is_sampled = reviews.sample_mask(_SAMPLED_ROWS)
    reviews = reviews.take(is_sampled)
    groups = np.zeros(len(reviews), int) if strata is None else strata[is_sampled]
    all_scores = (reviews.values[:, 1:] - midpoints) * links
    people = [count_answering_people(reviews, side) for side in (all_scores < 0, all_scores > 0)]
    tested = np.flatnonzero(np.minimum(*people) >= _MIN_PEOPLE_A_SIDE)
    shapes = np.full(len(links), "", object)
    if not len(tested):
        return shapes

    fits = []
    for scores in all_scores.T[tested]:
        # With coefficients a and b for the last two columns, the slope is a + b above the middle and a - b below it.
        values = np.array([reviews.values[:, 0], scores, np.abs(scores)]).T
        is_answered = ~np.isnan(scores)
        design = replace(reviews, values=values, spans=np.ones(3)).take(is_answered)
        fits.append(_regress(centred(design, groups[is_answered]), repeat_share(groups[is_answered])))
    slope, bend = (Estimate.stack(fits).take((slice(None), column)) for column in (0, 1))

    is_bent = are_significant(bend.p_value) & (np.abs(bend.value) >= _MIN_BEND * slope.value) & (slope.value > 0)
    is_straight = np.abs(bend.value) + bend.margin <= _MAX_LINEAR_BEND * slope.value
    conditions = [is_bent & (bend.value < 0), is_bent, is_straight]
    shapes[tested] = np.select(conditions, ["must-have", "delighter", "linear"], "")
    return shapes


def _regress(deviations: Reviews, dof_share: float) -> Estimate:
    """Regress the first column on the others, with errors clustered by person."""
    target, design = deviations.values[:, 0], deviations.values[:, 1:]
    weighted = design * deviations.row_weights[:, None]
    inverse = np.linalg.pinv(weighted.T @ design, hermitian=True)
    slopes = inverse @ (target @ weighted)
    scores = weighted * (target - design @ slopes)[:, None]
    influence = group_sums(scores, deviations.person_codes, deviations.n_people) @ inverse
    people = deviations.n_people * deviations.efficiency
    dof = max(people * dof_share - len(slopes), 1)
    standard_error = np.sqrt((influence**2).sum(axis=0) * people / dof)
    return Estimate(slopes, np.maximum(standard_error, 1e-12), np.full(len(slopes), dof))
