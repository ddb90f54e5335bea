"""A rating scale, and what follows from it."""

import math
from typing import NamedTuple

import numpy as np

LARGEST_RATING = 10**9
_FINEST_SPAN = 1e-3
SCALE_LIMITS = (
    f"A scale lies within {LARGEST_RATING:,} of 0, and spans at least {_FINEST_SPAN:g} "
    "and at least a thousandth of its larger end."
)


class Scale(NamedTuple):
    """The lowest and the highest possible rating."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def is_workable(self) -> bool:
        """Whether 32-bit floats, in which models compute, can square its ratings and tell them apart."""
        magnitude = max(abs(self.low), abs(self.high), 1)
        return magnitude <= LARGEST_RATING and self.span >= _FINEST_SPAN * magnitude

    @property
    def default_threshold(self) -> float:
        """The least relevant rating: 4 on five stars, and three quarters of the way up any other scale."""
        is_five_stars = self.high == 5 and 0 <= self.low <= 1
        return 4.0 if is_five_stars else self.low + 0.75 * self.span

    @property
    def threshold_step(self) -> float:
        """A slider's step, by which it can reach the default threshold."""
        distance = self.default_threshold - self.low
        for step in (5, 1, 0.5, 0.25, 0.05):
            lands_on_the_default = round(distance / step, 9) % 1 == 0
            if lands_on_the_default and 8 * step <= self.span <= 100:
                return float(step)
        return self.span / 20

    def mirror(self, ratings: np.ndarray) -> np.ndarray:
        """Turn ratings round, so that the lowest becomes the highest."""
        return self.low + self.high - ratings

    def stretch(self, ratings: np.ndarray, onto: "Scale") -> np.ndarray:
        """Map ratings from this scale onto another, end to end."""
        return onto.low + (ratings - self.low) * (onto.span / self.span)

    def thresholds(self) -> list[float]:
        """Return round thresholds along the scale, the default among them, few enough to chart."""
        steps = [size * 10.0**power for power in range(-3, 12) for size in (1, 2, 2.5, 5)]
        step = next((step for step in steps if self.span / step <= 12), self.span / 10)
        multiples = np.arange(np.floor(self.low / step) + 1, np.floor(self.high / step) + 1)
        return sorted({*np.round(multiples * step, 6).tolist(), self.default_threshold})


FIVE_STARS = Scale(1.0, 5.0)


def usual_scale(least: float, most: float, most_is_common: bool = False) -> Scale:
    """Return the usual scale that holds ratings from `least` to `most`.

    >>> str(usual_scale(2, 4)), str(usual_scale(1, 4, most_is_common=True)), str(usual_scale(12, 97))
    ('1 to 5', '1 to 4', '0 to 100')
    """
    high = float(math.ceil(max(-least, most)))
    if least < 0:
        return Scale(-high, high)
    top_is_reached = most_is_common and least < most == high
    if 20 < high < 100:
        high = 100.0
    elif not top_is_reached and high in (8, 9):
        high = 10.0
    elif not top_is_reached and high < 5 and not (least < 1 and high in (1, 2)):
        high = 5.0
    if least in (0.5, 1) and high > 1:
        return Scale(float(least), high)
    return Scale(1.0 if least > 1 and high <= 20 else 0.0, high)


def to_stars(values: np.ndarray, scales: Scale | list[Scale]) -> np.ndarray:
    """Map ratings onto 1 to 5. A list gives each column its own scale."""
    low, high = np.reshape(scales, (-1, 2)).T
    return 1 + (values - low) * (4 / (high - low))


def from_stars(stars: np.ndarray, scales: Scale | list[Scale]) -> np.ndarray:
    """Map ratings from 1 to 5 back onto their scales."""
    low, high = np.reshape(scales, (-1, 2)).T
    return low + (stars - 1) * ((high - low) / 4)
