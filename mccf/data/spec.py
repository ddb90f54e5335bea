"""How a data set was read, in plain values."""

from dataclasses import dataclass, field
from typing import Any

IN_MEMORY = ""  # in place of a path: a DataFrame, an upload, or ratings that were changed after reading


@dataclass(frozen=True)
class DataSpec:
    """`read_ratings(source, items=items, min_ratings=min_ratings, **options)`, and then any test file's rows."""

    source: str = IN_MEMORY  # a path, or a data set's name
    items: str | None = None
    options: dict[str, Any] = field(default_factory=dict)  # only those that were given
    min_ratings: int = 1
    test: "DataSpec | None" = None
