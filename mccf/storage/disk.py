"""Delete and rename files, with retries, since Windows refuses both while another process has the file open."""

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


def retry_while_locked(action: Callable[[], Result]) -> Result:
    """Call the action, and try again for about a second while permission is refused."""
    for pause in _PAUSES:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


def rename(source: Path, target: Path) -> None:
    """Rename a file or folder, replacing any file of the new name."""
    retry_while_locked(lambda: source.replace(target))


def delete(path: Path, wait: bool = True) -> None:
    """Delete a file if it exists. Without `wait`, a locked file is not tried again."""
    unlink = partial(path.unlink, missing_ok=True)
    if wait:
        retry_while_locked(unlink)
    else:
        unlink()


def discard(path: Path, wait: bool = True) -> None:
    """Delete a file that does no harm if it has to stay, ignoring any failure."""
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
