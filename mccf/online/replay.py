"""Replaying a whole log, and scoring each learner: over all events, and by window."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any

import numpy as np

from mccf.compiled import kernel
from mccf.context import Artifact, Context, Progress
from mccf.data.reading.reader import errors_about
from mccf.data.reading.table import TextTable
from mccf.errors import MccfError
from mccf.online.events import Log
from mccf.online.order import in_time_order
from mccf.online.reading import LogReader
from mccf.online.repeats import RepeatFinder
from mccf.online.session import Predictions, Session
from mccf.online.source import EventSource
from mccf.storage.files import Arrays

_MIN_CHUNKS = 8
_MIN_CHUNK_EVENTS = 20_000
_MAX_CHUNK_EVENTS = 2**19
_SECONDS_BETWEEN_REPORTS = 0.4

_POOLED_BINS = 2**18
_WINDOW_BINS = 1024
_CALIBRATION_BINS = 100
_MAX_WINDOWS = 200
_FIRST_WINDOW_SIZE = 50
_MIN_PROBABILITY = 1e-15


def replay_log(
    source: EventSource,
    session: Session,
    batch: int,
    context: Context,
    on_predictions: Callable[[Log, Predictions], None] | None = None,
) -> Artifact:
    """Replay the log. Return the pooled scores in the header, and each learner's windows and calibration as arrays."""
    started = time.perf_counter()
    repeat_finder = RepeatFinder(session.numberings["skill"], session.pending)
    reader = LogReader(source.options, session.numberings, repeat_finder)
    chunks = _Chunks(source, reader, must_use_times=session.has_times)
    scores = {name: RunningScores() for name in session.names}
    n_events = 0
    last_report = 0.0
    with errors_about(source.name):
        for log, predictions in session.run(chunks, batch):
            n_events += len(log)
            for name, probabilities in predictions.items():
                scores[name].add(probabilities, log.outcomes)
            if on_predictions is not None:
                on_predictions(log, predictions)
            if time.perf_counter() - last_report >= _SECONDS_BETWEEN_REPORTS:
                last_report = time.perf_counter()
                windows = {name: _as_lists(running.by_window()) for name, running in scores.items()}
                context.report(Progress(chunks.fraction, f"{n_events:,} events", extra={"windows": windows}))
        if not n_events:
            raise MccfError("It holds no events with a user, an item and an outcome.")

    header = {
        "name": source.name,
        "pooled": {name: running.pooled() for name, running in scores.items()},
        "set_aside": {reason: rows for reason, rows in reader.set_aside.items() if rows},
        "fit_seconds": time.perf_counter() - started,
        "diagnostics": {"notes": reader.notes()},
    }
    arrays = {}
    for index, running in enumerate(scores.values()):
        for key, values in running.by_window().items():
            arrays[f"{index}/{key}"] = values
        arrays[f"{index}/calibration"] = running.calibration()
    return header, arrays


def _as_lists(arrays: Arrays) -> dict[str, list[float]]:
    return {name: array.tolist() for name, array in arrays.items()}


class _Chunks:
    """A log's events in chunks. While one block is replayed, other threads read the next and parse the one after."""

    def __init__(self, source: EventSource, reader: LogReader, must_use_times: bool) -> None:
        self.source = source
        self.reader = reader
        self.must_use_times = must_use_times
        self.fraction = 0.0  # of the file, up to the end of the latest chunk

    def __iter__(self) -> Iterator[Log]:
        blocks = ((self.reader.read(table), fraction) for table, fraction in _prefetched(self._tables()))
        for block, fraction_after in _prefetched(blocks):
            block = in_time_order(block)
            fraction_before = self.fraction
            share_of_file = fraction_after - fraction_before
            size = _chunk_size(len(block), share_of_file)
            for start in range(0, len(block), size):
                share_of_block = min((start + size) / len(block), 1)
                self.fraction = fraction_before + share_of_file * share_of_block
                yield block[start : start + size]

    def _tables(self) -> Iterator[tuple[TextTable, float]]:
        reader = self.reader
        for table, fraction in self.source.tables(reader.wanted_columns):
            if not reader.column_names:  # before the next table is parsed, which then needs only these columns
                reader.find_columns(table)
                if "time" in reader.column_names and not self.must_use_times:
                    reader.drop_time_if_constant(chain([table], self._tables_after_the_first()))
            yield table, fraction

    def _tables_after_the_first(self) -> Iterator[TextTable]:
        """Read the file a second time, for a look ahead."""
        for table, _ in islice(self.source.tables(self.reader.wanted_columns), 1, None):
            yield table


