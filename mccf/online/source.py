"""Where events come from: a file, a DataFrame, a name in the catalogue, or ratings with dates."""

import hashlib
import io
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mccf.data.datasets import catalogue
from mccf.data.overall import check_overall
from mccf.data.ratings import Ratings
from mccf.data.reading.blocks import read_blocks
from mccf.data.reading.files import source_name
from mccf.data.reading.key_columns import named_for
from mccf.data.reading.reader import errors_about
from mccf.data.reading.sheets import open_table
from mccf.data.reading.table import Column, TextTable, table_from_frame
from mccf.errors import MccfError, counted
from mccf.online.demo import demo_log
from mccf.online.options import (
    LogOptions,
    check_for_format,
    check_for_outcomes,
    check_for_stored_ratings,
    parsing_options,
    ratings_options,
)
from mccf.storage.files import PathLike, file_version, read_arrays, write_arrays

_DIGEST_LENGTH = 32


@dataclass(frozen=True, eq=False)
class EventSource:
    """An event log: a file that is read in blocks, or a table that is already in memory."""

    name: str
    content: Path | pd.DataFrame
    options: dict[str, str] = field(default_factory=dict)  # those of `LogOptions` that are given
    notes: list[str] = field(default_factory=list)

    @cached_property
    def version(self) -> Any:
        """The file's version when it was first looked at, by which a later change shows."""
        return self._current_version()

    def _current_version(self) -> Any:
        if isinstance(self.content, pd.DataFrame):
            return None
        return list(file_version(self.content) or ())

    @cached_property
    def digest(self) -> str:
        """A hash of the content, for the cache's key."""
        if isinstance(self.content, pd.DataFrame):
            return hashlib.sha256(self._parquet).hexdigest()[:_DIGEST_LENGTH]
        _ = self.version  # before the content is read, so that a change from here on shows
        with self.content.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_LENGTH]

    @cached_property
    def _parquet(self) -> bytes:
        assert isinstance(self.content, pd.DataFrame)
        return self.content.to_parquet(index=False)

    def tables(self, wanted: Callable[[], dict[str, bool]] = dict) -> Iterator[tuple[TextTable, float]]:
        """Yield each block of rows, with the share of the file read so far. `wanted` names the columns to parse."""
        if isinstance(self.content, pd.DataFrame):
            yield table_from_frame(self.content).without_filler(), 1.0
            return
        before = self.version
        yield from read_blocks(self.content, parsing_options(self.options), wanted)
        if self._current_version() != before:
            raise MccfError("It changed while it was in use.", "Try again.")

    def first_columns(self) -> list[Column]:
        """Return the columns, with the first block's cells."""
        with errors_about(self.name):
            first = next(self.tables(), None)
        return [] if first is None else first[0].columns

    def save(self, path: PathLike) -> None:
        """Write the log for a worker. A file is only pointed to, since it may be huge."""
        header = {"name": self.name, "path": None, "version": self.version}
        arrays = {}
        if isinstance(self.content, pd.DataFrame):
            arrays["parquet"] = np.frombuffer(self._parquet, np.uint8)
        else:
            header["path"] = str(self.content)
        write_arrays(path, "log", header, arrays)

    @classmethod
    def load(cls, path: PathLike, options: dict[str, str]) -> "EventSource":
        """Open a log that `save` wrote."""
        header, arrays = read_arrays(path, "log")
        if header["path"]:
            source = cls(header["name"], Path(header["path"]), options)
        else:
            frame = pd.read_parquet(io.BytesIO(arrays["parquet"].tobytes()))
            source = cls(header["name"], frame, options)
        vars(source)["version"] = header["version"]  # as it was when the job was asked for
        return source


def open_events(events: Any, threshold: float | None = None, **given: str | None) -> EventSource:
    """Open a path, a name, a DataFrame or `Ratings` as an event log. The keywords are those of `LogOptions`."""
    options = LogOptions.of(given).given()
    entry = _entry_named(events) if isinstance(events, str | os.PathLike) else None
    if entry:
        return _open_entry(entry, threshold, options)
    if isinstance(events, Ratings):
        name = events.about.name
        check_for_stored_ratings(name, options)
    else:
        log = _open_log(events, options)
        name = log.name
        if not holds_ratings(log):
            check_for_outcomes(name, options, threshold)
            return log
    ratings = catalogue.read_ratings(events, **ratings_options(name, options))
    return from_ratings(ratings, threshold)


