"""Fetch a public data set in a thread of the dashboard's process, which outlives any page, reload or tab."""

import threading
from collections.abc import Sequence
from pathlib import Path

from mccf.data.datasets import fetch
from mccf.errors import MccfError
from mccf.storage.files import cache_dir


class _Cancelled(Exception):
    pass


class Fetching:
    """One download and import in its own thread, with its progress and its outcome."""

    def __init__(self, name: str, sources: Sequence[str], text: bool) -> None:
        self.name = name
        self.text = text
        self.stage = "Importing" if sources else "Connecting"
        self.fraction = 0.0
        self.notes: list[str] = []
        self.error = ""
        self.has_succeeded = False
        self._cancel = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(sources,), name=f"fetch {name}", daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    @property
    def is_cancelled(self) -> bool:
        return self._cancel.is_set()

    def cancel(self) -> None:
        self._cancel.set()

    def _run(self, sources: Sequence[str]) -> None:
        try:
            fetch.get(self.name, sources, self._on_bytes, self.notes.append, self._on_import, self.text)
            self.has_succeeded = True
        except _Cancelled:
            pass
        except MccfError as error:
            self.error = error.message
        except Exception as error:
            self.error = f"Can't import {self.name}: {error!r}"  # or the page would never learn of it
            raise

    def _on_bytes(self, file: str, done: int, total: int | None) -> None:
        # GitHub doesn't tell an archive's size, so then the bar only nears its end.
        self._report(f"{file}: {done / 1e6:,.1f} MB", done / (total or done + 100e6))

    def _on_import(self, files: int) -> None:
        self._report(f"Importing file {files:,}", 1.0)

    def _report(self, stage: str, fraction: float) -> None:
        if self.is_cancelled:
            raise _Cancelled
        self.stage = stage
        self.fraction = min(fraction, 1.0)


_latest: dict[tuple[Path, str], Fetching] = {}
_starting = threading.Lock()


def start(name: str, sources: Sequence[str] = (), text: bool = False) -> None:
    """Start to fetch a data set. A second press, from any tab, joins the first."""
    with _starting:
        fetching = latest(name)
        if fetching is None or not fetching.is_running:
            _latest[cache_dir(), name] = Fetching(name, sources, text)


def latest(name: str) -> Fetching | None:
    """Return the running or the last fetch of a data set, if there is one."""
    return _latest.get((cache_dir(), name))


def forget(name: str) -> None:
    """Drop the outcome of a fetch that has ended."""
    with _starting:
        fetching = latest(name)
        if fetching is not None and not fetching.is_running:
            del _latest[cache_dir(), name]
