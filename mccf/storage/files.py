"""The cache's location, atomic writing, and the one file format of data sets, models and results.

A stored file is an `.npz` archive of named arrays, and a JSON header with its kind and format version. Nothing is
pickled, so opening one runs no code.
"""

import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from mccf.errors import MccfError
from mccf.storage.disk import PathLike, drafting
from mccf.storage.inputs import check_outputs
from mccf.storage.privacy import belongs_to_cache, make_private

Arrays = dict[str, np.ndarray]

FORMAT_VERSIONS = {
    "model": 3,
    "run": 1,
    "ratings": 3,
    "part": 1,
    "trial": 1,
    "replay": 1,
    "log": 1,
    "learners": 2,
    "corpus": 1,
}
_HEADER = "__header__"
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_BAD_ARRAY = (ValueError, SyntaxError, TokenError)  # NumPy parses an array's description as Python
_BAD_HEADER = (KeyError, TypeError)


class DamagedFile(MccfError):
    """A stored file is cut short, altered or of another kind."""


def cache_dir() -> Path:
    """Return the cache's folder, which may not exist yet. If others can read it, make it private."""
    root = _cache_location()
    make_private(root)
    return root


def _cache_location() -> Path:
    return Path(os.environ.get("MCCF_CACHE") or "cache").expanduser().resolve()


def file_version(path: Path) -> tuple[int, int] | None:
    """Return a file's modification time and size, which tell when it has changed, or None if it is absent."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make the file's folder, which is private if it is the cache's, and turn an OSError into an MccfError."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        root = _cache_location()
        if belongs_to_cache(path, root):
            make_private(root)
        yield
    except OSError as error:
        raise MccfError(f"Can't write {path}: {error.strerror or error}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` on success. Every file that we store or export comes through here."""
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        raise MccfError(f"Can't write {path}: it is a folder.")
    check_outputs([path])
    with writing(path), drafting(path) as draft:
        if belongs_to_cache(path, _cache_location()):
            draft.touch(0o600)
        yield draft


def write_arrays(path: PathLike, kind: str, header: Mapping[str, Any], arrays: Arrays, compress: bool = False) -> None:
    """Write a header and named arrays as a stored file of this kind, atomically."""
    header_text = json.dumps({"kind": kind, "format": FORMAT_VERSIONS[kind], **header})
    header_array = np.frombuffer(header_text.encode(), np.uint8)
    save = np.savez_compressed if compress else np.savez
    with replacing(Path(path)) as draft, draft.open("wb") as file:
        save(file, allow_pickle=False, **arrays, **{_HEADER: header_array})


def read_arrays(
    path: PathLike, kind: str, header_only: bool = False, wanted: Callable[[str], bool] = lambda name: True
) -> tuple[dict[str, Any], Arrays]:
    """Return a stored file's header, and the arrays whose names are wanted. The others are not read from disk."""
    try:
        with Path(path).open("rb") as file, zipfile.ZipFile(file) as archive:
            header = json.loads(_read_array(archive, _HEADER).tobytes())
            stored_kind = header["kind"]
            is_newer = header["format"] > FORMAT_VERSIONS[kind]
            arrays = {} if header_only else _read_wanted_arrays(archive, wanted)
    except OSError as error:
        raise DamagedFile(f"Can't open {path}: {error.strerror or error}.") from error
    except (*_BAD_ARCHIVE, *_BAD_ARRAY, *_BAD_HEADER) as error:
        raise DamagedFile(f"{path} is damaged, or is not an mccf {kind} file.") from error
    if stored_kind != kind:
        raise DamagedFile(f"{path} is an mccf {stored_kind} file, not a {kind} file.")
    if is_newer:
        raise MccfError(f"{path} was written by a newer mccf (format {header['format']}). Upgrade to open it.")
    return header, arrays


def _read_wanted_arrays(archive: zipfile.ZipFile, wanted: Callable[[str], bool]) -> Arrays:
    names = [entry.removesuffix(".npy") for entry in archive.namelist()]
    return {name: _read_array(archive, name) for name in names if name != _HEADER and wanted(name)}


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as entry:
        array = np.lib.format.read_array(entry, allow_pickle=False)
        # The checksum is only tested at the entry's end, which `np.load` never reaches if the shape is damaged.
        if entry.read(1):
            raise ValueError(f"{name} is longer than its shape.")
    return array
