"""The options under which predictions are scored."""

import sys
from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import lru_cache
from numbers import Real

from mccf.errors import MccfError, check_choice, whole_number

PROTOCOLS = ("standard", "paper")


@dataclass(frozen=True)
class EvalConfig:
    """The list length, relevance threshold and protocol of a table. No job knows of them."""

    k: int = 10
    threshold: float = 4.0
    protocol: str = "standard"
    min_items: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", whole_number("k", self.k, 1))
        object.__setattr__(self, "min_items", whole_number("min_items", self.min_items, 1))
        check_choice("protocol", self.protocol, PROTOCOLS)
        if not isinstance(self.threshold, Real) or not abs(self.threshold) <= sys.float_info.max:
            raise MccfError(f"The threshold must be a number, not {self.threshold!r}.")
        object.__setattr__(self, "threshold", float(self.threshold))

    def __str__(self) -> str:
        *first_ks, last_k = map(str, self.ks)
        ks = f"{', '.join(first_ks)} and {last_k}" if first_ks else last_k
        text = f"K = {ks}, threshold {self.threshold:g}, {self.protocol} protocol"
        if self.min_items > 1:
            text += f", users with at least {self.min_items} test items"
        return text

    @property
    def ks(self) -> tuple[int, ...]:
        """Every K that a table shows."""
        return (self.k,)

    def keeping(self, options: Collection[str]) -> "EvalConfig":
        """Return a copy with all other options at their defaults, so that equivalent views are equal."""
        return _keeping(self, tuple(options))


OPTIONS = tuple(field.name for field in fields(EvalConfig))


@lru_cache(1024)
def _keeping(config: EvalConfig, options: tuple[str, ...]) -> EvalConfig:
    return EvalConfig(**{option: getattr(config, option) for option in options})
