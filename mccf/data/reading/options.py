"""What a user can say about how to read a file."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mccf.data.ids import as_text
from mccf.data.scale import Scale
from mccf.errors import MccfError, check_choice

NO_COLUMN = "none"
DATE_ORDERS = ("day-first", "month-first")


@dataclass(frozen=True)
class ReadOptions:
    """Anything left as None is worked out from the file."""

    user: str | None = None
    item: str | None = None
    overall: str | None = None
    time: str | None = None
    criteria: Sequence[str] | None = None
    scale: Sequence[float] | Mapping[str, Sequence[float]] | None = None
    missing: Sequence[Any] | None = None
    levels: Sequence[str] | None = None
    dates: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in ("criteria", "missing", "levels"):
            given = getattr(self, name)
            if given is not None:
                values = [given] if isinstance(given, str | int | float) else given
                object.__setattr__(self, name, [as_text(value) for value in values])
        words = [level.casefold() for level in self.levels or ()]
        if self.levels is not None and not len(words) == len(set(words)) >= 2:
            raise MccfError("`levels=` needs two or more different answers, from worst to best.")
        if self.dates is not None:
            check_choice("order of dates", self.dates, DATE_ORDERS)

    def arguments(self) -> list[str]:
        """These options as the command takes them."""
        words = []
        for name, value in vars(self).items():
            flag = f"--{name}-column" if name in ("user", "item", "overall", "time") else f"--{name}"
            for column, entry in value.items() if isinstance(value, Mapping) else [("", value)] * (value is not None):
                text = entry if isinstance(entry, str | int) else ",".join(map(as_text, entry))
                words.append(f"{flag}={column}{'=' * bool(column)}{text}")
        return words

    def scale_of(self, column: str, is_overall: bool) -> Scale | None:
        """A pair is the overall rating's scale. A mapping gives scales by column name."""
        if isinstance(self.scale, Mapping):
            pairs = {str(name).casefold(): pair for name, pair in self.scale.items()}
            pair = pairs.get(column.casefold(), pairs.get("") if is_overall else None)
        else:
            pair = self.scale if is_overall else None
        if pair is None:
            return None
        try:
            scale = Scale(*map(float, pair))
        except (TypeError, ValueError):
            scale = Scale(0, 0)
        if not 0 < scale.span < math.inf:
            raise MccfError(f"`scale=` needs the lowest rating and then the highest, not {pair!r}.")
        return scale
