"""Clocks, peak memory, and the line that reports them."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil


def report(what: str, seconds: float, peak: float = 0, **peers: float) -> None:
    memory = f"{peak / 1e9:6.2f} GB" if peak else " " * 9
    ratios = "; ".join(
        f"{name.replace('_', ' ')} {theirs:.3g} s, {theirs / seconds:.1f} times" for name, theirs in peers.items()
    )
    print(f"  {what:<58} {seconds:8.3f} s {memory}  {ratios}", flush=True)


def clock(work: Callable[[], Any], repeats: int = 1) -> float:
    """The median of the repeats."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2]


@contextmanager
def measured(what: str, own_process: bool = True) -> Iterator[None]:
    """Report the time, and the peak memory of this process or else of the largest that it starts."""
    peak, finished, me = 0, threading.Event(), psutil.Process()

    def watch() -> None:
        nonlocal peak
        while True:
            for process in [me] if own_process else me.children(recursive=True):
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
            if finished.wait(0.02 if own_process else 0.1):
                return

    (watcher := threading.Thread(target=watch)).start()
    start = time.perf_counter()
    try:
        yield
        seconds = time.perf_counter() - start
    finally:
        finished.set()
        watcher.join()
    report(what, seconds, peak)


def command(*words: object, **environment: str) -> None:
    """Run and report one mccf command, start-up included."""
    shown = " ".join(os.path.basename(str(word)) for word in words)  # noqa: PTH119
    with measured(f"mccf {shown}"[:58], own_process=False):
        done = subprocess.run(
            [sys.executable, "-m", "mccf", *map(str, words)], capture_output=True, env=os.environ | environment
        )
    assert done.returncode == 0, done.stderr.decode()
