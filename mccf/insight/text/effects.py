"""How much lower or higher the reviews that raise a theme are rated, allowing for their length."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from mccf.insight.means import Estimate, Reviews, count_people, ratio

_FEWEST_ON_A_SIDE = 5  # people


def find_effects(ratings: Reviews, lengths: np.ndarray, mentions: Iterable[np.ndarray]) -> Estimate:
    """A regression for each theme, of the one column of `ratings` on the mention and a curve in the log length.

    Unhappy people write more, and so raise every theme more often.
    """
    is_rated = ~np.isnan(ratings.values[:, 0])
    ratings = ratings.take(is_rated)
    curve = _curve(np.log(lengths[is_rated]))
    target = ratings.values[:, 0] - ratings.values[:, 0] @ curve.T @ curve
    found = [_effect(ratings, target, curve, own[is_rated]) for own in mentions]
    return Estimate(*np.reshape(found, (-1, 3)).T)


def word_gaps(ratings: np.ndarray, lengths: np.ndarray, by_word: sparse.csc_array) -> Estimate:
    """The same regression for thousands of words at once, with the textbook's errors."""
    curve = _curve(np.log(lengths))
    target = ratings - ratings @ curve.T @ curve
    counts = by_word.sum(axis=0)
    sizes = counts - ((curve @ by_word) ** 2).sum(axis=0)
    return Estimate(ratio(target @ by_word, sizes), np.sqrt(ratio(target.var(), sizes)), counts.astype(float))


def _curve(values: np.ndarray) -> np.ndarray:
    """Orthonormal rows that span the cubics in these values."""
    if not len(values):
        return np.zeros((0, 0))
    powers = np.vander(values - values.mean(), 4).T
    sizes, directions = np.linalg.eigh(powers @ powers.T)
    wanted = sizes > 1e-9 * sizes[-1]
    return (directions[:, wanted] / np.sqrt(sizes[wanted])).T @ powers


def _effect(ratings: Reviews, target: np.ndarray, curve: np.ndarray, raises: np.ndarray) -> tuple[float, float, float]:
    people = min(count_people(ratings.users[side]) for side in (raises, ~raises))
    mention = raises - curve @ raises @ curve
    size = mention @ mention
    if people < _FEWEST_ON_A_SIDE or not ratings.gate.passes(people) or size < 1e-6:
        return np.nan, np.nan, np.nan
    effect = mention @ target / size
    residuals = target - effect * mention
    by_person = np.bincount(ratings.persons, mention * residuals)
    robust = by_person @ by_person / size**2 * people / (people - 1)
    # A handful of reviews can agree by luck, so the error is never less than everyone's spread gives.
    textbook = residuals @ residuals / (len(target) - len(curve) - 1) / size
    return effect, np.sqrt(max(robust, textbook, 1e-18)), people - 1.0