def _chunk_size(n_events: int, share_of_file: float) -> int:
    """Keep a block whole, unless it is most of the file. That is cut up, so that its curves grow as it is replayed."""
    if share_of_file <= 0.5:
        return max(n_events, 1)
    return min(max(n_events // _MIN_CHUNKS, _MIN_CHUNK_EVENTS), _MAX_CHUNK_EVENTS)


def _prefetched(items: Iterator[Any]) -> Iterator[Any]:
    """Yield the items, making the next one on another thread while this one is in use."""
    with ThreadPoolExecutor(1) as thread:
        item = thread.submit(next, items, None).result()
        while item is not None:
            upcoming = thread.submit(next, items, None)
            yield item
            item = upcoming.result()


class RunningScores:
    """One learner's scores, pooled and by window, in memory that doesn't grow with the log.

    The log's length isn't known in advance, so whenever the windows run out, neighbouring ones merge.
    A histogram counts the failures and the successes in each bin of the predicted probability.
    """

    def __init__(self) -> None:
        self.n_events = 0
        self.window_size = _FIRST_WINDOW_SIZE
        self.histogram = np.zeros((_POOLED_BINS, 2), np.uint32)
        self.window_histograms = np.zeros((_MAX_WINDOWS, _WINDOW_BINS, 2), np.int64)
        self.window_sums = np.zeros((_MAX_WINDOWS, 2))  # correct predictions, log loss

    def add(self, predictions: np.ndarray, outcomes: np.ndarray) -> None:
        """Count the next events."""
        while self.n_events + len(outcomes) > self.window_size * _MAX_WINDOWS:
            self.window_size *= 2
            for by_window in (self.window_histograms, self.window_sums):
                by_window[: _MAX_WINDOWS // 2] = by_window[::2] + by_window[1::2]
                by_window[_MAX_WINDOWS // 2 :] = 0
        totals = self.histogram, self.window_histograms, self.window_sums
        _count(*totals, self.n_events, self.window_size, predictions, outcomes)
        self.n_events += len(outcomes)

    def by_window(self) -> Arrays:
        """Return each window's numbers of events and successes, and its scores."""
        n_windows = math.ceil(self.n_events / self.window_size)
        histograms = self.window_histograms[:n_windows]
        outcome_counts = np.einsum("wbc->wc", histograms)
        events = outcome_counts.sum(axis=1)
        correct, loss = self.window_sums[:n_windows].T
        return {
            "events": events,
            "successes": outcome_counts[:, 1],
            "accuracy": correct / events,
            "AUC": _auc(histograms),
            "log_loss": loss / events,
        }

    def pooled(self) -> dict[str, float]:
        """Return the number of events, and the scores over all of them."""
        accuracy, log_loss = self.window_sums.sum(axis=0) / self.n_events
        return {
            "events": self.n_events,
            "accuracy": float(accuracy),
            "AUC": float(_auc(self.histogram)),
            "log_loss": float(log_loss),
        }

    def calibration(self) -> np.ndarray:
        """Return a row for each coarse bin with events: its mean prediction, its share of successes and its events."""
        fine_bins = np.flatnonzero(self.histogram.any(axis=1))
        probabilities = (fine_bins + 0.5) / _POOLED_BINS
        outcome_counts = self.histogram[fine_bins].astype(float)
        fine_events = outcome_counts.sum(axis=1)

        bins = (probabilities * _CALIBRATION_BINS).astype(int)
        events = np.bincount(bins, fine_events)
        is_used = events > 0
        events = events[is_used]
        predicted = np.bincount(bins, probabilities * fine_events)[is_used]
        successes = np.bincount(bins, outcome_counts[:, 1])[is_used]
        return np.column_stack([predicted / events, successes / events, events])


def _auc(histograms: np.ndarray) -> np.ndarray:
    """Return each histogram's AUC. A pair in one bin counts half, and one class alone has no AUC."""
    failures = histograms[..., 0].astype(float)
    successes = histograms[..., 1].astype(float)
    failures_below = failures.cumsum(axis=-1) - failures / 2
    concordant_pairs = (successes * failures_below).sum(axis=-1)
    pairs = failures.sum(axis=-1) * successes.sum(axis=-1)
    return concordant_pairs / np.where(pairs, pairs, np.nan)


@kernel
def _count(
    histogram: np.ndarray,
    window_histograms: np.ndarray,
    window_sums: np.ndarray,
    events_before: int,
    window_size: int,
    predictions: np.ndarray,
    outcomes: np.ndarray,
) -> None:
    start = 0
    while start < len(outcomes):
        window = (events_before + start) // window_size
        end = min((window + 1) * window_size - events_before, len(outcomes))
        window_histogram = window_histograms[window]
        correct = 0
        loss = 0.0
        likelihood = 1.0
        for row in range(start, end):
            probability = predictions[row]
            outcome = outcomes[row]
            fine_bin = min(int(probability * _POOLED_BINS), _POOLED_BINS - 1)
            histogram[fine_bin, outcome] += 1
            window_histogram[fine_bin // (_POOLED_BINS // _WINDOW_BINS), outcome] += 1
            correct += (probability >= 0.5) == outcome
            probability_of_outcome = outcome * probability + (1 - outcome) * (1 - probability)
            likelihood *= max(probability_of_outcome, _MIN_PROBABILITY)
            if likelihood < 1e-250:  # one logarithm serves hundreds of events
                loss -= math.log(likelihood)
                likelihood = 1.0
        window_sums[window, 0] += correct
        window_sums[window, 1] += loss - math.log(likelihood)
        start = end
