"""The cores and memory that this process may use, inside a container too: the parallel map, and the limits on a fit."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

import psutil
from threadpoolctl import ThreadpoolController

from mccf.errors import MccfError

Part = TypeVar("Part")
Result = TypeVar("Result")
LONG_FIT_SECONDS = 60
_MAX_FIT_SECONDS = 3600
_CONTAINER_LIMIT_FILES = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def parallel_map(work: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """Yield `work(part)` for each part, in order, using a thread for each core.

    It suits work that is mostly NumPy's or Arrow's, which release the GIL. BLAS gets one thread for each part.
    An iterator is read only a few parts ahead, so they are never all in memory. As with `map`, nothing runs until
    the results are read.

    >>> list(parallel_map(len, ["a", "bcd", "ef"]))
    [1, 3, 2]
    """
    if isinstance(parts, Sized) and len(parts) < 2:
        yield from map(work, parts)
        return
    from joblib import cpu_count  # slow to load

    cores = cpu_count()
    read_ahead = len(parts) if isinstance(parts, Sized) else 2 * cores
    pending: deque[Future[Result]] = deque()
    with one_blas_thread():
        threads = ThreadPoolExecutor(cores)
        try:
            for part in parts:
                pending.append(threads.submit(work, part))
                if len(pending) > read_ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            threads.shutdown(cancel_futures=True)  # or Ctrl-C would wait for all the rest


def one_blas_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread. On a busy machine its threads wait for each other, and small products take ages."""
    return _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas")


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Find the native libraries' thread pools. That takes milliseconds, so it is done again only after an import."""
    return ThreadpoolController()


@cache
def memory() -> int:
    """Return the bytes of memory that this process may use: the machine's, or its container's limit if that is less."""
    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMIT_FILES:
        text = path.read_text(encoding="ascii").strip() if path.exists() else ""
        if text.isdigit():
            limits.append(int(text))
    return min(limits)


def check_memory(needed: float, what: str) -> None:
    """Refuse work that needs over half of the memory. The rest is left to other workers and programs."""
    if needed > memory() / 2:
        raise MccfError(
            what + f" needs about {needed / 1e9:,.0f} GB of memory, "
            f"and the limit is half of this machine's {memory() / 1e9:,.0f} GB."
        )


def check_time(seconds: float, what: str, why: str) -> None:
    """Refuse work that would take over an hour. `why` gives the cause and the remedy."""
    if seconds > _MAX_FIT_SECONDS:
        raise MccfError(what + f" would take about {rough_time(seconds)}, and the limit is an hour.", why)


def rough_time(seconds: float) -> str:
    """Format a duration in whole minutes, or from two hours on in whole hours.

    >>> rough_time(70), rough_time(4_000), rough_time(90_000)
    ('1 min', '67 min', '25 hours')
    """
    if seconds < 2 * 3600:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.0f} hours"
