"""Download a public data set, or take the user's own copy of its source, and import it."""

import filecmp
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PureWindowsPath

import requests

from mccf.data.datasets.catalogue import free_name
from mccf.data.datasets.importers import IMPORTERS
from mccf.data.datasets.kept import datasets_dir
from mccf.data.datasets.public import PUBLIC
from mccf.data.reading import limits
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.reader import read_source
from mccf.errors import MccfError, check_choice
from mccf.storage.disk import rename
from mccf.storage.files import PathLike, cache_dir, writing
from mccf.storage.privacy import make_private

OnBytes = Callable[[str, int, int | None], object]  # the file, bytes so far, and all its bytes if known
_TABLES = ("items.csv", "answers.csv", "ratings.csv")  # the ratings come last: they make a data set count as present


def get(
    name: str,
    sources: Sequence[PathLike] = (),
    on_bytes: OnBytes = lambda *_: None,
    on_note: Callable[[str], object] = lambda note: None,
) -> Path:
    """Import the data set into the cache and return its folder. If the download or the import fails, nothing is left.

    An earlier copy that differs stays in the catalogue under another name, which `on_note` is told.
    """
    check_choice("public data set", name, PUBLIC)
    target = datasets_dir() / name
    if any(Path(source).expanduser().resolve().is_relative_to(target.resolve()) for source in sources):
        raise MccfError(f"Importing would overwrite its own input, in {target}. Move that elsewhere first.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        make_private(cache_dir())
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent, ignore_cleanup_errors=True) as temporary:
            scratch = Path(temporary)
            paths = [Path(source).expanduser() for source in sources] or _download_all(name, scratch, on_bytes)
            tables = IMPORTERS[name].convert(_wanted_files(paths, IMPORTERS[name].wanted))
            for file, table in tables.items():
                table.to_csv(scratch / file, index=False, lineterminator="\n")
            if "ratings.csv" in tables:
                read_source(scratch / "ratings.csv", ReadOptions())
            if any(_differ(scratch / file, target / file) for file in tables):
                earlier = free_name(f"{name}-earlier")
                _move_tables(target, target.with_name(earlier))
                on_note(f"The copy of {name} that was here differs, and is kept as {earlier}.")
            _move_tables(scratch, target)
    except OSError as error:
        raise MccfError(f"Can't import {name}: {error.strerror or error} ({error.filename}).") from error
    return target


def _differ(new: Path, old: Path) -> bool:
    return old.exists() and not filecmp.cmp(new, old, shallow=False)


def _move_tables(source: Path, target: Path) -> None:
    for file in _TABLES:
        if (source / file).exists():
            with writing(target / file):
                rename(source / file, target / file)


def _download_all(name: str, folder: Path, on_bytes: OnBytes) -> list[Path]:
    downloads = PUBLIC[name].downloads
    paths = []
    for number, download in enumerate(downloads):
        paths.append(folder / f"download-{number}")
        try:
            _download(download.url, paths[-1], partial(on_bytes, download.repository))
        except requests.RequestException as error:
            cause = (
                "the connection failed"
                if error.response is None
                else f"the server answered {error.response.status_code}"
            )
            raise MccfError(
                f"Can't download {name}: {cause}. Fetch {' and '.join(d.url for d in downloads)} by hand, "
                f"then run: mccf data get {name}{' --from FILE' * len(downloads)}"
            ) from error
    return paths


def _download(url: str, path: Path, on_bytes: Callable[[int, int | None], object]) -> None:
    with requests.get(url, stream=True, timeout=(10, 60)) as response, path.open("wb") as file:
        response.raise_for_status()
        length = None if "Content-Encoding" in response.headers else response.headers.get("Content-Length")
        for chunk in response.iter_content(2**18):
            file.write(chunk)
            limits.check_size(file.tell())
            on_bytes(file.tell(), int(length) if length else None)


def _wanted_files(paths: Sequence[Path], pattern: str) -> Iterator[tuple[str, bytes]]:
    """Archives are read in memory and never unpacked, so their members' paths can't reach the disk."""
    total = 0
    for path in paths:
        try:
            for name, size, read in _members(path):
                if name is None or re.search(f"(^|/){pattern}$", name):
                    total += size
                    limits.check_size(total)
                    yield (name or path.name).rpartition("/")[2], read()
        except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError) as error:
            raise MccfError(f"The archive {path.name} is damaged or incomplete.") from error


def _members(path: Path) -> Iterator[tuple[str | None, int, Callable[[], bytes]]]:
    """Each file's path, size and reader. A lone file has no path to match: it is taken as it is."""
    if path.is_dir():
        yield from ((f.as_posix(), f.stat().st_size, f.read_bytes) for f in sorted(path.rglob("*")) if f.is_file())
        return
    with path.open("rb") as file:
        mark = file.read(2)
    if mark == b"PK":
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                yield (PureWindowsPath(entry.filename).as_posix(), entry.file_size, partial(archive.read, entry))
    elif mark == b"\x1f\x8b" or tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            for member in tar:
                limits.check_size(member.offset_data + member.size)
                content = tar.extractfile(member) if member.isfile() else None
                if content is not None:
                    yield member.name, member.size, content.read
    else:
        yield None, path.stat().st_size, path.read_bytes
