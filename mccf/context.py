"""How a fit talks to whoever started it, without knowing who that is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mccf.storage.files import Arrays

Curves = dict[str, list[tuple[float, float]]]  # network -> (training loss, validation loss) for each epoch
Artifact = tuple[dict[str, Any], Arrays]


@dataclass(frozen=True)
class Progress:
    fraction: float
    stage: str = ""
    curves: Curves = field(default_factory=dict)
    restarts: int = 0
    extra: dict[str, Any] = field(default_factory=dict)  # anything else worth showing on the way


@dataclass(frozen=True)
class Context:
    """`report` may raise, to cancel the fit.

    `reuse(description, compute)` may answer with a part that another fit on the same rows has
    computed from the same description. `is_screened` says that attributes which are made from ratings have
    been removed already.
    """

    report: Callable[[Progress], None] = lambda progress: None
    reuse: Callable[[dict[str, Any], Callable[[], Artifact]], Artifact] = lambda description, compute: compute()
    is_screened: bool = False
