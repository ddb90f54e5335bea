"""Deleting and renaming, which Windows refuses for as long as another process has the file open."""

import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

PathLike = str | os.PathLike[str]
Result = TypeVar("Result")

_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)  # seconds; our own readers let go within the first few


def patiently(action: Callable[[], Result]) -> Result:
    """Try again for about a second while permission is refused."""
    for pause in _PAUSES:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


def rename(source: Path, target: Path) -> None:
    patiently(lambda: source.replace(target))


def delete(path: Path, wait: bool = True) -> None:
    unlink = partial(path.unlink, missing_ok=True)
    return patiently(unlink) if wait else unlink()


def discard(path: Path, wait: bool = True) -> None:
    """Delete a file that does no harm if it has to stay."""
    with suppress(OSError):
        delete(path, wait)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` on success, so that no reader sees half a file."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield draft
        rename(draft, path)
    except BaseException:
        discard(draft)
        raise
