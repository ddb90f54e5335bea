"""The callbacks through which a fit reports progress and reuses work, whoever started it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mccf.storage.files import Arrays

Curves = dict[str, list[tuple[float, float]]]  # network -> (training loss, validation loss) for each epoch
Artifact = tuple[dict[str, Any], Arrays]  # the header and the arrays of a stored file


@dataclass(frozen=True)
class Progress:
    """A report of how far a fit has come."""

    fraction: float
    stage: str = ""
    curves: Curves = field(default_factory=dict)
    restarts: int = 0
    extra: dict[str, Any] = field(default_factory=dict)  # anything else worth showing on the way


@dataclass(frozen=True)
class Context:
    """The link from a fit to its caller. The default ignores progress and reuses nothing.

    Attributes
    ----------
    report
        Receives the fit's progress. It may raise, to cancel the fit.
    reuse
        `reuse(description, compute)` returns `compute()`, or else the part that another fit on the same rows has
        computed from the same description. If that names a "method", fits of other methods can share the part too.
    is_screened
        Whether the attributes that are made from ratings have been removed already.
    """

    report: Callable[[Progress], None] = lambda progress: None
    reuse: Callable[[dict[str, Any], Callable[[], Artifact]], Artifact] = lambda description, compute: compute()
    is_screened: bool = False