def _entry_named(name: PathLike) -> catalogue.Entry | None:
    """Return the catalogue's entry of this name, unless there is a file of that name."""
    is_file = os.path.isfile(Path(name).expanduser())  # noqa: PTH113 (never raises)
    return None if is_file else catalogue.entries(events=True).get(str(name))


def _open_entry(entry: catalogue.Entry, threshold: float | None, options: dict[str, str]) -> EventSource:
    if entry.origin == "upload":
        check_for_stored_ratings(entry.name, options)
    elif entry.present:
        check_for_format(entry.name, entry.path, options)
    if entry.origin == "embedded":
        log = EventSource(entry.title, demo_log(), options)
    elif entry.path is not None and is_log_of_outcomes(entry.path):
        log = EventSource(entry.name, entry.path.resolve(), options)
    else:
        ratings = catalogue.load_entry(entry, **ratings_options(entry.name, options))
        return from_ratings(ratings, threshold)
    check_for_outcomes(entry.name, options, threshold)
    return log


def is_log_of_outcomes(entry_path: Path) -> bool:
    """Return whether the file of a catalogue's entry holds outcomes, and not ratings."""
    return entry_path.name == "answers.csv"


def _open_log(events: Any, options: dict[str, str]) -> EventSource:
    if isinstance(events, pd.DataFrame):
        check_for_format("a DataFrame", None, options)
        with errors_about(events):
            table = open_table(events, parsing_options(options))
        return EventSource(source_name(events), table.preview(len(table)), options)
    if not isinstance(events, str | os.PathLike):
        raise MccfError(f"Events come from a path, a name, a DataFrame or Ratings, not a {type(events).__name__}.")
    path = Path(events).expanduser()
    if not os.path.exists(path):  # noqa: PTH110 (never raises)
        raise MccfError(f"There is no file or log {str(events)!r}.", "See: mccf data list")
    check_for_format(path.name, path, options)
    return EventSource(path.name, path.resolve(), options)


def holds_ratings(source: EventSource) -> bool:
    """Return whether the table has an overall rating in place of an outcome."""
    columns = source.first_columns()
    if "overall" in source.options:
        return True
    has_outcome = "outcome" in source.options or named_for("outcome", columns)
    return not has_outcome and bool(named_for("overall", columns))


def from_ratings(ratings: Ratings, threshold: float | None) -> EventSource:
    """Turn ratings into a log, in the order of their dates. A success is a rating at or above the threshold."""
    check_overall(ratings, "A replay")
    if ratings.times is None or np.isnat(ratings.times).all():
        raise MccfError(f"A replay needs events in order, and {ratings.about.name} has no dates.")
    threshold = ratings.scale.default_threshold if threshold is None else threshold
    if not isinstance(threshold, Real):
        raise MccfError(f"The threshold must be a number, not {threshold!r}.")
    if not ratings.scale.low <= float(threshold) <= ratings.scale.high:
        raise MccfError(f"The threshold {threshold:g} is outside the rating scale, {ratings.scale}.")
    dated = np.flatnonzero(~np.isnat(ratings.times))
    rows = dated[np.argsort(ratings.times[dated], kind="stable")]
    columns = {
        "user": ratings.user_ids.take(ratings.users[rows]),
        "item": ratings.item_ids.take(ratings.items[rows]),
        "timestamp": ratings.times[rows].view(np.int64),
        "outcome": (ratings.overall[rows] >= threshold).astype(np.int8),
    }
    notes = [f"A success is a rating of at least {threshold:g}."]
    n_undated = len(ratings) - len(rows)
    if n_undated:
        notes.append(f"Set aside {counted(n_undated, 'rating')} with no date.")
    return EventSource(ratings.about.title, pd.DataFrame(columns), notes=notes)
