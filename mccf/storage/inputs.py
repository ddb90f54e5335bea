"""Keep any output from overwriting an input.

The tables that this process has read are remembered, since what came of them may be saved much later.
`files.replacing` checks every file that we write, and a command checks its outputs before it starts work.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from mccf.errors import MccfError
from mccf.storage.disk import PathLike

_protected: set[Path] = set()


def protect_input(*sources: object) -> None:
    """Protect those of the sources that are files on disk from being overwritten."""
    _protected.update(_existing_files(sources))


def release_input(path: Path) -> None:
    """Stop protecting a file of ours that was read, and that the user now asks us to change."""
    _protected.discard(Path(os.path.realpath(path)))


def forget_inputs() -> None:
    """Stop protecting all the files that were read so far."""
    _protected.clear()


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[object] = ()) -> None:
    """Refuse an output that is a protected file, one of these further inputs, or another of the outputs."""
    sources = [*_protected, *_existing_files(inputs)]
    earlier: list[Path] = []
    for output in filter(None, outputs):
        target = Path(os.path.realpath(output))
        for source in sources:
            if _same_file(target, source):
                raise MccfError(f"Writing {output} would overwrite the input {source}. Choose another name.")
        if any(target == other or _same_file(target, other) for other in earlier):
            raise MccfError(f"Two outputs would both be written to {output}. Give each its own name.")
        earlier.append(target)


def _existing_files(sources: Iterable[object]) -> list[Path]:
    # Unlike Path's methods, these functions take any text without raising.
    names = [os.path.expanduser(source) for source in sources if isinstance(source, str | os.PathLike)]  # noqa: PTH111
    return [Path(os.path.realpath(name)) for name in names if os.path.isfile(name)]  # noqa: PTH113


def _same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False
