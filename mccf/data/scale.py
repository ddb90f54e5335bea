"""A rating scale, and what follows from it."""

from typing import NamedTuple

import numpy as np


class Scale(NamedTuple):
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def default_threshold(self) -> float:
        """4 on five stars, and three quarters of the way up any other scale."""
        return 4.0 if self.high == 5 and 0 <= self.low <= 1 else self.low + 0.75 * self.span

    def thresholds(self) -> list[float]:
        """Round thresholds along the scale, the default among them, few enough to chart."""
        steps = [size * 10.0**power for power in range(-3, 12) for size in (1, 2, 2.5, 5)]
        step = next((step for step in steps if self.span / step <= 12), self.span / 10)
        multiples = np.arange(np.floor(self.low / step) + 1, np.floor(self.high / step) + 1)
        return sorted({*np.round(multiples * step, 6).tolist(), self.default_threshold})


FIVE_STARS = Scale(1.0, 5.0)


def to_stars(values: np.ndarray, scales: Scale | list[Scale]) -> np.ndarray:
    """Map ratings onto 1 to 5. A list gives each column its own scale."""
    low, high = np.reshape(scales, (-1, 2)).T
    return 1 + (values - low) * (4 / (high - low))


def from_stars(stars: np.ndarray, scales: Scale | list[Scale]) -> np.ndarray:
    low, high = np.reshape(scales, (-1, 2)).T
    return low + (stars - 1) * ((high - low) / 4)
