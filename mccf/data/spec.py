"""The record of how ratings were read, in plain values, from which a command or a study file reads them again."""

from dataclasses import dataclass, field
from typing import Any

IN_MEMORY = ""  # in place of a path: a DataFrame, an upload, or ratings that were changed after reading


@dataclass(frozen=True)
class DataSpec:
    """The arguments with which `read_ratings` gives these ratings, and those of any test file that was added."""

    source: str = IN_MEMORY  # a path, or a data set's name
    items: str | None = None
    options: dict[str, Any] = field(default_factory=dict)  # only those that were given
    min_ratings: int = 1
    test: "DataSpec | None" = None

    def keywords(self) -> dict[str, Any]:
        """Return the keywords for `read_ratings`, which `DataOptions` declares, without those left at their default."""
        keywords = dict(self.options)
        if self.items is not None:
            keywords["items"] = self.items
        if self.min_ratings > 1:
            keywords["min_ratings"] = self.min_ratings
        return keywords
