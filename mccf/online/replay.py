"""Replay a whole log, and sum it up by window."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any

import numpy as np

from mccf.context import Artifact, Context, Progress
from mccf.data.reading.reader import naming
from mccf.data.reading.table import Table
from mccf.errors import MccfError
from mccf.online.events import Log
from mccf.online.order import in_time_order
from mccf.online.reading import LogReader
from mccf.online.repeats import Repeats
from mccf.online.session import Predictions, Session
from mccf.online.source import EventSource
from mccf.online.tally import Tally

_FEWEST_STRETCHES = 8
_SHORTEST_STRETCH = 20_000
_LONGEST_STRETCH = 2**19
_SECONDS_BETWEEN_CURVES = 0.4


def replay_log(
    source: EventSource,
    session: Session,
    batch: int,
    context: Context,
    keep: Callable[[Log, Predictions], None] | None = None,
) -> Artifact:
    """The pooled figures in the header, and each learner's windows and calibration in the arrays."""
    reader = LogReader(source.options, session.numberings, Repeats(session.numberings["skill"], session.pending))
    tallies = {name: Tally() for name in session.shown}
    started = time.perf_counter()
    share = 0.0

    def tables() -> Iterator[tuple[Table, float]]:
        for table, fraction in source.tables(reader.wanted):
            if not reader.names:  # before the next table is parsed, which then needs only these columns
                reader.find_columns(table)
                if "time" in reader.names and not session.has_times:
                    later_tables = (later for later, _ in islice(source.tables(reader.wanted), 1, None))
                    reader.drop_time_if_constant(chain([table], later_tables))
            yield table, fraction

    def blocks() -> Iterator[Log]:
        nonlocal share
        read = ((reader.read(table), fraction) for table, fraction in _one_ahead(tables()))
        for log, fraction in _one_ahead(read):
            log = in_time_order(log)
            before = share
            size = _stretch_size(len(log), fraction - before)
            for start in range(0, len(log), size):
                share = before + (fraction - before) * min((start + size) / len(log), 1)
                yield log[start : start + size]

    drawn = 0.0
    with naming(source.name):
        for log, predictions in session.run(blocks(), batch):
            for name, chances in predictions.items():
                tallies[name].add(chances, log.outcomes)
            if keep is not None:
                keep(log, predictions)
            if time.perf_counter() - drawn < _SECONDS_BETWEEN_CURVES:
                continue
            drawn = time.perf_counter()
            windows = {
                name: {key: values.tolist() for key, values in tally.by_window().items()}
                for name, tally in tallies.items()
            }
            context.report(Progress(share, f"{tallies[session.shown[0]].events:,} events", extra={"windows": windows}))
        if not tallies[session.shown[0]].events:
            raise MccfError("It holds no events with a user, an item and an outcome.")
    header = {
        "name": source.name,
        "pooled": {name: tally.pooled() for name, tally in tallies.items()},
        "set_aside": {reason: rows for reason, rows in reader.set_aside.items() if rows},
        "fit_seconds": time.perf_counter() - started,
        "diagnostics": {"notes": reader.notes()},
    }
    arrays = {
        f"{index}/{key}": np.asarray(values)
        for index, tally in enumerate(tallies.values())
        for key, values in (tally.by_window() | {"calibration": tally.calibration()}).items()
    }
    return header, arrays


def _stretch_size(events: int, share_of_file: float) -> int:
    """A small file is one block. In pieces, its curves grow as it goes."""
    if share_of_file <= 0.5:
        return max(events, 1)
    return min(max(events // _FEWEST_STRETCHES, _SHORTEST_STRETCH), _LONGEST_STRETCH)


def _one_ahead(items: Iterator[Any]) -> Iterator[Any]:
    """Make the next item on another thread while this one is in use."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = reader.submit(next, items, None)
            yield item
